/* GitHub-flavoured Markdown for a comment or a job summary. Users' text goes in code spans and
 * blocks, since a backslash does not stop a service from linking @name or #12. */

#include "correlate/source/source_cache.h"
#include "report/common/plan_words.h"
#include "report/review/review.h"
#include "report/review/wording.h"
#include "report/text/parts.h"

enum {
    MOST_BYTES = 64000, /* a comment holds 65,536 characters, and the last lines need some */
    MOST_DETAIL_BYTES = 40000,
    MOST_PATCH_BYTES = 4000,
    MOST_PLAN_BYTES = 20000, /* of its patch */
    OPEN_ROWS = 10,          /* these have details; further rows are folded */
    SOURCE_WIDTH = 100,
    NAME_WIDTH = 40,
};

/* More backticks than any run in the text, and at least `least`. */
static const char *fence_for(const char *text, size_t least)
{
    for (size_t run; (text = strchr(text, '`')); text += run) {
        run = strspn(text, "`");
        least = MAX(least, run + 1);
    }
    g_autofree char *fence = g_strnfill(least, '`');
    return hl_intern(fence);
}

static void put_code(GString *out, const char *text)
{
    const char *fence = fence_for(text, 1), *pad = fence[1] ? " " : "";
    g_string_append_printf(out, "%s%s%s%s%s", fence, pad, text, pad, fence);
}

static bool is_code(const char *word)
{
    return strpbrk(word, "\\`*_[]<>&|~@#$!:=") || strstr(word, "www.") || strstr(word, "GH-") ||
           (word[0] == '-' && word[1]);
}

/* Hints put code between single quotes. Returns its length with them, or 0. */
static size_t quoted_length(const char *text)
{
    const char *end = *text == '\'' && text[1] != ' ' ? strchr(text + 1, '\'') : NULL;
    return end && end > text + 1 && strchr(" .,;:)", end[1]) ? (size_t)(end + 1 - text) : 0;
}

/* Up to a blank that is outside brackets, so that a[i - 1] is one word. */
static size_t word_length(const char *text)
{
    size_t length = 0;
    int depth = 0;
    for (; text[length] && (text[length] != ' ' || depth > 0); length++)
        depth += (text[length] == '[') - (text[length] == ']');
    return depth > 0 ? strcspn(text, " ") : length;
}

static size_t put_word(GString *out, const char *text)
{
    const size_t quoted = quoted_length(text), whole = word_length(text);
    if (quoted) {
        put_code(out, hl_intern_len(text + 1, quoted - 2));
        const size_t stops = strspn(text + quoted, ".,;:)");
        g_string_append_len(out, text + quoted, (gssize)stops);
        return quoted + stops;
    }
    size_t length = whole;
    while (length && strchr(memchr(text, '(', length) ? ".,;:" : ".,;:)", text[length - 1]))
        length--;
    g_autofree char *word = g_strndup(text, length);
    if (is_code(word))
        put_code(out, word);
    else
        g_string_append(out, word);
    g_string_append_len(out, text + length, (gssize)(whole - length));
    return whole;
}

static void put_prose(GString *out, const char *text)
{
    while (*text) {
        const size_t lead = strspn(text, " (");
        g_string_append_len(out, text, (gssize)lead);
        text += lead + put_word(out, text + lead);
    }
}

const char *hl_review_markdown(const char *text)
{
    g_autoptr(GString) out = g_string_new(NULL);
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    for (char **line = lines; *line; line++)
        put_prose(g_string_append(out, line == lines ? "" : "\n"), *line);
    return hl_intern(out->str);
}

static void put_block(GString *out, const char *language, const char *text)
{
    const char *fence = fence_for(text, 3);
    g_string_append_printf(out, "%s%s\n%s%s\n\n", fence, language, text, fence);
}

static const char *place_of(const HlFinding *finding)
{
    return hl_review_text(hl_intern_printf("%s:%u", finding->path, finding->site.line));
}

