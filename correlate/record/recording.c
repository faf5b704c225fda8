#include "correlate/record/recording.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gstdio.h>
#include <unistd.h>

#include "ccff/base/files.h"

/* Empty files, so that they appear whole. The number is the layout's version. */
#define RECORDING_MARK "hotloop-recording-1"
#define RUN_MARK "hotloop-run-1"
#define RUN_PREFIX "run-"
#define PARTIAL_SUFFIX ".partial.data"
#define JOB_FILE "job" /* three lines: the size, the picked ranks and a digest of the ID */

enum {
    RUNS_SEARCHED = 1000,    /* for the one that another rank of the job has made */
    MAX_START_SECONDS = 300, /* between the ranks of a job whose ID is not unique */
    MIN_PROFILE_SIZE = 16,   /* perf.data's magic number and size */
    MAX_RANGES_NAMED = 16,
};

static bool has_mark(const char *directory, const char *mark)
{
    g_autofree char *path = g_build_filename(directory, mark, NULL);
    return g_file_test(path, G_FILE_TEST_IS_REGULAR);
}

static bool set_mark(const char *directory, const char *mark)
{
    g_autofree char *path = g_build_filename(directory, mark, NULL);
    const int file = open(path, O_RDONLY | O_CREAT | O_CLOEXEC, 0666);
    return file >= 0 && close(file) == 0;
}

/* 0 if it is not a run's name. */
static guint64 run_number(const char *name)
{
    guint64 number = 0;
    if (g_str_has_prefix(name, RUN_PREFIX))
        g_ascii_string_to_unsigned(name + strlen(RUN_PREFIX), 10, 1, G_MAXINT64, &number, NULL);
    return number;
}

static int newest_first(const void *a, const void *b)
{
    return HL_COMPARE(run_number(b), run_number(a));
}

static void add_profiles(GPtrArray *files, const char *run, GError **error)
{
    g_autoptr(GPtrArray) names = hl_directory_names(run, (GCompareFunc)strverscmp, error);
    HL_EACH (const char, name, names)
        if (g_str_has_suffix(name, ".data") && name[0] != '.')
            g_ptr_array_add(files, g_build_filename(run, name, NULL));
}

/* A run that cannot be read ends the search, or an older one would pass for it. */
static void add_newest_profiles(GPtrArray *files, const char *directory, GError **error)
{
    g_autoptr(GPtrArray) names = hl_directory_names(directory, newest_first, error);
    HL_EACH (const char, name, names) {
        if (files->len || *error || !run_number(name))
            break;
        g_autofree char *run = g_build_filename(directory, name, NULL);
        if (g_file_test(run, G_FILE_TEST_IS_DIR))
            add_profiles(files, run, error);
    }
}

/* "" if the run is not a parallel job's. */
static char *job_of(const char *run)
{
    g_autofree char *path = g_build_filename(run, JOB_FILE, NULL);
    char *text;
    return g_file_test(path, G_FILE_TEST_IS_REGULAR) && g_file_get_contents(path, &text, NULL, NULL)
               ? text
               : g_strdup("");
}

static void name_missing_ranks(const char *run, GHashTable *present, HlProblems *problems)
{
    g_autofree char *job = job_of(run);
    g_auto(GStrv) lines = g_strsplit(job, "\n", 3);
    guint64 size;
    if (g_strv_length(lines) < 3 ||
        !g_ascii_string_to_unsigned(g_strstrip(lines[0]), 10, 1, HL_MAX_RANKS, &size, NULL))
        return;
    const char *picked = g_strstrip(lines[1]);
    g_autoptr(GString) list = g_string_new(NULL);
    int count = 0, ranges = 0;
    for (int rank = -1; (rank = hl_ranks_next(picked, rank + 1)) >= 0 && rank < (int)size;) {
        if (g_hash_table_contains(present, GINT_TO_POINTER(rank)))
            continue;
        const int first = rank;
        while (rank + 1 < (int)size && hl_ranks_next(picked, rank + 1) == rank + 1 &&
               !g_hash_table_contains(present, GINT_TO_POINTER(rank + 1)))
            rank++;
        count += rank - first + 1;
        if (++ranges <= MAX_RANGES_NAMED)
            g_string_append_printf(list, "%s%d%s", list->len ? ", " : "", first,
                                   rank > first ? hl_intern_printf("-%d", rank) : "");
    }
    if (count)
        hl_problem(problems, HL_PROBLEM_MISSING_RANK,
                   "%s has no profile of rank%s %s%s (%d of %d), so the report covers the rest; "
                   "record into a directory that all hosts share",
                   run, count > 1 ? "s" : "", list->str,
                   ranges > MAX_RANGES_NAMED ? " and more" : "", count, (int)size);
}

