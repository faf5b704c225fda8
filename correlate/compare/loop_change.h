/* What became of one loop from one build to the next. */
#pragma once

#include "correlate/compare/changes.h"
#include "correlate/compare/loop_fingerprint.h"

/* Whether there is a change to tell. Sets its kind and its loops, of which the one for a subject
 * without copies is NULL. */
bool hl_fate_compare(const HlSubject *old, const HlSubject *new, HlChange *change);

/* The first copy that is scalar for a fault of its own, or NULL. */
const HlLoop *hl_fate_missed_copy(const HlSubject *subject);

/* The first copy with vector code, or NULL. */
const HlLoop *hl_fate_vector_copy(const HlSubject *subject);

/* "stopped vectorizing", "narrower vectors: 128 bits, was 256". */
const char *hl_fate_headline(const HlChange *change);
