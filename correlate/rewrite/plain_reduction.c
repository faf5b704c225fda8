/* Reductions that branches hide from the compiler, written in the form that it knows. */
#include "correlate/rewrite/rewriter.h"

static const char *signed_term(HlRewriter *r, const HlUpdate *update)
{
    const char *text = hl_spell_operand(r, update->operand);
    return update->subtracts ? hl_intern_printf("-%s", text) : text;
}

static void join_updates(HlRewriter *r, const HlSplitSum *sum)
{
    static const HlConditionKind evaluable = {
        HL_SAFETY_NEEDS_PROMISE, .words = "only if both terms can be evaluated in every iteration"};
    const HlNode *test = hl_child(sum->branch, 0);
    const char *name = hl_spell(r, sum->total), *first = signed_term(r, &sum->arms[0]),
               *second = signed_term(r, &sum->arms[1]);
    const char *text = r->body->is_fortran
                           ? hl_spell_fortran(r, "%s = %s + merge(%s, %s, %s)", name, name, first,
                                              second, hl_spell(r, test))
                           : hl_intern_printf("%s += %s ? %s : %s;", name,
                                              hl_node_is_relation(test) ? hl_spell(r, test)
                                                                        : hl_spell_operand(r, test),
                                              first, second);
    r->fix = hl_propose_edit(r->p, "one-update", 1, "write the branch as '%s'", text);
    r->failed |= !hl_rewriter_can_edit(sum->branch);
    if (!r->body->is_fortran) {
        hl_rewriter_replace_tokens(r, hl_rewriter_extent(r, sum->branch), text);
        return;
    }
    HL_REQUIRE(r->fix, evaluable, NULL);
    hl_rewriter_replace_fortran_statement(r, sum->branch, text);
}

static void drop_else(HlRewriter *r, const HlExclusiveExtrema *pair)
{
    static const HlConditionKind ordered = {HL_SAFETY_NEEDS_PROMISE,
                                            .words = "only if {0} is not above {1} at the start"};
    const GArray *tokens = r->editor.tokens;
    uint32_t at = hl_child(hl_child(pair->branch, 2), 0)->tokens.begin;
    while (at > pair->branch->tokens.begin && !hl_token_among(tokens, at, " else elseif "))
        at--;
    r->fix = hl_propose_edit(r->p, "drop-else", 1, "drop the else between the tests of %s and %s",
                             hl_spell(r, pair->least), hl_spell(r, pair->greatest));
    HL_REQUIRE(r->fix, ordered, hl_spell(r, pair->least), hl_spell(r, pair->greatest));
    r->failed |= !hl_rewriter_can_edit(pair->branch) || !hl_token_is(tokens, at, "else") ||
                 !hl_token_is(tokens, at + 1, "if");
    if (r->failed)
        return;
    hl_rewriter_make_room(r, pair->branch);
    if (r->body->is_fortran) {
        const uint32_t line = hl_token(tokens, at)->line;
        r->failed |= !hl_editor_starts_line(&r->editor, at);
        hl_rewriter_add(r, hl_edit_new_line(&r->editor, line, line, hl_spell_fortran(r, "end if")));
    }
    hl_rewriter_remove(r, (HlTokenRange){at, at + 1});
}

static void propose(const HlProposal *p)
{
    g_auto(HlRewriter) r = {0};
    HlSplitSum sum;
    HlExclusiveExtrema pair;
    if (hl_proposal_is_about(p, HL_BLOCKER_SPLIT_SUM) && hl_rewriter_init(&r, p) &&
        hl_find_split_sum(r.body, &sum))
        join_updates(&r, &sum);
    else if (hl_proposal_is_about(p, HL_BLOCKER_EXCLUSIVE_EXTREMA) && hl_rewriter_init(&r, p) &&
             hl_find_exclusive_extrema(r.body, &pair))
        drop_else(&r, &pair);
    if (r.fix)
        hl_fix_add_level(r.fix, p);
}

const HlFixKind hl_fix_plain_reduction = {.lifts = HL_CAUSES(CONTROL_FLOW), .propose = propose};
