#include "correlate/advice/speedup.h"

#include <math.h>

#include "correlate/advice/execution.h"
#include "correlate/advice/gain.h"
#include "correlate/advice/prospects.h"
#include "correlate/input/run_facts.h"

/* Code that is compiled anew, and does the same work, runs between these. */
#define NO_GAIN 0.85
#define SLIGHT_GAIN 1.25

enum {
    ADD_CYCLES = 4, /* for each term of an ordered sum */
    CALL_LANES = 3, /* the gain of a vector math function, which does more work for each lane */
    /* What these make of a short loop's time. */
    MISPREDICTION_FACTOR = 3,
    DIVISION_FACTOR = 4,
    LONG_RUN = 32, /* iterations */
};

/* What the machine code is to gain by the model's bounds. Those leave out most waits, so a loop
 * seldom gains more, and may gain only the root of it. */
static HlSpeedup up_to(double ideal)
{
    return (HlSpeedup){fmax(0.8 * sqrt(ideal), NO_GAIN), SLIGHT_GAIN * fmax(ideal, 1)};
}

static HlSpeedup at_most(double high)
{
    return (HlSpeedup){NO_GAIN, high};
}

static double part_of_cost(const HlLoop *loop, uint64_t weight)
{
    return (double)weight / (double)MAX(hl_loop_cost(loop).weight, 1);
}

static double in_calls(const HlLoop *loop)
{
    return part_of_cost(loop, loop->time.own.weight - loop->time.self.weight);
}

static double cycles_now(const HlMeasurement *m)
{
    return fmax(fmax(m->chain_cycles, m->issue_cycles), m->memory_cycles);
}

/* If no iteration waited for another. */
static double without_chain(const HlMeasurement *m)
{
    return m->issue_cycles ? cycles_now(m) / fmax(m->issue_cycles, m->memory_cycles) : 1;
}

/* ---- Vector code ---- */

static double element_size(const HlEvidence *e)
{
    uint32_t widest = 0;
    if (e->machine_facts)
        HL_EACH_IN (const HlMachineFact, fact, e->machine_facts)
            if (fact->kind >= HL_MACHINE_FACT_UNIT_ACCESS &&
                fact->kind <= HL_MACHINE_FACT_INDIRECT_ACCESS)
                widest = MAX(widest, MIN(fact->size, sizeof(double)));
    /* Narrow data is mostly widened for its arithmetic. */
    return (double)MAX(widest ?: sizeof(double), 2);
}

static double lanes_of(const HlEvidence *e, bool widens)
{
    return ((widens && hl_evidence_is_baseline(e)) || hl_evidence_has_avx(e) ? 32 : 16) /
           element_size(e);
}

/* Vector code does every branch's work for every element. */
static double part_that_runs(const HlEvidence *e)
{
    double all = 0, run = 0, usual = 0, size = 0;
    const HlCodeLoop *loop = e->scalar->loop;
    HL_EACH_IN (const HlStep, step, e->machine->steps)
        if (hl_execution_is_unconditional(
                loop, hl_code_instruction(e->machine->code, step->index)->block) &&
            hl_code_instruction(e->machine->code, step->index)->block->loop == loop) {
            usual += (double)step->tally.samples;
            size++;
        }
    HL_EACH (const HlBlock, block, loop->blocks) {
        double samples = 0;
        HL_EACH_IN (const HlStep, step, e->machine->steps)
            samples += step->index >= block->first && step->index < block->end
                           ? (double)step->tally.samples
                           : 0;
        all += block->end - block->first;
        run += usual ? fmin(samples * size / usual, block->end - block->first)
                     : block->end - block->first;
    }
    return run / all;
}

