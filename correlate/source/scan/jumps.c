#include "correlate/source/scan/jumps.h"

#include "correlate/source/scan/fortran.h"

/* A macro may hold the goto, so each label of C counts. */
static uint32_t first_c_label(const GArray *tokens, HlTokenRange range)
{
    for (uint32_t at = range.begin + 1; at < range.end; at++)
        if (hl_token_is(tokens, at + 1, ":") && hl_token(tokens, at)->kind == HL_TOKEN_WORD &&
            hl_token_among(tokens, at - 1, " ; { } ) : else do ") &&
            !hl_token_is(tokens, at, "default"))
            return at;
    return range.end;
}

static bool starts_statement(const GArray *tokens, uint32_t at)
{
    return hl_token(tokens, at - 1)->kind == HL_TOKEN_END;
}

/* After `go to` or `assign`, at the end of an arithmetic if, or as in err=10 and *10. */
static bool is_jump_target(const GArray *tokens, uint32_t at)
{
    if ((hl_token_is(tokens, at - 1, "=") && hl_token_among(tokens, at - 2, " err end eor ")) ||
        (hl_token_among(tokens, at - 1, " * & ") && hl_token_among(tokens, at - 2, " ( , ")))
        return true;
    while (hl_token_is(tokens, at - 1, ",") && hl_token(tokens, at - 2)->kind == HL_TOKEN_NUMBER)
        at -= 2;
    at -= hl_token_is(tokens, at - 1, "(");
    return hl_token_among(tokens, at - 1, " to goto assign ) ");
}

static bool is_jumped_to(const GArray *tokens, HlTokenRange from, uint32_t label)
{
    for (uint32_t at = from.begin; at < from.end; at++)
        if (hl_token(tokens, at)->kind == HL_TOKEN_NUMBER && !starts_statement(tokens, at) &&
            hl_fortran_label(tokens, at) == label && is_jump_target(tokens, at))
            return true;
    return false;
}

uint32_t hl_first_entry(HlSource *source, HlTokenRange body, HlTokenRange range)
{
    const GArray *tokens = hl_source_syntax(source)->tokens;
    if (hl_source_language(source) != HL_LANGUAGE_FORTRAN)
        return first_c_label(tokens, range);
    /* Backwards, as each entry puts the jumps after it outside. */
    for (uint32_t at = range.end; at-- > range.begin + 1;) {
        const uint32_t label = starts_statement(tokens, at) ? hl_fortran_label(tokens, at) : 0;
        if (label && (is_jumped_to(tokens, (HlTokenRange){body.begin, range.begin}, label) ||
                      is_jumped_to(tokens, (HlTokenRange){range.end, body.end}, label)))
            range.end = at;
    }
    return range.end;
}
