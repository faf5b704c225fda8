/* Makes the HlScopes. A unit's functions are listed when the unit is first hit, a function's
 * inlined copies when the function is, and a scope is named when it is first returned. */
#pragma once

#include "correlate/binary/imports.h"
#include "correlate/binary/units.h"

typedef struct HlScopes HlScopes;

HlScopes *hl_scopes_new(HlUnits *units, const HlSymbols *symbols);
void hl_scopes_free(HlScopes *scopes);

/* The innermost scope, from the debug info or else from the symbol table; NULL if neither has one.
 * `unit` is the one that covers the address, or NULL. */
const HlScope *hl_scopes_find(HlScopes *scopes, HlDwarfUnit *unit, uint64_t address);

const HlScope *hl_scopes_of_stub(HlScopes *scopes, const HlImport *stub);

/* The functions of a unit; with NULL, those of the symbol table. */
const GPtrArray *hl_scopes_functions(HlScopes *scopes, HlDwarfUnit *unit);

const GArray *hl_scopes_ranges(const HlScopes *scopes, const HlScope *scope);
