/* What a run produces, and whether two runs agree. */
#pragma once

#include "ccff/base/pattern.h"
#include "correlate/model/proof.h"

/* All that one run of a command produced. */

typedef enum {
    HL_PRODUCT_STREAM,
    HL_PRODUCT_FILE,
    HL_PRODUCT_LINK,
    HL_PRODUCT_DIRECTORY,
    HL_PRODUCT_REMOVAL,
} HlProductKind;

typedef struct {
    HlProductKind kind;
    const char *name; /* interned */
    GBytes *bytes;
} HlProduct;

typedef struct {
    int status;       /* as from wait() */
    GPtrArray *items; /* HlProduct: standard output, standard error, then files */
} HlProducts;

/* A line of a program's output as numbers, words and marks. Blanks only part them. */

typedef enum {
    HL_FIELD_TEXT,
    HL_FIELD_TIME_UNIT,
    HL_FIELD_INTEGER,
    HL_FIELD_DECIMAL,
} HlFieldKind;

typedef struct {
    HlFieldKind kind;
    HlSpan text;
    double value; /* of a number; of a unit, its seconds */
} HlField;

/* An array of HlField. Digits within a word, as in a hash or a version, are text. */
GArray *hl_fields_of(HlSpan line);

static inline bool hl_field_is_number(const HlField *field)
{
    return field->kind >= HL_FIELD_INTEGER;
}

/* A text that a program printed, and which of its fields vary from run to run. */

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

/* Adds to `difference`. With `any_decimal`, one beyond the tolerance counts as rounded too. */
void hl_text_mask_compare(const HlTextMask *mask, GBytes *other, bool any_decimal,
                          HlDifference *difference);

/* Adds the number of masked fields to `*masked`. Returns whether more is left than their labels. */
bool hl_text_mask_count(const HlTextMask *mask, unsigned *masked);

/* Whether a run produced what the unchanged program does, apart from what varies by itself. */

typedef struct HlReference HlReference;

/* `first` must outlast it. `tolerance` is the relative difference that counts as rounding. */
HlReference *hl_reference_new(const HlProducts *first, double tolerance);
void hl_reference_free(HlReference *reference);

/* Takes another run of the unchanged program. */
void hl_reference_learn(HlReference *reference, const HlProducts *other);

/* As hl_text_mask_times, in the two standard streams. */
void hl_reference_mask_times(HlReference *reference, bool with_units, HlPattern *also);

/* With `is_checked`, decimals and the contents of binary files are left to another judge. */
HlComparison hl_reference_compare(const HlReference *reference, const HlProducts *other,
                                  bool is_checked);
