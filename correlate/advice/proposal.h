/* What a kind of fix is given, and how it answers. */
#pragma once

#include "correlate/advice/blockers.h"
#include "correlate/model/fix.h"

typedef struct {
    const HlEvidence *e;
    const HlBlocker *blocker; /* the one to lift; NULL where a general kind is tried without any */
    const GArray *blockers;   /* all that were found */
    bool for_trial;           /* edits are wanted, and combining is left to the trials */
    bool dependent; /* iterations may depend on each other, so promising otherwise would be wrong */
    GPtrArray *fixes;    /* HlFix: those so far, the narrowest first */
    const HlFix *with;   /* for the loop's other blockers, which the new one will join; else NULL */
    bool has_callee_fix; /* the kind has one in a function that the loop calls or inlines */
} HlProposal;

#define HL_LIMITS(NAME) (1U << HL_LIMIT_##NAME)
#define HL_ANY_LIMIT (~0U)

#define HL_KEEP_FREED \
    "run with MALLOC_MMAP_MAX_=0 MALLOC_TRIM_THRESHOLD_=-1, so that glibc keeps freed memory"

/* What `explain` and SARIF say of a kind of fix, under one cause. */
typedef struct {
    HlCause cause;
    unsigned rank; /* among that cause's, from 1 for the narrowest */
    HlSafety safety;
    const char *text;
    const char *fortran; /* NULL where Fortran needs no other words */
} HlFixHelp;

typedef struct {
    HlCauses lifts;  /* the blockers that it is proposed for */
    bool is_general; /* it is tried on any loop, since it may complete another fix */
    void (*propose)(const HlProposal *p);
    const HlFixHelp *help; /* ends with one that has no text; may be NULL */
    unsigned relieves;     /* the HL_LIMITS for which it is proposed too, without a blocker */
    bool reaches_callees;  /* it rewrites expressions, and so works in any function's body */
} HlFixKind;

/* Each of these adds a fix to the proposal, and returns it for its conditions. */

/* One that is left to the user. */
HlFix *hl_propose_rewrite(const HlProposal *p, const char *id, const char *format, ...)
    G_GNUC_PRINTF(3, 4);

/* No change, for a reason. */
void hl_propose_leaving(const HlProposal *p, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* The same beside a rewrite that may not be worth its trouble. */
void hl_propose_leaving_or(const HlProposal *p, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* An edit of the source, which is as safe as its conditions. */
HlFix *hl_propose_edit(const HlProposal *p, const char *id, unsigned breadth, const char *format,
                       ...) G_GNUC_PRINTF(4, 5);

/* "add FLAGS PURPOSE", with the flags' conditions. NULL, having added nothing, if `flags` is NULL
 * or known to break other code. `purpose` may be NULL. */
HlFix *hl_propose_flags(const HlProposal *p, const char *id, unsigned breadth, const char *flags,
                        const char *purpose);

/* The same for a loop that will stay scalar, and so needs no other level. */
HlFix *hl_propose_scalar_flags(const HlProposal *p, const char *id, unsigned breadth,
                               const char *flags, const char *purpose);

/* Adds hl_proposal_level to an edit that would not be enough without it. */
void hl_fix_add_level(HlFix *fix, const HlProposal *p);

/* Adds ", and add -march=... for PURPOSE" to an edit, unless the target is as wide already. */
void hl_fix_add_wider_target(HlFix *fix, const HlEvidence *e, const char *purpose);

/* Says that the last fix spares this part of the loop's time. It then leads, and what was left to
 * the user goes, as that would only move the same work. */
void hl_proposal_saves(const HlProposal *p, double part);

/* Puts the last fix first. */
void hl_proposal_lead(const HlProposal *p);

/* Takes the last fix back. */
void hl_proposal_withdraw(const HlProposal *p);

/* In advice at GCC's -O2, which hardly vectorizes, "-O3", which trials find out; the same where
 * Flang's -O2 lacks a test for a step of 1. Else NULL. */
const char *hl_proposal_level(const HlProposal *p);

/* Whether it has a fix with one of these ids, in a list for hl_word_among. */
bool hl_proposal_has(const HlProposal *p, const char *ids);

/* The first blocker of a cause, or NULL. */
const HlBlocker *hl_proposal_blocker(const HlProposal *p, HlCause cause);

static inline bool hl_proposal_is_for(const HlProposal *p, HlCause cause)
{
    return p->blocker && p->blocker->cause == cause;
}
