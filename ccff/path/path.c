#include "ccff/path/path.h"

#include <string.h>

static size_t root_length(const char *path)
{
    if (g_ascii_isalpha(path[0]) && path[1] == ':' && (path[2] == '/' || path[2] == '\\'))
        return 3;
    return path[0] == '/' || path[0] == '\\';
}

const char *hl_path_normalize(const char *path)
{
    const size_t root = root_length(path);
    g_autoptr(GString) out = g_string_new_len(path, (gssize)root);
    if (root)
        out->str[root - 1] = '/';
    size_t floor = root; /* ".." removes nothing before this */
    for (const char *at = path + root; *at;) {
        const size_t length = strcspn(at, "/\\");
        const bool up = length == 2 && !strncmp(at, "..", 2);
        if (up && out->len > floor) {
            const char *slash = strrchr(out->str + floor, '/');
            g_string_truncate(out, slash ? (size_t)(slash - out->str) : floor);
        } else if (length && !(length == 1 && *at == '.') && !(up && root)) {
            if (out->len > root)
                g_string_append_c(out, '/');
            g_string_append_len(out, at, (gssize)length);
            floor = up ? out->len : floor;
        }
        at += length + (at[length] != '\0');
    }
    return hl_intern(out->len ? out->str : ".");
}

bool hl_path_is_absolute(const char *path)
{
    return root_length(path) > 0;
}

const char *hl_path_base(const char *path)
{
    const char *slash = strrchr(path, '/');
    return hl_intern(slash ? slash + 1 : path);
}

const char *hl_path_under(const char *path, const char *prefix)
{
    if (g_str_equal(prefix, "."))
        return hl_path_is_absolute(path) ? NULL : path;
    if (!g_str_has_prefix(path, prefix))
        return NULL;
    const char *rest = path + strlen(prefix);
    if (!*rest || g_str_has_suffix(prefix, "/"))
        return hl_intern(rest);
    return *rest == '/' ? hl_intern(rest + 1) : NULL;
}

const char *hl_path_join(const char *dir, const char *file)
{
    if (!dir || hl_path_is_absolute(file))
        return hl_path_normalize(file);
    g_autofree char *joined = g_strconcat(dir, "/", file, NULL);
    return hl_path_normalize(joined);
}

bool hl_path_is_system(const char *path)
{
    static const char *const prefixes[] = {
        "/usr/include", "/usr/local/include", "/usr/lib", "/usr/lib64", "/lib",
        "/lib64",       "/usr/bin",           "/bin"};
    for (size_t i = 0; i < G_N_ELEMENTS(prefixes); i++)
        if (hl_path_under(path, prefixes[i]))
            return true;
    return strstr(path, "/include/c++/") || strstr(path, "/lib/gcc/") ||
           strstr(path, "/lib/clang/");
}

char *hl_path_fold(const char *path, bool caseless)
{
    if (g_str_is_ascii(path) || !g_utf8_validate(path, -1, NULL))
        return caseless ? g_ascii_strdown(path, -1) : g_strdup(path);
    g_autofree char *lower = caseless ? g_utf8_strdown(path, -1) : NULL;
    return g_utf8_normalize(lower ?: path, -1, G_NORMALIZE_NFC);
}
