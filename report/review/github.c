/* GitHub Actions' workflow commands, which become annotations. */

#include "report/common/page.h"
#include "report/review/review.h"
#include "report/review/wording.h"

enum {
    MOST_PER_LEVEL = 10, /* in one step */
    MOST_CHARACTERS = 4096,
};

/* The runner decodes only these; any other control character is replaced. */
static void put_escaped(GString *out, const char *text, const char *special)
{
    HlPage page = {.out = out};
    while (*text) {
        const size_t plain = strcspn(text, special);
        hl_put(&page, HL_STYLE_PLAIN, "%.*s", (int)plain, text);
        text += plain;
        if (*text)
            g_string_append_printf(out, "%%%02X", *text++);
    }
}

static void put_property(GString *out, const char *name, const char *value)
{
    g_string_append(out, name);
    put_escaped(out, value, "%\r\n:,");
}

static void put_annotation(GString *out, const HlFindings *findings, const HlFinding *finding)
{
    static const char *const levels[] = {"error", "warning", "notice"};
    const HlColumns columns = hl_finding_columns(findings, finding);
    g_string_append_printf(out, "::%s ", levels[finding->level]);
    put_property(out, "file=", finding->path);
    g_string_append_printf(out, ",line=%u,endLine=%u,col=%u,endColumn=%u", finding->site.line,
                           finding->site.line, columns.start, MAX(columns.start, columns.end - 1));
    put_property(
        out, ",title=",
        hl_intern_printf("hotloop: %s [%s]", hl_finding_status(finding), hl_finding_rule(finding)));
    g_string_append(out, "::");
    put_escaped(out, hl_text_clip(hl_finding_text(finding, "\n"), MOST_CHARACTERS), "%\r\n");
    g_string_append_c(out, '\n');
}

static unsigned count_over(const HlFindings *findings, const unsigned *room)
{
    unsigned counts[HL_LEVEL_COUNT] = {0}, over = 0;
    HL_EACH (const HlFinding, finding, findings->shown)
        over += ++counts[finding->level] > room[finding->level];
    return over;
}

bool hl_write_github(const HlAnalysis *analysis, const HlView *view, GString *out,
                     GError **error G_GNUC_UNUSED)
{
    g_autoptr(HlFindings) findings = hl_findings_new(analysis, view);
    unsigned room[] = {MOST_PER_LEVEL, MOST_PER_LEVEL, MOST_PER_LEVEL};
    const char *result = hl_findings_result(findings);
    if (result) {
        room[HL_LEVEL_NOTE]--;
        put_property(out, "::notice title=", "hotloop");
        put_escaped(g_string_append(out, "::"), result, "%\r\n");
        g_string_append_c(out, '\n');
    }
    /* Saying what was left out takes a notice too. */
    room[HL_LEVEL_NOTE] -=
        hl_findings_omissions(findings, count_over(findings, room), NULL) != NULL;
    const char *omissions = hl_findings_omissions(findings, count_over(findings, room),
                                                  "GitHub shows ten annotations of each level");
    HL_EACH (const HlFinding, finding, findings->shown)
        if (room[finding->level]) {
            room[finding->level]--;
            put_annotation(out, findings, finding);
        }
    if (omissions)
        g_string_append_printf(out, "::notice title=hotloop::%s\n", omissions);
    else if (!findings->shown->len)
        g_string_append_printf(out, "hotloop: %s\n", hl_findings_answer(findings));
    return true;
}
