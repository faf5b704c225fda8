#include "correlate/advice/target.h"

#include <elf.h>

#include "ccff/base/collections.h"
#include "ccff/base/pattern.h"
#include "correlate/binary/references.h"
#include "correlate/input/images.h"

/* Any processor that is not listed is a newer one, or of another kind. */
static const struct {
    HlTarget target;
    const char *processors;
} processors[] = {
    {HL_TARGET_SSE2, " x86-64 nocona core2 bonnell atom k8 k8-sse3 opteron opteron-sse3 athlon64 "
                     "athlon64-sse3 athlon-fx amdfam10 barcelona btver1 "},
    {HL_TARGET_SSE4, " x86-64-v2 nehalem corei7 westmere silvermont slm goldmont goldmont-plus "
                     "tremont "},
    {HL_TARGET_AVX, " sandybridge corei7-avx ivybridge core-avx-i btver2 bdver1 "},
    {HL_TARGET_AVX2, " x86-64-v3 x86-64-v4 haswell core-avx2 "},
};

static HlTarget x86_target_of(const HlBuildOptions *options)
{
    const char *march = HL_LAST_FLAG(options, "-march=");
    HlTarget target = HL_TARGET_UNKNOWN;
    for (size_t i = 0; march && i < G_N_ELEMENTS(processors); i++)
        if (hl_word_among(strchr(march, '=') + 1, processors[i].processors))
            target = processors[i].target;
    if (HL_LAST_FLAG(options, "-mavx2", "-mavx512"))
        return HL_TARGET_AVX2;
    if (march && !target)
        return HL_TARGET_UNKNOWN;
    if (HL_LAST_FLAG(options, "-mavx", "-mfma"))
        return MAX(target, HL_TARGET_AVX);
    const char *sse4 = HL_LAST_FLAG(options, "-msse4");
    return sse4 && !g_str_equal(sse4, "-msse4a") ? MAX(target, HL_TARGET_SSE4) : target;
}

static const char *named_processor(const HlBuildOptions *options)
{
    const char *flag = HL_LAST_FLAG(options, "-mcpu=");
    return flag && !g_str_equal(flag, "-mcpu=generic") ? flag : NULL;
}

/* -march wins over -mcpu. GCC records what `native` stood for. */
static HlTarget arm_target_of(const HlBuildOptions *options)
{
    static HlPattern without = {.source = "\\+no(?:sve|simd|fp)(?:\\+|$)"};
    static HlPattern sve = {.source = "\\+sve|=(?:armv9|a64fx|grace|neoverse-(?:v|n[2-9]|512))"};
    static HlPattern neon = {
        .source =
            "=(?:armv8|generic|neoverse-[ne]1|cortex-a[357]\\d\\b|thunderx|tsv110|ampere1|apple)"};
    const char *flag = options->march ?: named_processor(options);
    if (!flag || hl_match_string(&without, flag, NULL))
        return HL_TARGET_NEON;
    return hl_match_string(&sve, flag, NULL)    ? HL_TARGET_SVE
           : hl_match_string(&neon, flag, NULL) ? HL_TARGET_NEON
                                                : HL_TARGET_UNKNOWN;
}

HlTarget hl_target_of(const HlEvidence *e)
{
    unsigned properties = 0;
    for (guint i = 0; e->machine && i < e->machine->steps->len; i++) {
        const HlStep *step = &g_array_index(e->machine->steps, HlStep, i);
        properties |= hl_code_instruction(e->machine->code, step->index)->properties;
    }
    if (e->architecture == EM_AARCH64)
        return properties & HL_IS_EXTENDED_VECTOR ? HL_TARGET_SVE : arm_target_of(e->options);
    const HlTarget named = x86_target_of(e->options);
    /* An attribute may give one function a newer target than its file has. */
    if (properties & HL_IS_EXTENDED_VECTOR)
        return named == HL_TARGET_AVX ? named : HL_TARGET_AVX2;
    if (named || e->options->march)
        return named;
    /* A loop on integers shows nothing, but a whole command without -march does. */
    const bool is_default = e->architecture == EM_X86_64 && e->options->has_flags && e->machine &&
                            !(e->machine->code->properties & HL_IS_EXTENDED_VECTOR);
    return is_default || properties & HL_IS_BASELINE_VECTOR ? HL_TARGET_SSE2 : HL_TARGET_UNKNOWN;
}

