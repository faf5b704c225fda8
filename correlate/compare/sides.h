/* The two builds of a comparison, each analyzed with no more knowledge than there is of the other.
 * A loop is placed and judged differently without its source, so where one build's text is gone,
 * as after an edit, the other's is hidden too. */
#pragma once

#include "correlate/compare/loop_fingerprint.h"
#include "correlate/input/inputs.h"

typedef struct {
    const HlAnalyzer *analyzer;
    const char *name;
    const char *const *roots, *const *maps; /* as for hl_resolver_new */
    HlInputs *inputs;
    HlProblems *problems;
    GHashTable *hidden; /* the paths that `fair` was made without */
    HlAnalysis *full;   /* to show */
    HlAnalysis *fair;   /* to compare; often `full` itself */
} HlSide;

/* Sets both analyses of each side, whose other members are filled. */
void hl_sides_analyze(HlSide *before, HlSide *after);

/* Sets `full` of a side that is a profile of one of those two. */
void hl_side_analyze_profile(HlSide *profile, const HlSide *before, const HlSide *after);

/* Whether some of its input could not be read. */
bool hl_side_is_cut(const HlSide *side);

/* Frees the analyses, the inputs and the problems. */
void hl_side_clear(HlSide *side);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(HlSide, hl_side_clear)

/* A profile of either build, or of one much like them, laid over the loops of both. */

typedef struct {
    const HlAnalysis *profile; /* NULL without one */
    bool is_old;               /* the build that it fits better */
    bool is_new;               /* the same; neither is set if it fits both alike */
    GHashTable *lines;         /* "BASE NAME:LINE" to its HlLine */
    GHashTable *functions;     /* a function's plain name to its HlFunction */
} HlShares;

/* Sets `share` in one build's fingerprints. Fails if the profile has nothing of either build. */
bool hl_shares_init(HlShares *shares, const HlAnalysis *profile, const HlAnalysis *before,
                    const GPtrArray *old_fingerprints, const HlAnalysis *after,
                    const GPtrArray *new_fingerprints, GError **error);
void hl_shares_clear(HlShares *shares);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(HlShares, hl_shares_clear)

/* The share of a line of the profiled build, with what was inlined there, and of a function. */
double hl_shares_of_line(const HlShares *shares, HlSite site);
double hl_shares_of_function(const HlShares *shares, const char *name);
