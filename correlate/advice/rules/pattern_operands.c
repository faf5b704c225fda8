/* Subscripts and integer operations whose form keeps a loop scalar. */
#include "correlate/advice/rules/pattern_search.h"
#include "correlate/advice/target.h"

/* Clang tests for the wrap-around at run time. So does GCC, for <= or a type narrower than int. */
void hl_pattern_wrapping_index(const HlPatternSearch *s)
{
    const HlLoopHeader *header = &s->body->header;
    const HlNode *culprit;
    g_autoptr(GPtrArray) indices =
        hl_wrapping_indices(s->body, hl_evidence_signed_wraps(s->e), &culprit);
    if (!culprit || !hl_pattern_is_gcc(s) || (s->e->machine && s->e->machine->has_vector_loop))
        return;
    if (culprit != hl_child(s->body->root, 1)) {
        const bool is_store = hl_body_at(s->body, hl_body_parent(s->body, culprit))->is_store;
        if (is_store || HL_HINTED(s->e, INDIRECT_ACCESS))
            hl_pattern_add(s, HL_BLOCKER(WRAPPING_SUBSCRIPT, HL_WEIGHT_CERTAIN, NULL), culprit);
    } else if (header->counter->type.size == 4 &&
               (header->bound->type.size > 4 || header->step > 1)) {
        hl_pattern_drop_kind(s, HL_BLOCKER_MAY_WRAP);
        hl_pattern_drop_kind(s, HL_BLOCKER_SAID_UNCOUNTED);
        hl_pattern_add(
            s, HL_BLOCKER(MAY_WRAP, HL_WEIGHT_CERTAIN, NULL, NULL, header->counter->name), culprit);
    }
}

static bool is_at(const HlPatternSearch *s, const HlSourceFact *fact, const HlNode *node)
{
    const HlToken *token = hl_token(s->body->tokens, node->tokens.begin);
    return fact->line == token->line && fact->column == token->column;
}

/* Leaves the general blocker to the first gather that is none of these accesses. */
static void explain_gathers(const HlPatternSearch *s, const GPtrArray *accesses)
{
    const HlSourceFact *other = NULL;
    HL_EACH_SOURCE_FACT (fact, s->e, INDIRECT) {
        bool is_known = false;
        HL_EACH (const HlNode, access, accesses)
            is_known |= is_at(s, fact, access);
        other = other ?: is_known || fact->is_store ? NULL : fact;
    }
    hl_pattern_drop_kind(s, HL_BLOCKER_GATHER);
    if (other)
        hl_blockers_add(s->e, s->found,
                        HL_BLOCKER(GATHER, HL_WEIGHT_LIKELY, other, NULL, other->name));
}

/* GCC from 12 on, and Clang with AVX2, can gather what every iteration reads, if they judge it
 * worth the cost. */
static HlWeight weigh_choices(const HlPatternSearch *s, const GArray *choices)
{
    bool may_gather =
        hl_pattern_is_gcc(s) ? s->e->options->major >= 12 : hl_evidence_has_masks(s->e);
    HL_EACH_IN (const HlChosenAccess, choice, choices) {
        bool is_always_read = false;
        HL_EACH_IN (const HlChosenAccess, other, choices)
            is_always_read |= hl_node_equal(other->access, choice->access) &&
                              !hl_body_at(s->body, other->access)->is_conditional;
        may_gather &= is_always_read;
    }
    return may_gather ? HL_WEIGHT_LIKELY : HL_WEIGHT_INHERENT;
}

void hl_pattern_chosen_subscripts(const HlPatternSearch *s)
{
    g_autoptr(GArray) choices = hl_chosen_accesses(s->body);
    g_autoptr(GPtrArray) accesses = g_ptr_array_new(), tests = g_ptr_array_new();
    HL_EACH_IN (const HlChosenAccess, choice, choices) {
        g_ptr_array_add(accesses, (void *)choice->access);
        if (g_ptr_array_find(tests, choice->test, NULL))
            continue;
        g_ptr_array_add(tests, (void *)choice->test);
        hl_pattern_add(s,
                       HL_BLOCKER(CHOSEN_SUBSCRIPT, weigh_choices(s, choices),
                                  .others = {hl_body_name(s->body, choice->test)}),
                       choice->access);
    }
    if (choices->len)
        explain_gathers(s, accesses);
}

