/* A text that a program printed, and which of its fields vary from run to run. */
#pragma once

#include "ccff/base/pattern.h"

typedef struct {
    bool differs;
    bool rounded;         /* some decimal differs, within the tolerance */
    double largest;       /* of those differences, relative to the larger number */
    uint32_t line;        /* where it differs, or 0 */
    const char *was, *is; /* the fields there, interned; or NULL */
} HlDifference;

typedef struct HlTextMask HlTextMask;

HlTextMask *hl_text_mask_new(GBytes *text, double tolerance);
void hl_text_mask_free(HlTextMask *mask);

/* Masks what is otherwise in another run of the same program. A decimal that only varies within the
 * tolerance is still held to that. */
void hl_text_mask_learn(HlTextMask *mask, GBytes *other);

/* Masks the numbers that have a unit of time, and those that the first group of `also`, which may
 * be NULL, matches. */
void hl_text_mask_times(HlTextMask *mask, bool with_units, HlPattern *also);

/* Adds to `difference`. */
void hl_text_mask_compare(const HlTextMask *mask, GBytes *other, HlDifference *difference);

/* Adds the number of masked fields to `*masked`. Returns whether more is left than their labels. */
bool hl_text_mask_count(const HlTextMask *mask, unsigned *masked);
