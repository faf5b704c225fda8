/* Getting rid of an inner loop, so that the loop around it becomes the innermost. */
#include "correlate/rewrite/editor.h"

enum {
    MOST_TRIPS = 32,
};

/* NULL where the compiler has none, or the count is not a small constant. */
static const char *unroll_directive(const HlEvidence *e, const HlEvidence *inner)
{
    const int64_t trips = inner->source_facts ? inner->source_facts->trips : 0;
    if (trips < 2 || trips > MOST_TRIPS || inner->machine->has_inner ||
        hl_loop_is_vector(inner->loop) || hl_evidence_is_library(inner) ||
        inner->loop->source->kind >= HL_SOURCE_ARRAY)
        return NULL;
    if (e->compiler == HL_COMPILER_CLANG)
        return "#pragma clang loop unroll(full)";
    if (e->compiler != HL_COMPILER_GCC)
        return NULL;
    return hl_intern_printf(
        "%s unroll %d", e->language == HL_LANGUAGE_FORTRAN ? "!GCC$" : "#pragma GCC", (int)trips);
}

static bool propose_unrolling(const HlProposal *p)
{
    const HlLoop *loop = hl_evidence_inner_loop(p->e);
    if (!loop)
        return false;
    HL_EACH_IN (const HlInnerLoop, other, p->e->machine->inner)
        if (hl_site_compare(&other->loop->site, &loop->site))
            return false;
    g_auto(HlEvidence) inner;
    hl_evidence_init(&inner, loop, p->e->analysis);
    const char *directive = unroll_directive(p->e, &inner);
    if (!directive || loop->source->first_line != loop->source->line)
        return false;
    HlFix *fix = hl_propose_edit(p, "unroll-inner", 2, "put '%s' before %s", directive,
                                 hl_loop_name_from(loop, p->e->loop));
    g_auto(HlEditor) editor;
    if (hl_editor_init(&editor, &inner) && p->for_trial)
        hl_editor_add_directive(&editor, fix, directive);
    return true;
}

static void propose(const HlProposal *p)
{
    const char *name = p->blocker->name ?: "the inner loop";
    if (p->blocker->kind != HL_BLOCKER_IDLE_INNER_LOOP && propose_unrolling(p))
        return;
    if (p->for_trial)
        return;
    if (p->blocker->kind == HL_BLOCKER_IDLE_INNER_LOOP)
        hl_propose_rewrite(p, "split-rare-case",
                           "take the case that needs %s out of this one: test for it before the "
                           "loop, or leave those elements to a second loop",
                           name);
    else
        hl_propose_rewrite(p, "split-loop",
                           "move the work outside %s into a loop of its own, or make the inner "
                           "count a compile-time constant so that it is unrolled",
                           name);
}

static const HlFixHelp help[] = {
    {HL_CAUSE_INNER_LOOP, 1, HL_SAFETY_SAFE,
     "If the inner count is a small constant, unroll that loop: #pragma GCC unroll N, or #pragma "
     "clang loop unroll(full).",
     "!GCC$ unroll N."},
    {HL_CAUSE_INNER_LOOP, 2, HL_SAFETY_REWRITE,
     "If few elements need the inner loop, leave those to a second loop.", NULL},
    {HL_CAUSE_INNER_LOOP, 3, HL_SAFETY_REWRITE,
     "Move the work outside the inner loop into a loop of its own.", NULL},
    {0},
};

const HlFixKind hl_fix_unroll_inner = {
    .lifts = HL_CAUSES(INNER_LOOP), .propose = propose, .help = help};
