/* The counters of the loops around a loop. */
#include "correlate/source/facts/walk.h"

const char *hl_walk_counter_name(const HlWalk *walk, const HlSourceLoop *loop)
{
    const HlLoopSyntax *syntax = hl_loop_syntax(loop);
    HlLoopHeader header;
    if (syntax->is_header_macro)
        return hl_loop_header(hl_tree_root(hl_tree_of(walk->source, loop)), &header)
                   ? header.counter->name
                   : NULL;
    const HlTokenRange range = loop->kind == HL_SOURCE_DO ? syntax->init : syntax->step;
    for (uint32_t at = range.begin; at < range.end; at++)
        if (hl_token(walk->syntax->tokens, at)->kind == HL_TOKEN_WORD)
            return hl_token(walk->syntax->tokens, at)->text;
    return NULL;
}

HlValue *hl_walk_outer_counter(HlWalk *walk, const HlSourceLoop *outer)
{
    const char *name = hl_walk_counter_name(walk, outer);
    GHashTableIter entries;
    void *key, *value;
    g_hash_table_iter_init(&entries, walk->entries);
    while (g_hash_table_iter_next(&entries, &key, &value))
        if (((HlValue *)value)->variable == key &&
            g_strcmp0(((const HlVariable *)key)->name, name) == 0)
            return value;
    return NULL;
}
