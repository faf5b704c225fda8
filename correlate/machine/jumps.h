/* Where indirect jumps go. */
#pragma once

#include "correlate/machine/code.h"

/* Maps the HlInstruction of each HL_FLOW_TABLE to a GArray of the uint32_t indices that it reaches,
 * and turns those that leave the function into HL_FLOW_TAIL_CALL. Where no table can be read, as
 * for a computed goto, the targets are the code that nothing else reaches. */
GHashTable *hl_jumps_resolve(HlCode *code, uint32_t entry);
