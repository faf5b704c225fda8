/* Scalars and fixed cells that one iteration hands to the next. */
#include "correlate/source/facts/walk.h"

#define MAX_CARRIED 64

/* Besides an operator, the outcomes of `fold`; NULL if the value is no reduction. */
static const char KEPT[] = "kept", REPLACED[] = "replaced";

typedef struct {
    HlValue *place, *next;
    uint64_t needs; /* the carried places that `next` rests on, over any number of iterations */
} Carried;

static bool rests_on(HlWalk *walk, HlValue *value, const HlValue *place)
{
    return hl_value_carried(walk->values, value) & place->bit;
}

static const char *combine(const char *a, const char *b)
{
    if (!a || !b)
        return NULL;
    return a == KEPT ? b : b == KEPT || strcmp(a, b) == 0 ? a : NULL;
}

/* The only operand that rests on `place`, or NULL. */
static HlValue *running_operand(HlWalk *walk, HlValue *value, HlValue *place, int64_t *factor)
{
    HlTerm pair[] = {{1, value->left}, {1, value->right}};
    const HlTerm *terms = value->kind == HL_VALUE_SUM ? value->terms : pair, *found = NULL;
    for (uint32_t i = 0; i < (value->kind == HL_VALUE_SUM ? value->count : 2); i++) {
        if (!rests_on(walk, terms[i].value, place))
            continue;
        if (found)
            return NULL;
        found = &terms[i];
    }
    *factor = found ? found->factor : 0;
    return found ? found->value : NULL;
}

static const char *fold(HlWalk *walk, HlValue *value, HlValue *place);

static const char *fold_operands(HlWalk *walk, HlValue *value, HlValue *place)
{
    if (value->kind == HL_VALUE_CHOICE)
        return rests_on(walk, value->test, place)
                   ? NULL
                   : combine(fold(walk, value->left, place), fold(walk, value->right, place));
    int64_t factor;
    HlValue *running = running_operand(walk, value, place, &factor);
    if (!running)
        return NULL;
    const char *operation = NULL;
    if (value->kind == HL_VALUE_SUM)
        operation = factor == 1 ? "+" : value->count == 1 && !value->constant ? "*" : NULL;
    else if (value->kind == HL_VALUE_OPERATION &&
             hl_word_among(value->text, " + * & | ^ && || min max "))
        operation = value->text;
    return combine(operation, fold(walk, running, place));
}

/* The one operator by which `value` comes from `place`. */
static const char *fold(HlWalk *walk, HlValue *value, HlValue *place)
{
    if (value == place || !rests_on(walk, value, place))
        return value == place ? KEPT : REPLACED;
    if (value->visit != walk->values->visit) {
        value->memo = fold_operands(walk, value, place);
        value->visit = walk->values->visit;
    }
    return value->memo;
}

/* Whether it is loaded from where `place` leads. A table that data index too is a state machine. */
static bool is_link(HlWalk *walk, HlValue *value, HlValue *place, int choices)
{
    int64_t factor;
    if (value->kind == HL_VALUE_CHOICE)
        return choices && (is_link(walk, value->left, place, choices - 1) ||
                           is_link(walk, value->right, place, choices - 1));
    if (value->kind == HL_VALUE_SUM || hl_value_applies(value, "cast")) {
        HlValue *running = running_operand(walk, value, place, &factor);
        return running && is_link(walk, running, place, choices);
    }
    return hl_value_is_part(value) && value != place && rests_on(walk, value, place) &&
           (hl_value_type(place).rank || value->kind == HL_VALUE_FIELD ||
            !(hl_value_varies(walk->values, value) & HL_VARIES_COUNTER));
}

