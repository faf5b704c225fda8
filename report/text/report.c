/* The text report: the answer, then the loops that matter, then where the rest of the time is. */
#include "correlate/input/run_facts.h"
#include "report/common/limit_words.h"
#include "report/text/copies.h"
#include "report/text/parts.h"

enum {
    DEFAULT_TOP = 5,
    MOST_FUNCTIONS = 5,
};

/* The least that is named in the closing sentence. */
#define LEAST_SHARE 0.0005

/* From which even a loop with nothing to mend is listed, for what the run shows of it. */
#define LARGE_SHARE 0.1

/* Vector code is left out only if its time is in that code. */
static bool needs_attention(const HlAnalysis *analysis, const HlLoop *loop)
{
    return (loop->measurement.has_registers &&
            hl_share(analysis, hl_loop_cost(loop)) >= LARGE_SHARE) ||
           hl_loop_hints(loop)->len || loop->diagnosis.cause != HL_CAUSE_NONE ||
           2 * loop->time.self.weight < hl_loop_cost(loop).weight;
}

static void put_caveat(HlPage *page, const HlAnalysis *analysis)
{
    const char *caveat = hl_report_caveat(analysis);
    if (caveat)
        hl_put_paragraph(page, HL_STYLE_FAINT, caveat);
}

static void add_clause(GString *sentence, double share, const char *where)
{
    if (share >= LEAST_SHARE)
        hl_list_append(sentence, hl_intern_printf("%.1f%% %s", 100 * share, where));
}

static bool is_among(const HlEntry *entry, const GPtrArray *shown)
{
    return g_ptr_array_find((GPtrArray *)shown, entry, NULL);
}

static void add_other_loops(GString *sentence, const HlAnalysis *analysis, const GPtrArray *entries,
                            const GPtrArray *shown, bool vector)
{
    HlTally sum = {0};
    unsigned count = 0;
    const HlLoop *hottest = NULL;
    HL_EACH (const HlEntry, entry, entries) {
        const HlLoop *loop = &entry->sum;
        if (loop->time.own.samples && hl_loop_is_vector(loop) == vector &&
            !is_among(entry, shown)) {
            hl_tally_add(&sum, loop->time.own);
            hottest = hottest ?: loop;
            count++;
        }
    }
    if (!hottest)
        return;
    const char *loops = hl_text_count(count, vector ? "vectorized loop" : "other loop");
    add_clause(sentence, hl_share(analysis, sum),
               !vector ? hl_intern_printf("in %s", loops)
                       : hl_intern_printf("in %s (%s%s)", loops, count > 1 ? "most in " : "",
                                          hl_loop_users_place(hottest)));
}

static void put_elsewhere(HlPage *page, const HlAnalysis *analysis, const GPtrArray *entries,
                          const GPtrArray *shown)
{
    g_autoptr(GString) sentence = g_string_new(NULL), libraries = g_string_new(NULL);
    add_other_loops(sentence, analysis, entries, shown, true);
    add_other_loops(sentence, analysis, entries, shown, false);
    HlTally outside = {0};
    HL_EACH (const HlImage, image, analysis->images) {
        const HlTally *tally = g_hash_table_lookup(analysis->outside, image);
        if (tally && (image->is_system || image->lacks))
            add_clause(libraries, hl_share(analysis, *tally),
                       image->lacks ? hl_intern_printf("in %s (%s)", image->name, image->lacks)
                                    : hl_intern_printf("in %s", image->name));
        else if (tally)
            hl_tally_add(&outside, *tally);
    }
    add_clause(sentence, hl_share(analysis, outside), "outside loops");
    if (libraries->len)
        hl_list_append(sentence, libraries->str);
    if (!sentence->len)
        return;
    hl_put_newline(page);
    hl_put_paragraph(
        page, HL_STYLE_PLAIN,
        hl_intern_printf("%s: %s.", shown->len ? "Elsewhere" : "The time", sentence->str));
}

static void put_lone_calls(HlPage *page, const HlAnalysis *analysis)
{
    g_autoptr(GString) list = g_string_new(NULL);
    for (guint i = 0; i < MIN(analysis->lone_calls->len, MOST_FUNCTIONS); i++) {
        const HlLoneCall *call = &g_array_index(analysis->lone_calls, HlLoneCall, i);
        add_clause(list, hl_share(analysis, call->tally),
                   hl_intern_printf("in %s (%s:%u)", hl_text_short_name(call->name, 60),
                                    call->site.file->name, call->site.line));
    }
    if (list->len)
        hl_put_paragraph(page, HL_STYLE_PLAIN,
                         hl_intern_printf("Of that, by call: %s.", list->str));
}

static void put_functions(HlPage *page, const HlAnalysis *analysis)
{
    for (guint i = 0; i < MIN(analysis->hotspots.functions->len, MOST_FUNCTIONS); i++) {
        const HlFunction *function = analysis->hotspots.functions->pdata[i];
        if (!i)
            hl_put_newline(page);
        hl_put(page, HL_STYLE_STRONG, "%7.1f%%", 100 * hl_share(analysis, function->tally));
        hl_put(page, HL_STYLE_PLAIN, "  %s", hl_text_short_name(function->name, 60));
        if (function->scope || function->site.file)
            hl_put(page, HL_STYLE_FAINT, "  %s",
                   function->site.file ? function->site.file->name : function->image->name);
        hl_put_newline(page);
    }
}

