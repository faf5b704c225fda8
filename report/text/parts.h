/* Pieces that the report and the annotated source share. */
#pragma once

#include "report/text/page.h"
#include "report/view.h"

HlPage hl_page_for(const HlView *view, GString *out);

/* "app: 4,812 samples, 2.4 s of cpu-clock, GCC 12.2 -O3", as a line. */
void hl_put_heading(HlPage *page, const HlAnalysis *analysis);

const char *hl_program_name(const HlAnalysis *analysis);

/* Given a profile: "77% of the time is in loops that ran scalar." */
const char *hl_report_answer(const HlAnalysis *analysis);

/* A sentence, where there is only the compiler's word for what ran; else NULL. */
const char *hl_report_caveat(const HlAnalysis *analysis);

/* A new list of a loop's notes, the most telling first. */
GPtrArray *hl_loop_telling_notes(const HlLoop *loop);

/* "not vectorized", "vectorized, but ran scalar"... */
const char *hl_loop_status(const HlLoop *loop);
HlStyle hl_loop_style(const HlLoop *loop);

/* "axpy, inlined into step", with long template arguments left out. */
const char *hl_loop_owner(const HlLoop *loop);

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
