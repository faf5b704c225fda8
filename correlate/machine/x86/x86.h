/* What the parts of the x86-64 decoder share. */
#pragma once

#include <Zydis/Zydis.h>

#include "correlate/machine/instruction.h"

/* Which operands, in Intel's order, are the inputs. The first is the output unless said. */
typedef enum {
    HL_X86_ALL, /* whatever it reads and writes, hidden operands too */
    HL_X86_NOTHING,
    HL_X86_LAST,      /* the last before any immediate; the lanes that it keeps do not count */
    HL_X86_PAIR,      /* the last two */
    HL_X86_CARRY,     /* those and the carry flag */
    HL_X86_FLAGS,     /* the last two, into the flags */
    HL_X86_PREDICATE, /* two, and perhaps an immediate that tells how to compare them */
    HL_X86_STEP,      /* the only one, and `number` */
    HL_X86_NEGATE,    /* `number`, and the only one */
    HL_X86_FUSED,     /* three, in the order that the mnemonic has, such as 231 */
    HL_X86_EXCHANGE,
    HL_X86_SET,
    HL_X86_MOVE_IF,
    HL_X86_BLEND,
    HL_X86_BLEND_BY_MASK,
    HL_X86_PUSH,
    HL_X86_POP,
    HL_X86_X87_LOAD,
    HL_X86_X87_STORE,
    HL_X86_X87_PAIR, /* reversed if `number` is 1 */
} HlX86Operands;

typedef struct {
    HlX86Operands operands;
    HlOp op;
    HlLaneUse lanes;
    HlOperator scalar_only;
    int number;
    uint16_t properties;
    uint16_t element_bits; /* 0 where its operands tell */
    uint8_t relation;
    bool cancels; /* one register for all inputs gives the constant `number` */
    bool pops;    /* the x87 stack */
} HlX86Mnemonic;

const HlX86Mnemonic *hl_x86_mnemonic(ZydisMnemonic mnemonic);

/* Of an instruction that was read before. */
void hl_x86_decode(const uint8_t *bytes, const HlInstruction *instruction,
                   ZydisDecodedInstruction *decoded,
                   ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT]);

void hl_x86_lift(const uint8_t *bytes, const HlInstruction *instruction, HlOperations *operations);

/* In AT&T syntax, as objdump prints by default. */
char *hl_x86_format(const uint8_t *bytes, const HlInstruction *instruction);
