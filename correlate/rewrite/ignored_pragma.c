/* A promise that iterations are independent, in another compiler's words. */
#include "correlate/rewrite/editor.h"

static const HlConditionKind kept_promise = {
    HL_SAFETY_NEEDS_PROMISE, .words = "only if no iteration depends on another, as '{0}' promises",
    .assumes_no_overlap = true};

/* The other stays, for the compiler that it was written for. */
static void propose(const HlProposal *p)
{
    const HlEvidence *e = p->e;
    const HlSourceFact *pragma = hl_evidence_ignored_ivdep(e);
    const char *own = e->language == HL_LANGUAGE_FORTRAN ? e->compiler_flags->fortran_ivdep
                                                         : e->compiler_flags->ivdep;
    /* No directive keeps a bound or a total out of memory. */
    if (!pragma || !own || p->dependent || p->blocker->machine_fact ||
        HL_SOURCE_FACT(e, PRAGMA_SIMD))
        return;
    HlFix *fix =
        hl_propose_edit(p, "ivdep", 4, "put '%s' before the loop, as %s ignores the '%s%s' there",
                        own, e->options->compiler ?: "this compiler",
                        e->language == HL_LANGUAGE_FORTRAN ? "!" : "#pragma ", pragma->name);
    hl_fix_add_level(fix, p);
    HL_REQUIRE(fix, kept_promise, pragma->name);
    /* Clang's also lets it reorder sums. */
    HL_EACH_SOURCE_FACT (sum, e, REDUCTION)
        if (!sum->is_integer)
            HL_REQUIRE(fix, hl_changes_rounding, NULL);
    HlEditor editor = {0};
    if (p->for_trial && hl_editor_init(&editor, e) &&
        hl_editor_starts_line(&editor, editor.loop->whole.begin)) {
        const uint32_t line = editor.loop->loop.line;
        hl_edits_add(fix->edits, hl_edit_new_line(&editor, line, pragma->line, own));
    }
}

const HlFixKind hl_fix_ignored_pragma = {.lifts = HL_CAUSES(ALIASING), .propose = propose};
