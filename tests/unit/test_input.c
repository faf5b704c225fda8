#include <string.h>
#include <zlib.h>

#include "tests/unit/given.h"

/* Several buffers long, with characters of every UTF-8 and UTF-16 size across their edges. */
static char *long_text(void)
{
    GString *text = g_string_new(NULL);
    for (unsigned i = 0; i < 20000; i++)
        g_string_append_printf(text, "%u é€😀\n", i);
    return g_string_free(text, false);
}

static GString *gzipped(const char *text)
{
    z_stream stream = {.next_in = (Bytef *)text, .avail_in = (uInt)strlen(text)};
    g_assert_cmpint(deflateInit2(&stream, 1, Z_DEFLATED, 31, 8, Z_DEFAULT_STRATEGY), ==, Z_OK);
    GString *packed = g_string_set_size(g_string_new(NULL), deflateBound(&stream, stream.avail_in));
    stream.next_out = (Bytef *)packed->str;
    stream.avail_out = (uInt)packed->len;
    g_assert_cmpint(deflate(&stream, Z_FINISH), ==, Z_STREAM_END);
    deflateEnd(&stream);
    return g_string_truncate(packed, stream.total_out);
}

static void assert_reads_as(const void *bytes, size_t size, const char *expected)
{
    g_autoptr(HlInput) input = given_bytes(bytes, size, NULL);
    size_t length;
    const char *head = hl_input_head(input, &length);
    g_assert_cmpuint(strlen(head), ==, length);
    g_assert_cmpint(length > 0, ==, *expected != '\0');
    g_assert_true(g_str_has_prefix(expected, head));

    g_autoptr(GBytes) contents = hl_input_contents(input, NULL);
    const void *data = g_bytes_get_data(contents, &length);
    g_assert_cmpuint(length, ==, strlen(expected));
    g_assert_true(!length || !memcmp(data, expected, length));
}

static void test_plain(void)
{
    g_autofree char *text = long_text();
    assert_reads_as(text, strlen(text), text);
    assert_reads_as("", 0, "");
}

static void test_marked(const void *encoding)
{
    g_autofree char *text = long_text();
    g_autofree char *marked = g_strconcat("\xef\xbb\xbf", text, NULL);
    size_t size;
    g_autofree char *bytes = g_convert(marked, -1, encoding, "UTF-8", NULL, &size, NULL);
    assert_reads_as(bytes, size, text);
}

static void test_gzip(void)
{
    g_autofree char *text = long_text();
    g_autoptr(GString) packed = gzipped(text);
    assert_reads_as(packed->str, packed->len, text);

    g_autoptr(GError) error = NULL;
    g_autoptr(HlInput) cut = given_bytes(packed->str, packed->len / 2, NULL);
    g_autoptr(GBytes) start = hl_input_contents(cut, &error);
    g_assert_error(error, HL_ERROR, HL_ERROR_TRUNCATED);
    size_t size;
    const char *bytes = g_bytes_get_data(start, &size);
    g_assert_true(size && size < strlen(text));
    g_assert_true(memcmp(bytes, text, size) == 0);
}

static void test_unopenable(const void *path)
{
    g_autoptr(GError) error = NULL;
    g_assert_null(hl_input_open(path, &error));
    g_assert_error(error, HL_ERROR, HL_ERROR_FAILED);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/input/plain", test_plain);
    g_test_add_data_func("/input/utf-8-mark", "UTF-8", test_marked);
    g_test_add_data_func("/input/utf-16le", "UTF-16LE", test_marked);
    g_test_add_data_func("/input/utf-16be", "UTF-16BE", test_marked);
    g_test_add_func("/input/gzip", test_gzip);
    g_test_add_data_func("/input/missing", "no/such/file", test_unopenable);
    g_test_add_data_func("/input/directory", ".", test_unopenable);
    return g_test_run();
}
