/* What limits a loop. A timer's sample falls on the instruction after the one that the processor
 * was waiting to retire; a model of one pass says what that can and cannot mean. */
#include <math.h>

#include "correlate/advice/execution.h"
#include "correlate/advice/limits/judge.h"
#include "correlate/source/patterns/patterns.h"

#define SHARED 0.25 /* of a loop's samples */

enum {
    OVERLAPPED_TRIPS = 12, /* so few that the chains of several entries run side by side */
};

uint64_t hl_judge_samples_in(const HlJudge *judge, const HlBlock *block)
{
    uint64_t sum = 0;
    for (uint32_t i = block->first; i < block->end; i++)
        sum += judge->samples[i];
    return sum;
}

/* The way through the loop that has the most samples, without blocks that few passes run. */
static GPtrArray *usual_path(const HlJudge *judge)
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
            best + (double)hl_judge_samples_in(judge, block) - least * (block->end - block->first);
    }
    GPtrArray *path = g_ptr_array_new();
    for (const HlBlock *block = loop->header; block; block = next[block->index])
        if (block->loop == loop)
            g_ptr_array_add(path, (void *)block);
    return path;
}

/* An instruction that uses a load's result at once may retire together with it. */
double hl_judge_share_after(const HlJudge *judge, uint32_t index)
{
    const HlBlock *block = hl_code_instruction(judge->code, index)->block;
    if (index + 1 < block->end)
        return (double)judge->samples[index + 1] / judge->all;
    return block->successors->len == 1
               ? (double)judge->samples[((const HlBlock *)block->successors->pdata[0])->first] /
                     judge->all
               : 0;
}

bool hl_judge_reads_memory(const HlJudge *judge, uint32_t index)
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
static const char *likely_subject(const HlJudge *judge, const HlMachineAccess *access)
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

void hl_judge_blame(const HlJudge *judge, HlLimit limit, HlStall stall, uint32_t instruction,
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

static bool finds_sharing(HlJudge *judge)
{
    const HlLoopFigures *figures = judge->hot->figures;
    uint32_t store;
    if (figures->shared_samples < 4 || figures->shared_samples < SHARED * figures->samples ||
        !hl_code_find(judge->code, figures->shared_store, &store))
        return false;
    hl_judge_blame(judge, HL_LIMIT_SHARING,
                   figures->shares_cell ? HL_STALL_ONE_CELL : HL_STALL_OTHER, store, 0);
    return true;
}

static bool finds_blocked_load(HlJudge *judge)
{
    double share = 0;
    for (uint32_t i = 0; i < judge->cost.blocked_count; i++)
        share += hl_judge_share_after(judge, judge->cost.blocked_loads[i]);
    if (share < HL_WAITS)
        return false;
    hl_judge_blame(judge, HL_LIMIT_LATENCY, HL_STALL_FORWARDING, judge->cost.blocked_loads[0],
                   share);
    return true;
}

static bool finds_divisions(HlJudge *judge)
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
                i == block->first || hl_judge_reads_memory(judge, i - 1) ||
                hl_code_instruction(judge->code, i - 1)->properties & HL_IS_SLOW;
            const double own = hl_judge_share_after(judge, i) +
                               (follows_wait ? 0 : (double)judge->samples[i] / judge->all);
            share += own;
            slowest = own > most ? i : slowest;
            most = fmax(most, own);
        }
    const HlPassCost *cost = &judge->cost;
    /* A long latency draws samples even where the divider is mostly idle. */
    const bool could = cost->chain_divides || cost->divider >= 0.6 * fmax(cost->issue, cost->chain);
    judge->is_in_doubt |= share >= HL_WAITS_SOMEWHAT;
    const bool must = cost->divider >= 1.5 * fmax(cost->issue, cost->chain) ||
                      (cost->chain_divides && cost->chain >= 2 * cost->issue);
    if (!could || share < (must ? HL_WAITS_SOMEWHAT : HL_WAITS))
        return false;
    hl_judge_blame(judge, HL_LIMIT_DIVIDE, HL_STALL_OTHER, slowest, share);
    return true;
}

