/* Loads that a function repeats, as a store through another pointer might have changed the value.
 */
#pragma once

#include "correlate/machine/code.h"

/* Their part of its instructions; 0 if they are only a few. */
double hl_part_in_reloads(const HlCode *code);
