/* Whether a run produced what the unchanged program does, apart from what varies by itself. */
#pragma once

#include "ccff/base/pattern.h"
#include "correlate/model/proof.h"
#include "correlate/trial/run/products.h"

typedef struct HlReference HlReference;

/* `first` must outlast it. `tolerance` is the relative difference that counts as rounding. */
HlReference *hl_reference_new(const HlProducts *first, double tolerance);
void hl_reference_free(HlReference *reference);

/* Takes another run of the unchanged program. */
void hl_reference_learn(HlReference *reference, const HlProducts *other);

/* As hl_text_mask_times, in the two standard streams. */
void hl_reference_mask_times(HlReference *reference, bool with_units, HlPattern *also);

/* With `skip_binary`, the contents of binary files are left to another judge. */
HlComparison hl_reference_compare(const HlReference *reference, const HlProducts *other,
                                  bool skip_binary);
