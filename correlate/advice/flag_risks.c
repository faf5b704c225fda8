#include "correlate/advice/flag_risks.h"

#include "ccff/read/build.h"
#include "correlate/advice/target.h"
#include "correlate/binary/references.h"
#include "correlate/source/facts/idioms.h"
#include "correlate/source/scan/tokens.h"
#include "correlate/source/source_cache.h"

#define ANY_SVE "-march=*+sve"
#define AVX2_FLAGS                                                                     \
    " -march=x86-64-v3 -march=haswell -tp=haswell -xCORE-AVX2 /arch:AVX2 cpu=haswell " \
    "target-cpu=x86-64-v3 "
#define ROUNDING HL_SAFETY_CHANGES_ROUNDING
#define PROMISE HL_SAFETY_NEEDS_PROMISE
#define IDIOM(NAME) (1u << HL_IDIOM_##NAME)
#define FAST_MATH_BREAKS                                                              \
    (IDIOM(ERROR_TERM) | IDIOM(NOT_FINITE) | IDIOM(SIGNED_ZERO) | IDIOM(SUBNORMAL) |  \
     IDIOM(LARGE_COMPLEX) | IDIOM(ERRNO_AFTER_MATH) | IDIOM(ERRNO_AFTER_ALLOCATION) | \
     IDIOM(EXCEPTION_FLAGS))

#define VECTOR_MATH_ROUNDS                                                                      \
    {                                                                                           \
        ROUNDING,                                                                               \
            .rounds = true,                                                                     \
            .words =                                                                            \
                "changes rounding: vector math functions are good to 4 units in the last place" \
    }

const HlConditionKind hl_uses_vector_math = VECTOR_MATH_ROUNDS;

static const char *const ERRNO_READERS[] = {
    "__errno_location", "errno", "perror", "err", "warn", "verr", "vwarn", NULL};
static const char *const EXCEPTION_USERS[] = {"fetestexcept",
                                              "feenableexcept",
                                              "fegetexceptflag",
                                              "_gfortran_set_fpe",
                                              "__ieee_exceptions_MOD_ieee_get_flag",
                                              "__ieee_exceptions_MOD_ieee_set_halting_mode",
                                              NULL};

/* As the manuals of GCC and Clang give them; other compilers' flags share the nearest row. */
static const struct {
    const char *flags;
    HlConditionKind condition;
    unsigned breaks;                  /* idioms */
    const char *const *unless_linked; /* the condition holds in a program without these symbols */
} RISKS[] = {
    {" -ffast-math -fast -fp-model=fast -fp-model=fast=2 /fp:fast fp3 ",
     {PROMISE, .rounds = true,
      .words =
          "changes rounding in the whole file, and is right only if no value is NaN, infinite or "
          "subnormal: "
          "tests for NaN and infinity stop working, and linking with it flushes subnormals to zero "
          "in "
          "the whole "
          "program. It also breaks compensated sums, narrows the range of complex division, and "
          "ignores errno, "
          "exceptions and the sign of zero"},
     FAST_MATH_BREAKS,
     NULL},
    {" -fassociative-math -Mvect=assoc ",
     {ROUNDING, .rounds = true,
      .words = "changes rounding in the whole file, and breaks compensated sums and rounding "
               "idioms there"},
     IDIOM(ERROR_TERM),
     NULL},
    {" -freciprocal-math ",
     {ROUNDING, .rounds = true,
      .words = "changes the rounding of divisions in the whole file, so that x / x may not be 1"},
     IDIOM(ERROR_TERM),
     NULL},
    {" -ffinite-math-only -fno-honor-nans ",
     {PROMISE,
      .words =
          "only if no value in this file is ever NaN or infinite: tests for them stop working"},
     IDIOM(NOT_FINITE),
     NULL},
    {" -fno-signed-zeros ",
     {ROUNDING, .rounds = true, .words = "ignores the sign of zero"},
     IDIOM(SIGNED_ZERO),
     NULL},
    {" -fcx-limited-range ",
     {PROMISE, .rounds = true,
      .words = "changes rounding, and is right only if no complex value in this file is infinite "
               "or NaN, "
               "and the square "
               "of none can overflow or underflow, as that of a finite float does from 1e19 on"},
     IDIOM(NOT_FINITE) | IDIOM(LARGE_COMPLEX),
     NULL},
    {" -fno-math-errno ",
     {PROMISE, .words = "only if nothing reads errno after math calls{0}",
      .caveat = "unless you read errno after math calls{0}"},
     IDIOM(ERRNO_AFTER_MATH) | IDIOM(ERRNO_AFTER_ALLOCATION),
     ERRNO_READERS},
    {" -fno-trapping-math ",
     {PROMISE, .words = "only if nothing traps or tests floating-point exceptions",
      .caveat = "unless you trap or test floating-point exceptions"},
     IDIOM(EXCEPTION_FLAGS),
     EXCEPTION_USERS},
    {" -finline-matmul-limit=100000 ",
     {ROUNDING, .rounds = true, .words = "may change the rounding of each MATMUL in the file"},
     0,
     NULL},
    {" -fveclib=libmvec -fveclib=LIBMVEC ", VECTOR_MATH_ROUNDS, 0, NULL},
    {AVX2_FLAGS,
     {PROMISE, .rounds = true,
      .words =
          "the program then needs a CPU with AVX2, and fused multiply-adds may change rounding"},
     0,
     NULL},
    {" " ANY_SVE " target-feature=+sve ",
     {PROMISE, .rounds = true,
      .words =
          "the program then needs a CPU with SVE, and fused multiply-adds may change rounding"},
     0,
     NULL},
    {" -DNDEBUG /DNDEBUG ",
     {PROMISE, .words = "only if no assertion in this file can fail, or has a side effect"},
     0,
     NULL},
};

