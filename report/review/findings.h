/* What the review formats show: a report's loops that were missed or can run faster, or the changes
 * of `diff`, each at one place in the repository. Strings are interned, and keep their input's
 * bytes. */
#pragma once

#include "correlate/compare/changes.h"
#include "report/common/view.h"

typedef enum {
    HL_LEVEL_ERROR,
    HL_LEVEL_WARNING,
    HL_LEVEL_NOTE,
    HL_LEVEL_COUNT,
} HlLevel;

typedef struct {
    HlLevel level;
    bool suppressed;        /* by a `hotloop: ignore` comment */
    const HlLoop *loop;     /* the hottest copy; NULL for a call */
    const HlChange *change; /* NULL in a report */
    unsigned copies;
    bool several;               /* they are not all copies of one loop */
    double share, callee_share; /* of all copies; `share` is negative without a profile */

    HlSite site;
    const char *path;     /* from the top of the repository; NULL if it has no place there */
    bool at_call;         /* the loop is elsewhere, and this is the call that leads to it */
    const char *function; /* that holds `site`; NULL if not known */
    const char *fingerprint;
} HlFinding;

typedef struct {
    const HlAnalysis *analysis;
    const HlView *view;
    GPtrArray *shown;    /* HlFinding: the gravest level first, and in each the hottest */
    unsigned suppressed; /* no format lists these: GitHub would show them as alerts */
    unsigned levels[HL_LEVEL_COUNT]; /* findings, with those that the next two count */
    unsigned unplaced, past_top;
    double share; /* of the errors and warnings that `levels` counts */

    GPtrArray *all;    /* owns the findings */
    GHashTable *paths; /* HlFile to its path */
    const char *top;   /* of the source root's git checkout; else NULL */
    bool is_elsewhere; /* no source is in that or under a root */
} HlFindings;

HlFindings *hl_findings_new(const HlAnalysis *analysis, const HlView *view);
void hl_findings_free(HlFindings *findings);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HlFindings, hl_findings_free)

/* From the top of the repository; NULL for a file that is not in it, or is NULL. */
const char *hl_findings_path(const HlFindings *findings, const HlFile *file);

/* The first line of a finding, from its column to its last character. Columns count from 1. */
typedef struct {
    uint32_t byte;       /* of its start */
    uint32_t start, end; /* in UTF-16 units; `end` is just past it */
} HlColumns;

HlColumns hl_finding_columns(const HlFindings *findings, const HlFinding *finding);

/* A byte that is not UTF-8 counts as one. */
uint32_t hl_utf16_length(const char *text, size_t size);
