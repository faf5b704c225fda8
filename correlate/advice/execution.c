#include "correlate/advice/execution.h"

enum {
    LEAST_SAMPLES = 40, /* in the loop, for none in a block to mean something */
    LEAST_EXPECTED = 5, /* in a block, if it ran as often as the loop's other instructions */
};

typedef struct {
    uint64_t samples;
    uint32_t instructions;
    bool always;
} Part;

static void add_block(const HlEvidence *e, const HlBlock *block, Part *part)
{
    bool always = e->scalar && g_ptr_array_find(e->scalar->loop->blocks, block, NULL);
    if (always)
        HL_EACH (const HlBlock, latch, e->scalar->loop->latches)
            always &= hl_block_dominates(block, latch);
    part->always |= always;
    part->instructions += block->end - block->first;
    HL_EACH_IN (const HlStep, step, e->machine->steps)
        if (step->index >= block->first && step->index < block->end)
            part->samples += step->tally.samples;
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
