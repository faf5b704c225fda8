/* Finds the pragmas that macros stand for, as with `#define SIMD _Pragma("omp simd")`. */
#include "correlate/source/scan/c_expander.h"
#include "correlate/source/scan/scan.h"

#define MAX_WORK 1024

static void add_pragmas(HlScan *scan, uint32_t at)
{
    const GArray *tokens = scan->syntax.tokens;
    const HlToken *name = hl_token(tokens, at);
    const uint32_t end = name->macro->takes_arguments ? hl_token_skip(tokens, at + 1) : at + 1;
    g_autoptr(GArray) use = hl_pieces_new();
    g_autoptr(GArray) expansion = hl_pieces_new();
    for (uint32_t next = at; next < MIN(end, at + MAX_WORK); next++)
        g_array_append_vals(use, &(HlPiece){.token = *hl_token(tokens, next)}, 1);
    HlExpander expander = {
        .syntax = &scan->syntax, .time = UINT32_MAX, .keeps_pragmas = true, .work = MAX_WORK};
    hl_expand_one(&expander, use, (HlTokenRange){0, use->len}, expansion);
    /* Later ones are within the macro's own statements. */
    for (uint32_t next = 0; hl_piece_is(expansion, next, "_Pragma") && next + 3 < expansion->len;
         next += 4) {
        const HlToken *quoted = &hl_piece(expansion, next + 2)->token;
        const HlPragma pragma = {hl_intern_len(quoted->text + 1, strcspn(quoted->text + 1, "\"")),
                                 name->line, name->column, at};
        if (quoted->kind == HL_TOKEN_STRING)
            g_array_append_val(scan->syntax.pragmas, pragma);
    }
}

static int by_position(const void *first, const void *second)
{
    const HlPragma *a = first, *b = second;
    return HL_COMPARE(hl_position(a->line, a->column), hl_position(b->line, b->column));
}

void hl_c_find_macro_pragmas(HlScan *scan)
{
    const guint written = scan->syntax.pragmas->len;
    for (uint32_t at = 0; scan->syntax.definitions->len && at < scan->syntax.tokens->len; at++) {
        const HlMacro *macro = hl_token(scan->syntax.tokens, at)->macro;
        if (macro && macro->body.begin < macro->body.end && hl_c_is_pragma_macro(macro))
            add_pragmas(scan, at);
    }
    if (scan->syntax.pragmas->len > written)
        g_array_sort(scan->syntax.pragmas, by_position);
}
