/* Each thread's CPU timer, and the sample taken when it fires. */
#include "correlate/record/sampler/sampler.h"

#include <time.h>

enum {
    MAX_FRAMES = 127,         /* as under perf */
    MAX_FRAME_SIZE = 1 << 28, /* Fortran puts large arrays on the stack */
    WINDOW_WORDS = 64,
    SCAN_PAUSE = 50, /* samples without a search for callers' mappings, after one failed */
};

static HL_THREAD_LOCAL struct {
    int id;
    bool running, has_fired;
    unsigned scan_pause;
} timer;

typedef struct {
    uintptr_t pc, sp, fp;
} Registers;

static Registers registers_of(const ucontext_t *context)
{
    const mcontext_t *machine = &context->uc_mcontext;
#if defined(__x86_64__)
    return (Registers){(uintptr_t)machine->gregs[REG_RIP], (uintptr_t)machine->gregs[REG_RSP],
                       (uintptr_t)machine->gregs[REG_RBP]};
#elif defined(__aarch64__)
    return (Registers){machine->pc, machine->sp, machine->regs[29]};
#else
#error "The built-in sampler knows x86-64 and AArch64."
#endif
}

static uintptr_t return_address(uintptr_t saved)
{
#if defined(__aarch64__)
    return saved & (((uintptr_t)1 << 48) - 1); /* without its authentication code */
#else
    return saved;
#endif
}

static struct timespec timespec_of(uint64_t nanoseconds)
{
    return (struct timespec){(time_t)(nanoseconds / 1000000000), (long)(nanoseconds % 1000000000)};
}

/* The first expiry is early or at a random phase, so that short threads get their share. */
void hl_timer_start(void)
{
    const HlSampleId id = hl_sample_id();
    struct sigevent event = {.sigev_value.sival_ptr = &hl_settings,
                             .sigev_signo = HL_TIMER_SIGNAL,
                             .sigev_notify = SIGEV_THREAD_ID};
    event._sigev_un._tid = (pid_t)id.tid;
    const uint64_t period = hl_settings.period;
    const uint64_t phase = period > hl_settings.tick ? id.time * 2654435761U % period : 0;
    const struct itimerspec times = {timespec_of(period), timespec_of(phase + 1)};
    timer.has_fired = false;
    timer.running = syscall(SYS_timer_create, CLOCK_THREAD_CPUTIME_ID, &event, &timer.id) == 0;
    if (timer.running)
        syscall(SYS_timer_settime, timer.id, 0, &times, NULL);
}

void hl_timer_stop(void)
{
    if (timer.running)
        syscall(SYS_timer_delete, timer.id);
    timer.running = false;
}

bool hl_timer_sent(const siginfo_t *info)
{
    return info->si_code == SI_TIMER && info->si_value.sival_ptr == &hl_settings;
}

/* The kernel checks CPU timers once a tick, and counts the expiries in between as overruns. A
 * thread's first sample stands for a whole tick, which makes up for the time after its last. */
static uint64_t period_of(const siginfo_t *info)
{
    const bool first = !timer.has_fired;
    timer.has_fired = true;
    const uint64_t period = hl_settings.period * (1 + (uint64_t)info->si_overrun);
    return first && period < hl_settings.tick ? hl_settings.tick : period;
}

/* Without frame pointers the walk meets arbitrary words, which must not each cost a search. */
static bool is_code(uintptr_t address)
{
    if (timer.scan_pause)
        return hl_mapping_is_known(address);
    if (hl_mapping_record(address))
        return true;
    timer.scan_pause = SCAN_PAUSE;
    return false;
}

/* A frame record is the caller's frame pointer, then the return address. */
static size_t walk_stack(Registers at, uint64_t *callers, size_t room)
{
    uintptr_t window[WINDOW_WORDS], start = 0, end = 0;
    size_t count = 0;
    timer.scan_pause -= timer.scan_pause > 0;
    while (count < room && at.fp >= at.sp && at.fp - at.sp < MAX_FRAME_SIZE &&
           at.fp % sizeof at.fp == 0) {
        const uintptr_t after = at.fp + 2 * sizeof at.fp;
        if (after > end) {
            start = at.fp;
            end = start + hl_peek(window, start, sizeof window);
        }
        if (after > end)
            break;
        const uintptr_t *frame = window + (at.fp - start) / sizeof at.fp;
        at = (Registers){return_address(frame[1]), after, frame[0]};
        if (!is_code(at.pc))
            break;
        callers[count++] = at.pc;
    }
    return count;
}

void hl_sample(const siginfo_t *info, const ucontext_t *context)
{
    /* The timer runs on through a pause, so stretches shorter than a tick get their share. */
    const uint64_t period = period_of(info);
    if (!hl_wants_samples())
        return;
    const Registers at = registers_of(context);
    struct {
        HlSampleRecord sample;
        uint64_t length, chain[1 + MAX_FRAMES];
    } record;
    size_t size = sizeof record.sample;
    hl_mapping_record(at.pc);
    if (hl_settings.stacks) {
        record.chain[0] = PERF_CONTEXT_USER;
        record.chain[1] = at.pc;
        record.length = 2 + walk_stack(at, record.chain + 2, MAX_FRAMES - 1);
        size += (1 + record.length) * sizeof(uint64_t);
    }
    /* The time is taken last, so that it follows that of the mappings. */
    record.sample = (HlSampleRecord){
        {PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER, (uint16_t)size}, at.pc, hl_sample_id(), period};
    hl_write(&record.sample.header);
}
