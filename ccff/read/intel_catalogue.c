#include "ccff/read/vendors.h"

#include "ccff/base/demangle.h"
#include "ccff/read/catalogue.h"

#define C(NAME) HL_CAUSES(NAME)
#define NO_COUNT (C(UNKNOWN_TRIP_COUNT) | C(EARLY_EXIT) | C(POINTER_CHASE) | C(ALIASING))
#define DEPENDENCE (C(ALIASING) | C(RECURRENCE) | C(INDIRECT_ACCESS) | C(FP_REDUCTION))

static const struct {
    uint32_t number;
    HlMeaning meaning;
} numbered[] = {
    {15300, {HL_MEANS_VECTORIZED}},
    {15304, {HL_MEANS(ANALYSIS, VECTORIZE)}}, /* the fall-back of a multiversioned loop */
    {15310, {HL_MEANS_MISSED(C(UNSUPPORTED_OPERATION))}},
    {15315, {HL_MEANS_MISSED(C(COST_MODEL))}},
    {15319, {HL_MEANS_MISSED(C(NOT_ENABLED))}},
    {15324, {HL_MEANS_MISSED(C(UNKNOWN_TRIP_COUNT))}},
    {15331, {HL_MEANS_MISSED(C(FP_REDUCTION) | C(MATH_ERRNO))}},
    {15333, {HL_MEANS_MISSED(C(CALL))}},
    {15335, {HL_MEANS_MISSED(C(COST_MODEL) | C(STRIDED_ACCESS) | C(INDIRECT_ACCESS))}},
    {15341, {HL_MEANS_MISSED(NO_COUNT | C(CONTROL_FLOW))}},
    {15344, {HL_MEANS_MISSED(DEPENDENCE)}},
    {15346, {HL_MEANS_REASON(DEPENDENCE)}},
    {15382, {HL_MEANS_REASON(C(CALL) | C(MATH_ERRNO))}},
    {15398, {HL_MEANS_REPLACED(VECTORIZE)}},
    {15399, {HL_MEANS(ANALYSIS, VECTORIZE)}},
    {15423, {HL_MEANS_MISSED(C(COST_MODEL))}},
    {15439, {HL_MEANS(PASSED, VECTORIZE)}}, /* a remainder */
    {15516, {HL_MEANS_MISSED(C(COST_MODEL))}},
    {15520, {HL_MEANS_MISSED(C(EARLY_EXIT))}},
    {15521, {HL_MEANS_MISSED(NO_COUNT)}},
    {15522, {HL_MEANS_MISSED(NO_COUNT | C(CONTROL_FLOW))}},
    {15523, {HL_MEANS_MISSED(NO_COUNT)}},
    {15526, {HL_MEANS_MISSED(C(UNSUPPORTED_OPERATION) | C(VOLATILE_OR_ATOMIC))}},
    {15527, {HL_MEANS_MISSED(C(CALL) | C(MATH_ERRNO))}},
    {15535, {HL_MEANS_MISSED(C(CONTROL_FLOW))}},
    {15536, {HL_MEANS_MISSED(C(OUTER_LOOP))}},
    {15541, {HL_MEANS_MISSED(C(OUTER_LOOP))}},
    {15542, {HL_MEANS_MISSED(C(OUTER_LOOP))}},
    {15543, {HL_MEANS_MISSED(C(CALL))}},
    {15553, {HL_MEANS_MISSED(C(OUTER_LOOP))}},
    {15615, {HL_MEANS(ANALYSIS, VECTORIZE)}}, /* as 15304 */
    {25045, {HL_MEANS(PASSED, OTHER)}},
    {25096, {HL_MEANS(MISSED, MEMORY)}},
    {25228, {HL_MEANS(ANALYSIS, VECTORIZE), .flags = HL_REMARK_VERSIONED}},
    {25408, {HL_MEANS_REPLACED(MEMORY)}},
    {25444, {HL_MEANS(PASSED, MEMORY)}},
    {25445, {HL_MEANS(MISSED, MEMORY)}},
};

