/* Sets, maps and lists, beyond GLib's. */
#pragma once

#include "ccff/base/base.h"

/* What GLib's hash tables lack. */

/* A new list of a table's values, which for a set are its members; sorted unless `compare` is NULL.
 */
GPtrArray *hl_table_values(GHashTable *table, GCompareFunc compare);

void hl_set_add_keys(GHashTable *set, GHashTable *table);

/* The member that equals `key`. If there is none, it is a copy of that. */
void *hl_set_intern(GHashTable *set, const void *key, size_t size);

/* The value for a key. If there is none, `make` is evaluated and becomes it. */
#define HL_TABLE_AT(table, key, make) \
    (g_hash_table_lookup(table, key) ?: hl_table_add(table, key, make))
void *hl_table_add(GHashTable *table, const void *key, void *value); /* returns `value` */

/* A table from a pointer to a GPtrArray, which is empty when it is first asked for. */
GHashTable *hl_multimap_new(void);
GPtrArray *hl_multimap_at(GHashTable *map, const void *key);

/* Appends an item that is not in the array yet. For short arrays. */
void hl_add_once(GPtrArray *array, const void *item);

/* The items with a NULL after them, which `len` does not count. Valid until the array changes. */
char **hl_terminated(GPtrArray *array);

/* The first index `at` below `count` for which `is_before` is false, else `count`. It must be true
 * up to some index, and false from there on. The steps need no branch, as half would be
 * mispredicted. */
#define HL_LOWER_BOUND(at, count, is_before)                         \
    ({                                                               \
        guint at##_low = 0;                                          \
        for (guint at##_left = (count); at##_left; at##_left /= 2) { \
            const guint at = at##_low + (at##_left - 1) / 2;         \
            at##_low = (is_before) ? (at) + 1 : at##_low;            \
        }                                                            \
        at##_low;                                                    \
    })

/* Finding a word in a list. */

/* Where `word` is in a list that ends with NULL, whatever its case; -1 if it is not there or NULL.
 */
int hl_word_index(const char *const *words, const char *word);

/* `words` has a space before and after each: " for while ". */
bool hl_word_among(const char *word, const char *words);

/* What was worked out from recent texts, as compilers say the same things again and again. It
 * forgets all once it holds a few MiB. */

typedef struct HlMemo HlMemo;

HlMemo *hl_memo_new(size_t value_size);
void hl_memo_free(HlMemo *memo);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HlMemo, hl_memo_free)

/* The value for a text, valid until the next call. A new one is zeroed, for the caller to fill. */
void *hl_memo_at(HlMemo *memo, const char *text, size_t length);
