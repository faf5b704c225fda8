/* For each cause, what is left to the user: a rewrite in words, or to leave the loop alone. */

#include "ccff/base/collections.h"
#include "correlate/advice/call_time.h"
#include "correlate/advice/catalogue.h"
#include "correlate/advice/fixes/manual_branches.h"
#include "correlate/advice/fixes/manual_calls.h"
#include "correlate/advice/fixes/manual_chains.h"
#include "correlate/advice/fixes/manual_divisions.h"
#include "correlate/advice/fixes/manual_layout.h"
#include "correlate/advice/fixes/manual_walks.h"
#include "correlate/advice/fixes/matrix_product.h"
#include "correlate/advice/flag_risks.h"
#include "correlate/advice/inlining.h"
#include "correlate/advice/overlap.h"
#include "correlate/advice/proposal.h"
#include "correlate/input/run_facts.h"
#include "correlate/model/callee.h"
#include "correlate/model/names.h"
#include "correlate/source/patterns/patterns.h"
#include "correlate/source/source_cache.h"

static void aliasing(const HlProposal *p)
{
    if (p->fixes->len)
        return;
    const HlBody *body = hl_evidence_body(p->e);
    const HlNode *ends = body && p->e->compiler_flags->ivdep ? hl_inward_test(body) : NULL;
    if (ends) {
        const char *low = hl_body_name(body, hl_child(ends, 0)),
                   *high = hl_body_name(body, hl_child(ends, 1));
        hl_fix_add_level(
            hl_propose_rewrite(
                p, "one-counter",
                "%s and %s never meet: count the (%s - %s + 1) / 2 steps with one counter that "
                "is added to %s and taken from %s, and put '%s' before the loop",
                low, high, high, low, low, high, p->e->compiler_flags->ivdep),
            p);
        return;
    }
    if (p->blocker->kind == HL_BLOCKER_MAYBE_DEPENDENT) {
        const HlSourceFact *dependence = p->blocker->source_fact;
        if (hl_advise_on_last_meeting(p, dependence))
            return;
        if (dependence->is_acyclic) {
            hl_advise_on_order(p, dependence);
            return;
        }
    }
    const HlOverlappingCall call = hl_find_overlapping_call(p->e);
    if (call.site.file)
        hl_propose_rewrite(
            p, "check-caller",
            "check the call at %s:%u, where %s and %s are one array. Pass separate buffers, "
            "or leave it if the overlap is meant",
            call.site.file->name, call.site.line, call.stored, call.other);
    else
        hl_propose_leaving_or(
            p, "write to a separate array: iterations may really depend on each other");
}

static void overlap(const HlProposal *p)
{
    if (p->blocker->kind == HL_BLOCKER_SAME_ELEMENT) {
        if (!p->fixes->len)
            hl_propose_rewrite(p, "split-loop", "use %s and %s in separate loops", p->blocker->name,
                               p->blocker->others[0]);
        return;
    }
    if (p->blocker->source_fact &&
        p->blocker->source_fact->kind == HL_SOURCE_FACT_MAYBE_DEPENDENT) {
        const HlSourceFact *fact = p->blocker->source_fact;
        if (fact->is_acyclic && p->e->compiler == HL_COMPILER_GCC)
            hl_advise_on_order(p, fact);
        /* GCC tests the distance, and Clang only whether the two ranges meet. */
        else if (p->e->compiler == HL_COMPILER_CLANG)
            hl_propose_rewrite(p, "leave",
                               "leave it if %s can be what an earlier iteration wrote to %s; if it "
                               "never is, put '%s' before the loop",
                               fact->name, fact->other, p->e->compiler_flags->ivdep);
        else
            hl_propose_leaving(p,
                               "%s is so close to %s that iterations really depend on each other",
                               fact->name, fact->other);
        return;
    }
    const HlLoop *loop = p->e->loop;
    const HlCall *call = hl_loop_user_call(loop)
                             ?: loop->calls->len ? &g_array_index(loop->calls, HlCall, 0)
                                                 : NULL;
    hl_propose_rewrite(
        p, "check-caller",
        "check %s: the buffers do overlap. Pass separate ones, or leave it if the overlap is meant",
        call && call->site.file
            ? hl_intern_printf("the call at %s:%u", call->site.file->name, call->site.line)
            : "the caller");
}