/* For any other number, and for 15301, whose first word says what was vectorized. */
static HlWording worded[] = {
    HL_WORDING("(?i)^(?:peel(?:ed)? loop|remainder loop|block) was vectorized",
               HL_MEANS(PASSED, VECTORIZE)),
    HL_WORDING("(?i)^(?:peel(?:ed)?|remainder) loop was not vectorized",
               HL_MEANS(MISSED, VECTORIZE)),
    HL_WORDING("(?i)^[\\w ]*loop was vectorized", HL_MEANS_VECTORIZED),
    HL_WORDING("(?i)^[\\w ]*loop was not vectorized.*\\b(?:volatile|atomic)",
               HL_MEANS_MISSED(C(VOLATILE_OR_ATOMIC))),
    HL_WORDING("(?i)^[\\w ]*loop was not vectorized", HL_MEANS_MISSED(0)),
    HL_WORDING("(?i)^mem(?:set|cpy|copy) generated|idiom has been recognized",
               HL_MEANS_REPLACED(MEMORY)),
    HL_WORDING("(?i)not (?:auto-)?parallelized", HL_MEANS(MISSED, PARALLELIZE)),
    HL_WORDING("(?i)parallelized", HL_MEANS(PASSED, PARALLELIZE)),
    HL_WORDING("(?i)not unroll", HL_MEANS(MISSED, UNROLL)),
    HL_WORDING("(?i)unrolled|unroll-jammed", HL_MEANS(PASSED, UNROLL)),
    {},
};

static const HlMeaning *meaning_of(uint32_t number, const char *words)
{
    static const HlMeaning vector = {HL_MEANS(ANALYSIS, VECTORIZE)};
    static const HlMeaning parallel = {HL_MEANS(ANALYSIS, PARALLELIZE)};
    for (size_t i = 0; i < G_N_ELEMENTS(numbered); i++)
        if (numbered[i].number == number)
            return &numbered[i].meaning;
    const HlMeaning *meaning = hl_wordings_find(worded, hl_intern(words), NULL);
    const uint32_t series = number / 1000;
    return meaning                        ? meaning
           : series == 15                 ? &vector
           : series == 16 || series == 17 ? &parallel
                                          : NULL;
}

void hl_intel_classify(uint32_t number, const char *words, HlRemark *remark)
{
    static HlPattern call = {.source = "call to (?:function )?(\\S.*?) cannot be vectorized"};
    hl_remark_set_meaning(remark, meaning_of(number, words));
    HlMatch match;
    if (!(remark->suggests & C(CALL)) || !hl_match_string(&call, words, &match))
        return;
    remark->callee = hl_intel_name(hl_span_intern(match.group[1]), remark->place.file);
    if (!remark->callee) {
        remark->suggests = C(CALL);
        remark->flags |= HL_REMARK_INDIRECT_CALL;
    }
}

/* "a[i] (5:9)", "a line 5" or "(5:9)" */
#define END "(?:\\*?([A-Za-z_][\\w.>%-]*+)\\S*+ )?.*?(?|\\((\\d+):\\d+\\)|line (\\d+))"

bool hl_intel_dependence(const char *message, HlIntelDependence *dependence)
{
    static HlPattern grammar = {.source = "dependence between (?>" END ") and " END};
    HlMatch match;
    if (!hl_match_string(&grammar, message, &match))
        return false;
    *dependence =
        (HlIntelDependence){{hl_span_intern(match.group[1]), hl_span_intern(match.group[3])},
                            {hl_span_number(match.group[2]), hl_span_number(match.group[4])}};
    return true;
}

const char *hl_intel_name(const char *name, const char *file)
{
    static HlPattern fortran_file = {.source = "(?i)\\.(?:f|for|ftn|fpp|f\\d\\d|i90)$"};
    static HlPattern procedure = {.source = "^(?:\\w+(?:::|_mp_|_IP_))*(\\w+?)_?$"};
    static HlPattern indirect = {.source = "(?i)^\\((?:indirect call\\)|\\*)"};
    HlMatch match;
    if (name && hl_match_string(&indirect, name, NULL))
        return NULL;
    if (!name || g_str_has_prefix(name, "_Z"))
        return hl_demangle(name);
    if (!file || !hl_match_string(&fortran_file, file, NULL) ||
        !hl_match_string(&procedure, name, &match))
        return strchr(name, '(') ? hl_signature_name(name) : hl_demangle(name);
    if (g_str_equal(name, "MAIN") || g_str_equal(name, "MAIN__"))
        return name;
    g_autofree char *lower = g_ascii_strdown(match.group[1].start, (gssize)match.group[1].length);
    return hl_intern(lower);
}
