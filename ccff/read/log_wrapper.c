#include "ccff/read/log.h"

#define CLOCK "\\d\\d:\\d\\d:\\d\\d(?:[.,]\\d+)?"
#define STAMP "\\d{4}-\\d\\d-\\d\\d[T ]" CLOCK "(?:Z|[+-]\\d\\d:?\\d\\d)?"
#define BLANK "(?: |$)"

enum {
    BARE_CLOCK = 1,
    PROJECT,
    MAX_LAYERS = 8
};

/* Each takes exactly its own blank, since some compilers mean something by their columns. */
static HlPattern prefix = {
    .source = "^(?:" STAMP BLANK "(?:[0-9a-f]{2}[OE](?:[ +]|$))?" /* GitHub, Azure, GitLab */
              "|\\[(?:" STAMP "|" CLOCK ")\\]" BLANK              /* Jenkins, AppVeyor */
              "|(" CLOCK ")" BLANK                                /* Jenkins */
              "| *(\\d{1,4})(?::\\d+)?>"                          /* MSBuild */
              "|#\\d+ \\d+\\.\\d+" BLANK                          /* docker */
              "|##\\[(?:group|warning|error|command)\\]"          /* GitHub, Azure */
              "| ?\\[(?:Extension Host|CMakeTools|info|build)\\]" BLANK ")"}; /* VS Code */

/* These start with any word: `gh run view --log`, and PowerShell's first line of standard error. */
static HlPattern named_prefix = {
    .source = "^(?:[^\\t]+\\t[^\\t]+\\t(?:\\xef\\xbb\\xbf)?(?=" STAMP ")"
              "|[\\w.+-]*(?:cc|\\+\\+|lang|fortran|make|ninja|rustc|cargo)(?:\\.exe)? : )"};

static void skip(HlSpan *text, size_t length)
{
    text->start += length;
    text->length -= length;
}

static bool may_have_prefix(const char *text)
{
    while (*text == ' ')
        text++;
    if (!g_ascii_isdigit(*text))
        return *text == '[' || *text == '#';
    while (g_ascii_isdigit(*text))
        text++;
    return *text == '-' || *text == ':' || *text == '>';
}

static bool may_have_named_prefix(HlSpan text)
{
    const char *blank = memchr(text.start, ' ', text.length);
    return (blank && blank[1] == ':') || memchr(text.start, '\t', text.length);
}

/* Jenkins writes one blank or two, by the kind of job. Any line that is not indented tells. */
static void skip_second_blank(HlLogWrapper *wrapper, HlSpan *text)
{
    wrapper->narrow_clock |= text->length && *text->start != ' ';
    if (!wrapper->narrow_clock && text->length)
        skip(text, 1);
}

static void cut_project(HlLogLine *line)
{
    static HlPattern suffix = {
        .source = " \\[(?:((?:(?! \\[).)*)[\\\\/])?[^\\\\/[]+\\.(?:vcx|vf)proj\\]$"};
    HlSpan *text = &line->text;
    const size_t tail = strlen("proj]");
    HlMatch match;
    if (text->length < tail || memcmp(text->start + text->length - tail, "proj]", tail) != 0 ||
        !hl_match(&suffix, text->start, text->length, &match))
        return;
    text->length -= match.group[0].length;
    line->project_dir = hl_span_intern(match.group[1]);
}

HlLogLine hl_log_unwrap(HlLogWrapper *wrapper, const char *text, size_t length)
{
    HlLogLine line = {.text = {text, length}};
    HlSpan *rest = &line.text;
    HlMatch match;
    if (may_have_named_prefix(*rest) && hl_match(&named_prefix, text, length, &match))
        skip(rest, match.group[0].length);
    for (int layer = 0; layer < MAX_LAYERS && may_have_prefix(rest->start) &&
                        hl_match(&prefix, rest->start, rest->length, &match);
         layer++) {
        skip(rest, match.group[0].length);
        if (match.group[BARE_CLOCK].start)
            skip_second_blank(wrapper, rest);
        if (match.group[PROJECT].start)
            line.project = hl_span_number(match.group[PROJECT]);
    }
    cut_project(&line);
    return line;
}
