/* Machine instructions in a form that belongs to no architecture, and the decoders that make it. */
#pragma once

#include "correlate/binary/binary.h"
#include "correlate/model/operator.h"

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

/* What is known of an instruction without its operands. */
enum {
    HL_IS_INVALID = 1 << 0,
    HL_IS_PADDING = 1 << 1,
    HL_IS_ALIGNMENT = 1 << 2, /* padding that only an optimizer makes */
    HL_IS_ATOMIC = 1 << 3,    /* or a fence, or a spin-wait hint */
    HL_IS_SLOW = 1 << 4,      /* a division or a root */
    HL_IS_SQUARE_ROOT = 1 << 5,
    HL_MAY_TRAP = 1 << 6,           /* scalar floating-point arithmetic */
    HL_IS_BASELINE_VECTOR = 1 << 7, /* of the vector unit that every processor of its kind has */
    HL_IS_EXTENDED_VECTOR = 1 << 8,
    HL_SAVES_FRAME_POINTER = 1 << 9,
    HL_RESTORES_FRAME_POINTER = 1 << 10,
    HL_COPIES_BLOCK = 1 << 11, /* a whole memcpy */
    HL_FILLS_BLOCK = 1 << 12,
};

typedef struct {
    uint64_t address;
    uint64_t target;    /* of a direct branch, jump or call; else 0 */
    const char *callee; /* the symbol that a call reaches; NULL if it is not known */
    const uint8_t *bytes;
    const struct HlBlock *block;
    HlFlow flow;
    uint16_t mnemonic; /* the decoder's own number, only to be compared */
    uint16_t properties;
    uint8_t length;
} HlInstruction;

/* A register of any width is the whole one. Within a class, the decoder numbers them. */
typedef uint8_t HlRegister;
enum {
    HL_NO_REGISTER, /* or one that is not tracked */
    HL_STACK_POINTER,
    HL_FRAME_POINTER,
    HL_GENERAL_0,
    HL_VECTOR_0 = HL_GENERAL_0 + 32,
    HL_PREDICATE_0 = HL_VECTOR_0 + 32,
    HL_FP_STACK_0 = HL_PREDICATE_0 + 16,
    HL_FLAGS = HL_FP_STACK_0 + 8,
    HL_THREAD_POINTER,
    HL_VECTOR_SCALE, /* how many times longer scalable vectors are than their `vector_bits` */
    HL_REGISTERS,
};

/* The outcomes for which a comparison holds, and what it compares; 0 for any other test. */
enum {
    HL_RELATION_LESS = 1,
    HL_RELATION_GREATER = 2,
    HL_RELATION_EQUAL = 4,
    HL_RELATION_UNSIGNED = 8,
    HL_RELATION_FP = 16,
};

typedef struct {
    enum {
        HL_OPERAND_REGISTER,
        HL_OPERAND_CONSTANT,
        HL_OPERAND_CONDITION, /* whether the flags show the relation `number` */
        HL_OPERAND_ADDRESS,   /* reg + index * scale + number; never relative to the instruction */
        HL_OPERAND_MEMORY,    /* at such an address */
    } kind;
    HlRegister reg, index;
    uint8_t scale;
    bool is_upper_part; /* of a general register */
    bool is_thread_local;
    bool is_broadcast; /* one element for every lane */
    bool is_signed;    /* what is loaded, or an address's index, is extended by its sign */
    uint16_t bits;
    int64_t number;
} HlOperand;

/* What an operation computes from its inputs, and what a value of values.h is. */
typedef enum {
    HL_OP_OTHER,   /* anything that depends on every input */
    HL_OP_SHUFFLE, /* the same, and it moves lanes */
    HL_OP_UNKNOWN, /* clobbered, or set by an inner loop */
    HL_OP_RESULT,  /* of a call or an atomic instruction */
    HL_OP_COMPARE, /* in[0] with in[1] */
    HL_OP_SELECT,  /* in[2] ? in[0] : in[1] */
    HL_OP_ADD,     /* a third input is a carry */
    HL_OP_MUL,
    HL_OP_AND,
    HL_OP_AND_NOT, /* ~in[0] & in[1] */
    HL_OP_OR,
    HL_OP_XOR,
    HL_OP_MIN,
    HL_OP_MAX,
    HL_OP_FP_ADD, /* of three inputs, in[0] * in[1] + in[2] */
    HL_OP_FP_SUB, /* likewise */
    HL_OP_FP_MUL,
    HL_OP_FP_MIN,
    HL_OP_FP_MAX,
    HL_OP_SIGN, /* the top bit */

    /* Only values. */
    HL_OP_ENTRY,  /* register number `offset` as the iteration starts */
    HL_OP_LOAD,   /* what address in[0] holds as the iteration starts */
    HL_OP_LINEAR, /* offset + the sum of factor[i] * in[i]; a constant has no inputs */

    /* Only operations. */
    HL_OP_COPY, /* each input to its output, all at once; loads, stores and extensions too */
    HL_OP_SUB,
    HL_OP_SHIFT_LEFT,
    HL_OP_SHIFT_RIGHT,
    HL_OP_BRANCH,       /* on a condition, or to an address */
    HL_OP_CALL,         /* from the registers that may point to arguments, to those of results */
    HL_OP_ROTATE_STACK, /* register i of the floating-point stack gets number i + in[0] */
} HlOp;

