#include "report/text/parts.h"

#include "correlate/input/run_facts.h"
#include "report/common/limit_words.h"

enum {
    MOST_WORDS = 2, /* remarks */
    WORDS_WIDTH = 150,
    NAME_WIDTH = 40,
    STATUS_COLUMN = 62,
};

static void put_title(HlPage *page, const HlAnalysis *analysis, const HlLoop *loop, unsigned rank)
{
    if (rank)
        hl_put(page, HL_STYLE_STRONG, "%u. %4.1f%%  ", rank,
               100 * hl_share(analysis, loop->time.own));
    const HlCall *call = hl_loop_user_call(loop);
    hl_put(page, HL_STYLE_STRONG, "%s", hl_loop_users_place(loop));
    hl_put(page, HL_STYLE_PLAIN, "  %s",
           call ? hl_text_short_name(call->function ?: "", NAME_WIDTH) : hl_loop_owner(loop));
    const char *status = hl_loop_headline(analysis, loop);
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

static void put_time_outside(HlPage *page, const HlAnalysis *analysis, const HlLoop *loop)
{
    const char *calls = hl_loop_call_time(analysis, loop, false);
    if (calls)
        hl_put_field(page, "time", HL_STYLE_NOTE, calls);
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

static void put_library_loop(HlPage *page, const HlLoop *loop)
{
    if (hl_loop_user_call(loop))
        hl_put_field(page, "loop", HL_STYLE_FAINT,
                     hl_intern_printf("%s:%u  %s", loop->site.file->name, loop->site.line,
                                      hl_text_short_name(loop->function ?: "", NAME_WIDTH)));
}

static void put_body(HlPage *page, const HlAnalysis *analysis, const HlLoop *loop,
                     const char *copies)
{
    if (!hl_put_loop_source(page, analysis, loop) && loop->diagnosis.why)
        hl_put_field(page, "why", HL_STYLE_NOTE, loop->diagnosis.why);
    put_library_loop(page, loop);
    if (copies)
        hl_put_field(page, "copies", HL_STYLE_FAINT, copies);
    const char *measured = hl_loop_measured_words(loop);
    if (measured)
        hl_put_field(page, "ran", HL_STYLE_NOTE, measured);
    put_time_outside(page, analysis, loop);
    if (loop->compiled.ran != HL_RAN_VECTOR || loop->verdict.says == HL_SAYS_VECTORIZED)
        put_compiler_words(page, loop);
    hl_put_advice(page, loop);
}

void hl_put_entry(HlPage *page, const HlAnalysis *analysis, const HlLoop *loop, unsigned rank,
                  const char *copies)
{
    put_title(page, analysis, loop, rank);
    put_body(page, analysis, loop, copies);
}

void hl_put_entry_body(HlPage *page, const HlAnalysis *analysis, const HlLoop *loop, HlSite titled)
{
    const HlCall *call = hl_loop_user_call(loop);
    if (call && call->site.file != titled.file)
        hl_put_field(page, "from", HL_STYLE_STRONG, hl_loop_users_place(loop));
    put_body(page, analysis, loop, NULL);
}