static double ideal_for_vectors(const HlEvidence *e, double lanes)
{
    const HlMeasurement *m = &e->loop->measurement;
    double ideal = HL_MACHINE_FACT(e, STRIDED_ACCESS) ? pow(lanes, 0.6) : lanes;
    /* The branches that a compiler adds, as for the NaNs of MAXVAL, go away. */
    if (m->limit != HL_LIMIT_BRANCH && HL_MACHINE_FACT(e, BRANCH) &&
        (HL_SOURCE_FACT(e, BRANCH) || !e->source_facts || !e->source_facts->complete))
        ideal *= part_that_runs(e);
    if (in_calls(e->loop) > 0.3)
        ideal = fmin(ideal, CALL_LANES);
    /* The iterations that are left over stay scalar. */
    if (m->trips.median)
        ideal = 1 / (1 / ideal + fmin(lanes / 2 / (double)m->trips.median, 1 - 1 / ideal));
    if (m->memory_cycles)
        ideal = fmin(ideal, cycles_now(m) / m->memory_cycles);
    return m->limit == HL_LIMIT_BRANCH ? MISPREDICTION_FACTOR * ideal : ideal;
}

static bool stores(const HlEvidence *e, HlMachineFactKind kind)
{
    for (const HlMachineFact *fact = NULL; (fact = hl_evidence_machine_fact(e, kind, fact));)
        if (fact->is_store)
            return true;
    return false;
}

/* Long vector code that waits for its own arithmetic, of which half as much is then left. */
static bool fills_wider_vectors(const HlEvidence *e)
{
    const HlMeasurement *m = &e->loop->measurement;
    return e->loop->compiled.ran == HL_RAN_VECTOR && !e->machine->form.gathers &&
           (m->limit == HL_LIMIT_THROUGHPUT || m->limit == HL_LIMIT_DIVIDE) &&
           m->trips.median >= 2 * (uint64_t)LONG_RUN && 2 * m->memory_cycles < m->issue_cycles &&
           hl_evidence_is_narrow_by_default(e);
}

static HlSpeedup by_vectors(const HlEvidence *e, const HlFix *fix, bool widens)
{
    const HlMeasurement *m = &e->loop->measurement;
    if (e->loop->compiled.ran == HL_RAN_VECTOR && widens && hl_evidence_is_baseline(e) &&
        hl_is_barely_bound(m))
        return (HlSpeedup){0.97, 1.45};
    if (widens && hl_evidence_is_baseline(e) && fills_wider_vectors(e))
        return (HlSpeedup){1.1, 2.2};
    if (!e->scalar || e->loop->compiled.ran == HL_RAN_VECTOR)
        return at_most(
            widens && hl_evidence_is_baseline(e) && m->limit != HL_LIMIT_MEMORY ? 2 : SLIGHT_GAIN);
    if (hl_starts_short_walks(e))
        return (HlSpeedup){0.97, 1.7};
    if (hl_vectors_cannot_help(e->loop))
        return at_most(SLIGHT_GAIN);
    /* One vector at most, whose lanes are loaded one by one. */
    if (m->trips.high && (double)m->trips.high <= lanes_of(e, widens) &&
        HL_MACHINE_FACT(e, INDIRECT_ACCESS) && !fix->ends_gathers)
        return at_most(1.05);
    /* All but its sums is vector code already, so only a wait for those can go. */
    if (e->machine->form.kind == HL_FORM_LANES &&
        (m->limit == HL_LIMIT_DIVIDE || (m->chain_cycles && m->issue_cycles > 2 * m->chain_cycles)))
        return at_most(widens ? 2 : 1.1);
    const double lanes = lanes_of(e, widens);
    if (hl_gathers_are_minor(e)) {
        const double part = hl_part_in_gathers(e);
        return up_to(1 / (part + (1 - part) / ideal_for_vectors(e, lanes)));
    }
    /* Whatever the loads cost, they hid behind the sum. */
    if (HL_MACHINE_FACT(e, INDIRECT_ACCESS) && HL_MACHINE_FACT(e, FP_REDUCTION) && !widens &&
        m->limit == HL_LIMIT_LATENCY && m->trips.median >= LONG_RUN &&
        !HL_MACHINE_FACT(e, RECURRENCE))
        return up_to(fmin(without_chain(m), lanes));
    /* Some processors take many cycles for each masked store. */
    if (widens && HL_SOURCE_FACT(e, CONDITIONAL_STORE) && m->limit != HL_LIMIT_BRANCH &&
        !hl_fix_has_part(fix, "select"))
        return at_most(fmin(up_to(ideal_for_vectors(e, lanes)).high, 2.5));
    /* A short body with strided stores has as many of them afterwards. */
    if (stores(e, HL_MACHINE_FACT_STRIDED_ACCESS) && m->issue_cycles && m->issue_cycles < 2 &&
        m->limit == HL_LIMIT_THROUGHPUT && !fix->ends_gathers && !fix->edits_source)
        return at_most(1.5);
    /* Each lane is loaded by itself, and without an instruction for that, inserted too. */
    if (HL_MACHINE_FACT(e, INDIRECT_ACCESS) && !fix->ends_gathers && m->limit != HL_LIMIT_BRANCH)
        return (HlSpeedup){widens || hl_evidence_has_masks(e) ? 0.8 : 0.55,
                           pow(lanes, m->limit == HL_LIMIT_DIVIDE ? 0.9 : 0.4)};
    return up_to(ideal_for_vectors(e, lanes));
}

