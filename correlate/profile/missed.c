#include "correlate/profile/missed.h"

enum {
    LEAST_PROBLEM = 100000000, /* nanoseconds; starting and ending a few processes takes less */
};

static const double LEAST_GAP_SHARE = 0.01, LEAST_PROBLEM_SHARE = 0.1;

static bool exceeds(uint64_t gap, uint64_t least, double share, double whole)
{
    return gap > least && (double)gap > share * whole;
}

/* Without the CPU time there is only a bound, which cannot go into the shares. */
static void report_short_threads(const HlTimeAccount *account, const char *input,
                                 HlProblems *problems)
{
    const double whole = (double)account->sampled + (double)account->short_lives;
    if (exceeds(account->short_lives, HL_LEAST_GAP, LEAST_PROBLEM_SHARE, whole))
        hl_problem(problems, HL_PROBLEM_MISSED_TIME,
                   "%s: %u threads or processes ended before their first sample, so the shares may "
                   "leave out up to %.0f%% of the CPU time; record with 'hotloop record', which "
                   "counts it",
                   input, account->short_threads, 100 * (double)account->short_lives / whole);
}

HlMissed hl_missed_time(const HlTimeAccount *account, const char *input, HlProblems *problems)
{
    const uint64_t used = account->used.user + account->used.system;
    if (!used) {
        report_short_threads(account, input, problems);
        return (HlMissed){.unplaced = account->throttled};
    }
    const uint64_t gap = used - MIN(used, account->sampled);
    if (!exceeds(gap, HL_LEAST_GAP, LEAST_GAP_SHARE, (double)used))
        return (HlMissed){0};
    const uint64_t system = account->used.system;
    const uint64_t kernel = MIN(gap, system - MIN(system, account->sampled_kernel));
    const HlMissed missed = {kernel, gap - kernel};
    if (exceeds(missed.unplaced, LEAST_PROBLEM, LEAST_PROBLEM_SHARE, (double)used))
        hl_problem(problems, HL_PROBLEM_MISSED_TIME,
                   "%s: %.2f s of the run's %.2f s of CPU time has no samples, as when threads or "
                   "processes are very short or the sampler cannot enter them; record with a "
                   "higher --frequency or the other --sampler",
                   input, (double)missed.unplaced / 1e9, (double)used / 1e9);
    return missed;
}
