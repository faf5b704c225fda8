/* For a flag that any iteration may change: note that in an integer, and set the flag afterwards.
 */
#include "correlate/rewrite/rewriter.h"

/* GCC chooses among lanes only if they are as narrow as the data, or have 32 bits. */
static const char *lane_type(const HlBody *body)
{
    unsigned narrowest = sizeof(int);
    HL_EACH_IN (const HlOccurrence, part, body->parts)
        if (part->node->kind == HL_NODE_INDEX && !part->node->type.rank && part->node->type.size)
            narrowest = MIN(narrowest, part->node->type.size);
    return narrowest == 1 ? "char" : narrowest == 2 ? "short" : "int";
}

static void require_conditions(HlRewriter *r, const HlFlagUpdate *flag)
{
    static const HlConditionKind evaluable = {HL_SAFETY_NEEDS_PROMISE,
                                              .words = "only if every iteration can evaluate {0}"};
    static const HlConditionKind zero_or_one = {HL_SAFETY_NEEDS_PROMISE,
                                                .words = "only if {0} is 0 or 1 at the start"};
    static const HlConditionKind apart = {HL_SAFETY_NEEDS_PROMISE,
                                          .words = "right unless {0} is part of the data",
                                          .assumes_no_overlap = true};
    if (flag->test && !r->body->is_fortran &&
        hl_word_among(hl_child(flag->update, 1)->text, " && || "))
        HL_REQUIRE(r->fix, evaluable, hl_spell(r, flag->test));
    if (flag->test && !flag->flag->type.is_boolean)
        HL_REQUIRE(r->fix, zero_or_one, hl_spell(r, flag->flag));
    HL_EACH_IN (const HlOccurrence, part, r->body->parts)
        if (hl_node_is_access(part->node) && !hl_node_equal(part->node, flag->flag) &&
            (!part->node->type.rank || part->node->type.is_pointer) &&
            hl_body_spares(r->body, flag->flag, part->node) != HL_INVARIANT)
            HL_REQUIRE(r->fix, apart, hl_spell(r, flag->flag));
}

static const char *new_update(HlRewriter *r, const HlFlagUpdate *flag, const char *name)
{
    if (!flag->test)
        return hl_intern_printf("%s = 1", name);
    const char *test = hl_spell(r, flag->test);
    if (!flag->is_set)
        test = r->body->is_fortran ? hl_spell_fortran(r, ".not. (%s)", test)
                                   : hl_intern_printf("!(%s)", test);
    return r->body->is_fortran ? hl_spell_fortran(r, "if (%s) %s = 1", test, name)
                               : hl_intern_printf("if (%s) %s = 1", test, name);
}

static const char *last_update(HlRewriter *r, const HlFlagUpdate *flag, const char *name)
{
    const char *text = hl_spell(r, flag->flag);
    const char *value = !flag->test            ? hl_spell(r, hl_child(flag->update, 1))
                        : !r->body->is_fortran ? flag->is_set ? "1" : "0"
                        : flag->is_set         ? hl_spell_fortran(r, ".true.")
                                               : hl_spell_fortran(r, ".false.");
    return r->body->is_fortran ? hl_spell_fortran(r, "if (%s /= 0) %s = %s", name, text, value)
                               : hl_intern_printf("if (%s) %s = %s", name, text, value);
}

static void propose(const HlProposal *p)
{
    g_auto(HlRewriter) r = {0};
    HlFlagUpdate flag;
    if ((!hl_proposal_is_about(p, HL_BLOCKER_BOOLEAN_FLAG) &&
         !hl_proposal_is_about(p, HL_BLOCKER_SHORT_CIRCUIT)) ||
        !hl_rewriter_init(&r, p) || !hl_find_flag(r.body, &flag))
        return;
    const HlNode *root = r.body->root;
    const char *name = hl_local_name(&r, hl_spell(&r, flag.flag), "_hit"),
               *type = r.body->is_fortran ? hl_spell_fortran(&r, "integer") : lane_type(r.body),
               *update = new_update(&r, &flag, name), *last = last_update(&r, &flag, name);
    r.fix = hl_propose_edit(p, "integer-flag", 2,
                            "set a local %s %s to 0 before the loop, write '%s' in it, and '%s' "
                            "after it",
                            type, name, update, last);
    hl_fix_add_level(r.fix, p);
    require_conditions(&r, &flag);
    /* The threads of a directive would need a clause for the new variable. */
    r.failed |= !hl_rewriter_can_edit(flag.update) ||
                r.editor.loop->pragmas.begin != r.editor.loop->pragmas.end;
    hl_local_define_as(&r, type, name, "0");
    if (r.body->is_fortran)
        hl_rewriter_replace_fortran_statement(&r, flag.update, update);
    else
        hl_rewriter_replace(&r, flag.update, update);
    hl_rewriter_after(&r, root, last);
}

const HlFixKind hl_fix_integer_flag = {
    .lifts = HL_CAUSES(UNSUPPORTED_OPERATION) | HL_CAUSES(CONTROL_FLOW), .propose = propose};
