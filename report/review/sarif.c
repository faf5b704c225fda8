/* SARIF 2.1.0, with all that GitHub's code scanning requires. */

#include "correlate/advice/catalogue.h"
#include "correlate/advice/cause_help.h"
#include "report/common/page.h"
#include "report/review/review.h"
#include "report/review/wording.h"

enum {
    MOST_RESULTS = 5000, /* that GitHub keeps of a run */
    MOST_DESCRIPTION = 1000,
};

static const char *const levels[] = {"error", "warning", "note"};

/* For changes that no cause explains. */
static const HlCauseHelp change_helps[] = {
    [HL_CHANGE_MUST_VECTORIZE] =
        {.summary = "a loop that must vectorize is scalar",
         .meaning = "A 'hotloop: must-vectorize' comment marks this loop, and it is scalar code."},
    [HL_CHANGE_STOPPED] =
        {.summary = "a loop stopped vectorizing",
         .meaning = "This loop was vector code in the old build, and is scalar in the new one."},
    [HL_CHANGE_NARROWER] =
        {.summary = "a loop has narrower vectors",
         .meaning = "This loop is still vector code, but each instruction does less work. Compare "
                    "the target flags of the two builds, and the types in the loop."},
    [HL_CHANGE_MAY_HAVE_STOPPED] =
        {.summary = "a loop may have stopped vectorizing",
         .meaning = "This loop is scalar, and what is known of the old build does not settle "
                    "whether it is new or was vector code."},
    [HL_CHANGE_UNSEEN] =
        {.summary = "a loop can no longer be seen",
         .meaning = "The old build shows this loop. The new one neither shows it nor shows that it "
                    "is gone, as when its file is built without debug info or a log is missing."},
    [HL_CHANGE_NOT_INLINED] =
        {.summary = "a call is no longer inlined",
         .meaning =
             "The old build inlined this call, and the new one does not. A compiler inlines a "
             "function only if it sees the definition and judges it small enough."},
    [HL_CHANGE_NEW_MISSED] =
        {.summary = "a new loop is not vectorized",
         .meaning = "The old build does not have this loop, and it is scalar in the new one."},
    [HL_CHANGE_CAUSE] =
        {.summary = "a loop is scalar for another reason",
         .meaning = "This loop is scalar in both builds, and what keeps it so has changed."},
    [HL_CHANGE_STARTED] =
        {.summary = "a loop started vectorizing",
         .meaning = "This loop was scalar in the old build, and is vector code in the new one. A "
                    "'hotloop: must-vectorize' comment makes the gate keep it so."},
};

static const HlCauseHelp gain_help = {
    .summary = "a loop can run faster",
    .meaning = "Vector code is not what this loop lacks, but a change to it was measured or is "
               "estimated to make the program faster."};

/* Braces would be placeholders, and "[text](target)" a link. */
static void put_message(HlJson *json, const char *key, const char *text)
{
    const bool like_link = strstr(text, "](");
    g_autoptr(GString) escaped = g_string_new(NULL);
    for (; *text; text++) {
        if (*text == '{' || *text == '}')
            g_string_append_c(escaped, *text);
        else if (like_link && strchr("[]\\", *text))
            g_string_append_c(escaped, '\\');
        g_string_append_c(escaped, *text);
    }
    HL_JSON_OBJECT (json, key)
        hl_json_string(json, "text", escaped->str);
}

static void put_rule(HlJson *json, const HlFinding *finding)
{
    const char *id = hl_finding_rule(finding);
    HlCause cause;
    const bool is_cause = hl_cause_parse(id, &cause);
    const HlCauseHelp *help = is_cause          ? hl_cause_help(cause)
                              : finding->change ? &change_helps[finding->change->kind]
                                                : &gain_help;
    g_autoptr(GString) text = g_string_new(help->meaning);
    g_autoptr(GPtrArray) fixes = is_cause ? hl_fixes_to_explain(cause) : g_ptr_array_new();
    HL_EACH (const HlFixHelp, fix, fixes)
        g_string_append_printf(text, "\n\nFix (%s): %s", hl_safety_name(fix->safety), fix->text);
    if (is_cause)
        g_string_append_printf(text, "\n\n'hotloop explain %s' shows an example.", id);

    HL_JSON_OBJECT (json, NULL) {
        hl_json_string(json, "id", id);
        put_message(json, "shortDescription",
                    hl_intern_printf("%c%s", g_ascii_toupper(*help->summary), help->summary + 1));
        put_message(json, "fullDescription", hl_text_clip(help->meaning, MOST_DESCRIPTION));
        put_message(json, "help", text->str);
        HL_JSON_OBJECT (json, "properties")
            HL_JSON_ARRAY (json, "tags")
                hl_json_string(json, NULL, "performance");
    }
}

