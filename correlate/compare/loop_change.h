/* What became of one loop from one build to the next. */
#pragma once

#include "correlate/compare/changes.h"
#include "correlate/compare/loop_fingerprint.h"

/* Whether there is a change to tell. Sets its kind and its two loops; one that only the source
 * shows is NULL. */
bool hl_loop_change_compare(const HlFingerprint *old, const HlFingerprint *new, HlChange *change);

/* The first copy that is scalar for a fault of its own, or NULL. */
const HlLoop *hl_loop_change_missed_copy(const HlFingerprint *fingerprint);

/* The first copy with vector code, or NULL. */
const HlLoop *hl_loop_change_vector_copy(const HlFingerprint *fingerprint);

/* "stopped vectorizing", "narrower vectors: 128 bits, was 256". */
const char *hl_loop_change_headline(const HlChange *change);
