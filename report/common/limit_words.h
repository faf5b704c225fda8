/* The words for what was measured of a loop, and for what a hint may gain. Text is interned, and
 * NULL where there is nothing to say. */
#pragma once

#include "correlate/model/analysis.h"

/* "waits on memory" */
const char *hl_limit_status(HlLimit limit);

/* "about 1,023 iterations at a time, over 4 MiB, which fits the L3 cache" */
const char *hl_loop_extent_words(const HlLoop *loop);

/* Why it has its limit: "61% of its time is spent waiting for t[p] (line 12), at scattered places"
 */
const char *hl_loop_limit_words(const HlLoop *loop);

/* Both, and any overlap, as one line. */
const char *hl_loop_measured_words(const HlLoop *loop);

/* "a[i][j] steps 4,096 bytes" */
const char *hl_access_words(const HlAccess *access);

/* "2.1 to 2.5×" */
const char *hl_gain_range(HlGain gain);

/* A hint's text, with its gain among its conditions unless it was timed. */
const char *hl_hint_with_gain(const HlHint *hint);

/* The hint of a loop that is expected to gain the most, or NULL. */
const HlHint *hl_loop_best_hint(const HlLoop *loop);

/* A sentence on the hint that is most worth following in the whole report. */
const char *hl_report_priority(const HlAnalysis *analysis);
