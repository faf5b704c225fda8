/* Tests, and what they guard, that a small edit takes out of the way. */
#include "correlate/advice/rules/pattern_search.h"

enum {
    UNSWITCH_LIMIT = 50, /* instructions in a loop that GCC unswitches at -O3 */
    MOST_WAYS = 4,       /* that meet in one place, for GCC to make masks of them unasked */
};

/* Whether the scalar code has a jump for a branch, which the compiler has then not unswitched. */
static bool stayed(const HlPatternSearch *s, const HlNode *branch)
{
    const HlCodeLoop *loop = s->e->scalar->loop;
    HL_EACH (const HlBlock, block, loop->blocks)
        if (hl_block_last(s->e->machine->code, block)->flow == HL_FLOW_BRANCH &&
            !g_ptr_array_find(loop->exits, block, NULL) &&
            hl_pattern_is_from(s, block->end - 1, hl_child(branch, 0)))
            return true;
    return false;
}

static bool touches_memory(const HlNode *node)
{
    bool found =
        node->kind == HL_NODE_INDEX || node->kind == HL_NODE_DEREF || node->kind == HL_NODE_CALL;
    for (uint32_t i = 0; i < node->count && !found; i++)
        found = touches_memory(node->children[i]);
    return found;
}

static bool computes_with_reals(const HlBody *body)
{
    HL_EACH_IN (const HlOccurrence, part, body->parts)
        if (part->node->kind == HL_NODE_BINARY && part->node->type.base == HL_BASE_FLOAT)
            return true;
    return false;
}

/* A simple test becomes a mask, unless GCC has moved arithmetic that might trap behind it. */
static HlWeight weigh_branch(const HlPatternSearch *s, const HlNode *branch)
{
    const HlEvidence *e = s->e;
    const bool needs_masks =
        touches_memory(hl_child(branch, 1)) || touches_memory(hl_child(branch, 2));
    if (!hl_pattern_is_gcc(s))
        return needs_masks && !hl_evidence_has_masks(e) ? HL_WEIGHT_LIKELY : HL_WEIGHT_NONE;
    if (hl_evidence_is_very_cheap(e) && e->scalar->loop->size < UNSWITCH_LIMIT)
        return HL_WEIGHT_NONE;
    const bool may_trap = computes_with_reals(s->body) && !hl_evidence_has_fast_math(e) &&
                          !HL_LAST_FLAG(e->options, "-fno-trapping-math");
    return needs_masks || may_trap || hl_word_among(hl_child(branch, 0)->text, " && || ")
               ? HL_WEIGHT_CERTAIN
               : HL_WEIGHT_NONE;
}

static bool has_code_from(const HlPatternSearch *s, const HlCodeLoop *loop, const HlNode *arm)
{
    HL_EACH (const HlBlock, block, loop->blocks)
        for (uint32_t at = block->first; at < block->end; at++)
            if (hl_pattern_is_from(s, at, arm))
                return true;
    return false;
}

/* Whether the scalar code runs an arm that no vector body has, and so is no fall-back for one. */
static bool is_scalar_copy_for(const HlPatternSearch *s, const HlNode *arm)
{
    const HlEvidence *e = s->e;
    if (arm->kind == HL_NODE_EMPTY || !e->machine->has_vector_loop ||
        !has_code_from(s, e->scalar->loop, arm))
        return false;
    HL_EACH_IN (const HlVersion, version, e->machine->versions)
        if (version->part == HL_PART_VECTOR_BODY && has_code_from(s, version->loop, arm))
            return false;
    return true;
}

