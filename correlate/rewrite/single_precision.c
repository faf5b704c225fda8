/* sinf in place of sin, where a float goes in and the result is stored as one. */
#include "correlate/advice/call_time.h"
#include "correlate/advice/callees.h"
#include "correlate/model/callee.h"
#include "correlate/rewrite/rewriter.h"

/* The part of the loop's time in the double version of a function. */
static double share_of(const HlEvidence *e, const char *name, const GPtrArray *calls)
{
    const char *symbols =
        hl_intern_printf(" %s %s", name, hl_word_among(name, " sin cos ") ? "sincos " : "");
    if (hl_evidence_is_callee(e))
        return hl_call_share_at(e, symbols, calls);
    /* A call that the compiler made of two may have any line. */
    uint64_t weight = 0;
    HL_EACH_IN (const HlLoopCallee, callee, e->loop->time.callees)
        if (!callee->through && hl_word_among(callee->symbol, symbols))
            weight += callee->tally.weight;
    return (double)weight / (double)MAX(e->loop->time.own.weight, 1);
}

static bool widens_needlessly(const HlBody *body, const HlNode *call)
{
    bool has_single = false;
    double literal;
    for (uint32_t i = 1; i < call->count; i++) {
        if (!hl_type_is_real(call->children[i]->type, sizeof(float)) &&
            !hl_node_real_value(call->children[i], &literal))
            return false;
        has_single |= hl_type_is_real(call->children[i]->type, sizeof(float));
    }
    return has_single && hl_type_is_real(hl_body_destination(body, call), sizeof(float));
}

static const char *double_function(const HlProposal *p, const HlBody *body,
                                   const HlOccurrence *part)
{
    const char *name = hl_node_callee(part->node);
    return *name && name == part->node->text && hl_callee_kind(name) == HL_CALLEE_VECTOR_MATH &&
                   !g_str_has_suffix(name, "f") && hl_proposal_covers(p, part) &&
                   widens_needlessly(body, part->node)
               ? name
               : NULL;
}

static void propose(const HlProposal *p)
{
    g_auto(HlRewriter) r = {0};
    if (p->e->language == HL_LANGUAGE_FORTRAN || !p->e->loop->time.callees->len ||
        !hl_rewriter_init(&r, p))
        return;
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    double saved = 0;
    HL_EACH_IN (const HlOccurrence, first, r.body->parts) {
        const char *name = double_function(p, r.body, first),
                   *single = name ? hl_intern_printf("%sf", name) : NULL;
        if (!name || g_ptr_array_find(names, single, NULL))
            continue;
        g_autoptr(GPtrArray) calls = g_ptr_array_new();
        HL_EACH_IN (const HlOccurrence, part, r.body->parts)
            if (double_function(p, r.body, part) == name)
                g_ptr_array_add(calls, (void *)part->node);
        const double share = share_of(p->e, name, calls);
        if (share < hl_proposal_least_share(p))
            continue;
        g_ptr_array_add(names, (void *)single);
        /* For the others, glibc has older code, which is hardly faster than that for double. */
        saved += share * (hl_word_among(name, " exp log log2 pow sin cos ") ? 1 : 0.3);
        HL_EACH (const HlNode, call, calls) {
            r.failed |= !hl_rewriter_can_edit(call);
            hl_rewriter_replace_tokens(
                &r, (HlTokenRange){call->tokens.begin, call->tokens.begin + 1}, single);
        }
    }
    if (!names->len)
        return;
    r.fix = hl_propose_edit(p, "single-precision", 1,
                            "call %s: the data is float, and is now worked on as double",
                            hl_list_some(names->pdata, names->len, 3));
    HL_REQUIRE(r.fix, hl_changes_rounding, NULL);
    hl_proposal_saves(p, 0.49 * MIN(saved, 1));
}

const HlFixKind hl_fix_single_precision = {
    .propose = propose, .relieves = HL_ANY_LIMIT, .reaches_callees = true};
