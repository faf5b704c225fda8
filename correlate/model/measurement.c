#include "correlate/model/measurement.h"

const char *const hl_limit_names[HL_LIMIT_COUNT] = {
    "unknown", "memory", "latency", "branch", "divide", "call", "kernel", "sharing", "throughput"};

const char *const hl_stall_names[HL_STALL_COUNT] = {NULL,        "stream",      "stride",
                                                    "scattered", "dependent",   "forwarding",
                                                    "one-cell",  "first-touch", "misprediction"};

HlMeasurement hl_measurement_new(void)
{
    return (HlMeasurement){.accesses = g_array_new(false, false, sizeof(HlAccess)),
                           .overlaps = g_array_new(false, false, sizeof(HlSeenOverlap))};
}
