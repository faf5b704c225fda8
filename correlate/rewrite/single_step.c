/* Clang computes `while (t < 0) t += n;` with a division, though it seldom takes more than a step.
 */
#include "correlate/rewrite/rewriter.h"

static bool only_steps(const HlNode *loop)
{
    const HlNode *step = hl_node_unwrapped(hl_child(loop, 3)), *value = hl_child(step, 0);
    return loop->kind == HL_NODE_LOOP && loop->loop->kind == HL_SOURCE_WHILE &&
           hl_node_is_relation(hl_child(loop, 1)) && hl_node_update(step, " + - ").operand &&
           hl_node_is_scalar(value, HL_BASE_INTEGER) && value->variable &&
           hl_node_names(hl_child(loop, 1), value->variable);
}

static bool divides_integers(const HlBody *body)
{
    HL_EACH_IN (const HlOccurrence, part, body->parts)
        if (hl_word_among(part->node->text, " / % /= %= ") &&
            part->node->type.base != HL_BASE_FLOAT &&
            hl_child(part->node, 1)->kind != HL_NODE_NUMBER)
            return true;
    return body->has_effects;
}

/* Where the source has no division, one in the code is the loop's, whichever line it was given. */
static bool became_division(const HlRewriter *r, const HlNode *loop)
{
    const HlEvidence *e = r->p->e;
    const bool has_own = divides_integers(r->body);
    HL_EACH_IN (const HlStep, step, e->machine->steps) {
        const unsigned properties = hl_code_instruction(e->machine->code, step->index)->properties;
        if ((properties & (HL_IS_SLOW | HL_MAY_TRAP)) == HL_IS_SLOW &&
            (!has_own ||
             hl_body_spans_line(
                 r->body, loop,
                 hl_evidence_site(e, NULL, &(HlMachineFact){.instruction = step->index}).line)))
            return true;
    }
    return false;
}

static void propose(const HlProposal *p)
{
    static const HlConditionKind near = {
        HL_SAFETY_NEEDS_PROMISE, .words = "only if one step always brings {0} into its range"};
    g_auto(HlRewriter) r = {0};
    if (!p->e->machine || !p->e->loop->time.own.samples || !p->e->loop->source ||
        !p->e->loop->source->has_inner || !hl_rewriter_init(&r, p))
        return;
    HL_EACH_IN (const HlOccurrence, part, r.body->parts) {
        const HlNode *loop = part->node;
        if (!only_steps(loop) || !became_division(&r, loop))
            continue;
        if (!r.fix) {
            r.fix = hl_propose_edit(p, "single-step", 1,
                                    "write if in place of while on line %u: the compiler made a "
                                    "division of that loop, which now runs in every iteration",
                                    loop->loop->line);
            hl_proposal_saves(p, 0.6);
        }
        const uint32_t keyword = hl_loop_syntax(loop->loop)->keyword;
        HL_REQUIRE(r.fix, near, hl_spell(&r, hl_child(hl_node_unwrapped(hl_child(loop, 3)), 0)));
        r.failed |= r.body->is_fortran || hl_token_is(r.body->tokens, loop->tokens.end, "else");
        hl_rewriter_replace_tokens(&r, (HlTokenRange){keyword, keyword + 1}, "if");
    }
    guint at;
    if (r.fix && !p->for_trial && g_ptr_array_find(p->fixes, r.fix, &at))
        g_ptr_array_insert(p->fixes, 0, g_ptr_array_steal_index(p->fixes, at));
}

const HlFixKind hl_fix_single_step = {.propose = propose, .relieves = HL_ANY_LIMIT};
