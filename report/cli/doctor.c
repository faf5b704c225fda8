#include "correlate/record/sampler_check.h"
#include "report/cli/output.h"
#include "report/cli/session.h"
#include "report/json/document.h"
#include "report/text/text.h"

static HlCheck check_machine(HlProblems *problems)
{
    g_autoptr(GError) error = NULL;
    HlCheck check = {.link = "sampling", .finding = hl_sampler_check(&error)};
    if (check.finding)
        return check;
    check.finding = hl_intern(error->message);
    check.failed = true;
    check.code = HL_PROBLEM_CANNOT_SAMPLE;
    check.remedy = error->code == HL_ERROR_USAGE
                       ? "make room there, or set TMPDIR"
                       : "install hotloop again, with its hotloop-sampler.so, or: sudo apt-get "
                         "install linux-perf";
    hl_problem(problems, check.code, "%s; %s", check.finding, check.remedy);
    return check;
}

static int run(const HlCommand *command, int argc, char **argv)
{
    g_auto(HlSession) session = {0};
    if (!hl_session_parse(&session, command, NULL, argc, argv))
        return HL_EXIT_USAGE;
    if (session.changed)
        return hl_refuse("doctor checks whole inputs, and takes no --changed");
    static const char *const formats[] = {"text", "json", NULL};
    if (!hl_choose("format", session.format ?: "text", formats, sizeof *formats))
        return HL_EXIT_USAGE;
    const char *only = session.paths[0] && !session.paths[1] ? session.paths[0] : "-";
    if (!g_str_equal(only, "-") && !g_file_test(only, G_FILE_TEST_EXISTS))
        return hl_refuse("%s: No such file or directory", only);

    if (hl_session_read(&session) && !hl_session_analyze(&session, HL_ALL_LOOPS))
        return HL_EXIT_USAGE;
    const HlCheck machine = check_machine(session.problems);
    g_autoptr(GString) out = g_string_new(NULL);
    if (!g_strcmp0(session.format, "json"))
        hl_write_doctor_json(session.analysis, &machine, session.problems, out);
    else
        hl_write_doctor_text(session.analysis, &machine, session.problems, &session.view, out);
    return hl_output(session.output, out)
               ?: hl_problems_sorted(session.problems)->len ? HL_EXIT_GATE
                                                            : HL_EXIT_DONE;
}

const HlCommand hl_command_doctor = {
    .name = "doctor",
    .arguments = "[OPTION...] [INPUT...]",
    .summary = "Say why source, feedback or samples are missing, and what mends it.",
    .details =
        "Inputs are those of 'hotloop report'. The exit status is 1 if there is a problem.\n\n"
        "Examples:\n"
        "  hotloop doctor                       this machine, and hotloop.data if it is here\n"
        "  hotloop doctor perf.data build.log\n",
    .run = run,
};
