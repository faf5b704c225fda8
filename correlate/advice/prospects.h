/* Whether the run leaves vector code anything to gain in a loop. */
#pragma once

#include "correlate/advice/blockers.h"

/* Whether an entry ends before vectors have paid for their set-up and remainder. */
bool hl_is_too_short_for_vectors(const HlEvidence *e);

/* Whether it tests its data in so many places that masks would mostly do work in vain. */
bool hl_is_too_branchy_for_vectors(const HlEvidence *e);

/* Either of those, or it waits for something that vector code would wait for just as long. */
bool hl_vectors_are_futile(const HlEvidence *e);

/* Whether its cache misses are those at the start of regular walks. With fewer instructions in
 * each, the processor gets to the next ones earlier. */
bool hl_starts_short_walks(const HlEvidence *e);

/* Of its instructions, those for elements in scattered places, which vector code needs too. */
double hl_part_in_gathers(const HlEvidence *e);

/* Whether it has such loads, but so much else that the compiler takes them on. */
bool hl_gathers_are_minor(const HlEvidence *e);

/* Whether its source gives it the same count in each iteration of the loop around it. */
bool hl_count_is_steady(const HlEvidence *e);

/* A loop with more time that waits for its sum, which a fused multiply-add would lengthen; else
 * NULL. */
const HlLoop *hl_hotter_ordered_sum(const HlEvidence *e);

/* Whether a conditional store is to neighbouring elements that AVX has masks for. */
bool hl_store_suits_masks(const HlEvidence *e, const HlBlocker *store);

/* The own time of the loop around it, if that does little but enter this one; else none. */
HlTally hl_time_between_entries(const HlLoop *loop);

/* Whether it waits for a stream only just. The rates of the model are typical ones, and one core
 * gets more with fewer, wider loads. */
bool hl_is_barely_bound(const HlMeasurement *m);

/* For a loop that holds a short one, and so has no model of its chain: whether most of its time is
 * in a formula of reals that loads what the iteration before has stored. */
bool hl_waits_for_own_element(const HlEvidence *e);
