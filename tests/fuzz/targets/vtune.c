/* VTune's reports. */
#include "correlate/profile/readers.h"
#include "tests/fuzz/harness.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    fuzz_profile(hl_vtune_recognize, hl_vtune_read, data, size);
    return 0;
}
