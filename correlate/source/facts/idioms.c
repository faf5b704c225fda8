#include "correlate/source/facts/idioms.h"

#include <float.h>
#include <math.h>

#include "correlate/model/callee.h"
#include "correlate/source/parse/c.h"

enum {
    NEARBY = 60,      /* tokens between the two halves of an error term */
    LOOKBACK = 20000, /* tokens in which a declaration is looked for */
};

static const struct {
    const char *name, *words;
} IDIOMS[HL_IDIOM_COUNT] = {
    [HL_IDIOM_ERROR_TERM] = {"the compensated sum or rounding idiom", NULL},
    [HL_IDIOM_NOT_FINITE] =
        {"the use of NaN or infinity",
         " isnan isnanf isinf isinff isfinite finite fpclassify isunordered nan nanf "
         "NAN INFINITY HUGE_VAL HUGE_VALF HUGE_VALL infinity quiet_NaN signaling_NaN "
         "__builtin_isnan __builtin_isinf __builtin_isfinite __builtin_nan "
         "__builtin_inf ieee_is_nan ieee_is_finite ieee_value ieee_class "},
    [HL_IDIOM_SIGNED_ZERO] = {"the test of a zero's sign",
                              " signbit __builtin_signbit ieee_is_negative "},
    [HL_IDIOM_SUBNORMAL] = {"the subnormal number",
                            " denorm_min FLT_TRUE_MIN DBL_TRUE_MIN FP_SUBNORMAL "},
    [HL_IDIOM_LARGE_COMPLEX] = {"the complex number whose square overflows", NULL},
    [HL_IDIOM_ERRNO_AFTER_MATH] = {"the test of errno after a math call", NULL},
    [HL_IDIOM_ERRNO_AFTER_ALLOCATION] = {"the test of errno after an allocation", NULL},
    [HL_IDIOM_EXCEPTION_FLAGS] =
        {"the use of floating-point exceptions",
         " fetestexcept feenableexcept fegetexceptflag _MM_SET_EXCEPTION_MASK "
         "_MM_GET_EXCEPTION_STATE ieee_get_flag ieee_set_halting_mode "},
    [HL_IDIOM_SIMD_DIRECTIVE] = {"the simd directive", NULL},
    [HL_IDIOM_OPENMP] = {"the OpenMP directive", NULL},
    [HL_IDIOM_TYPE_PUN] = {"the union", " union may_alias __may_alias__ "},
    [HL_IDIOM_FLOATING_POINT] = {"floating point", " float double real complex doubleprecision "},
};

typedef struct {
    HlSource *source;
    const GArray *tokens;
    bool fortran;
    uint32_t *lines;
} Finder;

static void note(const Finder *f, HlIdiom idiom, uint32_t at)
{
    if (!f->lines[idiom])
        f->lines[idiom] = hl_token(f->tokens, at)->line;
}

static bool ends_statement(const Finder *f, uint32_t at)
{
    return hl_token(f->tokens, at)->kind == HL_TOKEN_END ||
           hl_token_among(f->tokens, at, " ; { } ");
}

static bool joins_factors(const Finder *f, uint32_t at)
{
    return hl_token_among(f->tokens, at, " * / % ** . -> :: ");
}

static bool is_operand(const Finder *f, uint32_t at)
{
    const HlTokenKind kind = hl_token(f->tokens, at)->kind;
    return (kind == HL_TOKEN_WORD || kind == HL_TOKEN_NUMBER) &&
           !hl_token_among(f->tokens, at, " return else ");
}

/* The product, or the single operand, that starts at a token. */
static HlTokenRange term_from(const Finder *f, uint32_t at)
{
    uint32_t end = at;
    while (end < at + NEARBY &&
           (joins_factors(f, end) || is_operand(f, end) || hl_token_among(f->tokens, end, " ( [ ")))
        end = hl_token_skip(f->tokens, end);
    return (HlTokenRange){at, end};
}

/* The one that ends before a token, without a type or a condition that comes before it. */
static HlTokenRange term_before(const Finder *f, uint32_t at)
{
    uint32_t begin = at;
    while (begin + NEARBY > at &&
           (joins_factors(f, begin - 1) ||
            ((is_operand(f, begin - 1) || hl_token_among(f->tokens, begin - 1, " ) ] ")) &&
             !is_operand(f, begin))))
        begin = MIN(begin - 1, hl_token(f->tokens, begin - 1)->match);
    return (HlTokenRange){begin, at};
}

