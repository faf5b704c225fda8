/* Fortran in both forms: the scanner, the parser and the traits. */
#include "tests/fuzz/harness.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    fuzz_source("input.f90", data, size);
    fuzz_source("input.f", data, size);
    return 0;
}
