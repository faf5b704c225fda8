#include <string.h>

#include "ccff/base/limits.h"
#include "ccff/read/ccff_xml.h"

static GPtrArray *new_builds(void)
{
    return g_ptr_array_new_with_free_func((GDestroyNotify)hl_build_free);
}

static GPtrArray *parse(const char *text)
{
    GPtrArray *builds = new_builds();
    g_autoptr(GError) error = NULL;
    g_assert_true(hl_ccff_recognize(text, strlen(text)));
    hl_ccff_parse(text, strlen(text), builds, &error);
    g_assert_no_error(error);
    return builds;
}

static uint32_t below(GRand *rand, int end)
{
    return (uint32_t)g_rand_int_range(rand, 0, end);
}

static const char *random_text(GRand *rand)
{
    static const char *const pieces[] = {
        "a",
        "b.c",
        " ",
        "\n",
        "\r",
        "\t",
        "]]>",
        "<",
        "&",
        "&amp;",
        "\"",
        "'",
        "%",
        "%41",
        "/",
        "\\",
        "\x01",
        "\xff",
        "\xc3",
        "\xc3\xa9",
        "\xef\xbf\xbe",
        "\xed\xa0\x80",
        "\xf0\x9f\x98\x80",
        "\xf4\x90\x80\x80",
        "\xc0\x80",
        "</ccff>",
        "\xc2\x85",
        "\x7f",
        ".",
    };
    g_autoptr(GString) text = g_string_new(NULL);
    for (uint32_t n = below(rand, 5); n > 0; n--)
        g_string_append(text, pieces[below(rand, G_N_ELEMENTS(pieces))]);
    return hl_intern(text->str);
}

/* Mostly one of a few, so that remarks share files and functions. */
static const char *random_name(GRand *rand, const char *usual)
{
    const uint32_t choice = below(rand, 4);
    return choice == 0 ? NULL : choice == 1 ? random_text(rand) : usual;
}

static HlPlace random_place(GRand *rand, const HlPlace *usual)
{
    HlPlace place = {.dir = random_name(rand, usual->dir)};
    place.file = random_name(rand, usual->file);
    place.line = below(rand, 4) * (UINT32_MAX / 3);
    place.column = below(rand, 3);
    return place;
}

static void add_random_remark(GRand *rand, HlBuild *build)
{
    HlRemark remark = {.place = random_place(rand, &build->source)};
    if (below(rand, 2))
        remark.loop = random_place(rand, &remark.place);
    remark.function = random_name(rand, hl_intern("f"));
    remark.symbol = random_name(rand, NULL);
    remark.callee = random_name(rand, NULL);
    remark.message = random_text(rand);
    remark.compiler = below(rand, HL_COMPILER_NVHPC + 1);
    remark.kind = below(rand, HL_KIND_ANALYSIS + 1);
    remark.topic = below(rand, HL_TOPIC_COUNT);
    remark.role = below(rand, HL_ROLE_REASON + 1);
    remark.suggests = below(rand, 1 << HL_CAUSE_COUNT);
    remark.flags = below(rand, HL_REMARK_FORCED * 2);
    remark.vector_bits = below(rand, 3) * 128;
    remark.lanes = below(rand, 3);
    remark.count = below(rand, 4);
    hl_remarks_add(build->remarks, &remark);
}

static HlBuild *random_build(GRand *rand)
{
    HlBuild *build = hl_build_new();
    build->source.dir = random_name(rand, hl_intern("/src"));
    build->source.file = random_name(rand, hl_intern("lib/a.c"));
    build->compiler = below(rand, HL_COMPILER_NVHPC + 1);
    build->language = below(rand, HL_LANGUAGE_FORTRAN + 1);
    build->is_link = below(rand, 2);
    build->output = random_name(rand, NULL);
    for (uint32_t n = below(rand, 4); n > 0; n--) {
        g_ptr_array_add(build->command, (char *)random_text(rand));
        const HlSourceHash hash = {random_text(rand), hl_intern("0f")};
        g_array_append_val(build->hashes, hash);
    }
    for (uint32_t n = below(rand, 12); n > 0; n--)
        add_random_remark(rand, build);
    return build;
}

static void assert_same_build(HlBuild *a, HlBuild *b)
{
    g_assert_cmpmem(&a->source, sizeof a->source, &b->source, sizeof b->source);
    g_assert_true(a->compiler == b->compiler && a->language == b->language);
    g_assert_true(a->is_link == b->is_link && a->output == b->output);
    g_assert_cmpmem(a->command->pdata, a->command->len * sizeof(char *), b->command->pdata,
                    b->command->len * sizeof(char *));
    g_assert_cmpmem(a->hashes->data, a->hashes->len * sizeof(HlSourceHash), b->hashes->data,
                    b->hashes->len * sizeof(HlSourceHash));

    /* Equal remarks merge, so adding one set to the other only doubles the counts. */
    const GPtrArray *left = hl_remarks_sorted(a->remarks), *right = hl_remarks_sorted(b->remarks);
    g_assert_cmpuint(left->len, ==, right->len);
    for (guint i = 0; i < left->len; i++) {
        const HlRemark *remark = left->pdata[i];
        hl_remarks_add(b->remarks, remark);
        g_assert_cmpuint(((HlRemark *)right->pdata[i])->count, ==, 2 * (uint64_t)remark->count);
    }
}

static void test_round_trip(void)
{
    g_autoptr(GRand) rand = g_rand_new_with_seed(1);
    g_autoptr(GPtrArray) written = new_builds();
    g_autoptr(GString) first = g_string_new(NULL);
    g_autoptr(GString) second = g_string_new(NULL);
    for (guint i = 0; i < 1000; i++) {
        g_ptr_array_add(written, random_build(rand));
        hl_ccff_write(written->pdata[i], first);
    }
    g_autoptr(GPtrArray) read = parse(first->str);
    g_assert_cmpuint(read->len, ==, written->len);
    for (guint i = 0; i < read->len; i++) {
        hl_ccff_write(read->pdata[i], second);
        assert_same_build(written->pdata[i], read->pdata[i]);
    }
    g_assert_true(g_string_equal(first, second));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/ccff/round-trip", test_round_trip);
    return g_test_run();
}
