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

#define HL_COSTLY 0.25 /* of a loop's time: enough to be worth a change */

/* The costliest of those that fit, with the share of them all. It is zero unless that is `least` or
 * more. `symbol` may be NULL. */
HlLibraryUse hl_use_from(const HlEvidence *e, HlPattern *name, HlPattern *symbol, double least);

static inline HlLibraryUse hl_costly_use(const HlEvidence *e, HlPattern *name, HlPattern *symbol)
{
    return hl_use_from(e, name, symbol, HL_COSTLY);
}
