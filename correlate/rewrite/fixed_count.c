/* A copy of a nest for the count that its short inner loop was seen to have, as with the three
 * dimensions of a point. The compiler then unrolls that loop, and may vectorize the one around it.
 */
#include "correlate/rewrite/rewriter.h"
#include "correlate/source/source_cache.h"

#define SAVING 0.65 /* of the time, which goes to entering and leaving so short a loop */

enum {
    MOST_TRIPS = 8,
    MOST_GUESSES = 4,  /* a vector body hides the count within its lanes */
    LONGEST_COPY = 40, /* lines */
    LIGHT_BODY = 10,   /* cycles */
};

/* A bound that is the count, less `rest`. */
typedef struct {
    const HlNode *value;
    int64_t rest;
} Extent;

/* Of a loop or an array section that starts at a constant and steps by 1; else zero. */
static Extent extent_of(const HlNode *node)
{
    HlLoopHeader header = {0};
    int64_t start = 1, offset = 0;
    if (node->kind == HL_NODE_SECTION && hl_child(node, 2)->kind == HL_NODE_EMPTY)
        header = (HlLoopHeader){NULL, hl_child(node, 0), hl_child(node, 1), "<=", 1};
    else if (node->kind != HL_NODE_LOOP || !hl_loop_header(node, &header))
        return (Extent){0};
    const HlNode *bound = header.bound;
    if (bound->kind == HL_NODE_BINARY && hl_word_among(bound->text, " + - ") &&
        hl_build_fold(hl_child(bound, 1), &offset)) {
        offset = hl_node_says(bound, "-") ? -offset : offset;
        bound = hl_child(bound, 0);
    }
    int64_t constant;
    const bool includes_bound =
        node->loop ? node->loop->kind == HL_SOURCE_DO || g_str_equal(header.relation, "<=") : true;
    if (header.step != 1 ||
        (header.start->kind != HL_NODE_EMPTY && !hl_build_fold(header.start, &start)) ||
        !hl_node_is_scalar(bound, HL_BASE_INTEGER) || bound->type.is_volatile ||
        hl_build_fold(bound, &constant) ||
        (bound->variable && bound->variable->storage == HL_STORAGE_CONSTANT) ||
        !hl_rewriter_can_edit(bound))
        return (Extent){0};
    return (Extent){bound, offset + includes_bound - start};
}

static Extent extent_of_loop(const HlBody *body, const HlSourceLoop *loop)
{
    const HlTokenRange whole = hl_loop_syntax(loop)->whole;
    if (body->root->loop == loop && loop->kind != HL_SOURCE_ARRAY)
        return extent_of(body->root);
    HL_EACH_IN (const HlOccurrence, part, body->parts) {
        const HlNode *node = part->node;
        if (loop->kind == HL_SOURCE_ARRAY
                ? node->kind == HL_NODE_SECTION && node->tokens.begin >= whole.begin &&
                      node->tokens.end <= whole.end
                : node->kind == HL_NODE_LOOP && node->loop == loop)
            return extent_of(node);
    }
    return (Extent){0};
}

/* Only bounds get the number, as other uses may need the variable's type or address. */
static void put_number(HlRewriter *r, const HlNode *node, const HlNode *bound, const char *number)
{
    const HlNode *own = extent_of(node).value;
    if (own && hl_node_equal(own, bound))
        hl_rewriter_replace(r, own, number);
    for (uint32_t i = 0; i < node->count; i++)
        put_number(r, node->children[i], bound, number);
}

/* A vector body hides the count within its lanes, but another loop of the function may have the
 * same bound. */
static HlTrips exact_trips(const HlEvidence *inner)
{
    const HlLoop *loop = inner->loop;
    const HlTrips trips = loop->measurement.trips;
    /* Of two lanes, the samples in the remainder show whether one is left over. */
    if (trips.high - trips.low == 1)
        return (HlTrips){trips.median, trips.median, trips.median};
    const HlBody *body = trips.low < trips.high ? hl_evidence_body(inner) : NULL;
    const Extent own = body ? extent_of_loop(body, loop->source) : (Extent){0};
    HL_EACH (const HlLoop, other, inner->analysis->loops) {
        const HlTrips known = other->measurement.trips;
        if (!own.value || !other->source || other->source->function != loop->source->function ||
            other->scope != loop->scope || !known.median || known.low != known.high)
            continue;
        const Extent its = extent_of(hl_tree_root(hl_tree_of(body->source, other->source)));
        const uint64_t count = known.median + (uint64_t)(own.rest - its.rest);
        if (its.value && hl_body_name(body, its.value) == hl_body_name(body, own.value) &&
            count >= trips.low && count <= trips.high)
            return (HlTrips){count, count, count};
    }
    return trips;
}

