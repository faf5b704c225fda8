#include "correlate/source/facts/facts.h"

/* `facts` is what `describe` says of the last loop in `text`. */
typedef struct {
    const char *text, *facts;
} Case;

static const char C_FRAME[] =
    "typedef struct node { struct node *next, *left, *right; int key; } node;\n"
    "typedef struct { float x, y, z; } point;\n"
    "struct buffer { int n; int *data; unsigned char *bytes; };\n"
    "float A[64][64], G[999], H[999]; int limit; volatile int flag; _Atomic int hits;\n"
    "void f(int n, int m, int k, float *restrict a, float *restrict b, int *restrict x,\n"
    "  float *p, float *q, int *ip, double *dp, float **rows, node *list, point *restrict pts,\n"
    "  struct buffer *buf, char *str, unsigned un, float c) {\n"
    "int i, j; float s = 0, t = 0; unsigned h = 1;\n%s\n}\n";

#define FOR "for (i = 0; i < n; i++) "

static const Case c_cases[] = {
    {FOR "a[i] = b[i] * c;", "i"},
    {"for (i = 2; i <= 20; i += 3) t = c;", "i x7"},
    {"while (n--) *a++ = *b++;", "n"},
    {"i = 0; do { a[i] = 0; } while (++i < n);", "i"},
    {"for (float *e = a + n; a != e; ++a) *a = 0;", "a"},
    {FOR "a[i] = a[i - 1] + b[i];", "i: recurrence a[i - 1]|a[i]|1"},
    {FOR "a[i + 4] = a[i];", "i: recurrence a[i]|a[i + 4]|4"},
    {FOR "a[i] = a[i + 1];", "i"},
    {"for (i = n; i > 0; i--) a[i] = a[i + 1];", "i: recurrence a[i + 1]|a[i]|1"},
    {"for (i = n; i > 0; i--) a[i] = a[i - 1];", "i"},
    {FOR "{ a[i] = c; b[i] = a[i - 1]; }", "i: forward a[i - 1]|a[i]|1"},
    {FOR "{ a[i] = b[i - 1]; b[i] = a[i]; }", "i: recurrence b[i - 1]|b[i]|1"},
    {FOR "{ a[i] = c; b[i] = a[i + 1]; }", "i: anti-dependence a[i + 1]|a[i]|1"},
    {FOR "{ a[i] = c; a[i + 2] = b[i]; }", "i: output-dependence a[i + 2]|a[i]|2"},
    {FOR "A[k][i] = A[m][i];", "i: coincide A[m][i]|A[k][i]"},
    {FOR "a[k * n + i] = a[m * n + i];", "i: coincide a[m * n + i]|a[k * n + i]"},
    {FOR "a[i + n] = a[i];", "i"},
    {FOR "a[i] = a[2 * n - 1 - i];", "i"},
    {FOR "A[i][i] = A[i - 1][i + 1];", "i: strided A[i][i] store, strided A[i - 1][i + 1]"},
    {FOR "{ int w = i - 2; t = a[w]; a[i] = t; }", "i: recurrence a[w]|a[i]|2"},
    {FOR "a[2 * i] = a[2 * i - 1];", "i"},
    {FOR "a[i] = a[i + k];", "i: maybe-dependent a[i + k]|a[i]"},
    {"for (i = 1; i < n; i++) a[i] /= a[0];", "i"},
    {FOR "A[k][i] = A[k - 1][i - 1];", "i"},
    {FOR "a[k * n + i] = a[(k - 1) * n + i];", "i"},
    {FOR "a[k * n + i] = a[k * n + i - 1];", "i: recurrence a[k * n + i - 1]|a[k * n + i]|1"},
    {"float *r = p + 1; " FOR "r[i] = p[i];", "i: recurrence p[i]|r[i]|1"},
    {"float *r = p + 1; r = q; " FOR "r[i] = p[i];", "i: alias r|p"},
    {"while (n--) { a[1] = a[0]; a++; }", "n: recurrence a[0]|a[1]|1"},
    {FOR "s += a[i] * b[i];", "i: reduction s|+ float"},
    {FOR "s = s + a[i] - b[i];", "i: reduction s|+ float"},
    {FOR "{ t = s + a[i]; s = t; }", "i: reduction s|+ float"},
    {FOR "s *= 1 + a[i];", "i: reduction s|* float"},
    {FOR "h ^= x[i];", "i: reduction h|^ integer"},
    {FOR "if (x[i]) k++;", "i: branch if, reduction k|+ integer"},
    {FOR "{ if (!x[i]) continue; k += x[i]; }", "i: branch if, reduction k|+ integer"},
    {FOR "if (a[i] > s) s = a[i];", "i: branch if, reduction s|max float"},
    {FOR "s = s < a[i] ? s : a[i];", "i: reduction s|min float, branch ?:"},
    {FOR "s = fmaxf(s, fabsf(a[i]));", "i: reduction s|max float"},
    {FOR "A[k][m] += a[i];", "i: reduction A[k][m]|+ float memory"},
    {FOR "*p += q[i];", "i: reduction *p|+ float memory, alias p|q parameters"},
    {FOR "{ s += a[i]; b[i] = s; }", "i: recurrence s|s|1"},
    {FOR "s = s * c + a[i];", "i: recurrence s|s|1"},
    {FOR "{ float y = a[i] - t, w = s + y; t = (w - s) - y; s = w; }",
     "i: recurrence t|t|1, recurrence s|s|1"},
    {FOR "s = fmaf(a[i], b[i], s);", "i: reduction s|+ float, math fmaf"},
    {FOR "if (a[i] > s) { s = a[i]; k = i; }", "i?: branch if, recurrence s|s|1, last-value k"},
    {FOR "x[i] && k++;", "i: reduction k|+ integer"},
    {FOR "s = a[i] - s;", "i: recurrence s|s|1"},
    {FOR "h = h * 31 + x[i];", "i: recurrence h|h|1"},
    {FOR "h = x[(h ^ str[i]) & 255];", "i: recurrence h|h|1, indirect x[(h ^ str[i]) & 255]|"
                                       "(h ^ str[i]) & 255"},
    {FOR "{ j = k + m; k = m; m = j; }", "i: recurrence k|k|1, recurrence m|m|1"},
    {FOR "{ b[i] = a[i] - t; t = a[i]; }", "i?"},
    {FOR "{ if (x[i]) t = 1; else t = 2; a[i] = t; }", "i: branch if"},
    {FOR "if (x[i]) a[i] = b[i] / c;",
     "i: branch if, conditional-store a, conditional-fp b[i] / c"},
    {FOR "if (x[i]) a[i] = 1; else a[i] = 2;", "i: branch if"},
    {FOR "if (k) a[i] = 1;", "i"},
    {FOR "if (x[i]) a[k++] = 1;", "i?: branch if, conditional-store a, conditional-step k"},
    {"for (; list; list = list->next) k += list->key;",
     "-?: uncounted list, chase list = list->next, reduction k|+ integer"},
    {FOR "k = x[k];", "i?: chase k = x[k]"},
    {"while (list) list = k < list->key ? list->left : list->right;",
     "-?: uncounted list, chase list = k < list->key ? list->left : list->right, branch ?:"},
    {FOR "a[i] = b[x[i]];", "i: indirect b[x[i]]|x[i]"},
    {FOR "a[x[i]] += 1;", "i: indirect a[x[i]]|x[i] store update"},
    {FOR "a[i] = b[3 * i];", "i: strided b[3 * i]|3"},
    {FOR "a[i] = b[2 * i] + b[2 * i + 1];", "i"},
    {"for (j = 0; j < m; j++) " FOR "a[i * m + j] = 0;", "i: strided a[i * m + j]|j store"},
    {"for (j = 0; j < m; j++) { " FOR "A[i][j] = 0; }", "i: strided A[i][j]|j store"},
    {"for (j = 0; j < m; j++) for (i = j; i < n; i++) a[i] = rows[i][j];",
     "i: strided rows[i][j]|j"},
    {"for (j = 0; j < m; j++) " FOR "A[j][i] = A[j - 1][i + 1];", "i"},
    {FOR "a[i] = pts[i].x + pts[i].y;", "i: strided pts[i].x, strided pts[i].y"},
    {FOR "a[i] = pts[i].x + pts[i].y + pts[i].z;", "i"},
    {FOR "p[i] = q[i];", "i: alias p|q parameters"},
    {FOR "p[i] = dp[i] + ip[i];", "i"},
    {"q = p + 1; " FOR "q[i] = p[i];", "i: alias q|p"},
    {"float *two[2] = {p, q}; " FOR "two[0][i] = q[i];", "i: alias two|q"},
    {"float **restrict r = make(); " FOR "r[k][i] = q[i];", "i: alias r|q"},
    {FOR "G[i] = H[i];", "i"},
    {FOR "G[i] = p[i];", "i: alias G|p"},
    {"for (i = 0; i < buf->n; i++) buf->data[i] = 0;", "i: bound buf->n|buf->data[i]"},
    {FOR "buf->bytes[i] = 0;", "i: bound buf->bytes|buf->bytes[i]"},
    {"for (i = 0; i < limit; i++) ip[i] = 0;", "i: bound limit|ip[i]"},
    {"for (i = 0; i < limit; i++) p[i] = 0;", "i"},
    {"while (*str) str++;", "str-: uncounted *str"},
    {"for (i = 0; i < n && a[i]; i++) ;", "i-: uncounted i < n && a[i]"},
    {"for (i = 1; i < n; i *= 2) ;", "-: uncounted i < n, recurrence i|i|1"},
    {FOR "if (x[i]) n--;", "i-: uncounted i < n, branch if, recurrence n|n|1"},
    {"for (i = 0;; i++) if (a[i] < 0) break;", "i-: exit break"},
    {"for (unsigned u = 0; u <= un; u++) a[u] = 0;", "u: wrap u"},
    {FOR "a[i] = sqrtf(b[i]) + sqrtf(c);", "i: math sqrtf"},
    {FOR "a[i] = g(b[i]);", "i?: call g"},
    {FOR "x[i] = x[i] / k + x[i] / 3;", "i: no-vector-form integer division"},
    {FOR "x[i] = flag;", "i: volatile flag"},
    {FOR "{\n#pragma omp atomic\nk += x[i]; }", "i: atomic omp atomic, reduction k|+ integer"},
    {"#pragma GCC ivdep\n" FOR ";", "i: simd GCC ivdep"},
    {"#pragma omp simd if(0)\n" FOR ";", "i: off omp simd if(0)"},
    {"#pragma omp simd simdlen(16)\n" FOR ";", "i: simd omp simd simdlen(16)"},
    {"#pragma clang loop vectorize(disable)\n" FOR ";", "i: off clang loop vectorize(disable)"},
    {"#pragma omp parallel for\n" FOR ";", "i"},
    {NULL, NULL},
};

