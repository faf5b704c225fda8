/* Finds the macros that hold a loop, directly or through other macros. */
#include "correlate/source/scan/scan.h"

bool hl_c_never_repeats(const GArray *tokens, uint32_t at)
{
    uint32_t close = hl_token_skip(tokens, at + 1) - 1;
    return hl_token_is(tokens, at, "while") &&
           hl_token_among(tokens, close - 1, " 0 0U 0u false FALSE ") &&
           (close == at + 3 || hl_token_is(tokens, close - 2, ","));
}

bool hl_c_is_capitals(const HlToken *token)
{
    bool capital = false;
    for (const char *c = token->text; *c; c++) {
        if (g_ascii_islower(*c))
            return false;
        capital |= g_ascii_isupper(*c);
    }
    return capital && token->kind == HL_TOKEN_WORD;
}

/* Whether the body's last statement is a loop that still lacks its own body. */
static bool ends_in_header(const GArray *tokens, HlTokenRange body)
{
    bool in_loop = false, in_do = false;
    for (uint32_t at = body.begin; at < body.end; at = hl_token_skip(tokens, at)) {
        const HlMacro *macro = hl_token(tokens, at)->macro;
        if (hl_token_is(tokens, at, "do"))
            in_do = true;
        else if (in_do && hl_token_is(tokens, at, "while"))
            in_do = false;
        else if (hl_token_among(tokens, at, " for while ") || (macro && macro->governs))
            in_loop = true;
        else if (hl_token_among(tokens, at, " ; { ") &&
                 !hl_token_is(tokens, hl_token_skip(tokens, at), "else"))
            in_loop = false;
    }
    uint32_t last = body.end - 1;
    if (hl_token_is(tokens, last, ")"))
        last = hl_token(tokens, last)->match - 1;
    const HlMacro *macro = hl_token(tokens, last)->macro;
    return in_loop && (hl_token_among(tokens, last, " for while if else switch ") ||
                       (macro && macro->governs));
}

static void classify(HlMacro *macro, GHashTable *seen, int depth)
{
    const GArray *tokens = macro->tokens;
    if (depth > HL_MAX_NESTING || !g_hash_table_add(seen, macro))
        return;
    for (uint32_t at = macro->body.begin; at < macro->body.end; at++) {
        HlMacro *used = (HlMacro *)hl_token(tokens, at)->macro;
        if (used)
            classify(used, seen, depth + 1);
        if (used && used->holds_loop)
            macro->holds_loop = true;
        /* `for` also occurs in `_Pragma(STRING(omp for))`. */
        if (hl_token_among(tokens, at, " for while ") && hl_token_is(tokens, at + 1, "(") &&
            !hl_c_never_repeats(tokens, at))
            macro->holds_loop = true;
    }
    macro->governs =
        macro->holds_loop && (macro->braces > 0 || ends_in_header(tokens, macro->body));
}

void hl_c_classify_macros(HlScan *scan)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    HL_EACH (HlMacro, macro, scan->syntax.definitions)
        classify(macro, seen, 0);
}
