/* What each mnemonic does, as far as the value graph cares. */
#pragma once

#include <Zydis/Zydis.h>

#include "correlate/binary/habits/values.h"

typedef enum {
    HL_FORM_GENERIC, /* each output depends on every input */
    HL_FORM_NOTHING,
    HL_FORM_COPY,
    HL_FORM_UNARY, /* of the last operand; the lanes that it keeps do not count */
    HL_FORM_BINARY,
    HL_FORM_ADD,      /* `detail` is the sign */
    HL_FORM_CARRY,    /* the same, with the carry flag */
    HL_FORM_STEP,     /* adds `detail` */
    HL_FORM_NEGATE,   /* and then adds `detail` */
    HL_FORM_MULTIPLY, /* of integers */
    HL_FORM_SHIFT,    /* `detail` is 1 for left */
    HL_FORM_FUSED,    /* `detail` has the operand order, such as 231 */
    HL_FORM_ADDRESS,
    HL_FORM_EXCHANGE,
    HL_FORM_EXTEND, /* the sign of rax into rdx */
    HL_FORM_COMPARE,
    HL_FORM_TEST,
    HL_FORM_MASK, /* compares lanes */
    HL_FORM_BLEND,
    HL_FORM_SET,
    HL_FORM_MOVE_IF,
    HL_FORM_PUSH,
    HL_FORM_POP,
    HL_FORM_X87_LOAD,
    HL_FORM_X87_STORE,
    HL_FORM_X87_BINARY, /* `detail` is 1 if the operands are reversed */
} HlFormKind;

typedef struct {
    HlFormKind kind;
    HlOp op;
    int detail; /* for all that test or compare, an HlRelation */
    bool pops;  /* the x87 stack */
} HlInstructionForm;

HlInstructionForm hl_instruction_form(ZydisMnemonic mnemonic);
