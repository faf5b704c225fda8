/* What a called function is, by its name. */
#pragma once

#include "ccff/base/base.h"

typedef enum {
    HL_CALLEE_OTHER,
    HL_CALLEE_ROOT,            /* one instruction, but for errno */
    HL_CALLEE_VECTOR_MATH,     /* may set errno; glibc has a vector version */
    HL_CALLEE_SCALAR_MATH,     /* may set errno; it has none */
    HL_CALLEE_ROUNDING,        /* an instruction only from SSE4.1 or FMA on */
    HL_CALLEE_MIN_MAX,         /* an instruction only if NaNs are ruled out */
    HL_CALLEE_WIDE_ARITHMETIC, /* the compiler's own helper for a type that the CPU lacks */
    HL_CALLEE_COMPLEX,         /* its helper for complex products with infinities */
    HL_CALLEE_LOCK,
    HL_CALLEE_OUTPUT,
    HL_CALLEE_ALLOCATION,
    HL_CALLEE_RANDOM,
    HL_CALLEE_COUNT,
} HlCalleeKind;

typedef struct {
    HlCalleeKind kind;
    bool is_math;         /* a call to it in source text is one to the math library */
    bool is_fortran_math; /* it is so in Fortran alone */
    bool returns_real;    /* of the precision that its name or its argument has */
} HlCallee;

/* All zero for NULL, or for a name that is not known. */
HlCallee hl_callee(const char *name);

static inline HlCalleeKind hl_callee_kind(const char *name)
{
    return hl_callee(name).kind;
}

static inline bool hl_callee_sets_errno(HlCalleeKind kind)
{
    return kind >= HL_CALLEE_ROOT && kind <= HL_CALLEE_SCALAR_MATH;
}
