#include "ccff/path/path.h"

#include "ccff/base/limits.h"
#include "ccff/base/pattern.h"

static bool has_drive(const char *path)
{
    return g_ascii_isalpha(path[0]) && path[1] == ':';
}

/* Of "/", "//" before a server, "C:/", or "C:" before a path relative to that drive's directory. */
static size_t root_length(const char *path)
{
    if (has_drive(path))
        return path[2] == '/' || path[2] == '\\' ? 3 : 2;
    const size_t slashes = strspn(path, "/\\");
    return slashes == 2 && path[2] ? 2 : slashes > 0;
}

/* NULL if it is no file URL. */
static char *from_url(const char *path)
{
    static HlPattern url = {.source = "(?is)^file:(?://localhost(?=/)|//(?=/|[a-z]:)|(?=/))"
                                      "(?:/(?=[a-z](?::|%3a)))?(.*)"};
    HlMatch match;
    if (g_ascii_tolower(*path) != 'f' || !hl_match_string(&url, path, &match))
        return NULL;
    return g_uri_unescape_string(match.group[1].start, NULL) ?: g_strdup(match.group[1].start);
}

/* Takes off what Windows puts before a long path, and before a path inside WSL. */
static void drop_namespace(char *path)
{
    static HlPattern prefix = {.source = "(?i)^/[/?][?.]/(?:UN(C)(?=/)|(?=[a-z]:))|"
                                         "^//wsl(?:\\$|\\.localhost)/[^/]+(?=/)"};
    HlMatch match;
    if (path[0] != '/' || (path[1] != '/' && path[1] != '?') ||
        !hl_match_string(&prefix, path, &match))
        return;
    const char *rest = path + match.group[0].length;
    memmove(path + (match.group[1].start != NULL), rest, strlen(rest) + 1);
}

static char *fold_dots(const char *path)
{
    const size_t root = root_length(path);
    const bool absolute = hl_path_is_absolute(path);
    GString *out = g_string_new_len(path, (gssize)root);
    size_t floor = root; /* ".." removes nothing before this */
    for (const char *at = path + root; *at;) {
        const size_t length = strcspn(at, "/");
        const bool up = length == 2 && !strncmp(at, "..", 2);
        if (up && out->len > floor) {
            const char *slash = memrchr(out->str + floor, '/', out->len - floor);
            g_string_truncate(out, slash ? (size_t)(slash - out->str) : floor);
        } else if (length && !(length == 1 && *at == '.') && !(up && absolute)) {
            if (out->len > root)
                g_string_append_c(out, '/');
            g_string_append_len(out, at, (gssize)length);
            floor = up ? out->len : floor;
        }
        at += length + (at[length] != '\0');
    }
    if (!out->len)
        g_string_append_c(out, '.');
    return g_string_free(out, false);
}

const char *hl_path_normalize(const char *path)
{
    /* Folding can uncover a root, as in "./C:/..". Real paths settle in one round. */
    for (int round = 0;; round++) {
        g_autofree char *plain = from_url(path) ?: g_strdup(path);
        drop_namespace(g_strdelimit(plain, "\\", '/'));
        g_autofree char *simple = fold_dots(plain);
        if (round == 8 || g_str_equal(simple, path))
            return hl_intern(simple);
        path = hl_intern(simple);
    }
}

bool hl_path_is_absolute(const char *path)
{
    const size_t root = root_length(path);
    return root && path[root - 1] != ':';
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

bool hl_path_is_list(const char *dir)
{
    return dir && *dir == '\n';
}

const char *hl_path_likeliest(const char *dir)
{
    if (!hl_path_is_list(dir))
        return dir;
    const size_t length = strcspn(dir + 1, "\n");
    return length ? hl_intern_len(dir + 1, length) : NULL;
}

const char *hl_path_join(const char *dir, const char *file)
{
    dir = hl_path_likeliest(dir);
    const char *name = hl_path_normalize(file);
    if (!dir || !*dir)
        return name;
    dir = hl_path_normalize(dir);
    if (has_drive(dir) && *file == '\\' && root_length(name) == 1) /* from that drive's top */
        return hl_intern_printf("%.2s%s", dir, name);
    if (hl_path_is_absolute(name))
        return name;
    if (has_drive(dir) && has_drive(name)) {
        if (g_ascii_tolower(*dir) != g_ascii_tolower(*name))
            return name;
        name += 2;
    }
    g_autofree char *joined = g_strconcat(dir, dir[root_length(dir)] ? "/" : "", name, NULL);
    return hl_path_normalize(joined);
}

bool hl_path_is_system(const char *path)
{
    static HlPattern system = {
        .source =
            "(?x) ^/+(?:usr/(?:local/)?include | (?:usr/)?(?:lib|lib32|lib64|bin))(?:/|$)"
            /* GCC and Clang, wherever they are installed, and cross compilers' C libraries */
            "| /include/c\\+\\+/ | /lib(?:64)?/(?:gcc|gcc-cross|clang)/ | /sysroot/usr/"
            "| /(?:x86_64|i686|aarch64|arm|riscv64|powerpc64le)-[\\w-]+/(?:sys-)?include/"
            /* package managers */
            "| "
            "/(?:\\.?conda|(?:ana|mini)conda\\d?|miniforge\\d?|mambaforge|(?:micro)?mamba|\\.pixi)/"
            "  (?:envs/[^/]+/)?(?:Library/)?include/"
            "| ^/(?:nix/store|opt/(?:homebrew|local|rh)|usr/local/Cellar)/(?:.*/)?include/"
            "| /(?:opt/spack|vcpkg_installed|vcpkg/installed)/.*/include/"
            /* vendors' compilers */
            "| "
            "^/(?:opt/(?:intel|nvidia|pgi|cray|rocm[^/]*)|usr/local/cuda[^/]*)/(?:.*/)?include[^/"
            "]*/"
            "| ^/rustc/[0-9a-f]+/ | /lib/rustlib/"
            /* macOS */
            "| /SDKs/[^/]+\\.sdk/ | \\.xctoolchain/ | ^/Library/Developer/ | ^/System/Library/"
            /* Windows */
            "| (?i: /VC/(?:Tools/MSVC|include)/ | /(?:Windows\\ Kits|Microsoft\\ SDKs)/"
            "  | /(?:Intel/oneAPI|NVIDIA\\ GPU\\ Computing\\ Toolkit)/.*/include/"
            "  | /(?:mingw(?:32|64)?|ucrt64|clang64|(?:msys|cygwin)(?:64)?/usr)/include/"
            "  | ^[a-z]:/Windows/ )"};
    return hl_match_string(&system, path, NULL);
}

char *hl_path_fold(const char *path, bool caseless)
{
    /* GLib composes in quadratic time. */
    if (g_str_is_ascii(path) || strlen(path) > HL_MAX_PATH || !g_utf8_validate(path, -1, NULL))
        return caseless ? g_ascii_strdown(path, -1) : g_strdup(path);
    g_autofree char *lower = caseless ? g_utf8_strdown(path, -1) : NULL;
    return g_utf8_normalize(lower ?: path, -1, G_NORMALIZE_NFC);
}

bool hl_path_is_template_library(const char *path)
{
    static HlPattern own_directory = {
        .source =
            "(?:^|/)(?:Eigen/(?:CXX11/)?src|armadillo_bits|include/(?:boost|xtensor|blaze))/"};
    return hl_match_string(&own_directory, path, NULL);
}
