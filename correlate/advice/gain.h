/* What a fix would gain, by a loop's share of the time, its limit and its counts. */
#pragma once

#include "correlate/advice/evidence.h"
#include "correlate/model/fix.h"

/* Whether it waits on memory or on other threads, or runs only a few iterations at a time. */
bool hl_vectors_cannot_help(const HlLoop *loop);

/* Whether its edits take loads, stores or tests out of the loop, which helps scalar code too. */
bool hl_fix_saves_scalar_work(const HlFix *fix);

/* Whether it lets the compiler inline a call, which helps scalar code too. */
bool hl_fix_inlines(const HlFix *fix);

/* Whether a fix aims only at vector code. */
bool hl_fix_needs_vectors(const HlFix *fix);

/* Sets the gain of each HlFix for which there is an estimate. */
void hl_estimate_gains(const HlEvidence *e, const GPtrArray *fixes);

/* One change mends all copies of a source loop, so each of their hints gets the gain of them all.
 */
void hl_gains_add_up(const HlAnalysis *analysis);

/* Whether the nest still does every iteration afterwards. */
bool hl_fix_only_reorders(const HlFix *fix);
