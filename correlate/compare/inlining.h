/* Calls that one build inlined and the next does not. */
#pragma once

#include "correlate/compare/changes.h"
#include "correlate/compare/heat.h"

/* Adds an HlChange for each that is hot or, without a profile, that is in a loop. */
void hl_inlining_compare(HlChanges *changes, const HlHeat *heat);
