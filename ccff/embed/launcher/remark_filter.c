#include "ccff/embed/launcher/steps.h"

#include "ccff/base/pattern.h"
#include "ccff/path/path.h"

enum {
    LOOP_LINES = 60 /* remarks say where a loop begins, but not where it ends */
};

/* A refusal that a later pass may overrule, or one that only says that the callee is elsewhere,
 * which matters only in a loop. `loop` is the nearest verdict above it in its file, or NULL. */
static bool is_idle_refusal(const HlRemark *remark, const HlRemark *loop)
{
    static HlPattern early = {.source = "^will not early inline"};
    static HlPattern no_body = {.source = "body not available|definition is unavailable"};
    static HlPattern runtime = {
        .source = "^(?:__(?:builtin_unreachable|cxa_|assert|stack_chk)|_Unwind_|std::__throw)"};
    if (!hl_match_string(&no_body, remark->message, NULL))
        return hl_match_string(&early, remark->message, NULL);
    return !loop || remark->place.line > loop->place.line + LOOP_LINES ||
           (remark->callee && hl_match_string(&runtime, remark->callee, NULL));
}

static bool is_useless(const HlRemark *remark, const HlRemark *loop)
{
    static HlPattern straight_line = {.source = "^[Bb]asic block"};
    if (!remark->place.file || !remark->place.line)
        return remark->role != HL_ROLE_REASON;
    if (remark->role != HL_ROLE_NOTE || remark->suggests)
        return false;
    if (remark->topic != HL_TOPIC_VECTORIZE &&
        hl_path_is_system(hl_path_normalize(remark->place.file)))
        return true;
    if (remark->topic == HL_TOPIC_INLINE)
        return remark->kind != HL_KIND_MISSED || is_idle_refusal(remark, loop);
    return remark->kind != HL_KIND_PASSED || remark->topic == HL_TOPIC_OTHER ||
           hl_match_string(&straight_line, remark->message, NULL);
}

GPtrArray *hl_useful_remarks(HlRemarks *remarks)
{
    const GPtrArray *all = hl_remarks_sorted(remarks);
    GPtrArray *kept = g_ptr_array_new();
    const HlRemark *loop = NULL;
    guint ahead = 0; /* past the current line, where a call may stand left of its loop's verdict */
    HL_EACH (HlRemark, remark, all) {
        for (; ahead < all->len; ahead++) {
            const HlRemark *next = all->pdata[ahead];
            if (ahead > remark_at &&
                (next->place.file != remark->place.file || next->place.line > remark->place.line))
                break;
            if (next->role == HL_ROLE_NOT_VECTORIZED || next->role == HL_ROLE_VECTORIZED)
                loop = next;
        }
        if (!is_useless(remark, loop && loop->place.file == remark->place.file ? loop : NULL))
            g_ptr_array_add(kept, remark);
    }
    return kept;
}

void hl_copy_without_inlined(FILE *from, FILE *to)
{
    static const char passed[] = "--- !Passed\n";
    g_autofree char *line = NULL;
    size_t room = 0;
    bool held = false, skipping = false; /* the pass is on the line after the kind */
    while (getline(&line, &room, from) > 0) {
        if (g_str_has_prefix(line, "--- ")) {
            skipping = held = g_str_equal(line, passed);
        } else if (held) {
            held = false;
            skipping = g_str_has_suffix(line, " inline\n");
            fputs(skipping ? "" : passed, to);
        }
        if (!skipping)
            fputs(line, to);
    }
}
