/* Bounds and uses of the counter whose form keeps a loop scalar. */
#include "correlate/advice/rules/pattern_search.h"
#include "correlate/source/patterns/interior.h"

/* Two simple bounds become one minimum, unless the compiler keeps a jump for each. */
void hl_pattern_indirect_bounds(const HlPatternSearch *s)
{
    g_autoptr(GPtrArray) tests = hl_indirect_bounds(s->body);
    const HlEvidence *e = s->e;
    if (!tests->len || (e->machine && e->machine->has_vector_loop) ||
        (tests->len > 1 && (!e->scalar || e->scalar->loop->exits->len < 2 || s->body->has_jumps)))
        return;
    hl_blockers_drop_causes(s->found, HL_CAUSES(UNKNOWN_TRIP_COUNT));
    hl_pattern_drop_kind(s, s->body->has_jumps ? HL_BLOCKER_NONE : HL_BLOCKER_DATA_EXIT);
    hl_pattern_add(s,
                   tests->len > 1 ? HL_BLOCKER(SEVERAL_BOUNDS, HL_WEIGHT_CERTAIN, NULL)
                                  : HL_BLOCKER(REAL_BOUND, HL_WEIGHT_CERTAIN, NULL),
                   hl_child(s->body->root, 1));
}

void hl_pattern_uneven_subscripts(const HlPatternSearch *s)
{
    g_autoptr(GArray) parts = hl_periodic_parts(s->body);
    const HlNode *subscript = hl_masked_subscript(s->body);
    if (subscript && !HL_SOURCE_FACT(s->e, RECURRENCE)) {
        hl_pattern_drop_kind(s,
                             HL_SOURCE_FACT(s->e, INDIRECT) ? HL_BLOCKER_NONE : HL_BLOCKER_GATHER);
        hl_pattern_add(s, HL_BLOCKER(MASKED_SUBSCRIPT, HL_WEIGHT_LIKELY, NULL), subscript);
    }
    HL_EACH_IN (const HlPeriodicPart, part, parts)
        if (part->is_quotient && hl_body_in_subscript(s->body, part->node)) {
            hl_pattern_drop_kind(s, HL_SOURCE_FACT(s->e, INDIRECT) ? HL_BLOCKER_NONE
                                                                   : HL_BLOCKER_GATHER);
            hl_pattern_add(s, HL_BLOCKER(DIVIDED_SUBSCRIPT, HL_WEIGHT_LIKELY, NULL), part->node);
            return;
        }
}

/* Tests that only the edges need are behind every mask and choice of a body that has no others. */
void hl_pattern_edge_tests(const HlPatternSearch *s)
{
    const HlEvidence *e = s->e;
    g_autoptr(HlInterior) interior = hl_interior_new(s->body);
    if (!interior || interior->has_branches)
        return;
    bool stayed =
        HL_MACHINE_FACT(e, BRANCH) || (hl_pattern_is_gcc(s) && !HL_MACHINE_FACT(e, ERRNO_CALL) &&
                                       hl_pattern_stopped_at_branch(s));
    HL_EACH_IN (const HlBlocker, known, s->found) {
        if (known->kind == HL_BLOCKER_RANGE_TEST || known->kind == HL_BLOCKER_CONDITIONAL_STEP)
            return;
        stayed |= known->kind == HL_BLOCKER_CHOSEN_SUBSCRIPT ||
                  (known->cause == HL_CAUSE_CONTROL_FLOW && known->weight >= HL_WEIGHT_LIKELY &&
                   !interior->has_choices);
    }
    if (stayed && !interior->has_choices) {
        hl_blockers_drop_causes(s->found, HL_CAUSES(CONTROL_FLOW));
        hl_pattern_drop_kind(s, HL_BLOCKER_CHOSEN_SUBSCRIPT);
    }
    hl_pattern_add(s, HL_BLOCKER(EDGE_TEST, stayed ? HL_WEIGHT_CERTAIN : HL_WEIGHT_POSSIBLE, NULL),
                   interior->tests->pdata[0]);
}
