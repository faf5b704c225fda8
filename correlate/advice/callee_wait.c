#include "correlate/advice/callee_wait.h"

#include "correlate/join/sampled_addresses.h"

enum {
    LEAST_SAMPLES = 40
};

/* Parts of the samples: in all waits of a kind, and in the longest. Loads that hit the cache are
 * so many that they draw the first, but none of them the second. */
#define MOSTLY 0.5
#define STANDS_OUT 0.3
#define DIVIDES 0.4 /* as for a loop's limit */

static HlLimit limit_after(const HlCode *code, uint32_t index)
{
    if (hl_code_instruction(code, index)->properties & HL_IS_SLOW)
        return HL_LIMIT_DIVIDE;
    HlOperations operations;
    hl_code_operations(code, index, &operations);
    for (const HlOperation *each = operations.list; each < operations.list + operations.count;
         each++)
        for (const HlOperand *from = each->inputs; from < each->inputs + each->input_count; from++)
            if (from->kind == HL_OPERAND_MEMORY && from->reg && from->reg != HL_STACK_POINTER &&
                each->op != HL_OP_CALL)
                return HL_LIMIT_MEMORY;
    return HL_LIMIT_UNKNOWN;
}

/* The one that has most of the loop's time, which the callee may only pass the work on to. */
static const HlScope *busiest_function(const HlEvidence *e, const HlBlocker *call)
{
    const HlScope *called = hl_called_function(e, call->machine_fact);
    HL_EACH_IN (const HlInlinedLine, line, e->loop->time.inlined) {
        if (2 * line->tally.weight <= e->loop->time.own.weight)
            continue;
        HL_EACH (const HlFunction, function, e->analysis->hotspots.functions)
            if (called && function->name == line->function && function->scope &&
                function->image == e->loop->image && function->scope != e->machine->code->function)
                return function->scope;
    }
    return called;
}

HlCalleeWait hl_callee_wait(const HlEvidence *e, const HlBlocker *call)
{
    const HlScope *function = busiest_function(e, call);
    g_autoptr(HlCode) code = function ? hl_code_decode(e->machine->code->binary, function) : NULL;
    if (!code)
        return (HlCalleeWait){0};
    struct {
        double sum, most;
        uint32_t instruction;
    } waits[HL_LIMIT_COUNT] = {0};
    double all = 0;
    HL_EACH (const HlSampledAddress, sampled, e->analysis->addresses->list) {
        uint32_t index;
        if (sampled->image != e->loop->image || !hl_code_find(code, sampled->address, &index) ||
            hl_code_instruction(code, index)->block->loop)
            continue;
        const double samples = (double)sampled->tally.samples;
        all += samples;
        if (index == hl_code_instruction(code, index)->block->first)
            continue;
        const HlLimit limit = limit_after(code, index - 1);
        waits[limit].sum += samples;
        if (samples > waits[limit].most) {
            waits[limit].most = samples;
            waits[limit].instruction = index - 1;
        }
    }
    const HlLimit limit =
        waits[HL_LIMIT_DIVIDE].sum > waits[HL_LIMIT_MEMORY].sum ? HL_LIMIT_DIVIDE : HL_LIMIT_MEMORY;
    const bool stands_out = limit == HL_LIMIT_DIVIDE ? waits[limit].sum >= DIVIDES * all
                                                     : waits[limit].sum >= MOSTLY * all &&
                                                           waits[limit].most >= STANDS_OUT * all;
    if (all < LEAST_SAMPLES || !stands_out)
        return (HlCalleeWait){0};
    const uint64_t address = hl_code_instruction(code, waits[limit].instruction)->address;
    const HlPlace place = hl_place_in(hl_binary_locate(code->binary, address), function);
    HlOperations operations;
    hl_code_operations(code, waits[limit].instruction, &operations);
    return (HlCalleeWait){limit, waits[limit].sum / all, hl_site(e->analysis->sources, &place),
                          limit == HL_LIMIT_DIVIDE && operations.count &&
                              !operations.list[0].scalar_only};
}
