/* GCC's optimization record. */
#include "tests/fuzz/harness.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    fuzz_feedback(&hl_gcc_json_format, data, size);
    return 0;
}