static const char CXX_FRAME[] =
    "struct point { float x, y; };\n"
    "struct S { int count; int *data; float total;\n"
    "void f(std::vector<float> &v, const std::vector<float> &w, std::vector<char> &bytes,\n"
    "  std::list<int> &items, std::vector<point> &pts, float &out) {\n"
    "float s = 0; int k = 0;\n%s\n}\n};\n";

static const Case cxx_cases[] = {
    {"for (float e : v) s += e;", ": reduction s|+ float"},
    {"for (auto &e : v) e *= 2;", ""},
    {"for (auto &p : pts) p.x = 0;", ": strided p.x store"},
    {"for (int e : items) k += e;", "-?: chase items, reduction k|+ integer"},
    {"for (auto it = v.begin(); it != v.end(); ++it) s = std::max(s, *it);",
     "it: reduction s|max float"},
    {"for (size_t i = 1; i < v.size(); i++) { float &e = v[i]; e += v[i - 1]; }",
     "i: recurrence v[i - 1]|e|1"},
    {"for (size_t i = 0; i < v.size(); i++) v[i] = w[i];", "i: alias v|w"},
    {"for (size_t i = 0; i < bytes.size(); i++) bytes[i] = 0;",
     "i: bound bytes.size()|bytes[i], bound bytes|bytes[i]"},
    {"for (int i = 0; i < count; i++) data[i] = 0;", "i: bound count|data[i]"},
    {"for (auto it = items.begin(); it != items.end(); ++it) ;",
     "-?: uncounted it != items.end(), chase ++it"},
    {"for (float e : v) std::cout << e;", "?: call operator<<"},
    {"for (float e : w) total += e;", ": reduction total|+ float memory"},
    {"for (int i = 0; i < 9; i++) v.push_back(1);", "i? x9: call push_back"},
    {NULL, NULL},
};

