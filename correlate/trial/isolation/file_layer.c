#include "correlate/trial/isolation/file_layer.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    MOST_LINKS = 40, /* as in the kernel */
    COPY_BYTES = 1 << 30,
};

/* Whatever else is in the scratch directory only holds a place, and the original counts. */
typedef enum {
    STATE_ORIGINAL,
    STATE_MERGED, /* a directory, of which some entries are owned */
    STATE_LISTED, /* the same, and its other entries have placeholders */
    STATE_OWNED,  /* the layer alone says whether it exists, and what is in it */
} State;

struct HlFileLayer {
    char *dir;
    GHashTable *states; /* by path */
    GPtrArray *owned;   /* paths, in order */
    GHashTable *substitutes;
    bool used_substitute;
    int shortage;
};

HlFileLayer *hl_file_layer_new(const char *dir)
{
    HlFileLayer *layer = g_new0(HlFileLayer, 1);
    layer->dir = g_strdup(dir);
    layer->states = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    layer->owned = g_ptr_array_new_with_free_func(g_free);
    layer->substitutes = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    layer->shortage = mkdir(dir, S_IRWXU) ? errno : 0;
    return layer;
}

/* The entries of `actual`, sorted, as paths under `path`. */
static GPtrArray *entries_of(const char *actual, const char *path)
{
    GPtrArray *entries = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GDir) dir = g_dir_open(actual, 0, NULL);
    for (const char *name; dir && (name = g_dir_read_name(dir));)
        g_ptr_array_add(entries, g_build_filename(path, name, NULL));
    hl_sort(entries, (GCompareFunc)g_strcmp0);
    return entries;
}

static void remove_tree(const char *path)
{
    struct stat status;
    if (!lstat(path, &status) && S_ISDIR(status.st_mode)) {
        chmod(path, S_IRWXU);
        g_autoptr(GPtrArray) entries = entries_of(path, path);
        HL_EACH (const char, entry, entries)
            remove_tree(entry);
    }
    remove(path);
}

void hl_file_layer_free(HlFileLayer *layer)
{
    remove_tree(layer->dir);
    g_hash_table_unref(layer->states);
    g_ptr_array_unref(layer->owned);
    g_hash_table_unref(layer->substitutes);
    g_free(layer->dir);
    g_free(layer);
}

static bool is_within(const char *path, const char *dir)
{
    return g_str_has_prefix(path, dir) && (path[strlen(dir)] == '/' || !path[strlen(dir)]);
}

const char *hl_file_layer_apparent(const HlFileLayer *layer, const char *actual)
{
    if (!is_within(actual, layer->dir))
        return actual;
    return actual[strlen(layer->dir)] ? actual + strlen(layer->dir) : "/";
}

static char *copy_path(const HlFileLayer *layer, const char *path)
{
    return g_strconcat(layer->dir, path, NULL);
}

static State state_of(const HlFileLayer *layer, const char *path)
{
    return GPOINTER_TO_UINT(g_hash_table_lookup(layer->states, path));
}

static void set_state(HlFileLayer *layer, const char *path, State state)
{
    g_hash_table_insert(layer->states, g_strdup(path), GUINT_TO_POINTER(state));
}

static bool is_owned(const HlFileLayer *layer, const char *path)
{
    g_autofree char *part = g_strdup(path);
    for (char *slash; state_of(layer, part) != STATE_OWNED; *slash = '\0')
        if (!(slash = strrchr(part, '/')))
            return false;
    return true;
}

static char *locate(const HlFileLayer *layer, const char *path)
{
    return is_owned(layer, path) ? copy_path(layer, path) : g_strdup(path);
}

static int merge(HlFileLayer *layer, const char *dir)
{
    if (state_of(layer, dir))
        return 0;
    g_autofree char *copy = copy_path(layer, dir);
    struct stat status;
    if (stat(dir, &status) || g_mkdir_with_parents(copy, S_IRWXU) ||
        chmod(copy, status.st_mode | S_IRWXU))
        return errno;
    set_state(layer, dir, STATE_MERGED);
    return 0;
}

