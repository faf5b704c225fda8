/* The lines of an input, streamed. LF, CRLF and CR each end a line; terminal escape sequences
 * (colours, hyperlinks) and NUL bytes are removed. */
#pragma once

#include "ccff/base/input.h"

typedef struct HlLines HlLines;

/* `input` must outlive the result. */
HlLines *hl_lines_new(HlInput *input);
void hl_lines_free(HlLines *lines);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HlLines, hl_lines_free)

/* The next line, NUL-terminated and valid until the next call; NULL at the end. */
const char *hl_lines_next(HlLines *lines, size_t *length);

/* Of the line last returned, from 1. */
size_t hl_lines_number(const HlLines *lines);

/* Whether the line last returned had a line ending. */
bool hl_lines_ended(const HlLines *lines);

/* Fails if the lines stopped early: on a read error, or at a line past HL_MAX_LINE. */
bool hl_lines_finish(HlLines *lines, GError **error);
