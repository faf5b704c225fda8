/* A local array with a list of values is filled anew each time that its declaration is reached. */
#include "ccff/base/pattern.h"
#include "correlate/advice/proposal.h"
#include "correlate/source/source_cache.h"

#define NOTABLE 0.2 /* of the loop's time */

static void advise_at(const HlProposal *p, HlSite site, HlTally tally)
{
    /* A short list, such as {0}, more likely starts an array that is written to. */
    static HlPattern table = {.source = "^\\s*(?:(?!static\\b)\\w+\\s+)+(\\w+)(?:\\[[^\\]]*\\])+"
                                        "\\s*=\\s*(?:\\{\\s*)*(?:$|(?:-?\\d[\\w.]*\\s*,\\s*){3})"};
    const double share = (double)tally.weight / (double)p->e->loop->time.own.weight;
    const HlSource *source =
        share >= NOTABLE ? hl_source_cache_source(p->e->analysis->sources, site.file) : NULL;
    const char *text = source ? hl_source_line(source, site.line) : NULL;
    HlMatch match;
    if (!text || !hl_match_string(&table, text, &match))
        return;
    hl_propose_rewrite(p, "static-table",
                       "%s at %s:%u is filled anew each time: declare it static const, if its "
                       "values are constants and nothing changes them",
                       hl_span_intern(match.group[1]), site.file->name, site.line);
    /* The loads from it wait for those stores too. */
    hl_proposal_saves(p, MIN(1.3 * share, 0.9));
}

static void propose(const HlProposal *p)
{
    const HlLoop *loop = p->e->loop;
    if (p->for_trial || p->e->language == HL_LANGUAGE_FORTRAN || !loop->time.own.weight)
        return;
    HL_EACH_IN (const HlLoopLine, line, loop->time.lines)
        advise_at(p, (HlSite){loop->site.file, line->line, 0}, line->tally);
    HL_EACH_IN (const HlInlinedLine, line, loop->time.inlined)
        advise_at(p, line->site, line->tally);
}

const HlFixKind hl_fix_static_table = {.propose = propose, .relieves = HL_ANY_LIMIT};
