/* What a recording keeps of the sampled registers: counts and sizes for each machine loop, and no
 * value or address of the program's data. Instructions go by their address in the binary. */
#pragma once

#include "ccff/base/base.h"

/* Per entry into a loop; four of five entries lie between `low` and `high`. Zero if not known. */
typedef struct {
    uint64_t median, low, high;
} HlTrips;

enum {
    HL_CACHE_LEVELS = 3,
    HL_CACHE_LINE = 64,
};

/* In bytes, from the nearest level on; 0 for one that is not known. */
typedef struct {
    uint64_t sizes[HL_CACHE_LEVELS];
} HlCaches;

/* For the accesses that are a constant apart from the one in `instruction`. */
typedef struct {
    uint64_t instruction;
    int64_t step;  /* in bytes for each pass; 0 if it is irregular or not known */
    uint64_t span; /* the bytes over which its addresses spread; 0 if that is not known */
    bool follows;  /* it walks so close to another that one brings the data for both */
} HlAccessFigures;

typedef struct {
    uint64_t store, other;
    bool in_place;
} HlOverlapFigures;

typedef struct {
    uint64_t header;
    uint32_t samples; /* that these figures rest on */
    HlTrips passes;
    uint64_t fewest, most; /* passes of any entry that a sample met; `fewest` is 0 if not known */
    bool recurs;           /* some thread was seen to enter it again */
    uint64_t span;         /* of all accesses together */
    GArray *accesses;      /* HlAccessFigures */
    GArray *overlaps;      /* HlOverlapFigures */

    /* The samples in which a store is to a cache line that another thread had just stored to. */
    uint32_t shared_samples;
    uint64_t shared_store;
    bool shares_cell; /* mostly to the very same address */
} HlLoopFigures;

HlLoopFigures *hl_loop_figures_new(uint64_t header);
void hl_loop_figures_free(HlLoopFigures *figures);

/* From a header's address to its HlLoopFigures, which it owns. */
GHashTable *hl_figures_table_new(void);

/* Takes `figures` over. Of two runs, the one with more samples stands for both, with their range of
 * passes. */
void hl_figures_table_add(GHashTable *table, HlLoopFigures *figures);
