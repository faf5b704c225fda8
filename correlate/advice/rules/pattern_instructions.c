/* Operations for which x86-64 got a vector instruction only after SSE2. Clang pieces them together.
 */
#include "correlate/advice/rules/pattern_search.h"
#include "correlate/advice/target.h"

static bool is_number(const HlNode *node, HlBaseType base, unsigned size)
{
    return hl_node_is_scalar(node, base) && node->type.size == size;
}

static bool compares_data(const HlBody *body, const HlOccurrence *part, HlBaseType base)
{
    const HlNode *node = part->node, *left = hl_child(node, 0), *right = hl_child(node, 1);
    return node->kind == HL_NODE_BINARY && hl_word_among(node->text, " < <= > >= == != ") &&
           !part->in_header && hl_node_has_kind(node, HL_NODE_INDEX, NULL) &&
           left->type.base == base && right->type.base == base &&
           (is_number(left, base, 8) || is_number(right, base, 8)) &&
           !hl_body_invariance(body, node);
}

static bool stores_narrow_integers(const HlBody *body)
{
    HL_EACH (const HlNode, store, body->stores)
        if (hl_node_is_scalar(store, HL_BASE_INTEGER) && store->type.size < 8 &&
            store->kind == HL_NODE_INDEX)
            return true;
    return false;
}

static const HlNode *shifted_by_24(const HlNode *node, const char *shift)
{
    int64_t amount;
    if (node->kind == HL_NODE_BINARY && hl_node_says(node, shift) &&
        hl_build_fold(hl_child(node, 1), &amount) && amount == 24)
        return hl_child(node, 0);
    const HlNode *found = NULL;
    for (uint32_t i = 0; i < node->count && !found; i++)
        found = shifted_by_24(node->children[i], shift);
    return found;
}

static bool swaps_bytes(const HlNode *node)
{
    if (strstr(hl_node_callee(node), "bswap") || hl_word_among(node->text, " ntohl htonl "))
        return true;
    return hl_node_says(node, "|") && shifted_by_24(node, "<<") && shifted_by_24(node, ">>");
}

static HlOperator missing_operation(const HlPatternSearch *s, const HlOccurrence *part)
{
    if (compares_data(s->body, part, HL_BASE_INTEGER))
        return HL_OPERATOR_WIDE_COMPARISON;
    if (compares_data(s->body, part, HL_BASE_FLOAT) && stores_narrow_integers(s->body) &&
        !hl_pattern_stopped_at_branch(s))
        return HL_OPERATOR_NARROWED_COMPARISON;
    return swaps_bytes(part->node) ? HL_OPERATOR_BYTE_SHUFFLE : HL_OPERATOR_NONE;
}

static HlBlocker lacking(HlOperator operation)
{
    return HL_BLOCKER(NO_VECTOR_FORM, HL_WEIGHT_CERTAIN, .name = hl_operator_name(operation),
                      .operation = operation);
}

/* Bytes that are walked backwards, or in threes, as pixels are. */
static void find_shuffled_bytes(const HlPatternSearch *s)
{
    if (HL_LAST_FLAG(s->e->options, "-mssse3") || hl_evidence_inner_loop(s->e) ||
        !s->e->source_facts->counted || s->body->has_effects)
        return;
    HL_EACH_MACHINE_FACT (access, s->e, UNIT_ACCESS)
        if (access->size == 1 && (access->amount < 0 || access->amount == 3)) {
            HlBlocker blocker = lacking(HL_OPERATOR_BYTE_SHUFFLE);
            blocker.machine_fact = access;
            hl_blockers_add(s->e, s->found, blocker);
            return;
        }
}

void hl_pattern_missing_instructions(const HlPatternSearch *s)
{
    const HlEvidence *e = s->e;
    if (!hl_pattern_is_gcc(s) || hl_target_of(e) != HL_TARGET_SSE2 ||
        (e->machine && e->machine->has_vector_loop))
        return;
    g_autoptr(GPtrArray) products = hl_widening_products(s->body);
    if (products->len)
        hl_pattern_add(s, lacking(HL_OPERATOR_WIDENING_MULTIPLY), products->pdata[0]);
    /* In a loop that must stay scalar anyway, these are of no account. */
    HL_EACH_IN (const HlBlocker, known, s->found)
        if (known->weight == HL_WEIGHT_INHERENT || known->cause == HL_CAUSE_INDIRECT_ACCESS ||
            known->operation == HL_OPERATOR_INTEGER_DIVISION)
            return;
    find_shuffled_bytes(s);
    HL_EACH_IN (const HlOccurrence, part, s->body->parts) {
        const HlOperator operation = part->in_inner_loop ? 0 : missing_operation(s, part);
        if (operation && !hl_pattern_stopped_at_branch(s))
            hl_pattern_drop_kind(s, HL_BLOCKER_BRANCH);
        if (operation)
            hl_pattern_add(s, lacking(operation), part->node);
    }
}
