/* A function's machine code: instructions, basic blocks and natural loops. */
#pragma once

#include "correlate/machine/instruction.h"

typedef struct HlBlock HlBlock;
typedef struct HlCodeLoop HlCodeLoop;

/* Code that the entry does not reach, such as a landing pad, has entries of its own; its edges into
 * other code count for neither dominators nor loops. Padding that nothing reaches has no edges. */
struct HlBlock {
    uint32_t index;
    uint32_t first, end;                  /* its instructions */
    uint32_t order;                       /* rises in reverse postorder */
    GPtrArray *successors, *predecessors; /* HlBlock */
    const HlBlock *dominator;             /* the immediate one; NULL for an entry */
    const HlCodeLoop *loop;               /* the innermost that holds it; else NULL */
    bool dead_end; /* every path from it ends in HL_FLOW_STOP, as for an assertion or a throw */
    uint32_t rank, rank_end; /* the blocks that it dominates have the ranks from one to the other */
};

/* All back edges to one header. A cycle with several entries is a loop too, headed by its first. */
struct HlCodeLoop {
    uint32_t index;
    const HlBlock *header;
    uint32_t size;      /* the instructions of its blocks */
    GPtrArray *blocks;  /* in reverse postorder, those of inner loops included */
    GPtrArray *latches; /* the blocks that go back to the header */
    GPtrArray *exits;   /* its blocks that have a successor outside it */
    const HlCodeLoop *parent;
    GPtrArray *inner; /* HlCodeLoop */
};

typedef struct {
    HlBinary *binary;
    const HlScope *function;
    GArray *instructions; /* HlInstruction, by address, over all the function's ranges */
    GPtrArray *blocks;    /* HlBlock, by address */
    GPtrArray *loops;     /* HlCodeLoop, each before its inner loops */
    const HlDecoder *decoder;
    uint16_t properties; /* all that its instructions have */
    bool has_frame_pointer, has_indirect_jump;
} HlCode;

/* NULL for an architecture without a decoder, or where the file lacks the code. */
HlCode *hl_code_decode(HlBinary *binary, const HlScope *function);
void hl_code_free(HlCode *code);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HlCode, hl_code_free)

static inline const HlInstruction *hl_code_instruction(const HlCode *code, uint32_t index)
{
    return &g_array_index(code->instructions, HlInstruction, index);
}

/* The index of the instruction that covers an address. */
bool hl_code_find(const HlCode *code, uint64_t address, uint32_t *index);

/* The last instruction of a block. */
static inline const HlInstruction *hl_block_last(const HlCode *code, const HlBlock *block)
{
    return hl_code_instruction(code, block->end - 1);
}

bool hl_code_loop_holds(const HlCodeLoop *loop, const HlBlock *block);
bool hl_block_dominates(const HlBlock *above, const HlBlock *below);

/* What an instruction does; nothing for bytes that are none. It is decoded anew each time. */
void hl_code_operations(const HlCode *code, uint32_t index, HlOperations *operations);

/* As objdump prints it by default, with callees by name. The caller frees it. */
char *hl_code_format(const HlCode *code, uint32_t index);
