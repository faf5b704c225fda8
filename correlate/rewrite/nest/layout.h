/* The text of a nest as its author laid it out, and new lines laid out alike. */
#pragma once

#include "correlate/model/edit.h"
#include "correlate/source/dependence/nest.h"

typedef struct {
    const HlLoopNest *nest;
    bool is_fixed_form;
    bool uses_tabs, uses_capitals;
    int indent;       /* of a body, in columns */
    int brace_indent; /* of braces on lines of their own; negative if `{` ends the header's line */
    GHashTable *before, *after; /* a part to the interned comments above it, and at its end */
    const char *last_comments;  /* after all parts; else NULL */
    GPtrArray *lines;           /* the new ones */
} HlLayout;

typedef struct {
    HlTokenRange tokens;
    const char *text;
} HlReplacement;

void hl_layout_init(HlLayout *layout, const HlLoopNest *nest);
void hl_layout_clear(HlLayout *layout);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(HlLayout, hl_layout_clear)

/* The indentation of a token's line, in columns. */
int hl_layout_indent_of(const HlLayout *layout, uint32_t token);

/* Without the ends of Fortran statements that it ends with. */
HlTokenRange hl_layout_trim(const HlLayout *layout, HlTokenRange range);

/* The source of the tokens, comments included, with later lines indented relative to the first.
 * `replacements` is NULL, or has each HlReplacement. Interned. */
const char *hl_layout_text(const HlLayout *layout, HlTokenRange range, const GArray *replacements);

/* In capitals, if the Fortran around it is. Interned. */
const char *hl_layout_word(const HlLayout *layout, const char *word);

/* Adds the lines of `text`. */
void hl_layout_put(HlLayout *layout, int indent, const char *text);
void hl_layout_append(HlLayout *layout, const char *text);

/* The fewest edits that turn the lines `first` to `last` into the new ones. False if one of those
 * is too long for Fortran. */
bool hl_layout_edit(const HlLayout *layout, const HlFile *file, uint32_t first, uint32_t last,
                    GArray *edits);
