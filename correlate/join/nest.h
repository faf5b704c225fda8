/* The source loops around an instruction, through every level of inlining. */
#pragma once

#include "correlate/model/analysis.h"
#include "correlate/source/source_cache.h"

/* A source loop in one function or inlined copy. There is one HlNest for each. */
typedef struct HlNest {
    const HlScope *scope;
    const HlFile *file;
    const HlSourceLoop *source; /* NULL for a loop that only the machine code shows */
    uint32_t line, column;
    const struct HlNest *parent; /* may be in a scope that this one was inlined into */
    unsigned depth;              /* 1 without a parent */
    uint32_t variant;            /* not 0 for unrolled copies that have a row apart */
    HlLoop *loop;                /* its row, once it has one */
} HlNest;

typedef struct HlNests HlNests;

/* It adds each HlLoop that it makes to `loops`. */
HlNests *hl_nests_new(HlSourceCache *sources, GPtrArray *loops);
void hl_nests_free(HlNests *nests);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HlNests, hl_nests_free)

/* The innermost, or NULL. */
const HlNest *hl_nest_at(HlNests *nests, HlLocation location);

/* A loop at `site` that the source does not show. */
const HlNest *hl_nest_unwritten(HlNests *nests, const HlScope *scope, HlSite site,
                                const HlNest *parent);

/* The same loop once more, so that some of its code gets another row. */
const HlNest *hl_nest_variant(HlNests *nests, const HlNest *nest, uint32_t variant);

/* Adds a row for each loop in a function's text. */
void hl_nest_add_source_loops(HlNests *nests, const HlScope *function, const HlImage *image);

/* Its row of the analysis, made on first use, as are those of the loops around it. */
HlLoop *hl_nest_loop(HlNests *nests, const HlNest *nest, const HlImage *image);