/* Adds the ID of each rule to `rules`. */
static void put_tool(HlJson *json, const GPtrArray *results, GPtrArray *rules)
{
    HL_JSON_OBJECT (json, "tool")
        HL_JSON_OBJECT (json, "driver") {
            hl_json_string(json, "name", "hotloop");
            hl_json_string(json, "semanticVersion", HL_VERSION);
            HL_JSON_ARRAY (json, "rules")
                HL_EACH (const HlFinding, finding, results)
                    if (!g_ptr_array_find(rules, hl_finding_rule(finding), NULL)) {
                        g_ptr_array_add(rules, (void *)hl_finding_rule(finding));
                        put_rule(json, finding);
                    }
        }
}

static void put_artifact(HlJson *json, const char *path)
{
    g_autofree char *uri = g_uri_escape_string(path, "/", false);
    HL_JSON_OBJECT (json, "artifactLocation") {
        hl_json_string(json, "uri", uri);
        hl_json_string(json, "uriBaseId", "%SRCROOT%");
    }
}

static void put_region(HlJson *json, const char *key, HlSite start, HlSite end)
{
    HL_JSON_OBJECT (json, key) {
        hl_json_count(json, "startLine", start.line);
        hl_json_count(json, "startColumn", start.column);
        hl_json_count(json, "endLine", end.line);
        hl_json_count(json, "endColumn", end.column);
    }
}

static void put_location(HlJson *json, const HlFindings *findings, const HlFinding *finding)
{
    const HlColumns columns = hl_finding_columns(findings, finding);
    HL_JSON_ARRAY (json, "locations")
        HL_JSON_OBJECT (json, NULL)
            HL_JSON_OBJECT (json, "physicalLocation") {
                put_artifact(json, finding->path);
                put_region(json, "region", (HlSite){NULL, finding->site.line, columns.start},
                           (HlSite){NULL, finding->site.line, columns.end});
            }
}

static void put_blocker(HlJson *json, const char *path, const HlBlockerNote *blocker, guint id)
{
    hl_json_count(json, "id", id);
    put_message(json, "message", hl_review_text(blocker->text ?: hl_cause_name(blocker->cause)));
    HL_JSON_OBJECT (json, "physicalLocation") {
        put_artifact(json, path);
        HL_JSON_OBJECT (json, "region")
            hl_json_count(json, "startLine", blocker->site.line);
    }
}

static void put_blockers(HlJson *json, const HlFindings *findings, const HlFinding *finding)
{
    g_autoptr(GArray) blockers = hl_finding_blockers(finding);
    for (guint i = blockers->len; i--;) {
        const HlSite site = g_array_index(blockers, HlBlockerNote, i).site;
        if (!site.line || !hl_findings_path(findings, site.file))
            g_array_remove_index(blockers, i);
    }
    if (blockers->len)
        HL_JSON_ROWS_IN (json, "relatedLocations", const HlBlockerNote, blocker, blockers)
            put_blocker(json, hl_findings_path(findings, blocker->site.file), blocker,
                        blocker_at + 1);
}

/* Returns the first replacement in another file. */
static const HlReplacement *put_file_change(HlJson *json, const HlReplacement *at,
                                            const HlReplacement *end)
{
    HL_JSON_OBJECT (json, NULL) {
        put_artifact(json, at->path);
        HL_JSON_ARRAY (json, "replacements")
            for (const char *path = at->path; at < end && at->path == path; at++)
                HL_JSON_OBJECT (json, NULL) {
                    put_region(json, "deletedRegion", (HlSite){NULL, at->line, 1},
                               (HlSite){NULL, at->end_line, at->end_column});
                    HL_JSON_OBJECT (json, "insertedContent")
                        hl_json_string(json, "text", at->text);
                }
    }
    return at;
}

