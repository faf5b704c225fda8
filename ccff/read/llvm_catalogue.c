#include "ccff/read/llvm.h"

#include "ccff/base/demangle.h"
#include "ccff/base/pattern.h"

#define C(NAME) HL_CAUSES(NAME)
#define VECTORIZER "loop-vectorize"

static const char *const bookkeeping[] = {
    "annotation-remarks", "asm-printer",           "prologepilog", "size-info",
    "stack-frame-layout", "kernel-resource-usage", "sdagisel",
};

/* The first row whose text is part of the pass's name applies. */
static const struct {
    const char *part;
    HlTopic topic;
} topics[] = {
    {"vector", HL_TOPIC_VECTORIZE},   {"loop-accesses", HL_TOPIC_VECTORIZE},
    {"inlin", HL_TOPIC_INLINE},       {"unroll", HL_TOPIC_UNROLL},
    {"TTI", HL_TOPIC_UNROLL},         {"tti", HL_TOPIC_UNROLL},
    {"openmp", HL_TOPIC_PARALLELIZE}, {"gvn", HL_TOPIC_MEMORY},
    {"licm", HL_TOPIC_MEMORY},        {"loop-idiom", HL_TOPIC_MEMORY},
    {"memcpy", HL_TOPIC_MEMORY},      {"prefetch", HL_TOPIC_MEMORY},
};

static const struct Guess {
    HlPattern words;
    const char *pass;
    HlKind kind;
} guesses[] = {
    {{.source = "^(?:vectorized (?:outer )?|interleaved )loop \\("}, VECTORIZER, HL_KIND_PASSED},
    {{.source = "^loop not vectorized(?:$| \\(|: (?:vectorization is explicitly|the optimizer))"
                "|^the cost-model indicates"},
     VECTORIZER,
     HL_KIND_MISSED},
    {{.source = "^loop not vectorized: "}, VECTORIZER, HL_KIND_ANALYSIS},
    {{.source = "^(?:Stores )?SLP vectorized with|^Vectorized horizontal reduction"},
     "slp-vectorizer",
     HL_KIND_PASSED},
    {{.source = "^Cannot SLP vectorize|^List vectorization was|^Vectorizing horizontal reduction"},
     "slp-vectorizer",
     HL_KIND_MISSED},
    {{.source = "^\\S+ inlined into \\S+ (?:with|at callsite|to match)"}, "inline", HL_KIND_PASSED},
    {{.source = "^\\S+ (?:will not be|is not|not) inlined into "}, "inline", HL_KIND_MISSED},
    {{.source = "^(?:completely unrolled|unrolled| ?peeled) loop (?:by|with) "},
     "loop-unroll",
     HL_KIND_PASSED},
    {{.source = "^loop not unroll\\S+: the optimizer"}, "loop-unroll", HL_KIND_MISSED},
    {{.source = "^Transformed loop-strided store|^Formed a call to "},
     "loop-idiom",
     HL_KIND_PASSED},
    {{.source = "^load of type \\S+ not eliminated"}, "gvn", HL_KIND_MISSED},
    {{.source = "^failed to \\w+ load with loop-invariant address"}, "licm", HL_KIND_MISSED},
};

typedef struct {
    HlPattern words; /* group 1, if any, is the number of lanes */
    HlRole role;
    HlCauses suggests;
    unsigned flags;
    HlLlvmRepeat repeat;
} Meaning;

#define NOTE(text, causes)                                \
    {                                                     \
        .words = {.source = (text)}, .suggests = (causes) \
    }
#define REASON(text, causes)                                                      \
    {                                                                             \
        .words = {.source = (text)}, .role = HL_ROLE_REASON, .suggests = (causes) \
    }
#define MISSED(text, ...)                                                        \
    {                                                                            \
        .words = {.source = (text)}, .role = HL_ROLE_NOT_VECTORIZED, __VA_ARGS__ \
    }

