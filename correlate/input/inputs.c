#include "correlate/input/inputs.h"

#include <elf.h>
#include <sys/stat.h>

#include "ccff/base/files.h"
#include "ccff/base/parallel.h"
#include "ccff/base/progress.h"
#include "ccff/read/ccff_xml.h"
#include "correlate/input/images.h"
#include "correlate/input/saved.h"
#include "correlate/profile/builder.h"
#include "correlate/profile/formats.h"
#include "correlate/record/recording.h"

typedef struct {
    const char *path;
    bool has_input; /* read now or before */
} Directory;

typedef struct {
    char *path;
    Directory *directory; /* the named one that it turned up in, among unrelated files; else NULL */
    bool is_done, is_usable;
} File;

typedef struct {
    HlInputs *inputs;
    HlProblems *problems;
    const char *event;
    GHashTable *seen;          /* device and inode of each file and directory read */
    GPtrArray *directories;    /* Directory: named, and to be searched */
    GPtrArray *files;          /* File: still to read */
    GPtrArray *found_profiles; /* read only if none was named */
    const HlFilter *filter;
    HlAddressLookup lookup;
} Loader;

/* Returns whether the input gave something, which it may have despite an error. */
typedef bool Reader(Loader *loader, HlInput *input, const File *file, GError **error);

static bool first_visit(Loader *loader, const char *path)
{
    struct stat status;
    if (stat(path, &status))
        return g_hash_table_add(loader->seen, g_strdup(path));
    return g_hash_table_add(loader->seen, g_strdup_printf("%ju:%ju", (uintmax_t)status.st_dev,
                                                          (uintmax_t)status.st_ino));
}

/* The profile, ready for the samples of `path`. */
static HlProfile *profile_of(Loader *loader, const char *path)
{
    if (!loader->inputs->profile) {
        loader->inputs->profile = hl_profile_new(loader->event);
        hl_profile_filter(loader->inputs->profile, loader->filter);
        loader->inputs->profile->lookup = &loader->lookup;
    }
    hl_profile_rank(loader->inputs->profile, hl_recording_rank(path));
    return loader->inputs->profile;
}

static bool read_feedback(Loader *loader, HlInput *input, const File *file G_GNUC_UNUSED,
                          GError **error)
{
    HlRemarks *remarks = hl_remarks_new();
    const bool whole = hl_feedback_read(input, remarks, loader->problems, error);
    hl_remarks_merge(loader->inputs->remarks, remarks);
    return whole || g_error_matches(*error, HL_ERROR, HL_ERROR_TRUNCATED);
}

static bool is_object_file(const char *head, size_t size)
{
    return size > EI_NIDENT + 1 && (head[EI_NIDENT] | head[EI_NIDENT + 1]) == ET_REL;
}

/* An executable, library, object or archive. Of those in a directory, only linked ELF files count
 * as binaries, since their objects hold the same code again. */
static bool read_container(Loader *loader, HlInput *input, const File *file, GError **error)
{
    const char *path = file->path;
    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return hl_fail(error, HL_ERROR_FAILED,
                       "a binary cannot be read from a pipe; name its file");
    size_t size;
    const char *head = hl_input_head(input, &size);
    const bool has_code = size >= SELFMAG && !memcmp(head, ELFMAG, SELFMAG) &&
                          !(file->directory && is_object_file(head, size));
    if (has_code) {
        HlBinary *binary = hl_binary_open(path, error);
        if (!binary)
            return false;
        g_ptr_array_add(loader->inputs->binaries, binary);
    }
    GPtrArray *blocks = hl_section_find(path, loader->problems, error);
    if (!blocks)
        return has_code;
    const bool has_blocks = blocks->len;
    g_ptr_array_extend_and_steal(loader->inputs->packed, blocks);
    return has_code || has_blocks ||
           hl_fail(error, HL_ERROR_UNKNOWN_FORMAT,
                   "it holds no feedback; build it with 'hotloop cc', or add a log with 'hotloop "
                   "embed'");
}

static bool read_saved(Loader *loader, HlInput *input, const File *file, GError **error)
{
    HlSaved *saved = file->directory ? NULL : hl_saved_read(input, error);
    if (saved)
        g_ptr_array_add(loader->inputs->saved, saved);
    return saved;
}

static bool read_ccff(Loader *loader, HlInput *input, const File *file G_GNUC_UNUSED,
                      GError **error)
{
    const guint before = loader->inputs->builds->len;
    hl_ccff_read(input, loader->inputs->builds, error);
    return loader->inputs->builds->len > before;
}

