/* Split DWARF: a skeleton unit has the ranges and lines, and a .dwo file has the entries. */
#pragma once

#include "correlate/binary/image.h"

/* `find` gives the file that holds the unit `id`, which was written to `recorded`, or NULL. */
typedef struct {
    const char *(*find)(void *data, const char *recorded, uint64_t id);
    void *data;
} HlSplitFinder;

/* Why a file is not the .dwo of a unit: "absent", "another build"...; NULL if it is. */
const char *hl_split_fault(const char *path, uint64_t id);

/* The entry that has a unit's name and children: its own, unless it is a skeleton whose .dwo is
 * found. Without a finder, that is looked for only where it was written. */
Dwarf_Die hl_split_root(const HlElfImage *image, Dwarf_Die *unit, const HlSplitFinder *finder);
