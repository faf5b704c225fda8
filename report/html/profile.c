/* The views of a profile: functions, the flame graph, threads and the timeline. */
#include "correlate/input/run_facts.h"
#include "correlate/views/call_tree.h"
#include "report/common/page.h"
#include "report/html/data.h"

enum {
    NAME_WIDTH = 100
};

/* A frame with less of the time is narrower than a pixel, even after a zoom. */
#define LEAST_FRAME 0.00005

static void put_step(const HlHtmlData *data, const HlPathStep *step, HlTally self)
{
    hl_json_string(data->json, "name", hl_text_short_name(step->name ?: "", NAME_WIDTH));
    hl_json_string(data->json, "module", step->image->name);
    hl_json_site(data->json, step->site);
    hl_html_put_share(data, "self", self);
}

static void put_function_times(const HlHtmlData *data)
{
    g_autoptr(GPtrArray) rows = hl_function_times(data->analysis);
    HL_JSON_ROWS (data->json, "functions", const HlFunctionTime, row, rows) {
        put_step(data, &row->step, row->self);
        hl_html_put_share(data, "total", row->total);
        hl_html_put_share(data, "scalar", row->scalar);
        hl_html_put_share(data, "vector", row->vector);
    }
}

/* A saved report has each function's own time, and no more. */
static void put_saved_functions(const HlHtmlData *data)
{
    HL_JSON_ROWS (data->json, "functions", const HlFunction, function,
                  data->analysis->hotspots.functions) {
        const HlPathStep step = {
            .name = function->name, .site = function->site, .image = function->image};
        put_step(data, &step, function->tally);
    }
}

static void put_frames(HlHtmlData *data)
{
    g_autoptr(GPtrArray) nodes = hl_tree_build(data->analysis, false);
    g_autofree guint *numbers = g_new0(guint, nodes->len); /* from 1; 0 is the root */
    guint kept = 0;
    for (guint i = 1; i < nodes->len; i++) {
        const HlTreeNode *node = nodes->pdata[i];
        if (hl_share(data->analysis, node->total) < LEAST_FRAME)
            continue;
        numbers[i] = ++kept;
        hl_json_object(data->json, NULL);
        hl_json_count(data->json, "parent", numbers[node->parent->index]);
        put_step(data, &node->step, node->self);
        hl_html_put_share(data, "total", node->total);
        hl_json_bool(data->json, "inlined", node->step.kind == HL_STEP_INLINED);
        hl_json_bool(data->json, "system", node->step.image->is_system);
        hl_html_put_loop_index(data, "loop", node->step.loop);
        hl_json_end_object(data->json);
    }
    if (kept + 1 < nodes->len)
        HL_HTML_CUT(data, "%s of the flame graph, each under %g%% of the time.",
                    hl_text_count(nodes->len - 1 - kept, "frame"), 100 * LEAST_FRAME);
}

void hl_html_add_profile(HlHtmlData *data)
{
    const HlAnalysis *analysis = data->analysis;
    const bool live = analysis->profile && !analysis->saved;
    hl_json_bool(data->json, "stacks", live && hl_profile_has_callers(analysis->profile));
    (live ? put_function_times : put_saved_functions)(data);
    HL_JSON_ARRAY (data->json, "frames")
        if (live)
            put_frames(data);
    hl_add_threads_json(data->json, analysis, data->view);
    hl_add_timeline_json(data->json, analysis, data->view);
}
