/* Elements that one iteration stores and another one reads or stores. */
#include "correlate/source/facts/walk.h"

/* From the weakest to the strongest: the subscript that says most decides. */
typedef enum {
    ALWAYS,    /* the same element in all iterations */
    POSSIBLE,  /* at a distance of unknown sign */
    IRREGULAR, /* the subscripts are not understood */
    AT_DISTANCE,
    NEVER,
} Meeting;

typedef struct {
    Meeting meeting;
    int64_t distance; /* how many iterations after the store the other access comes */
    bool is_unsure;   /* another subscript may tell the two apart */
} Dependence;

bool hl_places_match(const HlValue *a, const HlValue *b)
{
    for (; hl_value_is_part(a) && a->kind == b->kind && a->text == b->text; a = a->left)
        b = b->left;
    return a == b;
}

/* a[i * n + j] and a[k * n + j], with j below n, are in different rows or at the same element. */
static bool is_whole_rows(HlWalk *walk, HlValue *gap, int64_t *rest)
{
    HlValue *length = walk->span;
    if (length && length->kind == HL_VALUE_SUM)
        length = length->count == 1 && length->constant <= 0 && length->terms[0].factor == 1
                     ? length->terms[0].value
                     : NULL;
    HlValue *rows = length ? hl_value_slope(walk->values, gap, length) : NULL;
    if (!rows)
        return false;
    HlValue *offset =
        hl_value_add(walk->values, gap, -1,
                     hl_value_expand(walk->values, hl_value_multiply(walk->values, rows, length)));
    *rest = hl_value_is_number(rows) ? 0 : offset->constant;
    return hl_value_is_number(offset);
}

static Dependence at_equal_strides(HlWalk *walk, HlValue *gap, HlValue *stride)
{
    int64_t distance;
    if (hl_value_is(stride, 0))
        return (Dependence){hl_value_is_number(gap) && gap->constant ? NEVER : ALWAYS, 0,
                            !hl_value_is_number(gap)};
    if (hl_value_ratio(walk->values, gap, stride, &distance)) {
        const bool too_far = walk->facts->trips && ABS(distance) >= walk->facts->trips;
        return (Dependence){too_far ? NEVER : AT_DISTANCE, distance, false};
    }
    if (!hl_value_is_number(stride))
        return (Dependence){.meeting = IRREGULAR};
    if (hl_value_is_number(gap) || (is_whole_rows(walk, gap, &distance) && !distance))
        return (Dependence){.meeting = NEVER};
    return (Dependence){.meeting = POSSIBLE};
}

/* Whether a subscript that starts `gap` before a fixed one never gets to it. */
static bool passes_by(HlWalk *walk, HlValue *gap, HlValue *stride)
{
    int64_t when;
    if (hl_value_ratio(walk->values, gap, stride, &when))
        return when < 0 || (walk->facts->trips && when >= walk->facts->trips);
    if (!walk->span || !hl_value_is_number(stride))
        return false;
    HlValue *beyond = hl_value_add(walk->values, gap, -stride->constant, walk->span);
    return hl_value_is_number(beyond) &&
           (!beyond->constant || (beyond->constant > 0) == (stride->constant > 0));
}

static HlValue *first_index(HlWalk *walk, HlValue *index, HlValue *stride)
{
    HlValues *values = walk->values;
    return hl_value_add(
        values, index, -1,
        hl_value_expand(values, hl_value_multiply(values, stride, values->iteration)));
}

static Dependence compare_subscripts(HlWalk *walk, HlValue *stored, HlValue *other)
{
    HlValues *values = walk->values;
    HlValue *a = hl_walk_stride(walk, stored), *b = hl_walk_stride(walk, other);
    if (!a || !b)
        return (Dependence){.meeting = IRREGULAR};
    HlValue *from = first_index(walk, stored, a), *to = first_index(walk, other, b);
    HlValue *gap = hl_value_add(values, from, -1, to);
    if (a == b)
        return at_equal_strides(walk, gap, a);
    if ((hl_value_is(a, 0) && passes_by(walk, gap, b)) ||
        (hl_value_is(b, 0) && passes_by(walk, hl_value_add(values, to, -1, from), a)))
        return (Dependence){.meeting = NEVER};
    return (Dependence){.meeting = POSSIBLE};
}