/* `from` is NULL for an empty file. */
static int copy_file(const char *from, const char *to, mode_t mode)
{
    const int in = open(from ?: "/dev/null", O_RDONLY | O_CLOEXEC);
    const int out = in < 0 ? -1 : open(to, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRWXU);
    ssize_t sent = out < 0 ? -1 : from != NULL;
    while (sent > 0)
        sent = sendfile(out, in, NULL, COPY_BYTES);
    const int failure = sent || fchmod(out, mode & ACCESSPERMS) ? errno : 0;
    if (in >= 0)
        close(in);
    if (out >= 0)
        close(out);
    return failure;
}

static int own(HlFileLayer *layer, const char *path, bool with_data);

static int copy_entry(HlFileLayer *layer, const char *path, const char *copy,
                      const struct stat *status, bool with_data)
{
    if (S_ISDIR(status->st_mode)) {
        g_autoptr(GPtrArray) entries = entries_of(path, path);
        int failure = merge(layer, path);
        HL_EACH (const char, entry, entries)
            failure = failure ?: own(layer, entry, with_data);
        return failure;
    }
    unlink(copy); /* a placeholder */
    if (S_ISLNK(status->st_mode)) {
        g_autofree char *target = g_file_read_link(path, NULL);
        return !target || symlink(target, copy) ? errno : 0;
    }
    if (S_ISFIFO(status->st_mode))
        return mkfifo(copy, status->st_mode) ? errno : 0;
    return copy_file(with_data && S_ISREG(status->st_mode) ? path : NULL, copy, status->st_mode);
}

static int own(HlFileLayer *layer, const char *path, bool with_data)
{
    if (is_owned(layer, path))
        return 0;
    g_autofree char *parent = g_path_get_dirname(path), *copy = copy_path(layer, path);
    struct stat status;
    int failure = merge(layer, parent);
    if (!failure && !lstat(path, &status)) {
        failure = copy_entry(layer, path, copy, &status, with_data);
        utimensat(AT_FDCWD, copy, (struct timespec[]){status.st_atim, status.st_mtim},
                  AT_SYMLINK_NOFOLLOW);
    }
    if (failure)
        return failure;
    set_state(layer, path, STATE_OWNED);
    g_ptr_array_add(layer->owned, g_strdup(path));
    return 0;
}

/* Only their names and types are ever seen, when the directory is read. */
static int add_placeholders(HlFileLayer *layer, const char *dir)
{
    g_autoptr(GPtrArray) entries = entries_of(dir, dir);
    HL_EACH (const char, entry, entries) {
        g_autofree char *copy = copy_path(layer, entry);
        struct stat status;
        if (state_of(layer, entry) || lstat(entry, &status))
            continue;
        const int failure = S_ISDIR(status.st_mode)
                                ? (mkdir(copy, S_IRWXU) ? errno : 0)
                                : copy_entry(layer, entry, copy, &status, false);
        if (failure && failure != EEXIST)
            return failure;
    }
    set_state(layer, dir, STATE_LISTED);
    return 0;
}

/* A path without links, as the layer has them. */
typedef struct {
    GString *path;
    mode_t mode;  /* 0 if nothing is there */
    bool crossed; /* the kernel, which does not know the layer, would go another way */
} Place;

/* NULL for a link of /proc that leads to no path, as that of a pipe does. */
static char *link_target(const char *actual, pid_t thread)
{
    if (g_str_equal(actual, "/proc/self") || g_str_equal(actual, "/proc/thread-self"))
        return g_strdup_printf("%d", thread);
    g_autofree char *target = g_file_read_link(actual, NULL);
    struct stat status;
    if (target && is_within(actual, "/proc") && strpbrk(target, ":(") &&
        (*target != '/' || lstat(target, &status)))
        return NULL;
    return g_steal_pointer(&target);
}

