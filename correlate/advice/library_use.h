/* The functions of a library that a loop's time is in, as the user's own code calls them. What they
 * call or inline in turn counts for them. */
#pragma once

#include "ccff/base/pattern.h"
#include "correlate/advice/evidence.h"

typedef struct {
    const char *name;   /* without template arguments and parameters; NULL if there is no use */
    const char *symbol; /* as the linker spells it; "" if that is not known */
    HlSite site;        /* of the user's call */
    double share;       /* of the loop's own time */
} HlLibraryUse;

/* Each HlLibraryUse with samples, the costliest first. */
GArray *hl_library_uses(const HlEvidence *e);

/* The costliest of those that fit, with the share of them all. It is zero unless that is enough to
 * be worth a change. `symbol` may be NULL. */
HlLibraryUse hl_costly_use(const HlEvidence *e, HlPattern *name, HlPattern *symbol);
