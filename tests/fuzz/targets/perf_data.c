/* perf.data, in file and pipe form. */
#include "correlate/profile/readers.h"
#include "tests/fuzz/harness.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    fuzz_profile(hl_perf_recognize, hl_perf_read, data, size);
    return 0;
}
