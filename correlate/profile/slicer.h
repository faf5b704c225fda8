/* Applies a filter to samples, and counts them by thread and time where that is wanted. Private to
 * the profile. */
#pragma once

#include "correlate/profile/builder.h"

typedef struct HlSlicer HlSlicer;

/* Takes the samples that pass. */
typedef void (*HlKeep)(HlEventTally *tally, const HlSample *sample);

/* NULL for a filter that asks for nothing. The filter must outlive it. */
HlSlicer *hl_slicer_new(const HlFilter *filter, HlKeep keep);
void hl_slicer_free(HlSlicer *slicer);

void hl_slicer_start(HlSlicer *slicer, uint64_t time);
void hl_slicer_sample(HlSlicer *slicer, HlEventTally *tally, const HlSample *sample, int rank);
void hl_slicer_end_input(HlSlicer *slicer, int rank);

/* Replaces the frames that are keys of `moved`. Only hl_slicer_publish may follow. */
void hl_slicer_move_frames(HlSlicer *slicer, GHashTable *moved);

/* Fills in the profile's slices, from one event. */
void hl_slicer_publish(HlSlicer *slicer, const HlEventTally *tally, HlProfile *profile);

/* Says why the filter left the profile no sample. */
bool hl_slicer_explain(const HlSlicer *slicer, GError **error);
