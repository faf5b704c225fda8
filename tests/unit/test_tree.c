#include "ccff/base/limits.h"
#include "correlate/source/parse/tree.h"

/* `expected` is about the file's last outermost loop. */
typedef struct {
    const char *file, *text, *expected;
} Case;

/* The tree as nested lists; a jump shows the line of the loop that it leaves. */
static const Case shapes[] = {
    {"a.c", "void f() { for (int i = 0; i < n; i++) a[i] += -b->c * (2 + x); }",
     "(loop (= i 0) (< i n) (++ i) (+= ([] a i) (* (- (.c (* b))) (+ 2 x))))"},
    {"a.c",
     "#define N 8\n#define MAX(a, b) ((a) > (b) ? (a) : (b))\n#define CAT(a, b) a##b\n"
     "enum { A = 3, B };\nstatic const int K = N * B;\n"
     "void f() { while (i < K) CAT(x, 1) = MAX(y, MAX(N, sizeof(double))); }",
     "(loop _ (< i 32) _ (= x1 (? (> y (? (> 8 8) 8 8)) y (? (> 8 8) 8 8))))"},
    {"a.c", "#if A\n#define N 1\n#else\n#define N 2\n#endif\nvoid f() { while (i < N); }",
     "(loop _ (< i N) _ _)"},
    {"a.c",
     "#define EACH(i) for (int i = 0; i < n; i++) {\n#define END }\n#define x x\n"
     "#define ONCE(s) do { s; break; } while (0)\nvoid f() { EACH(k) ONCE(x = k); END }",
     "(loop (= k 0) (< k n) (++ k) ({ ({ (= x k) (break _))))"},
    {"a.c",
     "void f() { do {\nfor (;;) { goto in; goto out; break; continue; }\n"
     "in: switch (a) { case 1: break; default: return 2; } } while (b); out:; }",
     "(loop _ b _ ({ (loop _ _ _ ({ (goto@2 _) (goto@1 _) (break@2 _) (continue _))) "
     "(switch a ({ (break _) (return@1 2)))))"},
    {"a.c", "void f() { for (;;) { T *p = (T *)q, r; s = (real)i + (a) - (P){1, .y = 2}.x; } }",
     "(loop _ _ _ ({ (= p (cast q)) (= s (- (+ (cast i) a) (.x (cast (, 1 2)))))))"},
    {"a.cc",
     "void f() { for (auto &v : w) if (a < b && c > (d)) v = std::max<T>(v, static_cast<int>(x)); "
     "else if (e) o.g(float(y)); else throw 1; }",
     "(loop v w _ (if (&& (< a b) (> c d)) (= v (std::max _ v (cast x))) "
     "(if e (g o (cast y)) (throw@1 1))))"},
    {"a.c", "void f() { for (;;) { a b c d; asm(\"\"); x = 1; } }",
     "(loop _ _ _ ({ unknown asm (= x 1)))"},
    {"a.f90",
     "real a(9, 9)\ndo i = 1, n, 2\nif (.not. a(i, j) .lt. -x**2) a(i, :n) = dble(f(i))\n"
     "call o%p(i)%go(k=1)\nprint *, i\nend do\nend",
     "(loop (= i 1) (<= i n) (+= i 2) ({ (if (! (< ([] a i j) (- (** x 2)))) "
     "(loop _ _ _ (= ([] a i (: _ n _)) (cast (f _ i)))) _) (go ([] (.p o) i) 1) print))"},
    {"a.f90",
     "o: do while (c)\ndo\nif (a) then\nexit o\nelse if (b) then\ncycle o\nelse\nexit\nendif\n"
     "select case (k)\ncase (1)\ncycle\ncase default\nstop\nend select\nend do\nend do o\nend",
     "(loop _ c _ ({ (loop _ _ _ ({ (if a ({ (exit@1 _)) (if b ({ (cycle@2 _)) ({ (exit@2 _)))) "
     "(switch k ({ (cycle _) (stop@1 _)))))))"},
    {"a.f90", "real a(9)\nwhere (a > 0)\na = 1\nelsewhere\na = merge(2, 3, m)\nend where\nend",
     "(loop _ _ _ (if (> a 0) ({ (= a 1)) ({ (= a (? m 2 3)))))"},
    {"a.f90", "real a(9)\nif (c) s = sum(a(::2))\nend",
     "(loop _ _ _ (= s (sum _ ([] a (: _ _ 2)))))"},
    {"a.f90", "use other\ndo concurrent (i = 1:n, j = 1:m, i /= j)\nb(i) = b(j)\nend do\nend",
     "(loop (= i 1) (<= i n) (+= i 1) (if (!= i j) ({ (= ([] b i) ([] b j))) _))"},
    {"a.f",
     "      PARAMETER (N = 2**3)\n      DO 10 I = 1, N\n      DO 10 J = 1, 2\n"
     "      IF (X) GO TO 10\n      IF (Y) GOTO 20\n   10 S = S + 1\n   20 END",
     "(loop (= i 1) (<= i 8) (+= i 1) ({ (loop (= j 1) (<= j 2) (+= j 1) "
     "({ (if x (goto _) _) (if y (goto@2 _) _) (= s (+ s 1))))))"},
};

