#include "ccff/path/resolver.h"

#include <stdlib.h>
#include <string.h>

#include "ccff/base/limits.h"
#include "ccff/path/index.h"
#include "ccff/path/path.h"

typedef struct {
    const char *from, *to;
} Map;

struct HlResolver {
    GPtrArray *roots;
    HlFileIndex *index;
    GArray *maps;
    GHashTable *unit_files, *unit_dirs, *log_dirs; /* sets of normalized paths */
    GHashTable *by_spelling;                       /* HlPlace to HlFile */
    GHashTable *files; /* the local path, else the recorded one, to HlFile */
};

static const char *real_path(const char *path)
{
    g_autofree char *real = realpath(path, NULL);
    return hl_intern(real);
}

static const char *real_file(const char *path)
{
    return *path == '/' && g_file_test(path, G_FILE_TEST_IS_REGULAR) ? real_path(path) : NULL;
}

static guint hash_spelling(const void *key)
{
    const HlPlace *place = key;
    return g_direct_hash(place->dir) * 31 + g_direct_hash(place->file);
}

static gboolean same_spelling(const void *left, const void *right)
{
    const HlPlace *a = left, *b = right;
    return a->dir == b->dir && a->file == b->file;
}

static void free_file(void *data)
{
    HlFile *file = data;
    g_clear_pointer(&file->candidates, g_ptr_array_unref);
    g_clear_pointer(&file->tried, g_ptr_array_unref);
    g_free(file);
}

static int longest_first(const void *a, const void *b)
{
    return HL_COMPARE(strlen(((const Map *)b)->from), strlen(((const Map *)a)->from));
}

HlResolver *hl_resolver_new(const char *const *roots, const char *const *maps)
{
    HlResolver *resolver = g_new0(HlResolver, 1);
    resolver->roots = g_ptr_array_new();
    for (; *roots; roots++)
        g_ptr_array_add(resolver->roots, (void *)(real_path(*roots) ?: hl_intern(*roots)));
    resolver->maps = g_array_new(false, false, sizeof(Map));
    for (; maps && *maps; maps++) {
        g_auto(GStrv) sides = g_strsplit(*maps, "=", 2);
        g_autofree char *to = g_canonicalize_filename(sides[1], NULL);
        const Map map = {hl_path_normalize(sides[0]), hl_intern(to)};
        g_array_append_val(resolver->maps, map);
    }
    g_array_sort(resolver->maps, longest_first);
    resolver->unit_files = g_hash_table_new(NULL, NULL);
    resolver->unit_dirs = g_hash_table_new(NULL, NULL);
    resolver->log_dirs = g_hash_table_new(NULL, NULL);
    resolver->by_spelling = g_hash_table_new_full(hash_spelling, same_spelling, g_free, NULL);
    resolver->files = g_hash_table_new_full(NULL, NULL, NULL, free_file);
    return resolver;
}

void hl_resolver_free(HlResolver *resolver)
{
    if (!resolver)
        return;
    g_ptr_array_unref(resolver->roots);
    g_array_unref(resolver->maps);
    g_hash_table_unref(resolver->unit_files);
    g_hash_table_unref(resolver->unit_dirs);
    g_hash_table_unref(resolver->log_dirs);
    g_hash_table_unref(resolver->by_spelling);
    g_hash_table_unref(resolver->files);
    hl_file_index_free(resolver->index);
    g_free(resolver);
}

void hl_resolver_add_unit(HlResolver *resolver, const HlPlace *source)
{
    if (source->dir)
        g_hash_table_add(resolver->unit_dirs, (void *)hl_path_normalize(source->dir));
    if (source->file)
        g_hash_table_add(resolver->unit_files, (void *)hl_path_join(source->dir, source->file));
}

void hl_resolver_add_log_dir(HlResolver *resolver, const char *dir)
{
    const char *real = real_path(dir);
    if (real)
        g_hash_table_add(resolver->log_dirs, (void *)real);
}

const char *hl_resolver_roots(const HlResolver *resolver)
{
    g_autoptr(GString) text = g_string_new(NULL);
    HL_EACH (const char, root, resolver->roots)
        g_string_append_printf(text, "%s%s", text->len ? ", " : "", root);
    return hl_intern(text->str);
}

void hl_resolver_each_file(HlResolver *resolver, void (*visit)(const char *local, void *data),
                           void *data)
{
    resolver->index = resolver->index ?: hl_file_index_new(resolver->roots, HL_MAX_INDEXED);
    const GPtrArray *files = hl_file_index_all(resolver->index);
    HL_EACH (const char, local, files)
        visit(local, data);
}

