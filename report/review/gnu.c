/* Lines as compilers print them, which editors jump to. */
#include "report/common/page.h"
#include "report/review/review.h"
#include "report/review/wording.h"

static void put_place(HlPage *page, const HlFinding *finding, uint32_t column, const char *level)
{
    hl_put(page, HL_STYLE_STRONG, "%s:%u:%u:", finding->path, finding->site.line, column);
    hl_put(page, HL_STYLE_PLAIN, " %s: ", level);
}

bool hl_write_gnu(const HlAnalysis *analysis, const HlView *view, GString *out,
                  GError **error G_GNUC_UNUSED)
{
    static const char *const levels[] = {"error", "warning", "note"};
    g_autoptr(HlFindings) findings = hl_findings_new(analysis, view);
    HlPage page = {.out = out, .color = view->color};
    HL_EACH (const HlFinding, finding, findings->shown) {
        const uint32_t column = hl_finding_columns(findings, finding).byte;
        put_place(&page, finding, column, levels[finding->level]);
        hl_put_line(&page, HL_STYLE_PLAIN, "%s [%s]", hl_finding_message(finding),
                    hl_finding_rule(finding));
        g_autoptr(GPtrArray) advice = hl_finding_advice(finding);
        HL_EACH (const char, sentence, advice) {
            put_place(&page, finding, column, "note");
            hl_put_line(&page, HL_STYLE_PLAIN, "%s", sentence);
        }
    }
    /* On standard error, so that every line of the output is a place. */
    const char *omissions = hl_findings_omissions(findings, 0, NULL);
    if (omissions || !findings->shown->len)
        view->say("%s", omissions ?: hl_findings_answer(findings));
    return true;
}
