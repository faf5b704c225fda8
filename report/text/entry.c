#include "report/text/parts.h"

#include <stdio.h>

#include "correlate/input/run_facts.h"
#include "correlate/source/source_cache.h"

enum {
    WHOLE_LOOP = 4, /* lines up to which a loop is shown whole */
    MOST_LINES = 4, /* of a longer one */
    MOST_WORDS = 2, /* remarks */
    WORDS_WIDTH = 150,
    CLIP = 120,
    STATUS_COLUMN = 62,
};

static void put_title(HlPage *page, const HlAnalysis *analysis, const HlLoop *loop, unsigned rank)
{
    if (rank)
        hl_put(page, HL_STYLE_STRONG, "%u. %4.1f%%  ", rank,
               100 * hl_share(analysis, loop->time.own));
    hl_put(page, HL_STYLE_STRONG, "%s:%u", loop->site.file->name, loop->site.line);
    hl_put(page, HL_STYLE_PLAIN, "  %s", hl_loop_owner(loop));
    const char *status = hl_loop_status(loop);
    if (page->width && page->column + 2 + strlen(status) > page->width) {
        hl_put_newline(page);
        hl_put_padding(page, 10, 0);
    } else {
        const unsigned last = page->width ? page->width - (unsigned)strlen(status) : STATUS_COLUMN;
        hl_put_padding(page, MIN(STATUS_COLUMN, last), 2);
    }
    hl_put_line(page, hl_loop_style(loop), "%s", status);
}

void hl_put_field(HlPage *page, const char *label, HlStyle style, const char *text)
{
    hl_put(page, style, "   %s", label);
    hl_put_padding(page, 8, 2);
    hl_put_paragraph(page, style == HL_STYLE_FAINT ? style : HL_STYLE_PLAIN, text);
}

static HlTally tally_of(const HlLoop *loop, uint32_t line)
{
    for (guint i = 0; i < loop->time.lines->len; i++)
        if (g_array_index(loop->time.lines, HlLoopLine, i).line == line)
            return g_array_index(loop->time.lines, HlLoopLine, i).tally;
    return (HlTally){0};
}

static void choose(GArray *chosen, uint32_t line)
{
    guint at = 0;
    while (at < chosen->len && g_array_index(chosen, uint32_t, at) < line)
        at++;
    if (at == chosen->len || g_array_index(chosen, uint32_t, at) != line)
        g_array_insert_val(chosen, at, line);
}

static int hottest_first(const void *left, const void *right)
{
    const HlLoopLine *a = left, *b = right;
    return HL_COMPARE(b->tally.weight, a->tally.weight);
}

static bool only_closes(const HlSource *source, uint32_t line)
{
    const char *text = hl_source_line(source, line) ?: "";
    return !text[strspn(text, " \t{}")];
}

/* The loop's first line, the one that is blamed, and then the hottest. */
static GArray *choose_lines(const HlLoop *loop, const HlSource *source)
{
    GArray *chosen = g_array_new(false, false, sizeof(uint32_t));
    choose(chosen, loop->site.line);
    if (loop->diagnosis.why_site.file == loop->site.file && loop->diagnosis.why_site.line)
        choose(chosen, loop->diagnosis.why_site.line);
    g_autoptr(GArray) hottest = g_array_copy(loop->time.lines);
    g_array_sort(hottest, hottest_first);
    for (guint i = 0; i < hottest->len && chosen->len < MOST_LINES; i++)
        if (g_array_index(hottest, HlLoopLine, i).tally.weight * 20 >= loop->time.own.weight)
            choose(chosen, g_array_index(hottest, HlLoopLine, i).line);
    if (loop->end_line <= loop->site.line + WHOLE_LOOP || chosen->len == 1)
        for (uint32_t line = loop->site.line; line <= loop->end_line && chosen->len < MOST_LINES;
             line++)
            if (!only_closes(source, line))
                choose(chosen, line);
    return chosen;
}

