#include "correlate/advice/trial/workshop.h"

#include <fcntl.h>
#include <ftw.h>
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "ccff/base/pattern.h"

enum {
    POLL_MICROSECONDS = 500,
    OPEN_DIRECTORIES = 16,
};

static const int signals[] = {SIGINT, SIGTERM, SIGHUP};
static volatile sig_atomic_t caught;

struct HlWorkshop {
    char *root;
    GStrv environment;
    gint64 deadline;
    unsigned parallel, benches;
    struct sigaction before[G_N_ELEMENTS(signals)];
};

typedef struct {
    HlJob *job;
    GPid pid;
    gint64 start;
} Running;

static void catch_signal(int number)
{
    caught = number;
}

HlWorkshop *hl_workshop_new(double time_limit, unsigned parallel, GError **error)
{
    g_autofree char *root = g_dir_make_tmp("hotloop-try-XXXXXX", error);
    if (!root)
        return NULL;
    HlWorkshop *workshop = g_new0(HlWorkshop, 1);
    workshop->root = g_canonicalize_filename(root, NULL);
    /* A compiler that is killed leaves its temporary files. */
    workshop->environment = g_environ_setenv(g_get_environ(), "TMPDIR", workshop->root, true);
    workshop->deadline = g_get_monotonic_time() + (gint64)(time_limit * G_USEC_PER_SEC);
    workshop->parallel = parallel;
    for (size_t i = 0; i < G_N_ELEMENTS(signals); i++)
        sigaction(signals[i], &(struct sigaction){.sa_handler = catch_signal},
                  &workshop->before[i]);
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
    for (size_t i = 0; i < G_N_ELEMENTS(signals); i++)
        sigaction(signals[i], &workshop->before[i], NULL);
    g_strfreev(workshop->environment);
    g_free(workshop->root);
    g_free(workshop);
    if (caught)
        raise(caught);
}

const char *hl_workshop_bench(HlWorkshop *workshop)
{
    const char *path = hl_intern_printf("%s/%u", workshop->root, ++workshop->benches);
    mkdir(path, 0700);
    return path;
}

bool hl_workshop_out_of_time(const HlWorkshop *workshop)
{
    return caught || g_get_monotonic_time() > workshop->deadline;
}

static void lead_group(void *unused G_GNUC_UNUSED)
{
    setpgid(0, 0);
}

static bool start(const HlWorkshop *workshop, Running *running)
{
    HlJob *job = running->job;
    g_autoptr(GPtrArray) words = g_ptr_array_copy(job->words, NULL, NULL);
    g_ptr_array_add(words, NULL);
    const int log = creat(job->log, 0600),
              output = job->output ? creat(job->output, 0600) : dup(log);
    g_autoptr(GError) error = NULL;
    running->start = g_get_monotonic_time();
    const bool started = g_spawn_async_with_fds(
        job->dir, (char **)words->pdata, workshop->environment,
        G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_STDIN_FROM_DEV_NULL, lead_group,
        NULL, &running->pid, -1, output, log, &error);
    if (!started) {
        dprintf(log, "error: %s\n", error->message);
        job->finished = true;
        job->status = W_EXITCODE(127, 0);
    }
    close(log);
    close(output);
    return started;
}

static bool has_ended(const HlWorkshop *workshop, const Running *running)
{
    HlJob *job = running->job;
    if (waitpid(running->pid, &job->status, WNOHANG) == running->pid) {
        job->seconds = (double)(g_get_monotonic_time() - running->start) / G_USEC_PER_SEC;
        return job->finished = true;
    }
    if (!hl_workshop_out_of_time(workshop))
        return false;
    kill(-running->pid, SIGKILL);
    waitpid(running->pid, NULL, 0);
    return true;
}

void hl_workshop_run(HlWorkshop *workshop, const GPtrArray *jobs,
                     void (*progress)(unsigned done, unsigned all))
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
                if (progress)
                    progress(next - running->len, jobs->len);
            }
    }
}

const char *hl_job_failure(const HlJob *job)
{
    static HlPattern complaint = {
        .source =
            "(?mi)^.*?\\b(?:error: (.{1,160})|(undefined reference.{1,120}|cannot find.{1,120}))"};
    if (!job->finished)
        return "the time limit was reached";
    if (!job->status)
        return NULL;
    g_autofree char *log = NULL;
    HlMatch match;
    if (g_file_get_contents(job->log, &log, NULL, NULL) && hl_match_string(&complaint, log, &match))
        return hl_span_intern(match.group[1]) ?: hl_span_intern(match.group[2]);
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
