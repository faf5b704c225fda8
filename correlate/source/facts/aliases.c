/* Stores that the language allows to change something else that the loop accesses. */
#include "correlate/source/facts/walk.h"

typedef enum {
    APART,   /* restrict, or in Fortran anything but a pointer */
    PRIVATE, /* an array or allocation of this function */
    NAMED,   /* any other declared object, which only a pointer can overlap */
    POINTED,
    UNKNOWN,
} Reach;

/* The array, pointer or variable that a place belongs to. */
static const HlValue *holder_of(const HlValue *place, bool *is_indexed)
{
    for (;; place = place->left) {
        const HlType type = hl_value_type(place);
        const bool leads_away =
            type.is_pointer || type.is_container || (place->kind == HL_VALUE_FIELD && !type.rank);
        if (hl_value_is_part(place) ? *is_indexed && leads_away : place->kind != HL_VALUE_INITIAL)
            return place;
        *is_indexed |= place->kind == HL_VALUE_ELEMENT;
    }
}

static bool is_spelled_restrict(const HlNode *node)
{
    do
        node = hl_child(node, 0);
    while (node->count &&
           (!node->type.is_pointer || node->kind == HL_NODE_STEP || node->kind == HL_NODE_BINARY));
    return node->type.is_restrict;
}

/* An allocator of the program's own is nearly always inlined, down to its malloc. */
static bool comes_from_wrapper(const HlWalk *walk, const HlVariable *pointer)
{
    const GArray *tokens = walk->syntax->tokens;
    if (!hl_token_is(tokens, pointer->token, pointer->name) ||
        !hl_token_is(tokens, pointer->token + 1, "="))
        return false;
    for (uint32_t at = pointer->token + 2;
         hl_token(tokens, at)->kind != HL_TOKEN_END && !hl_token_among(tokens, at, " ; , ");
         at = hl_token_skip(tokens, at))
        if (g_str_has_suffix(hl_token(tokens, at)->text, "alloc") &&
            hl_token_among(tokens, at + 1, " ( < "))
            return !hl_walk_is_reassigned(walk, pointer);
    return false;
}

static Reach reach_of(const HlWalk *walk, const HlAccess *access, const HlValue **holder)
{
    bool is_indexed = false;
    *holder = holder_of(access->place, &is_indexed);
    const HlVariable *variable = (*holder)->variable;
    const HlType type = hl_value_type(*holder);
    if (hl_walk_is_fortran(walk))
        return type.is_pointer ? POINTED : APART;
    if (is_indexed && (type.is_restrict || (variable && variable->is_constant_array) ||
                       is_spelled_restrict(access->node)))
        return APART;
    if (is_indexed && !type.rank)
        return UNKNOWN;
    if (!variable)
        return hl_value_is_part(*holder) || hl_value_applies(*holder, "cast") ? POINTED : UNKNOWN;
    if (type.is_reference)
        return POINTED;
    if (!is_indexed)
        return variable->storage == HL_STORAGE_MEMBER || hl_walk_escapes(walk, variable) ? NAMED
                                                                                         : APART;
    if (variable->storage == HL_STORAGE_LOCAL &&
        (!type.is_pointer || hl_walk_is_allocated(walk, variable) ||
         comes_from_wrapper(walk, variable)))
        return PRIVATE;
    return type.is_pointer || type.is_container || variable->storage == HL_STORAGE_PARAMETER
               ? POINTED
               : NAMED;
}

static bool can_restrict(const HlWalk *walk, const HlValue *holder, const char *name)
{
    const HlVariable *variable = holder->variable;
    return variable && variable->storage == HL_STORAGE_PARAMETER && variable->name == name &&
           variable->type.rank && !variable->type.is_container && !hl_walk_is_fortran(walk) &&
           !hl_walk_is_reassigned(walk, variable);
}

/* Fortran's array statements and accesses have the rank of a whole array; C's have their own. */
static bool is_address(const HlWalk *walk, HlType type)
{
    return type.rank && !hl_walk_is_fortran(walk);
}

static bool is_byte(const HlWalk *walk, HlType type)
{
    return !type.rank && type.base == HL_BASE_INTEGER && type.size == 1 &&
           !hl_walk_is_fortran(walk);
}

