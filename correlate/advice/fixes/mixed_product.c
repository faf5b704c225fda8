/* Fortran makes a complex number of a real factor. Unless it may assume finite values, gfortran
 * then multiplies by that zero too. */
#include "correlate/advice/proposal.h"
#include "correlate/source/patterns/body.h"

static const HlNode *find_product(const HlBody *body)
{
    HL_EACH_IN (const HlOccurrence, part, body->parts)
        for (uint32_t side = 0;
             side < 2 && part->node->kind == HL_NODE_BINARY && hl_node_says(part->node, "*");
             side++)
            if (hl_child(part->node, side)->type.base == HL_BASE_COMPLEX &&
                hl_child(part->node, !side)->type.base == HL_BASE_FLOAT && !part->in_inner_loop &&
                !hl_body_invariance(body, part->node))
                return part->node;
    return NULL;
}

static void propose(const HlProposal *p)
{
    const HlEvidence *e = p->e;
    const HlLoopTime *time = &e->loop->time;
    if (e->language != HL_LANGUAGE_FORTRAN || e->compiler != HL_COMPILER_GCC ||
        !e->options->has_flags || 2 * time->self.weight <= time->own.weight ||
        hl_evidence_has_fast_math(e) || HL_LAST_FLAG(e->options, "-ffinite-math-only"))
        return;
    const HlBody *body = hl_evidence_body(e);
    const HlNode *product = body ? find_product(body) : NULL;
    if (!product)
        return;
    HlFix *fix =
        hl_propose_flags(p, "mixed-product", 15, e->compiler_flags->finite,
                         hl_intern_printf("so that %s takes two multiplications: the real factor "
                                          "is now made complex, which takes four and two additions",
                                          hl_body_name(body, product)));
    if (fix)
        fix->gains_alone = true;
}

const HlFixKind hl_fix_mixed_product = {.propose = propose,
                                        .relieves = HL_LIMITS(THROUGHPUT) | HL_LIMITS(UNKNOWN)};
