#include "ccff/read/vendors.h"

#define IS(KIND, TOPIC, ROLE) \
    .kind = HL_KIND_##KIND, .topic = HL_TOPIC_##TOPIC, .role = HL_ROLE_##ROLE
#define REFUSED(CAUSE) IS(MISSED, VECTORIZE, NOT_VECTORIZED), .suggests = HL_CAUSES(CAUSE)

static void test_wordings(void)
{
    static const HlRemark expected[] = {
        {.message = "Generated vector simd code for negative stride loop",
         IS(PASSED, VECTORIZE, VECTORIZED)},
        {.message = "Generated vector and scalar versions of the loop; pointer conflict tests",
         IS(PASSED, VECTORIZE, VECTORIZED),
         .flags = HL_REMARK_VERSIONED},
        {.message = "Generated 2 alternate versions of the loop", IS(ANALYSIS, VECTORIZE, NOTE)},
        {.message = "Loop not vectorized: recurrence", REFUSED(RECURRENCE)},
        {.message = "Loop not vectorized: unprofitable for target", REFUSED(COST_MODEL)},
        {.message = "Loop not vectorized/parallelized: contains call", REFUSED(CALL)},
        {.message = "Loop not vectorized/parallelized: too deeply nested", REFUSED(OUTER_LOOP)},
        {.message = "Loop not vectorized: unknown", IS(MISSED, VECTORIZE, NOT_VECTORIZED)},
        {.message = "Loop not parallelized: contains call", IS(MISSED, PARALLELIZE, NOTE)},
        {.message = "Loop carried backward dependence of a prevents vectorization",
         IS(ANALYSIS, VECTORIZE, REASON),
         .suggests = HL_CAUSES(ALIASING) | HL_CAUSES(RECURRENCE)},
        {.message = "Complex loop carried dependence of a prevents parallelization",
         IS(ANALYSIS, PARALLELIZE, NOTE)},
        {.message = "Loop is parallelizable", IS(ANALYSIS, PARALLELIZE, NOTE)},
        {.message = "Generating NVIDIA GPU code", IS(PASSED, PARALLELIZE, NOTE)},
        {.message = "Generating implicit copyin(a[:n])", IS(ANALYSIS, MEMORY, NOTE)},
        {.message = "Memory set idiom, loop replaced by call to __c_mset8",
         IS(PASSED, MEMORY, NOTE),
         .suggests = HL_CAUSES(LIBRARY_CALL)},
        {.message = "Outer loop unrolled 2 times", IS(PASSED, UNROLL, NOTE)},
        {.message = "ns::f(int, int) inlined, size=2 (inline) file a.cc (3)",
         IS(PASSED, INLINE, NOTE),
         .callee = "ns::f"},
        {.message = "g cross-inlined, size=9", IS(PASSED, INLINE, NOTE), .callee = "g"},
        {.message = "subprogram not inlined -- array reshaping not enabled: h, argument 2",
         IS(MISSED, INLINE, NOTE),
         .callee = "h"},
        {.message = "Loop not fused: different loop trip count", IS(MISSED, OTHER, NOTE)},
        {.message = "Words from a later release", IS(ANALYSIS, OTHER, NOTE)},
    };
    for (const HlRemark *row = expected; row < expected + G_N_ELEMENTS(expected); row++) {
        HlRemark got = {.message = row->message};
        hl_minfo_interpret(&got);
        g_test_message("%s", row->message);
        g_assert_true(got.compiler == HL_COMPILER_NVHPC && got.flags == row->flags);
        g_assert_true(got.kind == row->kind && got.topic == row->topic && got.role == row->role);
        g_assert_cmpuint(got.suggests, ==, row->suggests);
        g_assert_cmpstr(got.callee, ==, row->callee);
    }
}

static void test_settling(void)
{
    static const struct {
        const char *message;
        uint32_t line;
        HlRole role;
        uint32_t loop;
    } rows[] = {
        {"Conflict or overlap between a and b", 2, HL_ROLE_NOTE, 0},
        {"Conflict or overlap between a and b", 11, HL_ROLE_REASON, 10},
        {"Loop not vectorized: data dependency", 10, HL_ROLE_NOT_VECTORIZED, 10},
        {"Loop carried backward dependence of a prevents vectorization", 10, HL_ROLE_REASON, 10},
        {"Loop carried backward dependence of a prevents vectorization", 15, HL_ROLE_NOTE, 0},
        {"Loop not vectorized: data dependency", 20, HL_ROLE_NOTE, 20},
        {"Generated vector simd code for the loop", 20, HL_ROLE_VECTORIZED, 20},
        {"Loop versioned for possible aliasing", 20, HL_ROLE_NOTE, 0},
        {"Conflict or overlap between a and b", 21, HL_ROLE_NOTE, 20},
        {"Loop not vectorized/parallelized: contains call", 30, HL_ROLE_NOT_VECTORIZED, 30},
        {"Conflict or overlap between a and b", 31, HL_ROLE_NOTE, 0},
    };
    HlRemark remarks[G_N_ELEMENTS(rows)];
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        remarks[i] = (HlRemark){.place.line = rows[i].line, .message = rows[i].message};
        hl_minfo_interpret(&remarks[i]);
    }
    hl_minfo_settle(remarks, G_N_ELEMENTS(rows));
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_assert_cmpint(remarks[i].role, ==, rows[i].role);
        g_assert_cmpuint(remarks[i].loop.line, ==, rows[i].loop);
        if (rows[i].role == HL_ROLE_VECTORIZED)
            g_assert_cmpuint(remarks[i].flags, ==, HL_REMARK_VERSIONED);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/minfo/wordings", test_wordings);
    g_test_add_func("/minfo/settling", test_settling);
    return g_test_run();
}