/* ---- Another order of a nest ---- */

/* A walk across rows becomes one along them, which takes all of each cache line. */
static HlSpeedup by_walking_in_order(const HlEvidence *e, const HlFix *fix, bool reuses)
{
    const HlMeasurement *m = &e->loop->measurement;
    /* What is stored in order now then becomes a sum, or is walked across. */
    if (stores(e, HL_MACHINE_FACT_UNIT_ACCESS) && !stores(e, HL_MACHINE_FACT_STRIDED_ACCESS)) {
        const double ideal = fmax(cycles_now(m) / fmax(m->issue_cycles, ADD_CYCLES), 1);
        /* A swap alone may then lose, and several sums at once gain more. */
        return reuses ? (HlSpeedup){NO_GAIN * cbrt(ideal), 1.7 * ideal}
                      : (HlSpeedup){0.6 * sqrt(ideal), SLIGHT_GAIN * ideal};
    }
    const bool gains_lanes = e->loop->compiled.ran != HL_RAN_VECTOR &&
                             (!hl_evidence_is_very_cheap(e) || fix->flags->len) &&
                             !HL_MACHINE_FACT(e, RECURRENCE);
    const double issue = m->issue_cycles / (gains_lanes ? lanes_of(e, false) : 1);
    const double ideal = fmin(cycles_now(m) / issue, HL_CACHE_LINE / element_size(e));
    /* Beyond the caches, each long stride waits for the page tables too. */
    const uint64_t cached = m->caches.sizes[HL_CACHE_LEVELS - 1];
    const double more = (cached && m->bytes > cached ? 1.7 : 1) * (reuses ? 1.15 : 1);
    return (HlSpeedup){fmax(more * ideal / 3.2, NO_GAIN), more * ideal * (reuses ? 1.8 : 1.3)};
}

static HlSpeedup by_reordering(const HlEvidence *e, const HlFix *fix, bool reuses)
{
    const HlMeasurement *m = &e->loop->measurement;
    const bool is_strided = m->stall == HL_STALL_STRIDE || HL_MACHINE_FACT(e, STRIDED_ACCESS);
    /* The code of a collapsed loop does not show its strides. */
    if (hl_evidence_collapse(e))
        return (HlSpeedup){1.2, HL_CACHE_LINE / element_size(e)};
    if (!m->issue_cycles || (m->limit == HL_LIMIT_MEMORY && !m->memory_cycles))
        return at_most(is_strided ? 4 : 2);
    if (is_strided)
        return by_walking_in_order(e, fix, reuses);
    /* A chain is hidden at best; rows that are used again need not be fetched again. */
    const double reuse = !reuses ? 1 : m->limit == HL_LIMIT_MEMORY ? 1.6 : 1.2;
    return at_most(SLIGHT_GAIN * fmax(without_chain(m), reuse));
}

/* ---- Less scalar work ---- */

