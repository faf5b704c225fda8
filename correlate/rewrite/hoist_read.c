/* Reading before the loop what only some iterations read, or what its stores might reach. */
#include "correlate/rewrite/rewriter.h"

static bool has_fixed_subscripts(const HlBody *body, const HlNode *access)
{
    for (; access != hl_access_root(access); access = hl_child(access, 0))
        for (uint32_t i = 1; i < access->count; i++)
            if (hl_body_invariance(body, access->children[i]) == HL_VARIANT)
                return false;
    return access->variable && access->variable->storage != HL_STORAGE_INNER &&
           !hl_node_assigns(body->root, access->variable);
}

/* As the pivot in a[i][j] -= a[i][k] * a[k][j]: one element throughout, which a store might reach.
 */
static void propose_for_pivot(const HlProposal *p)
{
    static const HlConditionKind unchanged = {HL_SAFETY_NEEDS_PROMISE,
                                              .words = "only if the loop leaves its value as it is",
                                              .assumes_no_overlap = true};
    g_auto(HlRewriter) r = {0};
    if ((!p->for_trial && p->fixes->len && !p->with) || !hl_rewriter_init(&r, p))
        return;
    HL_EACH_IN (const HlOccurrence, part, r.body->parts)
        if (!part->is_store && hl_node_is_access(part->node) &&
            hl_body_is_named(r.body, part->node, p->blocker->name) &&
            has_fixed_subscripts(r.body, part->node) &&
            !hl_nodes_have(r.body->stores, part->node)) {
            r.fix = hl_propose_edit(p, "hoist-read", 1, "copy %s into a local before the loop",
                                    p->blocker->name);
            hl_fix_add_level(r.fix, p);
            HL_REQUIRE(r.fix, unchanged, NULL);
            hl_local_hoist(&r, part->node, true);
            return;
        }
}

/* GCC sinks a load into the branch that computes with it, unless it only chooses that value. */
static bool would_sink(const HlBody *body, const GPtrArray *elements)
{
    HL_EACH (const HlNode, element, elements)
        if (!hl_node_is_assignment(hl_body_parent(body, element)) &&
            hl_body_parent(body, element)->kind != HL_NODE_CHOICE)
            return true;
    return false;
}

/* Clang sinks it too, where the branch is too costly to be done in every iteration. */
static bool stay_in_branch(const HlBody *body, const GPtrArray *elements)
{
    HL_EACH (const HlNode, element, elements) {
        const HlNode *statement = hl_body_statement(body, element);
        if (statement->kind == HL_NODE_IF || hl_node_has_kind(statement, HL_NODE_BINARY, "/") ||
            hl_node_has_kind(statement, HL_NODE_CALL, NULL))
            return true;
    }
    return false;
}

static bool are_in_other_arms(const HlBody *body, const HlNode *first, const HlNode *second)
{
    const HlNode *common = first;
    while (!hl_node_holds(common, second) && hl_body_at(body, common)->parent)
        common = hl_body_parent(body, common);
    return common->kind == HL_NODE_IF && hl_node_holds(hl_child(common, 1), first);
}

/* As the size and address that m(i, j) reads, which no edit can reach by themselves. */
static bool go_with_elements(const HlBody *body, const GPtrArray *reads)
{
    g_autoptr(GPtrArray) elements = hl_conditional_elements(body);
    bool are_hidden = true, is_in_element = false;
    HL_EACH (const HlNode, read, reads) {
        are_hidden &= read->is_implied;
        HL_EACH (const HlNode, element, elements)
            is_in_element |= hl_rewriter_can_edit(element) && hl_node_holds(element, read);
    }
    return are_hidden && is_in_element;
}

/* Whether nothing follows a node's statement within `outer`. */
static bool is_last_in(const HlBody *body, const HlNode *outer, const HlNode *node)
{
    for (node = hl_body_statement(body, node); node != outer; node = hl_body_parent(body, node)) {
        const HlNode *parent = hl_body_parent(body, node);
        if (parent->kind != HL_NODE_IF &&
            (parent->kind != HL_NODE_BLOCK || node != hl_child(parent, parent->count - 1)))
            return false;
    }
    return true;
}

/* Without its sinking of code, GCC 14 keeps a store in each arm. Returns whether there was one. */
static bool store_once(HlRewriter *r, const HlNode *branch)
{
    const HlNode *only = NULL;
    HL_EACH_IN (const HlOccurrence, part, r->body->parts) {
        const HlNode *node = part->node;
        if (!hl_node_holds(branch, node) || node->kind != HL_NODE_INDEX || node->type.rank)
            continue;
        if (part->is_store &&
            (!hl_node_is_assignment(part->parent) || (only && !hl_node_equal(only, node))))
            return false;
        only = part->is_store ? only ?: node : only;
    }
    if (!only || !hl_always_stores(branch, only) || only->type.base > HL_BASE_FLOAT ||
        only->type.is_boolean)
        return false;
    /* Nothing may read the element, or change its place, between the old store and the new. */
    HL_EACH (const HlNode, store, r->body->stores)
        if (hl_node_holds(branch, store) &&
            (hl_node_equal(store, only) ? !is_last_in(r->body, branch, store)
                                        : !store->variable || hl_node_names(only, store->variable)))
            return false;
    const char *text = hl_spell(r, only), *name = hl_local_name(r, text, "");
    hl_local_define(r, branch, name, only, text, false);
    HL_EACH (const HlNode, store, r->body->stores)
        if (hl_node_holds(branch, store) && hl_node_equal(store, only))
            hl_rewriter_replace(r, store, name);
    hl_rewriter_after(r, branch, hl_intern_printf("%s = %s", text, name));
    return true;
}

