/* Writing a Fortran array statement of one dimension as a do loop. */
#pragma once

#include "correlate/rewrite/rewriter.h"

/* Adds the edits, and returns the new loop's counter; NULL if the statement has no such form. The
 * caller must check, of an assignment to a section, that no iteration reads what another stores. */
const char *hl_scalarize(HlRewriter *r);
