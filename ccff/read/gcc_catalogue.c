#include "ccff/read/gcc.h"

#define C(NAME) HL_CAUSES(NAME)
#define LOOP(PART, causes, regex)                                               \
    {                                                                           \
        {.source = "^(?:" regex ")"}, HL_GCC_##PART, HL_TOPIC_VECTORIZE, causes \
    }
#define TOPIC(NAME, causes, regex)                                          \
    {                                                                       \
        {.source = "^(?:" regex ")"}, HL_GCC_PLAIN, HL_TOPIC_##NAME, causes \
    }
#define NOT "(?:[Nn]ot vectorized[:,] )"
#define CLOBBERS "statement clobbers memory: (?:.*? = )?(?:__builtin_|std::)?"

#define BRANCHES (C(EARLY_EXIT) | C(CONTROL_FLOW) | C(MATH_ERRNO) | C(CALL) | C(OUTER_LOOP))
#define UNCOUNTED                                                                       \
    (C(UNKNOWN_TRIP_COUNT) | C(ALIASING) | C(POINTER_CHASE) | C(EARLY_EXIT) | C(CALL) | \
     C(VOLATILE_OR_ATOMIC))
#define DEPENDENCE (C(ALIASING) | C(RECURRENCE) | C(INDIRECT_ACCESS) | C(STRIDED_ACCESS))
#define ADDRESSING                                                             \
    (C(INDIRECT_ACCESS) | C(STRIDED_ACCESS) | C(POINTER_CHASE) | C(ALIASING) | \
     C(UNSUPPORTED_OPERATION))
#define CYCLE (C(RECURRENCE) | C(FP_REDUCTION) | C(POINTER_CHASE) | C(CONTROL_FLOW))
#define OPERATION                                                                           \
    (C(UNSUPPORTED_OPERATION) | C(CALL) | C(MATH_ERRNO) | C(FP_REDUCTION) | C(RECURRENCE) | \
     C(CONTROL_FLOW) | C(STRIDED_ACCESS) | C(INDIRECT_ACCESS))

/* In each table the first match wins. */
static const HlGccWording passed[] = {
    LOOP(VECTORIZED, 0, "loop vectorized(?: using (?:masked )?(\\d+) byte)?"),
    LOOP(EPILOGUE, 0, "epilogue loop vectorized"),
    LOOP(VERSIONED_FOR_ALIASING, C(NONE) | C(OVERLAP_AT_RUN_TIME),
         "loop versioned for vectorization because of possible aliasing"),
    LOOP(VERSIONED_FOR_ALIGNMENT, 0, "loop (?:versioned|peeled) for vectorization"),
    LOOP(PLAIN, 0, "[Bb]asic block (?:part )?vectorized"),
    TOPIC(INLINE, 0, "Inlin(?:ed|ing) |Flattening |Performing recursive inlining"),
    TOPIC(MEMORY, C(LIBRARY_CALL), "Loop(?: nest)? \\d+ distributed: split to 0 loops and [1-9]"),
    TOPIC(MEMORY, 0,
          "Loop(?: nest)? \\d+ distributed|sinking common stores|loops interchanged|loop nest "
          "optimized|versioned this loop for when certain strides"),
    TOPIC(UNROLL, 0,
          "loop (?:with \\d+ iterations completely )?unrolled|loop turned into non-loop|applying "
          "unroll and jam|[Pp]eeled loop"),
    TOPIC(PARALLELIZE, 0, "parallelizing |.*\\bOpen(?:ACC|MP)\\b"),
};

