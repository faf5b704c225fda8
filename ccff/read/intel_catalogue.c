#include "ccff/read/intel_catalogue.h"

#include <string.h>

#include "ccff/base/demangle.h"
#include "ccff/base/pattern.h"
#include "ccff/read/signature.h"

#define C(NAME) HL_CAUSES(NAME)
#define NO_COUNT (C(UNKNOWN_TRIP_COUNT) | C(EARLY_EXIT) | C(POINTER_CHASE) | C(ALIASING))
#define DEPENDENCE (C(ALIASING) | C(RECURRENCE) | C(INDIRECT_ACCESS) | C(FP_REDUCTION))

#define VECTORIZED HL_KIND_PASSED, HL_TOPIC_VECTORIZE, HL_ROLE_VECTORIZED, 0, 0
#define MISSED(causes) HL_KIND_MISSED, HL_TOPIC_VECTORIZE, HL_ROLE_NOT_VECTORIZED, causes, 0
#define REASON(causes) HL_KIND_ANALYSIS, HL_TOPIC_VECTORIZE, HL_ROLE_REASON, causes, 0
#define NOTE(kind, topic) HL_KIND_##kind, HL_TOPIC_##topic, HL_ROLE_NOTE, 0, 0
#define REPLACED(topic) HL_KIND_PASSED, HL_TOPIC_##topic, HL_ROLE_NOTE, C(LIBRARY_CALL), 0

typedef struct {
    HlKind kind;
    HlTopic topic;
    HlRole role;
    HlCauses suggests;
    unsigned flags;
} Meaning;

static const struct {
    uint32_t number;
    Meaning meaning;
} numbered[] = {
    {15300, {VECTORIZED}},
    {15304, {NOTE(ANALYSIS, VECTORIZE)}}, /* the fall-back of a multiversioned loop */
    {15310, {MISSED(C(UNSUPPORTED_OPERATION))}},
    {15315, {MISSED(C(COST_MODEL))}},
    {15319, {MISSED(C(NOT_ENABLED))}},
    {15324, {MISSED(C(UNKNOWN_TRIP_COUNT))}},
    {15331, {MISSED(C(FP_REDUCTION) | C(MATH_ERRNO))}},
    {15333, {MISSED(C(CALL))}},
    {15335, {MISSED(C(COST_MODEL) | C(STRIDED_ACCESS) | C(INDIRECT_ACCESS))}},
    {15341, {MISSED(NO_COUNT | C(CONTROL_FLOW))}},
    {15344, {MISSED(DEPENDENCE)}},
    {15346, {REASON(DEPENDENCE)}},
    {15382, {REASON(C(CALL) | C(MATH_ERRNO))}},
    {15398, {REPLACED(VECTORIZE)}},
    {15399, {NOTE(ANALYSIS, VECTORIZE)}},
    {15423, {MISSED(C(COST_MODEL))}},
    {15439, {NOTE(PASSED, VECTORIZE)}}, /* a remainder */
    {15516, {MISSED(C(COST_MODEL))}},
    {15520, {MISSED(C(EARLY_EXIT))}},
    {15521, {MISSED(NO_COUNT)}},
    {15522, {MISSED(NO_COUNT | C(CONTROL_FLOW))}},
    {15523, {MISSED(NO_COUNT)}},
    {15526, {MISSED(C(UNSUPPORTED_OPERATION) | C(VOLATILE_OR_ATOMIC))}},
    {15527, {MISSED(C(CALL) | C(MATH_ERRNO))}},
    {15535, {MISSED(C(CONTROL_FLOW))}},
    {15536, {MISSED(C(OUTER_LOOP))}},
    {15541, {MISSED(C(OUTER_LOOP))}},
    {15542, {MISSED(C(OUTER_LOOP))}},
    {15543, {MISSED(C(CALL))}},
    {15553, {MISSED(C(OUTER_LOOP))}},
    {15615, {NOTE(ANALYSIS, VECTORIZE)}}, /* as 15304 */
    {25045, {NOTE(PASSED, OTHER)}},
    {25096, {NOTE(MISSED, MEMORY)}},
    {25228, {HL_KIND_ANALYSIS, HL_TOPIC_VECTORIZE, HL_ROLE_NOTE, 0, HL_REMARK_VERSIONED}},
    {25408, {REPLACED(MEMORY)}},
    {25444, {NOTE(PASSED, MEMORY)}},
    {25445, {NOTE(MISSED, MEMORY)}},
};

/* For any other number, and for 15301, whose first word says what was vectorized. */
static struct {
    HlPattern words;
    Meaning meaning;
} worded[] = {
    {{.source = "(?i)^(?:peel(?:ed)? loop|remainder loop|block) was vectorized"},
     {NOTE(PASSED, VECTORIZE)}},
    {{.source = "(?i)^(?:peel(?:ed)?|remainder) loop was not vectorized"},
     {NOTE(MISSED, VECTORIZE)}},
    {{.source = "(?i)^[\\w ]*loop was vectorized"}, {VECTORIZED}},
    {{.source = "(?i)^[\\w ]*loop was not vectorized.*\\b(?:volatile|atomic)"},
     {MISSED(C(VOLATILE_OR_ATOMIC))}},
    {{.source = "(?i)^[\\w ]*loop was not vectorized"}, {MISSED(0)}},
    {{.source = "(?i)^mem(?:set|cpy|copy) generated|idiom has been recognized"},
     {REPLACED(MEMORY)}},
    {{.source = "(?i)not (?:auto-)?parallelized"}, {NOTE(MISSED, PARALLELIZE)}},
    {{.source = "(?i)parallelized"}, {NOTE(PASSED, PARALLELIZE)}},
    {{.source = "(?i)not unroll"}, {NOTE(MISSED, UNROLL)}},
    {{.source = "(?i)unrolled|unroll-jammed"}, {NOTE(PASSED, UNROLL)}},
};

static Meaning meaning_of(uint32_t number, const char *words)
{
    for (size_t i = 0; i < G_N_ELEMENTS(numbered); i++)
        if (numbered[i].number == number)
            return numbered[i].meaning;
    for (size_t i = 0; i < G_N_ELEMENTS(worded); i++)
        if (hl_match_string(&worded[i].words, words, NULL))
            return worded[i].meaning;
    const uint32_t series = number / 1000;
    return series == 15                   ? (Meaning){NOTE(ANALYSIS, VECTORIZE)}
           : series == 16 || series == 17 ? (Meaning){NOTE(ANALYSIS, PARALLELIZE)}
                                          : (Meaning){NOTE(ANALYSIS, OTHER)};
}

void hl_intel_classify(uint32_t number, const char *words, HlRemark *remark)
{
    static HlPattern call = {.source = "call to (?:function )?(\\S.*?) cannot be vectorized"};
    const Meaning meaning = meaning_of(number, words);
    remark->kind = meaning.kind;
    remark->topic = meaning.topic;
    remark->role = meaning.role;
    remark->suggests = meaning.suggests;
    remark->flags = meaning.flags;
    HlMatch match;
    if ((meaning.suggests & C(CALL)) && hl_match_string(&call, words, &match))
        remark->callee = hl_intel_name(hl_span_intern(match.group[1]), remark->place.file);
}

const char *hl_intel_name(const char *name, const char *file)
{
    static HlPattern fortran_file = {.source = "(?i)\\.(?:f|for|ftn|fpp|f\\d\\d|i90)$"};
    static HlPattern procedure = {.source = "^(?:\\w+(?:::|_mp_|_IP_))*(\\w+?)_?$"};
    HlMatch match;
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
