#include "correlate/advice/rules/pattern_search.h"

enum {
    MOST_ALIKE = 4, /* blockers of one kind */
};

void hl_pattern_add(const HlPatternSearch *s, HlBlocker blocker, const HlNode *node)
{
    const HlToken *token = hl_token(s->body->tokens, node->tokens.begin);
    blocker.name = blocker.name ?: hl_body_name(s->body, node);
    blocker.site = (HlSite){s->e->loop->site.file, token->line, token->column};
    guint at = s->found->len, alike = 0;
    for (guint i = s->found->len; i-- > 0;) {
        const HlBlocker *known = &g_array_index(s->found, HlBlocker, i);
        alike += known->kind != blocker.kind ? 0 : known->name == blocker.name ? MOST_ALIKE : 1;
        at = known->kind != blocker.kind && known->weight <= blocker.weight ? i : at;
    }
    blocker = hl_blocker_placed(s->e, blocker);
    if (alike < MOST_ALIKE)
        g_array_insert_val(s->found, at, blocker);
}

void hl_pattern_drop_kind(const HlPatternSearch *s, HlBlockerKind kind)
{
    for (guint i = s->found->len; i-- > 0;)
        if (g_array_index(s->found, HlBlocker, i).kind == kind)
            g_array_remove_index(s->found, i);
}

void hl_blockers_drop_causes(GArray *found, HlCauses causes)
{
    for (guint i = found->len; i-- > 0;)
        if (causes & HL_CAUSE_BIT(g_array_index(found, HlBlocker, i).cause))
            g_array_remove_index(found, i);
}

bool hl_pattern_is_from(const HlPatternSearch *s, uint32_t instruction, const HlNode *node)
{
    const HlSite site = hl_evidence_site(s->e, NULL, &(HlMachineFact){.instruction = instruction});
    return site.file == s->e->loop->site.file && hl_body_spans_line(s->body, node, site.line);
}

bool hl_pattern_is_gcc(const HlPatternSearch *s)
{
    return s->e->compiler == HL_COMPILER_GCC;
}

bool hl_pattern_stopped_at_branch(const HlPatternSearch *s)
{
    return HL_HINTED(s->e, EARLY_EXIT) && HL_HINTED(s->e, CONTROL_FLOW);
}

bool hl_pattern_is_skipped_at_times(const HlEvidence *e, const HlMachineFact *fact)
{
    const HlBlock *block = hl_code_instruction(e->machine->code, fact->instruction)->block;
    HL_EACH (const HlBlock, latch, e->scalar->loop->latches)
        if (!hl_block_dominates(block, latch))
            return true;
    return false;
}
