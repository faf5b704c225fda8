#include "report/review/wording.h"

#include "ccff/base/files.h"

/* Joins it to the one before, where that ends right above it. */
static void add(GArray *replacements, HlReplacement next)
{
    HlReplacement *last = replacements->len
                              ? &g_array_index(replacements, HlReplacement, replacements->len - 1)
                              : NULL;
    if (last && last->path == next.path && last->end_line == next.line)
        *last = (HlReplacement){last->path, last->line, next.end_line, 1,
                                hl_intern_printf("%s%s", last->text, next.text)};
    else
        g_array_append_val(replacements, next);
}

/* Adds those of one file, and returns the first edit of the next; NULL if they cannot be given. */
static const HlEdit *add_file(GArray *replacements, const HlFindings *findings, const HlEdit *edits)
{
    const HlFile *file = edits->file;
    const char *path = hl_findings_path(findings, file);
    g_autofree char *text = NULL;
    if (!path || !g_file_get_contents(file->local, &text, NULL, NULL))
        return NULL;
    g_auto(GStrv) lines = g_strsplit(text + hl_bom_length(text), "\n", -1);
    const guint count = g_strv_length(lines);
    const HlEdit *edit = edits;
    for (; edit->file == file && edit->line <= count; edit++) {
        if (edit[1].file == file && edit[1].line == edit->line)
            continue;
        const bool is_last = edit->line == count;
        const char *old = hl_intern_printf("%s%s", lines[edit->line - 1], is_last ? "" : "\n");
        g_autofree char *new = hl_edits_line(edits, file, edit->line, old);
        if (!g_utf8_validate(edit->text, -1, NULL) ||
            (edit->column && !g_utf8_validate(new, -1, NULL)))
            return NULL;
        add(replacements,
            (HlReplacement){path, edit->line, edit->line + (edit->column && !is_last), 1,
                            hl_intern_len(new, strlen(new) - (edit->column ? 0 : strlen(old)))});
        if (edit->column && is_last) /* it has no ending to replace */
            g_array_index(replacements, HlReplacement, replacements->len - 1).end_column +=
                hl_utf16_length(old, strlen(old));
    }
    return edit->file == file ? NULL : edit;
}

GArray *hl_finding_fix(const HlFindings *findings, const HlFinding *finding)
{
    const HlHint *fix = finding->loop ? hl_loop_proven_fix(finding->loop) : NULL;
    g_autoptr(GArray) replacements = g_array_new(false, false, sizeof(HlReplacement));
    const HlEdit *edits = fix ? fix->proof.edits : NULL;
    while (edits && edits->file)
        edits = add_file(replacements, findings, edits);
    return edits ? g_steal_pointer(&replacements) : NULL;
}
