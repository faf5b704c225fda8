/* The dependences of a nest: pairs of accesses, one of them a store, that may touch one element. */
#pragma once

#include "correlate/source/dependence/nest.h"

#define HL_NOT_CARRIED HL_MAX_NEST_DEPTH

typedef struct {
    const HlNestAccess *source, *sink; /* the source runs first */
    unsigned level;        /* the depth of the loop that carries it, or HL_NOT_CARRIED */
    HlSystem *instances;   /* with the sink's counters as the second atoms */
    HlSystem *in_rows;     /* those that are left by HL_ASSUME_ROWS; NULL if that assumes nothing */
    bool is_across_planes; /* as from u[k * nx] to u[k * nx + nx * ny], with no bound on k */
} HlDependence;

/* Each HlDependence; NULL if the nest has too many to work out. */
const GPtrArray *hl_nest_dependences(HlLoopNest *nest);

/* By how many iterations of a loop the sink comes after the source. */
HlPolynomial hl_dependence_distance(const HlNestPart *loop);

/* Whether `carrier` carries it with all other counters equal: as it would if it were innermost. */
bool hl_dependence_is_along(const HlDependence *dependence, const HlNestPart *carrier);

static inline bool hl_dependence_is_flow(const HlDependence *dependence)
{
    return dependence->source->writes && !dependence->sink->writes;
}
