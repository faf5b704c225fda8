#include "correlate/trial/plan/tune.h"

#include <sys/stat.h>
#include <unistd.h>

#include "ccff/base/signals.h"
#include "correlate/input/run_facts.h"
#include "report/cli/output.h"
#include "report/cli/trial_request.h"
#include "report/common/page.h"
#include "report/common/plan_words.h"
#include "report/html/html.h"
#include "report/json/document.h"
#include "report/review/review.h"
#include "report/text/text.h"

enum {
    DEFAULT_TOP = 20
};

#define DEFAULT_PATCH "hotloop.patch"

/* For the shell. Every run reads a redirected standard input from its start. */
static const char *command_of(char *const *words)
{
    g_autoptr(GString) text = g_string_new("exec");
    for (; *words; words++)
        g_string_append_printf(text, " %s", hl_shell_word(*words));
    struct stat status;
    g_autofree char *input = realpath("/proc/self/fd/0", NULL);
    if (input && !fstat(STDIN_FILENO, &status) && S_ISREG(status.st_mode))
        g_string_append_printf(text, " <%s", hl_shell_word(input));
    return hl_intern(text->str);
}

static bool is_worth_tuning(const HlLoop *loop)
{
    return loop->image && !loop->image->is_system;
}

static int write_patch(HlTuning *tuning, const char *path)
{
    if (!tuning->patch) {
        if (g_file_test(path, G_FILE_TEST_IS_REGULAR))
            hl_say("there are no edits to write, so %s is left as it was", path);
        return HL_EXIT_DONE;
    }
    g_autoptr(GString) text = g_string_new(hl_plan_patch_file(tuning, tuning->patch));
    tuning->patch_path = g_str_equal(path, "-") ? NULL : hl_intern(path);
    return hl_output(path, text);
}

static bool has_users_code(const HlAnalysis *analysis)
{
    return analysis->profile && analysis->profile->samples && analysis->hotspots.main_unit;
}

/* Sets the analysis, with its tuning. */
static int search(HlSession *session, const HlTrialRequest *request, HlAllowance allowance)
{
    g_autoptr(GError) error = NULL;
    const char *command = command_of(session->paths);
    g_autoptr(HlJobRunner) runner =
        hl_job_runner_new(request->time_limit, (unsigned)request->jobs, &error);
    const char *recording = runner ? hl_tune_record(runner, command, &error) : NULL;
    if (!recording)
        return hl_refuse("%s", error->message);
    g_strfreev(session->paths);
    session->paths = g_strdupv((char *[]){(char *)recording, NULL});
    if (!g_file_test(recording, G_FILE_TEST_IS_DIR) || !hl_session_read(session) ||
        !session->inputs->profile || !session->inputs->profile->samples)
        return hl_refuse("the command gave no samples; give it more work, or see 'hotloop doctor'");
    g_autoptr(GPtrArray) loops = g_ptr_array_new(), databases = g_ptr_array_new();
    if (!hl_session_analyze(session, HL_SAMPLED_LOOPS) ||
        !hl_trial_request_choose(request, session, is_worth_tuning, DEFAULT_TOP, loops))
        return HL_EXIT_USAGE;
    if (!has_users_code(session->analysis))
        return hl_refuse("none of the time is in code with debug info. %s", HL_HOW_TO_BUILD);
    const HlTrialOptions options =
        hl_trial_options(request, session, loops, databases, runner, command);
    session->analysis->tuning = hl_tune(session->analysis, loops, &options, allowance, &error);
    if (!session->analysis->tuning || !hl_job_runner_had_room(runner, &error))
        return hl_refuse("%s", error->message);
    hl_signals_forget_interrupt();
    return HL_EXIT_DONE;
}

static int run(const HlCommand *command, int argc, char **argv)
{
    static const HlFormat formats[] = {
        {"text", hl_write_plan, HL_SAMPLED_LOOPS},
        {"json", hl_write_json_report, HL_SAMPLED_LOOPS},
        {"html", hl_write_html, HL_SAMPLED_LOOPS},
        HL_REVIEW_FORMATS,
    };
    g_auto(HlSession) session = {0};
    g_auto(HlTrialRequest) request = {0};
    g_auto(GStrv) allowed = NULL;
    const GOptionEntry own[] = {
        {"allow", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &allowed,
         "fixes besides safe ones: promise, rounding or both, with a comma", "KINDS"},
        {"patch", 0, 0, G_OPTION_ARG_FILENAME, &request.patch,
         "where to write the edits (default: " DEFAULT_PATCH ")", "FILE"},
        {0},
    };
    if (!hl_trial_request_parse(&request, &session, command, own, argc, argv))
        return HL_EXIT_USAGE;
    HlAllowance allowance = 0;
    g_autofree char *kinds = allowed ? g_strjoinv(",", allowed) : NULL;
    if (kinds && !hl_allowance_parse(kinds, &allowance))
        return hl_refuse("--allow takes promise, rounding or promise,rounding, not '%s'", kinds);
    if (!*session.paths)
        return hl_refuse("tune needs a command to run, as in: hotloop tune -- ./app");
    if (session.time || session.threads || session.ranks || session.event)
        return hl_refuse(
            "tune times the whole run, so it takes no --time, --thread, --rank or --event");
    const HlFormat *format = hl_session_format(&session, formats);
    if (!format)
        return HL_EXIT_USAGE;
    if (format->write == hl_write_html)
        session.filter.detail = HL_DETAIL_TIMES;
    return search(&session, &request, allowance) ?: write_patch(session.analysis->tuning, request.patch ?: DEFAULT_PATCH) ?: hl_session_write(&session, format);
}

const HlCommand hl_command_tune = {
    .name = "tune",
    .arguments = "[OPTION...] -- COMMAND [ARG...]",
    .summary = "Find the fixes that make a program faster, and write them as a patch.",
    .details = "Records the command, tries fixes in a scratch directory, and compares and times "
               "the best set\n"
               "against the unchanged program. That takes about 30 runs, none of which changes "
               "your files.\n"
               "Build the program with 'hotloop cc' first; tune runs the commands that are "
               "recorded in it.\n"
               "The exit status is 0 with or without a plan, and 2 if nothing could be tried.\n\n"
               "Examples:\n"
               "  hotloop tune -- ./app input.dat\n"
               "  hotloop tune --allow promise,rounding --check 'python3 verify.py' -- ./run.sh\n",
    .runs_command = true,
    .run = run,
};
