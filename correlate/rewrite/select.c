/* Storing in every iteration: the branch then only chooses a value, which needs no masked store. */
#include "correlate/advice/flag_risks.h"
#include "correlate/advice/prospects.h"
#include "correlate/rewrite/rewriter.h"

/* While the element is in a local, nothing else in the branch may reach it. */
static void require_apart(HlRewriter *r, const HlNode *branch, const HlNode *store)
{
    HL_EACH_IN (const HlOccurrence, part, r->body->parts) {
        const HlNode *node = part->node;
        if (!hl_node_is_access(node) || node->type.rank || hl_node_equal(node, store) ||
            !hl_node_holds(branch, node) ||
            (!part->is_store && node->tokens.begin < hl_body_statement(r->body, store)->tokens.end))
            continue;
        const HlInvariance spared = hl_body_spares(r->body, store, node);
        r->failed |= spared == HL_VARIANT;
        if (spared == HL_INVARIANT_IF_APART)
            HL_REQUIRE(r->fix, hl_needs_no_overlap, hl_spell(r, hl_access_root(store)),
                       hl_spell(r, hl_access_root(node)));
    }
}

static bool choose_in_place(HlRewriter *r, const HlNode *branch, const char *name)
{
    const HlNode *only = hl_node_unwrapped(hl_child(branch, 1)), *target = hl_child(only, 0),
                 *value = hl_child(only, 1);
    if (r->p->e->compiler != HL_COMPILER_CLANG || !hl_node_is_assignment(only) ||
        value->type.base != target->type.base || !value->type.base ||
        !hl_choose_or(r, branch, hl_intern_printf("%s =", name), target->tokens.end, name))
        return false;
    hl_rewriter_replace_all(r, hl_child(branch, 0), target, name);
    hl_rewriter_replace_all(r, value, target, name);
    return true;
}

static void store_always(HlRewriter *r, const HlNode *store)
{
    const HlNode *branch = hl_body_top_statement(r->body, store);
    const char *text = hl_spell(r, store), *name = hl_local_name(r, text, "");
    require_apart(r, branch, store);
    hl_local_define(r, branch, name, store, text, false);
    if (!choose_in_place(r, branch, name))
        hl_rewriter_replace_all(r, branch, store, name);
    hl_rewriter_after(r, branch, hl_intern_printf("%s = %s", text, name));
}

/* `if (test) continue; rest` becomes `if (!test) { rest }`, with the elements in locals around it.
 */
static void store_after_guard(HlRewriter *r, const HlNode *guard)
{
    const HlNode *block = hl_child(r->body->root, 3), *last = hl_child(block, block->count - 1);
    const bool is_fortran = r->body->is_fortran;
    g_autoptr(GPtrArray) stores = hl_stores_after(r->body, guard);
    r->failed |=
        !stores->len || r->body->has_effects || last == guard || !hl_rewriter_can_edit(guard);
    if (r->failed)
        return;
    const char *test = hl_spell(r, hl_child(guard, 0));
    if (is_fortran)
        hl_rewriter_replace_fortran_statement(r, guard,
                                              hl_spell_fortran(r, "if (.not. (%s)) then", test));
    else
        hl_rewriter_replace_tokens(r, hl_rewriter_extent(r, guard),
                                   hl_intern_printf("if (!(%s)) {", test));
    hl_rewriter_after(r, last, is_fortran ? hl_spell_fortran(r, "end if") : "}");
    HL_EACH (const HlNode, store, stores) {
        const char *text = hl_spell(r, store), *name = hl_local_name(r, text, "");
        hl_local_define(r, guard, name, store, text, false);
        HL_EACH (const HlNode, other, r->body->stores)
            r->failed |= other->variable && other->tokens.begin > guard->tokens.begin &&
                         hl_node_names(store, other->variable);
        for (uint32_t i = 0; i < block->count; i++)
            if (block->children[i]->tokens.begin >= guard->tokens.end) {
                require_apart(r, block->children[i], store);
                hl_rewriter_replace_all(r, block->children[i], store, name);
            }
        hl_rewriter_after(r, last, hl_intern_printf("%s = %s", text, name));
    }
    for (uint32_t line = hl_token(r->editor.tokens, guard->tokens.end - 1)->end_line + 1;
         !is_fortran && line <= hl_token(r->editor.tokens, last->tokens.end - 1)->end_line; line++)
        if (g_ascii_isspace(*hl_source_line(r->editor.source, line)))
            hl_edits_add(r->edits,
                         (HlEdit){r->editor.file, line, 1, 0, hl_rewriter_indent_step(r)});
}

