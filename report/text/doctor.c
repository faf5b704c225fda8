/* `doctor`'s checks as text. */
#include "correlate/input/run_facts.h"
#include "correlate/profile/profile.h"
#include "report/text/parts.h"

enum {
    FINDING_COLUMN = 22,
    MOST_TRIED = 8,
};

static void put_row(HlPage *page, const char *mark, HlStyle style, const char *link,
                    const char *text)
{
    hl_put(page, style, "  %-4s", mark);
    hl_put(page, HL_STYLE_PLAIN, "  %s", link);
    hl_put_padding(page, FINDING_COLUMN, 2);
    hl_put_paragraph(page, HL_STYLE_PLAIN, text);
}

static void put_check(HlPage *page, const HlCheck *check)
{
    if (!check->failed) {
        put_row(page, "ok", HL_STYLE_GOOD, check->link, check->finding);
        return;
    }
    put_row(page, "FAIL", HL_STYLE_BAD, check->link,
            hl_intern_printf("%s [%s]", check->finding, hl_problem_code_name(check->code)));
    for (guint i = 0; check->tried && i < MIN(check->tried->len, MOST_TRIED); i++)
        put_row(page, "", HL_STYLE_PLAIN, i ? "" : "  tried", check->tried->pdata[i]);
    if (check->remedy)
        put_row(page, "", HL_STYLE_PLAIN, "  fix", check->remedy);
}

static void put_title(HlPage *page, const char *title)
{
    if (page->out->len)
        hl_put_newline(page);
    hl_put_line(page, HL_STYLE_STRONG, "%s", title);
}

static bool is_explained(const GPtrArray *checks, HlProblemCode code)
{
    HL_EACH (const HlCheck, check, checks)
        if (check->failed && check->code == code)
            return true;
    return false;
}

static void put_inputs(HlPage *page, const HlAnalysis *analysis, const GPtrArray *problems)
{
    put_title(page, "Inputs");
    bool enough = analysis && analysis->profile;
    HL_EACH (const HlProblem, problem, problems)
        enough &= problem->code != HL_PROBLEM_FEW_SAMPLES;
    if (enough)
        put_row(page, "ok", HL_STYLE_GOOD, "samples",
                hl_text_count(analysis->profile->samples, "sample"));
    else if (analysis && !analysis->profile)
        put_row(page, "ok", HL_STYLE_GOOD, "samples",
                "no profile was given, so loops are not ranked");
    else if (!problems->len)
        put_row(page, "", HL_STYLE_PLAIN, "none",
                "there is no hotloop.data or perf.data here to check");
    if (analysis && analysis->feedback.notes->len)
        put_row(page, "ok", HL_STYLE_GOOD, "feedback",
                hl_text_count(analysis->feedback.notes->len, "remark"));
    HL_EACH (const HlProblem, problem, problems)
        if (!analysis || !is_explained(analysis->checks, problem->code))
            if (problem->code != HL_PROBLEM_CANNOT_SAMPLE)
                put_check(page,
                          &(HlCheck){.link = problem->code >= HL_PROBLEM_FEW_SAMPLES ? "samples"
                                                                                     : "input",
                                     .finding = problem->message,
                                     .failed = true,
                                     .code = problem->code});
}

void hl_write_doctor_text(const HlAnalysis *analysis, const HlCheck *machine, HlProblems *problems,
                          const HlView *view, GString *out)
{
    HlPage page = hl_page_for(view, out);
    put_title(&page, "This machine");
    put_check(&page, machine);
    const GPtrArray *sorted = hl_problems_sorted(problems);
    put_inputs(&page, analysis, sorted);
    for (guint i = 0; analysis && i < analysis->checks->len; i++) {
        const HlCheck *check = analysis->checks->pdata[i];
        const HlImage *image = check->image;
        if (!i || ((const HlCheck *)analysis->checks->pdata[i - 1])->image != image)
            put_title(&page,
                      !image ? "Files that the feedback names"
                      : !image->module
                          ? image->name
                          : hl_intern_printf(
                                "%s, %.1f%% of the time", image->name,
                                100 * hl_share(analysis, (HlTally){.weight = image->weight})));
        put_check(&page, check);
    }
    put_title(&page, sorted->len ? hl_intern_printf("%s.", hl_text_count(sorted->len, "problem"))
                                 : "No problems.");
}