/* The loop vectorizer's words from LLVM 10 to 22. The first row that matches applies. */
static Meaning meanings[] = {
    {.words = {.source = "^vectorized (?:\\w+ )?loop(?: \\(vectorization width: \\D*(\\d+))?"},
     .role = HL_ROLE_VECTORIZED},
    MISSED("^loop not vectorized \\(Force=true", .flags = HL_REMARK_FORCED),
    MISSED("^loop not vectorized(?:$| \\(|: use -Rpass-analysis)", .suggests = 0),
    MISSED("^loop not vectorized: (?:the optimizer was unable|failed explicitly specified)",
           .flags = HL_REMARK_FORCED, .repeat = HL_LLVM_AFTER_FUNCTION),
    /* Interleaving alone is unrolling: the code stays scalar. */
    MISSED("^interleaved loop", .repeat = HL_LLVM_AFTER_COST_MODEL),
    /* Also said of a loop whose pragma sets the width to 1, as vectorize(disable) does. */
    MISSED("^the cost-model indicates that vectorization is not beneficial",
           .suggests = C(COST_MODEL) | C(NOT_ENABLED) | C(INDIRECT_ACCESS) | C(STRIDED_ACCESS) |
                       C(UNSUPPORTED_OPERATION)),
    MISSED("^loop not vectorized: vectorization is explicitly disabled",
           .suggests = C(NOT_ENABLED)),
    /* No other verdict follows these two. */
    MISSED("Auto-vectorization of loops with uncountable early exit", .suggests = C(EARLY_EXIT)),
    MISSED("Auto-vectorization of calls that return struct", .suggests = C(CALL)),
    /* What a second run, as in full LTO, says of a vector body and of its remainder. */
    NOTE("or the loop has already been vectorized", C(NOT_ENABLED) | C(NONE)),
    NOTE("^(?:the cost-model indicates that interleaving|Ignoring |Scalable vectorization)", 0),

    /* One width is ruled out, and the others are still weighed. */
    NOTE("invalid costs prevented vectorization at VF=\\(vscale x 1\\)", 0),

    REASON("reorder floating-point operations", C(FP_REDUCTION)),
    REASON("reorder memory operations|[Tt]oo many memory checks", C(ALIASING)),
    REASON("library call cannot be vectorized", C(MATH_ERRNO)),
    /* Only some math functions count as library calls: exp, log and pow get these words. */
    REASON("call instruction cannot be vectorized", C(CALL) | C(MATH_ERRNO)),
    REASON("(?:intrinsic instruction|return type|store instruction|load instruction) cannot be",
           C(UNSUPPORTED_OPERATION)),
    REASON("instruction cannot be vectorized",
           C(CALL) | C(MATH_ERRNO) | C(VOLATILE_OR_ATOMIC) | C(UNSUPPORTED_OPERATION)),
    REASON("with atomic ordering or volatile", C(VOLATILE_OR_ATOMIC)),

    REASON("Backward loop carried data dependence", C(RECURRENCE)),
    REASON("Forward loop carried data dependence", C(RECURRENCE) | C(COST_MODEL)),
    REASON("Unsafe indirect dependence", C(INDIRECT_ACCESS)),
    REASON("unsafe dependent memory operations",
           C(RECURRENCE) | C(ALIASING) | C(INDIRECT_ACCESS) | C(STRIDED_ACCESS)),
    REASON("cannot identify array bounds", C(ALIASING) | C(INDIRECT_ACCESS) | C(STRIDED_ACCESS) |
                                               C(POINTER_CHASE) | C(UNKNOWN_TRIP_COUNT) |
                                               C(EARLY_EXIT)),
    REASON("cannot check memory dependencies at runtime",
           C(ALIASING) | C(INDIRECT_ACCESS) | C(STRIDED_ACCESS)),
    REASON("(?:loop.invariant|uniform) address", C(ALIASING) | C(RECURRENCE) | C(CONTROL_FLOW)),
    REASON("could not be identified as (?:a )?reduction|[Uu]nidentified PHI"
           "|could not be identified as an induction or reduction",
           C(RECURRENCE) | C(POINTER_CHASE) | C(FP_REDUCTION) | C(EARLY_EXIT) | C(ALIASING) |
               C(UNSUPPORTED_OPERATION)),
    REASON("value cannot be used outside the loop", C(RECURRENCE) | C(UNSUPPORTED_OPERATION)),

    /* From LLVM 20, any exit whose count is unknown is "early", even a loop's only one. */
    REASON("could not determine number of loop iterations|Cannot vectorize uncountable loop"
           "|Cannot vectorize early exit loop$|Cannot determine exact exit count for latch"
           "|Could not find any uncountable exits",
           C(UNKNOWN_TRIP_COUNT) | C(EARLY_EXIT) | C(ALIASING) | C(POINTER_CHASE) | C(CALL) |
               C(VOLATILE_OR_ATOMIC)),
    /* These are checked only once the loop's own exit is known to be countable. */
    REASON("early exit loop with (?:complex )?writes|faulting early exit|Early exit loop contains"
           "|potentially faulting load|Early exit loop with store",
           C(EARLY_EXIT)),
    REASON("(?i)early.exit|uncountable (?:exit|edge)",
           C(EARLY_EXIT) | C(ALIASING) | C(UNKNOWN_TRIP_COUNT) | C(POINTER_CHASE) | C(CALL)),
    REASON("induction variable could not be identified",
           C(UNKNOWN_TRIP_COUNT) | C(POINTER_CHASE) | C(RECURRENCE) | C(EARLY_EXIT)),
    REASON("loop control flow is not understood",
           C(EARLY_EXIT) | C(CONTROL_FLOW) | C(CALL) | C(OUTER_LOOP) | C(UNKNOWN_TRIP_COUNT)),
    REASON("[Ll]oop contains an unsupported terminator", C(CONTROL_FLOW) | C(CALL) | C(EARLY_EXIT)),
    /* Comparisons that leave the loop are merged into a switch too. */
    REASON("[Ll]oop contains (?:a|an unsupported) switch", C(CONTROL_FLOW) | C(EARLY_EXIT)),
    REASON("cannot be substituted for a select",
           C(CONTROL_FLOW) | C(CALL) | C(MATH_ERRNO) | C(EARLY_EXIT) | C(VOLATILE_OR_ATOMIC)),
    REASON("conditionally executed prevents|if-conversion is disabled", C(CONTROL_FLOW)),
    REASON("not the innermost loop|[Uu]nsupported outer loop", C(OUTER_LOOP)),

    REASON("-Os/-Oz|optimiz\\w+ for size|NoImplicitFloat|unsafe FP support", C(NOT_ENABLED)),
    REASON("trip count is (?:too low|one)|trip count is below|single iteration \\(non\\) loop",
           C(SHORT_TRIP_COUNT) | C(COST_MODEL)),
    REASON("Too many SCEV assumptions", C(COST_MODEL) | C(STRIDED_ACCESS) | C(UNKNOWN_TRIP_COUNT)),
    REASON("divergent target", C(ALIASING)),
    REASON("with invalid costs prevented vectorization", C(UNSUPPORTED_OPERATION) | C(CALL)),
    REASON("^loop not vectorized\\b", 0),
};

