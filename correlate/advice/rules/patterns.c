/* The forms of code in source/patterns/, where they are what stopped the compiler. Each takes the
 * place of what the general rules made of it. Which compilers get past which form by themselves was
 * found with GCC 12 and Clang 19. */
#include "correlate/source/patterns/patterns.h"

#include "ccff/base/demangle.h"
#include "correlate/advice/rules/rules.h"
#include "correlate/advice/target.h"
#include "correlate/model/callee.h"
#include "correlate/model/names.h"
#include "correlate/profile/profile.h"
#include "correlate/source/source_cache.h"

enum {
    MOST_ALIKE = 4,     /* blockers of one kind */
    UNSWITCH_LIMIT = 50 /* instructions in a loop that GCC unswitches at -O3 */
};

typedef struct {
    const HlEvidence *e;
    const HlBody *body;
    GArray *found;
} Search;

/* Adds a blocker whose place and name are a node's, before the others of its cause. */
static void add(const Search *s, HlBlocker blocker, const HlNode *node)
{
    const HlToken *token = hl_token(s->body->tokens, node->tokens.begin);
    blocker.name = blocker.name ?: hl_body_name(s->body, node);
    blocker.site = (HlSite){s->e->loop->site.file, token->line, token->column};
    guint at = s->found->len, alike = 0;
    for (guint i = s->found->len; i-- > 0;) {
        const HlBlocker *known = &g_array_index(s->found, HlBlocker, i);
        alike += known->kind != blocker.kind ? 0 : known->name == blocker.name ? MOST_ALIKE : 1;
        at = known->kind != blocker.kind && known->weight <= blocker.weight ? i : at;
    }
    blocker = hl_blocker_placed(s->e, blocker);
    if (alike < MOST_ALIKE)
        g_array_insert_val(s->found, at, blocker);
}

static void drop_kind(const Search *s, HlBlockerKind kind)
{
    for (guint i = s->found->len; i-- > 0;)
        if (g_array_index(s->found, HlBlocker, i).kind == kind)
            g_array_remove_index(s->found, i);
}

static void drop_causes(GArray *found, HlCauses causes)
{
    for (guint i = found->len; i-- > 0;)
        if (causes & HL_CAUSE_BIT(g_array_index(found, HlBlocker, i).cause))
            g_array_remove_index(found, i);
}

static bool is_from(const Search *s, uint32_t instruction, const HlNode *node)
{
    const HlSite site = hl_evidence_site(s->e, NULL, &(HlMachineFact){.instruction = instruction});
    return site.file == s->e->loop->site.file && hl_body_spans_line(s->body, node, site.line);
}

static bool is_gcc(const Search *s)
{
    return s->e->compiler == HL_COMPILER_GCC;
}

