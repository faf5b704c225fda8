/* Finding a word in a list. */
#pragma once

#include "ccff/base/base.h"

/* Where `word` is in a list that ends with NULL, whatever its case; -1 if it is not there or NULL.
 */
int hl_word_index(const char *const *words, const char *word);

/* `words` has a space before and after each: " for while ". */
bool hl_word_among(const char *word, const char *words);
