#include <glib/gstdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "ccff/base/limits.h"
#include "correlate/source/scan/tokens.h"

/* `loops` is "kind line-end_line" for each, with a > per level; `functions` is "name first-end". */
typedef struct {
    const char *file, *text, *loops, *functions;
} Case;

static const Case cases[] = {
    {"kinds.cc",
     "void f() {\nfor (;;)\n while (a)\n  x++;\nfor (int i = 0; auto &v : w) { }\n"
     "do\n x++;\nwhile (x);\ndo { for (;;); } while (0);\n}",
     "for 2-4, >while 3-4, range 5-5, do-while 6-8, for 9-9", "f 1-10"},
    {"bodies.c",
     "for (;;)\n if (a) b;\n else if (c) d;\n else\n  e;\nfor (;;) l: switch (x) {\n"
     "case 1: while (y) z;\n}\nif (a) for (;;) b;\nelse c;",
     "for 1-5, for 6-8, >while 7-7, for 9-9", ""},
    {"expressions.cc",
     "void f() {\nfor (;;)\n g([&] {\n  for (;;) a;\n },\n 1);\nx = ({ while (a) b; 1; });\n"
     "for (;;) [[likely]] {\n}\ny;\n}",
     "for 2-6, >for 4-4, while 7-7, for 8-9", "f 1-11"},
    {"decoys.cc",
     "/* for (;;) { */ // \\\nfor (;;) {\nauto s = \"for (;;) {\\\"\", r = R\"x(\nfor (;;) )\" {\n"
     ")x\";\nint n = 1'000, c = '{';\n#if 0\nfor (;;) { don't\n#endif\n#define X {\nfo\\\nr (;;) "
     "a;",
     "for 11-12", ""},
    {"branches.c",
     "void f(void) {\n#ifdef A\nfor (;;) {\n#else\nwhile (b) {\n#endif\n}\n#if B\nfor (;;) a;\n"
     "#else\nwhile (c) a;\n#endif\n#if C\nfor (;;)\n#else\nfor (;;)\n#endif\na;\n}\nvoid g(void) "
     "{}",
     "for 3-7, for 9-9, while 11-11, for 14-18", "f 1-19, g 20-20"},
    {"macros.c",
     "#define EACH(i) FOR(i, 9)\n#define FOR(i, n) for (i = 0; i < n; i++)\n"
     "#define ZERO(a) do { EACH(i) a[i] = 0; } while (0)\n#define ONCE do { } while (0)\n"
     "#define BEGIN(i) FOR(i, 2) {\n#define END }\nvoid f(void) {\nEACH(i)\n EACH(j) {\n }\n"
     "ZERO(a);\nONCE;\nBEGIN(k)\n x;\nEND\ny;\n#undef EACH\nEACH(i);\n}",
     "macro 8-10, >macro 9-10, macro 11-11, macro 13-15", "f 7-19"},
    {"bare.c",
     "f() { for (;;)\n  BODY(i)\nx = 1;\nfor (;;) BODY(i)\nfor (;;)\n  UNROLL\n  for (;;) a;\n"
     "for (;;)\n  each(p) {\n  }\n*p = 1; }",
     "for 1-2, for 4-4, for 5-7, >for 7-7, for 8-10", "f 1-11"},
    {"functions.cc",
     "namespace a VISIBLE(x) { extern \"C\" {\ntemplate <class T = int>\nstruct ALIGN(8) S : B<T> "
     "{\n"
     "public:\nS() : x{1}, y(2) {\n}\n~S() {}\nint operator()(int) const NOEXCEPT_IF(x) {}\n"
     "operator bool() {}\nint v[2] = {1, 2};\n};\ntemplate <class T>\n"
     "auto S<T>::get(int a) -> decltype(h(a)) {}\nstruct S *make(void) {}\n"
     "void (*handler(int))(int) {}\nbool operator==(S a, S b) {}\n} }",
     "",
     "S 5-6, ~S 7-7, operator() 8-8, operator bool 9-9, S<T>::get 12-13, make 14-14, "
     "handler 15-15, operator== 16-16"},
    {"special.cc", "template <class F> struct R<F(int)> {\nvoid f() noexcept HIDDEN(x) {}\n};", "",
     "f 2-2"},
    {"old.c", "int\nf(a, b)\nint a;\nchar *b;\n{\nwhile (a) a--;\n}", "while 6-6", "f 1-7"},
    {"free.F90",
     "module m\ninterface\nsubroutine e(x)\nend subroutine\nend interface\ncontains\n"
     "pure real(8) function Twice(n)\nouter: DO i = 1, &\n! note\n & n\ndo while (x); x = 'end "
     "do'; enddo\n"
     "end do outer\ndo concurrent (i = 1:n)\nend do\nforall (i = 1:n) a(i) = 0\n"
     "where (a > 0)\na(:) = 1\nelsewhere\nend where\ndo = 1\n#if A\ndo i = 1, 2\n#else\n"
     "do i = 1, 3\n#endif\nend do\ncontains\nsubroutine s\nend subroutine\nend function\nend",
     "do 8-12, >while 11-11, do 13-14, do 15-15, array 16-19, do 22-26", "Twice 7-30, s 28-29"},
    {"fixed.f",
     "      SUBROUTINE S(A,\n     &  N)\nC     DO 5 I = 1, N\n      DO 10 I = 1, N\n"
     "      DO10J=1,N\n   10 X = 1\n      DO 20 K = 1.5\n\tDO 30, K = 1,\n\t1 N\n30\tCONTINUE\n"
     "      END                                                               SUB00010",
     "do 4-6, >do 5-6, do 8-10", "S 1-11"},
    {"arrays.f90",
     "module m\nreal :: g(9)\ntype t\nreal :: v(3), w\nend type\nend module\nuse m\n"
     "real, dimension(9) :: a\nreal x, count(2)\ncharacter(9) :: s, names(3)\n"
     "a = 0\ng = 1\nx = a(1)\ns(1:2) = u\nnames(1)(1:2) = u\nx = sum(a)\nx = count(1)\n"
     "p%v = 0\np%w = 0\nif (x > 0) a(2:) = 1\nq(:, 1) = 0\nr(1:2) = 'ab'\nptr => a(1:2)\n"
     "contains\nsubroutine inner(a)\nreal a\na = 0\nend subroutine\nend",
     "array 11-11, array 12-12, array 16-16, array 18-18, array 20-20, array 21-21",
     "main 7-29, inner 25-28"},
};

