/* One source loop in one function or inlined copy, and all that is concluded about it. */
#pragma once

#include "correlate/model/proof.h"
#include "correlate/input/images.h"
#include "correlate/join/notes.h"

typedef struct {
    uint64_t samples, weight;
} HlTally;

static inline void hl_tally_add(HlTally *sum, HlTally more)
{
    sum->samples += more.samples;
    sum->weight += more.weight;
}

/* Time that the sampler missed has weight and no samples. */
static inline bool hl_tally_any(HlTally tally)
{
    return tally.samples || tally.weight;
}

typedef enum {
    HL_SAYS_UNKNOWN,
    HL_SAYS_VECTORIZED,
    HL_SAYS_NOT_VECTORIZED,
} HlSays;

typedef enum {
    HL_RAN_UNKNOWN,
    HL_RAN_VECTOR,
    HL_RAN_SCALAR,
    HL_RAN_MIXED,
} HlRan;

/* A call through which a loop was inlined. */
typedef struct {
    HlSite site;
    const char *function; /* that makes the call */
} HlCall;

typedef struct {
    uint32_t line;
    HlTally tally;
} HlLoopLine;

typedef struct HlLoop {
    HlSite site; /* of its keyword */
    uint32_t end_line;
    const char *function;     /* NULL if not known */
    const char *inlined_into; /* the function whose code holds this copy; else NULL */
    GArray *calls;            /* HlCall, innermost first */
    HlCall user_call;         /* for a loop in a system header, the user's call that leads to it */
    struct HlLoop *parent;

    HlTally total;  /* with inner loops and, given stacks, with calls and the kernel */
    HlTally own;    /* without inner loops or the kernel; this ranks it */
    HlTally self;   /* without calls either */
    HlTally kernel; /* in the kernel on its own behalf; only with stacks */
    HlTally callee; /* in the function that it calls, by any caller; only without stacks */
    GArray *lines;  /* HlLoopLine: `own` by line of its file */

    HlSays says;
    HlRan ran;
    uint32_t vector_bits;
    HlCause cause;
    bool unoptimized;    /* its code is that of -O0 */
    const char *why;     /* the cause in plain words; NULL if there is nothing to say */
    HlSite why_site;     /* what those words point at; else zero */
    const char *also;    /* a further blocker that the hints leave in place; else NULL */
    GPtrArray *evidence; /* text */
    GArray *hints;       /* HlHint, the narrowest first */
    GArray *trials;      /* HlHint: all that `try` tried */
    const char *untried; /* why it tried nothing; else NULL */
    GPtrArray *notes;    /* HlNote: the verdict on this copy, and what came with it */

    struct {
        const char *identity, *shape, *mark; /* as compare/identity.h has them */
        uint32_t code_bits;                  /* of its vector code, whether that ran or not */
    } saved;                                 /* zero unless it is from a saved report */

    const HlSourceLoop *source; /* these are NULL where they are not to be had */
    const HlScope *scope;
    const HlImage *image;
    const HlUnit *unit;
    struct HlMachine *machine;
    GArray *anchors; /* HlSite: its machine loops' ways out, where GCC places its verdict */
} HlLoop;

HlLoop *hl_loop_new(HlSite site);
void hl_loop_free(HlLoop *loop);

/* Its `user_call`, or NULL if it has none. */
const HlCall *hl_loop_user_call(const HlLoop *loop);

/* Where code is in the loop's own text: at its own place, or at that of an inlined call. Zero if it
 * is not there. */
HlSite hl_loop_site_of(const HlLoop *loop, HlSourceCache *sources, HlLocation location);

/* The hint that `try` recommends, or NULL. */
const HlHint *hl_loop_proven_fix(const HlLoop *loop);

/* Whether it ran scalar or, where that is not known, was not vectorized. */
bool hl_loop_is_scalar(const HlLoop *loop);
bool hl_loop_is_vector(const HlLoop *loop);

/* The width of its vector code, whether that ran or not; 0 if it has none, or if it is not known.
 */
uint32_t hl_loop_code_bits(const HlLoop *loop);

const char *hl_says_name(HlSays says);
const char *hl_ran_name(HlRan ran);