static void put_fix(HlJson *json, const HlFindings *findings, const HlFinding *finding)
{
    g_autoptr(GArray) replacements = hl_finding_fix(findings, finding);
    if (!replacements)
        return;
    HL_JSON_ARRAY (json, "fixes")
        HL_JSON_OBJECT (json, NULL) {
            put_message(json, "description", hl_review_text(hl_finding_edits(finding)->text));
            HL_JSON_ARRAY (json, "artifactChanges") {
                const HlReplacement *at = &g_array_index(replacements, HlReplacement, 0);
                for (const HlReplacement *end = at + replacements->len; at < end;)
                    at = put_file_change(json, at, end);
            }
        }
}

static void put_result(HlJson *json, const HlFindings *findings, const HlFinding *finding,
                       GPtrArray *rules)
{
    guint rule = 0;
    g_ptr_array_find(rules, hl_finding_rule(finding), &rule);
    hl_json_string(json, "ruleId", hl_finding_rule(finding));
    hl_json_count(json, "ruleIndex", rule);
    hl_json_string(json, "level", levels[finding->level]);
    put_message(json, "message", hl_finding_text(finding, " "));
    put_location(json, findings, finding);
    put_blockers(json, findings, finding);
    HL_JSON_OBJECT (json, "partialFingerprints")
        hl_json_string(json, "primaryLocationLineHash", finding->fingerprint);
    put_fix(json, findings, finding);
    HL_JSON_OBJECT (json, "properties") {
        if (finding->share >= 0)
            hl_json_real(json, "share", finding->share);
        if (finding->loop && finding->loop->measurement.limit)
            hl_json_string(json, "limit", hl_limit_names[finding->loop->measurement.limit]);
        if (finding->change)
            hl_json_string(json, "change", hl_change_kind_name(finding->change->kind));
    }
}

static void put_invocation(HlJson *json, const char *omissions)
{
    HL_JSON_ARRAY (json, "invocations")
        HL_JSON_OBJECT (json, NULL) {
            hl_json_bool(json, "executionSuccessful", true);
            if (omissions)
                HL_JSON_ARRAY (json, "toolExecutionNotifications")
                    HL_JSON_OBJECT (json, NULL) {
                        hl_json_string(json, "level", "warning");
                        put_message(json, "message", omissions);
                    }
        }
}

bool hl_write_sarif(const HlAnalysis *analysis, const HlView *view, GString *out,
                    GError **error G_GNUC_UNUSED)
{
    g_autoptr(HlFindings) findings = hl_findings_new(analysis, view);
    g_autoptr(GPtrArray) results = g_ptr_array_copy(findings->shown, NULL, NULL);
    g_autoptr(GPtrArray) rules = g_ptr_array_new();
    const unsigned over = MAX(results->len, MOST_RESULTS) - MOST_RESULTS;
    const char *omissions = hl_findings_omissions(findings, over, "GitHub keeps 5,000 results");
    const char *result = hl_findings_result(findings);
    g_ptr_array_set_size(results, (int)MIN(results->len, MOST_RESULTS));

    g_autoptr(HlJson) json = hl_json_new(out);
    HL_JSON_OBJECT (json, NULL) {
        hl_json_string(json, "$schema", "https://json.schemastore.org/sarif-2.1.0.json");
        hl_json_string(json, "version", "2.1.0");
        HL_JSON_ARRAY (json, "runs")
            HL_JSON_OBJECT (json, NULL) {
                put_tool(json, results, rules);
                put_invocation(json, omissions);
                if (result)
                    HL_JSON_OBJECT (json, "properties")
                        hl_json_string(json, "result", result);
                hl_json_string(json, "columnKind", "utf16CodeUnits");
                HL_JSON_ROWS (json, "results", const HlFinding, finding, results)
                    put_result(json, findings, finding, rules);
            }
    }
    if (omissions)
        view->say("%s", omissions);
    return true;
}
