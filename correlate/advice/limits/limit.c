/* What limits a loop. A timer's sample falls on the instruction after the one that the processor
 * was waiting to retire; a model of one pass says what that can and cannot mean. */
#include <math.h>

#include "correlate/advice/execution.h"
#include "correlate/advice/limits/hot_version.h"
#include "correlate/machine/cost.h"
#include "correlate/source/patterns/patterns.h"

/* Bytes a cycle that one core gets from the second and third cache, and from memory. */
static const double supply[] = {32, 14, 4.5};

/* Parts of a loop's samples. */
#define SHARED 0.25
#define WAITS 0.4
#define WAITS_SURELY 0.6
#define WAITS_SOMEWHAT 0.2
#define MISPREDICTS 0.3
#define JUMP_SHARE 0.12

enum {
    FAR_STRIDE = 512,  /* bytes, from which the hardware hardly prefetches */
    SHORT_WALK = 1024, /* bytes for each entry, as in a tile, which may well be in the cache */
    SMALL_PART = 32,
    DEEPEST_CLAMP = 5,
    LEAST_RESTARTS = 5,
    LONG_CHAIN = 16,       /* cycles */
    OVERLAPPED_TRIPS = 12, /* so few that the chains of several entries run side by side */
};

typedef struct {
    const HlHotVersion *hot;
    HlMeasurement *m;
    const HlCode *code;
    uint64_t *samples; /* for each instruction of the function */
    double all;        /* in the loop's own blocks */
    HlPassCost cost;
    double busy; /* cycles for each pass without any wait for memory */
    bool is_in_doubt;
    bool is_regular;  /* by the source */
    bool spans_paths; /* the samples are those of all the machine loops that one body became */
} Judge;

static uint64_t samples_in(const Judge *judge, const HlBlock *block)
{
    uint64_t sum = 0;
    for (uint32_t i = block->first; i < block->end; i++)
        sum += judge->samples[i];
    return sum;
}

/* The way through the loop that has the most samples, without blocks that few passes run. */
static GPtrArray *usual_path(const Judge *judge)
{
    const HlCodeLoop *loop = judge->hot->version->loop;
    const double least = judge->all / loop->size / 4;
    g_autofree double *ahead = g_new0(double, judge->code->blocks->len);
    g_autofree const HlBlock **next = g_new0(const HlBlock *, judge->code->blocks->len);
    for (guint i = loop->blocks->len; i-- > 0;) {
        const HlBlock *block = loop->blocks->pdata[i];
        double best = g_ptr_array_find(loop->latches, block, NULL) ? 0 : -INFINITY;
        HL_EACH (const HlBlock, other, block->successors)
            if (hl_code_loop_holds(loop, other) && other->order > block->order &&
                ahead[other->index] > best) {
                best = ahead[other->index];
                next[block->index] = other;
            }
        ahead[block->index] =
            best + (double)samples_in(judge, block) - least * (block->end - block->first);
    }
    GPtrArray *path = g_ptr_array_new();
    for (const HlBlock *block = loop->header; block; block = next[block->index])
        if (block->loop == loop)
            g_ptr_array_add(path, (void *)block);
    return path;
}

/* An instruction that uses a load's result at once may retire together with it. */
static double share_after(const Judge *judge, uint32_t index)
{
    const HlBlock *block = hl_code_instruction(judge->code, index)->block;
    if (index + 1 < block->end)
        return (double)judge->samples[index + 1] / judge->all;
    return block->successors->len == 1
               ? (double)judge->samples[((const HlBlock *)block->successors->pdata[0])->first] /
                     judge->all
               : 0;
}

static bool reads_memory(const Judge *judge, uint32_t index)
{
    HlOperations operations;
    hl_code_operations(judge->code, index, &operations);
    for (unsigned i = 0; i < operations.count; i++)
        for (unsigned k = 0; k < operations.list[i].input_count; k++)
            if (operations.list[i].inputs[k].kind == HL_OPERAND_MEMORY)
                return true;
    return false;
}

