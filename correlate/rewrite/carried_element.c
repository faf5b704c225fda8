/* Keeping the element that the next iteration reads in a local, where the code stores it and loads
 * it again. The chain then no longer goes through memory. */
#include "correlate/rewrite/rewriter.h"

typedef struct {
    const HlNode *store, *load;
} Pair;

/* A term of the counter as it is in the first iteration. */
static const char *at_start(HlRewriter *r, const HlNode *node, const void *start)
{
    int64_t offset;
    if (!hl_body_offset(r->body, node, &offset))
        return NULL;
    return hl_spell_sum_at(r, node, hl_spell_plus(r, start, offset));
}

/* Adds up by how much the counter's terms in `a` exceed those in `b`. False if they differ
 * otherwise. */
static bool differ_by_constant(const HlNode *a, const HlNode *b, int64_t *gap)
{
    int64_t x, y;
    if (hl_word_among(a->text, " + - ") && a->kind == HL_NODE_BINARY &&
        hl_build_fold(hl_child(a, 1), &x)) {
        *gap += *a->text == '+' ? x : -x;
        return differ_by_constant(hl_child(a, 0), b, gap);
    }
    if (hl_word_among(b->text, " + - ") && b->kind == HL_NODE_BINARY &&
        hl_build_fold(hl_child(b, 1), &y)) {
        *gap -= *b->text == '+' ? y : -y;
        return differ_by_constant(a, hl_child(b, 0), gap);
    }
    if (a->kind == HL_NODE_BINARY && hl_node_says(a, "+") && hl_node_says(b, "+"))
        return differ_by_constant(hl_child(a, 0), hl_child(b, 0), gap) &&
               differ_by_constant(hl_child(a, 1), hl_child(b, 1), gap);
    return hl_node_equal(a, b);
}

static bool loads_last_store(const HlBody *body, const HlNode *store, const HlNode *load)
{
    if (store->kind != HL_NODE_INDEX || load->kind != HL_NODE_INDEX ||
        store->count != load->count || !hl_node_equal(hl_child(store, 0), hl_child(load, 0)) ||
        hl_node_names(hl_child(store, 0), body->header.counter))
        return false;
    unsigned moving = 0;
    for (uint32_t i = 1; i < store->count; i++) {
        const HlNode *at = store->children[i];
        const bool moves = !hl_body_invariance(body, at);
        int64_t gap = 0;
        if (!differ_by_constant(at, load->children[i], &gap) ||
            gap != (moves ? body->header.step : 0) || (moves && !hl_body_follows_counter(body, at)))
            return false;
        moving += moves;
    }
    return moving == 1;
}

/* Every iteration must assign the element, in a statement of its own, and no other store may be
 * known to reach the one that it reads. */
static bool can_carry(const HlBody *body, Pair pair)
{
    HL_EACH (const HlNode, store, body->stores) {
        const HlNode *update = hl_body_parent(body, store);
        if (!hl_node_equal(store, pair.store)) {
            if (!hl_body_spares(body, store, pair.load))
                return false;
            continue;
        }
        if (update->kind != HL_NODE_ASSIGN || hl_body_statement(body, store) != update ||
            hl_body_at(body, store)->in_inner_loop)
            return false;
    }
    return hl_always_stores(hl_child(body->root, 3), pair.store);
}

static bool find_pair(const HlBody *body, Pair *pair)
{
    HL_EACH (const HlNode, store, body->stores)
        HL_EACH_IN (const HlOccurrence, part, body->parts) {
            *pair = (Pair){store, part->node};
            if ((hl_node_is_scalar(store, HL_BASE_INTEGER) ||
                 hl_node_is_scalar(store, HL_BASE_FLOAT)) &&
                !store->type.is_volatile && !part->in_header &&
                loads_last_store(body, store, part->node) && can_carry(body, *pair))
                return true;
        }
    return false;
}

static void keep_in_local(HlRewriter *r, Pair pair)
{
    static const HlConditionKind apart = {HL_SAFETY_NEEDS_PROMISE,
                                          .words = "only if no other store of the loop reaches {0}",
                                          .assumes_no_overlap = true};
    static const HlConditionKind readable = {
        HL_SAFETY_NEEDS_PROMISE,
        .words = "only if {0} can be read even when no iteration needs it"};
    const HlBody *body = r->body;
    const char *array = hl_spell(r, hl_access_root(pair.store));
    const char *name = hl_local_name(r, array, "_last");
    const char *first = hl_spell_with(r, pair.load, at_start, body->header.start);
    /* A choice would widen a narrow type. */
    const char *test =
        body->is_fortran || pair.store->type.size < sizeof(int) ? NULL : hl_rewriter_entry_test(r);
    HL_EACH (const HlNode, store, body->stores)
        if (!hl_node_equal(store, pair.store) &&
            hl_body_spares(body, store, pair.load) != HL_INVARIANT)
            HL_REQUIRE(r->fix, apart, array);
    if (hl_child(pair.store, 0)->type.is_pointer || hl_child(pair.store, 0)->type.is_container)
        hl_rewriter_require_invariant(r, hl_child(pair.store, 0));
    for (uint32_t i = 1; i < pair.store->count; i++)
        HL_EACH_IN (const HlOccurrence, part, body->parts)
            if (hl_node_is_access(part->node) &&
                hl_node_holds(pair.store->children[i], part->node) &&
                hl_body_invariance(body, part->node))
                hl_rewriter_require_invariant(r, part->node);
    if (!test || !hl_body_always_reads(body, pair.load))
        HL_REQUIRE(r->fix, readable, first);
    hl_local_define(r, body->root, name, pair.store,
                    test ? hl_intern_printf("%s ? %s : 0", test, first) : first, false);
    hl_rewriter_replace_all(r, body->root, pair.load, name);
    /* The compiler takes this value from the register that it has just stored. */
    const HlNode *last = NULL;
    HL_EACH_IN (const HlOccurrence, part, body->parts)
        if (hl_body_is_top_level(body, part->node))
            HL_EACH_IN (const HlOccurrence, inner, body->parts)
                if (hl_node_holds(part->node, inner->node) &&
                    (hl_node_equal(inner->node, pair.load) ||
                     (inner->is_store && hl_node_equal(inner->node, pair.store))))
                    last = part->node;
    r->failed |= !last;
    if (last)
        hl_rewriter_after(r, last, hl_intern_printf("%s = %s", name, hl_spell(r, pair.store)));
}

static void propose(const HlProposal *p)
{
    g_auto(HlRewriter) r = {0};
    Pair pair;
    if (!hl_evidence_reloads_last_store(p->e) || !hl_loop_is_scalar(p->e->loop) ||
        !hl_rewriter_init(&r, p) || !r.body->header.counter || !r.body->header.step ||
        r.body->has_jumps || r.body->has_effects ||
        !hl_node_is_pure(r.body->header.start, r.body->is_fortran) || !find_pair(r.body, &pair))
        return;
    r.fix = hl_propose_edit(p, "carry-local", 2,
                            "keep %s in a local, and use that in place of %s: each iteration now "
                            "waits for it to be stored and loaded again",
                            hl_spell(&r, pair.store), hl_spell(&r, pair.load));
    r.fix->gains_alone = r.fix->stays_scalar = r.fix->needs_same_loop = true;
    keep_in_local(&r, pair);
}

const HlFixKind hl_fix_carried_element = {.propose = propose, .relieves = HL_LIMITS(LATENCY)};
