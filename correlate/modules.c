#include "correlate/modules.h"

#include <elf.h>

#include "ccff/path/path.h"

/* A module with less of the time than this is not worth a warning about its debug info. */
#define NOTABLE_SHARE 0.01

static void free_image(void *data)
{
    HlImage *image = data;
    if (image->owns_binary)
        hl_binary_close(image->binary);
    g_free(image);
}

static bool fits(const HlBinary *binary, const HlModule *module)
{
    return !module->build_id || hl_binary_build_id(binary) == module->build_id;
}

static void refuse(const HlBinary *binary, const HlModule *module, HlProblems *problems)
{
    hl_problem(problems, HL_PROBLEM_BUILD_ID_MISMATCH,
               "%s is not the build that was sampled (its build ID is %.12s, the profile's %.12s), "
               "so it is not used; record again, or name the sampled binary as an input",
               hl_binary_path(binary), hl_binary_build_id(binary) ?: "absent", module->build_id);
}

/* The input that is this module: by build ID, or by name where the profile has no ID. */
static HlBinary *stand_in(const HlInputs *inputs, const HlModule *module, HlBinary **namesake)
{
    HlBinary *best = NULL;
    HL_EACH (HlBinary, binary, inputs->binaries) {
        const bool same_name = hl_path_base(hl_binary_path(binary)) == hl_path_base(module->path);
        if (module->build_id ? !fits(binary, module) : !same_name)
            *namesake = same_name ? binary : *namesake;
        else if (!best || (!hl_binary_has_debug_info(best) && hl_binary_has_debug_info(binary)))
            best = binary;
    }
    return best;
}

static void find_binary(HlImage *image, const HlInputs *inputs, HlProblems *problems)
{
    const HlModule *module = image->module;
    HlBinary *namesake = NULL;
    if ((image->binary = stand_in(inputs, module, &namesake)))
        return;
    if (namesake)
        refuse(namesake, module, problems);

    g_autoptr(GError) error = NULL;
    g_autoptr(HlBinary) recorded = hl_binary_open(module->path, &error);
    if (recorded && fits(recorded, module)) {
        image->binary = g_steal_pointer(&recorded);
        image->owns_binary = true;
        return;
    }
    image->lacks = recorded || namesake ? "another build" : "binary missing";
    if (recorded && !namesake)
        refuse(recorded, module, problems);
    else if (!namesake && image->weight)
        hl_problem(problems, HL_PROBLEM_BINARY_MISSING,
                   "%s was sampled, but cannot be read (%s); name its new place as an input",
                   module->path, error->message);
}

static void check_debug_info(HlImage *image, bool notable, HlProblems *problems)
{
    if (!image->binary || hl_binary_has_debug_info(image->binary))
        return;
    image->lacks = "no debug info";
    if (notable)
        hl_problem(problems, HL_PROBLEM_NO_DEBUG_INFO,
                   "%s has no debug info, so its code has no source lines; build it with -g, and "
                   "do not strip it",
                   hl_binary_path(image->binary));
}

static int heaviest_first(const void *left, const void *right)
{
    const HlImage *a = left, *b = right;
    return HL_COMPARE(b->weight, a->weight)              ?:
           g_strcmp0(a->module->path, b->module->path) ?:
           g_strcmp0(a->module->build_id, b->module->build_id);
}

static void add_sampled(GPtrArray *images, const HlInputs *inputs, HlProblems *problems)
{
    g_autoptr(GHashTable) by_module = g_hash_table_new(NULL, NULL);
    HL_EACH (const HlFrame, frame, inputs->profile->frames) {
        HlImage *image = g_hash_table_lookup(by_module, frame->module);
        if (!image) {
            image = g_new0(HlImage, 1);
            image->module = frame->module;
            g_hash_table_insert(by_module, (void *)frame->module, image);
            g_ptr_array_add(images, image);
        }
        image->weight += frame->weight;
    }
    hl_sort(images, heaviest_first);
    HL_EACH (HlImage, image, images) {
        const bool is_file = image->module->kind == HL_MODULE_FILE;
        image->name = is_file ? hl_path_base(image->module->path) : image->module->path;
        image->is_system = !is_file || hl_path_is_system(image->module->path);
        if (is_file)
            find_binary(image, inputs, problems);
        const bool heavy = (double)image->weight >= NOTABLE_SHARE * (double)inputs->profile->weight;
        check_debug_info(image, heavy && !image->is_system, problems);
    }
}

GPtrArray *hl_images_find(const HlInputs *inputs, HlProblems *problems)
{
    GPtrArray *images = g_ptr_array_new_with_free_func(free_image);
    if (inputs->profile) {
        add_sampled(images, inputs, problems);
        return images;
    }
    HL_EACH (HlBinary, binary, inputs->binaries) {
        HlImage *image = g_new0(HlImage, 1);
        image->binary = binary;
        image->name = hl_path_base(hl_binary_path(binary));
        check_debug_info(image, true, problems);
        g_ptr_array_add(images, image);
    }
    return images;
}

const char *hl_image_unchecked(const HlImage *image)
{
    if (!image)
        return "give the binary as an input";
    if (image->lacks)
        return image->lacks;
    return image->binary && hl_binary_machine(image->binary) != EM_X86_64 ? "only x86-64 is decoded"
                                                                          : "no sample fell in it";
}
