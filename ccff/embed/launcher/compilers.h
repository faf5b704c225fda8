/* The compilers that the launcher knows, and how each is asked for remarks. */
#pragma once

#include "ccff/embed/command_line.h"

/* The way that remarks take out of a compiler. */
typedef enum {
    HL_ROUTE_CHANNEL,   /* written to HL_CHANNEL, so the compiler keeps its own standard error */
    HL_ROUTE_STDERR,    /* among the diagnostics, which a compiler cache stores and replays */
    HL_ROUTE_DIRECTORY, /* the linker's records, in HL_CHANNEL as a directory */
    HL_ROUTE_LLD,       /* the same, where the driver does not know that lld will optimize */
    HL_ROUTE_COUNT,
} HlRoute;

typedef struct {
    const char *flags[6]; /* ends with NULL */
    unsigned conflicts;   /* HlWordRole: the user's words that cannot share a run with them */
} HlRequest;

typedef struct {
    HlCompiler compiler;
    const HlRequest *requests; /* by HlRoute */
    const char *color;         /* colours diagnostics that do not go to a terminal */
    const char *default_level; /* restores the default optimization, where -g turns it off */
} HlFamily;

/* By the name of the compiler or of its links, else by its --version. NULL for one that is unknown
 * or too old. `direct` says that no cache or script can stand between us and the compiler. */
const HlFamily *hl_family_of(const HlCommandLine *line, bool *direct);
