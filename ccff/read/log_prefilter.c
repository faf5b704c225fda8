/* The Shift-And search: a bit for each byte of each word says that the word matches so far. */
#include "ccff/read/log.h"

enum {
    LANE = 64
};

static void add_word(HlPrefilter *keywords, const char *word)
{
    const unsigned length = (unsigned)strlen(word);
    if (keywords->used % LANE + length > LANE)
        keywords->used += LANE - keywords->used % LANE;
    g_assert(keywords->used + length <= 8 * sizeof(HlPrefilterBits));
    const unsigned lane = keywords->used / LANE;
    uint64_t bit = (uint64_t)1 << keywords->used % LANE;
    keywords->starts[lane] |= bit;
    keywords->ends[keywords->lists][lane] |= bit << (length - 1);
    for (const char *at = word; *at; at++, bit <<= 1)
        for (unsigned byte = *at == '9' ? '0' : (uint8_t)*at; byte <= (uint8_t)*at; byte++)
            keywords->at_byte[byte][lane] |= bit;
    keywords->used += length;
}

void hl_prefilter_add(HlPrefilter *keywords, const char *const *words)
{
    g_assert(keywords->lists < G_N_ELEMENTS(keywords->ends));
    for (; *words; words++)
        add_word(keywords, *words);
    keywords->lists++;
}

typedef struct {
    HlPrefilterBits matching, seen;
} Search;

static inline Search step(const HlPrefilter *keywords, Search search, char byte)
{
    const HlPrefilterBits matching =
        (search.matching << 1 | keywords->starts) & keywords->at_byte[(uint8_t)byte];
    return (Search){matching, search.seen | matching};
}

unsigned hl_prefilter_find(const HlPrefilter *keywords, const char *text, size_t length)
{
    size_t trimmed = length, at = 0;
    while (trimmed && g_ascii_isspace(text[trimmed - 1]))
        trimmed--;
    Search search = step(keywords, (Search){0}, '\n');
    while (at < trimmed)
        search = step(keywords, search, text[at++]);
    const Search ended = step(keywords, search, '\n');
    while (at < length)
        search = step(keywords, search, text[at++]);
    const HlPrefilterBits seen = search.seen | ended.matching;
    unsigned found = 0;
    for (unsigned list = 0; list < keywords->lists; list++) {
        const HlPrefilterBits ends = seen & keywords->ends[list];
        found |= (unsigned)((ends[0] | ends[1]) != 0) << list;
    }
    return found;
}