static bool may_be_written_as(const HlEvidence *e, const HlMachineAccess *access,
                              const HlAccess *row)
{
    const HlBody *body = hl_evidence_body(e);
    if (!body || (row->has_stride && (!access->step || access->step % row->stride)) ||
        (row->span && access->figures->span / HL_FAR_WIDER > row->span))
        return false;
    HL_EACH_IN (const HlOccurrence, part, body->parts)
        if (hl_node_is_access(part->node) && hl_body_spans_line(body, part->node, row->site.line) &&
            hl_body_is_named(body, part->node, row->text))
            return !hl_body_in_subscript(body, part->node) &&
                   hl_body_spans_line(body, hl_body_statement(body, part->node), access->site.line);
    return false;
}

/* For an access that was not tied to the source: the one or two of its statement that it can be. */
static const char *likely_subject(const Judge *judge, const HlMachineAccess *access)
{
    g_autoptr(GPtrArray) texts = g_ptr_array_new();
    HL_EACH_IN (const HlAccess, row, judge->m->accesses)
        if (may_be_written_as(judge->hot->e, access, row) &&
            !g_ptr_array_find(texts, row->text, NULL))
            g_ptr_array_add(texts, (void *)row->text);
    if (texts->len == 2)
        return hl_intern_printf("%s or %s", (char *)texts->pdata[0], (char *)texts->pdata[1]);
    return texts->len == 1 ? texts->pdata[0] : NULL;
}

static void blame(const Judge *judge, HlLimit limit, HlStall stall, uint32_t instruction,
                  double waiting)
{
    HlMeasurement *m = judge->m;
    m->limit = limit;
    m->stall = stall;
    m->waiting = MIN(waiting, 1);
    m->subject = NULL;
    const HlEvidence *e = judge->hot->e;
    const HlMachineFact fact = {.instruction = instruction};
    const HlSite inlined = hl_evidence_inlined_site(e, &fact).site;
    m->site = inlined.file == e->loop->site.file ? inlined : hl_evidence_site(e, NULL, &fact);
    HL_EACH_IN (const HlMachineAccess, access, judge->hot->accesses)
        if (access->use->instruction == instruction && limit != HL_LIMIT_DIVIDE) {
            m->subject = access->written ? access->written->text : likely_subject(judge, access);
            m->site = access->written ? access->written->site : m->subject ? access->site : m->site;
        }
}

static bool finds_sharing(Judge *judge)
{
    const HlLoopFigures *figures = judge->hot->figures;
    uint32_t store;
    if (figures->shared_samples < 4 || figures->shared_samples < SHARED * figures->samples ||
        !hl_code_find(judge->code, figures->shared_store, &store))
        return false;
    blame(judge, HL_LIMIT_SHARING, figures->shares_cell ? HL_STALL_ONE_CELL : HL_STALL_OTHER, store,
          0);
    return true;
}

static bool finds_blocked_load(Judge *judge)
{
    double share = 0;
    for (uint32_t i = 0; i < judge->cost.blocked_count; i++)
        share += share_after(judge, judge->cost.blocked_loads[i]);
    if (share < WAITS)
        return false;
    blame(judge, HL_LIMIT_LATENCY, HL_STALL_FORWARDING, judge->cost.blocked_loads[0], share);
    return true;
}

/* 0 for the nearest cache, up to HL_CACHE_LEVELS for memory. Sizes that are not known are taken to
 * be typical. */
static unsigned level_for(const Judge *judge, double bytes)
{
    static const uint64_t typical[] = {32 << 10, 1 << 20, 32 << 20};
    unsigned level = 0;
    while (level < HL_CACHE_LEVELS &&
           bytes > 1.25 * (double)(judge->m->caches.sizes[level] ?: typical[level]))
        level++;
    return level;
}

static bool shifts_right(const Judge *judge, const HlDatum *value)
{
    HlOperations operations;
    hl_code_operations(judge->code, value->instruction, &operations);
    return operations.count && operations.list[0].op == HL_OP_SHIFT_RIGHT;
}

/* Whether a value keeps near its last, as a counter does that is clamped or divided. */
static bool moves_little(const Judge *judge, const HlDatum *value, unsigned depth)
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

static bool is_irregular(const Judge *judge, const HlMachineAccess *access)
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

