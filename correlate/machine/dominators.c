/* Depth-first search, and dominators by the Semi-NCA method. Neither recurses. */
#include "correlate/machine/graph.h"

static const uint32_t NONE = UINT32_MAX;

typedef struct {
    HlBlockOrder *search;
    uint32_t *next_edge; /* by number */
    uint32_t finished;
} Descent;

static uint32_t visit(HlBlockOrder *search, HlBlock *block, uint32_t parent, uint32_t root)
{
    uint32_t number = search->count++;
    search->number[block->index] = number;
    search->preorder[number] = block;
    search->parent[number] = parent;
    search->root[number] = root;
    return number;
}

static void descend(Descent *descent, HlBlock *start)
{
    HlBlockOrder *search = descent->search;
    if (search->number[start->index] != NONE)
        return;
    uint32_t root = visit(search, start, search->count, search->count);
    for (uint32_t at = root;;) {
        HlBlock *block = search->preorder[at];
        if (descent->next_edge[at] < block->successors->len) {
            HlBlock *next = block->successors->pdata[descent->next_edge[at]++];
            if (search->number[next->index] == NONE)
                at = visit(search, next, at, root);
            continue;
        }
        search->last[at] = search->count - 1;
        search->postorder[descent->finished++] = block;
        block->order = UINT32_MAX - descent->finished;
        if (at == root)
            return;
        at = search->parent[at];
    }
}

HlBlockOrder *hl_search_new(const HlCode *code, const HlBlock *entry)
{
    uint32_t count = code->blocks->len;
    HlBlockOrder *search = g_new(HlBlockOrder, 1);
    *search = (HlBlockOrder){.preorder = g_new0(HlBlock *, count),
                             .postorder = g_new0(HlBlock *, count),
                             .number = g_new0(uint32_t, count),
                             .parent = g_new0(uint32_t, count),
                             .root = g_new0(uint32_t, count),
                             .last = g_new0(uint32_t, count)};
    for (uint32_t i = 0; i < count; i++)
        search->number[i] = NONE;
    g_autofree uint32_t *next_edge = g_new0(uint32_t, count);
    Descent descent = {search, next_edge, 0};
    descend(&descent, code->blocks->pdata[entry->index]);
    HL_EACH (HlBlock, block, code->blocks)
        if (block->predecessors->len == 0)
            descend(&descent, block);
    HL_EACH (HlBlock, block, code->blocks)
        descend(&descent, block);
    return search;
}

void hl_search_free(HlBlockOrder *search)
{
    g_free(search->preorder);
    g_free(search->postorder);
    g_free(search->number);
    g_free(search->parent);
    g_free(search->root);
    g_free(search->last);
    g_free(search);
}

/* All by number. */
typedef struct {
    uint32_t semi, best, ancestor, dominator;
} Node;

/* The node with the least semidominator on the way up from one, in the forest linked so far. */
static uint32_t evaluate(Node *nodes, uint32_t start, uint32_t *trail)
{
    uint32_t length = 0;
    for (uint32_t at = start;
         nodes[at].ancestor != NONE && nodes[nodes[at].ancestor].ancestor != NONE;
         at = nodes[at].ancestor)
        trail[length++] = at;
    while (length > 0) {
        Node *node = &nodes[trail[--length]];
        const Node *above = &nodes[node->ancestor];
        if (nodes[above->best].semi < nodes[node->best].semi)
            node->best = above->best;
        node->ancestor = above->ancestor;
    }
    return nodes[start].best;
}

static void link_node(const HlBlockOrder *search, Node *nodes, uint32_t at, uint32_t *trail)
{
    Node *node = &nodes[at];
    HL_EACH (const HlBlock, before, search->preorder[at]->predecessors) {
        uint32_t from = search->number[before->index];
        if (search->root[from] != search->root[at])
            continue;
        uint32_t semi = nodes[evaluate(nodes, from, trail)].semi;
        node->semi = MIN(node->semi, semi);
    }
    node->ancestor = search->parent[at];
}

/* Numbers the dominator tree in preorder. A dominator comes before its blocks in the search. */
static void rank_blocks(const HlBlockOrder *search)
{
    g_autofree uint32_t *below = g_new0(uint32_t, search->count);
    for (uint32_t i = search->count; i-- > 0;) {
        const HlBlock *block = search->preorder[i];
        if (block->dominator)
            below[block->dominator->index] += below[block->index] + 1;
    }
    for (uint32_t i = 0; i < search->count; i++) {
        HlBlock *block = search->preorder[i];
        block->rank = i;
        if (block->dominator) {
            HlBlock *above = search->preorder[search->number[block->dominator->index]];
            block->rank = above->rank_end;
            above->rank_end += below[block->index] + 1;
        }
        block->rank_end = block->rank + 1;
    }
}

void hl_dominators_find(const HlBlockOrder *search)
{
    g_autofree Node *nodes = g_new0(Node, search->count);
    g_autofree uint32_t *trail = g_new(uint32_t, search->count);
    for (uint32_t i = 0; i < search->count; i++)
        nodes[i] = (Node){i, i, NONE, search->parent[i]};
    for (uint32_t i = search->count; i-- > 0;)
        if (search->root[i] != i)
            link_node(search, nodes, i, trail);
    for (uint32_t i = 0; i < search->count; i++) {
        if (search->root[i] == i)
            continue;
        while (nodes[i].dominator > nodes[i].semi)
            nodes[i].dominator = nodes[nodes[i].dominator].dominator;
        search->preorder[i]->dominator = search->preorder[nodes[i].dominator];
    }
    rank_blocks(search);
}

bool hl_block_dominates(const HlBlock *above, const HlBlock *below)
{
    return above->rank <= below->rank && below->rank < above->rank_end;
}
