#include "correlate/trial/recipe.h"

#include "ccff/embed/command_store.h"
#include "ccff/embed/launcher/launcher.h"
#include "ccff/embed/section.h"
#include "ccff/path/path.h"
#include "correlate/binary/binary.h"
#include "correlate/input/json_tree.h"
#include "correlate/input/saved.h"
#include "correlate/source/source_cache.h"

/* A tree that was built at `from` and is now at `to`. Neither ends with a slash. */
typedef struct {
    const char *from, *to; /* NULL if it has not moved */
} Move;

struct HlRecipes {
    const HlAnalysis *analysis;
    GHashTable *known;   /* an HlUnit or HlImage to its HlRecipe */
    GHashTable *entries; /* an HlFile to the HlBuild that a database has for it */
    Move move;           /* that of the last unit, whose object a link must name */
    const char *dir;     /* where that unit is compiled */
};

static void free_recipe(void *data)
{
    hl_command_line_free(((HlRecipe *)data)->line);
    g_ptr_array_unref(((HlRecipe *)data)->reads);
    g_free(data);
}

static void read_entry(HlRecipes *recipes, yajl_val entry)
{
    g_autoptr(HlBuild) build = hl_build_new();
    build->source =
        (HlPlace){.dir = hl_saved_text(entry, "directory"), .file = hl_saved_text(entry, "file")};
    const yajl_val arguments = hl_saved_get(entry, "arguments", yajl_t_array);
    for (size_t i = 0; arguments && i < arguments->u.array.len; i++)
        g_ptr_array_add(build->command,
                        (void *)hl_intern(YAJL_GET_STRING(arguments->u.array.values[i]) ?: ""));
    g_auto(GStrv) words = NULL;
    if (!arguments && g_shell_parse_argv(hl_saved_text(entry, "command") ?: "", NULL, &words, NULL))
        for (char **word = words; *word; word++)
            g_ptr_array_add(build->command, (void *)hl_intern(*word));
    if (build->command->len > 2 && g_str_equal(hl_path_base(build->command->pdata[0]), "hotloop"))
        g_ptr_array_remove_range(build->command, 0, 2);
    else if (build->command->len && hl_launcher_alias(build->command->pdata[0]))
        build->command->pdata[0] = (void *)hl_launcher_alias(build->command->pdata[0]);
    if (build->source.file && build->command->len) {
        const HlFile *file = hl_site(recipes->analysis->sources, &build->source).file;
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
    *recipes = (HlRecipes){
        .analysis = analysis,
        .known = g_hash_table_new_full(NULL, NULL, NULL, free_recipe),
        .entries = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)hl_build_free)};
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

/* ---- Which command ---- */

/* The builds in an image and its debug file whose main file has the base name `base`. With "",
 * those that have none, which links are among. The array owns them. */
static GPtrArray *builds_in(const HlImage *image, const char *base)
{
    GPtrArray *builds = g_ptr_array_new_with_free_func((GDestroyNotify)hl_build_free);
    g_autoptr(HlProblems) known = hl_problems_new(); /* the analysis has reported them */
    const char *const paths[] = {image && image->binary ? hl_binary_path(image->binary) : NULL,
                                 image ? image->debug_path : NULL};
    for (size_t i = 0; i < G_N_ELEMENTS(paths); i++) {
        g_autoptr(GPtrArray) blocks = paths[i] ? hl_section_find(paths[i], known, NULL) : NULL;
        for (guint at = 0; blocks && at < blocks->len; at++) {
            const HlPacked *packed = blocks->pdata[at];
            HlBuild *build = g_str_equal(hl_path_base(packed->source), base)
                                 ? hl_section_unpack(packed, known)
                                 : NULL;
            if (build)
                g_ptr_array_add(builds, build);
        }
    }
    return builds;
}

static const HlImage *image_of(const HlAnalysis *analysis, const HlUnit *unit)
{
    HL_EACH (const HlLoop, loop, analysis->loops)
        if (loop->unit == unit)
            return loop->image;
    HL_EACH (const HlImage, image, analysis->images)
        if (image->binary && !image->is_system &&
            g_ptr_array_find((GPtrArray *)hl_binary_units(image->binary), unit, NULL))
            return image;
    return NULL;
}

/* Where a build ran, if that is a directory here too; else NULL. /proc/self/cwd always is one. */
static const char *standing(const char *dir)
{
    return dir && *dir == '/' && !g_str_has_prefix(dir, "/proc/") &&
                   g_file_test(dir, G_FILE_TEST_IS_DIR)
               ? dir
               : NULL;
}

