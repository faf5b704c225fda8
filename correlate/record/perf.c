#include "correlate/record/samplers.h"

#include <errno.h>
#include <glib/gstdio.h>
#include <poll.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "correlate/profile/event_name.h"
#include "correlate/record/relay.h"

/* Commands name an event, and may have only 64 bytes. */
#define USUAL_CLOCK "cpu-clock"
#define FINE_CLOCK "cpu-clock-bursts"

#if defined(__x86_64__)
#define GENERAL_REGISTERS "ax,bx,cx,dx,si,di,bp,sp,ip,r8,r9,r10,r11,r12,r13,r14,r15"
#else
#define GENERAL_REGISTERS                                                                        \
    "x0,x1,x2,x3,x4,x5,x6,x7,x8,x9,x10,x11,x12,x13,x14,x15,x16,x17,x18,x19,x20,x21,x22,x23,x24," \
    "x25,x26,x27,x28,x29,lr,sp,pc"
#endif

enum {
    START_TIMEOUT_MS = 20000,
    /* Bytes of the stack in a sample. The least gets out of libm and of the string functions. */
    LEAST_STACK = 512,
    MOST_STACK = 3072,
    /* Bytes of stack a second that perf keeps up with: from one CPU's buffer, and from all. */
    CPU_STACK_RATE = 6 << 20,
    STACK_RATE = 48 << 20,
    FINE_FREQUENCY = 19997, /* its period is about what it costs to start and end a thread */
    BURST_MS = 1,
    ADAPT_MS = 10,
    SLOW_ADAPT_MS = 50, /* after the first second */
    /* Threads are short for a window's length after this many have ended within one. A wrapper
     * script starts fewer. */
    LEAST_EXITS = 16,
    WINDOW_US = 100000,
};

struct HlPerf {
    GPid pid;
    int control;            /* a socket: commands go to perf, and acknowledgements come back */
    int log;                /* what it prints */
    const char *fine_event; /* NULL if there is only the usual clock */
    HlRelay *relay;
    uint64_t earlier_exits; /* before the window */
    /* In microseconds. `burst_start` is 0 between bursts. */
    int64_t start, next_look, window_start, short_until, burst_start;
    bool is_paused, was_paused;
    bool knows_ping;
};

/* Ctrl-C is for the program, which may go on after it. If we are killed, perf ends. */
static void detach_from_terminal(void *unused)
{
    (void)unused;
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    setsid();
    prctl(PR_SET_PDEATHSIG, SIGTERM);
}

static int64_t kernel_setting(const char *name)
{
    g_autofree char *path = g_build_filename("/proc/sys/kernel", name, NULL), *text = NULL;
    return g_file_get_contents(path, &text, NULL, NULL) ? g_ascii_strtoll(text, NULL, 10) : 0;
}

/* What is asked of perf. */
typedef struct {
    /* perf and Linux are 5.12 or later. Before, mappings have no build IDs, and a command cannot
     * name an event. */
    bool is_recent;
    bool copies_stack;
} Features;

/* As terms of the event: the option would also record every mapping of data. */
static const char *stack_terms(const HlSampling *sampling, bool is_fine)
{
    const unsigned rate = MIN(CPU_STACK_RATE, STACK_RATE / g_get_num_processors());
    const unsigned size = is_fine ? LEAST_STACK : rate / sampling->frequency / 8 * 8;
    return hl_intern_printf(",call-graph=dwarf,stack-size=%u",
                            CLAMP(size, LEAST_STACK, MOST_STACK));
}

/* It stays well under the rate at which the kernel throttles. */
static const char *fine_event_for(const HlSampling *sampling, Features features)
{
    const int frequency =
        (int)MIN(kernel_setting("perf_event_max_sample_rate") / 2, FINE_FREQUENCY);
    return features.is_recent && sampling->adapts && frequency > (int)sampling->frequency
               ? hl_intern_printf("cpu-clock/name=" FINE_CLOCK ",freq=%d,config1=%d%s/", frequency,
                                  HL_FINE_CLOCK_MARK,
                                  features.copies_stack ? stack_terms(sampling, true) : "")
               : NULL;
}