void hl_pattern_invariant_branches(const HlPatternSearch *s)
{
    if (!s->e->scalar)
        return;
    g_autoptr(GPtrArray) branches = hl_invariant_branches(s->body), named = g_ptr_array_new();
    HL_EACH (const HlNode, branch, branches)
        if (!stayed(s, branch) && (is_scalar_copy_for(s, hl_child(branch, 1)) ||
                                   is_scalar_copy_for(s, hl_child(branch, 2))))
            hl_pattern_add(s, HL_BLOCKER(UNSWITCHED_COPY, HL_WEIGHT_POSSIBLE, NULL),
                           hl_child(branch, 0));
    HL_EACH (const HlNode, branch, branches)
        if (stayed(s, branch) && weigh_branch(s, branch))
            g_ptr_array_add(named, (void *)branch);
    bool has_others = s->body->has_effects;
    HL_EACH_IN (const HlOccurrence, part, s->body->parts)
        has_others |= (part->node->kind == HL_NODE_IF || part->node->kind == HL_NODE_CHOICE ||
                       part->node->kind == HL_NODE_SWITCH) &&
                      !g_ptr_array_find(branches, part->node, NULL);
    if (named->len && !has_others)
        hl_blockers_drop_causes(s->found, HL_CAUSES(CONTROL_FLOW));
    HL_EACH (const HlNode, branch, named)
        hl_pattern_add(s, HL_BLOCKER(INVARIANT_BRANCH, weigh_branch(s, branch), NULL),
                       hl_child(branch, 0));
}

static bool is_under_varying_test(const HlBody *body, const HlNode *node)
{
    for (const HlNode *parent; (parent = hl_body_at(body, node)->parent); node = parent)
        if (hl_body_at(body, node)->is_conditional && !hl_body_at(body, parent)->is_conditional)
            return !hl_body_invariance(body, hl_child(parent, 0));
    return false;
}

/* A load may have the line of any statement that uses its value. */
static bool may_be_for(const HlPatternSearch *s, const HlMachineFact *load, const HlNode *read,
                       const GPtrArray *reads)
{
    bool is_for_other = false;
    HL_EACH (const HlNode, other, reads)
        is_for_other |= hl_pattern_is_from(s, load->instruction, hl_body_statement(s->body, other));
    return !is_for_other ||
           hl_pattern_is_from(s, load->instruction, hl_body_statement(s->body, read));
}

void hl_pattern_conditional_reads(const HlPatternSearch *s)
{
    static const HlMachineFactKind kinds[] = {HL_MACHINE_FACT_FIXED_ACCESS,
                                              HL_MACHINE_FACT_RELOADED_BASE};
    const HlEvidence *e = s->e;
    g_autoptr(GPtrArray) reads = hl_conditional_reads(s->body);
    HL_EACH (const HlNode, read, reads) {
        bool is_loaded = false;
        for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
            for (const HlMachineFact *load = NULL;
                 (load = hl_evidence_machine_fact(e, kinds[i], load));)
                is_loaded |= !load->is_store && hl_pattern_is_skipped_at_times(e, load) &&
                             may_be_for(s, load, read, reads);
        /* Clang masks the load of a value, where the target can. */
        if (is_loaded && is_under_varying_test(s->body, read) &&
            (hl_pattern_is_gcc(s) || read->type.rank || !hl_evidence_has_masks(e))) {
            hl_pattern_drop_kind(s, HL_BLOCKER_BRANCH);
            if (!HL_SOURCE_FACT(e, CONDITIONAL_STORE) && e->source_facts->complete)
                hl_pattern_drop_kind(s, HL_BLOCKER_CONDITIONAL_STORE);
            hl_pattern_add(s, HL_BLOCKER(CONDITIONAL_READ, HL_WEIGHT_CERTAIN, NULL), read);
        }
    }
}

/* As in an upwind scheme. Clang then gathers, or gives up. */
static bool find_joined_loads(const HlPatternSearch *s)
{
    const HlEvidence *e = s->e;
    if (e->compiler != HL_COMPILER_CLANG || !HL_MACHINE_FACT(e, INDIRECT_ACCESS) ||
        HL_SOURCE_FACT(e, STRIDED) || !hl_evidence_rules_out_scatter(e))
        return false;
    g_autoptr(GPtrArray) elements = hl_conditional_elements(s->body);
    if (elements->len < 2 || !is_under_varying_test(s->body, elements->pdata[0]))
        return false;
    hl_blockers_drop_causes(s->found, HL_CAUSES(COST_MODEL) | HL_CAUSES(INDIRECT_ACCESS) |
                                          HL_CAUSES(ALIASING));
    hl_pattern_add(s, HL_BLOCKER(JOINED_LOAD, HL_WEIGHT_CERTAIN, NULL), elements->pdata[0]);
    return true;
}

