#include "correlate/rewrite/restated.h"

#include "correlate/source/scan/compilation.h"

static HlSource *edited_source(HlSource *source, const HlFile *file, const GArray *edits)
{
    g_autoptr(GString) text = g_string_new(NULL);
    const HlEdit *list = hl_edits_keep(edits);
    for (uint32_t number = 1; number <= hl_source_line_count(source); number++) {
        g_autofree char *line = g_strconcat(hl_source_line(source, number), "\n", NULL);
        g_autofree char *edited = list ? hl_edits_line(list, file, number, line) : NULL;
        g_string_append(text, edited ?: line);
    }
    HlSource *copy = hl_source_new(hl_source_name(source), text->str, text->len);
    hl_source_set_compilation(copy, hl_source_compilation(source));
    return copy;
}

HlSource *hl_restated_source(HlRewriter *r)
{
    r->failed |= !hl_continue_lines(hl_edited_file(&r->editor), r->edits);
    GHashTable *known = r->p->e->restated;
    g_autoptr(GString) key = g_string_new(NULL);
    HL_EACH_IN (const HlEdit, edit, r->edits)
        g_string_append_printf(key, "%u %u %u %s\n", edit->line, edit->column, edit->length,
                               edit->text);
    HlSource *source = g_hash_table_lookup(known, key->str);
    if (!source) {
        source = edited_source(r->editor.source, r->editor.file, r->edits);
        g_hash_table_insert(known, g_strdup(key->str), source);
    }
    return source;
}

/* Puts in place of the fix's edits, which are of `written_out`, those that lead from the user's
 * text to the same result. */
static void rebase(const HlRewriter *r, HlSource *written_out, HlFix *fix)
{
    const HlFile *file = r->editor.file;
    g_autoptr(HlSource) result = edited_source(written_out, file, fix->edits);
    g_array_set_size(fix->edits, 0);
    HL_EACH_IN (const HlEdit, edit, r->edits)
        if (edit->column == HL_AFTER_STATEMENT)
            hl_edits_add(fix->edits, *edit);
    g_autoptr(HlSource) declared = edited_source(r->editor.source, file, fix->edits);
    const uint32_t added = hl_source_line_count(declared) - hl_source_line_count(r->editor.source);
    uint32_t first = 1, old_last = hl_source_line_count(declared),
             new_last = hl_source_line_count(result);
    while (first < MIN(old_last, new_last) &&
           g_str_equal(hl_source_line(declared, first), hl_source_line(result, first)))
        first++;
    for (; first < MIN(old_last, new_last) &&
           g_str_equal(hl_source_line(declared, old_last), hl_source_line(result, new_last));
         new_last--)
        old_last--;
    g_autoptr(GString) lines = g_string_new(NULL);
    for (uint32_t line = first; line <= new_last; line++)
        g_string_append_printf(lines, "%s%s", line > first ? "\n" : "",
                               hl_source_line(result, line));
    hl_edits_add(fix->edits, (HlEdit){file, first - added, 0, 0, hl_intern(lines->str)});
    for (uint32_t line = first; line <= old_last; line++)
        hl_edits_add(fix->edits, (HlEdit){file, line - added, 1, HL_WHOLE_LINE, hl_intern("")});
}

void hl_propose_restated(HlRewriter *r, const HlSourceLoop *loop, const HlSourceFacts *facts,
                         void (*propose)(const HlProposal *p), const char *step)
{
    HlProposal p = *r->p;
    HlEvidence e = *p.e;
    HlLoop view = *e.loop;
    view.source = loop;
    e.loop = &view, e.source = hl_restated_source(r), e.source_facts = facts, e.body = NULL;
    p.e = &e;
    if (r->failed)
        return;
    g_autoptr(GPtrArray) known = g_ptr_array_new();
    g_ptr_array_extend(known, p.fixes, NULL, NULL);
    propose(&p);
    hl_body_free(e.body);
    HL_EACH (HlFix, fix, p.fixes) {
        if (g_ptr_array_find(known, fix, NULL))
            continue;
        fix->words = hl_intern_printf("%s; then %s", step, fix->words);
        if (fix->edits->len)
            rebase(r, e.source, fix);
    }
}
