/* Forms of code that compilers fail on, and that a small edit of one loop mends. The rules in
 * advice/ decide whether one is in the way; the files in rewrite/ make the edits. Each function
 * returns a new list, in source order, of nodes unless it says otherwise. */
#pragma once

#include "correlate/source/patterns/body.h"

/* branches.c */

/* Each `if` or choice whose condition is the same in every iteration. */
GPtrArray *hl_invariant_branches(const HlBody *body);

/* The first use of each invariant that only some iterations load, from an address that may fault.
 */
GPtrArray *hl_conditional_reads(const HlBody *body);

/* Elements that step with the counter, that only some iterations read, and that none stores. */
GPtrArray *hl_conditional_elements(const HlBody *body);

/* Whether every path through a statement assigns to `target`. */
bool hl_always_stores(const HlNode *node, const HlNode *target);

/* The first store to each element that only some iterations make, under a top-level `if`. */
GPtrArray *hl_conditional_stores(const HlBody *body);

/* `if (test) continue;` among the body's own statements, if that is its only jump; else NULL. */
const HlNode *hl_skipping_guard(const HlBody *body);

/* The first store to each element that steps with the counter, after such a guard. */
GPtrArray *hl_stores_after(const HlBody *body, const HlNode *guard);

/* Elements of bool or logical arrays that vary, and that a branch or a choice tests as they are. */
GPtrArray *hl_boolean_masks(const HlBody *body);

/* The test of an `if` that is the whole body, and holds for one range of the counter; else NULL. */
const HlNode *hl_range_test(const HlBody *body);

/* if (test) out[next++] = value; */
typedef struct {
    const HlNode *branch, *store, *step;
} HlPacking;
bool hl_find_packing(const HlBody *body, HlPacking *packing);

/* indices.c */

/* The counter and the indices computed from it, as HlVariable, if they are narrower than addresses
 * and may wrap around. `culprit` is then the condition or a subscript that shows it. */
GPtrArray *hl_wrapping_indices(const HlBody *body, bool signed_wraps, const HlNode **culprit);

/* An element whose subscript is one of two neighbours, as an earlier test of the data chose. */
typedef struct {
    const HlNode *access;
    const HlNode *statement, *test; /* that chose; the statement may be the one with the access */
} HlChosenAccess;
GArray *hl_chosen_accesses(const HlBody *body);

/* What a variable, or a choice, stands for where `choice`'s test does or does not hold; else NULL.
 */
const HlNode *hl_chosen_value(const HlChosenAccess *choice, const HlNode *node, bool holds);

/* The first use of each of Fortran's pointer arrays that the loop walks. */
GPtrArray *hl_pointer_arrays(const HlBody *body);

/* (counter + offset) % length, or (counter + offset + length) % length */
typedef struct {
    const HlNode *node, *length;
    int64_t offset;
} HlModuloIndex;
GArray *hl_modulo_indices(const HlBody *body);

/* steps.c */

/* An access to memory whose place changes from one iteration to the next. */
typedef struct {
    const HlNode *node;
    bool writes;
    enum {
        HL_STEP_CONSTANT,
        HL_STEP_INVARIANT, /* it rests on a variable, or on the size of a row or record */
        HL_STEP_IRREGULAR,
    } kind;
    int64_t bytes; /* of a constant step */
} HlSteppedAccess;

/* Each HlSteppedAccess. Those in inner loops count only if these have a fixed count. */
GArray *hl_stepped_accesses(const HlBody *body);

/* Whether one end of the loop is the counter of a loop around it, give or take, and no other count
 * in the nest varies so. */
bool hl_is_triangular(const HlBody *body);

/* operations.c */

/* Calls that return the same in each iteration, and any in the bound or step that takes only
 * invariants. */
GPtrArray *hl_invariant_calls(const HlBody *body);

enum {
    HL_MAX_MULTIPLIED = 8
};

/* pow(x, 3), or x**3.0, up to that exponent. */
GPtrArray *hl_whole_powers(const HlBody *body);

/* nint(x), lround(x) and (int)round(x): the call in each. */
GPtrArray *hl_integer_roundings(const HlBody *body);

/* Integers of 64 bits that vary, and are converted to reals. */
GPtrArray *hl_wide_conversions(const HlBody *body);

/* Reals that vary, and are cast or assigned to integers of 64 bits. */
GPtrArray *hl_wide_truncations(const HlBody *body);

typedef struct {
    const HlNode *total, *term;
} HlNarrowSum;

/* A sum that is a float while its terms are doubles, and that nothing else in the loop names. */
bool hl_find_narrow_sum(const HlBody *body, HlNarrowSum *found);

/* Signed products of 64 bits, of which a factor that varies is cast from 32, as in fixed point. */
GPtrArray *hl_widening_products(const HlBody *body);

/* Those whose divisor is complex, and no constant. */
GPtrArray *hl_complex_divisions(const HlBody *body);

/* Floating-point divisions of what varies by what does not. */
GPtrArray *hl_invariant_divisions(const HlBody *body);

/* carried.c */

