#pragma once

#include <string.h>

/* The bytes of the UTF-8 byte-order mark that a string starts with; 0 without one. */
static inline size_t hl_bom_length(const char *text)
{
    return strncmp(text, "\xef\xbb\xbf", 3) ? 0 : 3;
}
