#include "ccff/path/spelling.h"

#include "ccff/base/pattern.h"
#include "ccff/path/path.h"

/* Bazel compiles each file in a sandbox of its own, and calls that /proc/self/cwd. */
static const char *leave_sandbox(const char *path)
{
    static HlPattern sandbox = {.source = "^(?:/proc/self/cwd|.*/execroot/[^/]+)(?:/|$)"};
    HlMatch match;
    if (!hl_match_string(&sandbox, path, &match))
        return path;
    return hl_path_normalize(path + match.group[0].length);
}

/* With the drive of an MSYS, Cygwin or WSL path as Windows writes it. */
static const char *with_drive(const char *path)
{
    static HlPattern mounted = {.source = "^(?:/cygdrive|/mnt)?/([A-Za-z])(?:/|$)"};
    HlMatch match;
    if (!hl_match_string(&mounted, path, &match))
        return path;
    return hl_intern_printf("%c:/%s", *match.group[1].start, path + match.group[0].length);
}

static const char *key_of(const char *path, bool caseless)
{
    g_autofree char *folded = hl_path_fold(with_drive(path), caseless);
    return hl_intern(folded);
}

HlRecorded hl_recorded(const char *dir, const char *file)
{
    static HlPattern windows_or_mac = {.source = "^(?:[A-Za-z]:|//|/Users/|/Volumes/|/private/)"};
    HlRecorded spelling = {.full = hl_path_join(dir, file)};
    spelling.path = leave_sandbox(spelling.full);
    spelling.caseless = strchr(file, '\\') || (dir && strchr(dir, '\\')) ||
                        hl_match_string(&windows_or_mac, with_drive(spelling.full), NULL);
    spelling.key = key_of(spelling.path, spelling.caseless);
    return spelling;
}

/* The last `count` parts. */
static const char *last_parts(const char *path, unsigned count)
{
    const char *at = path + strlen(path);
    for (; count && at > path; at--)
        if (at[-1] == '/' && !--count)
            break;
    return at;
}

static const char *rest_under(const char *path, const char *prefix, bool caseless)
{
    const char *rest = hl_path_under(key_of(path, caseless), key_of(prefix, caseless));
    if (!rest || !*rest)
        return rest;
    unsigned count = 1;
    for (; *rest; rest++)
        count += *rest == '/';
    return hl_intern(last_parts(path, count));
}

const char *hl_recorded_under(const HlRecorded *spelling, const HlRecorded *prefix)
{
    const bool caseless = spelling->caseless || prefix->caseless;
    return rest_under(spelling->full, prefix->full, caseless)
               ?: rest_under(spelling->path, prefix->path, caseless);
}

const char *hl_path_tail(const char *path)
{
    if (g_ascii_isalpha(path[0]) && path[1] == ':')
        path += 2;
    path += strspn(path, "/");
    while (g_str_has_prefix(path, "../"))
        path += 3;
    return path;
}

unsigned hl_path_depth(const char *path)
{
    unsigned depth = 1;
    for (const char *at = hl_path_tail(path); *at; at++)
        depth += *at == '/';
    return depth;
}

unsigned hl_path_shared_tail(const char *a, const char *b, bool caseless)
{
    g_autofree char *left = hl_path_fold(hl_path_tail(a), caseless);
    g_autofree char *right = hl_path_fold(hl_path_tail(b), caseless);
    size_t i = strlen(left), j = strlen(right);
    unsigned parts = 0;
    for (; i && j && left[i - 1] == right[j - 1]; i--, j--)
        parts += left[i - 1] == '/';
    return parts + ((!i || left[i - 1] == '/') && (!j || right[j - 1] == '/'));
}