/* Whether each path adds a fixed amount. */
static bool has_fixed_steps(HlWalk *walk, HlValue *value, HlValue *place)
{
    if (value == place || value->visit == walk->values->visit)
        return true;
    value->visit = walk->values->visit;
    if (value->kind == HL_VALUE_CHOICE)
        return has_fixed_steps(walk, value->left, place) &&
               has_fixed_steps(walk, value->right, place);
    for (uint32_t i = 0; i < value->count; i++) {
        HlValue *term = value->terms[i].value;
        const bool is_test =
            term->kind == HL_VALUE_OPERATION && hl_word_among(term->text, " < <= > >= == != ! ");
        if (!is_test && hl_value_varies(walk->values, term) &&
            (value->terms[i].factor != 1 || !has_fixed_steps(walk, term, place)))
            return false;
    }
    return value->kind == HL_VALUE_SUM;
}

static const HlNode *find_update(HlWalk *walk, const HlNode *node, const HlValue *place)
{
    const HlNode *target = hl_child(node, 0);
    if ((node->kind == HL_NODE_ASSIGN || node->kind == HL_NODE_STEP) &&
        (place->variable ? target->variable == place->variable
                         : target->kind == place->node->kind &&
                               hl_walk_spell(walk, target) == hl_walk_spell(walk, place->node)))
        return node;
    const HlNode *found = NULL;
    for (uint32_t i = node == walk->root; i < node->count && !found; i++)
        found = find_update(walk, node->children[i], place);
    return found;
}

/* The carried places whose running value goes to memory, a call or an exit. */
static uint64_t find_used(HlWalk *walk, uint64_t *in_addresses)
{
    HlValues *values = walk->values;
    uint64_t used = 0;
    HL_EACH (HlValue, value, walk->used)
        used |= hl_value_carried(values, value);
    HL_EACH_ACCESS (access, walk) {
        if (!hl_place_moves(values, access->place))
            continue;
        *in_addresses |= hl_value_carried(values, access->place);
        if (access->stored)
            used |=
                hl_value_carried(values, access->stored) | hl_value_carried(values, access->guard);
    }
    return used | *in_addresses;
}

static bool is_in_memory(const HlValue *place)
{
    const HlVariable *variable = place->variable;
    return !variable || variable->type.is_reference || variable->storage == HL_STORAGE_MEMBER ||
           variable->storage == HL_STORAGE_GLOBAL;
}

static void classify(HlWalk *walk, const Carried *carried, bool is_used, bool is_index)
{
    HlValue *place = carried->place;
    const HlType type = hl_value_type(place);
    const HlNode *update = find_update(walk, walk->root, place);
    const char *name = hl_walk_spell(walk, update ? hl_child(update, 0) : place->node);
    HlSourceFact fact = {
        .kind = HL_SOURCE_FACT_RECURRENCE, .name = name, .other = name, .amount = 1};
    walk->values->visit++;
    const char *operation = fold(walk, carried->next, place);
    walk->values->visit++;
    const bool is_direct = rests_on(walk, carried->next, place);
    if (operation == KEPT)
        return;
    if (operation == REPLACED && is_direct && (!is_used || walk->has_jumps)) {
        if (update && !walk->has_jumps)
            hl_walk_note(walk, update,
                         (HlSourceFact){.kind = HL_SOURCE_FACT_LAST_VALUE, .name = name});
        hl_walk_doubt(walk);
        walk->has_effects = true;
        return;
    }
    const HlRegrouping regrouping = operation && operation != REPLACED && update
                                        ? hl_walk_regrouping(walk, hl_child(update, 0), operation)
                                        : HL_REGROUPING_UNKNOWN;
    walk->is_inexact |= regrouping != HL_REGROUPING_EXACT;
    if (update && is_link(walk, carried->next, place, 4)) {
        fact = (HlSourceFact){.kind = HL_SOURCE_FACT_POINTER_CHASE,
                              .name = hl_walk_spell(walk, update)};
    } else if (operation && operation != REPLACED && !is_used &&
               regrouping != HL_REGROUPING_WRONG) {
        fact = (HlSourceFact){.kind = HL_SOURCE_FACT_REDUCTION,
                              .name = name,
                              .other = operation,
                              .is_float = hl_type_is_float(type),
                              .is_integer = type.base == HL_BASE_INTEGER,
                              .in_memory = is_in_memory(place)};
    } else if (is_index && !hl_type_is_float(type) && has_fixed_steps(walk, carried->next, place) &&
               (!operation || *operation == '+') && carried->next->count != 1) {
        fact = (HlSourceFact){.kind = HL_SOURCE_FACT_CONDITIONAL_STEP, .name = name};
    }
    walk->has_effects |= fact.kind != HL_SOURCE_FACT_REDUCTION;
    hl_walk_note(walk, update ? update : place->node, fact);
}

