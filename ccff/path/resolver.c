/* Each recorded spelling is searched for on its own; then those that came upon one file settle
 * whose it is. */
#include "ccff/path/resolver.h"

#include "ccff/base/collections.h"
#include "ccff/path/disk.h"
#include "ccff/path/path.h"

/* One spelling of a file. */
typedef struct {
    HlPlace place;   /* first, as it is the key */
    const char *dir; /* the likeliest, where the place has a list */
    HlRecorded spelling;
    struct Namesakes *namesakes;
    unsigned witnesses;
    bool is_unit;
    bool is_late; /* it was not expected */
    HlSearch search;
    GPtrArray *twins; /* the Records from debug info that it stands for, if it leaves it to them */
    const HlFile *file;
} Record;

/* The Records with one base name. */
typedef struct Namesakes {
    GPtrArray *records;
    guint claimed; /* how many of them are in `claims` */
} Namesakes;

struct HlResolver {
    HlDisk disk;
    GPtrArray *unit_dirs, *log_dirs; /* each once */
    GHashTable *unit_dir_set;
    GHashTable *records;   /* a set, by place */
    GHashTable *namesakes; /* by folded base name */
    GHashTable *claims;    /* what a search came upon, to the Records of those searches */
    GHashTable *found;     /* a local path to its HlFile */
    GHashTable *missing;   /* a spelling's key to its HlFile */
};

static guint hash_place(const void *key)
{
    const HlPlace *place = key;
    return g_direct_hash(place->dir) * 31 + g_direct_hash(place->file);
}

static gboolean same_place(const void *left, const void *right)
{
    const HlPlace *a = left, *b = right;
    return a->dir == b->dir && a->file == b->file;
}

static void free_record(void *data)
{
    Record *record = data;
    g_clear_pointer(&record->search.matches, g_ptr_array_unref);
    g_clear_pointer(&record->search.tried, g_ptr_array_unref);
    g_clear_pointer(&record->twins, g_ptr_array_unref);
    g_free(record);
}

static void free_namesakes(void *data)
{
    g_ptr_array_unref(((Namesakes *)data)->records);
    g_free(data);
}

static void free_file(void *data)
{
    HlFile *file = data;
    g_clear_pointer(&file->candidates, g_ptr_array_unref);
    g_clear_pointer(&file->tried, g_ptr_array_unref);
    g_free(file);
}

HlResolver *hl_resolver_new(const char *const *roots, const char *const *maps)
{
    HlResolver *resolver = g_new0(HlResolver, 1);
    hl_disk_init(&resolver->disk, roots, maps);
    resolver->unit_dirs = g_ptr_array_new();
    resolver->log_dirs = g_ptr_array_new();
    resolver->unit_dir_set = g_hash_table_new(NULL, NULL);
    resolver->records = g_hash_table_new_full(hash_place, same_place, free_record, NULL);
    resolver->namesakes = g_hash_table_new_full(NULL, NULL, NULL, free_namesakes);
    resolver->claims = hl_multimap_new();
    resolver->found = g_hash_table_new_full(NULL, NULL, NULL, free_file);
    resolver->missing = g_hash_table_new_full(NULL, NULL, NULL, free_file);
    return resolver;
}

void hl_resolver_free(HlResolver *resolver)
{
    hl_disk_clear(&resolver->disk);
    g_ptr_array_unref(resolver->unit_dirs);
    g_ptr_array_unref(resolver->log_dirs);
    g_hash_table_unref(resolver->unit_dir_set);
    g_hash_table_unref(resolver->records);
    g_hash_table_unref(resolver->namesakes);
    g_hash_table_unref(resolver->claims);
    g_hash_table_unref(resolver->found);
    g_hash_table_unref(resolver->missing);
    g_free(resolver);
}

static Namesakes *namesakes_of(HlResolver *resolver, const char *path)
{
    g_autofree char *folded = hl_path_fold(hl_path_base(hl_path_tail(path)), true);
    const char *base = hl_intern(folded);
    return HL_TABLE_AT(resolver->namesakes, base,
                       g_memdup2(&(Namesakes){g_ptr_array_new(), 0}, sizeof(Namesakes)));
}

