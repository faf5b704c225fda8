/* Getting rid of an inner loop, so that the loop around it becomes the innermost. */
#include "correlate/advice/catalogue.h"
#include "correlate/advice/flag_risks.h"
#include "correlate/rewrite/editor.h"
#include "correlate/source/patterns/patterns.h"
#include "correlate/source/source_cache.h"

enum {
    MOST_TRIPS = 32,
    MOST_ROUNDS = 80,
    FEW_TRIPS = 4,
    SMALL_BODY = 16, /* instructions */
    SHORT_CODE = 400,
};

/* What keeps its body scalar would do the same to the loop around it. */
static bool has_plain_body(const HlEvidence *inner)
{
    if (!inner->machine)
        return inner->source_facts->complete && !HL_SOURCE_FACT(inner, BRANCH) &&
               !HL_SOURCE_FACT(inner, MATH_CALL) && !HL_SOURCE_FACT(inner, EARLY_EXIT);
    return !HL_MACHINE_FACT(inner, BRANCH) && !HL_MACHINE_FACT(inner, SWITCH) &&
           !HL_MACHINE_FACT(inner, CALL) && !HL_MACHINE_FACT(inner, ERRNO_CALL) &&
           !HL_MACHINE_FACT(inner, ATOMIC) && !HL_SOURCE_FACT(inner, EARLY_EXIT) &&
           !inner->machine->has_inner;
}

/* Also where the source has only a template's parameter for it, and the run gives the number. */
static int64_t constant_count(const HlEvidence *e)
{
    if (!e->source_facts || e->source_facts->trips)
        return e->source_facts ? e->source_facts->trips : 0;
    const HlTrips trips = e->loop->measurement.trips;
    const HlBody *body = trips.median && trips.low == trips.high ? hl_evidence_body(e) : NULL;
    const HlVariable *bound = body && body->header.counter ? body->header.bound->variable : NULL;
    return bound && bound->storage == HL_STORAGE_CONSTANT &&
                   body->header.start->kind == HL_NODE_NUMBER
               ? (int64_t)trips.median
               : 0;
}

/* NULL where the compiler has none, or the count is not a small constant. */
static const char *unroll_directive(const HlEvidence *e, const HlEvidence *inner, int64_t most)
{
    const int64_t trips = constant_count(inner);
    if (trips < 2 || trips > most || hl_loop_is_vector(inner->loop) ||
        hl_evidence_is_library(inner) || inner->loop->source->kind >= HL_SOURCE_ARRAY)
        return NULL;
    if (e->compiler == HL_COMPILER_CLANG)
        return "#pragma clang loop unroll(full)";
    if (e->compiler != HL_COMPILER_GCC)
        return NULL;
    return hl_intern_printf(
        "%s unroll %d", e->language == HL_LANGUAGE_FORTRAN ? "!GCC$" : "#pragma GCC", (int)trips);
}

static bool is_only_inner_loop(const HlLoop *loop, const HlEvidence *outer)
{
    HL_EACH_IN (const HlInnerLoop, other, outer->machine->inner)
        if (hl_site_compare(&other->loop->site, &loop->site))
            return false;
    return outer->machine->inner->len;
}

static HlFix *propose_anyway(const HlProposal *p, const HlEvidence *inner, int64_t most,
                             const char *words)
{
    const char *directive = unroll_directive(p->e, inner, most);
    const HlSourceLoop *source = inner->loop->source;
    if (!directive || source->first_line != source->line)
        return NULL;
    HlFix *fix = hl_propose_edit(p, "unroll-inner", 2, "put '%s' before %s", directive, words);
    HlEditor editor;
    if (hl_editor_init(&editor, inner) && p->for_trial)
        hl_editor_add_directive(&editor, fix, directive);
    return fix;
}

static HlFix *propose_directive(const HlProposal *p, const HlEvidence *inner, const char *words)
{
    return inner->source_facts && has_plain_body(inner)
               ? propose_anyway(p, inner, MOST_TRIPS, words)
               : NULL;
}