/* How many leading parts a directory shares with a path. */
static unsigned nearness(const char *dir, const char *path)
{
    g_autofree char *a = standing(dir) ? realpath(dir, NULL) : NULL;
    g_autofree char *b = a && path ? realpath(path, NULL) : NULL;
    unsigned parts = 0;
    for (size_t i = 0; b && (a[i] ?: '/') == (b[i] ?: '/'); i++) {
        parts += !a[i] || a[i] == '/';
        if (!a[i] || !b[i])
            break;
    }
    return parts;
}

/* With prefix maps, several trees give the same key. The one to use is that nearest to `first`,
 * and then to the image. Without a kept command, the build's own serves if it is whole. */
static const HlBuild *whole_command(const HlBuild *build, const GPtrArray *kept, const char *first,
                                    const HlImage *image)
{
    const char *binary = image && image->binary ? hl_binary_path(image->binary) : NULL;
    const HlBuild *best = NULL;
    HL_EACH (const HlBuild, one, kept) {
        const char *dir = one->source.dir, *other = best ? best->source.dir : NULL;
        if (!best || (HL_COMPARE(nearness(dir, first), nearness(other, first))
                          ?: HL_COMPARE(nearness(dir, binary), nearness(other, binary))) > 0)
            best = one;
    }
    return best ?: build && build->command->len && !build->is_partial ? build : NULL;
}

/* ---- Where it runs ---- */

static bool is_same_file(const char *a, const char *b)
{
    g_autofree char *first = realpath(a, NULL), *second = realpath(b, NULL);
    return first && !g_strcmp0(first, second);
}

/* What is left of two paths without the parts that both end with. */
static Move move_between(const char *old, const char *new)
{
    size_t from = strlen(old), to = strlen(new);
    for (size_t a = from, b = to; a && b && old[--a] == new[--b];)
        if (old[a] == '/') {
            from = a;
            to = b;
        }
    return (Move){hl_intern_len(old, from), hl_intern_len(new, to)};
}

