/* For a loop that only sets a flag: nothing is left to do once it has. */
#include "correlate/rewrite/rewriter.h"

/* flag = false, as all that a test guards and all that the loop keeps; else NULL. */
static const HlNode *flag_setting(const HlBody *body, const char *flag)
{
    const HlNode *setting = NULL;
    HL_EACH (const HlNode, store, body->stores) {
        const HlNode *update = hl_body_parent(body, store);
        if (hl_body_at(body, store)->in_header)
            continue;
        if (!store->variable ||
            (!hl_body_is_named(body, store, flag) && store->variable->storage != HL_STORAGE_INNER))
            return NULL;
        if (store->variable->storage == HL_STORAGE_INNER)
            continue;
        if (setting || !hl_node_is_assignment(update) ||
            hl_child(update, 1)->kind != HL_NODE_NUMBER || hl_body_at(body, store)->in_inner_loop)
            return NULL;
        setting = update;
    }
    return body->has_effects || body->has_jumps ? NULL : setting;
}

static void propose(const HlProposal *p)
{
    g_auto(HlRewriter) r = {0};
    const HlSourceFact *last = HL_SOURCE_FACT(p->e, LAST_VALUE);
    if (!last || !hl_rewriter_init(&r, p) || r.body->is_fortran || !r.body->header.counter)
        return;
    const HlNode *setting = flag_setting(r.body, last->name);
    if (!setting)
        return;
    const HlNode *branch = hl_body_parent(r.body, setting);
    branch = branch->kind == HL_NODE_BLOCK ? hl_body_parent(r.body, branch) : branch;
    if (branch->kind != HL_NODE_IF || !hl_body_is_top_level(r.body, branch))
        return;
    r.fix = hl_propose_edit(p, "stop-at-match", 1,
                            "leave the loop after %s, as no later iteration can change that",
                            hl_spell(&r, setting));
    r.fix->gains_alone = r.fix->replaces_loop = true;
    hl_rewriter_require_dead_counter(&r);
    r.failed |= r.body->root->loop->first_line != r.body->root->loop->line;
    hl_rewriter_replace_tokens(&r, hl_rewriter_extent(&r, setting),
                               hl_intern_printf(hl_body_parent(r.body, setting) == branch
                                                    ? "{ %s; break; }"
                                                    : "%s; break;",
                                                hl_spell(&r, setting)));
}

const HlFixKind hl_fix_stop_at_match = {
    .lifts = HL_CAUSES(RECURRENCE) | HL_CAUSES(UNSUPPORTED_OPERATION), .propose = propose};
