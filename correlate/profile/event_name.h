/* One name for an event, however it was spelled to perf. */
#pragma once

/* In the unused config1 of a cpu-clock event, marks the faster clock that `hotloop record` runs in
 * bursts while threads are short. The two are counted as one event; see perf_tails.h. */
#define HL_FINE_CLOCK_MARK 0x686c

/* From one burst's start to the next, in lengths of that burst. */
#define HL_FINE_CLOCK_CYCLE 10

#include "ccff/base/base.h"

/* Without modifiers, settings or a core type: "cpu_core/cpu-cycles/u" is "cycles". Interned. */
const char *hl_event_name(const char *spelling);

/* For a recording that lacks names: from the type and config of a perf_event_attr. Interned. */
const char *hl_event_name_from_config(uint32_t type, uint64_t config);
