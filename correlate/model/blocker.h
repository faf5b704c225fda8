/* One thing that keeps a loop scalar: its kind, its place and its operands. */
#pragma once

#include "ccff/base/vocabulary.h"
#include "correlate/model/operator.h"
#include "correlate/model/site.h"
#include "correlate/model/tally.h"

typedef enum {
    HL_BLOCKER_NONE,
#define KIND(name, cause, words) HL_BLOCKER_##name,
#include "correlate/model/blocker_kinds.h"
#undef KIND
} HlBlockerKind;

typedef enum {
    HL_WEIGHT_NONE,
    HL_WEIGHT_POSSIBLE, /* it is there, and is the cause if the compiler's words fit it */
    HL_WEIGHT_LIKELY,   /* it is the cause unless the compiler's words fit another */
    HL_WEIGHT_CERTAIN,  /* it alone keeps the loop scalar, but a flag or small edit can lift it */
    HL_WEIGHT_INHERENT, /* the loop cannot vectorize in this form */
} HlWeight;

typedef struct {
    HlBlockerKind kind;
    HlCause cause;
    HlWeight weight;
    const struct HlSourceFact *source_fact; /* what it rests on; either may be NULL */
    const struct HlMachineFact *machine_fact;
    const char *name;      /* of the variable, call or flag; NULL if it is not known */
    const char *others[2]; /* further operands, as its kind's words have them */
    HlOperator operation;  /* of a reduction, or the one that has no vector form */
    HlSite site;           /* a rule sets it only where no source fact says it */
    HlExecution execution;
} HlBlocker;

HlCause hl_blocker_cause(HlBlockerKind kind);

/* After the weight come its two facts, its name and its other operands. */
#define HL_BLOCKER(KIND, how_sure, ...)                        \
    ((HlBlocker){.kind = HL_BLOCKER_##KIND,                    \
                 .cause = hl_blocker_cause(HL_BLOCKER_##KIND), \
                 .weight = (how_sure),                         \
                 __VA_ARGS__})

static inline bool hl_blocker_is_too_many_tests(const HlBlocker *blocker)
{
    return blocker->kind == HL_BLOCKER_TOO_MANY_TESTS ||
           blocker->kind == HL_BLOCKER_SAID_TOO_MANY_TESTS;
}

/* Interned; NULL for HL_BLOCKER_NONE. */
const char *hl_blocker_words(const HlBlocker *blocker);
