/* For an array statement such as a(i, :) that walks across columns. It is written as a do loop in
 * a copy of the source, where the rewrites of nests can then turn or tile it. */
#include "correlate/advice/catalogue.h"
#include "correlate/rewrite/nest/nest_editor.h"
#include "correlate/rewrite/scalarize.h"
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

/* The first loop with that counter from a line on. */
static const HlSourceLoop *loop_over(HlSource *source, const char *counter, uint32_t line)
{
    HL_EACH (const HlSourceLoop, loop, hl_source_loops(source))
        if (loop->line >= line && loop->kind == HL_SOURCE_DO &&
            !g_ascii_strcasecmp(
                hl_token(hl_source_syntax(source)->tokens, hl_loop_syntax(loop)->init.begin)->text,
                counter))
            return loop;
    return NULL;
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

static bool walks_across(const HlEvidence *e)
{
    HL_EACH_SOURCE_FACT (access, e, STRIDED)
        if (access->other)
            return true;
    return false;
}

static void propose(const HlProposal *p)
{
    const HlEvidence *e = p->e;
    g_auto(HlRewriter) r = {0};
    if (!e->loop->source || e->loop->source->kind != HL_SOURCE_ARRAY || !walks_across(e) ||
        hl_proposal_has(p, " interchange tile ") || !hl_rewriter_init(&r, p))
        return;
    const char *counter = hl_scalarize(&r);
    if (!counter)
        return;
    g_autoptr(HlSource) source = edited_source(r.editor.source, r.editor.file, r.edits);
    HlLoop loop = *e->loop;
    loop.source = loop_over(source, counter, e->loop->source->line);
    g_autoptr(HlSourceFacts) facts = loop.source ? hl_source_facts(source, loop.source) : NULL;
    /* The statement reads all its operands before it stores anything. */
    const bool is_sum = !hl_child(hl_node_unwrapped(hl_child(r.body->root, 3)), 0)->type.rank;
    if (!facts || !(facts->independent || is_sum) || facts->overlaps->len)
        return;
    HlEvidence view = *e;
    view.loop = &loop, view.source = source, view.source_facts = facts, view.body = NULL;
    HlProposal in_view = *p;
    in_view.e = &view;
    const guint before = p->fixes->len;
    hl_fix_interchange.propose(&in_view);
    hl_fix_tiling.propose(&in_view);
    hl_body_free(view.body);
    for (guint i = before; i < p->fixes->len; i++) {
        HlFix *fix = p->fixes->pdata[i];
        fix->words = hl_intern_printf("write the statement as a do loop over %s; then %s", counter,
                                      fix->words);
        if (fix->edits->len)
            rebase(&r, source, fix);
    }
}

const HlFixKind hl_fix_row_sections = {
    .lifts = HL_NEST_CAUSES, .relieves = HL_ANY_LIMIT, .propose = propose};
