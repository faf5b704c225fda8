#include "correlate/advice/trial/workshop.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "ccff/base/pattern.h"
#include "ccff/base/progress.h"
#include "ccff/base/signals.h"
#include "ccff/base/write.h"

enum {
    POLL_MICROSECONDS = 500,
    OPEN_DIRECTORIES = 16,
};

struct HlWorkshop {
    char *root;
    GStrv environment;
    gint64 deadline;
    unsigned parallel, benches;
    HlHold hold;
    int shortage; /* errno of the first file that could not be written */
};

typedef struct {
    HlJob *job;
    GPid pid;
    gint64 start;
    int log, output; /* the log is in memory, so that it can tell of a full disk */
} Running;

static bool refuse_room(int failure, GError **error)
{
    return hl_fail(error, HL_ERROR_FAILED,
                   "cannot write the trials' files in %s: %s; make room, or set TMPDIR",
                   g_get_tmp_dir(), g_strerror(failure));
}

HlWorkshop *hl_workshop_new(double time_limit, unsigned parallel, GError **error)
{
    g_auto(HlHold) hold = hl_signals_hold();
    g_autofree char *root = g_build_filename(g_get_tmp_dir(), "hotloop-try-XXXXXX", NULL);
    if (!g_mkdtemp(root)) {
        refuse_room(errno, error);
        return NULL;
    }
    HlWorkshop *workshop = g_new0(HlWorkshop, 1);
    workshop->root = g_canonicalize_filename(root, NULL);
    /* A compiler that is killed leaves its temporary files. */
    workshop->environment = g_environ_setenv(g_get_environ(), "TMPDIR", workshop->root, true);
    /* Their complaints are read in English. */
    workshop->environment = g_environ_setenv(workshop->environment, "LANGUAGE", "C", true);
    workshop->deadline = g_get_monotonic_time() + (gint64)(time_limit * G_USEC_PER_SEC);
    workshop->parallel = parallel;
    workshop->hold = hl_signals_hold();
    return workshop;
}

static int remove_entry(const char *path, const struct stat *status G_GNUC_UNUSED,
                        int kind G_GNUC_UNUSED, struct FTW *walk G_GNUC_UNUSED)
{
    remove(path);
    return 0;
}

void hl_workshop_free(HlWorkshop *workshop)
{
    if (!workshop)
        return;
    nftw(workshop->root, remove_entry, OPEN_DIRECTORIES, FTW_DEPTH | FTW_PHYS);
    hl_signals_release(workshop->hold);
    g_strfreev(workshop->environment);
    g_free(workshop->root);
    g_free(workshop);
}

static void note_shortage(HlWorkshop *workshop, int failure)
{
    workshop->shortage = workshop->shortage ?: failure;
}

const char *hl_workshop_bench(HlWorkshop *workshop)
{
    const char *path = hl_intern_printf("%s/%u", workshop->root, ++workshop->benches);
    if (mkdir(path, 0700))
        note_shortage(workshop, errno);
    return path;
}

bool hl_workshop_out_of_time(const HlWorkshop *workshop)
{
    return hl_signals_noted() || workshop->shortage || g_get_monotonic_time() > workshop->deadline;
}

bool hl_workshop_write(HlWorkshop *workshop, const char *path, const char *text, GError **error)
{
    if (hl_write_file(path, text, strlen(text)))
        return true;
    note_shortage(workshop, errno);
    return refuse_room(errno, error);
}

bool hl_workshop_had_room(const HlWorkshop *workshop, GError **error)
{
    return !workshop->shortage || refuse_room(workshop->shortage, error);
}

static void lead_group(void *unused G_GNUC_UNUSED)
{
    setpgid(0, 0);
}

/* A compiler that fails deletes its files, so that only its words show the disk to have been full.
 * A program may ignore that its output was cut, but then the disk still is. */
static void check_room(HlWorkshop *workshop, const Running *running, const char *log)
{
    static const int shortages[] = {ENOSPC, EDQUOT, EFBIG};
    const int status = running->job->status;
    for (size_t i = 0; status && i < G_N_ELEMENTS(shortages); i++)
        if (strstr(log, g_strerror(shortages[i])))
            note_shortage(workshop, shortages[i]);
    if ((WIFSIGNALED(status) && WTERMSIG(status) == SIGXFSZ) ||
        (status && strstr(log, g_strsignal(SIGXFSZ))) || hl_is_at_size_limit(running->log) ||
        hl_is_at_size_limit(running->output))
        note_shortage(workshop, EFBIG);
    if (running->job->output && !hl_has_room(workshop->root))
        note_shortage(workshop, errno);
}

