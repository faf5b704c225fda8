/* What the sampled registers and the places of the samples show of one source loop. */
#pragma once

#include "correlate/model/figures.h"
#include "correlate/model/site.h"

/* What holds a loop's speed where it is. */
typedef enum {
    HL_LIMIT_UNKNOWN,
    HL_LIMIT_MEMORY,
    HL_LIMIT_LATENCY,
    HL_LIMIT_BRANCH,
    HL_LIMIT_DIVIDE,
    HL_LIMIT_CALL,
    HL_LIMIT_KERNEL,
    HL_LIMIT_SHARING,
    HL_LIMIT_THROUGHPUT,
    HL_LIMIT_COUNT,
} HlLimit;

/* The forms of a limit that take different advice. */
typedef enum {
    HL_STALL_OTHER,
    HL_STALL_STREAM,      /* consecutive data comes no faster */
    HL_STALL_STRIDE,      /* each access takes another cache line */
    HL_STALL_SCATTERED,   /* at addresses that the data gives */
    HL_STALL_DEPENDENT,   /* the same, and the next address needs this load */
    HL_STALL_FORWARDING,  /* a load covers only a part of a recent store */
    HL_STALL_ONE_CELL,    /* threads store to the very same address */
    HL_STALL_FIRST_TOUCH, /* of memory that is mapped only once */
    HL_STALL_MISPREDICTION,
    HL_STALL_COUNT,
} HlStall;

typedef struct {
    HlSite site;
    const char *text; /* as the user wrote it */
    bool writes;
    bool has_stride; /* it has none if it is irregular, or if that is not known */
    int64_t stride;  /* in bytes per source iteration */
    uint64_t span;   /* the bytes over which its sampled addresses spread; 0 if not known */
    /* Of an access to a member: the record's type, the member, and its size. Else zero. */
    const char *record, *member;
    uint32_t size;
} HlAccess;

/* Two accesses to different arrays, of which the first stores. */
typedef struct {
    const char *stored, *other;
    bool in_place; /* both are the same element in each iteration */
} HlSeenOverlap;

typedef struct {
    bool has_registers; /* without them, all else is zero or empty */
    HlTrips trips;      /* source iterations per entry */
    GArray *accesses;   /* HlAccess, in the order of the source */
    GArray *overlaps;   /* HlSeenOverlap */
    uint64_t bytes;     /* over which its accesses spread in the run; 0 if that is not known */
    HlCaches caches;    /* of the machine that ran it */

    HlLimit limit;
    HlStall stall;       /* with an unknown limit, one that takes a part of the time */
    HlSite site;         /* of what waits, or is waited for; may be zero */
    const char *subject; /* the access there; NULL if it is not known */
    double waiting;      /* the part of the loop's time that is there; 0 if that says nothing */

    /* For estimates of gain: cycles per source iteration by each bound; 0 if not known. */
    double chain_cycles, issue_cycles, memory_cycles;
    bool may_wait_for_divider; /* the model says so, and the samples neither show it nor another
                                  limit */
} HlMeasurement;

HlMeasurement hl_measurement_new(void);

/* As JSON has them. */
extern const char *const hl_limit_names[HL_LIMIT_COUNT];
extern const char *const hl_stall_names[HL_STALL_COUNT];
