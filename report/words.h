/* What every format says in the same words, about a run or a loop. Text is interned. */
#pragma once

#include "correlate/analysis.h"

const char *hl_program_name(const HlAnalysis *analysis);

/* Given a profile: "77% of the time is in loops that ran scalar." */
const char *hl_report_answer(const HlAnalysis *analysis);

/* A sentence, where there is only the compiler's word for what ran; else NULL. */
const char *hl_report_caveat(const HlAnalysis *analysis);

/* A new list of a loop's notes, the most telling first. */
GPtrArray *hl_loop_telling_notes(const HlLoop *loop);

/* "not vectorized", "vectorized, but ran scalar"... */
const char *hl_loop_status(const HlLoop *loop);

/* "axpy, inlined into step", with long template arguments left out. */
const char *hl_loop_owner(const HlLoop *loop);