/* Takes out the files that are too short for a reader to know. */
static void check_ranks(GPtrArray *files, HlProblems *problems)
{
    g_autofree char *run = g_path_get_dirname(files->pdata[0]);
    g_autoptr(GHashTable) present = g_hash_table_new(NULL, NULL);
    for (guint i = files->len; i-- > 0;) {
        const char *path = files->pdata[i];
        const int rank = hl_recording_rank(path);
        GStatBuf status;
        if (rank < 0)
            continue;
        g_hash_table_add(present, GINT_TO_POINTER(rank));
        if (g_stat(path, &status) == 0 && status.st_size < MIN_PROFILE_SIZE) {
            hl_problem(problems, HL_PROBLEM_TRUNCATED_INPUT,
                       "%s %s, so rank %d is left out; record again to include it", path,
                       status.st_size ? "ends inside its header" : "is empty", rank);
            g_ptr_array_remove_index(files, i);
        }
    }
    name_missing_ranks(run, present, problems);
}

GPtrArray *hl_recording_files(const char *directory, HlProblems *problems)
{
    const bool is_run = has_mark(directory, RUN_MARK);
    if (!is_run && !has_mark(directory, RECORDING_MARK))
        return NULL;
    g_autoptr(GError) error = NULL;
    GPtrArray *files = g_ptr_array_new_with_free_func(g_free);
    (is_run ? add_profiles : add_newest_profiles)(files, directory, &error);
    if (error)
        hl_problem_from_error(problems, directory, error);
    else if (!files->len)
        hl_problem(problems, HL_PROBLEM_UNREADABLE_INPUT,
                   "%s holds no profile; make one with 'hotloop record -- COMMAND'", directory);
    else
        check_ranks(files, problems);
    HL_EACH (const char, file, files)
        if (g_str_has_suffix(file, PARTIAL_SUFFIX))
            hl_problem(problems, HL_PROBLEM_TRUNCATED_INPUT,
                       "%s has only the start of its run, as the rest could not be written; record "
                       "again where there is more room",
                       file);
    return files;
}

static bool cannot_write(const char *directory, GError **error)
{
    return hl_fail(error, HL_ERROR_FAILED, "cannot record into %s: %s; name another place with -o",
                   directory, g_strerror(errno));
}

static bool claim_directory(const char *directory, GError **error)
{
    if (g_file_test(directory, G_FILE_TEST_EXISTS) && !g_file_test(directory, G_FILE_TEST_IS_DIR))
        return hl_fail(error, HL_ERROR_USAGE,
                       "%s is a file, and a recording is a directory; name another with -o",
                       directory);
    if (g_mkdir_with_parents(directory, 0777) != 0)
        return cannot_write(directory, error);
    /* Listed first: whatever another recorder puts here comes after its mark. */
    g_autoptr(GPtrArray) names = hl_directory_names(directory, newest_first, NULL);
    if (names->len && !has_mark(directory, RECORDING_MARK))
        return hl_fail(error, HL_ERROR_USAGE,
                       "%s holds other files and is not a recording; name a new or empty "
                       "directory with -o",
                       directory);
    return (set_mark(directory, RECORDING_MARK) && hl_has_room(directory)) ||
           cannot_write(directory, error);
}

static char *run_path(const char *directory, guint64 number)
{
    g_autofree char *name = g_strdup_printf(RUN_PREFIX "%" G_GUINT64_FORMAT, number);
    return g_build_filename(directory, name, NULL);
}

static guint64 newest_number(const char *directory)
{
    g_autoptr(GPtrArray) names = hl_directory_names(directory, newest_first, NULL);
    return names->len ? run_number(names->pdata[0]) : 0;
}

static void remove_empty_run(const char *run)
{
    g_autofree char *mark = g_build_filename(run, RUN_MARK, NULL);
    g_autofree char *job = g_build_filename(run, JOB_FILE, NULL);
    g_unlink(mark);
    g_unlink(job);
    g_rmdir(run);
}

/* The run appears whole, by a rename, so whoever loses the race can tell at once whose it is.
 * Returns 0, EEXIST if the name is taken, or another errno. */
