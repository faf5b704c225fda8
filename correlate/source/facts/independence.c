/* Proves that iterations may run in any order. aliases.c and dependences.c say what is likely to
 * have stopped the compiler; here, whatever is not shown counts against. */
#include "correlate/source/facts/idioms.h"
#include "correlate/source/facts/walk.h"

#define MAX_OVERLAPS 1024

static bool leads_elsewhere(HlType type)
{
    return type.is_pointer || type.is_container || type.is_reference;
}

HlValue *hl_place_base(HlValue *place)
{
    while (hl_value_is_part(place)) {
        place = place->left;
        if (place->is_dereferenced || leads_elsewhere(hl_value_type(place)))
            break;
    }
    return place;
}

static const HlVariable *variable_of(const HlValue *base)
{
    return (base->kind == HL_VALUE_INITIAL ? base->left : base)->variable;
}

/* Memory that no other name of an object stands for: a declared one, or a fresh allocation. */
static bool is_object(const HlWalk *walk, const HlValue *base, const HlValue *place)
{
    const HlVariable *variable = variable_of(base);
    if (!variable || variable->type.is_reference || variable->storage == HL_STORAGE_MEMBER)
        return false;
    if (variable->type.is_container) /* a view owns nothing */
        return variable->type_name && strstr(variable->type_name, "vector <");
    return !variable->type.is_pointer || place == base || hl_walk_is_allocated(walk, variable);
}

/* A pointer that the function was given, and so not derived from any other of its names. */
static bool is_argument(const HlWalk *walk, const HlValue *base)
{
    const HlVariable *variable = variable_of(base);
    return variable && variable->storage == HL_STORAGE_PARAMETER &&
           !hl_walk_is_reassigned(walk, variable);
}

static bool excludes(const HlWalk *walk, HlValue *place, HlValue *other)
{
    const HlValue *base = hl_place_base(place), *rival = hl_place_base(other);
    const HlVariable *variable = variable_of(base);
    if (is_object(walk, base, place))
        return variable->is_constant_array || is_object(walk, rival, other) ||
               (variable->storage == HL_STORAGE_LOCAL && is_argument(walk, rival));
    const HlVariable *root = hl_place_root(other);
    return variable && variable->type.is_restrict && root && root != variable &&
           (is_object(walk, rival, other) || hl_value_type(rival).is_restrict ||
            root->storage == HL_STORAGE_MEMBER ||
            (root->storage == HL_STORAGE_PARAMETER && !hl_walk_is_reassigned(walk, root)));
}

/* Whether a Fortran place is reached through a pointer, or is a dummy that may be a target too. */
static bool may_be_associated(const HlValue *place)
{
    for (; hl_value_is_part(place); place = place->left)
        if (hl_value_type(place).is_pointer)
            return true;
    const HlVariable *root = place->variable;
    return !root || root->type.is_pointer ||
           (root->type.is_target && root->storage == HL_STORAGE_PARAMETER);
}

static bool are_apart(const HlWalk *walk, HlValue *a, HlValue *b)
{
    if (hl_walk_is_fortran(walk))
        return !may_be_associated(a) && !may_be_associated(b);
    return excludes(walk, a, b) || excludes(walk, b, a);
}

static bool may_pun(const HlWalk *walk)
{
    return hl_source_idiom(walk->source, HL_IDIOM_TYPE_PUN);
}

static bool is_plain_number(HlType type)
{
    return !type.rank && type.size > 1 &&
           (type.base == HL_BASE_INTEGER || type.base == HL_BASE_FLOAT);
}

static bool types_differ(const HlWalk *walk, const HlAccess *a, const HlAccess *b)
{
    if (hl_walk_is_fortran(walk) || may_pun(walk) ||
        hl_value_applies(hl_place_base(a->place), "cast") ||
        hl_value_applies(hl_place_base(b->place), "cast"))
        return false;
    if (is_plain_number(a->type) && is_plain_number(b->type))
        return a->type.base != b->type.base || a->type.size != b->type.size;
    return (is_plain_number(a->type) && b->type.rank) || (is_plain_number(b->type) && a->type.rank);
}

static void add_overlap(HlWalk *walk, const HlAccess *store, const HlAccess *other)
{
    const HlOverlap overlap = {hl_walk_array_name(walk, store), hl_walk_array_name(walk, other),
                               types_differ(walk, store, other), false};
    GArray *all = walk->facts->overlaps;
    HL_EACH_IN (HlOverlap, known, all) {
        if ((known->stored == overlap.stored && known->other == overlap.other) ||
            known_at + 1 == MAX_OVERLAPS) {
            known->types_differ &= overlap.types_differ;
            return;
        }
    }
    g_array_append_val(all, overlap);
}

static const char *first_field(const HlValue *place, const HlValue *base)
{
    const char *name = NULL;
    for (; place != base; place = place->left)
        name = place->kind == HL_VALUE_FIELD ? place->text : name;
    return name;
}

