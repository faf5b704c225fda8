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

static char *all_matches(const char *source, const char *text, size_t length)
{
    HlPattern *pattern = hl_pattern_new(source, NULL);
    g_autoptr(GArray) spans = hl_match_all(pattern, (HlSpan){text, length});
    hl_pattern_free(pattern);
    GString *list = g_string_new(NULL);
    for (guint i = 0; i < spans->len; i++)
        g_string_append_printf(list, "<%s>", hl_span_intern(g_array_index(spans, HlSpan, i)));
    return g_string_free(list, false);
}

static void test_a_users_pattern(void)
{
    static const char text[] = "took 1\r\n\xff\0 took 2\rtook 3\ntook x";
    static const char *const rows[][2] = {
        {"took (\\d)", "<1><2><3>"},
        {"^took \\d$", "<took 1><took 3>"},
        {"took (?:(\\d)|x)", "<1><2><3>"},
        {"(?=3)", "<>"},
        {"(3)()()()()()()()()()()()()()()", "<3>"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_autofree char *found = all_matches(rows[i][0], text, sizeof text - 1);
        g_assert_cmpstr(found, ==, rows[i][1]);
    }
    g_autoptr(GError) error = NULL;
    g_assert_null(hl_pattern_new("took (", &error));
    g_assert_nonnull(strstr(error->message, "missing closing parenthesis"));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/pattern/groups", test_groups);
    g_test_add_func("/pattern/bytes", test_bytes);
    g_test_add_func("/pattern/numbers", test_numbers);
    g_test_add_func("/pattern/rows", test_the_first_row_wins);
    g_test_add_func("/pattern/users", test_a_users_pattern);
    return g_test_run();
}
