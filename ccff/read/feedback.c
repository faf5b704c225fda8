#include "ccff/read/feedback.h"

#include "ccff/read/log.h"
#include "ccff/read/reader.h"

enum {
    BINARY_PROBE = 512
};

static const HlRecordFormat *const formats[] = {
    &hl_gcc_json_format,
    &hl_llvm_yaml_format,
};

/* Binary formats have several NULs early on. A log may have a stray one. */
static bool is_binary(const char *head, size_t size)
{
    unsigned nuls = 0;
    for (size_t i = 0; i < MIN(size, BINARY_PROBE); i++)
        nuls += !head[i];
    return nuls > 1;
}

bool hl_feedback_read(HlInput *input, HlRemarks *remarks, HlProblems *problems, GError **error)
{
    size_t size;
    const char *head = hl_input_head(input, &size);
    if (!size)
        return hl_fail(error, HL_ERROR_UNKNOWN_FORMAT, "it is empty");
    if (is_binary(head, size))
        return hl_fail(error, HL_ERROR_UNKNOWN_FORMAT,
                       "binary data in no format that hotloop reads");
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++)
        if (formats[i]->recognize(head, size))
            return formats[i]->read(input, remarks, problems, error);
    return hl_log_read(input, remarks, problems, error);
}
