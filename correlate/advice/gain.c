#include "correlate/advice/gain.h"

#include <math.h>

#include "ccff/base/collections.h"
#include "correlate/advice/execution.h"
#include "correlate/input/run_facts.h"

enum {
    FEW_TRIPS = 4,
    LEAST_SAMPLES = 12,
    CALL_LANES = 3, /* the gain of a vector math function, which does more work for each lane */
};

/* Of the loop's own speed. */
typedef HlGain Speedup;

static bool is_brief(const HlLoop *loop)
{
    const HlTrips trips = loop->measurement.trips;
    return trips.median && trips.median < FEW_TRIPS && trips.high < 2 * FEW_TRIPS;
}

bool hl_vectors_cannot_help(const HlLoop *loop)
{
    const HlLimit limit = loop->measurement.limit;
    return limit == HL_LIMIT_MEMORY || limit == HL_LIMIT_SHARING || limit == HL_LIMIT_KERNEL ||
           is_brief(loop);
}

/* How a kind of fix makes a loop faster. */
typedef enum {
    VECTORIZES,
    WIDENS,
    OPTIMIZES,
    REORDERS, /* so that memory is walked in order, or chains run side by side */
    REUSES,   /* what is in registers or in the cache */
    SAVES_CALLS,
    SAVES_DIVISIONS,
    SAVES_LOADS,
    SAVES_BRANCHES,
    COMPARES_WORDS,
    PREFETCHES,
    SCANS,
    RELIEVES, /* the loop's limit, in a way that is left to the user */
    UNKNOWN,
} Effect;

static Effect effect_of(const char *id)
{
    static const char *const ids[] = {
        [WIDENS] = " march ",
        [REORDERS] = " interchange ",
        [REUSES] = " tile unroll-and-jam ",
        [SAVES_CALLS] = " hoist-call whole-power truncate truncate-exactly direct-call inline lto ",
        [SAVES_DIVISIONS] = " reciprocal avoid-division no-modulo ",
        [SAVES_LOADS] = " local-sum local-copy local-update hoist-read unswitch ",
        [SAVES_BRANCHES] = " branch-free filter-first zero-weight ",
        [COMPARES_WORDS] = " word-at-a-time ",
        [PREFETCHES] = " prefetch ",
        [SCANS] = " scan ",
        [RELIEVES] =
            (" no-packing keep-in-local layout split-struct reorder-data shorten-chain use-array"
             " fuse-passes search-layout several-chains pad-line own-total reuse-buffer huge-pages"
             " batch-calls "),
        [UNKNOWN] = (" leave more-feedback bisect check-caller count-first own-file longer-loop "
                     "avoid-copy external-blas"
                     " inline-into-caller ")};
    for (Effect effect = 0; effect < G_N_ELEMENTS(ids); effect++)
        if (ids[effect] && hl_word_among(id, ids[effect]))
            return effect;
    return VECTORIZES;
}

bool hl_fix_saves_scalar_work(const HlFix *fix)
{
    g_auto(GStrv) ids = g_strsplit(fix->id, "+", -1);
    for (char **id = ids; *id; id++)
        if (effect_of(*id) != SAVES_LOADS)
            return false;
    return fix->edits->len;
}

bool hl_fix_needs_vectors(const HlFix *fix)
{
    if (fix->gains_alone || fix->replaces_loop)
        return false;
    g_auto(GStrv) ids = g_strsplit(fix->id, "+", -1);
    for (char **id = ids; *id; id++)
        if (effect_of(*id) > WIDENS && effect_of(*id) != SAVES_LOADS)
            return false;
    return true;
}

static Speedup around(double speedup, double spread)
{
    return (Speedup){fmax(speedup / spread, 0.95), fmax(speedup * spread, 1.1)};
}

/* Where a part of the time runs `low` to `high` times as fast. */
static Speedup of_part(double part, double low, double high)
{
    return (Speedup){1 / (1 - part + part / low), 1 / (1 - part + part / high)};
}