/* Whether the scalar code has a jump for a branch, which the compiler has then not unswitched. */
static bool stayed(const Search *s, const HlNode *branch)
{
    const HlCodeLoop *loop = s->e->scalar->loop;
    HL_EACH (const HlBlock, block, loop->blocks)
        if (hl_block_last(s->e->machine->code, block)->flow == HL_FLOW_BRANCH &&
            !g_ptr_array_find(loop->exits, block, NULL) &&
            is_from(s, block->end - 1, hl_child(branch, 0)))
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
static HlWeight weigh_branch(const Search *s, const HlNode *branch)
{
    const HlEvidence *e = s->e;
    const bool needs_masks =
        touches_memory(hl_child(branch, 1)) || touches_memory(hl_child(branch, 2));
    if (!is_gcc(s))
        return needs_masks && !hl_evidence_has_masks(e) ? HL_WEIGHT_LIKELY : HL_WEIGHT_NONE;
    if (hl_evidence_is_very_cheap(e) && e->scalar->loop->size < UNSWITCH_LIMIT)
        return HL_WEIGHT_NONE;
    const bool may_trap = computes_with_reals(s->body) && !hl_evidence_has_fast_math(e) &&
                          !HL_LAST_FLAG(e->options, "-fno-trapping-math");
    return needs_masks || may_trap || hl_word_among(hl_child(branch, 0)->text, " && || ")
               ? HL_WEIGHT_CERTAIN
               : HL_WEIGHT_NONE;
}

static void invariant_branches(const Search *s)
{
    if (!s->e->scalar)
        return;
    g_autoptr(GPtrArray) branches = hl_invariant_branches(s->body), named = g_ptr_array_new();
    HL_EACH (const HlNode, branch, branches)
        if (stayed(s, branch) && weigh_branch(s, branch))
            g_ptr_array_add(named, (void *)branch);
    bool has_others = s->body->has_effects;
    HL_EACH_IN (const HlOccurrence, part, s->body->parts)
        has_others |= (part->node->kind == HL_NODE_IF || part->node->kind == HL_NODE_CHOICE ||
                       part->node->kind == HL_NODE_SWITCH) &&
                      !g_ptr_array_find(branches, part->node, NULL);
    if (named->len && !has_others)
        drop_causes(s->found, HL_CAUSES(CONTROL_FLOW));
    HL_EACH (const HlNode, branch, named)
        add(s, HL_BLOCKER(INVARIANT_BRANCH, weigh_branch(s, branch), NULL), hl_child(branch, 0));
}

static bool is_skipped_at_times(const HlEvidence *e, const HlMachineFact *fact)
{
    const HlBlock *block = hl_code_instruction(e->machine->code, fact->instruction)->block;
    HL_EACH (const HlBlock, latch, e->scalar->loop->latches)
        if (!hl_block_dominates(block, latch))
            return true;
    return false;
}

static bool is_under_varying_test(const HlBody *body, const HlNode *node)
{
    for (const HlNode *parent; (parent = hl_body_at(body, node)->parent); node = parent)
        if (hl_body_at(body, node)->is_conditional && !hl_body_at(body, parent)->is_conditional)
            return !hl_body_invariance(body, hl_child(parent, 0));
    return false;
}

/* A load may have the line of any statement that uses its value. */
static bool may_be_for(const Search *s, const HlMachineFact *load, const HlNode *read,
                       const GPtrArray *reads)
{
    bool is_for_other = false;
    HL_EACH (const HlNode, other, reads)
        is_for_other |= is_from(s, load->instruction, hl_body_statement(s->body, other));
    return !is_for_other || is_from(s, load->instruction, hl_body_statement(s->body, read));
}

static void conditional_reads(const Search *s)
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
                is_loaded |= !load->is_store && is_skipped_at_times(e, load) &&
                             may_be_for(s, load, read, reads);
        /* Clang masks the load of a value, where the target can. */
        if (is_loaded && is_under_varying_test(s->body, read) &&
            (is_gcc(s) || read->type.rank || !hl_evidence_has_masks(e))) {
            drop_kind(s, HL_BLOCKER_BRANCH);
            if (!HL_SOURCE_FACT(e, CONDITIONAL_STORE) && e->source_facts->complete)
                drop_kind(s, HL_BLOCKER_CONDITIONAL_STORE);
            add(s, HL_BLOCKER(CONDITIONAL_READ, HL_WEIGHT_CERTAIN, NULL), read);
        }
    }
}

static void masked_loads(const Search *s)
{
    bool is_skipped = false;
    HL_EACH_MACHINE_FACT (load, s->e, UNIT_ACCESS)
        is_skipped |= !load->is_store && is_skipped_at_times(s->e, load);
    if (!is_skipped || !hl_evidence_is_baseline(s->e) || HL_SOURCE_FACT(s->e, EARLY_EXIT))
        return;
    g_autoptr(GPtrArray) elements = hl_conditional_elements(s->body);
    if (!elements->len || !is_under_varying_test(s->body, elements->pdata[0]))
        return;
    const HlNode *first = elements->pdata[0];
    const HlToken *token = hl_token(s->body->tokens, first->tokens.begin);
    drop_kind(s, HL_BLOCKER_BRANCH);
    hl_blockers_add(s->e, s->found,
                    HL_BLOCKER(MASKED_LOAD, HL_WEIGHT_LIKELY, .name = hl_body_name(s->body, first),
                               .site = {s->e->loop->site.file, token->line, token->column}));
}

/* As in a[i] = x; if (a[i] < 0) a[i] = 0. GCC then has a store on each path, and keeps them apart.
 */