static const HlConditionKind other_directives = {PROMISE, .rounds = true,
                                                 .words = "the flag also puts {0} into effect"};

/* The user's files that the loop's unit is known to be compiled from. */
static GPtrArray *files_of_unit(const HlEvidence *e)
{
    HlSourceCache *sources = e->analysis->sources;
    const HlFile *main_file = e->loop->unit ? hl_site(sources, &e->loop->unit->source).file : NULL;
    const HlBuild *build = g_hash_table_lookup(e->analysis->feedback.builds, main_file);
    g_autoptr(GHashTable) set = g_hash_table_new(NULL, NULL);
    g_hash_table_add(set, (void *)main_file);
    g_hash_table_add(set, (void *)e->loop->site.file);
    for (guint i = 0; build && i < build->hashes->len; i++) {
        const HlPlace place = {.dir = build->source.dir,
                               .file = g_array_index(build->hashes, HlSourceHash, i).path};
        const HlFile *file = hl_site(sources, &place).file;
        /* A command with several sources has the files of all of them. */
        if (!g_hash_table_contains(e->analysis->feedback.builds, file))
            g_hash_table_add(set, (void *)file);
    }
    return hl_files_sorted(set);
}

/* "the compensated sum at sum.c:9", for the first of the idioms that the unit has; else NULL. */
static const char *find_idiom(const HlEvidence *e, unsigned idioms)
{
    g_autoptr(GPtrArray) files = idioms ? files_of_unit(e) : g_ptr_array_new();
    HL_EACH (const HlFile, file, files) {
        HlSource *source =
            file->is_system ? NULL : hl_source_cache_source(e->analysis->sources, file);
        for (HlIdiom idiom = 0; source && idiom < HL_IDIOM_COUNT; idiom++)
            if ((idioms & 1u << idiom) && hl_source_idiom(source, idiom))
                return hl_intern_printf("%s at %s:%u", hl_idiom_name(idiom), file->name,
                                        hl_source_idiom(source, idiom));
    }
    return NULL;
}

static bool program_lacks(const HlEvidence *e, const char *const *symbols)
{
    HL_EACH (const HlImage, image, e->analysis->images)
        if (image->binary && !image->is_system && hl_binary_mentions(image->binary, symbols))
            return false;
    return true;
}

static bool may_fuse_freely(const HlEvidence *e)
{
    /* Clang fuses within an expression, before it optimizes; GCC does not fuse in ISO C. */
    const char *contract = HL_LAST_FLAG(e->options, "-ffp-contract="),
               *standard = HL_LAST_FLAG(e->options, "-std=");
    const bool is_iso_c =
        e->language == HL_LANGUAGE_C && standard && !g_str_has_prefix(standard, "-std=gnu");
    const bool contracts = contract ? g_str_equal(contract, "-ffp-contract=fast")
                                    : e->compiler != HL_COMPILER_CLANG && !is_iso_c;
    return contracts && hl_target_may_fuse(e);
}

