/* Which vector instructions a loop was compiled for, and which vector functions it could call. */
#pragma once

#include "correlate/advice/evidence.h"

/* The newest vector extension that matters to advice. */
typedef enum {
    HL_TARGET_UNKNOWN, /* also any other processor */
    HL_TARGET_SSE2,
    HL_TARGET_SSE4, /* rounding, and the tests that an early exit needs */
    HL_TARGET_AVX,  /* 256 bits of floating point, and masked stores */
    HL_TARGET_AVX2, /* 256 bits of integers, and fused multiply-adds */
    HL_TARGET_NEON, /* every AArch64: 128 bits, with rounding and fused multiply-adds */
    HL_TARGET_SVE,  /* masks, gathers and integer division, at the processor's own width */
} HlTarget;

/* By the flags and the machine code, which shows at least SSE2 or at least AVX. */
HlTarget hl_target_of(const HlEvidence *e);

/* Whether it is known to be x86-64 without AVX-512, whose vectors make no reals of 64-bit integers.
 */
bool hl_target_converts_only_32_bits(const HlEvidence *e);

/* Whether the file's target may have fused multiply-adds. */
bool hl_target_may_fuse(const HlEvidence *e);

/* The flags for the next target that has masks and gathers; NULL if there is none to advise. */
const char *hl_wider_target(const HlEvidence *e);

#define HL_VECTOR_MATH_SAVES 0.65 /* of the time in the scalar function */

/* "exp" for expf, std::exp or __exp_finite. */
const char *hl_math_stem(const char *name);

/* Whether the compiler can call a vector version of a math function, given its flags for that. */
bool hl_has_vector_function(const HlEvidence *e, const char *name);

/* The flags that let it; NULL if it has none. */
const char *hl_vector_math_flags(const HlEvidence *e);

/* For GCC: that of vector_exp for "exp", which has the vector versions without any flag. `suffix`
 * is "f" or "". */
const char *hl_vector_declaration(const char *stem, const char *suffix);

/* The glibc that it takes, as "2.35", if some systems have an older one; else NULL. */
const char *hl_vector_function_glibc(const HlEvidence *e, const char *name);
