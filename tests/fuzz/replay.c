/* Runs a fuzz target on each file named, without libFuzzer. */
#include <stdio.h>

#include "tests/fuzz/harness.h"

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++) {
        g_autoptr(GError) error = NULL;
        g_autofree char *text = NULL;
        size_t size;
        g_file_get_contents(argv[i], &text, &size, &error);
        g_assert_no_error(error);
        fprintf(stderr, "%s\n", argv[i]);
        /* Without GLib's closing NUL, so that a sanitizer sees a read past the end. */
        g_autofree uint8_t *data = size ? g_memdup2(text, size) : g_malloc(1);
        LLVMFuzzerTestOneInput(data, size);
    }
    printf("replayed %d\n", argc - 1);
    return 0;
}