static const char FORTRAN_FRAME[] =
    "subroutine f(n, m, a, b, c, x, v)\ninteger :: n, m, x(n), i, j\n"
    "real :: a(n), b(n), c(n, m), v(:), s\n%s\nend subroutine\n";

static const Case fortran_cases[] = {
    {"do i = 1, 8\na(i) = b(i)\nend do", "i x8"},
    {"do i = 2, n\na(i) = a(i-1)\nend do", "i: recurrence a(i-1)|a(i)|1"},
    {"do i = n, 2, -1\na(i) = a(i-1)\nend do", "i"},
    {"a(2:n) = a(1:n-1)", ""},
    {"forall (i = 2:n) a(i) = a(i-1)", "i"},
    {"where (a > 0) b = 1 / a", ": branch if, conditional-store b, conditional-fp 1 / a"},
    {"s = s + sum(a)", ": reduction sum(a)|+ float memory"},
    {"do i = 1, n\ns = max(s, a(i))\nend do", "i: reduction s|max float"},
    {"do i = 1, n\ndo j = 1, m\nc(i,j) = 0\nend do\nend do", "j: strided c(i,j)|i store"},
    {"do j = 1, m\ndo i = 1, n\nc(i,j) = 0\nend do\nend do", "i"},
    {"c(1,:) = 0", ": strided c(1,:) store"},
    {"do i = 1, n\na(i) = v(i)\nend do", "i: maybe-strided v"},
    {"do i = 1, n\na(i) = exp(b(x(i)))\nend do", "i: math exp, indirect b(x(i))|x(i)"},
    {"do i = 1, n\nif (a(i) < 0) exit\nend do", "i: exit exit"},
    {"!GCC$ novector\ndo i = 1, n\na(i) = 0\nend do", "i: off gcc$ novector"},
    {NULL, NULL},
};