static int make_run(const char *directory, const char *run, const char *job)
{
    if (g_file_test(run, G_FILE_TEST_EXISTS))
        return EEXIST;
    g_autofree char *name = g_uuid_string_random();
    g_autofree char *draft = g_strconcat(directory, "/.", name, NULL);
    g_autofree char *job_path = g_build_filename(draft, JOB_FILE, NULL);
    if (g_mkdir(draft, 0777) == 0 && set_mark(draft, RUN_MARK) &&
        (!job || hl_write_file(job_path, job, strlen(job))) && g_rename(draft, run) == 0)
        return 0;
    const int failure = errno;
    remove_empty_run(draft);
    return failure == ENOTEMPTY || failure == ENOTDIR ? EEXIST : failure;
}

char *hl_recording_add_run(const char *directory, GError **error)
{
    if (!claim_directory(directory, error))
        return NULL;
    for (guint64 number = newest_number(directory) + 1;; number++) {
        g_autofree char *run = run_path(directory, number);
        const int failure = make_run(directory, run, NULL);
        if (!failure)
            return g_build_filename(run, "profile.data", NULL);
        if (failure != EEXIST) {
            errno = failure;
            cannot_write(directory, error);
            return NULL;
        }
    }
}

static bool belongs_to(const char *run, const char *job)
{
    g_autofree char *found = job_of(run);
    return g_str_equal(found, job);
}

static bool began_lately(const char *run)
{
    g_autofree char *path = g_build_filename(run, JOB_FILE, NULL);
    GStatBuf status;
    return g_stat(path, &status) == 0 && time(NULL) - status.st_mtime < MAX_START_SECONDS;
}

/* Where earlier jobs may have had the same ID, only the last run with it can be this job's. */
static guint64 first_candidate(const char *directory, guint64 newest, const char *job,
                               bool is_unique)
{
    const guint64 oldest = newest > RUNS_SEARCHED ? newest - RUNS_SEARCHED : 1;
    if (is_unique)
        return oldest;
    for (guint64 number = newest; number >= oldest; number--) {
        g_autofree char *run = run_path(directory, number);
        if (belongs_to(run, job))
            return began_lately(run) ? number : newest + 1;
    }
    return newest + 1;
}

/* A run has one slot for each rank, so a rank that records again moves on to another run. */
static int claim_slot(const char *run, int rank)
{
    g_autofree char *path = g_strdup_printf("%s/.seat-%d", run, rank);
    const int file = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    return file >= 0 && close(file) == 0 ? 0 : errno;
}

char *hl_recording_add_rank(const char *directory, const HlRank *rank, const char *picked,
                            GError **error)
{
    if (!claim_directory(directory, error))
        return NULL;
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, rank->id, -1);
    g_autofree char *job = g_strdup_printf("%d\n%s\n%s\n", rank->size, picked, digest);
    g_autofree char *host = g_strdelimit(g_strdup(g_get_host_name()), "/", '_');
    const guint64 newest = newest_number(directory);
    for (guint64 number = first_candidate(directory, newest, job, rank->is_unique);; number++) {
        g_autofree char *run = run_path(directory, number);
        int failure = number > newest ? make_run(directory, run, job) : EEXIST;
        if (!failure || (failure == EEXIST && belongs_to(run, job)))
            failure = claim_slot(run, rank->rank);
        if (!failure)
            return g_strdup_printf("%s/rank-%d.%s.data", run, rank->rank, host);
        if (failure != EEXIST) {
            errno = failure;
            cannot_write(directory, error);
            return NULL;
        }
    }
}

void hl_recording_remove_run(const char *profile)
{
    g_autofree char *run = g_path_get_dirname(profile);
    g_unlink(profile);
    g_autoptr(GPtrArray) others = g_ptr_array_new_with_free_func(g_free);
    add_profiles(others, run, NULL);
    if (hl_recording_rank(profile) < 0 && !others->len)
        remove_empty_run(run);
}

/* By its name, since a full disk has no room for anything else. */
const char *hl_recording_mark_partial(const char *profile)
{
    const int stem = (int)(strlen(profile) - strlen(".data"));
    const char *partial = hl_intern_printf("%.*s" PARTIAL_SUFFIX, stem, profile);
    return g_rename(profile, partial) ? hl_intern(profile) : partial;
}

int hl_recording_rank(const char *path)
{
    g_autofree char *name = g_path_get_basename(path);
    if (!g_str_has_prefix(name, "rank-") || !g_str_has_suffix(name, ".data"))
        return -1;
    char *end, *digits = name + strlen("rank-");
    const guint64 rank = g_ascii_strtoull(digits, &end, 10);
    return g_ascii_isdigit(*digits) && *end == '.' && rank <= G_MAXINT ? (int)rank : -1;
}
