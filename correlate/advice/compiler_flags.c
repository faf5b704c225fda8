#include "correlate/advice/compiler_flags.h"

#include <elf.h>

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
            .reciprocals = "-freciprocal-math",
            .finite = "-ffinite-math-only -fno-signed-zeros",
            .vector_math = "-ffast-math",
            .simd = "-fopenmp-simd",
            .wide = "-march=x86-64-v3",
            .lto = "-flto",
            .no_packing = "-fno-tree-slp-vectorize",
            .no_vectors = "-fno-tree-loop-vectorize",
            .keep_loops = "-fno-tree-loop-distribute-patterns",
            .partial_sums = "-funroll-loops -fvariable-expansion-in-unroller "
                            "--param=max-variable-expansions-in-unroller=3",
            .no_assert = "-DNDEBUG",
            .plain_complex = "-fcx-limited-range",
            .force_inline = "static inline __attribute__((always_inline))",
            .ivdep = "#pragma GCC ivdep",
            .fortran_ivdep = "!GCC$ ivdep",
            .inline_more = "-finline-limit=2000",
            .scalar_booleans = " flags masks ",
            .feedback =
                "-fopt-info-vec-optimized-missed-internals=app.log, and give app.log as an input",
        },
    [HL_COMPILER_CLANG] =
        {
            .optimize = "-O2",
            .no_errno = "-fno-math-errno",
            .reassociate = "-fassociative-math -fno-signed-zeros",
            .reciprocals = "-freciprocal-math",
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
            .reassociate = "-fassociative-math -fno-signed-zeros",
            .finite = "-fno-honor-nans -fno-signed-zeros",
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

typedef struct {
    HlCompiler compiler;
    unsigned first, last;
    size_t fact;
    const char *value;
} Difference;

/* Of rows for the same fact, the last that applies holds. */
static const Difference differences[] = {
    DIFFERS(GCC, BEFORE(11), wide, "-march=haswell"),
    DIFFERS(GCC, BEFORE(12), idle_levels, IDLE_LEVELS "-Os -O2 "),
    DIFFERS(GCC, SINCE(13), scalar_booleans, " flags "),
    DIFFERS(GCC, SINCE(15), scalar_booleans, NULL),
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

#define ANY 0, NEWEST
#define SVE "-march=armv8.2-a+sve"

/* LLVM maps glibc's vector functions for AArch64 from 21 on. */
static const Difference aarch64_differences[] = {
    DIFFERS(GCC, ANY, wide, SVE),
    DIFFERS(CLANG, ANY, wide, SVE),
    DIFFERS(FLANG, ANY, wide, SVE),
    DIFFERS(RUSTC, ANY, wide, "-C target-feature=+sve"),
    DIFFERS(CLANG, SINCE(14), ordered_sums, "-force-ordered-reductions"),
    DIFFERS(CLANG, SINCE(21), vector_math, "-fno-math-errno -fveclib=libmvec"),
    DIFFERS(FLANG, SINCE(21), vector_math, "-fveclib=libmvec"),
};

enum {
    X86_64,
    AARCH64,
    OTHER,
    ARCHITECTURES,
};

typedef HlCompilerFlags ByVersion[G_N_ELEMENTS(by_compiler)][NEWEST + 1];

static void apply(ByVersion flags, const Difference *rows, size_t count)
{
    for (const Difference *row = rows; row < rows + count; row++)
        for (unsigned major = row->first; major <= row->last; major++)
            G_STRUCT_MEMBER(const char *, &flags[row->compiler][major], row->fact) = row->value;
}

static void *fill_versions(void *which)
{
    const unsigned architecture = GPOINTER_TO_UINT(which);
    ByVersion *flags = g_new(ByVersion, 1);
    for (size_t compiler = 0; compiler < G_N_ELEMENTS(by_compiler); compiler++)
        for (unsigned major = 0; major <= NEWEST; major++)
            (*flags)[compiler][major] = by_compiler[compiler];
    apply(*flags, differences, G_N_ELEMENTS(differences));
    for (size_t compiler = 0; architecture != X86_64 && compiler < G_N_ELEMENTS(by_compiler);
         compiler++)
        for (unsigned major = 0; major <= NEWEST; major++) {
            HlCompilerFlags *own = &(*flags)[compiler][major];
            own->wide = NULL;
            if (own->vector_math && strstr(own->vector_math, "-fveclib="))
                own->vector_math = NULL;
        }
    if (architecture == AARCH64)
        apply(*flags, aarch64_differences, G_N_ELEMENTS(aarch64_differences));
    return flags;
}

const HlCompilerFlags *hl_compiler_target_flags(HlCompiler compiler, unsigned major,
                                                unsigned machine)
{
    static GOnce once[ARCHITECTURES];
    const unsigned architecture = machine == EM_NONE || machine == EM_X86_64 ? X86_64
                                  : machine == EM_AARCH64                    ? AARCH64
                                                                             : OTHER;
    ByVersion *flags = g_once(&once[architecture], fill_versions, GUINT_TO_POINTER(architecture));
    const bool known = compiler < G_N_ELEMENTS(by_compiler) && by_compiler[compiler].optimize;
    return known ? &(*flags)[compiler][MIN(major, NEWEST)] : &(*flags)[HL_COMPILER_GCC][0];
}

const HlCompilerFlags *hl_compiler_version_flags(HlCompiler compiler, unsigned major)
{
    return hl_compiler_target_flags(compiler, major, EM_X86_64);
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
