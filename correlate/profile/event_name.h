/* One name for an event, however it was spelled to perf. */
#pragma once

#include "ccff/base/base.h"

/* Without modifiers, settings or a core type: "cpu_core/cpu-cycles/u" is "cycles". Interned. */
const char *hl_event_name(const char *spelling);

/* For a recording that lacks names: from the type and config of a perf_event_attr. Interned. */
const char *hl_event_name_from_config(uint32_t type, uint64_t config);
