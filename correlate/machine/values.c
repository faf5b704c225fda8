#include "correlate/machine/values.h"

#include <stddef.h>

static guint hash_value(gconstpointer key)
{
    const HlDatum *value = key;
    uint64_t hash = (uint64_t)value->offset * 31 + value->op;
    for (uint32_t i = 0; i < value->count; i++)
        hash = (hash * 1000003 + value->in[i]->id) * 31 + (uint64_t)value->factor[i];
    return (guint)(hash ^ hash >> 32);
}

static gboolean same_value(gconstpointer a, gconstpointer b)
{
    return memcmp(a, b, offsetof(HlDatum, id)) == 0;
}

void hl_data_init(HlData *values, uint32_t first_instruction)
{
    *values = (HlData){.entries = g_new0(HlDatum, HL_REGISTERS),
                       .all = g_ptr_array_sized_new(2 * HL_REGISTERS),
                       .known = g_hash_table_new_full(hash_value, same_value, g_free, NULL)};
    g_ptr_array_set_size(values->all, HL_REGISTERS);
    for (uint32_t i = 0; i < HL_REGISTERS; i++) {
        HlDatum *entry = values->all->pdata[i] = &values->entries[i];
        entry->op = HL_OP_ENTRY;
        entry->offset = entry->id = i;
        entry->instruction = first_instruction;
    }
}

void hl_data_clear(HlData *values)
{
    g_free(values->entries);
    g_hash_table_unref(values->known);
    g_ptr_array_unref(values->all);
}

static HlDatum *intern(HlData *values, const HlDatum *shape)
{
    HlDatum *value = g_hash_table_lookup(values->known, shape);
    if (value)
        return value;
    value = g_memdup2(shape, sizeof *shape);
    value->id = values->all->len;
    value->instruction = values->instruction;
    g_ptr_array_add(values->all, value);
    g_hash_table_add(values->known, value);
    return value;
}

HlDatum *hl_datum(HlData *values, HlOp op, int64_t offset, HlDatum *a, HlDatum *b, HlDatum *c)
{
    uint32_t count = !a ? 0 : !b ? 1 : !c ? 2 : 3;
    return intern(values, &(HlDatum){.op = op, .count = count, .offset = offset, .in = {a, b, c}});
}

HlDatum *hl_datum_fresh(HlData *values, HlOp op)
{
    return hl_datum(values, op, values->all->len, NULL, NULL, NULL);
}

HlDatum *hl_datum_constant(HlData *values, int64_t number)
{
    return hl_datum(values, HL_OP_LINEAR, number, NULL, NULL, NULL);
}

HlDatum hl_datum_terms(HlDatum *value)
{
    if (value->op != HL_OP_LINEAR)
        return (HlDatum){.op = HL_OP_LINEAR, .count = 1, .in = {value}, .factor = {1}};
    HlDatum terms = {0};
    memcpy(&terms, value, offsetof(HlDatum, id));
    return terms;
}

/* Merges two lists of terms, each sorted by id. False if the sum has too many. */
static bool add_terms(HlDatum *sum, const HlDatum *a, int64_t factor, const HlDatum *b)
{
    for (uint32_t i = 0, j = 0; i < a->count || j < b->count;) {
        bool from_a = j == b->count || (i < a->count && a->in[i]->id <= b->in[j]->id);
        HlDatum *term = from_a ? a->in[i] : b->in[j];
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

HlDatum *hl_datum_add(HlData *values, HlDatum *a, int64_t factor, HlDatum *b)
{
    HlDatum left = a ? hl_datum_terms(a) : (HlDatum){0}, right = hl_datum_terms(b);
    HlDatum sum = {.op = HL_OP_LINEAR,
                   .offset = hl_wrapping_sum(left.offset, factor, right.offset)};
    if (!add_terms(&sum, &left, factor, &right))
        return hl_datum(values, HL_OP_ADD, 0, a, hl_datum_add(values, NULL, factor, b), NULL);
    bool is_bare = sum.count == 1 && sum.factor[0] == 1 && !sum.offset;
    return is_bare ? sum.in[0] : intern(values, &sum);
}

HlDatum *hl_datum_offset(HlData *values, HlDatum *a, int64_t offset)
{
    return hl_datum_add(values, a, 1, hl_datum_constant(values, offset));
}

HlDatum *hl_datum_multiply(HlData *values, HlDatum *a, HlDatum *b)
{
    if (hl_datum_is_constant(a))
        return hl_datum_add(values, NULL, a->offset, b);
    if (hl_datum_is_constant(b))
        return hl_datum_add(values, NULL, b->offset, a);
    return hl_datum(values, HL_OP_MUL, 0, a, b, NULL);
}

HlDatum *hl_datum_select(HlData *values, HlDatum *condition, HlDatum *yes, HlDatum *no)
{
    return yes == no ? yes : hl_datum(values, HL_OP_SELECT, 0, yes, no, condition);
}

static bool is_truth(const HlDatum *value, unsigned depth)
{
    if (value->op == HL_OP_COMPARE || value->op == HL_OP_SIGN || hl_datum_is_constant(value))
        return true;
    if (value->op == HL_OP_AND && hl_datum_is_constant(value->in[1]) && value->in[1]->offset == 1)
        return true;
    if (!depth || !value->count || value->op == HL_OP_LOAD)
        return false;
    for (uint32_t i = 0; i < (value->op == HL_OP_SELECT ? 2 : value->count); i++)
        if (!is_truth(value->in[i], depth - 1))
            return false;
    return true;
}

bool hl_datum_is_truth(const HlDatum *value)
{
    return is_truth(value, 3);
}

static bool uses(uint32_t visit, HlDatum *value, const HlDatum *part)
{
    if (value->id <= part->id || value->visit == visit)
        return value == part;
    value->visit = visit;
    for (uint32_t i = 0; i < value->count; i++)
        if (uses(visit, value->in[i], part))
            return true;
    return false;
}

bool hl_datum_uses(HlData *values, HlDatum *value, const HlDatum *part)
{
    return uses(++values->visit, value, part);
}
