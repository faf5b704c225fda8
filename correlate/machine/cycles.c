/* Havlak's loop nesting forest: natural loops, and cycles with several entries too. */
#include "ccff/base/limits.h"
#include "correlate/machine/graph.h"

static const uint32_t NONE = UINT32_MAX;

/* By a block's number in the search. */
typedef struct {
    uint32_t merged;   /* towards the header of the outermost loop found around it so far */
    uint32_t header;   /* of the loop around it; for a header, around its own loop */
    uint32_t seen_for; /* the last header whose search met it */
    bool heads;
    GPtrArray *entries; /* blocks that enter its loop other than at the header */
    HlCodeLoop *loop;
    uint32_t depth; /* of that loop */
} Node;

typedef struct {
    const HlCode *code;
    const HlBlockOrder *search;
    Node *nodes;
    GArray *body; /* numbers */
} Forest;

static uint32_t outermost(Node *nodes, uint32_t at)
{
    while (nodes[at].merged != at)
        at = nodes[at].merged = nodes[nodes[at].merged].merged;
    return at;
}

static bool is_below(const HlBlockOrder *search, uint32_t above, uint32_t at)
{
    return above <= at && at <= search->last[above];
}

/* Notes a block that leads into the body of a header's loop. */
static void reach(Forest *forest, uint32_t header, const HlBlock *block)
{
    const HlBlockOrder *search = forest->search;
    uint32_t at = outermost(forest->nodes, search->number[block->index]);
    if (at == header || search->root[at] != search->root[header] ||
        forest->nodes[at].seen_for == header)
        return;
    forest->nodes[at].seen_for = header;
    if (is_below(search, header, at)) {
        g_array_append_val(forest->body, at);
        return;
    }
    Node *node = &forest->nodes[header];
    node->entries = node->entries ?: g_ptr_array_new();
    g_ptr_array_add(node->entries, search->preorder[at]);
}

static void collapse(Forest *forest, uint32_t header)
{
    const HlBlockOrder *search = forest->search;
    Node *nodes = forest->nodes;
    g_array_set_size(forest->body, 0);
    HL_EACH (const HlBlock, before, search->preorder[header]->predecessors) {
        if (is_below(search, header, search->number[before->index])) {
            nodes[header].heads = true;
            reach(forest, header, before);
        }
    }
    for (guint i = 0; i < forest->body->len; i++) {
        uint32_t at = g_array_index(forest->body, uint32_t, i);
        HL_EACH (const HlBlock, before, search->preorder[at]->predecessors)
            reach(forest, header, before);
        g_autoptr(GPtrArray) entries = g_steal_pointer(&nodes[at].entries);
        for (guint k = 0; entries && k < entries->len; k++)
            reach(forest, header, entries->pdata[k]);
        nodes[at].header = nodes[at].merged = header;
    }
}

/* In a threaded interpreter each handler may jump to any other. That is one loop, not a nest. */
static bool is_handler(const Forest *forest, uint32_t header)
{
    const HlBlockOrder *search = forest->search;
    bool is_dispatched = false;
    HL_EACH (const HlBlock, before, search->preorder[header]->predecessors) {
        bool by_table = hl_block_last(forest->code, before)->flow == HL_FLOW_TABLE;
        if (!is_below(search, header, search->number[before->index]))
            is_dispatched |= by_table;
        else if (!by_table)
            return false;
    }
    return is_dispatched;
}

static HlCodeLoop *add_loop(HlCode *code, const HlBlock *header, HlCodeLoop *parent)
{
    HlCodeLoop *loop = g_new(HlCodeLoop, 1);
    *loop = (HlCodeLoop){.index = code->loops->len,
                         .header = header,
                         .parent = parent,
                         .blocks = g_ptr_array_new(),
                         .latches = g_ptr_array_new(),
                         .exits = g_ptr_array_new(),
                         .inner = g_ptr_array_new()};
    g_ptr_array_add(code->loops, loop);
    if (parent)
        g_ptr_array_add(parent->inner, loop);
    return loop;
}

void hl_code_loop_free(void *loop)
{
    HlCodeLoop *freed = loop;
    g_ptr_array_unref(freed->blocks);
    g_ptr_array_unref(freed->latches);
    g_ptr_array_unref(freed->exits);
    g_ptr_array_unref(freed->inner);
    g_free(freed);
}

bool hl_code_loop_holds(const HlCodeLoop *loop, const HlBlock *block)
{
    const HlCodeLoop *around = block->loop;
    while (around && around->index > loop->index)
        around = around->parent;
    return around == loop;
}

/* The innermost loop that holds both; NULL if none does. */
static const HlCodeLoop *common_loop(const HlCodeLoop *a, const HlCodeLoop *b)
{
    while (a && b && a != b) {
        if (a->index > b->index)
            a = a->parent;
        else
            b = b->parent;
    }
    return a == b ? a : NULL;
}

static void enlist(const HlCode *code, HlBlock *block)
{
    const HlCodeLoop *stays_in = block->loop;
    HL_EACH (const HlBlock, next, block->successors) {
        stays_in = common_loop(stays_in, next->loop);
        if (next->loop && next->loop->header == next && hl_code_loop_holds(next->loop, block))
            g_ptr_array_add(next->loop->latches, block);
    }
    for (const HlCodeLoop *loop = block->loop; loop; loop = loop->parent) {
        g_ptr_array_add(loop->blocks, block);
        ((HlCodeLoop *)code->loops->pdata[loop->index])->size += block->end - block->first;
    }
    for (const HlCodeLoop *loop = block->loop; loop && loop != stays_in; loop = loop->parent)
        g_ptr_array_add(loop->exits, block);
}

void hl_cycles_find(HlCode *code, const HlBlockOrder *search)
{
    g_autofree Node *nodes = g_new0(Node, search->count);
    g_autoptr(GArray) body = g_array_new(false, false, sizeof(uint32_t));
    Forest forest = {code, search, nodes, body};
    for (uint32_t i = 0; i < search->count; i++)
        nodes[i] = (Node){.merged = i, .header = NONE, .seen_for = NONE};
    for (uint32_t i = search->count; i-- > 0;)
        collapse(&forest, i);
    for (uint32_t i = 0; i < search->count; i++) {
        HlCodeLoop *around = nodes[i].header == NONE ? NULL : nodes[nodes[i].header].loop;
        /* Each loop lists the blocks of all those inside it, so depth costs quadratic memory. */
        const uint32_t depth = around ? nodes[nodes[i].header].depth : 0;
        bool heads =
            nodes[i].heads && depth < HL_MAX_LOOP_DEPTH && !(around && is_handler(&forest, i));
        nodes[i].depth = depth + heads;
        nodes[i].loop = heads ? add_loop(code, search->preorder[i], around) : around;
        search->preorder[i]->loop = nodes[i].loop;
        g_clear_pointer(&nodes[i].entries, g_ptr_array_unref);
    }
    for (uint32_t i = search->count; i-- > 0;)
        enlist(code, search->postorder[i]);
}
