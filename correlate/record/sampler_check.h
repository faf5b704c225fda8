#pragma once

#include "ccff/base/base.h"

/* Tries both samplers on an idle child of this process. Returns which one `record` would use and
 * why, or NULL if neither works. The error is HL_ERROR_USAGE if TMPDIR has no room for the trial.
 */
const char *hl_sampler_check(GError **error);