static int walk(const HlFileLayer *layer, pid_t thread, const char *path, bool follow, Place *place,
                unsigned *links)
{
    if (*path == '/') {
        place->crossed |= is_within(path, layer->dir);
        path = hl_file_layer_apparent(layer, path);
        g_string_truncate(place->path, 0);
    }
    place->mode = S_IFDIR;
    g_auto(GStrv) names = g_strsplit(path, "/", -1);
    for (char **name = names; *name; name++) {
        if (!S_ISDIR(place->mode) && (**name || place->mode))
            return place->mode ? ENOTDIR : ENOENT;
        const size_t parent = place->path->len;
        if (g_str_equal(*name, "..") && parent)
            g_string_truncate(place->path,
                              (size_t)(strrchr(place->path->str, '/') - place->path->str));
        if (!**name || g_str_equal(*name, ".") || g_str_equal(*name, ".."))
            continue;
        g_string_append_printf(place->path, "/%s", *name);
        g_autofree char *actual = locate(layer, place->path->str);
        place->crossed |= !g_str_equal(actual, place->path->str);
        struct stat status = {0};
        if (lstat(actual, &status) && errno != ENOENT)
            return errno;
        place->mode = status.st_mode;
        g_autofree char *target =
            S_ISLNK(place->mode) && (follow || name[1]) ? link_target(actual, thread) : NULL;
        if (!target)
            continue;
        g_string_truncate(place->path, parent);
        const int failure =
            ++*links > MOST_LINKS ? ELOOP : walk(layer, thread, target, true, place, links);
        if (failure)
            return failure;
    }
    return 0;
}

static int check_writable(const char *path)
{
    return faccessat(AT_FDCWD, path, W_OK, 0) ? errno : 0;
}

/* The layer allows only what the original would. */
static int own_entry(HlFileLayer *layer, const char *path, bool with_data)
{
    g_autofree char *parent = g_path_get_dirname(path);
    return check_writable(parent) ?: own(layer, path, with_data);
}

static bool keeps_entries(const HlFileLayer *layer, const char *dir)
{
    g_autofree char *copy = copy_path(layer, dir);
    g_autoptr(GPtrArray) originals = entries_of(dir, dir), copies = entries_of(copy, dir);
    HL_EACH (const char, entry, originals)
        if (!is_owned(layer, entry))
            return true;
    return copies->len;
}

/* For a path that is not owned yet. */
static int prepare_change(HlFileLayer *layer, const char *path, mode_t mode, HlFileAccess access)
{
    switch (access) {
    case HL_ACCESS_WRITE:
    case HL_ACCESS_UPDATE:
    case HL_ACCESS_OVERWRITE:
        if (!mode)
            return access == HL_ACCESS_WRITE ? ENOENT : own_entry(layer, path, false);
        if (S_ISREG(mode))
            return check_writable(path) ?: own(layer, path, access != HL_ACCESS_OVERWRITE);
        return S_ISDIR(mode) ? EISDIR : S_ISLNK(mode) ? ELOOP : EACCES;
    case HL_ACCESS_ATTRIBUTES:
        if (S_ISDIR(mode))
            return merge(layer, path);
        return !mode ? ENOENT : S_ISCHR(mode) || S_ISBLK(mode) ? EPERM : own(layer, path, true);
    case HL_ACCESS_CREATE:
        return mode ? EEXIST : own_entry(layer, path, false);
    case HL_ACCESS_RMDIR:
        if (!S_ISDIR(mode))
            return mode ? ENOTDIR : ENOENT;
        return keeps_entries(layer, path) ? ENOTEMPTY : own_entry(layer, path, false);
    case HL_ACCESS_UNLINK:
        return !mode ? ENOENT : S_ISDIR(mode) ? EISDIR : own_entry(layer, path, false);
    case HL_ACCESS_REPLACE:
        return S_ISDIR(mode) && keeps_entries(layer, path) ? ENOTEMPTY
                                                           : own_entry(layer, path, true);
    default:
        return !mode                                     ? ENOENT
               : !path[1] || is_within(layer->dir, path) ? EBUSY
                                                         : own_entry(layer, path, true);
    }
}

