/* One iteration of a loop, run on symbolic values, and the analyses of what it did.
 * The first run finds the counters. The second starts each at initial + step * iteration. */
#pragma once

#include "correlate/source/facts/facts.h"
#include "correlate/source/facts/value.h"

typedef struct {
    const HlNode *node;
    HlValue *place;
    HlType type;
    HlValue *stored;   /* NULL for a load */
    HlValue *guard;    /* the condition under which it happens; NULL: always */
    bool is_forwarded; /* a load of what this iteration has stored */
    bool is_control;   /* a load of the loop's bound, or of a part of an address */
} HlAccess;

/* A place that each iteration advances by the same amount. */
typedef struct {
    HlValue *place, *step;
} HlCounter;

typedef struct {
    GHashTable *held;    /* place to value */
    GHashTable *certain; /* the places that every path has stored to */
    HlValue *guard;
    bool has_left;
} HlPath;

typedef struct {
    HlSource *source;
    const HlSourceLoop *loop;
    const HlSyntax *syntax;
    const HlTree *tree;
    const HlNode *root;
    HlLanguage language;
    HlSourceFacts *facts;
    HlValues *values;

    GHashTable *assigned;              /* the HlVariable that the loop assigns to */
    GHashTable *entries;               /* HlVariable to its value on entry */
    GHashTable *bound;                 /* reference to its place */
    GHashTable *escaping, *reassigned; /* HlVariable to what entry.c has answered */
    GArray *counters;                  /* HlCounter */

    HlPath path;
    GArray *skipped;    /* HlPath, of each `continue` */
    GArray *accesses;   /* HlAccess, in the order in which they happen */
    GPtrArray *written; /* places, by their first store */
    GPtrArray *used;    /* values that go to calls or decide exits */
    HlValue *condition;
    HlValue *span; /* the bound less the counter's start, where the step is 1 or -1 */

    const HlVariable *declaring; /* whose initializer is being evaluated */
    int64_t budget;
    uint32_t depth;
    uint32_t section; /* 1 + how many array sections the current subscripts have had */
    bool before_loop, in_control, in_condition;
    bool has_jumps;   /* a switch or goto, whose paths are only approximated */
    bool has_effects; /* a call or statement that may depend on the order of iterations */
    bool is_inexact;  /* the types of a reduction do not show that it may be regrouped */
    bool is_ordinary; /* nothing but dependences between its accesses could forbid reordering */
} HlWalk;

static inline bool hl_walk_is_fortran(const HlWalk *walk)
{
    return walk->language == HL_LANGUAGE_FORTRAN;
}

static inline bool hl_type_is_float(HlType type)
{
    return !type.rank && (type.base == HL_BASE_FLOAT || type.base == HL_BASE_COMPLEX);
}

/* facts.c */
const char *hl_walk_spell(const HlWalk *walk, const HlNode *node);
const char *hl_walk_array_name(const HlWalk *walk, const HlAccess *access);
void hl_walk_note(HlWalk *walk, const HlNode *node, HlSourceFact fact);
void hl_walk_doubt(HlWalk *walk);

/* statements.c */
void hl_walk_run(HlWalk *walk);
void hl_walk_clear(HlWalk *walk);
HlValue *hl_walk_statement(HlWalk *walk, const HlNode *node);
HlValue *hl_walk_branch(HlWalk *walk, HlValue *test, const HlNode *yes, const HlNode *no);

/* expressions.c */
HlValue *hl_walk_value(HlWalk *walk, const HlNode *node);
HlValue *hl_walk_place(HlWalk *walk, const HlNode *node);
HlValue *hl_walk_variable(HlWalk *walk, const HlVariable *variable);
HlValue *hl_walk_element(HlWalk *walk, HlValue *pointer, HlValue *index);
HlValue *hl_walk_load(HlWalk *walk, const HlNode *node, HlValue *place);
void hl_walk_store(HlWalk *walk, const HlNode *node, HlValue *place, HlValue *value);
void hl_walk_record(HlWalk *walk, HlAccess access);

/* calls.c */
HlValue *hl_walk_call(HlWalk *walk, const HlNode *node);
bool hl_call_is_element(const HlNode *node);               /* v.at(i) */
bool hl_call_is_start(const HlNode *node);                 /* v.data(), v.begin() */
bool hl_call_is_pure(const HlNode *node, bool is_fortran); /* it stores nothing, errno aside */

/* entry.c */
HlValue *hl_walk_entry(HlWalk *walk, const HlVariable *variable);
HlValue *hl_walk_referent(HlWalk *walk, const HlVariable *variable); /* NULL if not known */
bool hl_walk_is_allocated(const HlWalk *walk, const HlVariable *variable);
bool hl_walk_is_reassigned(const HlWalk *walk, const HlVariable *variable);
bool hl_walk_escapes(const HlWalk *walk, const HlVariable *variable);
bool hl_walk_is_live_after(const HlWalk *walk, const HlVariable *variable);

/* The analyses, in the order in which they run. */
void hl_find_count(HlWalk *walk);
void hl_find_carried(HlWalk *walk);
void hl_find_dependences(HlWalk *walk);
void hl_find_strides(HlWalk *walk);
void hl_find_aliases(HlWalk *walk);
void hl_find_pragmas(HlWalk *walk);
void hl_find_independence(HlWalk *walk);

/* dependences.c: whether two places differ in their subscripts at most. */
bool hl_places_match(const HlValue *a, const HlValue *b);

/* Of two that match: whether they are never the same element in different iterations. */
bool hl_walk_never_crosses(HlWalk *walk, HlValue *stored, HlValue *other);

/* regrouping.c: what regrouping does to a reduction into `target`. */
typedef enum {
    HL_REGROUPING_EXACT,   /* nothing, or for floating point no more than rounding */
    HL_REGROUPING_UNKNOWN, /* a type is not known, or its values wrap around */
    HL_REGROUPING_WRONG,   /* each step truncates */
} HlRegrouping;
HlRegrouping hl_walk_regrouping(HlWalk *walk, const HlNode *target, const char *operation);

/* independence.c: the pointer or declared object that a place's last subscripts are relative to. */
HlValue *hl_place_base(HlValue *place);

/* strides.c: a subscript's change with each iteration; NULL if that is not always the same. */
HlValue *hl_walk_stride(HlWalk *walk, HlValue *index);

/* nest.c: the counter of an enclosing loop, or NULL if this loop does not use it. */
HlValue *hl_walk_outer_counter(HlWalk *walk, const HlSourceLoop *outer);
const char *hl_walk_counter_name(const HlWalk *walk, const HlSourceLoop *loop); /* NULL if none */

/* NOLINTBEGIN(bugprone-macro-parentheses): a declaration */
#define HL_EACH_ACCESS(item, walk)                                        \
    for (const HlAccess *item = (const HlAccess *)(walk)->accesses->data; \
         item != (const HlAccess *)(walk)->accesses->data + (walk)->accesses->len; (item)++)
/* NOLINTEND(bugprone-macro-parentheses) */
