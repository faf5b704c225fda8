/* What each version of each compiler can do, and how it spells what hints ask for.
 * tests/e2e/test_compiler_facts.py holds the rows of GCC, Clang and Flang against the real ones. */
#pragma once

#include "ccff/base/vocabulary.h"

/* Each is NULL where the compiler has no such thing. Lists are for hl_word_among. */
#define HL_COMPILER_FACTS(X)                                                                       \
    X(optimize)         /* the level that vectorizes freely */                                     \
    X(idle_levels)      /* list: those at which it does not vectorize */                           \
    X(no_errno)         /* math calls need not set errno */                                        \
    X(no_traps)         /* arithmetic may run for iterations that skip it */                       \
    X(reassociate)      /* sums may be reordered */                                                \
    X(reciprocals)      /* a division may become a product with the reciprocal */                  \
    X(finite)           /* there are no NaNs or signed zeros */                                    \
    X(vector_math)      /* calls such as exp get vector versions */                                \
    X(vector_functions) /* list: those calls, as far as the C library has them; NULL: all */       \
    X(simd)             /* `omp simd` is obeyed */                                                 \
    X(wide)             /* AVX2, or SVE */                                                         \
    X(lto)                                                                                         \
    X(force_inline)                                                                                \
    X(inline_more)  /* for Fortran, which has no such attribute */                                 \
    X(no_packing)   /* neighbouring statements are not packed into vectors */                      \
    X(no_vectors)   /* no loop is vectorized; given where short ones then run faster */            \
    X(keep_loops)   /* none becomes a call of memcpy or memset */                                  \
    X(partial_sums) /* a sum that may be reordered is kept in several registers */                 \
    X(no_assert)                                                                                   \
    X(plain_complex)                                                                               \
    X(ivdep)                                                                                       \
    X(fortran_ivdep)                                                                               \
    X(pragmas)      /* globs for hl_compiler_obeys, of which the first match decides; NULL: all */ \
    X(early_exits)  /* list: the loops with an early exit that it vectorizes, as below */          \
    X(ordered_sums) /* LLVM's option, if on: it weighs a sum in order, and then blames the cost */ \
    X(scalar_booleans) /* list: which keep a loop scalar, of "flags" that it changes and "masks"   \
                          that it tests */                                                         \
    X(feedback)        /* what to compile with, and what to give hotloop afterwards */

/* The words of `early_exits`. A loop needs each that applies to it.
 *
 *   arrays     any at all; alone, a constant count over arrays of known size
 *   any-count  its count is set at run time
 *   pointers   it reads through pointers
 *   uncounted  it has no count, but ends on its data
 *   several    it has more than one early exit
 *   stores     it stores to memory
 *   sse2       the target lacks SSE4, and the elements are no 64-bit integers
 *   traps      it compares floating-point values, and exceptions are honoured */

/* GCC's limit on the pairs of accesses that it tests for overlap at run time. */
#define HL_OVERLAP_TESTS_PARAMETER "vect-max-version-for-alias-checks"

typedef struct {
#define HL_MEMBER(name) const char *name;
    HL_COMPILER_FACTS(HL_MEMBER)
#undef HL_MEMBER
} HlCompilerFlags;

/* GCC's, for a compiler that is not known. Where `major` is 0, those of a widely used version. */
const HlCompilerFlags *hl_compiler_version_flags(HlCompiler compiler, unsigned major);

/* The same, for an architecture from <elf.h>. Those above are for x86-64, as is EM_NONE. */
const HlCompilerFlags *hl_compiler_target_flags(HlCompiler compiler, unsigned major,
                                                unsigned machine);

static inline const HlCompilerFlags *hl_compiler_flags(HlCompiler compiler)
{
    return hl_compiler_version_flags(compiler, 0);
}

/* `pragma` is the text after "#pragma", or after Fortran's "!" or "!$". Whether OpenMP is turned
 * on is not asked. */
bool hl_compiler_obeys(const HlCompilerFlags *flags, const char *pragma);
