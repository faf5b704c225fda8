/* A copy of a nest for the count that its short inner loop was seen to have, as with the three
 * dimensions of a point. The compiler then unrolls that loop, and may vectorize the one around it.
 */
#include "correlate/advice/prospects.h"
#include "correlate/rewrite/rewriter.h"
#include "correlate/source/dependence/nest.h"
#include "correlate/source/source_cache.h"

#define UNROLL "#pragma GCC unroll 8"

enum {
    MOST_TRIPS = 8,
    MOST_GUESSES = 4,   /* a vector body hides the count within its lanes */
    LONGEST_COPY = 40,  /* lines */
    LEAST_SAMPLES = 20, /* for none in the vector body to mean something */
    LIGHT_BODY = 10,    /* cycles */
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

static bool is_made_of_constants(const HlNode *node)
{
    bool holds = node->variable ? node->variable->storage == HL_STORAGE_CONSTANT ||
                                      node->variable->storage == HL_STORAGE_UNKNOWN
                                : node->kind == HL_NODE_NUMBER || node->kind == HL_NODE_BINARY;
    for (uint32_t i = 0; i < node->count && holds; i++)
        holds = is_made_of_constants(node->children[i]);
    return holds;
}

/* The compiler knows a local such as `int n = SIZE` as well as the number. */
static bool has_known_bound(const HlEvidence *e)
{
    const HlBody *body = hl_evidence_body(e);
    const HlNode *bound = body ? extent_of(body->root).value : NULL;
    const HlVariable *local = bound ? bound->variable : NULL;
    return local && !body->is_fortran && local->storage == HL_STORAGE_LOCAL && local->initializer &&
           is_made_of_constants(local->initializer) &&
           !hl_is_reassigned(body->source, e->loop->source, local) &&
           hl_body_is_private(body, bound);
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

/* GCC's -O2 does not unroll unasked. -O3 would, but it slows the file's other short loops down. */
static bool takes_directive(const HlEvidence *e)
{
    return hl_evidence_is_very_cheap(e) && e->language != HL_LANGUAGE_FORTRAN;
}

/* Only bounds get the number, as other uses may need the variable's type or address. */
static void put_number(HlRewriter *r, const HlNode *node, const HlNode *bound, const char *number)
{
    const HlNode *own = extent_of(node).value;
    if (own && hl_node_equal(own, bound)) {
        hl_rewriter_replace(r, own, number);
        const uint32_t line = node->loop ? node->loop->line : 0;
        if (line && takes_directive(r->p->e) && node->loop->first_line == line &&
            hl_editor_starts_line(&r->editor, hl_loop_syntax(node->loop)->whole.begin))
            hl_rewriter_add(r, hl_edit_new_line(&r->editor, line, line, UNROLL));
    }
    for (uint32_t i = 0; i < node->count; i++)
        put_number(r, node->children[i], bound, number);
}

/* A vector body hides the count within its lanes, but another loop of the function may have the
 * same bound. */
static HlTrips exact_trips(const HlEvidence *inner, HlTrips trips)
{
    const HlLoop *loop = inner->loop;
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
        if (its.value && hl_body_is_named(body, its.value, hl_body_name(body, own.value)) &&
            count >= trips.low && count <= trips.high)
            return (HlTrips){count, count, count};
    }
    return trips;
}

/* An element such as sum[k] that the inner loop over k updates, if the nest names that array in no
 * other way, and cannot leave its function; else NULL. */
static const HlNode *find_sums(const HlBody *body, const HlSourceLoop *inner)
{
    const HlNode *loop = NULL, *found = NULL;
    HL_EACH_IN (const HlOccurrence, part, body->parts) {
        if (part->node->kind == HL_NODE_UNKNOWN ||
            (part->node->kind == HL_NODE_LEAVE &&
             hl_word_among(part->node->text, " return goto throw ")))
            return NULL;
        loop = part->node->kind == HL_NODE_LOOP && part->node->loop == inner ? part->node : loop;
    }
    HlLoopHeader header;
    int64_t start;
    if (body->is_fortran || !loop || loop == body->root || !hl_loop_header(loop, &header) ||
        !hl_build_fold(header.start, &start) || start)
        return NULL;
    HL_EACH (const HlNode, store, body->stores) {
        const HlVariable *array = hl_child(store, 0)->variable;
        if (store->kind == HL_NODE_INDEX && array && array->storage != HL_STORAGE_INNER &&
            array->type.is_pointer && hl_child(store, 1)->variable == header.counter &&
            hl_node_is_scalar(store, HL_BASE_FLOAT) && !store->type.is_volatile &&
            hl_word_among(hl_body_parent(body, store)->text, " += -= "))
            found = found ?: store;
    }
    HL_EACH_IN (const HlOccurrence, part, body->parts)
        if (found && part->node->variable == hl_child(found, 0)->variable &&
            !(hl_node_equal(part->parent, found) && hl_node_holds(loop, part->parent)))
            return NULL;
    return found && (found->type.size == sizeof(float) || found->type.size == sizeof(double))
               ? found
               : NULL;
}

/* The copy, with a local array in place of the sums, which can then stay in registers. */
static const char *copy_with_locals(HlRewriter *r, const HlNode *sum, uint64_t count)
{
    static const HlConditionKind apart = {
        HL_SAFETY_NEEDS_PROMISE,
        .words = "only if {0} has that many elements, and the loop reaches them by no other name",
        .assumes_no_overlap = true};
    const uint32_t line = r->editor.loop->loop.line;
    const char *array = hl_spell(r, hl_child(sum, 0)), *name = hl_local_name(r, array, "_local");
    HL_REQUIRE(r->fix, apart, array);
    r->fix->words = hl_intern_printf("%s; and add up in a local array there, in place of %s",
                                     r->fix->words, array);
    hl_rewriter_replace_all(r, r->body->root, hl_child(sum, 0), name);
    g_autoptr(GString) values = g_string_new(NULL), stores = g_string_new(NULL);
    for (unsigned i = 0; i < count; i++) {
        hl_list_append(values, hl_intern_printf("%s[%u]", array, i));
        g_string_append_printf(
            stores, "%s\n",
            hl_rewriter_line(r, line, hl_intern_printf("%s[%u] = %s[%u];", array, i, name, i)));
    }
    const char *declaration = hl_intern_printf(
        "%s %s[] = {%s};", sum->type.size == sizeof(float) ? "float" : "double", name, values->str);
    return hl_intern_printf("%s\n%s%s", hl_rewriter_line(r, line, declaration), hl_loop_copy(r),
                            stores->str);
}

/* Copies the loop of `p`, which is `inner` or holds it. */
static bool propose_copy(const HlProposal *p, const HlLoop *inner, HlTrips trips, bool with_locals)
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
    const HlNode *sum = with_locals ? find_sums(r.body, inner->source) : NULL;
    if (with_locals && !sum)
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
    if (takes_directive(p->e))
        r.fix->words = hl_intern_printf("%s, with '%s' before it", r.fix->words, UNROLL);
    else
        hl_fix_add_level(r.fix, p);
    r.fix->replaces_loop = true;
    r.failed |= trips.low != trips.high;
    hl_rewriter_require_invariant(&r, extent.value);
    put_number(&r, r.body->root, extent.value, number);
    const char *copy = sum ? copy_with_locals(&r, sum, trips.median) : hl_loop_copy(&r),
               *value = hl_local_value(&r, extent.value, true);
    hl_loop_add_version(
        &r,
        hl_intern_printf(
            strchr(value, '?') ? "(%s) %s %s" : "%s %s %s", value,
            hl_rewriter_is_fixed_form(&r) ? hl_spell_fortran(&r, ".eq.") : "==", number),
        true, copy);
    return true;
}

