/* Reordering the statements of a loop, so that each dependence points forward in the text. */
#include "correlate/rewrite/nest/nest_editor.h"
#include "correlate/rewrite/nest/statement_graph.h"

static unsigned line_of(const HlLoopNest *nest, const HlNestPart *part)
{
    return hl_token(nest->tokens, part->tokens.begin)->line;
}

static void propose(const HlProposal *p)
{
    g_auto(HlNestEditor) editor = {0};
    HlStatementGraph graph;
    if (!hl_proposal_has_distance(p) || !hl_nest_editor_init(&editor, p, 0))
        return;
    HlSchedule *schedule = hl_schedule_new(editor.nest);
    if (!hl_statement_graph(editor.nest, schedule, &graph) || !graph.backward || graph.recurrent)
        return;
    const HlNestAccess *backward = graph.backward;
    hl_statement_graph_sort(editor.nest, &graph);
    if (graph.stalled) /* that takes fission */
        return;
    g_autoptr(GString) lines = g_string_new(NULL);
    HL_EACH (const HlSchedule, statement, graph.loop->children)
        g_string_append_printf(lines, "%s%u", lines->len ? ", " : "",
                               line_of(editor.nest, statement->part));
    HlFix *fix = hl_propose_schedule(
        &editor, schedule, false, "reorder", 1,
        hl_intern_printf(
            "put the statements in the order of lines %s, so that the dependence on %s "
            "points forward",
            lines->str, hl_nest_editor_spell(&editor, backward)));
    if (fix)
        hl_fix_add_level(fix, p);
}

static const HlFixHelp help[] = {
    {HL_CAUSE_RECURRENCE, 9, HL_SAFETY_REWRITE,
     "If a statement only reads an element before a later iteration overwrites it, move that "
     "statement up, or load the element into a local first.",
     NULL},
    {0},
};

const HlFixKind hl_fix_reorder = {.lifts = HL_DEPENDENCE_CAUSES, .propose = propose, .help = help};