/* A search that was not counted may be short, and mispredict its end. Then the code that starts it
 * has samples too. */
static bool is_entered_often(const HlJudge *judge)
{
    const HlEvidence *e = judge->hot->e;
    return !judge->hot->figures->passes.median && HL_MACHINE_FACT(e, DATA_EXIT) &&
           !HL_MACHINE_FACT(e, COUNTED_EXIT) &&
           judge->all < 0.9 * (double)e->loop->time.self.samples;
}

/* As sum[k] += x in a short loop over k: the chain runs through the loop around it. */
static bool updates_same_elements(const HlJudge *judge)
{
    HL_EACH_IN (const HlMachineAccess, store, judge->hot->accesses)
        HL_EACH_IN (const HlMachineAccess, load, judge->hot->accesses)
            if (store->use->is_store && !load->use->is_store &&
                store->use->address == load->use->address && store->figures->span &&
                store->figures->span <= HL_SHORT_WALK)
                return true;
    return false;
}

/* A callee's own loops have time that is not this one's, and that hides any chain here. */
static bool always_calls(const HlJudge *judge)
{
    HL_EACH_MACHINE_FACT (call, judge->hot->e, CALL)
        if (hl_execution_is_unconditional(
                judge->hot->version->loop,
                hl_code_instruction(judge->code, call->instruction)->block))
            return true;
    return false;
}

static void judge_by_model(HlJudge *judge)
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
    else if (fmax(cost->chain, hl_judge_chase_cycles(judge)) <= 1.1 * cost->issue &&
             cost->divider < 0.8 * cost->issue && !pass->has_call && !is_entered_often(judge))
        judge->m->limit = HL_LIMIT_THROUGHPUT;
}

static void count_samples(HlJudge *judge)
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

static void judge_one_path(HlJudge *judge)
{
    const HlHotVersion *hot = judge->hot;
    g_autoptr(GPtrArray) path = usual_path(judge);
    HlPassCost *cost = &judge->cost;
    *cost = hl_pass_cost(hot->pass, path);
    add_reload_chain(hot, cost);
    judge->busy = fmax(cost->chain, fmax(cost->issue, cost->divider));
    judge->m->chain_cycles = hot->iterations ? cost->chain / hot->iterations : 0;
    judge->m->issue_cycles = fmax(cost->issue, cost->divider) / MAX(hot->iterations, 1);
    if (!finds_sharing(judge) && !finds_blocked_load(judge) && !hl_judge_cache_misses(judge) &&
        !hl_judge_traffic(judge) && !finds_divisions(judge) && !hl_judge_mispredictions(judge))
        judge_by_model(judge);
    judge->m->may_wait_for_divider = !judge->m->limit && !judge->m->stall &&
                                     cost->divider >= 0.8 * fmax(cost->issue, cost->chain);
}

void hl_judge_limit(const HlHotVersion *hot, HlMeasurement *m)
{
    const HlEvidence *e = hot->e;
    g_autofree uint64_t *samples = g_new0(uint64_t, e->machine->code->instructions->len);
    HlJudge judge = {hot, m, e->machine->code, samples,
                     .is_regular = hl_evidence_rules_out_scatter(e)};
    count_samples(&judge);
    if (judge.all && 2 * judge.all >= (double)e->loop->time.self.samples)
        judge_one_path(&judge);
    if (!m->limit && !m->stall)
        hl_judge_first_miss(&judge);
    /* The branch that chooses among the paths leaves each of their loops, so the model of one path
     * does not see it. */
    if (!e->has_paths || m->stall || (m->limit && m->limit != HL_LIMIT_THROUGHPUT))
        return;
    judge.spans_paths = true;
    judge.cost.instructions = e->scalar->loop->size;
    count_samples(&judge);
    if (judge.all)
        hl_judge_mispredictions(&judge);
}
