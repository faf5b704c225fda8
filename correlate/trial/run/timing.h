/* Deciding from pairs of runs whether a change made a program faster. */
#pragma once

#include "ccff/base/pattern.h"
#include "correlate/model/proof.h"
#include "correlate/trial/isolation/tracer.h"
#include "correlate/trial/run/comparison.h"

typedef struct {
    HlExit end;
    double printed; /* the time that it gave itself, or 0 */
} HlRunTime;

typedef struct {
    HlRunTime old, new;
} HlRound;

/* Whether just one of its threads wanted a CPU, all the time. Then its CPU time is what it would
 * take on an idle machine. */
bool hl_is_serial(const HlExit *end);

/* `rounds` holds at least two HlRound. It may be asked again after each round: the chance of error
 * allows for that. */
HlTiming hl_timing_of(const GArray *rounds);
HlTiming hl_timing_by(const GArray *rounds, HlClock clock);

/* The sum of the numbers that the first group of `metric` matches in the standard streams, or 0. A
 * unit of time after one counts. Without `metric`, the mean time in Google Benchmark's table. */
double hl_printed_time(const HlProducts *products, HlPattern *metric);
