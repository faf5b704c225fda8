/* What the result of an expression goes on to change. */
#include "correlate/source/patterns/patterns.h"

/* Whether each iteration has an element of the array to itself. */
static bool is_own_element(const HlBody *body, const HlNode *store)
{
    int64_t offset;
    bool holds = false;
    for (uint32_t i = 1; store->kind == HL_NODE_INDEX && i < store->count; i++)
        holds |= hl_body_offset(body, store->children[i], &offset);
    HL_EACH_IN (const HlOccurrence, part, body->parts)
        holds = holds && (part->node->kind != HL_NODE_INDEX || part->node->type.rank ||
                          hl_access_root(part->node)->variable != hl_access_root(store)->variable ||
                          hl_node_equal(part->node, store));
    return holds;
}

static bool reads_any(const HlBody *body, const HlNode *node, const HlNode *origin,
                      const GPtrArray *stores)
{
    if (node == origin)
        return true;
    HL_EACH (const HlNode, store, stores)
        if (node->variable && node->variable == hl_access_root(store)->variable &&
            (node->tokens.begin > store->tokens.end || !is_own_element(body, store)))
            return true;
    for (uint32_t i = 0; i < node->count; i++)
        if (reads_any(body, node->children[i], origin, stores))
            return true;
    return false;
}

/* The expressions that decide whether a part is evaluated count as its operands. */
static bool rests_on(const HlBody *body, const HlNode *node, const HlNode *origin,
                     const GPtrArray *stores)
{
    for (uint32_t i = 0; i < node->count; i++)
        if (reads_any(body, node->children[i], origin, stores))
            return true;
    for (const HlNode *parent; (parent = hl_body_at(body, node)->parent); node = parent) {
        const HlNode *test = hl_child(parent, parent->kind == HL_NODE_LOOP);
        if (parent->kind >= HL_NODE_IF && parent->kind <= HL_NODE_LOOP && test != node &&
            reads_any(body, test, origin, stores))
            return true;
    }
    return false;
}

bool hl_feeds_itself(const HlBody *body, const HlNode *operation)
{
    g_autoptr(GPtrArray) changed = g_ptr_array_new();
    for (guint known = G_MAXUINT; known != changed->len;) {
        known = changed->len;
        HL_EACH (const HlNode, store, body->stores)
            if (!g_ptr_array_find(changed, store, NULL) &&
                rests_on(body, hl_body_parent(body, store), operation, changed))
                g_ptr_array_add(changed, (void *)store);
    }
    return body->has_effects || rests_on(body, operation, NULL, changed);
}

/* Whether one subscript is the same in both, and moves with the counter. */
static bool belong_to_one_iteration(const HlBody *body, const HlNode *a, const HlNode *b)
{
    for (; a->count && a->count == b->count; a = hl_child(a, 0), b = hl_child(b, 0))
        for (uint32_t i = 1; i < a->count; i++)
            if (hl_node_equal(a->children[i], b->children[i]) &&
                hl_node_names(a->children[i], body->header.counter))
                return true;
    return false;
}

const char *hl_array_carried_around_inner_loop(const HlBody *body)
{
    HL_EACH (const HlNode, store, body->stores) {
        if (!body->header.counter || store->kind != HL_NODE_INDEX ||
            hl_body_at(body, store)->in_inner_loop || !hl_node_names(store, body->header.counter))
            continue;
        HL_EACH_IN (const HlOccurrence, part, body->parts)
            if (part->in_inner_loop && part->node->kind == HL_NODE_INDEX &&
                part->node->type.rank == store->type.rank &&
                hl_body_spares(body, store, part->node) == HL_VARIANT &&
                !belong_to_one_iteration(body, store, part->node))
                return hl_body_name(body, hl_child(store, 0));
    }
    return NULL;
}

/* Whether only one of the two runs, as they are in the two arms of an `if`. */
static bool are_alternatives(const HlBody *body, const HlNode *a, const HlNode *b)
{
    for (const HlNode *node = a; node; node = hl_body_at(body, node)->parent)
        if (node->kind == HL_NODE_IF && node->count > 2 && hl_node_holds(node->children[1], a) &&
            hl_node_holds(node->children[2], b))
            return true;
    return false;
}

/* The longest path from the element to one of the body's stores, given those to the stores before
 * it. A path that does not exist has no operations. */
static HlPathLength path_to_store(const HlBody *body, const char *element, guint at,
                                  const HlPathLength *earlier)
{
    const HlNode *store = body->stores->pdata[at], *update = hl_body_parent(body, store);
    HlPathLength longest = {0};
    HL_EACH_IN (const HlOccurrence, part, body->parts) {
        const HlNode *read = part->node;
        if (!hl_node_holds(update, read) || (read == store && hl_node_is_assignment(update)))
            continue;
        HlPathLength path = {0};
        for (guint i = 0; i < at; i++)
            if (hl_node_equal(body->stores->pdata[i], read) &&
                !are_alternatives(body, body->stores->pdata[i], read))
                path = earlier[i];
        if (!path.operations && !(hl_node_is_access(read) && hl_body_is_named(body, read, element)))
            continue;
        for (const HlNode *node = read; node != update;) {
            node = hl_body_at(body, node)->parent;
            path.operations += hl_word_among(node->text, " + - * / += -= *= /= ");
            path.divisions +=
                hl_word_among(node->text, " / /= ") && node->type.base == HL_BASE_FLOAT;
        }
        longest = path.operations > longest.operations ? path : longest;
    }
    return longest;
}

HlPathLength hl_path_from(const HlBody *body, const char *element)
{
    enum {
        MOST_STORES = 64
    };
    const HlNode *array = NULL;
    HL_EACH_IN (const HlOccurrence, part, body->parts)
        if (hl_node_is_access(part->node) && hl_body_is_named(body, part->node, element))
            array = hl_access_root(part->node);
    HlPathLength paths[MOST_STORES], longest = {0};
    for (guint i = 0; i < MIN(body->stores->len, MOST_STORES); i++) {
        paths[i] = path_to_store(body, element, i, paths);
        if (array && hl_node_equal(hl_access_root(body->stores->pdata[i]), array) &&
            paths[i].operations > longest.operations)
            longest = paths[i];
    }
    return longest;
}
