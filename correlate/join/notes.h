/* Remarks at their resolved sites. */
#pragma once

#include "ccff/read/remark.h"
#include "correlate/source/source_cache.h"

typedef struct {
    const HlRemark *remark;
    HlSite site;
    HlSite verdict; /* the site of the verdict that it is tied to; else zero */
    uint32_t count; /* over every spelling of the file */
} HlNote;

/* Each HlNote, by site. The array owns them. `images` help to place remarks that name no file. */
GPtrArray *hl_notes_place(HlRemarks *remarks, const GPtrArray *images, HlSourceCache *sources,
                          HlProblems *problems);

/* The index of the first note of `notes` at or after a line of a file. */
guint hl_notes_from(const GPtrArray *notes, const HlFile *file, uint32_t line);

bool hl_note_is_verdict(const HlNote *note);
