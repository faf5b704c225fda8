/* A function's x86-64 machine code: instructions, basic blocks and natural loops. */
#pragma once

#include <Zydis/Zydis.h>

#include "correlate/binary/binary.h"

typedef enum {
    HL_FLOW_NEXT,
    HL_FLOW_BRANCH, /* conditional */
    HL_FLOW_JUMP,
    HL_FLOW_TABLE, /* an indirect jump within the function */
    HL_FLOW_CALL,
    HL_FLOW_TAIL_CALL,
    HL_FLOW_RETURN,
    HL_FLOW_STOP, /* a trap, or a call that never returns */
} HlFlow;

typedef struct HlBlock HlBlock;
typedef struct HlCodeLoop HlCodeLoop;

typedef struct {
    uint64_t address;
    uint64_t target;    /* of a direct branch, jump or call; else 0 */
    const char *callee; /* the symbol that a call reaches; NULL if it is not known */
    const HlBlock *block;
    ZydisMnemonic mnemonic;
    HlFlow flow;
    uint8_t length;
} HlInstruction;

/* Code that the entry does not reach, such as a landing pad, has entries of its own; its edges into
 * other code count for neither dominators nor loops. Padding that nothing reaches has no edges. */
struct HlBlock {
    uint32_t index;
    uint32_t first, end;                  /* its instructions */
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
} HlCode;

/* NULL for another architecture, or where the file lacks the code. */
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

/* Decodes one instruction again, with its operands. */
bool hl_code_operands(const HlCode *code, uint32_t index, ZydisDecodedInstruction *decoded,
                      ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT]);

/* In AT&T syntax, as objdump prints by default, with callees by name. The caller frees it. */
char *hl_code_format(const HlCode *code, uint32_t index);
