#include "correlate/source/scan/tokens.h"

bool hl_token_among(const GArray *tokens, uint32_t at, const char *words)
{
    const HlToken *token = hl_token(tokens, at);
    return token->kind != HL_TOKEN_STRING && hl_word_among(token->text, words);
}

bool hl_token_mentions(const GArray *tokens, HlTokenRange range, const char *words)
{
    for (uint32_t at = range.begin; at < range.end; at++)
        if (hl_token_among(tokens, at, words))
            return true;
    return false;
}

uint32_t hl_token_find(const GArray *tokens, HlTokenRange range, const char *text)
{
    for (uint32_t at = range.begin; at < range.end; at = hl_token_skip(tokens, at))
        if (hl_token_is(tokens, at, text))
            return at;
    return range.end;
}

char *hl_token_spell(const GArray *tokens, HlTokenRange range)
{
    GString *text = g_string_new(NULL);
    for (uint32_t at = range.begin; at < range.end; at++) {
        const HlToken *token = hl_token(tokens, at), *before = hl_token(tokens, at - 1);
        if (at > range.begin &&
            (token->line != before->end_line || token->column > before->end_column + 1))
            g_string_append_c(text, ' ');
        g_string_append(text, token->text);
    }
    return g_string_free(text, FALSE);
}

const HlMacro *hl_macro_at(const HlSyntax *syntax, const char *name, uint32_t time)
{
    const HlMacro *macro = g_hash_table_lookup(syntax->latest, name);
    while (macro && macro->time > time)
        macro = macro->earlier;
    return macro && !macro->is_undefined ? macro : NULL;
}
