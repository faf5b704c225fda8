#include "correlate/advice/compiler_flags.h"

static const HlCompilerFlags by_compiler[] = {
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
            .no_assert = "-DNDEBUG",
            .plain_complex = "-fcx-limited-range",
            .force_inline = "static inline __attribute__((always_inline))",
            .ivdep = "#pragma GCC ivdep",
            .fortran_ivdep = "!GCC$ ivdep",
            .inline_more = "-finline-limit=2000",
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
            .no_assert = "-DNDEBUG",
            .plain_complex = "-fcx-limited-range",
            .force_inline = "static inline __attribute__((always_inline))",
            .ivdep = "#pragma clang loop vectorize(assume_safety)",
            .feedback = "-fsave-optimization-record, and give the build directory as an input",
        },
    [HL_COMPILER_NVHPC] =
        {
            .optimize = "-fast",
            .reassociate = "-Mvect=assoc",
            .vector_math = "-fast",
            .simd = "-mp",
            .wide = "-tp=haswell",
            .lto = "-Mextract=lib:DIR and -Minline=lib:DIR",
            .force_inline = "static inline __attribute__((always_inline))",
            .inline_more = "-Minline",
            .ivdep = "#pragma ivdep",
            .fortran_ivdep = "!dir$ ivdep",
            .no_assert = "-DNDEBUG",
            .feedback = "-Minfo -Mneginfo, and give the build log as an input",
        },
    [HL_COMPILER_INTEL] =
        {
            .optimize = "-O2",
            .no_errno = "-fno-math-errno",
            .reassociate = "-fp-model=fast",
            .finite = "-fp-model=fast=2",
            .vector_math = "-fp-model=fast",
            .simd = "-qopenmp-simd",
            .wide = "-xCORE-AVX2",
            .lto = "-ipo",
            .force_inline = "static inline __attribute__((always_inline))",
            .inline_more = "!dir$ attributes forceinline",
            .ivdep = "#pragma ivdep",
            .fortran_ivdep = "!dir$ ivdep",
            .no_assert = "-DNDEBUG",
            .feedback = "-qopt-report=3, and give the .optrpt files as inputs",
        },
    [HL_COMPILER_MSVC] =
        {
            .optimize = "/O2",
            .reassociate = "/fp:fast",
            .finite = "/fp:fast",
            .vector_math = "/fp:fast",
            .simd = "/openmp:experimental",
            .wide = "/arch:AVX2",
            .lto = "/GL and /LTCG",
            .force_inline = "__forceinline",
            .ivdep = "#pragma loop(ivdep)",
            .no_assert = "/DNDEBUG",
            .feedback = "/Qvec-report:2, and give the build log as an input",
        },
    [HL_COMPILER_CRAY] =
        {
            .optimize = "-O2",
            .reassociate = "-h fp3",
            .vector_math = "-h fp3",
            .simd = "-h omp_simd",
            .wide = "-h cpu=haswell",
            .lto = "-h wp and -h pl=DIR",
            .force_inline = "static inline __attribute__((always_inline))",
            .inline_more = "!dir$ inlinealways",
            .ivdep = "#pragma _CRI ivdep",
            .fortran_ivdep = "!dir$ ivdep",
            .no_assert = "-DNDEBUG",
            .feedback = "-h msgs -h negmsgs, and give the build log as an input",
        },
    [HL_COMPILER_FLANG] =
        {
            .optimize = "-O2",
            .reassociate = "-ffast-math",
            .finite = "-ffast-math",
            .vector_math = "-fveclib=LIBMVEC",
            .simd = "-fopenmp",
            .wide = "-march=x86-64-v3",
            .lto = "-flto",
            .feedback = "-fsave-optimization-record, and give the build directory as an input",
        },
    [HL_COMPILER_RUSTC] =
        {
            .optimize = "-C opt-level=3",
            .wide = "-C target-cpu=x86-64-v3",
            .lto = "-C lto",
            .force_inline = "#[inline(always)]",
            .feedback = "-C remark=loop-vectorize, and give the build log as an input",
        },
};

const HlCompilerFlags *hl_compiler_flags(HlCompiler compiler)
{
    const bool known = compiler < G_N_ELEMENTS(by_compiler) && by_compiler[compiler].optimize;
    return &by_compiler[known ? compiler : HL_COMPILER_GCC];
}
