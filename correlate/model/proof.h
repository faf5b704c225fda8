/* A hint, and what came of trying it. */
#pragma once

#include "ccff/base/base.h"

typedef enum {
    HL_SAFETY_SAFE,
    HL_SAFETY_CHANGES_ROUNDING,
    HL_SAFETY_NEEDS_PROMISE,
    HL_SAFETY_REWRITE,
} HlSafety;

/* How a program's output compares with that before a change; the worse, the higher. */
typedef enum {
    HL_OUTPUT_UNKNOWN,
    HL_OUTPUT_SAME,
    HL_OUTPUT_ROUNDED,
    HL_OUTPUT_DIFFERENT,
    HL_OUTPUT_VARIES, /* the old program does not even agree with itself */
} HlOutput;

/* What came of trying a change. */
typedef struct {
    bool vectorized;
    bool recommended;
    bool rounds;                      /* the change is labelled as one that may change rounding */
    const char *flags;                /* with blanks between them */
    const char *patch;                /* NULL without edits */
    const char *gained, *lost;        /* other loops, a "file:line" to a line; NULL if it failed */
    double speedup, slowest, fastest; /* the median and its range; 0 if it was not timed */
    HlOutput output;
    const char *note; /* why it could not be built or timed; else NULL */
} HlProof;

/* Whether a proof's timings do not agree that the change is a gain, or a loss. */
bool hl_proof_is_noise(const HlProof *proof);

/* Whether its run speaks against a change. */
bool hl_proof_objection(const HlProof *proof);

typedef struct {
    const char *id, *text;
    HlSafety safety;
    bool tried;
    HlProof proof;
} HlHint;

const char *hl_safety_name(HlSafety safety);
