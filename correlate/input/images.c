#include "correlate/input/images.h"

#include <elf.h>

#include "ccff/base/collections.h"
#include "ccff/path/path.h"
#include "correlate/machine/instruction.h"

/* A module with less of the time than this is not worth a warning about its debug info. */
#define NOTABLE_SHARE 0.01

typedef struct {
    const HlInputs *inputs;
    HlFinder *finder;
    HlProblems *problems;
} Search;

static HlImage *add_image(GPtrArray *images)
{
    HlImage *image = g_new0(HlImage, 1);
    image->tried_binary = g_ptr_array_new();
    image->tried_debug = g_ptr_array_new();
    g_ptr_array_add(images, image);
    return image;
}

static void free_image(void *data)
{
    HlImage *image = data;
    if (image->owns_binary)
        hl_binary_close(image->binary);
    g_ptr_array_unref(image->tried_binary);
    g_ptr_array_unref(image->tried_debug);
    g_free(image);
}

static void refuse(const HlBinary *binary, const HlModule *module, HlProblems *problems)
{
    hl_problem(problems, HL_PROBLEM_BUILD_ID_MISMATCH,
               "%s is not the build that was sampled (%s), so it is not used; record again, or "
               "name %s as an input",
               hl_binary_path(binary), hl_build_difference(binary, module),
               module->build_id || module->digest ? "the sampled binary"
                                                  : "a copy of the sampled binary");
}

/* The input that is this module: by build ID or digest, or by name where the profile has neither.
 */
static HlBinary *stand_in(const HlInputs *inputs, const HlModule *module, HlBinary **namesake)
{
    HlBinary *best = NULL;
    HL_EACH (HlBinary, binary, inputs->binaries) {
        if (!hl_binary_holds_code(binary))
            continue;
        const bool same_name = hl_path_base(hl_binary_path(binary)) == hl_path_base(module->path);
        if (!(module->build_id || module->digest || same_name) ||
            hl_build_difference(binary, module))
            *namesake = same_name ? binary : *namesake;
        else if (!best || (!hl_binary_holds_dwarf(best) && hl_binary_holds_dwarf(binary)))
            best = binary;
    }
    return best;
}

/* The binary at the sampled path, if it is that build; else a copy that was kept elsewhere. */
static void open_binary(HlImage *image, const Search *search, bool has_namesake)
{
    const HlModule *module = image->module;
    g_autoptr(GError) error = NULL;
    g_autoptr(HlBinary) recorded = hl_binary_open(module->path, &error);
    const bool is_it = recorded && !hl_build_difference(recorded, module);
    hl_tried(image->tried_binary, module->path,
             is_it                                           ? "found"
             : recorded                                      ? "another build"
             : g_file_test(module->path, G_FILE_TEST_EXISTS) ? error->message
                                                             : "absent");
    if (is_it)
        image->binary = g_steal_pointer(&recorded);
    else if (module->build_id)
        image->binary = hl_finder_binary(search->finder, module->build_id, image->tried_binary);
    image->owns_binary = image->binary != NULL;
    if (image->binary)
        return;
    image->is_another_build = recorded || has_namesake;
    image->lacks = image->is_another_build ? "another build" : "binary missing";
    if (recorded && !has_namesake)
        refuse(recorded, module, search->problems);
    else if (error && !has_namesake && image->weight)
        hl_problem(search->problems, HL_PROBLEM_BINARY_MISSING,
                   "%s was sampled, but cannot be read (%s)%s; name its new place as an input",
                   module->path, error->message,
                   module->build_id ? ", and no copy is in perf's cache or a --debug-dir" : "");
}

static void find_binary(HlImage *image, const Search *search)
{
    HlBinary *namesake = NULL;
    if ((image->binary = stand_in(search->inputs, image->module, &namesake))) {
        hl_tried(image->tried_binary, hl_binary_path(image->binary), "found");
        return;
    }
    if (namesake) {
        hl_tried(image->tried_binary, hl_binary_path(namesake), "another build");
        refuse(namesake, image->module, search->problems);
    }
    open_binary(image, search, namesake != NULL);
}

/* Where a file was looked for, after the places that are particular to its kind. */
static const char *further_places(const Search *search, const HlDebugGaps *gaps, bool by_id)
{
    const HlDebugPlaces *places = &search->inputs->debug_places;
    return hl_intern_printf("%s%s%s%s%s", places->dirs ? ", in --debug-dir" : "",
                            by_id ? ", in /usr/lib/debug" : "",
                            by_id && places->debuginfod ? ", on debuginfod" : "",
                            gaps->unreadable ? "; " : "", gaps->unreadable ?: "");
}

static void report_lost_splits(const Search *search, const char *path, const HlDebugGaps *gaps)
{
    const char *more =
        gaps->lost_splits > 1 ? hl_intern_printf(" and %u more", gaps->lost_splits - 1) : "";
    if (gaps->package)
        hl_problem(
            search->problems, HL_PROBLEM_NO_DEBUG_INFO,
            "%s lacks %s%s, and the package %s is damaged or of another build, so inlined calls "
            "are unknown; make it again, or name the directory of the .dwo files with --debug-dir",
            path, gaps->lost_split, more, gaps->package);
    else
        hl_problem(search->problems, HL_PROBLEM_NO_DEBUG_INFO,
                   "%s lacks its split debug info %s%s (looked there, around the binary%s), so "
                   "inlined calls are unknown; name the directory of the .dwo files with "
                   "--debug-dir",
                   path, gaps->lost_split, more, further_places(search, gaps, false));
}

