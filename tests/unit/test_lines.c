#include <string.h>

#include "ccff/base/limits.h"
#include "ccff/base/lines.h"
#include "tests/unit/given.h"

/* `expected` has "|" after each line that was ended. */
static void assert_lines(const char *bytes, size_t size, const char *expected)
{
    g_autoptr(HlInput) input = given_bytes(bytes, size, NULL);
    g_autoptr(HlLineReader) lines = hl_line_reader_new(input);
    g_autoptr(GString) seen = g_string_new(NULL);
    size_t length;
    for (const char *text; (text = hl_line_reader_next(lines, &length));) {
        g_assert_cmpuint(strlen(text), ==, length);
        g_string_append_printf(seen, "%s%s", text, hl_line_reader_ended(lines) ? "|" : "");
    }
    g_assert_true(hl_line_reader_finish(lines, NULL));
    g_assert_cmpstr(seen->str, ==, expected);
}

#define ASSERT_LINES(literal, expected) assert_lines(literal, sizeof(literal) - 1, expected)

static void test_endings(void)
{
    ASSERT_LINES("", "");
    ASSERT_LINES("a\n\nb", "a||b");
    ASSERT_LINES("a\r\n\r\nb\r\n", "a||b|");
    ASSERT_LINES("a\r\r\nb\rc\r", "a|b|c|");
}

static void test_escapes(void)
{
    ASSERT_LINES("\033[1;34mremark: \033[m\033[Kx\n", "remark: x|");
    ASSERT_LINES("[\033]8;;file:x\a-Wall\033]8;;\033\\]\033(B\n", "[-Wall]|");
    ASSERT_LINES("a\0b\n", "ab|");
    ASSERT_LINES("a\033[1\nb\033\nc\033]8", "a|b|c");
}

static void test_buffer_edges(void)
{
    static const char *const endings[] = {"\n", "\r\n", "\r\r\n", "\033[0m\r\n"};
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autoptr(GString) bytes = g_string_new(NULL), expected = g_string_new(NULL);
    for (unsigned i = 0; i < 400000; i++) {
        const size_t length = i % 100000 ? (size_t)g_rand_int_range(random, 0, 4) : 300000;
        g_autofree char *line = g_strnfill(length, (char)('a' + i % 26));
        g_string_append(g_string_append(bytes, line), endings[g_rand_int_range(random, 0, 4)]);
        g_string_append_c(g_string_append(expected, line), '|');
    }
    assert_lines(bytes->str, bytes->len, expected->str);
}

static void test_limit(void)
{
    g_autofree char *text = g_strnfill(HL_MAX_LINE + 3, 'x');
    text[1] = '\n';
    g_autoptr(HlInput) input = given_text(text);
    g_autoptr(HlLineReader) lines = hl_line_reader_new(input);
    size_t length;
    g_assert_cmpstr(hl_line_reader_next(lines, &length), ==, "x");
    g_assert_null(hl_line_reader_next(lines, &length));
    g_autoptr(GError) error = NULL;
    g_assert_false(hl_line_reader_finish(lines, &error));
    g_assert_error(error, HL_ERROR, HL_ERROR_LIMIT);
    g_assert_nonnull(strstr(error->message, "line 2 "));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/lines/endings", test_endings);
    g_test_add_func("/lines/escapes", test_escapes);
    g_test_add_func("/lines/buffer-edges", test_buffer_edges);
    g_test_add_func("/lines/limit", test_limit);
    return g_test_run();
}