static Record *record_of(HlResolver *resolver, const HlPlace *place)
{
    Record *record = g_hash_table_lookup(resolver->records, place);
    if (record)
        return record;
    record = g_new0(Record, 1);
    record->place = *place;
    record->dir = hl_path_likeliest(place->dir);
    record->spelling = hl_recorded(record->dir, place->file);
    record->namesakes = namesakes_of(resolver, record->spelling.path);
    g_ptr_array_add(record->namesakes->records, record);
    g_hash_table_add(resolver->records, record);
    return record;
}

void hl_resolver_expect(HlResolver *resolver, const HlPlace *place, HlWitness witness)
{
    if (place->file)
        record_of(resolver, place)->witnesses |= witness;
}

void hl_resolver_add_unit(HlResolver *resolver, const HlPlace *source)
{
    if (source->dir && g_hash_table_add(resolver->unit_dir_set, (void *)source->dir))
        g_ptr_array_add(resolver->unit_dirs, (void *)source->dir);
    hl_resolver_expect(resolver, source, HL_WITNESS_DEBUG_INFO);
    if (source->file)
        record_of(resolver, source)->is_unit = true;
}

void hl_resolver_add_log_dir(HlResolver *resolver, const char *dir)
{
    const char *real = hl_disk_real_path(dir);
    if (real)
        hl_add_once(resolver->log_dirs, real);
}

const char *hl_resolver_roots(const HlResolver *resolver)
{
    return hl_list_some(resolver->disk.roots->pdata, resolver->disk.roots->len, UINT_MAX);
}

void hl_resolver_each_file(HlResolver *resolver, void (*visit)(const char *local, void *data),
                           void *data)
{
    const GPtrArray *files = hl_file_index_all(hl_disk_index(&resolver->disk));
    HL_EACH (const char, local, files)
        visit(local, data);
}

/* ---- One spelling on its own ---- */

static bool is_from_debug_info(const Record *record)
{
    return record->witnesses & HL_WITNESS_DEBUG_INFO;
}

static bool is_relative(const Record *record)
{
    return !hl_path_is_absolute(record->spelling.path);
}

static unsigned shared_tail(const Record *a, const Record *b)
{
    return hl_path_shared_tail(a->spelling.path, b->spelling.path,
                               a->spelling.caseless || b->spelling.caseless);
}

/* Whether `a` is relative and all of it is the end of `b`. */
static bool is_tail_of(const Record *a, const Record *b)
{
    return is_relative(a) && shared_tail(a, b) == hl_path_depth(a->spelling.path);
}

/* How well a path in feedback fits one in the debug info; 0 for not at all. */
typedef unsigned TwinFit(const Record *record, const Record *other);

static unsigned fit_in_its_directory(const Record *record, const Record *other)
{
    const HlRecorded there = hl_recorded(other->dir, record->spelling.path);
    const bool caseless = record->spelling.caseless || other->spelling.caseless;
    g_autofree char *mine = hl_path_fold(there.key, caseless);
    g_autofree char *theirs = hl_path_fold(other->spelling.key, caseless);
    return g_str_equal(mine, theirs) ? HL_FIT_EXACT : 0;
}

static unsigned fit_as_whole_tail(const Record *record, const Record *other)
{
    return is_tail_of(record, other) ? hl_path_depth(record->spelling.path) : 0;
}

static bool is_windows(const Record *record)
{
    const char *path = record->spelling.path;
    return (*path && path[1] == ':') || g_str_has_prefix(path, "//");
}

/* The last resort, which lets remarks meet their samples when the source is nowhere. */
static unsigned fit_from_elsewhere(const Record *record, const Record *other)
{
    const unsigned fit = shared_tail(record, other);
    if (hl_path_is_system(record->spelling.path) != hl_path_is_system(other->spelling.path))
        return 0;
    return fit > 1 || is_windows(record) != is_windows(other) || is_tail_of(other, record) ? fit
                                                                                           : 0;
}

static bool find_twins(Record *record, TwinFit *measure)
{
    if (is_from_debug_info(record))
        return false;
    g_autoptr(GPtrArray) twins = g_ptr_array_new();
    unsigned best = 1;
    HL_EACH (Record, other, record->namesakes->records) {
        const unsigned fit = is_from_debug_info(other) ? measure(record, other) : 0;
        if (fit > best)
            g_ptr_array_set_size(twins, 0);
        best = MAX(best, fit);
        if (fit == best)
            g_ptr_array_add(twins, other);
    }
    if (!twins->len)
        return false;
    record->twins = g_steal_pointer(&twins);
    record->search.fit = best;
    return true;
}