/* Only a value that was carried through memory costs more than its instructions. */
static HlSpeedup by_fewer_loads(const HlEvidence *e)
{
    bool is_chained = false;
    if (e->machine_facts)
        HL_EACH_IN (const HlMachineFact, fact, e->machine_facts)
            is_chained |= fact->in_memory;
    return at_most(SLIGHT_GAIN * (is_chained ? without_chain(&e->loop->measurement) : 1));
}

static HlSpeedup by_relief(const HlMeasurement *m)
{
    static const HlSpeedup by_limit[HL_LIMIT_COUNT] = {
        [HL_LIMIT_MEMORY] = {1, 1.7}, [HL_LIMIT_BRANCH] = {2.5, 9}, [HL_LIMIT_SHARING] = {2, 8}};
    /* The samples at the restart are about half of a misprediction's cost. */
    if (m->stall == HL_STALL_MISPREDICTION)
        return m->waiting > 0.5 ? by_limit[HL_LIMIT_BRANCH]
                                : (HlSpeedup){NO_GAIN, 1 / (1 - fmin(2.5 * m->waiting, 0.7))};
    /* A chain that is hardly longer than the other work may be shorter on this processor. */
    if (m->limit == HL_LIMIT_LATENCY || m->limit == HL_LIMIT_DIVIDE)
        return (HlSpeedup){m->chain_cycles ? CLAMP(0.5 * without_chain(m), 1.15, 1.5) : 1.5, 3};
    if (m->limit != HL_LIMIT_KERNEL)
        return by_limit[m->limit];
    return m->stall == HL_STALL_FIRST_TOUCH ? hl_speedup_of_part(m->waiting, 1.5, 7)
                                            : hl_speedup_of_part(m->waiting, 4, 50);
}

static bool is_named(const HlFix *fix, const char *name)
{
    return name && (strstr(fix->callee, name) || strstr(name, fix->callee));
}

static double in_calls_of(const HlLoop *loop, const HlFix *fix, bool with_nested)
{
    uint64_t weight = 0;
    HL_EACH_IN (const HlLoopCallee, callee, loop->time.callees)
        if (!fix->callee || is_named(fix, callee->name) ||
            (with_nested && is_named(fix, callee->through)))
            weight += callee->tally.weight;
    /* The source may call it by another name. */
    return weight ? part_of_cost(loop, weight) : in_calls(loop);
}

/* The callee's work stays, and a part of it may fold or overlap with the loop's. */
static HlSpeedup by_inlining(const HlLoop *loop, const HlFix *fix)
{
    return (HlSpeedup){fix->frees_vectors ? 1.2 : NO_GAIN,
                       fmin(1.5 / fmax(1 - in_calls_of(loop, fix, false), 0.1), 4)};
}

/* While a call runs, the processor gets on with the loop's other work, which then shows. That work
 * may also lose its spills, and become vector code. */
static HlSpeedup by_fewer_calls(const HlEvidence *e, const HlFix *fix, bool is_whole)
{
    /* One block takes as many pages as its pieces did. */
    if (e->loop->measurement.stall == HL_STALL_FIRST_TOUCH)
        return hl_speedup_of_part(in_calls(e->loop), 2, 100);
    if (e->loop->measurement.limit == HL_LIMIT_KERNEL)
        return by_relief(&e->loop->measurement);
    const double part = in_calls_of(e->loop, fix, true);
    const HlSpeedup saved = hl_speedup_of_part(part, 3, 100);
    const double more = is_whole ? 2 * lanes_of(e, false) : fmin(1 + 2 * part, 2);
    return (HlSpeedup){NO_GAIN * saved.low, more * saved.high};
}

static HlSpeedup by_fewer_divisions(const HlEvidence *e, const HlFix *fix)
{
    const HlMeasurement *m = &e->loop->measurement;
    /* A division of integers also kept the loop scalar. */
    if (m->limit == HL_LIMIT_DIVIDE && strstr(fix->id, "no-modulo"))
        return up_to(DIVISION_FACTOR * lanes_of(e, false));
    if (m->limit != HL_LIMIT_DIVIDE)
        return m->may_wait_for_divider ? (HlSpeedup){0.97, 1.7} : at_most(SLIGHT_GAIN);
    const HlSpeedup saved = hl_speedup_of_part(m->waiting, 1.3, DIVISION_FACTOR);
    return (HlSpeedup){NO_GAIN * saved.low, saved.high};
}

