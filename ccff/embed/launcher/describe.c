#include "ccff/embed/launcher/steps.h"

#include "ccff/path/path.h"

static const char *spell(const HlPrefixMaps *maps, const HlWord *source)
{
    return hl_prefix_maps_apply(maps, g_str_equal(source->text, "-") ? "<stdin>" : source->text);
}

HlBuild *hl_describe_command(const HlCommandLine *line, const HlPrefixMaps *maps,
                             HlCompiler compiler, bool is_link)
{
    HlBuild *build = hl_build_new();
    build->source.dir = maps->dir;
    build->compiler = compiler;
    build->is_link = is_link;
    build->is_mapped = maps->dir != maps->real_dir;
    build->output = hl_prefix_maps_apply(maps, hl_command_line_product(line));
    if (!is_link && line->sources->len == 1) {
        const HlWord *source = line->sources->pdata[0];
        build->source.file = spell(maps, source);
        build->language = source->language;
    }
    for (guint i = line->compiler; i < line->words->len; i++) {
        const HlWord *word = line->words->pdata[i];
        g_ptr_array_add(build->command, (char *)hl_prefix_maps_apply(maps, word->text));
    }
    return build;
}

HlBuild *hl_describe_whole_command(const HlCommandLine *line, const HlPrefixMaps *maps)
{
    HlBuild *build = hl_build_new();
    build->source.dir = maps->real_dir;
    build->output = hl_command_line_product(line);
    for (guint i = line->compiler; i < line->words->len; i++)
        g_ptr_array_add(build->command, (char *)((const HlWord *)line->words->pdata[i])->text);
    return build;
}

/* ---- Hashes ---- */

/* The files of a build that have a hash, by their full names in the debug info. */
static GHashTable *hashed_files(const HlBuild *build)
{
    GHashTable *files = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < build->hashes->len; i++) {
        const char *path = g_array_index(build->hashes, HlSourceHash, i).path;
        g_hash_table_add(files, (char *)hl_path_join(build->source.dir, path));
    }
    return files;
}

static void add_hash(HlBuild *build, GHashTable *hashed, const char *path, const char *real)
{
    if (!real || !g_hash_table_add(hashed, (char *)hl_path_join(build->source.dir, path)))
        return;
    const HlSourceHash hash = {path, hl_source_hash(real)};
    if (hash.hash)
        g_array_append_val(build->hashes, hash);
}

static void hash_line_table(HlBuild *build, GHashTable *hashed, const HlPrefixMaps *maps,
                            Dwarf_Die *unit)
{
    Dwarf_Files *files;
    size_t count;
    if (dwarf_getsrcfiles(unit, &files, &count))
        return;
    for (size_t i = 0; i < count; i++) {
        const char *path = hl_intern(dwarf_filesrc(files, i, NULL, NULL));
        if (!path || hl_path_is_system(hl_path_normalize(path)))
            continue;
        /* libdw has put the unit's directory before the names of the files in it. */
        const char *inside = hl_path_under(path, maps->dir);
        if (inside && g_file_test(inside, G_FILE_TEST_IS_REGULAR))
            add_hash(build, hashed, inside, inside);
        else
            add_hash(build, hashed, path, hl_prefix_maps_find(maps, path));
    }
}

/* A program also holds units that were compiled earlier, from what may be other text by now. */
static bool compiled_now(const HlCommandLine *line, const HlPrefixMaps *maps, Dwarf_Die *unit)
{
    const char *name = dwarf_diename(unit);
    HL_EACH (const HlWord, source, line->sources)
        if (name && hl_path_normalize(name) == hl_path_normalize(spell(maps, source)))
            return true;
    return line->makes == HL_MAKES_OBJECTS;
}

static int no_debug_file(Dwfl_Module *module G_GNUC_UNUSED, void **data G_GNUC_UNUSED,
                         const char *name G_GNUC_UNUSED, Dwarf_Addr base G_GNUC_UNUSED,
                         const char *file G_GNUC_UNUSED, const char *link G_GNUC_UNUSED,
                         GElf_Word crc G_GNUC_UNUSED, char **found G_GNUC_UNUSED)
{
    return -1;
}

