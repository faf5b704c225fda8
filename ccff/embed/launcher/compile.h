/* One run of the user's command that also yields the compiler's remarks. */
#pragma once

#include "ccff/embed/launcher/compilers.h"
#include "ccff/read/remark.h"

typedef struct {
    const char *const *argv; /* as given, with its response files */
    const HlCommandLine *line;
    const HlFamily *family;
    HlRoute route;
    bool parallel;      /* several compilers print at once, as in GCC's LTO */
    HlRemarks *remarks; /* takes them, noise and all; NULL asks for none */
    GError *lost;       /* why there are none, though the command ran */
} HlCompile;

/* Returns the wait status. `error` is set if the command could not be started. */
int hl_compile(HlCompile *compile, GError **error);