static HlSource *source_of(const char *file, const char *text)
{
    return hl_source_new(file, text, strlen(text));
}

static void check_outline(const Case *expected, const char *text)
{
    static const char *const kinds[] = {"for", "range", "while", "do-while",
                                        "do",  "array", "macro"};
    g_autoptr(HlSource) source = source_of(expected->file, text);
    g_autoptr(GString) found = g_string_new(NULL);
    HL_EACH (const HlSourceLoop, loop, hl_source_loops(source)) {
        g_string_append(found, found->len ? ", " : "");
        for (const HlSourceLoop *outer = loop->parent; outer; outer = outer->parent)
            g_string_append_c(found, '>');
        g_string_append_printf(found, "%s %u-%u", kinds[loop->kind], loop->line, loop->end_line);
    }
    g_assert_cmpstr(found->str, ==, expected->loops);
    g_string_truncate(found, 0);
    HL_EACH (const HlSourceFunction, function, hl_source_functions(source))
        g_string_append_printf(found, "%s%s %u-%u", found->len ? ", " : "", function->name,
                               function->first_line, function->end_line);
    g_assert_cmpstr(found->str, ==, expected->functions);
}

static void test_outline(const void *data)
{
    const Case *expected = data;
    check_outline(expected, expected->text);
    g_autoptr(GString) windows = g_string_new(expected->text);
    g_string_replace(windows, "\n", "\r\n", 0);
    check_outline(expected, g_string_prepend(windows, "\xEF\xBB\xBF")->str);
}

