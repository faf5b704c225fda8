/* Integer expressions as polynomials. Whatever else the nest does not change is a parameter. */
#include "correlate/source/dependence/reader.h"

const HlNestPart *hl_reader_counted_by(const HlNestReader *reader, const HlVariable *variable)
{
    const HlNestPart *loop = reader->loop;
    while (loop && loop->header.counter != variable)
        loop = loop->parent;
    return loop;
}

unsigned hl_reader_varies(const HlNestReader *reader, const HlNode *node)
{
    unsigned varies = 0;
    if (node->variable && g_hash_table_contains(reader->assigned, node->variable)) {
        const HlNestPart *loop = hl_reader_counted_by(reader, node->variable);
        const HlKnownValue *value = g_hash_table_lookup(reader->values, node->variable);
        if (!value)
            return loop ? 1u << loop->depth : ~0u;
        return value->varies | 1u << HL_MAX_NEST_DEPTH; /* its name is no parameter in any case */
    }
    for (uint32_t i = 0; i < node->count; i++)
        varies |= hl_reader_varies(reader, node->children[i]);
    return varies;
}

static void append_key(GString *key, const HlNode *node)
{
    g_string_append_printf(key, "(%d %s %p %" G_GINT64_FORMAT " %d %d", node->kind,
                           node->text ?: "", (const void *)node->variable, node->value,
                           node->type.base, node->type.size);
    /* Other literals do not carry their values. */
    if (node->kind == HL_NODE_STRING ||
        (node->kind == HL_NODE_NUMBER && node->type.base != HL_BASE_INTEGER))
        g_string_append_printf(key, " %p", (const void *)node);
    for (uint32_t i = 0; i < node->count; i++)
        append_key(key, node->children[i]);
    g_string_append_c(key, ')');
}

static HlPolynomial parameter(HlNestReader *reader, const HlNode *node)
{
    if (hl_reader_varies(reader, node))
        return (HlPolynomial){0};
    g_autoptr(GString) key = g_string_new(NULL);
    append_key(key, node);
    guint at = reader->parameters->len;
    if (!g_ptr_array_find_with_equal_func(reader->parameters, key->str, g_str_equal, &at))
        g_ptr_array_add(reader->parameters, g_strdup(key->str));
    at += HL_FIRST_PARAMETER;
    return hl_polynomial_atom(at < HL_ATOM_COUNT ? (HlAtom)at : 0);
}

/* Each subscript asks again, and the answer takes a scan of the function. */
static const HlVariable *origin_of(HlNestReader *reader, const HlVariable *variable,
                                   int64_t *offset)
{
    HlOrigin *known = g_hash_table_lookup(reader->origins, variable);
    if (!known) {
        known = g_new0(HlOrigin, 1);
        if (!g_hash_table_contains(reader->assigned, variable))
            known->variable = hl_nest_origin(reader->nest, variable, &known->offset);
        g_hash_table_insert(reader->origins, (void *)variable, known);
    }
    *offset = known->offset;
    return known->variable;
}

static bool is_index(HlType type)
{
    return !type.rank && (type.base == HL_BASE_INTEGER || type.base == HL_BASE_UNKNOWN);
}

static HlPolynomial arithmetic(HlNestReader *reader, const HlNode *node)
{
    const HlPolynomial a = hl_reader_polynomial(reader, hl_child(node, 0));
    if (node->kind == HL_NODE_UNARY)
        return hl_polynomial_add(hl_polynomial_number(0), *node->text == '-' ? -1 : 1, a);
    const HlPolynomial b = hl_reader_polynomial(reader, hl_child(node, 1));
    return *node->text == '*' ? hl_polynomial_multiply(a, b)
                              : hl_polynomial_add(a, *node->text == '-' ? -1 : 1, b);
}

HlPolynomial hl_reader_polynomial(HlNestReader *reader, const HlNode *node)
{
    int64_t number;
    const HlNode *first = hl_child(node, 0);
    if (!is_index(node->type) || node->kind == HL_NODE_SECTION || node->kind == HL_NODE_EMPTY)
        return (HlPolynomial){0};
    if (hl_build_fold(node, &number))
        return hl_polynomial_number(number);
    if (node->variable) {
        const HlNestPart *loop = hl_reader_counted_by(reader, node->variable);
        const HlKnownValue *value = g_hash_table_lookup(reader->values, node->variable);
        if (loop || value)
            return loop ? loop->value : value->polynomial;
        const HlVariable *origin = origin_of(reader, node->variable, &number);
        if (origin)
            return hl_polynomial_offset(
                parameter(reader, &(HlNode){HL_NODE_NAME, origin->name, .type = origin->type,
                                            .variable = origin}),
                number);
    }
    if (node->kind == HL_NODE_CAST && first->type.base == HL_BASE_INTEGER && node->type.size >= 4)
        return hl_reader_polynomial(reader, first);
    if (node->kind == HL_NODE_BINARY && hl_node_says(node, "<<") &&
        hl_build_fold(hl_child(node, 1), &number) && number >= 0 && number < 31)
        return hl_polynomial_add(hl_polynomial_number(0), 1 << number,
                                 hl_reader_polynomial(reader, first));
    if ((node->kind == HL_NODE_BINARY || node->kind == HL_NODE_UNARY) &&
        hl_word_among(node->text, " + - * "))
        return arithmetic(reader, node);
    return parameter(reader, node);
}

/* The terms of a sum that are polynomials. `irregular` gets the loops that change the others. */
static HlPolynomial regular_terms(HlNestReader *reader, const HlNode *node, unsigned *irregular,
                                  unsigned definitions)
{
    const HlPolynomial whole = hl_reader_polynomial(reader, node);
    const HlVariable *local = node->variable;
    if (whole.is_known)
        return whole;
    if (definitions && local && local->storage == HL_STORAGE_INNER && local->initializer)
        return regular_terms(reader, local->initializer, irregular, definitions - 1);
    if (node->kind != HL_NODE_BINARY || !hl_word_among(node->text, " + - ")) {
        *irregular |= hl_reader_varies(reader, node);
        return hl_polynomial_number(0);
    }
    const HlPolynomial left = regular_terms(reader, hl_child(node, 0), irregular, definitions);
    return hl_polynomial_add(left, *node->text == '-' ? -1 : 1,
                             regular_terms(reader, hl_child(node, 1), irregular, definitions));
}

unsigned hl_reader_creeps(HlNestReader *reader, const HlNode *node)
{
    unsigned irregular = 0, creeps = 0;
    const HlPolynomial regular = regular_terms(reader, node, &irregular, 2);
    int64_t step;
    for (unsigned depth = 0; depth < HL_MAX_NEST_DEPTH; depth++)
        if (hl_polynomial_is_number(hl_polynomial_coefficient(regular, hl_counter_atom(depth)),
                                    &step) &&
            ABS(step) <= HL_LONGEST_SHORT_STRIDE)
            creeps |= 1u << depth;
    return creeps & ~irregular;
}