bool hl_target_converts_only_32_bits(const HlEvidence *e)
{
    static HlPattern without = {.source = "=(?:x86-64-v3|haswell|core-avx2|broadwell|skylake|"
                                          "alderlake|raptorlake|meteorlake|znver[123])$"};
    const HlTarget target = hl_target_of(e);
    if (!target || target > HL_TARGET_AVX2 || HL_LAST_FLAG(e->options, "-mavx512"))
        return false;
    return target < HL_TARGET_AVX2 || !e->options->march ||
           hl_match_string(&without, e->options->march, NULL);
}

bool hl_target_may_fuse(const HlEvidence *e)
{
    const HlTarget target = x86_target_of(e->options);
    return (e->architecture && e->architecture != EM_X86_64) || named_processor(e->options) ||
           HL_LAST_FLAG(e->options, "-mfma") ||
           (e->options->march && (!target || target == HL_TARGET_AVX2));
}

const char *hl_wider_target(const HlEvidence *e)
{
    const char *march = e->options->march, *wide = e->compiler_flags->wide;
    if (e->architecture != EM_AARCH64)
        return wide;
    /* Who names a processor has said what the program runs on. */
    if (hl_target_of(e) != HL_TARGET_NEON || named_processor(e->options) ||
        (march && strstr(march, "+no")))
        return NULL;
    return wide && march && !g_str_equal(march, "-march=armv8-a")
               ? hl_intern_printf("%s+sve", march)
               : wide;
}

const char *hl_math_stem(const char *name)
{
    static HlPattern spelling = {.source = "^(?:std::|__builtin_|__)?(erf|\\w+?)f?(?:_finite)?$"};
    HlMatch match;
    return name && hl_match_string(&spelling, name, &match) ? hl_span_intern(match.group[1]) : name;
}

/* Where a loop mixes widths, LLVM calls libmvec's AVX2 functions on any target. Without AVX2 it
 * passes them the wrong registers, and the results are garbage. */
const char *hl_vector_math_flags(const HlEvidence *e)
{
    const char *flags = e->compiler_flags->vector_math;
    const HlTarget target = hl_target_of(e);
    const bool lacks_avx2 = target ? target < HL_TARGET_AVX2 : !e->options->march;
    return flags && strstr(flags, "-fveclib=") && e->architecture != EM_AARCH64 && lacks_avx2
               ? hl_intern_printf("%s %s", flags, e->compiler_flags->wide)
               : flags;
}

const char *hl_vector_declaration(const char *stem, const char *suffix)
{
    const char *type = *suffix ? "float" : "double";
    const bool takes_two = hl_word_among(stem, " pow atan2 hypot ");
    return hl_intern_printf(
        "%s vector_%s%s(%s%s%s) __asm__(\"%s%s\") __attribute__((const, simd(\"notinbranch\")));",
        type, stem, suffix, type, takes_two ? ", " : "", takes_two ? type : "", stem, suffix);
}

const char *hl_vector_function_glibc(const HlEvidence *e, const char *name)
{
    /* The first that has a function decides; NULL stands for all others. */
    static const struct {
        bool is_arm;
        const char *functions, *version;
    } releases[] = {
        {false, " sin cos exp log pow ", NULL},
        {false, NULL, "2.35"},
        {true, " sin cos exp log ", "2.38"},
        {true, " tan asin acos atan atan2 exp2 exp10 expm1 log2 log10 log1p ", "2.39"},
        {true, NULL, "2.40"},
    };
    for (size_t i = 0; e->compiler_flags->vector_functions && i < G_N_ELEMENTS(releases); i++)
        if (releases[i].is_arm == (e->architecture == EM_AARCH64) &&
            (!releases[i].functions || hl_word_among(hl_math_stem(name), releases[i].functions)))
            return releases[i].version;
    return NULL;
}

/* Only the library that the run sampled can tell. fmaximum came with glibc 2.35, and each later
 * release that matters gave libm a symbol version. */
static bool has_older_glibc(const HlEvidence *e, const char *version)
{
    const char *sign =
        g_str_equal(version, "2.35") ? "fmaximum" : hl_intern_printf("GLIBC_%s", version);
    HL_EACH (const HlImage, image, e->analysis->images)
        if (image->binary && hl_image_is_libm(image))
            return !hl_binary_mentions(image->binary, (const char *[]){sign, NULL});
    return false;
}

bool hl_has_vector_function(const HlEvidence *e, const char *name)
{
    const char *known = e->compiler_flags->vector_functions;
    const char *glibc = hl_vector_function_glibc(e, name);
    return e->compiler_flags->vector_math && (!known || (hl_word_among(hl_math_stem(name), known) &&
                                                         !(glibc && has_older_glibc(e, glibc))));
}