static uint32_t keyword_at(HlSource *source, uint32_t line, uint32_t column)
{
    const HlSourceLoop *loop = hl_source_loop_at(source, line, column);
    return loop ? loop->line * 100 + loop->column : 0;
}

static void test_positions(void)
{
    g_autoptr(HlSource) c =
        source_of("a.c", "#pragma omp barrier\n#pragma omp simd\nfor (;;) {\n"
                         "for (;;) a; b; for (;;) c;\n_Pragma(\"GCC ivdep\")\nfor (;;);\n} d;");
    g_assert_cmpuint(keyword_at(c, 1, 0), ==, 0);
    g_assert_cmpuint(keyword_at(c, 2, 9), ==, 301);
    g_assert_cmpuint(keyword_at(c, 4, 0), ==, 401);
    g_assert_cmpuint(keyword_at(c, 4, 13), ==, 301);
    g_assert_cmpuint(keyword_at(c, 4, 25), ==, 416);
    g_assert_cmpuint(keyword_at(c, 5, 1), ==, 601);
    g_assert_cmpuint(keyword_at(c, 7, 3), ==, 0);

    g_autoptr(HlSource) fortran =
        source_of("a.f90", "!$omp simd\n  do i = 1, n\n  a(:) = 0\n  end do\n!$omp end simd\n"
                           "  do j = 1, n\n  end do");
    g_assert_cmpuint(keyword_at(fortran, 1, 10), ==, 203);
    g_assert_cmpuint(keyword_at(fortran, 3, 72), ==, 303);
    g_assert_cmpuint(keyword_at(fortran, 4, 9), ==, 203);
    g_assert_cmpuint(keyword_at(fortran, 5, 0), ==, 0);
}

static void check_spelling(HlSource *source, HlTokenRange range, const char *expected)
{
    g_autofree char *text = hl_token_spell(hl_source_syntax(source)->tokens, range);
    g_assert_cmpstr(text, ==, expected);
}

static void test_token_ranges(void)
{
    g_autoptr(HlSource) source =
        source_of("a.c", "void f(int *a) { for (i = 0; i < g(n); i++) a[i] /* x */ += 1e-3; }");
    const HlLoopSyntax *loop = hl_loop_syntax(hl_source_loop_at(source, 1, 0));
    check_spelling(source, loop->init, "i = 0");
    check_spelling(source, loop->condition, "i < g(n)");
    check_spelling(source, loop->step, "i++");
    check_spelling(source, loop->body, "a[i] += 1e-3;");
    check_spelling(source, hl_function_syntax(loop->loop.function)->parameters, "int *a");
}

static void test_lines(void)
{
    g_autoptr(HlSource) source = hl_source_new("a.c", "a\0b\xff\r\n\nc", 8);
    g_assert_cmpuint(hl_source_line_count(source), ==, 3);
    g_assert_cmpstr(hl_source_line(source, 1), ==, "a b\xff");
    g_assert_cmpstr(hl_source_line(source, 3), ==, "c");
    g_assert_null(hl_source_line(source, 4));
}

static void check_refused(const char *path, HlErrorCode code)
{
    g_autoptr(GError) error = NULL;
    g_assert_null(hl_source_open(path, &error));
    g_assert_error(error, HL_ERROR, (int)code);
    g_unlink(path);
}