/* GCC unrolls the remainder of a vector loop, which leaves nothing to count. Where the vector body
 * never ran, the count is less than its lanes. */
static HlTrips seen_trips(const HlEvidence *e)
{
    const HlLoop *loop = e->loop;
    const HlBody *body = loop->measurement.has_registers && !loop->measurement.trips.median &&
                                 e->compiler == HL_COMPILER_GCC && e->machine &&
                                 e->machine->has_vector_loop && e->machine->versions->len == 1 &&
                                 !e->machine->parts[HL_PART_VECTOR_BODY].samples &&
                                 loop->time.self.samples >= LEAST_SAMPLES
                             ? hl_evidence_body(e)
                             : NULL;
    if (!body)
        return loop->measurement.trips;
    g_autoptr(GArray) accesses = hl_stepped_accesses(body);
    uint64_t lanes = 0;
    HL_EACH_IN (const HlSteppedAccess, access, accesses)
        if (access->node->type.size)
            lanes = MAX(lanes, hl_loop_code_bits(loop) / 8 / access->node->type.size);
    return lanes > 2 ? (HlTrips){MIN(lanes - 1, 3), 1, lanes - 1} : (HlTrips){0};
}

static bool is_short_and_light(const HlEvidence *e, HlTrips trips)
{
    const HlMeasurement *m = &e->loop->measurement;
    const bool hides_count = e->machine && e->machine->has_vector_loop;
    return e->machine && e->source_facts && e->source_facts->counted && !e->source_facts->trips &&
           !e->machine->has_inner && trips.median && trips.median <= MOST_TRIPS &&
           trips.high - trips.low < (hides_count ? MOST_GUESSES : 1) &&
           m->issue_cycles <= LIGHT_BODY && !HL_MACHINE_FACT(e, CALL) &&
           (m->limit == HL_LIMIT_UNKNOWN || m->limit == HL_LIMIT_THROUGHPUT ||
            m->limit == HL_LIMIT_LATENCY);
}