/* The type of each argument of `see`, then the storage of those that are names. */
static const Case types[] = {
    {"a.c",
     "typedef float real; volatile int g; struct B { size_t n; real *d; struct B *next; };\n"
     "void f(int n, double a[n][n], real *__restrict p, struct B *b) { { char n; } static long s;"
     "_Atomic uint8_t t; long double complex z;"
     "for (unsigned i;;) { short k; see(n, a, a[0], p, b->next->n, b->d[0], g, s, t, z, i, k, u); "
     "} }",
     "i4 parameter, f8[2] pointer parameter, f8[1], f4[1] pointer restrict parameter, u8, f4, "
     "i4 volatile global, i8 global, u1 atomic local, c32 local, u4 local, i2 inner, ?0 unknown"},
    {"a.cc",
     "namespace n { template <class T> struct A { int n; T t; };\n"
     "struct S : A<int> { void f(); std::vector<std::vector<float>> v; std::atomic<long> c; }; }\n"
     "void n::S::f() { auto it = v[0].begin(); auto &r = v.at(0); std::unique_ptr<double[]> u;"
     "for (;;) see(n, t, this->v, v.size(), it, *it, r, r.data(), c, u); }",
     "i4 member, i4 member, f4[2] container member, u8, f4[1] pointer local, f4, "
     "f4[1] container reference local, f4[1] pointer, i8 atomic member, f8[1] pointer local"},
    {"a.cc",
     "using Z = std::complex<float>; template <int N> void f(const std::map<int, Z> &m, float x) {"
     "std::list<int> l; g([&](double x) { for (auto &[k, v] : m) "
     "see(k, v, v.real(), x, l.begin(), N, sqrtf(1), 1u + 'a'); }); }",
     "i4 reference local, c8 reference local, f4, f8 parameter, i4[1] pointer linked, i4 constant, "
     "f4, u4"},
    {"a.cc",
     "struct S { int m; }; double x; void f(long y) { { struct S { char m; }; for (;;); } S s; {"
     "for (;;) see(x, y, s.m, ((struct S *)p)->m); float x, y; struct S { short m; }; } }",
     "f8 global, i8 parameter, i4, i4"},
    {"a.cc", "void A::f() { int k = n; for (;;) see(n, this->n); }", "?0 member, ?0 member"},
    {"a.cc",
     "struct V { API INLINE ~V() {} API INLINE size_t size() const; API INLINE void f(size_t n) {"
     "for (size_t i;;) see(i, n, size()); } };",
     "u8 local, u8 parameter, u8"},
    {"a.f90",
     "module m\ninteger, parameter :: dp = kind(1d0)\ntype t\nreal(dp), pointer :: d(:)\nend type\n"
     "integer(8) g\nend module\nreal(8) function f(a, b, c) result(r)\nuse m\nimplicit none\n"
     "real(kind=dp), intent(in) :: a(:, :)\ncomplex(dp), dimension(:), contiguous :: b\ntype(t) c\n"
     "do\ncall see(a, a(1, :), b, c%d, c%d(1), g, r, real(g, dp), u)\nend do\nend",
     "f8[2] strided parameter, f8[1] strided, c16[1] parameter, f8[1] pointer strided, f8, "
     "i8 global, f8 local, f8, ?0 unknown"},
    {"a.f90",
     "program p\nreal, allocatable :: h(:)\ncontains\nsubroutine s\ndo\nblock\ninteger k\n"
     "call see(h, k)\nend block\nend do\nend subroutine\nend",
     "f4[1] global, i4 inner"},
    {"a.f",
     "      SUBROUTINE S(A, N)\n      IMPLICIT REAL*8 (A-H, O-Z)\n      DIMENSION A(N, *)\n"
     "      COMMON /C/ W(9), K\n      DO 1 I = 1, N\n    1 CALL SEE(A, N, W, K, X, I)\n      END",
     "f8[2] parameter, i4 parameter, f8[1] global, i4 global, f8 local, i4 local"},
};

