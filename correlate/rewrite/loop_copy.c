/* Copies of a loop. The loop itself stays the one that does the most, so that other edits of it
 * combine with these. */
#include "correlate/rewrite/rewriter.h"

/* What may stand only once in a function, or only in its place. */
static bool has_unique_parts(const HlRewriter *r)
{
    const GArray *tokens = r->editor.tokens;
    const HlLoopSyntax *loop = r->editor.loop;
    for (uint32_t at = loop->whole.begin; at < loop->whole.end && !r->body->is_fortran; at++)
        if (hl_token_among(tokens, at, " static thread_local _Thread_local asm __asm__ ") ||
            (hl_token_among(tokens, at - 1, " ; { } ") && hl_token_is(tokens, at + 1, ":") &&
             !hl_token_is(tokens, at, "default")))
            return true;
    HL_EACH_IN (const HlPragma, pragma, hl_source_syntax(r->editor.source)->pragmas)
        if (strstr(pragma->text, " end ") && pragma->token >= loop->whole.end &&
            pragma->token <= loop->whole.end + 1 && loop->pragmas.begin != loop->pragmas.end)
            return true;
    return false;
}

static bool has_whole_conditionals(const HlRewriter *r)
{
    const HlSourceLoop *loop = &r->editor.loop->loop;
    int open = 0;
    for (uint32_t number = loop->first_line; number <= loop->end_line && open >= 0; number++) {
        const char *line = hl_source_line(r->editor.source, number);
        line += strspn(line, " \t");
        if (*line != '#')
            continue;
        line += 1 + strspn(line + 1, " \t");
        open += g_str_has_prefix(line, "if") - g_str_has_prefix(line, "endif");
        open -= !open && g_str_has_prefix(line, "el");
    }
    return !open;
}

const char *hl_loop_copy(HlRewriter *r)
{
    const HlLoopSyntax *syntax = r->editor.loop;
    const HlSourceLoop *loop = &syntax->loop;
    const bool has_spare_semicolon =
        hl_token_is(r->editor.tokens, syntax->whole.end, ";") &&
        hl_token(r->editor.tokens, syntax->whole.end)->line == loop->end_line;
    r->failed |=
        hl_has_card_numbers(hl_edited_file(&r->editor), loop->first_line, loop->end_line) ||
        has_unique_parts(r) || !has_whole_conditionals(r) ||
        !hl_editor_starts_line(&r->editor, syntax->whole.begin) ||
        !hl_rewriter_ends_line(r, syntax->whole.end + has_spare_semicolon);
    g_autoptr(GPtrArray) labels = r->body->is_fortran ? hl_labels_renew(r) : g_ptr_array_new();
    g_autoptr(GString) text = g_string_new(NULL);
    for (uint32_t number = loop->first_line; number <= loop->end_line; number++) {
        g_autofree char *old = g_strconcat(hl_source_line(r->editor.source, number), "\n", NULL);
        g_autofree char *line =
            hl_edits_line((const HlEdit *)r->edits->data, r->editor.file, number, old);
        g_string_append(text, line);
    }
    g_array_set_size(r->edits, 0);
    hl_labels_check(r, labels, text->str);
    return hl_intern(text->str);
}

static bool takes_indentation(const HlRewriter *r, const char *line)
{
    return line[strspn(line, " \t")] && (*line == ' ' || *line == '\t' || !strchr("#!", *line)) &&
           !hl_rewriter_is_fixed_form(r);
}

static const char *indented(const HlRewriter *r, const char *text)
{
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    g_autoptr(GString) out = g_string_new(NULL);
    for (char **line = lines; *line && line[1]; line++)
        g_string_append_printf(
            out, "%s%s\n", takes_indentation(r, *line) ? hl_rewriter_indent_step(r) : "", *line);
    return hl_intern(out->str);
}

static void indent_line(HlRewriter *r, uint32_t number)
{
    const char *step = hl_rewriter_indent_step(r);
    for (guint i = 0; i < r->edits->len; i++) {
        const HlEdit *edit = &g_array_index(r->edits, HlEdit, i);
        if (edit->line == number && edit->column == 1 && edit->length == strlen(step) &&
            !*edit->text) { /* an arm that was moved out by as much */
            g_array_remove_index(r->edits, i);
            return;
        }
    }
    if (takes_indentation(r, hl_source_line(r->editor.source, number)))
        hl_edits_add(r->edits, (HlEdit){r->editor.file, number, 1, 0, hl_intern(step)});
}

