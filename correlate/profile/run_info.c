#include "correlate/profile/run_info.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gstdio.h>
#include <unistd.h>

#include "ccff/base/files.h"

#define RUN "run"
#define DIGESTS "digests"

enum {
    MAX_SIZE = 16 << 20,
    HEAD_SIZE = 256,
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
