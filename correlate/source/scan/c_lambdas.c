#include "correlate/source/scan/c_lambdas.h"

#include "correlate/source/scan/scan.h"

/* The `{` of the lambda that a `[` introduces, or 0 if it is a subscript or an attribute. */
static uint32_t body_of(const GArray *tokens, uint32_t at, uint32_t end)
{
    const HlToken *before = hl_token(tokens, at - 1);
    if ((before->kind == HL_TOKEN_WORD && !hl_token_is(tokens, at - 1, "return")) ||
        hl_token_among(tokens, at - 1, " ] [ ") || hl_token_is(tokens, at + 1, "["))
        return 0;
    at = hl_token_skip(tokens, at);
    if (!hl_token_among(tokens, at, " ( { < -> mutable ") &&
        hl_token(tokens, at)->kind != HL_TOKEN_WORD)
        return 0;
    while (at < end && !hl_token_among(tokens, at, " { ; ) ] } = "))
        at = hl_token_skip(tokens, at);
    return hl_token_is(tokens, at, "{") ? at : 0;
}

HlLambda hl_lambda_around(const GArray *tokens, HlTokenRange whole, uint32_t line, uint32_t column)
{
    const uint64_t latest = hl_position(line, column ?: UINT32_MAX),
                   earliest = hl_position(line, column);
    HlLambda found = {0};
    for (uint32_t at = whole.begin; at < whole.end; at++) {
        const HlToken *token = hl_token(tokens, at);
        if (hl_position(token->line, token->column) > latest)
            break;
        const uint32_t body = hl_token_is(tokens, at, "[") ? body_of(tokens, at, whole.end) : 0;
        const HlToken *close = hl_token(tokens, hl_token(tokens, body)->match);
        if (body && hl_position(close->line, close->column) >= earliest)
            found = (HlLambda){token, {body, hl_token_skip(tokens, body)}};
    }
    return found;
}
