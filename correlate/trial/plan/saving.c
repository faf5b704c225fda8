#include "correlate/trial/plan/saving.h"

#include <math.h>

/* A saving must be this much of its region, of the program, and of the sampling error. */
#define LEAST_OF_LINES 0.06
#define LEAST_OF_UNIT 0.03
#define LEAST_OF_PROGRAM 0.004
#define LEAST_ERRORS 2.5

static bool is_clear(const HlSaving *saving, double total)
{
    const double saved = saving->before.weight - saving->after.weight;
    return saved > (saving->is_of_lines ? LEAST_OF_LINES : LEAST_OF_UNIT) * saving->before.weight &&
           hl_is_worth_saving(saved, total) &&
           saved > LEAST_ERRORS * sqrt(saving->before.variance + saving->after.variance);
}

static void add(HlRegionTime *sum, HlRegionTime time)
{
    sum->weight += time.weight;
    sum->variance += time.variance;
}

bool hl_is_worth_saving(double weight, double total)
{
    return weight > LEAST_OF_PROGRAM * total;
}

/* One flag in several units is one change: its gain may be clear only in their sum. */
bool hl_saving_is_clear(const HlSaving *saving, const GArray *run, double total)
{
    /* The time has gone to other lines, as where the compiler had merged two equal functions. */
    if (saving->keeps_work && !saving->after.weight)
        return false;
    if (is_clear(saving, total))
        return true;
    HlSaving pooled = {0};
    HL_EACH_IN (const HlSaving, other, run)
        if (saving->flags && other->flags == saving->flags) {
            add(&pooled.before, other->before);
            add(&pooled.after, other->after);
        }
    return saving->after.weight < (1 - LEAST_OF_UNIT) * saving->before.weight &&
           is_clear(&pooled, total);
}