static bool search_dirs(HlSearch *search, const GPtrArray *dirs, const HlRecorded *relative)
{
    HL_EACH (const char, dir, dirs)
        hl_search_in(search, dir, relative->path, relative->caseless);
    return search->matches->len;
}

static bool search_unit_dirs(HlResolver *resolver, HlSearch *search, const char *file)
{
    HL_EACH (const char, dir, resolver->unit_dirs) {
        const HlRecorded there = hl_recorded(dir, file);
        const guint before = search->matches->len;
        hl_search_mapped(search, &resolver->disk, &there);
        if (search->matches->len == before)
            hl_search_recorded(search, dir, file);
    }
    return search->matches->len;
}

static bool search_relative(HlResolver *resolver, Record *record)
{
    HlSearch *search = &record->search;
    const HlRecorded *spelling = &record->spelling;
    if (record->dir) /* a prefix map made it relative, most often to the root */
        return find_twins(record, fit_in_its_directory) ||
               search_dirs(search, resolver->disk.roots, spelling) ||
               search_dirs(search, resolver->log_dirs, spelling) ||
               find_twins(record, fit_as_whole_tail);
    return find_twins(record, fit_in_its_directory) ||
           search_unit_dirs(resolver, search, spelling->path) ||
           search_dirs(search, resolver->log_dirs, spelling) ||
           find_twins(record, fit_as_whole_tail) ||
           search_dirs(search, resolver->disk.roots, spelling);
}

/* A directory taken from a log may be wrong, as when make runs jobs in parallel. Unless the tree
 * bears it out, the name alone counts for more. */
static void doubt_directory(HlResolver *resolver, Record *record)
{
    const char *file = record->place.file;
    if (!record->dir || is_from_debug_info(record))
        return;
    Record bare = {.place.file = file,
                   .spelling = hl_recorded(NULL, file),
                   .namesakes = record->namesakes,
                   .search = {.matches = g_ptr_array_new(), .tried = record->search.tried}};
    const unsigned depth = hl_path_depth(bare.spelling.path);
    if (is_relative(&bare) && record->search.fit <= depth && search_relative(resolver, &bare)) {
        g_ptr_array_set_size(record->search.matches, 0);
        g_ptr_array_extend(record->search.matches, bare.search.matches, NULL, NULL);
        record->search.fit = depth;
        record->twins = bare.twins;
    }
    g_ptr_array_unref(bare.search.matches);
}

static unsigned fit_as_same_path(const Record *record, const Record *other)
{
    return record->spelling.key == other->spelling.key ? HL_FIT_EXACT : 0;
}

/* Adds what a relative name stands for in one item of a list of directories. */
static void search_item(HlResolver *resolver, const char *item, const char *file, GPtrArray *found)
{
    g_autoptr(GPtrArray) matches = g_ptr_array_new(), tried = g_ptr_array_new();
    HlSearch search = {.matches = matches, .tried = tried};
    const HlRecorded bare = hl_recorded(NULL, file), there = hl_recorded(item, file);
    if (g_str_equal(item, HL_DIR_ANY)) {
        hl_search_tails(&search, &resolver->disk, &bare);
    } else if (!hl_path_is_absolute(there.full)) {
        search_dirs(&search, resolver->log_dirs, &there);
        search_dirs(&search, resolver->disk.roots, &there);
    } else if (!hl_search_mapped(&search, &resolver->disk, &there) &&
               !hl_search_recorded(&search, item, file) && !hl_disk_real_path(item) &&
               hl_search_tails(&search, &resolver->disk, &there) &&
               search.fit <= hl_path_depth(bare.path)) {
        /* The tree has moved, and only a root can be a directory that it does not bear out. */
        search = (HlSearch){.matches = matches, .tried = tried};
        g_ptr_array_set_size(matches, 0);
        search_dirs(&search, resolver->disk.roots, &bare);
    }
    HL_EACH (const char, match, matches)
        hl_add_once(found, match);
}

/* A log may show only later that jobs overlapped in a directory. The doubt then holds for all that
 * was said there of that name. */
