#pragma once

#include "correlate/binary/binary.h"

/* Whether a symbol table of the file has one of `names`, which end with NULL, defined or not. */
bool hl_binary_mentions(const HlBinary *binary, const char *const *names);
