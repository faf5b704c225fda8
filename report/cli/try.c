#include "ccff/base/signals.h"
#include "ccff/path/path.h"
#include "report/cli/output.h"
#include "report/cli/trial_request.h"
#include "report/common/page.h"
#include "report/html/html.h"
#include "report/json/document.h"
#include "report/review/review.h"
#include "report/text/text.h"

enum {
    DEFAULT_TOP = 5
};

typedef struct {
    HlTrialRequest trials;
    char *run;
    gboolean dry_run;
} Request;

static void clear_request(Request *request)
{
    hl_trial_request_clear(&request->trials);
    g_free(request->run);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Request, clear_request)

static bool is_worth_trying(const HlLoop *loop)
{
    HL_EACH_IN (const HlHint, hint, loop->diagnosis.hints)
        if (hint->gains_alone)
            return true;
    return loop->diagnosis.cause != HL_CAUSE_OUTER_LOOP &&
           (hl_loop_is_scalar(loop) || loop->compiled.ran == HL_RAN_MIXED);
}

/* Takes the databases that are named out of the inputs. */
static GPtrArray *take_databases(char **paths)
{
    GPtrArray *databases = g_ptr_array_new();
    char **kept = paths;
    for (; *paths; paths++) {
        hl_databases_add(databases, *paths);
        if (!g_str_has_suffix(*paths, "compile_commands.json")) {
            *kept++ = *paths;
            continue;
        }
        g_ptr_array_add(databases, (void *)hl_intern(*paths));
        g_free(*paths);
    }
    *kept = NULL;
    return databases;
}

static int write_patch(const char *path, const GArray *edits, const GPtrArray *loops)
{
    g_autoptr(GArray) own = g_array_new(false, false, sizeof(HlEdit));
    HL_EACH_IN (const HlEdit, edit, edits) {
        if (hl_path_is_absolute(edit->file->name))
            hl_say("%s is outside the source root, so its edit is not in the patch",
                   edit->file->name);
        else
            g_array_append_vals(own, edit, 1);
    }
    g_autoptr(GError) error = NULL;
    const char *patch = hl_edits_patch(own, &error);
    if (error)
        return hl_refuse("%s", error->message);
    if (!patch)
        hl_say("no recommended fix edits the source, so %s is empty", path);
    g_autoptr(GString) text = g_string_new(NULL);
    HlPage page = {.out = text};
    HL_EACH (const HlLoop, loop, loops) {
        const HlHint *fix = hl_loop_proven_fix(loop);
        if (patch && fix && *fix->flags)
            hl_put_line(&page, HL_STYLE_PLAIN, "The loop at %s:%u needs %s", loop->site.file->name,
                        loop->site.line, fix->flags);
        if (patch && fix && fix->safety != HL_SAFETY_SAFE)
            hl_put_line(&page, HL_STYLE_PLAIN, "Check the fix for %s:%u: %s", loop->site.file->name,
                        loop->site.line, fix->text);
    }
    return hl_output(path, g_string_append(text, patch ?: ""));
}

static int print_plan(const HlSession *session, const Request *request, const GPtrArray *loops,
                      const GPtrArray *planned)
{
    g_autoptr(GString) out = g_string_new(NULL);
    HlPage page = {.out = out};
    HL_EACH (const HlLoop, loop, loops)
        hl_put_line(&page, HL_STYLE_PLAIN, "# %s:%u%s%s", loop->site.file->name, loop->site.line,
                    loop->trials.untried ? " is not tried: " : "", loop->trials.untried ?: "");
    HL_EACH (const char, command, planned) {
        hl_put_line(&page, HL_STYLE_PLAIN, "%s", command);
    }
    if (planned->len)
        g_string_append_printf(
            out, "# Where none succeeds, pairs of these follow.%s\n",
            request->run ? " Successes are linked with the recorded link command, and run." : "");
    return hl_output(session->output, out);
}

