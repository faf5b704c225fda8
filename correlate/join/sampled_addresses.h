/* The distinct addresses of a profile, each looked up once. */
#pragma once

#include "correlate/model/analysis.h"
#include "correlate/profile/named.h"
#include "correlate/source/source_cache.h"

typedef struct {
    const HlImage *image;
    uint64_t offset, address; /* the address is 0 without a binary */
    HlLocation location;
    const HlNamed *named; /* NULL unless the profile gives it by name */
    HlTally tally;        /* with this address innermost; zero for one that only calls */

    /* Of a call in the user's code that stacks pass through; else zero. */
    const char *callee;      /* the symbol that it reaches */
    const char *written;     /* that as the source has it; made on first use */
    const char *routine;     /* that without decoration; made on first use */
    bool calls_users_code;   /* which has debug info */
    HlTally in_library;      /* in the library code that it enters */
    const HlScope *callback; /* that a routine such as qsort calls for it */
} HlSampledAddress;

typedef struct HlSampledAddresses {
    GPtrArray *list;       /* HlSampledAddress, by image and address */
    GHashTable *by_frame;  /* HlFrame to HlSampledAddress */
    GHashTable *skipped;   /* an HlFrame to the HlSampledAddress of a caller that its stack lacks */
    GHashTable *continued; /* a sampled HlFrame to the HlContinuation of its cut stack */
} HlSampledAddresses;

/* Empty for an analysis without a profile. */
HlSampledAddresses *hl_addresses_locate(const HlAnalysis *analysis);

/* Where the profile gives a line and no function, takes the function from the source. */
void hl_addresses_name_functions(const HlSampledAddresses *addresses, HlSourceCache *sources);

void hl_addresses_free(HlSampledAddresses *addresses);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HlSampledAddresses, hl_addresses_free)

/* The innermost loop that holds an address, or NULL; once the loops are mapped. */
static inline const HlLoop *hl_loop_at(const HlAnalysis *analysis, const HlSampledAddress *sampled)
{
    return g_hash_table_lookup(analysis->map.by_address, sampled);
}
