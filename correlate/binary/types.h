/* What the debug info of one unit says about its source: its lines with code, and its types. */
#pragma once

#include "correlate/binary/binary.h"
#include "correlate/model/debug_types.h"

/* Visits each file of the unit's line table with line 0, then the place of each of its rows. */
void hl_binary_each_line(HlBinary *binary, const HlUnit *unit,
                         void (*visit)(const HlPlace *place, void *data), void *data);

/* The variables and typedefs that are declared outside the standard library, with their types. */
HlDebugTypes *hl_binary_read_types(HlBinary *binary, const HlUnit *unit);
void hl_debug_types_free(HlDebugTypes *types);
