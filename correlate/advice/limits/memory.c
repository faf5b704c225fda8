/* Whether a loop waits for cache misses, or for more bytes than arrive. */
#include <math.h>

#include "correlate/advice/limits/judge.h"

/* Bytes a cycle that one core gets from the second and third cache, and from memory. */
static const double supply[] = {32, 14, 4.5};

/* Parts of a loop's samples. */
#define WAITS_SURELY 0.6
#define AT_STREAMS 0.3

enum {
    FAR_STRIDE = 512, /* bytes, from which the hardware hardly prefetches */
    SMALL_PART = 32,
    DEEPEST_CLAMP = 5,
    LONG_RUN = 128,  /* iterations, whose chain no longer overlaps with those of other entries */
    LONG_CHAIN = 16, /* cycles */
};

/* 0 for the nearest cache, up to HL_CACHE_LEVELS for memory. Sizes that are not known are taken to
 * be typical. */
static unsigned level_for(const HlJudge *judge, double bytes)
{
    static const uint64_t typical[] = {32 << 10, 1 << 20, 32 << 20};
    unsigned level = 0;
    while (level < HL_CACHE_LEVELS &&
           bytes > 1.25 * (double)(judge->m->caches.sizes[level] ?: typical[level]))
        level++;
    return level;
}

static bool shifts_right(const HlJudge *judge, const HlDatum *value)
{
    HlOperations operations;
    hl_code_operations(judge->code, value->instruction, &operations);
    return operations.count && operations.list[0].op == HL_OP_SHIFT_RIGHT;
}

/* Whether a value keeps near its last, as a counter does that is clamped or divided. */
static bool moves_little(const HlJudge *judge, const HlDatum *value, unsigned depth)
{
    if (value->evolution <= HL_EVOLUTION_AFFINE)
        return !value->evolution || (value->step && ABS(value->step) <= HL_CACHE_LINE);
    const bool keeps_near = value->op == HL_OP_LINEAR || value->op == HL_OP_SELECT ||
                            value->op == HL_OP_MIN || value->op == HL_OP_MAX ||
                            (value->op == HL_OP_OTHER && shifts_right(judge, value));
    if (value->evolution > HL_EVOLUTION_IRREGULAR || !keeps_near || depth > DEEPEST_CLAMP)
        return false;
    for (uint32_t i = 0; i < value->count - (value->op == HL_OP_SELECT); i++)
        if (!moves_little(judge, value->in[i], depth + 1) ||
            (value->in[i]->evolution && ABS(value->factor[i]) > HL_CACHE_LINE))
            return false;
    return true;
}

static bool is_irregular(const HlJudge *judge, const HlMachineAccess *access)
{
    /* The subscripts of a collapsed loop only look so, and its loads wait for their arithmetic. */
    const HlEvidence *e = judge->hot->e;
    if (hl_evidence_collapse(e) && !HL_SOURCE_FACT(e, INDIRECT) && !HL_SOURCE_FACT(e, STRIDED))
        return false;
    return access->use->address->evolution > HL_EVOLUTION_AFFINE && !judge->is_regular &&
           !moves_little(judge, access->use->address, 0);
}

/* The bytes over which an address ranges within one entry; infinite unless masks or narrow loads
 * bound all of it that changes. */
static double reach_of(const HlDatum *value)
{
    if (!value->evolution)
        return 0;
    if (value->op == HL_OP_LOAD && value->size == 1)
        return UINT8_MAX;
    double reach = value->op == HL_OP_LINEAR ? 0 : INFINITY;
    for (uint32_t i = 0; i < value->count; i++)
        if (value->op == HL_OP_LINEAR)
            reach += fabs((double)value->factor[i]) * reach_of(value->in[i]);
        else if (value->op == HL_OP_AND && hl_datum_is_constant(value->in[i]) &&
                 value->in[i]->offset >= 0)
            reach = (double)value->in[i]->offset;
    return reach;
}

typedef struct {
    double share, most;
    const HlMachineAccess *access; /* that has the most */
} Waits;

