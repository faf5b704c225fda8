/* Pieces that the text views share: the heading, and lines of source. */
#pragma once

#include "correlate/source/scan/source.h"
#include "report/common/page.h"
#include "report/common/words.h"
#include "report/text/text.h"

HlPage hl_page_for(const HlView *view, GString *out);

/* "app: 4,812 samples, 2.4 s of cpu-clock, GCC 12.2 -O3", as a line. */
void hl_put_heading(HlPage *page, const HlAnalysis *analysis);

HlStyle hl_loop_style(const HlLoop *loop);

/* The geometry of a run of source lines. */
typedef struct {
    const HlSource *source;
    int digits;      /* of the line numbers */
    unsigned indent; /* columns to leave out */
    unsigned clip;   /* the page column to cut lines at; 0 for none */
} HlListing;

/* The gutter: a share of the time, or blanks if that is 0. */
void hl_put_share(HlPage *page, double share);

/* A source line behind its share of the time. */
void hl_put_source_line(HlPage *page, const HlListing *listing, uint32_t line, double share);

/* Starts a line of comment under a column of a source line; 0 is its first word. */
void hl_put_under(HlPage *page, const HlListing *listing, uint32_t line, uint32_t column);

/* The blank columns that a source line starts with; UINT_MAX if that is all of it. */
unsigned hl_line_indent(const HlSource *source, uint32_t line);