static void add_wait(const Judge *judge, Waits *waits, const HlMachineAccess *access)
{
    if (waits->access && waits->access->use->instruction == access->use->instruction)
        return;
    const double share = share_after(judge, access->use->instruction);
    waits->share += share;
    if (share > waits->most || !waits->access)
        *waits = (Waits){waits->share, share, access};
}

/* Whether the address of the next pass needs what this access loads, or a branch on that. */
static bool feeds_itself(const Judge *judge, const HlMachineAccess *access)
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
static bool may_be_short(const Judge *judge, const HlMachineAccess *access)
{
    const HlEvidence *e = judge->hot->e;
    return access->step && HL_MACHINE_FACT(e, DATA_EXIT) && !HL_MACHINE_FACT(e, COUNTED_EXIT) &&
           judge->hot->version->loop->parent && HL_MACHINE_FACT(e, INDIRECT_ACCESS);
}

/* What is said to wait for one access is only that of its line. */
static double share_on_line(const Judge *judge, const HlMachineAccess *one)
{
    double share = 0;
    uint32_t last = UINT32_MAX;
    HL_EACH_IN (const HlMachineAccess, access, judge->hot->accesses)
        if (access->site.line == one->site.line && access->use->instruction != last)
            share += share_after(judge, last = access->use->instruction);
    return share;
}

/* The samples after an addition from memory may as well be a wait for the sum. */
static bool adds_to_chain(const Judge *judge, const HlMachineAccess *access)
{
    return judge->cost.chain >= 1.4 * judge->cost.issue &&
           HL_MACHINE_FACT(judge->hot->e, FP_REDUCTION) &&
           HL_MACHINE_FACT(judge->hot->e, FP_REDUCTION)->operation == HL_OPERATOR_ADD &&
           judge->hot->accesses->len <= judge->hot->iterations &&
           hl_code_instruction(judge->code, access->use->instruction)->properties & HL_MAY_TRAP;
}

/* A regular walk that the loops around it repeat finds its data where it left it. */
static bool is_beyond_l2(const Judge *judge, const HlMachineAccess *access)
{
    const double span = (double)access->figures->span,
                 repeated = (double)access->reused_after * fabs((double)access->step);
    return level_for(judge, repeated ? fmin(span, repeated) : span) >= 2;
}

static bool finds_cache_misses(Judge *judge)
{
    Waits far = {0}, unplaced = {0}, starts = {0};
    HL_EACH_IN (const HlMachineAccess, access, judge->hot->accesses) {
        const bool is_far = is_beyond_l2(judge, access);
        /* The first pass of each short walk misses, though its steps are regular. */
        const uint64_t walk = judge->hot->figures->passes.median * (uint64_t)ABS(access->step);
        const bool is_short = is_far && walk && walk < SHORT_WALK / 4 &&
                              level_for(judge, (double)access->figures->span) == HL_CACHE_LEVELS;
        /* A step that changes from one entry to the next may well be a long one. */
        judge->is_in_doubt |=
            is_far && !access->step &&
            (judge->is_regular || access->use->address->evolution == HL_EVOLUTION_AFFINE);
        if (is_irregular(judge, access) &&
            (is_far ||
             (!access->figures->span && level_for(judge, reach_of(access->use->address)))))
            add_wait(judge, is_far ? &far : &unplaced, access);
        else if (is_short && !access->use->is_store)
            add_wait(judge, &far, access);
        else if (is_far && (walk ? walk < SHORT_WALK : may_be_short(judge, access)) &&
                 !access->use->is_store && !adds_to_chain(judge, access))
            add_wait(judge, &starts, access);
    }
    /* A walk that is a little longer ends before the hardware's prefetching has caught up. */
    judge->is_in_doubt |= starts.share >= WAITS;
    const Waits *waits = far.share >= WAITS || far.share + unplaced.share >= WAITS_SURELY + 0.15
                             ? far.share >= WAITS / 2 ? &far : &unplaced
                             : NULL;
    judge->is_in_doubt |= far.share >= WAITS_SOMEWHAT || unplaced.share >= WAITS;
    if (!waits && far.access && far.most >= WAITS_SOMEWHAT)
        blame(judge, HL_LIMIT_UNKNOWN, HL_STALL_SCATTERED, far.access->use->instruction, far.most);
    else if (!waits && starts.access && starts.share >= WAITS)
        blame(judge, HL_LIMIT_UNKNOWN, HL_STALL_SCATTERED, starts.access->use->instruction,
              starts.share);
    if (!waits || !waits->access)
        return false;
    /* What was not placed is more than all that was. */
    judge->m->bytes = waits == &unplaced ? 0 : judge->m->bytes;
    blame(judge, HL_LIMIT_MEMORY,
          feeds_itself(judge, waits->access) ? HL_STALL_DEPENDENT : HL_STALL_SCATTERED,
          waits->access->use->instruction, share_on_line(judge, waits->access));
    return true;
}

