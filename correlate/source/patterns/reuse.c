/* Which loop around a walk goes through the same elements again. */
#include "correlate/source/patterns/patterns.h"

enum {
    DEEPEST_DEFINITION = 4,
};

/* Whether each iteration of `around` gives an expression the same values, or some of them. */
static bool repeats(const HlBody *around, const HlNode *node, unsigned depth)
{
    if (hl_body_invariance(around, node))
        return true;
    if (node->kind != HL_NODE_NAME) {
        for (uint32_t i = 0; i < node->count; i++)
            if (!repeats(around, node->children[i], depth))
                return false;
        return hl_node_is_pure(node, around->is_fortran);
    }
    if (node->type.rank && !node->type.is_pointer)
        return true;
    if (!node->variable || depth == DEEPEST_DEFINITION)
        return false;
    HlLoopHeader header;
    for (const HlNode *loop = node; (loop = hl_body_at(around, loop)->parent);)
        if (loop->kind == HL_NODE_LOOP && hl_loop_header(loop, &header) &&
            header.counter == node->variable)
            return loop != around->root && (repeats(around, header.start, depth + 1) ||
                                            repeats(around, header.bound, depth + 1));
    const HlNode *definition = hl_body_definition(around, node->variable);
    return definition && hl_node_is_assignment(definition) &&
           repeats(around, hl_child(definition, 1), depth + 1);
}

bool hl_is_walked_again(const HlBody *around, const HlNode *access)
{
    /* Each tree has nodes of its own. */
    HL_EACH_IN (const HlOccurrence, part, around->parts)
        if (part->node->kind == access->kind && part->node->tokens.begin == access->tokens.begin &&
            part->node->tokens.end == access->tokens.end)
            return repeats(around, part->node, 0);
    return false;
}
