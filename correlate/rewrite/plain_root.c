/* The root of a sum of squares in place of hypot, which guards against overflow. */
#include "correlate/advice/call_time.h"
#include "correlate/advice/callees.h"
#include "correlate/advice/flag_risks.h"
#include "correlate/rewrite/rewriter.h"

static const char *squared(HlRewriter *r, const HlNode *call, uint32_t argument)
{
    const HlNode *side = hl_child(call, argument);
    const char *text = hl_spell_operand(r, side);
    r->failed |= side->type.rank || !side->type.size || !call->type.size ||
                 side->type.size > call->type.size;
    if (r->body->is_fortran)
        return hl_intern_printf("%s**2", text);
    const bool converts = side->type.base != HL_BASE_FLOAT || side->type.size < call->type.size;
    return hl_intern_printf("%s%s * %s",
                            !converts             ? ""
                            : call->type.size > 4 ? "(double)"
                                                  : "(float)",
                            text, text);
}

static void propose(const HlProposal *p)
{
    const HlEvidence *e = p->e;
    g_auto(HlRewriter) r = {0};
    if (!hl_share_in_routines(e, " hypot hypotf ") || hl_proposal_has(p, " compare-squares ") ||
        !hl_rewriter_init(&r, p))
        return;
    g_autoptr(GPtrArray) calls = g_ptr_array_new();
    HL_EACH_IN (const HlOccurrence, part, r.body->parts)
        if (hl_word_among(hl_node_callee(part->node), " hypot hypotf ") && part->node->count == 3 &&
            hl_node_is_pure(part->node, r.body->is_fortran) && hl_proposal_covers(p, part) &&
            !(calls->len && hl_node_holds(calls->pdata[calls->len - 1], part->node)))
            g_ptr_array_add(calls, (void *)part->node);
    const double part = hl_call_share_at(e, " hypot hypotf ", calls);
    if (part < hl_proposal_least_share(p))
        return;
    const bool is_own = !hl_evidence_is_callee(e);
    const char *no_errno =
        is_own && hl_evidence_keeps_errno(e) ? e->compiler_flags->no_errno : NULL;
    r.fix = hl_propose_edit(p, "plain-root", 1,
                            "write %s as the root of the sum of squares, as hypot takes many times "
                            "as long to guard against overflow",
                            hl_spell_list(&r, calls));
    HL_REQUIRE(r.fix, hl_changes_rounding, NULL);
    HL_REQUIRE(r.fix, hl_needs_fitting_squares, NULL);
    if (hl_flags_are_usable(e, no_errno)) {
        hl_fix_add_flags(r.fix, e, no_errno);
        r.fix->words = hl_intern_printf("%s, and add %s", r.fix->words, no_errno);
    }
    if (is_own)
        hl_fix_add_level(r.fix, p);
    HL_EACH (const HlNode, call, calls) {
        g_autoptr(GString) root = g_string_new(call->text);
        g_string_replace(root, "hypot", "sqrt", 1);
        hl_rewriter_replace(
            &r, call,
            hl_intern_printf("%s(%s + %s)", root->str, squared(&r, call, 1), squared(&r, call, 2)));
    }
    /* With no other call, the rest of the loop may become vector code too. */
    const HlLoopTime *time = &e->loop->time;
    const double own = (double)time->self.weight / (double)MAX(time->own.weight, 1);
    hl_proposal_saves(
        p, part + (is_own && part + own > 0.95 && !HL_SOURCE_FACT(e, BRANCH) ? 0.8 * own : 0));
}

const HlFixKind hl_fix_plain_root = {
    .propose = propose, .relieves = HL_ANY_LIMIT, .reaches_callees = true};