static unsigned lines_of_group(const Judge *judge, const HlMachineAccess *leader)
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

static double bytes_per_pass(const Judge *judge, const HlMachineAccess *access)
{
    return access->leads && !access->figures->follows
               ? fmin(fabs((double)access->step), HL_CACHE_LINE * lines_of_group(judge, access))
               : 0;
}

/* The cycles that the caches and memory need to bring one pass's data. */
static double transfer_cycles(const Judge *judge, Waits *strided, bool *is_short)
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
        if (!step || !level)
            continue;
        if (level >= 2 && step / MAX(judge->hot->iterations, 1) >= FAR_STRIDE)
            add_wait(judge, strided, access);
        const double own = bytes_per_pass(judge, access);
        bytes += own;
        cycles += own / supply[level - 1];
    }
    *is_short = passes && bytes * passes < SHORT_WALK;
    return cycles;
}

static bool finds_traffic(Judge *judge)
{
    Waits strided = {0};
    bool is_short;
    const double transfer = transfer_cycles(judge, &strided, &is_short);
    const unsigned level = level_for(judge, (double)judge->hot->figures->span);
    judge->m->memory_cycles = is_short ? 0 : transfer / MAX(judge->hot->iterations, 1);
    /* Loads whose addresses are known early hide behind a long chain, if a cache has the data. */
    if (level == 2 && judge->cost.chain >= 1.4 * judge->cost.issue &&
        judge->cost.chain >= LONG_CHAIN && judge->cost.chain > transfer)
        return false;
    if (strided.access && level >= 2 && !is_short &&
        (strided.share >= WAITS || transfer > 2 * judge->busy)) {
        blame(judge, HL_LIMIT_MEMORY, HL_STALL_STRIDE, strided.access->use->instruction,
              strided.share);
        return true;
    }
    judge->is_in_doubt |=
        transfer > (level >= 2 ? 0.7 : 1.5) * judge->busy || (strided.access && level >= 2);
    if (level < 2 || is_short || transfer < (level == 2 ? 1.6 : 1.2) * judge->busy)
        return false;
    judge->m->limit = HL_LIMIT_MEMORY;
    judge->m->stall = HL_STALL_STREAM;
    return true;
}

static bool finds_divisions(Judge *judge)
{
    double share = 0, most = -1;
    uint32_t slowest = 0;
    HL_EACH (const HlBlock, block, judge->hot->version->loop->blocks)
        for (uint32_t i = block->first; block->loop == judge->hot->version->loop && i < block->end;
             i++) {
            if (!(hl_code_instruction(judge->code, i)->properties & HL_IS_SLOW))
                continue;
            /* A sample may also interrupt a division that is microcoded. */
            const bool follows_wait =
                i == block->first || reads_memory(judge, i - 1) ||
                hl_code_instruction(judge->code, i - 1)->properties & HL_IS_SLOW;
            const double own =
                share_after(judge, i) + (follows_wait ? 0 : (double)judge->samples[i] / judge->all);
            share += own;
            slowest = own > most ? i : slowest;
            most = fmax(most, own);
        }
    const HlPassCost *cost = &judge->cost;
    /* A long latency draws samples even where the divider is mostly idle. */
    const bool could = cost->chain_divides || cost->divider >= 0.6 * fmax(cost->issue, cost->chain);
    judge->is_in_doubt |= share >= WAITS_SOMEWHAT;
    const bool must = cost->divider >= 1.5 * fmax(cost->issue, cost->chain) ||
                      (cost->chain_divides && cost->chain >= 2 * cost->issue);
    if (!could || share < (must ? WAITS_SOMEWHAT : WAITS))
        return false;
    blame(judge, HL_LIMIT_DIVIDE, HL_STALL_OTHER, slowest, share);
    return true;
}