static void put_cell(GString *out, void (*put)(GString *, const char *), const char *text)
{
    g_autoptr(GString) cell = g_string_new(NULL);
    if (text && *text)
        put(cell, text);
    g_string_replace(cell, "|", "\\|", 0);
    g_string_append_printf(out, " %s |", cell->str);
}

static void put_table_head(GString *out, bool timed)
{
    g_string_append_printf(out, "|%s Place | Function | Finding | Why |\n|%s---|---|---|---|\n",
                           timed ? " Time |" : "", timed ? "--:|" : "");
}

static void put_strong(GString *out, const char *text)
{
    g_string_append(out, "**");
    put_prose(out, text);
    g_string_append(out, "**");
}

static void put_row(GString *out, const HlFinding *finding, bool timed)
{
    g_string_append_c(out, '|');
    if (timed)
        put_cell(out, put_prose, finding->share >= 0 ? hl_finding_share(finding) : NULL);
    put_cell(out, put_code, place_of(finding));
    put_cell(out, put_code,
             hl_review_text(hl_text_short_name(finding->function ?: "", NAME_WIDTH)));
    put_cell(out, finding->level == HL_LEVEL_ERROR ? put_strong : put_prose,
             hl_finding_status(finding));
    put_cell(out, put_prose, hl_finding_why(finding));
    g_string_append_c(out, '\n');
}

static void put_source(GString *out, const HlFindings *findings, const HlFinding *finding)
{
    g_autoptr(GString) text = g_string_new(NULL);
    HlPage page = {.out = text};
    const HlSource *source =
        hl_source_cache_source(findings->analysis->sources, finding->site.file);
    const uint32_t line = finding->site.line;
    if (finding->loop && !finding->at_call)
        hl_put_loop_source(&page, findings->analysis, finding->loop);
    else if (source && hl_source_line(source, line))
        hl_put_source_line(
            &page, &(HlListing){source, 0, hl_line_indent(source, line), SOURCE_WIDTH}, line, 0);
    if (text->len)
        put_block(out, "text", text->str);
}

/* Tabs and blanks stay, so that it still applies. */
static void put_patch(GString *out, const char *patch, bool of_plan)
{
    if (strlen(patch) > (of_plan ? MOST_PLAN_BYTES : MOST_PATCH_BYTES)) {
        g_string_append_printf(out, "The patch is long; `hotloop %s --patch FILE` writes it.\n\n",
                               of_plan ? "tune" : "try");
        return;
    }
    g_autoptr(GString) text = g_string_new(NULL);
    HlPage page = {.out = text};
    while (*patch) {
        const size_t plain = strcspn(patch, "\t\r\n");
        hl_put(&page, HL_STYLE_PLAIN, "%.*s", (int)plain, patch);
        patch += plain;
        if (*patch == '\t')
            g_string_append_c(text, '\t');
        else if (*patch != '\r')
            hl_end_line(text);
        patch += *patch != '\0';
    }
    put_block(out, "diff", text->str);
}

static void put_paragraph(GString *out, const char *text)
{
    if (!text)
        return;
    put_prose(out, text);
    g_string_append(out, "\n\n");
}

static void put_details(GString *out, const HlFindings *findings, const HlFinding *finding)
{
    g_autofree char *place = g_markup_escape_text(place_of(finding), -1);
    g_string_append_printf(out, "<details%s><summary><code>%s</code> %s</summary>\n\n",
                           findings->shown->len == 1 ? " open" : "", place,
                           hl_finding_rule(finding));
    put_source(out, findings, finding);
    put_paragraph(out, hl_finding_origin(finding));
    g_autoptr(GPtrArray) advice = hl_finding_advice(finding);
    HL_EACH (const char, sentence, advice)
        put_paragraph(out, sentence);
    const HlHint *fix = advice->len ? hl_finding_edits(finding) : NULL;
    if (fix && !findings->analysis->tuning) /* the plan has it */
        put_patch(out, fix->proof.patch, false);
    g_string_append(out, "</details>\n\n");
}

