/* A remark at its resolved site. */
#pragma once

#include "ccff/read/remark.h"
#include "correlate/model/site.h"

typedef struct {
    const HlRemark *remark;
    HlSite site;
    HlSite verdict; /* the site of the verdict that it is tied to; else zero */
    uint32_t count; /* over every spelling of the file */
} HlNote;

/* The index of the first note of `notes` at or after a line of a file. */
guint hl_notes_from(const GPtrArray *notes, const HlFile *file, uint32_t line);

bool hl_note_is_verdict(const HlNote *note);
