/* A module of the profile, or a binary that was given, and what was found for it. */
#pragma once

#include "ccff/base/base.h"

typedef struct {
    const struct HlModule *module; /* NULL for a binary given without a profile */
    struct HlBinary *binary;       /* NULL if there is none that may be used */
    const char *name;              /* "app", "libc.so.6", "[kernel]" */
    const char *lacks;             /* "no debug info", "binary missing"...; NULL if nothing */
    const char *debug_path;        /* NULL unless a separate debug file is used */
    /* Each place that was tried, in order, as interned "PATH: WHAT". WHAT is "found", "absent",
     * "another build", "no debug info", "no machine code" or why it cannot be read. */
    GPtrArray *tried_binary, *tried_debug;
    uint64_t weight;
    bool is_another_build; /* which is what it lacks */
    bool is_system;
    bool owns_binary;
} HlImage;

/* The name of code without a symbol: "[libm.so.6]". Interned. */
static inline const char *hl_image_label(const HlImage *image)
{
    return *image->name == '[' ? image->name : hl_intern_printf("[%s]", image->name);
}
