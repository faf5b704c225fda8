#include "correlate/advice/cause.h"

#include "correlate/advice/call_time.h"
#include "correlate/advice/cause_help.h"
#include "correlate/advice/execution.h"
#include "correlate/advice/library_call.h"
#include "correlate/model/callee.h"
#include "correlate/profile/profile.h"

#define CAUSE(KIND, ...) HL_BLOCKER(KIND, HL_WEIGHT_CERTAIN, __VA_ARGS__)
#define DOUBT(KIND, ...) HL_BLOCKER(KIND, HL_WEIGHT_NONE, __VA_ARGS__)

static const HlBlocker undecided;

const char *hl_percent_in_part(const HlMachine *machine, HlPart part)
{
    uint64_t all = 0;
    for (HlPart each = 0; each < HL_PART_COUNT; each++)
        all += machine->parts[each].weight;
    return hl_intern_printf("%.0f",
                            100 * (double)machine->parts[part].weight / (double)MAX(all, 1));
}

static const HlBlocker *first_with(const GArray *blockers, HlWeight least, HlCauses among)
{
    HL_EACH_IN (const HlBlocker, found, blockers)
        if (found->weight >= least && (among & HL_CAUSE_BIT(found->cause)))
            return found;
    return NULL;
}

#define ANY (~(HlCauses)0)

static bool is_minor_call(const HlEvidence *e, const HlBlocker *blocker)
{
    enum {
        LEAST_SAMPLES = 40
    };
    const HlLoopTime *time = &e->loop->time;
    return hl_execution_is_side_call(e, blocker) ||
           (blocker->cause == HL_CAUSE_CALL && hl_profile_has_callers(e->analysis->profile) &&
            time->own.samples >= LEAST_SAMPLES && time->kernel.weight < time->self.weight &&
            hl_call_time(e, blocker).share < 0.25);
}

static bool outranks_idle_code(const HlBlocker *blocker)
{
    return blocker->execution == HL_EXECUTED &&
           (blocker->cause == HL_CAUSE_CALL ||
            (blocker->source_fact &&
             (blocker->kind == HL_BLOCKER_UNCOUNTED || blocker->cause == HL_CAUSE_RECURRENCE)));
}

/* Of the blockers that nothing lifts, the one that the run shows to matter. A loop that is
 * sequential in itself is not held back by a call that takes little of its time, nor by a way out.
 */
static const HlBlocker *deepest(const HlEvidence *e, const GArray *blockers)
{
    const HlBlocker *first = NULL;
    HL_EACH_IN (const HlBlocker, each, blockers)
        if (each->weight == HL_WEIGHT_INHERENT &&
            (!first || (first->execution == HL_NEVER_EXECUTED && outranks_idle_code(each))))
            first = each;
    if (!first)
        return NULL;
    /* A list is not worth changing for a walk that has little of the time. */
    HL_EACH_IN (const HlBlocker, call, blockers)
        if (first->cause == HL_CAUSE_POINTER_CHASE && call->cause == HL_CAUSE_CALL &&
            !hl_evidence_is_library(e) && hl_call_time(e, call).share > 0.45)
            return call;
    /* Without the code that never ran, scattered stores would still be there. */
    const HlBlocker *scatter = first_with(blockers, HL_WEIGHT_CERTAIN, HL_CAUSES(INDIRECT_ACCESS));
    if (first->execution == HL_NEVER_EXECUTED && scatter && scatter->execution == HL_EXECUTED &&
        scatter->source_fact)
        return scatter;
    const HlBlocker *chain = hl_blockers_chain(e, blockers);
    const bool is_minor = is_minor_call(e, first);
    if (chain && (is_minor || first->kind == HL_BLOCKER_EXIT_STATEMENT))
        return chain;
    const HlBlocker *sequential = first_with(blockers, HL_WEIGHT_INHERENT,
                                             HL_CAUSES(UNKNOWN_TRIP_COUNT) | HL_CAUSES(RECURRENCE));
    return is_minor && sequential && sequential->source_fact ? sequential : first;
}

