/* The parts that the terminal writers share. */
#pragma once

#include "correlate/source/scan/source.h"
#include "report/common/page.h"
#include "report/common/view.h"
#include "report/common/words.h"
#include "report/text/text.h"

/* Pieces that the text views share: the heading, and lines of source. */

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

/* One loop of the text report: its source, the compiler's words and the hints. */

/* `rank` is 0 in a list without a profile. `copies` says which ones it stands for, or is NULL. */
void hl_put_entry(HlPage *page, const HlAnalysis *analysis, const HlLoop *loop, unsigned rank,
                  const char *copies);

/* The same under a title of the caller's, which names the place `titled`. */
void hl_put_entry_body(HlPage *page, const HlAnalysis *analysis, const HlLoop *loop, HlSite titled);

/* A labelled line of an entry. */
void hl_put_field(HlPage *page, const char *label, HlStyle style, const char *text);

/* Its telling lines alone. Returns whether the cause was put under one of them. */
bool hl_put_loop_source(HlPage *page, const HlAnalysis *analysis, const HlLoop *loop);

/* A loop's proven fix with its patch; else what was tried in vain, and the hints. */
void hl_put_advice(HlPage *page, const HlLoop *loop);

/* A loop's instructions with their samples and source lines, part by part. */
void hl_put_assembly(HlPage *page, const HlAnalysis *analysis, const HlLoop *loop);

/* Which stretches of source `annotate` shows. */

typedef struct {
    const HlFile *file;
    const char *function; /* NULL for a whole file */
    uint32_t first, last;
    HlTally tally;
} HlExcerpt;

/* Each HlExcerpt: those that the view names, else the hottest functions, else those with a missed
 * loop. Fails if a name matches nothing. */
GPtrArray *hl_excerpts_select(const HlAnalysis *analysis, const HlView *view, GError **error);

/* What `tune` found, for an analysis that has a tuning. */
void hl_put_plan(HlPage *page, const HlAnalysis *analysis, const HlView *view);
