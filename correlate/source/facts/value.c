#include "correlate/source/facts/value.h"

#define MAX_DEPTH 200
#define MAX_FACTOR (INT64_C(1) << 40) /* past it, numbers stay symbolic and cannot overflow */
#define MAX_EXPANDED_DEPTH 8

static guint hash(gconstpointer item)
{
    const HlValue *value = item;
    const void *parts[] = {value->text, value->variable, value->left, value->right, value->test};
    uint64_t sum = (uint64_t)value->constant * 31 + value->kind;
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
        sum = sum * 1000003 + (uintptr_t)parts[i];
    for (uint32_t i = 0; i < value->count; i++)
        sum = (sum * 1000003 + value->terms[i].value->id) * 31 + (uint64_t)value->terms[i].factor;
    return (guint)(sum ^ sum >> 32);
}

static gboolean equal(gconstpointer first, gconstpointer second)
{
    const HlValue *a = first, *b = second;
    return a->kind == b->kind && a->text == b->text && a->variable == b->variable &&
           a->left == b->left && a->right == b->right && a->test == b->test &&
           a->constant == b->constant && a->count == b->count &&
           (!a->count || memcmp(a->terms, b->terms, a->count * sizeof(HlTerm)) == 0);
}

static void free_value(void *value)
{
    g_free(((HlValue *)value)->terms);
    g_free(value);
}

void hl_values_init(HlValues *values)
{
    *values = (HlValues){.all = g_hash_table_new_full(hash, equal, free_value, NULL), .epoch = 1};
    values->iteration = hl_value_unary(values, HL_VALUE_ITERATION, NULL);
}

void hl_values_clear(HlValues *values)
{
    g_hash_table_unref(values->all);
}

/* Some may be NULL. */
static uint32_t operand_count(const HlValue *value)
{
    return value->kind == HL_VALUE_SUM ? value->count : 3;
}

static HlValue *operand(const HlValue *value, uint32_t at)
{
    if (value->kind == HL_VALUE_SUM)
        return value->terms[at].value;
    return at == 0 ? value->left : at == 1 ? value->right : value->test;
}

HlValue *hl_value_make(HlValues *values, HlValue shape)
{
    HlValue *value = g_hash_table_lookup(values->all, &shape);
    if (value)
        return value;
    for (uint32_t i = 0; i < operand_count(&shape); i++)
        if (operand(&shape, i))
            shape.depth = MAX(shape.depth, operand(&shape, i)->depth + 1);
    if (shape.depth > MAX_DEPTH) {
        values->overflowed = true;
        return hl_value_unknown(values);
    }
    shape.id = g_hash_table_size(values->all);
    shape.terms = g_memdup2(shape.terms, shape.count * sizeof(HlTerm));
    value = g_memdup2(&shape, sizeof shape);
    g_hash_table_add(values->all, value);
    return value;
}

HlValue *hl_value_number(HlValues *values, int64_t number)
{
    const bool small = number > -MAX_FACTOR && number < MAX_FACTOR;
    return hl_value_make(values, (HlValue){.kind = small ? HL_VALUE_SUM : HL_VALUE_OPERATION,
                                           .text = small ? NULL : hl_intern("number"),
                                           .constant = number});
}

HlValue *hl_value_unknown(HlValues *values)
{
    return hl_value_make(
        values, (HlValue){.kind = HL_VALUE_UNKNOWN, .constant = g_hash_table_size(values->all)});
}

HlValue *hl_value_unary(HlValues *values, HlValueKind kind, HlValue *left)
{
    return hl_value_make(values, (HlValue){.kind = kind, .left = left});
}

HlValue *hl_value_operation(HlValues *values, const char *text, HlValue *left, HlValue *right)
{
    return hl_value_make(values, (HlValue){.kind = HL_VALUE_OPERATION,
                                           .text = hl_intern(text),
                                           .left = left,
                                           .right = right});
}

static bool accumulate(int64_t *total, int64_t a, int64_t b)
{
    int64_t product;
    return !__builtin_mul_overflow(a, b, &product) &&
           !__builtin_add_overflow(*total, product, total) && *total > -MAX_FACTOR &&
           *total < MAX_FACTOR;
}