static bool has_varying_extent(const HlLoop *statement, const HlAnalysis *analysis)
{
    g_auto(HlEvidence) e;
    hl_evidence_init(&e, statement, analysis);
    const HlBody *body = hl_evidence_body(&e);
    for (guint i = 0; body && i < body->parts->len; i++) {
        const HlOccurrence *part = &g_array_index(body->parts, HlOccurrence, i);
        if (part->parent->kind == HL_NODE_SECTION && part->node->variable &&
            part->node->variable->storage == HL_STORAGE_PARAMETER)
            return true;
    }
    return false;
}

/* No directive applies to an array statement, and at -O2 GCC keeps even one of three elements. */
static bool propose_level(const HlProposal *p, const HlLoop *statement)
{
    const HlTrips trips = statement->measurement.trips;
    if (p->for_trial || !hl_evidence_is_very_cheap(p->e) || !statement->source ||
        statement->source->kind != HL_SOURCE_ARRAY || trips.median < 2 ||
        trips.median > FEW_TRIPS || trips.low != trips.high ||
        has_varying_extent(statement, p->e->analysis))
        return false;
    HlFix *fix = hl_propose_flags(p, "unroll-inner", 14, p->e->compiler_flags->optimize,
                                  "to unroll short array statements, if their extents are "
                                  "compile-time constants");
    hl_fix_require_same_rounding(fix, p->e);
    fix->gains_alone = true;
    return true;
}

/* The inner loop at the blocker's place, which the machine code no longer has. */
static HlLoop *unrolled_loop_new(const HlProposal *p)
{
    const HlSite site = p->blocker->site;
    const HlSourceLoop *source = hl_source_cache_loop(p->e->analysis->sources, site);
    return hl_loop_new_within(p->e->loop, source, site.line, site.column);
}

static bool propose_earlier_unrolling(const HlProposal *p)
{
    g_autoptr(HlLoop) loop = unrolled_loop_new(p);
    g_auto(HlEvidence) inner;
    hl_evidence_init(&inner, loop, p->e->analysis);
    return propose_directive(p, &inner, p->blocker->name);
}

/* The fixes of the inner loop, as if it were still there. */
static void propose_for_lost_loop(const HlProposal *p)
{
    g_autoptr(HlLoop) loop = unrolled_loop_new(p);
    g_auto(HlEvidence) inner;
    hl_evidence_init(&inner, loop, p->e->analysis);
    g_autoptr(GArray) none = g_array_new(false, false, sizeof(HlBlocker));
    const HlProposal of_inner = {&inner, .blockers = none, .for_trial = true, .fixes = p->fixes};
    const guint before = p->fixes->len;
    hl_fixes_add_of_kind(&of_inner, &hl_fix_restrict);
    const guint directives = p->fixes->len;
    hl_fixes_add_of_kind(&of_inner, &hl_fix_simd);
    for (guint i = before; i < p->fixes->len; i++) {
        HlFix *fix = p->fixes->pdata[i];
        fix->gains_alone = fix->replaces_loop = true;
        if (i >= directives)
            fix->words = hl_intern_printf("keep %s a loop: %s", p->blocker->name, fix->words);
    }
}

static bool propose_unrolling(const HlProposal *p)
{
    if (p->blocker->kind == HL_BLOCKER_LATE_UNROLLED_LOOP)
        return propose_earlier_unrolling(p);
    const HlLoop *loop = hl_evidence_inner_loop(p->e);
    if (loop && p->e->loop->measurement.limit != HL_LIMIT_CALL && propose_level(p, loop))
        return true;
    if (!loop || !is_only_inner_loop(loop, p->e))
        return false;
    g_auto(HlEvidence) inner;
    hl_evidence_init(&inner, loop, p->e->analysis);
    return propose_directive(p, &inner, hl_loop_name_from(loop, p->e->loop));
}

/* A short recurrence for each element, as in a polynomial: once it is straight code, the loop over
 * the elements runs several side by side. */