static void corrected_stores(const Search *s)
{
    const HlEvidence *e = s->e;
    bool is_unexplained = false;
    HL_EACH_IN (const HlBlocker, known, s->found)
        is_unexplained |= known->kind == HL_BLOCKER_BRANCH && known->machine_fact;
    if (!is_unexplained || !is_gcc(s) || !HL_HINTED(e, CONTROL_FLOW) || !hl_evidence_is_baseline(e))
        return;
    g_autoptr(GPtrArray) stores = hl_conditional_stores(s->body);
    if (!stores->len)
        return;
    drop_kind(s, HL_BLOCKER_BRANCH);
    add(s,
        HL_BLOCKER(CONDITIONAL_STORE, HL_WEIGHT_LIKELY,
                   .name = hl_body_name(s->body, hl_access_root(stores->pdata[0]))),
        stores->pdata[0]);
}

/* Clang tests for the wrap-around at run time. So does GCC, for <= or a type narrower than int. */
static void wrapping_index(const Search *s)
{
    const HlLoopHeader *header = &s->body->header;
    const HlNode *culprit;
    g_autoptr(GPtrArray) indices =
        hl_wrapping_indices(s->body, hl_evidence_signed_wraps(s->e), &culprit);
    if (!culprit || !is_gcc(s) || (s->e->machine && s->e->machine->has_vector_loop))
        return;
    if (culprit != hl_child(s->body->root, 1)) {
        const bool is_store = hl_body_at(s->body, hl_body_parent(s->body, culprit))->is_store;
        if (is_store || HL_HINTED(s->e, INDIRECT_ACCESS))
            add(s, HL_BLOCKER(WRAPPING_SUBSCRIPT, HL_WEIGHT_CERTAIN, NULL), culprit);
    } else if (header->counter->type.size == 4 &&
               (header->bound->type.size > 4 || header->step > 1)) {
        drop_kind(s, HL_BLOCKER_MAY_WRAP);
        drop_kind(s, HL_BLOCKER_SAID_UNCOUNTED);
        add(s, HL_BLOCKER(MAY_WRAP, HL_WEIGHT_CERTAIN, NULL, NULL, header->counter->name), culprit);
    }
}

/* Whether a blocker is the call that the compiler made of a node. */
static bool is_call_for(const Search *s, const HlBlocker *blocker, const HlNode *node)
{
    const HlCauses calls =
        HL_CAUSES(CALL) | HL_CAUSES(MATH_ERRNO) | HL_CAUSES(UNSUPPORTED_OPERATION);
    const char *own = node->kind == HL_NODE_CALL ? node->text : NULL,
               *symbol =
                   blocker->machine_fact ? hl_demangle(blocker->machine_fact->name) : blocker->name;
    if (!(calls & HL_CAUSE_BIT(blocker->cause)) || !symbol)
        return false;
    /* Clang calls exp2 or ldexp for a power of 2. */
    if (g_str_has_prefix(hl_node_callee(node), "pow") &&
        hl_word_among(hl_math_stem(symbol), " exp2 ldexp ") &&
        hl_body_spans_line(s->body, node, blocker->site.line))
        return true;
    const char *stem = !own                                         ? "pow"
                       : s->body->is_fortran && strstr(own, "nint") ? "round"
                       : *hl_node_callee(node)                      ? hl_node_callee(node)
                                                                    : own;
    return g_str_has_prefix(symbol, stem) || hl_name_matches(symbol, stem) ||
           (g_str_equal(stem, "round") && strstr(symbol, stem));
}

/* Whether the compiler took a root out of the loop, and left only the call that sets errno. */
static bool is_hoisted_root(const HlEvidence *e, const HlMachineFact *call)
{
    if (!call || !e->scalar || hl_callee_kind(call->name) != HL_CALLEE_ROOT)
        return false;
    const bool has_no_time =
        hl_profile_has_callers(e->analysis->profile) && e->loop->time.own.samples;
    HL_EACH_IN (const HlLoopCallee, callee, e->loop->time.callees)
        if (callee->symbol == call->name)
            return false;
    if (!has_no_time && !is_skipped_at_times(e, call))
        return false;
    HL_EACH (const HlBlock, block, e->scalar->loop->blocks)
        for (uint32_t i = block->first; i < block->end; i++)
            if (hl_code_instruction(e->machine->code, i)->properties & HL_IS_SQUARE_ROOT)
                return false;
    return true;
}