static void test_refusals(void)
{
    g_autofree char *dir = g_dir_make_tmp(NULL, NULL), *path = g_build_filename(dir, "a.c", NULL);
    g_assert_no_errno(mkfifo(path, 0600));
    check_refused(path, HL_ERROR_FAILED);
    g_assert_true(g_file_set_contents(path, "", 0, NULL));
    g_assert_no_errno(truncate(path, (off_t)HL_MAX_SOURCE + 1));
    check_refused(path, HL_ERROR_LIMIT);
    g_rmdir(dir);

    static const char *const levels[][2] = {{"a.c", "{"}, {"a.c", "for (;;)"}, {"a.f90", "do\n"}};
    for (size_t i = 0; i < G_N_ELEMENTS(levels); i++) {
        g_autoptr(GString) text = g_string_new(NULL);
        for (int level = 0; level < 10 * HL_MAX_NESTING; level++)
            g_string_append(text, levels[i][1]);
        g_autoptr(HlSource) source = source_of(levels[i][0], text->str);
        g_assert_false(hl_source_scan(source, NULL));
        g_assert_cmpuint(hl_source_loops(source)->len, ==, 0);
    }
}

static void test_unusual_keywords(void)
{
    static const char *const texts[] = {"for\n(;;) x;",    "for/**/(;;) x;",   "f\\\nor (;;) x;",
                                        "while\t\f(a) x;", "while \\\n(a) x;", "for\r(;;) x;"};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
        g_autoptr(HlSource) source = source_of("a.c", texts[i]);
        g_assert_nonnull(hl_source_loop_at(source, 1, 1));
    }
    g_autoptr(HlSource) plain = source_of("a.c", "int f(int format); // for all");
    g_assert_false(hl_source_may_loop(plain));
}

/* Loops nest, and the look-up agrees with a search through all of them. */
static void check_consistent(HlSource *source)
{
    const GPtrArray *loops = hl_source_loops(source);
    HL_EACH (const HlLoopSyntax, loop, loops) {
        g_assert_cmpuint(loop->loop.first_line, <=, loop->loop.line);
        g_assert_cmpuint(loop->loop.line, <=, loop->loop.end_line);
        g_assert_cmpuint(loop->loop.end_line, <=, hl_source_line_count(source));
        if (loop->loop.parent)
            g_assert_cmpuint(loop->whole.end, <=, hl_loop_syntax(loop->loop.parent)->whole.end);
    }
    for (uint32_t line = 1; line <= hl_source_line_count(source); line++) {
        bool covered = false;
        HL_EACH (const HlSourceLoop, loop, loops)
            covered |= loop->first_line <= line && line <= loop->end_line;
        g_assert_cmpint(hl_source_loop_at(source, line, 0) != NULL, ==, covered);
        const HlSourceFunction *function = hl_source_function_at(source, line);
        g_assert_true(!function || (function->first_line <= line && line <= function->end_line));
    }
}

static void test_damaged_text(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (size_t round = 0; round < 12000; round++) {
        const Case *base = &cases[round % G_N_ELEMENTS(cases)];
        g_autoptr(GString) text = g_string_new(base->text);
        for (int edits = g_rand_int_range(random, 1, 12); edits && text->len; edits--) {
            const char *donor = cases[g_rand_int(random) % G_N_ELEMENTS(cases)].text;
            donor += g_rand_int(random) % strlen(donor);
            size_t at = g_rand_int(random) % text->len, length = g_rand_int(random) % 16;
            if (g_rand_boolean(random))
                g_string_erase(text, (gssize)at, (gssize)MIN(length, text->len - at));
            else
                g_string_insert_len(text, (gssize)at, donor, (gssize)strnlen(donor, length));
        }
        g_autoptr(HlSource) source = source_of(base->file, text->str);
        check_consistent(source);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *path = g_strconcat("/source/outline/", cases[i].file, NULL);
        g_test_add_data_func(path, &cases[i], test_outline);
    }
    g_test_add_func("/source/positions", test_positions);
    g_test_add_func("/source/token-ranges", test_token_ranges);
    g_test_add_func("/source/lines", test_lines);
    g_test_add_func("/source/refusals", test_refusals);
    g_test_add_func("/source/damaged-text", test_damaged_text);
    g_test_add_func("/source/unusual-keywords", test_unusual_keywords);
    return g_test_run();
}