static void add_match(GPtrArray *matches, const char *path)
{
    if (path && !g_ptr_array_find(matches, path, NULL))
        g_ptr_array_add(matches, (void *)path);
}

static const char *find_mapped(const HlResolver *resolver, const char *path)
{
    for (guint i = 0; i < resolver->maps->len; i++) {
        const Map *map = &g_array_index(resolver->maps, Map, i);
        const char *rest = hl_path_under(path, map->from);
        const char *found = rest ? real_file(hl_path_join(map->to, rest)) : NULL;
        if (found)
            return found;
    }
    return NULL;
}

static void find_by_tail(const HlResolver *resolver, const char *path, GPtrArray *matches)
{
    for (const char *tail = path; tail && !matches->len; tail = strchr(tail, '/')) {
        tail += *tail == '/';
        HL_EACH (const char, root, resolver->roots)
            add_match(matches, real_file(hl_path_join(root, tail)));
    }
}

/* The full paths that a relative one may stand for: compiled files if any fit, else any. */
static GPtrArray *expand(const HlResolver *resolver, const char *path)
{
    GPtrArray *compiled = g_ptr_array_new(), *others = g_ptr_array_new();
    GHashTableIter dirs;
    g_hash_table_iter_init(&dirs, resolver->unit_dirs);
    for (void *dir; g_hash_table_iter_next(&dirs, &dir, NULL);) {
        const char *full = hl_path_join(dir, path);
        add_match(g_hash_table_contains(resolver->unit_files, full) ? compiled : others, full);
    }
    GPtrArray *chosen = compiled->len ? compiled : others;
    g_ptr_array_unref(chosen == compiled ? others : compiled);
    return chosen;
}

static const char *display_name(const HlResolver *resolver, const char *local)
{
    HL_EACH (const char, root, resolver->roots) {
        const char *relative = hl_path_under(local, root);
        if (relative && !(g_str_equal(root, "/") && hl_path_is_system(local)))
            return relative;
    }
    return local;
}

static const HlFile *file_for(HlResolver *resolver, const char *recorded, const GPtrArray *matches)
{
    const char *local = matches->len == 1 ? matches->pdata[0] : NULL;
    HlFile *file = g_hash_table_lookup(resolver->files, local ?: recorded);
    if (file)
        return file;
    file = g_new0(HlFile, 1);
    file->name = local ? display_name(resolver, local) : recorded;
    file->local = local;
    file->recorded = recorded;
    file->is_system = hl_path_is_system(file->name);
    if (!local) {
        file->tried = g_ptr_array_new();
        g_ptr_array_add(file->tried, (void *)recorded);
    }
    if (matches->len > 1) {
        file->candidates = g_ptr_array_new();
        HL_EACH (const char, match, matches)
            g_ptr_array_add(file->candidates, (void *)display_name(resolver, match));
        hl_sort(file->candidates, (GCompareFunc)g_strcmp0);
    }
    g_hash_table_insert(resolver->files, (void *)(local ?: recorded), file);
    return file;
}

static const HlFile *find(HlResolver *resolver, const HlPlace *place)
{
    const char *path = hl_path_join(place->dir, place->file);
    g_autoptr(GPtrArray) matches = g_ptr_array_new();
    add_match(matches, find_mapped(resolver, path) ?: real_file(path));
    if (!matches->len && !place->dir && !hl_path_is_absolute(path)) {
        g_autoptr(GPtrArray) expanded = expand(resolver, path);
        HL_EACH (const char, full, expanded)
            add_match(matches, find_mapped(resolver, full) ?: real_file(full));
        GHashTableIter dirs;
        g_hash_table_iter_init(&dirs, resolver->log_dirs);
        const bool placed = matches->len;
        for (void *dir; !placed && g_hash_table_iter_next(&dirs, &dir, NULL);)
            add_match(matches, real_file(hl_path_join(dir, path)));
        if (expanded->len == 1)
            path = expanded->pdata[0];
    }
    if (!matches->len)
        find_by_tail(resolver, path, matches);
    return file_for(resolver, path, matches);
}

const HlFile *hl_resolve(HlResolver *resolver, const HlPlace *place)
{
    if (!place->file)
        return NULL;
    const HlFile *file = g_hash_table_lookup(resolver->by_spelling, place);
    if (!file) {
        file = find(resolver, place);
        g_hash_table_insert(resolver->by_spelling, g_memdup2(place, sizeof *place), (void *)file);
    }
    return file;
}
