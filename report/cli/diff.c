#include "ccff/path/path.h"
#include "ccff/path/repository.h"
#include "correlate/analyze.h"
#include "correlate/compare/reach.h"
#include "correlate/input/saved.h"
#include "report/cli/session.h"
#include "report/html/html.h"
#include "report/json/document.h"
#include "report/review/review.h"
#include "report/text/text.h"

#define KIND(NAME) (1u << HL_CHANGE_##NAME)

/* What fails each gate, besides a regression. */
static const struct Gate {
    const char *name;
    unsigned kinds;
} gates[] = {
    {"regression", 0},
    {"missed", KIND(NEW_MISSED)},
    {"change", UINT_MAX},
    {0},
};

typedef struct {
    HlSession session;
    char *fail_on;
    char **profiles, **old_roots;
    HlSide before, after, profile;
    GPtrArray *lists; /* what the sides' roots point into */
} Diff;

static void clear_diff(Diff *diff)
{
    diff->session.analysis = NULL; /* the new side's */
    hl_side_clear(&diff->profile);
    hl_side_clear(&diff->before);
    hl_side_clear(&diff->after);
    hl_session_clear(&diff->session);
    g_free(diff->fail_on);
    g_strfreev(diff->profiles);
    g_strfreev(diff->old_roots);
    g_ptr_array_unref(diff->lists);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Diff, clear_diff)

/* A build in a checkout of its own has its sources there, unless the user says otherwise. */
static const char *const *roots_of(Diff *diff, const char *path)
{
    const HlSession *session = &diff->session;
    g_autofree char *real = session->roots_given ? NULL : realpath(path, NULL);
    const char *top = real ? hl_git_top(real) : NULL;
    if (!top || hl_path_under(hl_path_normalize(session->roots[0]), top))
        return (const char *const *)session->roots;
    const char *const roots[] = {top, session->roots[0], NULL};
    g_ptr_array_add(diff->lists, g_memdup2(roots, sizeof roots));
    return diff->lists->pdata[diff->lists->len - 1];
}

static bool read_side(Diff *diff, HlSide *side, const char *const *paths)
{
    side->analyzer = &hl_analyzer;
    HlSession *session = &diff->session;
    side->name = paths[0];
    side->maps = (const char *const *)session->maps;
    side->problems = hl_problems_new();
    side->inputs = hl_inputs_read_filtered(paths, session->event, &session->filter, side->problems);
    side->inputs->debug_places =
        (HlDebugPlaces){(const char **)session->debug_dirs, session->debuginfod};
    if (!side->inputs->usable)
        hl_print_problems(side->problems);
    return side->inputs->usable;
}

/* A profile that lies among a side's files would narrow it to the sampled code. */
static bool read_build(Diff *diff, HlSide *side, const char *path, const char *const *roots)
{
    side->roots = roots ?: roots_of(diff, path);
    if (!read_side(diff, side, (const char *[]){path, NULL}))
        return false;
    HlInputs *inputs = side->inputs;
    if (inputs->binaries->len || hl_remarks_sorted(inputs->remarks)->len)
        g_clear_pointer(&inputs->profile, hl_profile_free);
    return true;
}

/* The sides' binaries stand in for the sampled one, which a later build may have replaced. */
static bool read_profile(Diff *diff)
{
    HlSide *side = &diff->profile;
    side->roots = diff->after.roots;
    if (!read_side(diff, side, (const char *const *)diff->profiles))
        return false;
    if (side->inputs->profile) {
        hl_inputs_add_stand_ins(side->inputs, diff->before.inputs);
        hl_inputs_add_stand_ins(side->inputs, diff->after.inputs);
    }
    hl_side_analyze_profile(side, &diff->before, &diff->after);
    if (!side->full->profile)
        hl_say("--profile %s is no profile; make one with 'hotloop record -- COMMAND'", side->name);
    return side->full->profile;
}

static bool is_unfit(const HlSide *side)
{
    const HlSaved *saved = side->full->saved;
    if (saved && hl_saved_number(saved->document, "loops_left_out") > 0)
        return hl_refuse(
            "%s cannot be compared: --changed left loops out of it; save it again without",
            side->name);
    const GPtrArray *problems = hl_problems_sorted(side->problems);
    HL_EACH (const HlProblem, problem, problems)
        if (problem->code == HL_PROBLEM_NO_FEEDBACK) {
            hl_say("%s cannot be compared: %s [no-feedback]", side->name, problem->message);
            return true;
        }
    return false;
}

/* That the old sources are gone is the rule, and feedback is not what a profile is for. */
static void take_problems(HlProblems *all, const HlSide *side)
{
    const GPtrArray *problems = hl_problems_sorted(side->problems);
    HL_EACH (const HlProblem, problem, problems)
        if (problem->code != HL_PROBLEM_SOURCE_CHANGED &&
            problem->code != HL_PROBLEM_SOURCE_MISSING &&
            problem->code != HL_PROBLEM_AMBIGUOUS_PATH && problem->code != HL_PROBLEM_NO_FEEDBACK)
            hl_problem(all, problem->code, "%s", problem->message);
}