static void print_shape(const HlNode *node, GString *out)
{
    static const char *const names[HL_NODE_OPAQUE + 1] = {
        [HL_NODE_UNKNOWN] = "unknown", [HL_NODE_INDEX] = "[]",      [HL_NODE_SECTION] = ":",
        [HL_NODE_CAST] = "cast",       [HL_NODE_CHOICE] = "?",      [HL_NODE_EMPTY] = "_",
        [HL_NODE_BLOCK] = "{",         [HL_NODE_IF] = "if",         [HL_NODE_DEREF] = "*",
        [HL_NODE_LOOP] = "loop",       [HL_NODE_SWITCH] = "switch",
    };
    g_string_append_printf(out, "%s%s", node->count ? "(" : "",
                           node->kind == HL_NODE_MEMBER ? "." : "");
    if (node->kind == HL_NODE_NUMBER)
        g_string_append_printf(out, "%" G_GINT64_FORMAT, node->value);
    else
        g_string_append(out, names[node->kind] ?: node->text);
    if (node->kind == HL_NODE_LEAVE && node->loop)
        g_string_append_printf(out, "@%u", node->loop->line);
    for (uint32_t i = 0; i < node->count; i++)
        print_shape(node->children[i], g_string_append_c(out, ' '));
    g_string_append(out, node->count ? ")" : "");
}

static void print_type(const HlNode *node, GString *out)
{
    static const char *const storages[] = {"unknown", "inner",  "local",   "parameter",
                                           "member",  "global", "constant"};
    HlType type = node->type;
    const struct {
        bool is_set;
        const char *word;
    } flags[] = {{type.is_pointer, " pointer"},   {type.is_container, " container"},
                 {type.is_linked, " linked"},     {type.is_reference, " reference"},
                 {type.is_restrict, " restrict"}, {type.is_volatile, " volatile"},
                 {type.is_atomic, " atomic"},     {type.maybe_strided, " strided"}};
    g_string_append_printf(out, "%c%d", type.is_unsigned ? 'u' : "?ifcr"[type.base], type.size);
    if (type.rank)
        g_string_append_printf(out, "[%d]", type.rank);
    for (size_t i = 0; i < G_N_ELEMENTS(flags); i++)
        g_string_append(out, flags[i].is_set ? flags[i].word : "");
    if (node->variable)
        g_string_append_printf(out, " %s", storages[node->variable->storage]);
}

static void print_types(const HlNode *node, GString *out)
{
    bool is_probe = g_strcmp0(node->text, "see") == 0;
    for (uint32_t i = is_probe; i < node->count; i++)
        (is_probe ? print_type : print_types)(node->children[i],
                                              g_string_append(out, is_probe && i > 1 ? ", " : ""));
}

static void check(const Case *example, void print(const HlNode *, GString *))
{
    g_autoptr(HlSource) source = hl_source_new(example->file, example->text, strlen(example->text));
    const HlSourceLoop *last = NULL;
    HL_EACH (HlSourceLoop, loop, hl_source_loops(source))
        last = loop->parent ? last : loop;
    g_assert_nonnull(last);
    const HlTree *tree = hl_tree_of(source, last);
    g_autoptr(GString) out = g_string_new(NULL);
    print(hl_tree_root(tree), out);
    g_assert_cmpstr(out->str, ==, example->expected);
}

static void test_shapes(void)
{
    for (size_t i = 0; i < G_N_ELEMENTS(shapes); i++)
        check(&shapes[i], print_shape);
}

static void test_types(void)
{
    for (size_t i = 0; i < G_N_ELEMENTS(types); i++)
        check(&types[i], print_types);
}

/* What those who walk a tree rely on. */
static void check_node(const HlNode *node, uint32_t tokens, int depth)
{
    static const uint32_t children[HL_NODE_OPAQUE + 1] = {
        [HL_NODE_SECTION] = 3, [HL_NODE_MEMBER] = 1, [HL_NODE_DEREF] = 1,  [HL_NODE_ADDRESS] = 1,
        [HL_NODE_UNARY] = 1,   [HL_NODE_BINARY] = 2, [HL_NODE_ASSIGN] = 2, [HL_NODE_STEP] = 1,
        [HL_NODE_CAST] = 1,    [HL_NODE_CHOICE] = 3, [HL_NODE_IF] = 3,     [HL_NODE_SWITCH] = 2,
        [HL_NODE_LOOP] = 4,    [HL_NODE_LEAVE] = 1,
    };
    g_assert_cmpint(depth, <=, HL_MAX_NESTING);
    g_assert_cmpuint(node->tokens.begin, <=, node->tokens.end);
    g_assert_cmpuint(node->tokens.end, <=, tokens);
    if (node->kind == HL_NODE_INDEX || node->kind == HL_NODE_CALL)
        g_assert_cmpuint(node->count, >=, node->kind == HL_NODE_INDEX ? 2 : 1);
    else if (node->kind != HL_NODE_BLOCK)
        g_assert_cmpuint(node->count, ==, children[node->kind]);
    g_assert_true(node->kind != HL_NODE_NAME || node->variable);
    g_assert_true(node->kind != HL_NODE_LOOP || node->loop);
    for (uint32_t i = 0; i < node->count; i++)
        check_node(node->children[i], tokens, depth + 1);
}

