/* Text for a terminal. Whatever is put on a page is made inert first, so that no file name, source
 * line or message can move the cursor or change colours. */
#pragma once

#include "ccff/base/base.h"

typedef enum {
    HL_STYLE_PLAIN,
    HL_STYLE_STRONG,
    HL_STYLE_FAINT,
    HL_STYLE_GOOD,
    HL_STYLE_BAD,
    HL_STYLE_NOTE,
} HlStyle;

typedef struct {
    GString *out;
    bool color;
    unsigned width;  /* where prose wraps; 0 for never */
    unsigned column; /* of the next character, from 0 */
} HlPage;

HlPage *hl_put(HlPage *page, HlStyle style, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* The same, and ends the line. */
#define hl_put_line(...) hl_put_newline(hl_put(__VA_ARGS__))

/* Wraps at blanks, with further lines under the first, and ends the line. */
void hl_put_paragraph(HlPage *page, HlStyle style, const char *text);
void hl_put_newline(HlPage *page);

/* Ends a line of any output. What a CI runner would obey in its log gets a backslash. */
void hl_end_line(GString *out);

/* Adds blanks up to `column`, and at least `least`. */
void hl_put_padding(HlPage *page, unsigned column, unsigned least);

/* The columns that `length` bytes take once put on a page. */
unsigned hl_text_width(const char *text, size_t length);

/* Cuts to about `width` columns, ending in "...". Interned, as are the next three. */
const char *hl_text_clip(const char *text, unsigned width);

/* A C++ name of more than `width` columns with its deepest template arguments as "<...>". */
const char *hl_text_short_name(const char *name, unsigned width);

/* "4,812 samples", "1 sample". */
const char *hl_text_count(uint64_t count, const char *noun);
const char *hl_text_number(uint64_t count);

/* Tabs become blanks, at stops of 4. */
const char *hl_text_expand_tabs(const char *text, size_t length);

/* Whether a character reorders the text around it. */
bool hl_is_bidi_control(gunichar c);
