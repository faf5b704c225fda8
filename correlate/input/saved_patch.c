/* Reads only what hl_edits_patch writes, where old lines precede the new ones for them. */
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

/* Pairs a run of old lines, which ends before line `end`, with the last of the new lines. */
static void end_run(GArray *edits, const HlFile *file, uint32_t end, GPtrArray *removed,
                    GPtrArray *added)
{
    const guint extra = added->len - MIN(added->len, removed->len);
    const uint32_t first = end - removed->len;
    for (guint i = 0; i < extra; i++)
        g_array_append_vals(edits, &(HlEdit){file, first, 0, 0, added->pdata[i]}, 1);
    HL_EACH (const char, old, removed) {
        const bool stays = extra + old_at < added->len;
        const HlEdit edit = {file, first + old_at, 1, stays ? (uint32_t)strlen(old) : HL_WHOLE_LINE,
                             stays ? added->pdata[extra + old_at] : ""};
        g_array_append_val(edits, edit);
    }
    g_ptr_array_set_size(removed, 0);
    g_ptr_array_set_size(added, 0);
}

const HlEdit *hl_saved_edits(HlSourceCache *sources, const char *patch)
{
    g_auto(GStrv) lines = g_strsplit(patch ?: "", "\n", -1);
    g_autoptr(GArray) edits = g_array_new(false, false, sizeof(HlEdit));
    g_autoptr(GPtrArray) removed = g_ptr_array_new(), added = g_ptr_array_new();
    const HlFile *file = NULL;
    uint32_t number = 0;
    for (char **line = lines; *line; line++) {
        const bool names_file =
            g_str_has_prefix(*line, "--- ") && line[1] && g_str_has_prefix(line[1], "+++ ");
        if (names_file || (**line == '-' ? added->len > 0 : **line != '+' && **line != '\\'))
            end_run(edits, file, number, removed, added);
        const HlSource *source = hl_source_cache_source(sources, file);
        const char *now = source ? hl_source_line(source, number) : NULL;
        if (names_file) {
            file = file_named(sources, *++line + strlen("+++ "));
        } else if (g_str_has_prefix(*line, "@@ -")) {
            number = (uint32_t)strtoul(*line + strlen("@@ -"), NULL, 10);
        } else if (**line == '+') {
            if (!now && !removed->len)
                return NULL;
            g_ptr_array_add(added, (void *)text_of(*line));
        } else if (**line == ' ' || **line == '-') {
            if (!now || strcmp(now, text_of(*line)) != 0)
                return NULL;
            if (**line == '-')
                g_ptr_array_add(removed, (void *)now);
            number++;
        }
    }
    end_run(edits, file, number, removed, added);
    return hl_edits_keep(edits);
}
