#include "correlate/advice/gain.h"

#include <math.h>

#include "ccff/base/collections.h"
#include "correlate/advice/speedup.h"
#include "correlate/input/run_facts.h"

#define LEAST_REST 0.05 /* of the time, as sampling errors add up too */

enum {
    FEW_TRIPS = 4,
    LEAST_SAMPLES = 12,
};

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

static HlEffect effect_of(const char *id)
{
    static const char *const ids[] = {
        [HL_WIDENS] = " march wider-intrinsics ",
        [HL_OPTIMIZES] = " optimize ",
        [HL_REORDERS] = " interchange sweep ",
        [HL_REUSES] = " tile buffer-rows unroll-and-jam ",
        [HL_SAVES_CALLS] =
            (" hoist-call whole-power half-power integer-power compare-inline truncate"
             " truncate-exactly lighter-random "),
        [HL_INLINES] = " direct-call inline lto whole-lto ",
        [HL_SAVES_DIVISIONS] =
            " reciprocal shared-divisor avoid-division no-modulo running-quotient ",
        [HL_SAVES_LOADS] =
            " local-sum local-copy local-update hoist-read unswitch unroll drop-checks ",
        [HL_SHORTENS_CHAIN] = " carry-local local-state local-counter early-reciprocal float-term ",
        [HL_NARROWS] = " float-literals ",
        [HL_SAVES_ARITHMETIC] = " mixed-product complex-range complex-quotient ",
        [HL_SAVES_BRANCHES] = " branch-free filter-first zero-weight local-choice if-convert ",
        [HL_COMPARES_WORDS] = " word-at-a-time ",
        [HL_PREFETCHES] = " prefetch prefetch-stream ",
        [HL_SPARES_RUNTIME] = " uncollapse static-schedule omp-reduction ",
        [HL_SCANS] = " scan split-chain ",
        [HL_RELIEVES] =
            (" no-packing no-vectors keep-in-local layout split-struct reorder-data shorten-chain "
             "use-array"
             " copy-column fuse-passes search-layout several-chains regroup pad-line own-total "
             "reuse-buffer"
             " reserve huge-pages batch-calls "),
        [HL_UNKNOWN_EFFECT] =
            (" leave more-feedback bisect check-caller count-first own-file longer-loop"
             " cheaper-remainder index-range keep-position avoid-copy external-blas inline-matmul "
             "inline-into-caller fewer-calls two-per-pass stop-at-match fewer-regions write-out "
             "relieve-callee unscaled-sum compare-less keep-loop smaller-table pool fewer-waits ")};
    for (HlEffect effect = 0; effect < G_N_ELEMENTS(ids); effect++)
        if (ids[effect] && hl_word_among(id, ids[effect]))
            return effect;
    return HL_VECTORIZES;
}

bool hl_fix_saves_scalar_work(const HlFix *fix)
{
    g_auto(GStrv) ids = g_strsplit(fix->id, "+", -1);
    for (char **id = ids; *id; id++)
        if (effect_of(*id) != HL_SAVES_LOADS)
            return false;
    return fix->edits->len;
}

bool hl_fix_only_reorders(const HlFix *fix)
{
    return effect_of(fix->id) == HL_REORDERS || effect_of(fix->id) == HL_REUSES;
}

bool hl_fix_inlines(const HlFix *fix)
{
    return fix->partner || effect_of(fix->id) == HL_INLINES;
}

bool hl_fix_needs_vectors(const HlFix *fix)
{
    if (fix->gains_alone || fix->replaces_loop)
        return false;
    g_auto(GStrv) ids = g_strsplit(fix->id, "+", -1);
    for (char **id = ids; *id; id++)
        if (effect_of(*id) > HL_SAVES_LOADS && !(id > ids && g_str_equal(*id, "own-file")))
            return false;
    return true;
}

/* Advice lifts all the blockers, or says that it does not. A trial may be of any one part. */
static bool is_whole(const HlEvidence *e, const HlFix *fix)
{
    if (fix->stays_scalar || !e->is_chosen)
        return !fix->stays_scalar;
    HL_EACH_IN (const HlHint, hint, e->loop->diagnosis.hints)
        if (g_str_equal(hint->id, fix->id))
            return true;
    return false;
}

/* Of fixes that are made together, the strongest decides. */
static HlSpeedup speedup_of_fix(const HlEvidence *e, const HlFix *fix)
{
    /* Beside a search, the time is mostly that of its mispredicted end, which stays. */
    if (g_str_equal(fix->id, "split-loop") && hl_evidence_holds_uncounted_loop(e))
        return (HlSpeedup){0};
    if (hl_fix_is_long_relayout(fix))
        return (HlSpeedup){0};
    /* What takes the place of the work that is spared costs something too. */
    if (fix->saves)
        return hl_speedup_of_part(fix->saves, fix->saves < 0.9 ? 1.5 : 3, 50);
    g_auto(GStrv) ids = g_strsplit(fix->id, "+", -1);
    HlSpeedup best = {0};
    for (char **id = ids; *id; id++) {
        const HlSpeedup own = hl_speedup(e, fix, effect_of(*id), is_whole(e, fix));
        best = own.low * own.high > best.low * best.high ? own : best;
    }
    return best;
}

