/* A command is a file PLACE/ab/KEY.DIRECTORY with one block in it, where "ab" starts the key and
 * DIRECTORY is a hash. Files are only ever replaced whole, so parallel builds need no lock. */
#include "ccff/embed/command_store.h"

#include <glib/gstdio.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "ccff/base/files.h"
#include "ccff/base/limits.h"
#include "ccff/embed/container.h"
#include "ccff/path/path.h"

enum {
    PLACES = 2,
    /* A command whose product is gone stays this long, if it is among the newest of its folder. */
    SPARE_SECONDS = 30 * 24 * 60 * 60,
    SPARE_PER_FOLDER = 64,
    WRITING_SECONDS = 60, /* a product gets its section just after its command is kept */
};

/* ---- Places ---- */

/* Not the cache directory, which CI services upload. A home that is missing or another user's, as
 * under sudo, is left alone. */
static const char *state_place(void)
{
    const char *state = g_getenv("XDG_STATE_HOME"), *home = g_get_home_dir();
    struct stat status;
    if (state && *state == '/')
        return hl_intern_printf("%s/hotloop/commands", state);
    return *home == '/' && !stat(home, &status) && status.st_uid == geteuid()
               ? hl_intern_printf("%s/.local/state/hotloop/commands", home)
               : NULL;
}

static const char *place(unsigned choice)
{
    return choice ? hl_intern_printf("%s/hotloop-commands-%u", g_get_tmp_dir(), geteuid())
                  : state_place();
}

/* `try` runs what it finds there, so no one else may have had a hand in it. */
static bool is_private(const char *directory)
{
    struct stat status;
    return directory && !lstat(directory, &status) && S_ISDIR(status.st_mode) &&
           status.st_uid == geteuid() && !(status.st_mode & (S_IRWXG | S_IRWXO));
}

static const char *folder_of(const char *place, const char *key)
{
    return hl_intern_printf("%s/%.2s", place, key);
}

/* ---- Reading ---- */

typedef struct {
    const char *path;
    struct timespec written;
} Entry;

static int newest_first(const void *left, const void *right)
{
    const Entry *a = left, *b = right;
    return HL_COMPARE(b->written.tv_sec, a->written.tv_sec)
               ?: HL_COMPARE(b->written.tv_nsec, a->written.tv_nsec) ?: strcmp(a->path, b->path);
}

static void list_entries(const char *folder, const char *prefix, GArray *entries)
{
    g_autoptr(GDir) dir = g_dir_open(folder, 0, NULL);
    for (const char *name; dir && (name = g_dir_read_name(dir));) {
        if (!g_str_has_prefix(name, prefix))
            continue;
        const char *path = hl_intern_printf("%s/%s", folder, name);
        struct stat status;
        if (!stat(path, &status))
            g_array_append_vals(entries, &(Entry){path, status.st_mtim}, 1);
    }
    g_array_sort(entries, newest_first);
}

/* NULL if it is damaged. */
static HlBuild *read_entry(const Entry *entry)
{
    GString *text = hl_whole_file(entry->path, HL_MAX_SOURCE, "a command", NULL);
    if (!text)
        return NULL;
    g_autoptr(GBytes) bytes = g_string_free_to_bytes(text);
    g_autoptr(HlProblems) ignored = hl_problems_new();
    g_autoptr(HlBuild) whole = hl_section_unpack(&(HlPacked){entry->path, "", bytes}, ignored);
    return whole && whole->command->len ? g_steal_pointer(&whole) : NULL;
}

GPtrArray *hl_command_store_find(const char *key)
{
    GPtrArray *found = g_ptr_array_new_with_free_func((GDestroyNotify)hl_build_free);
    if (!key || strlen(key) != HL_KEY_DIGITS || key[strspn(key, "0123456789abcdef")])
        return found;
    g_autoptr(GArray) entries = g_array_new(false, false, sizeof(Entry));
    for (unsigned i = 0; i < PLACES; i++)
        if (is_private(place(i)))
            list_entries(folder_of(place(i), key), key, entries);
    for (guint i = 0; i < entries->len; i++) {
        HlBuild *whole = read_entry(&g_array_index(entries, Entry, i));
        if (whole)
            g_ptr_array_add(found, whole);
    }
    return found;
}

/* ---- Keeping ---- */

static bool product_stands(const Entry *entry)
{
    g_autoptr(HlBuild) whole = read_entry(entry);
    struct stat product;
    return whole && whole->output &&
           !stat(hl_path_join(whole->source.dir, whole->output), &product) &&
           product.st_mtime <= entry->written.tv_sec + WRITING_SECONDS;
}

static void prune(const char *folder)
{
    g_autoptr(GArray) entries = g_array_new(false, false, sizeof(Entry));
    list_entries(folder, "", entries);
    const time_t now = time(NULL);
    HL_EACH_IN (const Entry, entry, entries)
        if ((entry_at >= SPARE_PER_FOLDER || now - entry->written.tv_sec > SPARE_SECONDS) &&
            !product_stands(entry))
            g_unlink(entry->path);
}

static bool keep_in(const char *place, const char *key, const char *dir, const GPtrArray *pieces)
{
    if (!place || g_mkdir_with_parents(place, S_IRWXU) || !is_private(place))
        return false;
    const char *folder = folder_of(place, key);
    g_autofree char *where = g_compute_checksum_for_string(G_CHECKSUM_SHA256, dir ?: "", -1);
    g_mkdir(folder, S_IRWXU);
    prune(folder);
    return hl_replace_file(hl_intern_printf("%s/%s.%.16s", folder, key, where), pieces, false,
                           NULL);
}

/* A build with nowhere to write stays quiet, since configure scripts take any output for a failure.
 * `try` says what it lacks. */
static void keep(const char *key, HlBuild *whole)
{
    g_autoptr(GPtrArray) pieces = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    g_ptr_array_add(pieces, hl_section_pack(whole));
    const mode_t mask = umask(S_IRWXG | S_IRWXO);
    for (unsigned i = 0; i < PLACES && !keep_in(place(i), key, whole->source.dir, pieces); i++)
        continue;
    umask(mask);
}

GBytes *hl_command_store_pack(HlBuild *build, const HlBuild *whole, const char *digest)
{
    const HlBuild *from = whole ?: build;
    g_autoptr(HlBuild) kept = hl_build_new();
    kept->source.dir = from->source.dir;
    kept->output = from->output;
    g_ptr_array_extend(kept->command, from->command, NULL, NULL);
    const bool was_whole = !build->is_partial;
    hl_build_withhold(build);
    if (whole || (was_whole && build->is_partial)) {
        build->key = hl_command_key(build, digest);
        keep(build->key, kept);
    }
    return hl_section_pack(build);
}

void hl_command_store_rekey(HlBuild *build, const char *digest)
{
    if (!build->key)
        return;
    g_autoptr(GPtrArray) kept = hl_command_store_find(build->key);
    build->key = hl_command_key(build, digest);
    for (guint i = kept->len; i-- > 0;)
        keep(build->key, kept->pdata[i]);
}
