/* Comparing function names that are spelled with more or less detail. */
#pragma once

#include "ccff/base/base.h"

/* Without template arguments and parameters. Interned. */
const char *hl_name_plain(const char *name);

/* The same, and without namespaces and classes, which sources, debug info and remarks give
 * unequally. */
const char *hl_name_last(const char *name);

/* Whether `partial` is `name`, perhaps without leading qualifiers, template arguments, parameters,
 * or Fortran's case and trailing underscore. */
bool hl_name_matches(const char *name, const char *partial);

/* Whether either name is a shorter spelling of the other. */
static inline bool hl_names_agree(const char *a, const char *b)
{
    return hl_name_matches(a, b) || hl_name_matches(b, a);
}

/* Whether a function, which may be NULL, is an operator(); and whether it is that of a lambda. */
bool hl_name_is_call_operator(const char *name);
bool hl_name_is_lambda(const char *name);
