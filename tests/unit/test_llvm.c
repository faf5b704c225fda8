/* What an installed Clang cannot be made to write: other versions' words, mixed logs and damage.
 * tests/e2e/test_clang_feedback.py has the rest. */
#include <string.h>

#include "ccff/read/feedback.h"
#include "ccff/read/llvm.h"
#include "tests/unit/given.h"

#define C(NAME) HL_CAUSES(NAME)
#define NOT "loop not vectorized"
#define WHY " [-Rpass-analysis=loop-vectorize]\n"
#define MISSED " [-Rpass-missed=loop-vectorize]\n"
#define DOCUMENT(tag, line, words)                                       \
    "--- !" tag "\nPass: loop-vectorize\nName: N\n"                      \
    "DebugLoc: { File: a.c, Line: " #line ", Column: 3 }\nFunction: f\n" \
    "Args:\n  - String: '" words "'\n"
#define END "...\n"

/* One line for each remark, "file:line role loop-line message", and then for each problem. */
static char *summary(const char *text, size_t size)
{
    static const char *const roles[] = {"note", "yes", "no", "why"};
    g_autoptr(HlInput) input = given_bytes(text, size, NULL);
    g_autoptr(HlRemarks) remarks = hl_remarks_new();
    g_autoptr(HlProblems) problems = hl_problems_new();
    g_autoptr(GError) error = NULL;
    if (!hl_feedback_read(input, remarks, problems, &error)) {
        g_assert_error(error, HL_ERROR, HL_ERROR_UNKNOWN_FORMAT);
        return g_strdup("unknown");
    }
    GString *out = g_string_new(NULL);
    HL_EACH (const HlRemark, remark, hl_remarks_sorted(remarks))
        g_string_append_printf(out, "%s:%u %s %u %s\n", remark->place.file ?: "?",
                               remark->place.line, roles[remark->role], remark->loop.line,
                               remark->message);
    HL_EACH (const HlProblem, problem, hl_problems_sorted(problems))
        g_string_append_printf(out, "%s\n", strstr(problem->message, "skipped"));
    return g_string_free(out, false);
}

static void assert_reads(const char *text, const char *expected)
{
    g_autofree char *seen = summary(text, strlen(text));
    g_assert_cmpstr(seen, ==, expected);
}

static void test_wordings(void)
{
    static const struct {
        const char *words;
        HlRole role;
        HlCauses suggests;
        uint32_t lanes;
    } cases[] = {
        {"vectorized loop (vectorization width: vscale x 4, interleaved count: 2)",
         HL_ROLE_VECTORIZED, 0, 4},
        {"vectorized outer loop (vectorization width: 16, interleaved count: 1)",
         HL_ROLE_VECTORIZED, 0, 16},
        {NOT " (hotness: 300)", HL_ROLE_NOT_VECTORIZED, 0, 0},
        {NOT ": vectorization is explicitly disabled", HL_ROLE_NOT_VECTORIZED, C(NOT_ENABLED), 0},
        {NOT ": Auto-vectorization of loops with uncountable early exit is not enabled",
         HL_ROLE_NOT_VECTORIZED, C(EARLY_EXIT), 0},
        {NOT ": Cannot vectorize potentially faulting early exit loop", HL_ROLE_REASON,
         C(EARLY_EXIT), 0},
        {NOT ": cannot prove it is safe to reorder memory operations", HL_ROLE_REASON, C(ALIASING),
         0},
        {NOT ": words of a future version", HL_ROLE_REASON, 0, 0},
        {"the cost-model indicates that interleaving is not beneficial", HL_ROLE_NOTE, 0, 0},
        {"Stores SLP vectorized with cost -3 and with tree size 2", HL_ROLE_NOTE, 0, 0},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        HlLlvmRemark read = {0};
        hl_llvm_interpret("", cases[i].words, &read);
        g_assert_cmpint(read.remark.topic, ==, HL_TOPIC_VECTORIZE);
        g_assert_cmpint(read.remark.role, ==, cases[i].role);
        g_assert_cmphex(read.remark.suggests, ==, cases[i].suggests);
        g_assert_cmpuint(read.remark.lanes, ==, cases[i].lanes);
    }
}

static void test_unquoted_inlining(void)
{
    HlLlvmRemark read = {0};
    hl_llvm_interpret("inline", "_ZN1a1bEv not inlined into _Z1fv because too costly", &read);
    g_assert_cmpstr(read.remark.message, ==, "a::b not inlined into f because too costly");
    g_assert_cmpstr(read.remark.callee, ==, "a::b");
    g_assert_cmpstr(read.remark.symbol, ==, "_Z1fv");
}

static void test_callee_of_blocking_call(void)
{
    g_autoptr(HlInput) input = given_text(
        "a.c:2:7: remark: _Z3extf will not be inlined into f because its definition is unavailable"
        " [-Rpass-missed=inline]\n"
        "a.c:2:7: remark: " NOT ": call instruction cannot be vectorized" WHY);
    g_autoptr(HlRemarks) remarks = hl_remarks_new();
    g_assert_true(hl_feedback_read(input, remarks, NULL, NULL));
    const HlRemark *reason = hl_remarks_sorted(remarks)->pdata[0];
    g_assert_cmpint(reason->role, ==, HL_ROLE_REASON);
    g_assert_cmpstr(reason->callee, ==, "ext");
}

