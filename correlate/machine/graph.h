/* The steps from a function's instructions to its loops. */
#pragma once

#include "correlate/machine/code.h"

/* A depth-first search from the entry, then from each block that is still unseen. */
typedef struct {
    uint32_t count;
    HlBlock **preorder, **postorder;
    uint32_t *number; /* by block index, its place in preorder. The rest go by that number */
    uint32_t *parent; /* itself for a root */
    uint32_t *root;
    uint32_t *last; /* its last descendant */
} HlBlockOrder;

/* Maps the HlInstruction of each HL_FLOW_TABLE to a GArray of the uint32_t indices that it reaches,
 * and turns those that leave the function into HL_FLOW_TAIL_CALL. Where no table can be read, as
 * for a computed goto, the targets are the code that nothing else reaches. */
GHashTable *hl_jumps_resolve(HlCode *code, uint32_t entry);

/* Fills code->blocks, with edges and dead ends. `entry` is an instruction's index. */
void hl_blocks_build(HlCode *code, uint32_t entry);
void hl_block_free(void *block);

HlBlockOrder *hl_search_new(const HlCode *code, const HlBlock *entry);
void hl_search_free(HlBlockOrder *search);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HlBlockOrder, hl_search_free)

/* Sets each block's dominator and ranks. */
void hl_dominators_find(const HlBlockOrder *search);

/* Fills code->loops and sets each block's loop. */
void hl_cycles_find(HlCode *code, const HlBlockOrder *search);
void hl_code_loop_free(void *loop);
