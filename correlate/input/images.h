/* Finding the binary behind each module of a profile. */
#pragma once

#include "correlate/input/inputs.h"

typedef struct {
    const HlModule *module; /* NULL for a binary given without a profile */
    HlBinary *binary;       /* NULL if there is none that may be used */
    const char *name;       /* "app", "libc.so.6", "[kernel]" */
    const char *lacks;      /* "no debug info", "binary missing"...; NULL if nothing */
    const char *debug_path; /* NULL unless a separate debug file is used */
    /* Each place that was tried, in order, as interned "PATH: WHAT". WHAT is "found", "absent",
     * "another build", "no debug info", "no machine code" or why it cannot be read. */
    GPtrArray *tried_binary, *tried_debug;
    uint64_t weight;
    bool is_system;
    bool owns_binary;
} HlImage;

/* An HlImage for each module that a stack touches, heaviest first; without a profile, one for each
 * binary that is not the debug file of another. Another build than the sampled one is never
 * used. */
GPtrArray *hl_images_find(const HlInputs *inputs, HlProblems *problems);

/* Why the machine code of an image, which may be NULL, was not read. */
const char *hl_image_unchecked(const HlImage *image);

bool hl_image_is_libm(const HlImage *image);