static void add_wait(const HlJudge *judge, Waits *waits, const HlMachineAccess *access)
{
    if (waits->access && waits->access->use->instruction == access->use->instruction)
        return;
    const double share = hl_judge_share_after(judge, access->use->instruction);
    waits->share += share;
    if (share > waits->most || !waits->access)
        *waits = (Waits){waits->share, share, access};
}

/* Whether the address of the next pass needs what this access loads, or a branch on that. */
static bool feeds_itself(const HlJudge *judge, const HlMachineAccess *access)
{
    HL_EACH (const HlDatum, carried, judge->hot->pass->carried)
        if (carried->evolution >= HL_EVOLUTION_STEPPED &&
            (access->use->address->needs & carried->bit) &&
            hl_dataflow_cycle(judge->hot->pass, carried_at) &&
            hl_datum_uses(&judge->hot->pass->values, carried->next, access->use->value))
            return true;
    return false;
}

/* As the walk along a row that ends in a mark, where nothing gives the count. */
static bool may_be_short(const HlJudge *judge, const HlMachineAccess *access)
{
    const HlEvidence *e = judge->hot->e;
    return access->step && HL_MACHINE_FACT(e, DATA_EXIT) && !HL_MACHINE_FACT(e, COUNTED_EXIT) &&
           judge->hot->version->loop->parent && HL_MACHINE_FACT(e, INDIRECT_ACCESS);
}

/* What is said to wait for one access is only that of its line. */
static double share_on_line(const HlJudge *judge, const HlMachineAccess *one)
{
    double share = 0;
    uint32_t last = UINT32_MAX;
    HL_EACH_IN (const HlMachineAccess, access, judge->hot->accesses)
        if (access->site.line == one->site.line && access->use->instruction != last)
            share += hl_judge_share_after(judge, last = access->use->instruction);
    return share;
}

static bool chain_dominates(const HlJudge *judge)
{
    return judge->cost.chain >= 1.4 * judge->cost.issue;
}

/* The samples after an addition from memory may as well be a wait for the sum. */
static bool adds_to_chain(const HlJudge *judge, const HlMachineAccess *access)
{
    HlOperations operations;
    hl_code_operations(judge->code, access->use->instruction, &operations);
    return chain_dominates(judge) && operations.count &&
           (operations.list[0].op == HL_OP_FP_ADD || operations.list[0].op == HL_OP_FP_SUB);
}

/* A regular walk that the loops around it repeat finds its data where it left it. */
static bool is_beyond_l2(const HlJudge *judge, const HlMachineAccess *access)
{
    const double span = (double)access->figures->span,
                 repeated = (double)access->reused_after * fabs((double)access->step);
    return level_for(judge, repeated ? fmin(span, repeated) : span) >= 2;
}

