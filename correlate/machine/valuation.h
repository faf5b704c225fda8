/* Numbers for the values of a data-flow pass, solved from the registers of one sample. */
#pragma once

#include "correlate/machine/dataflow.h"

typedef struct {
    uint32_t instruction; /* the index of the one that was about to run */
    uint64_t registers[HL_VECTOR_0];
    uint64_t known; /* a bit for each register */
    int64_t bias;   /* where the code was loaded, less the addresses that it spells out */
    uint64_t stack_start;
    const void *stack;
    size_t stack_size;
} HlRegisterSample;

typedef struct HlValuation {
    const HlDataFlow *pass;
    struct HlValuation *later; /* of the code that has run since this pass did; else NULL */
    const HlRegisterSample *sample;
    int64_t *numbers; /* by a value's id */
    uint32_t *stamps; /* a number counts if this is `stamp` */
    uint32_t stamp;
} HlValuation;

void hl_valuation_init(HlValuation *valuation, const HlDataFlow *pass);
void hl_valuation_clear(HlValuation *valuation);

/* Starts anew: each register in `among` has the value that `registers` gives it. The sample must
 * outlive the questions about it. */
void hl_valuation_solve(HlValuation *valuation, const HlRegisterSample *sample,
                        HlDatum *const *registers, uint64_t among);

/* Widths are ignored, so a negative 32-bit number may come out as a large positive one. */
bool hl_valuation_number(HlValuation *valuation, const HlDatum *value, int64_t *number);

/* By how much an invariant or affine value changes from one pass of its loop to the next. */
bool hl_valuation_step(HlValuation *valuation, const HlDatum *value, int64_t *step);

/* A difference of values that may have had only 32 bits. */
static inline int64_t hl_narrow_difference(int64_t difference)
{
    const bool has_wrapped = difference > -(INT64_C(1) << 33) && difference < INT64_C(1) << 33;
    return has_wrapped ? (int32_t)(uint32_t)difference : difference;
}