/* Assignments such as prev = a[i] to a variable that the next iteration reads, where the value does
 * not rest on itself. */
GPtrArray *hl_previous_values(const HlBody *body);

/* m = std::max(m, x), which returns a reference: the call in each. */
GPtrArray *hl_extrema_by_reference(const HlBody *body);

/* A loop that is all `if (a[i] > best) { best = a[i]; at = i; }` or `if (a[i] > a[at]) at = i;`. */
typedef struct {
    const HlNode *branch;
    const HlNode *candidate, *best; /* the two sides of the test */
    const HlNode *keep;             /* best = a[i]; NULL in the second form */
    const HlNode *locate;           /* at = i */
    bool is_maximum;
} HlPositionSearch;
bool hl_find_position_search(const HlBody *body, HlPositionSearch *search);

/* In any body: `best = candidate`, made only after a comparison of the two. */
typedef struct {
    const HlNode *keep;
    bool is_maximum;
    bool does_more; /* the iterations that keep it also compute something */
} HlBestSoFar;
bool hl_find_best_so_far(const HlBody *body, const char *name, HlBestSoFar *found);

/* The step of a subscript that wraps around: `at = (at + 1) & mask`, `% length`, or `at++` with
 * `if (at == length) at = 0`. NULL if the variable is none. */
const HlNode *hl_find_ring_step(const HlBody *body, const char *name);

/* The step of a sum that nothing but the tests of the loop's exits reads; else NULL. */
const HlNode *hl_find_bounded_sum(const HlBody *body, const char *name);

/* The first store to each cell in memory that every iteration updates, and nothing else names. */
GPtrArray *hl_stored_totals(const HlBody *body);

/* steps.c */

/* Whether a number changes by the same amount in each iteration, if at all. */
bool hl_body_steps_evenly(const HlBody *body, const HlNode *node);

/* How many neighbours of one array each iteration reads, if the counter steps by as many; else 0.
 */
int64_t hl_unrolled_by_hand(const HlBody *body);

/* Whether every subscript only adds and scales counters and invariants, on whichever path. */
bool hl_has_only_arithmetic_subscripts(const HlBody *body);

/* influence.c */

/* Whether the result of a call or operation may change its operands in a later iteration, or
 * whether it is evaluated. */
bool hl_feeds_itself(const HlBody *body, const HlNode *operation);

typedef struct {
    unsigned operations, divisions; /* the latter are among the former */
} HlPathLength;

/* The longest way from a read of an element to a store into its array, through what is set
 * between them. */
HlPathLength hl_path_from(const HlBody *body, const char *element);

/* An array through which an inner loop and the work around it may pass values to a later
 * iteration, as in a triangular solve; else NULL. */
const char *hl_array_carried_around_inner_loop(const HlBody *body);

/* reuse.c */

/* Whether each iteration of `around` goes through the same elements with an inner loop's access. */
bool hl_is_walked_again(const HlBody *around, const HlNode *access);

/* Whether it also gives an inner loop's expression the same values, as it changes none of the data.
 */
bool hl_is_computed_again(const HlBody *around, const HlNode *node);

/* Whether the loop around sets a variable to something that does not rest on it. */
bool hl_starts_anew(const HlBody *body, const char *name);

/* counts.c */

/* The tests `counter < bound` of a C loop that counts up, if there are several or the bound is a
 * real. */
GPtrArray *hl_indirect_bounds(const HlBody *body);

/* The test `low < high` of a loop in which the two step towards each other, and are the only
 * subscripts of what it stores, as in a reversal; else NULL. */
const HlNode *hl_inward_test(const HlBody *body);

/* A real that moves by even steps up to the loop's bound; else NULL. */
const HlNode *hl_real_counter(const HlBody *body);

/* (counter + offset) / period, the remainder of that, or `sign = -sign`, which has no dividend. */
typedef struct {
    const HlNode *node, *dividend;
    int64_t offset, period;
    bool is_quotient;
} HlPeriodicPart;

/* Each HlPeriodicPart with the short period of the first. */
GArray *hl_periodic_parts(const HlBody *body);

/* A subscript such as (i + shift) & mask; else NULL. */
const HlNode *hl_masked_subscript(const HlBody *body);

/* reductions.c */

/* if (test) total += a; else total -= b; */
typedef struct {
    const HlNode *branch, *total;
    HlUpdate arms[2];
} HlSplitSum;
bool hl_find_split_sum(const HlBody *body, HlSplitSum *sum);

/* `if (test) flag = true`, `flag |= test`, `flag = flag && test`: all that the loop does with it.
 */
typedef struct {
    const HlNode *flag, *update;
    const HlNode *test; /* NULL in the first form */
    bool is_set;        /* by a test that holds; else it is cleared by one that fails */
} HlFlagUpdate;
bool hl_find_flag(const HlBody *body, HlFlagUpdate *found);

/* if (x < least) least = x; else if (x > greatest) greatest = x; in either order. */
typedef struct {
    const HlNode *branch, *least, *greatest;
} HlExclusiveExtrema;
bool hl_find_exclusive_extrema(const HlBody *body, HlExclusiveExtrema *pair);