static const HlAnalysis *choose_profile(const Diff *diff)
{
    return diff->profiles               ? diff->profile.full
           : diff->after.fair->profile  ? diff->after.fair
           : diff->before.fair->profile ? diff->before.fair
                                        : NULL;
}

/* Says what was wrong if it returns NULL. */
static HlChanges *compare(Diff *diff)
{
    HlSession *session = &diff->session;
    if (!read_build(diff, &diff->before, session->paths[0], (const char *const *)diff->old_roots) ||
        !read_build(diff, &diff->after, session->paths[1], NULL))
        return NULL;
    hl_sides_analyze(&diff->before, &diff->after);
    if (is_unfit(&diff->before) || is_unfit(&diff->after) ||
        (diff->profiles && !read_profile(diff)))
        return NULL;
    const HlAnalysis *profile = choose_profile(diff);
    if (!profile && session->view.min_share > 0) {
        hl_say("--min-percent needs to know where the time goes; add --profile");
        return NULL;
    }
    g_autoptr(GError) error = NULL;
    HlChanges *changes = hl_changes_find(&diff->before, &diff->after, profile, &error);
    take_problems(diff->after.problems, &diff->before);
    if (diff->profiles)
        take_problems(diff->after.problems, &diff->profile);
    if (!changes) {
        hl_print_problems(diff->after.problems);
        hl_say("%s", error->message);
    }
    return changes;
}

static bool check_usage(const Diff *diff, unsigned *kinds)
{
    char **paths = diff->session.paths;
    if (g_strv_length(paths) != 2)
        return !hl_refuse("diff takes two inputs, the old build and the new; see 'hotloop diff "
                          "--help'");
    if (g_str_equal(paths[0], "-") && g_str_equal(paths[1], "-"))
        return !hl_refuse("only one side can be standard input");
    for (char **root = diff->old_roots; root && *root; root++)
        if (!g_file_test(*root, G_FILE_TEST_IS_DIR))
            return !hl_refuse("--old-source-root %s is not a directory", *root);
    const struct Gate *gate =
        hl_choose("--fail-on", diff->fail_on ?: gates->name, gates, sizeof *gates);
    *kinds = gate ? gate->kinds : 0;
    return gate;
}

static bool fails(const HlChanges *changes, unsigned kinds)
{
    HL_EACH (const HlChange, change, changes->list)
        if (change->regression || (!change->accepted && (kinds & (1u << change->kind))))
            return true;
    return false;
}

static int run(const HlCommand *command, int argc, char **argv)
{
    g_auto(Diff) diff = {.lists = g_ptr_array_new_with_free_func(g_free)};
    HlSession *session = &diff.session;
    const GOptionEntry own[] = {
        {"profile", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &diff.profiles,
         "rank by this profile of either build; repeatable", "PROFILE"},
        {"fail-on", 0, 0, G_OPTION_ARG_FILENAME, &diff.fail_on,
         "exit with 1 on a regression; missed adds new scalar loops, and change all", "WHAT"},
        {"old-source-root", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &diff.old_roots,
         "where the old build's sources are; repeatable", "DIR"},
        {0},
    };
    static const HlFormat formats[] = {
        {"text", hl_write_text_diff, HL_ALL_LOOPS},
        {"json", hl_write_json_diff, HL_ALL_LOOPS},
        {"html", hl_write_html, HL_ALL_LOOPS},
        HL_REVIEW_FORMATS,
    };
    unsigned kinds = 0;
    if (!hl_session_parse(session, command, own, argc, argv) || !check_usage(&diff, &kinds))
        return HL_EXIT_USAGE;
    if (!session->min_percent)
        session->view.min_share = 0;
    const HlFormat *format = hl_session_format(session, formats);
    g_autoptr(HlChanges) changes = format ? compare(&diff) : NULL;
    if (!changes)
        return HL_EXIT_USAGE;
    hl_patch_follow(session->view.changed, diff.after.full);
    hl_changes_narrow(changes, session->view.min_share, session->view.changed);
    session->analysis = diff.after.full;
    session->view.changes = changes;
    session->view.root = diff.after.roots[0];
    return hl_session_write(session, format)
               ?: (diff.fail_on && fails(changes, kinds) ? HL_EXIT_GATE : HL_EXIT_DONE);
}

const HlCommand hl_command_diff = {
    .name = "diff",
    .arguments = "[OPTION...] OLD NEW",
    .summary = "Show which loops got worse or better between two builds.",
    .details =
        "Each side is a binary, a log, a directory or a saved JSON report. A comment\n"
        "'hotloop: ignore' on a loop accepts its change; 'hotloop: must-vectorize' makes it a\n"
        "regression whenever it is scalar. --min-percent is 0 unless it is given.\n\n"
        "Examples:\n"
        "  hotloop diff old/app new/app\n"
        "  hotloop diff gcc.log clang.log\n"
        "  hotloop diff base.json app --fail-on regression\n"
        "  hotloop diff old/app app --profile hotloop.data --min-percent 1 --format markdown\n",
    .run = run,
};
