#include "report/cli/trial_request.h"

#include "ccff/base/files.h"
#include "ccff/base/parallel.h"
#include "ccff/path/path.h"
#include "correlate/analyze.h"
#include "correlate/input/run_facts.h"

void hl_trial_request_clear(HlTrialRequest *request)
{
    g_strfreev(request->loops);
    g_free(request->patch);
    g_free(request->check);
    g_free(request->metric);
    g_clear_pointer(&request->regex, hl_pattern_free);
}

static int check_values(HlTrialRequest *request)
{
    if (request->jobs < 1)
        return hl_refuse("--jobs must be at least 1, not %d", request->jobs);
    if (request->rounds < 2)
        return hl_refuse("--rounds must be at least 2, not %d", request->rounds);
    if (!(request->time_limit > 0 && request->time_limit < 1e9))
        return hl_refuse("--time-limit needs seconds above 0 and below 1e9, not %g",
                         request->time_limit);
    if (!(request->tolerance >= 0 && request->tolerance <= 2))
        return hl_refuse("--tolerance must be from 0 to 2, not %g", request->tolerance);
    g_autoptr(GError) error = NULL;
    if (request->metric && !(request->regex = hl_pattern_new(request->metric, &error)))
        return hl_refuse("--metric needs a regular expression such as 'took (\\S+)': %s",
                         error->message);
    return HL_EXIT_DONE;
}

bool hl_trial_request_parse(HlTrialRequest *request, HlSession *session, const HlCommand *command,
                            const GOptionEntry *own, int argc, char **argv)
{
    request->jobs = (int)hl_processor_count();
    request->rounds = 5;
    request->time_limit = 600;
    request->tolerance = 1e-4;
    const GOptionEntry shared[] = {
        {"loop", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &request->loops,
         "try this loop, and not the hottest; repeatable", "FILE:LINE"},
        {"rounds", 0, 0, G_OPTION_ARG_INT, &request->rounds,
         "how often to run each program, at least (default: 5)", "N"},
        {"tolerance", 0, 0, G_OPTION_ARG_DOUBLE, &request->tolerance,
         "the relative difference that is rounding (default: 1e-4)", "X"},
        {"check", 0, 0, G_OPTION_ARG_FILENAME, &request->check,
         "a shell command that must pass after a run", "COMMAND"},
        {"metric", 0, 0, G_OPTION_ARG_FILENAME, &request->metric,
         "take the time from the program's output", "REGEX"},
        {"jobs", 'j', 0, G_OPTION_ARG_INT, &request->jobs,
         "compiles at once (default: one for each CPU)", "N"},
        {"time-limit", 0, 0, G_OPTION_ARG_DOUBLE, &request->time_limit,
         "stop after this long (default: 600)", "SECONDS"},
        {0},
    };
    g_autoptr(GArray) all = g_array_new(false, false, sizeof(GOptionEntry));
    for (; own->long_name; own++)
        g_array_append_vals(all, own, 1);
    g_array_append_vals(all, shared, G_N_ELEMENTS(shared));
    return hl_session_parse(session, command, &g_array_index(all, GOptionEntry, 0), argc, argv) &&
           !check_values(request);
}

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

bool hl_trial_request_choose(const HlTrialRequest *request, const HlSession *session,
                             bool (*fits)(const HlLoop *), unsigned most, GPtrArray *chosen)
{
    char **places = request->loops;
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
            chosen->len < (session->view.top ?: most) && fits(loop))
            g_ptr_array_add(chosen, loop);
    }
    return true;
}

void hl_databases_add(GPtrArray *databases, const char *dir)
{
    const char *path = hl_intern_printf("%s/compile_commands.json", dir);
    if (g_file_test(path, G_FILE_TEST_IS_REGULAR) && !g_ptr_array_find(databases, path, NULL))
        g_ptr_array_insert(databases, 0, (void *)path); /* a later one wins */
}

static void find_databases(GPtrArray *databases, const HlSession *session, const GPtrArray *loops)
{
    HL_EACH (const HlLoop, loop, loops)
        if (loop->unit && loop->unit->source.dir && *loop->unit->source.dir == '/')
            hl_databases_add(databases, loop->unit->source.dir);
    for (char **root = session->roots; *root; root++) {
        hl_databases_add(databases, *root);
        hl_databases_add(databases, hl_intern_printf("%s/build", *root));
    }
}

HlTrialOptions hl_trial_options(const HlTrialRequest *request, const HlSession *session,
                                const GPtrArray *loops, GPtrArray *databases, HlJobRunner *runner,
                                const char *command)
{
    find_databases(databases, session, loops);
    return (HlTrialOptions){.builder = {runner, &hl_analyzer, (const char **)session->roots,
                                        (const char **)session->maps, NULL},
                            .databases = databases,
                            .experiment = {.command = command,
                                           .check = request->check,
                                           .metric = request->regex,
                                           .tolerance = request->tolerance,
                                           .rounds = (unsigned)request->rounds}};
}