/* Notes what may overlap, and returns false where two accesses to one object cannot be compared. */
static bool sort_pair(HlWalk *walk, const HlAccess *store, const HlAccess *other)
{
    const HlValue *base = hl_place_base(store->place);
    if (base != hl_place_base(other->place) || (other->place == base) != (store->place == base)) {
        if (!are_apart(walk, store->place, other->place))
            add_overlap(walk, store, other);
        return true;
    }
    const char *a = first_field(store->place, base), *b = first_field(other->place, base);
    return hl_places_match(store->place, other->place) ||
           (a && b && a != b && store->type.base && other->type.base && !may_pun(walk));
}

/* Whether each iteration stores to another element. */
static bool moves_on(HlWalk *walk, const HlAccess *store)
{
    const HlValue *base = hl_place_base(store->place);
    bool by_constant = false, by_variable = false;
    for (HlValue *place = store->place; place != base; place = place->left) {
        const HlValue *stride = place->right ? hl_walk_stride(walk, place->right) : NULL;
        by_constant |= hl_value_is_number(stride) && stride->constant;
        by_variable |= stride && !hl_value_is_number(stride);
    }
    if (by_variable && !by_constant)
        walk->facts->step = hl_walk_spell(walk, store->node);
    return by_constant || by_variable;
}

static bool has_plain_names(const HlWalk *walk, const HlNode *node)
{
    const HlType type = node->variable ? node->variable->type : (HlType){0};
    bool holds =
        !type.shares_storage && !(hl_walk_is_fortran(walk) && type.is_pointer && !type.rank);
    for (uint32_t i = 0; i < node->count && holds; i++)
        holds = has_plain_names(walk, node->children[i]);
    return holds;
}

/* OpenMP counts the iterations in the counter's type, where C compares in the common one. */
static bool is_canonical(const HlWalk *walk)
{
    HlLoopHeader header;
    if (walk->loop->kind == HL_SOURCE_RANGE_FOR)
        return true;
    if (walk->loop->kind == HL_SOURCE_DO &&
        hl_token_is(walk->syntax->tokens, hl_loop_syntax(walk->loop)->init.begin + 1, "="))
        header.counter = hl_child(hl_child(walk->root, 0), 0)->variable;
    else if (!hl_syntax_is_for(hl_loop_syntax(walk->loop)) || !hl_loop_header(walk->root, &header))
        return false;
    if (!header.counter)
        return false;
    walk->facts->counter_is_live = hl_walk_is_live_after(walk, header.counter);
    if (walk->loop->kind == HL_SOURCE_DO || header.counter->type.rank)
        return true;
    const HlType own = header.counter->type, bound = header.bound->type;
    int64_t start;
    return bound.base == HL_BASE_INTEGER &&
           (own.is_unsigned || !bound.is_unsigned || bound.size < own.size ||
            (hl_build_fold(header.start, &start) && start >= 0));
}

/* A counter that wraps around comes back to the same elements. */
static bool may_wrap(const HlWalk *walk)
{
    for (guint i = 0; i < walk->counters->len; i++) {
        const HlType type = hl_value_type(g_array_index(walk->counters, HlCounter, i).place);
        if (!type.rank && (type.base != HL_BASE_INTEGER || (type.size && type.size < 4)))
            return true;
    }
    for (guint i = 0; i < walk->facts->list->len; i++)
        if (g_array_index(walk->facts->list, HlSourceFact, i).kind == HL_SOURCE_FACT_MAY_WRAP)
            return true;
    return false;
}

void hl_find_independence(HlWalk *walk)
{
    HlSourceFacts *facts = walk->facts;
    walk->is_ordinary = facts->complete && facts->counted && !walk->has_effects &&
                        !walk->is_inexact && !may_wrap(walk) && has_plain_names(walk, walk->root);
    facts->is_canonical = is_canonical(walk);
    bool independent = true;
    HL_EACH_ACCESS (store, walk) {
        facts->stores |= store->stored != NULL;
        if (!store->stored)
            continue;
        HlValue *base = hl_place_base(store->place);
        walk->is_ordinary &= base == store->place || !hl_value_varies(walk->values, base);
        const bool moves = moves_on(walk, store);
        independent &= moves;
        facts->may_collide |=
            !moves && hl_place_moves(walk->values, store->place) == HL_VARIES_COUNTER;
        if (!walk->is_ordinary)
            continue;
        HL_EACH_ACCESS (other, walk) {
            if (other->place == store->place)
                continue;
            walk->is_ordinary &= sort_pair(walk, store, other);
            if (base == hl_place_base(other->place) && hl_places_match(store->place, other->place))
                independent &= hl_walk_never_crosses(walk, store->place, other->place);
        }
    }
    facts->independent = walk->is_ordinary && independent;
}