void hl_pattern_masked_loads(const HlPatternSearch *s)
{
    if (find_joined_loads(s))
        return;
    const HlMachineFact *skipped = NULL;
    HL_EACH_MACHINE_FACT (load, s->e, UNIT_ACCESS)
        if (!load->is_store && hl_pattern_is_skipped_at_times(s->e, load))
            skipped = load;
    /* GCC may have cut the loop at the test afterwards. */
    const bool is_stated = hl_pattern_is_gcc(s) && hl_pattern_stopped_at_branch(s) &&
                           s->e->scalar && s->e->loop->source->kind != HL_SOURCE_ARRAY &&
                           !s->body->has_effects;
    g_autoptr(GPtrArray) elements = hl_conditional_elements(s->body);
    /* Behind a test, GCC takes the arithmetic of m(i + 1, j) to wrap around, so no mask will do. */
    bool may_wrap = false;
    HL_EACH (const HlNode, element, elements)
        may_wrap |= hl_pattern_is_gcc(s) && element->callee &&
                    hl_token_mentions(s->body->tokens, element->tokens, " + - ");
    if (!(skipped || is_stated || may_wrap) || !(hl_evidence_is_baseline(s->e) || may_wrap) ||
        HL_SOURCE_FACT(s->e, EARLY_EXIT))
        return;
    /* What a mask selects from has no name of its own in the tree. */
    if (s->e->loop->source->kind == HL_SOURCE_ARRAY &&
        hl_token_mentions(s->body->tokens, hl_loop_syntax(s->e->loop->source)->whole,
                          " where mask ")) {
        hl_blockers_add(s->e, s->found,
                        HL_BLOCKER(MASKED_LOAD, HL_WEIGHT_LIKELY, NULL, skipped, "an array"));
        return;
    }
    if (!elements->len || !is_under_varying_test(s->body, elements->pdata[0]))
        return;
    const HlNode *first = elements->pdata[0];
    const HlToken *token = hl_token(s->body->tokens, first->tokens.begin);
    hl_pattern_drop_kind(s, HL_BLOCKER_BRANCH);
    hl_blockers_add(s->e, s->found,
                    HL_BLOCKER(MASKED_LOAD, HL_WEIGHT_LIKELY, .name = hl_body_name(s->body, first),
                               .site = {s->e->loop->site.file, token->line, token->column}));
}

/* As in a[i] = x; if (a[i] < 0) a[i] = 0. GCC then has a store on each path, and keeps them apart.
 */
void hl_pattern_corrected_stores(const HlPatternSearch *s)
{
    const HlEvidence *e = s->e;
    bool is_unexplained = false;
    HL_EACH_IN (const HlBlocker, known, s->found)
        is_unexplained |= known->kind == HL_BLOCKER_BRANCH && known->machine_fact;
    if (!is_unexplained || !hl_pattern_is_gcc(s) || !HL_HINTED(e, CONTROL_FLOW) ||
        !hl_evidence_is_baseline(e))
        return;
    g_autoptr(GPtrArray) stores = hl_conditional_stores(s->body);
    if (!stores->len)
        return;
    hl_pattern_drop_kind(s, HL_BLOCKER_BRANCH);
    hl_pattern_add(s,
                   HL_BLOCKER(CONDITIONAL_STORE, HL_WEIGHT_LIKELY,
                              .name = hl_body_name(s->body, hl_access_root(stores->pdata[0]))),
                   stores->pdata[0]);
}

void hl_pattern_guarded_sums(const HlPatternSearch *s)
{
    const HlEvidence *e = s->e;
    if (e->compiler != HL_COMPILER_CLANG || !e->options->has_flags ||
        hl_evidence_has_fast_math(e) || HL_SOURCE_FACT(e, CONDITIONAL_STORE) ||
        HL_SOURCE_FACT(e, RECURRENCE) || !HL_SOURCE_FACT(e, BRANCH))
        return;
    HL_EACH_SOURCE_FACT (sum, e, REDUCTION)
        HL_EACH (const HlNode, store, s->body->stores)
            if (hl_fact_is_real_sum(sum) && hl_body_at(s->body, store)->is_conditional &&
                hl_body_is_named(s->body, store, sum->name)) {
                hl_blockers_add(e, s->found,
                                HL_BLOCKER(GUARDED_SUM, HL_WEIGHT_LIKELY, sum, NULL, sum->name));
                return;
            }
}

