/* Works out how each source file was compiled, from the debug info and the recorded commands. */
#include "ccff/embed/command_store.h"
#include "ccff/path/path.h"
#include "correlate/binary/types.h"
#include "correlate/input/run_facts.h"
#include "correlate/join/join.h"

#define MAX_LIKELY_DIRS 48
#define MAX_LACKING_UNITS 64

/* A tree that was built at `from` and is now at `to`. */
typedef struct {
    const char *from, *to;
} Move;

typedef struct {
    const HlAnalysis *analysis;
    HlCompilations *all;
    GPtrArray *unit_dirs; /* of the program's main files */
    GHashTable *read;     /* each HlUnit whose line table was */

    /* While a line table is read. */
    HlCompilation *compilation;
    Move move;
    GHashTable *lines; /* a recorded file to its HlCodeLines, or NULL */
    bool is_fortran;   /* the unit whose lines are read */
} Describer;

static Move move_of(const HlPlace *recorded, const char *local)
{
    const char *from = hl_path_join(recorded->dir, recorded->file);
    size_t from_end = strlen(from), to_end = strlen(local);
    for (size_t a = from_end, b = to_end; a && b && from[--a] == local[--b];)
        if (from[a] == '/') {
            from_end = a;
            to_end = b;
        }
    return (Move){hl_intern_len(from, from_end), hl_intern_len(local, to_end)};
}

static const char *moved(Move move, const char *path)
{
    if (move.from == move.to || hl_path_is_system(path))
        return path;
    const char *rest = *move.from ? hl_path_under(path, move.from) : path;
    return rest ? hl_path_normalize(hl_intern_printf("%s/%s", move.to, rest)) : path;
}

static void move_all(Move move, GPtrArray *paths)
{
    HL_EACH (const char, path, paths)
        paths->pdata[path_at] = (char *)moved(move, path);
}

static void add_dir(GPtrArray *dirs, const char *dir)
{
    dir = hl_path_normalize(dir);
    if (dirs->len < MAX_LIKELY_DIRS && !g_ptr_array_find(dirs, dir, NULL))
        g_ptr_array_add(dirs, (char *)dir);
}

/* A file may be included as "dir/name.h", and a header of macros alone is in no line table. */
static void add_dirs_around(GPtrArray *dirs, const char *file)
{
    static const char *const ways[] = {"..", "../..", "../include", "../../include"};
    for (size_t i = 0; i < G_N_ELEMENTS(ways); i++)
        add_dir(dirs, hl_intern_printf("%s/%s", file, ways[i]));
}

/* A binary holds only the public words of a command; the building machine has the rest. */
static void read_command(HlCompilation *compilation, const HlToolchain *toolchain,
                         const HlBuild *build, Move move)
{
    g_autoptr(GPtrArray) kept =
        build && build->is_partial && build->key ? hl_command_store_find(build->key) : NULL;
    const HlBuild *whole = build && !build->is_partial ? build : NULL;
    for (guint i = kept ? kept->len : 0; i-- > 0;) {
        const HlBuild *each = kept->pdata[i];
        if (!whole || each->source.dir == build->source.dir ||
            whole->source.dir != build->source.dir)
            whole = each;
    }
    const bool is_understood = whole && (toolchain->compiler == HL_COMPILER_GCC ||
                                         toolchain->compiler == HL_COMPILER_CLANG ||
                                         toolchain->compiler == HL_COMPILER_FLANG);
    hl_compilation_read_command(compilation, toolchain, is_understood ? whole->command : NULL,
                                whole ? whole->source.dir : NULL);
    if (whole && whole->source.dir)
        add_dir(compilation->likely_dirs, moved(move, whole->source.dir));
    move_all(move, compilation->dirs);
    move_all(move, compilation->quote_dirs);
}

/* That of a main file; `unit` and `image` are NULL where only feedback tells of it. */
static HlCompilation *describe(const Describer *describer, const HlFile *file, const HlUnit *unit,
                               const HlImage *image)
{
    const HlAnalysis *analysis = describer->analysis;
    HlCompilation *compilation =
        g_hash_table_lookup(describer->all->by_path, hl_intern(file->local));
    if (compilation && compilation->main_file == hl_intern(file->local))
        return compilation;
    const HlBuild *build = g_hash_table_lookup(analysis->feedback.builds, file);
    const HlBuildOptions *options = hl_analysis_options(analysis, unit, file);
    const HlToolchain toolchain = {unit ? unit->compiler : build->compiler,
                                   unit ? unit->language : build->language, options->major,
                                   image ? hl_binary_machine(image->binary) : 0,
                                   options->has_flags ? (const char *const *)options->flags : NULL};
    const HlPlace *recorded = unit ? &unit->source : &build->source;
    compilation = hl_compilations_add(describer->all, file->local);
    read_command(compilation, &toolchain, build,
                 recorded->file ? move_of(recorded, file->local) : (Move){0});
    return compilation;
}

