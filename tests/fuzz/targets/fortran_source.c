/* Fortran in both forms: the scanner, the parser, the facts and the statements. */
#include "correlate/compare/statements.h"
#include "tests/fuzz/harness.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char *const names[] = {"input.f90", "input.f"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        fuzz_source(names[i], data, size);
        g_autoptr(HlSource) source = hl_source_new(names[i], (const char *)data, size);
        g_ptr_array_unref(hl_statements(source));
    }
    return 0;
}
