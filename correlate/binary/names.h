/* The names of functions in the debug info. */
#pragma once

#include "correlate/binary/units.h"

typedef struct HlNames HlNames;

HlNames *hl_names_new(void);
void hl_names_free(HlNames *names);

/* The name of a function or inlined copy, interned; NULL if it has none. `symbol` may be NULL. */
const char *hl_names_function(HlNames *names, Dwarf_Die *die, HlLanguage language,
                              const char *symbol);

/* Not interned; NULL if the entry records none. */
const char *hl_entry_linkage_name(Dwarf_Die *die);

/* The entry that first declares what this one defines or copies; else the entry itself. */
Dwarf_Die hl_entry_origin(Dwarf_Die *die);