static void put_all_details(GString *out, const HlFindings *findings)
{
    for (guint i = 0; i < MIN(findings->shown->len, OPEN_ROWS); i++) {
        const size_t before = out->len;
        put_details(out, findings, findings->shown->pdata[i]);
        if (out->len > MOST_DETAIL_BYTES)
            g_string_truncate(out, before);
    }
}

/* Adds rows from `first` while there are bytes for them, and returns the next. */
static guint put_table(GString *out, const HlFindings *findings, guint first, guint end,
                       size_t room)
{
    const bool timed = ((const HlFinding *)findings->shown->pdata[0])->share >= 0;
    put_table_head(out, timed);
    for (; first < end; first++) {
        const size_t before = out->len;
        put_row(out, findings->shown->pdata[first], timed);
        if (out->len > room) {
            g_string_truncate(out, before);
            break;
        }
    }
    g_string_append_c(out, '\n');
    return first;
}

/* Returns how many findings are shown. */
static guint put_findings(GString *out, const HlFindings *findings)
{
    const guint count = findings->shown->len;
    if (!count)
        return 0;
    guint shown = put_table(out, findings, 0, MIN(count, OPEN_ROWS), MOST_BYTES);
    put_all_details(out, findings);
    if (shown < count) {
        g_string_append(out, "<details><summary>Further findings</summary>\n\n");
        shown = put_table(out, findings, shown, count, MOST_BYTES);
        g_string_append(out, "</details>\n\n");
    }
    return shown;
}

/* Their messages name files of the build machine, and are in its log. */
static void put_problems(GString *out, HlProblems *problems)
{
    g_autoptr(GString) codes = g_string_new(NULL);
    const GPtrArray *sorted = hl_problems_sorted(problems);
    HL_EACH (const HlProblem, problem, sorted)
        if (!problem_at || problem->code != ((HlProblem *)sorted->pdata[problem_at - 1])->code)
            hl_list_append(codes, hl_problem_code_name(problem->code));
    if (codes->len)
        g_string_append_printf(out, "The inputs had problems (%s); the job's log has them.\n\n",
                               codes->str);
}

static void put_sentences(GString *out, GPtrArray *sentences)
{
    HL_EACH (const char, sentence, sentences)
        put_paragraph(out, hl_review_text(sentence));
    g_ptr_array_unref(sentences);
}

static void put_plan(GString *out, const HlAnalysis *analysis)
{
    const HlTuning *tuning = analysis->tuning;
    HL_EACH_IN (const HlPlanStep, step, tuning->steps) {
        g_string_append_printf(out, "%u. ", step_at + 1);
        put_code(out, hl_review_text(hl_plan_step_place(step)));
        g_string_append_c(out, ' ');
        put_paragraph(out, hl_review_text(hl_plan_step_words(step)));
    }
    if (tuning->patch)
        put_patch(out, tuning->patch, true);
    put_sentences(out, hl_plan_duties(tuning));
    put_sentences(out, hl_plan_alternatives(analysis));
}

bool hl_write_markdown(const HlAnalysis *analysis, const HlView *view, GString *out,
                       GError **error G_GNUC_UNUSED)
{
    g_autoptr(HlFindings) findings = hl_findings_new(analysis, view);
    g_string_append(out, "### hotloop\n\n");
    const char *result = hl_findings_result(findings);
    if (result) {
        put_strong(out, result);
        g_string_append(out, "\n\n");
    }
    if (analysis->tuning && !view->changes)
        put_plan(out, analysis);
    g_string_append_printf(out, "**%s**\n\n", hl_findings_answer(findings));
    const unsigned over = findings->shown->len - put_findings(out, findings);
    put_paragraph(out, hl_findings_omissions(findings, over, "a comment has no room for more"));
    if (findings->suppressed)
        g_string_append_printf(out, "A `hotloop: ignore` comment accepts %s.\n\n",
                               hl_text_count(findings->suppressed, "other finding"));
    put_problems(out, analysis->problems);
    return true;
}
