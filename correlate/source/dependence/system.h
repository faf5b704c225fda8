/* Systems of integer constraints on atoms, solved by isl. A constraint that is not affine is left
 * out, and a question that takes too much work counts as having a solution: so a system may have
 * more solutions than was asked, never fewer. */
#pragma once

#include "correlate/source/dependence/polynomial.h"

typedef struct HlSystem HlSystem;

HlSystem *hl_system_new(void);
HlSystem *hl_system_copy(const HlSystem *system);
void hl_system_free(HlSystem *system);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HlSystem, hl_system_free)

/* Adds `value >= 0`. */
void hl_system_require(HlSystem *system, HlPolynomial value);

/* How to read a subscript such as i * step + j, where nothing shows that j stays below step. */
typedef enum {
    HL_ASSUME_NOTHING,
    HL_ASSUME_STEP, /* the step is not 0 */
    HL_ASSUME_ROWS, /* and rows of that length do not overlap */
} HlAssumption;

typedef enum {
    HL_EQUATED_EXACTLY,
    HL_EQUATED_BY_ASSUMPTION,
    HL_EQUATED_LOOSELY, /* there are solutions where the value is not 0 */
} HlEquated;

/* Adds `value == 0`. A flattened subscript is taken apart into row and column, by the bounds that
 * the system has so far. */
HlEquated hl_system_equate(HlSystem *system, HlPolynomial value, HlAssumption assumption);

/* Whether some bound speaks of the atom. */
bool hl_system_bounds(const HlSystem *system, HlAtom atom);

bool hl_system_is_empty(const HlSystem *system);

/* Whether there is a solution with `value >= 0`, and whether all have that. */
bool hl_system_allows(const HlSystem *system, HlPolynomial value);
bool hl_system_implies(const HlSystem *system, HlPolynomial value);

/* Whether the value is the same number in all solutions. */
bool hl_system_fixes(const HlSystem *system, HlPolynomial value, int64_t *number);
