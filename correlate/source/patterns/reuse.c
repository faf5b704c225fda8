/* Which loop around a walk goes through the same elements again. */
#include "correlate/source/patterns/patterns.h"

enum {
    DEEPEST_DEFINITION = 4,
};

/* The assignment that a use of a variable sees on every path, where there are several. */
static const HlNode *reaching_definition(const HlBody *body, const HlNode *use)
{
    for (const HlNode *node = use, *parent; (parent = hl_body_at(body, node)->parent);
         node = parent) {
        if (parent->kind == HL_NODE_LOOP && hl_node_assigns(parent, use->variable))
            return NULL;
        const HlNode *last = NULL;
        for (uint32_t i = 0; parent->kind == HL_NODE_BLOCK && parent->children[i] != node; i++)
            last = hl_node_assigns(parent->children[i], use->variable) ? parent->children[i] : last;
        if (last)
            return hl_child(last, 0)->variable == use->variable ? last : NULL;
    }
    return NULL;
}

/* Whether each iteration of `around` gives an expression the same values, or some of them. Without
 * `reads_same`, it is enough that it reads the same places. */
static bool repeats(const HlBody *around, const HlNode *node, bool reads_same, unsigned depth)
{
    /* A call may well be there to change the data. */
    const HlInvariance least =
        reads_same && around->has_effects ? HL_INVARIANT : HL_INVARIANT_IF_APART;
    if (hl_body_invariance(around, node) >= least)
        return true;
    if (reads_same && node->kind != HL_NODE_NAME && hl_node_is_access(node) &&
        hl_body_keeps(around, node) < least)
        return false;
    if (node->kind != HL_NODE_NAME) {
        for (uint32_t i = 0; i < node->count; i++)
            if (!repeats(around, node->children[i], reads_same, depth))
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
            return loop != around->root && (repeats(around, header.start, reads_same, depth + 1) ||
                                            repeats(around, header.bound, reads_same, depth + 1));
    const HlNode *definition =
        hl_body_definition(around, node->variable) ?: reaching_definition(around, node);
    return definition && hl_node_is_assignment(definition) &&
           repeats(around, hl_child(definition, 1), reads_same, depth + 1);
}

static bool is_repeated(const HlBody *around, const HlNode *access, bool reads_same)
{
    /* Each tree has nodes of its own. */
    HL_EACH_IN (const HlOccurrence, part, around->parts)
        if (part->node->kind == access->kind && part->node->tokens.begin == access->tokens.begin &&
            part->node->tokens.end == access->tokens.end)
            return repeats(around, part->node, reads_same, 0);
    return false;
}

bool hl_is_walked_again(const HlBody *around, const HlNode *access)
{
    return is_repeated(around, access, false);
}

bool hl_is_computed_again(const HlBody *around, const HlNode *node)
{
    return is_repeated(around, node, true);
}

bool hl_starts_anew(const HlBody *body, const char *name)
{
    g_autoptr(HlBody) around = hl_body_around(body, body->root->loop->parent);
    for (guint i = 0; around && i < around->stores->len; i++) {
        const HlNode *store = around->stores->pdata[i], *statement = hl_body_parent(around, store);
        if (hl_body_is_named(around, store, name) && hl_node_is_assignment(statement) &&
            !hl_body_at(around, store)->in_inner_loop && store->variable &&
            !hl_node_names(hl_child(statement, 1), store->variable))
            return true;
    }
    return false;
}
