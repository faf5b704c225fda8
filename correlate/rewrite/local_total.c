/* Keeping a total in a local, where the loop stores it in every iteration, or in some. */
#include "correlate/advice/flag_risks.h"
#include "correlate/rewrite/rewriter.h"

static void require_apart(HlRewriter *r, const HlNode *total)
{
    static const HlConditionKind apart = {HL_SAFETY_NEEDS_PROMISE,
                                          .words = "right unless {0} is part of the data",
                                          .assumes_no_overlap = true};
    bool is_shown = !r->body->has_effects;
    HL_EACH_IN (const HlOccurrence, part, r->body->parts)
        if (hl_node_is_access(part->node) && !hl_node_equal(part->node, total) &&
            (!part->node->type.rank || part->node->type.is_pointer))
            is_shown &= hl_body_spares(r->body, total, part->node) == HL_INVARIANT;
    if (!is_shown)
        HL_REQUIRE(r->fix, apart, hl_spell(r, total));
}

static void keep_in_local(HlRewriter *r, const HlNode *total)
{
    static const HlConditionKind writable = {
        HL_SAFETY_NEEDS_PROMISE, .words = "only if {0} can be written even when no iteration does"};
    const HlNode *root = r->body->root;
    const char *text = hl_spell(r, total), *name = hl_local_name(r, text, "_local");
    const char *test = r->body->is_fortran ? NULL : hl_rewriter_entry_test(r);
    bool is_always_stored = false;
    HL_EACH (const HlNode, store, r->body->stores)
        is_always_stored |=
            hl_node_equal(store, total) && !hl_body_at(r->body, store)->is_conditional;
    const bool is_guarded = test && is_always_stored && !hl_body_is_readable(r->body, total);
    require_apart(r, total);
    if (is_guarded)
        hl_rewriter_require_invariant(r, r->body->header.bound);
    else if (!is_always_stored || !hl_body_is_readable(r->body, total))
        HL_REQUIRE(r->fix, writable, text);
    hl_local_define(r, root, name, total,
                    is_guarded ? hl_intern_printf("%s ? %s : 0", test, text) : text, false);
    hl_rewriter_replace_all(r, root, total, name);
    if (is_guarded)
        hl_rewriter_after(r, root, hl_intern_printf("if (%s) {", test));
    hl_rewriter_after(
        r, root,
        hl_intern_printf("%s%s = %s", is_guarded ? hl_rewriter_indent_step(r) : "", text, name));
    if (is_guarded)
        hl_rewriter_after(r, root, "}");
}

static bool leaves_function(const HlBody *body)
{
    HL_EACH_IN (const HlOccurrence, part, body->parts)
        if (part->node->kind == HL_NODE_UNKNOWN ||
            (part->node->kind == HL_NODE_LEAVE && part->node->loop &&
             !hl_node_says(part->node, "break")))
            return true;
    return false;
}

static void propose(const HlProposal *p)
{
    static const HlConditionKind apart = {HL_SAFETY_NEEDS_PROMISE,
                                          .words = "right unless it is part of the data"};
    /* A floating-point total needs this too, once a flag lets it be reordered. */
    const HlMachineFact *sum = HL_MACHINE_FACT(p->e, FP_REDUCTION);
    const bool is_conditional = hl_proposal_is_about(p, HL_BLOCKER_CONDITIONAL_TOTAL);
    if (!hl_proposal_is_about(p, HL_BLOCKER_STORED_TOTAL) && !is_conditional &&
        !(p->for_trial && sum && sum->in_memory && p->blocker &&
          p->blocker->cause != HL_CAUSE_CONTROL_FLOW))
        return;
    g_auto(HlRewriter) r = {0};
    g_autoptr(GPtrArray) totals =
        hl_rewriter_init(&r, p) ? hl_stored_totals(r.body) : g_ptr_array_new();
    HlFix *fix = hl_propose_edit(p, "local-sum", 2, "%s in a local and store %s once, after the loop", is_conditional ? "work" : "add up",
                                 totals->len ? hl_spell_list(&r, totals) : p->blocker->name ?: "the total");
    hl_fix_add_level(fix, p);
    const char *no_traps = p->e->compiler_flags->no_traps;
    if (is_conditional && !p->for_trial && hl_evidence_fears_traps(p->e) &&
        !hl_fix_add_flags(fix, p->e, no_traps))
        fix->words = hl_intern_printf("%s, and add %s", fix->words, no_traps);
    if (!totals->len) {
        fix->is_manual = true;
        HL_REQUIRE(fix, apart, NULL);
        return;
    }
    r.fix = fix;
    r.failed |= leaves_function(r.body);
    HL_EACH (const HlNode, total, totals)
        keep_in_local(&r, total);
}

/* A store to memory needs its branch, where one to a local can become a conditional move. */
static void propose_for_branch(const HlProposal *p)
{
    const HlMeasurement *m = &p->e->loop->measurement;
    g_auto(HlRewriter) r = {0};
    if (m->stall != HL_STALL_MISPREDICTION || !hl_evidence_store(p->e) || !hl_rewriter_init(&r, p))
        return;
    g_autoptr(GPtrArray) totals = hl_stored_totals(r.body), chosen = g_ptr_array_new();
    HL_EACH (const HlNode, store, r.body->stores) {
        const HlNode *branch = hl_body_parent(r.body, hl_body_statement(r.body, store));
        branch = branch->kind == HL_NODE_BLOCK ? hl_body_parent(r.body, branch) : branch;
        if (branch->kind != HL_NODE_IF ||
            !hl_body_spans_line(r.body, hl_child(branch, 0), m->site.line))
            continue;
        if (hl_nodes_have(totals, store) && !hl_nodes_have(chosen, store))
            g_ptr_array_add(chosen, (void *)store);
        else if (!store->variable && !hl_nodes_have(totals, store))
            return;
    }
    if (!chosen->len)
        return;
    r.fix = hl_propose_edit(p, "local-choice", 2,
                            "keep %s in a local, and store it once after the loop, so that the "
                            "test on line %u needs no branch",
                            hl_spell_list(&r, chosen), m->site.line);
    r.fix->gains_alone = r.fix->stays_scalar = true;
    r.failed |= leaves_function(r.body);
    HL_EACH (const HlNode, total, chosen)
        keep_in_local(&r, total);
}

const HlFixKind hl_fix_local_choice = {.propose = propose_for_branch,
                                       .relieves = HL_LIMITS(BRANCH) | HL_LIMITS(UNKNOWN)};

const HlFixKind hl_fix_local_total = {.lifts = HL_CAUSES(ALIASING) | HL_CAUSES(FP_REDUCTION) |
                                               HL_CAUSES(CONTROL_FLOW),
                                      .propose = propose};