/* Whatever else is wrong with it, the vectorizer never looked at this loop. */
static HlBlocker switched_off(const HlEvidence *e)
{
    const HlBuildOptions *options = e->options;
    const char *level = options->level ?: "-O0";
    const char *toggle = hl_evidence_vectorizer_flag(e);
    const bool low = hl_word_among(level, e->compiler_flags->idle_levels ?: " ");
    const HlSourceFact *pragma = HL_SOURCE_FACT(e, PRAGMA_OFF);
    if (options->has_flags ? g_str_equal(level, "-O0") : HL_MACHINE_FACT(e, UNOPTIMIZED) != NULL)
        return CAUSE(UNOPTIMIZED, NULL);
    if (toggle && g_str_has_prefix(toggle, "-fno-"))
        return CAUSE(DISABLING_FLAG, .name = toggle);
    if (low && !toggle && !e->loop->verdict.says)
        return CAUSE(LOW_LEVEL, .name = level, {options->compiler});
    return pragma ? CAUSE(DISABLING_PRAGMA, pragma, NULL, pragma->name) : undecided;
}

/* Arrays of different element sizes hardly ever overlap. */
static bool stores_what_it_could_load(const HlEvidence *e)
{
    for (guint i = 0; e->machine_facts && i < e->machine_facts->len; i++)
        for (guint k = 0; k < e->machine_facts->len; k++) {
            const HlMachineFact *store = &g_array_index(e->machine_facts, HlMachineFact, i),
                                *other = &g_array_index(e->machine_facts, HlMachineFact, k);
            if (store->is_store && i != k && other->size == store->size)
                return true;
        }
    return false;
}

static HlBlocker overlap(const HlEvidence *e)
{
    const HlSourceFact *source_fact =
        HL_SOURCE_FACT(e, MAYBE_DEPENDENT) ?: HL_SOURCE_FACT(e, MAY_ALIAS);
    const HlSourceFact *same = HL_SOURCE_FACT(e, MAY_COINCIDE);
    const bool tested = (e->flags & HL_REMARK_VERSIONED) ||
                        ((e->compiler != HL_COMPILER_GCC || !e->loop->verdict.says) &&
                         (source_fact || same || !e->source_facts || !e->source_facts->complete));
    const GArray *overlaps = e->loop->measurement.overlaps;
    const HlSeenOverlap *seen = overlaps->len ? &g_array_index(overlaps, HlSeenOverlap, 0) : NULL;
    if (!seen &&
        (!tested || (e->loop->time.self.samples && !e->machine->parts[HL_PART_FALLBACK].samples) ||
         !stores_what_it_could_load(e)))
        return undecided;
    /* The registers would have shown an overlap that the source only hides. */
    if (!seen && !source_fact && !same && e->loop->measurement.trips.median &&
        !(e->flags & HL_REMARK_VERSIONED) && e->source_facts && !HL_SOURCE_FACT(e, CALL))
        return DOUBT(FAILED_TEST, NULL);
    const char *share = hl_percent_in_part(e->machine, HL_PART_FALLBACK);
    const HlMachineFact *store = hl_evidence_store(e);
    if (seen)
        return CAUSE(OVERLAP_OF_TWO, source_fact, store, seen->stored, {seen->other, share});
    if (same && !source_fact)
        return CAUSE(SAME_ELEMENT, same, store, same->name, {same->other, share});
    if (source_fact && (source_fact->kind == HL_SOURCE_FACT_MAYBE_DEPENDENT ||
                        !hl_evidence_source_fact(e, source_fact->kind, source_fact)))
        return CAUSE(OVERLAP_OF_TWO, source_fact, store, source_fact->name,
                     {source_fact->other, share});
    return CAUSE(OVERLAP, source_fact, store, source_fact ? source_fact->name : NULL,
                 {NULL, share});
}

/* A count that was measured outranks the guess from where the samples fell. */
static unsigned length_of_runs(const HlEvidence *e)
{
    enum {
        LONGEST_REMAINDER = 64,
        SHORTEST_BODY = 4,
    };
    const HlTrips trips = e->loop->measurement.trips;
    uint32_t narrowest = UINT32_MAX;
    HL_EACH_MACHINE_FACT (access, e, UNIT_ACCESS)
        narrowest = MIN(narrowest, access->size);
    /* GCC does not interleave, so it leaves less than one vector over. */
    const bool fills_vectors = e->compiler == HL_COMPILER_GCC && narrowest < UINT32_MAX &&
                               trips.median * narrowest > hl_loop_code_bits(e->loop) / 4;
    return trips.low > LONGEST_REMAINDER || fills_vectors ? HL_RUNS_LONG
           : trips.high && trips.high < MAX(SHORTEST_BODY, e->lanes * e->interleave)
               ? HL_RUNS_SHORT
               : e->machine->runs;
}

