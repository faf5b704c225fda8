#include "ccff/base/pattern.h"

static void test_groups(void)
{
    static HlPattern pattern = {.source = "^(\\w+)(:)?()=(\\d+)$"};
    HlMatch match;
    g_assert_true(hl_match(&pattern, "key=12345", 6, &match));
    g_assert_true(hl_span_intern(match.group[1]) == hl_intern("key"));
    g_assert_null(hl_span_intern(match.group[2]));
    g_assert_cmpstr(hl_span_intern(match.group[3]), ==, "");
    g_assert_cmpuint(hl_span_number(match.group[4]), ==, 12);
    g_assert_null(match.group[5].start);
    g_assert_false(hl_match_string(&pattern, "key=", NULL));
}

static void test_bytes(void)
{
    static HlPattern pattern = {.source = "^caf.\\.c$"};
    g_assert_true(hl_match_string(&pattern, "caf\xe9.c", NULL));
}

static void test_numbers(void)
{
    g_assert_cmpuint(hl_span_number((HlSpan){0}), ==, 0);
    g_assert_cmpuint(hl_span_number((HlSpan){"7x1", 3}), ==, 7);
    g_assert_cmpuint(hl_span_number((HlSpan){"99999999999999999999999", 23}), ==, UINT32_MAX);
}

static void test_the_first_row_wins(void)
{
    static const struct {
        HlPattern words;
    } rows[] = {{{.source = "^a(\\d)$"}}, {{.source = "^(?i)(A)(.)"}}, {{.source = "^b"}}};
    static HlPatternTable table = HL_PATTERN_TABLE(rows);
    HlMatch match;
    g_assert_true(hl_match_row(&table, "a1", 2, &match) == &rows[0]);
    g_assert_cmpstr(hl_span_intern(match.group[1]), ==, "1");
    g_assert_true(hl_match_row(&table, "ax", 2, &match) == &rows[1]);
    g_assert_cmpstr(hl_span_intern(match.group[2]), ==, "x");
    g_assert_true(hl_match_row(&table, "b", 1, NULL) == &rows[2]);
    g_assert_null(hl_match_row(&table, "B", 1, NULL));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/pattern/groups", test_groups);
    g_test_add_func("/pattern/bytes", test_bytes);
    g_test_add_func("/pattern/numbers", test_numbers);
    g_test_add_func("/pattern/rows", test_the_first_row_wins);
    return g_test_run();
}
