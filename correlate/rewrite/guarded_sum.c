#include "correlate/rewrite/guarded_sum.h"

#include "correlate/rewrite/rewriter.h"

/* Of `sum += term` or `sum = sum + term`, for a real variable; else NULL. */
static const HlNode *term_of(const HlNode *update)
{
    const HlNode *sum = hl_child(update, 0), *term = hl_node_update(update, " + ").operand;
    return term && sum->variable && hl_node_is_scalar(sum, HL_BASE_FLOAT) &&
                   !hl_node_names(term, sum->variable) &&
                   hl_type_is_real(term->type, sum->type.size)
               ? term
               : NULL;
}

/* Fortran's merge may evaluate the term in every iteration. */
static bool is_harmless(const HlBody *body, const HlNode *term)
{
    bool holds = hl_node_is_access(term)
                     ? hl_body_always_reads(body, term)
                     : term->kind == HL_NODE_NUMBER || hl_word_among(term->text, " + - * ** ");
    for (uint32_t i = 0; i < term->count && holds && !hl_node_is_access(term); i++)
        holds = is_harmless(body, term->children[i]);
    return holds;
}

static const char *unguarded(HlRewriter *r, const HlNode *branch)
{
    const HlNode *test = hl_child(branch, 0), *update = hl_node_unwrapped(hl_child(branch, 1)),
                 *sum = hl_child(update, 0), *term = term_of(update);
    if (!term || hl_child(branch, 2)->kind != HL_NODE_EMPTY || hl_node_names(test, sum->variable) ||
        !hl_node_is_pure(test, r->body->is_fortran) || !hl_rewriter_can_edit(branch) ||
        (r->body->is_fortran && !is_harmless(r->body, term)))
        return NULL;
    const char *name = hl_spell(r, sum), *zero = hl_spell_real(r, "0.0", sum);
    if (r->body->is_fortran)
        return hl_spell_fortran(r, "%s = %s + merge(%s, %s, %s)", name, name, hl_spell(r, term),
                                zero, hl_spell(r, test));
    return hl_intern_printf("%s += %s ? %s : %s", name,
                            hl_node_is_relation(test) ? hl_spell(r, test)
                                                      : hl_spell_operand(r, test),
                            hl_spell(r, term), zero);
}

const char *hl_unguard_sums(const HlProposal *p, HlFix *fix)
{
    g_auto(HlRewriter) r = {0};
    if (!hl_rewriter_init(&r, p))
        return "";
    const char *words = "";
    HL_EACH_IN (const HlOccurrence, part, r.body->parts) {
        const HlNode *branch = part->node;
        const char *text = branch->kind == HL_NODE_IF && hl_body_is_top_level(r.body, branch)
                               ? unguarded(&r, branch)
                               : NULL;
        const HlTokenRange all = text ? hl_rewriter_extent(&r, branch) : (HlTokenRange){0};
        const HlToken *first = hl_token(r.editor.tokens, all.begin);
        if (!text || (r.body->is_fortran &&
                      first->column + strlen(text) > (hl_rewriter_is_fixed_form(&r) ? 72 : 132)))
            continue;
        hl_rewriter_replace_tokens(&r, all,
                                   r.body->is_fortran ? text : hl_intern_printf("%s;", text));
        words = *words ? words : hl_intern_printf("write line %u as '%s', and ", first->line, text);
    }
    if (r.failed)
        return "";
    HL_EACH_IN (const HlEdit, edit, r.edits)
        hl_edits_add(fix->edits, *edit);
    return words;
}

/* Clang takes a guarded sum for one only with -ffast-math. */
static void propose(const HlProposal *p)
{
    g_auto(HlRewriter) r = {0};
    if (!hl_proposal_is_about(p, HL_BLOCKER_GUARDED_SUM) || !hl_rewriter_init(&r, p))
        return;
    static const HlConditionKind zero = {HL_SAFETY_CHANGES_ROUNDING, .rounds = true,
                                         .words = "a sum of -0 becomes 0"};
    r.fix = hl_propose_edit(
        p, "select", 2,
        "add to %s in every iteration, the term or 0, chosen with ?:", p->blocker->name);
    HL_REQUIRE(r.fix, zero, NULL);
    HL_EACH (const HlNode, sum, r.body->stores) {
        if (!hl_body_is_named(r.body, sum, p->blocker->name) ||
            !hl_body_at(r.body, sum)->is_conditional)
            continue;
        const HlNode *update = hl_body_parent(r.body, sum),
                     *branch = hl_body_parent(r.body, update);
        branch = branch->kind == HL_NODE_BLOCK ? hl_body_parent(r.body, branch) : branch;
        /* The += itself, or the + of `sum = sum + term`. */
        const uint32_t sign = hl_node_is_assignment(update)
                                  ? hl_child(hl_child(update, 1), 0)->tokens.end
                                  : sum->tokens.end;
        r.failed |=
            branch->kind != HL_NODE_IF || !hl_body_is_top_level(r.body, branch) ||
            !term_of(update) || term_of(update)->tokens.begin < sign ||
            hl_node_unwrapped(hl_child(branch, 1)) != update ||
            (hl_node_is_assignment(update) && sign != sum->tokens.end + 2) ||
            !hl_choose_or(&r, branch, hl_intern_printf("%s +=", hl_spell(&r, sum)), sign, "0");
    }
}

const HlFixKind hl_fix_guarded_sum = {.lifts = HL_CAUSES(CONTROL_FLOW) | HL_CAUSES(FP_REDUCTION),
                                      .propose = propose};
