/* For a row of a table in dynamic programming, where one candidate of several is the last result.
 */
#include "correlate/advice/proposal.h"
#include "correlate/source/patterns/body.h"

enum {
    FEWEST_TRIPS = 32
};

static bool chooses_extremum(const HlNode *node)
{
    const char *name = node->callee ?: hl_node_callee(node);
    return strcasestr(name, "min") || strcasestr(name, "max") ||
           (node->kind == HL_NODE_CHOICE && hl_node_is_relation(hl_child(node, 0)));
}

static void propose(const HlProposal *p)
{
    const HlEvidence *e = p->e;
    const HlMeasurement *m = &e->loop->measurement;
    const HlSourceFact *carried = HL_SOURCE_FACT(e, RECURRENCE);
    if (p->for_trial || !carried || carried->amount != 1 || !strpbrk(carried->name, "[(") ||
        hl_evidence_source_fact(e, HL_SOURCE_FACT_RECURRENCE, carried) ||
        m->trips.median < FEWEST_TRIPS || HL_SOURCE_FACT(e, INDIRECT) ||
        HL_SOURCE_FACT(e, STRIDED) || HL_SOURCE_FACT(e, EARLY_EXIT) || HL_MACHINE_FACT(e, CALL))
        return;
    const HlBody *body = hl_evidence_body(e);
    unsigned choices = 0;
    for (guint i = 0; body && i < body->parts->len; i++)
        choices += chooses_extremum(g_array_index(body->parts, HlOccurrence, i).node);
    if (choices < 2)
        return;
    HlFix *fix = hl_propose_rewrite(p, "split-chain",
                                    "only one of its candidates needs %s: store the best of the "
                                    "others in a first loop, which can vectorize, and compare that "
                                    "one in a second",
                                    carried->name);
    hl_fix_add_level(fix, p);
    fix->gains_alone = fix->replaces_loop = true;
}

const HlFixKind hl_fix_split_chain = {.propose = propose,
                                      .relieves = HL_LIMITS(UNKNOWN) | HL_LIMITS(THROUGHPUT) |
                                                  HL_LIMITS(LATENCY)};