static const HlGccWording missed[] = {
    LOOP(FAILED, 0, "couldn't vectorize loop"),
    LOOP(INSIDE_VECTORIZED, 0, "outer-loop already vectorized"),
    TOPIC(INLINE, 0, "(?:edge )?not inlinable|will not early inline|[Nn]ot inlining"),
    LOOP(PLAIN, 0,
         NOT "(?:.* in basic block|vectorization is not profitable)|splitting region at|not "
             "consecutive access|Build SLP failed"),

    /* Calls. */
    LOOP(REASON, C(VOLATILE_OR_ATOMIC),
         CLOBBERS "(?:__atomic_|__sync_|\\.ATOMIC_|GOMP_(?:atomic|critical)_)"),
    LOOP(REASON, C(VOLATILE_OR_ATOMIC) | C(UNSUPPORTED_OPERATION), CLOBBERS "__asm__"),
    LOOP(REASON, C(MATH_ERRNO), CLOBBERS "sqrtf? \\("),
    LOOP(REASON, C(MATH_ERRNO) | C(CALL),
         CLOBBERS "(?:a?(?:sin|cos|tan)h?|atan2|sincos|exp(?:2|10|m1)?|log(?:2|10|1p|b)?|pow|sqrt|"
                  "hypot|fmod|remainder|erfc?|[lt]gamma|ldexp|ll?r(?:int|ound))[fl]? \\("),
    LOOP(REASON, 0, CLOBBERS "\\.[A-Z]"), /* one of GCC's own operations */
    LOOP(REASON, C(CALL), "statement clobbers memory"),
    LOOP(REASON, C(CALL) | C(UNSUPPORTED_OPERATION), NOT "dr in a call"),
    LOOP(REASON, C(CALL) | C(EARLY_EXIT), NOT "statement can throw"),
    LOOP(SUMMARY, C(CALL) | C(MATH_ERRNO) | C(VOLATILE_OR_ATOMIC) | C(UNSUPPORTED_OPERATION),
         NOT "loop contains function calls"),

    /* The shape of the loop. */
    LOOP(REASON, BRANCHES, NOT "(?:unsupported )?control flow in loop"),
    LOOP(REASON, C(EARLY_EXIT),
         NOT "(?:multiple exits|could not determine main exit)|" NOT
             "?(?:early breaks? (?:is )?not supported|can't safely apply code motion)"),
    LOOP(REASON, C(EARLY_EXIT) | C(CALL) | C(CONTROL_FLOW), NOT "abnormal loop exit edge"),
    LOOP(REASON, C(EARLY_EXIT) | C(CONTROL_FLOW) | C(UNKNOWN_TRIP_COUNT),
         NOT "(?:latch block not empty|too many incoming edges|complicated exit condition)"),
    LOOP(REASON, C(OUTER_LOOP),
         NOT "(?:multiple nested loops|loop nest containing|unsupported outerloop form|Bad inner "
             "loop|inner-loop count not invariant)|runtime alias check not supported for outer "
             "loop|versioning not yet supported for outer-loops"),
    LOOP(REASON, UNCOUNTED, NOT "number of iterations cannot be computed"),
    LOOP(SUMMARY, BRANCHES | UNCOUNTED, "bad loop form"),

    /* Memory. */
    LOOP(REASON, C(VOLATILE_OR_ATOMIC), NOT "(?:volatile type|stmt has volatile operands)"),
    LOOP(REASON, C(RECURRENCE) | C(ALIASING), NOT "(?:possible )?dependence between data-refs"),
    LOOP(REASON, C(INDIRECT_ACCESS) | C(ALIASING) | C(RECURRENCE),
         "possible alias involving gather/scatter"),
    LOOP(FATAL, C(RECURRENCE), NOT "compilation time alias"),
    LOOP(FATAL, C(NOT_ENABLED) | C(ALIASING), "would need a runtime alias check"),
    LOOP(FATAL, C(ALIASING), "number of versioning for alias run-time tests exceeds"),
    LOOP(FATAL, C(NOT_ENABLED) | C(ALIASING) | C(RECURRENCE),
         "failed in vect_prune_runtime_alias_test_list"),
    LOOP(REASON, C(NOT_ENABLED) | C(ALIASING),
         "runtime alias check not supported when optimizing for size|will not create alias checks"),
    LOOP(SUMMARY, DEPENDENCE, "bad data dependence"),
    LOOP(REASON, ADDRESSING,
         NOT "(?:not suitable for (?:gather|scatter)|data ref analysis failed)"),
    LOOP(REASON, C(STRIDED_ACCESS) | C(OUTER_LOOP), NOT "not suitable for strided load"),
    LOOP(REASON, C(STRIDED_ACCESS) | C(OUTER_LOOP) | C(ALIASING) | C(UNSUPPORTED_OPERATION),
         NOT "complicated access pattern"),
    LOOP(SUMMARY, C(STRIDED_ACCESS) | C(OUTER_LOOP) | C(ALIASING) | C(UNSUPPORTED_OPERATION),
         "bad data access"),
    LOOP(REASON, C(UNSUPPORTED_OPERATION),
         NOT "(?:more than one data ref|statement is (?:an unsupported )?bitfield|base "
             "(?:addr|object)|unsupported unaligned)"),
    LOOP(SUMMARY, 0, "bad data (?:references|alignment)"),
    TOPIC(MEMORY, 0,
          "failed: (?:evolution of|bit offset alignment|reverse storage order)|Loop(?: nest)? \\d+ "
          "not distributed"),

    /* Operations. Retries go down to widths that hold no two elements, so the lack of a vector type
     * means something only for a type that has none at any width. */
    LOOP(REASON, C(UNSUPPORTED_OPERATION),
         NOT "(?:no vectype for stmt.*scalar_type:|unsupported data-type) (?:const )?"
             "(?:long double|__int128|_Float128|__float128|real\\(kind=1[06]\\))(?!.*\\*)"),
    LOOP(SUMMARY, 0, "can't determine vectorization factor"),
    LOOP(REASON, CYCLE,
         NOT "(?:unsupported use in stmt|scalar dependence cycle|relevant phi not "
             "supported|unhandled relevant PHI|live "
             "stmt not supported|value used after loop)"),
    LOOP(SUMMARY, CYCLE, "unexpected pattern"),
    LOOP(REASON, OPERATION,
         NOT "(?:relevant stmt not supported|irregular stmt|different sized vector "
             "types|Incompatible number)"),
    LOOP(SUMMARY, OPERATION, "bad operation or unsupported loop bound"),
    LOOP(RESTART, 0, "unsupported SLP instances"),
    LOOP(SUMMARY, 0, "may need non-SLP handling"),
    LOOP(REASON, C(EARLY_EXIT), "can't vectorize early exit|chosen loop exit block"),

    /* Costs. A retry is judged at a narrower width, and -O2 allows only the cheapest loops. */
    LOOP(REASON, C(NOT_ENABLED),
         "some scalar iterations would need to be peeled|" NOT "simd if\\(0\\)"),
    LOOP(REASON, C(COST_MODEL) | C(NOT_ENABLED),
         "one iteration of the vector loop would be more expensive"),
    LOOP(REASON, C(SHORT_TRIP_COUNT) | C(COST_MODEL),
         NOT "(?:(?:estimated )?iteration count|number of iterations = 0|loop only has a single "
             "scalar iteration|loop does not have enough iterations)"),
    LOOP(REASON, C(COST_MODEL),
         NOT "(?:vectorization not profitable|vector version will never be profitable)"),
    LOOP(SUMMARY, C(COST_MODEL) | C(SHORT_TRIP_COUNT), "Loop costings may not be worthwhile"),
    LOOP(SUMMARY, C(COST_MODEL) | C(SHORT_TRIP_COUNT) | C(NOT_ENABLED),
         "Loop costings not worthwhile"),
    LOOP(FATAL, 0, NOT "can't create required epilog loop"),
    LOOP(REASON, 0, NOT),
    TOPIC(UNROLL, 0, "Not (?:unrolling|peeling)|not unrolling"),
};

