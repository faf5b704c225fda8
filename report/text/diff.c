#include "correlate/compare/changes.h"
#include "correlate/input/run_facts.h"
#include "correlate/source/source_cache.h"
#include "report/text/parts.h"

enum {
    DEFAULT_TOP = 20,
    STATUS_COLUMN = 62,
    CLIP = 150,
};

static void put_side(HlPage *page, const HlSide *side)
{
    const char *build = hl_analysis_build(side->full);
    hl_put(page, HL_STYLE_STRONG, "%s", side->name);
    if (build)
        hl_put(page, HL_STYLE_PLAIN, " (%s)", build);
}

static void put_heading(HlPage *page, const HlChanges *changes)
{
    put_side(page, changes->old_side);
    hl_put(page, HL_STYLE_PLAIN, " -> ");
    put_side(page, changes->new_side);
    hl_put(page, HL_STYLE_PLAIN, ": %s in both", hl_text_count(changes->compared, "loop"));
    if (changes->profiled)
        hl_put(page, HL_STYLE_PLAIN, ", with the %s build's time", changes->profiled);
    hl_put_newline(page);

    unsigned regressions = 0;
    HL_EACH (const HlChange, change, changes->list)
        regressions += change->regression;
    const unsigned others = changes->list->len - regressions;
    const unsigned hidden = changes->regressions_left_out;
    const bool any = others || changes->cold || changes->untouched;
    if (regressions)
        hl_put(page, HL_STYLE_BAD, "%s%s", hl_text_count(regressions, "regression"),
               hidden ? ", and " : "");
    if (hidden)
        hl_put(page, HL_STYLE_NOTE, "%s left out", hl_text_count(hidden, "regression"));
    if (!regressions && !hidden)
        hl_put(page, HL_STYLE_GOOD, "%s", any ? "Nothing regressed" : "No changes");
    if (others)
        hl_put(page, HL_STYLE_PLAIN, "; %s",
               hl_text_count(others, regressions || hidden ? "other change" : "change"));
    hl_put_line(page, HL_STYLE_PLAIN, ".");
}

static void put_title(HlPage *page, const HlChange *change, unsigned rank)
{
    hl_put(page, HL_STYLE_STRONG, "%u. ", rank);
    if (change->share >= 0)
        hl_put(page, HL_STYLE_STRONG, "%4.1f%%  ", 100 * change->share);
    hl_put(page, HL_STYLE_STRONG, "%s:%u", change->site.file->name, change->site.line);
    hl_put(page, HL_STYLE_PLAIN, "  %s",
           change->after ? hl_loop_owner(change->after)
                         : hl_text_short_name(change->function ?: "", 40));
    const char *words = hl_intern_printf("%s%s", hl_text_clip(change->headline, CLIP),
                                         change->accepted ? " (accepted)" : "");
    const unsigned room = page->width - MIN(page->width, (unsigned)strlen(words));
    hl_put_padding(page, page->width ? MIN(STATUS_COLUMN, room) : STATUS_COLUMN, 2);
    hl_put_line(page,
                change->regression                  ? HL_STYLE_BAD
                : change->kind == HL_CHANGE_STARTED ? HL_STYLE_GOOD
                                                    : HL_STYLE_NOTE,
                "%s", words);
}

static void put_line(HlPage *page, const HlAnalysis *analysis, const HlChange *change)
{
    const HlSource *source = hl_source_cache_source(analysis->sources, change->site.file);
    const uint32_t line = change->site.line;
    if (source && hl_source_line(source, line)) {
        const HlListing listing = {source, 1, hl_line_indent(source, line), page->width ?: CLIP};
        hl_put_source_line(page, &listing, line, 0);
    }
}

static void put_before(HlPage *page, const HlChange *change)
{
    const HlLoop *old = change->before;
    g_autoptr(GString) words = g_string_new(hl_loop_status(old));
    if (old->diagnosis.cause != HL_CAUSE_NONE && old->diagnosis.cause != HL_CAUSE_UNKNOWN)
        g_string_append_printf(words, " (%s)", hl_cause_name(old->diagnosis.cause));
    if (old->site.line != change->site.line ||
        !g_str_has_suffix(old->site.file->name, change->site.file->name))
        g_string_append_printf(words, ", at %s:%u", old->site.file->name, old->site.line);
    hl_put_field(page, "was", HL_STYLE_FAINT, words->str);
}

static void put_change(HlPage *page, const HlAnalysis *analysis, const HlChange *change,
                       unsigned rank)
{
    put_title(page, change, rank);
    if (!change->after)
        put_line(page, analysis, change);
    else if (change->kind == HL_CHANGE_STARTED)
        hl_put_field(page, "now", HL_STYLE_GOOD, hl_loop_status(change->after));
    else if (!change->accepted)
        hl_put_entry_body(page, analysis, change->after, change->site);
    if (change->reason)
        hl_put_field(page, change->after ? "note" : "why", HL_STYLE_NOTE,
                     change->callee ? hl_text_clip(change->reason, CLIP) : change->reason);
    if (change->before)
        put_before(page, change);
}

static void put_left_out(HlPage *page, const HlView *view, unsigned past_top)
{
    const HlChanges *changes = view->changes;
    g_autoptr(GString) list = g_string_new(NULL);
    if (past_top)
        hl_list_append(list, hl_intern_printf("%u more (--top 0 shows all)", past_top));
    if (changes->cold)
        hl_list_append(list, hl_intern_printf("%u with under %g%% of the time", changes->cold,
                                              100 * view->min_share));
    if (changes->untouched)
        hl_list_append(list, hl_intern_printf("%u outside the patch", changes->untouched));
    if (!list->len)
        return;
    hl_put_newline(page);
    hl_put_line(page, HL_STYLE_FAINT, "Left out: %s.", list->str);
}

bool hl_write_text_diff(const HlAnalysis *analysis, const HlView *view, GString *out,
                        GError **error G_GNUC_UNUSED)
{
    HlPage page = hl_page_for(view, out);
    const GPtrArray *list = view->changes->list;
    const unsigned shown = MIN(list->len, view->top ?: DEFAULT_TOP);
    put_heading(&page, view->changes);
    for (unsigned i = 0; i < shown; i++) {
        hl_put_newline(&page);
        put_change(&page, analysis, list->pdata[i], i + 1);
    }
    put_left_out(&page, view, list->len - shown);
    return true;
}