void hl_pattern_range_test(const HlPatternSearch *s)
{
    const HlNode *test = s->e->scalar ? hl_range_test(s->body) : NULL;
    unsigned branches = 0;
    HL_EACH_SOURCE_FACT (branch, s->e, BRANCH)
        branches++;
    if (!test || !stayed(s, hl_body_parent(s->body, test)))
        return;
    hl_pattern_drop_kind(s, HL_BLOCKER_CONDITIONAL_READ);
    hl_pattern_drop_kind(s, HL_BLOCKER_MASKED_LOAD);
    hl_pattern_drop_kind(s, HL_BLOCKER_GUARDED_SUM);
    if (branches <= 1)
        hl_blockers_drop_causes(s->found, HL_CAUSES(CONTROL_FLOW));
    /* With the test goes the way out at the end of that range, and any flag for it. */
    const HlNode *rest = hl_node_unwrapped(hl_child(hl_body_parent(s->body, test), 2));
    if (rest->kind != HL_NODE_EMPTY)
        hl_blockers_drop_causes(s->found, HL_CAUSES(EARLY_EXIT));
    for (guint i = rest->kind == HL_NODE_IF ? s->found->len : 0; i-- > 0;)
        if (hl_body_is_named(s->body, hl_child(rest, 0),
                             g_array_index(s->found, HlBlocker, i).name))
            g_array_remove_index(s->found, i);
    hl_pattern_add(
        s, HL_BLOCKER(RANGE_TEST, HL_WEIGHT_LIKELY, .others = {s->body->header.counter->name}),
        test);
}

/* The paths that meet after a statement. */
static unsigned ways_through(const HlNode *node)
{
    if (node->kind == HL_NODE_BLOCK && node->count)
        return ways_through(node->children[node->count - 1]);
    return node->kind == HL_NODE_IF
               ? ways_through(hl_child(node, 1)) + ways_through(hl_child(node, 2))
               : 1;
}

void hl_pattern_many_ways(const HlPatternSearch *s)
{
    if (!hl_pattern_is_gcc(s) || !hl_pattern_stopped_at_branch(s) ||
        HL_SOURCE_FACT(s->e, PRAGMA_SIMD))
        return;
    HL_EACH_IN (const HlOccurrence, part, s->body->parts) {
        const HlNode *node = part->node;
        if (node->kind != HL_NODE_IF || part->in_inner_loop || s->body->has_jumps ||
            hl_body_invariance(s->body, hl_child(node, 0)) || ways_through(node) <= MOST_WAYS)
            continue;
        hl_pattern_drop_kind(s, HL_BLOCKER_BRANCH);
        hl_pattern_add(s,
                       HL_BLOCKER(MANY_WAYS, HL_WEIGHT_CERTAIN,
                                  .name = hl_intern_printf("%u", ways_through(node))),
                       node);
        return;
    }
}

void hl_pattern_invariant_switch(const HlPatternSearch *s)
{
    HL_EACH_IN (const HlOccurrence, part, s->body->parts) {
        const HlNode *node = part->node;
        if (node->kind == HL_NODE_SWITCH && !part->in_inner_loop && s->e->scalar &&
            hl_body_invariance(s->body, hl_child(node, 0)) &&
            (HL_MACHINE_FACT(s->e, SWITCH) || stayed(s, node) || hl_pattern_stopped_at_branch(s))) {
            hl_pattern_drop_kind(s, HL_BLOCKER_SWITCH);
            hl_pattern_add(s, HL_BLOCKER(INVARIANT_SWITCH, HL_WEIGHT_CERTAIN, NULL),
                           hl_child(node, 0));
        }
    }
}

void hl_pattern_branched_reductions(const HlPatternSearch *s)
{
    HlSplitSum sum;
    HlExclusiveExtrema pair;
    if (hl_pattern_is_gcc(s) && hl_find_split_sum(s->body, &sum)) {
        hl_pattern_drop_kind(s, HL_BLOCKER_BRANCH);
        hl_pattern_add(s, HL_BLOCKER(SPLIT_SUM, HL_WEIGHT_CERTAIN, NULL), sum.total);
    }
    if (!hl_find_exclusive_extrema(s->body, &pair))
        return;
    const char *least = hl_body_name(s->body, pair.least),
               *greatest = hl_body_name(s->body, pair.greatest);
    for (guint i = s->found->len; i-- > 0;) {
        const HlBlocker *known = &g_array_index(s->found, HlBlocker, i);
        if (known->name == least || known->name == greatest || known->kind == HL_BLOCKER_BRANCH)
            g_array_remove_index(s->found, i);
    }
    if (pair.least->type.base == HL_BASE_FLOAT && !hl_evidence_has_fast_math(s->e))
        hl_pattern_add(s,
                       HL_BLOCKER(EXTREMUM, HL_WEIGHT_CERTAIN, .others = {"min"},
                                  .operation = HL_OPERATOR_MIN),
                       pair.least);
    hl_pattern_add(
        s, HL_BLOCKER(EXCLUSIVE_EXTREMA, HL_WEIGHT_CERTAIN, .name = least, .others = {greatest}),
        pair.branch);
}