static bool run_trials(const HlSession *session, const Request *request, GPtrArray *databases,
                       const GPtrArray *loops, GPtrArray *planned, GArray *edits)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(HlJobRunner) runner =
        hl_job_runner_new(request->trials.time_limit, (unsigned)request->trials.jobs, &error);
    if (!runner) {
        hl_say("%s", error->message);
        return false;
    }
    HlTrialOptions options =
        hl_trial_options(&request->trials, session, loops, databases, runner, request->run);
    options.builder.planned = request->dry_run ? planned : NULL;
    g_autofree HlTrials *trials = hl_try(session->analysis, loops, &options, edits);
    HL_EACH (HlLoop, loop, loops)
        hl_loop_set_trials(loop, trials[loop_at]);
    if (!hl_job_runner_had_room(runner, &error)) {
        hl_say("%s", error->message);
        return false;
    }
    if (hl_job_runner_out_of_time(runner) && !hl_signals_noted())
        hl_say("stopped before all trials were done; --time-limit SECONDS allows more time");
    return true;
}

static int try_loops(HlSession *session, const Request *request, const HlFormat *format)
{
    g_autoptr(GPtrArray) databases = take_databases(session->paths);
    g_autoptr(GPtrArray) loops = g_ptr_array_new(), planned = g_ptr_array_new();
    g_autoptr(GArray) edits = g_array_new(false, false, sizeof(HlEdit));
    if (!hl_session_analyze(session, HL_ALL_LOOPS) ||
        !hl_trial_request_choose(&request->trials, session, is_worth_trying, DEFAULT_TOP, loops) ||
        !run_trials(session, request, databases, loops, planned, edits))
        return HL_EXIT_USAGE;
    if (request->dry_run)
        return print_plan(session, request, loops, planned);
    return (request->trials.patch ? write_patch(request->trials.patch, edits, loops) : 0)
               ?: hl_session_write(session, format);
}

static int run(const HlCommand *command, int argc, char **argv)
{
    static const HlFormat formats[] = {
        {"text", hl_write_trials, HL_ALL_LOOPS},
        {"json", hl_write_json_report, HL_ALL_LOOPS},
        {"html", hl_write_html, HL_ALL_LOOPS},
        HL_REVIEW_FORMATS,
    };
    g_auto(HlSession) session = {0};
    g_auto(Request) request = {0};
    const GOptionEntry own[] = {
        {"run", 0, 0, G_OPTION_ARG_FILENAME, &request.run,
         "relink, and time this shell command with {} for the program", "COMMAND"},
        {"patch", 0, 0, G_OPTION_ARG_FILENAME, &request.trials.patch,
         "write the recommended edits as one diff", "FILE"},
        {"dry-run", 0, 0, G_OPTION_ARG_NONE, &request.dry_run, "print the commands, and run none",
         NULL},
        {0},
    };
    if (!hl_trial_request_parse(&request.trials, &session, command, own, argc, argv))
        return HL_EXIT_USAGE;
    if (request.run && !strstr(request.run, "{}"))
        return hl_refuse("--run needs {} where the program goes, as in --run '{} input.dat'");
    if (!request.run && (request.trials.check || request.trials.metric))
        return hl_refuse("%s needs --run, as in --run '{} input.dat'",
                         request.trials.check ? "--check" : "--metric");
    const HlFormat *format = hl_session_format(&session, formats);
    if (format && format->write == hl_write_html)
        session.filter.detail = HL_DETAIL_TIMES;
    return format ? try_loops(&session, &request, format) : HL_EXIT_USAGE;
}

const HlCommand hl_command_try = {
    .name = "try",
    .arguments = "[OPTION...] [INPUT...]",
    .summary = "Recompile with each hint, and say which work.",
    .details =
        "Inputs are those of 'hotloop report', and compile_commands.json. All work is done in a\n"
        "scratch directory. try runs the build commands that are recorded in the binary, so trust\n"
        "that binary as you would a Makefile; --dry-run shows them.\n\n"
        "Examples:\n"
        "  hotloop try\n"
        "  hotloop try --run '{} input.dat' --patch fix.diff\n"
        "  hotloop try --loop src/filter.c:17 app\n",
    .run = run,
};
