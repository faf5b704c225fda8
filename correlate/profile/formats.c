#include "correlate/profile/formats.h"

#include "correlate/profile/builder.h"
#include "correlate/profile/readers.h"

typedef struct {
    bool (*recognize)(const HlInput *input);
    bool (*read)(HlInput *input, HlProfile *profile, HlProblems *problems, GError **error);
} Format;

static const Format formats[] = {
    {hl_perf_recognize, hl_perf_read},
    {hl_callgrind_recognize, hl_callgrind_read},
    {hl_perf_script_recognize, hl_perf_script_read},
    {hl_vtune_recognize, hl_vtune_read},
};

bool hl_text_profile_finish(HlLineReader *lines, const char *name, HlProblems *problems,
                            GError **error)
{
    g_autoptr(GError) fault = NULL;
    if (hl_line_reader_finish(lines, &fault)) {
        hl_line_reader_check_ending(lines, problems);
        return true;
    }
    if (fault->code != HL_ERROR_TRUNCATED) {
        g_propagate_error(error, g_steal_pointer(&fault));
        return false;
    }
    hl_problem_from_error(problems, name, fault);
    return true;
}

static const Format *format_of(const HlInput *input)
{
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++)
        if (formats[i].recognize(input))
            return &formats[i];
    return NULL;
}

bool hl_profile_recognize(const HlInput *input)
{
    return format_of(input) != NULL;
}

bool hl_profile_read(HlInput *input, HlProfile *profile, HlProblems *problems, GError **error)
{
    const Format *format = format_of(input);
    if (!format)
        return hl_fail(error, HL_ERROR_UNKNOWN_FORMAT, "not a profile in a known format");
    hl_profile_begin_input(profile, hl_input_name(input));
    const bool read = format->read(input, profile, problems, error);
    hl_profile_end_input(profile);
    return read;
}