static void propose_for_recurrence(const HlProposal *p)
{
    const HlLoop *loop = p->e->loop, *parent = loop->parent;
    if (!p->e->machine || !p->e->source_facts || !parent || !parent->source ||
        parent->source != loop->source->parent || parent->compiled.ran != HL_RAN_SCALAR ||
        !p->blocker->source_fact || p->blocker->source_fact != HL_SOURCE_FACT(p->e, RECURRENCE))
        return;
    HL_EACH_SOURCE_FACT (carried, p->e, RECURRENCE)
        if (!hl_evidence_body(p->e) || !hl_starts_anew(hl_evidence_body(p->e), carried->name))
            return;
    g_auto(HlEvidence) outer;
    hl_evidence_init(&outer, parent, p->e->analysis);
    if (!outer.source_facts || !outer.source_facts->counted || !is_only_inner_loop(loop, &outer))
        return;
    g_autoptr(GArray) blockers = hl_find_blockers(&outer);
    HL_EACH_IN (const HlBlocker, blocker, blockers)
        if (blocker->weight >= HL_WEIGHT_LIKELY && blocker->cause != HL_CAUSE_INNER_LOOP)
            return;
    HlFix *fix = propose_directive(p, p->e,
                                   hl_intern_printf("this loop, so that %s can be vectorized",
                                                    hl_loop_name_from(parent, loop)));
    if (fix)
        fix->gains_alone = true; /* no loop is left here for a trial to find vectorized */
}

static bool needs_only(const HlNode *node, const HlVariable *counter)
{
    int64_t value;
    if (hl_node_is_access(node) || node->kind == HL_NODE_CALL)
        return node->variable == counter || hl_build_fold(node, &value);
    for (uint32_t i = 0; i < node->count; i++)
        if (!needs_only(node->children[i], counter))
            return false;
    return node->kind != HL_NODE_UNKNOWN;
}

/* As in the rounds of a hash: in straight code, each such test is decided by the compiler. */
static bool propose_for_tests_of_counter(const HlProposal *p)
{
    const HlEvidence *e = p->e;
    if (!e->source_facts || !e->source_facts->trips || !e->scalar || e->machine->has_inner ||
        !e->loop->time.own.samples || !HL_SOURCE_FACT(e, RECURRENCE) || HL_MACHINE_FACT(e, CALL) ||
        e->scalar->loop->blocks->len < 2)
        return false;
    const HlBody *body = hl_evidence_body(e);
    unsigned tests = 0;
    for (guint i = 0; body && body->header.counter && i < body->parts->len; i++) {
        const HlNode *node = g_array_index(body->parts, HlOccurrence, i).node;
        if (node->kind != HL_NODE_IF && node->kind != HL_NODE_SWITCH)
            continue;
        if (!needs_only(hl_child(node, 0), body->header.counter))
            return false;
        tests++;
    }
    if (!tests || !propose_anyway(p, e, MOST_ROUNDS,
                                  "the loop: its tests need only the counter, and so fall away"))
        return false;
    hl_proposal_saves(p, 0.35);
    return true;
}

/* Counting and jumping are much of so short a loop, and below -O3 GCC leaves them in. */
static void propose_for_few_trips(const HlProposal *p)
{
    const HlEvidence *e = p->e;
    bool is_left = true, is_vague = true;
    HL_EACH (const HlFix, fix, p->fixes) {
        if (g_str_equal(fix->id, "unroll-inner"))
            return;
        is_left &= hl_fix_is_to_leave(fix);
        is_vague &= fix->is_manual && !fix->replaces_loop;
    }
    if (hl_loop_is_scalar(e->loop) &&
        (propose_level(p, e->loop) || propose_for_tests_of_counter(p)))
        return;
    if (!e->source_facts || !e->scalar || !hl_evidence_is_very_cheap(e) ||
        !e->loop->time.own.samples)
        return;
    const int64_t trips = constant_count(e), size = e->scalar->loop->size;
    const bool is_tiny = trips <= FEW_TRIPS && size <= SMALL_BODY;
    is_left |= is_vague && trips <= FEW_TRIPS;
    /* In straight code, what it keeps in a small array can stay in registers too. */
    if (!is_tiny && (!(is_left || p->for_trial) || trips * size > SHORT_CODE))
        return;
    HlFix *fix = HL_MACHINE_FACT(e, CALL) || HL_SOURCE_FACT(e, EARLY_EXIT) || e->machine->has_inner
                     ? NULL
                     : propose_anyway(p, e, MOST_TRIPS,
                                      "the loop, which is too short to be worth its counter");
    if (!fix)
        return;
    hl_proposal_saves(p, is_tiny ? 0.3 : 0.2);
    if (p->for_trial || trips > FEW_TRIPS || !e->loop->source->parent)
        return;
    /* A directive mends one level of a nest, and leaves the cost model as it is. */
    fix = hl_propose_flags(p, "unroll-inner", 14, e->compiler_flags->optimize,
                           "to unroll it, after which a loop around it may be vectorized");
    hl_fix_require_same_rounding(fix, e);
    hl_proposal_saves(p, has_plain_body(e) && !HL_SOURCE_FACT(e, INDIRECT) ? 0.7 : 0.4);
}