/* What an operation does with the elements of its operands. */
typedef enum {
    HL_LANES_PACKED,  /* arithmetic or a comparison on every element */
    HL_LANES_NARROW,  /* the same, into elements of half the size */
    HL_LANES_CONVERT, /* every element to another type; compilers use it on one value too */
    HL_LANES_BITWISE, /* blind to elements, so it serves scalars as well */
    HL_LANES_SCALAR,  /* arithmetic on one element, of a kind that addresses have no use for */
    HL_LANES_INTEGER, /* in general registers, on data or on an address */
    HL_LANES_MOVE,    /* of a whole register */
    HL_LANES_MOVE_FLOAT,
    HL_LANES_MOVE_LOW, /* of the lowest 32 or 64 bits */
    HL_LANES_MOVE_ONE, /* into or out of any one element */
    HL_LANES_MOVE_MASKED,
    HL_LANES_GATHER, /* or scatter */
    HL_LANES_BROADCAST,
    HL_LANES_INTERLEAVE, /* the low halves of two registers */
    HL_LANES_SHUFFLE,
    HL_LANES_REDUCE,   /* all elements into one */
    HL_LANES_IN_ORDER, /* the same, by adding one after the other to a scalar */
    HL_LANES_NONE,     /* control flow, and upkeep of the stack or of an address register */
} HlLaneUse;

enum {
    HL_MAX_OPERANDS = 10,
    HL_MAX_OPERATIONS = 3,
};

/* outputs = op(inputs), with nothing implied: what is both read and written is in both lists. */
typedef struct {
    HlOp op;
    HlLaneUse lanes;
    HlOperator scalar_only; /* what it is, if vectors may have no such instruction */
    uint8_t relation;       /* of HL_OP_COMPARE */
    bool sets_flags;        /* by its result; HL_OP_SUB compares its inputs */
    HlRegister predicate;   /* where that is false, the lanes of an output stay as they are */
    HlRegister upper_lanes; /* of a move into the low lanes: where the others come from */
    uint16_t vector_bits;   /* of its widest vector register, or of a vector function; else 0 */
    bool fills_vector;      /* all those bits hold data, whatever its inputs seem to hold */
    bool is_scalable;       /* the processor decides the width; all sizes are the least */
    uint16_t element_bits, result_element_bits;
    uint8_t input_count, output_count;
    HlOperand inputs[HL_MAX_OPERANDS], outputs[HL_MAX_OPERANDS];
} HlOperation;

/* An instruction's operations, in order: a push is a store and then an addition. */
typedef struct {
    unsigned count;
    HlOperation list[HL_MAX_OPERATIONS];
} HlOperations;

typedef struct {
    unsigned machine; /* from <elf.h> */

    /* Fills in the instruction at instruction->address, if the bytes are one. A direct jump
     * is HL_FLOW_JUMP and an indirect one HL_FLOW_TABLE. Returns the address of the pointer that it
     * jumps or calls through, if that is fixed; else 0. */
    uint64_t (*read)(const uint8_t *bytes, size_t size, HlInstruction *instruction);

    /* These two take a valid instruction. The caller frees the text. */
    void (*lift)(const uint8_t *bytes, const HlInstruction *instruction, HlOperations *operations);
    char *(*format)(const uint8_t *bytes, const HlInstruction *instruction);

    /* The first bytes before `end` that spell a direct call or jump, and how far from them it goes;
     * else NULL. It decodes nothing, so they may be part of another instruction. */
    const uint8_t *(*find_call)(const uint8_t *bytes, const uint8_t *end, int64_t *distance);

    /* The general register that has a DWARF number; else HL_NO_REGISTER. */
    HlRegister (*dwarf_register)(unsigned number);
    uint32_t scratch; /* a bit for the DWARF number of each that a callee need not preserve */
} HlDecoder;

extern const HlDecoder hl_x86_decoder, hl_aarch64_decoder;

/* NULL for an architecture that has none. */
const HlDecoder *hl_decoder_of(const HlBinary *binary);

static inline bool hl_is_padding(const HlInstruction *instruction)
{
    return instruction->properties & HL_IS_PADDING;
}

static inline bool hl_is_call(const HlInstruction *instruction)
{
    return instruction->flow == HL_FLOW_CALL || instruction->flow == HL_FLOW_TAIL_CALL;
}

static inline bool hl_is_vector_register(HlRegister reg)
{
    return reg >= HL_VECTOR_0 && reg < HL_PREDICATE_0;
}

static inline bool hl_operand_is(const HlOperand *operand, HlRegister reg)
{
    return operand->kind == HL_OPERAND_REGISTER && operand->reg == reg;
}
