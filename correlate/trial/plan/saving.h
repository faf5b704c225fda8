/* Whether the time that a fix saved in a run is worth having, and more than chance. */
#pragma once

#include "correlate/trial/plan/region_time.h"

typedef struct {
    HlRegionTime before, after;
    bool is_of_lines;  /* and not of a unit or the program */
    const char *flags; /* interned, if they are the whole fix and it is for one unit; else NULL */
    bool keeps_work;   /* the fix only reorders it */
} HlSaving;

/* Of a program whose weight is `total`. */
bool hl_is_worth_saving(double weight, double total);

/* `run` has the HlSaving of each fix in it, `saving` included. */
bool hl_saving_is_clear(const HlSaving *saving, const GArray *run, double total);
