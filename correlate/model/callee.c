#include "correlate/model/callee.h"

#include "ccff/base/pattern.h"

#define MATH(names)                                                          \
    {                                                                        \
        .source = "^(?:std::|__builtin_|__)?(?:" names ")[fl]?(?:_finite)?$" \
    }

HlCalleeKind hl_callee_kind(const char *name)
{
    static struct {
        HlPattern pattern;
        HlCalleeKind kind;
    } kinds[] = {
        {MATH("sqrt"), HL_CALLEE_ROOT},
        {MATH("a?(?:sin|cos|tan)h?|atan2|exp(?:2|10|m1)?|log(?:2|10|1p)?|pow|hypot|cbrt|erfc?"),
         HL_CALLEE_VECTOR_MATH},
        {MATH("sincos|fmod|remainder|[lt]gamma|ldexp|scalbn|logb|ll?r(?:int|ound)|[jy][01n]|fdim"),
         HL_CALLEE_SCALAR_MATH},
        {MATH("floor|ceil|trunc|round|rint|nearbyint|fma"), HL_CALLEE_ROUNDING},
        {MATH("fmin|fmax"), HL_CALLEE_MIN_MAX},
        {{.source = "^__(?:mul|div)[sdx]c3$"}, HL_CALLEE_COMPLEX},
        {{.source = "^__(?:u?(?:div|mod|divmod)ti[34]|\\w+[th]f[23]|popcount[sd]i2)$"},
         HL_CALLEE_WIDE_ARITHMETIC},
        {{.source = "^(?:pthread_(?:mutex|spin|rwlock)_|GOMP_(?:atomic|critical)_|__atomic_|"
                    "__kmpc_(?:end_)?(?:critical|atomic)|omp_(?:un)?set_lock)"},
         HL_CALLEE_LOCK},
        {{.source = "^(?:(?:__)?v?f?printf(?:_chk)?|f?puts|f?putc(?:har)?|fwrite)$|"
                    "^_gfortran_(?:st|transfer)_|^std::(?:basic_)?ostream|^std::__ostream_insert"},
         HL_CALLEE_OUTPUT},
        {{.source = "^(?:(?:m|c|re)alloc|free)$|^operator (?:new|delete)|::_M_realloc_"},
         HL_CALLEE_ALLOCATION},
        {{.source = "^(?:rand(?:om|_r)?|[dlm]rand48)$|^_gfortran_a?random_"}, HL_CALLEE_RANDOM},
    };
    for (size_t i = 0; name && i < G_N_ELEMENTS(kinds); i++)
        if (hl_match_string(&kinds[i].pattern, name, NULL))
            return kinds[i].kind;
    return HL_CALLEE_OTHER;
}
