#include "correlate/machine/flow.h"
#include "correlate/machine/graph.h"

static bool *find_leaders(const HlCode *code, uint32_t entry, GHashTable *tables)
{
    bool *leads = g_new0(bool, code->instructions->len + 1);
    leads[0] = leads[entry] = true;
    bool in_padding = false;
    for (uint32_t i = 0, target; i < code->instructions->len; i++) {
        const HlInstruction *instruction = hl_code_instruction(code, i);
        if (i > 0 && instruction[-1].address + instruction[-1].length != instruction->address)
            leads[i] = true;
        leads[i] |= in_padding && !hl_is_padding(instruction);
        leads[i + 1] |= instruction->flow != HL_FLOW_NEXT && instruction->flow != HL_FLOW_CALL;
        in_padding =
            !hl_flow_falls_through(instruction->flow) || (in_padding && hl_is_padding(instruction));
        if (hl_flow_target(code, instruction, &target))
            leads[target] = true;
        const GArray *targets = g_hash_table_lookup(tables, instruction);
        for (guint k = 0; targets && k < targets->len; k++)
            leads[g_array_index(targets, uint32_t, k)] = true;
    }
    return leads;
}

static void split(HlCode *code, const bool *leads)
{
    HlBlock *block = NULL;
    for (uint32_t i = 0; i < code->instructions->len; i++) {
        if (!block || leads[i]) {
            block = g_new(HlBlock, 1);
            *block = (HlBlock){.index = code->blocks->len,
                               .first = i,
                               .successors = g_ptr_array_new(),
                               .predecessors = g_ptr_array_new()};
            g_ptr_array_add(code->blocks, block);
        }
        block->end = i + 1;
        g_array_index(code->instructions, HlInstruction, i).block = block;
    }
}

void hl_block_free(void *block)
{
    g_ptr_array_unref(((HlBlock *)block)->successors);
    g_ptr_array_unref(((HlBlock *)block)->predecessors);
    g_free(block);
}

/* A block's edges are added together, so a repeat is the target's last predecessor. */
static void add_edge(const HlCode *code, HlBlock *from, uint32_t target)
{
    HlBlock *to = code->blocks->pdata[hl_code_instruction(code, target)->block->index];
    if (to->predecessors->len && to->predecessors->pdata[to->predecessors->len - 1] == from)
        return;
    g_ptr_array_add(from->successors, to);
    g_ptr_array_add(to->predecessors, from);
}

static void add_edges(const HlCode *code, HlBlock *block, GHashTable *tables)
{
    const HlInstruction *last = hl_block_last(code, block);
    uint32_t target;
    if (hl_flow_falls_through(last->flow) && block->end < code->instructions->len &&
        last[1].address == last->address + last->length)
        add_edge(code, block, block->end);
    if (hl_flow_target(code, last, &target))
        add_edge(code, block, target);
    const GArray *targets = g_hash_table_lookup(tables, last);
    for (guint i = 0; targets && i < targets->len; i++)
        add_edge(code, block, g_array_index(targets, uint32_t, i));
}

static bool is_unreached_padding(const HlCode *code, const HlBlock *block, uint32_t entry)
{
    for (uint32_t i = block->first; i < block->end; i++)
        if (!hl_is_padding(hl_code_instruction(code, i)))
            return false;
    return block->first != entry && block->predecessors->len == 0;
}

static void detach(HlBlock *block)
{
    HL_EACH (HlBlock, next, block->successors)
        g_ptr_array_remove(next->predecessors, block);
    g_ptr_array_set_size(block->successors, 0);
}

static bool may_leave(const HlCode *code, const HlBlock *block)
{
    const HlInstruction *last = hl_block_last(code, block);
    uint32_t target;
    return last->flow == HL_FLOW_BRANCH && !hl_flow_target(code, last, &target);
}

/* A cycle is never a dead end, so a main loop that ends in exit() stays ordinary code. */
static void mark_dead_ends(const HlCode *code)
{
    g_autofree uint32_t *dead_successors = g_new0(uint32_t, code->blocks->len);
    g_autoptr(GPtrArray) found = g_ptr_array_new();
    HL_EACH (HlBlock, block, code->blocks)
        if (hl_block_last(code, block)->flow == HL_FLOW_STOP)
            g_ptr_array_add(found, block);
    HL_EACH (HlBlock, block, found) {
        block->dead_end = true;
        HL_EACH (HlBlock, before, block->predecessors)
            if (++dead_successors[before->index] == before->successors->len &&
                !may_leave(code, before))
                g_ptr_array_add(found, before);
    }
}

void hl_blocks_build(HlCode *code, uint32_t entry)
{
    g_autoptr(GHashTable) tables = hl_jumps_resolve(code, entry);
    g_autofree bool *leads = find_leaders(code, entry, tables);
    split(code, leads);
    HL_EACH (HlBlock, block, code->blocks)
        add_edges(code, block, tables);
    HL_EACH (HlBlock, block, code->blocks)
        if (is_unreached_padding(code, block, entry))
            detach(block);
    mark_dead_ends(code);
}
