/* How each access moves through memory: not at all, consecutively, in strides, or by data. */
#include "correlate/source/facts/walk.h"
#include "correlate/source/parse/build.h"

#define MAX_GROUP 64

HlValue *hl_walk_stride(HlWalk *walk, HlValue *index)
{
    if (hl_value_varies(walk->values, index) & ~(uint32_t)HL_VARIES_COUNTER)
        return NULL;
    return hl_value_slope(walk->values, index, walk->values->iteration);
}

static HlValue *last_element(HlValue *place)
{
    while (place->kind == HL_VALUE_FIELD)
        place = place->left;
    return place;
}

/* The subscript or pointer in a place's address that is itself loaded anew in each iteration. */
static HlValue *loaded_part(HlWalk *walk, HlValue *place)
{
    for (; hl_value_is_part(place); place = place->left) {
        if (place->kind != HL_VALUE_ELEMENT)
            continue;
        HlValue *base = place->left;
        if (hl_value_varies(walk->values, place->right) & HL_VARIES_LOADED)
            return place->right;
        const bool is_pointer = base->is_dereferenced ||
                                (base->kind == HL_VALUE_FIELD && hl_value_type(base).is_pointer);
        if (is_pointer && hl_value_is_part(base) &&
            (hl_place_moves(walk->values, base) & HL_VARIES_COUNTER))
            return base;
    }
    return NULL;
}

static const char *index_name(HlWalk *walk, const HlAccess *access, const HlValue *index)
{
    if (index->node)
        return hl_walk_spell(walk, index->node);
    for (uint32_t i = 0; i < index->count; i++)
        if (index->terms[i].value->node &&
            (hl_value_varies(walk->values, index->terms[i].value) & HL_VARIES_LOADED))
            return hl_walk_spell(walk, index->terms[i].value->node);
    const HlNode *node = access->node;
    return hl_walk_spell(walk, node->count ? node->children[node->count - 1] : node);
}

static void note_indirect(HlWalk *walk, const HlAccess *access, const HlValue *index)
{
    hl_walk_note(walk, access->node,
                 (HlSourceFact){.kind = HL_SOURCE_FACT_INDIRECT,
                                .name = hl_walk_spell(walk, access->node),
                                .other = index_name(walk, access, index),
                                .is_store = access->stored,
                                .is_update = access->stored && access->place->is_read &&
                                             (hl_value_mentions(access->stored, access->place) ||
                                              hl_value_mentions(access->guard, access->place))});
}

/* Whether every subscript moves evenly; `across` tells if one before the last moves at all. */
static bool is_regular(HlWalk *walk, HlValue *element, bool *across)
{
    HlValue *place = element;
    for (; hl_value_is_part(place); place = place->left) {
        if (place->kind != HL_VALUE_ELEMENT)
            continue;
        const HlValue *stride = hl_walk_stride(walk, place->right);
        if (!stride)
            return false;
        *across |= place != element && !hl_value_is(stride, 0);
    }
    return !hl_value_varies(walk->values, place);
}

/* A bit for each offset from `element`, modulo `size`, that the loop accesses in the same row. */
static uint64_t group_of(HlWalk *walk, const HlValue *element, int64_t size)
{
    uint64_t group = 0;
    HL_EACH_ACCESS (access, walk) {
        HlValue *other = last_element(access->place);
        if (other->kind != HL_VALUE_ELEMENT || other->left != element->left)
            continue;
        const HlValue *gap = hl_value_add(walk->values, other->right, -1, element->right);
        if (hl_value_is_number(gap))
            group |= UINT64_C(1) << ((gap->constant % size + size) % size);
    }
    return group;
}

/* 0 if the file does not declare the record. */
static guint member_count(const HlWalk *walk, const char *record)
{
    guint count = 0;
    for (const HlNameScope *scope = record ? hl_scope_record(walk->tree, record) : NULL; scope;
         scope = scope->base)
        for (const HlDeclared *symbol = scope->first; symbol; symbol = symbol->next)
            count += symbol->kind == HL_DECLARED_VARIABLE &&
                     symbol->variable.storage != HL_STORAGE_GLOBAL &&
                     symbol->variable.storage != HL_STORAGE_CONSTANT;
    return count;
}

static bool skips_fields(HlWalk *walk, const HlValue *element)
{
    g_autoptr(GHashTable) fields = g_hash_table_new(NULL, NULL);
    HL_EACH_ACCESS (access, walk) {
        const HlValue *place = access->place;
        if (place == element)
            return false;
        while (place->kind == HL_VALUE_FIELD && place->left != element)
            place = place->left;
        if (place->kind == HL_VALUE_FIELD)
            g_hash_table_add(fields, (char *)place->text);
    }
    const guint members = member_count(walk, hl_value_type(element).record);
    return members ? g_hash_table_size(fields) < members : g_hash_table_size(fields) == 1;
}

/* Whether a step of `outer` moves an element to a neighbour, while this loop's counter stands
 * still.
 */
