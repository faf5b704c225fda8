/* Whole functions or files, with their samples and remarks in place. */
#include <stdio.h>

#include "correlate/input/run_facts.h"
#include "correlate/source/source_cache.h"
#include "report/common/limit_words.h"
#include "report/text/parts.h"

enum {
    MOST_MINOR = 2, /* remarks on a line that are about neither vectorizing nor inlining */
    WORDS_WIDTH = 200,
};

/* The share from which a line, loop or function counts as hot. */
#define HOT 0.005

typedef struct {
    HlPage *page;
    const HlAnalysis *analysis;
    const HlView *view;
    const HlExcerpt *excerpt;
    HlListing listing;
    GHashTable *rows; /* line number to HlLine */
    GPtrArray *loops; /* those of the excerpt */
} Annotator;

static void put_comment(const Annotator *at, HlSite site, HlStyle style, const char *text)
{
    hl_put_under(at->page, &at->listing, site.line, site.column);
    hl_put(at->page, style, "^ ");
    hl_put_paragraph(at->page, style, text);
}

static bool is_hot_call(const Annotator *at, const HlNote *note)
{
    const HlAnalysis *analysis = at->analysis;
    const HlLine *row = g_hash_table_lookup(at->rows, GUINT_TO_POINTER(note->site.line));
    if (!analysis->profile || (row && hl_share(analysis, row->tally) >= HOT))
        return true;
    HL_EACH (const HlFunction, function, analysis->hotspots.functions) {
        if (hl_share(analysis, function->tally) < HOT)
            break;
        if (function->name == note->remark->callee)
            return true;
    }
    const HlSourceLoop *around = hl_source_cache_loop(analysis->sources, note->site);
    HL_EACH (const HlLoop, loop, at->loops)
        if (around && loop->source == around && hl_share(analysis, loop->time.own) >= HOT)
            return true;
    return false;
}

static bool wanted(const Annotator *at, const HlNote *note, unsigned *minor)
{
    const HlRemark *remark = note->remark;
    if (at->view->topics)
        return at->view->topics & (1u << remark->topic);
    if (remark->topic == HL_TOPIC_INLINE)
        return remark->kind == HL_KIND_MISSED && is_hot_call(at, note);
    if (remark->role != HL_ROLE_NOTE || note->verdict.file)
        return true;
    return remark->kind == HL_KIND_PASSED && remark->topic != HL_TOPIC_OTHER &&
           (*minor)++ < MOST_MINOR;
}

static void put_remarks(const Annotator *at, uint32_t line)
{
    const GPtrArray *notes = at->analysis->feedback.notes;
    g_autoptr(GHashTable) said = g_hash_table_new(NULL, NULL);
    unsigned minor = 0;
    for (guint i = hl_notes_from(notes, at->excerpt->file, line); i < notes->len; i++) {
        const HlNote *note = notes->pdata[i];
        const HlRemark *remark = note->remark;
        if (note->site.file != at->excerpt->file || note->site.line != line)
            break;
        if (g_hash_table_contains(said, remark->message) || !wanted(at, note, &minor))
            continue;
        g_hash_table_add(said, (void *)remark->message);
        g_autofree char *text = g_strdup_printf("%s: %s", hl_compiler_name(remark->compiler) ?: "",
                                                hl_text_clip(remark->message, WORDS_WIDTH));
        put_comment(at, note->site, HL_STYLE_FAINT, text);
    }
}

static void put_measured(const Annotator *at, const HlLoop *loop, GHashTable *said)
{
    const char *measured = hl_loop_measured_words(loop);
    if (measured && g_hash_table_add(said, (void *)measured))
        put_comment(at, loop->site, HL_STYLE_NOTE, hl_intern_printf("ran: %s", measured));
    g_autoptr(GString) strides = g_string_new(NULL);
    g_autoptr(GHashTable) named = g_hash_table_new(NULL, NULL);
    HL_EACH_IN (const HlAccess, access, loop->measurement.accesses)
        if (access->has_stride && g_hash_table_add(named, (void *)hl_access_words(access)))
            g_string_append_printf(strides, "%s%s", strides->len ? "; " : "",
                                   hl_access_words(access));
    if (strides->len && g_hash_table_add(said, (void *)hl_intern(strides->str)))
        put_comment(at, loop->site, HL_STYLE_FAINT, strides->str);
}

