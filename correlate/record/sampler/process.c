/* Starts the sampler in each process and thread. */
#include "correlate/record/sampler/sampler.h"

#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/uio.h>
#include <threads.h>
#include <time.h>

HlSamplerSettings hl_settings;
static pid_t owner;

HL_WRAPS(pthread_create)
HL_WRAPS(thrd_create)

void *hl_next(void **cache, const char *name)
{
    if (!*cache)
        *cache = dlsym(RTLD_NEXT, name);
    return *cache;
}

size_t hl_peek(void *to, uintptr_t from, size_t size)
{
    const struct iovec local = {to, size}, remote = {(void *)from, size};
    const long got =
        syscall(SYS_process_vm_readv, syscall(SYS_gettid), &local, 1L, &remote, 1L, 0L);
    return got < 0 ? 0 : (size_t)got;
}

void *hl_pages_new(size_t size)
{
    const long pages =
        syscall(SYS_mmap, NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1L, 0L);
    return pages == -1 ? NULL : (void *)pages;
}

void hl_pages_free(void *pages, size_t size)
{
    syscall(SYS_munmap, pages, size);
}

/* For scripts that replace the ASAN_OPTIONS that the recorder set. */
HL_EXPORT const char *__asan_default_options(void);
const char *__asan_default_options(void)
{
    return HL_ASAN_OPTION;
}

/* Keeps a copy, since programs overwrite their environment. Shells define their own getenv. */
static bool read_settings(void)
{
    static const char prefix[] = HL_SAMPLER_VARIABLE "=";
    static char variable[PATH_MAX + 64];
    for (char **entry = environ; entry && *entry && !*variable; entry++)
        if (strncmp(*entry, prefix, sizeof prefix - 1) == 0)
            strncpy(variable, *entry, sizeof variable - 1);

    char *rest;
    Dl_info self;
    struct timespec tick;
    const uint64_t period = strtoull(variable + sizeof prefix - 1, &rest, 10);
    if (!period || strlen(rest) < 4 || !dladdr(&owner, &self) ||
        clock_getres(CLOCK_MONOTONIC_COARSE, &tick) != 0)
        return false;
    hl_settings = (HlSamplerSettings){.period = period,
                                      .tick = (uint64_t)tick.tv_nsec,
                                      .stacks = rest[1] == '1',
                                      .path = rest + 3,
                                      .variable = variable,
                                      .library = self.dli_fname};
    return true;
}

/* As under perf, the first mapping of a process is its executable. */
static void begin_process(bool after_exec)
{
    owner = getpid();
    hl_write_name(after_exec);
    hl_mappings_forget();
    hl_mapping_record(getauxval(AT_ENTRY));
    hl_timer_start(0);
}

static void after_fork(void)
{
    const int saved = errno;
    hl_write_fork((uint32_t)owner, (uint32_t)owner);
    begin_process(false);
    errno = saved;
}

/* The first call precedes the second thread, because creating a thread makes one. */
bool hl_sampler_start(void)
{
    static bool tried;
    if (tried)
        return owner != 0;
    tried = true;
    const int saved = errno;
    if (read_settings()) {
        hl_control_map();
        hl_signal_install();
        hl_signal_admit(false);
        pthread_atfork(NULL, NULL, after_fork);
        begin_process(true);
    }
    errno = saved;
    return owner != 0;
}

__attribute__((constructor)) static void on_load(void)
{
    hl_sampler_start();
}

bool hl_sampler_owns_process(void)
{
    return owner == getpid();
}

typedef struct {
    void *(*posix)(void *); /* one of these two */
    thrd_start_t c11;
    void *argument;
    bool seems_blocked;
} ThreadStart;

/* Mapping a page for each thread would add much to the cost of a short one. */
static ThreadStart spare_starts[64];
static atomic_bool is_taken[sizeof spare_starts / sizeof *spare_starts];

static ThreadStart *take_start(void)
{
    for (size_t i = 0; i < sizeof is_taken / sizeof *is_taken; i++)
        if (!atomic_exchange(&is_taken[i], true))
            return &spare_starts[i];
    return hl_pages_new(sizeof(ThreadStart));
}

static void thread_start_free(ThreadStart *start)
{
    const uintptr_t offset = (uintptr_t)start - (uintptr_t)spare_starts;
    if (offset < sizeof spare_starts)
        is_taken[offset / sizeof *start] = false;
    else
        hl_pages_free(start, sizeof *start);
}

/* NULL if the thread is not to be sampled. */
static ThreadStart *thread_start_new(ThreadStart wanted)
{
    ThreadStart *start = hl_sampler_start() ? take_start() : NULL;
    if (start) {
        *start = wanted;
        start->seems_blocked = hl_signal_seems_blocked();
    }
    return start;
}

static void end_thread(void *unused)
{
    (void)unused;
    hl_timer_stop();
}

static void *run_thread(void *given)
{
    const ThreadStart start = *(ThreadStart *)given;
    const int saved = errno;
    thread_start_free(given);
    hl_signal_admit(start.seems_blocked);
    hl_timer_start(start.posix ? (uintptr_t)start.posix : (uintptr_t)start.c11);
    errno = saved;

    void *result;
    pthread_cleanup_push(end_thread, NULL);
    result =
        start.posix ? start.posix(start.argument) : (void *)(intptr_t)start.c11(start.argument);
    pthread_cleanup_pop(true);
    return result;
}

static int run_c11_thread(void *given)
{
    return (int)(intptr_t)run_thread(given);
}

HL_EXPORT int pthread_create(pthread_t *thread, const pthread_attr_t *attr,
                             void *(*routine)(void *), void *arg)
{
    ThreadStart *start = thread_start_new((ThreadStart){.posix = routine, .argument = arg});
    if (!start)
        return HL_NEXT(pthread_create)(thread, attr, routine, arg);
    const int result = HL_NEXT(pthread_create)(thread, attr, run_thread, start);
    if (result != 0)
        thread_start_free(start);
    return result;
}

HL_EXPORT int thrd_create(thrd_t *thr, thrd_start_t func, void *arg)
{
    ThreadStart *start = thread_start_new((ThreadStart){.c11 = func, .argument = arg});
    if (!start)
        return HL_NEXT(thrd_create)(thr, func, arg);
    const int result = HL_NEXT(thrd_create)(thr, run_c11_thread, start);
    if (result != thrd_success)
        thread_start_free(start);
    return result;
}
