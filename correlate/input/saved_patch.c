/* Reads only what hl_edits_patch writes, which takes out and puts in line by line. */
#include "correlate/input/saved.h"

#include "ccff/base/files.h"

static const HlFile *file_named(HlSourceCache *sources, const char *header)
{
    const bool is_quoted = *header == '"';
    g_autofree char *name = g_strcompress(hl_intern_len(
        header + is_quoted, strcspn(header, "\t") - (is_quoted && header[1] ? 2 : 0)));
    return g_str_has_prefix(name, "b/")
               ? hl_site(sources, &(HlPlace){.file = hl_intern(name + 2)}).file
               : NULL;
}

/* A line of a hunk, as the source has it: without a mark or an ending. */
static const char *text_of(const char *line)
{
    line += 1 + hl_bom_length(line + 1);
    return hl_intern_len(line, strlen(line) - (g_str_has_suffix(line, "\r") ? 1 : 0));
}

const HlEdit *hl_saved_edits(HlSourceCache *sources, const char *patch)
{
    g_auto(GStrv) lines = g_strsplit(patch ?: "", "\n", -1);
    g_autoptr(GArray) edits = g_array_new(false, false, sizeof(HlEdit));
    const HlFile *file = NULL;
    const char *replaced = NULL; /* the old line whose new form ends this run of added lines */
    uint32_t number = 0;
    for (char **line = lines; *line; line++) {
        if (replaced && **line != '+' && **line != '\\') {
            g_array_append_vals(edits, &(HlEdit){file, number++, 1, HL_WHOLE_LINE, ""}, 1);
            replaced = NULL;
        }
        const HlSource *source = hl_source_cache_source(sources, file);
        const char *now = source ? hl_source_line(source, number) : NULL;
        if (g_str_has_prefix(*line, "--- ") && line[1] && g_str_has_prefix(line[1], "+++ ")) {
            file = file_named(sources, *++line + strlen("+++ "));
        } else if (g_str_has_prefix(*line, "@@ -")) {
            number = (uint32_t)strtoul(*line + strlen("@@ -"), NULL, 10);
        } else if (**line && strchr(" -+", **line) &&
                   (!now || (**line != '+' && strcmp(now, text_of(*line)) != 0))) {
            return NULL;
        } else if (**line == '+') {
            const bool replaces =
                replaced && (!line[1] || *line[1] != '+' || g_str_has_prefix(line[1], "+++ "));
            const HlEdit edit = {file, number, replaces, replaces ? (uint32_t)strlen(replaced) : 0,
                                 text_of(*line)};
            g_array_append_val(edits, edit);
            number += replaces;
            replaced = replaces ? NULL : replaced;
        } else {
            number += **line == ' ';
            replaced = **line == '-' ? now : replaced;
        }
    }
    return hl_edits_keep(edits);
}
