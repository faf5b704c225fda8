/* The loop within the loops around it: their counters, and whether it can swap with the nearest. */
#include "correlate/source/facts/walk.h"

static const char *counter_name(const HlWalk *walk, const HlSourceLoop *loop)
{
    const HlLoopSyntax *syntax = hl_loop_syntax(loop);
    const HlTokenRange range = loop->kind == HL_SOURCE_DO ? syntax->init : syntax->step;
    for (uint32_t at = range.begin; at < range.end; at++)
        if (hl_token(walk->syntax->tokens, at)->kind == HL_TOKEN_WORD)
            return hl_token(walk->syntax->tokens, at)->text;
    return NULL;
}

HlValue *hl_walk_outer_counter(HlWalk *walk, const HlSourceLoop *outer)
{
    const char *name = counter_name(walk, outer);
    GHashTableIter entries;
    void *key, *value;
    g_hash_table_iter_init(&entries, walk->entries);
    while (g_hash_table_iter_next(&entries, &key, &value))
        if (((HlValue *)value)->variable == key &&
            g_strcmp0(((const HlVariable *)key)->name, name) == 0)
            return value;
    return NULL;
}

static bool is_only_punctuation(const GArray *tokens, uint32_t begin, uint32_t end)
{
    for (uint32_t at = begin; at < end; at++)
        if (hl_token(tokens, at)->kind != HL_TOKEN_END && !hl_token_among(tokens, at, " { } ; "))
            return false;
    return true;
}

typedef struct {
    HlWalk *walk;
    HlLoopHeader header; /* of the enclosing loop */
    HlValue *counter;    /* its counter; NULL if this loop does not use it */
} Nest;

/* Whether the enclosing loop's counter takes values within a range of `length`. */
static bool outer_fits(const Nest *nest, const HlValue *length)
{
    const HlLoopHeader *header = &nest->header;
    int64_t start, bound;
    if (header->step < 1 || *header->relation == '>' || !hl_build_fold(header->start, &start) ||
        start < !strcmp(header->relation, "<="))
        return false;
    if (hl_build_fold(header->bound, &bound))
        return hl_value_is_number(length) && bound <= length->constant;
    return header->bound->variable && length->variable &&
           header->bound->variable->name == length->variable->name;
}

static bool inner_fits(const Nest *nest, HlValue *length)
{
    HlWalk *walk = nest->walk;
    const HlValue *excess = walk->span ? hl_value_add(walk->values, walk->span, -1, length) : NULL;
    return hl_value_is_number(excess) && excess->constant <= 0;
}

/* Whether two subscripts are equal only where one of the two counters is, or never. Swapping the
 * loops keeps the order of such accesses. */
static bool fixes_a_counter(const Nest *nest, HlValue *a, HlValue *b)
{
    HlValues *values = nest->walk->values;
    HlValue *inner = hl_walk_stride(nest->walk, a), *gap = hl_value_add(values, a, -1, b);
    HlValue *outer =
        nest->counter ? hl_value_slope(values, a, nest->counter) : hl_value_number(values, 0);
    if (!inner || !outer || hl_value_varies(values, outer))
        return false;
    if (hl_value_is(inner, 0) && hl_value_is(outer, 0))
        return hl_value_is_number(gap) && gap->constant;
    if (hl_value_is(inner, 0) || hl_value_is(outer, 0))
        return hl_value_is(gap, 0) && hl_value_is_number(inner) && hl_value_is_number(outer);
    int64_t rows; /* as in a[i * n + j], with j below n */
    return (hl_value_is(inner, 1) && inner_fits(nest, outer) &&
            hl_value_ratio(values, gap, outer, &rows)) ||
           (hl_value_is(outer, 1) && outer_fits(nest, inner) &&
            hl_value_ratio(values, gap, inner, &rows));
}

static bool keeps_order(const Nest *nest, HlValue *a, HlValue *b)
{
    for (const HlValue *base = hl_place_base(a); a != base; a = a->left, b = b->left)
        if (a->kind == HL_VALUE_ELEMENT && fixes_a_counter(nest, a->right, b->right))
            return true;
    return false;
}

