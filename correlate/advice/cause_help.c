#include "correlate/advice/cause_help.h"

#define SCALAR HL_OUTCOME_SCALAR
#define VECTOR HL_OUTCOME_VECTOR
#define VECTOR_UNUSED HL_OUTCOME_VECTOR_UNUSED
#define LIBRARY_CALL HL_OUTCOME_LIBRARY_CALL

G_STATIC_ASSERT(HL_CAUSE_COUNT <= 8 * sizeof(HlCauses));

/* The examples keep one line of C to a string. */
/* clang-format off */
static const HlCauseHelp helps[HL_CAUSE_COUNT] = {
    [HL_CAUSE_UNKNOWN] = {
        .summary = "the evidence does not say why",
        .meaning =
            "Neither the compiler's remarks nor the machine code settle why this loop is as it "
            "is, and hotloop does not guess. More evidence often decides it, and asking for "
            "remarks does not change the code that is generated.",
        .before = {"-O3", SCALAR, SCALAR,
            "unsigned hash(const char *s, int n)\n"
            "{\n"
            "    unsigned h = 0;\n"
            "    for (int i = 0; i < n; i++)\n"
            "        h = h * 31 + s[i];\n"
            "    return h;\n"
            "}\n"},
        .after = {"-O3 -g -fsave-optimization-record", SCALAR, SCALAR, NULL},
    },
    [HL_CAUSE_NONE] = {
        .summary = "the loop was vectorized, and ran so",
        .meaning =
            "The time is in vector instructions, from the compiler or from intrinsics. A "
            "compiler that finds intrinsics says \"not vectorized\", which is no fault. What is "
            "left to gain is in wider vectors, less memory traffic or less work.",
        .gcc_says = "loop vectorized using 16 byte vectors",
        .clang_says = "vectorized loop",
        .before = {"-O3", VECTOR, VECTOR,
            "void scale(float *a, int n)\n"
            "{\n"
            "    for (int i = 0; i < n; i++)\n"
            "        a[i] *= 3;\n"
            "}\n"},
        .after = {"-O3 -march=x86-64-v3", VECTOR, VECTOR, NULL},
    },
    [HL_CAUSE_ALIASING] = {
        .summary = "a store may change what the loop reads, or its bound",
        .meaning =
            "The loop stores through one pointer and reads through another, and the compiler "
            "cannot prove that they differ. A store of a char may change anything, even the "
            "loop's bound or the pointer itself, so the message often speaks of counts or "
            "bounds.",
        .gcc_says = "not vectorized: number of iterations cannot be computed",
        .clang_says = "cannot identify array bounds",
        .before = {"-O3", SCALAR, SCALAR,
            "struct buf { char *p; int n; };\n"
            "void bump(struct buf *b)\n"
            "{\n"
            "    for (int i = 0; i < b->n; i++)\n"
            "        b->p[i] += 3;\n"
            "}\n"},
        .after = {"-O3", VECTOR, VECTOR,
            "struct buf { char *p; int n; };\n"
            "void bump(struct buf *b)\n"
            "{\n"
            "    char *p = b->p;\n"
            "    for (int i = 0, n = b->n; i < n; i++)\n"
            "        p[i] += 3;\n"
            "}\n"},
    },
    [HL_CAUSE_OVERLAP_AT_RUN_TIME] = {
        .summary = "vectorized behind an overlap test that fails",
        .meaning =
            "The compiler made a vector loop and a scalar one, and chooses between them by "
            "testing whether the buffers overlap. It reports success, but the test fails and "
            "the scalar loop runs. Do not add restrict or ivdep: they remove the test, and the "
            "results may then be wrong.",
        .gcc_says = "loop versioned for vectorization because of possible aliasing",
        .clang_says = "vectorized loop",
        .before = {"-O3", VECTOR_UNUSED, VECTOR_UNUSED,
            "/* Called as divide(a, &a[n - 1], n) */\n"
            "void divide(float *a, const float *by, int n)\n"
            "{\n"
            "    for (int i = 0; i < n; i++)\n"
            "        a[i] /= *by;\n"
            "}\n"},
        .after = {"-O3", VECTOR, VECTOR,
            "/* Called as divide(a, &a[n - 1], n) */\n"
            "void divide(float *a, const float *by, int n)\n"
            "{\n"
            "    float d = *by;\n"
            "    for (int i = 0; i < n; i++)\n"
            "        a[i] /= d;\n"
            "}\n"},
    },
    [HL_CAUSE_SHORT_TRIP_COUNT] = {
        .summary = "vectorized, but too short to fill a vector",
        .meaning =
            "A vector loop handles 2 to 64 elements at a time, and leaves the rest to a "
            "remainder loop. This one has so few iterations that the remainder does the work. "
            "The compiler did not know the count, so it reports success.",
        .gcc_says = "loop vectorized using 16 byte vectors",
        .clang_says = "vectorized loop",
        .before = {"-O3", VECTOR_UNUSED, VECTOR_UNUSED,
            "void lighten(char *p, int pixels, int channels) /* 3 channels */\n"
            "{\n"
            "    for (int i = 0; i < pixels; i++, p += channels)\n"
            "        for (int c = 0; c < channels; c++)\n"
            "            p[c] += 8;\n"
            "}\n"},
        .after = {"-O3", VECTOR, VECTOR,
            "void lighten(char *p, int pixels, int channels)\n"
            "{\n"
            "    for (int i = 0; i < pixels * channels; i++)\n"
            "        p[i] += 8;\n"
            "}\n"},
    },
    [HL_CAUSE_FP_REDUCTION] = {
        .summary = "a floating-point sum must keep its order",
        .meaning =
            "A vector sum adds in another order, which rounds differently, so the compiler "
            "needs your permission. GCC may report success while it still adds the lanes one at"
            " a time, in order, which gains little.",
        .gcc_says = "loop vectorized using 16 byte vectors",
        .clang_says = "cannot prove it is safe to reorder floating-point operations",
        .before = {"-O3", SCALAR, SCALAR,
            "float sum(const float *x, int n)\n"
            "{\n"
            "    float s = 0;\n"
            "    for (int i = 0; i < n; i++)\n"
            "        s += x[i];\n"
            "    return s;\n"
            "}\n"},
        .after = {"-O3 -fopenmp-simd", VECTOR, VECTOR,
            "float sum(const float *x, int n)\n"
            "{\n"
            "    float s = 0;\n"
            "#pragma omp simd reduction(+ : s)\n"
            "    for (int i = 0; i < n; i++)\n"
            "        s += x[i];\n"
            "    return s;\n"
            "}\n"},
    },
    [HL_CAUSE_MATH_ERRNO] = {
        .summary = "a math call may set errno",
        .meaning =
            "A function such as sqrt must set errno for a bad argument, so each iteration keeps"
            " a test and a call. GCC reports the test as control flow, though the source has "
            "none.",
        .gcc_says = "not vectorized: control flow in loop",
        .clang_says = "library call cannot be vectorized",
        .before = {"-O3", SCALAR, SCALAR,
            "#include <math.h>\n"
            "void roots(float *a, int n)\n"
            "{\n"
            "    for (int i = 0; i < n; i++)\n"
            "        a[i] = sqrtf(a[i]);\n"
            "}\n"},
        .after = {"-O3 -fno-math-errno", VECTOR, VECTOR, NULL},
    },
    [HL_CAUSE_CALL] = {
        .summary = "a call stays in the loop's body",
        .meaning =
            "The loop calls a function that was not inlined: its body is in another file, is "
            "large, or is reached through a pointer. The compiler must make the calls one at a "
            "time, in order.",
        .gcc_says = "statement clobbers memory",
        .clang_says = "call instruction cannot be vectorized",
        .before = {"-O3", SCALAR, SCALAR,
            "float cube(float x); /* in another file */\n"
            "void apply(float *a, int n)\n"
            "{\n"
            "    for (int i = 0; i < n; i++)\n"
            "        a[i] = cube(a[i]);\n"
            "}\n"},
        .after = {"-O3", VECTOR, VECTOR,
            "static inline float cube(float x) { return x * x * x; }\n"
            "void apply(float *a, int n)\n"
            "{\n"
            "    for (int i = 0; i < n; i++)\n"
            "        a[i] = cube(a[i]);\n"
            "}\n"},
    },
    [HL_CAUSE_RECURRENCE] = {
        .summary = "an iteration needs the result of an earlier one",
        .meaning =
            "Each iteration reads what an earlier one wrote, as in a running sum or a recursive"
            " filter, so they cannot run side by side. No flag changes that. Do not add ivdep "
            "or omp simd: the results would be wrong.",
        .gcc_says = "not vectorized: no vectype for stmt",
        .clang_says = "unsafe dependent memory operations in loop",
        .before = {"-O3", SCALAR, SCALAR,
            "void decay(float *restrict a, float *b, int n)\n"
            "{\n"
            "    for (int i = 1; i < n; i++) {\n"
            "        a[i] += 0.5f * a[i - 1];\n"
            "        b[i] = a[i] / 3;\n"
            "    }\n"
            "}\n"},
        .after = {"-O3", VECTOR, VECTOR,
            "void decay(float *restrict a, float *b, int n)\n"
            "{\n"
            "    for (int i = 1; i < n; i++)\n"
            "        a[i] += 0.5f * a[i - 1];\n"
            "    for (int i = 1; i < n; i++)\n"
            "        b[i] = a[i] / 3;\n"
            "}\n"},
    },
    [HL_CAUSE_EARLY_EXIT] = {
        .summary = "the loop can leave in the middle",
        .meaning =
            "A break, return or throw depends on the data, so a vector could read or write past"
            " the point where the loop should stop. Bounds checks and assertions are exits too."
            " Newer compilers, such as GCC 15, vectorize some of these loops.",
        .gcc_says = "not vectorized: control flow in loop",
        .clang_says = "could not determine number of loop iterations",
        .before = {"-O3", SCALAR, SCALAR,
            "int has(const int *a, int n, int key)\n"
            "{\n"
            "    for (int i = 0; i < n; i++)\n"
            "        if (a[i] == key)\n"
            "            return 1;\n"
            "    return 0;\n"
            "}\n"},
        .after = {"-O3", VECTOR, VECTOR,
            "int has(const int *a, int n, int key)\n"
            "{\n"
            "    int found = 0;\n"
            "    for (int i = 0; i < n; i++)\n"
            "        found |= a[i] == key;\n"
            "    return found;\n"
            "}\n"},
    },
    [HL_CAUSE_CONTROL_FLOW] = {
        .summary = "a branch could not become a mask",
        .meaning =
            "Vector code computes both sides of a branch and picks a result for each lane. The "
            "compiler could not do so here: the branch is a switch, or one side stores, loads "
            "or may trap where the other does not.",
        .gcc_says = "not vectorized: control flow in loop",
        .clang_says = "loop contains a switch statement",
        .before = {"-O3", SCALAR, SCALAR,
            "void score(int *restrict y, const int *kind, int n)\n"
            "{\n"
            "    for (int i = 0; i < n; i++)\n"
            "        switch (kind[i]) {\n"
            "        case 1: y[i] += 3; break;\n"
            "        case 2: y[i] += y[i]; break;\n"
            "        case 5: y[i] -= 7; break;\n"
            "        }\n"
            "}\n"},
        .after = {"-O3", VECTOR, VECTOR,
            "void score(int *restrict y, const int *kind, int n)\n"
            "{\n"
            "    for (int i = 0; i < n; i++) {\n"
            "        int k = kind[i];\n"
            "        y[i] += (k == 1) * 3 + (k == 2) * y[i] - (k == 5) * 7;\n"
            "    }\n"
            "}\n"},
    },
    [HL_CAUSE_UNKNOWN_TRIP_COUNT] = {
        .summary = "the number of iterations is not known on entry",
        .meaning =
            "The compiler must be able to count the iterations before the loop starts. Here the"
            " end depends on the data, as with a terminator, or the counter may wrap around.",
        .gcc_says = "not vectorized: number of iterations cannot be computed",
        .clang_says = "could not determine number of loop iterations",
        .before = {"-O3", SCALAR, SCALAR,
            "#include <string.h>\n"
            "void shift(char *s)\n"
            "{\n"
            "    for (size_t i = 0; s[i]; i++)\n"
            "        s[i] += 3;\n"
            "}\n"},
        .after = {"-O3", VECTOR, VECTOR,
            "#include <string.h>\n"
            "void shift(char *s)\n"
            "{\n"
            "    for (size_t i = 0, n = strlen(s); i < n; i++)\n"
            "        s[i] += 3;\n"
            "}\n"},
    },
    [HL_CAUSE_POINTER_CHASE] = {
        .summary = "the next element's address is loaded from this one",
        .meaning =
            "In a list or a tree, the next address is known only when this element has been "
            "loaded. No flag helps, and the wait for memory often costs more than the "
            "arithmetic.",
        .gcc_says = "not vectorized: number of iterations cannot be computed",
        .clang_says = "could not determine number of loop iterations",
        .before = {"-O3", SCALAR, SCALAR,
            "struct node { struct node *next; float value; };\n"
            "void scale(struct node *p)\n"
            "{\n"
            "    for (; p; p = p->next)\n"
            "        p->value *= 3;\n"
            "}\n"},
        .after = {"-O3", VECTOR, VECTOR,
            "void scale(float *a, int n)\n"
            "{\n"
            "    for (int i = 0; i < n; i++)\n"
            "        a[i] *= 3;\n"
            "}\n"},
    },
    [HL_CAUSE_INDIRECT_ACCESS] = {
        .summary = "elements are reached through an index array",
        .meaning =
            "Loading a[at[i]] takes a gather, which is often no faster than scalar loads. "
            "Storing there takes a scatter, and two lanes may hold the same index, as in a "
            "histogram.",
        .gcc_says = "not vectorized: no vectype for stmt",
        .clang_says = "unsafe dependent memory operations in loop",
        .before = {"-O3", SCALAR, SCALAR,
            "/* at[i] is at[0] + i */\n"
            "void boost(float *restrict a, const int *at, int n)\n"
            "{\n"
            "    for (int i = 0; i < n; i++)\n"
            "        a[at[i]] *= 3;\n"
            "}\n"},
        .after = {"-O3", VECTOR, VECTOR,
            "void boost(float *restrict a, const int *at, int n)\n"
            "{\n"
            "    for (int i = 0; i < n; i++)\n"
            "        a[at[0] + i] *= 3;\n"
            "}\n"},
    },
    [HL_CAUSE_STRIDED_ACCESS] = {
        .summary = "the elements are not next to each other in memory",
        .meaning =
            "Each iteration jumps over memory, so a vector must be filled one element at a "
            "time, and most of each cache line is wasted. Usually the loops of a nest are in "
            "the wrong order, or the loop reads one field of an array of structures.",
        .gcc_says = "not vectorized: no vectype for stmt",
        .clang_says = "unsafe dependent memory operations in loop",
        .before = {"-O3", SCALAR, SCALAR,
            "void scale(int n, double a[n][n])\n"
            "{\n"
            "    for (int j = 0; j < n; j++)\n"
            "        for (int i = 0; i < n; i++)\n"
            "            a[i][j] *= 3;\n"
            "}\n"},
        .after = {"-O3", VECTOR, VECTOR,
            "void scale(int n, double a[n][n])\n"
            "{\n"
            "    for (int i = 0; i < n; i++)\n"
            "        for (int j = 0; j < n; j++)\n"
            "            a[i][j] *= 3;\n"
            "}\n"},
    },
    [HL_CAUSE_VOLATILE_OR_ATOMIC] = {
        .summary = "volatile or atomic accesses must stay as written",
        .meaning =
            "Each volatile or atomic access must happen alone and in order, so the compiler "
            "cannot merge those of several iterations. An atomic update is also far slower than"
            " a plain one.",
        .gcc_says = "statement clobbers memory",
        .clang_says = "instruction cannot be vectorized",
        .before = {"-O3", SCALAR, SCALAR,
            "_Atomic int total;\n"
            "void count(const int *a, int n)\n"
            "{\n"
            "    for (int i = 0; i < n; i++)\n"
            "        total += a[i];\n"
            "}\n"},
        .after = {"-O3", VECTOR, VECTOR,
            "_Atomic int total;\n"
            "void count(const int *a, int n)\n"
            "{\n"
            "    int sum = 0;\n"
            "    for (int i = 0; i < n; i++)\n"
            "        sum += a[i];\n"
            "    total += sum;\n"
            "}\n"},
    },
    [HL_CAUSE_COST_MODEL] = {
        .summary = "the compiler judged vector code to be slower",
        .meaning =
            "The loop could be vectorized, but the compiler expects that to be slower on this "
            "target. It is often right, so measure any change. The example's 64-bit "
            "multiplication takes several vector instructions, which pays with 4 lanes but not "
            "with 2.",
        .gcc_says = "not vectorized: no vectype for stmt",
        .clang_says = "the cost-model indicates that vectorization is not beneficial",
        .before = {"-O3", SCALAR, SCALAR,
            "unsigned long product(const unsigned long *x, int n)\n"
            "{\n"
            "    unsigned long p = 1;\n"
            "    for (int i = 0; i < n; i++)\n"
            "        p *= x[i];\n"
            "    return p;\n"
            "}\n"},
        .after = {"-O3 -march=x86-64-v3", VECTOR, VECTOR, NULL},
    },
    [HL_CAUSE_UNSUPPORTED_OPERATION] = {
        .summary = "the target has no vector form of an operation",
        .meaning =
            "One operation or type in the loop has no vector instruction on this target. On "
            "x86-64 that is so for integer division by a variable, long double and __int128; "
            "others, such as floor, need a newer instruction set. Clang tends to report it as a"
            " cost.",
        .gcc_says = "not vectorized: unsupported data-type",
        .clang_says = "the cost-model indicates that vectorization is not beneficial",
        .before = {"-O3", SCALAR, SCALAR,
            "void divide(int *a, int d, int n)\n"
            "{\n"
            "    for (int i = 0; i < n; i++)\n"
            "        a[i] /= d;\n"
            "}\n"},
        .after = {"-O3", VECTOR, VECTOR,
            "void divide(int *a, int d, int n)\n"
            "{\n"
            "    for (int i = 0; i < n; i++)\n"
            "        a[i] = (int)(a[i] / (double)d);\n"
            "}\n"},
    },
    [HL_CAUSE_NOT_ENABLED] = {
        .summary = "the flags or a pragma rule vectorization out",
        .meaning =
            "The vectorizer is off or restricted: by -O0, -O1 or -Os, by -fno-tree-vectorize, "
            "or by a pragma. At -O2, GCC before 12 does not vectorize, and GCC 12 refuses any "
            "loop that needs a remainder or a run-time test, with a message that names "
            "something else.",
        .gcc_says = "not vectorized: no vectype for stmt",
        .clang_says = "vectorized loop",
        .before = {"-O2", SCALAR, VECTOR,
            "void scale(float *a, int n)\n"
            "{\n"
            "    for (int i = 0; i < n; i++)\n"
            "        a[i] *= 3;\n"
            "}\n"},
        .after = {"-O3", VECTOR, VECTOR, NULL},
    },
    [HL_CAUSE_OUTER_LOOP] = {
        .summary = "the work is in an inner loop",
        .meaning =
            "Compilers vectorize the innermost loop of a nest. GCC also reports a failure for "
            "each loop around it, which is no fault: in the example, the inner loop is vector "
            "code.",
        .gcc_says = "couldn't vectorize loop",
        .clang_says = "vectorized loop",
        .before = {"-O3", VECTOR, VECTOR,
            "void scale(float **rows, int m, int n)\n"
            "{\n"
            "    for (int j = 0; j < m; j++)\n"
            "        for (int i = 0; i < n; i++)\n"
            "            rows[j][i] *= 3;\n"
            "}\n"},
    },
    [HL_CAUSE_LIBRARY_CALL] = {
        .summary = "the loop became a call of memset, memcpy or the like",
        .meaning =
            "The compiler saw that the loop fills or copies memory, and called the C library, "
            "whose code is already tuned for the CPU. The time shows in that function instead "
            "of the loop.",
        .gcc_says = "split to 0 loops and 1 library calls",
        .clang_says = "into a call to llvm.memset",
        .before = {"-O3", LIBRARY_CALL, LIBRARY_CALL,
            "void clear(int *a, int n)\n"
            "{\n"
            "    for (int i = 0; i < n; i++)\n"
            "        a[i] = 0;\n"
            "}\n"},
    },
    [HL_CAUSE_INNER_LOOP] = {
        .summary = "the work is in its own body, but it holds a short or seldom run loop",
        .meaning =
            "Clang vectorizes no loop that holds another, and GCC few. An inner loop keeps the one "
            "around it scalar even if hardly any iteration enters it, and it may have come with "
            "an inlined function.",
        .gcc_says = "couldn't vectorize loop",
        .clang_says = "loop not vectorized",
        .before = {"-O3", SCALAR, SCALAR,
            "void shrink(int *a, int n)\n"
            "{\n"
            "    for (int i = 0; i < n; i++) {\n"
            "        a[i] = a[i] * 3 + 1;\n"
            "        while (a[i] > 2000)\n"
            "            a[i] /= 3;\n"
            "    }\n"
            "}\n"},
        .after = {"-O3", VECTOR, VECTOR,
            "void shrink(int *a, int n)\n"
            "{\n"
            "    int large = 0;\n"
            "    for (int i = 0; i < n; i++) {\n"
            "        a[i] = a[i] * 3 + 1;\n"
            "        large |= a[i] > 2000;\n"
            "    }\n"
            "    for (int i = 0; large && i < n; i++)\n"
            "        while (a[i] > 2000)\n"
            "            a[i] /= 3;\n"
            "}\n"},
    },
};
/* clang-format on */

const HlCauseHelp *hl_cause_help(HlCause cause)
{
    return &helps[cause];
}
