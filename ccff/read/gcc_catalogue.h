/* What GCC's messages mean. The wordings are those of GCC 4.8 to 15. */
#pragma once

#include "ccff/base/pattern.h"
#include "ccff/base/vocabulary.h"

/* The part that a message plays in the analysis of a loop. */
typedef enum {
    HL_GCC_UNKNOWN,
    HL_GCC_PLAIN,       /* none */
    HL_GCC_ANALYSIS,    /* a new loop is looked at */
    HL_GCC_REASON,      /* what stands in the way */
    HL_GCC_SUMMARY,     /* ends a failed attempt, at the loop's place, right after its reason */
    HL_GCC_FATAL,       /* a reason that ends an attempt with no summary */
    HL_GCC_ATTEMPT_END, /* ends a failed attempt, and says nothing about why */
    HL_GCC_RESTART,     /* may stand between a reason and its summary */
    HL_GCC_IN_ORDER,
    HL_GCC_FAILED,
    HL_GCC_INSIDE_VECTORIZED, /* takes that failure back: the loop went with the one around it */
    HL_GCC_VECTORIZED,        /* a loop, or its epilogue; group 1 is the width in bytes */
    HL_GCC_EPILOGUE,
    HL_GCC_VERSIONED_FOR_ALIASING,
    HL_GCC_VERSIONED_FOR_ALIGNMENT,
} HlGccPart;

typedef struct {
    HlPattern pattern;
    HlGccPart part;
    HlTopic topic;
    HlCauses suggests;
} HlGccWording;

/* The entry for a message without its indentation. Never NULL. `match` may be NULL. */
const HlGccWording *hl_gcc_wording(HlKind kind, const char *text, HlMatch *match);

/* Whether `line` is the next line of `message`. */
bool hl_gcc_continues(const char *message, size_t message_length, const char *line, size_t length);