/* After a misprediction the pipeline is empty, so even a simple instruction is waited for. */
static double restarts_at(const Judge *judge, const HlBlock *block, bool *is_simple)
{
    *is_simple = !reads_memory(judge, block->first) &&
                 !(hl_code_instruction(judge->code, block->first)->properties & HL_IS_SLOW) &&
                 hl_code_instruction(judge->code, block->first)->flow == HL_FLOW_NEXT;
    return (double)judge->samples[block->first] / judge->all +
           (block->end - block->first > 1 ? share_after(judge, block->first) : 0);
}

/* The wait for a new path is one for its first instruction, and shows on the second. Samples on the
 * first alone are a wait for the test, as a predicted comparison of reals has. */
static bool waits_behind(const Judge *judge, const HlBlock *block)
{
    double first = 0, second = 0;
    HL_EACH (const HlBlock, next, block->successors) {
        first += (double)judge->samples[next->first] / judge->all;
        second += share_after(judge, next->first);
    }
    return block->successors->len > 2 || second >= 0.4 * first;
}

/* A jump that is predicted draws some samples to its target too; falling through draws none. */
static double misprediction_share(Judge *judge, const HlBlock *block, bool *stands_out)
{
    double through = 0, taken = 0, alone = 0;
    bool through_is_simple = false;
    if (!waits_behind(judge, block))
        return 0;
    HL_EACH (const HlBlock, next, block->successors) {
        bool is_simple;
        const double share = restarts_at(judge, next, &is_simple);
        if (next->first == block->end && block->successors->len == 2) {
            /* A jump that is always taken is predicted, however many samples its target draws. */
            if ((double)samples_in(judge, next) < 0.01 * judge->all)
                return 0;
            through = share;
            through_is_simple = is_simple;
        } else {
            /* So is one that is never taken. */
            if (block->successors->len == 2 && !samples_in(judge, next))
                return 0;
            taken += share;
            alone += is_simple && next->predecessors->len == 1 ? share : 0;
        }
    }
    if (block->successors->len > 2)
        return alone;
    *stands_out |= through_is_simple && through * judge->all >= LEAST_RESTARTS &&
                   through >= fmax(0.04, 2.5 / judge->cost.instructions);
    /* A wait for a slow instruction hides that for the pipeline. */
    judge->is_in_doubt |= !through_is_simple && through >= 0.1;
    through = through_is_simple ? through : fmin(through, taken) / 3;
    return through + fmax(fmin(taken, 2 * through), alone - JUMP_SHARE);
}

/* The instructions that branch on data, and stay in the loop either way. */
static GArray *branches_on_data(const Judge *judge)
{
    GArray *found = g_array_new(false, false, sizeof(uint32_t));
    if (judge->spans_paths)
        HL_EACH_MACHINE_FACT (branch, judge->hot->e, BRANCH)
            g_array_append_vals(found, &branch->instruction, 1);
    else
        HL_EACH (const HlEvent, branch, judge->hot->pass->branches)
            if (branch->value->evolution > HL_EVOLUTION_IRREGULAR && branch->ways_inside > 1)
                g_array_append_vals(found, &branch->instruction, 1);
    return found;
}

static bool finds_mispredictions(Judge *judge)
{
    double share = 0, most = 0;
    uint32_t worst = 0;
    bool stands_out = false;
    g_autoptr(GArray) branches = branches_on_data(judge);
    HL_EACH_IN (const uint32_t, branch, branches) {
        const double own = misprediction_share(
            judge, hl_code_instruction(judge->code, *branch)->block, &stands_out);
        share += own;
        worst = own > most ? *branch : worst;
        most = fmax(most, own);
    }
    judge->is_in_doubt |= share >= WAITS_SOMEWHAT || stands_out;
    /* In a long body, most of the cost is spread over the instructions that then have to wait. */
    if (share >= MISPREDICTS || stands_out)
        blame(judge, share >= MISPREDICTS ? HL_LIMIT_BRANCH : HL_LIMIT_UNKNOWN,
              HL_STALL_MISPREDICTION, worst, share);
    return share >= MISPREDICTS;
}