static GStrv perf_command(const HlSampling *sampling, pid_t pid, Features features,
                          const char *fine_event)
{
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    const char *event =
        features.copies_stack
            ? hl_intern_printf("cpu-clock/name=" USUAL_CLOCK "%s/", stack_terms(sampling, false))
            : USUAL_CLOCK;
    /* Watching for BPF programs would add a second to every run. */
    static const char *const always[] = {"perf",           "record",           "--no-buildid-cache",
                                         "--no-bpf-event", "--control=fd:3,4", "--output=-"};
    for (size_t i = 0; i < G_N_ELEMENTS(always); i++)
        g_strv_builder_add(words, always[i]);
    g_strv_builder_add(words, hl_intern_printf("--event=%s", event));
    g_strv_builder_add(words, hl_intern_printf("--freq=%u", sampling->frequency));
    g_strv_builder_add(words, hl_intern_printf("--pid=%d", pid));
    if (fine_event)
        g_strv_builder_add(words, hl_intern_printf("--event=%s", fine_event));
    /* With a delay, mappings come from an event of their own, which goes on through a pause. */
    g_strv_builder_add(words, "--delay=-1");
    if (features.is_recent)
        g_strv_builder_add(words, "--buildid-mmap");
    if (features.copies_stack)
        g_strv_builder_add(words, "--user-callchains");
    if (sampling->stacks)
        g_strv_builder_add(words, "--call-graph=fp");
    if (sampling->stacks && features.is_recent)
        g_strv_builder_add(words, "--user-regs=" GENERAL_REGISTERS);
    return g_strv_builder_end(words);
}

static const char *denial(void)
{
    const int level = (int)kernel_setting("perf_event_paranoid");
    if (level > 2)
        return hl_intern_printf("kernel.perf_event_paranoid is %d, and it needs 2 or less", level);
    return "the system denies it access to performance events";
}

/* One line on why perf failed. */
static const char *complaint(const HlPerf *perf)
{
    char text[4096] = "";
    if (pread(perf->log, text, sizeof text - 1, 0) <= 0)
        return "it gave no reason";
    if (strstr(text, "Access to performance monitoring"))
        return denial();
    char *error = strstr(text, "Error:");
    char *line = g_strchug(error ? error + strlen("Error:") : text);
    /* Not its notes on our commands. */
    while (g_str_has_prefix(line, "Event") || g_str_has_prefix(line, "failed: can't find"))
        line = g_strchug(line + strcspn(line, "\n"));
    return *line ? hl_intern_len(line, strcspn(line, "\n")) : "it gave no reason";
}

/* Returns its status. It is reaped last, as the relay may signal it until the pipe has ended. */
static int stop(const HlPerf *perf, int signal_number, HlRelayEnd *end)
{
    int status = 0;
    kill(-perf->pid, signal_number);
    *end = hl_relay_finish(perf->relay);
    waitpid(perf->pid, &status, 0);
    return status;
}

static void perf_free(HlPerf *perf)
{
    close(perf->control);
    close(perf->log);
    g_free(perf);
}

/* perf answers commands once it is sampling. */
static bool tell(const HlPerf *perf, const char *command)
{
    struct pollfd answer = {.fd = perf->control, .events = POLLIN};
    char ack[8];
    return send(perf->control, command, strlen(command), MSG_NOSIGNAL) > 0 &&
           TEMP_FAILURE_RETRY(poll(&answer, 1, START_TIMEOUT_MS)) > 0 &&
           read(perf->control, ack, sizeof ack) > 0;
}

/* perf renames the event where it may not sample the kernel, and passes over an unknown name. */
static void switch_clock(const HlPerf *perf, bool on, bool is_fine)
{
    const char *verb = on ? "enable" : "disable", *name = is_fine ? FINE_CLOCK : USUAL_CLOCK;
    if ((!is_fine || perf->fine_event) && tell(perf, hl_intern_printf("%s %s\n", verb, name)))
        tell(perf, hl_intern_printf("%s %s:u\n", verb, name));
}

/* Bursts keep their times through a pause, so that short stretches get their share of them. */
void hl_perf_set_paused(HlPerf *perf, bool paused)
{
    if (paused == perf->is_paused)
        return;
    perf->is_paused = paused;
    perf->was_paused |= paused;
    switch_clock(perf, !paused, false);
    if (perf->burst_start)
        switch_clock(perf, !paused, true);
}

bool hl_perf_was_paused(const HlPerf *perf)
{
    return perf->was_paused;
}

static bool threads_are_short(HlPerf *perf, int64_t now)
{
    const uint64_t exits = hl_relay_exits(perf->relay);
    const bool are_many = exits - perf->earlier_exits >= LEAST_EXITS;
    if (are_many)
        perf->short_until = now + WINDOW_US;
    if (are_many || now - perf->window_start > WINDOW_US) {
        perf->window_start = now;
        perf->earlier_exits = exits;
    }
    return now < perf->short_until;
}

