#include "ccff/read/vendors.h"

#include "ccff/base/demangle.h"
#include "ccff/read/catalogue.h"

#define C(NAME) HL_CAUSES(NAME)
#define DEPENDENCE (C(ALIASING) | C(RECURRENCE))
#define REFUSED(why, causes) \
    HL_WORDING("^Loop not vectorized(?:/parallelized)?" why, HL_MEANS_MISSED(causes))

/* Group 1 is the callee. */
static HlWording wordings[] = {
    HL_WORDING("^Generated vector and scalar versions of the loop; pointer conflict",
               HL_MEANS_VECTORIZED, .flags = HL_REMARK_VERSIONED),
    HL_WORDING("^Generated vector (?:\\w+ code for|and scalar versions of) ", HL_MEANS_VECTORIZED),
    HL_WORDING("^Loop versioned for possible aliasing", HL_MEANS(PASSED, VECTORIZE),
               .flags = HL_REMARK_VERSIONED),
    HL_WORDING("^Generated (?:an|\\d+) alternate ", HL_MEANS(ANALYSIS, VECTORIZE)),

    REFUSED(": data dependency", DEPENDENCE),
    REFUSED(": recurrence", C(RECURRENCE)),
    REFUSED(": (?:unprofitable|may not be beneficial|loop count too small)", C(COST_MODEL)),
    REFUSED(": unsupported (?:gather|scatter)", C(INDIRECT_ACCESS) | C(STRIDED_ACCESS)),
    REFUSED(": contains call", C(CALL)),
    REFUSED(": not countable",
            C(UNKNOWN_TRIP_COUNT) | C(POINTER_CHASE) | C(EARLY_EXIT) | C(ALIASING)),
    REFUSED(": potential early exits", C(EARLY_EXIT) | C(CALL)),
    REFUSED(": too deeply nested", C(OUTER_LOOP)),
    REFUSED(": contains structure move", C(UNSUPPORTED_OPERATION)),
    REFUSED("\\b", 0),
    HL_WORDING("^Conflict or overlap between ", HL_MEANS_REASON(DEPENDENCE)),
    HL_WORDING("^(?:Complex l|L)oop carried .* prevents vectorization",
               HL_MEANS_REASON(DEPENDENCE)),

    HL_WORDING("^Recognized memory \\w+ idiom|^Memory \\w+ idiom", HL_MEANS_REPLACED(MEMORY)),
    HL_WORDING("^(?:(?:Outer|Inner|Residual) l|L)oop unrolled |^Unrolled \\w+ loop ",
               HL_MEANS(PASSED, UNROLL)),

    HL_WORDING("^subprogram not inlined -- [^:]*: (.+?)(?:, argument \\d+)?$",
               HL_MEANS(MISSED, INLINE)),
    HL_WORDING("^subprogram not inlined", HL_MEANS(MISSED, INLINE)),
    HL_WORDING("^(.+?) (?:cross-)?inlined, size=", HL_MEANS(PASSED, INLINE)),

    HL_WORDING("^Loop not parallelized|^Loop run sequentially|^Accelerator restriction",
               HL_MEANS(MISSED, PARALLELIZE)),
    HL_WORDING("^Loop is parallelizable|^(?:Complex l|L)oop carried |^Scalar last value needed"
               "|^(?:#pragma |!\\$)acc |^(?:#|!\\$)omp ",
               HL_MEANS(ANALYSIS, PARALLELIZE)),
    HL_WORDING("^Generating (?:NVIDIA GPU|Tesla|Multicore) code|^Generating .* GPU kernel"
               "|^Accelerator kernel generated|^Loop parallelized|^Parallel \\w+ activated",
               HL_MEANS(PASSED, PARALLELIZE)),
    HL_WORDING("^Generating (?:implicit )?reduction\\b", HL_MEANS(ANALYSIS, PARALLELIZE)),
    HL_WORDING("^Generating (?:implicit )?(?:map|copy(?:in|out)?|create|present|update)\\b",
               HL_MEANS(ANALYSIS, MEMORY)),

    HL_WORDING("^Loop not ", HL_MEANS(MISSED, OTHER)),
    HL_WORDING("^FMA \\(|^Invariant if transformation|^Zero trip check eliminated",
               HL_MEANS(PASSED, OTHER)),
    HL_WORDING("^Intensity = |^include \"", HL_MEANS(ANALYSIS, OTHER)),
    {},
};

