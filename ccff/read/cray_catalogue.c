/* Few message numbers are published, and Fortran and C word them alike, so the words are the key.
 */
#include "ccff/read/vendors.h"

#include "ccff/base/demangle.h"
#include "ccff/read/catalogue.h"

#define REFUSAL(why, causes) HL_WORDING("was not vectorized" why, HL_MEANS_MISSED(causes))
#define NOTE(words, KIND, TOPIC) HL_WORDING(words, HL_MEANS(KIND, TOPIC))

/* Group 1 is the callee. */
static HlWording wordings[] = {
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
    HL_WORDING("^A loop .*\\bwas (?:\\w+ly )?vectorized", HL_MEANS_VECTORIZED),
    HL_WORDING("^A loop .*\\bwas replaced (?:by|with) .*library call", HL_MEANS_REPLACED(MEMORY)),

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
    {},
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
    const char *callee;
    hl_remark_set_meaning(remark, hl_wordings_find(wordings, remark->message, &callee));
    remark->callee = hl_demangle(callee);
    remark->compiler = HL_COMPILER_CRAY;
    remark->suggests = lost_to_outer_loop(remark) ? 0 : remark->suggests;
    remark->loop = remark->role == HL_ROLE_NOTE ? (HlPlace){0} : remark->place;
}