static Dependence compare(HlWalk *walk, HlValue *stored, HlValue *other)
{
    Dependence all = {ALWAYS, 0, false};
    for (; hl_value_is_part(stored); stored = stored->left, other = other->left) {
        if (stored->kind != HL_VALUE_ELEMENT)
            continue;
        const Dependence one = compare_subscripts(walk, stored->right, other->right);
        all.is_unsure |= one.is_unsure || one.meeting == POSSIBLE || one.meeting == IRREGULAR;
        if (one.meeting == AT_DISTANCE && all.meeting == AT_DISTANCE &&
            one.distance != all.distance)
            all.meeting = NEVER;
        if (one.meeting > all.meeting) {
            all.meeting = one.meeting;
            all.distance = one.distance;
        }
    }
    if (hl_value_varies(walk->values, stored)) /* the array itself changes */
        all.meeting = IRREGULAR;
    return all;
}

bool hl_walk_never_crosses(HlWalk *walk, HlValue *stored, HlValue *other)
{
    const Dependence found = compare(walk, stored, other);
    return found.meeting == NEVER || (found.meeting == AT_DISTANCE && !found.distance);
}

/* A load after the store still closes a cycle if a scalar brings it to the next store. */
static bool feeds_back(HlWalk *walk, const HlAccess *load, const HlAccess *store)
{
    const uint64_t carried = hl_value_carried(walk->values, store->stored);
    HL_EACH (HlValue, place, walk->written)
        if ((place->bit & carried) &&
            hl_value_mentions(g_hash_table_lookup(walk->path.held, place), load->place))
            return true;
    return false;
}

static void judge(HlWalk *walk, const HlAccess *store, const HlAccess *other)
{
    const Dependence found = compare(walk, store->place, other->place);
    if (found.meeting == NEVER || (found.meeting == AT_DISTANCE && !found.distance) ||
        (found.meeting == ALWAYS && !found.is_unsure))
        return;
    HlSourceFact fact = {.kind = HL_SOURCE_FACT_MAYBE_DEPENDENT};
    if (found.meeting == AT_DISTANCE) {
        const bool keeps_order = (found.distance > 0) == (store < other);
        if (keeps_order && (found.distance < 0 || other->stored || !feeds_back(walk, other, store)))
            return;
        if (found.distance > 0 && !found.is_unsure)
            fact = (HlSourceFact){.kind = HL_SOURCE_FACT_RECURRENCE, .amount = found.distance};
    }
    if (other->stored || found.distance < 0 || found.meeting == IRREGULAR ||
        found.meeting == ALWAYS) {
        hl_walk_doubt(walk);
        return;
    }
    fact.name = hl_walk_spell(walk, other->node);
    fact.other = hl_walk_spell(walk, store->node);
    hl_walk_note(walk, other->node, fact);
}

/* Whether one is a field of the other, as with a record that is copied whole. */
static bool is_within(const HlValue *part, const HlValue *whole)
{
    while (part->kind == HL_VALUE_FIELD) {
        part = part->left;
        if (hl_places_match(part, whole))
            return part != whole;
    }
    return false;
}

void hl_find_dependences(HlWalk *walk)
{
    /* These read all of their right side before they store. */
    if (walk->loop->kind == HL_SOURCE_ARRAY ||
        hl_token_is(walk->syntax->tokens, hl_loop_syntax(walk->loop)->keyword, "forall"))
        return;
    HL_EACH_ACCESS (store, walk) {
        if (!store->stored)
            continue;
        HL_EACH_ACCESS (other, walk) {
            if (other->place == store->place || other->is_forwarded)
                continue;
            if (hl_places_match(store->place, other->place))
                judge(walk, store, other);
            else if (is_within(store->place, other->place) || is_within(other->place, store->place))
                hl_walk_doubt(walk);
        }
    }
}
