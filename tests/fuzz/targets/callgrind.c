/* Callgrind's and cachegrind's profiles. */
#include "correlate/profile/readers.h"
#include "tests/fuzz/harness.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    fuzz_profile(hl_callgrind_recognize, hl_callgrind_read, data, size);
    return 0;
}
