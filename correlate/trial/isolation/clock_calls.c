#include "correlate/trial/isolation/tracer.h"

#include <sys/syscall.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

#define BILLION INT64_C(1000000000)

enum {
    NANO = 1, /* nanoseconds in the second field of a timespec, and of a timeval */
    MICRO = 1000,
    CPU_CLOCK = CLOCK_PROCESS_CPUTIME_ID,
};

typedef struct {
    int64_t seconds, fraction;
} Time;

HlFastClocks hl_fast_clocks(double rate)
{
    HlFastClocks clocks = {.rate = rate};
    for (clockid_t id = 0; id < (clockid_t)G_N_ELEMENTS(clocks.starts); id++) {
        struct timespec now;
        if (id != CPU_CLOCK && id != CLOCK_THREAD_CPUTIME_ID && !clock_gettime(id, &now))
            clocks.starts[id] = now.tv_sec * BILLION + now.tv_nsec;
    }
    return clocks;
}

void hl_clock_calls_list(GArray *traced)
{
    static const int numbers[] = {
        SYS_clock_gettime, SYS_gettimeofday, SYS_getrusage,       SYS_times,
        SYS_wait4,         SYS_nanosleep,    SYS_clock_nanosleep, SYS_setitimer,
#ifdef SYS_time
        SYS_time,          SYS_alarm,
#endif
    };
    g_array_append_vals(traced, numbers, G_N_ELEMENTS(numbers));
}

static int64_t start_of(const HlFastClocks *clocks, uint64_t id)
{
    return (uint32_t)id < G_N_ELEMENTS(clocks->starts) ? clocks->starts[(uint32_t)id] : 0;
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

/* For `count` times, at most 2, that the kernel has written. */
static void stretch(const HlFastClocks *clocks, const HlSyscall *call, int argument, size_t count,
                    int64_t unit, uint64_t id)
{
    Time times[2];
    if (!hl_syscall_read(call, call->args[argument], times, count * sizeof *times))
        return;
    for (size_t i = 0; i < count; i++)
        times[i] = scaled(times[i], unit, start_of(clocks, id), clocks->rate);
    hl_syscall_write(call, call->args[argument], times, count * sizeof *times);
}

/* For those that it is about to wait. */
static void shorten(const HlFastClocks *clocks, HlSyscall *call, int argument, size_t count,
                    int64_t unit, uint64_t id)
{
    Time times[2];
    if (!hl_syscall_read(call, call->args[argument], times, count * sizeof *times))
        return;
    for (size_t i = 0; i < count; i++)
        times[i] = scaled(times[i], unit, start_of(clocks, id), 1 / clocks->rate);
    hl_syscall_pass(call, argument, times, count * sizeof *times);
}

void hl_clock_call_before(const HlFastClocks *clocks, HlSyscall *call)
{
    switch (call->number) {
    case SYS_nanosleep:
        shorten(clocks, call, 0, 1, NANO, CPU_CLOCK);
        break;
    case SYS_clock_nanosleep:
        shorten(clocks, call, 2, 1, NANO,
                call->args[1] & TIMER_ABSTIME ? call->args[0] : CPU_CLOCK);
        break;
    case SYS_setitimer:
        shorten(clocks, call, 1, 2, MICRO, CPU_CLOCK);
        break;
#ifdef SYS_time
    case SYS_alarm: { /* whole seconds are too coarse */
        const Time timer[] = {
            {0, 0}, scaled((Time){(uint32_t)call->args[0], 0}, MICRO, 0, 1 / clocks->rate)};
        call->number = SYS_setitimer;
        call->args[0] = ITIMER_REAL;
        call->args[2] = 0;
        hl_syscall_pass(call, 1, timer, sizeof timer);
        break;
    }
    case SYS_time:
#endif
    case SYS_clock_gettime:
    case SYS_gettimeofday:
    case SYS_getrusage:
    case SYS_times:
    case SYS_wait4:
        call->wants_result = true;
        break;
    default:
        break;
    }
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
    switch (call->result < 0 ? -1 : call->number) {
    case SYS_clock_gettime:
        stretch(clocks, call, 1, 1, NANO, call->args[0]);
        break;
    case SYS_gettimeofday:
        stretch(clocks, call, 0, 1, MICRO, CLOCK_REALTIME);
        break;
    case SYS_getrusage:
        stretch(clocks, call, 1, 2, MICRO, CPU_CLOCK);
        break;
    case SYS_wait4:
        if (call->result)
            stretch(clocks, call, 3, 2, MICRO, CPU_CLOCK);
        break;
    case SYS_times:
        stretch_ticks(clocks, call);
        break;
#ifdef SYS_time
    case SYS_time:
        call->result = fast_now(clocks, CLOCK_REALTIME).seconds;
        hl_syscall_write(call, call->args[0], &call->result, sizeof call->result);
        break;
#endif
    default:
        break;
    }
}