static void report_gaps(const HlImage *image, const Search *search, const HlDebugGaps *gaps)
{
    const char *path = hl_binary_path(image->binary), *wanted = gaps->lost_shared ?: gaps->link;
    if (gaps->refused)
        hl_problem(search->problems, HL_PROBLEM_BUILD_ID_MISMATCH,
                   "%s is the debug info of another build than %s, so it is not used; name the "
                   "directory of the right one with --debug-dir",
                   gaps->refused, path);
    if (gaps->lost_splits)
        report_lost_splits(search, path, gaps);
    else if (image->lacks && wanted && (gaps->lost_shared || !image->debug_path))
        hl_problem(search->problems, HL_PROBLEM_NO_DEBUG_INFO,
                   "%s has no debug info without its %s %s (looked beside it%s); name that file "
                   "as an input, or its directory with --debug-dir",
                   path, gaps->lost_shared ? "dwz file" : "debug file", wanted,
                   further_places(search, gaps, true));
    else if (image->lacks)
        hl_problem(search->problems, HL_PROBLEM_NO_DEBUG_INFO,
                   "%s has no debug info%s, so its code has no source lines; build it with -g, and "
                   "do not strip it",
                   path, gaps->unreadable ? hl_intern_printf(" (%s)", gaps->unreadable) : "");
}

static void find_debug_info(HlImage *image, const Search *search, bool heavy)
{
    HlBinary *binary = image->binary;
    const bool is_library = image->is_system && strstr(image->name, ".so");
    const HlDebugWant want = !is_library ? HL_WANT_DWARF
                             : heavy     ? HL_WANT_NAMES
                                         : HL_WANT_LOCAL_NAMES;
    const char *path = image->module ? image->module->path : hl_binary_path(binary);
    const HlDebugGaps gaps =
        hl_finder_attach(search->finder, binary, path, want, image->tried_debug);
    image->debug_path = hl_binary_debug_path(binary);
    if (!hl_binary_has_debug_info(binary) && !(is_library && image->debug_path))
        image->lacks = "no debug info";
    if (heavy && !image->is_system)
        report_gaps(image, search, &gaps);
}

static int heaviest_first(const void *left, const void *right)
{
    const HlImage *a = left, *b = right;
    return HL_COMPARE(b->weight, a->weight)              ?:
           g_strcmp0(a->module->path, b->module->path) ?:
           g_strcmp0(a->module->build_id, b->module->build_id) ?: g_strcmp0(a->module->digest, b->module->digest);
}

static void add_sampled(GPtrArray *images, const Search *search)
{
    const HlInputs *inputs = search->inputs;
    g_autoptr(GHashTable) by_module = g_hash_table_new(NULL, NULL);
    HL_EACH (const HlFrame, frame, inputs->profile->frames) {
        HlImage *image = HL_TABLE_AT(by_module, frame->module, add_image(images));
        image->module = frame->module;
        image->weight += frame->weight;
    }
    hl_sort(images, heaviest_first);
    HL_EACH (HlImage, image, images) {
        const bool is_file = image->module->kind == HL_MODULE_FILE;
        const bool is_named = image->module->kind == HL_MODULE_NAMED;
        image->name = is_file || is_named ? hl_path_base(image->module->path) : image->module->path;
        image->is_system = !(is_file || is_named) || hl_path_is_system(image->module->path);
        image->lacks = is_named ? "the profile has no addresses" : NULL;
        if (is_file)
            find_binary(image, search);
        const bool heavy = (double)image->weight >= NOTABLE_SHARE * (double)inputs->profile->weight;
        if (image->binary)
            find_debug_info(image, search, heavy);
    }
}

/* Whether an input only serves another: a debug file, or the stripped copy of a binary. */
static bool is_companion(const HlBinary *binary, bool any_code, GHashTable *unstripped)
{
    if (!hl_binary_holds_code(binary))
        return any_code;
    return !hl_binary_holds_dwarf(binary) &&
           g_hash_table_contains(unstripped, hl_binary_build_id(binary));
}

static void add_given(GPtrArray *images, const Search *search)
{
    bool any_code = false;
    g_autoptr(GHashTable) unstripped = g_hash_table_new(NULL, NULL);
    HL_EACH (const HlBinary, binary, search->inputs->binaries) {
        any_code |= hl_binary_holds_code(binary);
        if (hl_binary_holds_code(binary) && hl_binary_holds_dwarf(binary) &&
            hl_binary_build_id(binary))
            g_hash_table_add(unstripped, (void *)hl_binary_build_id(binary));
    }
    HL_EACH (HlBinary, binary, search->inputs->binaries) {
        if (is_companion(binary, any_code, unstripped))
            continue;
        HlImage *image = add_image(images);
        image->binary = binary;
        image->name = hl_path_base(hl_binary_path(binary));
        hl_tried(image->tried_binary, hl_binary_path(binary), "found");
        find_debug_info(image, search, true);
    }
}

GPtrArray *hl_images_find(const HlInputs *inputs, HlProblems *problems)
{
    GPtrArray *images = g_ptr_array_new_with_free_func(free_image);
    g_autoptr(HlFinder) finder = hl_finder_new(&inputs->debug_places, inputs->binaries);
    const Search search = {inputs, finder, problems};
    if (inputs->profile)
        add_sampled(images, &search);
    else
        add_given(images, &search);
    return images;
}

const char *hl_image_unchecked(const HlImage *image)
{
    if (!image)
        return "give the binary as an input";
    if (image->lacks)
        return image->lacks;
    return image->binary && !hl_decoder_of(image->binary) ? "only x86-64 and AArch64 are decoded"
                                                          : "no sample fell in it";
}

bool hl_image_is_libm(const HlImage *image)
{
    return g_str_has_prefix(image->name, "libm.so") || g_str_has_prefix(image->name, "libm-");
}
