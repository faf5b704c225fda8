#include "correlate/model/edit.h"

#include "ccff/base/files.h"
#include "ccff/base/pattern.h"
#include "correlate/model/git_delta.h"

enum {
    CONTEXT = 3
};

static const HlEdit *edit_at(const GArray *edits, guint index)
{
    return &g_array_index(edits, HlEdit, index);
}

static int compare_edits(const HlEdit *a, const HlEdit *b)
{
    return g_strcmp0(a->file->name, b->file->name) ?: HL_COMPARE(a->line, b->line) ?: HL_COMPARE(a->column, b->column);
}

static bool is_directive(const char *text)
{
    return strchr("#!", text[strspn(text, " \t")]);
}

bool hl_edits_add(GArray *edits, HlEdit edit)
{
    guint at = 0;
    for (guint i = 0; i < edits->len; i++) {
        const HlEdit *other = edit_at(edits, i);
        const int order = compare_edits(other, &edit);
        if (!order && edit.column == HL_AFTER_LOOP)
            return false;
        if (!order && other->text == edit.text && other->length == edit.length)
            return true;
        const bool same_line = other->file == edit.file && other->line == edit.line;
        if (same_line && edit.column && other->column && (edit.length || other->length) &&
            MAX(edit.column, other->column) < HL_AFTER_STATEMENT &&
            other->column < edit.column + MAX(edit.length, 1) &&
            edit.column < other->column + MAX(other->length, 1))
            return false;
        /* A loop takes one directive, and that must stand right before it. */
        const bool below_directive = !order && !edit.column && is_directive(other->text);
        if (below_directive && is_directive(edit.text))
            return false;
        at += order <= 0 && !below_directive;
    }
    g_array_insert_val(edits, at, edit);
    return true;
}

static size_t line_length(const char *line)
{
    const size_t length = strcspn(line, "\n");
    return length + (line[length] == '\n');
}

static void append_lines(GString *out, const char *text, bool crlf)
{
    if (*text && out->len && out->str[out->len - 1] != '\n')
        g_string_append(out, crlf ? "\r\n" : "\n");
    for (const char *line = text; *line; line += line_length(line))
        g_string_append_printf(out, "%.*s%s", (int)strcspn(line, "\n"), line, crlf ? "\r\n" : "\n");
}

/* Appends the lines that go before a line to `before`, and the line as edited to `after`. Returns
 * how many edits it took. */
static unsigned edit_line(const GArray *edits, const char *local, uint32_t number, HlSpan line,
                          GString *before, GString *after)
{
    const bool crlf = line.length > 1 && line.start[line.length - 2] == '\r';
    size_t done = 0;
    unsigned count = 0;
    for (guint i = 0; i < edits->len; i++) {
        const HlEdit *edit = edit_at(edits, i);
        if (edit->line != number || edit->file->local != local)
            continue;
        const bool follows = edit->column >= HL_AFTER_STATEMENT;
        const size_t column = follows ? line.length + 1 : edit->column,
                     length = edit->length == HL_WHOLE_LINE ? line.length : edit->length;
        if (column + length > line.length + 1)
            continue;
        count++;
        if (!column) {
            append_lines(before, edit->text, crlf);
            continue;
        }
        g_string_append_len(after, line.start + done, (gssize)(column - 1 - done));
        if (follows)
            append_lines(after, edit->text, crlf);
        else
            for (const char *at = edit->text; *at; at++)
                g_string_append(after, *at == '\n' && crlf ? "\r\n" : (char[]){*at, 0});
        done = column - 1 + length;
    }
    g_string_append_len(after, line.start + done, (gssize)(line.length - done));
    return count;
}

const HlEdit *hl_edits_keep(const GArray *edits)
{
    static GPtrArray *kept;
    kept = kept ?: g_ptr_array_new();
    if (!edits->len)
        return NULL;
    g_ptr_array_add(kept, g_array_append_vals(g_array_new(true, false, sizeof(HlEdit)), edits->data,
                                              edits->len));
    return edit_at(kept->pdata[kept->len - 1], 0);
}

