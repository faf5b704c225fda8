#include "correlate/advice/trial/recipe.h"

#include <stdlib.h>
#include <string.h>

#include "ccff/path/path.h"
#include "correlate/json_tree.h"

struct HlRecipes {
    const HlAnalysis *analysis;
    GHashTable *known;   /* an HlFile or HlImage to its HlRecipe */
    GHashTable *entries; /* an HlFile to the HlBuild that a database has for it */
};

static void free_recipe(void *data)
{
    hl_command_line_free(((HlRecipe *)data)->line);
    g_free(data);
}

static const char *string_of(yajl_val entry, const char *key)
{
    const yajl_val value = yajl_tree_get(entry, (const char *[]){key, NULL}, yajl_t_string);
    return value ? hl_intern(value->u.string) : NULL;
}

static void read_entry(HlRecipes *recipes, yajl_val entry)
{
    g_autoptr(HlBuild) build = hl_build_new();
    build->source =
        (HlPlace){.dir = string_of(entry, "directory"), .file = string_of(entry, "file")};
    const yajl_val arguments =
        yajl_tree_get(entry, (const char *[]){"arguments", NULL}, yajl_t_array);
    for (size_t i = 0; arguments && i < arguments->u.array.len; i++)
        g_ptr_array_add(build->command,
                        (void *)hl_intern(YAJL_GET_STRING(arguments->u.array.values[i]) ?: ""));
    g_auto(GStrv) words = NULL;
    if (!arguments && g_shell_parse_argv(string_of(entry, "command") ?: "", NULL, &words, NULL))
        for (char **word = words; *word; word++)
            g_ptr_array_add(build->command, (void *)hl_intern(*word));
    if (build->command->len > 2 && g_str_equal(hl_path_base(build->command->pdata[0]), "hotloop"))
        g_ptr_array_remove_range(build->command, 0, 2);
    if (build->source.file && build->command->len) {
        const HlFile *file = hl_site(recipes->analysis->sites, &build->source).file;
        g_hash_table_insert(recipes->entries, (void *)file, g_steal_pointer(&build));
    }
}

static void read_database(HlRecipes *recipes, const char *path)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(HlInput) input = hl_input_open(path, &error);
    yajl_val root = input ? hl_json_tree_read(input, "compilation database", &error) : NULL;
    if (!root)
        hl_problem_from_error(recipes->analysis->problems, path, error);
    else if (!YAJL_IS_ARRAY(root))
        hl_problem(recipes->analysis->problems, HL_PROBLEM_UNREADABLE_INPUT,
                   "%s is not a JSON array of compile commands; generate it again", path);
    for (size_t i = 0; YAJL_IS_ARRAY(root) && i < root->u.array.len; i++)
        read_entry(recipes, root->u.array.values[i]);
    yajl_tree_free(root);
}

HlRecipes *hl_recipes_new(const HlAnalysis *analysis, const GPtrArray *databases)
{
    HlRecipes *recipes = g_new(HlRecipes, 1);
    *recipes = (HlRecipes){analysis, g_hash_table_new_full(NULL, NULL, NULL, free_recipe),
                           g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)hl_build_free)};
    HL_EACH (const char, path, databases)
        read_database(recipes, path);
    return recipes;
}

void hl_recipes_free(HlRecipes *recipes)
{
    if (!recipes)
        return;
    g_hash_table_unref(recipes->known);
    g_hash_table_unref(recipes->entries);
    g_free(recipes);
}

/* Where `recorded`, relative to the unknown directory, is `local`; NULL if it does not end so. */
static const char *dir_implied(const char *recorded, const char *local)
{
    const char *tail =
        recorded && local ? hl_intern_printf("/%s", hl_path_normalize(recorded)) : NULL;
    return tail && g_str_has_suffix(local, tail)
               ? hl_intern_len(local, MAX(strlen(local) - strlen(tail), 1))
               : NULL;
}