void hl_loop_add_version(HlRewriter *r, const char *test, bool copy_if, const char *copy)
{
    const HlSourceLoop *loop = &r->editor.loop->loop;
    const bool is_fortran = r->body->is_fortran;
    hl_rewriter_make_room(r, r->body->root);
    const char *opening = hl_rewriter_line(r, loop->line,
                                           is_fortran ? hl_spell_fortran(r, "if (%s) then", test)
                                                      : hl_intern_printf("if (%s) {", test)),
               *middle = hl_rewriter_line(r, loop->line,
                                          is_fortran ? hl_spell_fortran(r, "else") : "} else {"),
               *closing = hl_rewriter_line(r, loop->line,
                                           is_fortran ? hl_spell_fortran(r, "end if") : "}");
    copy = indented(r, copy);
    for (uint32_t number = loop->first_line; number <= loop->end_line; number++)
        indent_line(r, number);
    hl_rewriter_add(
        r, (HlEdit){r->editor.file, loop->first_line, 0, 0,
                    copy_if ? hl_intern_printf("%s\n%s%s", opening, copy, middle) : opening});
    hl_rewriter_add(
        r, (HlEdit){r->editor.file, loop->end_line, HL_AFTER_LOOP, 0,
                    copy_if ? closing : hl_intern_printf("%s\n%s%s", middle, copy, closing)});
}

static const char *first_iterations(HlRewriter *r, int64_t count)
{
    const HlLoopHeader *header = &r->body->header;
    const HlNode *test = hl_child(r->body->root, 1);
    if (r->body->is_fortran)
        hl_rewriter_replace(r, header->bound,
                            hl_spell_fortran(r, "min(%s, %s)", hl_spell(r, header->bound),
                                             hl_spell_plus(r, header->start, count - 1)));
    else
        hl_rewriter_replace(r, test,
                            hl_intern_printf("%s && %s < %s", hl_spell(r, test),
                                             header->counter->name,
                                             hl_spell_plus(r, header->start, count)));
    return hl_loop_copy(r);
}

static const char *last_iterations(HlRewriter *r, int64_t first, int64_t count)
{
    const HlLoopHeader *header = &r->body->header;
    const char *earliest = hl_spell_plus(r, header->start, first),
               *start = hl_spell_plus(r, header->bound, (header->relation[1] == '=') - count);
    hl_rewriter_replace(
        r, header->start,
        r->body->is_fortran
            ? hl_spell_fortran(r, "max(%s, %s)", start, earliest)
            : hl_intern_printf("%s > %s ? %s : %s",
                               hl_spell_plus(r, header->bound, header->relation[1] == '='),
                               hl_spell_plus(r, header->start, first + count), start, earliest));
    return hl_loop_copy(r);
}

void hl_loop_peel(HlRewriter *r, int64_t first, int64_t last)
{
    static const HlConditionKind dead_counter = {
        HL_SAFETY_NEEDS_PROMISE, .words = "only if {0} is not read after a very short loop"};
    const HlLoopHeader *header = &r->body->header;
    const HlSourceLoop *loop = &r->editor.loop->loop;
    if (!header->counter || header->step != 1 || *header->relation != '<' || r->body->has_jumps ||
        loop->first_line != loop->line || header->counter->type.rank ||
        header->counter->type.size < 4) {
        r->failed = true;
        return;
    }
    if (r->p->e->source_facts->counter_is_live)
        HL_REQUIRE(r->fix, dead_counter, header->counter->name);
    hl_rewriter_require_invariant(r, header->bound);
    hl_rewriter_require_invariant(r, header->start);
    const char *start = hl_spell_plus(r, header->start, first),
               *before = first ? first_iterations(r, first) : NULL,
               *after = last ? last_iterations(r, first, last) : "";
    hl_rewriter_make_room(r, r->body->root);
    hl_rewriter_add(r, (HlEdit){r->editor.file, loop->end_line, HL_AFTER_LOOP, 0, after});
    if (first) {
        hl_rewriter_add(r, (HlEdit){r->editor.file, loop->line, 0, 0, before});
        hl_rewriter_replace(r, header->start, start);
    }
    /* An unsigned bound must not pass 0. */
    const bool moves_counter = header->bound->type.is_unsigned || header->counter->type.is_unsigned;
    if (last)
        hl_rewriter_replace(
            r, moves_counter ? hl_child(hl_child(r->body->root, 1), 0) : header->bound,
            moves_counter ? hl_spell_plus(r, hl_child(hl_child(r->body->root, 1), 0), last)
                          : hl_spell_plus(r, header->bound, -last));
}
