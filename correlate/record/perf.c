#include "correlate/record/samplers.h"

#include <errno.h>
#include <glib/gstdio.h>
#include <poll.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "correlate/profile/event_name.h"
#include "correlate/record/exits.h"

enum {
    START_TIMEOUT_MS = 20000,
    USUAL_BUFFER = 512 << 10,
    MIN_BUFFER = 16 << 10,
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
    HlExits exits;
    uint64_t earlier_exits; /* before the window */
    /* In microseconds. `burst_start` is 0 between bursts. */
    int64_t start, next_look, window_start, short_until, burst_start;
    bool is_paused, was_paused;
};

/* Ctrl-C is for the program, which may go on after it. If we are killed, perf completes its file.
 */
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

/* It stays well under the rate at which the kernel throttles. */
static const char *fine_event_for(const HlSampling *sampling)
{
    const int frequency =
        (int)MIN(kernel_setting("perf_event_max_sample_rate") / 2, FINE_FREQUENCY);
    return sampling->adapts && frequency > (int)sampling->frequency
               ? hl_intern_printf("cpu-clock/freq=%d,config1=%d/", frequency, HL_FINE_CLOCK_MARK)
               : NULL;
}

static GStrv perf_command(const HlSampling *sampling, pid_t pid, bool build_ids_in_mappings,
                          const char *fine_event)
{
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    /* Watching for BPF programs would add a second to every run. */
    g_strv_builder_add_many(
        words, "perf", "record", "--event=cpu-clock", "--no-buildid-cache", "--no-bpf-event",
        "--control=fd:3,4", hl_intern_printf("--freq=%u", sampling->frequency),
        hl_intern_printf("--pid=%d", pid), hl_intern_printf("--output=%s", sampling->path), NULL);
    if (fine_event)
        g_strv_builder_add_many(words, "--event", fine_event, NULL);
    /* With a delay, mappings come from an event of their own, which goes on through a pause. */
    g_strv_builder_add(words, "--delay=-1");
    if (sampling->limit)
        g_strv_builder_add(words,
                           hl_intern_printf("--max-size=%" G_GUINT64_FORMAT "B", sampling->limit));
    /* perf checks the size only when it empties a buffer. */
    if (sampling->limit && sampling->limit / 8 < USUAL_BUFFER)
        g_strv_builder_add(words, hl_intern_printf("--mmap-pages=%" G_GUINT64_FORMAT "B",
                                                   MAX(sampling->limit / 8, MIN_BUFFER)));
    if (build_ids_in_mappings)
        g_strv_builder_add(words, "--buildid-mmap");
    if (sampling->stacks)
        g_strv_builder_add(words, "--call-graph=fp");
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
    if (strstr(text, "size limit reached"))
        return "--data-limit is too small for what it writes first";
    char *error = strstr(text, "Error:");
    char *line = g_strchug(error ? error + strlen("Error:") : text);
    /* Not its notes on our commands, nor the one on rounding the buffer's size. */
    while (g_str_has_prefix(line, "Event") || g_str_has_prefix(line, "failed: can't find") ||
           g_str_has_prefix(line, "rounding"))
        line = g_strchug(line + strcspn(line, "\n"));
    return *line ? hl_intern_len(line, strcspn(line, "\n")) : "it gave no reason";
}

static int stop(const HlPerf *perf, int signal_number)
{
    int status = 0;
    kill(-perf->pid, signal_number);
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
    const char *verb = on ? "enable" : "disable", *name = is_fine ? perf->fine_event : "cpu-clock";
    if (name && tell(perf, hl_intern_printf("%s %s\n", verb, name)))
        tell(perf, hl_intern_printf("%s %s%su\n", verb, name, is_fine ? "" : ":"));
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
    const uint64_t exits = hl_exits_count(&perf->exits);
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
        /* Any command makes perf write out its buffers. */
        if (!perf->fine_event || (!perf->burst_start && !tell(perf, "ping\n")))
            return -1;
        const int64_t rest =
            perf->burst_start || threads_are_short(perf, now)
                ? switch_burst(perf)
                : 1000L * (now - perf->start < G_USEC_PER_SEC ? ADAPT_MS : SLOW_ADAPT_MS);
        now = g_get_monotonic_time();
        perf->next_look = now + rest;
    }
    return (int)((perf->next_look - now + 999) / 1000);
}

/* `is_recent`: perf and Linux are 5.12 or later. Before, build IDs can only be written at the end,
 * and a command cannot name an event. */
static HlPerf *start(const HlSampling *sampling, pid_t pid, bool is_recent, GError **error)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) {
        hl_fail(error, HL_ERROR_FAILED, "perf cannot be started (%s)", g_strerror(errno));
        return NULL;
    }
    HlPerf *perf = g_new(HlPerf, 1);
    *perf = (HlPerf){.control = ends[0],
                     .log = memfd_create("perf", MFD_CLOEXEC),
                     .fine_event = is_recent ? fine_event_for(sampling) : NULL,
                     .exits = {.path = sampling->path}};
    g_auto(GStrv) argv = perf_command(sampling, pid, is_recent, perf->fine_event);
    /* It holds our end too: if that closed, perf would quit without completing its file. */
    const bool spawned = g_spawn_async_with_pipes_and_fds(
        NULL, (const char *const *)argv, NULL, G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD,
        detach_from_terminal, NULL, -1, perf->log, perf->log,
        (const int[]){ends[1], ends[1], ends[0]}, (const int[]){3, 4, 5}, 3, &perf->pid, NULL, NULL,
        NULL, error);
    close(ends[1]);
    if (spawned && tell(perf, "enable\n")) {
        switch_clock(perf, false, true);
        hl_perf_set_paused(perf, sampling->start_paused);
        perf->start = g_get_monotonic_time();
        return perf;
    }
    if (spawned) {
        stop(perf, SIGKILL);
        hl_fail(error, HL_ERROR_FAILED, "perf cannot record here (%s)", complaint(perf));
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
    HlPerf *perf = start(sampling, pid, true, NULL);
    return perf ? perf : start(sampling, pid, false, error);
}

static bool has_said(const HlPerf *perf, const char *words)
{
    g_autoptr(GMappedFile) log = g_mapped_file_new_from_fd(perf->log, false, NULL);
    const gssize size = log ? (gssize)g_mapped_file_get_length(log) : 0;
    return size && g_strstr_len(g_mapped_file_get_contents(log), size, words);
}

bool hl_perf_is_full(const HlPerf *perf)
{
    return has_said(perf, "size limit reached");
}

bool hl_perf_finish(HlPerf *perf, GError **error)
{
    const int status = stop(perf, SIGTERM);
    bool complete = true;
    if (WIFSIGNALED(status) && WTERMSIG(status) != SIGTERM)
        complete = hl_fail(error, HL_ERROR_TRUNCATED, "perf ended early (%s)",
                           g_strsignal(WTERMSIG(status)));
    /* Once it has our signal, it dies of that whatever went wrong. */
    else if ((WIFEXITED(status) && WEXITSTATUS(status) != 0) || has_said(perf, "ailed to write"))
        complete = hl_fail(error, HL_ERROR_TRUNCATED, "perf ended early (%s)", complaint(perf));
    perf_free(perf);
    return complete;
}
