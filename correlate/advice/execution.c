#include "correlate/advice/execution.h"

#include "correlate/model/names.h"
#include "correlate/profile/profile.h"
#include "correlate/source/patterns/body.h"

#define SELDOM 0.03 /* of the iterations */

enum {
    LEAST_SAMPLES = 40, /* in the loop, for none in a block to mean something */
    LEAST_EXPECTED = 5, /* in a block, if it ran as often as the loop's other instructions */
};

typedef struct {
    uint64_t samples;
    uint32_t instructions;
    bool always; /* or on the only way to code that has samples */
} Part;

bool hl_execution_is_unconditional(const HlCodeLoop *loop, const HlBlock *block)
{
    bool always = true;
    HL_EACH (const HlBlock, latch, loop->latches)
        always &= hl_block_dominates(block, latch);
    return always;
}

static void add_block(const HlEvidence *e, const HlBlock *block, Part *part)
{
    part->always |= e->scalar && g_ptr_array_find(e->scalar->loop->blocks, block, NULL) &&
                    hl_execution_is_unconditional(e->scalar->loop, block);
    part->instructions += block->end - block->first;
    HL_EACH_IN (const HlStep, step, e->machine->steps)
        if (step->index >= block->first && step->index < block->end)
            part->samples += step->tally.samples;
        else if (step->tally.samples && step->part != HL_PART_SETUP &&
                 hl_code_instruction(e->machine->code, block->end - 1)->flow == HL_FLOW_BRANCH)
            part->always |= hl_block_dominates(
                block, hl_code_instruction(e->machine->code, step->index)->block);
    /* A call's time is in the function that it calls, and may not have reached the loop. */
    for (uint32_t i = block->first; i < block->end; i++)
        if (hl_code_instruction(e->machine->code, i)->flow == HL_FLOW_CALL)
            part->instructions += LEAST_SAMPLES;
}

static void add_line(const HlEvidence *e, HlSite site, Part *part)
{
    const HlBlock *last = NULL;
    HL_EACH_IN (const HlStep, step, e->machine->steps) {
        const HlBlock *block = hl_code_instruction(e->machine->code, step->index)->block;
        if (block == last || step->part == HL_PART_SETUP)
            continue;
        const HlSite at = hl_evidence_site(e, NULL, &(HlMachineFact){.instruction = step->index});
        if (at.file == site.file && at.line == site.line)
            add_block(e, last = block, part);
    }
}

HlExecution hl_execution_of(const HlEvidence *e, const HlMachineFact *fact, HlSite site)
{
    const uint64_t samples = e->loop->time.own.samples;
    if (!samples)
        return HL_EXECUTION_UNKNOWN;
    if (!fact && !site.file)
        return HL_EXECUTED;
    if (!e->machine) {
        HL_EACH_IN (const HlLoopLine, line, e->loop->time.lines)
            if (line->line == site.line && line->tally.samples)
                return HL_EXECUTED;
        return HL_EXECUTION_UNKNOWN;
    }
    /* The program would have ended there. */
    if (fact && (fact->kind == HL_MACHINE_FACT_ERROR_EXIT))
        return HL_NEVER_EXECUTED;
    Part part = {0};
    if (fact)
        add_block(e, hl_code_instruction(e->machine->code, fact->instruction)->block, &part);
    else
        add_line(e, site, &part);
    /* The compiler may have copied a load into several paths. */
    if (fact && fact->kind == HL_MACHINE_FACT_INDIRECT_ACCESS && !fact->is_store && !part.samples)
        HL_EACH_MACHINE_FACT (twin, e, INDIRECT_ACCESS)
            if (!twin->is_store && hl_evidence_samples_at(e, twin) &&
                hl_evidence_site(e, NULL, twin).line == hl_evidence_site(e, NULL, fact).line)
                return HL_EXECUTED;
    if (part.always || part.samples || (fact && fact->kind == HL_MACHINE_FACT_ERRNO_CALL))
        return HL_EXECUTED;
    uint64_t sampled = 0; /* instructions in blocks that ran */
    const HlBlock *last = NULL;
    HL_EACH_IN (const HlStep, step, e->machine->steps) {
        const HlBlock *block = hl_code_instruction(e->machine->code, step->index)->block;
        if (step->tally.samples && block != last)
            sampled += block->end - block->first;
        last = step->tally.samples ? block : last;
    }
    return samples >= LEAST_SAMPLES && part.instructions &&
                   samples * part.instructions >= LEAST_EXPECTED * sampled
               ? HL_NEVER_EXECUTED
               : HL_EXECUTION_UNKNOWN;
}

/* In simple instructions. Nothing is known of a call, or of how often it is made. */
static unsigned cost_of(const HlCode *code, const HlBlock *block)
{
    unsigned cost = 0;
    for (uint32_t i = block->first; i < block->end; i++) {
        const HlInstruction *instruction = hl_code_instruction(code, i);
        if (instruction->flow == HL_FLOW_CALL)
            return 0;
        cost += instruction->properties & HL_IS_SLOW ? 12 : 1;
    }
    return cost;
}

