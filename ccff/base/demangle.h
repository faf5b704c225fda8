#pragma once

#include "ccff/base/base.h"

/* A symbol as its author would write it: qualified, with template arguments, without parameters or
 * clone suffixes such as ".isra.0"; a Fortran module procedure without its module. Interned. */
const char *hl_demangle(const char *symbol);