char *hl_edits_line(const HlEdit *edits, const HlFile *file, uint32_t number, const char *line)
{
    g_autoptr(GArray) all = g_array_new(false, false, sizeof(HlEdit));
    g_autoptr(GString) after = g_string_new(NULL);
    GString *before = g_string_new(NULL);
    for (; edits->file; edits++)
        g_array_append_vals(all, edits, 1);
    edit_line(all, file->local, number, (HlSpan){line, strlen(line)}, before, after);
    return g_string_free(g_string_append(before, after->str), false);
}

static void put_marker(GString *out, const HlEditedText *what, uint32_t line, const char *path)
{
    g_autofree char *escaped = g_strescape(path, NULL);
    g_string_append_printf(out, "#%s %u \"%s\"\n", what->standard ? "line" : "", line, escaped);
}

/* Lines that all count as the line `number`. */
static void put_at(GString *out, const HlEditedText *what, uint32_t number, const char *path,
                   const char *text)
{
    for (size_t length; (length = line_length(text)); text += length) {
        put_marker(out, what, number, path);
        g_string_append_len(out, text, (gssize)length);
    }
}

static const char *marked_file(HlSpan spelled, const char *dir)
{
    g_autofree char *path = g_strcompress(hl_span_intern(spelled));
    g_autofree char *full = *path == '/' ? g_strdup(path) : g_build_filename(dir, path, NULL);
    g_autofree char *real = realpath(full, NULL);
    return hl_intern(real);
}

char *hl_edits_apply(const GArray *edits, const char *text, const HlEditedText *what,
                     GError **error)
{
    static HlPattern marker = {.source = "^# (\\d+) \"(.*)\"[ \\d]*\\r?$"};
    g_autoptr(GString) out = g_string_new(NULL), before = g_string_new(NULL),
                       after = g_string_new(NULL);
    const HlFile *file = what->file;
    const char *local = file ? file->local : NULL;
    uint32_t number = 1;
    unsigned applied = 0;
    if (file)
        put_marker(out, what, 1, local);
    text += hl_bom_length(text);
    for (HlSpan line = {text, 0}; (line.length = line_length(line.start));
         line.start += line.length) {
        HlMatch match;
        if (!file && *line.start == '#' && hl_match(&marker, line.start, line.length, &match)) {
            number = hl_span_number(match.group[1]);
            local = marked_file(match.group[2], what->dir);
            g_string_append_len(out, line.start, (gssize)line.length);
            continue;
        }
        applied += edit_line(edits, local, number, line, g_string_truncate(before, 0),
                             g_string_truncate(after, 0));
        if (before->len || !after->len || line_length(after->str) < after->len) {
            put_at(out, what, number, local, before->str);
            put_at(out, what, number, local, after->str);
            if (!after->len)
                put_marker(out, what, number + 1, local);
        } else {
            g_string_append(out, after->str);
        }
        number++;
    }
    if (applied >= edits->len || what->partial)
        return g_string_free(g_steal_pointer(&out), false);
    hl_fail(error, HL_ERROR_FAILED, "the compile command does not read %s",
            edit_at(edits, 0)->file->name);
    return NULL;
}

typedef struct {
    GString *body;
    GString *added; /* lines that wait for the end of a run of changes, to follow its old lines */
    uint32_t start, old_count, new_count;
    int shift; /* lines that earlier hunks added */
} Hunk;

static uint32_t put_lines(GString *body, char mark, const char *text)
{
    uint32_t count = 0;
    for (size_t length; (length = line_length(text)); text += length, count++)
        g_string_append_printf(body, "%c%.*s%s", mark, (int)length, text,
                               text[length - 1] == '\n' ? "" : "\n\\ No newline at end of file\n");
    return count;
}

static void end_run(Hunk *hunk)
{
    g_string_append(hunk->body, hunk->added->str);
    g_string_truncate(hunk->added, 0);
}

static void end_hunk(GString *out, Hunk *hunk)
{
    end_run(hunk);
    if (!hunk->body->len)
        return;
    g_string_append_printf(out, "@@ -%u,%u +%d,%u @@\n%s", hunk->start, hunk->old_count,
                           (int)hunk->start + hunk->shift, hunk->new_count, hunk->body->str);
    hunk->shift += (int)hunk->new_count - (int)hunk->old_count;
    hunk->old_count = hunk->new_count = 0;
    g_string_truncate(hunk->body, 0);
}

