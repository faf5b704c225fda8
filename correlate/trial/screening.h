/* Compiling each candidate fix of some loops, and reading what it makes of their machine code. */
#pragma once

#include "correlate/trial/variant.h"

typedef struct {
    HlFix *fix;
    HlVariant *variant;
    HlProof proof; /* its verdict is "failed" unless it was built and did what it aims at */
    unsigned rank; /* of a hint that gains alone, among the hints; else UINT_MAX */
} HlAttempt;

/* One loop's trials. */
typedef struct {
    const HlLoop *loop;
    HlTrials *result;
    HlBuiltLoop key;
    const HlRecipe *unit;
    HlVariant *baseline;
    GPtrArray *singles;  /* HlFix */
    GPtrArray *advised;  /* HlFix: the hints as they are printed */
    GPtrArray *combined; /* HlFix: owns the pairs and triples */
    GPtrArray *attempts; /* HlAttempt, the most promising first once they are screened */
} HlLoopTrials;

typedef struct {
    const HlAnalysis *analysis;
    const HlBuilder *builder;
    HlRecipes *recipes;
    GHashTable *by_change; /* so that one compile serves every loop that asks for it */
    GPtrArray *variants;
    GPtrArray *changes;        /* HlFix: owns those that are no loop's */
    GPtrArray *baselines;      /* HlVariant, one for each unit */
    GPtrArray *loops;          /* HlLoopTrials, of those loops that could be tried */
    const char *lacks_command; /* why some loop's unit cannot be compiled; else NULL */
    bool is_tuning; /* flags are also tried on vector loops, and there is no time for pairs */
} HlScreening;

/* `databases` are paths of compile_commands.json. */
HlScreening *hl_screening_new(const HlAnalysis *analysis, const HlBuilder *builder,
                              const GPtrArray *databases);
void hl_screening_free(HlScreening *screening);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HlScreening, hl_screening_free)

/* Screens `count` loops together. Each has an element of `results`, which says why if it is not
 * tried. */
void hl_screening_add(HlScreening *run, HlLoop *const *loops, HlTrials *results, unsigned count);

/* The one variant for a unit under a change, which may be NULL and must outlive it. Not yet built.
 */
HlVariant *hl_screening_variant(HlScreening *run, const HlRecipe *unit, const HlFix *change);

/* Whether a run has shown that arrays overlap which a fix took to be apart. */
bool hl_loop_trials_saw_overlap(const HlLoopTrials *trials);

/* Fills its result, once the proofs are complete. */
void hl_loop_trials_conclude(const HlLoopTrials *trials);
