#include "correlate/rewrite/fortran/continuation.h"

#include "correlate/source/scan/source.h"

enum {
    LABEL_FIELD = 6, /* columns of fixed form, for which a tab may stand */
};

typedef struct {
    bool is_fixed;
    size_t limit;
} Form;

static Form form_of(HlEditedFile in)
{
    const bool is_fixed = hl_source_is_fixed_form(in.source);
    const char *flag =
        HL_LAST_FLAG(in.options, is_fixed ? "-ffixed-line-length-" : "-ffree-line-length-");
    return (Form){is_fixed, flag       ? strtoul(strrchr(flag, '-') + 1, NULL, 10) ?: SIZE_MAX / 2
                            : is_fixed ? 72
                                       : 132};
}

/* Without a comment, and the blanks before that. */
static size_t code_length(Form form, const char *line)
{
    if (form.is_fixed && *line && strchr("cC*", *line))
        return 0;
    size_t length = strstr(line, "!$") || strpbrk(line, "'\"") ? strlen(line) : strcspn(line, "!");
    while (length && g_ascii_isspace(line[length - 1]))
        length--;
    return line[strspn(line, " \t")] == '!' && !strstr(line, "!$") ? 0 : length;
}

static bool fits(Form form, const char *line)
{
    return code_length(form, line) + (form.is_fixed && *line == '\t' ? LABEL_FIELD - 1 : 0) <=
           form.limit;
}

/* False for a line with a string or a directive, or without a place to break it. */
static bool append_continued(GString *out, Form form, const char *text)
{
    const int indent = (int)strspn(text, " ");
    g_autoptr(GString) line = g_string_new(text);
    while (!fits(form, line->str)) {
        const size_t first = MAX(strspn(line->str, " \t&"), LABEL_FIELD) + 1;
        size_t end = form.limit - (form.is_fixed && *line->str == '\t' ? LABEL_FIELD : 2);
        while (end > first && !strchr(" ,(", line->str[end - 1]))
            end--;
        if (end <= first || strpbrk(line->str, "'\"") || strstr(line->str, "!$"))
            return false;
        const size_t blank = form.is_fixed && line->str[end - 1] == ' ';
        g_string_append_printf(out, "%.*s%s\n", (int)(end - blank), line->str,
                               form.is_fixed ? "" : "&");
        const int width = MIN(indent + 4, (int)form.limit / 2);
        g_autofree char *start = form.is_fixed
                                     ? g_strdup_printf("     &%*s", MAX(width - LABEL_FIELD, 1), "")
                                     : g_strdup_printf("%*s", width, "");
        if (strlen(start) >= end)
            return false;
        g_string_prepend(g_string_erase(line, 0, (gssize)end), start);
    }
    g_string_append(out, line->str);
    return true;
}

/* NULL if that cannot be done. */
static const char *continued(Form form, const char *text)
{
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    g_autoptr(GString) out = g_string_new(NULL);
    for (char **line = lines; *line; line++) {
        if (!append_continued(out, form, *line))
            return NULL;
        if (line[1])
            g_string_append_c(out, '\n');
    }
    return hl_intern(out->str);
}

static bool is_within_line(const HlEdit *edit)
{
    return edit->column && edit->column < HL_AFTER_STATEMENT;
}

/* Where the line needs it, one edit of all of it takes the place of those within it. */
static bool continue_line(HlEditedFile in, Form form, uint32_t number, GArray *edits)
{
    const char *line = hl_source_line(in.source, number) ?: "";
    g_autoptr(GArray) own = g_array_new(true, false, sizeof(HlEdit));
    HL_EACH_IN (const HlEdit, edit, edits)
        if (edit->file == in.file && edit->line == number && is_within_line(edit))
            g_array_append_vals(own, edit, 1);
    /* What fixed form has past the limit, such as a card's number, must not slide into the code. */
    const bool has_tail = form.is_fixed && !fits(form, line);
    g_autofree char *code = g_strndup(line, has_tail ? form.limit : strlen(line));
    g_autofree char *edited = hl_edits_line((const HlEdit *)own->data, in.file, number, code);
    const char *text = continued(form, edited);
    if (!text || (!has_tail && g_str_equal(text, edited)))
        return text;
    for (guint i = edits->len; i-- > 0;) {
        const HlEdit *edit = &g_array_index(edits, HlEdit, i);
        if (edit->file == in.file && edit->line == number && is_within_line(edit))
            g_array_remove_index(edits, i);
    }
    return hl_edits_add(edits, (HlEdit){in.file, number, 1, (uint32_t)strlen(line), text});
}

bool hl_continue_lines(HlEditedFile in, GArray *edits)
{
    if (hl_source_language(in.source) != HL_LANGUAGE_FORTRAN)
        return true;
    const Form form = form_of(in);
    g_autoptr(GHashTable) numbers = g_hash_table_new(NULL, NULL);
    g_autoptr(GArray) changed = g_array_new(false, false, sizeof(uint32_t));
    HL_EACH_IN (HlEdit, edit, edits) {
        if (edit->file != in.file || edit->length == HL_WHOLE_LINE)
            continue;
        const char *text = is_within_line(edit) ? edit->text : continued(form, edit->text);
        if (!text)
            return false;
        edit->text = text;
        if (is_within_line(edit) && g_hash_table_add(numbers, GUINT_TO_POINTER(edit->line)))
            g_array_append_val(changed, edit->line);
    }
    HL_EACH_IN (const uint32_t, number, changed)
        if (!continue_line(in, form, *number, edits))
            return false;
    return true;
}

bool hl_has_card_numbers(HlEditedFile in, uint32_t first, uint32_t last)
{
    if (hl_source_language(in.source) != HL_LANGUAGE_FORTRAN)
        return false;
    const Form form = form_of(in);
    for (uint32_t number = first; form.is_fixed && number <= last; number++)
        if (!fits(form, hl_source_line(in.source, number) ?: ""))
            return true;
    return false;
}
