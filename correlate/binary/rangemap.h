/* Addresses to values. Ranges may overlap: the one added first wins. */
#pragma once

#include "correlate/binary/binary.h"

typedef struct HlRangeMap HlRangeMap;

HlRangeMap *hl_range_map_new(void);
void hl_range_map_free(HlRangeMap *map); /* takes NULL */

/* Only before the first look-up. */
void hl_range_map_add(HlRangeMap *map, HlRange range, void *value);

/* NULL if no range holds the address. */
void *hl_range_map_find(HlRangeMap *map, uint64_t address);
