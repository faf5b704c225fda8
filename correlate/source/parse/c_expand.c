/* Makes the list of tokens that the parser reads: those of the file and of its headers, in the
 * compiler's order, with macros expanded. */
#include "correlate/source/parse/c.h"
#include "correlate/source/scan/c_expander.h"

#define WORK_PER_USE (1 << 17) /* tokens handled */
#define WORK_PER_TOKEN 64

typedef struct {
    HlExpander expander;
    HlDeclarations *out;
    GArray *use, *expansion; /* HlPiece */
    int64_t work;
} Merger;

/* Consecutive tokens of the file, or of what it includes at one place. */
typedef struct {
    const GArray *tokens;
    HlTokenRange range;
    bool is_own;
    uint32_t others; /* how many tokens of the other list come before */
} Run;

/* An included token has no place in the file but the gap where it was included. */
static HlTokenRange origin_of(const Run *run, uint32_t at)
{
    return run->is_own ? (HlTokenRange){at, at + 1} : (HlTokenRange){run->others, run->others};
}

/* A brace that the lexer added for a macro, whose expansion brings its own. */
static bool is_added(const Run *run, uint32_t at)
{
    const HlToken *token = hl_token(run->tokens, at), *before = hl_token(run->tokens, at - 1);
    return run->is_own && token->line == before->end_line && token->column == before->end_column;
}

/* Whether the macro takes arguments, or ends in the name of one that may. */
static bool may_be_called(const HlMacro *macro)
{
    return macro->takes_arguments ||
           (macro->body.begin < macro->body.end &&
            hl_token(macro->tokens, macro->body.end - 1)->kind != HL_TOKEN_NUMBER);
}

/* Reads the word at `at` with what may be its arguments, as far as the work allowed can reach. */
static void read_use(const Merger *merger, const Run *run, uint32_t at)
{
    GArray *pieces = g_array_set_size(merger->use, 0);
    const GArray *tokens = run->tokens;
    const bool called =
        may_be_called(hl_token(tokens, at)->macro) && hl_token_is(tokens, at + 1, "(");
    for (int depth = 0; at < run->range.end && pieces->len <= merger->expander.work; at++) {
        const HlPiece piece = {.token = *hl_token(tokens, at), .origin = origin_of(run, at)};
        if (!is_added(run, at))
            g_array_append_val(pieces, piece);
        depth += hl_token_is(tokens, at, "(") - hl_token_is(tokens, at, ")");
        if (!called || (!depth && pieces->len > 1 && !hl_token_is(tokens, at + 1, "(")))
            break;
    }
}

/* The file's tokens up to `end` begin at what is emitted next. */
static void place(HlDeclarations *out, const Run *run, uint32_t end)
{
    while (run->is_own && out->places->len < end)
        g_array_append_val(out->places, out->tokens->len);
}

/* Copies the tokens up to the next macro all at once, and returns its index. */
static uint32_t emit_plain(HlDeclarations *out, const Run *run, uint32_t at)
{
    while (at < run->range.end && is_added(run, at))
        at++;
    uint32_t end = at, to = out->tokens->len;
    while (end < run->range.end && !hl_token(run->tokens, end)->macro && !is_added(run, end))
        end++;
    place(out, run, at);
    g_array_append_vals(out->tokens, hl_token(run->tokens, at), end - at);
    g_array_set_size(out->origins, out->tokens->len);
    if (run->is_own)
        g_array_set_size(out->places, end);
    for (; at < end; at++, to++) {
        g_array_index(out->origins, HlTokenRange, to) = origin_of(run, at);
        if (run->is_own)
            g_array_index(out->places, uint32_t, at) = to;
    }
    return end;
}

/* Returns the index after the macro's use. */
static uint32_t emit_use(Merger *merger, const Run *run, uint32_t at)
{
    HlExpander *expander = &merger->expander;
    const int64_t allowed = expander->work = CLAMP(merger->work, 2, WORK_PER_USE);
    expander->time = at + run->others;
    read_use(merger, run, at);
    const uint32_t used = hl_expand_one(expander, merger->use, (HlTokenRange){0, merger->use->len},
                                        g_array_set_size(merger->expansion, 0));
    merger->work -= allowed - expander->work;
    at = run->is_own ? hl_piece(merger->use, used - 1)->origin.end : at + used;
    place(merger->out, run, at);
    GArray *result = expander->work > 0 ? merger->expansion : g_array_set_size(merger->use, used);
    HL_EACH_IN (const HlPiece, piece, result) {
        g_array_append_val(merger->out->tokens, piece->token);
        g_array_append_val(merger->out->origins, piece->origin);
    }
    return at;
}

static void emit_run(Merger *merger, const Run *run)
{
    for (uint32_t at = run->range.begin; (at = emit_plain(merger->out, run, at)) < run->range.end;)
        if (hl_token(run->tokens, at)->macro)
            at = emit_use(merger, run, at);
}

void hl_c_expand(const HlSyntax *syntax, HlDeclarations *out)
{
    g_autoptr(GArray) use = hl_pieces_new();
    g_autoptr(GArray) expansion = hl_pieces_new();
    Merger merger = {{.syntax = syntax, .keeps_numbers = true},
                     out,
                     use,
                     expansion,
                     8 * WORK_PER_USE +
                         WORK_PER_TOKEN * (int64_t)(syntax->tokens->len + syntax->included->len)};
    Run own = {.tokens = syntax->tokens, .is_own = true};
    HL_EACH_IN (const HlInclusion, inclusion, syntax->inclusions) {
        own.range = (HlTokenRange){own.range.end,
                                   CLAMP(inclusion->before, own.range.end, syntax->tokens->len)};
        emit_run(&merger, &own);
        emit_run(&merger, &(Run){syntax->included, inclusion->tokens, false, own.range.end});
        own.others = inclusion->tokens.end;
    }
    own.range = (HlTokenRange){own.range.end, syntax->tokens->len};
    emit_run(&merger, &own);
    hl_scan_match_brackets(&(HlScan){0}, out->tokens, 0);
}
