#include "report/text/parts.h"

#include "report/common/limit_words.h"

enum {
    MOST_HINTS = 2,
    MOST_BLOCKERS = 6,
};

static void put_changed_lines(HlPage *page, const char *patch)
{
    g_auto(GStrv) lines = g_strsplit(patch ?: "", "\n", -1);
    for (char **line = lines; *line; line++) {
        const char mark = **line;
        if ((mark != '+' && mark != '-') || g_str_has_prefix(*line, "+++ ") ||
            g_str_has_prefix(*line, "--- "))
            continue;
        hl_put_line(page, mark == '+' ? HL_STYLE_GOOD : HL_STYLE_BAD, "        %c %s", mark,
                    *line + 1 + strspn(*line + 1, " \t"));
    }
}

static void put_fix(HlPage *page, const HlLoop *loop, const HlHint *fix)
{
    const bool proven = fix->proof.verdict == HL_VERDICT_PROVEN;
    hl_put_field(page, "fix", HL_STYLE_GOOD, fix->text);
    put_changed_lines(page, fix->proof.patch);
    hl_put_field(page, "proof", proven ? HL_STYLE_GOOD : HL_STYLE_NOTE,
                 hl_proof_outcome(&fix->proof));
    HL_EACH_IN (const HlHint, hint, hl_loop_hints(loop))
        if (!hint->tried && hl_hint_outranks_vectorizing(hint))
            hl_put_field(page, "or ", HL_STYLE_GOOD, hint->text);
}

static bool put_trials(HlPage *page, const HlLoop *loop)
{
    const HlHint *fix = hl_loop_proven_fix(loop);
    if (fix)
        put_fix(page, loop, fix);
    else if (loop->trials.untried)
        hl_put_field(page, "try", HL_STYLE_NOTE,
                     hl_intern_printf("not tried: %s", loop->trials.untried));
    else if (loop->trials.tried->len)
        hl_put_field(page, "try", HL_STYLE_BAD,
                     hl_intern_printf("%s tried, and none is recommended",
                                      hl_text_count(loop->trials.tried->len, "change")));
    g_autoptr(GPtrArray) turned_down = hl_trials_turned_down(loop);
    HL_EACH (const HlHint, trial, turned_down) {
        const bool refuted = trial->proof.verdict == HL_VERDICT_REFUTED;
        hl_put_field(page, "", refuted ? HL_STYLE_BAD : HL_STYLE_FAINT,
                     hl_intern_printf("%s%s", refuted ? "refuted: " : "", hl_trial_words(trial)));
    }
    return fix;
}

static void put_further_blockers(HlPage *page, const HlLoop *loop)
{
    const GArray *blockers = loop->diagnosis.blockers;
    if (!blockers->len && loop->diagnosis.also) /* from a report of version 0.1 */
        hl_put_field(page, "also", HL_STYLE_NOTE, loop->diagnosis.also);
    for (guint i = 1; i < MIN(blockers->len, MOST_BLOCKERS); i++) {
        const HlBlockerNote *blocker = &g_array_index(blockers, HlBlockerNote, i);
        const HlSite site = blocker->site;
        const char *place =
            !site.line || !site.file ? ""
            : site.file == (hl_loop_user_call(loop) ? loop->user_call.site : loop->site).file
                ? hl_intern_printf("line %u: ", site.line)
                : hl_intern_printf("%s:%u: ", site.file->name, site.line);
        hl_put_field(page, "also", HL_STYLE_NOTE, hl_intern_printf("%s%s", place, blocker->text));
    }
    if (blockers->len > MOST_BLOCKERS)
        hl_put_field(
            page, "also", HL_STYLE_FAINT,
            hl_intern_printf("%u more, which --format json lists", blockers->len - MOST_BLOCKERS));
}

void hl_put_advice(HlPage *page, const HlLoop *loop)
{
    put_further_blockers(page, loop);
    if (put_trials(page, loop))
        return;
    for (guint i = 0; i < MIN(hl_loop_hints(loop)->len, MOST_HINTS); i++)
        if (!g_array_index(hl_loop_hints(loop), HlHint, i).tried)
            hl_put_field(
                page, i && !g_array_index(hl_loop_hints(loop), HlHint, 0).tried ? "or " : "fix",
                HL_STYLE_GOOD, hl_hint_with_gain(&g_array_index(hl_loop_hints(loop), HlHint, i)));
}

bool hl_write_trials(const HlAnalysis *analysis, const HlView *view, GString *out,
                     GError **error G_GNUC_UNUSED)
{
    HlPage page = hl_page_for(view, out);
    hl_put_heading(&page, analysis);
    g_autoptr(GPtrArray) loops = g_ptr_array_new();
    HL_EACH (HlLoop, loop, analysis->loops)
        if (loop->trials.tried->len || loop->trials.untried)
            g_ptr_array_add(loops, loop);
    hl_put_line(&page, HL_STYLE_STRONG, "%s.",
                hl_trials_headline(analysis)
                    ?: "No hot loop ran scalar, so there is nothing to try");
    for (guint i = 0; i < loops->len; i++) {
        hl_put_newline(&page);
        hl_put_entry(&page, analysis, loops->pdata[i], analysis->profile ? i + 1 : 0, NULL);
    }
    return true;
}
