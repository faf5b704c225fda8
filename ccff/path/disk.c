#include "ccff/path/disk.h"

#include "ccff/base/collections.h"
#include "ccff/base/limits.h"
#include "ccff/base/pattern.h"
#include "ccff/path/path.h"

/* With fewer shared parts, as in "sys/types.h", a system header and a user's are not one file. */
#define SYSTEM_FIT 3

typedef struct {
    HlRecorded from;
    const char *to;
} Map;

const char *hl_disk_real_path(const char *path)
{
    g_autofree char *real = realpath(path, NULL);
    return hl_intern(real);
}

static const char *real_file(const char *path)
{
    /* These mean something else in each process. */
    static HlPattern own = {.source = "^/+(?:proc/|dev/(?:fd/|std))"};
    if (*path != '/' || hl_match_string(&own, path, NULL))
        return NULL;
    return g_file_test(path, G_FILE_TEST_IS_REGULAR) ? hl_disk_real_path(path) : NULL;
}

static int longest_first(const void *a, const void *b)
{
    return HL_COMPARE(strlen(((const Map *)b)->from.key), strlen(((const Map *)a)->from.key));
}

void hl_disk_init(HlDisk *disk, const char *const *roots, const char *const *maps)
{
    *disk = (HlDisk){.roots = g_ptr_array_new(), .maps = g_array_new(false, false, sizeof(Map))};
    for (; *roots; roots++)
        g_ptr_array_add(disk->roots, (void *)(hl_disk_real_path(*roots) ?: hl_intern(*roots)));
    for (; maps && *maps; maps++) {
        g_auto(GStrv) sides = g_strsplit(*maps, "=", 2);
        g_autofree char *to = g_canonicalize_filename(sides[1], NULL);
        const Map map = {hl_recorded(NULL, sides[0]), hl_intern(to)};
        g_array_append_val(disk->maps, map);
    }
    g_array_sort(disk->maps, longest_first);
}

void hl_disk_clear(HlDisk *disk)
{
    g_ptr_array_unref(disk->roots);
    g_array_unref(disk->maps);
    hl_file_index_free(disk->index);
}

HlFileIndex *hl_disk_index(HlDisk *disk)
{
    if (!disk->index)
        disk->index = hl_file_index_new(disk->roots, HL_MAX_INDEXED);
    return disk->index;
}

const char *hl_disk_name(const HlDisk *disk, const char *local)
{
    HL_EACH (const char, root, disk->roots) {
        const char *relative = hl_path_under(local, root);
        if (relative && !(hl_path_is_system(local) && g_str_equal(root, "/")))
            return relative;
    }
    return local;
}

static void offer(HlSearch *search, const char *path, unsigned fit)
{
    const char *real = fit >= search->fit ? real_file(path) : NULL;
    if (!real)
        return;
    if (fit > search->fit)
        g_ptr_array_set_size(search->matches, 0);
    search->fit = fit;
    hl_add_once(search->matches, real);
}

/* Follows `parts` down from `dir`, through any entry that is spelled nearly so. */
static void descend(HlSearch *search, const char *dir, char *const *parts, bool caseless)
{
    if (!*parts) {
        offer(search, dir, HL_FIT_EXACT);
        return;
    }
    g_autofree char *exact = g_build_filename(dir, *parts, NULL);
    if (g_file_test(exact, G_FILE_TEST_EXISTS)) {
        descend(search, exact, parts + 1, caseless);
        return;
    }
    g_autofree char *wanted = hl_path_fold(*parts, caseless);
    g_autoptr(GDir) entries = g_dir_open(dir, 0, NULL);
    for (const char *name; entries && (name = g_dir_read_name(entries));) {
        g_autofree char *folded = hl_path_fold(name, caseless);
        if (g_str_equal(folded, wanted)) {
            g_autofree char *near = g_build_filename(dir, name, NULL);
            descend(search, near, parts + 1, caseless);
        }
    }
}

bool hl_search_in(HlSearch *search, const char *dir, const char *relative, bool caseless)
{
    /* The system takes ".." from where a link leads, while the tool that wrote the path may have
     * taken it from the link's name. */
    g_autofree char *unfolded = g_build_filename(dir, relative, NULL);
    const char *folded = hl_path_join(dir, relative);
    const char *real = real_file(unfolded) ?: real_file(folded);
    hl_add_once(search->tried, folded);
    if (real) {
        offer(search, real, HL_FIT_EXACT);
    } else if (*dir == '/' && strlen(relative) < PATH_MAX &&
               (caseless || !g_str_is_ascii(relative))) {
        g_auto(GStrv) parts = g_strsplit(relative, "/", -1);
        descend(search, dir, parts, caseless);
    }
    return search->matches->len;
}

