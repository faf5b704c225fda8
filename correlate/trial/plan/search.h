/* Choosing among candidates by sampled runs. Several share a run, as long as they change different
 * code: the samples tell them apart. */
#pragma once

#include "correlate/trial/plan/program.h"
#include "correlate/trial/run/experiment.h"

/* A set of fixes that is being improved. */
typedef struct {
    GPtrArray *steps; /* HlCandidate */
    GArray *gains;    /* private: how the time of each region is now to be had */
} HlSelection;

HlSelection hl_selection_copy(const HlSelection *selection);
void hl_selection_clear(HlSelection *selection);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(HlSelection, hl_selection_clear)

bool hl_selection_rounds(const HlSelection *selection);

typedef struct {
    const HlScreening *screening;
    HlProgram *program;
    HlExperiment *experiment;
    GPtrArray *candidates;
    GPtrArray *profiles; /* HlRunProfile; the first `baselines` are of the unchanged program */
    unsigned baselines;
    const GArray *unchanged; /* HlSubstitute */
    unsigned controls;       /* further runs of it so far */
    bool is_hurried;         /* the time limit will not allow every run */
    bool is_unsteady;        /* its times differ */
    bool is_unlike_first;    /* runs are sampled or weighed otherwise than the first recording */
    double total;            /* the weight of the unchanged program */
    double run_seconds;      /* that the last round took, with its compiles */

    /* The fastest build that gave the right results, in case there is no time for more. */
    struct {
        GPtrArray *steps;
        double weight;
        HlComparison comparison;
    } best_run;
} HlSearch;

/* Samples the unchanged program once more, and starts a selection without steps. `*comparison` is
 * that of the program with itself. */
bool hl_search_begin(HlSearch *search, const GArray *unchanged, HlSelection *selection,
                     HlComparison *comparison, GError **error);
void hl_search_clear(HlSearch *search);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(HlSearch, hl_search_clear)

/* Whether each step takes two runs, as the machine's speed varies. */
bool hl_search_runs_pairs(const HlSearch *search);

/* Runs as many open candidates within `allowance` as can share a run, and takes those that gain.
 * Returns false if there was none, or if no more can be run. */
bool hl_search_step(HlSearch *search, HlSelection *selection, HlAllowance allowance);

/* Samples the selection as one program, and takes out each step that shows no gain there. */
void hl_search_confirm(HlSearch *search, HlSelection *selection);
