/* Expands the uses of macros in a list of tokens, and notes where each token came from. */
#pragma once

#include "correlate/source/scan/tokens.h"

#define HL_MAX_MACRO_DEPTH 48

typedef struct {
    HlToken token;
    HlTokenRange origin;
    bool is_final;    /* it named a macro within that macro's own expansion */
    bool is_doubtful; /* it comes from a doubtful macro */
} HlPiece;

typedef struct {
    const HlSyntax *syntax;
    uint32_t time;      /* of the use, as for hl_macro_at */
    bool keeps_numbers; /* a doubtful macro that stands for a number stays a name */
    bool keeps_pragmas; /* else _Pragma leaves nothing, and # gives an empty string */
    int64_t work;       /* tokens that it may yet handle */
    const HlMacro *active[HL_MAX_MACRO_DEPTH];
    int active_count, depth;
} HlExpander;

static inline GArray *hl_pieces_new(void)
{
    return g_array_new(FALSE, FALSE, sizeof(HlPiece));
}

static inline HlPiece *hl_piece(const GArray *pieces, uint32_t at)
{
    return &g_array_index(pieces, HlPiece, at);
}

static inline bool hl_piece_is(const GArray *pieces, uint32_t at, const char *text)
{
    return at < pieces->len && strcmp(hl_piece(pieces, at)->token.text, text) == 0;
}

/* Expands the first piece of the range, with any arguments; returns the index after them. */
uint32_t hl_expand_one(HlExpander *expander, const GArray *in, HlTokenRange range, GArray *out);
void hl_expand(HlExpander *expander, const GArray *in, HlTokenRange range, GArray *out);

/* The literal that is all of a macro without parameters; NULL if it is no number. */
const HlToken *hl_macro_number(const HlMacro *macro);
