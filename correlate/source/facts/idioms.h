/* Code that relies on a rule of the language which a compiler flag can relax. */
#pragma once

#include "correlate/source/scan/source.h"

typedef enum {
    HL_IDIOM_ERROR_TERM, /* (a + b) - a, as in a compensated sum or in rounding to an integer */
    HL_IDIOM_NOT_FINITE, /* a NaN or an infinity, or a test for one */
    HL_IDIOM_SIGNED_ZERO,
    HL_IDIOM_SUBNORMAL,
    HL_IDIOM_LARGE_COMPLEX,
    HL_IDIOM_ERRNO_AFTER_MATH,
    HL_IDIOM_ERRNO_AFTER_ALLOCATION,
    HL_IDIOM_EXCEPTION_FLAGS, /* traps on floating-point exceptions, or tests them */
    HL_IDIOM_SIMD_DIRECTIVE,
    HL_IDIOM_OPENMP,   /* any other directive of OpenMP */
    HL_IDIOM_TYPE_PUN, /* a union, or a type that is may_alias */
    HL_IDIOM_FLOATING_POINT,
    HL_IDIOM_COUNT,
} HlIdiom;

/* The first line of a file that has the idiom, or 0. */
uint32_t hl_source_idiom(HlSource *source, HlIdiom idiom);

/* A bit for each that a function's own text has. */
unsigned hl_function_idioms(HlSource *source, const HlSourceFunction *function);

/* "the test for NaN or infinity" */
const char *hl_idiom_name(HlIdiom idiom);
