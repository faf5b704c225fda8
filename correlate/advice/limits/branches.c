/* Whether a loop waits for mispredicted branches. */
#include <math.h>

#include "correlate/advice/limits/judge.h"

/* Parts of a loop's samples. */
#define MISPREDICTS 0.3
#define JUMP_SHARE 0.12

enum {
    LEAST_RESTARTS = 5
};

/* The wait for an arm of one instruction shows where the paths join. So does that for a predicted
 * jump there, but then the instruction after that has few samples. */
static double waits_at_join(const HlJudge *judge, const HlBlock *arm)
{
    const HlBlock *join = arm->successors->len == 1 ? arm->successors->pdata[0] : NULL;
    const double first = hl_judge_share_after(judge, arm->first);
    return join && join->end - join->first > 1 &&
                   hl_judge_share_after(judge, join->first) >= fmax(0.4 * first, 0.15)
               ? first / 2
               : 0;
}

/* After a misprediction the pipeline is empty, so even a simple instruction is waited for. */
static double restarts_at(const HlJudge *judge, const HlBlock *block, bool *is_simple)
{
    *is_simple = !hl_judge_reads_memory(judge, block->first) &&
                 !(hl_code_instruction(judge->code, block->first)->properties & HL_IS_SLOW) &&
                 hl_code_instruction(judge->code, block->first)->flow == HL_FLOW_NEXT;
    return (double)judge->samples[block->first] / judge->all +
           (block->end - block->first > 1 ? hl_judge_share_after(judge, block->first)
                                          : waits_at_join(judge, block));
}

/* The wait for a new path is one for its first instruction, and shows on the second. Samples on the
 * first alone are a wait for the test, as a predicted comparison of reals has. */
static bool waits_behind(const HlJudge *judge, const HlBlock *block)
{
    double first = 0, second = 0;
    HL_EACH (const HlBlock, next, block->successors) {
        first += (double)judge->samples[next->first] / judge->all;
        second += hl_judge_share_after(judge, next->first);
    }
    return block->successors->len > 2 || second >= 0.4 * first;
}

/* A jump that is predicted draws some samples to its target too; falling through draws none. */
static double misprediction_share(HlJudge *judge, const HlBlock *block, bool *stands_out)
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
            if ((double)hl_judge_samples_in(judge, next) < 0.01 * judge->all)
                return 0;
            through = share;
            through_is_simple = is_simple;
        } else {
            /* So is one that is never taken. */
            if (block->successors->len == 2 && !hl_judge_samples_in(judge, next))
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
static GArray *branches_on_data(const HlJudge *judge)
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

bool hl_judge_mispredictions(HlJudge *judge)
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
    judge->is_in_doubt |= share >= MISPREDICTS / 2 || stands_out;
    /* In a long body, most of the cost is spread over the instructions that then have to wait. */
    if (share >= MISPREDICTS || stands_out)
        hl_judge_blame(judge, share >= MISPREDICTS ? HL_LIMIT_BRANCH : HL_LIMIT_UNKNOWN,
                       HL_STALL_MISPREDICTION, worst, share);
    return share >= MISPREDICTS;
}
