#include "ccff/base/collections.h"

#include "ccff/base/key.h"

enum {
    MAX_BYTES = 8 << 20
};

struct HlMemo {
    GHashTable *entries; /* each is an HlKey, then the value, then the text */
    size_t value_size, bytes;
};

HlMemo *hl_memo_new(size_t value_size)
{
    const HlMemo memo = {g_hash_table_new_full(hl_key_hash, hl_key_equal, g_free, NULL), value_size,
                         0};
    return g_memdup2(&memo, sizeof memo);
}

void hl_memo_free(HlMemo *memo)
{
    g_hash_table_unref(memo->entries);
    g_free(memo);
}

void *hl_memo_at(HlMemo *memo, const char *text, size_t length)
{
    const HlKey key = hl_key(text, length);
    HlKey *entry = g_hash_table_lookup(memo->entries, &key);
    if (entry)
        return entry + 1;
    const size_t size = sizeof key + memo->value_size + length;
    if ((memo->bytes += size) > MAX_BYTES) {
        g_hash_table_remove_all(memo->entries);
        memo->bytes = size;
    }
    entry = g_malloc0(size);
    *entry = key;
    entry->text = memcpy((char *)(entry + 1) + memo->value_size, text, length);
    g_hash_table_add(memo->entries, entry);
    return entry + 1;
}
