/* One source loop in one function or inlined copy, and all that is concluded about it. */
#pragma once

#include "correlate/model/image.h"
#include "correlate/model/measurement.h"
#include "correlate/model/note.h"
#include "correlate/model/proof.h"
#include "correlate/model/scope.h"
#include "correlate/model/tally.h"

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

/* A line of the user's, in a lambda or function that a loop's body inlines or calls. */
typedef struct {
    HlSite site; /* without a column */
    const char *function;
    HlTally tally;
} HlInlinedLine;

/* A loop's time in what it calls, as far as that is in no other loop. */
typedef struct {
    const char *name;    /* as the user wrote the call */
    const char *through; /* the loop's own callee, if it is that which calls a library; else NULL */
    const char *routine; /* the library's, as "cos" for COS; else NULL */
    const char *symbol;  /* that the loop itself calls; NULL if it is not known */
    HlTally tally;
    uint64_t lead; /* in weight, of `symbol` over others that the compiler made of the same call */
} HlLoopCallee;

/* What its machine code is. Zero where that was not read. */
typedef struct {
    HlRan ran;
    uint32_t
        vector_bits; /* of the vector code that ran; without machine code, as the compiler says */
    uint32_t code_bits; /* of its vector code, whether that ran or not */
    bool is_scalable;   /* the processor decides the width, and those two are the least */
    /* The loop around it was unrolled, and the copies with other vector widths have other rows. */
    bool is_unrolled_copy;
    struct HlMachine *machine;
    const char *routine, *callback; /* set if it is the loop within a routine such as qsort */
} HlCompiledLoop;

typedef struct {
    HlTally total;   /* with inner loops and, given stacks, with calls and the kernel */
    HlTally own;     /* without inner loops or the kernel */
    HlTally self;    /* without calls either */
    HlTally kernel;  /* in the kernel on its own behalf; only with stacks */
    GArray *callees; /* HlLoopCallee: `own` less `self`, the heaviest first */
    GArray *lines;   /* HlLoopLine: `own` by line of its file */
    GArray *inlined; /* HlInlinedLine: the part of `own` that is in such lines */
} HlLoopTime;

typedef struct {
    HlSays says;
    GPtrArray *notes; /* HlNote: the verdict on this copy, and what came with it */
} HlCompilerVerdict;

/* A blocker as it is shown and saved. */
typedef struct {
    HlCause cause;
    HlSite site; /* zero if it is the loop's as a whole */
    const char *text;
    HlExecution execution;
} HlBlockerNote;

typedef struct {
    HlCause cause;
    bool unoptimized;    /* its code is that of -O0 */
    HlTally callee;      /* in the function that it calls, by any caller; only without stacks */
    const char *why;     /* the cause in plain words; NULL if there is nothing to say */
    HlSite why_site;     /* what those words point at; else zero */
    HlCall why_inlined;  /* the same within the user's code that was inlined there; else zero */
    const char *also;    /* the further blockers in one text; else NULL */
    GArray *blockers;    /* HlBlockerNote: all of them, the cause first */
    GPtrArray *evidence; /* text */
    GArray *hints;       /* HlHint, the narrowest first */
} HlDiagnosis;

typedef struct {
    GArray *tried;       /* HlHint */
    GArray *hints;       /* HlHint: those that still stand, a recommended one first */
    const char *untried; /* why nothing was tried; else NULL */
} HlTrials;

typedef struct HlLoop {
    HlSite site; /* of its keyword */
    uint32_t end_line;
    const char *function;     /* NULL if not known */
    const char *inlined_into; /* the function whose code holds this copy; else NULL */
    GArray *calls;            /* HlCall, innermost first */
    struct HlLoop *parent;
    const struct HlSourceLoop *source; /* these four are NULL where they are not to be had */
    const HlScope *scope;
    const HlImage *image;
    const HlUnit *unit;

    /* The result of each stage, in their order. */
    HlCompiledLoop compiled;
    HlLoopTime time;
    HlCompilerVerdict verdict;
    HlCall user_call; /* for a loop in a system header, the user's call that leads to it */
    HlMeasurement measurement;
    HlDiagnosis diagnosis;
    HlTrials trials;

    struct {
        const char *identity, *shape, *mark; /* as compare/identity.h has them */
    } saved;                                 /* zero unless it is from a saved report */
} HlLoop;

/* Each starts empty. A loop is made with such parts, and takes over the ones that it is given. */
HlLoopTime hl_loop_time_new(void);
HlCompilerVerdict hl_compiler_verdict_new(void);
HlDiagnosis hl_diagnosis_new(void);
void hl_diagnosis_clear(HlDiagnosis *diagnosis);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(HlDiagnosis, hl_diagnosis_clear)
HlTrials hl_trials_new(void);
void hl_loop_set_time(HlLoop *loop, HlLoopTime time);
void hl_loop_set_verdict(HlLoop *loop, HlCompilerVerdict verdict);
void hl_loop_set_measurement(HlLoop *loop, HlMeasurement measurement);
void hl_loop_set_diagnosis(HlLoop *loop, HlDiagnosis diagnosis);
void hl_loop_set_trials(HlLoop *loop, HlTrials trials);

HlLoop *hl_loop_new(HlSite site);
void hl_loop_free(HlLoop *loop);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HlLoop, hl_loop_free)

/* One that is written in `outer` and has no code or row of its own. */
HlLoop *hl_loop_new_within(const HlLoop *outer, const struct HlSourceLoop *source, uint32_t line,
                           uint32_t column);

void hl_loop_time_add(HlLoopTime *sum, const HlLoopTime *more);

/* Add time to a line of HlLoopTime.lines or .inlined, which stay in the order of the source. */
void hl_loop_lines_add(GArray *lines, HlLoopLine more);
void hl_inlined_lines_add(GArray *inlined, HlInlinedLine more);

/* Where in the text of `outer` a loop within it is: at its keyword, or at an inlined call. */
HlSite hl_loop_place_within(const HlLoop *inner, const HlLoop *outer);

/* "the loop at line 12", with the file if that is not the one of `from`. Interned. */
const char *hl_loop_name_from(const HlLoop *loop, const HlLoop *from);

void hl_loop_callees_add(GArray *callees, HlLoopCallee more);

/* Its own time and the kernel's on its behalf, which rank it. */
HlTally hl_loop_cost(const HlLoop *loop);

/* Its `user_call`, or NULL if it has none. */
const HlCall *hl_loop_user_call(const HlLoop *loop);

/* Whether it is one of a C++ library's, which says nothing that the user's call does not. */
bool hl_loop_is_behind_call(const HlLoop *loop);

/* Each HlHint: as its trials left them or, without any, as diagnosed. */
const GArray *hl_loop_hints(const HlLoop *loop);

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
