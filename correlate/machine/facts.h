/* What one machine loop does from one iteration to the next, from its instructions alone. Each
 * finding names an instruction by its index, so that the debug info can place it in the source. */
#pragma once

#include "correlate/machine/form.h"

typedef enum {
    /* Leaving the loop. */
    HL_MACHINE_FACT_COUNTED_EXIT,  /* an induction variable against an invariant */
    HL_MACHINE_FACT_RELOADED_EXIT, /* the same, with a side loaded anew from a fixed place */
    HL_MACHINE_FACT_DATA_EXIT,     /* on loaded or computed data, or a call's result */
    HL_MACHINE_FACT_ERROR_EXIT,    /* into a dead end, such as a throw or a failed assertion */

    /* Within the loop. */
    HL_MACHINE_FACT_BRANCH,            /* on data; not an exit, and not the guard of a math call */
    HL_MACHINE_FACT_SWITCH,            /* through a jump table */
    HL_MACHINE_FACT_CONDITIONAL_STORE, /* a store that some iterations skip */
    HL_MACHINE_FACT_CALL,              /* without a name if it is through a pointer */
    HL_MACHINE_FACT_ERRNO_CALL,        /* the slow path beside an inline square root */
    HL_MACHINE_FACT_ATOMIC,            /* or a fence, or a spin-wait hint */
    HL_MACHINE_FACT_NO_VECTOR_FORM,
    HL_MACHINE_FACT_UNOPTIMIZED, /* variables are reloaded from the frame at each use (-O0) */

    /* Values that one iteration hands to the next, in a register or in one memory cell. The loop
     * uses a reduction for nothing else. A recurrence is any other that depends on its earlier
     * value and is no induction: a running sum that is stored, a hash, a filter. */
    HL_MACHINE_FACT_FP_REDUCTION,
    HL_MACHINE_FACT_INT_REDUCTION, /* a conditional count too */
    HL_MACHINE_FACT_RECURRENCE,
    HL_MACHINE_FACT_CONDITIONAL_STEP,  /* an index in an address that only some iterations move */
    HL_MACHINE_FACT_POINTER_CHASE,     /* an address that is loaded from its own earlier value */
    HL_MACHINE_FACT_MEMORY_RECURRENCE, /* loads what it stored `amount` iterations earlier */

    /* Addresses. A stride's `amount` is the bytes that a pass of this loop steps by, which
     * unrolling multiplies; 0 if it is set at run time. */
    HL_MACHINE_FACT_UNIT_ACCESS, /* consecutive, up or down, alone or in a group without gaps */
    HL_MACHINE_FACT_STRIDED_ACCESS,
    HL_MACHINE_FACT_INDIRECT_ACCESS, /* from data that changes each iteration */
    HL_MACHINE_FACT_FIXED_ACCESS,    /* the same cell each time; not a spill and not a constant */
    HL_MACHINE_FACT_RELOADED_BASE,   /* a fixed load whose value is part of another address */
} HlMachineFactKind;

typedef struct HlMachineFact {
    HlMachineFactKind kind;
    uint32_t instruction;
    const char *name;     /* the symbol of a callee, or of the variable of an access */
    HlOperator operation; /* of a carried value, or what has no vector form */
    int64_t amount;
    uint32_t size; /* of an access, in bytes */
    bool is_store;
    bool has_run_time_step; /* of the induction variable that an exit tests */
    bool in_memory;         /* a carried value lives in a cell that is no spill */
} HlMachineFact;

/* Each HlMachineFact of a loop's own blocks, by instruction; values that inner loops change count
 * as unknown. What cannot be told is left out. The same pass gives the form. */
GArray *hl_machine_facts(const HlCode *code, const HlCodeLoop *loop, HlForm *form);
