/* A comparison in place of fmin and fmax, which stay calls because of what they do with NaNs. */
#include "correlate/model/callee.h"
#include "correlate/rewrite/rewriter.h"

static bool is_min_max(const HlNode *node)
{
    return node->count == 3 && hl_callee_kind(hl_node_callee(node)) == HL_CALLEE_MIN_MAX;
}

static const char *as_choice(HlRewriter *r, const HlNode *node, const void *unused);

/* It is named twice, so one that takes more than a look gets a local. */
static const char *operand(HlRewriter *r, const HlNode *call, const HlNode *node)
{
    if (hl_node_is_access(node) || node->kind == HL_NODE_NUMBER ||
        (node->kind == HL_NODE_UNARY && hl_child(node, 0)->count == 0))
        return hl_spell(r, node);
    const char *text = hl_spell_with(r, node, as_choice, NULL);
    if (hl_body_at(r->body, call)->is_conditional !=
            hl_body_at(r->body, hl_body_statement(r->body, call))->is_conditional ||
        !hl_rewriter_is_simple_statement(r, call) || hl_body_at(r->body, call)->in_inner_loop)
        return is_min_max(node) ? text : hl_intern_printf("(%s)", text);
    const char *name = hl_local_name(r, is_min_max(node) ? "bounded" : "operand", "");
    hl_local_define(r, hl_body_statement(r->body, call), name, node, text, true);
    return name;
}

static const char *as_choice(HlRewriter *r, const HlNode *node, const void *unused)
{
    (void)unused;
    if (!is_min_max(node))
        return NULL;
    const HlType a = hl_child(node, 1)->type, b = hl_child(node, 2)->type;
    const int size =
        MAX(a.base == HL_BASE_FLOAT ? a.size : 0, b.base == HL_BASE_FLOAT ? b.size : 0);
    r->failed |= !hl_node_is_pure(node, false) || !node->type.size || !a.base || !b.base;
    const char *first = operand(r, node, hl_child(node, 1)),
               *second = operand(r, node, hl_child(node, 2));
    const char *choice =
        hl_intern_printf("%s %c %s ? %s : %s", first,
                         strstr(hl_node_callee(node), "min") ? '<' : '>', second, first, second);
    /* What is computed with the result must keep its precision. */
    return size == node->type.size
               ? hl_spell_at(r, node, choice)
               : hl_intern_printf("(%s)(%s)", node->type.size == 4 ? "float" : "double", choice);
}

static void propose(const HlProposal *p)
{
    if (hl_callee_kind(p->blocker->name) != HL_CALLEE_MIN_MAX ||
        p->e->language == HL_LANGUAGE_FORTRAN)
        return;
    HlFix *fix =
        hl_propose_edit(p, "compare-inline", 2, "write each fmin and fmax as a comparison with ?:");
    fix->gains_alone = true;
    HL_REQUIRE(fix, hl_needs_no_nans, NULL);
    g_auto(HlRewriter) r = {0};
    fix->is_manual = !hl_rewriter_init(&r, p);
    if (fix->is_manual)
        return;
    r.fix = fix;
    const HlNode *last = NULL;
    HL_EACH_IN (const HlOccurrence, part, r.body->parts)
        if (is_min_max(part->node) && !(last && hl_node_holds(last, part->node))) {
            last = part->node;
            r.failed |= last->type.size > sizeof(double);
            hl_rewriter_replace(&r, last, as_choice(&r, last, NULL));
        }
    r.failed |= !last;
}

const HlFixKind hl_fix_compare_inline = {.lifts = HL_CAUSES(CALL), .propose = propose};
