/* The values of one iteration as a graph. Equal expressions are one node, and a node comes after
 * its inputs. Widths are ignored: extensions, truncations and copies make no node. */
#pragma once

#include "correlate/machine/instruction.h"

/* How a value changes between iterations. An operation is at least as high as its inputs. */
typedef enum {
    HL_EVOLUTION_INVARIANT,
    HL_EVOLUTION_AFFINE,
    HL_EVOLUTION_IRREGULAR, /* any other function of the counters */
    HL_EVOLUTION_STEPPED,   /* follows an index that only some iterations advance */
    HL_EVOLUTION_DATA,
    HL_EVOLUTION_UNKNOWN,
} HlEvolution;

/* A bit for each carried value. */
typedef unsigned __int128 HlCarriedSet;
enum {
    HL_MAX_CARRIED = 128,
    HL_MAX_INPUTS = 6,
};

typedef struct HlDatum {
    HlOp op; /* HL_OP_ADD only for a sum too long for HL_OP_LINEAR */
    uint32_t count;
    int64_t offset; /* also the relation of HL_OP_COMPARE, and which operation HL_OP_OTHER is */
    struct HlDatum *in[HL_MAX_INPUTS];
    int64_t factor[HL_MAX_INPUTS];

    /* The rest is no part of its identity. */
    uint32_t id;
    uint32_t instruction; /* the first that computes it */
    uint32_t size;        /* of a load */
    uint32_t visit;       /* the last walk that came by */
    struct HlDatum *next; /* for a register or cell that the loop writes: what it leaves there */
    HlCarriedSet bit;     /* its own, if it is carried */
    HlCarriedSet needs;   /* the carried values that it depends on */
    HlCarriedSet flows;   /* the same, but not by way of a condition */
    HlEvolution evolution;
    int64_t step;                 /* if affine; 0 if set at run time */
    const struct HlDatum *reload; /* a load from a fixed place that it is computed from */
    bool is_counted;              /* a test of counters against invariants */
    bool is_overlapped;           /* a load of which some store writes a part */
} HlDatum;

typedef struct {
    HlDatum *entries; /* by register; they are the first of all */
    GPtrArray *all;   /* HlDatum, by id */
    GHashTable *known;
    uint32_t instruction; /* what new values are attributed to */
    uint32_t visit;
} HlData;

void hl_data_init(HlData *values, uint32_t first_instruction);
void hl_data_clear(HlData *values);

/* Trailing inputs may be NULL. */
HlDatum *hl_datum(HlData *values, HlOp op, int64_t offset, HlDatum *a, HlDatum *b, HlDatum *c);

/* A value that equals no other. */
HlDatum *hl_datum_fresh(HlData *values, HlOp op);
HlDatum *hl_datum_constant(HlData *values, int64_t number);

/* a + factor * b; NULL for `a` is zero. */
HlDatum *hl_datum_add(HlData *values, HlDatum *a, int64_t factor, HlDatum *b);
HlDatum *hl_datum_offset(HlData *values, HlDatum *a, int64_t offset);
HlDatum *hl_datum_multiply(HlData *values, HlDatum *a, HlDatum *b);
HlDatum *hl_datum_select(HlData *values, HlDatum *condition, HlDatum *yes, HlDatum *no);

/* Any value in the form of HL_OP_LINEAR; only its identity is filled in. */
HlDatum hl_datum_terms(HlDatum *value);

/* Whether `part` is the value itself, or among all that it is computed from in one iteration. */
bool hl_datum_uses(HlData *values, HlDatum *value, const HlDatum *part);

/* Whether a value is made of nothing but the outcomes of tests, and constants. */
bool hl_datum_is_truth(const HlDatum *value);

static inline bool hl_datum_is_constant(const HlDatum *value)
{
    return value->op == HL_OP_LINEAR && !value->count;
}

/* a + b * c, wrapping as the machine does. */
static inline int64_t hl_wrapping_sum(int64_t a, int64_t b, int64_t c)
{
    return (int64_t)((uint64_t)a + (uint64_t)b * (uint64_t)c);
}
