#include "ccff/base/collections.h"

GPtrArray *hl_table_values(GHashTable *table, GCompareFunc compare)
{
    GPtrArray *values = g_ptr_array_sized_new(g_hash_table_size(table));
    GHashTableIter each;
    g_hash_table_iter_init(&each, table);
    for (void *value; g_hash_table_iter_next(&each, NULL, &value);)
        g_ptr_array_add(values, value);
    if (compare)
        hl_sort(values, compare);
    return values;
}

void hl_set_add_keys(GHashTable *set, GHashTable *table)
{
    g_autoptr(GList) keys = g_hash_table_get_keys(table);
    for (const GList *item = keys; item; item = item->next)
        g_hash_table_add(set, item->data);
}

void *hl_set_intern(GHashTable *set, const void *key, size_t size)
{
    void *member = g_hash_table_lookup(set, key);
    if (!member)
        g_hash_table_add(set, member = g_memdup2(key, size));
    return member;
}

void hl_add_once(GPtrArray *array, const void *item)
{
    if (!g_ptr_array_find(array, item, NULL))
        g_ptr_array_add(array, (void *)item);
}

void *hl_table_add(GHashTable *table, const void *key, void *value)
{
    g_hash_table_insert(table, (void *)key, value);
    return value;
}

GHashTable *hl_multimap_new(void)
{
    return g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);
}

GPtrArray *hl_multimap_at(GHashTable *map, const void *key)
{
    return HL_TABLE_AT(map, key, g_ptr_array_new());
}

char **hl_terminated(GPtrArray *array)
{
    g_ptr_array_add(array, NULL);
    array->len--; /* removing it would call the array's free function */
    return (char **)array->pdata;
}
