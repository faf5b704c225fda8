/* Words that the CCFF writer and reader share. They are stored in binaries, so none may change. */
#pragma once

#include "ccff/read/remark.h"

#define HL_CCFF_NAMESPACE "http://www.pgroup.com/ccff"
#define HL_CCFF_OWN_NAMESPACE "urn:hotloop:ccff"

/* Our attributes are percent-encoded. This value, which encodes no string, stands for NULL. */
#define HL_CCFF_NULL "%"

extern const char *const hl_ccff_languages[]; /* by HlLanguage, ending with NULL */