static bool is_consecutive(HlWalk *walk, HlValue *element, HlValue *outer)
{
    HlValues *values = walk->values;
    int64_t drift = 0; /* iterations by which a step of `outer` shifts this loop's start */
    if (walk->counters->len == 1) {
        const HlCounter *own = &g_array_index(walk->counters, HlCounter, 0);
        HlValue *start = g_hash_table_lookup(walk->entries, own->place->variable);
        HlValue *shift = start ? hl_value_slope(values, start, outer) : NULL;
        if (hl_value_is_number(shift) && !hl_value_type(own->place).rank)
            hl_value_ratio(values, shift, own->step, &drift);
    }
    for (HlValue *place = element; hl_value_is_part(place); place = place->left) {
        if (place->kind != HL_VALUE_ELEMENT)
            continue;
        HlValue *slope = hl_value_slope(values, place->right, outer);
        const HlValue *step =
            slope ? hl_value_add(values, slope, -drift, hl_walk_stride(walk, place->right)) : NULL;
        if (!hl_value_is_number(step) || ABS(step->constant) != (place == element))
            return false;
    }
    return true;
}

/* Whether an outer loop sets a variable to its counter give or take, as in `jx = last - j`, before
 * this one starts. */
static bool follows_counter(const HlWalk *walk, const HlSourceLoop *outer, const char *name,
                            const char *counter)
{
    const GArray *tokens = walk->syntax->tokens;
    const uint32_t end = hl_loop_syntax(walk->loop)->whole.begin;
    bool follows = false;
    for (uint32_t at = hl_loop_syntax(outer)->body.begin; at < end; at++) {
        if (!hl_token_is(tokens, at, name) || !hl_token_is(tokens, at + 1, "="))
            continue;
        unsigned uses = 0;
        for (at += 2;
             hl_token(tokens, at)->kind == HL_TOKEN_WORD ||
             hl_token(tokens, at)->kind == HL_TOKEN_NUMBER || hl_token_among(tokens, at, " + - ");
             at++)
            uses += hl_token_is(tokens, at, counter) + 2U * hl_token_is(tokens, at, name);
        follows = uses == 1 &&
                  (hl_token(tokens, at)->kind == HL_TOKEN_END || hl_token_is(tokens, at, ";"));
    }
    return follows;
}

static bool is_consecutive_by_offset(HlWalk *walk, HlValue *element, const HlSourceLoop *outer,
                                     const char *counter)
{
    HlValue *index = element->right;
    for (uint32_t i = 0; i < MAX(index->count, 1); i++) {
        HlValue *term = index->count ? index->terms[i].value : index;
        if (term->variable && follows_counter(walk, outer, term->variable->name, counter) &&
            is_consecutive(walk, element, term))
            return true;
    }
    return false;
}

static const char *consecutive_counter(HlWalk *walk, HlValue *element, uint8_t *levels)
{
    for (const HlSourceLoop *outer = walk->loop->parent; outer; outer = outer->parent) {
        ++*levels;
        HlValue *counter = hl_walk_outer_counter(walk, outer);
        const char *name = hl_walk_counter_name(walk, outer);
        if (counter ? is_consecutive(walk, element, counter)
                    : name && is_consecutive_by_offset(walk, element, outer, name))
            return name;
    }
    return NULL;
}

static void note_maybe_strided(HlWalk *walk, const HlAccess *access, HlValue *array)
{
    while (array->kind == HL_VALUE_ELEMENT)
        array = array->left;
    if (hl_value_type(array).maybe_strided)
        hl_walk_note(walk, access->node,
                     (HlSourceFact){.kind = HL_SOURCE_FACT_MAYBE_STRIDED,
                                    .name = hl_walk_array_name(walk, access)});
}

static void note_stride(HlWalk *walk, const HlAccess *access, HlValue *element, bool across)
{
    const HlValue *stride = hl_walk_stride(walk, element->right);
    const int64_t step = !across && hl_value_is_number(stride) ? stride->constant : 0;
    const int64_t size = ABS(step);
    if (size && size < MAX_GROUP && group_of(walk, element, size) == (UINT64_C(1) << size) - 1 &&
        (element == access->place || !skips_fields(walk, element))) {
        note_maybe_strided(walk, access, element);
        return;
    }
    /* a[i][0], a[i][1] and a[i][2] may well be all of a row */
    if (across && hl_value_is_number(element->right) && group_of(walk, element, MAX_GROUP) != 1)
        return;
    const bool is_field = element != access->place;
    uint8_t levels = 0;
    const char *counter = size == 1 ? NULL : consecutive_counter(walk, element, &levels);
    hl_walk_note(walk, access->node,
                 (HlSourceFact){.kind = HL_SOURCE_FACT_STRIDED,
                                .name = hl_walk_spell(walk, access->node),
                                .other = counter,
                                .levels = levels,
                                .amount = is_field ? 0 : step,
                                .is_store = access->stored});
}

void hl_find_strides(HlWalk *walk)
{
    HL_EACH_ACCESS (access, walk) {
        HlValue *element = last_element(access->place);
        if (element->kind != HL_VALUE_ELEMENT || !hl_place_moves(walk->values, access->place))
            continue;
        if (access->stored && hl_value_varies(walk->values, access->guard) &&
            !g_hash_table_contains(walk->path.certain, access->place))
            hl_walk_note(walk, access->node,
                         (HlSourceFact){.kind = HL_SOURCE_FACT_CONDITIONAL_STORE,
                                        .name = hl_walk_array_name(walk, access)});
        const HlValue *index = loaded_part(walk, access->place);
        bool across = false;
        if (index)
            note_indirect(walk, access, index);
        else if (!is_regular(walk, element, &across))
            hl_walk_doubt(walk);
        else if (!access->is_control || !access->type.rank)
            note_stride(walk, access, element, across);
    }
}
