/* hotloop record: runs a command under a sampler. */
#include "correlate/record/child.h"
#include "correlate/record/recording.h"
#include "correlate/record/samplers.h"
#include "report/cli/command.h"

#include <errno.h>
#include <string.h>
#include <sys/wait.h>

enum {
    DEFAULT_FREQUENCY = 1999, /* prime, to stay out of step with the program's own timers */
    MAX_FREQUENCY = 100000,
    EXIT_CANNOT_RUN = 126,
    EXIT_NOT_FOUND = 127,
    EXIT_SIGNAL_BASE = 128,
};

/* Samples that cover less than this share of a run longer than this deserve a word. */
static const double MIN_COVERAGE = 0.5, MIN_CPU_SECONDS = 0.1;

typedef struct {
    char *const *argv;
    const char *program; /* the file that argv[0] names */
    const char *directory;
    const char *sampler;
    HlSampling sampling;
    HlChildEnd end;
    bool is_empty; /* the profile is known to have no samples */
} Job;

static bool run_under_perf(Job *job, GError **error)
{
    HlChild child;
    if (!hl_child_hold(&child, job->argv, NULL, error))
        return false;
    HlPerf *perf = hl_perf_attach(&job->sampling, child.pid, error);
    if (!perf) {
        hl_child_cancel(&child);
        return false;
    }
    job->end = hl_child_run(&child);
    g_autoptr(GError) failure = NULL;
    if (!hl_perf_finish(perf, &failure) && !job->end.exec_error)
        hl_say("%s, so %s is incomplete; record again, or with --sampler builtin", failure->message,
               job->sampling.path);
    return true;
}

static bool run_under_builtin(Job *job, GError **error)
{
    g_autoptr(HlBuiltin) builtin = hl_builtin_new(&job->sampling, error);
    if (!builtin)
        return false;
    /* It still runs, and may start programs that can be sampled. */
    const HlObstacle *obstacle = hl_builtin_obstacle(job->program);
    if (obstacle)
        hl_say("%s %s, so the built-in sampler cannot sample it; %s, or record where perf works",
               job->argv[0], obstacle->reason, obstacle->remedy);
    HlChild child;
    const bool preload = !obstacle || !obstacle->loader_complains;
    if (!hl_child_hold(&child, job->argv, preload ? builtin->environment : NULL, error))
        return false;
    job->end = hl_child_run(&child);

    const double sampled = hl_builtin_seconds(job->sampling.path), used = job->end.user_seconds;
    const double least = MAX(MIN_CPU_SECONDS, 4.0 / job->sampling.frequency);
    job->is_empty = sampled == 0;
    if (!obstacle && used > least && sampled < MIN_COVERAGE * used)
        hl_say("the built-in sampler saw only %.2f s of %.2f s of CPU time; it covers only "
               "dynamically linked programs, once loaded, so for the rest record where perf works",
               sampled, used);
    return true;
}

static bool run_sampled(Job *job, GError **error)
{
    if (g_str_equal(job->sampler, "builtin"))
        return run_under_builtin(job, error);
    g_autoptr(GError) no_perf = NULL;
    if (run_under_perf(job, &no_perf))
        return true;
    if (g_str_equal(job->sampler, "perf"))
        return hl_fail(error, HL_ERROR_FAILED, "%s; use --sampler builtin", no_perf->message);
    hl_say("using the built-in sampler, because %s", no_perf->message);
    return run_under_builtin(job, error);
}

static int refuse_command(const char *name, int failure)
{
    const bool is_path = strchr(name, '/'), exists = g_file_test(name, G_FILE_TEST_EXISTS);
    if (failure == ENOENT && exists && is_path)
        hl_say("cannot run %s: the interpreter or loader that it names is missing", name);
    else if (failure == ENOENT && exists)
        hl_say("%s: command not found in PATH; for the file here, write ./%s", name, name);
    else if (failure == ENOENT)
        hl_say("%s: %s", name, is_path ? "no such file" : "command not found in PATH");
    else if (is_path && g_file_test(name, G_FILE_TEST_IS_DIR))
        hl_say("cannot run %s: it is a directory", name);
    else if (failure == EACCES)
        hl_say("cannot run %s: it is not executable (permission denied)", name);
    else
        hl_say("cannot run %s: %s", name, g_strerror(failure));
    return failure == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
}

/* Only exec knows why a command that was not found cannot run. */
static int refuse_missing_command(char *const *argv)
{
    g_autoptr(GError) error = NULL;
    HlChild child;
    if (!hl_child_hold(&child, argv, NULL, &error))
        return hl_refuse("%s", error->message);
    return refuse_command(argv[0], hl_child_run(&child).exec_error);
}

