/* C and C++: the scanner, the parser and the traits. */
#include "tests/fuzz/harness.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    fuzz_source("input.c", data, size);
    fuzz_source("input.cpp", data, size);
    return 0;
}
