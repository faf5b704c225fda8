/* Symbolic values of one iteration. Equal values are one object, so they compare with ==.
 * A place (variable, element or field) also stands for what it holds when the iteration starts. */
#pragma once

#include "correlate/source/parse/tree.h"

typedef enum {
    HL_VALUE_SUM,       /* `constant` plus `terms`; a number has no terms */
    HL_VALUE_ITERATION, /* 0, 1, 2... */
    HL_VALUE_VARIABLE,
    HL_VALUE_ELEMENT,   /* left[right]; Fortran's subscripts nest as C's, the fastest last */
    HL_VALUE_FIELD,     /* left.text */
    HL_VALUE_ADDRESS,   /* of left */
    HL_VALUE_INITIAL,   /* what left held before the loop */
    HL_VALUE_OPERATION, /* left text right; either may be NULL */
    HL_VALUE_CALL,      /* of a function that may do anything, on left */
    HL_VALUE_CHOICE,    /* test ? left : right */
    HL_VALUE_UNKNOWN,
} HlValueKind;

/* Why a value differs between iterations. */
enum {
    HL_VARIES_COUNTER = 1,
    HL_VARIES_CARRIED = 2,
    HL_VARIES_LOADED = 4,
    HL_VARIES_CALLED = 8,
};

typedef struct HlValue HlValue;

typedef struct {
    int64_t factor;
    HlValue *value;
} HlTerm;

#define HL_MAX_TERMS 24

struct HlValue {
    HlValueKind kind;
    const char *text; /* interned */
    const HlVariable *variable;
    HlValue *left, *right, *test;
    int64_t constant;
    uint32_t count;
    HlTerm *terms; /* by id */

    uint32_t id, depth;
    const HlNode *node; /* the first that spelled it */
    bool is_written, is_read;
    bool is_dereferenced; /* by * or ->, so it is no row of an array */
    uint64_t bit;         /* of a carried place, in hl_value_carried */

    uint32_t epoch, varies;
    uint64_t carried;
    uint32_t visit;
    const void *memo; /* belongs to the walk that set `visit` */
};

typedef struct {
    GHashTable *all;
    HlValue *iteration;
    uint32_t epoch; /* step it after changing an `is_written` or a `bit` */
    uint32_t visit;
    bool overflowed; /* a value was too deep, and became unknown */
} HlValues;

void hl_values_init(HlValues *values);
void hl_values_clear(HlValues *values);

HlValue *hl_value_make(HlValues *values, HlValue shape);
HlValue *hl_value_number(HlValues *values, int64_t number);
HlValue *hl_value_unknown(HlValues *values);
HlValue *hl_value_unary(HlValues *values, HlValueKind kind, HlValue *left);
HlValue *hl_value_operation(HlValues *values, const char *text, HlValue *left, HlValue *right);

/* a + factor * b */
HlValue *hl_value_add(HlValues *values, HlValue *a, int64_t factor, HlValue *b);
HlValue *hl_value_multiply(HlValues *values, HlValue *a, HlValue *b);

/* A choice between the two sides of its own comparison becomes "min" or "max". */
HlValue *hl_value_choice(HlValues *values, HlValue *test, HlValue *yes, HlValue *no);

/* With products of sums multiplied out, so that equal subscripts are one value. */
HlValue *hl_value_expand(HlValues *values, HlValue *value);

/* How much an expanded value grows when `along` grows by 1; NULL if it is not linear in it. */
HlValue *hl_value_slope(HlValues *values, HlValue *value, HlValue *along);

/* Whether a is a whole multiple of b. */
bool hl_value_ratio(HlValues *values, HlValue *a, HlValue *b, int64_t *ratio);

bool hl_value_mentions(HlValue *value, const HlValue *part);
uint32_t hl_value_varies(HlValues *values, HlValue *value);
uint32_t hl_place_moves(HlValues *values, HlValue *place); /* as above, of its address */
uint64_t hl_value_carried(HlValues *values, HlValue *value);

/* The variable that a place is reached from, or NULL. */
const HlVariable *hl_place_root(const HlValue *place);

/* The type of the first node that spelled it. */
HlType hl_value_type(const HlValue *value);

static inline bool hl_value_is_number(const HlValue *value)
{
    return value && value->kind == HL_VALUE_SUM && !value->count;
}

static inline bool hl_value_is(const HlValue *value, int64_t number)
{
    return hl_value_is_number(value) && value->constant == number;
}

static inline bool hl_value_is_part(const HlValue *value)
{
    return value->kind == HL_VALUE_ELEMENT || value->kind == HL_VALUE_FIELD;
}

static inline bool hl_value_applies(const HlValue *value, const char *operation)
{
    return value->kind == HL_VALUE_OPERATION && strcmp(value->text, operation) == 0;
}
