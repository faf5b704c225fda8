/* Loading an element into a temporary before another statement's next iteration overwrites it. That
 * takes an anti-dependence out of a cycle, and the statements can then be put in order. */
#include "correlate/rewrite/nest/nest_editor.h"
#include "correlate/rewrite/nest/statement_graph.h"
#include "correlate/source/dependence/dependences.h"

/* Whether it is a load that can be made earlier, and whose text is just that load. */
static bool can_move(const HlLoopNest *nest, const HlNestAccess *load)
{
    const HlTokenRange text = load->node->tokens;
    if (load->writes || load->is_conditional || load->node->kind != HL_NODE_INDEX ||
        load->type.rank || load->node->is_implied || load->part->node->kind != HL_NODE_ASSIGN ||
        text.begin == load->part->tokens.begin ||
        !hl_token_is(nest->tokens, text.begin, load->root->name))
        return false;
    HL_EACH (const HlNestAccess, other, nest->accesses)
        if (other != load && other->node->tokens.begin >= text.begin &&
            other->node->tokens.end <= text.end && !other->type.rank && !other->is_control)
            return false;
    HL_EACH (const HlNestPart, part, nest->parts)
        HL_EACH (const char, name, part->declared)
            if (hl_nest_mentions(nest, text, name))
                return false;
    return true;
}

static void propose(const HlProposal *p)
{
    g_auto(HlNestEditor) editor = {0};
    HlStatementGraph graph;
    if (!hl_proposal_has_distance(p) || !hl_nest_editor_init(&editor, p, 0))
        return;
    HlLoopNest *nest = editor.nest;
    HlSchedule *schedule = hl_schedule_new(nest);
    if (!hl_statement_graph(nest, schedule, &graph) || !graph.recurrent)
        return;
    g_autoptr(GPtrArray) loads = g_ptr_array_new();
    g_autoptr(GString) names = g_string_new(NULL);
    HL_EACH (const HlDependence, dependence, nest->dependences) {
        const HlNestAccess *load = dependence->source;
        if (dependence->level == HL_NOT_CARRIED || !can_move(nest, load) ||
            load->part->tokens.begin <= dependence->sink->part->tokens.begin ||
            g_ptr_array_find(loads, load, NULL))
            continue;
        hl_schedule_insert(nest, graph.loop, loads->len,
                           (HlSchedule){HL_SCHEDULE_LOAD, load->part, .load = load});
        g_ptr_array_add(loads, (void *)load);
        hl_list_append(names, hl_nest_editor_spell(&editor, load));
    }
    if (!loads->len || !hl_statement_graph(nest, schedule, &graph) || graph.recurrent)
        return;
    const bool reorders = graph.backward;
    hl_statement_graph_sort(nest, &graph);
    if (graph.stalled)
        return;
    HlFix *fix = hl_propose_schedule(
        &editor, schedule, false, "early-load", 1,
        hl_intern_printf("load %s into a local first, before the store that later overwrites it%s",
                         names->str, reorders ? ", and reorder the statements" : ""));
    if (fix)
        hl_fix_add_level(fix, p);
}

const HlFixKind hl_fix_early_load = {.lifts = HL_DEPENDENCE_CAUSES, .propose = propose};