bool hl_llvm_is_bookkeeping(const char *pass, size_t length)
{
    for (size_t i = 0; i < G_N_ELEMENTS(bookkeeping); i++)
        if (*bookkeeping[i] == *pass && strlen(bookkeeping[i]) == length &&
            !memcmp(bookkeeping[i], pass, length))
            return true;
    return false;
}

const char *hl_llvm_guess_pass(const char *message, size_t length, HlKind *kind)
{
    static HlPatternTable table = HL_PATTERN_TABLE(guesses);
    const struct Guess *guess = hl_match_row(&table, message, length, NULL);
    if (!guess)
        return NULL;
    *kind = guess->kind;
    return guess->pass;
}

static HlTopic topic_of(const char *pass)
{
    for (size_t i = 0; i < G_N_ELEMENTS(topics); i++)
        if (strstr(pass, topics[i].part))
            return topics[i].topic;
    return HL_TOPIC_OTHER;
}

/* On one line, demangled, and without the tails that differ between copies of one remark. */
static const char *readable(const char *words)
{
    static HlPattern tail = {.source = " (?:at callsite |\\(hotness: \\d+\\)$)"};
    static HlPattern mangled = {.source = "(?<![\\w$.])_[ZRQ][\\w$]+(?:\\.[\\w$]+)*"};
    HlMatch match;
    const char *end =
        hl_match_string(&tail, words, &match) ? match.group[0].start : words + strlen(words);
    g_autoptr(GString) text = g_string_sized_new((size_t)(end - words));
    while (hl_match(&mangled, words, (size_t)(end - words), &match)) {
        g_string_append_len(text, words, match.group[0].start - words);
        g_string_append(text, hl_demangle(hl_span_intern(match.group[0])));
        words = match.group[0].start + match.group[0].length;
    }
    g_string_append_len(text, words, end - words);
    for (char *at = text->str; (at = strpbrk(at, "\n\r\t"));)
        *at = ' ';
    return hl_intern(g_strstrip(text->str));
}

