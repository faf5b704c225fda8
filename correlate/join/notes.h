/* Remarks at their resolved sites. */
#pragma once

#include "correlate/model/note.h"
#include "correlate/source/source_cache.h"

/* Each HlNote, by site. The array owns them. `images` help to place remarks that name no file. */
GPtrArray *hl_notes_place(HlRemarks *remarks, const GPtrArray *images, HlSourceCache *sources,
                          HlProblems *problems);