bool hl_judge_cache_misses(HlJudge *judge)
{
    Waits far = {0}, unplaced = {0}, starts = {0};
    HL_EACH_IN (const HlMachineAccess, access, judge->hot->accesses) {
        const bool is_far = is_beyond_l2(judge, access);
        /* The first pass of each short walk misses, though its steps are regular. */
        const uint64_t walk = judge->hot->figures->passes.median * (uint64_t)ABS(access->step);
        const bool is_short = is_far && walk && walk < HL_SHORT_WALK / 4 &&
                              level_for(judge, (double)access->figures->span) == HL_CACHE_LEVELS;
        /* A step that changes from one entry to the next may well be a long one. */
        judge->is_in_doubt |=
            is_far && !access->step &&
            (judge->is_regular || access->use->address->evolution == HL_EVOLUTION_AFFINE);
        if (is_far && is_irregular(judge, access) && adds_to_chain(judge, access) &&
            judge->m->trips.median >= LONG_RUN &&
            level_for(judge, (double)access->figures->span) < HL_CACHE_LEVELS)
            judge->is_in_doubt = true;
        else if (is_irregular(judge, access) &&
                 (is_far ||
                  (!access->figures->span && level_for(judge, reach_of(access->use->address)))))
            add_wait(judge, is_far ? &far : &unplaced, access);
        else if (is_short && !access->use->is_store)
            add_wait(judge, &far, access);
        else if (is_far && (walk ? walk < HL_SHORT_WALK : may_be_short(judge, access)) &&
                 !access->use->is_store && !adds_to_chain(judge, access))
            add_wait(judge, &starts, access);
    }
    /* A walk that is a little longer ends before the hardware's prefetching has caught up. */
    judge->is_in_doubt |= starts.share >= HL_WAITS;
    const Waits *waits = far.share >= HL_WAITS || far.share + unplaced.share >= WAITS_SURELY + 0.15
                             ? far.share >= HL_WAITS / 2 ? &far : &unplaced
                             : NULL;
    judge->is_in_doubt |= far.share >= HL_WAITS_SOMEWHAT || unplaced.share >= HL_WAITS;
    if (!waits && far.access && far.most >= HL_WAITS_SOMEWHAT)
        hl_judge_blame(judge, HL_LIMIT_UNKNOWN, HL_STALL_SCATTERED, far.access->use->instruction,
                       far.most);
    else if (!waits && starts.access && starts.share >= HL_WAITS)
        hl_judge_blame(judge, HL_LIMIT_UNKNOWN, HL_STALL_SCATTERED, starts.access->use->instruction,
                       starts.share);
    if (!waits || !waits->access)
        return false;
    /* What was not placed is more than all that was. */
    judge->m->bytes = waits == &unplaced ? 0 : judge->m->bytes;
    hl_judge_blame(judge, HL_LIMIT_MEMORY,
                   feeds_itself(judge, waits->access) ? HL_STALL_DEPENDENT : HL_STALL_SCATTERED,
                   waits->access->use->instruction, share_on_line(judge, waits->access));
    return true;
}

static unsigned lines_of_group(const HlJudge *judge, const HlMachineAccess *leader)
{
    int64_t last = leader->use->offset;
    unsigned lines = 1;
    HL_EACH_IN (const HlMachineAccess, access, judge->hot->accesses)
        if (access->figures == leader->figures && access->use->base == leader->use->base &&
            (uint64_t)hl_wrapping_sum(access->use->offset, -1, last - HL_CACHE_LINE + 1) >=
                2 * HL_CACHE_LINE - 1) {
            last = access->use->offset;
            lines++;
        }
    return lines;
}

static double bytes_per_pass(const HlJudge *judge, const HlMachineAccess *access)
{
    return access->leads && !access->figures->follows
               ? fmin(fabs((double)access->step), HL_CACHE_LINE * lines_of_group(judge, access))
               : 0;
}

/* The cycles that the caches and memory need to bring one pass's data. `by_distance` gets the
 * accesses within L2 and beyond it, and `strided` those of the latter with a long step. */
static double transfer_cycles(const HlJudge *judge, Waits by_distance[2], Waits *strided,
                              bool *is_short)
{
    const uint64_t whole = judge->hot->figures->span;
    const double passes = (double)judge->hot->figures->passes.median;
    double all = 0, bytes = 0, cycles = 0;
    HL_EACH_IN (const HlMachineAccess, access, judge->hot->accesses)
        all += bytes_per_pass(judge, access);
    HL_EACH_IN (const HlMachineAccess, access, judge->hot->accesses) {
        const double step = fabs((double)access->step);
        /* A small array beside large ones stays in its cache. */
        const uint64_t span = access->figures->span;
        double between = (double)(span < whole / SMALL_PART ? span : whole);
        /* A long stride uses few of a cache's sets and pages, so less of it stays. */
        if (access->reused_after && step < FAR_STRIDE)
            between = fmin(between, all * (double)access->reused_after);
        const unsigned level = level_for(judge, between);
        if (step)
            add_wait(judge, &by_distance[level >= 2], access);
        if (!step || !level)
            continue;
        if (level >= 2 && step / MAX(judge->hot->iterations, 1) >= FAR_STRIDE)
            add_wait(judge, strided, access);
        const double own = bytes_per_pass(judge, access);
        bytes += own;
        cycles += own / supply[level - 1];
    }
    *is_short = passes && bytes * passes < HL_SHORT_WALK;
    return cycles;
}