const char *hl_minfo_function_name(const char *signature)
{
    const char *end = strrchr(signature, ')');
    if (!end)
        return hl_demangle(signature);
    for (int depth = 1; depth && end > signature;) {
        end--;
        depth += (*end == ')') - (*end == '(');
    }
    const char *start = signature;
    int depth = 0;
    for (const char *at = signature; at < end; at++) {
        const bool starts_word = at == start || at[-1] == ':';
        if (!depth && starts_word && g_str_has_prefix(at, "operator "))
            break;
        depth += (strchr("<([", *at) != NULL) - (strchr(">)]", *at) != NULL);
        if (!depth && strchr(" *&", *at) && at + 1 < end)
            start = at + 1;
    }
    return start < end ? hl_intern_len(start, (size_t)(end - start)) : hl_intern(signature);
}

bool hl_minfo_interpret(HlRemark *remark)
{
    const char *callee;
    const HlMeaning *meaning = hl_wordings_find(wordings, remark->message, &callee);
    hl_remark_set_meaning(remark, meaning);
    remark->compiler = HL_COMPILER_NVHPC;
    remark->callee = callee ? hl_minfo_function_name(callee) : NULL;
    /* An array that conflicts with itself may be a true dependence; two can only overlap. */
    static HlPattern two_arrays = {.source =
                                       "^Conflict or overlap between (\\S+) and (?!\\1\\s*$)"};
    if (hl_match_string(&two_arrays, remark->message, NULL))
        remark->suggests = HL_CAUSES(ALIASING);
    return meaning;
}

/* All that was said about the loop on one line. */
typedef struct {
    HlPlace place;
    bool vectorized, has_dependence;
    unsigned flags;
} Loop;

static int compare_lines(const void *a, const void *b, G_GNUC_UNUSED void *data)
{
    return HL_COMPARE(GPOINTER_TO_UINT(a), GPOINTER_TO_UINT(b));
}

static bool is_verdict(const HlRemark *remark)
{
    return remark->role == HL_ROLE_VECTORIZED || remark->role == HL_ROLE_NOT_VECTORIZED;
}

static Loop *loop_at(GTree *loops, uint32_t line)
{
    return g_tree_lookup(loops, GUINT_TO_POINTER(line));
}

static GTree *find_loops(const HlRemark *remarks, size_t count)
{
    GTree *loops = g_tree_new_full(compare_lines, NULL, NULL, g_free);
    for (const HlRemark *remark = remarks; remark < remarks + count; remark++) {
        if (!is_verdict(remark) || !remark->place.line)
            continue;
        Loop *loop = loop_at(loops, remark->place.line);
        if (!loop) {
            loop = g_memdup2(&(Loop){.place = remark->place}, sizeof *loop);
            g_tree_insert(loops, GUINT_TO_POINTER(remark->place.line), loop);
        }
        loop->vectorized |= remark->role == HL_ROLE_VECTORIZED;
        loop->has_dependence |= (remark->suggests & C(RECURRENCE)) != 0;
    }
    for (const HlRemark *remark = remarks; remark < remarks + count; remark++) {
        Loop *loop = loop_at(loops, remark->place.line);
        if (loop)
            loop->flags |= remark->flags;
    }
    return loops;
}

/* A conflict is reported on its statement's line, below the loop that a dependence stopped. */
static const Loop *loop_of_reason(GTree *loops, const HlRemark *reason)
{
    const Loop *loop = loop_at(loops, reason->loop.line) ?: loop_at(loops, reason->place.line);
    if (loop || !g_str_has_prefix(reason->message, "Conflict"))
        return loop;
    GTreeNode *next = g_tree_upper_bound(loops, GUINT_TO_POINTER(reason->place.line));
    GTreeNode *above = next ? g_tree_node_previous(next) : g_tree_node_last(loops);
    loop = above ? g_tree_node_value(above) : NULL;
    return loop && loop->has_dependence ? loop : NULL;
}

void hl_minfo_settle(HlRemark *remarks, size_t count)
{
    g_autoptr(GTree) loops = find_loops(remarks, count);
    for (HlRemark *remark = remarks; remark < remarks + count; remark++) {
        const Loop *loop = is_verdict(remark)               ? loop_at(loops, remark->place.line)
                           : remark->role == HL_ROLE_REASON ? loop_of_reason(loops, remark)
                                                            : NULL;
        remark->loop = loop ? loop->place : (HlPlace){0};
        if (loop && remark->role == HL_ROLE_VECTORIZED) {
            remark->flags = loop->flags;
        } else if (!loop || loop->vectorized) {
            remark->suggests = remark->role == HL_ROLE_NOTE ? remark->suggests : 0;
            remark->role = HL_ROLE_NOTE;
        }
    }
}
