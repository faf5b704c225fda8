/* The things that keep a loop scalar, each found from instructions, source and remarks together. */
#pragma once

#include "correlate/advice/evidence.h"

typedef enum {
    HL_WEIGHT_NONE,
    HL_WEIGHT_POSSIBLE, /* it is there, and is the cause if the compiler's words fit it */
    HL_WEIGHT_LIKELY,   /* it is the cause unless the compiler's words fit another */
    HL_WEIGHT_CERTAIN,  /* it alone keeps the loop scalar, but a flag or small edit can lift it */
    HL_WEIGHT_INHERENT, /* the loop cannot vectorize in this form */
} HlWeight;

typedef struct {
    HlCause cause;
    HlWeight weight;
    const char *text;                /* in plain words */
    const char *name;                /* of the variable, call or flag; NULL if it is not known */
    const HlSourceFact *source_fact; /* what it rests on; either may be NULL */
    const HlMachineFact *machine_fact;
    HlSite site; /* where neither says it */
} HlBlocker;

/* Each HlBlocker, the deepest first. They point into the case. */
GArray *hl_find_blockers(const HlEvidence *e);

/* "+", "*", "min" or "max", from either of a reduction's witnesses; NULL with neither. */
const char *hl_reduction_operator(const HlSourceFact *source_fact,
                                  const HlMachineFact *machine_fact);

bool hl_blocker_is_extremum(const HlBlocker *reduction);
bool hl_blocker_is_conditional_store(const HlBlocker *blocker);

/* Whether it is floor or the like, on a target that has no vector instruction for that. */
bool hl_blocker_lacks_rounding_instruction(const HlEvidence *e, const HlBlocker *blocker);
