#include "correlate/advice/fixes/manual_chains.h"

#include "correlate/source/patterns/patterns.h"

static void best_so_far(const HlProposal *p)
{
    const HlBody *body = hl_evidence_body(p->e);
    HlBestSoFar best;
    if (!body || !hl_find_best_so_far(body, p->blocker->name, &best))
        return;
    const char *candidate = hl_body_name(body, hl_child(best.keep, 1)),
               *extreme = best.is_maximum ? "largest" : "smallest";
    if (best.does_more)
        hl_propose_rewrite(p, "keep-position",
                           "keep only the %s %s and its position in the loop, and compute what "
                           "goes with it once, afterwards",
                           extreme, candidate)
            ->gains_alone = true;
    else if (body->has_effects)
        hl_propose_leaving(p, "a call in it may depend on the %s so far", extreme);
    else if (!p->fixes->len)
        hl_fix_add_level(
            hl_propose_rewrite(p, "split-loop",
                               "store each %s in an array, and find the %s in a second loop",
                               candidate, extreme),
            p);
}

void hl_advise_on_ring(const HlProposal *p, const HlBlocker *ring)
{
    HlFix *fix = hl_propose_rewrite(
        p, "split-ring",
        "split the loop where %s wraps around, into two that index with their counter", ring->name);
    fix->ends_gathers = true;
    hl_fix_add_level(fix, p);
}

/* x >>= 4, or x = x / 2, as its only change in a counted loop. */
static bool sheds_bits(const HlProposal *p)
{
    const HlBody *body =
        p->e->source_facts && p->e->source_facts->counted ? hl_evidence_body(p->e) : NULL;
    for (guint i = 0; body && i < body->stores->len; i++) {
        const HlNode *store = body->stores->pdata[i];
        const HlNode *update = store->variable ? hl_body_definition(body, store->variable) : NULL;
        if (!update || !hl_body_is_named(body, store, p->blocker->name))
            continue;
        const HlNode *step = hl_node_is_assignment(update) ? hl_child(update, 1) : update;
        int64_t amount;
        return hl_node_is_scalar(store, HL_BASE_INTEGER) && hl_body_is_top_level(body, update) &&
               hl_node_equal(hl_child(step, 0), store) &&
               hl_build_fold(hl_child(step, 1), &amount) && amount > 0 &&
               (hl_word_among(step->text, " >> >>= ") ||
                (hl_word_among(step->text, " / /= ") && !(amount & (amount - 1))));
    }
    return false;
}

/* A divisor that is the largest value so far, as in a norm that must not overflow; else NULL. */
static const HlVariable *running_scale(const HlEvidence *e)
{
    const HlBody *body = e->source_facts && e->source_facts->counted ? hl_evidence_body(e) : NULL;
    for (guint i = 0; body && i < body->parts->len; i++) {
        const HlNode *node = g_array_index(body->parts, HlOccurrence, i).node;
        const HlVariable *scale =
            hl_node_says(node, "/") && !node->is_implied ? hl_child(node, 1)->variable : NULL;
        const HlNode *keep = scale ? hl_body_definition(body, scale) : NULL;
        if (!keep || !hl_child(keep, 1)->variable)
            continue;
        HL_EACH_IN (const HlOccurrence, part, body->parts) {
            const HlNode *test = hl_child(part->node, 0);
            if (part->node->kind == HL_NODE_IF && hl_node_holds(part->node, keep) &&
                hl_node_is_relation(test) && hl_node_names(test, scale) &&
                hl_node_names(test, hl_child(keep, 1)->variable))
                return scale;
        }
    }
    return NULL;
}

bool hl_advise_on_last_meeting(const HlProposal *p, const HlSourceFact *dependence)
{
    const HlBody *body = hl_evidence_body(p->e);
    const HlNode *fixed = NULL, *moving = NULL;
    if (!body || !body->header.counter || body->header.step != 1 ||
        !g_str_equal(body->header.relation, "<="))
        return false;
    HL_EACH (const HlNode, store, body->stores) {
        if (store->kind != HL_NODE_INDEX || store->count != 2 ||
            !(hl_body_is_named(body, store, dependence->name) ||
              hl_body_is_named(body, store, dependence->other)))
            continue;
        fixed = hl_node_equal(hl_child(store, 1), body->header.bound) ? store : fixed;
        moving = hl_child(store, 1)->variable == body->header.counter ? store : moving;
    }
    if (!fixed || !moving || !hl_node_equal(hl_child(fixed, 0), hl_child(moving, 0)))
        return false;
    HlFix *fix = hl_propose_rewrite(p, "split-loop",
                                    "%s is %s only in the last iteration: do that one after the "
                                    "loop, and keep %s in a local until then",
                                    hl_body_name(body, moving), hl_body_name(body, fixed),
                                    hl_body_name(body, fixed));
    fix->gains_alone = true;
    return true;
}

void hl_advise_on_order(const HlProposal *p, const HlSourceFact *dependence)
{
    hl_fix_add_level(hl_propose_rewrite(p, "split-loop",
                                        "where %s lies ahead of %s, store it in a loop of its own "
                                        "before the rest; it needs no result of the other "
                                        "statements. Keep this loop for the other cases",
                                        dependence->other, dependence->name),
                     p);
}

void hl_advise_on_chain(const HlProposal *p)
{
    if (hl_proposal_has(p, " closed-form reassociate "))
        return;
    if (p->fixes->len && (p->blocker->kind == HL_BLOCKER_POSITION_SEARCH ||
                          p->blocker->kind == HL_BLOCKER_PREVIOUS_VALUE))
        return;
    if (p->blocker->kind == HL_BLOCKER_POSITION_SEARCH &&
        hl_word_among(p->blocker->name, " minloc maxloc "))
        hl_fix_add_level(
            hl_propose_rewrite(p, "by-value",
                               "find only the value, with %s() in a do loop, and then its position "
                               "in a second loop that stops there",
                               p->blocker->others[0]),
            p);
    else if (p->blocker->kind == HL_BLOCKER_BEST_SO_FAR)
        best_so_far(p);
    else if (p->blocker->kind == HL_BLOCKER_BACKWARD_DEPENDENCE)
        hl_advise_on_order(p, p->blocker->source_fact);
    else if (p->blocker->kind == HL_BLOCKER_RING_INDEX)
        hl_advise_on_ring(p, p->blocker);
    else if (p->blocker->kind == HL_BLOCKER_LAST_VALUE)
        hl_propose_rewrite(
            p, "split-loop",
            "find %s in a loop of its own, which runs backwards and stops at the first match",
            p->blocker->name);
    else if (running_scale(p->e))
        hl_propose_rewrite(p, "unscaled-sum",
                           "it divides by %s, the largest so far: add up without scaling, in a "
                           "loop that can vectorize, and run this one only if that result is near "
                           "overflow or underflow; the rounding changes",
                           running_scale(p->e)->name)
            ->replaces_loop = true;
    else if (sheds_bits(p))
        hl_propose_rewrite(p, "closed-form",
                           "keep the first value of %s, if that is not negative, and shift it "
                           "right by an amount that the counter gives",
                           p->blocker->name)
            ->gains_alone = true;
    else
        hl_propose_leaving(p, "this cannot vectorize as written. Only working on several "
                              "independent sequences at once, or another algorithm, would help");
}
