#include "correlate/source/dependence/polynomial.h"

static const HlPolynomial unknown;

static void add_term(HlPolynomial *sum, int64_t factor, const HlAtom atoms[HL_MAX_DEGREE])
{
    HlMonomial term = {0};
    for (unsigned i = 0; i < HL_MAX_DEGREE; i++) {
        unsigned at = i;
        for (; at && term.atoms[at - 1] < atoms[i]; at--)
            term.atoms[at] = term.atoms[at - 1];
        term.atoms[at] = atoms[i];
    }
    unsigned at = 0;
    while (at < sum->count && memcmp(sum->terms[at].atoms, term.atoms, sizeof term.atoms) != 0)
        at++;
    if (!sum->is_known || at == HL_MAX_MONOMIALS ||
        __builtin_add_overflow(at < sum->count ? sum->terms[at].factor : 0, factor, &term.factor) ||
        term.factor == INT32_MIN) {
        *sum = unknown;
        return;
    }
    if (at == sum->count)
        sum->count++;
    sum->terms[at] = term;
    if (!term.factor)
        sum->terms[at] = sum->terms[--sum->count];
}

HlPolynomial hl_polynomial_number(int64_t number)
{
    return hl_polynomial_offset((HlPolynomial){.is_known = true}, number);
}

HlPolynomial hl_polynomial_atom(HlAtom atom)
{
    return atom ? (HlPolynomial){true, 1, {{1, {atom}}}} : unknown;
}

HlPolynomial hl_polynomial_add(HlPolynomial a, int64_t factor, HlPolynomial b)
{
    if (!b.is_known || factor != (int32_t)factor)
        return unknown;
    for (unsigned i = 0; i < b.count; i++)
        add_term(&a, factor * b.terms[i].factor, b.terms[i].atoms);
    return a;
}

HlPolynomial hl_polynomial_offset(HlPolynomial a, int64_t number)
{
    add_term(&a, number, (HlAtom[HL_MAX_DEGREE]){0});
    return a;
}

static size_t degree(const HlMonomial *term)
{
    return strnlen((const char *)term->atoms, HL_MAX_DEGREE);
}

HlPolynomial hl_polynomial_multiply(HlPolynomial a, HlPolynomial b)
{
    HlPolynomial product = {.is_known = a.is_known && b.is_known};
    for (const HlMonomial *x = a.terms; x < a.terms + a.count; x++)
        for (const HlMonomial *y = b.terms; y < b.terms + b.count; y++) {
            if (degree(x) + degree(y) > HL_MAX_DEGREE)
                return unknown;
            HlMonomial both = *x;
            memcpy(both.atoms + degree(x), y->atoms, degree(y));
            add_term(&product, (int64_t)x->factor * y->factor, both.atoms);
        }
    return product;
}

HlPolynomial hl_polynomial_coefficient(HlPolynomial a, HlAtom atom)
{
    HlPolynomial part = {.is_known = a.is_known};
    for (HlMonomial *term = a.terms; term < a.terms + a.count; term++) {
        HlAtom *found = memchr(term->atoms, atom, HL_MAX_DEGREE);
        if (found) {
            *found = 0;
            add_term(&part, term->factor, term->atoms);
        }
    }
    return part;
}

HlPolynomial hl_polynomial_second(HlPolynomial a)
{
    HlPolynomial renamed = {.is_known = a.is_known};
    for (HlMonomial *term = a.terms; term < a.terms + a.count; term++) {
        for (unsigned i = 0; i < HL_MAX_DEGREE; i++)
            if (term->atoms[i] && term->atoms[i] <= HL_MAX_NEST_DEPTH)
                term->atoms[i] += HL_MAX_NEST_DEPTH;
        add_term(&renamed, term->factor, term->atoms);
    }
    return renamed;
}

bool hl_polynomial_is_number(HlPolynomial a, int64_t *number)
{
    *number = a.count ? a.terms[0].factor : 0;
    return a.is_known && !hl_polynomial_has(a, 1, HL_ATOM_COUNT);
}

bool hl_polynomial_is_zero(HlPolynomial a)
{
    return a.is_known && !a.count;
}

bool hl_polynomial_is_affine(HlPolynomial a)
{
    for (unsigned i = 0; i < a.count; i++)
        if (a.terms[i].atoms[1])
            return false;
    return a.is_known;
}

bool hl_polynomial_has(HlPolynomial a, HlAtom first, HlAtom last)
{
    for (unsigned i = 0; i < a.count; i++)
        for (unsigned k = 0; k < HL_MAX_DEGREE; k++)
            if (a.terms[i].atoms[k] >= first && a.terms[i].atoms[k] <= last)
                return true;
    return false;
}
