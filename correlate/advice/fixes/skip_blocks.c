/* For a blocker behind a test that hardly any element passes, such as a running maximum's. */
#include "correlate/advice/execution.h"
#include "correlate/advice/gain.h"
#include "correlate/advice/proposal.h"
#include "correlate/source/patterns/body.h"

enum {
    LEAST_SAMPLES = 40,
    CROWDED = 200, /* instructions */
    FEWEST_TRIPS = 32,
    SELDOM = 30, /* the loop has this many times the samples of the blocker's line */
};

static bool is_seldom_run(const HlEvidence *e, uint32_t line)
{
    uint64_t samples = 0;
    bool has_code = false;
    HL_EACH_IN (const HlStep, step, e->machine->steps) {
        const HlBlock *block = hl_code_instruction(e->machine->code, step->index)->block;
        if (block->loop != e->scalar->loop ||
            hl_evidence_site(e, NULL, &(HlMachineFact){.instruction = step->index}).line != line)
            continue;
        if (hl_execution_is_unconditional(e->scalar->loop, block))
            return false;
        samples += step->tally.samples;
        has_code = true;
    }
    return has_code && HL_MACHINE_FACT(e, BRANCH) && samples * SELDOM < e->scalar->tally.samples;
}

/* Then the elements that fail the test have work too. */
static bool has_other_arm(const HlEvidence *e, uint32_t line)
{
    const HlBody *body = hl_evidence_body(e);
    for (guint i = 0; body && i < body->parts->len; i++) {
        const HlNode *node = g_array_index(body->parts, HlOccurrence, i).node;
        if (node->kind == HL_NODE_IF && hl_body_spans_line(body, hl_child(node, 0), line))
            return hl_child(node, 2)->kind != HL_NODE_EMPTY;
    }
    return false;
}

static void propose(const HlProposal *p)
{
    const HlEvidence *e = p->e;
    const HlMeasurement *m = &e->loop->measurement;
    const HlSourceFact *test = HL_SOURCE_FACT(e, BRANCH);
    if (p->for_trial || p->fixes->len || p->blocker->weight != HL_WEIGHT_INHERENT || !test ||
        test->line > p->blocker->site.line || !e->scalar ||
        e->scalar->tally.samples < LEAST_SAMPLES || m->trips.median < FEWEST_TRIPS ||
        hl_vectors_cannot_help(e->loop) || (m->limit == HL_LIMIT_BRANCH && m->waiting > 0.5) ||
        HL_MACHINE_FACT(e, INDIRECT_ACCESS) || HL_MACHINE_FACT(e, STRIDED_ACCESS) ||
        has_other_arm(e, test->line) || !is_seldom_run(e, p->blocker->site.line))
        return;
    HlFix *fix = hl_propose_rewrite(
        p, "skip-blocks",
        "line %u seldom runs: %sfirst count in a vector loop how many elements of a block pass "
        "the test on line %u, with its bounds in locals, and run this loop only where some do",
        p->blocker->site.line,
        e->scalar->loop->size > CROWDED ? "move that path into a function that is not inlined, as "
                                          "it takes the loop's registers; or "
                                        : "",
        test->line);
    fix->gains_alone = fix->drops_unused_code = true;
}

static const HlFixHelp help[] = {
    {HL_CAUSE_RECURRENCE, 4, HL_SAFETY_REWRITE,
     "If few elements change the result, skip the blocks in which none does.", NULL},
    {0},
};

const HlFixKind hl_fix_skip_blocks = {
    .lifts = HL_CAUSES(RECURRENCE) | HL_CAUSES(CONTROL_FLOW), .propose = propose, .help = help};
