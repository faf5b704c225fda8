#include "correlate/rewrite/nest/layout.h"

enum {
    TAB = 8,
};

static int indent_of(const char *line)
{
    int width = 0;
    for (; *line == ' ' || *line == '\t'; line++)
        width += *line == '\t' ? TAB - width % TAB : 1;
    return width;
}

static const HlToken *token_at(const HlLayout *layout, uint32_t at)
{
    return hl_token(layout->nest->tokens, at);
}

static const char *line_at(const HlLayout *layout, uint32_t line)
{
    return hl_source_line(layout->nest->source, line) ?: "";
}

int hl_layout_indent_of(const HlLayout *layout, uint32_t token)
{
    return indent_of(line_at(layout, token_at(layout, token)->line));
}

HlTokenRange hl_layout_trim(const HlLayout *layout, HlTokenRange range)
{
    while (range.end > range.begin && token_at(layout, range.end - 1)->kind == HL_TOKEN_END)
        range.end--;
    return range;
}

/* From the start of one token up to the start of another, or its end. */
static void append_source(const HlLayout *layout, GString *text, uint32_t line, uint32_t column,
                          uint32_t end_line, uint32_t end_column)
{
    for (; line <= end_line; line++, column = 1) {
        const char *source = line_at(layout, line);
        const size_t length = strlen(source), from = MIN(column - 1, length),
                     to = line < end_line ? length : MIN(end_column - 1, length);
        g_string_append_len(text, source + from, (gssize)(MAX(from, to) - from));
        if (line < end_line)
            g_string_append_c(text, '\n');
    }
}

static void append_gap(const HlLayout *layout, GString *text, const HlToken *a, const HlToken *b)
{
    append_source(layout, text, a->end_line, a->end_column + 1, b->line, b->column);
}

static const char *outdented(const HlLayout *layout, const char *text, int indent)
{
    if (layout->is_fixed_form)
        return hl_intern(text);
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    g_autoptr(GString) all = g_string_new(lines[0]);
    for (char **line = lines; *line && *++line;) {
        const char *words = *line + strspn(*line, " \t");
        g_string_append_printf(all, "\n%*s%s", *words ? MAX(indent_of(*line) - indent, 0) : 0, "",
                               words);
    }
    return hl_intern(all->str);
}

const char *hl_layout_text(const HlLayout *layout, HlTokenRange range, const GArray *replacements)
{
    g_autoptr(GString) text = g_string_new(NULL);
    const HlToken *last = NULL;
    for (uint32_t at = range.begin; at < range.end; at++) {
        const HlToken *token = token_at(layout, at);
        const HlReplacement *found = NULL;
        if (token->kind == HL_TOKEN_END)
            continue;
        for (guint i = 0; replacements && !found && i < replacements->len; i++)
            if (g_array_index(replacements, HlReplacement, i).tokens.begin == at)
                found = &g_array_index(replacements, HlReplacement, i);
        if (last)
            append_gap(layout, text, last, token);
        if (found)
            g_string_append(text, found->text);
        else
            append_source(layout, text, token->line, token->column, token->end_line,
                          token->end_column + 1);
        last = token_at(layout, at = found ? found->tokens.end - 1 : at);
    }
    return outdented(layout, text->str, hl_layout_indent_of(layout, range.begin));
}

/* The comments between a token and the one before it go to the statement that ends there, or wait
 * for the next part. */
