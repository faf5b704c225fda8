#include "ccff/read/minfo_catalogue.h"

#include <string.h>

#include "ccff/base/demangle.h"
#include "ccff/base/pattern.h"

#define C(NAME) HL_CAUSES(NAME)
#define DEPENDENCE (C(ALIASING) | C(RECURRENCE))

#define SAYS(KIND, TOPIC) .kind = HL_KIND_##KIND, .topic = HL_TOPIC_##TOPIC
#define VECTORIZED SAYS(PASSED, VECTORIZE), .role = HL_ROLE_VECTORIZED
#define REASON SAYS(ANALYSIS, VECTORIZE), .role = HL_ROLE_REASON
#define REFUSED(why, causes)                                                               \
    {                                                                                      \
        {.source = "^Loop not vectorized(?:/parallelized)?" why}, SAYS(MISSED, VECTORIZE), \
            .role = HL_ROLE_NOT_VECTORIZED, .suggests = (causes)                           \
    }

typedef struct {
    HlPattern words; /* group 1 is the callee */
    HlKind kind;
    HlTopic topic;
    HlRole role;
    HlCauses suggests;
    unsigned flags;
} Wording;

/* The first row that matches applies; the last matches anything. */
static Wording wordings[] = {
    {{.source = "^Generated vector and scalar versions of the loop; pointer conflict"},
     VECTORIZED,
     .flags = HL_REMARK_VERSIONED},
    {{.source = "^Generated vector (?:\\w+ code for|and scalar versions of) "}, VECTORIZED},
    {{.source = "^Loop versioned for possible aliasing"},
     SAYS(PASSED, VECTORIZE),
     .flags = HL_REMARK_VERSIONED},
    {{.source = "^Generated (?:an|\\d+) alternate "}, SAYS(ANALYSIS, VECTORIZE)},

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
    {{.source = "^Conflict or overlap between "}, REASON, .suggests = DEPENDENCE},
    {{.source = "^(?:Complex l|L)oop carried .* prevents vectorization"},
     REASON,
     .suggests = DEPENDENCE},

    {{.source = "^Recognized memory \\w+ idiom|^Memory \\w+ idiom"},
     SAYS(PASSED, MEMORY),
     .suggests = C(LIBRARY_CALL)},
    {{.source = "^(?:(?:Outer|Inner|Residual) l|L)oop unrolled |^Unrolled \\w+ loop "},
     SAYS(PASSED, UNROLL)},

    {{.source = "^subprogram not inlined -- [^:]*: (.+?)(?:, argument \\d+)?$"},
     SAYS(MISSED, INLINE)},
    {{.source = "^subprogram not inlined"}, SAYS(MISSED, INLINE)},
    {{.source = "^(.+?) (?:cross-)?inlined, size="}, SAYS(PASSED, INLINE)},

    {{.source = "^Loop not parallelized|^Loop run sequentially|^Accelerator restriction"},
     SAYS(MISSED, PARALLELIZE)},
    {{.source = "^Loop is parallelizable|^(?:Complex l|L)oop carried |^Scalar last value needed"
                "|^(?:#pragma |!\\$)acc |^(?:#|!\\$)omp "},
     SAYS(ANALYSIS, PARALLELIZE)},
    {{.source = "^Generating (?:NVIDIA GPU|Tesla|Multicore) code|^Generating .* GPU kernel"
                "|^Accelerator kernel generated|^Loop parallelized|^Parallel \\w+ activated"},
     SAYS(PASSED, PARALLELIZE)},
    {{.source = "^Generating (?:implicit )?reduction\\b"}, SAYS(ANALYSIS, PARALLELIZE)},
    {{.source = "^Generating (?:implicit )?(?:map|copy(?:in|out)?|create|present|update)\\b"},
     SAYS(ANALYSIS, MEMORY)},

    {{.source = "^Loop not "}, SAYS(MISSED, OTHER)},
    {{.source = "^FMA \\(|^Invariant if transformation|^Zero trip check eliminated"},
     SAYS(PASSED, OTHER)},
    {{.source = "^Intensity = |^include \""}, SAYS(ANALYSIS, OTHER)},
    {{.source = "^"}, SAYS(ANALYSIS, OTHER)},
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
    Wording *row = wordings;
    HlMatch match = {0};
    while (!hl_match_string(&row->words, remark->message, &match))
        row++;
    remark->compiler = HL_COMPILER_NVHPC;
    remark->kind = row->kind;
    remark->topic = row->topic;
    remark->role = row->role;
    remark->suggests = row->suggests;
    remark->flags = row->flags;
    remark->callee =
        match.group[1].start ? hl_minfo_function_name(hl_span_intern(match.group[1])) : NULL;
    /* An array that conflicts with itself may be a true dependence; two can only overlap. */
    static HlPattern two_arrays = {.source =
                                       "^Conflict or overlap between (\\S+) and (?!\\1\\s*$)"};
    if (hl_match_string(&two_arrays, remark->message, NULL))
        remark->suggests = HL_CAUSES(ALIASING);
    return row != &wordings[G_N_ELEMENTS(wordings) - 1];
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
