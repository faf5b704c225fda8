/* CCFF XML. What the format lacks is in attributes and elements of hotloop's own namespace, so a
 * build that is written and read again is the same. */
#pragma once

#include "ccff/base/input.h"
#include "ccff/read/build.h"

/* Appends one document. The same build always gives the same bytes. */
void hl_ccff_write(HlBuild *build, GString *out);

bool hl_ccff_recognize(const char *head, size_t size);

/* Each adds an HlBuild to `builds` for every document. After an error, what was read stays. */
bool hl_ccff_read(HlInput *input, GPtrArray *builds, GError **error);
bool hl_ccff_parse(const char *text, size_t size, GPtrArray *builds, GError **error);