/* A search that was not counted may be short, and mispredict its end. Then the code that starts it
 * has samples too. */
static bool is_entered_often(const Judge *judge)
{
    const HlEvidence *e = judge->hot->e;
    return !judge->hot->figures->passes.median && HL_MACHINE_FACT(e, DATA_EXIT) &&
           !HL_MACHINE_FACT(e, COUNTED_EXIT) &&
           judge->all < 0.9 * (double)e->loop->time.self.samples;
}

/* Each step of a walk along links takes as long as the cache that holds them. */
static double chase_cycles(const Judge *judge)
{
    static const double latency[HL_CACHE_LEVELS + 1] = {5, 14, 40, 40};
    double cycles = 0;
    HL_EACH_IN (const HlMachineAccess, access, judge->hot->accesses)
        if (!access->use->is_store && HL_MACHINE_FACT(judge->hot->e, POINTER_CHASE) &&
            feeds_itself(judge, access))
            cycles = fmax(cycles, latency[level_for(judge, (double)access->figures->span)]);
    return cycles;
}

/* As sum[k] += x in a short loop over k: the chain runs through the loop around it. */
static bool updates_same_elements(const Judge *judge)
{
    HL_EACH_IN (const HlMachineAccess, store, judge->hot->accesses)
        HL_EACH_IN (const HlMachineAccess, load, judge->hot->accesses)
            if (store->use->is_store && !load->use->is_store &&
                store->use->address == load->use->address && store->figures->span &&
                store->figures->span <= SHORT_WALK)
                return true;
    return false;
}

/* A callee's own loops have time that is not this one's, and that hides any chain here. */
static bool always_calls(const Judge *judge)
{
    HL_EACH_MACHINE_FACT (call, judge->hot->e, CALL)
        if (hl_execution_is_unconditional(
                judge->hot->version->loop,
                hl_code_instruction(judge->code, call->instruction)->block))
            return true;
    return false;
}

static void judge_by_model(Judge *judge)
{
    const HlPassCost *cost = &judge->cost;
    const HlDataFlow *pass = judge->hot->pass;
    const HlTrips passes = judge->hot->figures->passes;
    const HlLoop *loop = judge->hot->e->loop;
    const GArray *facts = hl_version_facts(judge->hot->e->machine, judge->hot->version);
    HL_EACH_IN (const HlMachineFact, fact, facts)
        judge->is_in_doubt |= fact->kind == HL_MACHINE_FACT_ATOMIC;
    if (judge->is_in_doubt || pass->loop->inner->len ||
        10 * loop->time.self.weight < 7 * hl_loop_cost(loop).weight)
        return;
    const bool is_brief =
        passes.median && passes.median * MAX(judge->hot->iterations, 1) < OVERLAPPED_TRIPS;
    /* The way out of a short loop whose count varies may be mispredicted, which shows outside it.
     */
    if (is_brief && (passes.low != passes.high || updates_same_elements(judge)))
        return;
    /* Had it many iterations, it would have more of the time than the loop that enters it. */
    const bool may_be_brief = !passes.median && !HL_MACHINE_FACT(judge->hot->e, COUNTED_EXIT) &&
                              loop->parent &&
                              loop->parent->time.self.weight > loop->time.self.weight;
    if (cost->chain >= 1.4 * fmax(cost->issue, cost->divider) && cost->chain >= 2 && !is_brief &&
        !may_be_brief && !always_calls(judge) &&
        10 * loop->time.self.weight > 9 * loop->time.own.weight)
        judge->m->limit = HL_LIMIT_LATENCY;
    else if (fmax(cost->chain, chase_cycles(judge)) <= 1.1 * cost->issue && !pass->has_call &&
             !is_entered_often(judge))
        judge->m->limit = HL_LIMIT_THROUGHPUT;
}

static void count_samples(Judge *judge)
{
    const HlEvidence *e = judge->hot->e;
    judge->all = 0;
    HL_EACH_IN (const HlStep, step, e->machine->steps) {
        const HlBlock *block = hl_code_instruction(judge->code, step->index)->block;
        if (judge->spans_paths ? hl_code_loop_holds(e->scalar->loop, block)
                               : block->loop == judge->hot->version->loop)
            judge->all += (double)(judge->samples[step->index] = step->tally.samples);
    }
}