static void test_headings(void)
{
    assert_reads("C:\\My (2)\\a.c(3,4): remark: " NOT MISSED, "C:\\My (2)\\a.c:3 no 3 " NOT "\n");
    assert_reads("remark: <unknown>:0:0: " NOT MISSED, "?:0 no 0 " NOT "\n");
    assert_reads("a.c:3:4: remark: " NOT " [-Rpass-missed=loop-vectorize][2/9] cc b.c\n",
                 "a.c:3 no 3 " NOT "\n");
    assert_reads("remark: " NOT MISSED, "?:0 no 0 " NOT "\n");
    assert_reads("LLVM gold plugin: a.c:3:4: " NOT "\n", "a.c:3 no 3 " NOT "\n");
    assert_reads("ld.lld-19: warning: a.c:3:4: " NOT ": the optimizer was unable\n",
                 "a.c:3 no 3 " NOT ": the optimizer was unable\n");
    assert_reads("world: a.c:3:4: warning: unused variable 'x' [-Wunused-variable]\n"
                 "    3 | // b.c:1:1: remark: " NOT MISSED
                 "a.c:1:2: remark: building module 'm' [-Rmodule-build]\n",
                 "unknown");
}

static void test_parallel_build(void)
{
    assert_reads("a.c:2:1: remark: " NOT ": first\n"
                 "[ 50%] Building C object b.o\n"
                 "Unknown data dependence." WHY "b.c:6:1: remark: " NOT ": second" WHY
                 "b.c:5:1: remark: " NOT MISSED "a.c:1:1: remark: " NOT MISSED,
                 "a.c:1 no 1 " NOT "\na.c:2 why 1 " NOT ": first Unknown data dependence.\n"
                 "b.c:5 no 5 " NOT "\nb.c:6 why 5 " NOT ": second\n");
}

static void test_other_yaml(void)
{
    assert_reads("a title\n--- !Future\nPass: x\n" END "# comment\n"
                 "--- !Analysis\nPass: ''\nNew: { Pass: [ a, { File: b } ] }\nHotness: 3\n"
                 "DebugLoc:\n  Line: 7\n  File: \"\\xE9.c\"\n"
                 "Args:\n  - String: '" NOT ": '\n    DebugLoc: { File: x.c,\n      Line: 1 }\n"
                 "  - Why: \"it's\\nodd\"\n" END,
                 "é.c:7 why 0 " NOT ": it's odd\n");
}

static void test_torn_yaml(void)
{
    /* The reason's own verdict is lost, so the next one must not get it. */
    assert_reads(DOCUMENT("Analysis", 2, NOT ": why") END
                 "--- !Missed\nPass: loop-vec" DOCUMENT("Missed", 5, NOT) END,
                 "a.c:2 why 0 " NOT ": why\na.c:5 no 5 " NOT "\n"
                 "skipped the torn remark at line 9; compile again to get it\n");
    assert_reads(DOCUMENT("Missed", 1, NOT) END
                 "  - String: a tail\n" END DOCUMENT("Missed", 2, "it's")
                     END DOCUMENT("Missed", 3, NOT),
                 "a.c:1 no 1 " NOT "\n"
                 "skipped 3 torn remarks, the first at line 9; compile again to get them\n");
}

static void test_every_cut(void)
{
    static const char text[] = DOCUMENT("Missed", 1, NOT) END DOCUMENT("Missed", 22, NOT) END;
    for (size_t size = sizeof(DOCUMENT("Missed", 1, NOT) END); size < sizeof text - 2; size++) {
        g_autofree char *seen = summary(text, size);
        g_assert_cmpstr(seen, ==,
                        "a.c:1 no 1 " NOT "\n"
                        "skipped the torn remark at line 9; compile again to get it\n");
    }
}

static void test_not_feedback(void)
{
    static const char binary[] = "\177ELF\0\0\na.c:1:1: remark: " NOT MISSED;
    g_autofree char *seen = summary(binary, sizeof binary - 1);
    g_assert_cmpstr(seen, ==, "unknown");
    assert_reads("", "unknown");
    assert_reads("--- !ELF\nFileHeader: {}\n", "unknown");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/llvm/wordings", test_wordings);
    g_test_add_func("/llvm/unquoted-inlining", test_unquoted_inlining);
    g_test_add_func("/llvm/callee-of-blocking-call", test_callee_of_blocking_call);
    g_test_add_func("/llvm/headings", test_headings);
    g_test_add_func("/llvm/parallel-build", test_parallel_build);
    g_test_add_func("/llvm/other-yaml", test_other_yaml);
    g_test_add_func("/llvm/torn-yaml", test_torn_yaml);
    g_test_add_func("/llvm/every-cut", test_every_cut);
    g_test_add_func("/llvm/not-feedback", test_not_feedback);
    return g_test_run();
}
