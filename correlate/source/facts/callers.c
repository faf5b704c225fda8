#include "correlate/source/facts/callers.h"

#include "correlate/source/scan/tokens.h"

static bool is_name(const GArray *tokens, uint32_t at, const char *name)
{
    return hl_token_is(tokens, at, name) && !hl_token_among(tokens, at - 1, " . -> :: ");
}

static uint32_t first_mention(const GArray *tokens, HlTokenRange range, const char *name)
{
    while (range.begin < range.end && !is_name(tokens, range.begin, name))
        range.begin++;
    return range.begin;
}

/* The start of the declaration in which the token is a declarator's name; else the token itself. */
static uint32_t declaration_of(const GArray *tokens, uint32_t name)
{
    uint32_t at = name;
    for (bool is_own = true; at && !hl_token_among(tokens, at - 1, " ; { } ");
         at = MIN(at - 1, hl_token(tokens, at - 1)->match)) {
        if (hl_token(tokens, at - 1)->kind == HL_TOKEN_OPEN ||
            (is_own && hl_token_is(tokens, at - 1, "=")))
            return name;
        is_own &= !hl_token_is(tokens, at - 1, ",");
    }
    const bool declares = hl_token(tokens, at)->kind == HL_TOKEN_WORD &&
                          !hl_token_among(tokens, at, " return else do case extern delete ") &&
                          (hl_token(tokens, at + 1)->kind == HL_TOKEN_WORD ||
                           hl_token_among(tokens, at + 1, " * :: < "));
    return declares ? at : name;
}

static bool allocates(const GArray *tokens, uint32_t at)
{
    if (hl_token_is(tokens, at, "("))
        at = hl_token_skip(tokens, at); /* a cast */
    if (hl_token_is(tokens, at, "new"))
        return !hl_token_is(tokens, at + 1, "(");
    return hl_token_among(tokens, at, " malloc calloc aligned_alloc ") &&
           hl_token_among(tokens, hl_token_skip(tokens, at + 1), " ; , ");
}

static bool is_object(const GArray *tokens, const HlFunctionSyntax *user, const char *name)
{
    uint32_t at = first_mention(tokens, user->whole, name);
    const bool is_local = declaration_of(tokens, at) != at;
    if (at < user->body.begin)
        return false;
    if (!is_local)
        at = first_mention(tokens, (HlTokenRange){0, user->whole.begin}, name);
    const uint32_t start = declaration_of(tokens, at);
    unsigned allocations = 0;
    for (uint32_t use = user->body.begin; use < user->body.end; use++) {
        if (!is_name(tokens, use, name) || hl_token_is(tokens, use + 1, "["))
            continue;
        const bool assigns = hl_token_is(tokens, use + 1, "=");
        if (assigns ? !allocates(tokens, use + 2)
                    : hl_token_is(tokens, use - 1, "&") || hl_token_is(tokens, use - 2, "swap") ||
                          (use != at && hl_token_among(tokens, use + 1, " ( { ")))
            return false;
        allocations += assigns;
    }
    if (start == at)
        return false;
    if (hl_token_is(tokens, at - 1, "*"))
        return is_local && allocations;
    return hl_token_is(tokens, at + 1, "[") ||
           (!hl_token_is(tokens, at - 1, "&") &&
            hl_token_is(tokens, start + 2 * hl_token_is(tokens, start, "std"), "vector") &&
            !hl_token_is(tokens, at - 2, "*"));
}

/* The variable in `a`, `a + n`, `&a[n]` or `a.data()`; else NULL. */
static const char *array_in(const GArray *tokens, HlTokenRange list, int position)
{
    for (; position > 0; position--)
        list.begin = hl_token_find(tokens, list, ",") + 1;
    list.end = hl_token_find(tokens, list, ",");
    const bool is_element = hl_token_is(tokens, list.begin, "&");
    const HlToken *name = hl_token(tokens, list.begin + is_element);
    uint32_t at = list.begin + is_element + 1;
    if (is_element && hl_token_is(tokens, at, "["))
        at = hl_token_skip(tokens, at);
    else if (hl_token_is(tokens, at, ".") && hl_token_is(tokens, at + 1, "data"))
        at = hl_token_skip(tokens, at + 2);
    const bool is_plain = at == list.end || (hl_token_is(tokens, at, "+") &&
                                             hl_token_find(tokens, list, "?") == list.end);
    return is_plain && name->kind == HL_TOKEN_WORD && !name->macro ? name->text : NULL;
}

static bool is_private(HlSource *source, const HlFunctionSyntax *function, const char *name)
{
    const HlSyntax *syntax = hl_source_syntax(source);
    const GArray *tokens = syntax->tokens;
    uint32_t at = 0;
    while (at < function->whole.begin)
        at = hl_token_skip(tokens, at);
    const HlTokenRange macros = {0, syntax->macro_tokens->len},
                       specifiers = {function->whole.begin, function->parameters.begin - 1};
    return at == function->whole.begin &&
           hl_token_find(tokens, specifiers, "static") < specifiers.end &&
           first_mention(syntax->macro_tokens, macros, name) == macros.end;
}

static bool is_left_alone(const GArray *tokens, const HlFunctionSyntax *function, const char *name)
{
    for (uint32_t at = function->body.begin; at < function->body.end; at++)
        if (is_name(tokens, at, name) && !hl_token_among(tokens, at + 1, " [ + . "))
            return false;
    return true;
}

bool hl_calls_keep_apart(HlSource *source, const HlSourceFunction *function,
                         const HlArrayPair *pair)
{
    const GArray *tokens = hl_source_syntax(source)->tokens;
    const HlFunctionSyntax *own = hl_function_syntax(function);
    if (hl_source_language(source) == HL_LANGUAGE_FORTRAN ||
        !is_private(source, own, pair->function))
        return false;
    for (int i = 0; i < 2; i++)
        if (!is_left_alone(tokens, own, pair->names[i]) ||
            (pair->positions[i] < 0 && !is_object(tokens, own, pair->names[i])))
            return false;
    unsigned calls = 0;
    for (uint32_t at = 0; at < tokens->len; at++) {
        if (!hl_token_is(tokens, at, pair->function))
            continue;
        if (!hl_token_is(tokens, at + 1, "("))
            return false;
        const HlSourceFunction *caller = hl_source_function_at(source, hl_token(tokens, at)->line);
        if (!caller || at < hl_function_syntax(caller)->body.begin) {
            if (declaration_of(tokens, at) == at)
                return false;
            continue;
        }
        const char *names[2];
        for (int i = 0; i < 2; i++) {
            names[i] = pair->positions[i] < 0
                           ? pair->names[i]
                           : array_in(tokens, hl_token_inside(tokens, at + 1), pair->positions[i]);
            if (!names[i] || (pair->positions[i] >= 0 &&
                              !is_object(tokens, hl_function_syntax(caller), names[i])))
                return false;
        }
        if (g_str_equal(names[0], names[1]))
            return false;
        calls++;
    }
    return calls;
}