static void short_trip_count(const HlProposal *p)
{
    if (p->blocker->kind == HL_BLOCKER_ONE_AT_A_TIME || p->fixes->len)
        return;
    hl_propose_rewrite(
        p, "longer-loop",
        "give it more iterations at a time: merge it with the loop around it, or make its count a "
        "compile-time constant so that the loop around it can be vectorized");
}

static void fp_reduction(const HlProposal *p)
{
    const bool compares = p->blocker->kind == HL_BLOCKER_EXTREMUM;
    if (p->fixes->len &&
        (compares ? p->e->compiler_flags->finite : p->e->compiler_flags->reassociate))
        return;
    hl_fix_require(
        hl_propose_edit(
            p, "partial-sums", 0,
            "keep several partial results in a small array, and combine them after the loop"),
        (HlCondition){.kind = compares ? &hl_needs_no_nans : &hl_changes_rounding});
}

static bool only_counts(const HlEvidence *e)
{
    for (uint32_t i = e->scalar ? e->scalar->loop->header->first : 0;
         e->scalar && i < e->scalar->loop->header->end; i++)
        if (hl_code_instruction(e->machine->code, i)->properties & HL_MAY_TRAP)
            return false;
    return true;
}

static bool is_short_and_far(const HlEvidence *e)
{
    enum {
        FEW_TRIPS = 8
    };
    const HlMeasurement *m = &e->loop->measurement;
    return m->trips.median && m->trips.median < FEW_TRIPS && m->caches.sizes[1] &&
           m->bytes > 2 * m->caches.sizes[1] && m->limit == HL_LIMIT_UNKNOWN;
}

/* As of a sparse matrix, whose start the data gives. */
static bool is_long_row(const HlEvidence *e)
{
    enum {
        MANY_TRIPS = 64
    };
    const HlBody *body = hl_evidence_body(e);
    return body && body->header.counter && body->header.start->kind == HL_NODE_INDEX &&
           HL_SOURCE_FACT(e, INDIRECT) && e->loop->measurement.trips.median >= MANY_TRIPS;
}

static void indirect_access(const HlProposal *p)
{
    const HlSourceFact *source_fact = p->blocker->source_fact;
    if (p->blocker->kind == HL_BLOCKER_CHOSEN_SUBSCRIPT)
        return;
    if (p->blocker->kind == HL_BLOCKER_MASKED_GATHER) {
        hl_propose_leaving_or(p, "first list the iterations that pass the test, without a branch, "
                                 "and then go through that list: masked gathers seldom gain");
        return;
    }
    if (p->blocker->kind == HL_BLOCKER_MASKED_SUBSCRIPT) {
        hl_advise_on_ring(p, p->blocker);
        return;
    }
    const double cycles = p->e->loop->measurement.issue_cycles;
    /* A short body has too little arithmetic to pay for a second loop. */
    if (p->blocker->kind == HL_BLOCKER_INDIRECT_UPDATE && cycles && cycles < 2 && only_counts(p->e))
        hl_propose_rewrite(p, "leave",
                           "leave it, unless neighbouring elements often update the same %s: then "
                           "spread them over four tables, and add those up after the loop",
                           p->blocker->name);
    else if (p->blocker->weight == HL_WEIGHT_CERTAIN && is_short_and_far(p->e))
        hl_propose_rewrite(p, "reorder-data",
                           "the stores must stay one by one, and each short walk starts beyond "
                           "L2: in the loop around it, prefetch the start of the walk after next");
    else if (p->blocker->weight == HL_WEIGHT_CERTAIN && cycles && cycles < 4 && is_long_row(p->e))
        hl_propose_leaving_or(p,
                              "test before the loop whether the subscripts of %s are consecutive, "
                              "as in a dense row, and give that case a loop without the index",
                              p->blocker->name);
    else if (p->blocker->weight == HL_WEIGHT_CERTAIN && cycles && cycles < 4)
        hl_propose_leaving(p, "the stores must stay one by one, and it does little else");
    else if (p->blocker->weight == HL_WEIGHT_CERTAIN)
        hl_propose_leaving_or(
            p,
            "move the arithmetic into a loop of its own: the stores%s%s must stay "
            "one by one",
            source_fact ? " to " : "", source_fact ? source_fact->name : "");
    else
        hl_propose_rewrite(
            p, "reorder-data",
            "gathering %s is rarely faster than scalar code: compute the value in place of a "
            "table, or copy the data into this order once",
            source_fact ? source_fact->name : "the data");
}