static double lanes_of(const HlEvidence *e, bool widens)
{
    uint32_t widest = 0;
    HL_EACH_IN (const HlMachineFact, fact, e->machine_facts)
        if (fact->kind >= HL_MACHINE_FACT_UNIT_ACCESS &&
            fact->kind <= HL_MACHINE_FACT_INDIRECT_ACCESS)
            widest = MAX(widest, MIN(fact->size, sizeof(double)));
    /* Narrow data is mostly widened for its arithmetic. */
    return ((widens && hl_evidence_is_baseline(e)) || hl_evidence_has_avx(e) ? 32.0 : 16.0) /
           (double)MAX(widest ?: sizeof(double), 2);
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

static double in_calls(const HlLoop *loop)
{
    return (double)(loop->time.own.weight - loop->time.self.weight) /
           (double)MAX(hl_loop_cost(loop).weight, 1);
}

static Speedup by_vectors(const HlEvidence *e, bool widens)
{
    const HlMeasurement *m = &e->loop->measurement;
    if (!e->scalar || e->loop->compiled.ran == HL_RAN_VECTOR)
        return widens && hl_evidence_is_baseline(e) && m->limit != HL_LIMIT_MEMORY
                   ? around(1.45, 1.25)
                   : around(1, 1.05);
    if (hl_vectors_cannot_help(e->loop))
        return around(1.05, 1.1);
    const double lanes = lanes_of(e, widens);
    const bool gathers = HL_MACHINE_FACT(e, INDIRECT_ACCESS) || HL_MACHINE_FACT(e, STRIDED_ACCESS);
    double speedup =
        pow(lanes, gathers                                                       ? 0.35
                   : m->limit == HL_LIMIT_LATENCY || m->limit == HL_LIMIT_DIVIDE ? 0.9
                                                                                 : 0.75);
    if (m->limit == HL_LIMIT_BRANCH)
        speedup *= 3;
    else if (HL_MACHINE_FACT(e, BRANCH))
        speedup *= part_that_runs(e);
    if (in_calls(e->loop) > 0.3)
        speedup = fmin(speedup, CALL_LANES);
    if (m->trips.median)
        speedup = 1 / (1 / speedup + fmin(lanes / 2 / (double)m->trips.median, 1 - 1 / speedup));
    if (m->memory_cycles)
        speedup =
            fmin(speedup, fmax(fmax(m->chain_cycles, m->issue_cycles) / m->memory_cycles, 1.2));
    return around(speedup, 1.35);
}

static Speedup by_reordering(const HlEvidence *e)
{
    const HlMeasurement *m = &e->loop->measurement;
    const double lanes = hl_evidence_has_avx(e) ? 1 : 0.7;
    if (m->limit == HL_LIMIT_MEMORY)
        return around(lanes * (m->stall == HL_STALL_STRIDE ? 8 : 2), 2);
    return around(lanes * (m->limit == HL_LIMIT_THROUGHPUT ? 2 : 4), 1.7);
}

static Speedup by_relief(const HlMeasurement *m)
{
    static const Speedup by_limit[HL_LIMIT_COUNT] = {[HL_LIMIT_MEMORY] = {1, 1.7},
                                                     [HL_LIMIT_LATENCY] = {1.6, 2.8},
                                                     [HL_LIMIT_BRANCH] = {2.5, 6},
                                                     [HL_LIMIT_SHARING] = {2, 8}};
    /* The samples at the restart are about half of a misprediction's cost. */
    if (m->stall == HL_STALL_MISPREDICTION)
        return m->waiting > 0.5 ? by_limit[HL_LIMIT_BRANCH]
                                : (Speedup){1, 1 / (1 - fmin(2.5 * m->waiting, 0.7))};
    if (m->limit != HL_LIMIT_KERNEL)
        return by_limit[m->limit];
    return m->stall == HL_STALL_FIRST_TOUCH ? of_part(m->waiting, 1.5, 5)
                                            : of_part(m->waiting, 4, 50);
}

static double in_calls_of(const HlLoop *loop, const HlFix *fix)
{
    uint64_t weight = 0;
    HL_EACH_IN (const HlLoopCallee, callee, loop->time.callees)
        if (!fix->callee || strstr(fix->callee, callee->name) || strstr(callee->name, fix->callee))
            weight += callee->tally.weight;
    return (double)weight / (double)MAX(hl_loop_cost(loop).weight, 1);
}

static Speedup speedup_of(const HlEvidence *e, const HlFix *fix, Effect effect)
{
    const HlMeasurement *m = &e->loop->measurement;
    const double trips = (double)m->trips.median;
    switch (effect) {
    case VECTORIZES:
    case WIDENS:
        return by_vectors(e, effect == WIDENS);
    case OPTIMIZES:
        return around(4, 1.8);
    case REORDERS:
        return by_reordering(e);
    case REUSES:
        return m->stall == HL_STALL_STRIDE
                   ? around(3.5, 2)
                   : around(m->limit == HL_LIMIT_THROUGHPUT ? 1.1 : 1.6, 1.5);
    case SAVES_CALLS:
        return m->limit == HL_LIMIT_KERNEL       ? by_relief(m)
               : in_calls_of(e->loop, fix) < 0.1 ? around(1.1, 1.15)
                                                 : of_part(in_calls_of(e->loop, fix), 3, 50);
    case SAVES_DIVISIONS:
        return m->limit == HL_LIMIT_DIVIDE ? of_part(m->waiting, 1.3, 4) : around(1.08, 1.12);
    case SAVES_LOADS:
        return m->limit == HL_LIMIT_SHARING ? by_relief(m) : by_vectors(e, false);
    case SAVES_BRANCHES:
        return m->stall == HL_STALL_MISPREDICTION ? by_relief(m) : around(m->limit ? 1 : 1.15, 1.2);
    case COMPARES_WORDS:
        return trips ? around(fmin(trips / 16 + 2, 5), 1.5) : (Speedup){0};
    case PREFETCHES:
        return m->stall == HL_STALL_DEPENDENT ? around(1.3, 1.3) : around(1.15, 1.2);
    case SCANS:
        return around(2, 1.3);
    case RELIEVES:
        return by_relief(m);
    default:
        return (Speedup){0};
    }
}

/* Of fixes that are made together, the strongest decides. */
static Speedup speedup_of_fix(const HlEvidence *e, const HlFix *fix)
{
    g_auto(GStrv) ids = g_strsplit(fix->id, "+", -1);
    Speedup best = {0};
    for (char **id = ids; *id; id++) {
        const bool optimizes = g_str_equal(*id, "optimize") && HL_MACHINE_FACT(e, UNOPTIMIZED);
        const Speedup own = speedup_of(e, fix, optimizes ? OPTIMIZES : effect_of(*id));
        best = own.low * own.high > best.low * best.high ? own : best;
    }
    return best;
}

void hl_estimate_gains(const HlEvidence *e, const GPtrArray *fixes)
{
    const HlTally cost = hl_loop_cost(e->loop);
    if (!e->loop->measurement.has_registers || cost.samples < LEAST_SAMPLES)
        return;
    const double share = hl_share(e->analysis, cost);
    HL_EACH (HlFix, fix, fixes) {
        const Speedup own = fix->stays_scalar ? around(1.05, 1.08) : speedup_of_fix(e, fix);
        const HlGain gain = own.high ? of_part(share, own.low, own.high) : (HlGain){0};
        fix->gain = (HlGain){floor(100 * gain.low) / 100, ceil(100 * gain.high) / 100};
    }
}