bool hl_search_mapped(HlSearch *search, const HlDisk *disk, const HlRecorded *spelling)
{
    HL_EACH_IN (const Map, map, disk->maps) {
        const char *rest = hl_recorded_under(spelling, &map->from);
        if (rest && hl_search_in(search, map->to, rest, spelling->caseless || map->from.caseless))
            break;
    }
    return search->matches->len;
}

bool hl_search_recorded(HlSearch *search, const char *dir, const char *file)
{
    const HlRecorded spelling = hl_recorded(dir, file);
    if (!hl_path_is_absolute(spelling.full))
        return search->matches->len;
    g_autofree char *unfolded = g_build_filename(dir && *file != '/' ? dir : "", file, NULL);
    hl_add_once(search->tried, spelling.full);
    offer(search, real_file(unfolded) ?: spelling.full, HL_FIT_EXACT);
    if (!search->matches->len && g_ascii_isalpha(*spelling.key) && spelling.key[1] == ':') {
        const char drive[] = {*spelling.key, ':', '/', '\0'};
        const HlRecorded top = hl_recorded(NULL, drive);
        const char *rest = hl_recorded_under(&spelling, &top);
        const char *mount = hl_intern_printf("/mnt/%c", *drive); /* where WSL has the drive */
        if (rest && g_file_test(mount, G_FILE_TEST_IS_DIR))
            hl_search_in(search, mount, rest, true);
    }
    return search->matches->len;
}

/* How many parts a local path shares with a spelling; 0 if that is no evidence. */
static unsigned tail_fit(const HlDisk *disk, const HlRecorded *spelling, const char *local)
{
    const unsigned fit = hl_path_shared_tail(spelling->path, local, spelling->caseless);
    if (!fit || fit >= SYSTEM_FIT)
        return fit;
    /* Only the part under the root counts, as a project may itself lie in such a place. */
    g_autofree char *inside = g_strconcat("./", hl_disk_name(disk, local), NULL);
    return hl_path_is_system(spelling->path) || hl_path_is_system(inside) ? 0 : fit;
}

/* The longest ending that any file has decides, so the many with shorter ones are never looked at.
 */
static void search_index(HlSearch *search, HlDisk *disk, const HlRecorded *spelling)
{
    g_autoptr(GPtrArray) endings = hl_file_index_endings(disk->index, hl_path_tail(spelling->path));
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    for (unsigned parts = endings->len; parts && !search->matches->len; parts--) {
        const GPtrArray *files = endings->pdata[parts - 1];
        HL_EACH (const char, local, files) {
            if (tail_fit(disk, spelling, local) < parts)
                continue;
            const char *real =
                hl_file_index_is_link(disk->index, local) ? real_file(local) : hl_intern(local);
            if (real && g_hash_table_add(seen, (void *)real)) {
                g_ptr_array_add(search->matches, (void *)real);
                search->fit = parts;
            }
        }
    }
}

bool hl_search_tails(HlSearch *search, HlDisk *disk, const HlRecorded *spelling)
{
    const char *tail = hl_path_tail(spelling->path), *base = hl_path_base(tail);
    if (strlen(tail) >= PATH_MAX)
        return search->matches->len;
    /* A part of an index could show one of two equal matches. */
    const bool whole = hl_file_index_is_whole(hl_disk_index(disk));
    if (whole)
        search_index(search, disk, spelling);
    HL_EACH (const char, root, disk->roots) {
        /* Each tail straight under the root, which also reaches into linked directories. */
        for (const char *at = tail; at; at = strchr(at + 1, '/')) {
            g_autofree char *path = g_build_filename(root, at, NULL);
            const unsigned fit =
                g_file_test(path, G_FILE_TEST_IS_REGULAR) ? tail_fit(disk, spelling, path) : 0;
            if (fit)
                offer(search, path, fit);
            if (!*at)
                break;
        }
        hl_add_once(search->tried, whole ? hl_intern_printf("every %s under %s", base, root)
                                         : hl_intern_printf("its tails in %s (too large to search: "
                                                            "over %d entries)",
                                                            root, HL_MAX_INDEXED));
    }
    return search->matches->len;
}
