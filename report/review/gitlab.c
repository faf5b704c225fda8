/* GitLab's Code Quality report. */
#include "report/review/review.h"
#include "report/review/wording.h"

static void put_issue(HlJson *json, const HlFinding *finding)
{
    static const char *const severities[] = {"major", "minor", "info"};
    hl_json_string(json, "description", hl_finding_text(finding, " "));
    hl_json_string(json, "check_name", hl_finding_rule(finding));
    hl_json_string(json, "fingerprint", finding->fingerprint);
    hl_json_string(json, "severity", severities[finding->level]);
    HL_JSON_OBJECT (json, "location") {
        hl_json_string(json, "path", finding->path);
        HL_JSON_OBJECT (json, "lines")
            hl_json_count(json, "begin", finding->site.line);
    }
}

bool hl_write_gitlab(const HlAnalysis *analysis, const HlView *view, GString *out,
                     GError **error G_GNUC_UNUSED)
{
    g_autoptr(HlFindings) findings = hl_findings_new(analysis, view);
    g_autoptr(HlJson) json = hl_json_new(out);
    HL_JSON_ROWS (json, NULL, const HlFinding, finding, findings->shown)
        put_issue(json, finding);
    /* The format has no room for anything but issues. */
    const char *omissions = hl_findings_omissions(findings, 0, NULL);
    if (omissions)
        view->say("%s", omissions);
    return true;
}