/* Another order of a nest may be as good for the other loops in it. */
static HlTally most_changed(const HlLoop *loop, const HlFix *fix)
{
    const HlEffect effect = effect_of(fix->id);
    const HlTally own = hl_loop_cost(loop);
    const bool changes_nest =
        effect == HL_REORDERS || effect == HL_REUSES
            ? loop->measurement.stall == HL_STALL_STRIDE
            : g_str_equal(fix->id, "fixed-count") && loop->source && !loop->source->has_inner;
    return changes_nest && loop->parent && loop->parent->time.total.weight > own.weight
               ? loop->parent->time.total
               : own;
}

/* Less or more by twice its sampling error. */
static double share_bound(const HlEvidence *e, HlTally tally, int sign)
{
    const double share = hl_share(e->analysis, tally);
    return fmin(share * (1 + 2 * sign * sqrt(fmax(1 - share, 0) / (double)tally.samples)), 1);
}

static HlGain for_program(const HlEvidence *e, const HlFix *fix, HlSpeedup own)
{
    const double least = share_bound(e, hl_loop_cost(e->loop), own.low < 1 ? 1 : -1),
                 most = share_bound(e, most_changed(e->loop, fix), 1);
    return (HlGain){floor(100 * hl_speedup_of_part(least, own.low, own.high).low) / 100,
                    ceil(100 * hl_speedup_of_part(most, own.low, own.high).high) / 100};
}

void hl_estimate_gains(const HlEvidence *e, const GPtrArray *fixes)
{
    if (!e->loop->measurement.has_registers || hl_loop_cost(e->loop).samples < LEAST_SAMPLES)
        return;
    HL_EACH (HlFix, fix, fixes) {
        const HlSpeedup own = speedup_of_fix(e, fix);
        fix->gain = own.high ? for_program(e, fix, own) : own;
        fix->merit = own.high ? hl_speedup_of_part(1.0 / 3, own.low, own.high) : own;
    }
}

/* A flag changes every loop of its file that is told to add it. */
static char *key_of(const HlLoop *loop, const HlHint *hint)
{
    if (hint->is_shared)
        return g_strdup(hint->text);
    if (hl_hint_is_flag(hint))
        return g_strdup_printf("%p %s", (const void *)loop->site.file, hint->text);
    return g_strdup_printf("%p %u %p %u %s", (const void *)loop->site.file, loop->site.line,
                           (const void *)loop->user_call.site.file, loop->user_call.site.line,
                           hint->text);
}

static bool has_hint_like(const HlLoop *loop, const char *key)
{
    HL_EACH_IN (const HlHint, hint, loop->diagnosis.hints) {
        g_autofree char *own = key_of(loop, hint);
        if (hint->gain.high && g_str_equal(own, key))
            return true;
    }
    return false;
}

/* The most of the program's time that regrouping saves in the file's other sums, whatever they are
 * told to do. */
static double saved_in_other_sums(const HlAnalysis *analysis, const HlLoop *loop, const char *key)
{
    enum {
        CHAINS = 3
    };
    double saved = 0;
    HL_EACH (const HlLoop, other, analysis->loops) {
        if (other->unit != loop->unit || other->measurement.limit != HL_LIMIT_LATENCY)
            continue;
        bool sums = false, recurs = false;
        HL_EACH_IN (const HlBlockerNote, blocker, other->diagnosis.blockers) {
            sums |= blocker->cause == HL_CAUSE_FP_REDUCTION;
            recurs |= blocker->cause == HL_CAUSE_RECURRENCE;
        }
        if (sums && !recurs && !has_hint_like(other, key))
            saved += hl_share(analysis, other->time.self) * (1 - 1.0 / CHAINS);
    }
    return saved;
}

void hl_gains_add_up(const HlAnalysis *analysis)
{
    /* The least and the most of the program's time that a fix saves. */
    g_autoptr(GHashTable) savings = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    for (int pass = 0; pass < 2; pass++)
        HL_EACH (const HlLoop, loop, analysis->loops)
            HL_EACH_IN (HlHint, hint, loop->diagnosis.hints) {
                if (!hint->gain.high)
                    continue;
                g_autofree char *key = key_of(loop, hint);
                HlGain *saved = g_hash_table_lookup(savings, key);
                if (!saved) {
                    saved = g_new0(HlGain, 1);
                    if (hint->flags && strstr(hint->flags, "-fassociative-math"))
                        saved->high = saved_in_other_sums(analysis, loop, key);
                    g_hash_table_insert(savings, g_steal_pointer(&key), saved);
                }
                if (!pass)
                    *saved = (HlGain){saved->low + 1 - 1 / hint->gain.low,
                                      saved->high + 1 - 1 / hint->gain.high};
                else if (saved->high > 1 - 1 / hint->gain.high + 1e-9)
                    hint->gain = (HlGain){floor(100 / fmax(1 - saved->low, LEAST_REST)) / 100,
                                          ceil(100 / fmax(1 - saved->high, LEAST_REST)) / 100};
            }
}
