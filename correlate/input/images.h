/* Finding the binary behind each module of a profile. */
#pragma once

#include "correlate/input/inputs.h"
#include "correlate/model/image.h"

/* An HlImage for each module that a stack touches, heaviest first; without a profile, one for each
 * binary that is not the debug file of another. Another build than the sampled one is never
 * used. */
GPtrArray *hl_images_find(const HlInputs *inputs, HlProblems *problems);

/* Why the machine code of an image, which may be NULL, was not read. */
const char *hl_image_unchecked(const HlImage *image);

bool hl_image_is_libm(const HlImage *image);