bool hl_put_loop_source(HlPage *page, const HlAnalysis *analysis, const HlLoop *loop)
{
    const HlSource *source = hl_source_cache_source(analysis->sources, loop->site.file);
    if (!source || !hl_source_line(source, loop->site.line))
        return false;
    g_autoptr(GArray) chosen = choose_lines(loop, source);
    HlListing listing = {source, 0, UINT_MAX, page->width ?: CLIP};
    listing.digits = snprintf(NULL, 0, "%u", g_array_index(chosen, uint32_t, chosen->len - 1));
    for (guint i = 0; i < chosen->len; i++)
        listing.indent =
            MIN(listing.indent, hl_line_indent(source, g_array_index(chosen, uint32_t, i)));

    bool explained = false;
    for (guint i = 0; i < chosen->len; i++) {
        const uint32_t line = g_array_index(chosen, uint32_t, i);
        hl_put_source_line(page, &listing, line, hl_share(analysis, tally_of(loop, line)));
        if (!loop->diagnosis.why || loop->diagnosis.why_site.file != loop->site.file ||
            loop->diagnosis.why_site.line != line)
            continue;
        hl_put_under(page, &listing, line, loop->diagnosis.why_site.column);
        hl_put(page, HL_STYLE_NOTE, "^ ");
        hl_put_paragraph(page, HL_STYLE_NOTE, loop->diagnosis.why);
        explained = true;
    }
    return explained;
}

static void put_user_call(HlPage *page, const HlAnalysis *analysis, const HlLoop *loop)
{
    const HlCall *call = hl_loop_user_call(loop);
    if (!call)
        return;
    const HlSource *source = hl_source_cache_source(analysis->sources, call->site.file);
    const char *text = source ? hl_source_line(source, call->site.line) : NULL;
    g_autofree char *words = g_strdup_printf("%s:%u  %s", call->site.file->name, call->site.line,
                                             text ? text + strspn(text, " \t") : "");
    hl_put_field(page, "from", HL_STYLE_STRONG, hl_text_clip(words, (page->width ?: CLIP) - 9));
}

static void put_kernel_time(HlPage *page, const HlAnalysis *analysis, const HlLoop *loop)
{
    const char *words = hl_loop_kernel_time(analysis, loop);
    if (words)
        hl_put_field(page, "time", HL_STYLE_NOTE, words);
}

static void put_compiler_words(HlPage *page, const HlLoop *loop)
{
    g_autoptr(GPtrArray) notes = hl_loop_telling_notes(loop);
    g_autoptr(GString) words = g_string_new(NULL);
    unsigned count = 0;
    HL_EACH (const HlNote, note, notes) {
        const HlRemark *remark = note->remark;
        const char *message = hl_text_clip(remark->message, WORDS_WIDTH);
        const bool adds = remark->role == HL_ROLE_REASON ||
                          (remark->role == HL_ROLE_NOTE &&
                           (remark->flags & (HL_REMARK_VERSIONED | HL_REMARK_IN_ORDER)));
        if (count &&
            (!adds || words->len + strlen(message) > WORDS_WIDTH || strstr(words->str, message)))
            continue;
        /* GCC ends a quoted statement with a semicolon of its own. */
        if (count)
            g_string_append(words, g_str_has_suffix(words->str, ";") ? " " : "; ");
        g_string_append(words, message);
        if (++count == MOST_WORDS)
            break;
    }
    if (count)
        hl_put_field(page,
                     hl_compiler_name(((HlNote *)notes->pdata[0])->remark->compiler) ?: "says",
                     HL_STYLE_FAINT, words->str);
}

void hl_put_entry(HlPage *page, const HlAnalysis *analysis, const HlLoop *loop, unsigned rank)
{
    put_title(page, analysis, loop, rank);
    hl_put_entry_body(page, analysis, loop);
}

void hl_put_entry_body(HlPage *page, const HlAnalysis *analysis, const HlLoop *loop)
{
    if (!hl_put_loop_source(page, analysis, loop) && loop->diagnosis.why)
        hl_put_field(page, "why", HL_STYLE_NOTE, loop->diagnosis.why);
    put_user_call(page, analysis, loop);
    put_kernel_time(page, analysis, loop);
    if (loop->compiled.ran != HL_RAN_VECTOR || loop->verdict.says == HL_SAYS_VECTORIZED)
        put_compiler_words(page, loop);
    hl_put_advice(page, loop);
}

void hl_put_repeat(HlPage *page, const HlAnalysis *analysis, const HlLoop *loop, unsigned rank,
                   unsigned first)
{
    put_title(page, analysis, loop, rank);
    hl_put(page, HL_STYLE_FAINT, "        as in %u", first);
    const HlCall *call = loop->calls->len ? &g_array_index(loop->calls, HlCall, 0) : NULL;
    if (call && call->site.file)
        hl_put(page, HL_STYLE_FAINT, "; this copy is inlined at %s:%u", call->site.file->name,
               call->site.line);
    hl_put_newline(page);
    put_kernel_time(page, analysis, loop);
}
