/* What the parts of the AArch64 decoder share. */
#pragma once

#include "correlate/machine/instruction.h"

/* Which operands are read and which written. The first is the output unless said. */
typedef enum {
    HL_A64_PLAIN,
    HL_A64_NOTHING,
    HL_A64_ACCUMULATE, /* the first is also the last input */
    HL_A64_UPDATE,     /* the first is also the first input */
    HL_A64_REVERSED,   /* the two inputs change places */
    HL_A64_NEGATE,     /* `number`, and the only input */
    HL_A64_INVERT,     /* the last input is inverted first */
    HL_A64_CARRY,
    HL_A64_PRODUCT, /* the product of two is added to, or taken from, a third */
    HL_A64_FLAGS,   /* all are inputs */
    HL_A64_FLAGS_IF,
    HL_A64_SELECT,  /* after `number` is applied to one side, as lift.c says */
    HL_A64_BLEND,   /* `number` has the places of the two sides and the mask, such as 231 */
    HL_A64_BY_NAME, /* a comparison, with its relation at the end of its name */
    HL_A64_WHILE,   /* the same, of a counter with its bound */
    HL_A64_COUNT,   /* with a number of elements or bytes that the vector length decides */
    HL_A64_LOAD,
    HL_A64_STORE,
    HL_A64_ATOMIC, /* `number` has a bit for each operand that is written */
    HL_A64_SYSTEM,
} HlA64Operands;

enum {
    HL_A64_INCREMENTS = 1,
    HL_A64_INVERTS,
    HL_A64_NEGATES,
};

typedef struct {
    HlA64Operands operands;
    HlOp op;
    HlLaneUse lanes; /* of its vector form */
    HlFlow flow;
    HlOperator scalar_only;
    int number;
    uint16_t properties;
    uint8_t relation;
    bool sets_flags;
} HlA64Mnemonic;

/* By a name as the tables have it, without suffixes. */
const HlA64Mnemonic *hl_a64_mnemonic(const char *name);

typedef enum {
    HL_A64_ABSENT,
    HL_A64_GENERAL,
    HL_A64_SCALAR, /* the low part of a vector register */
    HL_A64_VECTOR,
    HL_A64_SCALABLE,
    HL_A64_PREDICATE,
    HL_A64_GOVERNING,
    HL_A64_IMMEDIATE,
    HL_A64_CONDITION,
    HL_A64_LABEL,
    HL_A64_MEMORY,
} HlA64Kind;

/* In the order of their encodings. */
typedef enum {
    HL_A64_LSL,
    HL_A64_LSR,
    HL_A64_ASR,
    HL_A64_ROR,
    HL_A64_UXTB,
    HL_A64_UXTW = HL_A64_UXTB + 2,
    HL_A64_UXTX,
    HL_A64_SXTB,
    HL_A64_SXTW = HL_A64_SXTB + 2,
    HL_A64_MSL = HL_A64_SXTB + 4,
} HlA64Shift;

enum {
    HL_A64_ZERO_REGISTER = 31,
    HL_A64_STACK_POINTER,
    HL_A64_MAX_OPERANDS = 5,
    HL_A64_WORD = 4,
    HL_A64_THREAD_POINTER = 0x5e82, /* the system register */
    HL_A64_GRANULE = 128,           /* the bits of the shortest scalable vector */
};

typedef struct {
    HlA64Kind kind;
    uint8_t number;
    uint16_t bits, element_bits; /* the second is 0 where the syntax has none */
} HlA64Register;

typedef struct {
    HlA64Kind kind;
    HlA64Register reg, index; /* of memory, its base and index */
    HlA64Shift shift;         /* of the register, the index or the immediate */
    uint8_t amount;
    uint8_t count; /* of the registers of a list; else 0 */
    bool has_lane;
    uint8_t lane;
    char predication; /* 'm', 'z' or 0 */
    enum {
        HL_A64_OFFSET,
        HL_A64_PRE_INDEX,
        HL_A64_POST_INDEX,
        HL_A64_IN_VECTORS
    } indexing;
    int64_t number;  /* an immediate, condition, address or offset */
    char style;      /* of an immediate: its letter in the tables */
    uint8_t pattern; /* of a count of elements, which `number` multiplies */
} HlA64Operand;

typedef struct {
    uint64_t address;
    const char *stem; /* its name in the tables */
    char name[16];
    const HlA64Mnemonic *is;
    uint16_t element_bits, memory_bits; /* the second of one element or register */
    bool is_upper_half;                 /* its name ends in the 2 that says so */
    unsigned count;
    HlA64Operand operands[HL_A64_MAX_OPERANDS];
} HlA64Instruction;

/* A word, with the bits that each letter from a to z stands for. */
typedef struct {
    uint32_t word;
    const uint32_t *masks;
} HlA64Fields;

bool hl_a64_has(HlA64Fields fields, char letter);
uint32_t hl_a64_field(HlA64Fields fields, char letter);

/* False for a word that no table has. A few that the architecture leaves unallocated pass. */
bool hl_a64_decode(const uint8_t *bytes, uint64_t address, HlA64Instruction *decoded);

/* Adds what one word of a row's `operands` stands for. False if the row does not apply. */
bool hl_a64_read_operand(HlA64Fields fields, const char *token, HlA64Instruction *decoded);
bool hl_a64_read_immediate(HlA64Fields fields, char style, const HlA64Instruction *decoded,
                           HlA64Operand *operand);

/* The fields u and i as one number. */
int64_t hl_a64_immediate(HlA64Fields fields, bool is_signed);

/* The bits that a load or store moves for each of its data operands. */
unsigned hl_a64_access_bits(const HlA64Instruction *decoded);

const char *hl_a64_condition_name(unsigned condition);
HlRegister hl_a64_general_register(unsigned number);
void hl_a64_lift(const uint8_t *bytes, const HlInstruction *instruction, HlOperations *operations);

/* In Arm's syntax. */
char *hl_a64_format(const uint8_t *bytes, const HlInstruction *instruction);
