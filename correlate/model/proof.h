/* A hint, and what came of trying it. */
#pragma once

#include "correlate/model/edit.h"

typedef enum {
    HL_SAFETY_SAFE,
    HL_SAFETY_CHANGES_ROUNDING,
    HL_SAFETY_NEEDS_PROMISE,
    HL_SAFETY_REWRITE,
} HlSafety;

/* How all that a program produces compares with that before a change. */
typedef enum {
    HL_OUTPUT_UNKNOWN,
    HL_OUTPUT_SAME,
    HL_OUTPUT_ROUNDED,
    HL_OUTPUT_DIFFERENT,
    HL_OUTPUT_VARIES, /* all of it varies by itself */
    HL_OUTPUT_EMPTY,
    HL_OUTPUT_COUNT,
} HlOutput;

typedef struct {
    HlOutput output;
    const char *compared;   /* streams and files, one to a line */
    const char *difference; /* where the first is; NULL if there is none */
    double largest;         /* relative difference in rounding */
    unsigned masked;        /* fields that vary by themselves */
    bool checked;           /* the user's own test passed */
} HlComparison;

typedef enum {
    HL_SPEED_UNTIMED,
    HL_SPEED_FASTER,
    HL_SPEED_SAME,
    HL_SPEED_SLOWER,
    HL_SPEED_UNDECIDED,
    HL_SPEED_COUNT,
} HlSpeed;

typedef enum {
    HL_CLOCK_WALL,
    HL_CLOCK_CPU,
    HL_CLOCK_PRINTED,
    HL_CLOCK_COUNT,
} HlClock;

typedef struct {
    HlSpeed speed;
    double speedup, low, high; /* with its confidence interval; 0 if it was not timed */
    HlClock clock;
    unsigned rounds;
} HlTiming;

typedef enum {
    HL_VERDICT_FAILED,     /* it was not built, or left the loop scalar */
    HL_VERDICT_VECTORIZES, /* and no more is known */
    HL_VERDICT_PROVEN,     /* faster, with the same results */
    HL_VERDICT_REFUTED,    /* other results, or not faster */
    HL_VERDICT_COMPILES,   /* it aims at no vector code, and no more is known */
    HL_VERDICT_COUNT,
} HlVerdict;

/* What came of trying a change. */
typedef struct {
    bool vectorized;
    bool recommended;
    bool brief; /* from a report of version 0.1, which has fewer fields */
    HlVerdict verdict;
    const HlEdit *edits;       /* as hl_edits_keep gives them */
    const char *patch;         /* NULL without edits */
    const char *binary_patch;  /* the same in ASCII, if that is not UTF-8; else NULL */
    const char *gained, *lost; /* other loops, a "file:line" to a line; NULL if it failed */
    HlTiming timing;
    HlComparison comparison;
    const char *note; /* why it could not be built or timed, or was dropped; else NULL */
} HlProof;

/* `rounding`: the change is labelled as one that may alter it. */
bool hl_comparison_refutes(const HlComparison *comparison, bool rounding);

/* Whether the runs gave no result by which to tell a wrong program. */
bool hl_comparison_is_blind(const HlComparison *comparison);

/* What the measurements amount to, of a change that was built and did what it aims at. */
HlVerdict hl_proof_verdict(const HlProof *proof, HlSafety safety, bool rounding);

/* The estimated speed-up of the whole program; zero if there is no estimate. */
typedef struct {
    double low, high;
} HlGain;

typedef struct {
    const char *id;
    const char *text;  /* its words, then its conditions in parentheses */
    const char *words; /* NULL if they are all of the text */
    const char *flags; /* with blanks between them */
    HlSafety safety;
    bool assumes_no_overlap;
    bool gains_alone, is_shared; /* as in HlFix */
    HlGain gain;
    bool tried;
    HlProof proof;
} HlHint;

/* Whether it only adds flags. */
bool hl_hint_is_flag(const HlHint *hint);

/* Whether it gains without vector code, or says to leave the loop. Vector code alone is no
 * reason to prefer another fix. */
bool hl_hint_outranks_vectorizing(const HlHint *hint);

const char *hl_safety_name(HlSafety safety);

/* As JSON has them; NULL for what is not known. */
extern const char *const hl_output_names[HL_OUTPUT_COUNT],
    *const hl_speed_names[HL_SPEED_COUNT], *const hl_clock_names[HL_CLOCK_COUNT],
                                               *const hl_verdict_names[HL_VERDICT_COUNT];
