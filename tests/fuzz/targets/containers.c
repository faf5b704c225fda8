/* ELF, PE and COFF files and archives: finding the section, and adding to it. */
#include "ccff/embed/container.h"
#include "tests/fuzz/harness.h"

#define ADDED "what was added"

static GPtrArray *bytes_array_new(void)
{
    return g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
}

static GBytes *join(const GPtrArray *pieces)
{
    GByteArray *all = g_byte_array_new();
    HL_EACH (GBytes, piece, pieces)
        g_byte_array_append(all, g_bytes_get_data(piece, NULL), (guint)g_bytes_get_size(piece));
    return g_byte_array_free_to_bytes(all);
}

static void add_and_find(const HlContainer *container, GBytes *file)
{
    g_autoptr(GPtrArray) before = bytes_array_new(), pieces = bytes_array_new(),
                         after = bytes_array_new();
    g_autoptr(GString) added = g_string_new(ADDED);
    g_autoptr(GError) error = NULL;
    const bool done =
        container->find(file, before, &error) && container->add(file, added, pieces, &error);
    fuzz_check_outcome(done, error);
    if (!done)
        return;
    g_autoptr(GBytes) result = join(pieces);
    container->find(result, after, &error);
    g_assert_no_error(error);
    g_autoptr(GBytes) found = join(after);
    size_t size;
    const void *bytes = g_bytes_get_data(found, &size);
    g_assert_true(size && memmem(bytes, size, ADDED, strlen(ADDED)));
}

static void visit(const char *name, GBytes *file, G_GNUC_UNUSED void *data)
{
    static const HlContainer *const containers[] = {&hl_container_elf, &hl_container_coff};
    g_assert_nonnull(name);
    for (size_t i = 0; file && i < G_N_ELEMENTS(containers); i++)
        if (containers[i]->recognize(g_bytes_get_data(file, NULL), g_bytes_get_size(file)))
            add_and_find(containers[i], file);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(GBytes) file = g_bytes_new_static(data, size);
    if (hl_archive_recognize((const char *)data, size))
        hl_archive_each(file, visit, NULL, NULL);
    else
        visit("input", file, NULL);
    return 0;
}
