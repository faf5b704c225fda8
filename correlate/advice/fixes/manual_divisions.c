#include "correlate/advice/fixes/manual_divisions.h"

#include "correlate/advice/execution.h"
#include "correlate/source/patterns/patterns.h"

static GPtrArray *real_divisors(const HlBody *body)
{
    GPtrArray *divisors = g_ptr_array_new();
    HL_EACH_IN (const HlOccurrence, part, body->parts) {
        const HlNode *node = part->node;
        if (hl_word_among(node->text, " / /= ") && node->count == 2 &&
            node->type.base == HL_BASE_FLOAT && hl_child(node, 1)->kind != HL_NODE_NUMBER)
            g_ptr_array_add(divisors, (void *)hl_child(node, 1));
    }
    return divisors;
}

static bool has_fixed_subscripts(const HlBody *body, const HlNode *access)
{
    bool holds = access->kind == HL_NODE_INDEX;
    for (; access->kind == HL_NODE_INDEX; access = hl_child(access, 0))
        for (uint32_t i = 1; i < access->count; i++)
            holds &= hl_body_invariance(body, access->children[i]) != HL_VARIANT;
    return holds;
}

/* A local stands for the element that it was set to. */
static const HlNode *origin_of(const HlBody *body, const HlNode *node)
{
    const HlNode *definition = node->variable ? hl_body_definition(body, node->variable) : NULL;
    return definition ? hl_child(definition, 1) : node;
}

static bool is_changed_between(const HlBody *body, const HlNode *first, const HlNode *last)
{
    const HlOccurrence *end = hl_body_at(body, last);
    for (const HlOccurrence *part = hl_body_at(body, first); part < end; part++) {
        const HlVariable *stored = hl_access_root(part->node)->variable;
        if (part->is_store && stored && hl_node_names(first, stored))
            return true;
    }
    return false;
}

/* How many divisions, from this one on, are by the same value. */
static unsigned count_uses(const HlBody *body, const GPtrArray *divisors, guint first)
{
    unsigned uses = 1;
    for (guint i = first + 1; i < divisors->len; i++)
        uses += hl_node_equal(divisors->pdata[first], divisors->pdata[i]) &&
                !is_changed_between(body, divisors->pdata[first], divisors->pdata[i]);
    return uses;
}

static bool is_stored(const HlBody *body, const HlNode *element)
{
    HL_EACH (const HlNode, store, body->stores)
        if (hl_body_parent(body, store)->kind != HL_NODE_CALL &&
            hl_access_root(store)->variable == hl_access_root(element)->variable)
            return true;
    return false;
}

static const char *fewer_real_divisions(const HlEvidence *e, const HlBody *body,
                                        const GPtrArray *divisors)
{
    HL_EACH (const HlNode, divisor, divisors) {
        const unsigned uses = count_uses(body, divisors, divisor_at);
        if (uses > 1 && !hl_body_invariance(body, divisor))
            return hl_intern_printf("%s is the divisor %u times: compute its reciprocal once, "
                                    "and multiply, if the rounding may change",
                                    hl_body_name(body, divisor), uses);
    }
    HL_EACH (const HlNode, divisor, divisors) {
        const HlNode *element = origin_of(body, divisor);
        if (!hl_body_spans_line(body, divisor, e->loop->measurement.site.line))
            continue;
        if (has_fixed_subscripts(body, divisor) && !hl_nodes_have(body->stores, divisor))
            return hl_intern_printf(
                "compute the reciprocal of %s before the loop, and multiply, if "
                "no iteration changes it and the rounding may change",
                hl_body_name(body, divisor));
        if (element->kind == HL_NODE_INDEX &&
            (body->has_effects ? !is_stored(body, element) : hl_body_keeps(body, element)))
            return hl_intern_printf("if %s is the same each time that the loop runs, keep the "
                                    "reciprocals in an array, and multiply; the rounding changes",
                                    hl_body_name(body, element));
    }
    return NULL;
}

/* As in Euclid's algorithm. */
static bool has_carried_divisor(const HlEvidence *e, const HlBody *body)
{
    HL_EACH_IN (const HlOccurrence, part, body->parts) {
        const HlNode *node = part->node, *divisor = hl_child(node, 1);
        if (hl_word_among(node->text, " / % /= %= ") &&
            hl_node_is_scalar(divisor, HL_BASE_INTEGER) &&
            hl_body_spans_line(body, node, e->loop->measurement.site.line) &&
            !hl_body_invariance(body, divisor) && !body->has_effects &&
            hl_feeds_itself(body, node) && !e->source_facts->counted)
            return true;
    }
    return false;
}

