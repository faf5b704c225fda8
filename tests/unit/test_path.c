#include <glib/gstdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "ccff/path/disk.h"
#include "ccff/path/path.h"
#include "ccff/path/resolver.h"

#define PICK(random, array) (array)[g_rand_int_range(random, 0, G_N_ELEMENTS(array))]

static void test_normalize(void)
{
    static const char *const cases[][2] = {
        {"", "."},
        {"/a//b/./c/../d/", "/a/b/d"},
        {"/../a", "/a"},
        {"a/../../b", "../b"},
        {"C:\\Program Files (x86)/a\\..\\b.c", "C:/Program Files (x86)/b.c"},
        {"C:..\\..\\a.c", "C:../../a.c"},
        {"\\\\host\\share\\a.c", "//host/share/a.c"},
        {"\\\\?\\C:\\a.c", "C:/a.c"},
        {"\\\\?\\UNC\\host\\share\\a.c", "//host/share/a.c"},
        {"\\\\wsl$\\Ubuntu\\home\\a.c", "/home/a.c"},
        {"file:///a%20b/c.c", "/a b/c.c"},
        {"file:///c%3A/a.c", "c:/a.c"},
        {"file://localhost/a.c", "/a.c"},
        {"file://host/share/a.c", "//host/share/a.c"},
        {"/a%20b/x:y.c", "/a%20b/x:y.c"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        g_assert_cmpstr(hl_path_normalize(cases[i][0]), ==, cases[i][1]);
}

static void test_join(void)
{
    static const char *const cases[][3] = {
        {"/", "a.c", "/a.c"},         {"/x", "a:b.c", "/x/a:b.c"},    {"/x", "/a.c", "/a.c"},
        {".", "../a.c", "../a.c"},    {"C:\\x", "c:a.c", "C:/x/a.c"}, {"C:\\x", "D:a.c", "D:a.c"},
        {"C:\\x", "\\a.c", "C:/a.c"}, {"/x", "file:///a.c", "/a.c"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        g_assert_cmpstr(hl_path_join(cases[i][0], cases[i][1]), ==, cases[i][2]);
}

static void test_normalizing_twice(void)
{
    static const char *const pieces[] = {
        "/", "\\",   ".",    "..",    "C:", "?", "UNC",  "a b", "%2F",      "%5c",
        "é", "\xff", "wsl$", "file:", "//", ":", "\\\\", "../", "e\xcc\x81"};
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int i = 0; i < 30000; i++) {
        g_autoptr(GString) path = g_string_new(NULL);
        for (int n = g_rand_int_range(random, 0, 10); n; n--)
            g_string_append(path, PICK(random, pieces));
        const char *once = hl_path_normalize(path->str);
        g_assert_cmpstr(hl_path_normalize(once), ==, once);
        g_assert_null(strchr(once, '\\'));
    }
}

static void test_system(void)
{
    static const char *const theirs[] = {
        "/usr/include/math.h",
        "/lib/x86_64-linux-gnu/libc.so.6",
        "c:/program files/microsoft visual studio/2022/community/vc/tools/msvc/14.3/include/vector",
        "C:/Program Files (x86)/Windows Kits/10/Include/10.0/ucrt/math.h",
        "C:/msys64/ucrt64/include/math.h",
        "/Applications/Xcode.app/Contents/Developer/SDKs/MacOSX.sdk/usr/include/math.h",
        "/home/u/miniconda3/envs/x/include/zlib.h",
        "/opt/intel/oneapi/compiler/2024.0/include/math.h",
        "/usr/aarch64-linux-gnu/include/math.h"};
    static const char *const ours[] = {"include/math.h", "/home/u/p/lib/a.c", "/library/a.c",
                                       "C:/p/include/a.h", "/usr/src/app/a.c"};
    for (size_t i = 0; i < G_N_ELEMENTS(theirs); i++)
        g_assert_true(hl_path_is_system(theirs[i]));
    for (size_t i = 0; i < G_N_ELEMENTS(ours); i++)
        g_assert_false(hl_path_is_system(ours[i]));
}

/* ---- On a tree ---- */

static const char *root;

static const char *at(const char *name)
{
    return hl_path_join(root, name);
}

/* A new root with these files, given between "|". */
static void plant(const char *names)
{
    static int trees;
    const char *dir = hl_intern_printf("%s/%d", g_get_user_cache_dir(), trees++);
    g_mkdir_with_parents(dir, 0700);
    root = hl_disk_real_path(dir);
    g_auto(GStrv) files = g_strsplit(names, "|", -1);
    for (char **file = files; *file; file++) {
        g_mkdir_with_parents(hl_path_join(at(*file), ".."), 0700);
        g_assert_true(g_file_set_contents_full(at(*file), "", 0, 0, 0600, NULL));
    }
}

static HlResolver *resolver_with(const char *map)
{
    return hl_resolver_new((const char *[]){root, NULL}, (const char *[]){map, NULL});
}

static HlPlace place(const char *dir, const char *file)
{
    return (HlPlace){.dir = hl_intern(dir), .file = hl_intern(file)};
}

static const HlFile *resolve(HlResolver *resolver, const char *dir, const char *file)
{
    const HlPlace where = place(dir, file);
    return hl_resolve(resolver, &where);
}

static void add_unit(HlResolver *resolver, const char *dir, const char *file)
{
    const HlPlace where = place(dir, file);
    hl_resolver_add_unit(resolver, &where);
}

static const char *respell(GRand *random, const char *name)
{
    static const struct {
        const char *prefix;
        bool windows;
    } origins[] = {{"C:\\Work\\p\\", true},
                   {"c:/work/P/", true},
                   {"\\\\?\\C:\\work\\p\\", true},
                   {"\\\\host\\share\\", true},
                   {"C:..\\", true},
                   {"/c/work/p/", true},
                   {"/cygdrive/c/work/p/", true},
                   {"/mnt/c/work/p/", true},
                   {"file:///C:/work/p/", true},
                   {"file:///old/p/", false},
                   {"/old/p/build/../", false},
                   {"/proc/self/cwd/", false},
                   {"/b/sandbox/linux-sandbox/7/execroot/_main/", false},
                   {"../../", false},
                   {"./", false}};
    static const char *const separators[] = {"/", "/./", "//", "/x/../", "\\", "\\\\"};
    const int origin = g_rand_int_range(random, 0, G_N_ELEMENTS(origins));
    const bool windows = origins[origin].windows;
    g_autofree char *cased =
        windows && g_rand_boolean(random) ? g_utf8_strup(name, -1) : g_strdup(name);
    g_autofree char *accented =
        g_utf8_normalize(cased, -1, g_rand_boolean(random) ? G_NORMALIZE_NFD : G_NORMALIZE_NFC);
    g_autoptr(GString) path = g_string_new(origins[origin].prefix);
    for (const char *c = accented; *c; c++)
        if (*c == '/')
            g_string_append(path, separators[g_rand_int_range(random, 0, windows ? 6 : 4)]);
        else
            g_string_append_c(path, *c);
    return hl_intern(path->str);
}

static void test_every_spelling(void)
{
    static const char *const names[] = {"one/util.c",           "two/util.c",  "two/deep/util.c",
                                        "My Files (x86)/a:b.c", "café/Grün.c", "top.c"};
    plant("one/util.c|two/util.c|two/deep/util.c|My Files (x86)/a:b.c|café/Grün.c|top.c");
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    for (int i = 0; i < 1500; i++) {
        const char *name = PICK(random, names), *spelled = respell(random, name);
        g_autoptr(HlResolver) resolver = resolver_with(NULL);
        const HlFile *file = resolve(resolver, NULL, spelled);
        g_assert_cmpstr(file->local ?: spelled, ==, at(name));
        g_assert_true(resolve(resolver, root, name) == file);
    }
}

static void test_tails(void)
{
    plant("a/x/util.c|b/x/util.c|myutil.c|vector|Case.c|.git/hid.c|env/include/c++/list");
    g_assert_cmpint(symlink("cycle", at("a/cycle")), ==, 0);
    g_assert_cmpint(mkfifo(at("pipe.c"), 0600), ==, 0);
    g_autoptr(HlResolver) resolver = resolver_with(NULL);
    g_assert_cmpstr(resolve(resolver, "/old", "b/x/util.c")->name, ==, "b/x/util.c");
    const HlFile *tie = resolve(resolver, NULL, "/old/c/x/util.c");
    g_assert_null(tie->local);
    g_assert_cmpuint(tie->candidates->len, ==, 2);
    g_assert_cmpstr(tie->candidates->pdata[0], ==, "a/x/util.c");
    static const char *const absent[] = {"/old/til.c", "/old/case.c",
                                         "/old/hid.c", "/old/pipe.c",
                                         "/dev/zero",  "/usr/include/c++/0/vector",
                                         "/old/list",  "",
                                         "/"};
    for (size_t i = 0; i < G_N_ELEMENTS(absent); i++) {
        const HlFile *file = resolve(resolver, NULL, absent[i]);
        g_assert_true(!file->local && !file->candidates && file->tried->len);
    }
}

static void test_namesakes_in_any_order(void)
{
    static const char *const pairs[][2] = {{"/old/one/util.c", "/old/two/util.c"},
                                           {"one/util.c", "two/util.c"},
                                           {"C:\\p\\one\\util.c", "C:\\p\\two\\util.c"}};
    for (size_t i = 0; i < 4 * G_N_ELEMENTS(pairs); i++) {
        const bool tie = i & 2;
        plant(tie ? "util.c" : "one/util.c");
        g_autoptr(HlResolver) resolver = resolver_with(NULL);
        const HlPlace both[] = {place(NULL, pairs[i / 4][0]), place(NULL, pairs[i / 4][1])};
        hl_resolver_expect(resolver, &both[i & 1], HL_WITNESS_FEEDBACK);
        hl_resolver_expect(resolver, &both[~i & 1], HL_WITNESS_FEEDBACK);
        hl_resolve(resolver, &both[i & 1]);
        const HlFile *one = hl_resolve(resolver, &both[0]), *two = hl_resolve(resolver, &both[1]);
        g_assert_cmpstr(one->local, ==, tie ? NULL : at("one/util.c"));
        g_assert_true(one != two && !two->local && (two->candidates != NULL) == tie);
        g_assert_cmpstr(two->rival, ==, one->recorded);
    }
}

static void test_missing_source_meets(void)
{
    plant("other.c");
    g_autoptr(HlResolver) resolver = resolver_with(NULL);
    add_unit(resolver, "/old/build", "../src/a.c");
    add_unit(resolver, "/old/one", "util.c");
    add_unit(resolver, "/old/two", "util.c");
    static const char *const spellings[] = {"../src/a.c", "..\\SRC\\a.c", "src/a.c", "/old/src/a.c",
                                            "C:\\p\\src\\a.c"};
    for (size_t i = 0; i < G_N_ELEMENTS(spellings); i++)
        g_assert_true(resolve(resolver, NULL, spellings[i]) ==
                      resolve(resolver, "/old/build", "../src/a.c"));
    g_assert_cmpstr(resolve(resolver, NULL, "src/a.c")->name, ==, "/old/src/a.c");
    g_assert_cmpuint(resolve(resolver, NULL, "util.c")->candidates->len, ==, 2);
    g_assert_true(resolve(resolver, NULL, "D:\\x\\b.c") == resolve(resolver, NULL, "/d/X/b.c"));
}

static void test_linked_build_directory(void)
{
    plant("real/build/x|real/src/a.c|src/a.c|src/b.c");
    g_assert_cmpint(symlink("real/build", at("build")), ==, 0);
    g_autoptr(HlResolver) resolver = resolver_with(NULL);
    g_assert_cmpstr(resolve(resolver, at("build"), "../src/a.c")->name, ==, "real/src/a.c");
    g_assert_cmpstr(resolve(resolver, at("build"), "../src/b.c")->name, ==, "src/b.c");
}

static void test_map(void)
{
    plant("one/Sub/a.c|two/Sub/a.c");
    static const char *const cases[][2] = {{"C:\\Work", "c:/work/sub/A.C"},
                                           {"/mnt/c/work/", "C:\\WORK\\Sub\\a.c"},
                                           {"c:/work", "/cygdrive/c/Work/Sub/a.c"},
                                           {"/proc/self/cwd", "/proc/self/cwd/Sub/a.c"},
                                           {".", "Sub/a.c"},
                                           {"/old", "file:///old/Sub/a.c"}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(HlResolver) resolver =
            resolver_with(hl_intern_printf("%s=%s", cases[i][0], at("two")));
        g_assert_cmpstr(resolve(resolver, NULL, cases[i][1])->name, ==, "two/Sub/a.c");
        g_assert_null(resolve(resolver, NULL, "/older/Sub/a.c")->local);
    }
}

static void test_wrong_directory(void)
{
    plant("one/util.c|two/util.c");
    g_autoptr(HlResolver) resolver = resolver_with(NULL);
    hl_resolver_add_log_dir(resolver, at("two"));
    g_assert_cmpstr(resolve(resolver, "/old/wrong", "util.c")->name, ==, "two/util.c");
    g_assert_cmpstr(resolve(resolver, "/old/one", "util.c")->name, ==, "one/util.c");
}

static void test_index(void)
{
    plant("b.c|a/z.c|a.c|a/b/c.c");
    g_autoptr(GPtrArray) roots = g_ptr_array_new();
    g_ptr_array_add(roots, (void *)root);
    g_ptr_array_add(roots, (void *)at("a"));
    g_autoptr(HlFileIndex) index = hl_file_index_new(roots, 100), cut = hl_file_index_new(roots, 6);
    static const char *const order[] = {"a.c", "b.c", "a/z.c", "a/b/c.c"};
    g_assert_cmpuint(hl_file_index_all(index)->len, ==, G_N_ELEMENTS(order));
    for (size_t i = 0; i < G_N_ELEMENTS(order); i++)
        g_assert_cmpstr(hl_file_index_all(index)->pdata[i], ==, at(order[i]));
    g_assert_true(hl_file_index_is_whole(index) && !hl_file_index_is_whole(cut));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, G_TEST_OPTION_ISOLATE_DIRS, NULL);
    g_test_add_func("/path/normalize", test_normalize);
    g_test_add_func("/path/join", test_join);
    g_test_add_func("/path/normalizing-twice", test_normalizing_twice);
    g_test_add_func("/path/system", test_system);
    g_test_add_func("/path/every-spelling", test_every_spelling);
    g_test_add_func("/path/tails", test_tails);
    g_test_add_func("/path/namesakes-in-any-order", test_namesakes_in_any_order);
    g_test_add_func("/path/missing-source-meets", test_missing_source_meets);
    g_test_add_func("/path/linked-build-directory", test_linked_build_directory);
    g_test_add_func("/path/map", test_map);
    g_test_add_func("/path/wrong-directory", test_wrong_directory);
    g_test_add_func("/path/index", test_index);
    return g_test_run();
}