static bool is_counter(const HlWalk *walk, const HlValue *place)
{
    for (guint i = 0; i < walk->counters->len; i++)
        if (g_array_index(walk->counters, HlCounter, i).place == place)
            return true;
    return false;
}

/* The walk does not follow an inner loop, which may set each element before it is read. */
static bool is_set_in_inner_loop(const HlNode *node, const HlVariable *array, bool is_inner)
{
    const HlNode *target = hl_child(node, 0);
    while (target->kind == HL_NODE_INDEX)
        target = hl_child(target, 0);
    bool found = is_inner && node->kind == HL_NODE_ASSIGN && hl_node_says(node, "=") && array &&
                 target->variable == array;
    for (uint32_t i = 0; i < node->count && !found; i++)
        found =
            is_set_in_inner_loop(node->children[i], array, is_inner || node->kind == HL_NODE_LOOP);
    return found;
}

/* So may a call that is given the whole array or record. */
static bool is_passed_whole(const HlWalk *walk, const HlNode *node, const HlVariable *variable)
{
    const bool may_store =
        node->kind == HL_NODE_CALL && !hl_call_is_pure(node, hl_walk_is_fortran(walk));
    for (uint32_t i = 0; i < node->count; i++) {
        const HlNode *child = node->children[i];
        if ((may_store && i &&
             (child->kind == HL_NODE_ADDRESS ? hl_child(child, 0) : child)->variable == variable) ||
            is_passed_whole(walk, child, variable))
            return true;
    }
    return false;
}

static uint32_t collect(HlWalk *walk, Carried *all)
{
    uint32_t count = 0;
    HL_EACH (HlValue, place, walk->written) {
        const HlVariable *root = hl_place_root(place);
        HlValue *next = g_hash_table_lookup(walk->path.held, place);
        if (!next || !place->is_read || (root && root->storage == HL_STORAGE_INNER) ||
            hl_place_moves(walk->values, place) || is_counter(walk, place))
            continue;
        if (!place->variable && is_set_in_inner_loop(hl_child(walk->root, 3), root, false))
            continue;
        if (root && (!place->variable || root->type.base == HL_BASE_RECORD) &&
            !root->type.is_pointer && is_passed_whole(walk, hl_child(walk->root, 3), root))
            continue;
        if (count == MAX_CARRIED) {
            hl_walk_doubt(walk);
            break;
        }
        place->bit = UINT64_C(1) << count;
        all[count++] = (Carried){place, next, 0};
    }
    walk->values->epoch++;
    for (uint32_t i = 0; i < count; i++)
        all[i].needs = hl_value_carried(walk->values, all[i].next);
    for (uint32_t via = 0; via < count; via++)
        for (uint32_t i = 0; i < count; i++)
            if (all[i].needs & all[via].place->bit)
                all[i].needs |= all[via].needs;
    return count;
}

void hl_find_carried(HlWalk *walk)
{
    if (walk->loop->kind == HL_SOURCE_ARRAY || walk->path.has_left)
        return;
    Carried all[MAX_CARRIED];
    const uint32_t count = collect(walk, all);
    uint64_t in_addresses = 0, used = find_used(walk, &in_addresses);
    for (uint32_t i = 0; i < count; i++)
        used |= hl_value_carried(walk->values, all[i].next) & ~all[i].place->bit;
    for (uint32_t i = 0; i < count; i++) {
        const uint64_t bit = all[i].place->bit;
        if (all[i].needs & bit) {
            classify(walk, &all[i], used & bit, in_addresses & bit);
        } else if (used & bit) { /* a copy of the previous value: no chain, but `simd` breaks it */
            hl_walk_doubt(walk);
            walk->has_effects = true;
        }
    }
}
