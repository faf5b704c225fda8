/* What differs between the analyses of two builds. */
#pragma once

#include "correlate/compare/patch.h"
#include "correlate/compare/sides.h"

/* In the order of their gravity. */
typedef enum {
    HL_CHANGE_MUST_VECTORIZE, /* it is marked so and is scalar, whatever it was */
    HL_CHANGE_STOPPED,
    HL_CHANGE_NARROWER,
    HL_CHANGE_MAY_HAVE_STOPPED, /* it is scalar, and the inputs do not settle what it was */
    HL_CHANGE_UNSEEN,           /* the new build neither shows it nor shows that it is gone */
    HL_CHANGE_NOT_INLINED,
    HL_CHANGE_NEW_MISSED,
    HL_CHANGE_CAUSE,
    HL_CHANGE_STARTED,
} HlChangeKind;

typedef struct {
    HlChangeKind kind;
    const HlLoop *before; /* NULL for a new loop and for a call */
    const HlLoop *after;  /* NULL for a call, and for a loop that is not seen */
    HlSite site;          /* of the loop or the call, in the new build */
    uint32_t end_line;
    const char *function; /* NULL if not known */
    const char *callee;   /* of a call; else NULL */
    const char *headline; /* in a few words: "stopped vectorizing" */
    const char *reason;   /* the compiler's words on a call, or what the inputs lack; else NULL */
    const char *identity; /* as hl_identities gives it */
    double share;         /* of the profile, from 0 to 1; negative without one */
    double most_share;    /* that it may have in the new build, with its calls and inner loops */
    bool regression;      /* it fails the gate */
    bool accepted;        /* by a `hotloop: ignore` comment, and so no regression */
} HlChange;

typedef struct HlChanges {
    const HlAnalysis *before, *after;
    GPtrArray *list;   /* HlChange: regressions first, each group by share, then by kind and site */
    unsigned compared; /* loops that both builds have */
    unsigned cold, untouched;      /* changes that hl_changes_narrow left out, for each reason */
    unsigned regressions_left_out; /* among those */
    const HlSide *old_side, *new_side;
    const char *profiled; /* "old" or "new": the build that the shares are from; else NULL */
} HlChanges;

/* `profile` may be NULL. Fails if it has no samples in the code of either build. */
HlChanges *hl_changes_find(HlSide *before, HlSide *after, const HlAnalysis *profile,
                           GError **error);
void hl_changes_free(HlChanges *changes);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HlChanges, hl_changes_free)

/* Keeps those that may have this share of the time and that `patch`, which may be NULL, touches. A
 * loop that must vectorize, or that is not seen, is always kept. */
void hl_changes_narrow(HlChanges *changes, double min_share, const HlPatch *patch);

/* As in the JSON: "stopped-vectorizing". */
const char *hl_change_kind_name(HlChangeKind kind);
