#include "report/cli/session.h"

static int run(const HlCommand *command, int argc, char **argv)
{
    static const HlFormat formats[] = {
        {"text", hl_write_text_report, HL_SAMPLED_LOOPS},
        {"json", hl_write_json_report, HL_ALL_LOOPS},
        {0},
    };
    g_auto(HlSession) session = {0};
    if (!hl_session_parse(&session, command, NULL, argc, argv))
        return HL_EXIT_USAGE;
    return hl_session_run(&session, formats);
}

const HlCommand hl_command_report = {
    .name = "report",
    .arguments = "[OPTION...] [INPUT...]",
    .summary = "Show the hot loops, hottest first, with source, cause and hint.",
    .details =
        "Inputs come in any order and are known by content: profiles, compiler logs and records,\n"
        "binaries, directories of them, or - for standard input. With none: hotloop.data, else\n"
        "perf.data.\n\n"
        "Examples:\n"
        "  hotloop report                         after 'hotloop cc' and 'hotloop record'\n"
        "  hotloop report hotloop.data app.log    a profile and GCC's -fopt-info text\n"
        "  hotloop report perf.data build/        every record under build/\n"
        "  make 2>&1 | hotloop report -           missed loops by file, without a profile\n"
        "  hotloop report --format json -o report.json\n",
    .run = run,
};
