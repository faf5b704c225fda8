/* Linking a variant, and running it in the place of the user's program or library. */
#pragma once

#include "correlate/trial/run/experiment.h"
#include "correlate/trial/variant.h"

typedef struct HlVariantTimer HlVariantTimer;

/* The commands of `options` have {} for the program. */
HlVariantTimer *hl_variant_timer_new(const HlAnalysis *analysis, HlRecipes *recipes,
                                     const HlBuilder *builder, const HlExperimentOptions *options);
void hl_variant_timer_free(HlVariantTimer *timer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HlVariantTimer, hl_variant_timer_free)

/* Fills the proof's timing, comparison and note. A variant runs once, however many loops ask. */
void hl_variant_timer_measure(HlVariantTimer *timer, const HlImage *image,
                              const HlVariant *baseline, const HlVariant *variant, HlProof *proof);
