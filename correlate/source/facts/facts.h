/* What a loop's source text says about vectorizing it. Only what the text shows is reported. */
#pragma once

#include "correlate/model/operator.h"
#include "correlate/source/dependence/overlap.h"
#include "correlate/source/scan/source.h"

/* `name` and `other` are the user's own spelling: a variable, a call or a short expression. */
typedef enum {
    HL_SOURCE_FACT_EARLY_EXIT,    /* name: "break", "return", "throw", "goto", "exit"... */
    HL_SOURCE_FACT_UNCOUNTED,     /* name: a condition that rests on data, or on a value that is no
                                     counter */
    HL_SOURCE_FACT_RUN_TIME_STEP, /* name: a test whose two sides move apart by a variable */
    HL_SOURCE_FACT_MAY_WRAP, /* name: an unsigned counter that may never meet its bound, as with <=
                              */
    HL_SOURCE_FACT_BRANCH,   /* name: "if", "switch" or "?:", on a condition that varies */
    HL_SOURCE_FACT_CONDITIONAL_STORE, /* name: the array */
    HL_SOURCE_FACT_CONDITIONAL_FP,    /* floating-point arithmetic that only some iterations do */
    HL_SOURCE_FACT_CALL,              /* name: the function. It may well have been inlined */
    HL_SOURCE_FACT_MATH_CALL, /* name: a libm function or Fortran intrinsic that is more than one
                           plain instruction: sqrt, exp, pow, floor, fmod...; not fabs, min or max
                         */
    HL_SOURCE_FACT_INTRINSIC, /* name: a SIMD intrinsic */
    HL_SOURCE_FACT_OPAQUE,    /* name: "asm", "new", Fortran's "write"... */
    HL_SOURCE_FACT_VOLATILE,  /* name: the variable */
    HL_SOURCE_FACT_ATOMIC,    /* name: the variable or call; `omp atomic` and `critical` too */

    HL_SOURCE_FACT_REDUCTION,  /* name: the variable or cell; other: "+", "*", "min", "max", "&"...
                                */
    HL_SOURCE_FACT_RECURRENCE, /* name: the variable or element that is read (`a[i - 1]`); other:
                            what is written; amount: the distance in iterations, 0 if it is not
                            constant */
    HL_SOURCE_FACT_MAYBE_DEPENDENT,   /* the same at an offset of unknown sign, as a[i] and a[i + k]
                                       */
    HL_SOURCE_FACT_ANTI_DEPENDENCE,   /* name: a load; other: a store before it in the text, with
                                         which a later iteration overwrites it; amount: the distance
                                       */
    HL_SOURCE_FACT_OUTPUT_DEPENDENCE, /* the same where both are stores */
    HL_SOURCE_FACT_FORWARD_DEPENDENCE, /* name: a load of what `other`, before it in the text,
                                          stored `amount` iterations earlier. No cycle goes through
                                          it */
    HL_SOURCE_FACT_MAY_COINCIDE, /* name, other: two references to one array that may be the same
                                    element, but only ever within one iteration */
    HL_SOURCE_FACT_CONDITIONAL_STEP, /* name: an index that only some iterations advance */
    HL_SOURCE_FACT_LAST_VALUE,       /* name: a variable that some iterations set, and none reads */
    HL_SOURCE_FACT_POINTER_CHASE,    /* name: the step (`p = p->next`), or the linked container */

    HL_SOURCE_FACT_INDIRECT, /* name: the access; other: the index */
    HL_SOURCE_FACT_STRIDED,  /* name: the access; amount: the step in elements, or 0; other: the
                          counter  of an enclosing loop along which it is consecutive, else NULL */
    HL_SOURCE_FACT_MAYBE_STRIDED, /* name: a Fortran array that need not be contiguous */
    HL_SOURCE_FACT_MAY_ALIAS, /* name: a pointer stored through; other: another that is accessed */
    HL_SOURCE_FACT_BOUND_MAY_CHANGE, /* name: a bound or base in memory (`b->n`, `v.size()`, a
                                  member or global); other: the store that its type allows to change
                                  it */
    HL_SOURCE_FACT_NO_VECTOR_FORM, /* name: "integer division" (by a variable), "long double"... */

    HL_SOURCE_FACT_PRAGMA_OFF,   /* name: a pragma that forbids vectorizing */
    HL_SOURCE_FACT_PRAGMA_SIMD,  /* name: one that asks for it, or promises independence */
    HL_SOURCE_FACT_PRAGMA_CHUNK, /* name: one that hands out the iterations one at a time */
} HlSourceFactKind;

typedef struct HlSourceFact {
    HlSourceFactKind kind;
    uint32_t line, column;
    const char *name, *other; /* interned */
    HlOperator operation;     /* of a reduction, or the one that has no vector form */
    int64_t amount;
    uint8_t levels; /* of a strided access, how many loops further out `other` counts */
    bool is_store;  /* of an indirect or strided access */
    bool is_update; /* an indirect store that also reads its cell, as a histogram does */
    bool is_float;  /* of a reduction; with neither of these two, its type is not known */
    bool is_integer;
    bool in_memory;    /* a reduction into a cell, member or global, which no clause can name */
    bool is_acyclic;   /* of maybe-dependent: the store comes later in the text, and needs nothing
                          that the load gave */
    bool is_parameter; /* of may-alias: both are pointer parameters, so `restrict` can be added */
} HlSourceFact;

static inline bool hl_fact_is_real_sum(const HlSourceFact *reduction)
{
    return reduction && reduction->is_float && reduction->operation == HL_OPERATOR_ADD;
}

typedef struct {
    GArray *list;        /* HlSourceFact, by position; those of inner loops' bodies are left out */
    const char *counter; /* NULL if it has none */
    int64_t trips;       /* where it is a constant; else 0 */
    bool counted;        /* the header fixes the count on entry */
    bool complete;       /* every statement was understood, and none has a call or unknown name
                            that could hide more */

    /* These are proven, given that no `overlaps` are real and that `step` is not 0. */
    bool independent; /* iterations may run in any order, with reductions regrouped */
    GArray *overlaps; /* HlOverlap */
    const char *step; /* a store whose step is set at run time; else NULL */

    bool stores;          /* to memory */
    bool may_collide;     /* a store's place follows the counter unevenly, as a[i / 2] does */
    bool is_canonical;    /* OpenMP takes its header, and counts as the language does */
    bool counter_is_live; /* it may be read after the loop */
} HlSourceFacts;

HlSourceFacts *hl_source_facts(HlSource *source, const HlSourceLoop *loop);
void hl_source_facts_free(HlSourceFacts *facts);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HlSourceFacts, hl_source_facts_free)
