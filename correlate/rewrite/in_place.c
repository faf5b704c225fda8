/* A loop that works element by element, and is given one array as both input and output. */
#include "correlate/rewrite/editor.h"

static const HlConditionKind whole_or_apart = {
    HL_SAFETY_NEEDS_PROMISE, .words = "only if arrays that overlap are the very same array",
    .assumes_no_overlap = true};

static bool is_elementwise(const HlNode *node, const char *counter)
{
    const HlNode *subscript = hl_child(node, 1);
    if (node->kind == HL_NODE_DEREF || node->kind == HL_NODE_CALL ||
        (node->kind == HL_NODE_INDEX &&
         (node->count != 2 || hl_child(node, 0)->kind != HL_NODE_NAME ||
          subscript->kind != HL_NODE_NAME || g_strcmp0(subscript->variable->name, counter))))
        return false;
    for (uint32_t i = 0; i < node->count; i++)
        if (!is_elementwise(node->children[i], counter))
            return false;
    return true;
}

static void propose(const HlProposal *p)
{
    const HlEvidence *e = p->e;
    const char *ivdep = e->compiler_flags->ivdep;
    HlEditor editor = {0};
    /* GCC's test passes the very same array, so there the overlap is partial. */
    if (!ivdep || e->language == HL_LANGUAGE_FORTRAN || e->compiler != HL_COMPILER_CLANG ||
        !hl_editor_init(&editor, e) || !e->source_facts->independent ||
        HL_SOURCE_FACT(e, REDUCTION) ||
        !is_elementwise(hl_child(hl_editor_root(&editor), 3), e->source_facts->counter))
        return;
    HlFix *fix = hl_propose_edit(p, "in-place", 4,
                                 "if it is called in place, put '%s' before the loop", ivdep);
    HL_REQUIRE(fix, whole_or_apart, NULL);
    fix->gains_alone = true; /* it has vector code already, so only a run can tell */
    hl_editor_add_directive(&editor, fix, ivdep);
    fix->is_manual = !fix->edits->len;
}

const HlFixKind hl_fix_in_place = {.lifts = HL_CAUSES(OVERLAP_AT_RUN_TIME), .propose = propose};