static bool are_alike(const Finder *f, HlTokenRange a, HlTokenRange b)
{
    for (HlTokenRange *each = &a; each; each = each == &a ? &b : NULL) {
        if (hl_token_is(f->tokens, each->begin, "(") &&
            hl_token_skip(f->tokens, each->begin) == each->end)
            *each = hl_token_inside(f->tokens, each->begin);
        each->begin += hl_token_is(f->tokens, each->begin, "this") ? 2 : 0;
    }
    bool same = a.end > a.begin && a.end - a.begin == b.end - b.begin;
    for (uint32_t i = 0; same && i < a.end - a.begin; i++)
        same = hl_token_is(f->tokens, a.begin + i, hl_token(f->tokens, b.begin + i)->text);
    return same;
}

static bool is_real_number(const HlToken *token)
{
    const bool is_hex = g_ascii_strncasecmp(token->text, "0x", 2) == 0;
    return token->kind == HL_TOKEN_NUMBER && strpbrk(token->text, is_hex ? ".pP" : ".eEdD");
}

static bool names_integer_type(const Finder *f, uint32_t at)
{
    HlType type = {0};
    return hl_token_among(f->tokens, at, " int long short char unsigned signed bool integer ") ||
           (hl_c_library_type(hl_token(f->tokens, at)->text, &type) &&
            type.base == HL_BASE_INTEGER);
}

/* Whether an operand is seen to be an integer or a pointer, whose arithmetic is exact. */
static bool is_exact(const Finder *f, HlTokenRange operand)
{
    const HlToken *last = hl_token(f->tokens, operand.end - 1);
    const bool is_whole =
        last->kind != HL_TOKEN_CLOSE && !hl_token_is(f->tokens, operand.end - 2, "*");
    if (last->kind == HL_TOKEN_NUMBER)
        return false;
    const char *name =
        (last->kind != HL_TOKEN_CLOSE ? last : hl_token(f->tokens, last->match - 1))->text;
    if (hl_token_find(f->tokens, (HlTokenRange){operand.begin + 1, operand.end}, "*") < operand.end)
        return false;
    for (uint32_t at = operand.begin; at-- > operand.begin - MIN(operand.begin, LOOKBACK);) {
        if (!hl_token_is(f->tokens, at, name))
            continue;
        const bool is_pointer = hl_token_is(f->tokens, at - 1, "*");
        uint32_t type = at - 1 - is_pointer;
        if (hl_token_among(f->tokens, type, " , :: "))
            for (type = at; !ends_statement(f, type - 1) &&
                            (f->fortran || !hl_token_is(f->tokens, type - 1, "("));)
                type = MIN(type - 1, hl_token(f->tokens, type - 1)->match);
        type += hl_token_among(f->tokens, type, " const static register ");
        if (names_integer_type(f, type))
            return true;
        if (hl_token_among(f->tokens, type, IDIOMS[HL_IDIOM_FLOATING_POINT].words))
            return is_pointer && is_whole;
    }
    return f->fortran && *name >= 'i' && *name <= 'n';
}

/* Whether `x - y` or `y - x` follows, before `x` is set anew. */
static bool difference_follows(const Finder *f, uint32_t from, HlTokenRange x, HlTokenRange y)
{
    for (uint32_t at = from; at < from + NEARBY && !hl_token_is(f->tokens, at, "else"); at++) {
        if (!hl_token_among(f->tokens, at, " = - -= "))
            continue;
        const HlTokenRange left = term_before(f, at), right = term_from(f, at + 1);
        const bool is_x = are_alike(f, left, x);
        if (hl_token_is(f->tokens, at, "=") && is_x && !are_alike(f, right, x))
            return false;
        /* In a + b - x, it is not b that x is taken from. */
        if (!hl_token_is(f->tokens, at, "=") && !hl_token_is(f->tokens, left.begin - 1, "+") &&
            (is_x ? are_alike(f, right, y) : are_alike(f, left, y) && are_alike(f, right, x)))
            return true;
    }
    return false;
}

