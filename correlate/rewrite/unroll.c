/* GCC unrolls no loop unasked, though a short body that stays scalar is much of it counter and
 * jump.
 */
#include "correlate/rewrite/editor.h"
#include "correlate/source/patterns/body.h"

enum {
    MOST_INSTRUCTIONS = 10,
    FEWEST_TRIPS = 8,
};

static bool is_mostly_overhead(const HlEvidence *e)
{
    const uint64_t trips = e->loop->measurement.trips.median;
    return e->compiler == HL_COMPILER_GCC && e->scalar && hl_loop_is_scalar(e->loop) &&
           e->scalar->loop->size <= MOST_INSTRUCTIONS && e->scalar->loop->blocks->len == 1 &&
           !HL_MACHINE_FACT(e, CALL) && e->source_facts && e->source_facts->counted &&
           (!trips || trips >= FEWEST_TRIPS) && e->loop->source->kind != HL_SOURCE_ARRAY &&
           !HL_LAST_FLAG(e->options, "-funroll-loops", "-funroll-all-loops");
}

/* A histogram's counts repeat, and then wait for each other. */
static bool only_scatters(const HlEvidence *e)
{
    const HlBody *body = hl_evidence_body(e);
    for (guint i = 0; body && i < body->stores->len; i++) {
        const HlNode *store = body->stores->pdata[i], *update = hl_body_parent(body, store);
        if (!store->variable && store->type.base == HL_BASE_INTEGER &&
            (!hl_node_is_assignment(update) ||
             hl_node_equal(hl_child(hl_child(update, 1), 0), store)))
            return false;
    }
    HL_EACH_SOURCE_FACT (access, e, INDIRECT)
        if (access->is_store)
            return e->loop->measurement.limit == HL_LIMIT_THROUGHPUT;
    return false;
}

static void propose(const HlProposal *p)
{
    const HlEvidence *e = p->e;
    HlEditor editor = {0};
    /* As in a sparse product. Other such loops have more to gain, or wait for a chain. */
    if (!e->loop->time.own.samples || !HL_MACHINE_FACT(e, INDIRECT_ACCESS) ||
        (!p->for_trial && !HL_SOURCE_FACT(e, REDUCTION) && !only_scatters(e)) ||
        !is_mostly_overhead(e) || !hl_editor_init(&editor, e))
        return;
    HL_EACH (const HlFix, fix, p->fixes)
        if (!p->for_trial && !fix->is_manual)
            return;
    const char *directive =
        e->language == HL_LANGUAGE_FORTRAN ? "!GCC$ unroll 4" : "#pragma GCC unroll 4";
    HlFix *fix = hl_propose_edit(p, "unroll", 2,
                                 "put '%s' before the loop: it stays scalar, and much of it is its "
                                 "counter and jump",
                                 directive);
    fix->gains_alone = fix->stays_scalar = true;
    hl_editor_add_directive(&editor, fix, directive);
    if (!fix->edits->len)
        hl_proposal_withdraw(p);
}

const HlFixKind hl_fix_unroll = {.propose = propose,
                                 .relieves = HL_LIMITS(UNKNOWN) | HL_LIMITS(THROUGHPUT)};
