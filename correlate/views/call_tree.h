/* Time by call path, and by function. Both need a profile. */
#pragma once

#include "correlate/model/analysis.h"

typedef enum {
    HL_STEP_FUNCTION,
    HL_STEP_INLINED,
    HL_STEP_LOOP,
} HlPathStepKind;

/* One element of a call path. */
typedef struct {
    HlPathStepKind kind;
    const char *name; /* for a loop, its function's, which may be NULL */
    HlSite site;      /* of a function's definition, an inlined call or a loop's keyword */
    const HlImage *image;
    const HlLoop *loop;
} HlPathStep;

typedef struct HlTreeNode {
    HlPathStep step;
    struct HlTreeNode *parent;
    GPtrArray *children; /* HlTreeNode, heaviest first */
    HlTally total, self;
    bool recursive; /* its calls to itself are folded into it */
    unsigned index; /* in the list */
} HlTreeNode;

/* Each HlTreeNode, parents before children. The first is a root with no step, above the outermost
 * callers or, with `bottom_up`, above the places where time is spent. */
GPtrArray *hl_tree_build(const HlAnalysis *analysis, bool bottom_up);

typedef struct {
    HlPathStep step;
    HlTally self, total;    /* a sample counts once in the total, however deep the recursion */
    HlTally scalar, vector; /* the parts of `self` in such loops */
} HlFunctionTime;

/* An HlFunctionTime for each function on a stack, by self time and then total time. */
GPtrArray *hl_function_times(const HlAnalysis *analysis);
