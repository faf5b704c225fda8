/* What a block may say about a command. Any word can hold a secret, so only those pass that are
 * known to come from the compiler's own vocabulary, or that the debug info has too. */
#pragma once

#include "ccff/read/build.h"

/* Whether an option in one word may be stored. */
bool hl_option_is_public(const char *option);

/* Takes every other word out of the command, and the quoted text out of the remarks. */
void hl_build_withhold(HlBuild *build);
