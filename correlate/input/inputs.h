/* Sorting the user's inputs by content, and reading each into its model. */
#pragma once

#include "ccff/embed/section.h"
#include "ccff/read/feedback.h"
#include "correlate/binary/finder.h"
#include "correlate/profile/profile.h"

typedef struct HlInputs {
    HlRemarks *remarks;
    HlProfile *profile;         /* NULL without one */
    GPtrArray *binaries;        /* HlBinary: those named, or found in a directory */
    GPtrArray *builds;          /* HlBuild: the documents of CCFF XML files */
    GPtrArray *packed;          /* HlPacked: the blocks in binaries, objects and archives */
    GPtrArray *log_dirs;        /* where feedback was found; interned */
    GPtrArray *saved;           /* HlSaved: the JSON reports that were named */
    unsigned usable;            /* how many inputs gave something */
    HlDebugPlaces debug_places; /* none, unless the caller sets them before the analysis */
    GHashTable *hidden;         /* the same: interned real paths of sources to do without */
} HlInputs;

/* `paths` ends with NULL. A bad input becomes a problem, and the others are still read. */
HlInputs *hl_inputs_read(const char *const *paths, const char *event, HlProblems *problems);
/* The same, with a filter for the samples, which must outlive the result. */
HlInputs *hl_inputs_read_filtered(const char *const *paths, const char *event,
                                  const HlFilter *filter, HlProblems *problems);
/* Opens the binaries of `others` again, for the profile of `inputs` to choose from. */
void hl_inputs_add_stand_ins(HlInputs *inputs, const HlInputs *others);

void hl_inputs_free(HlInputs *inputs);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HlInputs, hl_inputs_free)
