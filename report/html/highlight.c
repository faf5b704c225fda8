/* Syntax colours, from the tokens that the scan for loops has already made. What lies between
 * tokens is a preprocessor line, a directive, a comment or a dead branch. */
#include "correlate/source/scan/tokens.h"
#include "report/html/data.h"

typedef enum {
    STYLE_NONE,
    STYLE_PLAIN,
    STYLE_KEYWORD,
    STYLE_NUMBER,
    STYLE_STRING,
    STYLE_COMMENT,
    STYLE_DIRECTIVE,
} Style;

#define C_KEYWORDS                                                                            \
    " _Alignas _Atomic _Bool _Complex __restrict __restrict__ alignas alignof asm auto bool " \
    "break case char const continue default do double else enum extern false float for goto " \
    "if inline int long register restrict return short signed sizeof static static_assert "   \
    "struct switch thread_local true typedef union unsigned void volatile while "

static const char CXX_KEYWORDS[] = C_KEYWORDS
    "catch class co_await co_return co_yield concept const_cast consteval constexpr decltype "
    "delete dynamic_cast explicit friend mutable namespace new noexcept nullptr operator override "
    "private protected public reinterpret_cast requires static_cast template this throw try "
    "typename using virtual ";

static const char FORTRAN_KEYWORDS[] =
    " allocatable allocate associate block call case character class common complex concurrent "
    "contains contiguous continue cycle data deallocate dimension do double elemental else elseif "
    "elsewhere end enddo endif exit external forall function go goto if implicit integer intent "
    "interface logical module none only optional parameter pointer precision print private "
    "procedure program public pure read real recursive result return save select stop subroutine "
    "target then type use where while write ";

typedef struct {
    const HlSource *source;
    const char *keywords;
    size_t *starts;  /* of each line in `styles`, by its number, and then the end */
    guint8 *styles;  /* a Style for each byte */
    bool in_comment; /* a block comment is open, so a # starts no preprocessor line */
} Highlighter;

static Style style_of(const Highlighter *highlighter, const HlToken *token)
{
    if (token->kind == HL_TOKEN_WORD && hl_word_among(token->text, highlighter->keywords))
        return STYLE_KEYWORD;
    return token->kind == HL_TOKEN_NUMBER   ? STYLE_NUMBER
           : token->kind == HL_TOKEN_STRING ? STYLE_STRING
                                            : STYLE_PLAIN;
}

static size_t offset_of(const Highlighter *highlighter, uint32_t line, uint32_t column)
{
    line = CLAMP(line, 1, hl_source_line_count(highlighter->source));
    return MIN(highlighter->starts[line] + column, highlighter->starts[line + 1]);
}

static void style_tokens(const Highlighter *highlighter, const GArray *tokens)
{
    for (guint i = 0; i < tokens->len; i++) {
        const HlToken *token = hl_token(tokens, i);
        if (token->kind == HL_TOKEN_END || !token->column)
            continue;
        const Style style = style_of(highlighter, token);
        const size_t end = offset_of(highlighter, token->end_line, token->end_column);
        for (size_t at = offset_of(highlighter, token->line, token->column - 1); at < end; at++)
            highlighter->styles[at] = highlighter->styles[at] ?: (guint8)style;
    }
}

static bool is_directive(const char *text)
{
    static const char *const openers[] = {"#", "!$", "!dir$", "!gcc$", "!dec$", "c$omp", "_Pragma"};
    for (size_t i = 0; i < G_N_ELEMENTS(openers); i++)
        if (!g_ascii_strncasecmp(text, openers[i], strlen(openers[i])))
            return true;
    return false;
}

static void put_line(Highlighter *highlighter, uint32_t line, Style gap, GString *out)
{
    const char *text = hl_source_line(highlighter->source, line);
    const guint8 *styles = highlighter->styles + highlighter->starts[line];
    if (!highlighter->in_comment && is_directive(text + strspn(text, " \t")))
        gap = STYLE_DIRECTIVE;
    Style current = STYLE_PLAIN;
    for (size_t at = 0; text[at]; at++) {
        const guchar byte = (guchar)text[at];
        if (!styles[at] && byte == '/' && (text[at + 1] == '/' || text[at + 1] == '*'))
            gap = STYLE_COMMENT;
        if (styles[at] || (byte == '*' && text[at + 1] == '/'))
            highlighter->in_comment = false;
        else if (byte == '/' && text[at + 1] == '*')
            highlighter->in_comment = true;
        const Style style = styles[at] ?: gap;
        const bool inside_character = (byte & 0xC0) == 0x80;
        if (style != current && !g_ascii_isspace(byte) && !inside_character) {
            g_string_append_c(out, (char)style);
            current = style;
        }
        if (byte <= STYLE_DIRECTIVE)
            g_string_append_unichar(out, 0x2400 + byte); /* its control picture */
        else
            g_string_append_c(out, (char)byte);
    }
}

char *hl_html_highlight(HlSource *source)
{
    const uint32_t count = hl_source_line_count(source);
    if (!count)
        return g_strdup("");
    const HlLanguage language = hl_source_language(source);
    const char *keywords = language == HL_LANGUAGE_FORTRAN ? FORTRAN_KEYWORDS
                           : language == HL_LANGUAGE_C     ? C_KEYWORDS
                                                           : CXX_KEYWORDS;
    g_autofree size_t *starts = g_new0(size_t, (size_t)count + 2);
    for (uint32_t line = 1; line <= count; line++)
        starts[line + 1] = starts[line] + strlen(hl_source_line(source, line));
    g_autofree guint8 *styles = g_malloc0(starts[count + 1] + 1);
    Highlighter highlighter = {source, keywords, starts, styles, false};
    const HlSyntax *syntax = hl_source_syntax(source);
    style_tokens(&highlighter, syntax->tokens);
    style_tokens(&highlighter, syntax->macro_tokens);

    const Style gap = hl_source_scan(source, NULL) ? STYLE_COMMENT : STYLE_PLAIN;
    GString *out = g_string_new(NULL);
    for (uint32_t line = 1; line <= count; line++) {
        if (line > 1)
            g_string_append_c(out, '\n');
        put_line(&highlighter, line, gap, out);
    }
    return g_string_free(out, false);
}
