/* Finds, in one pass over a line, which of many short words it may hold. It can answer yes
 * wrongly, but never no. */
#pragma once

#include "ccff/base/base.h"

/* Two lanes of 64 bits, which shift apart, so no word spans both. */
typedef uint64_t HlPrefilterBits __attribute__((vector_size(16)));

/* Zero it before the first list. */
typedef struct {
    HlPrefilterBits starts, at_byte[256];
    HlPrefilterBits ends[16]; /* by list */
    unsigned lists, used;
} HlPrefilter;

/* Adds a NULL-terminated list, whose bit in the results is the next one. In a word, '\n' stands for
 * the line's start, or for its end without trailing blanks, and '9' for any digit. All words share
 * about 120 bytes. */
void hl_prefilter_add(HlPrefilter *keywords, const char *const *words);

/* A bit for each list that has a word in the line. */
unsigned hl_prefilter_find(const HlPrefilter *keywords, const char *text, size_t length);
