/* GitLab's Code Quality report. */
#include "report/review/review.h"
#include "report/review/wording.h"

static void put_issue(HlJson *json, const HlFinding *finding)
{
    static const char *const severities[] = {"major", "minor", "info"};
    hl_json_object(json, NULL);
    hl_json_string(json, "description", hl_finding_text(finding, " "));
    hl_json_string(json, "check_name", hl_finding_rule(finding));
    hl_json_string(json, "fingerprint", finding->fingerprint);
    hl_json_string(json, "severity", severities[finding->level]);
    hl_json_object(json, "location");
    hl_json_string(json, "path", finding->path);
    hl_json_object(json, "lines");
    hl_json_count(json, "begin", finding->site.line);
    hl_json_end_object(json);
    hl_json_end_object(json);
    hl_json_end_object(json);
}

bool hl_write_gitlab(const HlAnalysis *analysis, const HlView *view, GString *out,
                     GError **error G_GNUC_UNUSED)
{
    g_autoptr(HlFindings) findings = hl_findings_new(analysis, view);
    g_autoptr(HlJson) json = hl_json_new(out);
    hl_json_array(json, NULL);
    HL_EACH (const HlFinding, finding, findings->shown)
        put_issue(json, finding);
    hl_json_end_array(json);
    /* The format has no room for anything but issues. */
    const char *omissions = hl_findings_omissions(findings, 0, NULL);
    if (omissions)
        view->say("%s", omissions);
    return true;
}
