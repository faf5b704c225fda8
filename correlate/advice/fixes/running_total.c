/* For a sum over a whole array that a loop further out takes anew after each small change, as that
 * of the spins in a Monte Carlo step. */
#include "ccff/base/pattern.h"
#include "correlate/advice/proposal.h"
#include "correlate/input/run_facts.h"
#include "correlate/model/callee.h"
#include "correlate/model/names.h"
#include "correlate/source/patterns/patterns.h"

#define LEAST_SHARE 0.1 /* of the run */

enum {
    FEWEST_BYTES = 400,
};

static bool only_adds_up(const HlBody *body)
{
    HL_EACH (const HlNode, store, body->stores)
        if (store->kind != HL_NODE_NAME || store->type.rank || store->type.is_reference)
            return false;
    return !body->has_effects && !body->has_jumps;
}

/* Whether a statement, and not just a call that is given it, may change a variable of that name. */
static bool assigns(const HlBody *body, const char *name)
{
    HL_EACH (const HlNode, store, body->stores)
        if (store->kind == HL_NODE_NAME && store->text == name &&
            hl_body_parent(body, store)->kind != HL_NODE_CALL)
            return true;
    return body->header.counter && body->header.counter->name == name;
}

/* Whether each iteration of `outer` sums the same formula over the same places. */
static bool has_same_terms(const HlBody *outer, const HlBody *nest)
{
    HL_EACH_IN (const HlOccurrence, part, nest->parts)
        if (part->node->kind == HL_NODE_NAME && !assigns(nest, part->node->text) &&
            assigns(outer, part->node->text))
            return false;
    return true;
}

static bool has_same_arguments(const HlBody *outer, const HlNode *node)
{
    bool holds = node->kind != HL_NODE_UNKNOWN &&
                 (node->kind != HL_NODE_NAME || !assigns(outer, node->text));
    for (uint32_t i = 0; i < node->count && holds; i++)
        holds = has_same_arguments(outer, node->children[i]);
    return holds;
}

static bool calls_with_same_arguments(const HlBody *body, const char *function)
{
    bool is_called = false;
    HL_EACH_IN (const HlOccurrence, part, body->parts) {
        if (part->node->kind != HL_NODE_CALL || !part->node->text ||
            g_ascii_strcasecmp(hl_name_last(part->node->text), function))
            continue;
        if (part->in_inner_loop || !has_same_arguments(body, part->node))
            return false;
        is_called = true;
    }
    return is_called;
}

/* A loop that gives the nest's function the same arguments each time; else NULL. Other loops
 * that store may run between the calls, so they must have little time. */
static const HlLoop *calling_loop(const HlEvidence *e, const HlLoop *top)
{
    const HlSourceFunction *function = top->source->function;
    const HlLoop *found = NULL;
    HL_EACH (const HlLoop, loop, e->analysis->loops) {
        if (!function || !loop->time.own.samples || !loop->source ||
            loop->source->function == function)
            continue;
        g_auto(HlEvidence) other;
        hl_evidence_init(&other, loop, e->analysis);
        const HlBody *body = hl_evidence_body(&other);
        if (body && calls_with_same_arguments(body, hl_name_last(function->name)))
            found = loop;
        else if (20 * loop->time.own.weight > top->time.total.weight &&
                 !(body && only_adds_up(body)))
            return NULL;
    }
    return found;
}

/* With no loop but the sum's, and no routine that fills arrays, it can change only a few elements.
 */
static bool changes_little(const HlLoop *outer, const HlLoop *top)
{
    HL_EACH_IN (const HlLoopCallee, callee, outer->time.callees)
        if (callee->routine && !hl_callee(callee->routine).is_math &&
            (!strstr(callee->routine, "rand") || g_str_has_prefix(callee->routine, "arandom")) &&
            10 * callee->tally.weight > top->time.total.weight)
            return false;
    const uint64_t sum = top->time.total.weight, within = top->parent ? sum : 0;
    return outer->time.own.weight < 2 * sum &&
           outer->time.total.weight < outer->time.own.weight + within + sum / 20;
}

/* A benchmark also repeats a sum, and touches an element so that it must. It draws no numbers. */
static bool draws_random_numbers(const HlLoop *outer)
{
    static HlPattern generator = {.source = "(?i)rand|mersenne|canonical|_distribution"};
    HL_EACH_IN (const HlLoopCallee, callee, outer->time.callees)
        if (hl_match_string(&generator, callee->routine ?: callee->name, NULL))
            return true;
    return false;
}

static bool is_sum(const HlEvidence *e)
{
    const HlBody *body = hl_evidence_body(e);
    if (!body || !only_adds_up(body))
        return false;
    if (e->loop->source->kind == HL_SOURCE_ARRAY)
        return hl_node_has_kind(body->root, HL_NODE_CALL, "sum") ||
               hl_node_has_kind(body->root, HL_NODE_CALL, "count");
    const HlSourceFact *total = HL_SOURCE_FACT(e, REDUCTION);
    return total && total->operation == HL_OPERATOR_ADD && !HL_SOURCE_FACT(e, RECURRENCE) &&
           hl_node_has_kind(body->root, HL_NODE_INDEX, NULL);
}

static void propose(const HlProposal *p)
{
    const HlEvidence *e = p->e;
    if (p->for_trial || !e->loop->time.own.samples || !e->source_facts ||
        hl_proposal_has(p, " hoist-reduction running-sum ") || !is_sum(e))
        return;
    const HlLoop *top = e->loop, *outer = NULL;
    while (!outer && top->source->parent && top->parent &&
           top->parent->source == top->source->parent) {
        g_autoptr(HlBody) around = hl_body_around(hl_evidence_body(e), top->parent->source),
                          nest = hl_body_around(hl_evidence_body(e), top->source);
        if (!around || !nest)
            return;
        if (only_adds_up(around)) {
            top = top->parent;
        } else if (has_same_terms(around, nest)) {
            outer = top->parent;
        } else {
            return;
        }
    }
    if (e->loop->measurement.bytes < FEWEST_BYTES ||
        hl_share(e->analysis, top->time.total) < LEAST_SHARE)
        return;
    outer = outer ?: top->source->parent ? NULL : calling_loop(e, top);
    if (!outer || !changes_little(outer, top) || !draws_random_numbers(outer))
        return;
    hl_propose_rewrite(p, "running-total",
                       "each iteration of %s takes this whole sum anew, but has no loop that could "
                       "change more than a few of its terms: keep the total, and correct it where "
                       "an element changes",
                       hl_loop_name_from(outer, e->loop));
    hl_proposal_saves(p, 0.95);
}

const HlFixKind hl_fix_running_total = {.propose = propose, .relieves = HL_ANY_LIMIT};
