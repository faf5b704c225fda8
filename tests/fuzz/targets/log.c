/* Build logs, in every compiler's dialect. */
#include "ccff/read/log.h"
#include "tests/fuzz/harness.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    fuzz_feedback(&(HlRecordFormat){.read = hl_log_read}, data, size);
    return 0;
}
