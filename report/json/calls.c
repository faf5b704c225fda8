/* The JSON members of the `tree` and `functions` views. */
#include "correlate/input/run_facts.h"
#include "correlate/views/call_tree.h"
#include "report/common/words.h"
#include "report/json/document.h"

static void put_step(HlJson *json, const HlPathStep *step)
{
    hl_json_string(json, "name", step->name);
    hl_json_site(json, step->site);
    hl_json_string(json, "module", step->image->name);
}

static void put_tally(HlJson *json, const HlAnalysis *analysis, const char *key, HlTally tally)
{
    hl_json_count(json, hl_intern_printf("%s_samples", key), tally.samples);
    hl_json_real(json, hl_intern_printf("%s_share", key), hl_share(analysis, tally));
}

static void put_node(HlJson *json, const HlAnalysis *analysis, const HlTreeNode *node)
{
    static const char *const kinds[] = {"function", "inlined", "loop"};
    hl_json_object(json, NULL);
    hl_json_count_if(json, "parent", node->parent->index, node->parent->index - 1);
    hl_json_string(json, "kind", kinds[node->step.kind]);
    put_step(json, &node->step);
    hl_json_string(json, "status", node->step.loop ? hl_loop_status(node->step.loop) : NULL);
    hl_json_bool(json, "recursive", node->recursive);
    put_tally(json, analysis, "total", node->total);
    put_tally(json, analysis, "self", node->self);
    hl_json_end_object(json);
}

void hl_add_tree_json(HlJson *json, const HlAnalysis *analysis, const HlView *view)
{
    if (!analysis->profile) {
        hl_json_null(json, "tree");
        return;
    }
    g_autoptr(GPtrArray) nodes = hl_tree_build(analysis, view->callers);
    HL_JSON_ARRAY (json, "tree")
        for (guint i = 1; i < nodes->len; i++)
            put_node(json, analysis, nodes->pdata[i]);
}

void hl_add_functions_json(HlJson *json, const HlAnalysis *analysis,
                           const HlView *view G_GNUC_UNUSED)
{
    if (!analysis->profile) {
        hl_json_null(json, "function_times");
        return;
    }
    g_autoptr(GPtrArray) rows = hl_function_times(analysis);
    HL_JSON_ROWS (json, "function_times", const HlFunctionTime, row, rows) {
        put_step(json, &row->step);
        put_tally(json, analysis, "total", row->total);
        put_tally(json, analysis, "self", row->self);
        put_tally(json, analysis, "scalar", row->scalar);
        put_tally(json, analysis, "vector", row->vector);
    }
}