static const HlGccWording notes[] = {
    LOOP(ANALYSIS, 0, "=== analyze_loop_nest ==="),
    LOOP(ATTEMPT_END, 0, "\\*{5} Analysis +failed with"),
    LOOP(IN_ORDER, C(FP_REDUCTION), "using an in-order \\(fold-left\\) reduction"),
    LOOP(PLAIN, 0, "\\*{5} |=== |vectorized \\d+ loops in function|Considering inline candidate"),
};

const HlGccWording *hl_gcc_wording(HlKind kind, const char *text, HlMatch *match)
{
    static HlPatternTable tables[] = {
        [HL_KIND_PASSED] = HL_PATTERN_TABLE(passed),
        [HL_KIND_MISSED] = HL_PATTERN_TABLE(missed),
        [HL_KIND_ANALYSIS] = HL_PATTERN_TABLE(notes),
    };
    static const HlGccWording unknown = {.part = HL_GCC_UNKNOWN, .topic = HL_TOPIC_OTHER};
    return hl_match_row(&tables[kind], text, strlen(text), match) ?: &unknown;
}

/* A statement ends its line, so a message goes on below if anything follows one. */
static struct {
    HlPattern message, line;
} continuations[] = {
    {{.source = "^" NOT "no vectype for stmt(?!.*scalar_type)"}, {.source = "^ *scalar_type: "}},
    {{.source = "^" NOT "compilation time alias: [^;]*;$"}, {.source = "^[^;|]* = [^;]*;\\s*$"}},
    {{.source = "V(?:DEF|USE) <\\.MEM\\S*>$"}, {.source = "^[^;|]*;\\s*$"}},
};

bool hl_gcc_continues(const char *message, size_t message_length, const char *line, size_t length)
{
    for (size_t i = 0; i < G_N_ELEMENTS(continuations); i++)
        if (hl_match(&continuations[i].message, message, message_length, NULL) &&
            hl_match(&continuations[i].line, line, length, NULL))
            return true;
    return false;
}
