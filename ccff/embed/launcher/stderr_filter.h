/* Taking the remarks that we asked for out of a compiler's standard error. */
#pragma once

#include "ccff/base/vocabulary.h"

/* Appends to `diagnostics` what the compiler would have printed without our flags. Returns false
 * if that cannot be told from `text`. */
bool hl_filter_stderr(HlCompiler compiler, const char *text, size_t size, GString *diagnostics);
