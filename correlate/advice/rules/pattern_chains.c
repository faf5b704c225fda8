/* Values that are carried from one iteration to the next, and are no true recurrence. */
#include "correlate/advice/rules/pattern_search.h"

static void drop_search_symptoms(GArray *found)
{
    hl_blockers_drop_causes(found, HL_CAUSES(RECURRENCE) | HL_CAUSES(CONTROL_FLOW) |
                                       HL_CAUSES(FP_REDUCTION) | HL_CAUSES(INDIRECT_ACCESS) |
                                       HL_CAUSES(POINTER_CHASE));
}

/* gfortran writes minloc and maxloc out as such a search. */
static void find_intrinsic_search(const HlPatternSearch *s)
{
    HL_EACH_IN (const HlOccurrence, part, s->body->parts) {
        const char *name = hl_node_callee(part->node);
        if (!hl_word_among(name, " minloc maxloc ") || HL_MACHINE_FACT(s->e, CALL))
            continue;
        drop_search_symptoms(s->found);
        hl_blockers_drop_causes(s->found, HL_CAUSES(EARLY_EXIT)); /* it first skips NaNs */
        hl_pattern_add(s,
                       HL_BLOCKER(POSITION_SEARCH, HL_WEIGHT_CERTAIN, NULL, NULL, name,
                                  {name[1] == 'a' ? "max" : "min"}),
                       part->node);
        return;
    }
}

void hl_pattern_position_search(const HlPatternSearch *s)
{
    if (s->body->root->loop->kind == HL_SOURCE_ARRAY)
        find_intrinsic_search(s);
    HlPositionSearch search;
    if (!hl_find_position_search(s->body, &search))
        return;
    drop_search_symptoms(s->found);
    hl_pattern_add(s,
                   HL_BLOCKER(POSITION_SEARCH, HL_WEIGHT_CERTAIN, NULL, NULL,
                              hl_body_name(s->body, hl_child(search.locate, 0)),
                              {search.is_maximum ? "max" : "min"}),
                   search.locate);
}

/* The blocker that a carried variable is, if it is no chain of results. */
static HlBlocker as_false_chain(const HlPatternSearch *s, const char *name, const HlNode **node)
{
    HlBestSoFar best;
    if (hl_find_best_so_far(s->body, name, &best)) {
        *node = best.keep;
        return HL_BLOCKER(BEST_SO_FAR, HL_WEIGHT_CERTAIN, NULL, NULL, name,
                          {best.is_maximum ? "max" : "min"});
    }
    *node = hl_find_ring_step(s->body, name);
    return *node ? HL_BLOCKER(RING_INDEX, HL_WEIGHT_CERTAIN, NULL, NULL, name) : HL_NO_BLOCKER;
}

void hl_pattern_false_chains(const HlPatternSearch *s)
{
    const HlNode *node;
    HL_EACH_IN (const HlBlocker, known, s->found)
        if (known->kind == HL_BLOCKER_POSITION_SEARCH)
            return;
    const HlSourceFact *step = HL_SOURCE_FACT(s->e, CONDITIONAL_STEP);
    if (step && !hl_evidence_source_fact(s->e, step->kind, step) &&
        (node = hl_find_ring_step(s->body, step->name))) {
        hl_pattern_drop_kind(s, HL_BLOCKER_CONDITIONAL_STEP);
        hl_pattern_add(s, HL_BLOCKER(RING_INDEX, HL_WEIGHT_CERTAIN, NULL, NULL, step->name), node);
    }
    HL_EACH_SOURCE_FACT (carried, s->e, RECURRENCE)
        if (!as_false_chain(s, carried->name, &node).weight)
            return;
    if (HL_SOURCE_FACT(s->e, RECURRENCE))
        hl_blockers_drop_causes(s->found, HL_CAUSES(RECURRENCE));
    HL_EACH_SOURCE_FACT (carried, s->e, RECURRENCE) {
        const HlBlocker blocker = as_false_chain(s, carried->name, &node);
        hl_pattern_drop_kind(s, blocker.kind == HL_BLOCKER_RING_INDEX ? HL_BLOCKER_GATHER
                                                                      : HL_BLOCKER_EXTREMUM);
        hl_pattern_add(s, blocker, node);
    }
}

/* Without the exit that tests it, such a sum is a reduction. */
void hl_pattern_bounded_sums(const HlPatternSearch *s)
{
    enum {
        LONGEST_SUM = 6 /* cycles for each iteration */
    };
    const HlNode *step = NULL;
    HL_EACH_SOURCE_FACT (carried, s->e, RECURRENCE)
        if (!(step = hl_find_bounded_sum(s->body, carried->name)))
            return;
    if (!step)
        return;
    const HlNode *sum = hl_child(step, 0);
    hl_blockers_drop_causes(s->found, HL_CAUSES(RECURRENCE));
    if (s->e->loop->measurement.chain_cycles > LONGEST_SUM)
        hl_blockers_add(s->e, s->found, HL_BLOCKER(CARRIED_VALUE, HL_WEIGHT_INHERENT, NULL));
    else if (hl_node_is_scalar(sum, HL_BASE_FLOAT) && !hl_evidence_may_reassociate(s->e))
        hl_pattern_add(s,
                       HL_BLOCKER(ORDERED_REDUCTION, HL_WEIGHT_CERTAIN, NULL, NULL,
                                  hl_body_name(s->body, sum), {"sum"}),
                       step);
}