/* Only AVX2 masks a gather, and only of elements that have 32 bits or more. */
void hl_pattern_masked_gathers(const HlPatternSearch *s)
{
    const HlEvidence *e = s->e;
    if (!hl_pattern_is_gcc(s) || !hl_pattern_stopped_at_branch(s) || s->body->has_effects ||
        HL_SOURCE_FACT(e, EARLY_EXIT) || HL_SOURCE_FACT(e, RECURRENCE))
        return;
    HL_EACH_SOURCE_FACT (gather, e, INDIRECT) {
        const HlNode *element = NULL;
        bool is_always_read = false;
        HL_EACH_IN (const HlOccurrence, part, s->body->parts)
            if (part->node->kind == HL_NODE_INDEX && !part->in_inner_loop &&
                hl_body_is_named(s->body, part->node, gather->name)) {
                element = element ?: part->node;
                is_always_read |= !part->is_conditional;
            }
        if (gather->is_store || !element || is_always_read ||
            !hl_body_may_fault(s->body, element) || !is_under_varying_test(s->body, element) ||
            (!hl_evidence_is_baseline(e) && element->type.size >= sizeof(float)))
            continue;
        hl_pattern_drop_kind(s, HL_BLOCKER_BRANCH);
        hl_pattern_add(s, HL_BLOCKER(MASKED_GATHER, HL_WEIGHT_CERTAIN, NULL), element);
        return;
    }
}

void hl_pattern_boolean_masks(const HlPatternSearch *s)
{
    const HlEvidence *e = s->e;
    if (!hl_word_among("masks", e->compiler_flags->scalar_booleans ?: " ") ||
        (e->machine && e->machine->has_vector_loop) || s->body->has_effects)
        return;
    /* A masked store takes it as it is; and a loop that must stay scalar has no lanes. */
    HL_EACH_IN (const HlBlocker, known, s->found)
        if (known->weight == HL_WEIGHT_INHERENT || known->cause == HL_CAUSE_INDIRECT_ACCESS ||
            known->cause == HL_CAUSE_EARLY_EXIT)
            return;
    if (HL_SOURCE_FACT(e, CONDITIONAL_STORE) && hl_evidence_has_masks(e))
        return;
    g_autoptr(GPtrArray) masks = hl_boolean_masks(s->body);
    if (!masks->len)
        return;
    hl_pattern_drop_kind(s, HL_BLOCKER_BRANCH);
    hl_pattern_add(s, HL_BLOCKER(BOOLEAN_MASK, HL_WEIGHT_CERTAIN, NULL), masks->pdata[0]);
}

/* gfortran scales the operands in line, by Smith's method; C calls a routine for that. */
void hl_pattern_complex_divisions(const HlPatternSearch *s)
{
    const HlEvidence *e = s->e;
    if (!s->body->is_fortran || !hl_pattern_is_gcc(s) || !HL_MACHINE_FACT(e, BRANCH) ||
        hl_evidence_has_fast_math(e) || HL_LAST_FLAG(e->options, "-fcx-limited-range"))
        return;
    g_autoptr(GPtrArray) divisions = hl_complex_divisions(s->body);
    if (!divisions->len)
        return;
    if (!HL_SOURCE_FACT(e, BRANCH))
        hl_blockers_drop_causes(s->found, HL_CAUSES(CONTROL_FLOW));
    hl_pattern_add(s, HL_BLOCKER(COMPLEX_DIVISION, HL_WEIGHT_CERTAIN, NULL),
                   hl_child(divisions->pdata[0], 1));
}