static bool add_to(HlValue *sum, int64_t factor, HlValue *value)
{
    if (value->kind == HL_VALUE_SUM) {
        for (uint32_t i = 0; i < value->count; i++) {
            int64_t scaled = 0;
            if (!accumulate(&scaled, factor, value->terms[i].factor) ||
                !add_to(sum, scaled, value->terms[i].value))
                return false;
        }
        return accumulate(&sum->constant, factor, value->constant);
    }
    uint32_t at = 0;
    while (at < sum->count && sum->terms[at].value->id < value->id)
        at++;
    HlTerm *term = &sum->terms[at];
    if (at == sum->count || term->value != value) {
        if (sum->count == HL_MAX_TERMS)
            return false;
        memmove(term + 1, term, (sum->count++ - at) * sizeof *term);
        *term = (HlTerm){0, value};
    }
    if (!accumulate(&term->factor, factor, 1))
        return false;
    if (!term->factor)
        memmove(term, term + 1, (--sum->count - at) * sizeof *term);
    return true;
}

HlValue *hl_value_add(HlValues *values, HlValue *a, int64_t factor, HlValue *b)
{
    HlTerm terms[HL_MAX_TERMS];
    HlValue sum = {.kind = HL_VALUE_SUM, .terms = terms};
    if (!add_to(&sum, 1, a) || !add_to(&sum, factor, b)) {
        if (factor != 1)
            b = hl_value_operation(values, "scale", hl_value_number(values, factor), b);
        return hl_value_operation(values, "+", a, b);
    }
    if (sum.count == 1 && terms[0].factor == 1 && !sum.constant)
        return terms[0].value;
    return hl_value_make(values, sum);
}

HlValue *hl_value_multiply(HlValues *values, HlValue *a, HlValue *b)
{
    if (hl_value_is_number(a))
        return hl_value_add(values, hl_value_number(values, 0), a->constant, b);
    if (hl_value_is_number(b))
        return hl_value_multiply(values, b, a);
    return hl_value_operation(values, "*", a->id < b->id ? a : b, a->id < b->id ? b : a);
}

static const char *extremum(const HlValue *test, const HlValue *yes, const HlValue *no)
{
    const bool less = hl_value_applies(test, "<") || hl_value_applies(test, "<=");
    if (!less && !hl_value_applies(test, ">") && !hl_value_applies(test, ">="))
        return NULL;
    if (test->left == yes && test->right == no)
        return less ? "min" : "max";
    if (test->left == no && test->right == yes)
        return less ? "max" : "min";
    return NULL;
}

HlValue *hl_value_choice(HlValues *values, HlValue *test, HlValue *yes, HlValue *no)
{
    if (yes == no || hl_value_is_number(test))
        return hl_value_is(test, 0) ? no : yes;
    if (hl_value_applies(test, "!"))
        return hl_value_choice(values, test->left, no, yes);
    if (extremum(test, yes, no))
        return hl_value_operation(values, extremum(test, yes, no), yes, no);
    if (hl_value_applies(test, "&&") && extremum(test->right, yes, no))
        return hl_value_choice(values, test->left, hl_value_choice(values, test->right, yes, no),
                               no);
    if (hl_value_applies(test, "&&") && extremum(test->left, yes, no))
        return hl_value_choice(values, test->right, hl_value_choice(values, test->left, yes, no),
                               no);
    return hl_value_make(
        values, (HlValue){.kind = HL_VALUE_CHOICE, .test = test, .left = yes, .right = no});
}

/* Of two expanded values. Each product is a chain of its factors in the order of their ids. */
static HlValue *distribute(HlValues *values, HlValue *a, HlValue *b)
{
    if (a->kind == HL_VALUE_SUM) {
        HlValue *sum = hl_value_multiply(values, hl_value_number(values, a->constant), b);
        for (uint32_t i = 0; i < a->count; i++)
            sum = hl_value_add(values, sum, a->terms[i].factor,
                               distribute(values, a->terms[i].value, b));
        return sum;
    }
    if (b->kind == HL_VALUE_SUM)
        return distribute(values, b, a);
    if (hl_value_applies(a, "*"))
        return distribute(values, a->left, distribute(values, a->right, b));
    if (!hl_value_applies(b, "*"))
        return hl_value_multiply(values, a, b);
    if (a->id <= b->left->id)
        return hl_value_operation(values, "*", a, b);
    return hl_value_operation(values, "*", b->left, distribute(values, a, b->right));
}

static HlValue *expand(HlValues *values, HlValue *value, int depth)
{
    if (depth > MAX_EXPANDED_DEPTH)
        return hl_value_operation(values, "()", value, NULL);
    if (hl_value_applies(value, "*"))
        return distribute(values, expand(values, value->left, depth + 1),
                          expand(values, value->right, depth + 1));
    if (value->kind != HL_VALUE_SUM)
        return value;
    HlValue *sum = hl_value_number(values, value->constant);
    for (uint32_t i = 0; i < value->count; i++)
        sum = hl_value_add(values, sum, value->terms[i].factor,
                           expand(values, value->terms[i].value, depth + 1));
    return sum;
}

