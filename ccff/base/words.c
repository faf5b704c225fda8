#include "ccff/base/words.h"

int hl_word_index(const char *const *words, const char *word)
{
    for (int i = 0; word && words[i]; i++)
        if (g_ascii_strcasecmp(words[i], word) == 0)
            return i;
    return -1;
}