static bool read_profile(Loader *loader, HlInput *input, const File *file, GError **error)
{
    if (!file->directory)
        return hl_profile_read(input, profile_of(loader, file->path), loader->problems, error);
    if (!g_str_has_suffix(file->path, ".old")) { /* perf's copy of the run before */
        g_ptr_array_add(loader->found_profiles, g_strdup(file->path));
        file->directory->has_input = true;
    }
    return false;
}

static Reader *reader_of(const HlInput *input)
{
    size_t size;
    const char *head = hl_input_head(input, &size);
    return hl_section_recognize(head, size) ? read_container
           : hl_saved_recognize(head, size) ? read_saved
           : hl_ccff_recognize(head, size)  ? read_ccff
           : hl_profile_recognize(input)    ? read_profile
                                            : read_feedback;
}

/* With `only_feedback` it is safe from any thread, and leaves other files for later. */
static void read_file(Loader *loader, File *file, bool only_feedback)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(HlInput) input = hl_input_open(file->path, &error);
    Reader *reader = input ? reader_of(input) : read_feedback;
    if (only_feedback && reader != read_feedback)
        return;
    file->is_done = true;
    file->is_usable = input && reader(loader, input, file, &error);
    if (error && !(file->directory && g_error_matches(error, HL_ERROR, HL_ERROR_UNKNOWN_FORMAT)))
        hl_problem_from_error(loader->problems, input ? hl_input_name(input) : file->path, error);
}

static bool is_regular(const char *path)
{
    return !g_str_equal(path, "-") && g_file_test(path, G_FILE_TEST_IS_REGULAR);
}

/* A pipe cannot be opened twice. */
static void read_if_feedback(void *item, void *loader)
{
    File *file = item;
    if (file->directory || is_regular(file->path))
        read_file(loader, file, true);
}

static void queue_file(Loader *loader, const char *path, Directory *directory)
{
    const File file = {.path = g_strdup(path), .directory = directory};
    g_ptr_array_add(loader->files, g_memdup2(&file, sizeof file));
}

static void free_file(void *file)
{
    g_free(((File *)file)->path);
    g_free(file);
}

static uint64_t total_size(const GPtrArray *files)
{
    uint64_t total = 0;
    struct stat status;
    HL_EACH (const File, file, files)
        total += stat(file->path, &status) ? 0 : (uint64_t)status.st_size;
    return total;
}

/* Remarks add up in any order, so feedback is read on all cores; the rest follows in turn. */
static void read_queued(Loader *loader)
{
    hl_progress_begin("reading the inputs", total_size(loader->files));
    hl_parallel_each(loader->files, read_if_feedback, loader);
    HL_EACH (File, file, loader->files) {
        if (file->is_usable) {
            g_autofree char *dir = g_path_get_dirname(file->path);
            g_ptr_array_add(loader->inputs->log_dirs, (void *)hl_intern(dir));
        }
        if (!file->is_done)
            read_file(loader, file, false);
        loader->inputs->usable += file->is_usable;
        if (file->directory)
            file->directory->has_input |= file->is_usable;
    }
    g_ptr_array_set_size(loader->files, 0);
}

/* Returns false, having done nothing, for a directory that is not itself a profile. */
static bool read_profile_directory(Loader *loader, const char *path)
{
    g_autoptr(GPtrArray) files = hl_recording_files(path, loader->problems);
    if (files) {
        HL_EACH (const char, file, files)
            if (!is_regular(file) && g_file_test(file, G_FILE_TEST_EXISTS))
                hl_problem(loader->problems, HL_PROBLEM_UNREADABLE_INPUT,
                           "%s is not a regular file; record again", file);
            else if (first_visit(loader, file))
                queue_file(loader, file, NULL);
        return true;
    }
    if (!hl_profile_recognize_directory(path))
        return false;
    g_autoptr(GError) error = NULL;
    if (hl_profile_read_directory(path, profile_of(loader, path), loader->problems, &error))
        loader->inputs->usable++;
    else
        hl_problem_from_error(loader->problems, path, error);
    return true;
}

static bool is_profile_directory(const char *path)
{
    g_autoptr(HlProblems) ignored = hl_problems_new();
    g_autoptr(GPtrArray) files = hl_recording_files(path, ignored);
    return files || hl_profile_recognize_directory(path);
}

static void search(Loader *loader, Directory *directory, const char *path)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GPtrArray) names = hl_directory_names(path, (GCompareFunc)g_strcmp0, &error);
    if (error)
        hl_problem_from_error(loader->problems, path, error);
    HL_EACH (const char, name, names) {
        if (g_str_equal(name, ".git"))
            continue;
        g_autofree char *entry = g_build_filename(path, name, NULL);
        const bool regular = is_regular(entry);
        if (!regular &&
            (!g_file_test(entry, G_FILE_TEST_IS_DIR) || g_file_test(entry, G_FILE_TEST_IS_SYMLINK)))
            continue;
        if (!first_visit(loader, entry)) {
            directory->has_input = true;
        } else if (regular) {
            queue_file(loader, entry, directory);
        } else if (is_profile_directory(entry)) {
            g_ptr_array_add(loader->found_profiles, g_strdup(entry));
            directory->has_input = true;
        } else {
            search(loader, directory, entry);
        }
    }
}