static void read_gap(HlLayout *layout, uint32_t at, const HlNestPart *ended, GString *waiting)
{
    uint32_t before = hl_layout_trim(layout, (HlTokenRange){0, at}).end - 1;
    g_autoptr(GString) gap = g_string_new(NULL);
    append_gap(layout, gap, token_at(layout, before), token_at(layout, at));
    g_auto(GStrv) lines = g_strsplit(gap->str, "\n", -1);
    const int indent = hl_layout_indent_of(layout, at);
    for (char **line = lines; *line; line++) {
        const char *words = *line + strspn(*line, layout->nest->is_fortran ? " \t;&" : " \t");
        if (!*words)
            continue;
        if (line == lines && ended && (!strstr(words, "/*") || strstr(words, "*/")))
            g_hash_table_insert(layout->after, (void *)ended, (void *)hl_intern(*line));
        else if (layout->is_fixed_form)
            g_string_append_printf(waiting, "\n%s", line == lines ? words : *line);
        else
            g_string_append_printf(waiting, "\n%*s%s",
                                   line == lines ? 0 : MAX(indent_of(*line) - indent, 0), "",
                                   words);
    }
}

static void read_comments(HlLayout *layout)
{
    const HlLoopNest *nest = layout->nest;
    const HlTokenRange whole = hl_layout_trim(layout, nest->root->tokens);
    g_autoptr(GString) waiting = g_string_new(NULL);
    const HlNestPart *ended = NULL;
    guint next = 1;
    for (uint32_t at = whole.begin + 1; at < whole.end; at++) {
        if (token_at(layout, at)->kind == HL_TOKEN_END)
            continue;
        read_gap(layout, at, g_steal_pointer(&ended), waiting);
        const HlNestPart *part = next < nest->parts->len ? nest->parts->pdata[next] : NULL;
        if (!part || part->tokens.begin > at)
            continue;
        next++;
        if (waiting->len)
            g_hash_table_insert(layout->before, (void *)part, (void *)hl_intern(waiting->str + 1));
        g_string_truncate(waiting, 0);
        if (!part->children) {
            ended = part;
            at = part->tokens.end - 1;
        }
    }
    layout->last_comments = waiting->len ? hl_intern(waiting->str + 1) : NULL;
}

/* The step that was seen most, or 0. */
static int most_common(const unsigned counts[TAB + 1])
{
    int best = 0;
    for (int step = 1; step <= TAB; step++)
        best = counts[step] > counts[best] ? step : best;
    return best;
}

/* From the loops of the function, of which those in the nest count double. */
static void read_style(HlLayout *layout)
{
    const HlLoopNest *nest = layout->nest;
    unsigned steps[TAB + 1] = {0}, brace_steps[TAB + 1] = {0}, ends_header = 0, stands_alone = 0;
    HL_EACH (const HlSourceLoop, loop, hl_source_loops(nest->source)) {
        const HlLoopSyntax *syntax = hl_loop_syntax(loop);
        if (loop->function != nest->root->node->loop->function)
            continue;
        const unsigned weight = hl_nest_part(nest, loop) ? 2 : 1;
        const bool has_braces = hl_token_is(nest->tokens, syntax->body.begin, "{");
        const uint32_t first = syntax->body.begin + has_braces;
        const bool is_alone =
            has_braces && token_at(layout, first - 1)->line > token_at(layout, first - 2)->line;
        const int own = hl_layout_indent_of(layout, syntax->keyword),
                  brace = is_alone ? hl_layout_indent_of(layout, first - 1) : own;
        layout->uses_tabs |= *line_at(layout, token_at(layout, first)->line) == '\t';
        *(is_alone ? &stands_alone : &ends_header) += has_braces ? weight : 0;
        brace_steps[CLAMP(brace - own, 0, TAB)] += is_alone ? weight : 0;
        const int step = hl_layout_indent_of(layout, first) - brace;
        if (step > 0 && step <= TAB)
            steps[step] += weight;
    }
    layout->indent = most_common(steps) ?: 2;
    layout->brace_indent = stands_alone > ends_header ? most_common(brace_steps) : -1;
}

