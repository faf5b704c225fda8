/* Syntax colours, from the tokens that the scan for loops has already made. What lies between
 * tokens is a preprocessor line, a directive, a comment or a dead branch. */
#include "correlate/source/scan/tokens.h"
#include "report/html/data.h"

typedef enum {
    INK_NONE,
    INK_PLAIN,
    INK_KEYWORD,
    INK_NUMBER,
    INK_STRING,
    INK_COMMENT,
    INK_DIRECTIVE,
} Ink;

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
    size_t *starts;  /* of each line in `inks`, by its number, and then the end */
    guint8 *inks;    /* an Ink for each byte */
    bool in_comment; /* a block comment is open, so a # starts no preprocessor line */
} Canvas;

static Ink ink_of(const Canvas *canvas, const HlToken *token)
{
    if (token->kind == HL_TOKEN_WORD && hl_word_among(token->text, canvas->keywords))
        return INK_KEYWORD;
    return token->kind == HL_TOKEN_NUMBER   ? INK_NUMBER
           : token->kind == HL_TOKEN_STRING ? INK_STRING
                                            : INK_PLAIN;
}

static size_t offset_of(const Canvas *canvas, uint32_t line, uint32_t column)
{
    line = CLAMP(line, 1, hl_source_line_count(canvas->source));
    return MIN(canvas->starts[line] + column, canvas->starts[line + 1]);
}

static void paint_tokens(const Canvas *canvas, const GArray *tokens)
{
    for (guint i = 0; i < tokens->len; i++) {
        const HlToken *token = hl_token(tokens, i);
        if (token->kind == HL_TOKEN_END || !token->column)
            continue;
        const Ink ink = ink_of(canvas, token);
        const size_t end = offset_of(canvas, token->end_line, token->end_column);
        for (size_t at = offset_of(canvas, token->line, token->column - 1); at < end; at++)
            canvas->inks[at] = canvas->inks[at] ?: (guint8)ink;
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

static void put_line(Canvas *canvas, uint32_t line, Ink gap, GString *out)
{
    const char *text = hl_source_line(canvas->source, line);
    const guint8 *inks = canvas->inks + canvas->starts[line];
    if (!canvas->in_comment && is_directive(text + strspn(text, " \t")))
        gap = INK_DIRECTIVE;
    Ink current = INK_PLAIN;
    for (size_t at = 0; text[at]; at++) {
        const guchar byte = (guchar)text[at];
        if (!inks[at] && byte == '/' && (text[at + 1] == '/' || text[at + 1] == '*'))
            gap = INK_COMMENT;
        if (inks[at] || (byte == '*' && text[at + 1] == '/'))
            canvas->in_comment = false;
        else if (byte == '/' && text[at + 1] == '*')
            canvas->in_comment = true;
        const Ink ink = inks[at] ?: gap;
        const bool inside_character = (byte & 0xC0) == 0x80;
        if (ink != current && !g_ascii_isspace(byte) && !inside_character) {
            g_string_append_c(out, (char)ink);
            current = ink;
        }
        if (byte <= INK_DIRECTIVE)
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
    g_autofree guint8 *inks = g_malloc0(starts[count + 1] + 1);
    Canvas canvas = {source, keywords, starts, inks, false};
    const HlSyntax *syntax = hl_source_syntax(source);
    paint_tokens(&canvas, syntax->tokens);
    paint_tokens(&canvas, syntax->macro_tokens);

    const Ink gap = hl_source_scan(source, NULL) ? INK_COMMENT : INK_PLAIN;
    GString *out = g_string_new(NULL);
    for (uint32_t line = 1; line <= count; line++) {
        if (line > 1)
            g_string_append_c(out, '\n');
        put_line(&canvas, line, gap, out);
    }
    return g_string_free(out, false);
}
