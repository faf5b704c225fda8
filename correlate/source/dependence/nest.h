/* A loop and all within it, as counted loops and statements with their accesses to memory.
 * Subscripts and bounds are polynomials where they can be, and otherwise may be anything. */
#pragma once

#include "correlate/source/dependence/overlap.h"
#include "correlate/source/dependence/system.h"
#include "correlate/source/parse/tree.h"

#define HL_MAX_SELECTORS 10

/* A counted loop, or a statement in one. Any other loop is just a statement. */
typedef struct HlNestPart {
    const HlNode *node;  /* NULL for a declaration that gives no value */
    HlTokenRange tokens; /* all of its text */
    const struct HlNestPart *parent;
    unsigned depth;      /* how many loops are around it */
    GPtrArray *declared; /* the interned names that it declares for the parts after it */

    GPtrArray *children; /* NULL for a statement, which has none of the following either */
    HlLoopHeader header;
    const char *name; /* of the counter, as its header has it */
    HlPolynomial start, bound;
    HlPolynomial value;  /* of the counter; its atom counts iterations unless the step is 1 or -1 */
    unsigned bounded_by; /* a bit for the depth of each loop whose counter the header uses */
    bool skips;          /* the rest of some iterations, so its statements must stay as they are */
} HlNestPart;

enum {
    HL_LONGEST_SHORT_STRIDE = 3 /* elements */
};

/* A member or an element. A dereference is element 0. */
typedef struct {
    const char *member;
    HlPolynomial index;
    unsigned varies; /* a bit for the depth of each loop that may change the index */
    unsigned creeps; /* those of them that add a few elements, though the index is no polynomial */
    HlType of;       /* the type that it selects from */
    bool follows;    /* a pointer or container that had to be loaded */
} HlSelector;

typedef struct {
    const HlNode *node;
    const HlNestPart *part; /* its statement, or the loop whose header it is in */
    const HlVariable *root;
    const char *name; /* of the array or variable, as written */
    HlType type;
    unsigned count;
    HlSelector *path; /* from the root; Fortran's subscripts come as C's do, the fastest last */
    bool writes, is_conditional;
    bool is_control; /* a bound, an address or a parameter rests on it */
    char reduces;    /* '+', '*', '<' or '>' if it is the x of a sum, product or extreme; else 0 */
    bool reduces_exactly; /* the order does not change a bit of the result */
    const HlNestPart
        *own; /* the innermost loop in which each iteration has its own such variable */
    const HlNestPart *own_if_dead; /* the same, unless a value is needed after its iteration */
} HlNestAccess;

typedef struct {
    HlSource *source;
    const GArray *tokens;
    bool is_fortran;
    bool waits_on_memory; /* as measured */
    const HlTree *tree;
    const HlNestPart *root;
    GPtrArray *parts;     /* HlNestPart, by position */
    GPtrArray *accesses;  /* HlNestAccess, in the order in which an iteration makes them */
    GArray *overlaps;     /* HlOverlap; the dependences hold if none of them is real */
    const char *opaque;   /* something of unknown type, whose operators could do anything */
    const char *function; /* one of the user's that it calls; the dependences leave its work out */
    GPtrArray *dependences; /* those of dependences.h, once they are asked for */
    GHashTable *exposed;    /* the answers of hl_nest_exposes, which scans the function */
    GPtrArray *blocks;      /* memory that lasts as long as the nest */
    GPtrArray *lists;
} HlLoopNest;

/* NULL if the loop is not counted, or holds what no dependence describes: a jump, a call that is
 * made for its effects, a volatile access. */
HlLoopNest *hl_nest_new(HlSource *source, const HlSourceLoop *loop);
void hl_nest_free(HlLoopNest *nest);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HlLoopNest, hl_nest_free)

void *hl_nest_alloc(HlLoopNest *nest, size_t size);
GPtrArray *hl_nest_list(HlLoopNest *nest);

/* NULL if the loop is only part of a statement. */
const HlNestPart *hl_nest_part(const HlLoopNest *nest, const HlSourceLoop *loop);

/* The loop at that depth around a part, or the part itself. */
const HlNestPart *hl_part_at_depth(const HlNestPart *part, unsigned depth);
bool hl_part_holds(const HlNestPart *outer, const HlNestPart *part);

/* Adds the bounds of a loop and those around it, on the first or second atoms. */
void hl_part_constrain(const HlNestPart *loop, bool is_second, HlSystem *system);

/* The tokens on one line, in the case that the source has. Interned. */
const char *hl_nest_spell(const HlLoopNest *nest, HlTokenRange range);

/* Whether the token is that name, and not a member's. */
bool hl_nest_names(const HlLoopNest *nest, uint32_t token, const char *name);
bool hl_nest_mentions(const HlLoopNest *nest, HlTokenRange range, const char *name);

/* Whether the value that a loop leaves in a variable may be read. */
bool hl_is_live_after(HlSource *source, const HlSourceLoop *loop, const HlVariable *variable);

/* Whether a pointer or reference may reach a variable while the nest runs. */
bool hl_nest_exposes(const HlLoopNest *nest, const HlVariable *variable);

/* Whether it is a local array that the function only ever subscripts, up to the nest's end. */
bool hl_nest_hides_array(const HlLoopNest *nest, const HlVariable *array);

/* For a variable that is another of the nest's plus a number throughout, as after `next = k + 1`
 * before it: that other one. Else NULL. */
const HlVariable *hl_nest_origin(const HlLoopNest *nest, const HlVariable *variable,
                                 int64_t *offset);

/* Whether a pointer may hold another value at the loop than its declaration or caller gave it. */
bool hl_is_reassigned(HlSource *source, const HlSourceLoop *loop, const HlVariable *variable);