static void propose_for_elements(const HlProposal *p)
{
    static const HlConditionKind readable = {HL_SAFETY_NEEDS_PROMISE,
                                             .words = "only if every iteration can read {0}"};
    g_auto(HlRewriter) r = {0};
    if (!hl_rewriter_init(&r, p))
        return;
    g_autoptr(GPtrArray) elements = hl_conditional_elements(r.body);
    if (!elements->len ||
        (p->e->compiler == HL_COMPILER_CLANG && !p->for_trial && stay_in_branch(r.body, elements)))
        return;
    const char *list = hl_spell_list(&r, elements);
    const bool is_joined = p->blocker->kind == HL_BLOCKER_JOINED_LOAD;
    const HlNode *first = elements->pdata[0], *statement = hl_body_top_statement(r.body, first);
    const bool has_two_arms =
                   statement->kind == HL_NODE_IF && hl_child(statement, 2)->kind != HL_NODE_EMPTY,
               needs_choice = has_two_arms && p->e->compiler == HL_COMPILER_CLANG,
               has_choice = needs_choice && hl_choose_between_arms(&r, statement);
    if (needs_choice && !has_choice && !is_joined && !p->for_trial)
        return;
    r.fix = hl_propose_edit(p, "load-first", 2, "load %s into %s before the test%s", list,
                            elements->len > 1 ? "locals" : "a local",
                            has_choice ? ", and write that as ?:" : "");
    hl_fix_add_level(r.fix, p);
    HL_REQUIRE(r.fix, readable, list);
    if (p->e->compiler == HL_COMPILER_GCC && would_sink(r.body, elements)) {
        if (has_two_arms && store_once(&r, statement))
            r.fix->words = hl_intern_printf("%s, store the result once after it", r.fix->words);
        hl_fix_add_flag(r.fix, "-fno-tree-sink");
        r.fix->words = hl_intern_printf("%s, and add -fno-tree-sink, or GCC moves the load back",
                                        r.fix->words);
    }
    /* Two lanes hardly make up for doing both sides. */
    if (is_joined || needs_choice || p->e->compiler == HL_COMPILER_FLANG ||
        (has_two_arms && first->type.size == sizeof(double)))
        hl_fix_add_wider_target(r.fix, p->e, "its choices");
    r.fix->ends_gathers = is_joined;
    r.failed |= r.body->has_effects || r.body->has_jumps;
    HL_EACH (const HlNode, element, elements) {
        const HlNode *branch = hl_body_top_statement(r.body, element);
        /* The load moves up past the stores that come before it in the branch. */
        HL_EACH (const HlNode, store, r.body->stores)
            r.failed |= hl_node_holds(branch, store) &&
                        hl_body_statement(r.body, store)->tokens.end <= element->tokens.begin &&
                        !are_in_other_arms(r.body, store, element) &&
                        hl_body_spares(r.body, store, element) != HL_INVARIANT;
        const char *text = hl_spell(&r, element), *name = hl_local_name(&r, text, "");
        hl_local_define(&r, branch, name, element, text, true);
        hl_rewriter_replace_all(&r, branch, element, name);
    }
}

static void propose(const HlProposal *p)
{
    if (p->blocker->kind == HL_BLOCKER_MASKED_LOAD || p->blocker->kind == HL_BLOCKER_JOINED_LOAD)
        propose_for_elements(p);
    if (p->blocker->kind == HL_BLOCKER_MAYBE_DEPENDENT)
        propose_for_pivot(p);
    g_auto(HlRewriter) r = {0};
    if (!hl_proposal_is_about(p, HL_BLOCKER_CONDITIONAL_READ) || !hl_rewriter_init(&r, p))
        return;
    g_autoptr(GPtrArray) reads = hl_conditional_reads(r.body);
    if (!reads->len)
        return;
    const guint before = p->fixes->len;
    if (go_with_elements(r.body, reads))
        propose_for_elements(p);
    if (p->fixes->len > before)
        return;
    r.fix = hl_propose_edit(p, "hoist-read", 1, "copy %s into %s before the loop",
                            hl_spell_list(&r, reads), reads->len > 1 ? "locals" : "a local");
    hl_fix_add_level(r.fix, p);
    HL_EACH (const HlNode, read, reads) {
        hl_rewriter_require_invariant(&r, read);
        hl_local_hoist(&r, read, true);
    }
}

static const HlFixHelp help[] = {
    {HL_CAUSE_CONTROL_FLOW, 0, HL_SAFETY_NEEDS_PROMISE,
     "Copy a value that only the branch reads into a local, before the loop.", NULL},
    {0},
};

const HlFixKind hl_fix_hoist_read = {
    .lifts = HL_CAUSES(CONTROL_FLOW) | HL_CAUSES(ALIASING), .propose = propose, .help = help};
