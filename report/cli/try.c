#include <unistd.h>

#include "ccff/base/files.h"
#include "ccff/base/parallel.h"
#include "ccff/base/signals.h"
#include "ccff/path/path.h"
#include "correlate/analyze.h"
#include "correlate/input/run_facts.h"
#include "correlate/trial/trial.h"
#include "report/cli/output.h"
#include "report/cli/session.h"
#include "report/common/page.h"
#include "report/html/html.h"
#include "report/json/document.h"
#include "report/review/review.h"
#include "report/text/text.h"

enum {
    DEFAULT_TOP = 5
};

typedef struct {
    char **loops;
    char *run, *patch, *check, *metric;
    HlPattern *regex; /* of the metric */
    gboolean dry_run;
    int jobs, rounds;
    double time_limit, tolerance;
} Request;

static void clear_request(Request *request)
{
    g_strfreev(request->loops);
    g_free(request->run);
    g_free(request->patch);
    g_free(request->check);
    g_free(request->metric);
    g_clear_pointer(&request->regex, hl_pattern_free);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Request, clear_request)

static bool is_at(const HlLoop *loop, const char *file, uint32_t line)
{
    g_autofree char *real = realpath(file, NULL);

    return loop->site.line == line &&
           (hl_path_ends_with(loop->site.file->name, hl_path_normalize(file)) ||
            (real && !g_strcmp0(real, loop->site.file->local)));
}

static bool choose_named(GPtrArray *chosen, const HlAnalysis *analysis, const char *place)
{
    const char *colon = strrchr(place, ':');
    guint64 line;
    if (!colon || !g_ascii_string_to_unsigned(colon + 1, 10, 1, UINT32_MAX, &line, NULL)) {
        hl_say("--loop takes FILE:LINE, not '%s'", place);
        return false;
    }
    const guint before = chosen->len;
    HL_EACH (HlLoop, loop, analysis->loops)
        if (is_at(loop, hl_intern_len(place, (size_t)(colon - place)), (uint32_t)line) &&
            (loop->time.own.samples || !analysis->profile || chosen->len == before))
            g_ptr_array_add(chosen, loop);
    if (chosen->len == before)
        hl_say("no loop starts at %s; 'hotloop report' gives each loop's line", place);
    return chosen->len > before;
}

static bool is_worth_trying(const HlLoop *loop)
{
    HL_EACH_IN (const HlHint, hint, loop->diagnosis.hints)
        if (hint->gains_alone)
            return true;
    return loop->diagnosis.cause != HL_CAUSE_OUTER_LOOP &&
           (hl_loop_is_scalar(loop) || loop->compiled.ran == HL_RAN_MIXED);
}

static bool choose(GPtrArray *chosen, const HlSession *session, char **places)
{
    const HlAnalysis *analysis = session->analysis;
    for (char **place = places; place && *place; place++)
        if (!choose_named(chosen, analysis, *place))
            return false;
    HL_EACH (HlLoop, loop, analysis->loops) {
        const bool hot =
            !analysis->profile ||
            (loop->time.own.samples &&
             hl_share(analysis, loop->time.own) + hl_share(analysis, loop->diagnosis.callee) >=
                 session->view.min_share);
        if (!places && hot && hl_patch_touches_loop(session->view.changed, loop) &&
            chosen->len < (session->view.top ?: DEFAULT_TOP) && is_worth_trying(loop))
            g_ptr_array_add(chosen, loop);
    }
    return true;
}

static void add_database(GPtrArray *databases, const char *dir)
{
    const char *path = hl_intern_printf("%s/compile_commands.json", dir);
    if (g_file_test(path, G_FILE_TEST_IS_REGULAR) && !g_ptr_array_find(databases, path, NULL))
        g_ptr_array_insert(databases, 0, (void *)path); /* a later one wins */
}