/* There is vector code, and the samples are elsewhere. */
static HlBlocker bypassed(const HlEvidence *e, const GArray *blockers)
{
    const HlMachine *machine = e->machine;
    const unsigned runs = length_of_runs(e);
    /* A test that does not change in the loop splits it, into versions with their own outcomes. */
    const HlBlocker *own = first_with(blockers, HL_WEIGHT_CERTAIN, ~HL_CAUSES(FP_REDUCTION));
    if (own && (own->machine_fact || own->weight == HL_WEIGHT_INHERENT) && runs == HL_RUNS_LONG)
        return *own;
    const HlBlocker *strided = first_with(blockers, HL_WEIGHT_POSSIBLE, HL_CAUSES(STRIDED_ACCESS));
    const bool by_stride = strided && strided->machine_fact && !strided->machine_fact->amount &&
                           !machine->form.gathers;
    HlBlocker if_long = by_stride ? *strided : overlap(e);
    HL_EACH_IN (const HlBlocker, copy, blockers)
        if (copy->kind == HL_BLOCKER_UNSWITCHED_COPY && !by_stride &&
            !e->loop->measurement.overlaps->len && !first_with(blockers, HL_WEIGHT_CERTAIN, ANY))
            if_long = *copy;
    /* A step that the source spells out is hardly ever 1, which is all that the vector body takes.
     */
    const bool never_unit =
        by_stride && HL_SOURCE_FACT(e, STRIDED) && !machine->parts[HL_PART_VECTOR_BODY].samples;
    /* Where the fall-back is just one of the loop's versions, its runs look shorter than they are.
     */
    const bool coincides =
        if_long.kind == HL_BLOCKER_SAME_ELEMENT && e->compiler == HL_COMPILER_GCC &&
        machine->parts[HL_PART_VECTOR_BODY].samples * 8 >
            machine->parts[HL_PART_FALLBACK].samples &&
        machine->parts[HL_PART_FALLBACK].samples > 8 * machine->parts[HL_PART_REMAINDER].samples;
    /* The vector code may be for another part of the range. */
    const HlBlocker *sum = first_with(blockers, HL_WEIGHT_CERTAIN, HL_CAUSES(FP_REDUCTION));
    sum = sum ?: first_with(blockers, HL_WEIGHT_LIKELY, HL_CAUSES(INDIRECT_ACCESS));
    if (runs == HL_RUNS_LONG && !if_long.kind && sum)
        return *sum;
    if (runs == HL_RUNS_LONG || never_unit || coincides)
        return if_long;
    /* What is scalar then lies within the vector body. */
    if (2 * machine->parts[HL_PART_VECTOR_BODY].weight > e->loop->time.self.weight)
        return undecided;
    if (runs == HL_RUNS_SHORT || (!if_long.weight && e->loop->compiled.ran && e->machine_facts))
        return CAUSE(SHORT_RUNS, .others = {hl_percent_in_part(machine, HL_PART_VECTOR_BODY)});
    return DOUBT(BYPASSED, NULL);
}

static HlBlocker by_flags_or_cost(const HlEvidence *e)
{
    if (hl_evidence_is_very_cheap(e) &&
        (e->machine_facts || (e->source_facts && e->source_facts->complete)))
        return CAUSE(VERY_CHEAP, NULL);
    /* Clang treats a loop of under 16 iterations as it does all loops at -Os, and says so. */
    if (e->compiler == HL_COMPILER_CLANG && HL_STATED(e, NOT_ENABLED) && e->source_facts &&
        e->source_facts->trips && hl_word_among(e->options->level, " -O2 -O3 -Ofast "))
        return CAUSE(TINY_COUNT,
                     .name = hl_intern_printf("%" G_GINT64_FORMAT, e->source_facts->trips));
    const bool cautious = e->compiler == HL_COMPILER_GCC && !e->options->has_flags;
    if (HL_STATED(e, NOT_ENABLED) ||
        (cautious && HL_HINTED(e, NOT_ENABLED) && e->source_facts && e->source_facts->complete))
        return CAUSE(SAID_DISABLED, NULL);
    return undecided;
}

/* As in a(1, i) to a(5, i). GCC takes such groups apart only for some sizes, and only upwards. */
static bool interleaves(const HlEvidence *e)
{
    HL_EACH_MACHINE_FACT (access, e, UNIT_ACCESS)
        if (e->compiler == HL_COMPILER_GCC && HL_HINTED(e, STRIDED_ACCESS) &&
            !HL_LAST_FLAG(e->options, "-funroll-loops", "-funroll-all-loops") &&
            ABS(access->amount) > (int64_t)MIN(access->size, sizeof(double)))
            return true;
    return false;
}

