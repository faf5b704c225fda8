#include "correlate/input/images.h"

#include "ccff/base/collections.h"

enum {
    PAGE = 4096
};

typedef struct {
    HlBinary *binary; /* NULL if it cannot be read */
    int64_t modified_at;
    GHashTable *functions; /* a bare name to a GPtrArray of HlScope */
} Object;

static void free_object(void *data)
{
    Object *object = data;
    if (object->binary)
        hl_binary_close(object->binary);
    g_hash_table_unref(object->functions);
    g_free(object);
}

/* Demanglers differ in all but the last word outside brackets: "f" of "void n::f<T>(T) const". */
static const char *bare_name(const char *name)
{
    static const char letters[] = G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_$";
    const char *word = name;
    size_t length = 0;
    int depth = 0;
    for (const char *at = name; *at && (depth || !strchr(".@", *at));) {
        const size_t run = strspn(at, letters);
        if (run && !depth && !(run == 5 && g_str_has_prefix(at, "const"))) {
            word = at;
            length = run;
        }
        depth += (strchr("<([{", *at) != NULL) - (depth && strchr(">)]}", *at));
        at += run ?: 1;
    }
    return hl_intern_len(word, length);
}

static void index_function(Object *object, const char *name, const HlScope *function)
{
    GPtrArray *list = hl_multimap_at(object->functions, name);
    if (!list->len || list->pdata[list->len - 1] != function)
        g_ptr_array_add(list, (void *)function);
}

static const Object *object_at(GHashTable *objects, const char *path)
{
    Object *object = g_hash_table_lookup(objects, path);
    if (object)
        return object;
    object = hl_table_add(objects, path, g_new0(Object, 1));
    object->functions = hl_multimap_new();
    object->modified_at = hl_modified_at(path);
    if (g_file_test(path, G_FILE_TEST_IS_REGULAR))
        object->binary = hl_binary_open(path, NULL);
    if (!object->binary)
        return object;
    const GPtrArray *functions = hl_binary_symbol_functions(object->binary);
    HL_EACH (const HlScope, function, functions) {
        index_function(object, bare_name(function->name), function);
        if (function->symbol)
            index_function(object, bare_name(function->symbol), function);
    }
    return object;
}

/* How many addresses in a range fit a partial one; `address` gets one of them. */
static uint64_t count_fits(HlRange range, HlPartialAddress partial, uint64_t *address)
{
    const uint64_t at = partial.is_linked    ? partial.value
                        : partial.has_offset ? range.start + partial.offset
                                             : range.start + (partial.value - range.start) % PAGE;
    if (at < range.start || at >= range.end || (at - partial.value) % PAGE)
        return 0;
    *address = at;
    return partial.is_linked || partial.has_offset ? 1 : 1 + (range.end - 1 - at) / PAGE;
}

static bool find_offset(void *objects, const HlNamed *named, HlPartialAddress partial,
                        int64_t recorded_by, uint64_t *offset)
{
    const Object *object = object_at(objects, named->module);
    const GPtrArray *functions = g_hash_table_lookup(object->functions, bare_name(named->function));
    /* A later build may have the same function at the address, and other code in it. */
    if (!functions || (recorded_by && object->modified_at > recorded_by))
        return false;
    uint64_t fits = 0, address = 0;
    HL_EACH (const HlScope, function, functions) {
        const GArray *ranges = hl_binary_ranges(object->binary, function);
        for (guint i = 0; i < ranges->len; i++)
            fits += count_fits(g_array_index(ranges, HlRange, i), partial, &address);
    }
    return fits == 1 && hl_binary_offset(object->binary, address, offset);
}

HlAddressLookup hl_symbolizer_new(void)
{
    return (HlAddressLookup){find_offset, g_hash_table_new_full(NULL, NULL, NULL, free_object)};
}
