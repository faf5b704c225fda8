/* The calls that a build inlined, by its debug info. Embedded feedback leaves those remarks out. */
#pragma once

#include "correlate/model/analysis.h"

typedef struct {
    HlSite site;
    const char *caller, *callee; /* without template arguments */
} HlInlined;

/* Each HlInlined in the user's own files, by site. A call is listed for the function that makes it
 * and for each that this was inlined into. The array owns them. */
GPtrArray *hl_inlined_calls(const HlAnalysis *analysis);
