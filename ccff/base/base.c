#include "ccff/base/base.h"

#include "ccff/base/key.h"

G_DEFINE_QUARK(hotloop, hl_error)

bool hl_fail(GError **error, HlErrorCode code, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_propagate_error(error, g_error_new_valist(HL_ERROR, (int)code, format, arguments));
    va_end(arguments);
    return false;
}

const char *hl_intern(const char *text)
{
    return text ? hl_intern_len(text, strlen(text)) : NULL;
}

/* g_intern_string would need a copy of each span, and its table leaks as it grows. */
static const HlKey *find_or_add(const HlKey *key)
{
    static GMutex lock;
    static GHashTable *table;
    g_mutex_lock(&lock);
    if (!table)
        table = g_hash_table_new(hl_key_hash, hl_key_equal);
    HlKey *found = g_hash_table_lookup(table, key);
    if (!found) {
        found = g_malloc0(sizeof *key + key->length + 1);
        *found = *key;
        found->text = memcpy(found + 1, key->text, key->length);
        g_hash_table_add(table, found);
    }
    g_mutex_unlock(&lock);
    return found;
}

const char *hl_intern_len(const char *text, size_t length)
{
    static _Thread_local const HlKey *recent[8192]; /* keeps threads off the lock */
    if (!text)
        return NULL;
    const HlKey key = hl_key(text, strnlen(text, length));
    const HlKey **slot = &recent[key.hash % G_N_ELEMENTS(recent)];
    if (!*slot || !hl_key_equal(*slot, &key))
        *slot = find_or_add(&key);
    return (*slot)->text;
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

const char *hl_list_all(void *const *items, unsigned count)
{
    g_autoptr(GString) list = g_string_new(NULL);
    for (unsigned i = 0; i < count; i++)
        g_string_append_printf(list, "%s%s",
                               !i              ? ""
                               : i + 1 < count ? ", "
                                               : " and ",
                               (const char *)items[i]);
    return hl_intern(list->str);
}

const char *hl_list_some(void *const *items, unsigned count, unsigned most)
{
    g_autoptr(GString) list = g_string_new(NULL);
    for (unsigned i = 0; i < MIN(count, most); i++)
        hl_list_append(list, items[i]);
    if (count > most)
        g_string_append_printf(list, " and %u more", count - most);
    return hl_intern(list->str);
}