static const HlSourceFact *reduction_into(const HlWalk *walk, const HlAccess *store)
{
    HL_EACH_IN (const HlSourceFact, fact, walk->facts->list)
        if (fact->kind == HL_SOURCE_FACT_REDUCTION &&
            fact->name == hl_walk_spell(walk, store->node))
            return fact;
    return NULL;
}

static bool accesses_allow_swap(const Nest *nest)
{
    HlWalk *walk = nest->walk;
    HL_EACH_ACCESS (store, walk) {
        HlValue *base = hl_place_base(store->place);
        if (!store->stored)
            continue;
        /* Rows that are reached through pointers may be the same row. */
        if (nest->counter && base != store->place && hl_value_mentions(base, nest->counter))
            return false;
        HL_EACH_ACCESS (other, walk) {
            if (hl_place_base(other->place) != base ||
                !hl_places_match(store->place, other->place) ||
                keeps_order(nest, store->place, other->place))
                continue;
            const HlSourceFact *sum =
                other->place == store->place ? reduction_into(walk, store) : NULL;
            if (!sum || (nest->counter && hl_value_mentions(store->place, nest->counter)))
                return false;
            walk->facts->swap_rounds |= !sum->is_integer;
        }
    }
    return true;
}

/* Made of numbers, and of variables that only the nest's own text could change, and does not. */
static bool is_fixed(const HlWalk *walk, const HlNode *node, const HlNode *nest)
{
    const bool is_arithmetic = node->kind == HL_NODE_NUMBER || node->kind == HL_NODE_BINARY ||
                               node->kind == HL_NODE_UNARY || node->kind == HL_NODE_CAST;
    bool holds = node->variable
                     ? !hl_node_assigns(nest, node->variable) &&
                           (hl_walk_is_fortran(walk) || !hl_walk_escapes(walk, node->variable))
                     : is_arithmetic;
    for (uint32_t i = 0; i < node->count && holds; i++)
        holds = is_fixed(walk, node->children[i], nest);
    return holds;
}

static bool is_rectangular(Nest *nest, const HlNode *outer)
{
    const HlNode *inner = hl_child(outer, 3);
    while (inner->kind == HL_NODE_BLOCK)
        inner = hl_child(inner, 0);
    HlLoopHeader own;
    return hl_loop_header(outer, &nest->header) && hl_loop_header(inner, &own) && own.step &&
           nest->header.step && is_fixed(nest->walk, nest->header.start, outer) &&
           is_fixed(nest->walk, nest->header.bound, outer) &&
           is_fixed(nest->walk, own.start, outer) && is_fixed(nest->walk, own.bound, outer);
}

void hl_find_interchange(HlWalk *walk)
{
    const HlSourceLoop *outer = walk->loop->parent;
    HlSourceFacts *facts = walk->facts;
    if (!outer)
        return;
    const HlTokenRange body = hl_loop_syntax(outer)->body, own = hl_loop_syntax(walk->loop)->whole;
    facts->perfectly_nested = is_only_punctuation(walk->syntax->tokens, body.begin, own.begin) &&
                              is_only_punctuation(walk->syntax->tokens, own.end, body.end);
    if (!facts->perfectly_nested || !walk->is_ordinary || walk->counters->len != 1)
        return;
    g_autoptr(HlTree) tree = hl_tree_parse(walk->source, outer);
    Nest nest = {.walk = walk, .counter = hl_walk_outer_counter(walk, outer)};
    facts->may_interchange =
        is_rectangular(&nest, hl_tree_root(tree)) && accesses_allow_swap(&nest);
    facts->outer_counter = facts->may_interchange ? nest.header.counter->name : NULL;
    HL_EACH_IN (const HlSourceFact, fact, facts->list)
        facts->swap_rounds |=
            fact->kind == HL_SOURCE_FACT_REDUCTION && !fact->in_memory && !fact->is_integer;
}
