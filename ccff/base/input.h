/* An input file or standard input, as a stream of bytes. gzip is unpacked, a byte-order mark is
 * dropped, and UTF-16 after one becomes UTF-8. Error messages leave out the input's name. */
#pragma once

#include <sys/types.h>

#include "ccff/base/base.h"

typedef struct HlInput HlInput;

/* "-" is standard input. */
HlInput *hl_input_open(const char *path, GError **error);
void hl_input_close(HlInput *input);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HlInput, hl_input_close)

/* The path as given, or "standard input". Interned. */
const char *hl_input_name(const HlInput *input);

/* The first bytes, up to 64 KiB and followed by a NUL, to tell the format by. Consumes nothing. */
const char *hl_input_head(const HlInput *input, size_t *size);

/* Returns how many bytes were read: 0 at the end, -1 on error. */
ssize_t hl_input_read(HlInput *input, void *buffer, size_t size, GError **error);

/* The whole of an input that was not read from yet; mapped where it is a plain file. If gzip
 * data ends early, it sets HL_ERROR_TRUNCATED and still returns what came before. */
GBytes *hl_input_contents(HlInput *input, GError **error);
