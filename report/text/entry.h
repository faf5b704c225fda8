/* One loop of the text report: its source, the compiler's words and the hints. */
#pragma once

#include "report/text/parts.h"

/* `rank` is 0 in a list without a profile. */
void hl_put_entry(HlPage *page, const HlAnalysis *analysis, const HlLoop *loop, unsigned rank);

/* The same without its title. */
void hl_put_entry_body(HlPage *page, const HlAnalysis *analysis, const HlLoop *loop);

/* Another copy of the loop that was shown at rank `first`. */
void hl_put_repeat(HlPage *page, const HlAnalysis *analysis, const HlLoop *loop, unsigned rank,
                   unsigned first);

/* A labelled line of an entry. */
void hl_put_field(HlPage *page, const char *label, HlStyle style, const char *text);

/* Its telling lines alone. Returns whether the cause was put under one of them. */
bool hl_put_loop_source(HlPage *page, const HlAnalysis *analysis, const HlLoop *loop);
