#include "correlate/model/callee.h"

#include "ccff/base/pattern.h"

#define MATH(names)                                                          \
    {                                                                        \
        .source = "^(?:std::|__builtin_|__)?(?:" names ")[fl]?(?:_finite)?$" \
    }
#define REAL_MATH .is_math = true, .returns_real = true

HlCallee hl_callee(const char *name)
{
    static struct {
        HlPattern pattern;
        HlCallee callee;
    } known[] = {
        {MATH("sqrt"), {HL_CALLEE_ROOT, REAL_MATH}},
        {MATH("a?(?:sin|cos|tan)h?|atan2|exp(?:2|10|m1)?|log(?:2|10|1p)?|pow|hypot|cbrt|erfc?"),
         {HL_CALLEE_VECTOR_MATH, REAL_MATH}},
        {MATH("fmod|remainder|[lt]gamma|ldexp|scalbn|logb|fdim"),
         {HL_CALLEE_SCALAR_MATH, REAL_MATH}},
        {MATH("sincos|ll?r(?:int|ound)"), {HL_CALLEE_SCALAR_MATH, .is_math = true}},
        /* In source text, these names are as likely the user's own. */
        {MATH("[jy][01n]"), {.kind = HL_CALLEE_SCALAR_MATH}},
        {MATH("floor|ceil|trunc|round|rint|nearbyint|fma"), {HL_CALLEE_ROUNDING, REAL_MATH}},
        {MATH("fmin|fmax"), {HL_CALLEE_MIN_MAX, .returns_real = true}},
        {MATH("fabs|copysign"), {.returns_real = true}},
        {MATH("frexp|modf|c(?:abs|exp|sqrt|pow)"), {.is_math = true}},
        {{.source = "^(?:d(?:sqrt|exp|sin|cos|tan|atan2?)|[ad]log(?:10)?|(?:log_)?gamma|ceiling|a?"
                    "nint|aint)$"},
         {.is_fortran_math = true}},
        {{.source = "^__(?:mul|div)[sdx]c3$"}, {.kind = HL_CALLEE_COMPLEX}},
        {{.source = "^__(?:u?(?:div|mod|divmod)ti[34]|\\w+[th]f[23]|(?:extend|trunc)[th]f[sdx]f2|(?"
                    ":fix(?:uns)?[th]f[sdt]i|float(?:un)?[sdt]i[th]f)|"
                    "popcount[sd]i2)$"},
         {.kind = HL_CALLEE_WIDE_ARITHMETIC}},
        {{.source = "^(?:pthread_(?:mutex|spin|rwlock)_|GOMP_(?:atomic|critical)_|__atomic_|"
                    "__aarch64_(?:cas|swp|ld[a-z]+)\\d|"
                    "__kmpc_(?:end_)?(?:critical|atomic)|omp_(?:un)?set_lock)"},
         {.kind = HL_CALLEE_LOCK}},
        {{.source = "^(?:(?:__)?v?f?printf(?:_chk)?|f?puts|f?putc(?:har)?|fwrite)$|"
                    "^_gfortran_(?:st|transfer)_|^std::(?:basic_)?ostream|^std::__ostream_insert|^"
                    "operator<<$"},
         {.kind = HL_CALLEE_OUTPUT}},
        {{.source = "^(?:(?:m|c|re)alloc|free)$|^operator (?:new|delete)|::_M_(?:realloc_|mutate)"},
         {.kind = HL_CALLEE_ALLOCATION}},
        {{.source = "^(?:rand(?:om|_r)?|[dlm]rand48)$|^_gfortran_a?random_"},
         {.kind = HL_CALLEE_RANDOM}},
    };
    for (size_t i = 0; name && i < G_N_ELEMENTS(known); i++)
        if (hl_match_string(&known[i].pattern, name, NULL))
            return known[i].callee;
    return (HlCallee){0};
}