/* For each block of the function, the loop's samples there; NULL if they are too few to go by. */
static uint64_t *samples_by_block(const HlEvidence *e)
{
    if (!e->scalar || e->scalar->tally.samples < LEAST_SAMPLES || !HL_MACHINE_FACT(e, BRANCH))
        return NULL;
    const HlCode *code = e->machine->code;
    uint64_t *samples = g_new0(uint64_t, code->blocks->len);
    HL_EACH_IN (const HlStep, step, e->machine->steps)
        samples[hl_code_instruction(code, step->index)->block->index] += step->tally.samples;
    return samples;
}

/* The samples that a simple instruction gets where every iteration runs it. 0 if the loop
 * may wait for something, which adds to them. */
static double usual_samples(const HlEvidence *e, const uint64_t *samples)
{
    double time = 0, cost = 0;
    HL_EACH (const HlBlock, block, e->scalar->loop->blocks)
        if (hl_execution_is_unconditional(e->scalar->loop, block) &&
            cost_of(e->machine->code, block)) {
            time += (double)samples[block->index];
            cost += cost_of(e->machine->code, block);
        }
    const HlMeasurement *m = &e->loop->measurement;
    return cost && m->limit == HL_LIMIT_THROUGHPUT ? time / cost : 0;
}

HlSite hl_execution_unused_work(const HlEvidence *e)
{
    g_autofree uint64_t *samples = samples_by_block(e);
    if (!samples)
        return (HlSite){0};
    unsigned used = 0, unused = 0, most = 0;
    HlMachineFact costliest = {0};
    const double usual = usual_samples(e, samples);
    HL_EACH (const HlBlock, block, e->scalar->loop->blocks) {
        const unsigned cost = cost_of(e->machine->code, block);
        const bool is_used = hl_execution_is_unconditional(e->scalar->loop, block) ||
                             (samples[block->index] * 200 > e->scalar->tally.samples &&
                              (double)samples[block->index] > SELDOM * usual * cost);
        *(is_used ? &used : &unused) += cost;
        if (!is_used && cost > most) {
            most = cost;
            costliest.instruction = block->first;
        }
    }
    const HlSite site = unused >= 2 * used ? hl_evidence_site(e, NULL, &costliest) : (HlSite){0};
    return unused >= 2 * used && !site.file ? e->loop->site : site;
}

bool hl_execution_is_selective(const HlEvidence *e)
{
    g_autofree uint64_t *samples = samples_by_block(e);
    if (!samples)
        return false;
    uint64_t cost[2] = {0}, time[2] = {0}; /* guarded, unconditional */
    HL_EACH (const HlBlock, block, e->scalar->loop->blocks) {
        const bool always = hl_execution_is_unconditional(e->scalar->loop, block);
        cost[always] += cost_of(e->machine->code, block);
        time[always] += samples[block->index];
    }
    /* A mispredicted branch is charged to the code after it, which so looks taken more often. */
    return cost[0] >= 2 * cost[1] && time[0] * cost[1] < time[1] * cost[0];
}

bool hl_execution_is_side_call(const HlEvidence *e, const HlBlocker *blocker)
{
    if (blocker->cause != HL_CAUSE_CALL || !blocker->machine_fact || !e->scalar ||
        !hl_profile_has_callers(e->analysis->profile))
        return false;
    const HlLoopTime *time = &e->loop->time;
    uint64_t in_call = time->kernel.weight / 4;
    HL_EACH_IN (const HlLoopCallee, callee, time->callees)
        if (!blocker->name || hl_name_matches(blocker->name, callee->name))
            in_call += callee->tally.weight;
    const HlBlock *block =
        hl_code_instruction(e->machine->code, blocker->machine_fact->instruction)->block;
    return in_call * 10 < time->own.weight &&
           !hl_execution_is_unconditional(e->scalar->loop, block);
}

bool hl_execution_is_near(const HlEvidence *e, uint32_t line)
{
    enum {
        PARTS = 6
    };
    uint64_t weight = 0;
    HL_EACH_IN (const HlLoopLine, each, e->loop->time.lines)
        weight += each->line == line || each->line == line + 1 ? each->tally.weight : 0;
    return weight * PARTS >= e->loop->time.own.weight;
}

double hl_execution_share(const HlEvidence *e, const HlNode *node)
{
    uint64_t weight = 0;
    HL_EACH_IN (const HlLoopLine, line, e->loop->time.lines)
        weight +=
            hl_body_spans_line(hl_evidence_body(e), node, line->line) ? line->tally.weight : 0;
    return (double)weight / (double)MAX(e->loop->time.own.weight, 1);
}