/* For the division of integers that is waited for, unless it computes a place; else NULL. */
static const char *by_divisor(const HlEvidence *e, const HlBody *body)
{
    HL_EACH_IN (const HlOccurrence, part, body->parts) {
        const HlNode *node = part->node, *divisor = hl_child(node, node->count - 1),
                     *dividend = hl_child(node, node->count - 2),
                     *target = hl_child(part->parent, 0);
        int64_t constant;
        if (!(node->count == 2 ? hl_word_among(node->text, " / % /= %= ")
                               : hl_word_among(hl_node_callee(node), " mod modulo ")) ||
            !hl_node_is_scalar(divisor, HL_BASE_INTEGER) ||
            !hl_node_is_scalar(dividend, HL_BASE_INTEGER) || hl_build_fold(divisor, &constant) ||
            !hl_body_spans_line(body, node, e->loop->measurement.site.line))
            continue;
        const char *name = hl_body_name(body, divisor);
        if (!hl_body_invariance(body, divisor))
            return hl_intern_printf(
                "the divisor %s changes: divide less often, as by passing over values that cannot "
                "matter; or, if the same divisors come again, keep a table of their inverses",
                name);
        const bool is_place = hl_body_in_subscript(body, node) ||
                              (target->variable && hl_body_is_subscript(body, target->variable));
        return hl_body_is_affine(body, dividend) || (is_place && hl_node_says(dividend, "+"))
                   ? NULL
                   : hl_intern_printf(
                         "the divisor %s is the same in every iteration: make it a compile-time "
                         "constant%s, or multiply by an inverse that is computed once, as "
                         "libdivide does",
                         name, is_place ? " or a power of two, with a mask" : "");
    }
    return NULL;
}

const char *hl_fewer_divisions(const HlEvidence *e)
{
    const HlSourceFact *integers = HL_SOURCE_FACT(e, NO_VECTOR_FORM);
    const HlBody *body = hl_evidence_body(e);
    g_autoptr(GPtrArray) reals = body ? real_divisors(body) : NULL;
    if (body && has_carried_divisor(e, body))
        return "each division needs a result of the one before: use a form of the algorithm that "
               "shifts and subtracts, or work on several independent sequences in one loop";
    const char *named = body ? by_divisor(e, body) : NULL;
    if (named)
        return named;
    if (integers && integers->operation == HL_OPERATOR_INTEGER_DIVISION &&
        integers->line == e->loop->measurement.site.line)
        return "divide less: wrap an index around with a comparison, keep a counter for each "
               "dimension, or make the divisor a compile-time constant";
    const HlMachineFact *in_code = HL_MACHINE_FACT(e, NO_VECTOR_FORM);
    if (in_code && in_code->operation == HL_OPERATOR_INTEGER_DIVISION && reals && !reals->len)
        return "divide by a compile-time constant or in 32 bits, or multiply by an inverse that is "
               "computed once for each divisor";
    return reals ? fewer_real_divisions(e, body, reals) : NULL;
}

static bool is_single_precision(const HlEvidence *e)
{
    const HlBody *body = hl_evidence_body(e);
    g_autoptr(GPtrArray) divisors = body ? real_divisors(body) : g_ptr_array_new();
    HL_EACH (const HlNode, divisor, divisors)
        if (hl_body_parent(body, divisor)->type.size != sizeof(float))
            return false;
    return divisors->len;
}

const char *hl_cheaper_divisions(const HlEvidence *e)
{
    unsigned divisions = 0, roots = 0;
    HL_EACH_IN (const HlStep, step, e->machine->steps) {
        const unsigned properties = hl_code_instruction(e->machine->code, step->index)->properties;
        if (properties & HL_IS_SLOW && step->part != HL_PART_SETUP &&
            step->part != HL_PART_REMAINDER)
            ++*(properties & HL_IS_SQUARE_ROOT ? &roots : &divisions);
    }
    /* The others are copies of it, as in an unrolled loop. */
    const HlBody *body = hl_evidence_body(e);
    g_autoptr(GPtrArray) written = body ? real_divisors(body) : NULL;
    if (written && written->len == 1)
        divisions = MIN(divisions, 1);
    const char *fewer =
        roots && divisions ? "divide less: take 1 / sqrt once and multiply by it, or bring the "
                             "quotients under the root over one denominator"
        : roots         ? "take fewer roots: use the square where that will do, as in a comparison"
        : divisions > 1 ? "divide less: bring quotients over one denominator"
                        : "keep the reciprocals in a table if the divisors recur, or put several "
                          "quotients in one vector";
    return is_single_precision(e)
               ? fewer
               : hl_intern_printf("%s; or use single precision, in which they are faster", fewer);
}

const char *hl_fewer_remainders(const HlEvidence *e)
{
    const HlBody *body = hl_evidence_body(e);
    if (!body)
        return NULL;
    HL_EACH_IN (const HlOccurrence, part, body->parts) {
        const HlNode *node = part->node;
        int64_t divisor;
        if (node->kind == HL_NODE_BINARY && hl_node_says(node, "%") &&
            hl_build_fold(hl_child(node, 1), &divisor) && (divisor & (divisor - 1)) &&
            hl_node_says(hl_child(node, 0), "+") &&
            !hl_node_says(hl_child(hl_child(node, 0), 0), "*") && !hl_body_invariance(body, node) &&
            hl_execution_is_near(e, hl_token(body->tokens, node->tokens.begin)->line))
            return hl_intern_printf("%s takes several multiplications and shifts: keep each term "
                                    "below %" G_GINT64_FORMAT
                                    ", and subtract that from the sum after a comparison; or let a "
                                    "wide sum grow, and reduce it only as often as it must",
                                    hl_body_name(body, node), divisor);
    }
    return NULL;
}