static bool search_open_dirs(HlResolver *resolver, Record *record)
{
    const char *file = record->place.file;
    if (is_from_debug_info(record) || hl_path_is_absolute(hl_path_normalize(file)))
        return false;
    const char *list = record->place.dir;
    HL_EACH (const Record, other, record->namesakes->records)
        if (!hl_path_is_list(record->place.dir) && hl_path_is_list(other->place.dir) &&
            other->place.file == file && record->dir && other->dir == record->dir)
            list = hl_intern_printf("\n%s%s", list, other->place.dir);
    g_auto(GStrv) items = g_strsplit(hl_path_is_list(list) ? list : "", "\n", -1);
    for (char **item = items; *item; item++)
        if (**item)
            search_item(resolver, *item, file, record->search.matches);
    if (!record->search.matches->len)
        return false;
    /* On a moved tree, one match in the likeliest directory is left to the usual search, which
     * weighs it against rivals. */
    if (record->search.matches->len == 1 && record->dir && !hl_disk_real_path(record->dir)) {
        g_ptr_array_set_size(record->search.matches, 0);
        return false;
    }
    record->search.fit = HL_FIT_EXACT;
    if (record->search.matches->len > 1)
        record->spelling = hl_recorded(NULL, file);
    return true;
}

static void look_for(HlResolver *resolver, Record *record)
{
    HlSearch *search = &record->search;
    if (search->matches)
        return;
    *search = (HlSearch){.matches = g_ptr_array_new(), .tried = g_ptr_array_new()};
    if (*record->place.file == '<' || /* "<built-in>", "<stdin>" */
        search_open_dirs(resolver, record) ||
        hl_search_mapped(search, &resolver->disk, &record->spelling) ||
        hl_search_recorded(search, record->dir, record->place.file) ||
        (is_relative(record) ? search_relative(resolver, record)
                             : find_twins(record, fit_as_same_path)))
        return;
    hl_search_tails(search, &resolver->disk, &record->spelling);
    doubt_directory(resolver, record);
    if (!search->matches->len && !record->twins)
        find_twins(record, fit_from_elsewhere);
}

/* ---- Spellings against each other ---- */

/* The one file that its search came upon, as a local path or else a key; NULL if there is none. */
static const char *target_of(HlResolver *resolver, Record *record)
{
    look_for(resolver, record);
    if (!record->twins)
        return record->search.matches->len == 1 ? record->search.matches->pdata[0] : NULL;
    const char *target = NULL;
    HL_EACH (Record, twin, record->twins) {
        const char *theirs = target_of(resolver, twin) ?: twin->spelling.key;
        if (target && target != theirs)
            return NULL;
        target = theirs;
    }
    return target;
}

static void stake_claims(HlResolver *resolver, Namesakes *namesakes)
{
    for (; namesakes->claimed < namesakes->records->len; namesakes->claimed++) {
        Record *record = namesakes->records->pdata[namesakes->claimed];
        const char *target = target_of(resolver, record);
        if (target)
            g_ptr_array_add(hl_multimap_at(resolver->claims, target), record);
    }
}

static bool lies_in_directory_of(const Record *record, const Record *other)
{
    const char *dir = other->dir ? hl_path_normalize(other->dir) : "";
    return hl_path_is_absolute(dir) && hl_path_under(record->spelling.path, dir);
}

static bool stands_for(const Record *record, const Record *other)
{
    return record->twins && g_ptr_array_find(record->twins, other, NULL);
}

/* Whether the evidence is that `a` is another file than `b`. */
static bool is_another_file(const Record *a, const Record *b)
{
    if (a->spelling.key == b->spelling.key || stands_for(a, b) || stands_for(b, a))
        return false;
    if (a->is_unit && b->is_unit && a->place.dir == b->place.dir)
        return true;
    if (is_tail_of(a, b) || is_tail_of(b, a))
        return false;
    if (is_relative(a) || is_relative(b))
        return (a->witnesses & b->witnesses) || (is_relative(a) && a->search.fit == 1);
    if (is_windows(a) != is_windows(b))
        return false;
    return (a->witnesses & b->witnesses) || lies_in_directory_of(a, b);
}

/* A claim made through a twin is no better than the twin's own. */
static unsigned strength(const Record *record)
{
    const Record *twin = record->twins ? record->twins->pdata[0] : record;
    return twin->search.fit ? MIN(record->search.fit, twin->search.fit) : record->search.fit;
}