/* Returns whether the nodes are all of the loop's calls of some function. */
static bool name_calls(const Search *s, const GPtrArray *nodes, HlBlockerKind kind)
{
    bool is_any = false;
    for (guint i = 0; nodes->len && i < s->found->len; i++) {
        const HlBlocker general = g_array_index(s->found, HlBlocker, i);
        const HlNode *first = NULL;
        HL_EACH (const HlNode, node, nodes)
            first = first ?: general.kind != kind && is_call_for(s, &general, node) ? node : NULL;
        if (!first ||
            (kind == HL_BLOCKER_INVARIANT_CALL && is_hoisted_root(s->e, general.machine_fact)))
            continue;
        bool has_others = false;
        HL_EACH_IN (const HlOccurrence, part, s->body->parts) {
            bool is_listed = false;
            HL_EACH (const HlNode, node, nodes)
                is_listed |= hl_node_holds(node, part->node);
            double exponent;
            const bool is_square =
                hl_node_real_value(hl_child(part->node, part->node->count - 1), &exponent) &&
                exponent == 2 && kind == HL_BLOCKER_WHOLE_POWER;
            has_others |= part->node->kind == first->kind && part->node->text == first->text &&
                          !is_listed && !is_square;
        }
        const HlToken *token = hl_token(s->body->tokens, first->tokens.begin);
        HlBlocker named = general;
        named.kind = kind;
        named.source_fact = NULL;
        named.others[0] = hl_body_name(s->body, first);
        named.others[1] =
            general.machine_fact ? hl_name_plain(hl_demangle(general.machine_fact->name)) : NULL;
        named.site = (HlSite){s->e->loop->site.file, token->line, token->column};
        if (has_others)
            g_array_insert_val(s->found, i++, named);
        else
            g_array_index(s->found, HlBlocker, i) = named;
        is_any |= !has_others;
    }
    return is_any;
}

static void calls(const Search *s)
{
    g_autoptr(GPtrArray) invariant = hl_invariant_calls(s->body), powers = hl_whole_powers(s->body),
                         roundings = hl_integer_roundings(s->body);
    if (name_calls(s, invariant, HL_BLOCKER_INVARIANT_CALL) &&
        hl_body_at(s->body, invariant->pdata[0])->in_header && s->body->header.counter) {
        drop_causes(s->found, HL_CAUSES(UNKNOWN_TRIP_COUNT));
        drop_kind(s, HL_BLOCKER_DATA_EXIT);
        for (guint i = s->found->len; i-- > 0;)
            if (g_array_index(s->found, HlBlocker, i).cause == HL_CAUSE_RECURRENCE &&
                g_array_index(s->found, HlBlocker, i).name == s->body->header.counter->name)
                g_array_remove_index(s->found, i);
    }
    name_calls(s, powers, HL_BLOCKER_WHOLE_POWER);
    name_calls(s, roundings, HL_BLOCKER_INTEGER_ROUNDING);
}

static void drop_search_symptoms(GArray *found)
{
    drop_causes(found, HL_CAUSES(RECURRENCE) | HL_CAUSES(CONTROL_FLOW) | HL_CAUSES(FP_REDUCTION) |
                           HL_CAUSES(INDIRECT_ACCESS) | HL_CAUSES(POINTER_CHASE));
}

static void position_search(const Search *s)
{
    HlPositionSearch search;
    if (!hl_find_position_search(s->body, &search))
        return;
    drop_search_symptoms(s->found);
    add(s,
        HL_BLOCKER(POSITION_SEARCH, HL_WEIGHT_CERTAIN, NULL, NULL,
                   hl_body_name(s->body, hl_child(search.locate, 0)),
                   {search.is_maximum ? "max" : "min"}),
        search.locate);
}

/* The blocker that a carried variable is, if it is no chain of results. */
static HlBlocker as_false_chain(const Search *s, const char *name, const HlNode **node)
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

