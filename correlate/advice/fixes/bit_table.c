/* For a loop that works through a number one bit at a time, as a CRC or a count of set bits does.
 */
#include "correlate/advice/proposal.h"
#include "correlate/source/patterns/body.h"

typedef struct {
    const HlVariable *shifted;
    bool mixes, does_more;
} Steps;

static bool shifts_by_one(const HlNode *node)
{
    int64_t distance;
    return hl_word_among(node->text, " >> << >>= <<= ") && hl_child(node, 0)->variable &&
           hl_build_fold(hl_child(node, 1), &distance) && distance == 1;
}

/* The loop's own counter is no part of its work. */
static Steps find_steps(const HlBody *body, const HlNode *loop)
{
    Steps steps = {0};
    HL_EACH_IN (const HlOccurrence, part, body->parts) {
        const HlNode *node = part->node;
        if (!hl_node_holds(loop, node))
            continue;
        const bool is_operator = node->kind == HL_NODE_BINARY || node->kind == HL_NODE_ASSIGN;
        if (is_operator && shifts_by_one(node) &&
            hl_node_assigns(loop, hl_child(node, 0)->variable))
            steps.shifted = hl_child(node, 0)->variable;
        steps.mixes |= is_operator && hl_word_among(node->text, " ^ ^= ");
        steps.does_more |= (is_operator && hl_word_among(node->text, " * *= / /= % %= ")) ||
                           node->kind == HL_NODE_CALL || node->kind == HL_NODE_INDEX ||
                           node->kind == HL_NODE_DEREF || node->kind == HL_NODE_UNKNOWN ||
                           node->type.base == HL_BASE_FLOAT ||
                           (node->kind == HL_NODE_LOOP && node != loop);
    }
    return steps;
}

static bool advise(const HlProposal *p, const HlBody *body, const HlNode *loop)
{
    const Steps steps = find_steps(body, loop);
    if (!steps.shifted || steps.does_more)
        return false;
    hl_propose_rewrite(p, "bit-table", "line %u works through %s one bit at a time: %s",
                       loop->loop->line, steps.shifted->name,
                       steps.mixes ? "look up the effect of eight steps in a table of 256 entries"
                                   : "use __builtin_popcount, __builtin_clz or __builtin_ctz, or "
                                     "look each byte up in a table");
    hl_proposal_saves(p, 0.9);
    return true;
}

static void propose(const HlProposal *p)
{
    const HlEvidence *e = p->e;
    if (p->for_trial || !e->loop->time.own.samples || e->language == HL_LANGUAGE_FORTRAN ||
        !hl_loop_is_scalar(e->loop))
        return;
    const HlBody *body = hl_evidence_body(e);
    if (!body || advise(p, body, body->root) || !e->machine || e->machine->has_inner)
        return;
    /* The compiler unrolled it into this one. */
    HL_EACH_IN (const HlOccurrence, part, body->parts) {
        const HlSourceLoop *inner = part->node->kind == HL_NODE_LOOP ? part->node->loop : NULL;
        uint64_t weight = 0;
        HL_EACH_IN (const HlLoopLine, line, e->loop->time.lines)
            if (inner && line->line >= inner->line && line->line <= inner->end_line)
                weight += line->tally.weight;
        if (2 * weight > e->loop->time.own.weight && part->node != body->root &&
            advise(p, body, part->node))
            return;
    }
}

const HlFixKind hl_fix_bit_table = {.propose = propose, .relieves = HL_ANY_LIMIT};