static void take_named(Loader *loader, const char *path)
{
    if (g_str_equal(path, "-") || !g_file_test(path, G_FILE_TEST_IS_DIR))
        queue_file(loader, path, NULL);
    else if (!read_profile_directory(loader, path))
        g_ptr_array_add(loader->directories,
                        g_memdup2(&(Directory){path, false}, sizeof(Directory)));
}

static void read_all(Loader *loader, const char *const *paths)
{
    hl_progress_begin("looking for inputs", 0);
    g_autoptr(GPtrArray) named = g_ptr_array_new();
    for (; *paths; paths++)
        g_ptr_array_add(named, (void *)*paths);
    hl_sort(named, (GCompareFunc)g_strcmp0);
    HL_EACH (const char, path, named)
        if (first_visit(loader, path))
            take_named(loader, path);
    HL_EACH (Directory, directory, loader->directories)
        search(loader, directory, directory->path);
    read_queued(loader);
    HL_EACH (const Directory, directory, loader->directories)
        if (!directory->has_input)
            hl_problem(loader->problems, HL_PROBLEM_UNREADABLE_INPUT,
                       "%s: this directory holds no compiler feedback, profile or binary",
                       directory->path);
    if (loader->inputs->profile)
        return;
    hl_sort(loader->found_profiles, (GCompareFunc)g_strcmp0);
    HL_EACH (const char, path, loader->found_profiles)
        take_named(loader, path);
    read_queued(loader);
}

HlInputs *hl_inputs_read(const char *const *paths, const char *event, HlProblems *problems)
{
    static const HlFilter everything;
    return hl_inputs_read_filtered(paths, event, &everything, problems);
}

HlInputs *hl_inputs_read_filtered(const char *const *paths, const char *event,
                                  const HlFilter *filter, HlProblems *problems)
{
    HlInputs *inputs = g_new0(HlInputs, 1);
    inputs->remarks = hl_remarks_new();
    inputs->binaries = g_ptr_array_new_with_free_func((GDestroyNotify)hl_binary_close);
    inputs->builds = g_ptr_array_new_with_free_func((GDestroyNotify)hl_build_free);
    inputs->packed = hl_packed_array_new();
    inputs->saved = g_ptr_array_new_with_free_func((GDestroyNotify)hl_saved_free);
    inputs->log_dirs = g_ptr_array_new();

    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GPtrArray) directories = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) files = g_ptr_array_new_with_free_func(free_file);
    g_autoptr(GPtrArray) found_profiles = g_ptr_array_new_with_free_func(g_free);
    Loader loader = {inputs, problems,           event, seen, directories, files, found_profiles,
                     filter, hl_symbolizer_new()};
    read_all(&loader, paths);

    g_hash_table_unref(loader.lookup.data);
    if (inputs->profile) {
        inputs->profile->lookup = NULL;
        hl_profile_finish(inputs->profile);
    }
    /* Each profile was unreadable, and is a problem already. */
    if (inputs->profile && !inputs->profile->event && !inputs->profile->other_events->len)
        g_clear_pointer(&inputs->profile, hl_profile_free);
    return inputs;
}

void hl_inputs_add_stand_ins(HlInputs *inputs, const HlInputs *others)
{
    HL_EACH (const HlBinary, other, others->binaries) {
        const char *path = hl_binary_path(other), *id = hl_binary_build_id(other);
        bool sampled = false;
        HL_EACH (const HlModule, module, inputs->profile->modules)
            sampled |= id && module->build_id == id;
        HlBinary *binary = sampled ? hl_binary_open(path, NULL) : NULL;
        if (!binary)
            continue;
        g_ptr_array_add(inputs->binaries, binary);
        g_autoptr(HlProblems) known = hl_problems_new();
        GPtrArray *blocks = hl_section_find(path, known, NULL);
        if (blocks)
            g_ptr_array_extend_and_steal(inputs->packed, blocks);
    }
}

void hl_inputs_free(HlInputs *inputs)
{
    if (!inputs)
        return;
    hl_remarks_free(inputs->remarks);
    hl_profile_free(inputs->profile);
    g_ptr_array_unref(inputs->binaries);
    g_ptr_array_unref(inputs->builds);
    g_ptr_array_unref(inputs->packed);
    g_ptr_array_unref(inputs->log_dirs);
    g_ptr_array_unref(inputs->saved);
    g_free(inputs);
}