static HlCodeLines *lines_of_file(const Describer *describer, const HlPlace *place)
{
    const char *path = moved(describer->move, hl_path_join(place->dir, place->file));
    g_autofree char *real = hl_path_is_system(path) ? NULL : realpath(path, NULL);
    /* gfortran records an included file as the include line has it, without the directory. */
    const HlFile *found =
        real || !describer->is_fortran ? NULL : hl_site(describer->analysis->sources, place).file;
    real = real ?: g_strdup(found ? found->local : NULL);
    if (!real)
        return NULL;
    HlCompilation *compilation = describer->compilation;
    if (compilation) {
        add_dirs_around(compilation->likely_dirs, real);
        if (!g_hash_table_contains(describer->all->by_path, hl_intern(real)))
            g_hash_table_insert(describer->all->by_path, (char *)hl_intern(real), compilation);
    }
    return hl_code_lines_of(describer->all->code_lines, real);
}

static void note_line(const HlPlace *place, void *data)
{
    const Describer *describer = data;
    void *found = NULL;
    if (!g_hash_table_lookup_extended(describer->lines, place->file, NULL, &found))
        g_hash_table_insert(describer->lines, (char *)place->file,
                            found = lines_of_file(describer, place));
    HlCodeLines *lines = found;
    if (lines && place->line) {
        hl_code_lines_add(lines, place->line);
        lines->is_whole = true;
    }
}

static void read_unit(Describer *describer, const HlImage *image, const HlUnit *unit,
                      bool with_types)
{
    if (!unit || !image->binary || image->is_system ||
        !g_hash_table_add(describer->read, (void *)unit))
        return;
    const HlFile *file = hl_site(describer->analysis->sources, &unit->source).file;
    const bool is_here = file && file->local;
    describer->compilation = is_here ? describe(describer, file, unit, image) : NULL;
    if (is_here)
        describer->move = move_of(&unit->source, file->local);
    describer->is_fortran = unit->language == HL_LANGUAGE_FORTRAN;
    g_hash_table_remove_all(describer->lines);
    hl_binary_each_line(image->binary, unit, note_line, describer);
    if (is_here && with_types && !describer->compilation->types)
        describer->compilation->types = hl_binary_read_types(image->binary, unit);
}

/* The units of the heaviest functions come first, and so decide how a shared header is read. */
static void read_sampled_units(Describer *describer, bool with_types)
{
    const HlAnalysis *analysis = describer->analysis;
    HL_EACH (const HlFunction, function, analysis->hotspots.functions)
        if (function->scope)
            read_unit(describer, function->image, function->scope->unit, with_types);
    HL_EACH (const HlSampledAddress, sampled, analysis->addresses->list)
        for (const HlScope *scope = sampled->location.scope; scope; scope = scope->caller)
            read_unit(describer, sampled->image, scope->unit, with_types);
}

static void describe_other_units(Describer *describer, const HlImage *image, HlCoverage coverage)
{
    const HlAnalysis *analysis = describer->analysis;
    const GPtrArray *units = hl_binary_units(image->binary);
    HL_EACH (const HlUnit, unit, units) {
        if (!analysis->profile)
            read_unit(describer, image, unit, coverage != HL_NO_CAUSES);
        const HlFile *file = hl_site(analysis->sources, &unit->source).file;
        GPtrArray *modules = describer->all->module_types;
        if (file && !file->local && unit->language == HL_LANGUAGE_FORTRAN &&
            modules->len < MAX_LACKING_UNITS)
            g_ptr_array_add(modules, hl_binary_read_types(image->binary, unit));
        if (!file || !file->local || file->is_system)
            continue;
        if (coverage == HL_ALL_LOOPS)
            describe(describer, file, unit, image);
        if (unit->language == HL_LANGUAGE_FORTRAN)
            g_ptr_array_add(describer->all->fortran_files, (char *)hl_intern(file->local));
        else if (describer->unit_dirs->len < MAX_LIKELY_DIRS)
            add_dir(describer->unit_dirs, hl_intern_printf("%s/..", file->local));
    }
}

static void describe_builds(const Describer *describer)
{
    g_autoptr(GList) files = g_hash_table_get_keys(describer->analysis->feedback.builds);
    for (const GList *each = files; each; each = each->next) {
        const HlFile *file = each->data;
        if (file && file->local &&
            !g_hash_table_contains(describer->all->by_path, hl_intern(file->local)))
            describe(describer, file, NULL, NULL);
    }
}

HlCompilations *hl_compilations_find(const HlAnalysis *analysis, HlCoverage coverage)
{
    g_autoptr(GPtrArray) unit_dirs = g_ptr_array_new();
    g_autoptr(GHashTable) read = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) lines = g_hash_table_new(NULL, NULL);
    Describer describer = {analysis,
                           hl_compilations_new(hl_source_cache_headers(analysis->sources)),
                           unit_dirs, read, .lines = lines};
    read_sampled_units(&describer, coverage != HL_NO_CAUSES);
    HL_EACH (const HlImage, image, analysis->images)
        if (image->binary && !image->is_system)
            describe_other_units(&describer, image, coverage);
    describe_builds(&describer);
    HL_EACH (HlCompilation, compilation, describer.all->list) {
        if (compilation->main_file)
            add_dirs_around(compilation->likely_dirs, compilation->main_file);
        HL_EACH (const char, dir, unit_dirs)
            add_dir(compilation->likely_dirs, dir);
    }
    /* A loop that the compiler speaks of was compiled. */
    HL_EACH (const HlNote, note, analysis->feedback.notes)
        if (note->site.file && note->site.file->local && !note->site.file->is_system &&
            hl_note_is_verdict(note))
            hl_code_lines_add(hl_code_lines_of(describer.all->code_lines, note->site.file->local),
                              note->site.line);
    return describer.all;
}
