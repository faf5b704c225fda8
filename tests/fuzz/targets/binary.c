/* An ELF file's symbols, imports, relocations and debug info. */
#include "correlate/machine/code.h"
#include "tests/fuzz/harness.h"

static void locate_code(HlBinary *binary, const GPtrArray *functions)
{
    for (guint i = 0; i < MIN(functions->len, 16); i++) {
        const HlScope *function = functions->pdata[i];
        g_assert_nonnull(function->name);
        g_autoptr(HlCode) code = hl_code_decode(binary, function);
        for (guint k = 0; code && k < code->blocks->len; k++) {
            const uint64_t address = hl_block_last(code, code->blocks->pdata[k])->address;
            for (const HlScope *scope = hl_binary_locate(binary, address).scope; scope;
                 scope = scope->caller)
                g_assert_nonnull(scope->name);
        }
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(HlBinary) binary = hl_binary_open(fuzz_file(data, size), &error);
    fuzz_check_outcome(binary, error);
    if (!binary)
        return 0;
    const GPtrArray *units = hl_binary_units(binary);
    HL_EACH (const HlUnit, unit, units)
        locate_code(binary, hl_binary_functions(binary, unit));
    locate_code(binary, hl_binary_symbol_functions(binary));
    return 0;
}
