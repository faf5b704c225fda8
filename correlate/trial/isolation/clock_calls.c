#include "correlate/trial/isolation/tracer.h"

#include <sys/syscall.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

#define BILLION INT64_C(1000000000)

enum {
    NANO = 1, /* nanoseconds in the second field of a timespec, and of a timeval */
    MICRO = 1000,
};

typedef struct {
    int64_t seconds, fraction;
} Time;

typedef struct {
    int number;
    bool waits;   /* else it tells the time */
    int argument; /* that points to `count` times, at most 2 */
    size_t count;
    int64_t unit;
} ClockCall;

/* Those without times are converted one by one. */
static const ClockCall calls[] = {
    {SYS_nanosleep, true, 0, 1, NANO},
    {SYS_clock_nanosleep, true, 2, 1, NANO},
    {SYS_setitimer, true, 1, 2, MICRO},
    {SYS_clock_gettime, false, 1, 1, NANO},
    {SYS_gettimeofday, false, 0, 1, MICRO},
    {SYS_getrusage, false, 1, 2, MICRO},
    {SYS_wait4, false, 3, 2, MICRO},
    {.number = SYS_times},
#ifdef SYS_time
    {.number = SYS_time},
    {.number = SYS_alarm, .waits = true},
#endif
};

HlFastClocks hl_fast_clocks(double rate)
{
    HlFastClocks clocks = {.rate = rate};
    for (clockid_t id = 0; id < (clockid_t)G_N_ELEMENTS(clocks.starts); id++) {
        struct timespec now;
        if (id != CLOCK_PROCESS_CPUTIME_ID && id != CLOCK_THREAD_CPUTIME_ID &&
            !clock_gettime(id, &now))
            clocks.starts[id] = now.tv_sec * BILLION + now.tv_nsec;
    }
    return clocks;
}

void hl_clock_calls_list(GArray *traced)
{
    for (size_t i = 0; i < G_N_ELEMENTS(calls); i++)
        g_array_append_val(traced, calls[i].number);
}

static const ClockCall *row_of(const HlSyscall *call)
{
    for (size_t i = 0; i < G_N_ELEMENTS(calls); i++)
        if (calls[i].number == call->number)
            return &calls[i];
    return NULL;
}

/* Where the clock that a call's times are on begins to run fast; 0 for durations. */
static int64_t start_of(const HlFastClocks *clocks, const HlSyscall *call)
{
    if (call->number == SYS_gettimeofday)
        return clocks->starts[CLOCK_REALTIME];
    const bool names_clock = call->number == SYS_clock_gettime ||
                             (call->number == SYS_clock_nanosleep && call->args[1] & TIMER_ABSTIME);
    const uint32_t id = (uint32_t)call->args[0];
    return names_clock && id < G_N_ELEMENTS(clocks->starts) ? clocks->starts[id] : 0;
}

/* Zero, which turns a timer off, stays so, and nothing else becomes it. */
static Time scaled(Time time, int64_t unit, int64_t start, double rate)
{
    int64_t whole;
    if ((!time.seconds && !time.fraction) || (uint64_t)time.fraction > BILLION ||
        time.seconds < 0 || time.seconds > UINT32_MAX)
        return time;
    whole = time.seconds * BILLION + time.fraction * unit;
    whole = start + (int64_t)CLAMP((double)(whole - start) * rate, -4e18, 4e18);
    whole = MAX(whole, unit);
    return (Time){whole / BILLION, whole % BILLION / unit};
}

/* Shortens the times that the kernel is about to wait, or stretches those that it has written. */
static void convert(const HlFastClocks *clocks, HlSyscall *call, const ClockCall *row)
{
    Time times[2];
    const size_t size = row->count * sizeof *times;
    if (!hl_syscall_read(call, call->args[row->argument], times, size))
        return;
    for (size_t i = 0; i < row->count; i++)
        times[i] = scaled(times[i], row->unit, start_of(clocks, call),
                          row->waits ? 1 / clocks->rate : clocks->rate);
    if (row->waits)
        hl_syscall_pass(call, row->argument, times, size);
    else
        hl_syscall_write(call, call->args[row->argument], times, size);
}

void hl_clock_call_before(const HlFastClocks *clocks, HlSyscall *call)
{
    const ClockCall *row = row_of(call);
    if (row && !row->waits)
        call->wants_result = true;
    else if (row && row->count)
        convert(clocks, call, row);
#ifdef SYS_time
    if (call->number == SYS_alarm) { /* whole seconds are too coarse */
        const Time timer[] = {
            {0, 0}, scaled((Time){(uint32_t)call->args[0], 0}, MICRO, 0, 1 / clocks->rate)};
        call->number = SYS_setitimer;
        call->args[0] = ITIMER_REAL;
        call->args[2] = 0;
        hl_syscall_pass(call, 1, timer, sizeof timer);
    }
#endif
}

static Time fast_now(const HlFastClocks *clocks, clockid_t id)
{
    struct timespec now;
    clock_gettime(id, &now);
    return scaled((Time){now.tv_sec, now.tv_nsec}, NANO, clocks->starts[id], clocks->rate);
}

static void stretch_ticks(const HlFastClocks *clocks, HlSyscall *call)
{
    const int64_t per_second = sysconf(_SC_CLK_TCK);
    const Time now = fast_now(clocks, CLOCK_MONOTONIC);
    call->result = now.seconds * per_second + now.fraction * per_second / BILLION;
    int64_t ticks[4];
    if (!hl_syscall_read(call, call->args[0], ticks, sizeof ticks))
        return;
    for (size_t i = 0; i < G_N_ELEMENTS(ticks); i++)
        ticks[i] = (int64_t)((double)ticks[i] * clocks->rate);
    hl_syscall_write(call, call->args[0], ticks, sizeof ticks);
}

void hl_clock_call_after(const HlFastClocks *clocks, HlSyscall *call)
{
    const ClockCall *row = row_of(call);
    if (!row || row->waits || call->result < 0 || (call->number == SYS_wait4 && !call->result))
        return;
    if (row->count) {
        convert(clocks, call, row);
    } else if (call->number == SYS_times) {
        stretch_ticks(clocks, call);
    } else {
        call->result = fast_now(clocks, CLOCK_REALTIME).seconds;
        hl_syscall_write(call, call->args[0], &call->result, sizeof call->result);
    }
}
