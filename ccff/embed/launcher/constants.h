/* Debug info gives the values of constants that the optimizer has removed from the code. */
#pragma once

#include "ccff/embed/command_line.h"

/* Overwrites, in the constants of the debug info of `product`, each string that `line` defines as a
 * macro or, after a link with `lto`, that the commands of its units do. The file is changed in
 * place, so it must have no other hard link. */
bool hl_mask_defined_strings(const HlCommandLine *line, const char *product, bool lto,
                             GError **error);
