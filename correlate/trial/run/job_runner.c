#include "correlate/trial/run/job_runner.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "ccff/base/files.h"
#include "ccff/base/pattern.h"
#include "ccff/base/progress.h"
#include "ccff/base/signals.h"

enum {
    POLL_MICROSECONDS = 500,
    OPEN_DIRECTORIES = 16,
};

struct HlJobRunner {
    char *root;
    GStrv environment;
    gint64 deadline;
    unsigned parallel, dirs;
    HlHold hold;
    atomic_int shortage; /* errno of the first file that could not be written */
};

typedef struct {
    HlJob *job;
    GPid pid;
    int log; /* in memory, so that it can tell of a full disk */
} Running;

static bool refuse_room(int failure, GError **error)
{
    return hl_fail(error, HL_ERROR_FAILED,
                   "cannot write the trials' files in %s: %s; make room, or set TMPDIR",
                   g_get_tmp_dir(), g_strerror(failure));
}

HlJobRunner *hl_job_runner_new(double time_limit, unsigned parallel, GError **error)
{
    g_auto(HlHold) hold = hl_signals_hold();
    g_autofree char *root = g_build_filename(g_get_tmp_dir(), "hotloop-try-XXXXXX", NULL);
    if (!g_mkdtemp(root)) {
        refuse_room(errno, error);
        return NULL;
    }
    HlJobRunner *runner = g_new0(HlJobRunner, 1);
    runner->root = realpath(root, NULL) ?: g_steal_pointer(&root);
    /* A compiler that is killed leaves its temporary files. */
    runner->environment = g_environ_setenv(g_get_environ(), "TMPDIR", runner->root, true);
    /* Their complaints are read in English. */
    runner->environment = g_environ_setenv(runner->environment, "LANGUAGE", "C", true);
    /* So that __TIME__ is the same in every build. */
    g_autofree char *now = g_strdup_printf("%" G_GINT64_FORMAT, g_get_real_time() / G_USEC_PER_SEC);
    runner->environment = g_environ_setenv(runner->environment, "SOURCE_DATE_EPOCH", now, false);
    runner->deadline = g_get_monotonic_time() + (gint64)(time_limit * G_USEC_PER_SEC);
    runner->parallel = parallel;
    runner->hold = hl_signals_hold();
    return runner;
}

static int remove_entry(const char *path, const struct stat *status G_GNUC_UNUSED,
                        int kind G_GNUC_UNUSED, struct FTW *walk G_GNUC_UNUSED)
{
    remove(path);
    return 0;
}

void hl_job_runner_free(HlJobRunner *runner)
{
    if (!runner)
        return;
    nftw(runner->root, remove_entry, OPEN_DIRECTORIES, FTW_DEPTH | FTW_PHYS);
    hl_signals_release(runner->hold);
    g_strfreev(runner->environment);
    g_free(runner->root);
    g_free(runner);
}

void hl_job_runner_note_shortage(HlJobRunner *runner, int failure)
{
    atomic_compare_exchange_strong(&runner->shortage, &(int){0}, failure);
}

const char *hl_job_runner_new_dir(HlJobRunner *runner)
{
    const char *path = hl_intern_printf("%s/%u", runner->root, ++runner->dirs);
    if (mkdir(path, 0700))
        hl_job_runner_note_shortage(runner, errno);
    return path;
}

bool hl_job_runner_out_of_time(const HlJobRunner *runner)
{
    return hl_signals_noted() || runner->shortage || g_get_monotonic_time() > runner->deadline;
}

double hl_job_runner_time_left(const HlJobRunner *runner)
{
    return (double)(runner->deadline - g_get_monotonic_time()) / G_USEC_PER_SEC;
}

bool hl_job_runner_write(HlJobRunner *runner, const char *path, const char *text, GError **error)
{
    if (hl_write_file(path, text, strlen(text)))
        return true;
    hl_job_runner_note_shortage(runner, errno);
    return refuse_room(errno, error);
}

bool hl_job_runner_had_room(const HlJobRunner *runner, GError **error)
{
    return !runner->shortage || refuse_room(runner->shortage, error);
}

static void lead_group(void *unused G_GNUC_UNUSED)
{
    setpgid(0, 0);
}

/* A compiler that fails deletes its files, so that only its words show the disk to have been full.
 */
static void check_room(HlJobRunner *runner, const Running *running, const char *log)
{
    static const int shortages[] = {ENOSPC, EDQUOT, EFBIG};
    const int status = running->job->status;
    for (size_t i = 0; status && i < G_N_ELEMENTS(shortages); i++)
        if (strstr(log, g_strerror(shortages[i])))
            hl_job_runner_note_shortage(runner, shortages[i]);
    if ((WIFSIGNALED(status) && WTERMSIG(status) == SIGXFSZ) ||
        (status && strstr(log, g_strsignal(SIGXFSZ))) || hl_is_at_size_limit(running->log))
        hl_job_runner_note_shortage(runner, EFBIG);
}

static void finish(HlJobRunner *runner, const Running *running)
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
    check_room(runner, running, log ?: "");
    close(running->log);
}

static bool start(HlJobRunner *runner, Running *running)
{
    HlJob *job = running->job;
    g_autoptr(GPtrArray) words = g_ptr_array_copy(job->words, NULL, NULL);
    g_ptr_array_add(words, NULL);
    running->log = memfd_create("log", MFD_CLOEXEC);
    if (running->log < 0)
        hl_job_runner_note_shortage(runner, errno);
    g_autoptr(GError) error = NULL;
    if (hl_job_runner_had_room(runner, &error) &&
        g_spawn_async_with_fds(job->dir, (char **)words->pdata, runner->environment,
                               G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD, lead_group, NULL,
                               &running->pid, -1, running->log, running->log, &error))
        return true;
    job->finished = true;
    job->status = W_EXITCODE(127, 0);
    job->complaint = hl_intern(error->message);
    finish(runner, running);
    return false;
}

static bool has_ended(HlJobRunner *runner, const Running *running)
{
    HlJob *job = running->job;
    if (waitpid(running->pid, &job->status, WNOHANG) == running->pid) {
        job->finished = true;
    } else if (hl_job_runner_out_of_time(runner)) {
        kill(-running->pid, SIGKILL);
        waitpid(running->pid, NULL, 0);
    } else {
        return false;
    }
    finish(runner, running);
    return true;
}

void hl_job_runner_run(HlJobRunner *runner, const GPtrArray *jobs)
{
    g_autoptr(GArray) running = g_array_new(false, false, sizeof(Running));
    for (guint next = 0;
         running->len || (next < jobs->len && !hl_job_runner_out_of_time(runner));) {
        if (next < jobs->len && running->len < runner->parallel &&
            !hl_job_runner_out_of_time(runner)) {
            Running one = {.job = jobs->pdata[next++]};
            if (start(runner, &one))
                g_array_append_val(running, one);
            continue;
        }
        g_usleep(POLL_MICROSECONDS);
        for (guint i = running->len; i-- > 0;)
            if (has_ended(runner, &g_array_index(running, Running, i))) {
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
