#include "ccff/base/collections.h"

int hl_word_index(const char *const *words, const char *word)
{
    for (int i = 0; word && words[i]; i++)
        if (g_ascii_strcasecmp(words[i], word) == 0)
            return i;
    return -1;
}

bool hl_word_among(const char *word, const char *words)
{
    for (const char *hit = words; word && *word && (hit = strchr(hit + 1, *word));) {
        size_t same = 0;
        while (hit[-1] == ' ' && word[same] && word[same] == hit[same])
            same++;
        if (!word[same] && hit[same] == ' ')
            return true;
    }
    return false;
}
