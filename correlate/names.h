/* Comparing function names that are spelled with more or less detail. */
#pragma once

#include "ccff/base/base.h"

/* Without template arguments and parameters. Interned. */
const char *hl_name_plain(const char *name);

/* Whether `partial` is `name`, perhaps without leading qualifiers, template arguments, parameters,
 * or Fortran's case and trailing underscore. */
bool hl_name_matches(const char *name, const char *partial);
