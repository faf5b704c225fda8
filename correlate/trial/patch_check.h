/* Whether the edits of several fixes compile together. */
#pragma once

#include "correlate/trial/variant.h"

/* Why `patch`, an array of HlEdit, with the edits of `fix` added, would break the user's own
 * command for the unit of some HlVariant in `baselines`; else NULL. The fix's flags are left out,
 * as they are when the patch is applied. */
const char *hl_patch_failure(const HlBuilder *builder, const GPtrArray *baselines, GArray *patch,
                             const HlVariant *fix);
