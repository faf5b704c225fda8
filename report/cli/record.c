/* hotloop record: runs a command under a sampler. */
#include "ccff/base/files.h"
#include "ccff/base/signals.h"
#include "correlate/input/run_facts.h"
#include "correlate/record/child.h"
#include "correlate/record/control_server.h"
#include "correlate/record/packing.h"
#include "correlate/record/recording.h"
#include "correlate/record/samplers.h"
#include "report/cli/command.h"

#include <errno.h>
#include <glib/gstdio.h>
#include <math.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    DEFAULT_FREQUENCY = 1999, /* prime, to stay out of step with the program's own timers */
    MAX_FREQUENCY = 100000,
    WANTED_SAMPLES = 60000, /* of each thread, under --duration-estimate */
    MAX_ESTIMATED_FREQUENCY = 9973,
    MIN_DATA_LIMIT = 1024,
    NOT_GIVEN = G_MININT,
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
    int repeats;
    const HlRank *rank; /* NULL outside a parallel job */
    const char *picked; /* the ranks that record */
    bool is_quiet;      /* another rank speaks for the job */
    HlChildEnd end;
    uint64_t written; /* the profile's size before it was packed */
    bool is_full;     /* sampling stopped at the data limit */
    bool was_paused;  /* so the samples are not meant to cover the run */
    bool is_empty;    /* the profile is known to have no samples */
    int cut_by;       /* the signal that ended a series of runs early, or 0 */
    const char *loss; /* why the profile lacks the end of the run, or NULL */
} Job;

static uint64_t size_of(const char *path)
{
    GStatBuf status;
    return g_stat(path, &status) == 0 ? (uint64_t)status.st_size : 0;
}

static bool run_under_perf(Job *job, GError **error)
{
    HlChild child;
    g_autoptr(HlControlServer) server = hl_control_server_new(error);
    if (!server || !hl_child_hold(&child, job->argv, server->environment, error))
        return false;
    HlPerf *perf = hl_perf_attach(&job->sampling, child.pid, error);
    if (!perf) {
        hl_child_cancel(&child);
        return false;
    }
    hl_control_server_start(server, perf);
    job->end = hl_child_run(&child);
    g_clear_pointer(&server, hl_control_server_free);
    job->was_paused = hl_perf_was_paused(perf);
    g_autoptr(GError) failure = NULL;
    if (!hl_perf_finish(perf, &job->is_full, &failure) && !job->end.exec_error)
        job->loss = hl_intern(failure->message);
    return true;
}

static bool run_under_builtin(Job *job, GError **error)
{
    g_autoptr(HlBuiltin) builtin = hl_builtin_new(&job->sampling, error);
    if (!builtin)
        return false;
    /* It still runs, and may start programs that can be sampled. */
    const HlObstacle *obstacle = hl_builtin_obstacle(job->program);
    if (obstacle && !job->is_quiet)
        hl_say("%s %s, so the built-in sampler cannot sample it; %s, or record where perf works",
               job->argv[0], obstacle->reason, obstacle->remedy);
    HlChild child;
    const bool preload = !obstacle || !obstacle->loader_complains;
    if (!hl_child_hold(&child, job->argv, preload ? builtin->environment : NULL, error))
        return false;
    job->end = hl_child_run(&child);
    g_autoptr(GError) failure = NULL;
    if (!hl_builtin_finish(builtin, job->sampling.path, &failure))
        job->loss = hl_intern(failure->message);

    const double sampled = hl_builtin_seconds(job->sampling.path),
                 used = (double)job->end.used.user / 1e9;
    const double least = MAX(MIN_CPU_SECONDS, 4.0 / job->sampling.frequency);
    const HlControl control = hl_builtin_control(builtin);
    job->is_empty = sampled == 0;
    job->is_full = control.is_full;
    job->was_paused = control.state;
    if (!obstacle && !job->is_quiet && !control.state && !control.is_full && !job->loss &&
        used > least && sampled < MIN_COVERAGE * used)
        hl_say("the built-in sampler saw only %.2f s of %.2f s of CPU time; it covers only "
               "dynamically linked programs, once loaded, so for the rest record where perf works",
               sampled, used);
    return true;
}

static bool run_under_sampler(Job *job, GError **error)
{
    if (g_str_equal(job->sampler, "builtin"))
        return run_under_builtin(job, error);
    g_autoptr(GError) no_perf = NULL;
    if (run_under_perf(job, &no_perf))
        return true;
    if (g_str_equal(job->sampler, "perf") || hl_signals_noted())
        return hl_fail(error, HL_ERROR_FAILED, "%s; use --sampler builtin", no_perf->message);
    if (!job->is_quiet)
        hl_say("using the built-in sampler, because %s", no_perf->message);
    job->sampler = "builtin";
    return run_under_builtin(job, error);
}

