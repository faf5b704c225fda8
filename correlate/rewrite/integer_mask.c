/* Testing the elements of a bool or logical array as the integers that they are stored as. */
#include "correlate/rewrite/rewriter.h"

static const char *as_integer(HlRewriter *r, const HlNode *element)
{
    const char *text = hl_spell(r, element);
    if (!r->body->is_fortran)
        return hl_intern_printf("*(const char *)&%s", text);
    r->failed |= !element->type.size;
    return hl_spell_fortran(r, "transfer(%s, 0_%u) /= 0", text, element->type.size);
}

static void propose(const HlProposal *p)
{
    g_auto(HlRewriter) r = {0};
    if (!hl_proposal_is_about(p, HL_BLOCKER_BOOLEAN_MASK) || !hl_rewriter_init(&r, p))
        return;
    g_autoptr(GPtrArray) masks = hl_boolean_masks(r.body);
    if (!masks->len)
        return;
    const HlNode *first = masks->pdata[0];
    /* transfer would copy a whole array. */
    if (first->type.rank) {
        if (!p->for_trial)
            hl_propose_rewrite(p, "integer-mask",
                               "keep %s as an array of integers, and compare those with 0",
                               hl_spell(&r, first))
                ->is_manual = true;
        return;
    }
    r.fix =
        hl_propose_edit(p, "integer-mask", 2, "test %s as an integer%s: %s", hl_spell(&r, first),
                        masks->len > 1 ? ", and the others like it" : "", as_integer(&r, first));
    hl_fix_add_level(r.fix, p);
    HL_EACH (const HlNode, element, masks)
        hl_rewriter_replace(&r, element, hl_spell_at(&r, element, as_integer(&r, element)));
}

const HlFixKind hl_fix_integer_mask = {.lifts = HL_CAUSES(UNSUPPORTED_OPERATION),
                                       .propose = propose};