static bool types_overlap(HlWalk *walk, HlType a, HlType b)
{
    if (is_byte(walk, a) || is_byte(walk, b))
        return true;
    if (is_address(walk, a) || is_address(walk, b))
        return a.rank == b.rank && a.base == b.base && a.is_pointer && b.is_pointer;
    if (a.base != b.base && (a.base == HL_BASE_UNKNOWN || b.base == HL_BASE_UNKNOWN))
        hl_walk_doubt(walk);
    return a.base == b.base && a.size == b.size && a.record == b.record;
}

/* Different members of one type of record never overlap. */
static bool are_other_fields(const HlValue *a, const HlValue *b)
{
    return a->kind == HL_VALUE_FIELD && b->kind == HL_VALUE_FIELD && a->text != b->text;
}

typedef struct {
    const HlAccess *access;
    const HlValue *holder;
    Reach reach;
    const char *name;
    bool can_restrict;
} Target;

static bool names_local_memory(const HlNode *node)
{
    const HlVariable *variable = node->variable;
    bool found = node->kind == HL_NODE_UNKNOWN ||
                 (variable && variable->storage <= HL_STORAGE_LOCAL &&
                  (variable->type.rank || variable->type.base != HL_BASE_INTEGER));
    for (uint32_t i = 0; i < node->count && !found; i++)
        found = names_local_memory(node->children[i]);
    return found;
}

/* Whether a local pointer keeps a value that comes from no array or pointer of its function. */
static bool points_outside(const HlWalk *walk, const HlVariable *pointer)
{
    return pointer->initializer && !names_local_memory(pointer->initializer) &&
           !hl_walk_is_reassigned(walk, pointer) && !hl_walk_escapes(walk, pointer) &&
           !g_hash_table_contains(walk->assigned, pointer);
}

static bool may_overlap(HlWalk *walk, const Target *a, const Target *b)
{
    if (a->reach == APART || b->reach == APART || (a->reach < POINTED && b->reach < POINTED) ||
        (hl_places_match(a->holder, b->holder) && b->access->place != b->holder) ||
        are_other_fields(a->access->place, b->access->place))
        return false;
    if (a->reach == PRIVATE || b->reach == PRIVATE) {
        const HlValue *pointer = a->reach == PRIVATE ? b->holder : a->holder;
        if (pointer->variable && pointer->variable->storage == HL_STORAGE_LOCAL &&
            !points_outside(walk, pointer->variable))
            hl_walk_doubt(walk);
        return false;
    }
    if (!types_overlap(walk, a->access->type, b->access->type))
        return false;
    if (a->reach == UNKNOWN || b->reach == UNKNOWN)
        hl_walk_doubt(walk);
    return a->reach != UNKNOWN && b->reach != UNKNOWN;
}

static void note_pair(HlWalk *walk, const Target *store, const Target *other)
{
    const HlAccess *access = other->access;
    const bool moves = hl_place_moves(walk->values, access->place);
    if (access->is_control && !moves && !access->stored &&
        (access->type.rank || !g_ptr_array_find(walk->written, access->place, NULL))) {
        hl_walk_note(walk, access->node,
                     (HlSourceFact){.kind = HL_SOURCE_FACT_BOUND_MAY_CHANGE,
                                    .name = hl_walk_spell(walk, access->node),
                                    .other = hl_walk_spell(walk, store->access->node)});
        return;
    }
    if ((access->stored && other < store) || is_address(walk, access->type) > moves)
        return;
    hl_walk_note(walk, store->access->node,
                 (HlSourceFact){.kind = HL_SOURCE_FACT_MAY_ALIAS,
                                .name = store->name,
                                .other = other->name,
                                .is_parameter = store->can_restrict && other->can_restrict});
}

void hl_find_aliases(HlWalk *walk)
{
    g_autofree Target *targets = g_new(Target, walk->accesses->len + 1);
    Target *end = targets;
    HL_EACH_ACCESS (access, walk) {
        end->access = access;
        end->reach = reach_of(walk, access, &end->holder);
        const bool is_array =
            hl_place_moves(walk->values, access->place) || access->place->kind == HL_VALUE_ELEMENT;
        end->name = is_array ? hl_walk_array_name(walk, access) : hl_walk_spell(walk, access->node);
        end->can_restrict = can_restrict(walk, end->holder, end->name);
        end++;
    }
    for (const Target *store = targets; store < end; store++) {
        if (!store->access->stored || store->access->place->variable)
            continue;
        for (const Target *other = targets; other < end; other++)
            if (other->access->place != store->access->place && may_overlap(walk, store, other))
                note_pair(walk, store, other);
    }
}
