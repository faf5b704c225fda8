/* The one model that every feedback reader fills. */
#pragma once

#include "ccff/base/vocabulary.h"

/* What a remark says about a loop's vectorization. */
typedef enum {
    HL_ROLE_NOTE,           /* nothing decisive: other topics, straight-line code, epilogues */
    HL_ROLE_VECTORIZED,     /* the verdict on a loop */
    HL_ROLE_NOT_VECTORIZED, /* the verdict on a loop; the same remark may name the reason */
    HL_ROLE_REASON,         /* why the loop at `loop` got its verdict */
} HlRole;

typedef enum {
    HL_REMARK_VERSIONED = 1 << 0,     /* a run-time overlap test guards the vector code */
    HL_REMARK_IN_ORDER = 1 << 1,      /* a reduction is added lane by lane, in order */
    HL_REMARK_FIRST_ATTEMPT = 1 << 2, /* the first reason given, before any retry */
    HL_REMARK_FORCED = 1 << 3,        /* a pragma asked for what failed */
    HL_REMARK_DISTRIBUTED = 1 << 4,   /* it is about one of the loops that this was split into */
    HL_REMARK_INDIRECT_CALL = 1 << 5, /* the call that it is about is through a pointer */
} HlRemarkFlags;

/* By HlRole and by bit, ending with NULL. Binaries and saved reports hold them, so none may change.
 */
extern const char *const hl_role_names[], *const hl_remark_flag_names[];

typedef struct {
    HlPlace place;
    HlPlace loop;         /* of the verdict it is tied to; a verdict's own place; else zero */
    const char *function; /* the one it was compiled into, demangled; NULL if not said */
    const char *symbol;   /* the same as the linker spells it; NULL if not said */
    const char *message;  /* the compiler's words, on one line */
    const char *callee;   /* of a call that it is about, demangled */
    /* What may tell the file, where `place` has none; else NULL. */
    const char *written_in; /* the function whose text holds the line */
    const char *compiled;   /* the paths that the log's commands name, one a line */
    HlCompiler compiler;
    HlKind kind;
    HlTopic topic;
    HlRole role;
    HlCauses suggests;    /* every cause that these words can stand for; 0 if they do not say */
    unsigned flags;       /* HlRemarkFlags */
    uint32_t vector_bits; /* of a vectorized loop, where the compiler gives bytes (GCC) */
    uint32_t lanes;       /* where it gives elements (Clang) */
    uint32_t line_hash;   /* of the source line that the compiler quoted with it; else 0 */
    uint32_t count;       /* how often it was said */
} HlRemark;

typedef struct HlRemarks HlRemarks;

HlRemarks *hl_remarks_new(void);
void hl_remarks_free(HlRemarks *remarks);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HlRemarks, hl_remarks_free)

/* Copies a remark whose strings are interned, or adds its count (0 is 1) to an equal one. */
void hl_remarks_add(HlRemarks *remarks, const HlRemark *remark);

/* Each HlRemark, in an order that does not depend on the inputs'. `remarks` owns the array. */
const GPtrArray *hl_remarks_sorted(HlRemarks *remarks);

/* Adds all of `more`, and frees it. Threads may do this to one `remarks` at once. */
void hl_remarks_merge(HlRemarks *remarks, HlRemarks *more);