int hl_file_layer_prepare(HlFileLayer *layer, pid_t thread, const char *path, bool follow,
                          HlFileAccess access, char **actual)
{
    g_autoptr(GString) found = g_string_new(NULL);
    Place place = {.path = found};
    int failure = walk(layer, thread, path, follow, &place, &(unsigned){0});
    *actual = NULL;
    if (failure)
        return failure;
    const char *name = found->len ? found->str : "/";
    /* What is written to these is stored in no file. */
    const bool stream =
        access <= HL_ACCESS_OVERWRITE && (S_ISCHR(place.mode) || S_ISFIFO(place.mode));
    const bool kernel = is_within(name, "/proc") || is_within(name, "/sys");
    if (access > HL_ACCESS_READ && !stream && !kernel && !is_owned(layer, name))
        failure = prepare_change(layer, name, place.mode, access);
    else if (access == HL_ACCESS_READ && state_of(layer, name) == STATE_MERGED)
        failure = add_placeholders(layer, name);
    if (failure == ENOSPC || failure == EDQUOT || failure == EFBIG)
        layer->shortage = failure;
    layer->used_substitute |=
        access == HL_ACCESS_READ && g_hash_table_contains(layer->substitutes, name);
    const bool in_layer =
        is_owned(layer, name) || (state_of(layer, name) && access != HL_ACCESS_ENTER);
    if (!failure && (in_layer || place.crossed))
        *actual = g_strconcat(in_layer ? layer->dir : "", name,
                              g_str_has_suffix(path, "/") ? "/" : "", NULL);
    return failure;
}

int hl_file_layer_substitute(HlFileLayer *layer, const char *path, const char *file)
{
    g_autofree char *copy = copy_path(layer, path);
    g_hash_table_add(layer->substitutes, g_strdup(path));
    const int failure = own(layer, path, false);
    unlink(copy);
    return failure ?: copy_file(file, copy, S_IRWXU | S_IRGRP | S_IXGRP | S_IROTH | S_IXOTH);
}

bool hl_file_layer_used_substitute(const HlFileLayer *layer)
{
    return layer->used_substitute;
}

int hl_file_layer_shortage(const HlFileLayer *layer)
{
    return layer->shortage;
}

typedef struct {
    const HlFileLayer *layer;
    GHashTable *seen;
    void (*visit)(const char *path, const char *actual, void *data);
    void *data;
} Visitor;

static void visit_changes(const Visitor *visitor, const char *path)
{
    if (g_hash_table_contains(visitor->layer->substitutes, path) ||
        !g_hash_table_add(visitor->seen, g_strdup(path)))
        return;
    g_autofree char *copy = copy_path(visitor->layer, path);
    struct stat old, new;
    const bool was = !lstat(path, &old), is = !lstat(copy, &new);
    if (was != is || (is && (old.st_size != new.st_size || old.st_mode != new.st_mode ||
                             memcmp(&old.st_mtim, &new.st_mtim, sizeof old.st_mtim) != 0)))
        visitor->visit(path, is ? copy : NULL, visitor->data);
    if (!is || !S_ISDIR(new.st_mode))
        return;
    chmod(copy, new.st_mode | S_IRWXU);
    g_autoptr(GPtrArray) entries = entries_of(copy, path);
    HL_EACH (const char, entry, entries)
        visit_changes(visitor, entry);
}

void hl_file_layer_each_change(const HlFileLayer *layer,
                               void (*visit)(const char *path, const char *actual, void *data),
                               void *data)
{
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    const Visitor visitor = {layer, seen, visit, data};
    HL_EACH (const char, path, layer->owned)
        visit_changes(&visitor, path);
}
