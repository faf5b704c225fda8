/* A call in the words of the source: NINT, and not lround. */
#pragma once

#include "correlate/model/scope.h"
#include "correlate/source/source_cache.h"

typedef struct {
    const char *name;
    HlSite site;      /* of that word; zero if the source does not show it */
    const char *work; /* `name`; but operator new, if that is what an inlined push_back calls */
} HlWrittenCall;

/* A library's symbol without its decoration: "cos" for _ZGVbN2v_cos. */
const char *hl_routine_of(const char *symbol);

/* `symbol` is what the instruction at `call` reaches. */
HlWrittenCall hl_call_as_written(HlSourceCache *sources, HlLocation call, const char *symbol);