/* What `hotloop report` needs to find the recording, with a leading blank. */
static const char *report_argument(const char *directory)
{
    if (g_str_equal(directory, HL_DEFAULT_RECORDING))
        return "";
    const bool plain =
        !directory[strspn(directory, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_./-")];
    g_autofree char *word = plain ? g_strdup(directory) : g_shell_quote(directory);
    return hl_intern_printf(" %s%s", directory[0] == '-' ? "./" : "", word);
}

static void say_what_is_next(const Job *job)
{
    g_autofree char *run = g_path_get_dirname(job->sampling.path);
    const char *death = "";
    if (WIFSIGNALED(job->end.wait_status))
        death = hl_intern_printf("%s ended by signal %d (%s); ", job->argv[0],
                                 WTERMSIG(job->end.wait_status),
                                 g_strsignal(WTERMSIG(job->end.wait_status)));
    if (job->is_empty)
        hl_say("%sno samples in %s%s", death, run,
               job->end.user_seconds < MIN_CPU_SECONDS ? "; record a longer run" : "");
    else
        hl_say("%srecorded %s; next: hotloop report%s", death, run,
               report_argument(job->directory));
}

static int pass_on_status(const HlChildEnd *end)
{
    if (!WIFSIGNALED(end->wait_status))
        return WEXITSTATUS(end->wait_status);
    /* A shell stops its script on Ctrl-C only if its child dies of it. */
    if (end->interrupted && WTERMSIG(end->wait_status) == SIGINT) {
        sigset_t none;
        sigemptyset(&none);
        raise(SIGINT);
        sigprocmask(SIG_SETMASK, &none, NULL);
    }
    return EXIT_SIGNAL_BASE + WTERMSIG(end->wait_status);
}

static int record(Job job)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *program = g_find_program_in_path(job.argv[0]);
    if (!program)
        return refuse_missing_command(job.argv);
    g_autofree char *profile = hl_recording_add_run(job.directory, &error);
    if (!profile)
        return hl_refuse("%s", error->message);
    job.program = program;
    job.sampling.path = profile;
    if (!run_sampled(&job, &error) || job.end.exec_error) {
        hl_recording_remove_run(profile);
        return error ? hl_refuse("%s", error->message)
                     : refuse_command(job.argv[0], job.end.exec_error);
    }
    say_what_is_next(&job);
    return pass_on_status(&job.end);
}

static int run(const HlCommand *command, int argc, char **argv)
{
    static const char *const samplers[] = {"auto", "perf", "builtin", NULL};
    g_autofree char *directory = NULL;
    g_autofree char *sampler = NULL;
    int frequency = DEFAULT_FREQUENCY;
    gboolean stacks = false;
    const GOptionEntry options[] = {
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &directory,
         "Add the run to this directory (default " HL_DEFAULT_RECORDING ")", "DIR"},
        {"sampler", 0, 0, G_OPTION_ARG_FILENAME, &sampler,
         "auto (perf where it works; the default), perf or builtin", "NAME"},
        {"frequency", 'F', 0, G_OPTION_ARG_INT, &frequency,
         "Samples per second of CPU time (default 1999)", "HZ"},
        {"call-graph", 'g', 0, G_OPTION_ARG_NONE, &stacks,
         "Record call stacks; build with -fno-omit-frame-pointer", NULL},
        {0},
    };
    g_auto(GStrv) words =
        hl_command_parse(command, (const GOptionEntry *const[]){options, NULL}, argc, argv);
    if (!words)
        return HL_EXIT_USAGE;
    if (!words[0])
        return hl_refuse("record needs a command to run, as in: hotloop record -- ./app");
    if (sampler && !g_strv_contains(samplers, sampler))
        return hl_refuse("unknown sampler '%s'; use auto, perf or builtin", sampler);
    if (frequency < 1 || frequency > MAX_FREQUENCY)
        return hl_refuse("--frequency must be from 1 to %d, not %d", MAX_FREQUENCY, frequency);
    if (directory && !*directory)
        return hl_refuse("-o needs the name of a directory");
    return record((Job){.argv = words,
                        .directory = directory ? directory : HL_DEFAULT_RECORDING,
                        .sampler = sampler ? sampler : "auto",
                        .sampling = {.frequency = (unsigned)frequency, .stacks = stacks}});
}

const HlCommand hl_command_record = {
    .name = "record",
    .arguments = "[OPTION...] -- COMMAND [ARG...]",
    .summary = "Run a command and sample where its time goes",
    .details = "Uses perf where that works, else a built-in sampler that needs no privileges.\n"
               "Each run is kept apart, and 'hotloop report' reads the newest.\n"
               "The exit status is the command's.\n"
               "\n"
               "Examples:\n"
               "  hotloop record -- ./app input.dat\n"
               "  hotloop record -g -o before.data -- ./app\n"
               "  hotloop record --sampler builtin -- make check\n",
    .runs_command = true,
    .run = run,
};
