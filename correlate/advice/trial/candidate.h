/* The changes that might vectorize a loop, and that would not make it wrong. */
#pragma once

#include "correlate/advice/blockers.h"
#include "correlate/advice/trial/edit.h"

typedef struct {
    const char *id;    /* that of the hint which it stands for; a pair has both, joined by "+" */
    const char *words; /* "add -O3" */
    const char *risk;  /* what its safety rests on; NULL if nothing */
    HlSafety safety;
    bool rounds;           /* it may change floating-point results, and says so */
    unsigned breadth;      /* how much of the program it touches */
    GPtrArray *flags;      /* interned words */
    GArray *edits;         /* HlEdit */
    const HlUnit *partner; /* another unit to compile with the flags, for link-time inlining */
} HlCandidate;

HlCandidate *hl_candidate_new(const char *id, HlSafety safety, unsigned breadth, const char *flags);
void hl_candidate_free(HlCandidate *candidate);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HlCandidate, hl_candidate_free)

/* Both at once; NULL if they exclude each other. */
HlCandidate *hl_candidate_pair(const HlCandidate *a, const HlCandidate *b);

/* The safer first, then the narrower. */
int hl_candidate_compare(const void *left, const void *right);

/* Each HlCandidate for a loop, in that order. Where there is none, `*why` says so. */
GPtrArray *hl_candidates_for(HlLoop *loop, const HlAnalysis *analysis, const char **why);

/* The part of that which edits the source. `dependent`: iterations may depend on each other. */
void hl_add_edit_candidates(GPtrArray *candidates, const HlCase *c, const HlBlocker *call,
                            bool dependent);