static void finish(HlWorkshop *workshop, const Running *running)
{
    static HlPattern complaint = {
        .source =
            "(?mi)^.*?\\b(?:error: (.{1,160})|(undefined reference.{1,120}|cannot find.{1,120}))"};
    HlJob *job = running->job;
    g_autofree char *log = NULL;
    HlMatch match;
    if (job->status)
        g_file_get_contents(hl_intern_printf("/dev/fd/%d", running->log), &log, NULL, NULL);
    if (log && hl_match_string(&complaint, log, &match))
        job->complaint = hl_span_intern(match.group[1]) ?: hl_span_intern(match.group[2]);
    check_room(workshop, running, log ?: "");
    close(running->log);
    close(running->output);
}

static bool start(HlWorkshop *workshop, Running *running)
{
    HlJob *job = running->job;
    g_autoptr(GPtrArray) words = g_ptr_array_copy(job->words, NULL, NULL);
    g_ptr_array_add(words, NULL);
    running->log = memfd_create("log", MFD_CLOEXEC);
    running->output = job->output ? creat(job->output, 0600) : dup(running->log);
    if (running->log < 0 || running->output < 0)
        note_shortage(workshop, errno);
    g_autoptr(GError) error = NULL;
    running->start = g_get_monotonic_time();
    if (hl_workshop_had_room(workshop, &error) &&
        g_spawn_async_with_fds(
            job->dir, (char **)words->pdata, workshop->environment,
            G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_STDIN_FROM_DEV_NULL,
            lead_group, NULL, &running->pid, -1, running->output, running->log, &error))
        return true;
    job->finished = true;
    job->status = W_EXITCODE(127, 0);
    job->complaint = hl_intern(error->message);
    finish(workshop, running);
    return false;
}

static bool has_ended(HlWorkshop *workshop, const Running *running)
{
    HlJob *job = running->job;
    if (waitpid(running->pid, &job->status, WNOHANG) == running->pid) {
        job->seconds = (double)(g_get_monotonic_time() - running->start) / G_USEC_PER_SEC;
        job->finished = true;
    } else if (hl_workshop_out_of_time(workshop)) {
        kill(-running->pid, SIGKILL);
        waitpid(running->pid, NULL, 0);
    } else {
        return false;
    }
    finish(workshop, running);
    return true;
}

void hl_workshop_run(HlWorkshop *workshop, const GPtrArray *jobs)
{
    g_autoptr(GArray) running = g_array_new(false, false, sizeof(Running));
    for (guint next = 0;
         running->len || (next < jobs->len && !hl_workshop_out_of_time(workshop));) {
        if (next < jobs->len && running->len < workshop->parallel &&
            !hl_workshop_out_of_time(workshop)) {
            Running one = {.job = jobs->pdata[next++]};
            if (start(workshop, &one))
                g_array_append_val(running, one);
            continue;
        }
        g_usleep(POLL_MICROSECONDS);
        for (guint i = running->len; i-- > 0;)
            if (has_ended(workshop, &g_array_index(running, Running, i))) {
                g_array_remove_index(running, i);
                hl_progress_add(1);
            }
    }
}

const char *hl_job_failure(const HlJob *job)
{
    if (!job->finished)
        return "the time limit was reached";
    if (!job->status)
        return NULL;
    if (job->complaint)
        return job->complaint;
    return WIFEXITED(job->status)
               ? hl_intern_printf("it exited with %d", WEXITSTATUS(job->status))
               : hl_intern_printf("it was killed by signal %d", WTERMSIG(job->status));
}

const char *hl_job_spelling(const HlJob *job)
{
    g_autoptr(GString) text = g_string_new(NULL);
    if (job->dir)
        g_string_printf(text, "cd %s &&", hl_shell_word(job->dir));
    HL_EACH (const char, word, job->words)
        g_string_append_printf(text, "%s%s", text->len ? " " : "", hl_shell_word(word));
    return hl_intern(text->str);
}
