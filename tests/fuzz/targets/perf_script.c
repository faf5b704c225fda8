/* The text of perf script. */
#include "correlate/profile/readers.h"
#include "tests/fuzz/harness.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    fuzz_profile(hl_perf_script_recognize, hl_perf_script_read, data, size);
    return 0;
}