static void propose(const HlProposal *p)
{
    if (!p->blocker) {
        propose_for_few_trips(p);
        return;
    }
    if (p->blocker->cause == HL_CAUSE_RECURRENCE) {
        propose_for_recurrence(p);
        if (p->for_trial) /* which asks a kind only once */
            propose_for_few_trips(p);
        return;
    }
    if (p->blocker->kind == HL_BLOCKER_EARLY_UNROLLED_LOOP) {
        propose_for_lost_loop(p);
        return;
    }
    const char *name = p->blocker->name ?: "the inner loop";
    if (p->blocker->kind != HL_BLOCKER_IDLE_INNER_LOOP && propose_unrolling(p))
        return;
    if (p->for_trial)
        return;
    const HlBody *body = hl_evidence_body(p->e);
    const char *shared = body ? hl_array_carried_around_inner_loop(body) : NULL;
    if (p->blocker->kind == HL_BLOCKER_IDLE_INNER_LOOP)
        hl_propose_rewrite(p, "split-rare-case",
                           "take the case that needs %s out of this one: test for it before the "
                           "loop, or leave those elements to a second loop",
                           name);
    else if (shared)
        hl_propose_leaving(p,
                           "the work outside %s cannot go into a loop of its own, as the two pass "
                           "values through %s from one iteration to a later one",
                           name, shared);
    else if (p->blocker->kind == HL_BLOCKER_LATE_UNROLLED_LOOP ||
             hl_evidence_holds_uncounted_loop(p->e))
        hl_propose_rewrite(p, "split-loop", "move the work outside %s into a loop of its own",
                           name);
    else
        hl_propose_rewrite(p, "split-loop",
                           "move the work outside %s into a loop of its own, or make the inner "
                           "count a compile-time constant so that it is unrolled",
                           name);
}

static const HlFixHelp help[] = {
    {HL_CAUSE_INNER_LOOP, 1, HL_SAFETY_SAFE,
     "If the inner count is a small constant, unroll that loop: #pragma GCC unroll N, or #pragma "
     "clang loop unroll(full).",
     "!GCC$ unroll N."},
    {HL_CAUSE_INNER_LOOP, 2, HL_SAFETY_REWRITE,
     "If few elements need the inner loop, leave those to a second loop.", NULL},
    {HL_CAUSE_INNER_LOOP, 3, HL_SAFETY_REWRITE,
     "Move the work outside the inner loop into a loop of its own.", NULL},
    {HL_CAUSE_RECURRENCE, 7, HL_SAFETY_SAFE,
     "If it has a small constant count and starts anew for each element, unroll it, so that the "
     "loop over the elements can be vectorized.",
     NULL},
    {0},
};

const HlFixKind hl_fix_unroll_inner = {.lifts = HL_CAUSES(INNER_LOOP) | HL_CAUSES(RECURRENCE),
                                       .propose = propose,
                                       .help = help,
                                       .relieves = HL_LIMITS(UNKNOWN) | HL_LIMITS(THROUGHPUT) |
                                                   HL_LIMITS(LATENCY)};
