/* A span of text as the key of a GHashTable. */
#pragma once

#include <glib.h>
#include <stdint.h>
#include <string.h>

typedef struct {
    const char *text;
    uint32_t length, hash;
} HlKey;

/* Eight bytes a step: g_str_hash takes one, and would be most of the time on a large log. */
static inline HlKey hl_key(const char *text, size_t length)
{
    const uint64_t odd = 0x9e3779b97f4a7c15;
    uint64_t hash = length, word = 0;
    for (size_t at = 0; at + sizeof word < length; at += sizeof word) {
        memcpy(&word, text + at, sizeof word);
        hash = (hash ^ word) * odd;
        hash ^= hash >> 32;
    }
    if (length >= sizeof word)
        memcpy(&word, text + length - sizeof word, sizeof word);
    else
        for (size_t at = 0; at < length; at++)
            word = word << 8 | (uint8_t)text[at];
    return (HlKey){text, (uint32_t)length, (uint32_t)((hash ^ word) * odd >> 32)};
}

static inline guint hl_key_hash(const void *key)
{
    return ((const HlKey *)key)->hash;
}

static inline gboolean hl_key_equal(const void *left, const void *right)
{
    const HlKey *a = left, *b = right;
    return a->hash == b->hash && a->length == b->length && !memcmp(a->text, b->text, a->length);
}