static void false_chains(const Search *s)
{
    const HlNode *node;
    HL_EACH_IN (const HlBlocker, known, s->found)
        if (known->kind == HL_BLOCKER_POSITION_SEARCH)
            return;
    HL_EACH_SOURCE_FACT (carried, s->e, RECURRENCE)
        if (!as_false_chain(s, carried->name, &node).weight)
            return;
    if (HL_SOURCE_FACT(s->e, RECURRENCE))
        drop_causes(s->found, HL_CAUSES(RECURRENCE));
    HL_EACH_SOURCE_FACT (carried, s->e, RECURRENCE) {
        const HlBlocker blocker = as_false_chain(s, carried->name, &node);
        drop_kind(s,
                  blocker.kind == HL_BLOCKER_RING_INDEX ? HL_BLOCKER_GATHER : HL_BLOCKER_EXTREMUM);
        add(s, blocker, node);
    }
}

/* Only a plain comparison of numbers is known to be all that the library's loop does. */
static void library_search(const HlEvidence *e, GArray *found)
{
    const char *function = e->loop->function ?: "";
    const bool is_maximum = strstr(function, "max_element");
    if ((!is_maximum && !strstr(function, "min_element")) || strstr(function, "minmax") ||
        HL_MACHINE_FACT(e, CALL) || !HL_MACHINE_FACT(e, UNIT_ACCESS))
        return;
    drop_search_symptoms(found);
    drop_causes(found, HL_CAUSES(UNKNOWN_TRIP_COUNT));
    hl_blockers_add(e, found,
                    HL_BLOCKER(POSITION_SEARCH, HL_WEIGHT_CERTAIN, NULL, NULL,
                               is_maximum ? "std::max_element" : "std::min_element",
                               {is_maximum ? "max" : "min"}));
}

static bool is_at(const Search *s, const HlSourceFact *fact, const HlNode *node)
{
    const HlToken *token = hl_token(s->body->tokens, node->tokens.begin);
    return fact->line == token->line && fact->column == token->column;
}

/* Leaves the general blocker to the first gather that is none of these accesses. */
static void explain_gathers(const Search *s, const GPtrArray *accesses)
{
    const HlSourceFact *other = NULL;
    HL_EACH_SOURCE_FACT (fact, s->e, INDIRECT) {
        bool is_known = false;
        HL_EACH (const HlNode, access, accesses)
            is_known |= is_at(s, fact, access);
        other = other ?: is_known || fact->is_store ? NULL : fact;
    }
    drop_kind(s, HL_BLOCKER_GATHER);
    if (other)
        hl_blockers_add(s->e, s->found,
                        HL_BLOCKER(GATHER, HL_WEIGHT_LIKELY, other, NULL, other->name));
}

/* GCC from 12 on, and Clang with AVX2, can gather what every iteration reads, if they judge it
 * worth the cost. */
static HlWeight weigh_choices(const Search *s, const GArray *choices)
{
    bool may_gather = is_gcc(s) ? s->e->options->major >= 12 : hl_evidence_has_masks(s->e);
    HL_EACH_IN (const HlChosenAccess, choice, choices) {
        bool is_always_read = false;
        HL_EACH_IN (const HlChosenAccess, other, choices)
            is_always_read |= hl_node_equal(other->access, choice->access) &&
                              !hl_body_at(s->body, other->access)->is_conditional;
        may_gather &= is_always_read;
    }
    return may_gather ? HL_WEIGHT_LIKELY : HL_WEIGHT_INHERENT;
}

static void chosen_subscripts(const Search *s)
{
    g_autoptr(GArray) choices = hl_chosen_accesses(s->body);
    g_autoptr(GPtrArray) accesses = g_ptr_array_new(), tests = g_ptr_array_new();
    HL_EACH_IN (const HlChosenAccess, choice, choices) {
        g_ptr_array_add(accesses, (void *)choice->access);
        if (g_ptr_array_find(tests, choice->test, NULL))
            continue;
        g_ptr_array_add(tests, (void *)choice->test);
        add(s,
            HL_BLOCKER(CHOSEN_SUBSCRIPT, weigh_choices(s, choices),
                       .others = {hl_body_name(s->body, choice->test)}),
            choice->access);
    }
    if (choices->len)
        explain_gathers(s, accesses);
}

static void modulo_indices(const Search *s)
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
            add(s,
                HL_BLOCKER(MODULO_INDEX, HL_WEIGHT_CERTAIN,
                           .operation = HL_OPERATOR_INTEGER_DIVISION),
                index->node);
        }
        explain_gathers(s, accesses);
        return;
    }
}