static void volatile_or_atomic(const HlProposal *p)
{
    if (!p->fixes->len)
        HL_REQUIRE(hl_propose_edit(p, "local-update", 0,
                                   "work on a local, and update %s once after the loop",
                                   p->blocker->name && !strstr(p->blocker->name, "atomic") &&
                                           !strstr(p->blocker->name, " omp ")
                                       ? p->blocker->name
                                       : "the shared value"),
                   hl_only_if, "no other thread needs each step");
}

static void cost_model(const HlProposal *p)
{
    HL_EACH (const HlFix, fix, p->fixes)
        if (fix->edits_source)
            return;
    hl_propose_leaving(p, "the compiler may well be right");
}

/* a[(i + 1) % n], as at a periodic boundary. */
static bool wraps_subscript(const HlEvidence *e)
{
    const HlBody *body = hl_evidence_body(e);
    for (guint i = 0; body && i < body->parts->len; i++) {
        const HlNode *node = g_array_index(body->parts, HlOccurrence, i).node;
        if ((hl_node_says(node, "%") || hl_word_among(hl_node_callee(node), " mod modulo ")) &&
            node->kind != HL_NODE_MEMBER && hl_body_in_subscript(body, node) &&
            hl_word_among(hl_child(node, node->count - 2)->text, " + - "))
            return true;
    }
    return false;
}

static void unsupported_operation(const HlProposal *p)
{
    const char *fewer;
    static const HlConditionKind less_precise = {HL_SAFETY_CHANGES_ROUNDING, .rounds = true,
                                                 .words = "loses precision and range"};
    const char *name = p->blocker->name ?: "the operation";
    if (p->blocker->kind == HL_BLOCKER_PACKED_BITS) {
        g_ptr_array_set_size(p->fixes, 0);
        hl_propose_rewrite(p, "bytes-for-bits",
                           "use a std::vector<char> for %s, if eight times the memory still fits "
                           "the cache; then report again",
                           p->blocker->others[0])
            ->gains_alone = true;
    }
    if (p->fixes->len)
        return;
    const HlBlocker *ring = hl_proposal_blocker(p, HL_CAUSE_RECURRENCE);
    if (ring && ring->kind == HL_BLOCKER_RING_INDEX && ring->site.line == p->blocker->site.line)
        hl_advise_on_ring(p, ring); /* which does away with the remainder too */
    else if (p->blocker->operation == HL_OPERATOR_INTEGER_DIVISION && wraps_subscript(p->e))
        hl_propose_rewrite(p, "avoid-division",
                           "wrap the subscript around with a comparison or a table that is filled "
                           "once, or give the edges loops of their own");
    else if (p->blocker->operation == HL_OPERATOR_INTEGER_DIVISION &&
             p->e->loop->measurement.limit == HL_LIMIT_DIVIDE &&
             (fewer = hl_fewer_divisions(p->e))) {
        HlFix *fix = hl_propose_rewrite(p, "avoid-division", "%s", fewer);
        fix->gains_alone = fix->stays_scalar = true;
    } else if (p->blocker->operation == HL_OPERATOR_INTEGER_DIVISION)
        hl_propose_rewrite(p, "avoid-division",
                           "divide by a compile-time constant, multiply by a precomputed inverse, "
                           "or divide as double");
    else if (p->blocker->kind == HL_BLOCKER_ASSEMBLY)
        hl_propose_rewrite(p, "split-loop",
                           "remove the asm statement if it is only a barrier for the compiler, or "
                           "move it into a loop of its own");
    else if (p->blocker->kind == HL_BLOCKER_COMPLEX_VALUE)
        hl_propose_rewrite(
            p, "layout",
            "keep the real and the imaginary parts in arrays of their own, and write "
            "the arithmetic out");
    else if (p->blocker->operation == HL_OPERATOR_LONG_DOUBLE)
        HL_REQUIRE(hl_propose_edit(p, "narrower-type", 0, "use %s",
                                   p->e->language == HL_LANGUAGE_FORTRAN
                                       ? "real(8)"
                                       : "double in place of long double"),
                   less_precise, NULL);
    else
        hl_propose_rewrite(p, "split-loop",
                           "move %s into a loop of its own, so that the rest can vectorize", name);
}