static bool run_and_summarize(Job *job, GError **error)
{
    if (!run_under_sampler(job, error))
        return false;
    if (job->end.exec_error || job->loss)
        return true;
    job->written = size_of(job->sampling.path);
    /* A process that outlives the command goes on writing to the file that it has open. */
    if (!hl_snapshot_memory_is_in_use(&job->sampling.memory))
        hl_pack_profile(job->sampling.path);
    const HlCpuTime used = job->was_paused || job->is_full ? (HlCpuTime){0} : job->end.used;
    g_autoptr(GError) failure = NULL;
    if (!hl_summarize_run(job->sampling.path, used, job->end.memory, job->sampling.memory.snapshots,
                          &failure))
        hl_say("%s, so the report cannot tell how much time the samples missed; record where "
               "there is more room, with -o",
               failure->message);
    return true;
}

static bool run_sampled(Job *job, GError **error)
{
    job->sampling.memory = hl_snapshot_memory_new();
    const bool ran = run_and_summarize(job, error);
    hl_snapshot_memory_clear(&job->sampling.memory);
    return ran;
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

static const char *remedy_for_no_samples(const Job *job)
{
    if ((double)job->end.used.user / 1e9 < MIN_CPU_SECONDS)
        return "; record a longer run";
    return job->sampling.start_paused ? "; under --start-paused, call hotloop_resume()" : "";
}

static void say_what_is_next(const Job *job)
{
    g_autofree char *run = g_path_get_dirname(job->sampling.path);
    const char *death = "";
    if (WIFSIGNALED(job->end.wait_status))
        death = hl_intern_printf("%s ended by signal %d (%s); ", job->argv[0],
                                 WTERMSIG(job->end.wait_status),
                                 g_strsignal(WTERMSIG(job->end.wait_status)));
    if (job->is_empty && !job->rank)
        hl_say("%sno samples in %s%s", death, run, remedy_for_no_samples(job));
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

/* Runs the command again until all runs are done or one ends badly. They share the data limit. */
static bool repeat(Job *job, GError **error)
{
    g_autofree char *run = g_path_get_dirname(job->sampling.path);
    bool is_empty = job->is_empty;
    int done = 1;
    for (; done < job->repeats; done++) {
        const uint64_t used = job->written;
        job->is_full |= job->sampling.limit && used + MIN_DATA_LIMIT > job->sampling.limit;
        job->cut_by = job->end.stop_signal ?: hl_child_pending_stop();
        if (job->end.wait_status || job->cut_by || job->is_full || job->loss)
            break;
        job->sampling.limit -= job->sampling.limit ? used : 0;
        job->sampling.path = hl_intern_printf("%s/profile-%d.data", run, done + 1);
        if (!hl_has_room(run)) {
            hl_fail(error, HL_ERROR_FAILED, "cannot record into %s: %s", run, g_strerror(errno));
            break;
        }
        if (!run_sampled(job, error) || job->end.exec_error) {
            g_unlink(job->sampling.path);
            break;
        }
        is_empty &= job->is_empty;
    }
    job->is_empty = is_empty;
    if (done < job->repeats)
        hl_say("stopped after run %d of %d; the samples so far are kept", done, job->repeats);
    return !*error && !job->end.exec_error;
}

static int refuse_start(const Job *job, const GError *error)
{
    if (hl_signals_noted()) /* which is the reason, and ends us once all is tidy */
        return EXIT_SIGNAL_BASE + hl_signals_noted();
    return error ? hl_refuse("%s", error->message)
                 : refuse_command(job->argv[0], job->end.exec_error);
}

/* The command's own failure is the more important one to pass on. */
static int admit_loss(const Job *job)
{
    if (job->is_empty) {
        hl_recording_remove_run(job->sampling.path);
        hl_say("%s, and there are no samples; record where there is more room, with -o", job->loss);
    } else {
        hl_say("%s, so only the start of the run is in %s", job->loss,
               hl_recording_mark_partial(job->sampling.path));
    }
    return pass_on_status(&job->end) ?: HL_EXIT_USAGE;
}

static int record(Job job)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *program = g_find_program_in_path(job.argv[0]);
    if (!program)
        return refuse_missing_command(job.argv);
    g_auto(HlHold) hold = hl_signals_hold();
    g_autofree char *profile =
        job.rank ? hl_recording_add_rank(job.directory, job.rank, job.picked, &error)
                 : hl_recording_add_run(job.directory, &error);
    if (!profile)
        return hl_refuse("%s", error->message);
    job.program = program;
    job.sampling.path = profile;
    if (!run_sampled(&job, &error) || job.end.exec_error) {
        hl_recording_remove_run(profile);
        return refuse_start(&job, error);
    }
    if (!repeat(&job, &error))
        return refuse_start(&job, error);
    if (job.loss)
        return admit_loss(&job);
    if (job.is_full)
        hl_say("sampling stopped at the data limit in %s, and the command ran on; to cover all of "
               "it, raise --data-limit or lower --frequency",
               job.sampling.path);
    if (!job.is_quiet)
        say_what_is_next(&job);
    return pass_on_status(&job.end) ?: job.cut_by ? EXIT_SIGNAL_BASE + job.cut_by : HL_EXIT_DONE;
}

/* Records, unless this is a rank that was not picked. */
static int record_if_picked(Job job)
{
    HlRank rank;
    const int first = hl_ranks_next(job.picked, 0);
    if (first < 0)
        return hl_refuse("--ranks needs a list such as 0,2-3, not '%s'", job.picked);
    if (!hl_rank_from_environment(&rank))
        return *job.picked ? hl_refuse("--ranks needs a launcher before hotloop, as in: mpiexec -n "
                                       "4 hotloop record --ranks 0 -- ./app")
                           : record(job);
    if (rank.size && first >= rank.size)
        return hl_refuse("--ranks %s picks none of this job's ranks, 0 to %d", job.picked,
                         rank.size - 1);
    if (job.repeats > 1 && rank.size == 1)
        return record(job);
    if (job.repeats > 1)
        return hl_refuse("a rank cannot be started twice; put the launcher last, as in: hotloop "
                         "record --repeat %d -- mpiexec -n 4 ./app",
                         job.repeats);
    if (hl_ranks_next(job.picked, rank.rank) != rank.rank) {
        execvp(job.argv[0], job.argv);
        return refuse_command(job.argv[0], errno);
    }
    job.rank = &rank;
    job.is_quiet = rank.rank != first;
    return record(job);
}

/* Bytes, or 0 if it is not a size such as 500K, 1.5GB or 20MiB. */
static uint64_t parse_size(const char *text)
{
    static const char prefixes[] = "KMGT";
    char *unit;
    double size = g_ascii_strtod(text, &unit);
    const char *prefix = *unit ? strchr(prefixes, g_ascii_toupper(*unit)) : NULL;
    if (prefix) {
        size = ldexp(size, 10 * (int)(prefix - prefixes + 1));
        unit += unit[1] == 'i' ? 2 : 1;
    }
    unit += g_ascii_toupper(*unit) == 'B';
    return !*unit && size >= 1 && size < 0x1p62 ? (uint64_t)size : 0;
}

/* 0 if the text is not a duration. An odd rate stays out of step with round timers. */
static int frequency_for(const char *duration)
{
    char *rest;
    const double seconds = g_ascii_strtod(duration, &rest);
    if ((*rest && !g_str_equal(rest, "s")) || !isfinite(seconds) || seconds <= 0)
        return 0;
    return (int)MIN((double)WANTED_SAMPLES / seconds, (double)MAX_ESTIMATED_FREQUENCY) | 1;
}

/* The options as they were typed: NULL or NOT_GIVEN where they were not. */
typedef struct {
    char *directory, *sampler, *ranks, *limit, *duration;
    int frequency, repeats;
    gboolean stacks, start_paused;
} Request;

static void clear_request(Request *asked)
{
    g_free(asked->directory);
    g_free(asked->sampler);
    g_free(asked->ranks);
    g_free(asked->limit);
    g_free(asked->duration);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Request, clear_request)

/* Says what is wrong with the options, if anything, and returns the exit status for that. */
static int check_usage(const Request *asked)
{
    static const char *const samplers[] = {"auto", "perf", "builtin", NULL};
    const bool has_frequency = asked->frequency != NOT_GIVEN;
    const bool has_repeats = asked->repeats != NOT_GIVEN;
    if (asked->sampler && !g_strv_contains(samplers, asked->sampler))
        return hl_refuse("unknown sampler '%s'; use auto, perf or builtin", asked->sampler);
    if (asked->duration && (has_frequency || has_repeats))
        return hl_refuse("--duration-estimate picks the frequency for one run; leave out it or %s",
                         has_frequency ? "--frequency" : "--repeat");
    if (asked->duration && !frequency_for(asked->duration))
        return hl_refuse("--duration-estimate needs seconds above 0, not '%s'", asked->duration);
    if (has_repeats && asked->repeats < 1)
        return hl_refuse("--repeat must be at least 1, not %d", asked->repeats);
    if (asked->limit && parse_size(asked->limit) < MIN_DATA_LIMIT)
        return hl_refuse("--data-limit needs a size of at least 1K, as in 100M, not '%s'",
                         asked->limit);
    if (asked->ranks && !*asked->ranks)
        return hl_refuse("--ranks needs a list such as 0,2-3");
    if (has_frequency && (asked->frequency < 1 || asked->frequency > MAX_FREQUENCY))
        return hl_refuse("--frequency must be from 1 to %d, not %d", MAX_FREQUENCY,
                         asked->frequency);
    if (asked->directory && !*asked->directory)
        return hl_refuse("-o needs the name of a directory");
    return HL_EXIT_DONE;
}

static Job job_for(const Request *asked, char *const *argv)
{
    const int frequency = asked->duration                 ? frequency_for(asked->duration)
                          : asked->frequency != NOT_GIVEN ? asked->frequency
                                                          : DEFAULT_FREQUENCY;
    return (Job){.argv = argv,
                 .directory = asked->directory ?: HL_DEFAULT_RECORDING,
                 .sampler = asked->sampler ?: "auto",
                 .repeats = MAX(asked->repeats, 1),
                 .picked = asked->ranks ?: "",
                 .sampling = {.frequency = (unsigned)frequency,
                              .adapts = !asked->duration && asked->frequency == NOT_GIVEN,
                              .stacks = asked->stacks,
                              .start_paused = asked->start_paused,
                              .limit = asked->limit ? parse_size(asked->limit) : 0}};
}

static int run(const HlCommand *command, int argc, char **argv)
{
    g_auto(Request) asked = {.frequency = NOT_GIVEN, .repeats = NOT_GIVEN};
    const GOptionEntry options[] = {
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &asked.directory,
         "Add the run to this directory (default " HL_DEFAULT_RECORDING ")", "DIR"},
        {"sampler", 0, 0, G_OPTION_ARG_FILENAME, &asked.sampler,
         "auto (perf where it works; the default), perf or builtin", "NAME"},
        {"frequency", 'F', 0, G_OPTION_ARG_INT, &asked.frequency,
         "Samples per second of CPU time (default 1999)", "HZ"},
        {"call-graph", 'g', 0, G_OPTION_ARG_NONE, &asked.stacks,
         "Record whole call stacks; build with -fno-omit-frame-pointer", NULL},
        {"duration-estimate", 0, 0, G_OPTION_ARG_FILENAME, &asked.duration,
         "Pick the frequency for one run of about this length", "SECONDS"},
        {"repeat", 0, 0, G_OPTION_ARG_INT, &asked.repeats, "Run N times in turn, and merge", "N"},
        {"ranks", 0, 0, G_OPTION_ARG_FILENAME, &asked.ranks,
         "Under mpiexec or srun, record only these ranks, as in 0,2-3", "LIST"},
        {"start-paused", 0, 0, G_OPTION_ARG_NONE, &asked.start_paused,
         "Take no samples until the program calls hotloop_resume()", NULL},
        {"data-limit", 0, 0, G_OPTION_ARG_FILENAME, &asked.limit,
         "Stop sampling at this size, as in 100M; the command runs on", "SIZE"},
        {0},
    };
    g_auto(GStrv) words =
        hl_command_parse(command, (const GOptionEntry *const[]){options, NULL}, argc, argv);
    if (!words)
        return HL_EXIT_USAGE;
    if (!words[0])
        return hl_refuse("record needs a command to run, as in: hotloop record -- ./app");
    return check_usage(&asked) ?: record_if_picked(job_for(&asked, words));
}

const HlCommand hl_command_record = {
    .name = "record",
    .arguments = "[OPTION...] -- COMMAND [ARG...]",
    .summary = "Run a command and sample where its time goes",
    .details = "Uses perf where that works, else a built-in sampler that needs no privileges.\n"
               "Each run is kept apart, and 'hotloop report' reads the newest.\n"
               "The exit status is the command's, or 2 in place of 0 if the profile is cut short.\n"
               "\n"
               "Examples:\n"
               "  hotloop record -- ./app input.dat\n"
               "  hotloop record -g -o before.data -- ./app\n"
               "  mpiexec -n 4 hotloop record -- ./app\n"
               "  hotloop record --sampler builtin -- make check\n",
    .runs_command = true,
    .run = run,
};
