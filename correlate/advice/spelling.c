#include "correlate/advice/spelling.h"

static const HlSpelling spellings[] = {
    [HL_COMPILER_GCC] =
        {
            .optimize = "-O3",
            .no_errno = "-fno-math-errno",
            .no_traps = "-fno-trapping-math",
            .reassociate = "-fassociative-math -fno-signed-zeros -fno-trapping-math",
            .finite = "-ffinite-math-only -fno-signed-zeros",
            .vector_math = "-ffast-math",
            .simd = "-fopenmp-simd",
            .wide = "-march=x86-64-v3",
            .lto = "-flto",
            .force_inline = "static inline __attribute__((always_inline))",
            .ivdep = "#pragma GCC ivdep",
            .fortran_ivdep = "!GCC$ ivdep",
            .feedback =
                "-fopt-info-vec-optimized-missed-internals=app.log, and give app.log as an input",
        },
    [HL_COMPILER_CLANG] =
        {
            .optimize = "-O2",
            .no_errno = "-fno-math-errno",
            .reassociate = "-fassociative-math -fno-signed-zeros",
            .finite = "-ffinite-math-only -fno-signed-zeros",
            .vector_math = "-fno-math-errno -fveclib=libmvec",
            .simd = "-fopenmp-simd",
            .wide = "-march=x86-64-v3",
            .lto = "-flto",
            .force_inline = "static inline __attribute__((always_inline))",
            .ivdep = "#pragma clang loop vectorize(assume_safety)",
            .feedback = "-fsave-optimization-record, and give the build directory as an input",
        },
};

const HlSpelling *hl_spelling(HlCompiler compiler)
{
    const bool known = compiler < G_N_ELEMENTS(spellings) && spellings[compiler].optimize;
    return &spellings[known ? compiler : HL_COMPILER_GCC];
}