static void put_findings(const Annotator *at, uint32_t line)
{
    if (at->view->topics && !(at->view->topics & (1u << HL_TOPIC_VECTORIZE)))
        return;
    g_autoptr(GHashTable) said = g_hash_table_new(NULL, NULL);
    HL_EACH (const HlLoop, loop, at->loops) {
        if (loop->site.line != line || (!loop->verdict.says && !loop->compiled.ran))
            continue;
        g_autoptr(GString) text = g_string_new(hl_loop_status(loop));
        if (loop->time.total.samples)
            g_string_append_printf(text, ", %.1f%%",
                                   100 * hl_share(at->analysis, loop->time.total));
        if (loop->inlined_into && loop->time.total.samples)
            g_string_append_printf(text, " in %s", hl_text_short_name(loop->inlined_into, 40));
        if (hl_loop_kernel_time(at->analysis, loop))
            g_string_append_printf(text, " (%.1f%% in the kernel)",
                                   100 * hl_share(at->analysis, loop->time.kernel));
        if (loop->diagnosis.why && loop->diagnosis.cause != HL_CAUSE_OUTER_LOOP)
            g_string_append_printf(text, ": %s", loop->diagnosis.why);
        if (g_hash_table_add(said, (void *)hl_intern(text->str)))
            put_comment(at, loop->site, hl_loop_style(loop), text->str);
        put_measured(at, loop, said);
        if (!hl_loop_hints(loop)->len)
            continue;
        const char *fix = hl_intern_printf(
            "fix: %s", hl_hint_with_gain(&g_array_index(hl_loop_hints(loop), HlHint, 0)));
        if (g_hash_table_add(said, (void *)fix))
            put_comment(at, loop->site, HL_STYLE_GOOD, fix);
    }
}

static void put_line(const Annotator *at, uint32_t line)
{
    const HlLine *row = g_hash_table_lookup(at->rows, GUINT_TO_POINTER(line));
    hl_put_source_line(at->page, &at->listing, line, row ? hl_share(at->analysis, row->tally) : 0);
    const double inlined = row ? hl_share(at->analysis, row->inlined) : 0;
    if (row && inlined >= HOT)
        put_comment(at, row->site, HL_STYLE_NOTE,
                    hl_intern_printf("%.1f%% in code inlined here", 100 * inlined));
    put_findings(at, line);
    put_remarks(at, line);
}

static void put_excerpt(HlPage *page, const HlAnalysis *analysis, const HlView *view,
                        const HlExcerpt *excerpt)
{
    g_autoptr(GHashTable) rows = g_hash_table_new(NULL, NULL);
    HL_EACH (HlLine, row, analysis->hotspots.lines)
        if (row->site.file == excerpt->file)
            g_hash_table_insert(rows, GUINT_TO_POINTER(row->site.line), row);
    g_autoptr(GPtrArray) loops = g_ptr_array_new();
    HL_EACH (HlLoop, loop, analysis->loops)
        if (loop->site.file == excerpt->file && loop->site.line >= excerpt->first &&
            loop->site.line <= excerpt->last)
            g_ptr_array_add(loops, loop);
    const HlListing listing = {hl_source_cache_source(analysis->sources, excerpt->file),
                               snprintf(NULL, 0, "%u", excerpt->last), 0, 0};
    const Annotator at = {page, analysis, view, excerpt, listing, rows, loops};

    hl_put_newline(page);
    hl_put(page, HL_STYLE_STRONG, "%s", excerpt->file->name);
    if (excerpt->function)
        hl_put(page, HL_STYLE_STRONG, ":%u  %s", excerpt->first, excerpt->function);
    if (analysis->profile)
        hl_put(page, HL_STYLE_PLAIN, "  %.1f%%", 100 * hl_share(analysis, excerpt->tally));
    hl_put_newline(page);
    for (uint32_t line = excerpt->first; line <= excerpt->last; line++)
        put_line(&at, line);
    HL_EACH (const HlLoop, loop, loops)
        if (view->assembly && loop->compiled.machine &&
            (loop->time.own.samples || !excerpt->tally.samples))
            hl_put_assembly(page, analysis, loop);
}

bool hl_write_annotated(const HlAnalysis *analysis, const HlView *view, GString *out,
                        GError **error)
{
    g_autoptr(GPtrArray) excerpts = hl_excerpts_select(analysis, view, error);
    if (!excerpts)
        return false;
    HlPage page = hl_page_for(view, out);
    hl_put_heading(&page, analysis);
    HL_EACH (const HlExcerpt, excerpt, excerpts)
        put_excerpt(&page, analysis, view, excerpt);
    if (!excerpts->len)
        hl_put_line(&page, HL_STYLE_PLAIN, "There is no source to annotate.");
    return true;
}