static void outer_loop(const HlProposal *p)
{
    const HlLoopTime *time = &p->e->loop->time;
    HL_EACH_IN (const HlBlocker, call, p->blockers)
        if (time->kernel.weight > time->self.weight && call->cause == HL_CAUSE_CALL &&
            hl_callee_kind(call->name) == HL_CALLEE_ALLOCATION) {
            hl_propose_rewrite(p, "hoist-call",
                               "allocate once, before the loop: the kernel has to map and clear "
                               "that memory anew in each iteration");
            return;
        }
    uint64_t allocating = 0;
    HL_EACH_IN (const HlLoopCallee, callee, time->callees)
        allocating += hl_callee_kind(callee->routine ?: callee->name) == HL_CALLEE_ALLOCATION
                          ? callee->tally.weight
                          : 0;
    if (4 * allocating > time->own.weight) {
        hl_propose_rewrite(
            p, "hoist-call",
            "each iteration allocates and frees memory: declare what it uses for that "
            "before the loop, and use it again");
        hl_proposal_saves(p, (double)allocating / (double)time->own.weight);
        return;
    }
    HL_EACH_IN (const HlBlocker, call, p->blockers) {
        HlProposal for_call = *p;
        for_call.blocker = call;
        if (call->cause == HL_CAUSE_CALL && hl_call_time(p->e, call).share > 0.4)
            hl_fixes_add_of_kind(&for_call, &hl_fix_inline);
    }
    HL_EACH (HlFix, fix, p->fixes)
        fix->gains_alone = fix->stays_scalar = true;
    if (p->fixes->len)
        return;
    const HlLoop *inner = hl_evidence_inner_loop(p->e);
    if (time->own.samples && inner && inner->time.total.weight > time->own.weight)
        hl_propose_rewrite(p, "leave", "leave it, and look at %s, which has %.1f%% of the time",
                           hl_loop_name_from(inner, p->e->loop),
                           100 * hl_share(p->e->analysis, inner->time.total));
    else if (time->own.samples)
        hl_propose_leaving(p, "only its inner loops could be vectorized");
}

static void library_call(const HlProposal *p)
{
    const HlLoopTime *time = &p->e->loop->time;
    HL_EACH (const HlFix, fix, p->fixes)
        if (!g_str_equal(fix->id, "keep-loop"))
            return;
    if (!time->own.samples || time->kernel.weight > time->own.weight)
        return;
    if (!hl_advise_on_product(p, p->blocker->name) &&
        hl_word_among(p->blocker->name, " memcpy memmove "))
        hl_propose_rewrite(
            p, "avoid-copy",
            "the library's copy is fast already, so only copying less can gain: work on "
            "the data where it is, or swap two buffers %s",
            p->e->language == HL_LANGUAGE_FORTRAN ? "with move_alloc or pointers"
                                                  : "by their pointers");
}

static bool is_in_long_function(const HlEvidence *e)
{
    const HlScope *host = hl_scope_function(e->loop->scope);
    g_autoptr(HlCode) code =
        host && e->machine ? hl_code_decode(e->machine->code->binary, host) : NULL;
    return code && code->instructions->len > HL_SMALL_FUNCTION;
}

static void unknown(const HlProposal *p)
{
    const HlEvidence *e = p->e;
    const HlSourceLoop *around = e->loop->source ? e->loop->source->parent : NULL;
    const bool stands_alone =
        p->blocker->kind == HL_BLOCKER_UNROLLED && e->loop->time.own.samples && !around;
    const char *host = hl_name_plain(e->loop->inlined_into ?: e->loop->function ?: "this");
    if (stands_alone && is_in_long_function(e))
        hl_propose_leaving_or(p,
                              "make %s, which it is a part of, do less: that is too long to be "
                              "vectorized in its caller's loop",
                              host);
    else if (stands_alone)
        hl_propose_rewrite(p, "inline-into-caller",
                           "the loop to vectorize is the one that calls %s: inline it there, or "
                           "let it take many elements at a time",
                           host);
    if (p->blocker->kind || !hl_loop_is_scalar(e->loop))
        return;
    if (!e->source)
        hl_propose_edit(p, "more-feedback", 0,
                        "to learn more, let hotloop find the source, with --source-root or --map");
    else if (e->compiler == HL_COMPILER_GCC && e->loop->unit &&
             g_hash_table_contains(e->analysis->feedback.builds,
                                   hl_site(e->analysis->sources, &e->loop->unit->source).file))
        hl_propose_edit(p, "more-feedback", 0,
                        "to learn more, compile with -fdump-tree-vect-details, and read the first "
                        "'missed' for line %u in the file that it writes",
                        e->loop->site.line);
    else if (!e->loop->verdict.says ||
             (e->compiler == HL_COMPILER_GCC && !(e->flags & HL_REMARK_FIRST_ATTEMPT)))
        hl_propose_edit(p, "more-feedback", 0, "to learn more, compile with %s",
                        e->compiler_flags->feedback);
    else
        hl_propose_rewrite(
            p, "bisect",
            "to find it, take statements out of a copy of the loop until that vectorizes");
}

