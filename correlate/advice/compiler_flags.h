/* How each compiler spells the things that hints ask for. NULL where it has no such thing. */
#pragma once

#include "ccff/base/vocabulary.h"

typedef struct {
    const char *optimize;    /* the level that vectorizes freely */
    const char *no_errno;    /* math calls need not set errno */
    const char *no_traps;    /* arithmetic may run for iterations that skip it */
    const char *reassociate; /* sums may be reordered */
    const char *finite;      /* there are no NaNs or signed zeros */
    const char *vector_math; /* calls such as exp get vector versions */
    const char *simd;        /* `omp simd` is obeyed */
    const char *wide;        /* AVX2 */
    const char *lto;
    const char *force_inline;
    const char *inline_more; /* for Fortran, which has no such attribute */
    const char *no_assert, *plain_complex;
    const char *ivdep, *fortran_ivdep;
    const char *feedback; /* what to compile with, and what to give hotloop afterwards */
} HlCompilerFlags;

/* GCC's, for a compiler that is not known. */
const HlCompilerFlags *hl_compiler_flags(HlCompiler compiler);