static const char *const KINDS[] = {
    [HL_SOURCE_FACT_EARLY_EXIT] = "exit",
    [HL_SOURCE_FACT_UNCOUNTED] = "uncounted",
    [HL_SOURCE_FACT_RUN_TIME_STEP] = "step",
    [HL_SOURCE_FACT_MAY_WRAP] = "wrap",
    [HL_SOURCE_FACT_BRANCH] = "branch",
    [HL_SOURCE_FACT_CONDITIONAL_STORE] = "conditional-store",
    [HL_SOURCE_FACT_CONDITIONAL_FP] = "conditional-fp",
    [HL_SOURCE_FACT_CALL] = "call",
    [HL_SOURCE_FACT_MATH_CALL] = "math",
    [HL_SOURCE_FACT_INTRINSIC] = "intrinsic",
    [HL_SOURCE_FACT_OPAQUE] = "opaque",
    [HL_SOURCE_FACT_VOLATILE] = "volatile",
    [HL_SOURCE_FACT_ATOMIC] = "atomic",
    [HL_SOURCE_FACT_REDUCTION] = "reduction",
    [HL_SOURCE_FACT_RECURRENCE] = "recurrence",
    [HL_SOURCE_FACT_LAST_VALUE] = "last-value",
    [HL_SOURCE_FACT_MAYBE_DEPENDENT] = "maybe-dependent",
    [HL_SOURCE_FACT_ANTI_DEPENDENCE] = "anti-dependence",
    [HL_SOURCE_FACT_OUTPUT_DEPENDENCE] = "output-dependence",
    [HL_SOURCE_FACT_FORWARD_DEPENDENCE] = "forward",
    [HL_SOURCE_FACT_MAY_COINCIDE] = "coincide",
    [HL_SOURCE_FACT_CONDITIONAL_STEP] = "conditional-step",
    [HL_SOURCE_FACT_POINTER_CHASE] = "chase",
    [HL_SOURCE_FACT_INDIRECT] = "indirect",
    [HL_SOURCE_FACT_STRIDED] = "strided",
    [HL_SOURCE_FACT_MAYBE_STRIDED] = "maybe-strided",
    [HL_SOURCE_FACT_MAY_ALIAS] = "alias",
    [HL_SOURCE_FACT_BOUND_MAY_CHANGE] = "bound",
    [HL_SOURCE_FACT_NO_VECTOR_FORM] = "no-vector-form",
    [HL_SOURCE_FACT_PRAGMA_OFF] = "off",
    [HL_SOURCE_FACT_PRAGMA_SIMD] = "simd",
    [HL_SOURCE_FACT_PRAGMA_CHUNK] = "chunk",
};