/* The one assignment of a `where` without `elsewhere`; else NULL. */
static const HlNode *masked_assignment(const HlBody *body)
{
    const HlNode *branch = hl_node_unwrapped(hl_child(body->root, 3)),
                 *only = hl_node_unwrapped(hl_child(branch, 1));
    return body->root->loop->kind == HL_SOURCE_ARRAY && branch->kind == HL_NODE_IF &&
                   hl_child(branch, 2)->kind == HL_NODE_EMPTY && hl_node_is_assignment(only)
               ? only
               : NULL;
}

static void merge(HlRewriter *r, const HlNode *assignment)
{
    const HlNode *target = hl_child(assignment, 0), *value = hl_child(assignment, 1),
                 *mask = hl_child(hl_node_unwrapped(hl_child(r->body->root, 3)), 0);
    const char *array = hl_spell(r, target), *chosen = hl_spell(r, value);
    /* Unlike an assignment, merge converts nothing. */
    if (value->type.base != target->type.base || value->type.size != target->type.size ||
        !value->type.size) {
        r->failed |= target->type.base != HL_BASE_FLOAT;
        chosen =
            hl_spell_fortran(r, "real(%s, kind(%s))", chosen, hl_spell(r, hl_access_root(target)));
    }
    const char *text =
        hl_intern_printf("%s = merge(%s, %s, %s)", array, chosen, array, hl_spell(r, mask));
    r->fix->words = hl_intern_printf("%s: %s", r->fix->words, text);
    r->failed |= r->body->has_effects;
    hl_rewriter_replace_fortran_statement(r, r->body->root, text);
}

static void propose(const HlProposal *p)
{
    static const HlConditionKind unshared = {
        HL_SAFETY_NEEDS_PROMISE,
        .words = "only if the skipped elements exist, and no other thread uses them"};
    const HlEvidence *e = p->e;
    if (!hl_proposal_is_about(p, HL_BLOCKER_CONDITIONAL_STORE))
        return;
    const bool traps = hl_evidence_fears_traps(e);
    /* With masked stores, the flag is enough, and needs no promise about the skipped elements. */
    if (traps && !p->for_trial && hl_evidence_has_masks(e) && hl_store_suits_masks(e, p->blocker))
        return;
    g_autoptr(GString) arrays = g_string_new(NULL);
    HL_EACH_IN (const HlBlocker, each, p->blockers)
        if (each->kind == HL_BLOCKER_CONDITIONAL_STORE && each->name)
            hl_list_append(arrays, each->name);
    HlFix *fix = hl_propose_edit(p, "select", 2,
                                 "store to %s in every iteration, the old value or the new%s%s",
                                 arrays->len ? arrays->str : "the array", traps ? ", and add " : "",
                                 traps ? e->compiler_flags->no_traps : "");
    HL_REQUIRE(fix, unshared, NULL);
    if (traps && hl_fix_add_flags(fix, e, e->compiler_flags->no_traps)) {
        hl_proposal_withdraw(p);
        return;
    }
    hl_fix_add_level(fix, p);
    g_auto(HlRewriter) r = {0};
    if (!hl_rewriter_init(&r, p)) {
        fix->is_manual = true;
        return;
    }
    r.fix = fix;
    const HlNode *masked = masked_assignment(r.body);
    if (masked) {
        merge(&r, masked);
        return;
    }
    const HlNode *guard = hl_skipping_guard(r.body);
    if (guard) {
        store_after_guard(&r, guard);
        return;
    }
    g_autoptr(GPtrArray) stores = hl_conditional_stores(r.body);
    r.failed |= !stores->len || r.body->has_jumps || r.body->has_effects;
    HL_EACH (const HlNode, store, stores)
        store_always(&r, store);
}

const HlFixKind hl_fix_select = {.lifts = HL_CAUSES(CONTROL_FLOW), .propose = propose};