HlValue *hl_value_expand(HlValues *values, HlValue *value)
{
    return expand(values, value, 0);
}

HlValue *hl_value_slope(HlValues *values, HlValue *value, HlValue *along)
{
    if (value == along || !hl_value_mentions(value, along))
        return hl_value_number(values, value == along);
    if (hl_value_applies(value, "*")) {
        const bool in_left = hl_value_mentions(value->left, along);
        HlValue *other = in_left ? value->right : value->left;
        if (hl_value_mentions(other, along))
            return NULL;
        HlValue *slope = hl_value_slope(values, in_left ? value->left : value->right, along);
        return slope ? distribute(values, slope, other) : NULL;
    }
    if (value->kind != HL_VALUE_SUM)
        return NULL;
    HlValue *sum = hl_value_number(values, 0);
    for (uint32_t i = 0; sum && i < value->count; i++) {
        HlValue *slope = hl_value_slope(values, value->terms[i].value, along);
        sum = slope ? hl_value_add(values, sum, value->terms[i].factor, slope) : NULL;
    }
    return sum;
}

static int64_t leading_factor(const HlValue *value)
{
    return value->kind != HL_VALUE_SUM ? 1
           : value->count              ? value->terms[0].factor
                                       : value->constant;
}

bool hl_value_ratio(HlValues *values, HlValue *a, HlValue *b, int64_t *ratio)
{
    *ratio = leading_factor(b) ? leading_factor(a) / leading_factor(b) : 0;
    return hl_value_is(hl_value_add(values, a, -*ratio, b), 0);
}

static bool search(HlValue *value, const HlValue *part, GHashTable **seen)
{
    if (!value || value->depth <= part->depth)
        return value == part;
    if (value->depth > 4) { /* below that, a second visit is cheaper than the table */
        *seen = *seen ? *seen : g_hash_table_new(NULL, NULL);
        if (!g_hash_table_add(*seen, value))
            return false;
    }
    for (uint32_t i = 0; i < operand_count(value); i++)
        if (search(operand(value, i), part, seen))
            return true;
    return false;
}

bool hl_value_mentions(HlValue *value, const HlValue *part)
{
    g_autoptr(GHashTable) seen = NULL;
    return search(value, part, &seen);
}

static void refresh(HlValues *values, HlValue *value)
{
    if (value->epoch == values->epoch)
        return;
    value->epoch = values->epoch;
    value->varies = 0;
    value->carried = value->bit;
    if (value->kind == HL_VALUE_INITIAL)
        return;
    if (value->kind == HL_VALUE_ADDRESS) {
        value->varies = hl_place_moves(values, value->left);
        value->carried = hl_value_carried(values, value->left) & ~value->left->bit;
        return;
    }
    for (uint32_t i = 0; i < operand_count(value); i++) {
        value->varies |= hl_value_varies(values, operand(value, i));
        value->carried |= hl_value_carried(values, operand(value, i));
    }
    if (hl_value_is_part(value) && value->varies)
        value->varies |= HL_VARIES_LOADED;
    else if (value->is_written || value->kind == HL_VALUE_UNKNOWN ||
             (value->variable && value->variable->storage == HL_STORAGE_INNER))
        value->varies |= HL_VARIES_CARRIED;
    else if (value->kind == HL_VALUE_ITERATION)
        value->varies |= HL_VARIES_COUNTER;
    else if (value->kind == HL_VALUE_CALL)
        value->varies |= HL_VARIES_CALLED;
}

uint32_t hl_value_varies(HlValues *values, HlValue *value)
{
    if (!value)
        return 0;
    refresh(values, value);
    return value->varies;
}

uint64_t hl_value_carried(HlValues *values, HlValue *value)
{
    if (!value)
        return 0;
    refresh(values, value);
    return value->carried;
}

uint32_t hl_place_moves(HlValues *values, HlValue *place)
{
    if (place->kind == HL_VALUE_FIELD)
        return hl_place_moves(values, place->left);
    if (place->kind == HL_VALUE_ELEMENT)
        return hl_value_varies(values, place->left) | hl_value_varies(values, place->right);
    return place->kind == HL_VALUE_VARIABLE ? 0 : hl_value_varies(values, place);
}

const HlVariable *hl_place_root(const HlValue *place)
{
    while (hl_value_is_part(place) || place->kind == HL_VALUE_INITIAL)
        place = place->left;
    return place->variable;
}

HlType hl_value_type(const HlValue *value)
{
    if (value->kind == HL_VALUE_INITIAL)
        return hl_value_type(value->left);
    return value->variable ? value->variable->type : value->node ? value->node->type : (HlType){0};
}
