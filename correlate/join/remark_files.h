/* Finding the file of a remark that names none, by the function that its line was written in. */
#pragma once

#include "correlate/input/images.h"
#include "correlate/join/notes.h"

/* Gives each HlNote without a file the one where a function of that name holds its line: by the
 * debug info, else the files that its log compiled, else all sources under the roots. A note that
 * fits several files or none stays as it is, and that is a problem. */
void hl_remark_files_find(GPtrArray *notes, const GPtrArray *images, HlSourceCache *sources,
                          HlProblems *problems);
