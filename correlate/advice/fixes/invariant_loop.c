/* For a loop or an array statement that stores the same values again in each iteration of the loop
 * around it, as with coefficients that are set up in every time step. */
#include "correlate/advice/proposal.h"
#include "correlate/source/patterns/patterns.h"

static const HlNode *node_of(const HlBody *around, const HlSourceLoop *loop)
{
    HL_EACH_IN (const HlOccurrence, part, around->parts)
        if (part->node->kind == HL_NODE_LOOP && part->node->loop == loop)
            return part->node;
    return NULL;
}

/* Whether an invariant test runs only ever one of the two. */
static bool exclude_each_other(const HlBody *around, const HlNode *a, const HlNode *b)
{
    for (const HlNode *arm = a, *branch; (branch = hl_body_at(around, arm)->parent); arm = branch)
        if (hl_node_holds(branch, b))
            return branch->kind == HL_NODE_IF && !hl_node_holds(hl_child(branch, 0), b) &&
                   hl_body_invariance(around, hl_child(branch, 0));
    return false;
}

static bool is_stored_elsewhere(const HlBody *around, const HlNode *nest, const HlNode *target)
{
    HL_EACH (const HlNode, store, around->stores)
        if (!hl_node_holds(nest, store) && hl_body_spares(around, store, target) == HL_VARIANT &&
            !exclude_each_other(around, nest, store))
            return true;
    return false;
}

/* A loop that only repeats, as a benchmark's does, has no use for the results. */
static bool is_read_elsewhere(const HlBody *around, const HlNode *nest, const HlNode *target)
{
    HL_EACH_IN (const HlOccurrence, part, around->parts)
        if (part->node->kind == HL_NODE_INDEX && part->in_inner_loop && !part->is_store &&
            !hl_node_holds(nest, part->node) &&
            hl_access_root(part->node)->variable == hl_access_root(target)->variable)
            return true;
    return false;
}

static bool is_given_to_call(const HlBody *around, const HlNode *target)
{
    HL_EACH_IN (const HlOccurrence, part, around->parts)
        if (part->parent->kind == HL_NODE_CALL &&
            !hl_node_is_pure(part->parent, around->is_fortran) &&
            hl_node_names(part->node, hl_access_root(target)->variable))
            return true;
    return false;
}

/* Its counters start where they did, and its other scalars are set before they are read. */
static bool is_the_same(const HlBody *around, const HlNode *nest, const HlOccurrence *part)
{
    const HlNode *node = part->node;
    if (node->kind == HL_NODE_LEAVE || node->kind == HL_NODE_OPAQUE ||
        node->kind == HL_NODE_UNKNOWN)
        return false;
    if (node->kind == HL_NODE_CALL)
        return hl_node_is_pure(node, around->is_fortran);
    const bool is_base = hl_node_is_access(part->parent) && hl_child(part->parent, 0) == node;
    if (!hl_node_is_access(node) || is_base)
        return true;
    if (node->variable && !node->type.rank)
        return hl_node_assigns(nest, node->variable)
                   ? part->is_store || hl_is_walked_again(around, node)
                   : hl_body_invariance(around, node) != HL_VARIANT;
    if (!part->is_store)
        return hl_body_keeps(around, node) != HL_VARIANT &&
               (!hl_access_root(node)->type.is_pointer ||
                hl_body_invariance(around, hl_access_root(node)));
    return hl_node_is_assignment(part->parent) && hl_access_root(node)->variable &&
           hl_access_root(node)->variable->storage != HL_STORAGE_INNER &&
           !is_stored_elsewhere(around, nest, node) && !is_given_to_call(around, node) &&
           is_read_elsewhere(around, nest, node);
}

/* The first array that a nest sets, if it does the same each time; else NULL. */
static const HlNode *repeated_result(const HlBody *around, const HlNode *nest)
{
    const HlNode *first = NULL;
    HL_EACH_IN (const HlOccurrence, part, around->parts) {
        if (!hl_node_holds(nest, part->node))
            continue;
        if (!is_the_same(around, nest, part))
            return NULL;
        if (!first && part->is_store && (!part->node->variable || part->node->type.rank))
            first = part->node;
    }
    return first;
}

static void propose(const HlProposal *p)
{
    const HlEvidence *e = p->e;
    const HlBody *body = p->for_trial || !e->loop->time.own.samples ? NULL : hl_evidence_body(e);
    if (!body || HL_SOURCE_FACT(e, REDUCTION) || HL_SOURCE_FACT(e, VOLATILE))
        return;
    for (const HlSourceLoop *loop = e->loop->source; loop->parent; loop = loop->parent) {
        g_autoptr(HlBody) around = hl_body_around(body, loop->parent);
        const HlNode *nest = around ? node_of(around, loop) : NULL,
                     *result = nest ? repeated_result(around, nest) : NULL;
        if (!result)
            continue;
        hl_propose_rewrite(
            p, "hoist-loop",
            "each iteration of the loop at line %u gives %s the same values again: "
            "move %s before that loop%s",
            loop->parent->line, hl_body_name(around, hl_access_root(result)),
            loop == e->loop->source ? "this" : hl_intern_printf("the nest at line %u", loop->line),
            around->has_effects ? ", unless a call there changes its data" : "");
        hl_proposal_saves(p, 0.95);
        return;
    }
}

const HlFixKind hl_fix_invariant_loop = {.propose = propose, .relieves = HL_ANY_LIMIT};
