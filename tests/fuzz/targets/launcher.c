/* What the launcher reads: the input as a response file, and as a compiler's standard error. */
#include "ccff/embed/launcher/steps.h"
#include "tests/fuzz/harness.h"

static void parse_command(const uint8_t *data, size_t size)
{
    g_autofree char *text = g_strndup((const char *)data, size);
    g_strdelimit(text, "@", '_'); /* an input must not name other files */
    const char *const argv[] = {"ccache", "gcc",
                                hl_intern_printf("@%s", fuzz_file(text, strlen(text))), NULL};
    g_autoptr(HlCommandLine) line = hl_command_line_parse(argv);
    g_autoptr(HlPrefixMaps) maps = hl_prefix_maps_new(line);
    g_autoptr(GPtrArray) all = hl_command_line_without(line, 0);
    g_assert_cmpstr(hl_command_line_compiler(line), ==, "gcc");
    g_assert_cmpuint(all->len, ==, line->words->len);
    g_assert_nonnull(hl_command_line_product(line));
    hl_prefix_maps_hide_dir(maps);
    HL_EACH (const HlWord, word, line->words)
        g_assert_nonnull(hl_prefix_maps_apply(maps, word->text));
    if (line->files->len)
        g_ptr_array_unref(hl_command_line_for_file(line, line->files->pdata[0]));
}

static void sieve(HlCompiler compiler, const uint8_t *data, size_t size)
{
    g_autoptr(GString) kept = g_string_new(NULL);
    hl_filter_stderr(compiler, (const char *)data, size, kept);
    g_assert_cmpuint(kept->len, <=, size);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    parse_command(data, size);
    sieve(HL_COMPILER_GCC, data, size);
    sieve(HL_COMPILER_CLANG, data, size);
    return 0;
}
