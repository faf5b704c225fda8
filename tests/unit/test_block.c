#include "ccff/embed/container.h"

static GBytes *block_for(const char *file)
{
    g_autoptr(HlBuild) build = hl_build_new();
    build->source = (HlPlace){.dir = hl_intern("/src/build"), .file = hl_intern(file)};
    const HlRemark remark = {.place = {.file = hl_intern(file), .line = 3},
                             .message = hl_intern("loop vectorized")};
    hl_remarks_add(build->remarks, &remark);
    return hl_section_pack(build);
}

/* Blocks for a.c, b.c and c.c, each followed by `padding` zeros. */
static GString *section_of_three(size_t padding, size_t *block_size)
{
    GString *section = g_string_new(NULL);
    for (char name[] = "../a.c"; name[3] <= 'c'; name[3]++) {
        g_autoptr(GBytes) block = block_for(name);
        if (name[3] == 'a')
            *block_size = g_bytes_get_size(block);
        g_string_append_len(section, g_bytes_get_data(block, NULL),
                            (gssize)g_bytes_get_size(block));
        hl_append_zeros(section, padding);
    }
    return section;
}

/* Returns the sources of the blocks that unpack, end to end. */
static const char *read_back(const GString *section, HlProblems *problems)
{
    g_autoptr(GBytes) bytes = g_bytes_new(section->str, section->len);
    g_autoptr(GPtrArray) found = hl_packed_array_new();
    hl_blocks_scan(bytes, "app", found, problems);
    const char *sources = "";
    HL_EACH (const HlPacked, packed, found) {
        g_autoptr(HlBuild) build = hl_section_unpack(packed, problems);
        if (build)
            sources = hl_intern_printf("%s%s", sources, packed->source);
    }
    return sources;
}

static void test_padding_is_skipped(void)
{
    for (size_t padding = 0, size; padding < 20; padding++) {
        g_autoptr(GString) section = section_of_three(padding, &size);
        g_autoptr(HlProblems) problems = hl_problems_new();
        g_assert_cmpstr(read_back(section, problems), ==, "/src/a.c/src/b.c/src/c.c");
        g_assert_cmpuint(hl_problems_sorted(problems)->len, ==, 0);
    }
}

static void assert_only_first_is_lost(const GString *section)
{
    g_autoptr(HlProblems) problems = hl_problems_new();
    g_assert_cmpstr(read_back(section, problems), ==, "/src/b.c/src/c.c");
    g_assert_cmpuint(hl_problems_sorted(problems)->len, ==, 1);
}

static void test_any_changed_byte_costs_one_block(void)
{
    size_t size = 0;
    g_autoptr(GString) section = section_of_three(0, &size);
    for (size_t at = 0; at < size; at++) {
        section->str[at] = (char)~section->str[at];
        assert_only_first_is_lost(section);
        section->str[at] = (char)~section->str[at];
    }
}

static void test_any_cut_costs_one_block(void)
{
    size_t size = 0;
    g_autoptr(GString) section = section_of_three(0, &size);
    for (size_t kept = size - 1; kept > 0; kept--)
        assert_only_first_is_lost(g_string_erase(section, (gssize)kept, 1));
}

static void test_a_size_past_the_limit_is_refused(void)
{
    size_t size = 0;
    g_autoptr(GString) section = section_of_three(0, &size);
    char *frame = section->str + 8 + hl_field_get(section->str, (HlField){4, 4}, false);
    frame[4] = (char)0xe4; /* one segment, a checksum, and a size of eight bytes */
    hl_field_set(frame, (HlField){5, 8}, false, UINT64_C(1) << 31);
    g_autoptr(HlProblems) problems = hl_problems_new();
    g_assert_cmpstr(read_back(section, problems), ==, "/src/b.c/src/c.c");
    const HlProblem *problem = hl_problems_sorted(problems)->pdata[0];
    g_assert_nonnull(strstr(problem->message, "/src/a.c is past the limit"));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/block/padding", test_padding_is_skipped);
    g_test_add_func("/block/changed-byte", test_any_changed_byte_costs_one_block);
    g_test_add_func("/block/cut", test_any_cut_costs_one_block);
    g_test_add_func("/block/limit", test_a_size_past_the_limit_is_refused);
    return g_test_run();
}
