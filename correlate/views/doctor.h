/* The chain from a sampled module to annotated source, checked link by link. */
#pragma once

#include "correlate/model/analysis.h"

typedef struct {
    const HlImage *image;
    const char *link; /* "binary", "build ID", "debug info", "feedback", "optimization", "source" */
    const char *finding; /* what was found, good or bad */
    bool failed;
    HlProblemCode code;     /* the rest are for a failure */
    const GPtrArray *tried; /* text; NULL if nothing was looked for */
    const char *remedy;     /* a command, where one can mend it */
} HlCheck;

/* Each HlCheck of each module that is the user's, or that is missing. A failure that is no problem
 * of the analysis yet becomes one. */
GPtrArray *hl_doctor_checks(const HlAnalysis *analysis);