void hl_pattern_modulo_indices(const HlPatternSearch *s)
{
    g_autoptr(GArray) indices = hl_modulo_indices(s->body);
    g_autoptr(GPtrArray) accesses = g_ptr_array_new();
    for (guint i = 0; indices->len && i < s->found->len; i++) {
        if (g_array_index(s->found, HlBlocker, i).operation != HL_OPERATOR_INTEGER_DIVISION)
            continue;
        g_array_remove_index(s->found, i);
        HL_EACH_IN (const HlModuloIndex, index, indices) {
            const HlNode *access = index->node;
            while (hl_body_in_subscript(s->body, access))
                access = hl_body_parent(s->body, access);
            g_ptr_array_add(accesses, (void *)access);
            hl_pattern_add(s,
                           HL_BLOCKER(MODULO_INDEX, HL_WEIGHT_CERTAIN,
                                      .operation = HL_OPERATOR_INTEGER_DIVISION),
                           index->node);
        }
        explain_gathers(s, accesses);
        return;
    }
}

/* Clang converts the lanes one by one. GCC from 14 on narrows what it knows to fit. */
void hl_pattern_wide_conversions(const HlPatternSearch *s)
{
    const HlEvidence *e = s->e;
    if (!hl_pattern_is_gcc(s) || !hl_target_converts_only_32_bits(e) ||
        (e->machine && e->machine->has_vector_loop))
        return;
    g_autoptr(GPtrArray) integers = hl_wide_conversions(s->body);
    const bool may_fit = e->options->major >= 14 && e->source_facts->trips;
    if (integers->len && !may_fit)
        hl_pattern_add(s, HL_BLOCKER(WIDE_CONVERSION, HL_WEIGHT_CERTAIN, NULL), integers->pdata[0]);
    g_autoptr(GPtrArray) reals = hl_wide_truncations(s->body);
    if (reals->len && !may_fit)
        hl_pattern_add(s, HL_BLOCKER(WIDE_TRUNCATION, HL_WEIGHT_CERTAIN, NULL), reals->pdata[0]);
}

/* GCC takes a sum's terms apart only in groups of 3, or of a power of 2. */
void hl_pattern_odd_unrolling(const HlPatternSearch *s)
{
    const int64_t count = hl_unrolled_by_hand(s->body);
    if (!hl_pattern_is_gcc(s) || s->e->options->major >= 15 || count <= 4 ||
        !(count & (count - 1)) || !HL_SOURCE_FACT(s->e, REDUCTION))
        return;
    hl_blockers_drop_causes(s->found, HL_CAUSES(STRIDED_ACCESS));
    hl_pattern_add(s, HL_BLOCKER(INTERLEAVED, HL_WEIGHT_CERTAIN, NULL), hl_child(s->body->root, 2));
}

/* The general rules take its words for elements that may overlap, or that are gathered. */
void hl_pattern_packed_bits(const HlPatternSearch *s)
{
    HL_EACH_IN (const HlOccurrence, part, s->body->parts) {
        const HlType base = hl_child(part->node, 0)->type;
        if (part->node->kind != HL_NODE_INDEX || part->in_inner_loop || base.rank ||
            g_strcmp0(base.record, HL_PACKED_BITS) || ABS(s->body->header.step) != 1 ||
            !hl_body_follows_counter(s->body, hl_child(part->node, 1)))
            continue;
        for (guint i = s->found->len; i-- > 0;) {
            const HlBlocker *known = &g_array_index(s->found, HlBlocker, i);
            if (!known->source_fact && known->cause != HL_CAUSE_CALL &&
                known->cause != HL_CAUSE_FP_REDUCTION &&
                hl_body_spans_line(s->body, part->node, known->site.line))
                g_array_remove_index(s->found, i);
        }
        hl_pattern_add(s,
                       HL_BLOCKER(PACKED_BITS, HL_WEIGHT_INHERENT,
                                  .others = {hl_body_name(s->body, hl_child(part->node, 0))}),
                       part->node);
    }
}
