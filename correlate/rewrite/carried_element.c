/* Keeping the element that the next iteration reads in a local, where the code stores it and loads
 * it again. The chain then no longer goes through memory. */
#include "correlate/rewrite/carried_element.h"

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
static bool can_carry(const HlBody *body, HlCarriedElement element)
{
    HL_EACH (const HlNode, store, body->stores) {
        const HlNode *update = hl_body_parent(body, store);
        if (!hl_node_equal(store, element.store)) {
            if (!hl_body_spares(body, store, element.load))
                return false;
            continue;
        }
        if (update->kind != HL_NODE_ASSIGN || hl_body_statement(body, store) != update ||
            hl_body_at(body, store)->in_inner_loop)
            return false;
    }
    return hl_always_stores(hl_child(body->root, 3), element.store);
}

bool hl_find_carried_element(const HlRewriter *r, HlCarriedElement *element)
{
    const HlBody *body = r->body;
    if (!hl_evidence_reloads_last_store(r->p->e) || !body->header.counter || !body->header.step ||
        body->has_jumps || body->has_effects ||
        !hl_node_is_pure(body->header.start, body->is_fortran))
        return false;
    HL_EACH (const HlNode, store, body->stores)
        HL_EACH_IN (const HlOccurrence, part, body->parts) {
            *element = (HlCarriedElement){store, part->node};
            if ((hl_node_is_scalar(store, HL_BASE_INTEGER) ||
                 hl_node_is_scalar(store, HL_BASE_FLOAT)) &&
                !store->type.is_volatile && !part->in_header &&
                loads_last_store(body, store, part->node) && can_carry(body, *element))
                return true;
        }
    return false;
}

const char *hl_carry_in_local(HlRewriter *r, HlCarriedElement element)
{
    static const HlConditionKind apart = {HL_SAFETY_NEEDS_PROMISE,
                                          .words = "only if no other store of the loop reaches {0}",
                                          .assumes_no_overlap = true};
    static const HlConditionKind readable = {
        HL_SAFETY_NEEDS_PROMISE,
        .words = "only if {0} can be read even when no iteration needs it"};
    const HlBody *body = r->body;
    const char *array = hl_spell(r, hl_access_root(element.store));
    const char *name = hl_local_name(r, array, "_last");
    const char *first = hl_spell_with(r, element.load, at_start, body->header.start);
    /* A choice would widen a narrow type. */
    const char *test = body->is_fortran || element.store->type.size < sizeof(int)
                           ? NULL
                           : hl_rewriter_entry_test(r);
    HL_EACH (const HlNode, store, body->stores)
        if (!hl_node_equal(store, element.store) &&
            hl_body_spares(body, store, element.load) != HL_INVARIANT)
            HL_REQUIRE(r->fix, apart, array);
    if (hl_child(element.store, 0)->type.is_pointer ||
        hl_child(element.store, 0)->type.is_container)
        hl_rewriter_require_invariant(r, hl_child(element.store, 0));
    for (uint32_t i = 1; i < element.store->count; i++)
        HL_EACH_IN (const HlOccurrence, part, body->parts)
            if (hl_node_is_access(part->node) &&
                hl_node_holds(element.store->children[i], part->node) &&
                hl_body_invariance(body, part->node))
                hl_rewriter_require_invariant(r, part->node);
    if (!test || !hl_body_always_reads(body, element.load))
        HL_REQUIRE(r->fix, readable, first);
    hl_local_define(r, body->root, name, element.store,
                    test ? hl_intern_printf("%s ? %s : 0", test, first) : first, false);
    /* The compiler takes this value from the register that it has just stored. */
    const HlNode *last = NULL;
    HL_EACH_IN (const HlOccurrence, part, body->parts)
        if (hl_body_is_top_level(body, part->node))
            HL_EACH_IN (const HlOccurrence, inner, body->parts)
                if (hl_node_holds(part->node, inner->node) &&
                    (hl_node_equal(inner->node, element.load) ||
                     (inner->is_store && hl_node_equal(inner->node, element.store))))
                    last = part->node;
    r->failed |= !last;
    if (last)
        hl_rewriter_after(r, last, hl_intern_printf("%s = %s", name, hl_spell(r, element.store)));
    return name;
}

static void propose(const HlProposal *p)
{
    g_auto(HlRewriter) r = {0};
    HlCarriedElement element;
    if (!hl_loop_is_scalar(p->e->loop) || !hl_rewriter_init(&r, p) ||
        !hl_find_carried_element(&r, &element))
        return;
    r.fix = hl_propose_edit(p, "carry-local", 2,
                            "keep %s in a local, and use that in place of %s: each iteration now "
                            "waits for it to be stored and loaded again",
                            hl_spell(&r, element.store), hl_spell(&r, element.load));
    r.fix->gains_alone = r.fix->stays_scalar = r.fix->needs_same_loop = true;
    hl_rewriter_replace_all(&r, r.body->root, element.load, hl_carry_in_local(&r, element));
}

const HlFixKind hl_fix_carried_element = {.propose = propose,
                                          .relieves = HL_LIMITS(LATENCY) | HL_LIMITS(UNKNOWN)};
