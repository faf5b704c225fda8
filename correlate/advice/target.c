#include "correlate/advice/target.h"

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

HlTarget hl_target_of_options(const HlBuildOptions *options)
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

HlTarget hl_target_of(const HlEvidence *e)
{
    const HlTarget named = hl_target_of_options(e->options);
    unsigned properties = 0;
    for (guint i = 0; e->machine && i < e->machine->steps->len; i++) {
        const HlStep *step = &g_array_index(e->machine->steps, HlStep, i);
        properties |= hl_code_instruction(e->machine->code, step->index)->properties;
    }
    /* An attribute may give one function a newer target than its file has. */
    if (properties & HL_IS_EXTENDED_VECTOR)
        return named == HL_TARGET_AVX ? named : HL_TARGET_AVX2;
    if (named || e->options->march)
        return named;
    return properties & HL_IS_BASELINE_VECTOR ? HL_TARGET_SSE2 : HL_TARGET_UNKNOWN;
}

const char *hl_math_stem(const char *name)
{
    static HlPattern spelling = {.source = "^(?:std::|__builtin_|__)?(erf|\\w+?)f?(?:_finite)?$"};
    HlMatch match;
    return name && hl_match_string(&spelling, name, &match) ? hl_span_intern(match.group[1]) : name;
}

bool hl_vector_function_is_recent(const HlEvidence *e, const char *name)
{
    return e->compiler_flags->vector_functions &&
           !hl_word_among(hl_math_stem(name), " sin cos exp log pow ");
}

/* Only the library that the run sampled can tell. fmaximum came with glibc 2.35 too. */
static bool has_older_glibc(const HlEvidence *e)
{
    HL_EACH (const HlImage, image, e->analysis->images)
        if (image->binary && hl_image_is_libm(image))
            return !hl_binary_mentions(image->binary, (const char *[]){"fmaximum", NULL});
    return false;
}

bool hl_has_vector_function(const HlEvidence *e, const char *name)
{
    const char *known = e->compiler_flags->vector_functions;
    return e->compiler_flags->vector_math &&
           (!known || (hl_word_among(hl_math_stem(name), known) &&
                       !(hl_vector_function_is_recent(e, name) && has_older_glibc(e))));
}
