#include "correlate/binary/habits/values.h"

#include <stddef.h>
#include <string.h>

static guint hash_value(gconstpointer key)
{
    const HlValue *value = key;
    uint64_t hash = (uint64_t)value->offset * 31 + value->op;
    for (uint32_t i = 0; i < value->count; i++)
        hash = (hash * 1000003 + value->in[i]->id) * 31 + (uint64_t)value->factor[i];
    return (guint)(hash ^ hash >> 32);
}

static gboolean same_value(gconstpointer a, gconstpointer b)
{
    return memcmp(a, b, offsetof(HlValue, id)) == 0;
}

void hl_values_init(HlValues *values)
{
    *values = (HlValues){.all = g_ptr_array_new_with_free_func(g_free),
                         .known = g_hash_table_new(hash_value, same_value)};
}

void hl_values_clear(HlValues *values)
{
    g_hash_table_unref(values->known);
    g_ptr_array_unref(values->all);
}

static HlValue *intern(HlValues *values, const HlValue *shape)
{
    HlValue *value = g_hash_table_lookup(values->known, shape);
    if (value)
        return value;
    value = g_memdup2(shape, sizeof *shape);
    value->id = values->all->len;
    value->instruction = values->instruction;
    g_ptr_array_add(values->all, value);
    g_hash_table_add(values->known, value);
    return value;
}

HlValue *hl_value(HlValues *values, HlOp op, int64_t offset, HlValue *a, HlValue *b, HlValue *c)
{
    uint32_t count = !a ? 0 : !b ? 1 : !c ? 2 : 3;
    return intern(values, &(HlValue){.op = op, .count = count, .offset = offset, .in = {a, b, c}});
}

HlValue *hl_value_fresh(HlValues *values, HlOp op)
{
    return hl_value(values, op, values->all->len, NULL, NULL, NULL);
}

HlValue *hl_value_constant(HlValues *values, int64_t number)
{
    return hl_value(values, HL_OP_LINEAR, number, NULL, NULL, NULL);
}

HlValue hl_value_terms(HlValue *value)
{
    if (value->op != HL_OP_LINEAR)
        return (HlValue){.op = HL_OP_LINEAR, .count = 1, .in = {value}, .factor = {1}};
    HlValue terms = {0};
    memcpy(&terms, value, offsetof(HlValue, id));
    return terms;
}

/* Merges two lists of terms, each sorted by id. False if the sum has too many. */
static bool add_terms(HlValue *sum, const HlValue *a, int64_t factor, const HlValue *b)
{
    for (uint32_t i = 0, j = 0; i < a->count || j < b->count;) {
        bool from_a = j == b->count || (i < a->count && a->in[i]->id <= b->in[j]->id);
        HlValue *term = from_a ? a->in[i] : b->in[j];
        int64_t total = from_a ? a->factor[i++] : 0;
        if (j < b->count && b->in[j] == term)
            total = hl_wrapping_sum(total, factor, b->factor[j++]);
        if (!total)
            continue;
        if (sum->count == HL_MAX_INPUTS)
            return false;
        sum->in[sum->count] = term;
        sum->factor[sum->count++] = total;
    }
    return true;
}

HlValue *hl_value_add(HlValues *values, HlValue *a, int64_t factor, HlValue *b)
{
    HlValue left = a ? hl_value_terms(a) : (HlValue){0}, right = hl_value_terms(b);
    HlValue sum = {.op = HL_OP_LINEAR,
                   .offset = hl_wrapping_sum(left.offset, factor, right.offset)};
    if (!add_terms(&sum, &left, factor, &right))
        return hl_value(values, HL_OP_ADD, 0, a, hl_value_add(values, NULL, factor, b), NULL);
    bool is_bare = sum.count == 1 && sum.factor[0] == 1 && !sum.offset;
    return is_bare ? sum.in[0] : intern(values, &sum);
}

HlValue *hl_value_offset(HlValues *values, HlValue *a, int64_t offset)
{
    return hl_value_add(values, a, 1, hl_value_constant(values, offset));
}

HlValue *hl_value_multiply(HlValues *values, HlValue *a, HlValue *b)
{
    if (hl_value_is_constant(a))
        return hl_value_add(values, NULL, a->offset, b);
    if (hl_value_is_constant(b))
        return hl_value_add(values, NULL, b->offset, a);
    return hl_value(values, HL_OP_MUL, 0, a, b, NULL);
}

HlValue *hl_value_select(HlValues *values, HlValue *condition, HlValue *yes, HlValue *no)
{
    return yes == no ? yes : hl_value(values, HL_OP_SELECT, 0, yes, no, condition);
}

static bool is_truth(const HlValue *value, unsigned depth)
{
    if (value->op == HL_OP_COMPARE || value->op == HL_OP_SIGN || hl_value_is_constant(value))
        return true;
    if (value->op == HL_OP_AND && hl_value_is_constant(value->in[1]) && value->in[1]->offset == 1)
        return true;
    if (!depth || !value->count || value->op == HL_OP_LOAD)
        return false;
    for (uint32_t i = 0; i < (value->op == HL_OP_SELECT ? 2 : value->count); i++)
        if (!is_truth(value->in[i], depth - 1))
            return false;
    return true;
}

bool hl_value_is_truth(const HlValue *value)
{
    return is_truth(value, 3);
}
