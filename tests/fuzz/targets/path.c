/* Recorded paths. The input is a directory and two files, one a line. */
#include "ccff/path/path.h"

#include <string.h>

#include "ccff/path/spelling.h"
#include "tests/fuzz/harness.h"

static void check_normal(const char *path)
{
    g_assert_true(*path && !strchr(path, '\\'));
    g_assert_true(hl_path_normalize(path) == path);
    g_assert_true(g_str_has_suffix(path, hl_path_base(path)));
    g_assert_cmpuint(hl_path_shared_tail(path, path, false), ==, hl_path_depth(path));
    hl_path_is_system(path);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *text = g_strndup((const char *)data, size);
    g_auto(GStrv) lines = g_strsplit(text, "\n", 4);
    if (g_strv_length(lines) < 3)
        return 0;
    const HlRecorded a = hl_recorded(lines[0], lines[1]), b = hl_recorded(NULL, lines[2]);
    check_normal(a.full);
    check_normal(a.path);
    check_normal(b.full);
    g_assert_cmpuint(hl_path_shared_tail(a.path, b.path, a.caseless), ==,
                     hl_path_shared_tail(b.path, a.path, a.caseless));
    g_assert_true(g_str_has_suffix(a.full, hl_path_under(a.full, b.full) ?: ""));
    g_assert_true(g_str_has_suffix(a.full, hl_path_base(hl_recorded_under(&a, &b) ?: "")) ||
                  a.path != a.full);
    g_assert_nonnull(hl_recorded_under(&a, &a));
    return 0;
}
