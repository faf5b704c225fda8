#include "correlate/record/recording.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gstdio.h>
#include <string.h>

/* Empty files, so that they appear whole. The number is the layout's version. */
#define RECORDING_MARK "hotloop-recording-1"
#define RUN_MARK "hotloop-run-1"
#define RUN_PREFIX "run-"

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

static GPtrArray *sorted_names(const char *directory, GCompareFunc compare, GError **error)
{
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GDir) listing = g_dir_open(directory, 0, error);
    for (const char *name; listing && (name = g_dir_read_name(listing));)
        g_ptr_array_add(names, g_strdup(name));
    hl_sort(names, compare);
    return names;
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
    g_autoptr(GPtrArray) names = sorted_names(run, (GCompareFunc)strverscmp, error);
    HL_EACH (const char, name, names)
        if (g_str_has_suffix(name, ".data") && name[0] != '.')
            g_ptr_array_add(files, g_build_filename(run, name, NULL));
}

/* A run that cannot be read ends the search, or an older one would pass for it. */
static void add_newest_profiles(GPtrArray *files, const char *directory, GError **error)
{
    g_autoptr(GPtrArray) names = sorted_names(directory, newest_first, error);
    HL_EACH (const char, name, names) {
        if (files->len || *error || !run_number(name))
            break;
        g_autofree char *run = g_build_filename(directory, name, NULL);
        if (g_file_test(run, G_FILE_TEST_IS_DIR))
            add_profiles(files, run, error);
    }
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
    g_autoptr(GPtrArray) names = sorted_names(directory, newest_first, NULL);
    if (names->len && !has_mark(directory, RECORDING_MARK))
        return hl_fail(error, HL_ERROR_USAGE,
                       "%s holds other files and is not a recording; name a new or empty "
                       "directory with -o",
                       directory);
    return set_mark(directory, RECORDING_MARK) || cannot_write(directory, error);
}

char *hl_recording_add_run(const char *directory, GError **error)
{
    if (!claim_directory(directory, error))
        return NULL;
    g_autoptr(GPtrArray) names = sorted_names(directory, newest_first, NULL);
    for (guint64 number = names->len ? run_number(names->pdata[0]) + 1 : 1;; number++) {
        g_autofree char *name = g_strdup_printf(RUN_PREFIX "%" G_GUINT64_FORMAT, number);
        g_autofree char *run = g_build_filename(directory, name, NULL);
        if (g_mkdir(run, 0777) == 0 && set_mark(run, RUN_MARK))
            return g_build_filename(run, "profile.data", NULL);
        if (errno != EEXIST) {
            cannot_write(directory, error);
            return NULL;
        }
    }
}

void hl_recording_remove_run(const char *profile)
{
    g_autofree char *run = g_path_get_dirname(profile);
    g_autofree char *mark = g_build_filename(run, RUN_MARK, NULL);
    g_unlink(profile);
    g_unlink(mark);
    g_rmdir(run);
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