/* A count from a table differs from one entry to the next, if by less than the samples resolve. */
static bool is_looked_up(const HlEvidence *e)
{
    const HlBody *body = hl_evidence_body(e);
    const Extent extent = body ? extent_of_loop(body, e->loop->source) : (Extent){0};
    return extent.value && extent.value->kind == HL_NODE_INDEX && !hl_count_is_steady(e) &&
           e->machine->has_vector_loop;
}

/* The part of the time that goes to entering, counting and leaving so short a loop. */
static double overhead_of(const HlLoop *inner)
{
    return MIN(4 / (3 + inner->measurement.issue_cycles), 0.65);
}

/* The test goes outside the loop around it where it can. */
static bool propose_for(const HlProposal *p, const HlLoop *inner, HlTrips trips)
{
    const HlSourceLoop *around = inner->source->parent;
    if (!around)
        return propose_copy(p, inner, trips, false);
    g_autoptr(HlLoop) loop = hl_loop_new_within(inner, around, around->line, around->column);
    g_auto(HlEvidence) outer;
    hl_evidence_init(&outer, loop, p->e->analysis);
    HlProposal of_outer = *p;
    of_outer.e = &outer;
    /* Advice takes the better of the two; trials need the safe one as well. */
    if (propose_copy(&of_outer, inner, trips, true)) {
        if (!p->for_trial)
            return true;
        hl_proposal_saves(p, overhead_of(inner));
    }
    return propose_copy(&of_outer, inner, trips, false) ||
           (inner == p->e->loop && inner->measurement.trips.low && !is_looked_up(p->e) &&
            inner->measurement.trips.low == inner->measurement.trips.high &&
            propose_copy(p, inner, trips, false));
}

/* A sum that goes on through a long loop around it, or a value that each iteration waits for. */
static bool has_lasting_chain(const HlEvidence *e)
{
    enum {
        MOST_OVERLAPPED = 8 /* iterations of the loop around */
    };
    const HlMeasurement *m = &e->loop->measurement;
    const HlSourceFact *sum = HL_SOURCE_FACT(e, REDUCTION);
    if (HL_SOURCE_FACT(e, RECURRENCE))
        return m->chain_cycles > 2 * m->issue_cycles;
    const HlBody *own = hl_evidence_body(e);
    if (!own || !hl_fact_is_real_sum(sum) || sum->in_memory || hl_evidence_may_reassociate(e) ||
        m->chain_cycles < 0.8 * m->issue_cycles || HL_SOURCE_FACT(e, BRANCH))
        return false;
    const HlSourceLoop *parent = e->loop->source->parent;
    if (!parent || hl_starts_anew(own, sum->name))
        return false;
    /* The chains of short nests overlap. */
    HL_EACH (const HlLoop, other, e->analysis->loops) {
        const uint64_t trips = other->measurement.trips.median;
        if (other->source == parent && other->scope == e->loop->scope && trips &&
            trips <= MOST_OVERLAPPED)
            return false;
    }
    return true;
}

/* Unrolled, a loop loses its overlap tests, and with them its vectors. */
static bool fills_vectors(const HlLoop *loop, HlTrips trips)
{
    enum {
        MOST_SCALAR = 4 /* iterations that are faster one by one */
    };
    return loop->compiled.ran == HL_RAN_VECTOR && trips.median > MOST_SCALAR;
}

static void propose(const HlProposal *p)
{
    const HlLoop *inner = hl_evidence_inner_loop(p->e) ?: p->e->loop;
    if (!inner->source || !inner->measurement.has_registers ||
        p->e->loop->measurement.limit == HL_LIMIT_CALL ||
        p->e->loop->measurement.limit == HL_LIMIT_KERNEL ||
        (inner != p->e->loop && inner->source->parent != p->e->loop->source))
        return;
    g_auto(HlEvidence) of_inner;
    hl_evidence_init(&of_inner, inner, p->e->analysis);
    const HlTrips seen = seen_trips(&of_inner);
    if (!is_short_and_light(&of_inner, seen) || has_known_bound(&of_inner))
        return;
    const HlTrips trips = exact_trips(&of_inner, seen);
    if (!p->for_trial && !has_lasting_chain(&of_inner) && !hl_waits_for_own_element(p->e) &&
        !fills_vectors(inner, trips) && propose_for(p, inner, trips))
        hl_proposal_saves(p, overhead_of(inner));
    for (uint64_t each = MAX(seen.low, 1); p->for_trial && each <= seen.high; each++)
        if (propose_for(p, inner, (HlTrips){each, each, each}))
            hl_proposal_saves(p, overhead_of(inner));
}

static const HlFixHelp help[] = {
    {HL_CAUSE_SHORT_TRIP_COUNT, 0, HL_SAFETY_SAFE,
     "If the count is nearly always the same, give that case a copy of the nest, with the number "
     "as its bound.",
     NULL},
    {0},
};

const HlFixKind hl_fix_fixed_count = {.propose = propose, .help = help, .relieves = HL_ANY_LIMIT};
