/* What a unit's debug info says of types and of the names that have them. Strings are interned. */
#pragma once

#include "ccff/base/base.h"

typedef enum {
    HL_DEBUG_OTHER, /* void, a function, or what could not be read */
    HL_DEBUG_INTEGER,
    HL_DEBUG_FLOAT,
    HL_DEBUG_COMPLEX,
    HL_DEBUG_POINTER,
    HL_DEBUG_REFERENCE,
    HL_DEBUG_ARRAY,
    HL_DEBUG_RECORD,
    HL_DEBUG_QUALIFIED, /* its target, volatile, atomic or restrict */
} HlDebugKind;

/* Typedefs and `const` leave no trace. A record's members may lead back to it. */
typedef struct HlDebugType {
    HlDebugKind kind;
    uint32_t size; /* in bytes; of an array, its rank */
    bool is_unsigned, is_boolean, is_volatile, is_atomic, is_restrict;
    bool is_standard;                       /* a record of namespace std; it has no members here */
    bool is_associated;                     /* a Fortran array that is a `pointer` */
    bool has_stride;                        /* a Fortran array whose stride is set at run time */
    const char *name;                       /* of a record, with any template arguments */
    const struct HlDebugType *target;       /* the element, or a record's first base; may be NULL */
    const struct HlDebugType *arguments[2]; /* of a template */
    GArray *members;                        /* HlDebugName; NULL unless the record is defined */
} HlDebugType;

typedef enum {
    HL_DEBUG_LOCAL, /* a parameter too */
    HL_DEBUG_GLOBAL,
    HL_DEBUG_TYPEDEF,
    HL_DEBUG_MEMBER,
} HlDebugNameKind;

typedef struct {
    HlDebugNameKind kind;
    const char *name;
    const char *owner; /* a local's file by base name, or a member's record without arguments */
    uint32_t line;
    const HlDebugType *type; /* may be NULL */
} HlDebugName;

typedef struct HlDebugTypes {
    GHashTable *names; /* a name to a GArray of HlDebugName: one for each scope and instance */
    GHashTable *types; /* owns each HlDebugType */
} HlDebugTypes;