void hl_layout_init(HlLayout *layout, const HlLoopNest *nest)
{
    const HlSourceLoop *root = nest->root->node->loop;
    *layout = (HlLayout){.nest = nest,
                         .is_fixed_form = hl_source_is_fixed_form(nest->source),
                         .uses_capitals = g_ascii_isupper(
                             hl_source_line(nest->source, root->line)[root->column - 1]),
                         .before = g_hash_table_new(NULL, NULL),
                         .after = g_hash_table_new(NULL, NULL),
                         .lines = g_ptr_array_new_with_free_func(g_free)};
    read_style(layout);
    read_comments(layout);
}

void hl_layout_clear(HlLayout *layout)
{
    g_clear_pointer(&layout->before, g_hash_table_unref);
    g_clear_pointer(&layout->after, g_hash_table_unref);
    g_clear_pointer(&layout->lines, g_ptr_array_unref);
}

const char *hl_layout_word(const HlLayout *layout, const char *word)
{
    g_autofree char *capitals = g_ascii_strup(word, -1);
    return hl_intern(layout->uses_capitals ? capitals : word);
}

void hl_layout_put(HlLayout *layout, int indent, const char *text)
{
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    for (char **line = lines; *line; line++) {
        const int width = !**line || (layout->is_fixed_form && line > lines)
                              ? indent_of(*line)
                              : indent + indent_of(*line),
                  tabs = layout->uses_tabs && !layout->is_fixed_form ? width / TAB : 0;
        g_autofree char *start = g_strnfill((gsize)tabs, '\t');
        g_ptr_array_add(layout->lines, g_strdup_printf("%s%*s%s", start, width - tabs * TAB, "",
                                                       *line + strspn(*line, " \t")));
    }
}

void hl_layout_append(HlLayout *layout, const char *text)
{
    char **last = (char **)&layout->lines->pdata[layout->lines->len - 1];
    g_autofree char *old = *last;
    *last = g_strconcat(old, text, NULL);
}

static bool look_alike(const char *a, const char *b)
{
    return indent_of(a) == indent_of(b) && g_str_equal(a + strspn(a, " \t"), b + strspn(b, " \t"));
}

static bool add_lines(const HlFile *file, uint32_t line, uint32_t column, GString *text,
                      GArray *edits)
{
    const bool added =
        !text->len || hl_edits_add(edits, (HlEdit){file, line, column, 0, hl_intern(text->str)});
    g_string_truncate(text, 0);
    return added;
}

bool hl_layout_edit(const HlLayout *layout, const HlFile *file, uint32_t first, uint32_t last,
                    GArray *edits)
{
    const size_t rows = last - first + 1, columns = layout->lines->len;
    char **lines = (char **)layout->lines->pdata;
    /* The longest common subsequence of each two tails. */
    g_autofree unsigned *common = g_new0(unsigned, (rows + 1) * (columns + 1));
#define COMMON(row, column) common[(row) * (columns + 1) + (column)]
    for (size_t row = rows; row--;)
        for (size_t column = columns; column--;)
            COMMON(row, column) = look_alike(line_at(layout, first + (uint32_t)row), lines[column])
                                      ? COMMON(row + 1, column + 1) + 1
                                      : MAX(COMMON(row + 1, column), COMMON(row, column + 1));
    g_autoptr(GString) added = g_string_new(NULL);
    bool fits = true;
    for (size_t row = 0, column = 0; row < rows || column < columns;) {
        const uint32_t line = first + (uint32_t)row;
        if (row < rows && column < columns && look_alike(line_at(layout, line), lines[column])) {
            fits &= add_lines(file, line, 0, added, edits);
            row++;
            column++;
        } else if (row < rows &&
                   (column == columns || COMMON(row + 1, column) >= COMMON(row, column + 1))) {
            fits &= add_lines(file, line, 0, added, edits) &&
                    hl_edits_add(edits, (HlEdit){file, line, 1, HL_WHOLE_LINE, hl_intern("")});
            row++;
        } else {
            g_string_append_printf(added, "%s\n", lines[column++]);
        }
    }
#undef COMMON
    return fits && add_lines(file, last, HL_AFTER_LOOP, added, edits);
}
