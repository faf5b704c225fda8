/* How a unit was compiled, as far as its debug info and its feedback say. */
#pragma once

#include "ccff/base/base.h"

typedef struct HlBuildOptions {
    const char *compiler; /* "GCC 12.2"; NULL if not known */
    unsigned major;       /* of its version */
    bool has_flags;       /* whether flags were recorded; without them the rest says nothing */
    const char *level;    /* the last of "-O2", "-Os"...; NULL for none */
    const char *march;    /* NULL unless one was given */
    char **flags;         /* ends with NULL */
} HlBuildOptions;

/* From DW_AT_producer and, where that has no flags, the words of the compile command. Either may be
 * NULL. The result lasts as long as the process. */
const HlBuildOptions *hl_build_options(const char *producer, const GPtrArray *command);

/* The last flag that starts with any of `prefixes`, which end with NULL; else NULL. */
const char *hl_build_last_flag(const HlBuildOptions *options, const char *const *prefixes);
#define HL_LAST_FLAG(options, ...) hl_build_last_flag(options, (const char *[]){__VA_ARGS__, NULL})
