/* The blocks of a .debug.ccff section. */
#include "ccff/embed/container.h"
#include "tests/fuzz/harness.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(GBytes) section = g_bytes_new_static(data, size);
    g_autoptr(GPtrArray) blocks = hl_packed_array_new();
    g_autoptr(HlProblems) problems = hl_problems_new();
    hl_blocks_scan(section, "input", blocks, problems);
    const uint8_t *free_from = data;
    HL_EACH (const HlPacked, block, blocks) {
        size_t length;
        const uint8_t *start = g_bytes_get_data(block->bytes, &length);
        g_assert_true(start >= free_from && start + length <= data + size);
        free_from = start + length;
        g_autoptr(HlBuild) build = hl_section_unpack(block, problems);
        g_assert_true(build || hl_problems_sorted(problems)->len);
    }
    return 0;
}
