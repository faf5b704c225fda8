/* For an array statement such as a(i, :) that walks across columns. It is written as a do loop in
 * a copy of the source, where the rewrites of nests can then turn or tile it. */
#include "correlate/advice/catalogue.h"
#include "correlate/rewrite/nest/nest_editor.h"
#include "correlate/rewrite/restated.h"
#include "correlate/rewrite/scalarize.h"

/* The first loop with that counter from a line on. */
static const HlSourceLoop *loop_over(HlSource *source, const char *counter, uint32_t line)
{
    HL_EACH (const HlSourceLoop, loop, hl_source_loops(source))
        if (loop->line >= line && loop->kind == HL_SOURCE_DO &&
            !g_ascii_strcasecmp(
                hl_token(hl_source_syntax(source)->tokens, hl_loop_syntax(loop)->init.begin)->text,
                counter))
            return loop;
    return NULL;
}

static bool walks_across(const HlEvidence *e)
{
    HL_EACH_SOURCE_FACT (access, e, STRIDED)
        if (access->other)
            return true;
    return false;
}

static void turn_or_tile(const HlProposal *p)
{
    hl_fix_interchange.propose(p);
    hl_fix_tiling.propose(p);
}

static void propose(const HlProposal *p)
{
    const HlEvidence *e = p->e;
    g_auto(HlRewriter) r = {0};
    if (!e->loop->source || e->loop->source->kind != HL_SOURCE_ARRAY || !walks_across(e) ||
        hl_proposal_has(p, " interchange tile ") || !hl_rewriter_init(&r, p))
        return;
    const char *counter = hl_scalarize(&r);
    if (!counter)
        return;
    HlSource *source = hl_restated_source(&r);
    const HlSourceLoop *loop = loop_over(source, counter, e->loop->source->line);
    g_autoptr(HlSourceFacts) facts = loop ? hl_source_facts(source, loop) : NULL;
    /* The statement reads all its operands before it stores anything. */
    const bool is_sum = !hl_child(hl_node_unwrapped(hl_child(r.body->root, 3)), 0)->type.rank;
    if (facts && (facts->independent || is_sum) && !facts->overlaps->len)
        hl_propose_restated(&r, loop, facts, turn_or_tile,
                            hl_intern_printf("write the statement as a do loop over %s", counter));
}

const HlFixKind hl_fix_row_sections = {
    .lifts = HL_NEST_CAUSES, .relieves = HL_ANY_LIMIT, .propose = propose};
