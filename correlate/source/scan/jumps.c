#include "correlate/source/scan/jumps.h"

#include "correlate/source/scan/fortran.h"
#include "correlate/source/scan/scan.h"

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

typedef struct {
    uint32_t at, label;
} Jump;

/* A label after `go to` or `assign`, at the end of an arithmetic if, or as in err=10 and *10. */
static GArray *find_jumps(const GArray *tokens)
{
    GArray *jumps = g_array_new(false, false, sizeof(Jump));
    bool is_in_list = false;
    for (uint32_t at = 2; at < tokens->len; at++) {
        if (hl_token(tokens, at)->kind != HL_TOKEN_NUMBER)
            continue;
        if (!hl_token_is(tokens, at - 1, ",") || hl_token(tokens, at - 2)->kind != HL_TOKEN_NUMBER)
            is_in_list = hl_token_among(tokens, at - 1 - hl_token_is(tokens, at - 1, "("),
                                        " to goto assign ) ");
        if (is_in_list ||
            (hl_token_is(tokens, at - 1, "=") && hl_token_among(tokens, at - 2, " err end eor ")) ||
            (hl_token_among(tokens, at - 1, " * & ") && hl_token_among(tokens, at - 2, " ( , ")))
            g_array_append_val(jumps, ((Jump){at, hl_fortran_label(tokens, at)}));
    }
    return jumps;
}

static bool is_entered(const GArray *jumps, HlTokenRange body, HlTokenRange range, uint32_t label)
{
    HL_EACH_IN (const Jump, jump, jumps)
        if (jump->label == label && jump->at >= body.begin && jump->at < body.end &&
            (jump->at < range.begin || jump->at >= range.end))
            return true;
    return false;
}

uint32_t hl_first_entry(HlSource *source, HlTokenRange body, HlTokenRange range)
{
    const GArray *tokens = hl_source_syntax(source)->tokens;
    if (hl_source_language(source) != HL_LANGUAGE_FORTRAN)
        return first_c_label(tokens, range);
    HlScan *scan = hl_source_scanned(source);
    if (g_once_init_enter(&scan->jumps))
        g_once_init_leave(&scan->jumps, find_jumps(tokens));
    /* Backwards, as each entry puts the jumps after it outside. */
    for (uint32_t at = range.end; at-- > range.begin + 1;) {
        const uint32_t label = starts_statement(tokens, at) ? hl_fortran_label(tokens, at) : 0;
        if (label && is_entered(scan->jumps, body, range, label))
            range.end = at;
    }
    return range.end;
}
