/* The lines of an input, streamed. LF, CRLF and CR each end a line; terminal escape sequences
 * (colours, hyperlinks) and NUL bytes are removed, and the no-break spaces of text that was pasted
 * from a web page become blanks. */
#pragma once

#include "ccff/base/input.h"
#include "ccff/base/problem.h"

typedef struct HlLineReader HlLineReader;

/* `input` must outlive the result. */
HlLineReader *hl_line_reader_new(HlInput *input);
void hl_line_reader_free(HlLineReader *lines);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HlLineReader, hl_line_reader_free)

/* The next line, NUL-terminated and valid until the next call; NULL at the end. */
const char *hl_line_reader_next(HlLineReader *lines, size_t *length);

/* Of the line last returned, from 1. */
size_t hl_line_reader_number(const HlLineReader *lines);

/* Whether the line last returned had a line ending. */
bool hl_line_reader_ended(const HlLineReader *lines);

/* After the last line: if that has text and no ending, says that the input may be cut. */
void hl_line_reader_check_ending(const HlLineReader *lines, HlProblems *problems);

/* Fails if the lines stopped early: on a read error, or at a line past HL_MAX_LINE. */
bool hl_line_reader_finish(HlLineReader *lines, GError **error);
