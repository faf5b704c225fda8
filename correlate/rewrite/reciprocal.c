/* Multiplying by a reciprocal that is computed once, in place of dividing in every iteration. */
#include "correlate/rewrite/reciprocal.h"

#include "correlate/advice/callees.h"

#define LEAST_WAIT 0.1  /* of the loop's time, for a callee's divisions */
#define LEAST_SHARE 0.3 /* of the loop's samples, for the divisions to be worth advice */

bool hl_is_division(const HlCode *code, uint32_t index)
{
    return (hl_code_instruction(code, index)->properties & (HL_IS_SLOW | HL_IS_SQUARE_ROOT)) ==
           HL_IS_SLOW;
}

/* A sample falls on the instruction after the one that held the processor up. */
static bool divides(const HlEvidence *e, double least_share)
{
    uint64_t all = 0, waiting = 0;
    bool found = false, follows = false;
    for (guint i = 0; e->machine && i < e->machine->steps->len; i++) {
        const HlStep *step = &g_array_index(e->machine->steps, HlStep, i);
        const bool is_division =
            step->part != HL_PART_SETUP && hl_is_division(e->machine->code, step->index);
        all += step->tally.samples;
        waiting += is_division || follows ? step->tally.samples : 0;
        found |= follows = is_division;
    }
    return found && (double)waiting >= least_share * (double)MAX(all, 1);
}

static const char *reciprocal(HlRewriter *r, const HlNode *division)
{
    const HlNode *divisor = hl_child(division, 1);
    const char *text = hl_spell(r, divisor), *one = hl_spell_real(r, "1.0", division);
    if (divisor->kind == HL_NODE_NUMBER || hl_evidence_is_callee(r->p->e))
        return hl_intern_printf("(%s / %s)", one, hl_spell_operand(r, divisor));
    const char *key = hl_intern_printf("%s / %s", one, text),
               *name = g_hash_table_lookup(r->copies, key);
    if (name)
        return name;
    const char *value = hl_local_value(r, divisor, true);
    name = hl_local_name(r, text, hl_node_is_access(divisor) ? "_inverse" : "_factor");
    hl_rewriter_require_invariant(r, divisor);
    hl_local_define(
        r, r->body->root, name, division,
        hl_intern_printf(value == hl_spell_operand(r, divisor) ? "%s / %s" : "%s / (%s)", one,
                         value),
        true);
    g_hash_table_insert(r->copies, (void *)key, (void *)name);
    return name;
}

bool hl_divisions_matter(const HlProposal *p, double *waits)
{
    *waits = hl_evidence_is_callee(p->e) ? hl_callee_share_after(p->e, hl_is_division) : 0;
    if (hl_evidence_is_callee(p->e))
        return *waits >= LEAST_WAIT;
    const bool any_share = p->e->loop->measurement.limit == HL_LIMIT_DIVIDE ||
                           p->e->loop->measurement.may_wait_for_divider ||
                           (p->for_trial && !p->e->loop->time.own.samples);
    return p->e->loop->measurement.limit != HL_LIMIT_MEMORY &&
           divides(p->e, any_share ? 0 : LEAST_SHARE);
}

void hl_multiply_in_place_of(HlRewriter *r, const HlNode *division, const char *factor)
{
    const GArray *tokens = r->editor.tokens;
    uint32_t sign = hl_child(division, 1)->tokens.begin - 1;
    while (hl_token_is(tokens, sign, "("))
        sign--;
    r->failed |= !hl_token_is(tokens, sign, division->text) || !division->type.size;
    hl_rewriter_replace_tokens(r, (HlTokenRange){sign, sign + 1},
                               division->kind == HL_NODE_ASSIGN ? "*=" : "*");
    hl_rewriter_replace_tokens(r, (HlTokenRange){sign + 1, division->tokens.end}, factor);
}

static unsigned count_divisions(const HlBody *body)
{
    unsigned count = 0;
    HL_EACH_IN (const HlOccurrence, part, body->parts)
        count += hl_word_among(part->node->text, " / /= ") && !hl_node_is_constant(part->node);
    return count;
}

static void propose(const HlProposal *p)
{
    g_auto(HlRewriter) r = {0};
    double waits;
    if (!hl_divisions_matter(p, &waits) || !hl_rewriter_init(&r, p))
        return;
    g_autoptr(GPtrArray) divisions = hl_invariant_divisions(r.body), divisors = g_ptr_array_new();
    hl_proposal_drop_inlined(p, divisions);
    HL_EACH (const HlNode, division, divisions)
        g_ptr_array_add(divisors, (void *)hl_child(division, 1));
    if (!divisions->len)
        return;
    r.fix = hl_propose_edit(p, "reciprocal", 2,
                            "multiply by the reciprocal of %s, computed once, in place of dividing",
                            hl_spell_list(&r, divisors));
    r.fix->gains_alone = true;
    /* The wait for a lone division hides the cost of the call. */
    r.fix->saves = waits * divisions->len / (count_divisions(r.body) + 1);
    r.fix->stays_scalar = hl_proposal_is_for(p, HL_CAUSE_RECURRENCE);
    HL_REQUIRE(r.fix, hl_changes_rounding, NULL);
    HL_EACH (const HlNode, division, divisions)
        hl_multiply_in_place_of(&r, division, reciprocal(&r, division));
}

static const HlFixHelp help[] = {
    {HL_CAUSE_NONE, 3, HL_SAFETY_CHANGES_ROUNDING,
     "If it divides by the same value throughout, compute the reciprocal once and multiply.", NULL},
    {0},
};

const HlFixKind hl_fix_reciprocal = {.lifts = HL_CAUSES(NONE) | HL_CAUSES(RECURRENCE),
                                     .is_general = true,
                                     .propose = propose,
                                     .help = help,
                                     .relieves = HL_ANY_LIMIT,
                                     .reaches_callees = true};
