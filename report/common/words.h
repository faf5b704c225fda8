/* The words that all formats share. */
#pragma once

#include "correlate/model/analysis.h"
#include "correlate/model/loop.h"

/* What every format says in the same words, about a run or a loop. Text is interned. */

const char *hl_program_name(const HlAnalysis *analysis);

typedef struct {
    const char *headline; /* "77% of the time is in loops that ran scalar" */
    const char *margins;  /* how far to trust that: sentences, each after a blank */
} HlAnswer;

/* Given a profile. */
HlAnswer hl_report_answer(const HlAnalysis *analysis);

/* How the answer splits into own code and calls, and the kernel time that it leaves out; NULL if
 * there is next to none of either. */
const char *hl_report_breakdown(const HlAnalysis *analysis);

/* The share of the time that has no samples. */
double hl_missed_share(const HlAnalysis *analysis);

/* Its status, and what has the most of its time apart from its own code: "not vectorized, 18.2% of
 * it in powf". As everywhere, the share is of the whole run. */
const char *hl_loop_headline(const HlAnalysis *analysis, const HlLoop *loop);

/* A clause on a loop's time in calls; NULL if there is next to none or, unless it is to stand
 * alone, if the headline says it all. */
const char *hl_loop_call_time(const HlAnalysis *analysis, const HlLoop *loop, bool stands_alone);

/* A sentence on the time whose callers are not known; NULL if there is next to none. */
const char *hl_report_unreached(const HlAnalysis *analysis);

/* A clause on a loop's time in the kernel; NULL if there is next to none. */
const char *hl_loop_kernel_time(const HlAnalysis *analysis, const HlLoop *loop);

/* A sentence, where there is only the compiler's word for what ran; else NULL. */
const char *hl_report_caveat(const HlAnalysis *analysis);

/* A new list of a loop's notes, the most telling first. */
GPtrArray *hl_loop_telling_notes(const HlLoop *loop);

/* "not vectorized", "vectorized, but ran scalar"... */
const char *hl_loop_status(const HlLoop *loop);

/* "src/step.c:12": of the loop or, if that is in a system header, of the user's call. */
const char *hl_loop_users_place(const HlLoop *loop);

/* What its cause points at, within the user's inlined code if it is there; else zero. */
HlSite hl_loop_blamed_site(const HlLoop *loop);

/* "axpy, inlined into step", with long template arguments left out. */
const char *hl_loop_owner(const HlLoop *loop);

/* What came of a trial, in words. */
const char *hl_proof_outcome(const HlProof *proof);

/* A change and what came of it. */
const char *hl_trial_words(const HlHint *trial);

/* The HlHints to name: all that were refuted and, for a loop without a fix, a few of the others. */
GPtrArray *hl_trials_turned_down(const HlLoop *loop);

/* "A fix is proven for 2 of 3 loops"; NULL if no loop was chosen for a trial. */
const char *hl_trials_headline(const HlAnalysis *analysis);

/* A trial that settles nothing leaves its hint standing, although that was tried. */
bool hl_hint_is_untried(const HlLoop *loop, const HlHint *hint);
