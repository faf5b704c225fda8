/* Rounding to an integer by adding a half and truncating, in place of a call to lround. */
#include "correlate/advice/call_time.h"
#include "correlate/advice/callees.h"
#include "correlate/rewrite/rewriter.h"

#define LEAST_SHARE 0.1 /* of the loop's time */
#define ROUNDINGS " lround lroundf llround llroundf round roundf "

/* The size of the real that the call rounds; 0 if it is not known. */
static uint8_t precision(const HlRewriter *r, const HlNode *call)
{
    const HlType type = hl_child(call, 1)->type;
    const bool is_single = g_str_has_suffix(call->text, "f");
    if (type.base != HL_BASE_FLOAT || (!r->body->is_fortran && is_single && type.size != 4))
        return 0;
    return type.size == 4 || type.size == 8 ? type.size : 0;
}

/* With the sign of x, the real just below a half rounds every x as the call does. A half itself
 * would take that real up to 1. */
static const char *half(HlRewriter *r, const HlNode *call, bool is_exact)
{
    const HlNode *x = hl_child(call, 1);
    if (!is_exact)
        return hl_spell_real(r, "0.5", x);
    const char *below =
        hl_spell_real(r, precision(r, call) == 4 ? "0.49999997" : "0.49999999999999994", x);
    if (r->body->is_fortran)
        return hl_spell_fortran(r, "sign(%s, %s)", below, hl_spell(r, x));
    const bool is_overloaded = g_str_has_prefix(call->text, "std::");
    return hl_intern_printf("%scopysign%s(%s, %s)", is_overloaded ? "std::" : "",
                            !is_overloaded && precision(r, call) == 4 ? "f" : "", below,
                            hl_spell(r, x));
}

static const char *truncation(HlRewriter *r, const HlNode *call, bool is_exact)
{
    const HlNode *x = hl_child(call, 1), *parent = hl_body_parent(r->body, call);
    const bool binds = x->kind != HL_NODE_CHOICE && x->kind != HL_NODE_ASSIGN;
    const char *sum = hl_intern_printf("%s + %s", binds ? hl_spell(r, x) : hl_spell_operand(r, x),
                                       half(r, call, is_exact));
    if (r->body->is_fortran) {
        r->failed |= hl_token_is(r->editor.tokens, x->tokens.begin - 1, "=");
        const HlTokenRange kind = {
            hl_token_find(r->editor.tokens,
                          hl_token_inside(r->editor.tokens, call->tokens.begin + 1), ","),
            call->tokens.end - 1};
        return hl_spell_fortran(r, "int(%s%s)", sum, hl_body_spell(r->body, kind));
    }
    const char *name = hl_node_callee(call);
    if (*name == 'r') /* what holds it converts it */
        return hl_intern_printf("(%s)", sum);
    /* Vector units convert to 32 bits long before they do to 64. */
    const bool narrows = !is_exact &&
                         (parent->kind == HL_NODE_CAST || hl_node_is_assignment(parent)) &&
                         hl_node_is_scalar(parent, HL_BASE_INTEGER) && parent->type.size &&
                         parent->type.size + parent->type.is_unsigned <= 4;
    if (narrows && parent->kind == HL_NODE_CAST)
        return hl_intern_printf("(%s)", sum);
    return hl_intern_printf("(%s)(%s)",
                            narrows          ? "int"
                            : name[1] == 'l' ? "long long"
                                             : "long",
                            sum);
}

/* As a distance between two points is, in the nearest image of a periodic box. */
static bool may_well_be_negative(const HlBody *body, const HlNode *node, unsigned definitions)
{
    if (hl_node_says(node, "-") && node->kind != HL_NODE_MEMBER)
        return true;
    if (hl_node_is_access(node)) {
        HL_EACH (const HlNode, store, body->stores)
            if (definitions && hl_access_root(store)->variable == hl_access_root(node)->variable &&
                may_well_be_negative(body, hl_child(hl_body_parent(body, store), 1),
                                     definitions - 1))
                return true;
        return false;
    }
    for (uint32_t i = 0; i < node->count && !hl_word_among(hl_node_callee(node), " abs fabs "); i++)
        if (may_well_be_negative(body, node->children[i], definitions))
            return true;
    return false;
}

static void propose_one(const HlProposal *p, bool is_exact)
{
    static const HlConditionKind not_negative = {
        HL_SAFETY_NEEDS_PROMISE, .rounds = true,
        .words = "only if {0} is never negative; a value within rounding of a half may go up"};
    g_auto(HlRewriter) r = {0};
    if (!hl_rewriter_init(&r, p))
        return;
    g_autoptr(GPtrArray) calls = hl_integer_roundings(r.body), operands = g_ptr_array_new();
    const bool is_callee = hl_evidence_is_callee(p->e);
    hl_proposal_drop_inlined(p, calls);
    const double share = is_callee ? hl_call_share_at(p->e, ROUNDINGS, calls) : 0;
    if (is_callee && share < hl_proposal_least_share(p))
        return;
    HL_EACH (const HlNode, call, calls) {
        if (is_exact && (!precision(&r, call) || !hl_node_is_pure(call, r.body->is_fortran)))
            return;
        if (!is_exact && precision(&r, call) && may_well_be_negative(r.body, hl_child(call, 1), 2))
            return;
        g_ptr_array_add(operands, (void *)hl_child(call, 1));
    }
    if (!calls->len)
        return;
    const HlNode *first = calls->pdata[0];
    r.fix = hl_propose_edit(p, is_exact ? "truncate-exactly" : "truncate", 1, "write %s for %s%s",
                            truncation(&r, first, is_exact), hl_spell(&r, first),
                            calls->len > 1 ? ", and likewise for the others" : "");
    r.fix->gains_alone = true;
    r.fix->saves = share;
    if (!is_exact)
        HL_REQUIRE(r.fix, not_negative, hl_spell_list(&r, operands));
    HL_EACH (const HlNode, call, calls)
        hl_rewriter_replace(&r, call, truncation(&r, call, is_exact));
}

static void propose(const HlProposal *p)
{
    /* What a callee's argument is, does not show there. */
    if (hl_evidence_is_callee(p->e))
        propose_one(p, true);
    if (!hl_proposal_is_about(p, HL_BLOCKER_INTEGER_ROUNDING))
        return;
    const guint before = p->fixes->len;
    propose_one(p, false);
    propose_one(p, true);
    /* A call with so little of the time matters only as an obstacle. */
    const double share = hl_call_time(p->e, p->blocker).share;
    for (guint i = before; !p->for_trial && share && share < LEAST_SHARE && i < p->fixes->len; i++)
        ((HlFix *)p->fixes->pdata[i])->gains_alone = false;
}

static const HlFixHelp help[] = {
    {HL_CAUSE_CALL, 0, HL_SAFETY_NEEDS_PROMISE,
     "Write (int)(x + 0.5) for lround(x), if x is never negative.", "int(x + 0.5d0) for nint(x)."},
    {0},
};

const HlFixKind hl_fix_truncate = {.lifts = HL_CAUSES(CALL) | HL_CAUSES(MATH_ERRNO) |
                                            HL_CAUSES(UNSUPPORTED_OPERATION),
                                   .propose = propose,
                                   .help = help,
                                   .relieves = HL_ANY_LIMIT,
                                   .reaches_callees = true};
