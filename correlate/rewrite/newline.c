/* '\n' in place of std::endl, which also flushes the stream, and so enters the kernel. */
#include "correlate/advice/library_use.h"
#include "correlate/rewrite/rewriter.h"

static void propose(const HlProposal *p)
{
    static HlPattern insertion = {.source = "^std::(?:.*ostream::(?:operator<<|flush)|endl)$"},
                     of_manipulator = {.source = "lsEPF|5flush|4endl"};
    static const HlConditionKind may_wait = {
        HL_SAFETY_NEEDS_PROMISE,
        .words = "only if nothing needs each line as soon as it is written"};
    const HlLoopTime *time = &p->e->loop->time;
    const HlLibraryUse use = hl_use_from(p->e, &insertion, &of_manipulator, HL_COSTLY / 5);
    const double saved = (use.share * (double)time->own.weight + (double)time->kernel.weight) /
                         (double)MAX(hl_loop_cost(p->e->loop).weight, 1);
    g_auto(HlRewriter) r = {0};
    if (!use.name || saved < HL_COSTLY || !hl_rewriter_init(&r, p))
        return;
    const GArray *tokens = r.editor.tokens;
    for (uint32_t at = r.editor.loop->body.begin; at < r.editor.loop->body.end; at++) {
        const uint32_t first = at - (hl_token_is(tokens, at - 2, "std") ? 2 : 0);
        if (hl_token_is(tokens, at, "endl") && hl_token_is(tokens, first - 1, "<<"))
            hl_rewriter_replace_tokens(&r, (HlTokenRange){first, at + 1}, "'\\n'");
    }
    if (!r.edits->len)
        return;
    r.fix = hl_propose_edit(
        p, "newline", 1, "write '\\n' in place of std::endl, which flushes the stream each time");
    r.keeps_arithmetic = true;
    HL_REQUIRE(r.fix, may_wait, NULL);
    hl_proposal_saves(p, saved);
}

const HlFixKind hl_fix_newline = {.propose = propose, .relieves = HL_ANY_LIMIT};
