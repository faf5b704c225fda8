#include "ccff/base/base.h"

#include <string.h>
#include <zlib.h>

G_DEFINE_QUARK(hotloop, hl_error)

bool hl_fail(GError **error, HlErrorCode code, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_propagate_error(error, g_error_new_valist(HL_ERROR, (int)code, format, arguments));
    va_end(arguments);
    return false;
}

typedef struct {
    const char *text;
    uint32_t length, hash;
} Interned;

static guint hash_interned(const void *key)
{
    return ((const Interned *)key)->hash;
}

static gboolean same_interned(const void *left, const void *right)
{
    const Interned *a = left, *b = right;
    return a->length == b->length && !memcmp(a->text, b->text, a->length);
}

const char *hl_intern(const char *text)
{
    return text ? hl_intern_len(text, strlen(text)) : NULL;
}

/* g_intern_string would need a copy of each span, and its table leaks as it grows. */
const char *hl_intern_len(const char *text, size_t length)
{
    static GMutex lock;
    static GHashTable *table;
    if (!text)
        return NULL;
    Interned key = {text, (uint32_t)strnlen(text, length), 0};
    key.hash = (uint32_t)crc32_z(0, (const Bytef *)text, key.length);

    g_mutex_lock(&lock);
    if (!table)
        table = g_hash_table_new(hash_interned, same_interned);
    Interned *found = g_hash_table_lookup(table, &key);
    if (!found) {
        found = g_malloc0(sizeof key + key.length + 1);
        *found = key;
        found->text = memcpy(found + 1, text, key.length);
        g_hash_table_add(table, found);
    }
    g_mutex_unlock(&lock);
    return found->text;
}

const char *hl_intern_printf(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return hl_intern(text);
}

static int compare_elements(const void *a, const void *b, void *compare)
{
    return (*(GCompareFunc *)compare)(*(void *const *)a, *(void *const *)b);
}

void hl_sort(GPtrArray *array, GCompareFunc compare)
{
    g_ptr_array_sort_with_data(array, compare_elements, &compare);
}

const char *hl_shell_word(const char *word)
{
    if (*word && !word[strcspn(word, " \t\n'\"\\$`;&|<>()*?[]{}#~!")])
        return hl_intern(word);
    g_autofree char *text = g_shell_quote(word);
    return hl_intern(text);
}

void hl_list_append(GString *list, const char *item)
{
    g_string_append_printf(list, "%s%s", list->len ? ", " : "", item);
}
