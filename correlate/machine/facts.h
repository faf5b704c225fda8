/* What one machine loop does from one iteration to the next, from its instructions alone. Each
 * finding names an instruction by its index, so that the debug info can place it in the source. */
#pragma once

#include "correlate/machine/code.h"
#include "correlate/model/operator.h"

typedef enum {
    /* Leaving the loop. */
    HL_MACHINE_FACT_COUNTED_EXIT,  /* an induction variable against an invariant */
    HL_MACHINE_FACT_RELOADED_EXIT, /* the same, but a side is loaded anew from a fixed place, not a
                                    * spill
                                    */
    HL_MACHINE_FACT_DATA_EXIT,     /* on loaded or computed data, or a call's result */
    HL_MACHINE_FACT_ERROR_EXIT,    /* into a dead end, such as a throw or a failed assertion */

    /* Within the loop. */
    HL_MACHINE_FACT_BRANCH,            /* on data; not an exit, and not the guard of a math call */
    HL_MACHINE_FACT_SWITCH,            /* through a jump table */
    HL_MACHINE_FACT_CONDITIONAL_STORE, /* a store that some iterations skip */
    HL_MACHINE_FACT_CALL,              /* `name` is the symbol; NULL through a pointer */
    HL_MACHINE_FACT_ERRNO_CALL, /* the slow path beside an inline square root; `name` as above */
    HL_MACHINE_FACT_ATOMIC,     /* a lock prefix, xchg with memory, a fence or pause */
    HL_MACHINE_FACT_NO_VECTOR_FORM, /* `name`: "integer division", "long double", "64-bit
                                       multiply"... */
    HL_MACHINE_FACT_UNOPTIMIZED, /* variables live in the frame and are reloaded at each use (-O0)
                                  */

    /* Values that one iteration hands to the next, in a register or in one memory cell. */
    HL_MACHINE_FACT_FP_REDUCTION,  /* `name`: "+", "*", "min" or "max"; the loop uses it for nothing
                                      else */
    HL_MACHINE_FACT_INT_REDUCTION, /* the same, also "&", "|", "^"; a conditional count too */
    HL_MACHINE_FACT_RECURRENCE,    /* any other that depends on its own earlier value and is no
                               induction:    a running sum that is stored, a hash, a filter, a random
                               generator */
    HL_MACHINE_FACT_CONDITIONAL_STEP, /* an index that only some iterations advance, used in an
                                         address */
    HL_MACHINE_FACT_POINTER_CHASE, /* an address that comes from a load at its own earlier value */
    HL_MACHINE_FACT_MEMORY_RECURRENCE, /* loads what it stored `amount` iterations earlier, same
                                          array */

    /* Addresses. `is_store` says which kind of access it is. */
    HL_MACHINE_FACT_UNIT_ACCESS,     /* consecutive, up or down; an unrolled or interleaved group
                                 without     gaps counts as consecutive */
    HL_MACHINE_FACT_STRIDED_ACCESS,  /* `amount` is the bytes that a pass of this loop steps by,
                                 which  unrolling multiplies; 0 if it is set at run time */
    HL_MACHINE_FACT_INDIRECT_ACCESS, /* from data that changes each iteration */
    HL_MACHINE_FACT_FIXED_ACCESS,    /* the same cell each time; not a spill and not a constant */
    HL_MACHINE_FACT_RELOADED_BASE,   /* a fixed load whose value is part of another access's address
                                      */
} HlMachineFactKind;

typedef struct HlMachineFact {
    HlMachineFactKind kind;
    uint32_t instruction;
    const char *name;     /* for an access, the variable's symbol if it has one */
    HlOperator operation; /* of a carried value, or what has no vector form */
    int64_t amount;
    uint32_t size;   /* of an access, in bytes */
    uint32_t object; /* of an access: equal for those with the same invariant base; 0 if unknown */
    bool is_store;
    bool in_memory; /* a carried value lives in a cell that is no spill */
} HlMachineFact;

/* Each HlMachineFact of a loop's own blocks, by instruction; values that inner loops change count
 * as unknown. What cannot be told is left out. */
GArray *hl_machine_facts(const HlCode *code, const HlCodeLoop *loop);
