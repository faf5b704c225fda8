#include "correlate/advice/compiler_flags.h"

#define FIRST_VECTOR_FUNCTIONS " sin cos exp log pow "
#define IDLE_LEVELS " -O -O1 -Og -Oz "
/* GCC takes safelen(1) for no promise, where LLVM takes it for a limit. */
#define GCC_PRAGMAS "-*safelen(1)* omp* gccivdep gcc$* optimize(*"

/* GCC 12, Clang 19 and Flang 22; `differences` has the other versions. */
static const HlCompilerFlags by_compiler[] = {
    [HL_COMPILER_GCC] =
        {
            .optimize = "-O3",
            .idle_levels = IDLE_LEVELS "-Os ",
            .vector_functions =
                FIRST_VECTOR_FUNCTIONS "tan asin acos atan atan2 sinh cosh tanh asinh acosh atanh "
                                       "exp2 exp10 expm1 log2 log10 log1p cbrt hypot erf erfc ",
            .pragmas = GCC_PRAGMAS,
            .no_errno = "-fno-math-errno",
            .no_traps = "-fno-trapping-math",
            .reassociate = "-fassociative-math -fno-signed-zeros -fno-trapping-math",
            .finite = "-ffinite-math-only -fno-signed-zeros",
            .vector_math = "-ffast-math",
            .simd = "-fopenmp-simd",
            .wide = "-march=x86-64-v3",
            .lto = "-flto",
            .no_packing = "-fno-tree-slp-vectorize",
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
            .vector_functions = FIRST_VECTOR_FUNCTIONS "tan ",
            .idle_levels = IDLE_LEVELS,
            .pragmas = "omp* clangloop*",
            .simd = "-fopenmp-simd",
            .wide = "-march=x86-64-v3",
            .lto = "-flto",
            .no_packing = "-fno-slp-vectorize",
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
            .pragmas = "-gcc$* -loop(* *",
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
            .pragmas = "omp* loop(*",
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
            .vector_math = "-fveclib=libmvec",
            .vector_functions = FIRST_VECTOR_FUNCTIONS "tan ",
            .idle_levels = IDLE_LEVELS,
            .simd = "-fopenmp-simd",
            .fortran_ivdep = "!dir$ ivdep",
            .pragmas = "omp* dir$vector* dir$novector dir$ivdep",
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

enum {
    NEWEST = 63 /* later versions count as this one */
};

#define SINCE(major) major, NEWEST
#define BEFORE(major) 1, (major)-1
#define DIFFERS(compiler, versions, fact, value)                                 \
    {                                                                            \
        HL_COMPILER_##compiler, versions, offsetof(HlCompilerFlags, fact), value \
    }

/* Of rows for the same fact, the last that applies holds. */
static const struct {
    HlCompiler compiler;
    unsigned first, last;
    size_t fact;
    const char *value;
} differences[] = {
    DIFFERS(GCC, BEFORE(11), wide, "-march=haswell"),
    DIFFERS(GCC, BEFORE(12), idle_levels, IDLE_LEVELS "-Os -O2 "),
    DIFFERS(GCC, SINCE(14), pragmas, GCC_PRAGMAS " gccnovector"),
    DIFFERS(GCC, SINCE(14), early_exits, " arrays any-count several stores traps "),
    DIFFERS(GCC, SINCE(15), early_exits, " arrays any-count several stores traps pointers "),
    DIFFERS(GCC, SINCE(16), early_exits, " arrays any-count several stores pointers uncounted "),

    DIFFERS(CLANG, BEFORE(12), wide, "-march=haswell"),
    DIFFERS(CLANG, BEFORE(12), vector_math, NULL),
    DIFFERS(CLANG, BEFORE(19), plain_complex, NULL), /* 18 has it, and warns of it */
    DIFFERS(CLANG, BEFORE(19), vector_functions, FIRST_VECTOR_FUNCTIONS),
    DIFFERS(CLANG, SINCE(21), early_exits, " arrays sse2 traps "),

    DIFFERS(FLANG, BEFORE(19), vector_functions, FIRST_VECTOR_FUNCTIONS),
    DIFFERS(FLANG, BEFORE(21), vector_math, "-fveclib=LIBMVEC"),
    DIFFERS(FLANG, BEFORE(22), simd, "-fopenmp"),
    DIFFERS(FLANG, BEFORE(22), fortran_ivdep, NULL),
    DIFFERS(FLANG, BEFORE(22), pragmas, "omp* dir$vector* dir$novector"),
    DIFFERS(FLANG, BEFORE(21), pragmas, "omp* dir$vector*"),
};

static HlCompilerFlags by_version[G_N_ELEMENTS(by_compiler)][NEWEST + 1];

static void *fill_versions(void *unused G_GNUC_UNUSED)
{
    for (size_t compiler = 0; compiler < G_N_ELEMENTS(by_compiler); compiler++)
        for (unsigned major = 0; major <= NEWEST; major++)
            by_version[compiler][major] = by_compiler[compiler];
    for (size_t i = 0; i < G_N_ELEMENTS(differences); i++)
        for (unsigned major = differences[i].first; major <= differences[i].last; major++)
            G_STRUCT_MEMBER(const char *, &by_version[differences[i].compiler][major],
                            differences[i].fact) = differences[i].value;
    return NULL;
}

const HlCompilerFlags *hl_compiler_version_flags(HlCompiler compiler, unsigned major)
{
    static GOnce once = G_ONCE_INIT;
    g_once(&once, fill_versions, NULL);
    const bool known = compiler < G_N_ELEMENTS(by_compiler) && by_compiler[compiler].optimize;
    return known ? &by_version[compiler][MIN(major, NEWEST)] : &by_version[HL_COMPILER_GCC][0];
}

bool hl_compiler_obeys(const HlCompilerFlags *flags, const char *pragma)
{
    g_autoptr(GString) text = g_string_ascii_down(g_string_new(pragma));
    g_string_replace(text, " ", "", 0);
    g_string_replace(text, "\t", "", 0);
    g_string_truncate(text, strcspn(text->str, "!")); /* a comment */
    g_auto(GStrv) globs = g_strsplit(flags->pragmas ?: "*", " ", -1);
    for (char **glob = globs; *glob; glob++) {
        const bool excludes = **glob == '-';
        if (g_pattern_match_simple(*glob + excludes, text->str))
            return !excludes;
    }
    return false;
}