bool hl_flags_are_usable(const HlEvidence *e, const char *flags)
{
    g_autoptr(HlFix) fix = hl_fix_new("flags", 0);
    return flags && !hl_fix_add_flags(fix, e, flags);
}

void hl_fix_require_same_rounding(HlFix *fix, const HlEvidence *e)
{
    static const HlConditionKind regrouped = {
        ROUNDING, .rounds = true,
        .words =
            "may change rounding, as the build lets the compiler {0} arithmetic as it sees fit"};
    static const HlConditionKind vector_math = {
        ROUNDING, .rounds = true,
        .words = "changes rounding if the loop then calls a vector version of {0}"};
    const bool regroups = hl_evidence_may_reassociate(e);
    if (!fix->rounds && (regroups || may_fuse_freely(e)) &&
        (e->language == HL_LANGUAGE_FORTRAN || HL_MACHINE_FACT(e, FP_REDUCTION) ||
         find_idiom(e, IDIOM(FLOATING_POINT))))
        HL_REQUIRE(fix, regrouped, regroups ? "regroup" : "fuse");
    HL_EACH_MACHINE_FACT (call, e, CALL)
        if (!fix->rounds && hl_evidence_declares_vector_math(e, call->name))
            HL_REQUIRE(fix, vector_math, call->name);
}

const char *hl_fix_add_flags(HlFix *fix, const HlEvidence *e, const char *flags)
{
    g_auto(GStrv) words = g_strsplit(flags, " ", -1);
    /* GCC also takes -fno-math-errno to mean that allocating leaves errno alone. */
    const bool frees_malloc = e->compiler <= HL_COMPILER_GCC;
    static const HlConditionKind needs_avx2 = {PROMISE,
                                               .words = "the program then needs a CPU with AVX2"};
    unsigned breaks = 0;
    for (char **word = words; *word; word++) {
        hl_fix_add_flag(fix, *word);
        const char *kind = g_pattern_match_simple(ANY_SVE, *word) ? ANY_SVE : *word;
        if (strstr(flags, "-ffp-contract=off") && hl_word_among(kind, AVX2_FLAGS)) {
            HL_REQUIRE(fix, needs_avx2, NULL);
            hl_fix_require_same_rounding(fix, e);
            continue;
        }
        for (size_t i = 0; i < G_N_ELEMENTS(RISKS); i++) {
            if (!hl_word_among(kind, RISKS[i].flags))
                continue;
            breaks |= RISKS[i].breaks & ~(frees_malloc ? 0 : IDIOM(ERRNO_AFTER_ALLOCATION));
            hl_fix_require(fix, (HlCondition){&RISKS[i].condition,
                                              {frees_malloc ? " or malloc" : ""},
                                              RISKS[i].unless_linked &&
                                                  program_lacks(e, RISKS[i].unless_linked)});
        }
    }
    if (!g_strcmp0(flags, e->compiler_flags->simd)) {
        const bool is_all_of_openmp = hl_word_among(flags, " -fopenmp -mp ");
        const char *other =
            find_idiom(e, IDIOM(SIMD_DIRECTIVE) | (is_all_of_openmp ? IDIOM(OPENMP) : 0));
        if (other)
            HL_REQUIRE(fix, other_directives, other);
    }
    return find_idiom(e, breaks);
}

bool hl_flags_break_own_function(const HlEvidence *e, const char *flags)
{
    const HlSourceFunction *function = e->loop->source ? e->loop->source->function : NULL;
    const unsigned idioms = function ? hl_function_idioms(e->source, function) : 0;
    g_auto(GStrv) words = g_strsplit(flags, " ", -1);
    for (char **word = words; *word; word++)
        for (size_t i = 0; i < G_N_ELEMENTS(RISKS); i++)
            if ((RISKS[i].breaks & idioms) && hl_word_among(*word, RISKS[i].flags))
                return true;
    return false;
}

bool hl_flags_imply(const GPtrArray *given, const GPtrArray *wanted)
{
    const bool is_fast = g_ptr_array_find((GPtrArray *)given, hl_intern("-ffast-math"), NULL);
    HL_EACH (const char, flag, wanted)
        if (!g_ptr_array_find((GPtrArray *)given, flag, NULL) &&
            !(is_fast &&
              hl_word_among(flag, " -fno-math-errno -fno-trapping-math -fassociative-math "
                                  "-fno-signed-zeros -ffinite-math-only -fno-honor-nans ")))
            return false;
    return wanted->len;
}
