#include "correlate/trial/run/isolated_run.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "ccff/base/files.h"

enum {
    MAPPED_FROM = 1 << 20, /* bytes; a process may map only so many files */
};

typedef struct {
    HlJobRunner *runner;
    const HlRunRequest *request;
    int cpu;         /* that it shares with another run */
    const char *dir; /* real; it holds the logs and the layer */
    HlFileLayer *layer;
    HlFastClocks clocks;
    gint64 deadline;
    HlRun *run;
    GError *error;
} Isolation;

static void free_product(void *data)
{
    g_bytes_unref(((HlProduct *)data)->bytes);
    g_free(data);
}

void hl_run_free(HlRun *run)
{
    if (run)
        g_ptr_array_unref(run->products.items);
    g_free(run);
}

static void before_call(HlSyscall *call, void *data)
{
    const Isolation *isolation = data;
    hl_file_call_redirect(isolation->layer, isolation->dir, call);
    hl_clock_call_before(&isolation->clocks, call);
}

static void after_call(HlSyscall *call, void *data)
{
    hl_clock_call_after(&((const Isolation *)data)->clocks, call);
}

static bool must_stop(void *data)
{
    const Isolation *isolation = data;
    return hl_job_runner_out_of_time(isolation->runner) ||
           (isolation->deadline && g_get_monotonic_time() > isolation->deadline);
}

static const char *in_dir(const Isolation *isolation, const char *name)
{
    return hl_intern_printf("%s/%s", isolation->dir, name);
}

/* `paths` are those of its three standard streams. */
static bool run_shell(Isolation *isolation, const char *command, const char *const *paths,
                      HlExit *end)
{
    g_autoptr(GArray) traced = g_array_new(false, false, sizeof(int)),
                      refused = g_array_new(false, false, sizeof(int));
    hl_file_calls_list(traced, refused);
    if (isolation->clocks.rate)
        hl_clock_calls_list(traced);
    /* LeakSanitizer ends a program that is traced. */
    g_auto(GStrv) environment =
        g_environ_setenv(g_get_environ(), "LSAN_OPTIONS", "detect_leaks=0", true);
    HlTrace trace = {.argv = (char *[]){"/bin/sh", "-c", (char *)command, NULL},
                     .environment = environment,
                     .traced = traced,
                     .refused = refused,
                     .hides_vdso = isolation->clocks.rate != 0,
                     .before = before_call,
                     .after = after_call,
                     .must_stop = must_stop,
                     .data = isolation};
    for (int i = 0; i < 3; i++) {
        const int flags = i ? O_WRONLY | O_CREAT | O_APPEND : O_RDONLY;
        if ((trace.streams[i] = open(paths[i], flags | O_CLOEXEC, 0600)) < 0)
            hl_job_runner_note_shortage(isolation->runner, errno);
    }
    const bool ran = hl_job_runner_had_room(isolation->runner, &isolation->error) &&
                     hl_trace(&trace, end, &isolation->error);
    for (int i = 0; i < 3; i++)
        if (trace.streams[i] >= 0)
            close(trace.streams[i]);
    return ran;
}

/* `keep`: the file may change yet, so it must not be mapped. */
static GBytes *read_file(Isolation *isolation, const char *path, const struct stat *status,
                         bool keep)
{
    chmod(path, status->st_mode | S_IRUSR);
    const int file = open(path, O_RDONLY | O_CLOEXEC);
    if (hl_is_at_size_limit(file))
        hl_job_runner_note_shortage(isolation->runner, EFBIG);
    if (file >= 0)
        close(file);
    GError **error = isolation->error ? NULL : &isolation->error;
    char *text;
    size_t size;
    if (keep || status->st_size < MAPPED_FROM)
        return g_file_get_contents(path, &text, &size, error) ? g_bytes_new_take(text, size) : NULL;
    g_autoptr(GMappedFile) mapped = g_mapped_file_new(path, false, error);
    return mapped ? g_mapped_file_get_bytes(mapped) : NULL;
}

static void add_product(Isolation *isolation, const char *name, const char *actual, bool stream,
                        bool keep)
{
    HlProduct product = {HL_PRODUCT_REMOVAL, hl_intern(name), NULL};
    struct stat status = {0};
    if (actual)
        lstat(actual, &status);
    if (S_ISREG(status.st_mode)) {
        product.kind = stream ? HL_PRODUCT_STREAM : HL_PRODUCT_FILE;
        product.bytes = read_file(isolation, actual, &status, keep);
    } else if (S_ISLNK(status.st_mode)) {
        char *target = g_file_read_link(actual, NULL) ?: g_strdup("");
        product.kind = HL_PRODUCT_LINK;
        product.bytes = g_bytes_new_take(target, strlen(target));
    } else if (S_ISDIR(status.st_mode)) {
        product.kind = HL_PRODUCT_DIRECTORY;
    } else if (actual) {
        return;
    }
    product.bytes = product.bytes ?: g_bytes_new_static("", 0);
    g_ptr_array_add(isolation->run->products.items, g_memdup2(&product, sizeof product));
}

typedef struct {
    Isolation *isolation;
    const char *here; /* with a slash at its end */
    bool keep;
    const char *recording;
} Collector;