/* NULL unless the path is in the tree, and there after the move. */
static const char *moved(Move move, const char *path)
{
    if (!move.from || !path || !g_str_has_prefix(path, move.from))
        return NULL;
    const char *rest = path + strlen(move.from), *now = hl_intern_printf("%s%s", move.to, rest);
    return (!*rest || *rest == '/') && g_file_test(now, G_FILE_TEST_EXISTS) ? now : NULL;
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

/* Sets `dir` and `move` for a command that compiles what is now `local`. */
static void place_unit(HlRecipes *recipes, const HlBuild *command, const char *local)
{
    g_autoptr(HlCommandLine) line = hl_command_line_of(command->command);
    const char *dir = command->source.dir, *source = NULL;
    recipes->move = (Move){0};
    recipes->dir = standing(dir);
    HL_EACH (const HlWord, word, line->sources) {
        if (recipes->dir &&
            is_same_file(*word->text == '/' ? word->text
                                            : hl_intern_printf("%s/%s", dir, word->text),
                         local))
            return;
        if (hl_path_base(hl_path_normalize(word->text)) == hl_path_base(local))
            source = word->text;
    }
    const Move move =
        source && dir && *dir == '/' ? move_between(hl_path_join(dir, source), local) : (Move){0};
    if (moved(move, dir))
        recipes->move = move;
    recipes->dir = moved(move, dir) ?: dir_implied(source, local) ?: recipes->dir;
}

static HlRecipe *adopt(HlRecipes *recipes, const void *key, const HlBuild *command,
                       const HlFile *file, const char *dir, GError **error)
{
    g_autoptr(GPtrArray) words = g_ptr_array_new();
    HL_EACH (const char, word, command->command) {
        const char *path = strchr(word, '/'), *now = moved(recipes->move, path);
        g_ptr_array_add(
            words,
            (char *)(now ? hl_intern_printf("%.*s%s", (int)(path - word), word, now) : word));
    }
    g_autoptr(HlCommandLine) line = hl_command_line_of(words);
    const HlRecipe recipe = {.line = line, .dir = dir, .file = file};
    const char *compiler = hl_command_line_compiler(line);
    g_autofree char *found = g_find_program_in_path(
        strchr(compiler, '/') ? hl_path_join(recipe.dir, compiler) : compiler);
    if (!found) {
        hl_fail(error, HL_ERROR_FAILED, "its compiler, %s, is not installed here", compiler);
        return NULL;
    }
    HlRecipe *kept = g_memdup2(&recipe, sizeof recipe);
    kept->reads = g_ptr_array_new();
    line = NULL;
    g_hash_table_insert(recipes->known, (void *)key, kept);
    return kept;
}

/* ---- Units and links ---- */

static HlRecipe *find_unit(HlRecipes *recipes, const HlUnit *unit, const HlFile *file,
                           GError **error)
{
    const HlAnalysis *analysis = recipes->analysis;
    const HlImage *image = image_of(analysis, unit);
    /* Another program or library may have the same file, compiled in another way. */
    g_autoptr(GPtrArray) own = builds_in(image, hl_path_base(hl_path_normalize(unit->source.file)));
    const HlBuild *build = NULL;
    HL_EACH (const HlBuild, one, own) {
        if (!one->source.file || hl_site(analysis->sources, &one->source).file != file)
            continue;
        if (build && build->key != one->key) {
            hl_fail(
                error, HL_ERROR_FAILED,
                "%s is compiled in more than one way for %s; give one of its objects as the input",
                file->name, image->name);
            return NULL;
        }
        build = one;
    }
    build = build ?: g_hash_table_lookup(analysis->feedback.builds, file);
    g_autoptr(GPtrArray) kept = hl_command_store_find(build ? build->key : NULL);
    const HlBuild *command = whole_command(build, kept, file->local, image)
                                 ?: g_hash_table_lookup(recipes->entries, file);
    if (!command) {
        hl_fail(error, HL_ERROR_FAILED,
                build && build->is_partial
                    ? "the whole compile command for %s is kept only for the user and machine that "
                      "built it; build it again here with 'hotloop cc', or give "
                      "compile_commands.json as an input"
                    : "no compile command for %s is known; build with 'hotloop cc', or give "
                      "compile_commands.json as an input",
                file->name);
        return NULL;
    }
    if (unit->compiler != HL_COMPILER_GCC && unit->compiler != HL_COMPILER_CLANG) {
        hl_fail(error, HL_ERROR_FAILED, "%s was not compiled by GCC or Clang", file->name);
        return NULL;
    }
    place_unit(recipes, command, file->local);
    HlRecipe *recipe = adopt(recipes, unit, command, file, recipes->dir, error);
    for (guint i = 0; recipe && build && i < build->hashes->len; i++) {
        const HlPlace place = {.dir = build->source.dir,
                               .file = g_array_index(build->hashes, HlSourceHash, i).path};
        g_ptr_array_add(recipe->reads, (void *)hl_site(analysis->sources, &place).file);
    }
    return recipe;
}

const HlRecipe *hl_recipe_of_unit(HlRecipes *recipes, const HlUnit *unit, GError **error)
{
    HlSourceCache *sources = recipes->analysis->sources;
    const HlFile *file = unit ? hl_site(sources, &unit->source).file : NULL;
    if (g_hash_table_contains(recipes->known, unit))
        return g_hash_table_lookup(recipes->known, unit);
    HlRecipe *recipe = NULL;
    if (!file)
        hl_fail(error, HL_ERROR_FAILED,
                "its unit is not known; give the binary, built with -g, as an input");
    else if (!file->local || hl_source_cache_has_changed(sources, file))
        hl_fail(error, HL_ERROR_FAILED, "%s %s", file->name,
                file->local ? "has changed since it was compiled; build and record again"
                            : "was not found");
    else
        recipe = find_unit(recipes, unit, file, error);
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
    /* The image's own is the last; those before it, with -r, made its inputs. */
    g_autoptr(GPtrArray) own = builds_in(image, "");
    const HlBuild *link = NULL;
    HL_EACH (const HlBuild, build, own)
        if (build->is_link && !g_ptr_array_find(build->command, hl_intern("-r"), NULL))
            link = build;
    g_autoptr(GPtrArray) kept = hl_command_store_find(link ? link->key : NULL);
    const HlBuild *command = whole_command(link, kept, recipes->dir, image);
    if (!command) {
        hl_fail(error, HL_ERROR_FAILED,
                link && link->is_partial
                    ? "the whole link command of %s is kept only for the user and machine that "
                      "linked it; link it again here with 'hotloop cc'"
                    : "the link command of %s is not known; link it with 'hotloop cc'",
                image->name);
        return NULL;
    }
    g_autofree char *real = realpath(hl_binary_path(image->binary), NULL);
    const char *dir = command->source.dir;
    return adopt(recipes, image, command, NULL,
                 moved(recipes->move, dir) ?: standing(dir) ?: dir_implied(command->output, real),
                 error);
}
