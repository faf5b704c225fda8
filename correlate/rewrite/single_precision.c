/* sinf in place of sin, where a float goes in and the result is stored as one. */
#include "correlate/model/callee.h"
#include "correlate/rewrite/rewriter.h"

static bool is_single(const HlNode *node)
{
    return hl_node_is_scalar(node, HL_BASE_FLOAT) && node->type.size == sizeof(float);
}

/* The part of the loop's time in the double version of a function. */
static double share_of(const HlLoop *loop, const char *name)
{
    uint64_t weight = 0;
    HL_EACH_IN (const HlLoopCallee, callee, loop->time.callees)
        if (!callee->through && callee->symbol &&
            (g_str_equal(callee->symbol, name) ||
             (g_str_equal(callee->symbol, "sincos") && hl_word_among(name, " sin cos "))))
            weight += callee->tally.weight;
    return (double)weight / (double)MAX(loop->time.own.weight, 1);
}

static bool widens_needlessly(const HlBody *body, const HlNode *call)
{
    const HlNode *statement = hl_body_statement(body, call);
    bool has_single = false;
    double literal;
    for (uint32_t i = 1; i < call->count; i++) {
        if (!is_single(call->children[i]) && !hl_node_real_value(call->children[i], &literal))
            return false;
        has_single |= is_single(call->children[i]);
    }
    return has_single && statement && statement->kind == HL_NODE_ASSIGN &&
           is_single(hl_child(statement, 0));
}

static void propose(const HlProposal *p)
{
    g_auto(HlRewriter) r = {0};
    if (p->e->language == HL_LANGUAGE_FORTRAN || !p->e->loop->time.callees->len ||
        !hl_rewriter_init(&r, p))
        return;
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    double share = 0;
    HL_EACH_IN (const HlOccurrence, part, r.body->parts) {
        const HlNode *call = part->node;
        const char *name = hl_node_callee(call);
        if (!*name || name != call->text || hl_callee_kind(name) != HL_CALLEE_VECTOR_MATH ||
            g_str_has_suffix(name, "f") || part->in_inner_loop ||
            share_of(p->e->loop, name) < 0.1 || !widens_needlessly(r.body, call))
            continue;
        const char *single = hl_intern_printf("%sf", name);
        r.failed |= !hl_rewriter_can_edit(call);
        hl_rewriter_replace_tokens(&r, (HlTokenRange){call->tokens.begin, call->tokens.begin + 1},
                                   single);
        if (!g_ptr_array_find(names, single, NULL)) {
            g_ptr_array_add(names, (void *)single);
            /* For the others, glibc has older code, which is hardly faster than that for double. */
            share += share_of(p->e->loop, name) *
                     (hl_word_among(name, " exp log log2 pow sin cos ") ? 1 : 0.3);
        }
    }
    if (!names->len)
        return;
    r.fix = hl_propose_edit(p, "single-precision", 1,
                            "call %s: the data is float, and is now worked on as double",
                            hl_list_some(names->pdata, names->len, 3));
    HL_REQUIRE(r.fix, hl_changes_rounding, NULL);
    hl_proposal_saves(p, 0.49 * MIN(share, 1));
}

const HlFixKind hl_fix_single_precision = {.propose = propose, .relieves = HL_ANY_LIMIT};