/* No compiler takes a sum apart that is converted on its chain, even where it may reorder it. */
void hl_pattern_narrow_sums(const HlPatternSearch *s)
{
    HlNarrowSum sum;
    if (!(s->e->machine && s->e->machine->has_vector_loop) && hl_find_narrow_sum(s->body, &sum))
        hl_pattern_add(s, HL_BLOCKER(NARROW_SUM, HL_WEIGHT_CERTAIN, NULL), sum.total);
}

/* Only a plain comparison of numbers is known to be all that the library's loop does. */
void hl_pattern_library_search(const HlEvidence *e, GArray *found)
{
    const char *function = e->loop->function ?: "";
    const bool is_maximum = strstr(function, "max_element");
    if ((!is_maximum && !strstr(function, "min_element")) || strstr(function, "minmax") ||
        HL_MACHINE_FACT(e, CALL) || !HL_MACHINE_FACT(e, UNIT_ACCESS))
        return;
    drop_search_symptoms(found);
    hl_blockers_drop_causes(found, HL_CAUSES(UNKNOWN_TRIP_COUNT));
    hl_blockers_add(e, found,
                    HL_BLOCKER(POSITION_SEARCH, HL_WEIGHT_CERTAIN, NULL, NULL,
                               is_maximum ? "std::max_element" : "std::min_element",
                               {is_maximum ? "max" : "min"}));
}

/* Clang, and GCC from version 13 on, shift such a value through their vectors, but as a subscript
 * it would take a gather. */
void hl_pattern_previous_values(const HlPatternSearch *s)
{
    const bool shifts = !hl_pattern_is_gcc(s) || s->e->options->major >= 13;
    if (HL_SOURCE_FACT(s->e, RECURRENCE) || (shifts && !HL_MACHINE_FACT(s->e, STRIDED_ACCESS)))
        return;
    g_autoptr(GPtrArray) definitions = hl_previous_values(s->body);
    for (guint i = shifts ? definitions->len : 0; i-- > 0;)
        if (!hl_body_is_subscript(s->body, hl_child(definitions->pdata[i], 0)->variable))
            g_ptr_array_remove_index(definitions, i);
    if (definitions->len)
        hl_blockers_drop_causes(s->found,
                                HL_CAUSES(RECURRENCE) | (shifts ? HL_CAUSES(STRIDED_ACCESS) : 0));
    HL_EACH (const HlNode, definition, definitions)
        hl_pattern_add(s,
                       HL_BLOCKER(PREVIOUS_VALUE, HL_WEIGHT_CERTAIN, NULL, NULL,
                                  hl_body_name(s->body, hl_child(definition, 0)),
                                  {hl_body_name(s->body, hl_child(definition, 1))}),
                       definition);
}

/* An index that lives in memory, as in out->data[out->length++], where a store might reach it. */
void hl_pattern_stored_indices(const HlPatternSearch *s)
{
    bool is_stored = false;
    HL_EACH_MACHINE_FACT (access, s->e, FIXED_ACCESS)
        is_stored |= access->is_store;
    g_autoptr(GPtrArray) totals = is_stored ? hl_stored_totals(s->body) : g_ptr_array_new();
    HL_EACH (const HlNode, total, totals) {
        bool is_reached = false;
        HL_EACH (const HlNode, store, s->body->stores)
            is_reached |= hl_body_spares(s->body, store, total) == HL_INVARIANT_IF_APART;
        if (is_reached && total->type.base == HL_BASE_INTEGER && !s->body->has_effects &&
            !hl_body_at(s->body, total)->is_conditional && !hl_body_at(s->body, total)->in_header) {
            hl_pattern_drop_kind(s, HL_BLOCKER_STORED_TOTAL);
            hl_pattern_add(s, HL_BLOCKER(STORED_TOTAL, HL_WEIGHT_CERTAIN, NULL), total);
            return;
        }
    }
}

void hl_pattern_flags(const HlPatternSearch *s)
{
    HlFlagUpdate flag;
    if (!hl_find_flag(s->body, &flag) || (s->e->machine && s->e->machine->has_vector_loop))
        return;
    const bool short_circuits =
        !s->body->is_fortran && hl_word_among(hl_child(flag.update, 1)->text, " && || ") &&
        hl_node_is_assignment(flag.update) && hl_node_has_kind(flag.test, HL_NODE_INDEX, NULL);
    if (!short_circuits && !(flag.flag->type.is_boolean &&
                             hl_word_among("flags", s->e->compiler_flags->scalar_booleans ?: " ")))
        return;
    const HlNode *statement = flag.update;
    while (!hl_body_is_top_level(s->body, statement) && hl_body_at(s->body, statement)->parent)
        statement = hl_body_parent(s->body, statement);
    const bool is_alone = flag.test || hl_node_unwrapped(hl_child(statement, 1)) == flag.update;
    for (guint i = s->found->len; i-- > 0;) {
        const HlBlocker *known = &g_array_index(s->found, HlBlocker, i);
        const bool is_its_branch = known->cause == HL_CAUSE_CONTROL_FLOW && is_alone &&
                                   hl_body_spans_line(s->body, statement, known->site.line);
        if (is_its_branch || known->kind == HL_BLOCKER_CARRIED_VALUE ||
            known->kind == HL_BLOCKER_SAID_RECURRENCE ||
            hl_body_is_named(s->body, flag.flag, known->name))
            g_array_remove_index(s->found, i);
    }
    hl_pattern_add(s,
                   short_circuits ? HL_BLOCKER(SHORT_CIRCUIT, HL_WEIGHT_CERTAIN, NULL)
                                  : HL_BLOCKER(BOOLEAN_FLAG, HL_WEIGHT_CERTAIN, NULL),
                   flag.flag);
}
