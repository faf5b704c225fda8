/* The units of the debug info, indexed by their own ranges: Clang writes no .debug_aranges. */
#pragma once

#include "correlate/binary/lines.h"
#include "correlate/binary/split.h"

typedef struct {
    HlUnit public; /* first, so that the two convert */
    Dwarf_Die die;
    Dwarf_Die root;    /* the parent of its entries: `die`, or its counterpart in a .dwo file */
    bool is_link_time; /* GCC's LTO: it holds the code of functions that other units describe */
    bool is_partial;   /* it holds entries that units share */
    HlLines *lines;    /* this and `files` are read on first use */
    GPtrArray *files;
} HlDwarfUnit;

typedef struct {
    const HlElfImage *image;
    GPtrArray *all;    /* each HlDwarfUnit that is a translation unit */
    GHashTable *by_cu; /* Dwarf_CU to HlDwarfUnit */
    HlRangeMap *unit_at;
    GHashTable *by_split_cu; /* the Dwarf_CU in a .dwo file to its HlDwarfUnit */
    GPtrArray *link_time;    /* those of `all` that hold other units' code */
} HlUnits;

/* Reads only the first entry of each unit, or none without `with_dwarf`. `finder` may be NULL. */
HlUnits *hl_units_read(HlElfImage *image, bool with_dwarf, const HlSplitFinder *finder);
void hl_units_free(HlUnits *units);

/* The unit that holds an entry or attribute, from its `cu`. */
HlDwarfUnit *hl_units_of(HlUnits *units, Dwarf_CU *cu);

/* What the line table says of an address. */
HlPlace hl_units_place(const HlUnits *units, HlDwarfUnit *unit, uint64_t address,
                       HlRowChoice choice);

/* As hl_binary_each_line. */
void hl_units_each_line(const HlUnits *units, HlDwarfUnit *unit,
                        void (*visit)(const HlPlace *place, void *data), void *data);

/* The place that three attributes of an entry, or of its origin, spell. */
HlPlace hl_units_entry_place(HlUnits *units, Dwarf_Die *die, unsigned file, unsigned line,
                             unsigned column);

/* Appends the HlRanges of an entry, leaving out code that the linker dropped. */
void hl_units_entry_ranges(const HlUnits *units, Dwarf_Die *die, GArray *ranges);

/* An attribute of an entry or of its origin; NULL if it has none. Not interned. */
const char *hl_entry_string(Dwarf_Die *die, unsigned name);