/* Returns the microseconds until the next switch. The rest follows from the burst's real length. */
static int64_t switch_burst(HlPerf *perf)
{
    const int64_t start = perf->burst_start;
    if (!perf->is_paused)
        switch_clock(perf, !start, true);
    const int64_t now = g_get_monotonic_time();
    perf->burst_start = start ? 0 : now;
    return start ? (HL_FINE_CLOCK_CYCLE - 1) * (now - start) : 1000L * BURST_MS;
}

int hl_perf_adapt(HlPerf *perf)
{
    int64_t now = g_get_monotonic_time();
    if (now >= perf->next_look) {
        /* Any command makes perf write out its buffers, so little is lost if we are killed. */
        if (!perf->knows_ping || (!perf->burst_start && !tell(perf, "ping\n")))
            return -1;
        const int64_t rest =
            perf->burst_start || (perf->fine_event && threads_are_short(perf, now))
                ? switch_burst(perf)
                : 1000L * (now - perf->start < G_USEC_PER_SEC ? ADAPT_MS : SLOW_ADAPT_MS);
        now = g_get_monotonic_time();
        perf->next_look = now + rest;
    }
    return (int)((perf->next_look - now + 999) / 1000);
}

static HlPerf *start(const HlSampling *sampling, pid_t pid, Features features, GError **error)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) {
        hl_fail(error, HL_ERROR_FAILED, "perf cannot be started (%s)", g_strerror(errno));
        return NULL;
    }
    HlPerf *perf = g_new(HlPerf, 1);
    *perf = (HlPerf){.control = ends[0],
                     .log = memfd_create("perf", MFD_CLOEXEC),
                     .knows_ping = features.is_recent,
                     .fine_event = fine_event_for(sampling, features)};
    g_auto(GStrv) argv = perf_command(sampling, pid, features, perf->fine_event);
    int records;
    /* It holds our end too: if that closed, perf would quit without emptying its buffers. */
    const bool spawned = g_spawn_async_with_pipes_and_fds(
        NULL, (const char *const *)argv, NULL, G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD,
        detach_from_terminal, NULL, -1, -1, perf->log, (const int[]){ends[1], ends[1], ends[0]},
        (const int[]){3, 4, 5}, 3, &perf->pid, NULL, &records, NULL, error);
    close(ends[1]);
    if (spawned)
        perf->relay = hl_relay_start(sampling, records, perf->pid);
    if (spawned && tell(perf, "enable\n")) {
        switch_clock(perf, false, true);
        hl_perf_set_paused(perf, sampling->start_paused);
        perf->start = g_get_monotonic_time();
        return perf;
    }
    if (spawned) {
        HlRelayEnd end;
        stop(perf, SIGKILL, &end);
        hl_fail(error, HL_ERROR_FAILED, "perf cannot record here (%s)",
                end.is_full       ? "--data-limit is too small for what it writes first"
                : end.write_error ? g_strerror(end.write_error)
                                  : complaint(perf));
        g_unlink(sampling->path);
    }
    perf_free(perf);
    return NULL;
}

HlPerf *hl_perf_attach(const HlSampling *sampling, pid_t pid, GError **error)
{
    g_autofree char *program = g_find_program_in_path("perf");
    if (!program) {
        hl_fail(error, HL_ERROR_FAILED, "perf is not installed");
        return NULL;
    }
    HlPerf *perf = start(sampling, pid, (Features){true, !sampling->stacks}, NULL);
    if (!perf && !sampling->stacks)
        perf = start(sampling, pid, (Features){false, true}, NULL);
    return perf ? perf : start(sampling, pid, (Features){false, false}, error);
}

bool hl_perf_finish(HlPerf *perf, bool *is_full, GError **error)
{
    HlRelayEnd end;
    const int status = stop(perf, SIGTERM, &end);
    *is_full = end.is_full;
    bool complete = true;
    if (end.write_error)
        complete =
            hl_fail(error, HL_ERROR_TRUNCATED, "the profile could not be written to its end (%s)",
                    g_strerror(end.write_error));
    else if (WIFSIGNALED(status) && WTERMSIG(status) != SIGTERM)
        complete = hl_fail(error, HL_ERROR_TRUNCATED, "perf ended early (%s)",
                           g_strsignal(WTERMSIG(status)));
    else if (WIFEXITED(status) && WEXITSTATUS(status) != 0)
        complete = hl_fail(error, HL_ERROR_TRUNCATED, "perf ended early (%s)", complaint(perf));
    perf_free(perf);
    return complete;
}