static void interpret_vectorizer(HlLlvmRemark *out)
{
    HlRemark *remark = &out->remark;
    HlMatch match;
    for (Meaning *row = meanings; row < meanings + G_N_ELEMENTS(meanings); row++)
        if (hl_match_string(&row->words, remark->message, &match)) {
            remark->role = row->role;
            remark->suggests = row->suggests;
            remark->flags = row->flags;
            remark->lanes = hl_span_number(match.group[1]);
            out->repeat = row->repeat;
            return;
        }
}

static void interpret_inliner(const char *words, HlRemark *remark)
{
    static HlPattern call = {
        .source = "^'?([^ ']+)'? (?:will not be |is not |not |can be )?inlined into '?([^ ':]+)"};
    HlMatch match;
    if (!hl_match_string(&call, words, &match))
        return;
    remark->callee = hl_demangle(hl_span_intern(match.group[1]));
    remark->symbol = hl_span_intern(match.group[2]);
    remark->function = hl_demangle(remark->symbol);
}

void hl_llvm_interpret(const char *pass, const char *words, HlLlvmRemark *out)
{
    HlRemark *remark = &out->remark;
    remark->compiler = HL_COMPILER_CLANG;
    remark->message = readable(words);

    /* The vectorizer leaves out its name when a pragma asked for it, and a failed pragma of any
     * kind is reported by a pass of its own. */
    const bool failed_pragma = g_str_equal(pass, "transform-warning");
    if (failed_pragma || !*pass) {
        HlKind kind;
        pass = hl_llvm_guess_pass(remark->message, strlen(remark->message), &kind) ?: pass;
    }
    remark->topic = topic_of(pass);

    if (g_str_equal(pass, VECTORIZER))
        interpret_vectorizer(out);
    else if (remark->topic == HL_TOPIC_INLINE)
        interpret_inliner(words, remark);
    else if (g_str_equal(pass, "loop-idiom") && remark->kind == HL_KIND_PASSED)
        remark->suggests = C(LIBRARY_CALL);
    remark->flags |= failed_pragma ? HL_REMARK_FORCED : 0;
}

HlCompiler hl_llvm_compiler(const HlRemark *remark)
{
    static HlPattern fortran = {.source = "(?i)^\\.f(?:\\d\\d|or|tn|pp)?$"};
    static HlPattern rust = {.source = "^_R[NI]|^_ZN.*17h[0-9a-f]{16}E"};
    const char *extension = strrchr(remark->place.file ?: "", '.') ?: "";
    const char *symbol = remark->symbol ?: "";
    if (g_str_equal(extension, ".rs") || (!*extension && hl_match_string(&rust, symbol, NULL)))
        return HL_COMPILER_RUSTC;
    if (hl_match_string(&fortran, extension, NULL) || g_str_has_prefix(symbol, "_Q"))
        return HL_COMPILER_FLANG;
    return HL_COMPILER_CLANG;
}