static bool outranks(const Record *a, const Record *b)
{
    if (!b)
        return true;
    return (HL_COMPARE(strength(a), strength(b)) ?: strcmp(b->spelling.key, a->spelling.key)) > 0;
}

/* The best claim of another file that is as good as this one's, or was granted already. */
static const Record *rival_of(HlResolver *resolver, Record *record)
{
    const char *target = target_of(resolver, record);
    if (!target || record->search.fit == HL_FIT_EXACT)
        return NULL;
    stake_claims(resolver, record->namesakes);
    const GPtrArray *claims = g_hash_table_lookup(resolver->claims, target);
    const Record *rival = NULL;
    HL_EACH (const Record, other, claims) {
        const bool granted = record->is_late && other->file && other->file->local;
        if ((granted || strength(other) >= strength(record)) && outranks(other, rival) &&
            is_another_file(record, other))
            rival = other;
    }
    return rival;
}

static HlFile *new_file(GHashTable *files, const char *key, const char *name, const Record *record)
{
    HlFile *file = g_new0(HlFile, 1);
    file->name = name;
    file->recorded = record->spelling.path;
    file->is_system = hl_path_is_system(name);
    file->is_library = file->is_system || hl_path_is_template_library(name);
    return hl_table_add(files, key, file);
}

static const HlFile *found_file(HlResolver *resolver, const Record *record, const char *local)
{
    HlFile *file =
        g_hash_table_lookup(resolver->found, local)
            ?: new_file(resolver->found, local, hl_disk_name(&resolver->disk, local), record);
    file->local = local;
    return file;
}

static const HlFile *settle(HlResolver *resolver, Record *record);

static GPtrArray *candidates_of(HlResolver *resolver, const Record *record)
{
    GPtrArray *names = g_ptr_array_new();
    HL_EACH (const char, match, record->search.matches)
        g_ptr_array_add(names, (void *)hl_disk_name(&resolver->disk, match));
    for (guint i = 0; record->twins && i < record->twins->len; i++)
        hl_add_once(names, settle(resolver, record->twins->pdata[i])->name);
    hl_sort(names, (GCompareFunc)g_strcmp0);
    return names;
}

static const HlFile *missing_file(HlResolver *resolver, const Record *record, const Record *rival)
{
    const HlRecorded *spelling = &record->spelling;
    const bool is_pseudo = *record->place.file == '<';
    const char *key = is_pseudo ? record->place.file : spelling->key;
    HlFile *file = g_hash_table_lookup(resolver->missing, key);
    if (file)
        return file;
    file = new_file(resolver->missing, key, is_pseudo ? key : spelling->path, record);
    file->tried = g_ptr_array_ref(record->search.tried);
    file->rival = rival ? rival->spelling.path : NULL;
    if (rival ? strength(rival) == strength(record) : record->twins || record->search.matches->len)
        file->candidates = candidates_of(resolver, record);
    return file;
}

/* The file of all its twins, or NULL if they differ. */
static const HlFile *shared_file(HlResolver *resolver, const GPtrArray *twins)
{
    const HlFile *file = settle(resolver, twins->pdata[0]);
    HL_EACH (Record, twin, twins)
        if (settle(resolver, twin) != file)
            return NULL;
    return file;
}

static const HlFile *settle(HlResolver *resolver, Record *record)
{
    if (record->file)
        return record->file;
    const char *target = target_of(resolver, record);
    const Record *rival = rival_of(resolver, record);
    const HlFile *file = NULL;
    if (!rival && record->twins)
        file = shared_file(resolver, record->twins);
    else if (!rival && target)
        file = found_file(resolver, record, target);
    record->file = file ?: missing_file(resolver, record, rival);
    return record->file;
}

const HlFile *hl_resolve(HlResolver *resolver, const HlPlace *place)
{
    if (!place->file)
        return NULL;
    Record *record = record_of(resolver, place);
    record->is_late |= !record->witnesses;
    if (!record->witnesses)
        record->witnesses = g_hash_table_contains(resolver->unit_dir_set, place->dir)
                                ? HL_WITNESS_DEBUG_INFO
                                : HL_WITNESS_FEEDBACK;
    return settle(resolver, record);
}
