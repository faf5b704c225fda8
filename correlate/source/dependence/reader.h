/* The steps that make a nest from a tree. */
#pragma once

#include "correlate/source/dependence/nest.h"

typedef struct {
    HlPolynomial polynomial;
    unsigned varies; /* as in HlSelector */
} HlKnownValue;

typedef struct {
    const HlVariable *variable;
    int64_t offset;
} HlOrigin;

typedef struct {
    HlLoopNest *nest;
    HlNestPart *part;       /* being read */
    const HlNestPart *loop; /* the innermost whose counter is in view */
    GHashTable *assigned;   /* each HlVariable that the nest assigns to */
    GHashTable *values;  /* the integers among them that are set for certain, to an HlKnownValue */
    GHashTable *aliases; /* pointers and references set once, to the HlNestAccess they stand for */
    GHashTable *origins; /* each other variable, to the HlOrigin that hl_nest_origin gives */
    GPtrArray *parameters;    /* an interned key for each atom */
    unsigned conditions;      /* how many the current expression is under */
    unsigned conditions_vary; /* the loops that change those, as in HlSelector */
    bool in_control;
    bool in_value; /* of an assignment */
    bool failed;
} HlNestReader;

/* subscripts.c */
HlPolynomial hl_reader_polynomial(HlNestReader *reader, const HlNode *node);
unsigned hl_reader_varies(const HlNestReader *reader, const HlNode *node);
unsigned hl_reader_creeps(HlNestReader *reader, const HlNode *node); /* as in HlSelector */
const HlNestPart *hl_reader_counted_by(const HlNestReader *reader, const HlVariable *variable);

/* accesses.c: records the accesses of an expression or statement. */
void hl_reader_visit(HlNestReader *reader, const HlNode *node);

/* Forgets the values of what the node assigns to. */
void hl_reader_forget(HlNestReader *reader, const HlNode *node);

/* reductions.c: of a statement whose accesses are recorded. */
void hl_nest_mark_reductions(HlLoopNest *nest, const HlNode *statement);

/* aliasing.c */
typedef enum {
    HL_STORAGE_APART,
    HL_STORAGE_SHARED,  /* the same where the subscripts that both have are equal */
    HL_STORAGE_RELATED, /* parts of one array, at an offset that is not known */
    HL_STORAGE_MAY_OVERLAP,
} HlStorageRelation;

HlStorageRelation hl_storage_relation(const HlLoopNest *nest, const HlNestAccess *a,
                                      const HlNestAccess *b);
void hl_nest_find_overlaps(HlLoopNest *nest);
