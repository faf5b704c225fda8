/* How to give one file more flags, in the terms of the build system that compiles it. */
#pragma once

#include "correlate/trial/recipe.h"

/* `flags` have blanks between them. Interned. */
const char *hl_build_system_advice(const HlRecipe *unit, const char *flags);
