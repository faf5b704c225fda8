/* Clang's vector body takes several vectors at a time, so that a short loop never enters it. */
#include "correlate/advice/flag_risks.h"
#include "correlate/rewrite/rewriter.h"

static void propose(const HlProposal *p)
{
    static const char directive[] = "#pragma clang loop interleave_count(1)";
    const HlEvidence *e = p->e;
    const HlTrips trips = e->loop->measurement.trips;
    HlEditor editor = {0};
    if (!e->lanes || trips.median < e->lanes || trips.high >= e->lanes * e->interleave ||
        e->compiler != HL_COMPILER_CLANG || !hl_editor_init(&editor, e))
        return;
    HlFix *fix = hl_propose_edit(p, "no-interleave", 1,
                                 "put '%s' before the loop, so that its vector body takes %u "
                                 "iterations at a time and not %u",
                                 directive, e->lanes, e->lanes * e->interleave);
    hl_fix_require_same_rounding(fix, e);
    if (HL_SOURCE_FACT(e, REDUCTION) && !HL_SOURCE_FACT(e, REDUCTION)->is_integer && !fix->rounds)
        HL_REQUIRE(fix, hl_changes_rounding, NULL);
    fix->gains_alone = true; /* the vector code is there already */
    hl_editor_add_directive(&editor, fix, directive);
    fix->is_manual = !fix->edits->len;
}

const HlFixKind hl_fix_no_interleave = {.lifts = HL_CAUSES(SHORT_TRIP_COUNT), .propose = propose};