static void add_change(const char *path, const char *actual, void *data)
{
    const Collector *collector = data;
    if (collector->recording && g_str_has_prefix(path, collector->recording)) {
        if (actual && g_str_equal(path, collector->recording))
            rename(actual, path);
        return;
    }
    const size_t skip = g_str_has_prefix(path, collector->here) ? strlen(collector->here) : 0;
    /* Open MPI's daemon clears its session directory, or not, after the command has ended. */
    if (!skip && (strstr(path, "/ompi.") || strstr(path, "/prte.")))
        return;
    add_product(collector->isolation, path + skip, actual, false, collector->keep);
}

/* The recorder's own messages are no part of what the command produces. */
static const char *command_of(const HlRunRequest *request)
{
    g_autofree char *self = g_file_read_link("/proc/self/exe", NULL);
    if (!request->recording || !self)
        return request->command;
    return hl_intern_printf(
        "exec %s record %s -o %s -- /bin/sh -c %s 9>&2 2>/dev/null", hl_shell_word(self),
        request->is_short ? "-F 9973" : "", hl_shell_word(request->recording),
        hl_shell_word(hl_intern_printf("exec 2>&9 9>&-; %s", request->command)));
}

static void run_and_collect(Isolation *isolation)
{
    const HlRunRequest *request = isolation->request;
    HlRun *run = isolation->run;
    const char *const logs[] = {"/dev/null", in_dir(isolation, "out"), in_dir(isolation, "err")};
    if (run_shell(isolation, command_of(request), logs, &run->end)) {
        g_autofree char *here = realpath(".", NULL);
        Collector collector = {isolation, hl_intern_printf("%s/", here ?: ""), request->check,
                               request->recording};
        run->products.status = run->end.status;
        run->used_substitute = hl_file_layer_used_substitute(isolation->layer);
        add_product(isolation, "standard output", logs[1], true, collector.keep);
        add_product(isolation, "standard error", logs[2], true, collector.keep);
        hl_file_layer_each_change(isolation->layer, add_change, &collector);
    }
    HlExit checked;
    isolation->deadline = 0;
    if (!isolation->error && request->check && run->end.finished &&
        run_shell(isolation, request->check, (const char *[]){logs[1], "/dev/null", "/dev/null"},
                  &checked))
        run->failed_check = checked.status;
}

static Isolation prepare(HlJobRunner *runner, const HlRunRequest *request)
{
    Isolation isolation = {runner, request, .dir = hl_job_runner_new_dir(runner),
                           .run = g_new0(HlRun, 1)};
    isolation.run->products.items = g_ptr_array_new_with_free_func(free_product);
    isolation.layer = hl_file_layer_new(in_dir(&isolation, "f"));
    HL_EACH_IN (const HlSubstitute, one, request->substitutes)
        hl_job_runner_note_shortage(
            runner, hl_file_layer_substitute(isolation.layer, one->path, one->file));
    isolation.clocks = hl_fast_clocks(request->clock_rate);
    if (request->time_limit)
        isolation.deadline =
            g_get_monotonic_time() + (gint64)(request->time_limit * G_USEC_PER_SEC);
    return isolation;
}

/* On the main thread, as the test for room holds signals. */
static HlRun *conclude(Isolation *isolation, GError **error)
{
    g_autoptr(HlRun) run = isolation->run;
    g_autoptr(HlFileLayer) layer = isolation->layer;
    /* A program may ignore that its output was cut, but then the disk is still full. */
    if (!hl_has_room(isolation->dir))
        hl_job_runner_note_shortage(isolation->runner, errno);
    unlink(in_dir(isolation, "out"));
    unlink(in_dir(isolation, "err"));
    hl_job_runner_note_shortage(isolation->runner, hl_file_layer_shortage(layer));
    if (!isolation->error && hl_job_runner_out_of_time(isolation->runner))
        hl_fail(&isolation->error, HL_ERROR_FAILED, "the time limit was reached");
    if (!isolation->error)
        return g_steal_pointer(&run);
    g_propagate_error(error, isolation->error);
    return NULL;
}

HlRun *hl_run_isolated(HlJobRunner *runner, const HlRunRequest *request, GError **error)
{
    Isolation isolation = prepare(runner, request);
    if (!hl_job_runner_out_of_time(runner))
        run_and_collect(&isolation);
    return conclude(&isolation, error);
}

/* The threads and processes that it starts inherit the CPU. */
static void *run_on_cpu(void *data)
{
    Isolation *isolation = data;
    cpu_set_t only;
    CPU_ZERO(&only);
    CPU_SET((size_t)isolation->cpu, &only);
    if (sched_setaffinity(0, sizeof only, &only))
        hl_fail(&isolation->error, HL_ERROR_FAILED, "%s", g_strerror(errno));
    else if (!hl_job_runner_out_of_time(isolation->runner))
        run_and_collect(isolation);
    return NULL;
}

bool hl_run_together(HlJobRunner *runner, const HlRunRequest *requests, HlRun **runs)
{
    Isolation both[] = {prepare(runner, &requests[0]), prepare(runner, &requests[1])};
    both[0].cpu = both[1].cpu = sched_getcpu();
    GThread *threads[] = {g_thread_new("run", run_on_cpu, &both[0]),
                          g_thread_new("run", run_on_cpu, &both[1])};
    for (int i = 0; i < 2; i++)
        g_thread_join(threads[i]);
    for (int i = 0; i < 2; i++)
        runs[i] = conclude(&both[i], NULL);
    return runs[0] && runs[1];
}
