/* How a unit was compiled, as far as its debug info says. */
#pragma once

#include "correlate/binary/binary.h"

typedef struct {
    const char *compiler; /* "GCC 12.2"; NULL if not known */
    unsigned major;       /* of its version */
    bool has_flags;       /* whether flags were recorded; without them the rest says nothing */
    const char *level;    /* the last of "-O2", "-Os"...; NULL for none */
    const char *march;    /* NULL unless one was given */
    char **flags;         /* ends with NULL */
} HlBuildOptions;

/* `unit` may be NULL. The result lasts as long as the process. */
const HlBuildOptions *hl_build_options(const HlUnit *unit);

/* The last flag that starts with any of `prefixes`, which end with NULL; else NULL. */
const char *hl_build_last_flag(const HlBuildOptions *options, const char *const *prefixes);
#define HL_LAST_FLAG(options, ...) hl_build_last_flag(options, (const char *[]){__VA_ARGS__, NULL})