/* The blocker that the loop's time is in, where the run shows that; else NULL. */
static const HlBlocker *by_limit(const HlEvidence *e, const GArray *blockers)
{
    const HlMeasurement *m = &e->loop->measurement;
    const HlBlocker *costliest = NULL;
    double most = 0.3;
    HL_EACH_IN (const HlBlocker, each, blockers) {
        if ((m->stall == HL_STALL_STRIDE && each->kind == HL_BLOCKER_CROSSWISE) ||
            (m->limit == HL_LIMIT_DIVIDE && each->operation == HL_OPERATOR_INTEGER_DIVISION &&
             each->weight >= HL_WEIGHT_CERTAIN))
            return each;
        const double share = m->limit == HL_LIMIT_CALL && each->weight >= HL_WEIGHT_CERTAIN
                                 ? hl_call_time(e, each).share
                                 : 0;
        costliest = share > most ? each : costliest;
        most = MAX(most, share);
    }
    return costliest;
}

static HlBlocker stayed_scalar(const HlEvidence *e, const GArray *blockers)
{
    const HlBlocker off = switched_off(e);
    if (off.weight)
        return off;
    const HlBlocker *found = deepest(e, blockers);
    const HlBlocker *costliest = by_limit(e, blockers);
    if (costliest && (!found || found->execution == HL_NEVER_EXECUTED ||
                      (found->cause == HL_CAUSE_CALL &&
                       (costliest->cause == HL_CAUSE_CALL || is_minor_call(e, found)))))
        found = costliest;
    found = found ?: first_with(blockers, HL_WEIGHT_CERTAIN, e->hinted);
    /* The compiler stopped at a branch that is still there, before it came to the rest. */
    if (e->machine_facts)
        found =
            found ?: first_with(blockers, HL_WEIGHT_LIKELY, e->hinted & HL_CAUSES(CONTROL_FLOW));
    found = found ?: first_with(blockers, HL_WEIGHT_CERTAIN, ANY);
    /* The compiler may stop earlier, at a branch that an edit lifts. */
    HL_EACH_IN (const HlBlocker, update, blockers)
        if (found && found->cause == HL_CAUSE_CONTROL_FLOW && found->weight < HL_WEIGHT_INHERENT &&
            update->kind == HL_BLOCKER_INDIRECT_UPDATE && update->source_fact &&
            update->weight == HL_WEIGHT_CERTAIN && update->execution == HL_EXECUTED)
            found = update;
    /* A sum along a column is an obstacle only since the loops are nested in that order. */
    HL_EACH_IN (const HlBlocker, across, blockers)
        if (found && found->cause == HL_CAUSE_FP_REDUCTION && across->kind == HL_BLOCKER_CROSSWISE)
            found = across;
    /* A call that stayed outweighs all that follows, and only machine code shows whether it did. */
    const HlSourceFact *call =
        !e->machine_facts && !e->stated && HL_HINTED(e, CALL) ? HL_SOURCE_FACT(e, CALL) : NULL;
    if (!found && call)
        return DOUBT(MAYBE_INLINED, call, NULL, call->name);
    found = found ?: first_with(blockers, HL_WEIGHT_LIKELY, e->hinted);
    found = found ?: first_with(blockers, HL_WEIGHT_POSSIBLE, e->stated);
    const bool cheap = hl_evidence_is_very_cheap(e);
    /* At -O2 the possible overlap of two arrays is no obstacle of its own. */
    bool is_tested = cheap || HL_HINTED(e, NOT_ENABLED);
    /* Nor is it beside a pointer with a step of its own, which Clang does not take for a counter.
     */
    HL_EACH_IN (const HlBlocker, each, blockers)
        is_tested |= each->kind == HL_BLOCKER_RUN_TIME_STRIDE && HL_HINTED(e, POINTER_CHASE);
    const HlCauses fitting = e->hinted & ~(is_tested ? HL_CAUSES(ALIASING) : 0);
    found = found ?: first_with(blockers, HL_WEIGHT_POSSIBLE, fitting);
    found = found ?: first_with(blockers, HL_WEIGHT_LIKELY, HL_CAUSES(COST_MODEL));
    /* Most branches in the source become masks; only the machine code shows one that did not. */
    if (!found && !(cheap && HL_HINTED(e, NOT_ENABLED)))
        found = first_with(blockers, HL_WEIGHT_LIKELY,
                           e->machine_facts || HL_HINTED(e, COST_MODEL) ? ANY
                                                                        : ~HL_CAUSES(CONTROL_FLOW));
    if (found)
        return *found;
    const HlBlocker flagged = by_flags_or_cost(e);
    if (flagged.weight)
        return flagged;
    /* The same words can stand for a blocker, so they count only where one would have been seen. */
    const bool seen_whole =
        e->machine_facts || (e->source_facts && e->source_facts->complete &&
                             !(e->compiler == HL_COMPILER_GCC && HL_HINTED(e, NOT_ENABLED)));
    if (HL_HINTED(e, COST_MODEL) && (seen_whole || HL_STATED(e, COST_MODEL)))
        return CAUSE(SAID_COSTLY, NULL);
    const HlSourceFact *last = HL_HINTED(e, RECURRENCE) ? HL_SOURCE_FACT(e, LAST_VALUE) : NULL;
    if (last)
        return HL_BLOCKER(LAST_VALUE, HL_WEIGHT_POSSIBLE, last, NULL, last->name);
    if (e->loop->measurement.limit == HL_LIMIT_LATENCY)
        return HL_BLOCKER(CARRIED_VALUE, HL_WEIGHT_INHERENT, NULL);
    if (interleaves(e))
        return HL_BLOCKER(INTERLEAVED, HL_WEIGHT_POSSIBLE, NULL);
    if (__builtin_popcount(e->stated) != 1 || e->machine_facts)
        return undecided;
    const HlCause said = (HlCause)__builtin_ctz(e->stated);
    return (HlBlocker){HL_BLOCKER_SAID, said, HL_WEIGHT_POSSIBLE,
                       .others = {hl_cause_help(said)->summary}};
}

