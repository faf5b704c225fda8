/* Few message numbers are published, and Fortran and C word them alike, so the words are the key.
 */
#include "ccff/read/cray_catalogue.h"

#include "ccff/base/demangle.h"
#include "ccff/base/pattern.h"

#define REFUSAL(why, causes)                                                      \
    {                                                                             \
        {.source = "was not vectorized" why}, HL_KIND_MISSED, HL_TOPIC_VECTORIZE, \
            HL_ROLE_NOT_VECTORIZED, .suggests = (causes)                          \
    }
#define NOTE(words, KIND, TOPIC)                                       \
    {                                                                  \
        {.source = (words)}, HL_KIND_##KIND, .topic = HL_TOPIC_##TOPIC \
    }

typedef struct {
    HlPattern words; /* group 1 is the callee */
    HlKind kind;
    HlTopic topic;
    HlRole role;
    HlCauses suggests;
} Phrase;

/* The first row that matches applies; the last matches anything. */
static Phrase phrases[] = {
    REFUSAL(" because it contains a call to (?:\\w+ )*\"([^\"]+)\"", HL_CAUSES(CALL)),
    REFUSAL(" because it contains a call", HL_CAUSES(CALL)),
    REFUSAL(" because .*\\b(?:recurrence|dependenc[ey])\\b",
            HL_CAUSES(RECURRENCE) | HL_CAUSES(ALIASING)),
    REFUSAL(" because a better candidate", HL_CAUSES(OUTER_LOOP)),
    REFUSAL(" because .*\\b(?:inner loop|contains a loop)", HL_CAUSES(OUTER_LOOP)),
    REFUSAL(" because .*(?:not map well|too small)", HL_CAUSES(COST_MODEL)),
    REFUSAL(" because .*alternate exit", HL_CAUSES(EARLY_EXIT)),
    REFUSAL(" because .*(?i:novector)", HL_CAUSES(NOT_ENABLED)),
    REFUSAL("", 0),
    {{.source = "^A loop .*\\bwas (?:\\w+ly )?vectorized"},
     HL_KIND_PASSED,
     HL_TOPIC_VECTORIZE,
     .role = HL_ROLE_VECTORIZED},
    {{.source = "^A loop .*\\bwas replaced (?:by|with) .*library call"},
     HL_KIND_PASSED,
     HL_TOPIC_MEMORY,
     .suggests = HL_CAUSES(LIBRARY_CALL)},

    NOTE("^[^\"]*\"([^\"]+)\".* was not inlined", MISSED, INLINE),
    NOTE("was not inlined", MISSED, INLINE),
    NOTE("^[^\"]*\"([^\"]+)\".* was (?:textually )?inlined", PASSED, INLINE),
    NOTE("was (?:textually )?inlined|was flattened", PASSED, INLINE),
    NOTE("was not (?:unrolled|unwound)", MISSED, UNROLL),
    NOTE("was (?:\\w+ly )?(?:unrolled|unwound)", PASSED, UNROLL),
    NOTE("was not (?:partitioned|multi-threaded|placed on)", MISSED, PARALLELIZE),
    NOTE("was (?:partitioned|multi-threaded|placed on the accelerator)", PASSED, PARALLELIZE),
    NOTE("allocate memory|\\bcopy .* (?:accelerator|host)", ANALYSIS, MEMORY),
    NOTE("\\bwas not ", MISSED, OTHER),
    NOTE("was (?:fused|interchanged|blocked|collapsed|eliminated)", PASSED, OTHER),
    NOTE("^", ANALYSIS, OTHER),
};

/* The better candidate is an inner loop only if it starts further down. */
static bool lost_to_outer_loop(const HlRemark *remark)
{
    static HlPattern candidate = {.source = "better candidate .*\\bline (\\d+)"};
    HlMatch match;
    return hl_match_string(&candidate, remark->message, &match) &&
           hl_span_number(match.group[1]) < remark->place.line;
}

void hl_cray_interpret(HlRemark *remark)
{
    Phrase *phrase = phrases;
    HlMatch match = {0};
    while (!hl_match_string(&phrase->words, remark->message, &match))
        phrase++;
    remark->callee = hl_demangle(hl_span_intern(match.group[1]));
    remark->compiler = HL_COMPILER_CRAY;
    remark->suggests = lost_to_outer_loop(remark) ? 0 : phrase->suggests;
    remark->loop = phrase->role == HL_ROLE_NOTE ? (HlPlace){0} : remark->place;
    remark->role = phrase->role;
    remark->topic = phrase->topic;
    remark->kind = phrase->kind;
}