Dwfl *hl_open_debug_info(const char *product, Dwarf **dwarf)
{
    /* An object's debug info can be read only once it is relocated, which libdwfl does. */
    static const Dwfl_Callbacks callbacks = {.find_debuginfo = no_debug_file,
                                             .section_address = dwfl_offline_section_address};
    Dwfl *session = dwfl_begin(&callbacks);
    Dwfl_Module *module = dwfl_report_offline(session, "", product, -1);
    dwfl_report_end(session, NULL, NULL);
    Dwarf_Addr bias;
    *dwarf = module ? dwfl_module_getdwarf(module, &bias) : NULL;
    return session;
}

void hl_describe_sources(HlBuild *build, const HlCommandLine *line, const HlPrefixMaps *maps,
                         const char *product)
{
    g_autoptr(GHashTable) hashed = hashed_files(build);
    HL_EACH (const HlWord, source, line->sources)
        add_hash(build, hashed, spell(maps, source), source->text);

    Dwarf *dwarf;
    Dwfl *session = hl_open_debug_info(product, &dwarf);
    Dwarf_Die unit;
    for (Dwarf_CU *at = NULL; dwarf && !dwarf_get_units(dwarf, at, &at, NULL, NULL, &unit, NULL);)
        if (compiled_now(line, maps, &unit))
            hash_line_table(build, hashed, maps, &unit);
    dwfl_end(session);
}

/* ---- Remarks ---- */

typedef struct {
    HlBuild *build;
    const HlPrefixMaps *maps;
    GHashTable *hashed;
    GHashTable *places; /* a file as remarks spell it -> HlPlace */
} Placer;

/* Of an absolute path, Clang's records leave out what it has in common with the working directory.
 * So the name is relative to that directory or to one above it. */
static const char *restore_start(const Placer *placer, const char *file)
{
    const char *existing = NULL;
    for (const char *dir = placer->maps->dir, *last = NULL; dir != last && *dir == '/';
         last = dir, dir = hl_path_join(dir, "..")) {
        const char *path = hl_path_join(dir, file), *spelled = last ? path : file;
        if (g_hash_table_contains(placer->hashed, path))
            return spelled;
        if (!existing && hl_prefix_maps_find(placer->maps, path))
            existing = spelled;
    }
    return existing ?: file;
}

static HlPlace locate(const Placer *placer, const char *file)
{
    const bool llvm = placer->build->compiler != HL_COMPILER_GCC;
    if (llvm && *file != '/')
        file = restore_start(placer, file);
    /* GCC names the real file. LLVM names the mapped one, but in text the real one if it can. */
    const char *path = !llvm || g_file_test(file, G_FILE_TEST_EXISTS)
                           ? hl_prefix_maps_apply(placer->maps, file)
                           : file;
    const char *real = llvm ? hl_prefix_maps_find(placer->maps, path) : file;
    add_hash(placer->build, placer->hashed, path, real);
    /* A link's remarks may be on units that were compiled in other directories. */
    const bool elsewhere = *path == '/' || (placer->build->is_link && !real);
    return (HlPlace){.dir = elsewhere ? NULL : placer->maps->dir, .file = path};
}

static void respell(const Placer *placer, HlPlace *place)
{
    if (!place->file)
        return;
    HlPlace *known = g_hash_table_lookup(placer->places, place->file);
    if (!known) {
        const HlPlace located = locate(placer, place->file);
        known = g_memdup2(&located, sizeof located);
        g_hash_table_insert(placer->places, (char *)place->file, known);
    }
    place->dir = known->dir;
    place->file = known->file;
}

static int compare_hashes(const void *a, const void *b)
{
    return strcmp(((const HlSourceHash *)a)->path, ((const HlSourceHash *)b)->path);
}

void hl_describe_remarks(HlBuild *build, const HlPrefixMaps *maps, HlRemarks *remarks)
{
    g_autoptr(GHashTable) hashed = hashed_files(build);
    g_autoptr(GHashTable) places = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    const Placer placer = {build, maps, hashed, places};
    g_autoptr(GPtrArray) useful = hl_useful_remarks(remarks);
    HL_EACH (const HlRemark, said, useful) {
        HlRemark remark = *said;
        respell(&placer, &remark.place);
        respell(&placer, &remark.loop);
        remark.message = hl_prefix_maps_apply(maps, remark.message);
        hl_remarks_add(build->remarks, &remark);
    }
    g_array_sort(build->hashes, compare_hashes); /* they came in the order of unmapped names */
}