/* Only the compiler's word is there to go by. */
static HlBlocker said_vectorized(const HlEvidence *e, const GArray *blockers)
{
    const HlBlocker *sum = first_with(blockers, HL_WEIGHT_POSSIBLE, HL_CAUSES(FP_REDUCTION));
    const bool forced = HL_SOURCE_FACT(e, PRAGMA_SIMD) && !(e->flags & HL_REMARK_IN_ORDER);
    if (!sum || forced || e->compiler != HL_COMPILER_GCC)
        return (HlBlocker){.cause = HL_CAUSE_NONE};
    return sum->weight == HL_WEIGHT_CERTAIN
               ? *sum
               : HL_BLOCKER(MAYBE_LANE_BY_LANE, sum->weight, sum->source_fact, sum->machine_fact);
}

/* The compiler's words are about the inner loop here. Without that loop, a gather would still
 * leave vector code little to gain. */
static HlBlocker by_own_body(const HlEvidence *e, const GArray *blockers)
{
    const HlBlocker off = switched_off(e);
    if (off.weight)
        return off;
    const HlBlocker *found = deepest(e, blockers);
    if (found && found == hl_blockers_chain(e, blockers))
        return *found;
    if (found && found->execution == HL_NEVER_EXECUTED)
        found = by_limit(e, blockers) ?: found;
    HL_EACH_IN (const HlBlocker, each, blockers)
        if (each->weight == HL_WEIGHT_INHERENT && each->execution != HL_NEVER_EXECUTED &&
            !hl_execution_is_side_call(e, each) && (each == found || !is_minor_call(e, each)))
            return *each;
    if (!found && e->loop->measurement.limit == HL_LIMIT_CALL)
        found = by_limit(e, blockers);
    found = found ?: first_with(blockers, HL_WEIGHT_LIKELY, HL_CAUSES(INDIRECT_ACCESS));
    found = found ?: first_with(blockers, HL_WEIGHT_CERTAIN, ANY);
    return found ? *found : undecided;
}

/* Values that cross from one path to another are not followed, so the code alone shows only calls
 * and atomics for certain. */
static HlBlocker by_nested_paths(const HlEvidence *e, const GArray *blockers)
{
    g_autoptr(GArray) sure = g_array_new(false, false, sizeof(HlBlocker));
    HL_EACH_IN (const HlBlocker, each, blockers)
        if (each->weight >= HL_WEIGHT_LIKELY &&
            (each->source_fact || each->cause == HL_CAUSE_CALL ||
             each->cause == HL_CAUSE_MATH_ERRNO || each->cause == HL_CAUSE_VOLATILE_OR_ATOMIC))
            g_array_append_vals(sure, each, 1);
    const HlBlocker found = sure->len ? stayed_scalar(e, sure) : switched_off(e);
    return found.weight ? found : DOUBT(NESTED_CODE, NULL);
}