/* Copies the loop of `p`, which is `inner` or holds it. */
static bool propose_copy(const HlProposal *p, const HlLoop *inner, HlTrips trips)
{
    g_auto(HlRewriter) r = {0};
    if (!hl_rewriter_init(&r, p))
        return false;
    const HlSourceLoop *copied = p->e->loop->source;
    const Extent extent = extent_of_loop(r.body, inner->source);
    if (!extent.value || !hl_body_invariance(r.body, extent.value) ||
        !hl_node_is_pure(extent.value, r.body->is_fortran) ||
        copied->end_line - copied->line >= LONGEST_COPY)
        return false;
    const char *number = hl_intern_printf("%" G_GINT64_FORMAT, (int64_t)trips.median - extent.rest);
    const char *usual =
        trips.low == trips.high
            ? hl_intern_printf("is %s", number)
            : hl_intern_printf("has its usual value (%" G_GINT64_FORMAT " to %" G_GINT64_FORMAT ")",
                               (int64_t)trips.low - extent.rest, (int64_t)trips.high - extent.rest);
    r.fix = hl_propose_edit(
        p, "fixed-count", 3,
        "give the case where %s %s a copy of the loop at line %u, with that number as the "
        "bound, so that the short loop is unrolled",
        hl_spell(&r, extent.value), usual, copied->line);
    hl_fix_add_level(r.fix, p);
    r.fix->replaces_loop = true;
    r.failed |= trips.low != trips.high;
    hl_rewriter_require_invariant(&r, extent.value);
    put_number(&r, r.body->root, extent.value, number);
    const char *copy = hl_loop_copy(&r), *value = hl_local_value(&r, extent.value, true);
    hl_loop_add_version(
        &r,
        hl_intern_printf(
            strchr(value, '?') ? "(%s) %s %s" : "%s %s %s", value,
            hl_rewriter_is_fixed_form(&r) ? hl_spell_fortran(&r, ".eq.") : "==", number),
        true, copy);
    return true;
}

static bool is_short_and_light(const HlEvidence *e)
{
    const HlMeasurement *m = &e->loop->measurement;
    const bool hides_count = e->machine && e->machine->has_vector_loop;
    return e->machine && e->source_facts && e->source_facts->counted && !e->source_facts->trips &&
           !e->machine->has_inner && m->trips.median && m->trips.median <= MOST_TRIPS &&
           m->trips.high - m->trips.low < (hides_count ? MOST_GUESSES : 1) &&
           m->issue_cycles <= LIGHT_BODY && !HL_MACHINE_FACT(e, CALL) &&
           (m->limit == HL_LIMIT_UNKNOWN || m->limit == HL_LIMIT_THROUGHPUT ||
            m->limit == HL_LIMIT_LATENCY);
}

/* The test goes outside the loop around it where it can. */
static bool propose_for(const HlProposal *p, const HlLoop *inner, HlTrips trips)
{
    const HlSourceLoop *around = inner->source->parent;
    if (!around)
        return propose_copy(p, inner, trips);
    g_autoptr(HlLoop) loop = hl_loop_new_within(inner, around, around->line, around->column);
    g_auto(HlEvidence) outer;
    hl_evidence_init(&outer, loop, p->e->analysis);
    HlProposal of_outer = *p;
    of_outer.e = &outer;
    return propose_copy(&of_outer, inner, trips) ||
           (inner == p->e->loop && inner->measurement.trips.low == inner->measurement.trips.high &&
            propose_copy(p, inner, trips));
}

static void propose(const HlProposal *p)
{
    const HlLoop *inner = hl_evidence_inner_loop(p->e) ?: p->e->loop;
    if (!inner->source || !inner->measurement.trips.median ||
        p->e->loop->measurement.limit == HL_LIMIT_CALL ||
        (inner != p->e->loop && inner->source->parent != p->e->loop->source))
        return;
    g_auto(HlEvidence) of_inner;
    hl_evidence_init(&of_inner, inner, p->e->analysis);
    if (!is_short_and_light(&of_inner))
        return;
    const HlTrips trips = exact_trips(&of_inner);
    if (!p->for_trial && propose_for(p, inner, trips))
        hl_proposal_saves(p, SAVING);
    const HlTrips seen = inner->measurement.trips;
    for (uint64_t each = MAX(seen.low, 1); p->for_trial && each <= seen.high; each++)
        if (propose_for(p, inner, (HlTrips){each, each, each}))
            hl_proposal_saves(p, SAVING);
}

static const HlFixHelp help[] = {
    {HL_CAUSE_SHORT_TRIP_COUNT, 0, HL_SAFETY_SAFE,
     "If the count is nearly always the same, give that case a copy of the nest, with the number "
     "as its bound.",
     NULL},
    {0},
};

const HlFixKind hl_fix_fixed_count = {.propose = propose, .help = help, .relieves = HL_ANY_LIMIT};