static void check_every_loop(const char *file, const GString *text)
{
    g_autoptr(HlSource) source = hl_source_new(file, text->str, text->len);
    HL_EACH (HlSourceLoop, loop, hl_source_loops(source)) {
        const HlTree *tree = hl_tree_of(source, loop);
        g_assert_cmpint(hl_tree_root(tree)->kind, ==, HL_NODE_LOOP);
        check_node(hl_tree_root(tree), hl_source_syntax(source)->tokens->len, 0);
    }
}

static void test_mutations(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int round = 0; round < (g_test_thorough() ? 200000 : 5000); round++) {
        const Case *example = round % 2 ? &shapes[(size_t)round / 2 % G_N_ELEMENTS(shapes)]
                                        : &types[(size_t)round / 2 % G_N_ELEMENTS(types)];
        g_autoptr(GString) text = g_string_new(example->text);
        for (int edits = g_rand_int_range(random, 1, 6); edits && text->len > 16; edits--) {
            int at = g_rand_int_range(random, 0, (int)text->len - 12);
            int from = g_rand_int_range(random, 0, (int)strlen(example->text) - 12);
            int length = g_rand_int_range(random, 1, 12);
            if (g_rand_boolean(random))
                g_string_erase(text, at, length);
            else
                g_string_insert_len(text, at, example->text + from, length);
        }
        check_every_loop(example->file, text);
    }
}

static void test_extremes(void)
{
    static const struct {
        const char *file, *before, *repeated, *after;
    } extremes[] = {
        {"a.c", "void f() { for (;;) x = ", "a + ", "1; }"},
        {"a.c", "void f() { for (;;) x = ", "- (int)", "1; }"},
        {"a.c", "void f() { for (;;) ", "a = ", "1; }"},
        {"a.c", "void f() { for (;;) ", "if (a) b; else ", "c; }"},
        {"a.cc", "void f() { for (;;) ", "vector<", "int x; }"},
        {"a.cc", "", "struct a : ", "{}; void f() { for (;;); }"},
        {"a.c", "#define A(x) x x x x x x x x\n#define B(x) A(A(A(A(x))))\nvoid f() { for (;;) {",
         "B(B(B(a;)))", "} }"},
        {"a.f90", "do\nx = ", "a ** ", "1\nend do\nend"},
        {"a.f90", "do\n", "if (a) then\n", "end do\nend"},
        {"a.f90", "do\n", "block\ninteger k\n", "end do\nend"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(extremes); i++) {
        g_autoptr(GString) text = g_string_new(extremes[i].before);
        for (int count = 0; count < 3000; count++)
            g_string_append(text, extremes[i].repeated);
        check_every_loop(extremes[i].file, g_string_append(text, extremes[i].after));
    }
}

static void test_long_function(void)
{
    g_autoptr(GString) text = g_string_new("void f(float *a) {\n");
    for (int i = 0; i < 5000; i++)
        g_string_append_printf(text, "short i%d; for (i%d = 0;;) a[0] += 1;\n", i, i);
    g_string_append_c(text, '}');
    g_autoptr(HlSource) source = hl_source_new("a.c", text->str, text->len);
    g_assert_cmpuint(hl_source_loops(source)->len, ==, 5000);
    HL_EACH (const HlSourceLoop, loop, hl_source_loops(source)) {
        const HlTree *tree = hl_tree_of(source, loop);
        g_assert_cmpuint(hl_child(hl_child(hl_tree_root(tree), 0), 0)->type.size, ==, 2);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_set_nonfatal_assertions();
    g_test_add_func("/tree/shapes", test_shapes);
    g_test_add_func("/tree/types", test_types);
    g_test_add_func("/tree/mutations", test_mutations);
    g_test_add_func("/tree/extremes", test_extremes);
    g_test_add_func("/tree/long-function", test_long_function);
    return g_test_run();
}