/* Where a step is set at run time, only the source shows that a load meets the last store. */
static void add_reload_chain(const HlHotVersion *hot, HlPassCost *cost)
{
    enum {
        RELOAD = 6, /* cycles */
        OPERATION = 3,
        DIVISION = 10, /* more */
    };
    const HlEvidence *e = hot->e;
    if (!hl_evidence_reloads_last_store(e) || HL_MACHINE_FACT(e, MEMORY_RECURRENCE))
        return;
    const HlPathLength path =
        hl_evidence_body(e) ? hl_path_from(hl_evidence_body(e), HL_SOURCE_FACT(e, RECURRENCE)->name)
                            : (HlPathLength){0};
    const unsigned divisions = cost->divider ? path.divisions : 0;
    cost->chain =
        fmax(cost->chain, hot->iterations * (RELOAD + OPERATION * MAX(path.operations, 1) +
                                             DIVISION * divisions));
    cost->chain_divides |= divisions;
}

static void judge_one_path(Judge *judge)
{
    const HlHotVersion *hot = judge->hot;
    g_autoptr(GPtrArray) path = usual_path(judge);
    HlPassCost *cost = &judge->cost;
    *cost = hl_pass_cost(hot->pass, path);
    add_reload_chain(hot, cost);
    judge->busy = fmax(cost->chain, fmax(cost->issue, cost->divider));
    judge->m->chain_cycles = hot->iterations ? cost->chain / hot->iterations : 0;
    judge->m->issue_cycles = fmax(cost->issue, cost->divider) / MAX(hot->iterations, 1);
    if (!finds_sharing(judge) && !finds_blocked_load(judge) && !finds_cache_misses(judge) &&
        !finds_traffic(judge) && !finds_divisions(judge) && !finds_mispredictions(judge))
        judge_by_model(judge);
    judge->m->may_wait_for_divider = !judge->m->limit && !judge->m->stall &&
                                     cost->divider >= 0.8 * fmax(cost->issue, cost->chain);
}

/* A walk's first test is made before its loop, and is the one that misses the cache. */
static void find_first_miss(const Judge *judge)
{
    const HlEvidence *e = judge->hot->e;
    HL_EACH_IN (const HlStep, step, e->machine->steps) {
        const double share = (double)step->tally.samples / (double)e->loop->time.self.samples;
        if (step->part != HL_PART_SETUP || share < WAITS_SOMEWHAT ||
            step->index == hl_code_instruction(judge->code, step->index)->block->first ||
            !reads_memory(judge, step->index - 1))
            continue;
        const HlSite site =
            hl_evidence_site(e, NULL, &(HlMachineFact){.instruction = step->index - 1});
        HL_EACH_IN (const HlMachineAccess, access, judge->hot->accesses)
            if (!access->use->is_store && access->site.line == site.line &&
                level_for(judge, (double)access->figures->span) == HL_CACHE_LEVELS) {
                blame(judge, HL_LIMIT_UNKNOWN, HL_STALL_SCATTERED, access->use->instruction, share);
                return;
            }
    }
}

void hl_judge_limit(const HlHotVersion *hot, HlMeasurement *m)
{
    const HlEvidence *e = hot->e;
    g_autofree uint64_t *samples = g_new0(uint64_t, e->machine->code->instructions->len);
    Judge judge = {hot, m, e->machine->code, samples,
                   .is_regular = hl_evidence_rules_out_scatter(e)};
    count_samples(&judge);
    if (judge.all && 2 * judge.all >= (double)e->loop->time.self.samples)
        judge_one_path(&judge);
    if (!m->limit && !m->stall)
        find_first_miss(&judge);
    /* The branch that chooses among the paths leaves each of their loops, so the model of one path
     * does not see it. */
    if (!e->has_paths || m->stall || (m->limit && m->limit != HL_LIMIT_THROUGHPUT))
        return;
    judge.spans_paths = true;
    judge.cost.instructions = e->scalar->loop->size;
    count_samples(&judge);
    if (judge.all)
        finds_mispredictions(&judge);
}