static void spare_library(const HlProposal *p)
{
    const HlCauses within = HL_CAUSES(EARLY_EXIT) | HL_CAUSES(UNKNOWN_TRIP_COUNT) |
                            HL_CAUSES(CONTROL_FLOW) | HL_CAUSES(INDIRECT_ACCESS) |
                            HL_CAUSES(SHORT_TRIP_COUNT) | HL_CAUSES(OUTER_LOOP) |
                            HL_CAUSES(INNER_LOOP);
    if (!hl_evidence_is_library(p->e) || !(within & HL_CAUSE_BIT(p->blocker->cause)) ||
        !p->fixes->len ||
        ((const HlFix *)p->fixes->pdata[p->fixes->len - 1])->safety != HL_SAFETY_REWRITE)
        return;
    hl_proposal_withdraw(p);
    if (!p->fixes->len)
        hl_propose_rewrite(p, "leave",
                           "leave it, as the loop is the library's: call it less often, or write "
                           "your own for this case");
}

static void propose(const HlProposal *p)
{
    static void (*const by_cause[HL_CAUSE_COUNT])(const HlProposal *) = {
        [HL_CAUSE_UNKNOWN] = unknown,
        [HL_CAUSE_NONE] = hl_advise_on_lanes,
        [HL_CAUSE_ALIASING] = aliasing,
        [HL_CAUSE_OVERLAP_AT_RUN_TIME] = overlap,
        [HL_CAUSE_SHORT_TRIP_COUNT] = short_trip_count,
        [HL_CAUSE_FP_REDUCTION] = fp_reduction,
        [HL_CAUSE_MATH_ERRNO] = hl_advise_on_call,
        [HL_CAUSE_CALL] = hl_advise_on_call,
        [HL_CAUSE_RECURRENCE] = hl_advise_on_chain,
        [HL_CAUSE_EARLY_EXIT] = hl_advise_on_exit,
        [HL_CAUSE_CONTROL_FLOW] = hl_advise_on_branch,
        [HL_CAUSE_UNKNOWN_TRIP_COUNT] = hl_advise_on_count,
        [HL_CAUSE_POINTER_CHASE] = hl_advise_on_chase,
        [HL_CAUSE_INDIRECT_ACCESS] = indirect_access,
        [HL_CAUSE_STRIDED_ACCESS] = hl_advise_on_stride,
        [HL_CAUSE_VOLATILE_OR_ATOMIC] = volatile_or_atomic,
        [HL_CAUSE_COST_MODEL] = cost_model,
        [HL_CAUSE_UNSUPPORTED_OPERATION] = unsupported_operation,
        [HL_CAUSE_OUTER_LOOP] = outer_loop,
        [HL_CAUSE_LIBRARY_CALL] = library_call,
    };
    if (p->for_trial)
        return;
    HL_EACH (const HlFix, fix, p->fixes)
        if (fix->drops_unused_code && p->blocker->execution == HL_NEVER_EXECUTED)
            return;
    const guint before = p->fixes->len;
    if (by_cause[p->blocker->cause])
        by_cause[p->blocker->cause](p);
    for (guint i = before; i < p->fixes->len; i++) {
        HlFix *fix = p->fixes->pdata[i];
        fix->is_manual = fix->edits_source;
    }
    spare_library(p);
}

extern const HlFixHelp hl_manual_help[];
const HlFixKind hl_fix_manual = {.lifts = ~(HlCauses)0, .propose = propose, .help = hl_manual_help};