/* a + t * (b - a) */
static bool interpolates(const Finder *f, HlTokenRange a, HlTokenRange b)
{
    return hl_token_is(f->tokens, b.end - 1, ")") && are_alike(f, term_before(f, b.end - 1), a) &&
           hl_token_find(f->tokens, b, "*") < b.end;
}

/* At an operator: a sum from which one of its terms is taken again, at once or through a variable.
 */
static bool starts_error_term(const Finder *f, uint32_t at)
{
    const HlTokenRange a = term_before(f, at), b = term_from(f, at + 1);
    const bool adds = !hl_token_is(f->tokens, at, "-");
    const uint32_t next = b.end + hl_token_is(f->tokens, b.end, ")");
    const HlTokenRange c = term_from(f, next + 1);
    bool cancels = (hl_token_is(f->tokens, next, adds ? "-" : "+") && are_alike(f, c, b)) ||
                   (hl_token_is(f->tokens, next, "-") && are_alike(f, c, a));
    /* t * (b - a) + a interpolates. */
    if (next > b.end && joins_factors(f, hl_token(f->tokens, b.end)->match - 1))
        cancels = false;
    if (!adds && hl_token_is(f->tokens, a.begin - 1, "(") &&
        hl_token_is(f->tokens, a.begin - 2, "-") && !joins_factors(f, next))
        cancels |= are_alike(f, term_before(f, a.begin - 2), a); /* c - (c - x) */
    if (hl_token_is(f->tokens, at, "+=")) {
        cancels = ends_statement(f, b.end) && are_alike(f, c, a) &&
                  hl_token_is(f->tokens, c.end, "-=") && are_alike(f, term_from(f, c.end + 1), b);
    } else if (adds && hl_token_is(f->tokens, a.begin - 1, "=") &&
               !hl_token_among(f->tokens, b.end, " + - ") && !interpolates(f, a, b)) {
        const HlTokenRange sum = term_before(f, a.begin - 1);
        cancels |= difference_follows(f, b.end, sum, a) || difference_follows(f, b.end, sum, b);
    }
    const bool is_step =
        b.end == b.begin + 1 && hl_token(f->tokens, b.begin)->kind == HL_TOKEN_NUMBER &&
        fabs(g_ascii_strtod(hl_token(f->tokens, b.begin)->text, NULL)) < 1 / FLT_EPSILON;
    return cancels && a.end > a.begin && !is_step && !is_exact(f, a) && !is_exact(f, b);
}

static void read_operator(const Finder *f, uint32_t at)
{
    if (!f->lines[HL_IDIOM_ERROR_TERM] && hl_token_among(f->tokens, at, " + - += ") &&
        starts_error_term(f, at))
        note(f, HL_IDIOM_ERROR_TERM, at);
    if (!hl_token_among(f->tokens, at, f->fortran ? " == /= .ne. .eq. " : " != == "))
        return;
    const HlTokenRange a = term_before(f, at), b = term_from(f, at + 1);
    if (are_alike(f, a, b) && !hl_token_among(f->tokens, a.begin - 1, " + - ") &&
        !hl_token_among(f->tokens, b.end, " + - "))
        note(f, HL_IDIOM_NOT_FINITE, at);
}

static void read_number(const Finder *f, uint32_t at)
{
    const HlToken *token = hl_token(f->tokens, at);
    if (!is_real_number(token))
        return;
    note(f, HL_IDIOM_FLOATING_POINT, at);
    g_autofree char *text = g_strdelimit(g_strdup(token->text), f->fortran ? "dD" : "", 'e');
    char *suffix;
    const double value = g_ascii_strtod(text, &suffix);
    if (value > 0 && value < (g_ascii_tolower(*suffix) == 'f' ? FLT_MIN : DBL_MIN))
        note(f, HL_IDIOM_SUBNORMAL, at);
    const bool is_imaginary = strpbrk(suffix, "ij") || (hl_token_is(f->tokens, at + 1, "*") &&
                                                        hl_token_is(f->tokens, at + 2, "I"));
    if (is_imaginary && !f->fortran && value > sqrt(strpbrk(suffix, "fF") ? FLT_MAX : DBL_MAX))
        note(f, HL_IDIOM_LARGE_COMPLEX, at);
}