/* Where a build ran, if that is a directory here too; else NULL. */
static const char *standing_dir(const HlBuild *build)
{
    const char *dir = build->source.dir;
    return dir && *dir == '/' && g_file_test(dir, G_FILE_TEST_IS_DIR) ? dir : NULL;
}

static HlRecipe *adopt(HlRecipes *recipes, const void *key, const HlBuild *build,
                       const HlFile *file, const char *implied, GError **error)
{
    g_autoptr(GPtrArray) words = g_ptr_array_copy(build->command, NULL, NULL);
    g_ptr_array_add(words, NULL);
    g_autoptr(HlCommandLine) line = hl_command_line_parse((const char **)words->pdata);
    const HlRecipe recipe = {.line = line, .dir = implied ?: standing_dir(build), .file = file};
    const char *compiler = hl_command_line_compiler(line);
    g_autofree char *found = g_find_program_in_path(
        strchr(compiler, '/') ? hl_path_join(recipe.dir, compiler) : compiler);
    if (!found) {
        hl_fail(error, HL_ERROR_FAILED, "its compiler, %s, is not installed here", compiler);
        return NULL;
    }
    HlRecipe *kept = g_memdup2(&recipe, sizeof recipe);
    line = NULL;
    g_hash_table_insert(recipes->known, (void *)key, kept);
    return kept;
}

const HlRecipe *hl_recipe_of_unit(HlRecipes *recipes, const HlUnit *unit, GError **error)
{
    HlSites *sites = recipes->analysis->sites;
    const HlFile *file = unit ? hl_site(sites, &unit->source).file : NULL;
    if (g_hash_table_contains(recipes->known, file))
        return g_hash_table_lookup(recipes->known, file);
    const HlBuild *build = g_hash_table_lookup(recipes->analysis->builds, file);
    if (!build || !build->command->len)
        build = g_hash_table_lookup(recipes->entries, file);
    HlRecipe *recipe = NULL;
    if (!file)
        hl_fail(error, HL_ERROR_FAILED,
                "its unit is not known; give the binary, built with -g, as an input");
    else if (!file->local || hl_sites_has_changed(sites, file))
        hl_fail(error, HL_ERROR_FAILED, "%s %s", file->name,
                file->local ? "has changed since it was compiled; build and record again"
                            : "was not found");
    else if (!build)
        hl_fail(error, HL_ERROR_FAILED,
                "no compile command for %s is known; build with 'hotloop cc', or give "
                "compile_commands.json as an input",
                file->name);
    else if (unit->compiler != HL_COMPILER_GCC && unit->compiler != HL_COMPILER_CLANG)
        hl_fail(error, HL_ERROR_FAILED, "%s was not compiled by GCC or Clang", file->name);
    else
        recipe =
            adopt(recipes, file, build, file, dir_implied(build->source.file, file->local), error);
    if (recipe) {
        recipe->compiler = unit->compiler;
        recipe->fortran = unit->language == HL_LANGUAGE_FORTRAN;
    }
    return recipe;
}

const HlRecipe *hl_recipe_of_link(HlRecipes *recipes, const HlImage *image, GError **error)
{
    if (g_hash_table_contains(recipes->known, image))
        return g_hash_table_lookup(recipes->known, image);
    const HlBuild *only = NULL, *named = NULL;
    unsigned count = 0;
    HL_EACH (const HlBuild, build, recipes->analysis->unpacked)
        if (build->is_link && build->command->len) {
            only = count++ ? NULL : build;
            named = hl_path_base(build->output ?: "a.out") == image->name ? build : named;
        }
    const HlBuild *link = named ?: only;
    if (!link) {
        hl_fail(error, HL_ERROR_FAILED,
                "the link command of %s is not known; link it with 'hotloop cc'", image->name);
        return NULL;
    }
    g_autofree char *real = realpath(hl_binary_path(image->binary), NULL);
    return adopt(recipes, image, link, NULL, standing_dir(link) ?: dir_implied(link->output, real),
                 error);
}
