#include "report/text/parts.h"

#include "correlate/input/run_facts.h"
#include "correlate/input/saved.h"

enum {
    DEFAULT_WIDTH = 100,
    LEAST_PROSE = 45, /* columns that a comment under a line needs */
};

HlPage hl_page_for(const HlView *view, GString *out)
{
    /* Text for a pipe is not wrapped, so that grep finds a message whole. */
    return (HlPage){.out = out, .color = view->color, .width = view->width};
}

void hl_put_heading(HlPage *page, const HlAnalysis *analysis)
{
    const HlProfile *profile = analysis->profile;
    hl_put(page, HL_STYLE_STRONG, "%s", hl_program_name(analysis));
    if (!profile)
        hl_put(page, HL_STYLE_PLAIN, ": %s, no profile",
               hl_text_count(analysis->feedback.notes->len, "remark"));
    else if (profile->is_unsampled && profile->is_clock)
        hl_put(page, HL_STYLE_PLAIN, ": %.*f s of %s", profile->seconds < 1 ? 2 : 1,
               profile->seconds, profile->event);
    else if (profile->is_unsampled)
        hl_put(page, HL_STYLE_PLAIN, ": %s of %s", hl_text_count(profile->samples, "count"),
               profile->event);
    else if (profile->samples && profile->seconds <= 0) /* they have no times */
        hl_put(page, HL_STYLE_PLAIN, ": %s of %s", hl_text_count(profile->samples, "sample"),
               profile->event ?: "no event");
    else
        hl_put(page, HL_STYLE_PLAIN, ": %s, %.*f s of %s",
               hl_text_count(profile->samples, "sample"), profile->seconds < 1 ? 2 : 1,
               profile->seconds, profile->event ?: "no event");
    if (profile && profile->threads > 1 && profile->threads == profile->processes)
        hl_put(page, HL_STYLE_PLAIN, " in %u processes", profile->processes);
    else if (profile && profile->threads > 1)
        hl_put(page, HL_STYLE_PLAIN, " in %s", hl_text_count(profile->threads, "thread"));

    const char *build = hl_analysis_build(analysis);
    if (build)
        hl_put(page, HL_STYLE_PLAIN, ", %s", build);
    hl_put_newline(page);
}

HlStyle hl_loop_style(const HlLoop *loop)
{
    if (loop->diagnosis.cause == HL_CAUSE_OUTER_LOOP)
        return HL_STYLE_FAINT;
    return hl_loop_is_vector(loop)   ? HL_STYLE_GOOD
           : hl_loop_is_scalar(loop) ? HL_STYLE_BAD
                                     : HL_STYLE_NOTE;
}

unsigned hl_line_indent(const HlSource *source, uint32_t line)
{
    const char *text = hl_source_line(source, line) ?: "";
    const size_t blanks = strspn(text, " \t");
    return text[blanks] ? (unsigned)strlen(hl_text_expand_tabs(text, blanks)) : UINT_MAX;
}

void hl_put_share(HlPage *page, double share)
{
    if (share >= 0.0005)
        hl_put(page, share >= 0.05 ? HL_STYLE_STRONG : HL_STYLE_PLAIN, "%8.1f%%", 100 * share);
    else
        hl_put(page, HL_STYLE_FAINT, "%9s", share > 0 ? "<0.1%" : "");
}

void hl_put_source_line(HlPage *page, const HlListing *listing, uint32_t line, double share)
{
    hl_put_share(page, share);
    hl_put(page, HL_STYLE_FAINT, "  %*u | ", listing->digits, line);
    const char *raw = hl_source_line(listing->source, line) ?: "";
    const char *text = hl_text_expand_tabs(raw, strlen(raw));
    text += MIN(listing->indent, strspn(text, " "));
    if (listing->clip)
        text = hl_text_clip(text, MAX(listing->clip, page->column + 20) - page->column);
    hl_put_line(page, HL_STYLE_PLAIN, "%s", text);
}

void hl_put_under(HlPage *page, const HlListing *listing, uint32_t line, uint32_t column)
{
    hl_put(page, HL_STYLE_FAINT, "%*s | ", 11 + listing->digits, "");
    const char *raw = hl_source_line(listing->source, line) ?: "";
    const unsigned first = hl_line_indent(listing->source, line);
    if (first == UINT_MAX)
        return;
    const char *before = hl_text_expand_tabs(raw, column ? MIN(column - 1, strlen(raw)) : 0);
    unsigned at = MAX(first, hl_text_width(before, strlen(before)));
    if (page->column + at + LEAST_PROSE > (page->width ?: DEFAULT_WIDTH) + listing->indent)
        at = first;
    hl_put_padding(page, page->column + at - MIN(at, listing->indent), 0);
}
