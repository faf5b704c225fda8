#include "ccff/base/vocabulary.h"

static const char *const compilers[] = {
    [HL_COMPILER_GCC] = "gcc",     [HL_COMPILER_CLANG] = "clang", [HL_COMPILER_NVHPC] = "nvhpc",
    [HL_COMPILER_INTEL] = "intel", [HL_COMPILER_MSVC] = "msvc",   [HL_COMPILER_CRAY] = "cray",
    [HL_COMPILER_FLANG] = "flang", [HL_COMPILER_RUSTC] = "rustc",
};

static const char *const kinds[] = {
    [HL_KIND_PASSED] = "passed",
    [HL_KIND_MISSED] = "missed",
    [HL_KIND_ANALYSIS] = "analysis",
};

static const char *const topics[] = {
    [HL_TOPIC_VECTORIZE] = "vectorize", [HL_TOPIC_INLINE] = "inline",
    [HL_TOPIC_UNROLL] = "unroll",       [HL_TOPIC_PARALLELIZE] = "parallelize",
    [HL_TOPIC_MEMORY] = "memory",       [HL_TOPIC_OTHER] = "other",
};

static const char *const causes[] = {
    [HL_CAUSE_UNKNOWN] = "unknown",
    [HL_CAUSE_NONE] = "none",
    [HL_CAUSE_ALIASING] = "aliasing",
    [HL_CAUSE_OVERLAP_AT_RUN_TIME] = "overlap-at-run-time",
    [HL_CAUSE_SHORT_TRIP_COUNT] = "short-trip-count",
    [HL_CAUSE_FP_REDUCTION] = "fp-reduction",
    [HL_CAUSE_MATH_ERRNO] = "math-errno",
    [HL_CAUSE_CALL] = "call",
    [HL_CAUSE_RECURRENCE] = "recurrence",
    [HL_CAUSE_EARLY_EXIT] = "early-exit",
    [HL_CAUSE_CONTROL_FLOW] = "control-flow",
    [HL_CAUSE_UNKNOWN_TRIP_COUNT] = "unknown-trip-count",
    [HL_CAUSE_POINTER_CHASE] = "pointer-chase",
    [HL_CAUSE_INDIRECT_ACCESS] = "indirect-access",
    [HL_CAUSE_STRIDED_ACCESS] = "strided-access",
    [HL_CAUSE_VOLATILE_OR_ATOMIC] = "volatile-or-atomic",
    [HL_CAUSE_COST_MODEL] = "cost-model",
    [HL_CAUSE_UNSUPPORTED_OPERATION] = "unsupported-operation",
    [HL_CAUSE_NOT_ENABLED] = "not-enabled",
    [HL_CAUSE_OUTER_LOOP] = "outer-loop",
    [HL_CAUSE_LIBRARY_CALL] = "library-call",
    [HL_CAUSE_INNER_LOOP] = "inner-loop",
};

const char *hl_compiler_name(HlCompiler compiler)
{
    return compilers[compiler];
}

const char *hl_kind_name(HlKind kind)
{
    return kinds[kind];
}

const char *hl_topic_name(HlTopic topic)
{
    return topics[topic];
}

const char *hl_cause_name(HlCause cause)
{
    return causes[cause];
}

static bool find(const char *const *names, unsigned count, const char *name, unsigned *index)
{
    for (unsigned i = 0; i < count; i++)
        if (names[i] && !g_strcmp0(names[i], name)) {
            *index = i;
            return true;
        }
    return false;
}

bool hl_compiler_parse(const char *name, HlCompiler *compiler)
{
    return find(compilers, G_N_ELEMENTS(compilers), name, compiler);
}

bool hl_kind_parse(const char *name, HlKind *kind)
{
    return find(kinds, G_N_ELEMENTS(kinds), name, kind);
}

bool hl_topic_parse(const char *name, HlTopic *topic)
{
    return find(topics, G_N_ELEMENTS(topics), name, topic);
}

bool hl_cause_parse(const char *name, HlCause *cause)
{
    return find(causes, G_N_ELEMENTS(causes), name, cause);
}
