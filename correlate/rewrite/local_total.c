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

/* Returns the statement that stores it back, if that needs the loop's test on entry; else NULL. */
static const char *keep_in_local(HlRewriter *r, const HlNode *total)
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
    const char *store = hl_intern_printf("%s = %s", text, name);
    if (!is_guarded)
        hl_rewriter_after(r, root, store);
    return is_guarded ? store : NULL;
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

static void keep_in_locals(HlRewriter *r, const GPtrArray *totals)
{
    g_autoptr(GPtrArray) guarded = g_ptr_array_new();
    r->failed |= leaves_function(r->body);
    HL_EACH (const HlNode, total, totals) {
        const char *store = keep_in_local(r, total);
        if (store)
            g_ptr_array_add(guarded, (void *)store);
    }
    if (!guarded->len)
        return;
    const HlNode *root = r->body->root;
    hl_rewriter_after(r, root, hl_intern_printf("if (%s) {", hl_rewriter_entry_test(r)));
    HL_EACH (const char, store, guarded)
        hl_rewriter_after(r, root, hl_intern_printf("%s%s", hl_rewriter_indent_step(r), store));
    hl_rewriter_after(r, root, "}");
}

/* The fix has the same words for each of its blockers, so that it is advised once. */
static bool has_conditional_total(const HlProposal *p)
{
    HL_EACH_IN (const HlBlocker, blocker, p->blockers)
        if (blocker->kind == HL_BLOCKER_CONDITIONAL_TOTAL)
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
    HlFix *fix = hl_propose_edit(p, "local-sum", 2, "%s in a local and store %s once, after the loop", has_conditional_total(p) ? "work" : "add up",
                                 totals->len ? hl_spell_list(&r, totals) : p->blocker->name ?: "the total");
    hl_fix_add_level(fix, p);
    const char *no_traps = p->e->compiler_flags->no_traps;
    if (is_conditional && !p->for_trial && hl_evidence_fears_traps(p->e) &&
        !(p->with && g_ptr_array_find(p->with->flags, hl_intern(no_traps), NULL)) &&
        !hl_fix_add_flags(fix, p->e, no_traps))
        fix->words = hl_intern_printf("%s, and add %s", fix->words, no_traps);
    if (!totals->len) {
        fix->is_manual = true;
        HL_REQUIRE(fix, apart, NULL);
        return;
    }
    r.fix = fix;
    keep_in_locals(&r, totals);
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
    keep_in_locals(&r, chosen);
}

static bool is_read(const HlBody *body, const HlNode *cell)
{
    HL_EACH_IN (const HlOccurrence, part, body->parts)
        if (hl_node_equal(part->node, cell) &&
            !(part->is_store && hl_node_is_assignment(part->parent)))
            return true;
    return false;
}

static bool updates_cell(const HlEvidence *e)
{
    bool loads = false, stores = false;
    HL_EACH_MACHINE_FACT (access, e, FIXED_ACCESS)
        *(access->is_store ? &stores : &loads) = true;
    return stores && (loads || hl_evidence_inner_loop(e));
}

/* A filter or a coder stays scalar, and is the faster for keeping its state in registers. */
static void propose_for_state(const HlProposal *p)
{
    enum {
        FEWEST_TRIPS = 8
    };
    const uint64_t trips = p->e->loop->measurement.trips.median;
    bool is_sequential = false;
    HL_EACH_IN (const HlBlocker, blocker, p->blockers)
        is_sequential |= blocker->weight == HL_WEIGHT_INHERENT && blocker->execution == HL_EXECUTED;
    HL_EACH (const HlFix, fix, p->fixes)
        if (hl_word_among(fix->id, " local-choice local-state ") ||
            (g_str_equal(fix->id, "local-sum") && fix->gains_alone))
            return;
    g_auto(HlRewriter) r = {0};
    if (!is_sequential || (trips && trips < FEWEST_TRIPS) || !p->e->loop->time.own.samples ||
        !updates_cell(p->e) || !hl_rewriter_init(&r, p) || r.body->has_effects ||
        HL_SOURCE_FACT(p->e, VOLATILE) || HL_SOURCE_FACT(p->e, ATOMIC))
        return;
    g_autoptr(GPtrArray) cells = hl_stored_totals(r.body);
    for (guint i = cells->len; i-- > 0;)
        if (!is_read(r.body, cells->pdata[i]))
            g_ptr_array_remove_index(cells, i);
    if (!cells->len)
        return;
    r.fix = hl_propose_edit(p, "local-state", 2,
                            "keep %s in %s, and store once after the loop: another store might "
                            "reach that memory, so each iteration now goes through it",
                            hl_spell_list(&r, cells), cells->len > 1 ? "locals" : "a local");
    r.fix->gains_alone = r.fix->stays_scalar = true;
    keep_in_locals(&r, cells);
}

const HlFixKind hl_fix_local_state = {.propose = propose_for_state,
                                      .relieves = HL_LIMITS(UNKNOWN) | HL_LIMITS(LATENCY) |
                                                  HL_LIMITS(THROUGHPUT) | HL_LIMITS(BRANCH)};

const HlFixKind hl_fix_local_choice = {.propose = propose_for_branch,
                                       .relieves = HL_LIMITS(BRANCH) | HL_LIMITS(UNKNOWN)};

const HlFixKind hl_fix_local_total = {.lifts = HL_CAUSES(ALIASING) | HL_CAUSES(FP_REDUCTION) |
                                               HL_CAUSES(CONTROL_FLOW),
                                      .propose = propose};
