/* Unified diffs. */
#include "correlate/compare/patch.h"

#include "tests/fuzz/harness.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(HlPatch) patch = hl_patch_read(fuzz_file(data, size), &error);
    fuzz_check_outcome(patch, error);
    const HlFile file = {.name = hl_intern("k.c"), .recorded = hl_intern("k.c")};
    const bool anywhere = hl_patch_touches(patch, (HlSite){&file, 1, 0}, UINT32_MAX);
    for (uint32_t line = 1; line < 20; line++)
        g_assert_true(anywhere || !hl_patch_touches(patch, (HlSite){&file, line, 0}, 0));
    return 0;
}
