/* What each mnemonic does, as far as the value graph cares. */
#pragma once

#include <Zydis/Zydis.h>

#include "correlate/machine/values.h"

typedef enum {
    HL_EFFECT_GENERIC, /* each output depends on every input */
    HL_EFFECT_NOTHING,
    HL_EFFECT_COPY,
    HL_EFFECT_UNARY, /* of the last operand; the lanes that it keeps do not count */
    HL_EFFECT_BINARY,
    HL_EFFECT_ADD,      /* `detail` is the sign */
    HL_EFFECT_CARRY,    /* the same, with the carry flag */
    HL_EFFECT_STEP,     /* adds `detail` */
    HL_EFFECT_NEGATE,   /* and then adds `detail` */
    HL_EFFECT_MULTIPLY, /* of integers */
    HL_EFFECT_SHIFT,    /* `detail` is 1 for left */
    HL_EFFECT_FUSED,    /* `detail` has the operand order, such as 231 */
    HL_EFFECT_ADDRESS,
    HL_EFFECT_EXCHANGE,
    HL_EFFECT_EXTEND, /* the sign of rax into rdx */
    HL_EFFECT_COMPARE,
    HL_EFFECT_TEST,
    HL_EFFECT_MASK, /* compares lanes */
    HL_EFFECT_BLEND,
    HL_EFFECT_BLEND_BY_MASK,
    HL_EFFECT_SET,
    HL_EFFECT_MOVE_IF,
    HL_EFFECT_PUSH,
    HL_EFFECT_POP,
    HL_EFFECT_X87_LOAD,
    HL_EFFECT_X87_STORE,
    HL_EFFECT_X87_BINARY, /* `detail` is 1 if the operands are reversed */
} HlEffectKind;

typedef struct {
    HlEffectKind kind;
    HlOp op;
    int detail; /* for all that test or compare, an HlRelation */
    bool pops;  /* the x87 stack */
} HlEffect;

HlEffect hl_effect_of(ZydisMnemonic mnemonic);
