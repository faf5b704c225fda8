/* reviewdog's diagnostic format, whose suggestions a reviewer can accept with a click. */
#include "report/review/review.h"
#include "report/review/wording.h"

static void put_lines(HlJson *json, uint32_t first, uint32_t last)
{
    HL_JSON_OBJECT (json, "range") {
        HL_JSON_OBJECT (json, "start")
            hl_json_count(json, "line", first);
        HL_JSON_OBJECT (json, "end")
            hl_json_count(json, "line", last);
    }
}

/* A service takes a suggestion only for the very lines of its comment. So a diagnostic has at most
 * one, and is at its lines. */
static void put_diagnostic(HlJson *json, const HlFinding *finding, const char *message,
                           const HlSuggestion *suggestion)
{
    static const char *const severities[] = {"ERROR", "WARNING", "INFO"};
    const HlSuggestion at =
        suggestion ? *suggestion
                   : (HlSuggestion){finding->path, finding->site.line, finding->site.line, NULL};
    hl_json_object(json, NULL);
    hl_json_string(json, "message", message);
    HL_JSON_OBJECT (json, "location") {
        hl_json_string(json, "path", at.path);
        put_lines(json, at.first, at.last);
    }
    hl_json_string(json, "severity", severities[finding->level]);
    HL_JSON_OBJECT (json, "code")
        hl_json_string(json, "value", hl_finding_rule(finding));
    if (suggestion)
        HL_JSON_ARRAY (json, "suggestions")
            HL_JSON_OBJECT (json, NULL) {
                put_lines(json, at.first, at.last);
                hl_json_string(json, "text", at.text);
            }
    hl_json_end_object(json);
}

static bool is_at_finding(const HlSuggestion *suggestion, const HlFinding *finding)
{
    const uint32_t line = finding->site.line;
    const uint32_t end = finding->at_call ? line : MAX(finding->loop->end_line, line);
    return suggestion->path == finding->path && suggestion->first <= end &&
           suggestion->last >= line;
}

static void put_finding(HlJson *json, const HlFindings *findings, const HlFinding *finding)
{
    g_autoptr(GArray) suggestions = hl_finding_suggestions(findings, finding);
    const HlSuggestion *own = NULL;
    HL_EACH_IN (const HlSuggestion, suggestion, suggestions)
        own = own ?: is_at_finding(suggestion, finding) ? suggestion : NULL;
    const char *together =
        suggestions->len > 1
            ? hl_intern_printf(" The fix has %u suggestions; accept all or none.", suggestions->len)
            : "";
    put_diagnostic(
        json, finding,
        hl_review_markdown(hl_intern_printf("%s%s", hl_finding_text(finding, "\n\n"), together)),
        own);
    const char *place =
        hl_review_text(hl_intern_printf("%s:%u", finding->path, finding->site.line));
    HL_EACH_IN (const HlSuggestion, suggestion, suggestions)
        if (suggestion != own)
            put_diagnostic(json, finding,
                           hl_review_markdown(hl_intern_printf(
                               "For the loop at %s: %s.%s", place,
                               hl_review_text(hl_finding_edits(finding)->text), together)),
                           suggestion);
}

bool hl_write_rdjson(const HlAnalysis *analysis, const HlView *view, GString *out,
                     GError **error G_GNUC_UNUSED)
{
    g_autoptr(HlFindings) findings = hl_findings_new(analysis, view);
    g_autoptr(HlJson) json = hl_json_new(out);
    HL_JSON_OBJECT (json, NULL) {
        HL_JSON_OBJECT (json, "source")
            hl_json_string(json, "name", "hotloop");
        HL_JSON_ARRAY (json, "diagnostics")
            HL_EACH (const HlFinding, finding, findings->shown)
                put_finding(json, findings, finding);
    }
    /* The format has no room for anything but diagnostics. */
    const char *omissions = hl_findings_omissions(findings, 0, NULL);
    if (omissions)
        view->say("%s", omissions);
    return true;
}
