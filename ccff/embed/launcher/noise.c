#include "ccff/embed/launcher/noise.h"

#include "ccff/base/pattern.h"
#include "ccff/path/path.h"

/* A refusal that a later pass may overrule, or one that no change of the user's would. */
static bool is_idle_refusal(const HlRemark *remark)
{
    static HlPattern early = {.source = "^will not early inline"};
    static HlPattern no_body = {.source = "body not available|definition is unavailable"};
    static HlPattern runtime = {
        .source = "^(?:__|_gfortran_|_Fortran|_Unwind_|GOMP_|std::|operator (?:new|delete)|"
                  "(?:mem(?:cpy|move|set|cmp)|(?:m|c|re)alloc|free|abort|exit|f?printf)\\b)"};
    return hl_match_string(&early, remark->message, NULL) ||
           (remark->callee && hl_match_string(&no_body, remark->message, NULL) &&
            hl_match_string(&runtime, remark->callee, NULL));
}

bool hl_remark_is_noise(const HlRemark *remark)
{
    static HlPattern straight_line = {.source = "^[Bb]asic block"};
    if (!remark->place.file || !remark->place.line)
        return remark->role != HL_ROLE_REASON;
    if (remark->role != HL_ROLE_NOTE || remark->suggests)
        return false;
    if (hl_path_is_system(remark->place.file) && remark->topic != HL_TOPIC_VECTORIZE)
        return true;
    if (remark->topic == HL_TOPIC_INLINE)
        return remark->kind != HL_KIND_MISSED || is_idle_refusal(remark);
    return remark->kind != HL_KIND_PASSED || remark->topic == HL_TOPIC_OTHER ||
           hl_match_string(&straight_line, remark->message, NULL);
}
