/* Each thread's CPU timer, and the sample taken when it fires. */
#include "correlate/record/sampler/sampler.h"

#include <stdatomic.h>
#include <time.h>

enum {
    MAX_FRAMES = 127, /* as under perf */
    BLOCKED_PERIODS = 4,
    MOST_CARRIED = 16, /* periods that one sample takes over from ended threads */
    BALANCES = 251,
    PARTS = 1000, /* of a period; the sampler leaves the floating-point state alone */
};

/* The kernel's clocks of the calling thread that add up its ticks: all, and those in user mode. */
enum {
    CLOCK_ALL_TICKS = -4,
    CLOCK_USER_TICKS = -3,
};

#define SOMEWHERE_IN_KERNEL 0xffff800000000000

/* Nanoseconds. */
typedef struct {
    int64_t user, kernel;
} Ticks;

static HL_THREAD_LOCAL struct {
    int id;
    bool running, has_fired;
    bool is_unrecorded;  /* most short threads get no sample, and need no record either */
    Ticks ticks;         /* at the last sample */
    int64_t kernel_owed; /* time in the kernel that no sample stands for yet */
    _Atomic int64_t *balance;
    int64_t accounted; /* its CPU time at the start, and what its samples stand for */
} timer;

/* By start routine, the CPU time of ended threads less what their samples stand for. It goes to the
 * next first sample of such a thread, so their sum is right however the ticks fall. */
static _Atomic int64_t balances[BALANCES];

static struct timespec timespec_of(uint64_t nanoseconds)
{
    return (struct timespec){(time_t)(nanoseconds / 1000000000), (long)(nanoseconds % 1000000000)};
}