/* GCC unrolls some loops only after it has refused to vectorize them. Others that are gone may
 * still be chains, or have their time in calls. */
static HlBlocker unrolled(const HlEvidence *e, const GArray *blockers)
{
    const HlLoop *loop = e->loop;
    const HlBlocker *found =
        loop->measurement.limit == HL_LIMIT_CALL
            ? first_with(blockers, HL_WEIGHT_CERTAIN, HL_CAUSES(CALL) | HL_CAUSES(MATH_ERRNO))
            : NULL;
    found = found ?: deepest(e, blockers);
    if (loop->verdict.says == HL_SAYS_NOT_VECTORIZED)
        found = found ?: first_with(blockers, HL_WEIGHT_CERTAIN, ANY) ?: first_with(blockers, HL_WEIGHT_LIKELY, e->hinted & HL_CAUSES(CONTROL_FLOW));
    return found ? *found : DOUBT(UNROLLED, NULL);
}

static HlBlocker by_form(const HlEvidence *e, const GArray *blockers)
{
    const HlLoop *loop = e->loop;
    const HlMachine *machine = e->machine;
    const HlBlocker library = hl_library_call_cause(e);
    if (blockers->len && g_array_index(blockers, HlBlocker, 0).kind == HL_BLOCKER_ONE_AT_A_TIME)
        return g_array_index(blockers, HlBlocker, 0);
    if (library.weight)
        return library;
    if (machine ? loop->compiled.ran == HL_RAN_VECTOR : HL_SOURCE_FACT(e, INTRINSIC) != NULL)
        return (HlBlocker){.cause = HL_CAUSE_NONE};
    if (!machine && loop->verdict.says == HL_SAYS_VECTORIZED)
        return said_vectorized(e, blockers);
    const bool own_nest = machine && hl_loop_nests_only_itself(loop);
    /* Where jumps made the nest, a scalar machine loop may be just one path through the body. */
    if (own_nest && e->scalar &&
        (e->scalar->loop->inner->len ||
         (loop->source->kind != HL_SOURCE_ARRAY && !machine->has_vector_loop)))
        return by_nested_paths(e, blockers);
    if (machine ? hl_evidence_is_outer(e)
                : (loop->source && loop->source->has_inner) || HL_STATED(e, OUTER_LOOP))
        return CAUSE(INNER_LOOPS, NULL);
    /* What the kernel does for a loop is mostly to map the memory that it allocates. */
    HL_EACH_IN (const HlBlocker, each, blockers)
        if (loop->measurement.limit == HL_LIMIT_KERNEL && each->execution != HL_NEVER_EXECUTED &&
            each->kind == HL_BLOCKER_CALL && !g_strcmp0(each->name, "malloc"))
            return *each;
    /* The other blockers are those of a loop that was never meant to be the innermost. */
    HL_EACH_IN (const HlBlocker, each, blockers)
        if ((each->kind == HL_BLOCKER_EARLY_UNROLLED_LOOP ||
             each->kind == HL_BLOCKER_JAMMED_COPY) &&
            !switched_off(e).weight)
            return *each;
    if (hl_evidence_inner_loop(e))
        return by_own_body(e, blockers);
    if (machine && machine->form.kind == HL_FORM_VECTOR && machine->versions->len &&
        loop->time.self.samples &&
        (machine->has_vector_loop || loop->verdict.says == HL_SAYS_VECTORIZED)) {
        const HlBlocker found = bypassed(e, blockers);
        /* The vector code may be that of the next statement, with this loop's line. */
        if (found.kind || loop->verdict.says != HL_SAYS_NOT_VECTORIZED)
            return found;
    }
    if (machine && !machine->versions->len)
        return unrolled(e, blockers);
    if (!machine && !loop->verdict.says && !e->source_facts)
        return undecided;
    return stayed_scalar(e, blockers);
}

/* A compiler may cut a loop up at its tests of the counter, so that its code explains nothing. */
HlBlocker hl_decide_cause(const HlEvidence *e, const GArray *blockers)
{
    const HlBlocker found = by_form(e, blockers);
    HL_EACH_IN (const HlBlocker, each, blockers)
        if ((!found.kind ? hl_loop_is_scalar(e->loop) : found.cause == HL_CAUSE_UNKNOWN) &&
            (each->kind == HL_BLOCKER_EDGE_TEST || each->kind == HL_BLOCKER_INVARIANT_SWITCH))
            return *each;
    return found;
}
