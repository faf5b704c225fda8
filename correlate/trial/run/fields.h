/* A line of a program's output as numbers, words and marks. Blanks only part them. */
#pragma once

#include "ccff/base/pattern.h"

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
