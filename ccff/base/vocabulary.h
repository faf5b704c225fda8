/* Words that readers, the analysis and writers share. The names are those of the JSON. */
#pragma once

#include "ccff/base/base.h"

typedef enum {
    HL_COMPILER_UNKNOWN,
    HL_COMPILER_GCC,
    HL_COMPILER_CLANG,
    HL_COMPILER_NVHPC, /* and PGI, its earlier name */
    HL_COMPILER_INTEL, /* classic and LLVM-based */
    HL_COMPILER_MSVC,
    HL_COMPILER_CRAY,
    HL_COMPILER_FLANG,
    HL_COMPILER_RUSTC,
} HlCompiler;

typedef enum {
    HL_LANGUAGE_UNKNOWN,
    HL_LANGUAGE_C,
    HL_LANGUAGE_CXX,
    HL_LANGUAGE_FORTRAN,
} HlLanguage;

typedef enum {
    HL_KIND_PASSED,
    HL_KIND_MISSED,
    HL_KIND_ANALYSIS,
} HlKind;

typedef enum {
    HL_TOPIC_VECTORIZE,
    HL_TOPIC_INLINE,
    HL_TOPIC_UNROLL,
    HL_TOPIC_PARALLELIZE,
    HL_TOPIC_MEMORY,
    HL_TOPIC_OTHER,
    HL_TOPIC_COUNT,
} HlTopic;

typedef enum {
    HL_CAUSE_UNKNOWN,
    HL_CAUSE_NONE,
    HL_CAUSE_ALIASING,
    HL_CAUSE_OVERLAP_AT_RUN_TIME,
    HL_CAUSE_SHORT_TRIP_COUNT,
    HL_CAUSE_FP_REDUCTION,
    HL_CAUSE_MATH_ERRNO,
    HL_CAUSE_CALL,
    HL_CAUSE_RECURRENCE,
    HL_CAUSE_EARLY_EXIT,
    HL_CAUSE_CONTROL_FLOW,
    HL_CAUSE_UNKNOWN_TRIP_COUNT,
    HL_CAUSE_POINTER_CHASE,
    HL_CAUSE_INDIRECT_ACCESS,
    HL_CAUSE_STRIDED_ACCESS,
    HL_CAUSE_VOLATILE_OR_ATOMIC,
    HL_CAUSE_COST_MODEL,
    HL_CAUSE_UNSUPPORTED_OPERATION,
    HL_CAUSE_NOT_ENABLED,
    HL_CAUSE_OUTER_LOOP,
    HL_CAUSE_LIBRARY_CALL,
    HL_CAUSE_INNER_LOOP,
    HL_CAUSE_COUNT,
} HlCause;

/* A set of causes. */
typedef uint32_t HlCauses;
#define HL_CAUSE_BIT(cause) ((HlCauses)1 << (cause))
#define HL_CAUSES(NAME) HL_CAUSE_BIT(HL_CAUSE_##NAME)

/* NULL for HL_COMPILER_UNKNOWN. */
const char *hl_compiler_name(HlCompiler compiler);
const char *hl_kind_name(HlKind kind);
const char *hl_topic_name(HlTopic topic);
const char *hl_cause_name(HlCause cause);

bool hl_compiler_parse(const char *name, HlCompiler *compiler);
bool hl_kind_parse(const char *name, HlKind *kind);
bool hl_topic_parse(const char *name, HlTopic *topic);
bool hl_cause_parse(const char *name, HlCause *cause);
