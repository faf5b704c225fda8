/* A change to the flags or the source that may speed a loop up, and what its safety rests on. */
#pragma once

#include "correlate/model/proof.h"
#include "correlate/model/scope.h"

typedef struct {
    HlSafety safety;
    bool rounds;        /* floating-point results may differ */
    const char *words;  /* "only if {0} never overlaps {1}", for hl_fill */
    const char *caveat; /* for one that the code can show to hold: "unless you read errno" */
    bool assumes_no_overlap;
} HlConditionKind;

typedef struct {
    const HlConditionKind *kind;
    const char *operands[2];
    bool holds; /* as far as the program shows, so that it costs no safety */
} HlCondition;

typedef struct {
    const char *id;       /* "restrict"; a combination has its parts', joined by "+" */
    const char *words;    /* "add -O3" */
    HlSafety safety;      /* the worst of its conditions; "rewrite" if it is left to the user */
    bool rounds;          /* one of its conditions does */
    bool edits_source;    /* also where its edits were not asked for, or could not be made */
    bool is_manual;       /* its edits are known to be left to the user */
    bool gains_alone;     /* it saves work or walks memory better, so it needs no vector code */
    bool stays_scalar;    /* it lifts only some of the blockers, and is advised for the work that it
                             saves */
    bool replaces_loop;   /* another loop becomes the innermost, so this one's blockers are moot */
    bool needs_same_loop; /* its edits are right only while this loop keeps its header and its place
                           */
    bool drops_unused_code; /* from the loop that runs, with any blockers in it */
    bool ends_gathers;      /* what the code loads from scattered places becomes consecutive */
    bool frees_vectors;     /* what it inlines is plain arithmetic, and all that is in their way */
    bool is_shared;         /* it serves all the loops that get it in the same words */
    bool is_speculative;    /* no finding asks for it */
    unsigned breadth;       /* how much of the program it touches */
    const char *callee;     /* as written, if it is for a call; else NULL */
    double saves; /* the part of the loop's time that it does away with, if that is known */
    HlGain gain;
    HlGain merit;       /* that, were the loop a third of the program: what fixes are ranked by */
    GPtrArray *parts;   /* of a combination, the words of each fix in it; else empty */
    GArray *conditions; /* HlCondition */
    GPtrArray *flags;   /* interned words */
    GArray *edits;      /* HlEdit */
    const HlUnit *partner; /* another unit to compile with the flags, for link-time inlining */
    const HlUnit *edited;  /* the unit that its edits are for, if that is not the loop's */
} HlFix;

HlFix *hl_fix_new(const char *id, unsigned breadth);
HlFix *hl_fix_copy(const HlFix *fix);
void hl_fix_free(HlFix *fix);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HlFix, hl_fix_free)

void hl_fix_add_flag(HlFix *fix, const char *flag);
void hl_fix_require(HlFix *fix, HlCondition condition);
#define HL_REQUIRE(fix, kind, ...) hl_fix_require(fix, (HlCondition){&(kind), {__VA_ARGS__}, false})

/* Both at once; NULL if they exclude each other, or one adds nothing. */
HlFix *hl_fix_combine(const HlFix *a, const HlFix *b);

/* Whether `part` is the fix itself, or one of those that it combines. */
bool hl_fix_includes(const HlFix *fix, const HlFix *part);

/* Whether both make the same change. */
bool hl_fix_equal(const HlFix *a, const HlFix *b);

/* Whether it, or one of those that it combines, has that id. */
bool hl_fix_has_part(const HlFix *fix, const char *id);

/* Whether it is a new layout with two or more further steps. What else that layout stops at, or
 * slows, does not show before it is made. */
bool hl_fix_is_long_relayout(const HlFix *fix);

bool hl_fix_is_to_leave(const HlFix *fix);
bool hl_fixes_are_all_to_leave(const GPtrArray *fixes); /* also if there are none */

/* The safer first, then the narrower. */
int hl_fix_compare(const void *left, const void *right);

/* As it is shown and saved. */
HlHint hl_fix_hint(const HlFix *fix);

/* The conditions that many kinds of fix have. */
extern const HlConditionKind hl_changes_rounding, hl_needs_no_nans, hl_needs_no_overlap,
    hl_needs_fitting_squares;
