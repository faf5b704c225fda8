/* A build's source loops, each with its copies and with all that it can be recognized by. */
#pragma once

#include "correlate/model/analysis.h"
#include "correlate/source/scan/source.h"

typedef struct HlFingerprint {
    HlSite site;
    const char *function; /* without template arguments; NULL if not known */
    GPtrArray *copies;    /* HlLoop; empty for a loop that only the source shows */
    const HlSourceLoop *source;
    uint32_t text;      /* a hash of its tokens; 0 if they are not known */
    uint32_t code;      /* the same of the operations in its machine loops */
    GArray *sketch;     /* uint32_t, sorted: hashes of pieces of its text */
    GArray *feedback;   /* the same, of what the compiler said and did, without the line numbers */
    double share;       /* of the profile; negative if not known */
    double whole_share; /* the same, with its calls and inner loops */
    const struct HlFingerprint *previous, *next; /* in its file */
    struct HlFingerprint *partner;               /* the same loop in the other build; else NULL */
} HlFingerprint;

/* Each HlFingerprint, by site. The array owns them. */
GPtrArray *hl_fingerprints(const HlAnalysis *analysis);

/* Whether a build is known only from logs of the loops that were vectorized, so that silence
 * about a loop means that it was not. */
bool hl_lists_only_successes(const HlAnalysis *analysis);

/* Whether it is known only from text that names no success, as when only misses were asked for. */
bool hl_lists_only_misses(const HlAnalysis *analysis);

/* That of its feedback. */
HlCompiler hl_compiler_of(const HlAnalysis *analysis);

/* After pairing: the innermost loop in the other build's text, which may be NULL, that a loop
 * without a partner could be; else NULL. Those in the set `taken` are not considered. */
const HlSourceLoop *hl_fingerprint_find(const HlFingerprint *fingerprint, HlSource *source,
                                        GHashTable *taken);

/* The nearest one above or below it in its file that has a partner, or NULL. */
const HlFingerprint *hl_paired_neighbour(const HlFingerprint *fingerprint, bool below);

/* Whether it is the reason for a loop's own scalar code. */
static inline bool hl_cause_is_fault(HlCause cause)
{
    return cause != HL_CAUSE_NONE && cause != HL_CAUSE_OUTER_LOOP && cause != HL_CAUSE_LIBRARY_CALL;
}

/* How much two sorted arrays of hashes have in common, from 0 to 1. */
double hl_overlap(const GArray *a, const GArray *b);
