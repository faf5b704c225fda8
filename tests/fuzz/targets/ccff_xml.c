/* CCFF XML, read and written again. */
#include "ccff/read/ccff_xml.h"

#include "tests/fuzz/harness.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(GPtrArray) builds = g_ptr_array_new_with_free_func((GDestroyNotify)hl_build_free);
    g_autoptr(GError) error = NULL;
    const bool whole = hl_ccff_parse((const char *)data, size, builds, &error);
    fuzz_check_outcome(whole, error);
    HL_EACH (HlBuild, build, builds)
        fuzz_check_build(build);
    return 0;
}
