/* The Shift-And search: a bit for each byte of each word says that the word matches so far. */
#include "ccff/read/log_prefilter.h"

#include <string.h>

enum {
    LANE = 64
};

static void add_word(HlClues *clues, const char *word)
{
    const unsigned length = (unsigned)strlen(word);
    if (clues->used % LANE + length > LANE)
        clues->used += LANE - clues->used % LANE;
    g_assert(clues->used + length <= 8 * sizeof(HlClueBits));
    const unsigned lane = clues->used / LANE;
    uint64_t bit = (uint64_t)1 << clues->used % LANE;
    clues->starts[lane] |= bit;
    clues->ends[clues->lists][lane] |= bit << (length - 1);
    for (const char *at = word; *at; at++, bit <<= 1)
        for (unsigned byte = *at == '9' ? '0' : (uint8_t)*at; byte <= (uint8_t)*at; byte++)
            clues->at_byte[byte][lane] |= bit;
    clues->used += length;
}

void hl_clues_add(HlClues *clues, const char *const *words)
{
    g_assert(clues->lists < G_N_ELEMENTS(clues->ends));
    for (; *words; words++)
        add_word(clues, *words);
    clues->lists++;
}

typedef struct {
    HlClueBits matching, seen;
} Search;

static inline Search step(const HlClues *clues, Search search, char byte)
{
    const HlClueBits matching =
        (search.matching << 1 | clues->starts) & clues->at_byte[(uint8_t)byte];
    return (Search){matching, search.seen | matching};
}

unsigned hl_clues_find(const HlClues *clues, const char *text, size_t length)
{
    size_t trimmed = length, at = 0;
    while (trimmed && g_ascii_isspace(text[trimmed - 1]))
        trimmed--;
    Search search = step(clues, (Search){0}, '\n');
    while (at < trimmed)
        search = step(clues, search, text[at++]);
    const Search ended = step(clues, search, '\n');
    while (at < length)
        search = step(clues, search, text[at++]);
    const HlClueBits seen = search.seen | ended.matching;
    unsigned found = 0;
    for (unsigned list = 0; list < clues->lists; list++) {
        const HlClueBits ends = seen & clues->ends[list];
        found |= (unsigned)((ends[0] | ends[1]) != 0) << list;
    }
    return found;
}