/* Takes the databases that are named out of the inputs. */
static GPtrArray *take_databases(char **paths)
{
    GPtrArray *databases = g_ptr_array_new();
    char **kept = paths;
    for (; *paths; paths++) {
        add_database(databases, *paths);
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

static void find_databases(GPtrArray *databases, const HlSession *session, const GPtrArray *loops)
{
    HL_EACH (const HlLoop, loop, loops)
        if (loop->unit && loop->unit->source.dir && *loop->unit->source.dir == '/')
            add_database(databases, loop->unit->source.dir);
    for (char **root = session->roots; *root; root++) {
        add_database(databases, *root);
        add_database(databases, hl_intern_printf("%s/build", *root));
    }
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

static bool run_trials(const HlSession *session, const Request *request, HlTrialOptions *options,
                       const GPtrArray *loops, GArray *edits)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(HlJobRunner) runner =
        hl_job_runner_new(request->time_limit, (unsigned)request->jobs, &error);
    if (!runner) {
        hl_say("%s", error->message);
        return false;
    }
    options->builder.runner = runner;
    g_autofree HlTrials *trials = hl_try(session->analysis, loops, options, edits);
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
    if (!hl_session_analyze(session, HL_ALL_LOOPS) || !choose(loops, session, request->loops))
        return HL_EXIT_USAGE;
    find_databases(databases, session, loops);
    g_autoptr(GArray) edits = g_array_new(false, false, sizeof(HlEdit));
    HlTrialOptions options = {.builder = {.analyzer = &hl_analyzer,
                                          .roots = (const char **)session->roots,
                                          .maps = (const char **)session->maps,
                                          .planned = request->dry_run ? planned : NULL},
                              .databases = databases,
                              .experiment = {request->run, request->check, request->regex,
                                             request->tolerance, (unsigned)request->rounds}};
    if (!run_trials(session, request, &options, loops, edits))
        return HL_EXIT_USAGE;
    if (request->dry_run)
        return print_plan(session, request, loops, planned);
    return (request->patch ? write_patch(request->patch, edits, loops) : 0)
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
    g_auto(Request) request = {
        .jobs = (int)hl_processor_count(), .rounds = 5, .time_limit = 600, .tolerance = 1e-4};
    const GOptionEntry own[] = {
        {"loop", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &request.loops,
         "try this loop, and not the hottest; repeatable", "FILE:LINE"},
        {"run", 0, 0, G_OPTION_ARG_FILENAME, &request.run,
         "relink, and time this shell command with {} for the program", "COMMAND"},
        {"rounds", 0, 0, G_OPTION_ARG_INT, &request.rounds,
         "how often to run each program, at least (default: 5)", "N"},
        {"tolerance", 0, 0, G_OPTION_ARG_DOUBLE, &request.tolerance,
         "the relative difference that is rounding (default: 1e-4)", "X"},
        {"check", 0, 0, G_OPTION_ARG_FILENAME, &request.check,
         "a shell command that must pass after a run", "COMMAND"},
        {"metric", 0, 0, G_OPTION_ARG_FILENAME, &request.metric,
         "take the time from the program's output", "REGEX"},
        {"patch", 0, 0, G_OPTION_ARG_FILENAME, &request.patch,
         "write the recommended edits as one diff", "FILE"},
        {"dry-run", 0, 0, G_OPTION_ARG_NONE, &request.dry_run, "print the commands, and run none",
         NULL},
        {"jobs", 'j', 0, G_OPTION_ARG_INT, &request.jobs,
         "compiles at once (default: one for each CPU)", "N"},
        {"time-limit", 0, 0, G_OPTION_ARG_DOUBLE, &request.time_limit,
         "stop after this long (default: 600)", "SECONDS"},
        {0},
    };
    if (!hl_session_parse(&session, command, own, argc, argv))
        return HL_EXIT_USAGE;
    if (request.jobs < 1)
        return hl_refuse("--jobs must be at least 1, not %d", request.jobs);
    if (request.rounds < 2)
        return hl_refuse("--rounds must be at least 2, not %d", request.rounds);
    if (!(request.time_limit > 0 && request.time_limit < 1e9))
        return hl_refuse("--time-limit needs seconds above 0 and below 1e9, not %g",
                         request.time_limit);
    if (request.run && !strstr(request.run, "{}"))
        return hl_refuse("--run needs {} where the program goes, as in --run '{} input.dat'");
    if (!(request.tolerance >= 0 && request.tolerance <= 2))
        return hl_refuse("--tolerance must be from 0 to 2, not %g", request.tolerance);
    if (!request.run && (request.check || request.metric))
        return hl_refuse("%s needs --run, as in --run '{} input.dat'",
                         request.check ? "--check" : "--metric");
    g_autoptr(GError) error = NULL;
    if (request.metric && !(request.regex = hl_pattern_new(request.metric, &error)))
        return hl_refuse("--metric needs a regular expression such as 'took (\\S+)': %s",
                         error->message);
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
