/* The binaries of sampled modules. */
#pragma once

#include "correlate/binary/binary.h"
#include "correlate/input/inputs.h"
#include "correlate/model/image.h"
#include "correlate/profile/named.h"
#include "correlate/profile/profile.h"

/* Finding the binary behind each module of a profile. */

/* An HlImage for each module that a stack touches, heaviest first; without a profile, one for each
 * binary that is not the debug file of another. Another build than the sampled one is never
 * used. */
GPtrArray *hl_images_find(const HlInputs *inputs, HlProblems *problems);

/* Why the machine code of an image, which may be NULL, was not read. */
const char *hl_image_unchecked(const HlImage *image);

bool hl_image_is_libm(const HlImage *image);

/* NULL if it is, as far as can be told; else a clause that says what differs. Interned. */
const char *hl_build_difference(const HlBinary *binary, const HlModule *module);

/* Its `data` is a GHashTable of the binaries that it opened, which the caller unrefs. */
HlAddressLookup hl_symbolizer_new(void);
