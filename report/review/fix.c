#include "report/review/wording.h"

#include "ccff/base/files.h"

enum {
    MOST_BETWEEN = 12 /* unchanged lines within one suggestion */
};

/* The last has no ending. NULL if the file cannot be read. */
static GStrv lines_of(const HlFile *file)
{
    g_autofree char *text = NULL;
    return file->local && g_file_get_contents(file->local, &text, NULL, NULL)
               ? g_strsplit(text, "\n", -1)
               : NULL;
}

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
    g_auto(GStrv) lines = path ? lines_of(file) : NULL;
    if (!lines)
        return NULL;
    const guint count = g_strv_length(lines);
    const HlEdit *edit = edits;
    for (; edit->file == file && edit->line <= count; edit++) {
        if (edit[1].file == file && edit[1].line == edit->line)
            continue;
        const char *line = lines[edit->line - 1];
        const bool is_last = edit->line == count;
        const char *old = hl_intern_printf(
            "%s%s", line + (edit->line == 1 ? hl_bom_length(line) : 0), is_last ? "" : "\n");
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

const HlHint *hl_finding_edits(const HlFinding *finding)
{
    if (!finding->loop)
        return NULL;
    HL_EACH_IN (const HlHint, hint, hl_loop_hints(finding->loop))
        if (hint->proof.recommended && hint->proof.patch)
            return hint;
    return NULL;
}

GArray *hl_finding_fix(const HlFindings *findings, const HlFinding *finding)
{
    const HlHint *fix = hl_finding_edits(finding);
    g_autoptr(GArray) replacements = g_array_new(false, false, sizeof(HlReplacement));
    const HlEdit *edits = fix ? fix->proof.edits : NULL;
    while (edits && edits->file)
        edits = add_file(replacements, findings, edits);
    return edits ? g_steal_pointer(&replacements) : NULL;
}

/* Adds one for `first` and the edits that follow close on it, and returns the next edit; NULL if
 * the lines are not UTF-8. */
static const HlEdit *suggest(GArray *suggestions, const HlFindings *findings, const HlEdit *first)
{
    const HlEdit *last = first;
    while (last[1].file == first->file && last[1].line <= last->line + MOST_BETWEEN + 1)
        last++;
    g_auto(GStrv) lines = lines_of(first->file);
    if (!lines || last->line > g_strv_length(lines))
        return NULL;
    g_autoptr(GString) text = g_string_new(NULL);
    for (uint32_t number = first->line; number <= last->line; number++) {
        const char *line = lines[number - 1];
        const size_t mark = number == 1 ? hl_bom_length(line) : 0;
        g_autofree char *old = g_strconcat(line + mark, lines[number] ? "\n" : "", NULL);
        g_autofree char *new = hl_edits_line(first, first->file, number, old);
        g_string_append(g_string_append_len(text, line, (gssize)mark), new);
    }
    if (!g_utf8_validate(text->str, -1, NULL))
        return NULL;
    const size_t ending = g_str_has_suffix(text->str, "\r\n") ? 2
                          : g_str_has_suffix(text->str, "\n") ? 1
                                                              : 0;
    const HlSuggestion suggestion = {hl_findings_path(findings, first->file), first->line,
                                     last->line, hl_intern_len(text->str, text->len - ending)};
    g_array_append_val(suggestions, suggestion);
    return last + 1;
}

GArray *hl_finding_suggestions(const HlFindings *findings, const HlFinding *finding)
{
    GArray *suggestions = g_array_new(false, false, sizeof(HlSuggestion));
    g_autoptr(GArray) replacements = hl_finding_fix(findings, finding);
    const HlEdit *edit = replacements ? hl_finding_edits(finding)->proof.edits : NULL;
    while (edit && edit->file)
        edit = suggest(suggestions, findings, edit);
    return edit ? suggestions : g_array_set_size(suggestions, 0);
}
