#include "report/cli/session.h"

#include <malloc.h>

#include "ccff/base/progress.h"
#include "ccff/path/repository.h"
#include "correlate/analyze.h"
#include "correlate/compare/reach.h"
#include "report/cli/output.h"
#include "report/review/review.h"

enum {
    MOST_PER_CODE = 3, /* problems on standard error; the JSON has them all */
    HEAP_STEP = 32 << 20,
};

void hl_session_clear(HlSession *session)
{
    hl_analysis_free(session->analysis);
    hl_inputs_free(session->inputs);
    hl_problems_free(session->problems);
    hl_filter_clear(&session->filter);
    hl_patch_free(session->view.changed);
    char *const strings[] = {
        session->time,  session->threads, session->ranks, session->format,      session->output,
        session->color, session->event,   session->top,   session->min_percent, session->changed};
    for (size_t i = 0; i < G_N_ELEMENTS(strings); i++)
        g_free(strings[i]);
    char **const lists[] = {session->roots,          session->maps,       session->paths,
                            session->view.functions, session->view.files, session->debug_dirs};
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
        g_strfreev(lists[i]);
}

static bool check_view(HlSession *session, GError **error)
{
    HlView *view = &session->view;
    guint64 top = 0;
    if (session->top && !g_ascii_string_to_unsigned(session->top, 10, 0, UINT_MAX, &top, NULL))
        return hl_fail(error, HL_ERROR_USAGE, "--top takes a whole number, not '%s'", session->top);
    view->top = session->top && !top ? UINT_MAX : (unsigned)top;

    char *end;
    const char *percent = session->min_percent ?: session->top ? "0" : "1";
    view->min_share = g_ascii_strtod(percent, &end) / 100;
    if (end == percent || end[*end == '%'] || !(view->min_share >= 0 && view->min_share <= 1))
        return hl_fail(error, HL_ERROR_USAGE,
                       "--min-percent takes a number from 0 to 100, not '%s'", percent);

    view->say = hl_say;
    view->width = hl_output_columns(session->output);
    return hl_output_color(session->output, session->color, &view->color, error);
}

/* The top of the git checkout that holds the current directory, else that directory. */
static char *default_root(void)
{
    g_autofree char *current = g_get_current_dir();
    return g_strdup(hl_git_top(current) ?: current);
}

static bool check_paths(HlSession *session, GError **error)
{
    for (char **map = session->maps; map && *map; map++)
        if (!strchr(*map, '=') || **map == '=')
            return hl_fail(error, HL_ERROR_USAGE, "--map takes FROM=TO, not '%s'", *map);
    for (char **root = session->roots; root && *root; root++)
        if (!g_file_test(*root, G_FILE_TEST_IS_DIR))
            return hl_fail(error, HL_ERROR_USAGE, "--source-root %s is not a directory", *root);
    for (char **dir = session->debug_dirs; dir && *dir; dir++)
        if (!g_file_test(*dir, G_FILE_TEST_IS_DIR))
            return hl_fail(error, HL_ERROR_USAGE, "--debug-dir %s is not a directory", *dir);
    if (session->debuginfod && !*(g_getenv("DEBUGINFOD_URLS") ?: ""))
        return hl_fail(error, HL_ERROR_USAGE,
                       "--debuginfod has no server to ask; set DEBUGINFOD_URLS to its address");
    session->roots_given = session->roots;
    if (!session->roots) {
        session->roots = g_new0(char *, 2);
        session->roots[0] = default_root();
    }
    session->view.root = session->roots[0];
    return true;
}

static bool read_changed(HlSession *session, GError **error)
{
    if (!session->changed)
        return true;
    if (g_str_equal(session->changed, "-") && g_strv_contains((const char **)session->paths, "-"))
        return hl_fail(error, HL_ERROR_USAGE,
                       "--changed and an input are both standard input; put one in a file");
    session->view.changed = hl_patch_read(session->changed, error);
    return session->view.changed;
}

bool hl_session_parse(HlSession *session, const HlCommand *command, const GOptionEntry *own,
                      int argc, char **argv)
{
    /* FILENAME options keep their bytes, whatever the locale. */
    const GOptionEntry shared[] = {
        {"format", 0, 0, G_OPTION_ARG_FILENAME, &session->format,
         "text (the default) or json; for report, try, tune and diff also html" HL_REVIEW_NAMES,
         "FORMAT"},
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &session->output, "write to FILE", "FILE"},
        {"top", 0, 0, G_OPTION_ARG_FILENAME, &session->top, "show N entries; 0 for all", "N"},
        {"min-percent", 0, 0, G_OPTION_ARG_FILENAME, &session->min_percent,
         "leave out what has less of the time (default: 1, or 0 with --top)", "P"},
        {"changed", 0, 0, G_OPTION_ARG_FILENAME, &session->changed,
         "keep only the loops that this unified diff affects; - for standard input", "PATCH"},
        {"source-root", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &session->roots,
         "where the sources are; repeatable (default: the git top level, else here)", "DIR"},
        {"map", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &session->maps,
         "read recorded paths that start with FROM as starting with TO; repeatable", "FROM=TO"},
        {"debug-dir", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &session->debug_dirs,
         "where debug files and copies of binaries are; repeatable", "DIR"},
        {"debuginfod", 0, 0, G_OPTION_ARG_NONE, &session->debuginfod,
         "download what is missing from the servers in DEBUGINFOD_URLS", NULL},
        {"event", 0, 0, G_OPTION_ARG_FILENAME, &session->event,
         "the event to use, of a profile that has several", "NAME"},
        {"time", 0, 0, G_OPTION_ARG_FILENAME, &session->time,
         "use only samples from these seconds of the run, as 1.5..4 or 200ms..", "FROM..TO"},
        {"thread", 0, 0, G_OPTION_ARG_FILENAME, &session->threads,
         "use only these threads, by number or ID, as 0,2-5", "LIST"},
        {"rank", 0, 0, G_OPTION_ARG_FILENAME, &session->ranks, "use only these MPI ranks", "LIST"},
        {"color", 0, 0, G_OPTION_ARG_FILENAME, &session->color, "auto, always or never", "WHEN"},
        {"strict", 0, 0, G_OPTION_ARG_NONE, &session->strict, "exit with 1 if there is a problem",
         NULL},
        {0},
    };
    const GOptionEntry *const tables[] = {own, shared, NULL};
    session->paths = hl_command_parse(command, tables + !own, argc, argv);
    g_autoptr(GError) error = NULL;
    if (session->paths && !(check_view(session, &error) && check_paths(session, &error) &&
                            read_changed(session, &error) &&
                            hl_filter_parse(&session->filter, session->time, session->threads,
                                            session->ranks, &error)))
        hl_say("%s", error->message);
    if (!session->paths || error)
        return false;
    hl_progress_show();
    return true;
}