static void describe_fact(GString *text, const HlSourceFact *fact)
{
    g_string_append_printf(text, "%s %s", KINDS[fact->kind], fact->name);
    if (fact->other)
        g_string_append_printf(text, "|%s", fact->other);
    if (fact->amount)
        g_string_append_printf(text, "|%" G_GINT64_FORMAT, fact->amount);
    g_string_append_printf(text, "%s%s%s%s%s%s", fact->is_store ? " store" : "",
                           fact->is_update ? " update" : "", fact->is_float ? " float" : "",
                           fact->is_integer ? " integer" : "", fact->in_memory ? " memory" : "",
                           fact->is_parameter ? " parameters" : "");
}

/* The counter, - if not counted, ? if not complete, the trips, then each fact. */
static char *describe(HlSource *source, const HlSourceLoop *loop)
{
    g_autoptr(HlSourceFacts) facts = hl_source_facts(source, loop);
    GString *text = g_string_new(facts->counter);
    g_string_append_printf(text, "%s%s", facts->counted ? "" : "-", facts->complete ? "" : "?");
    if (facts->trips)
        g_string_append_printf(text, " x%" G_GINT64_FORMAT, facts->trips);
    for (guint i = 0; i < facts->list->len; i++) {
        g_string_append(text, i ? ", " : ": ");
        describe_fact(text, &g_array_index(facts->list, HlSourceFact, i));
    }
    return g_string_free(text, FALSE);
}

static char *describe_last(const char *file, const char *frame, const char *body)
{
    g_autoptr(GString) text = g_string_new(frame);
    g_string_replace(text, "%s", body, 1);
    g_autoptr(HlSource) source = hl_source_new(file, text->str, text->len);
    const GPtrArray *loops = hl_source_loops(source);
    g_assert_cmpuint(loops->len, >, 0);
    return describe(source, loops->pdata[loops->len - 1]);
}

static void check(const char *file, const char *frame, const Case *cases)
{
    for (; cases->text; cases++) {
        g_autofree char *found = describe_last(file, frame, cases->text);
        if (g_strcmp0(found, cases->facts) != 0) {
            g_printerr("%s\n  expected %s\n  found    %s\n", cases->text, cases->facts, found);
            g_test_fail();
        }
    }
}

static void test_c(void)
{
    check("a.c", C_FRAME, c_cases);
}

static void test_cxx(void)
{
    check("a.cc", CXX_FRAME, cxx_cases);
}

static void test_fortran(void)
{
    check("a.f90", FORTRAN_FRAME, fortran_cases);
}

static void test_huge_body(void)
{
    g_autoptr(GString) body = g_string_new(FOR "{");
    for (int i = 0; i < 3000; i++)
        g_string_append_printf(body, "if (s > t) s = s * s + a[i + %d]; else t = t * s;\n", i);
    g_string_append_c(body, '}');
    g_autofree char *found = describe_last("a.c", C_FRAME, body->str);
    g_assert_true(g_str_has_prefix(found, "-?"));
}

/* With files as arguments, prints the facts of their loops instead. */
static int print_facts(char **paths)
{
    for (; *paths; paths++) {
        g_autoptr(HlSource) source = hl_source_open(*paths, NULL);
        if (!source)
            return 1;
        HL_EACH (const HlSourceLoop, loop, hl_source_loops(source)) {
            g_autofree char *found = describe(source, loop);
            g_print("%s:%u: %s%s\n", *paths, loop->line, loop->has_inner ? "outer " : "", found);
        }
    }
    return 0;
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    if (argc > 1)
        return print_facts(argv + 1);
    g_test_add_func("/traits/c", test_c);
    g_test_add_func("/traits/c++", test_cxx);
    g_test_add_func("/traits/fortran", test_fortran);
    g_test_add_func("/traits/huge-body", test_huge_body);
    return g_test_run();
}
