#include "report/cli/session.h"
#include "report/html/html.h"
#include "report/json/document.h"
#include "report/review/review.h"
#include "report/text/text.h"

typedef struct {
    const char *name;
    HlWriter *text;
    HlJsonMember *add_json;
    HlDetail detail;
} View;

static const View views[] = {
    {"loops", hl_write_text_report, NULL, HL_DETAIL_NONE},
    {"functions", hl_write_functions, hl_add_functions_json, HL_DETAIL_NONE},
    {"tree", hl_write_tree, hl_add_tree_json, HL_DETAIL_NONE},
    {"threads", hl_write_threads, hl_add_threads_json, HL_DETAIL_THREADS},
    {"timeline", hl_write_timeline, hl_add_timeline_json, HL_DETAIL_TIMES},
    {0},
};

static int run(const HlCommand *command, int argc, char **argv)
{
    static HlSession session; /* left to the exit, as freeing a large analysis takes time */
    g_autofree char *name = NULL;
    const GOptionEntry own[] = {
        {"view", 0, 0, G_OPTION_ARG_FILENAME, &name,
         "loops (the default), functions, tree, threads or timeline", "VIEW"},
        {"callers", 0, 0, G_OPTION_ARG_NONE, &session.view.callers,
         "show the tree bottom-up, from where the time is spent to its callers", NULL},
        {0},
    };
    if (!hl_session_parse(&session, command, own, argc, argv))
        return HL_EXIT_USAGE;
    const View *view = hl_choose("view",
                                 name
                                     ?: session.view.callers ? "tree"
                                                             : "loops",
                                 views, sizeof *views);
    if (!view)
        return HL_EXIT_USAGE;
    if (session.changed && view != views)
        return hl_refuse("--changed chooses loops, so it does not go with --view %s", view->name);
    session.filter.detail = view->detail;
    session.view.add_json = view->add_json;
    const HlFormat formats[] = {
        {"text", view->text, view == views ? HL_MAJOR_LOOPS : HL_SAMPLED_LOOPS},
        {"json", hl_write_json_report, HL_ALL_LOOPS},
        {"html", hl_write_html, HL_ALL_LOOPS},
        HL_REVIEW_FORMATS,
    };
    const HlFormat findings[] = {HL_REVIEW_FORMATS};
    for (const HlFormat *format = findings; format->name; format++)
        if (view != views && !g_strcmp0(session.format, format->name))
            return hl_refuse("--format %s shows loops, so it does not go with --view %s",
                             session.format, view->name);
    if (!g_strcmp0(session.format, "html"))
        session.filter.detail = HL_DETAIL_TIMES; /* the page holds every view */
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
