#include "report/common/plan_words.h"
#include "report/text/parts.h"

static void put_sentences(HlPage *page, HlStyle style, GPtrArray *sentences)
{
    if (sentences->len)
        hl_put_newline(page);
    HL_EACH (const char, sentence, sentences)
        hl_put_paragraph(page, style, sentence);
    g_ptr_array_unref(sentences);
}

static void put_patch_path(HlPage *page, const HlTuning *tuning, const char *root)
{
    g_autofree char *here = realpath(".", NULL), *top = realpath(root, NULL);
    g_autofree char *whole = realpath(tuning->patch_path, NULL);
    const bool is_here = !g_strcmp0(here, top) || !whole;
    hl_put_paragraph(
        page, HL_STYLE_STRONG,
        hl_intern_printf("Wrote %s; apply it with `git %sapply %s`.", tuning->patch_path,
                         is_here ? "" : hl_intern_printf("-C %s ", hl_shell_word(root)),
                         hl_shell_word(is_here ? tuning->patch_path : whole)));
}

void hl_put_plan(HlPage *page, const HlAnalysis *analysis, const HlView *view)
{
    const HlTuning *tuning = analysis->tuning;
    hl_put_paragraph(page, HL_STYLE_STRONG, hl_plan_headline(analysis));
    if (tuning->steps->len)
        hl_put_newline(page);
    HL_EACH_IN (const HlPlanStep, step, tuning->steps) {
        hl_put(page, HL_STYLE_STRONG, "%u. %s", step_at + 1, hl_plan_step_place(step));
        hl_put_line(page, HL_STYLE_PLAIN, "  %s%s%s",
                    step->function ? hl_text_short_name(step->function, 40) : "",
                    step->function ? "  " : "", hl_plan_step_times(step));
        hl_put(page, HL_STYLE_PLAIN, "   ");
        hl_put_paragraph(page, HL_STYLE_GOOD, step->hint.words ?: step->hint.text);
    }
    if (tuning->patch_path) {
        hl_put_newline(page);
        put_patch_path(page, tuning, view->root);
    }
    put_sentences(page, HL_STYLE_NOTE, hl_plan_duties(tuning));
    put_sentences(page, HL_STYLE_PLAIN, hl_plan_alternatives(analysis));
}

bool hl_write_plan(const HlAnalysis *analysis, const HlView *view, GString *out,
                   GError **error G_GNUC_UNUSED)
{
    HlPage page = hl_page_for(view, out);
    hl_put_plan(&page, analysis, view);
    if (analysis->tuning->steps->len)
        return true;
    hl_put_newline(&page);
    hl_put_paragraph(&page, HL_STYLE_FAINT,
                     "'hotloop record' and 'hotloop report' show where the time goes, and what a "
                     "rewrite by hand could do.");
    return true;
}
