/* Which vector instructions a loop was compiled for, and which vector functions it could call. */
#pragma once

#include "correlate/advice/evidence.h"

/* The newest extension of x86-64 that matters to advice. */
typedef enum {
    HL_TARGET_UNKNOWN, /* also any other processor */
    HL_TARGET_SSE2,
    HL_TARGET_SSE4, /* rounding, and the tests that an early exit needs */
    HL_TARGET_AVX,  /* 256 bits of floating point, and masked stores */
    HL_TARGET_AVX2, /* 256 bits of integers, and fused multiply-adds */
} HlTarget;

/* By the flags alone. */
HlTarget hl_target_of_options(const HlBuildOptions *options);

/* By the flags and the machine code, which shows at least SSE2 or at least AVX. */
HlTarget hl_target_of(const HlEvidence *e);

/* "exp" for expf, std::exp or __exp_finite. */
const char *hl_math_stem(const char *name);

/* Whether the compiler can call a vector version of a math function, given its flags for that. */
bool hl_has_vector_function(const HlEvidence *e, const char *name);

/* Whether that takes a newer glibc than some systems have. */
bool hl_vector_function_is_recent(const HlEvidence *e, const char *name);
