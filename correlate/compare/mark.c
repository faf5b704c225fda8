/* `hotloop: ...` comments, and the loops that they are on. */
#include "ccff/base/collections.h"
#include "correlate/compare/identity.h"
#include "correlate/source/scan/tokens.h"
#include "correlate/source/source_cache.h"

const char *hl_mark_name(HlMark mark)
{
    static const char *const names[] = {NULL, "ignore", "must-vectorize"};
    return names[mark];
}

/* The first token that ends at or after a position. */
static uint32_t token_from(const GArray *tokens, uint32_t line, uint32_t column)
{
    return HL_LOWER_BOUND(
        at, tokens->len,
        hl_token(tokens, at)->end_line < line ||
            (hl_token(tokens, at)->end_line == line && hl_token(tokens, at)->end_column < column));
}

static bool is_in_string(const GArray *tokens, uint32_t line, uint32_t column)
{
    const HlToken *token = hl_token(tokens, token_from(tokens, line, column));
    return token->kind == HL_TOKEN_STRING &&
           (token->line < line || (token->line == line && token->column < column));
}

static HlMark mark_in_line(HlSource *source, uint32_t line)
{
    const char *text = hl_source_line(source, line) ?: "", *word = strcasestr(text, "hotloop:");
    if (!word || is_in_string(hl_source_syntax(source)->tokens, line, (uint32_t)(word - text) + 1))
        return HL_MARK_NONE;
    word += strlen("hotloop:");
    word += strspn(word, " \t");
    for (HlMark mark = HL_MARK_IGNORE; mark <= HL_MARK_MUST_VECTORIZE; mark++) {
        const size_t length = strlen(hl_mark_name(mark));
        if (!g_ascii_strncasecmp(word, hl_mark_name(mark), length) &&
            !g_ascii_isalnum(word[length]))
            return mark;
    }
    return HL_MARK_NONE;
}

/* The line that a comment speaks of: its own if that has code, else the next that has. */
static uint32_t line_meant(const GArray *tokens, uint32_t line)
{
    uint32_t at = token_from(tokens, line, 0);
    while (at < tokens->len && hl_token(tokens, at)->kind == HL_TOKEN_END)
        at++;
    return MAX(line, hl_token(tokens, at)->line);
}

/* The first of the lines whose comments speak of `line`. */
static uint32_t first_comment_line(const GArray *tokens, uint32_t line)
{
    while (line > 1 && line_meant(tokens, line - 1) >= line)
        line--;
    return line;
}

static HlMark mark_of_call(HlSource *source, uint32_t line)
{
    HlMark mark = HL_MARK_NONE;
    const uint32_t first = first_comment_line(hl_source_syntax(source)->tokens, line);
    for (uint32_t at = first; !mark && at <= line; at++)
        mark = mark_in_line(source, at);
    return mark;
}

/* A comment is on the loop that starts on the line it speaks of, else on the innermost around. */
static HlMark mark_of_loop(HlSource *source, const HlSourceLoop *loop)
{
    const GArray *tokens = hl_source_syntax(source)->tokens;
    HlMark mark = mark_of_call(source, loop->line);
    for (uint32_t line = loop->line + 1; !mark && line <= loop->end_line; line++) {
        const HlMark found = mark_in_line(source, line);
        if (found && hl_source_loop_at(source, line_meant(tokens, line), 0) == loop)
            mark = found;
    }
    return mark || !loop->parent ? mark : mark_of_loop(source, loop->parent);
}

HlMark hl_loop_mark(const HlAnalysis *analysis, const HlLoop *loop)
{
    for (HlMark mark = HL_MARK_IGNORE; mark <= HL_MARK_MUST_VECTORIZE; mark++)
        if (!g_strcmp0(loop->saved.mark, hl_mark_name(mark)))
            return mark;
    const HlCall *call = hl_loop_user_call(loop);
    HlSource *source =
        hl_source_cache_source(analysis->sources, call ? call->site.file : loop->site.file);
    if (source && call)
        return mark_of_call(source, call->site.line);
    return source && loop->source ? mark_of_loop(source, loop->source) : HL_MARK_NONE;
}

bool hl_loop_breaks_mark(const HlAnalysis *analysis, const HlLoop *loop)
{
    const bool is_outer =
        loop->diagnosis.cause == HL_CAUSE_OUTER_LOOP || (loop->source && loop->source->has_inner);
    return hl_loop_is_scalar(loop) && !is_outer &&
           hl_loop_mark(analysis, loop) == HL_MARK_MUST_VECTORIZE;
}
