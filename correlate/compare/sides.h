/* The two builds of a comparison, each analyzed with no more knowledge than there is of the other.
 * A loop is placed and judged differently without its source, so where one build's text is gone,
 * as after an edit, the other's is hidden too. */
#pragma once

#include "correlate/input/inputs.h"
#include "correlate/model/analysis.h"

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
