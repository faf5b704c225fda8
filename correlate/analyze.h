/* From the inputs to the analysis. */
#pragma once

#include "correlate/input/inputs.h"
#include "correlate/model/analysis.h"

/* Takes over `resolver`. The inputs and problems must outlive the result. */
HlAnalysis *hl_analyze(const HlInputs *inputs, HlResolver *resolver, HlCoverage coverage,
                       HlProblems *problems);
void hl_analysis_free(HlAnalysis *analysis);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HlAnalysis, hl_analysis_free)

/* The same two, for the stages that analyze another build. */
extern const HlAnalyzer hl_analyzer;
