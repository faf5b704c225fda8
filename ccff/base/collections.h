/* What GLib's hash tables lack. */
#pragma once

#include "ccff/base/base.h"

/* A new list of a table's values, which for a set are its members; sorted unless `compare` is NULL.
 */
GPtrArray *hl_table_values(GHashTable *table, GCompareFunc compare);

void hl_set_add_keys(GHashTable *set, GHashTable *table);

/* The member that equals `key`. If there is none, it is a copy of that. */
void *hl_set_intern(GHashTable *set, const void *key, size_t size);

/* A table from a pointer to a GPtrArray, which is empty when it is first asked for. */
GHashTable *hl_multimap_new(void);
GPtrArray *hl_multimap_at(GHashTable *map, const void *key);