static void pick(GPtrArray *shown, const GPtrArray *entries, const HlAnalysis *analysis,
                 const HlView *view, bool any)
{
    HL_EACH (HlEntry, entry, entries) {
        const HlLoop *loop = &entry->sum;
        if (shown->len < (view->top ?: DEFAULT_TOP) && hl_loop_cost(loop).samples &&
            hl_share(analysis, hl_loop_cost(loop)) + hl_share(analysis, loop->diagnosis.callee) >=
                view->min_share &&
            (any || needs_attention(analysis, loop)) && entry->is_kept)
            g_ptr_array_add(shown, entry);
    }
}

static void put_narrowing(HlPage *page, const HlAnalysis *analysis, const HlView *view)
{
    if (!view->changed)
        return;
    unsigned count = 0;
    HlTally sum = {0};
    HL_EACH (const HlLoop, loop, analysis->loops)
        if ((loop->time.own.samples || !analysis->profile) &&
            hl_patch_touches_loop(view->changed, loop)) {
            hl_tally_add(&sum, loop->time.own);
            count++;
        }
    const char *loops = analysis->profile ? hl_intern_printf("%s, with %.1f%% of the time",
                                                             hl_text_count(count, "sampled loop"),
                                                             100 * hl_share(analysis, sum))
                                          : hl_text_count(count, "loop");
    hl_put_paragraph(page, HL_STYLE_PLAIN,
                     hl_intern_printf("Narrowed by --changed: it keeps %s.", loops));
}

static void put_ranked(HlPage *page, const HlAnalysis *analysis, const HlView *view)
{
    const HlAnswer answer = hl_report_answer(analysis);
    hl_put_paragraph(page, HL_STYLE_STRONG,
                     hl_intern_printf("%s.%s", answer.headline, answer.margins));
    const char *breakdown = hl_report_breakdown(analysis);
    if (breakdown)
        hl_put_paragraph(page, HL_STYLE_PLAIN, breakdown);
    const char *priority = view->changed ? NULL : hl_report_priority(analysis);
    if (priority)
        hl_put_paragraph(page, HL_STYLE_GOOD, priority);
    put_caveat(page, analysis);
    put_narrowing(page, analysis, view);
    g_autoptr(GPtrArray) shown = g_ptr_array_new();
    g_autoptr(GPtrArray) entries = hl_entries_new(analysis, view);
    pick(shown, entries, analysis, view, view->top == UINT_MAX);
    if (!shown->len)
        pick(shown, entries, analysis, view, true);
    HL_EACH (const HlEntry, entry, shown) {
        hl_put_newline(page);
        hl_put_entry(page, analysis, &entry->sum, entry_at + 1, hl_entry_copies(analysis, entry));
    }
    if (!shown->len && !view->changed)
        put_functions(page, analysis);
    put_elsewhere(page, analysis, entries, shown);
    put_lone_calls(page, analysis);
    const char *unreached = hl_report_unreached(analysis);
    if (unreached)
        hl_put_paragraph(page, HL_STYLE_PLAIN, unreached);
}

static bool is_missed(const HlLoop *loop)
{
    return loop->diagnosis.cause != HL_CAUSE_OUTER_LOOP &&
           loop->diagnosis.cause != HL_CAUSE_LIBRARY_CALL &&
           (hl_loop_is_scalar(loop) || loop->compiled.ran == HL_RAN_MIXED);
}

/* A library's loop is listed at the user's call; those without one come last. */
static int by_users_place(const void *left, const void *right)
{
    const HlLoop *a = &((const HlEntry *)left)->sum, *b = &((const HlEntry *)right)->sum;
    const HlSite *x = hl_loop_user_call(a) ? &a->user_call.site : &a->site,
                 *y = hl_loop_user_call(b) ? &b->user_call.site : &b->site;
    return HL_COMPARE(x->file->is_system, y->file->is_system) ?: hl_site_compare(x, y);
}

static void put_by_file(HlPage *page, const HlAnalysis *analysis, const HlView *view)
{
    unsigned missed = 0, vector = 0, listed = 0, left = 0;
    HL_EACH (HlLoop, loop, analysis->loops) {
        vector += hl_loop_is_vector(loop);
        missed += is_missed(loop);
    }
    hl_put_paragraph(page, HL_STYLE_STRONG,
                     hl_intern_printf("%s not vectorized, %u vectorized.",
                                      hl_text_count(missed, "loop"), vector));
    put_caveat(page, analysis);
    put_narrowing(page, analysis, view);
    g_autoptr(GPtrArray) entries = hl_entries_new(analysis, view);
    hl_sort(entries, by_users_place);
    HL_EACH (const HlEntry, entry, entries) {
        const HlLoop *loop = &entry->sum;
        if (!is_missed(loop) || !entry->is_kept)
            continue;
        if (listed++ >= (view->top ?: UINT_MAX)) {
            left++;
            continue;
        }
        hl_put_newline(page);
        hl_put_entry(page, analysis, loop, 0, hl_entry_copies(analysis, entry));
    }
    hl_put_newline(page);
    if (left)
        hl_put_paragraph(
            page, HL_STYLE_PLAIN,
            hl_intern_printf("%s left out by --top.", hl_text_count(left, "more loop")));
    hl_put_paragraph(
        page, HL_STYLE_PLAIN,
        "To rank loops by time, run 'hotloop record -- COMMAND' and add hotloop.data as an "
        "input.");
}

bool hl_write_text_report(const HlAnalysis *analysis, const HlView *view, GString *out,
                          GError **error G_GNUC_UNUSED)
{
    HlPage page = hl_page_for(view, out);
    if (analysis->tuning) {
        hl_put_plan(&page, analysis, view);
        hl_put_newline(&page);
    }
    hl_put_heading(&page, analysis);
    (analysis->profile ? put_ranked : put_by_file)(&page, analysis, view);
    return true;
}