/* Notes the calls among the tokens that may set the errno which `reader` reads. */
static void note_errno_setters(const Finder *f, HlTokenRange range, uint32_t reader,
                               bool follows_calls)
{
    for (uint32_t at = range.begin; at < range.end; at++) {
        const char *name = hl_token(f->tokens, at)->text;
        if (hl_token(f->tokens, at)->kind != HL_TOKEN_WORD ||
            !hl_token_is(f->tokens, at + 1, "(") || g_str_equal(name, "free"))
            continue;
        if (hl_callee_sets_errno(hl_callee_kind(name)))
            note(f, HL_IDIOM_ERRNO_AFTER_MATH, reader);
        else if (hl_callee_kind(name) == HL_CALLEE_ALLOCATION)
            note(f, HL_IDIOM_ERRNO_AFTER_ALLOCATION, reader);
        HL_EACH (const HlSourceFunction, callee, hl_source_functions(f->source))
            if (follows_calls && g_str_equal(callee->name, name))
                note_errno_setters(f, hl_function_syntax(callee)->body, reader, false);
    }
}

static void read_errno(const Finder *f, uint32_t at)
{
    const HlSourceFunction *function =
        hl_source_function_at(f->source, hl_token(f->tokens, at)->line);
    if (function && f->tokens == hl_source_syntax(f->source)->tokens)
        note_errno_setters(
            f,
            (HlTokenRange){MAX(at - MIN(at, NEARBY), hl_function_syntax(function)->body.begin), at},
            at, true);
}

static void read_word(const Finder *f, uint32_t at)
{
    for (HlIdiom idiom = 0; idiom < HL_IDIOM_COUNT; idiom++)
        if (IDIOMS[idiom].words && !f->lines[idiom] &&
            hl_token_among(f->tokens, at, IDIOMS[idiom].words))
            note(f, idiom, at);
    if (hl_token_is(f->tokens, at, "errno") && !hl_token_is(f->tokens, at + 1, "="))
        read_errno(f, at);
}

static void read_tokens(const Finder *f, HlTokenRange range)
{
    for (uint32_t at = range.begin; at < range.end; at++)
        if (hl_token(f->tokens, at)->kind == HL_TOKEN_WORD)
            read_word(f, at);
        else if (hl_token(f->tokens, at)->kind == HL_TOKEN_OPERATOR)
            read_operator(f, at);
        else
            read_number(f, at);
}

static uint32_t *find_idioms(HlSource *source)
{
    const HlSyntax *syntax = hl_source_syntax(source);
    uint32_t *lines = g_new0(uint32_t, HL_IDIOM_COUNT);
    const GArray *const lists[] = {syntax->tokens, syntax->macro_tokens};
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++) {
        const Finder f = {source, lists[i], hl_source_language(source) == HL_LANGUAGE_FORTRAN,
                          lines};
        read_tokens(&f, (HlTokenRange){0, f.tokens->len});
    }
    for (guint i = syntax->pragmas->len; i-- > 0;) {
        const HlPragma *pragma = &g_array_index(syntax->pragmas, HlPragma, i);
        if (g_str_has_prefix(pragma->text, "omp"))
            lines[strstr(pragma->text, "simd") ? HL_IDIOM_SIMD_DIRECTIVE : HL_IDIOM_OPENMP] =
                pragma->line;
    }
    return lines;
}

uint32_t hl_source_idiom(HlSource *source, HlIdiom idiom)
{
    HlScan *scan = hl_source_scanned(source);
    if (g_once_init_enter(&scan->idioms))
        g_once_init_leave(&scan->idioms, find_idioms(source));
    return scan->idioms[idiom];
}

unsigned hl_function_idioms(HlSource *source, const HlSourceFunction *function)
{
    uint32_t lines[HL_IDIOM_COUNT] = {0};
    const Finder f = {source, hl_source_syntax(source)->tokens,
                      hl_source_language(source) == HL_LANGUAGE_FORTRAN, lines};
    read_tokens(&f, hl_function_syntax(function)->whole);
    unsigned found = 0;
    for (HlIdiom idiom = 0; idiom < HL_IDIOM_COUNT; idiom++)
        found |= (unsigned)(lines[idiom] != 0) << idiom;
    return found;
}

const char *hl_idiom_name(HlIdiom idiom)
{
    return IDIOMS[idiom].name;
}
