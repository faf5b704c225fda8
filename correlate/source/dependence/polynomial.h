/* Integer polynomials over loop counters and parameters: subscripts and bounds. */
#pragma once

#include "ccff/base/base.h"

/* A variable of a polynomial. After the counters, by depth, come the same counters at a second
 * access, and then the parameters: values that the loops do not change. 0 is none. */
typedef uint8_t HlAtom;

enum {
    HL_MAX_NEST_DEPTH = 8,
    HL_FIRST_PARAMETER = 1 + 2 * HL_MAX_NEST_DEPTH,
    HL_ATOM_COUNT = 96,
    HL_MAX_DEGREE = 4,
    HL_MAX_MONOMIALS = 24,
};

static inline HlAtom hl_counter_atom(unsigned depth)
{
    return (HlAtom)(1 + depth);
}

static inline HlAtom hl_second_atom(unsigned depth)
{
    return (HlAtom)(1 + HL_MAX_NEST_DEPTH + depth);
}

typedef struct {
    int32_t factor;
    HlAtom atoms[HL_MAX_DEGREE]; /* the largest first */
} HlMonomial;

/* All zero for one that is not known; arithmetic passes that on, also where it overflows. */
typedef struct {
    bool is_known;
    uint8_t count;
    HlMonomial terms[HL_MAX_MONOMIALS];
} HlPolynomial;

HlPolynomial hl_polynomial_number(int64_t number);
HlPolynomial hl_polynomial_atom(HlAtom atom); /* not known for 0 */

/* a + factor * b */
HlPolynomial hl_polynomial_add(HlPolynomial a, int64_t factor, HlPolynomial b);
HlPolynomial hl_polynomial_offset(HlPolynomial a, int64_t number);
HlPolynomial hl_polynomial_multiply(HlPolynomial a, HlPolynomial b);

/* The terms that have the atom, each divided by it once. */
HlPolynomial hl_polynomial_coefficient(HlPolynomial a, HlAtom atom);

/* With each counter replaced by its second atom. */
HlPolynomial hl_polynomial_second(HlPolynomial a);

bool hl_polynomial_is_number(HlPolynomial a, int64_t *number);
bool hl_polynomial_is_zero(HlPolynomial a);
bool hl_polynomial_is_affine(HlPolynomial a);

/* Whether it has an atom from `first` to `last`. */
bool hl_polynomial_has(HlPolynomial a, HlAtom first, HlAtom last);
