/* Git's binary patch: a change to any bytes, in ASCII. */
#pragma once

#include "ccff/base/base.h"

void hl_git_delta_append(GString *out, const char *name, const char *old, const char *new);