void hl_print_problems(HlProblems *problems)
{
    const GPtrArray *sorted = hl_problems_sorted(problems);
    for (guint i = 0, run = 0; i < sorted->len; i++) {
        const HlProblem *problem = sorted->pdata[i];
        const char *code = hl_problem_code_name(problem->code);
        if (++run <= MOST_PER_CODE)
            hl_say("%s [%s]", problem->message, code);
        if (i + 1 < sorted->len && ((HlProblem *)sorted->pdata[i + 1])->code == problem->code)
            continue;
        if (run > MOST_PER_CODE)
            hl_say("and %u more like these; --format json lists them [%s]", run - MOST_PER_CODE,
                   code);
        run = 0;
    }
}

static bool check_event(const HlSession *session)
{
    const HlProfile *profile = session->inputs->profile;
    if (!session->event || !profile || profile->samples || !profile->other_events->len)
        return true;
    const GPtrArray *others = profile->other_events;
    hl_say("the profile has no samples of %s; it has %s", session->event,
           hl_list_some(others->pdata, others->len, UINT_MAX));
    return false;
}

static bool check_filter(const HlSession *session)
{
    const HlProfile *profile = session->inputs->profile;
    g_autoptr(GError) error = NULL;
    if (profile)
        hl_profile_check_filter(profile, &error);
    else if (session->time || session->threads || session->ranks)
        hl_fail(&error, HL_ERROR_USAGE,
                "--time, --thread and --rank choose samples, and no input is a profile");
    if (error)
        hl_say("%s", error->message);
    return !error;
}

bool hl_session_read(HlSession *session)
{
    const char *fallback[] = {
        g_file_test("hotloop.data", G_FILE_TEST_EXISTS) ? "hotloop.data" : "perf.data", NULL};
    /* By default a thread's heap grows by pages, each with a system call that stalls the others. */
    mallopt(M_TOP_PAD, HEAP_STEP);
    session->problems = hl_problems_new();
    if (!*session->paths && !g_file_test(*fallback, G_FILE_TEST_EXISTS))
        return false;
    session->inputs =
        hl_inputs_read_filtered(*session->paths ? (const char **)session->paths : fallback,
                                session->event, &session->filter, session->problems);
    session->inputs->debug_places =
        (HlDebugPlaces){(const char **)session->debug_dirs, session->debuginfod};
    return session->inputs->usable;
}

bool hl_session_analyze(HlSession *session, HlCoverage coverage)
{
    if (!session->problems)
        hl_session_read(session);
    if (!session->inputs) {
        hl_say("no input was named, and there is no hotloop.data or perf.data here; run "
               "'hotloop record -- COMMAND' first");
        return false;
    }
    if (!session->inputs->usable) {
        hl_print_problems(session->problems);
        return false;
    }
    if (!check_event(session) || !check_filter(session))
        return false;
    if (coverage == HL_MAJOR_LOOPS && session->view.min_share < HL_MAJOR_SHARE)
        coverage = HL_SAMPLED_LOOPS;
    HlResolver *resolver =
        hl_resolver_new((const char **)session->roots, (const char **)session->maps);
    session->analysis = hl_analyze(session->inputs, resolver, coverage, session->problems);
    hl_patch_follow(session->view.changed, session->analysis);
    return true;
}

const HlFormat *hl_session_format(const HlSession *session, const HlFormat *formats)
{
    return hl_choose("format", session->format ?: formats->name, formats, sizeof *formats);
}

int hl_session_run(HlSession *session, const HlFormat *formats)
{
    const HlFormat *format = hl_session_format(session, formats);
    return format && hl_session_analyze(session, format->coverage)
               ? hl_session_write(session, format)
               : HL_EXIT_USAGE;
}

int hl_session_write(HlSession *session, const HlFormat *format)
{
    g_autoptr(GString) out = g_string_new(NULL);
    g_autoptr(GError) error = NULL;
    hl_progress_begin("writing", 0);
    if (!format->write(session->analysis, &session->view, out, &error))
        return hl_refuse("%s", error->message);
    const int status = hl_output(session->output, out);
    if (status)
        return status;
    hl_print_problems(session->analysis->problems);
    const bool troubled = hl_problems_sorted(session->analysis->problems)->len;
    return session->strict && troubled ? HL_EXIT_GATE : HL_EXIT_DONE;
}
