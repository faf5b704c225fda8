/* Fortran's lines have a limit, so those that edits make too long are continued. */
#pragma once

#include "correlate/advice/evidence.h"
#include "correlate/model/edit.h"

typedef struct {
    const HlBuildOptions *options;
    const HlFile *file;
    HlSource *source;
} HlEditedFile;

/* Continues each line of Fortran that the edits make too long. False if one cannot be. */
bool hl_continue_lines(HlEditedFile in, GArray *edits);

/* Whether lines of fixed form have text past their limit, which a copy would take for code. */
bool hl_has_card_numbers(HlEditedFile in, uint32_t first, uint32_t last);