static int64_t read_clock(clockid_t clock)
{
    struct timespec now = {0};
    syscall(SYS_clock_gettime, clock, &now);
    return (int64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

/* Those since the last call. */
static Ticks take_ticks(void)
{
    const Ticks before = timer.ticks;
    timer.ticks.user = read_clock(CLOCK_USER_TICKS);
    timer.ticks.kernel = read_clock(CLOCK_ALL_TICKS) - timer.ticks.user;
    return (Ticks){timer.ticks.user - before.user, timer.ticks.kernel - before.kernel};
}

/* The first expiry is early or at a random phase, so that short threads get their share. */
void hl_timer_start(uintptr_t routine)
{
    struct sigevent event = {.sigev_value.sival_ptr = &hl_settings,
                             .sigev_signo = HL_TIMER_SIGNAL,
                             .sigev_notify = SIGEV_THREAD_ID};
    event._sigev_un._tid = (pid_t)syscall(SYS_gettid);
    const uint64_t period = hl_settings.period;
    const uint64_t phase =
        period > hl_settings.tick ? hl_sample_id().time * 2654435761U % period : 0;
    const struct itimerspec times = {timespec_of(period), timespec_of(phase + 1)};
    timer.has_fired = false;
    timer.kernel_owed = 0;
    timer.is_unrecorded = routine;
    timer.balance = routine ? &balances[routine % BALANCES] : NULL;
    timer.accounted = read_clock(CLOCK_THREAD_CPUTIME_ID);
    if (!routine) /* a new thread has had none */
        take_ticks();
    timer.running = syscall(SYS_timer_create, CLOCK_THREAD_CPUTIME_ID, &event, &timer.id) == 0;
    if (timer.running)
        syscall(SYS_timer_settime, timer.id, 0, &times, NULL);
}

static int64_t usual_period(void)
{
    return (int64_t)(hl_settings.period > hl_settings.tick ? hl_settings.period : hl_settings.tick);
}

void hl_timer_stop(void)
{
    if (!timer.running)
        return;
    syscall(SYS_timer_delete, timer.id);
    timer.running = false;
    const int64_t rest = read_clock(CLOCK_THREAD_CPUTIME_ID) - timer.accounted;
    if (timer.balance && rest < BLOCKED_PERIODS * usual_period())
        *timer.balance += rest;
}

/* What a first sample stands for besides its period. It leaves an eighth of that at least. */
static int64_t take_balance(void)
{
    if (!timer.balance)
        return 0;
    const int64_t least = usual_period() / 8 - usual_period(), most = MOST_CARRIED * usual_period();
    const int64_t all = atomic_exchange(timer.balance, 0);
    const int64_t taken = all < least ? least : all > most ? most : all;
    *timer.balance += all - taken;
    return taken;
}

bool hl_timer_sent(const siginfo_t *info)
{
    return info->si_code == SI_TIMER && info->si_value.sival_ptr == &hl_settings;
}

/* The kernel checks CPU timers once a tick, and counts the expiries in between as overruns. A
 * thread's first sample stands for a whole tick, which makes up for the time after its last. */
static uint64_t period_of(const siginfo_t *info, Ticks ticks)
{
    /* Ticks in user mode that brought no signal mean that the program had blocked it. Their time
     * was not spent here, and is left for the report to show as missed. */
    const uint64_t usual = (uint64_t)usual_period();
    const bool was_blocked = ticks.user > (int64_t)(BLOCKED_PERIODS * usual);
    const bool first = !timer.has_fired;
    timer.has_fired = true;
    const uint64_t period = hl_settings.period * (1 + (uint64_t)info->si_overrun);
    const int64_t own = (int64_t)(was_blocked || (first && period < usual) ? usual : period);
    timer.accounted += own;
    return (uint64_t)(own + (first ? take_balance() : 0));
}

/* The signal arrives on the way back to user mode, so only the ticks tell where the time went.
 * Where a sample stands for several, it is the kernel's as often as they were. */
static bool was_in_kernel(Ticks ticks, uint64_t period)
{
    if (ticks.kernel <= 0)
        return false;
    const int64_t all = ticks.kernel + (ticks.user > 0 ? ticks.user : 0);
    timer.kernel_owed += (int64_t)period / PARTS * (PARTS * ticks.kernel / all);
    const bool in_kernel = 2 * timer.kernel_owed >= (int64_t)period;
    timer.kernel_owed -= in_kernel ? (int64_t)period : 0;
    return in_kernel;
}

void hl_sample(const siginfo_t *info, const ucontext_t *context)
{
    /* The timer runs on through a pause, so stretches shorter than a tick get their share. */
    const Ticks ticks = take_ticks();
    const uint64_t period = period_of(info, ticks);
    const bool in_kernel = was_in_kernel(ticks, period);
    if (!hl_wants_samples())
        return;
    if (timer.is_unrecorded) {
        const uint32_t process = (uint32_t)syscall(SYS_getpid);
        hl_write_fork(process, process);
        hl_write_name(false);
        timer.is_unrecorded = false;
    }
    const uintptr_t pc = hl_interrupted_at(context);
    struct {
        HlSampleRecord sample;
        uint64_t length, chain[3 + MAX_FRAMES];
    } record;
    hl_mapping_record(pc);
    record.length = 0;
    if (in_kernel) {
        record.chain[record.length++] = PERF_CONTEXT_KERNEL;
        record.chain[record.length++] = SOMEWHERE_IN_KERNEL;
    }
    record.chain[record.length++] = PERF_CONTEXT_USER;
    record.chain[record.length++] = pc;
    HlSnapshot *snapshot = in_kernel ? NULL : hl_next_snapshot();
    record.length += hl_stack_walk(context, snapshot, record.chain + record.length,
                                   hl_settings.stacks ? MAX_FRAMES : HL_NEAREST_FRAMES - 1);
    const size_t size = sizeof record.sample + (1 + record.length) * sizeof(uint64_t);
    /* The time is taken last, so that it follows that of the mappings. */
    record.sample = (HlSampleRecord){{PERF_RECORD_SAMPLE,
                                      in_kernel ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER,
                                      (uint16_t)size},
                                     in_kernel ? SOMEWHERE_IN_KERNEL : pc,
                                     hl_sample_id(),
                                     period};
    if (snapshot) {
        snapshot->time = record.sample.id.time;
        snapshot->tid = record.sample.id.tid;
    }
    hl_write(&record.sample.header);
}
