#include "ccff/read/log.h"

#include "ccff/base/lines.h"
#include "ccff/read/reader.h"

static const HlDialect *const dialects[] = {
    &hl_gcc_dialect,
    &hl_clang_dialect,
    &hl_minfo_dialect,
    &hl_cray_dialect,
    &hl_intel_dialect,
    &hl_msvc_dialect,
};

bool hl_log_read(HlInput *input, HlRemarks *remarks, HlProblems *problems, GError **error)
{
    const HlLog log = {.name = hl_input_name(input), .remarks = remarks, .problems = problems};
    void *states[G_N_ELEMENTS(dialects)];
    for (size_t i = 0; i < G_N_ELEMENTS(dialects); i++)
        states[i] = dialects[i]->begin(&log);

    g_autoptr(HlLineReader) lines = hl_line_reader_new(input);
    bool found = false;
    size_t length;
    for (const char *text; (text = hl_line_reader_next(lines, &length));)
        for (size_t i = 0; i < G_N_ELEMENTS(dialects); i++)
            found |= dialects[i]->line(states[i], text, length);

    for (size_t i = 0; i < G_N_ELEMENTS(dialects); i++)
        dialects[i]->end(states[i]);
    if (!hl_line_reader_finish(lines, error))
        return false;
    return found || hl_fail(error, HL_ERROR_UNKNOWN_FORMAT,
                            "no compiler feedback in this text; build with "
                            "-fopt-info-vec-optimized-missed-internals "
                            "(GCC) or -fsave-optimization-record (Clang)");
}