/* Clang converts the lanes one by one. GCC from 14 on narrows what it knows to fit. */
static void wide_conversions(const Search *s)
{
    const HlEvidence *e = s->e;
    if (!is_gcc(s) || !hl_target_converts_only_32_bits(e) ||
        (e->machine && e->machine->has_vector_loop))
        return;
    g_autoptr(GPtrArray) integers = hl_wide_conversions(s->body);
    const bool may_fit = e->options->major >= 14 && e->source_facts->trips;
    if (integers->len && !may_fit)
        add(s, HL_BLOCKER(WIDE_CONVERSION, HL_WEIGHT_CERTAIN, NULL), integers->pdata[0]);
}

/* GCC takes a sum's terms apart only in groups of 3, or of a power of 2. */
static void odd_unrolling(const Search *s)
{
    const int64_t count = hl_unrolled_by_hand(s->body);
    if (!is_gcc(s) || s->e->options->major >= 15 || count <= 4 || !(count & (count - 1)) ||
        !HL_SOURCE_FACT(s->e, REDUCTION))
        return;
    drop_causes(s->found, HL_CAUSES(STRIDED_ACCESS));
    add(s, HL_BLOCKER(INTERLEAVED, HL_WEIGHT_CERTAIN, NULL), hl_child(s->body->root, 2));
}

/* The instruction came with SSE4.1. Clang pieces it together. */
static void widening_products(const Search *s)
{
    const HlEvidence *e = s->e;
    if (!is_gcc(s) || hl_target_of(e) != HL_TARGET_SSE2 ||
        (e->machine && e->machine->has_vector_loop))
        return;
    g_autoptr(GPtrArray) products = hl_widening_products(s->body);
    if (products->len)
        add(s,
            HL_BLOCKER(NO_VECTOR_FORM, HL_WEIGHT_CERTAIN,
                       .name = hl_operator_name(HL_OPERATOR_WIDENING_MULTIPLY),
                       .operation = HL_OPERATOR_WIDENING_MULTIPLY),
            products->pdata[0]);
}

/* Clang, and GCC from version 13 on, shift such a value through their vectors, but as a subscript
 * it would take a gather. */
static void previous_values(const Search *s)
{
    const bool shifts = !is_gcc(s) || s->e->options->major >= 13;
    if (HL_SOURCE_FACT(s->e, RECURRENCE) || (shifts && !HL_MACHINE_FACT(s->e, STRIDED_ACCESS)))
        return;
    g_autoptr(GPtrArray) definitions = hl_previous_values(s->body);
    for (guint i = shifts ? definitions->len : 0; i-- > 0;)
        if (!hl_body_is_subscript(s->body, hl_child(definitions->pdata[i], 0)->variable))
            g_ptr_array_remove_index(definitions, i);
    if (definitions->len)
        drop_causes(s->found, HL_CAUSES(RECURRENCE) | (shifts ? HL_CAUSES(STRIDED_ACCESS) : 0));
    HL_EACH (const HlNode, definition, definitions)
        add(s,
            HL_BLOCKER(PREVIOUS_VALUE, HL_WEIGHT_CERTAIN, NULL, NULL,
                       hl_body_name(s->body, hl_child(definition, 0)),
                       {hl_body_name(s->body, hl_child(definition, 1))}),
            definition);
}

/* An index that lives in memory, as in out->data[out->length++], where a store might reach it. */
static void stored_indices(const Search *s)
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
            drop_kind(s, HL_BLOCKER_STORED_TOTAL);
            add(s, HL_BLOCKER(STORED_TOTAL, HL_WEIGHT_CERTAIN, NULL), total);
            return;
        }
    }
}

