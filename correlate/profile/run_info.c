#include "correlate/profile/run_info.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gstdio.h>
#include <unistd.h>

#include "ccff/base/collections.h"
#include "ccff/base/files.h"

#define RUN "run"
#define DIGESTS "digests"

enum {
    MAX_SIZE = 16 << 20,
    HEAD_SIZE = 256,
    LOOP_FIELDS = 13,
    ACCESS_FIELDS = 4,
    OVERLAP_FIELDS = 3,
};

struct HlRunInfo {
    GKeyFile *keys;
    bool is_cut;
};

HlRunInfo *hl_run_info_new(void)
{
    HlRunInfo *info = g_new0(HlRunInfo, 1);
    info->keys = g_key_file_new();
    return info;
}

void hl_run_info_free(HlRunInfo *info)
{
    g_key_file_unref(info->keys);
    g_free(info);
}

static char *path_for(const char *profile)
{
    g_autofree char *directory = g_path_get_dirname(profile), *name = g_path_get_basename(profile);
    return g_strdup_printf("%s/.%s.info", directory, name);
}

/* It has event IDs or times, so it tells one recording from another. Interned. */
static const char *head_digest(const char *profile)
{
    guchar head[HEAD_SIZE];
    const int file = open(profile, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    const ssize_t size = file < 0 ? 0 : pread(file, head, sizeof head, 0);
    if (file >= 0)
        close(file);
    g_autofree char *digest =
        g_compute_checksum_for_data(G_CHECKSUM_SHA256, head, (size_t)MAX(size, 0));
    return hl_intern(digest);
}

static uint64_t size_of(const char *path)
{
    GStatBuf status;
    return g_stat(path, &status) == 0 ? (uint64_t)status.st_size : UINT64_MAX;
}

HlRunInfo *hl_run_info_read(const char *profile)
{
    g_autoptr(HlRunInfo) info = hl_run_info_new();
    g_autofree char *path = path_for(profile);
    size_t size;
    if (!hl_whole_check(path, MAX_SIZE, "", &size, NULL) || !size ||
        !g_key_file_load_from_file(info->keys, path, G_KEY_FILE_NONE, NULL))
        return hl_run_info_new();
    g_autofree char *head = g_key_file_get_value(info->keys, RUN, "profile-head", NULL);
    if (g_strcmp0(head, head_digest(profile)))
        return hl_run_info_new();
    info->is_cut = size_of(profile) < g_key_file_get_uint64(info->keys, RUN, "profile-size", NULL);
    return g_steal_pointer(&info);
}

bool hl_run_info_is_cut(const HlRunInfo *info)
{
    return info->is_cut;
}

bool hl_run_info_write(HlRunInfo *info, const char *profile, GError **error)
{
    g_key_file_set_uint64(info->keys, RUN, "profile-size", size_of(profile));
    g_key_file_set_value(info->keys, RUN, "profile-head", head_digest(profile));
    size_t size;
    g_autofree char *path = path_for(profile), *text = g_key_file_to_data(info->keys, &size, NULL);
    if (hl_write_file(path, text, size))
        return true;
    hl_fail(error, HL_ERROR_FAILED, "cannot write %s (%s)", path, g_strerror(errno));
    g_unlink(path);
    return false;
}

static uint64_t time_at(HlRunInfo *info, const char *key)
{
    const uint64_t time = g_key_file_get_uint64(info->keys, RUN, key, NULL);
    return time < INT64_MAX / 2 && !info->is_cut ? time : 0;
}

HlCpuTime hl_run_info_cpu_time(HlRunInfo *info)
{
    return (HlCpuTime){time_at(info, "user-ns"), time_at(info, "system-ns")};
}

void hl_run_info_set_cpu_time(HlRunInfo *info, HlCpuTime time)
{
    g_key_file_set_uint64(info->keys, RUN, "user-ns", time.user);
    g_key_file_set_uint64(info->keys, RUN, "system-ns", time.system);
}

HlPageUse hl_run_info_memory(HlRunInfo *info)
{
    return (HlPageUse){g_key_file_get_uint64(info->keys, RUN, "faulted-bytes", NULL),
                       g_key_file_get_uint64(info->keys, RUN, "peak-bytes", NULL)};
}

void hl_run_info_set_memory(HlRunInfo *info, HlPageUse memory)
{
    g_key_file_set_uint64(info->keys, RUN, "faulted-bytes", memory.faulted);
    g_key_file_set_uint64(info->keys, RUN, "peak-bytes", memory.peak);
}

/* A path may hold any byte, and a key may not. */
static char *key_for(const char *path)
{
    return g_uri_escape_string(path, "/", false);
}

const char *hl_run_info_digest(HlRunInfo *info, const char *path)
{
    g_autofree char *key = key_for(path);
    g_autofree char *digest = g_key_file_get_value(info->keys, DIGESTS, key, NULL);
    return digest ? hl_intern(digest) : NULL;
}

void hl_run_info_set_digest(HlRunInfo *info, const char *path, const char *digest)
{
    g_autofree char *key = key_for(path);
    g_key_file_set_value(info->keys, DIGESTS, key, digest);
}

bool hl_run_info_has_registers(HlRunInfo *info)
{
    return g_key_file_get_boolean(info->keys, RUN, "registers", NULL);
}

void hl_run_info_set_has_registers(HlRunInfo *info, bool has_registers)
{
    g_key_file_set_boolean(info->keys, RUN, "registers", has_registers);
}

static const char *cache_key(unsigned level)
{
    return hl_intern_printf("l%u-bytes", level + 1);
}

HlCaches hl_run_info_caches(HlRunInfo *info)
{
    HlCaches caches;
    for (unsigned level = 0; level < HL_CACHE_LEVELS; level++)
        caches.sizes[level] =
            MIN(g_key_file_get_uint64(info->keys, RUN, cache_key(level), NULL), UINT32_MAX);
    return caches;
}

void hl_run_info_set_caches(HlRunInfo *info, HlCaches caches)
{
    for (unsigned level = 0; level < HL_CACHE_LEVELS; level++)
        g_key_file_set_uint64(info->keys, RUN, cache_key(level), caches.sizes[level]);
}

static char *group_for(const char *path, const char *build_id)
{
    g_autofree char *key = key_for(path);
    return g_strdup_printf("loops %s %s", build_id ?: "-", key);
}

/* Instructions are kept as distances from the header. */
void hl_run_info_add_figures(HlRunInfo *info, const char *path, const char *build_id,
                             const HlLoopFigures *figures)
{
    g_autoptr(GArray) list = g_array_new(false, false, sizeof(double));
    const double header = (double)figures->header;
    const double own[LOOP_FIELDS] = {
        figures->samples,
        (double)figures->passes.median,
        (double)figures->passes.low,
        (double)figures->passes.high,
        (double)figures->span,
        figures->shared_samples,
        figures->shared_samples ? (double)figures->shared_store - header : 0,
        figures->shares_cell,
        figures->accesses->len,
        figures->overlaps->len,
        figures->recurs,
        (double)figures->fewest,
        (double)figures->most};
    g_array_append_vals(list, own, LOOP_FIELDS);
    HL_EACH_IN (const HlAccessFigures, access, figures->accesses) {
        const double fields[ACCESS_FIELDS] = {(double)access->instruction - header,
                                              (double)access->step, (double)access->span,
                                              access->follows};
        g_array_append_vals(list, fields, ACCESS_FIELDS);
    }
    HL_EACH_IN (const HlOverlapFigures, overlap, figures->overlaps) {
        const double fields[OVERLAP_FIELDS] = {(double)overlap->store - header,
                                               (double)overlap->other - header, overlap->in_place};
        g_array_append_vals(list, fields, OVERLAP_FIELDS);
    }
    g_autofree char *group = group_for(path, build_id),
                    *key = g_strdup_printf("%" G_GINT64_MODIFIER "x", figures->header);
    g_key_file_set_double_list(info->keys, group, key, (double *)(void *)list->data, list->len);
}

static int64_t whole(double number)
{
    return number > -0x1p48 && number < 0x1p48 ? (int64_t)number : 0;
}

static uint64_t natural(double number)
{
    return (uint64_t)MAX(whole(number), 0);
}

/* NULL if the list is damaged. */
static HlLoopFigures *figures_from(uint64_t header, const double *at, size_t length)
{
    if (length < LOOP_FIELDS ||
        length < LOOP_FIELDS + ACCESS_FIELDS * natural(at[8]) + OVERLAP_FIELDS * natural(at[9]))
        return NULL;
    const uint64_t accesses = natural(at[8]), overlaps = natural(at[9]);
    HlLoopFigures *figures = hl_loop_figures_new(header);
    figures->samples = (uint32_t)natural(at[0]);
    figures->passes = (HlTrips){natural(at[1]), natural(at[2]), natural(at[3])};
    figures->span = natural(at[4]);
    figures->shared_samples = (uint32_t)natural(at[5]);
    figures->shared_store = header + (uint64_t)whole(at[6]);
    figures->shares_cell = whole(at[7]);
    figures->recurs = whole(at[10]);
    figures->fewest = natural(at[11]);
    figures->most = natural(at[12]);
    for (at += LOOP_FIELDS; figures->accesses->len < accesses; at += ACCESS_FIELDS) {
        const HlAccessFigures access = {header + (uint64_t)whole(at[0]), whole(at[1]),
                                        natural(at[2]), whole(at[3])};
        g_array_append_val(figures->accesses, access);
    }
    for (; figures->overlaps->len < overlaps; at += OVERLAP_FIELDS) {
        const HlOverlapFigures overlap = {header + (uint64_t)whole(at[0]),
                                          header + (uint64_t)whole(at[1]), whole(at[2])};
        g_array_append_val(figures->overlaps, overlap);
    }
    return figures;
}

void hl_run_info_take_figures(HlRunInfo *info, const char *path, const char *build_id,
                              GHashTable **table)
{
    g_autofree char *group = group_for(path, build_id);
    g_auto(GStrv) keys = g_key_file_get_keys(info->keys, group, NULL, NULL);
    for (char **key = keys; key && *key; key++) {
        size_t length = 0;
        g_autofree double *list =
            g_key_file_get_double_list(info->keys, group, *key, &length, NULL);
        HlLoopFigures *figures =
            list ? figures_from(g_ascii_strtoull(*key, NULL, 16), list, length) : NULL;
        if (figures)
            hl_figures_table_add(*table = *table ?: hl_figures_table_new(), figures);
    }
    g_key_file_remove_group(info->keys, group, NULL);
}