static HlSpeedup in_user_mode(const HlEvidence *e, const HlFix *fix, HlEffect effect, bool is_whole)
{
    const HlMeasurement *m = &e->loop->measurement;
    switch (effect) {
    case HL_VECTORIZES: {
        const HlSpeedup vectors = by_vectors(e, fix, false);
        /* At GCC's -O2, an edit alone seldom gives vector code. */
        return is_whole && (fix->flags->len || !hl_evidence_is_very_cheap(e) || !e->is_chosen)
                   ? vectors
                   : (HlSpeedup){fmin(NO_GAIN, vectors.low), vectors.high};
    }
    case HL_WIDENS:
        /* Scalar code gets fused multiply-adds and fewer moves. */
        return is_whole || e->loop->compiled.ran == HL_RAN_VECTOR ? by_vectors(e, fix, true)
                                                                  : at_most(1.4);
    case HL_OPTIMIZES:
        return HL_MACHINE_FACT(e, UNOPTIMIZED) ? (HlSpeedup){2, 7}
               : is_whole                      ? by_vectors(e, fix, false)
                                               : at_most(by_vectors(e, fix, false).high);
    case HL_SAVES_LOADS:
        return m->limit == HL_LIMIT_SHARING ? by_relief(m)
               : is_whole                   ? by_vectors(e, fix, false)
                                            : by_fewer_loads(e);
    case HL_REORDERS:
    case HL_REUSES:
        return by_reordering(e, fix, effect == HL_REUSES);
    case HL_INLINES:
        return by_inlining(e->loop, fix);
    case HL_SAVES_DIVISIONS:
        return by_fewer_divisions(e, fix);
    case HL_SAVES_BRANCHES:
        return m->stall == HL_STALL_MISPREDICTION ? by_relief(m) : (HlSpeedup){0.8, 1.4};
    case HL_COMPARES_WORDS:
        return up_to(fmin((double)m->trips.median / 16 + 2, 5));
    case HL_PREFETCHES:
        return at_most(m->stall == HL_STALL_DEPENDENT ? 1.7 : 1.4);
    case HL_SHORTENS_CHAIN:
        return (HlSpeedup){0.97, SLIGHT_GAIN * CLAMP(without_chain(m), 1.3, 2)};
    case HL_NARROWS:
        return e->loop->compiled.ran == HL_RAN_VECTOR ? (HlSpeedup){1.2, 4} : (HlSpeedup){0.97, 2};
    case HL_SAVES_ARITHMETIC:
        return (HlSpeedup){0.97, 1.8};
    case HL_SCANS:
        return up_to(2);
    default:
        return (HlSpeedup){0};
    }
}

HlSpeedup hl_speedup(const HlEvidence *e, const HlFix *fix, HlEffect effect, bool is_whole)
{
    if (effect == HL_RELIEVES)
        return by_relief(&e->loop->measurement);
    if (effect == HL_SPARES_RUNTIME)
        return hl_evidence_collapse(e) ? (HlSpeedup){1.2, 2 * lanes_of(e, false)}
                                       : (HlSpeedup){2, 50};
    if (effect == HL_SAVES_CALLS || (effect == HL_VECTORIZES && fix->callee && fix->stays_scalar))
        return by_fewer_calls(e, fix, is_whole);
    const HlSpeedup own = in_user_mode(e, fix, effect, is_whole);
    if (!own.high)
        return own;
    /* Page faults cost the same with any code, and so do calls that stay as they are. */
    const bool keeps_calls = effect != HL_INLINES && (effect > HL_SAVES_LOADS || !is_whole);
    const double rest =
        part_of_cost(e->loop, e->loop->time.kernel.weight) + (keeps_calls ? in_calls(e->loop) : 0);
    const HlSpeedup all = hl_speedup_of_part(1 - rest, own.low, own.high);
    return (HlSpeedup){fmin(own.low, all.low), all.high};
}