static void guarded_sums(const Search *s)
{
    const HlEvidence *e = s->e;
    if (e->compiler != HL_COMPILER_CLANG || !e->options->has_flags ||
        hl_evidence_has_fast_math(e) || HL_SOURCE_FACT(e, CONDITIONAL_STORE) ||
        HL_SOURCE_FACT(e, RECURRENCE) || !HL_SOURCE_FACT(e, BRANCH))
        return;
    HL_EACH_SOURCE_FACT (sum, e, REDUCTION)
        HL_EACH (const HlNode, store, s->body->stores)
            if (sum->is_float && sum->operation == HL_OPERATOR_ADD &&
                hl_body_at(s->body, store)->is_conditional &&
                hl_body_name(s->body, store) == sum->name) {
                hl_blockers_add(e, s->found,
                                HL_BLOCKER(GUARDED_SUM, HL_WEIGHT_LIKELY, sum, NULL, sum->name));
                return;
            }
}

static void range_test(const Search *s)
{
    const HlNode *test = s->e->scalar ? hl_range_test(s->body) : NULL;
    unsigned branches = 0;
    HL_EACH_SOURCE_FACT (branch, s->e, BRANCH)
        branches++;
    if (!test || !stayed(s, hl_body_parent(s->body, test)))
        return;
    drop_kind(s, HL_BLOCKER_CONDITIONAL_READ);
    drop_kind(s, HL_BLOCKER_MASKED_LOAD);
    drop_kind(s, HL_BLOCKER_GUARDED_SUM);
    if (branches <= 1)
        drop_causes(s->found, HL_CAUSES(CONTROL_FLOW));
    add(s, HL_BLOCKER(RANGE_TEST, HL_WEIGHT_LIKELY, .others = {s->body->header.counter->name}),
        test);
}

static bool is_reduced_by_intrinsic(const HlBody *body, const char *name)
{
    bool holds = name;
    HL_EACH (const HlNode, store, body->stores)
        if (holds && !g_ascii_strcasecmp(hl_body_name(body, store), name))
            holds = hl_word_among(hl_node_callee(hl_child(hl_body_parent(body, store), 1)),
                                  " min max amin1 amax1 dmin1 dmax1 ");
    return holds;
}

static bool is_unguarded(const HlBody *body, uint32_t line)
{
    HL_EACH_IN (const HlOccurrence, part, body->parts)
        if (part->is_conditional && hl_body_spans_line(body, part->node, line))
            return false;
    return true;
}

/* gfortran takes min and max in any order, and needs no flag for vector math outside branches. */
static void gfortran_intrinsics(const Search *s)
{
    if (!is_gcc(s) || !s->body->is_fortran || s->e->options->major < 9 ||
        s->body->root->loop->kind == HL_SOURCE_ARRAY)
        return;
    for (guint i = s->found->len; i-- > 0;) {
        const HlBlocker *blocker = &g_array_index(s->found, HlBlocker, i);
        const HlMachineFact *call = blocker->kind == HL_BLOCKER_CALL ? blocker->machine_fact : NULL;
        if (call ? hl_evidence_declares_vector_math(s->e, call->name) &&
                       is_unguarded(s->body, blocker->site.line)
                 : blocker->kind == HL_BLOCKER_EXTREMUM &&
                       is_reduced_by_intrinsic(s->body, blocker->name) &&
                       is_unguarded(s->body, blocker->site.line))
            g_array_remove_index(s->found, i);
    }
}

void hl_rule_patterns(const HlEvidence *e, GArray *found)
{
    const HlLoop *loop = e->loop;
    if (!e->source_facts || (loop->compiled.ran ? loop->compiled.ran == HL_RAN_VECTOR
                                                : loop->verdict.says != HL_SAYS_NOT_VECTORIZED))
        return;
    if (hl_evidence_is_library(e)) {
        library_search(e, found);
        return;
    }
    HlSource *source = hl_source_cache_source(e->analysis->sources, loop->site.file);
    const HlTree *tree = hl_tree_of(source, loop->source);
    g_autoptr(HlBody) body =
        hl_body_new(source, hl_tree_root(tree), hl_evidence_has_strict_aliasing(e));
    const Search search = {e, body, found};
    static void (*const finders[])(const Search *) = {
        calls,          invariant_branches,  conditional_reads, masked_loads,
        wrapping_index, position_search,     false_chains,      chosen_subscripts,
        modulo_indices, previous_values,     stored_indices,    guarded_sums,
        range_test,     gfortran_intrinsics, wide_conversions,  corrected_stores,
        odd_unrolling,  widening_products};
    for (size_t i = 0; body && i < G_N_ELEMENTS(finders); i++)
        finders[i](&search);
}
