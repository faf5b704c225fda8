/* The loop within the loops around it: their counters, and whether it can swap with the nearest. */
#include "correlate/source/traits/walk.h"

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

static bool header_names(const HlWalk *walk, const HlSourceLoop *loop, const char *name)
{
    const HlTokenRange header = hl_loop_syntax(loop)->header;
    for (uint32_t at = header.begin; at < header.end; at++)
        if (hl_token_is(walk->syntax->tokens, at, name))
            return true;
    return false;
}

/* Swapping keeps the order of two accesses that are apart along one counter only. */
static bool keeps_order(HlWalk *walk, HlValue *a, HlValue *b, HlValue *outer)
{
    HlValues *values = walk->values;
    int differences = 0;
    for (; hl_value_is_part(a); a = a->left, b = b->left) {
        if (a->kind != HL_VALUE_ELEMENT)
            continue;
        HlValue *inner_step = hl_walk_stride(walk, a->right);
        HlValue *outer_step =
            outer ? hl_value_slope(values, a->right, outer) : hl_value_number(values, 0);
        if (!inner_step || !outer_step)
            return false;
        const bool has_both = !hl_value_is(inner_step, 0) && !hl_value_is(outer_step, 0);
        if (has_both && hl_value_is_number(inner_step) && hl_value_is_number(outer_step) &&
            ABS(inner_step->constant) == ABS(outer_step->constant))
            return false;
        HlValue *gap = hl_value_add(values, a->right, -1, b->right);
        int64_t ratio;
        if (!hl_value_ratio(values, gap, inner_step, &ratio) &&
            !hl_value_ratio(values, gap, outer_step, &ratio))
            return false;
        differences += !hl_value_is(gap, 0);
    }
    return differences <= 1;
}

static bool accesses_allow_swap(HlWalk *walk)
{
    HlValue *outer = hl_walk_outer_counter(walk, walk->loop->parent);
    HL_EACH_ACCESS (store, walk) {
        if (!store->stored)
            continue;
        HL_EACH_ACCESS (other, walk)
            if (hl_places_match(store->place, other->place) &&
                !keeps_order(walk, store->place, other->place, outer))
                return false;
    }
    return true;
}

void hl_find_interchange(HlWalk *walk)
{
    const HlSourceLoop *outer = walk->loop->parent;
    HlTraits *traits = walk->traits;
    if (!outer)
        return;
    const HlTokenRange body = hl_loop_syntax(outer)->body, own = hl_loop_syntax(walk->loop)->whole;
    traits->perfectly_nested = is_only_punctuation(walk->syntax->tokens, body.begin, own.begin) &&
                               is_only_punctuation(walk->syntax->tokens, own.end, body.end);
    const char *name = counter_name(walk, outer);
    traits->may_interchange = traits->perfectly_nested && name && traits->counted &&
                              traits->counter && traits->complete && !walk->has_effects &&
                              walk->counters->len == 1 && !header_names(walk, walk->loop, name) &&
                              !header_names(walk, outer, traits->counter) &&
                              accesses_allow_swap(walk);
}
