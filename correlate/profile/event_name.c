#include "correlate/profile/event_name.h"

#include <inttypes.h>
#include <linux/perf_event.h>

#include "ccff/base/pattern.h"

static const struct {
    uint32_t type;
    uint64_t config;
    const char *name, *alias;
} generic_events[] = {
    {PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES, "cycles", "cpu-cycles"},
    {PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS, "instructions", NULL},
    {PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_REFERENCES, "cache-references", NULL},
    {PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_MISSES, "cache-misses", NULL},
    {PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_INSTRUCTIONS, "branches", "branch-instructions"},
    {PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_MISSES, "branch-misses", NULL},
    {PERF_TYPE_HARDWARE, PERF_COUNT_HW_BUS_CYCLES, "bus-cycles", NULL},
    {PERF_TYPE_HARDWARE, PERF_COUNT_HW_STALLED_CYCLES_FRONTEND, "stalled-cycles-frontend",
     "idle-cycles-frontend"},
    {PERF_TYPE_HARDWARE, PERF_COUNT_HW_STALLED_CYCLES_BACKEND, "stalled-cycles-backend",
     "idle-cycles-backend"},
    {PERF_TYPE_HARDWARE, PERF_COUNT_HW_REF_CPU_CYCLES, "ref-cycles", NULL},
    {PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK, "cpu-clock", NULL},
    {PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK, "task-clock", NULL},
    {PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS, "page-faults", "faults"},
    {PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CONTEXT_SWITCHES, "context-switches", "cs"},
    {PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_MIGRATIONS, "cpu-migrations", "migrations"},
    {PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS_MIN, "minor-faults", NULL},
    {PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS_MAJ, "major-faults", NULL},
};

#define CORE_PMU "^(?:cpu(?:_core|_atom|_lowpower)?|armv\\d_\\w+|apple_\\w+_pmu)/"

/* Applied in turn; each keeps its first group. */
static HlPattern reductions[] = {
    {.source = "^[^/]+/(?:[^/]*,)?name=([^/,]+)"},
    {.source = CORE_PMU "([^/,=]+)[,/]"},
    {.source = CORE_PMU "([^/]+)/"},
    {.source = "^([^/]+)/(?:/|[^/,]*=|no-|overwrite|inherit)"}, /* cpu-clock/freq=99/ */
    {.source = "^(.+/.+/)\\w+$"},                               /* msr/tsc/u */
    {.source = "^(.+?)(?::[ukhpPGHSDIWebR]+)+$"},
};

const char *hl_event_name(const char *spelling)
{
    const char *name = hl_intern(spelling);
    HlMatch match;
    for (size_t i = 0; i < G_N_ELEMENTS(reductions); i++)
        if (hl_match_string(&reductions[i], name, &match))
            name = hl_span_intern(match.group[1]);
    for (size_t i = 0; i < G_N_ELEMENTS(generic_events); i++)
        if (!g_strcmp0(generic_events[i].alias, name))
            return hl_intern(generic_events[i].name);
    return name;
}

const char *hl_event_name_from_config(uint32_t type, uint64_t config)
{
    if (type == PERF_TYPE_HARDWARE || type == PERF_TYPE_HW_CACHE)
        config &= UINT32_MAX; /* the rest is a hybrid CPU's core type */
    for (size_t i = 0; i < G_N_ELEMENTS(generic_events); i++)
        if (generic_events[i].type == type && generic_events[i].config == config)
            return hl_intern(generic_events[i].name);
    return type == PERF_TYPE_RAW ? hl_intern_printf("r%" PRIx64, config)
                                 : hl_intern_printf("event-%" PRIu32 "-%" PRIx64, type, config);
}