static bool has_only_far_strides(const HlHotVersion *hot)
{
    HL_EACH_IN (const HlMachineAccess, access, hot->accesses)
        if (ABS(access->step) / MAX(hot->iterations, 1) < FAR_STRIDE)
            return false;
    return true;
}

bool hl_judge_traffic(HlJudge *judge)
{
    Waits by_distance[2] = {0}, strided = {0};
    bool is_short;
    const double transfer = transfer_cycles(judge, by_distance, &strided, &is_short);
    const Waits near = by_distance[0], far = by_distance[1];
    /* Data that spreads widely over the run may be in a cache whenever it is used. The loop then
     * waits more for its other data, or for its chain. */
    if (far.access && far.share < AT_STREAMS &&
        (near.share > far.share || chain_dominates(judge))) {
        judge->is_in_doubt |= transfer > judge->busy && far.share > AT_STREAMS / 3;
        return false;
    }
    const unsigned level = level_for(judge, (double)judge->hot->figures->span);
    judge->m->memory_cycles = is_short ? 0 : transfer / MAX(judge->hot->iterations, 1);
    /* Loads whose addresses are known early hide behind a long chain, if a cache has the data. */
    if (level == 2 && chain_dominates(judge) && judge->cost.chain >= LONG_CHAIN &&
        judge->cost.chain > transfer)
        return false;
    const bool is_starved = transfer >= (level == 2 ? 1.6 : 1.2) * judge->busy;
    if (strided.access && level >= 2 && !is_short &&
        (strided.share >= HL_WAITS || transfer > 2 * judge->busy ||
         (is_starved && has_only_far_strides(judge->hot)))) {
        hl_judge_blame(judge, HL_LIMIT_MEMORY, HL_STALL_STRIDE, strided.access->use->instruction,
                       strided.share);
        return true;
    }
    judge->is_in_doubt |=
        transfer > (level >= 2 ? 0.7 : 1.5) * judge->busy || (strided.access && level >= 2);
    if (level < 2 || is_short || !is_starved)
        return false;
    judge->m->limit = HL_LIMIT_MEMORY;
    judge->m->stall = HL_STALL_STREAM;
    return true;
}

/* Each step of a walk along links takes as long as the cache that holds them. */
double hl_judge_chase_cycles(const HlJudge *judge)
{
    static const double latency[HL_CACHE_LEVELS + 1] = {5, 14, 40, 40};
    double cycles = 0;
    HL_EACH_IN (const HlMachineAccess, access, judge->hot->accesses)
        if (!access->use->is_store && HL_MACHINE_FACT(judge->hot->e, POINTER_CHASE) &&
            feeds_itself(judge, access))
            cycles = fmax(cycles, latency[level_for(judge, (double)access->figures->span)]);
    return cycles;
}

/* A walk's first test is made before its loop, and is the one that misses the cache. */
void hl_judge_first_miss(const HlJudge *judge)
{
    const HlEvidence *e = judge->hot->e;
    HL_EACH_IN (const HlStep, step, e->machine->steps) {
        const double share = (double)step->tally.samples / (double)e->loop->time.self.samples;
        if (step->part != HL_PART_SETUP || share < HL_WAITS_SOMEWHAT ||
            step->index == hl_code_instruction(judge->code, step->index)->block->first ||
            !hl_judge_reads_memory(judge, step->index - 1))
            continue;
        const HlSite site =
            hl_evidence_site(e, NULL, &(HlMachineFact){.instruction = step->index - 1});
        HL_EACH_IN (const HlMachineAccess, access, judge->hot->accesses)
            if (!access->use->is_store && access->site.line == site.line &&
                level_for(judge, (double)access->figures->span) == HL_CACHE_LEVELS) {
                hl_judge_blame(judge, HL_LIMIT_UNKNOWN, HL_STALL_SCATTERED,
                               access->use->instruction, share);
                return;
            }
    }
}