/* patch takes a hunk with more context before than after to belong at the file's end. */
static uint32_t first_changed(const HlEdit *edit)
{
    return edit->line + (edit->column >= HL_AFTER_STATEMENT);
}

static bool is_near_edit(const GArray *edits, const HlFile *file, uint32_t line)
{
    for (guint i = 0; i < edits->len; i++)
        if (edit_at(edits, i)->file == file && line + CONTEXT >= first_changed(edit_at(edits, i)) &&
            line <= edit_at(edits, i)->line + CONTEXT)
            return true;
    return false;
}

static void put_name(GString *out, const char *mark, char side, const char *name)
{
    g_autofree char *escaped = g_strescape(name + (*name == '/'), NULL);
    const char *quote = g_str_equal(escaped, name + (*name == '/')) ? "" : "\"";
    g_string_append_printf(out, "%s %s%c/%s%s%s\n", mark, quote, side, escaped, quote,
                           strchr(name, ' ') ? "\t" : "");
}

static bool patch_file(GString *out, const GArray *edits, const HlFile *file, GError **error)
{
    g_autofree char *text = NULL;
    if (!g_file_get_contents(file->local, &text, NULL, error))
        return false;
    put_name(out, "---", 'a', file->name);
    put_name(out, "+++", 'b', file->name);
    g_autoptr(GString) body = g_string_new(NULL), before = g_string_new(NULL),
                       after = g_string_new(NULL), added = g_string_new(NULL);
    Hunk hunk = {.body = body, .added = added};
    uint32_t number = 1;
    for (HlSpan line = {text, 0}; (line.length = line_length(line.start));
         line.start += line.length, number++) {
        if (!is_near_edit(edits, file, number)) {
            end_hunk(out, &hunk);
            continue;
        }
        hunk.start = body->len ? hunk.start : number;
        /* Columns on the first line count from after a byte-order mark. */
        const size_t mark = number == 1 ? hl_bom_length(text) : 0;
        g_string_append_len(g_string_truncate(after, 0), text, (gssize)mark);
        edit_line(edits, file->local, number, (HlSpan){line.start + mark, line.length - mark},
                  g_string_truncate(before, 0), after);
        g_autofree char *old = g_strndup(line.start, line.length);
        const bool same = g_str_has_prefix(after->str, old) &&
                          (after->len == line.length || old[line.length - 1] == '\n');
        if (!same)
            put_lines(body, '-', old);
        hunk.old_count++;
        hunk.new_count += put_lines(added, '+', before->str);
        if (same) {
            end_run(&hunk);
            hunk.new_count += put_lines(body, ' ', old);
        }
        hunk.new_count += put_lines(added, '+', after->str + (same ? line.length : 0));
    }
    end_hunk(out, &hunk);
    return true;
}

static bool binary_patch_file(GString *out, const GArray *edits, const HlFile *file, GError **error)
{
    g_autofree char *text = NULL;
    if (!g_file_get_contents(file->local, &text, NULL, error))
        return false;
    const size_t mark = hl_bom_length(text);
    g_autoptr(GString) edited = g_string_new_len(text, (gssize)mark), after = g_string_new(NULL);
    uint32_t number = 1;
    for (HlSpan line = {text + mark, 0}; (line.length = line_length(line.start));
         line.start += line.length) {
        edit_line(edits, file->local, number++, line, edited, g_string_truncate(after, 0));
        g_string_append(edited, after->str);
    }
    hl_git_delta_append(out, file->name, text, edited->str);
    return true;
}

static const char *patch_files(const GArray *edits,
                               bool (*patch)(GString *, const GArray *, const HlFile *, GError **),
                               GError **error)
{
    g_autoptr(GString) out = g_string_new(NULL);
    for (guint i = 0; i < edits->len; i++)
        if ((!i || edit_at(edits, i)->file != edit_at(edits, i - 1)->file) &&
            !patch(out, edits, edit_at(edits, i)->file, error))
            return NULL;
    return out->len ? hl_intern(out->str) : NULL;
}

const char *hl_edits_patch(const GArray *edits, GError **error)
{
    return patch_files(edits, patch_file, error);
}

const char *hl_edits_binary_patch(const GArray *edits, GError **error)
{
    return patch_files(edits, binary_patch_file, error);
}
