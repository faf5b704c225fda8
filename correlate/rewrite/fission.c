/* Giving a recurrence a loop of its own, so that the other statements can become vector code; and
 * likewise a statement that loads what the one above has only just stored. */
#include "correlate/rewrite/nest/nest_editor.h"
#include "correlate/rewrite/nest/statement_graph.h"

enum {
    FEWEST_TRIPS = 8,
    STRIP = 256,    /* iterations whose scalars are kept from one loop to the next */
    COSTLY = 4,     /* a division or a call, in additions */
    LEAST_WORK = 2, /* below that, the second pass over the data costs what vectors gain */
};

static unsigned work_of(const HlNode *node)
{
    if (!node || node->kind == HL_NODE_INDEX)
        return 0;
    unsigned work =
        node->kind == HL_NODE_CALL || hl_node_says(node, "/") ? COSTLY
        : node->kind == HL_NODE_BINARY || (node->kind == HL_NODE_ASSIGN && !hl_node_says(node, "="))
            ? 1
            : 0;
    for (uint32_t i = 0; i < node->count; i++)
        work += work_of(node->children[i]);
    return work;
}

static void propose(const HlProposal *p)
{
    g_auto(HlNestEditor) editor = {0};
    HlStatementGraph graph;
    /* It lifts no reloaded bound, and a sum has simpler fixes to join to another blocker's. */
    if ((hl_proposal_is_for(p, HL_CAUSE_ALIASING) &&
         (HL_SOURCE_FACT(p->e, BOUND_MAY_CHANGE) || hl_blocker_is_too_many_tests(p->blocker))) ||
        (p->with && (hl_proposal_is_for(p, HL_CAUSE_FP_REDUCTION) ||
                     p->blocker->kind == HL_BLOCKER_STORED_TOTAL)) ||
        !hl_nest_editor_init(&editor, p, 0))
        return;
    const HlTrips trips = p->e->loop->measurement.trips;
    if (trips.median && trips.high < FEWEST_TRIPS)
        return;
    HlLoopNest *nest = editor.nest;
    HlSchedule *schedule = hl_schedule_new(nest);
    if (!hl_statement_graph(nest, schedule, &graph))
        return;
    hl_statement_graph_sort(nest, &graph);
    if (!graph.waiting && !graph.stalled)
        return;
    const uint64_t recurrent = graph.recurrent, cuts = (recurrent ^ recurrent << 1) | graph.stalled;
    unsigned freed = 0, kept = 0;
    for (guint at = graph.loop->children->len; at--;) {
        const HlSchedule *statement = graph.loop->children->pdata[at];
        *(recurrent >> at & 1 ? &kept : &freed) += work_of(statement->part->node);
        if (at && (cuts >> at & 1))
            hl_schedule_split(nest, graph.loop, at);
    }
    /* Out-of-order execution does a little other work while the recurrence waits. */
    if (graph.waiting && (p->for_trial ? !freed : freed < LEAST_WORK || freed < kept))
        return;
    /* That is no chain, and all of the loop can be vector code without it. */
    if (!p->for_trial && hl_proposal_blocker(p, HL_CAUSE_RECURRENCE) &&
        hl_proposal_blocker(p, HL_CAUSE_RECURRENCE)->kind == HL_BLOCKER_PREVIOUS_VALUE)
        return;
    /* What is freed would have to be gathered. */
    if (graph.waiting && !p->for_trial && HL_MACHINE_FACT(p->e, INDIRECT_ACCESS) &&
        !HL_MACHINE_FACT(p->e, CALL))
        return;
    /* A chain or a branch that sets the pace does so in a loop of its own too. */
    const HlLimit limit = p->e->loop->measurement.limit;
    if (graph.waiting && !p->for_trial && (limit == HL_LIMIT_LATENCY || limit == HL_LIMIT_BRANCH))
        return;
    if (hl_schedule_needs_expansion(nest, schedule) &&
        !hl_schedule_tile(nest, graph.loop, STRIP, graph.loop, schedule->children->len))
        return;
    HlFix *fix = hl_propose_schedule(
        &editor, schedule, false, "fission", 2,
        hl_intern_printf(
            graph.waiting
                ? "give the recurrence on %s a loop of its own, so that the rest can vectorize"
                : "split the loop, so that %s is loaded in a later loop than it is stored",
            hl_nest_editor_spell(&editor, graph.waiting ?: graph.stalling)));
    if (!fix)
        return;
    fix->gains_alone = !hl_proposal_has_other_obstacle(p);
    hl_fix_add_level(fix, p);
}

const HlFixKind hl_fix_fission = {.lifts = HL_DEPENDENCE_CAUSES, .propose = propose};
