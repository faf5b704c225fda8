/* Expands the macros that a C or C++ file defines, and notes where each token came from. */
#include "correlate/source/parse/c.h"

#define MAX_DEPTH 32
#define WORK_PER_USE (1 << 17) /* tokens handled */
#define WORK_PER_TOKEN 64

typedef struct {
    HlToken token;
    HlTokenRange origin;
    bool is_final; /* it named a macro within that macro's own expansion */
} Piece;

typedef struct {
    const GArray *bodies;
    GHashTable *defined, *disputed;
    const HlMacro *active[MAX_DEPTH];
    int active_count, depth;
    int64_t work; /* what is left for this use */
} Expander;

static void expand(Expander *expander, const GArray *in, HlTokenRange range, GArray *out);

static GArray *pieces_new(void)
{
    return g_array_new(FALSE, FALSE, sizeof(Piece));
}

static Piece *piece(const GArray *pieces, uint32_t at)
{
    return &g_array_index(pieces, Piece, at);
}

static bool piece_is(const GArray *pieces, uint32_t at, const char *text)
{
    return at < pieces->len && strcmp(piece(pieces, at)->token.text, text) == 0;
}

/* Returns the index after the `)`, or 0 if there is none. */
static uint32_t split_arguments(Expander *expander, const GArray *in, HlTokenRange range,
                                GArray *arguments)
{
    HlTokenRange argument = {range.begin + 1, range.begin};
    for (int depth = 0; argument.end < range.end && --expander->work > 0; argument.end++) {
        depth += piece_is(in, argument.end, "(") - piece_is(in, argument.end, ")");
        if (depth > 1 || (depth && !piece_is(in, argument.end, ",")))
            continue;
        g_array_append_val(arguments, argument);
        argument.begin = argument.end + 1;
        if (!depth)
            return argument.begin;
    }
    return 0;
}

static bool find_argument(Expander *expander, const HlMacro *macro, uint32_t word,
                          const GArray *arguments, HlTokenRange *argument)
{
    const GArray *bodies = expander->bodies;
    const char *name =
        hl_token_is(bodies, word, "__VA_ARGS__") ? "..." : hl_token(bodies, word)->text;
    guint index = 0;
    for (uint32_t at = macro->parameters.begin; at < macro->parameters.end; at++) {
        expander->work--;
        if (hl_token_is(bodies, at, ",")) {
            index++;
        } else if (hl_token_is(bodies, at, name)) {
            const HlTokenRange *all = (const HlTokenRange *)(void *)arguments->data;
            *argument = index < arguments->len ? all[index] : (HlTokenRange){0};
            if (index < arguments->len && (*name == '.' || hl_token_is(bodies, at + 1, "...")))
                argument->end = all[arguments->len - 1].end;
            return true;
        }
    }
    return false;
}

/* Joins the piece at `at` to the one before it. */
static void paste(Expander *expander, GArray *pieces, uint32_t at, HlTokenRange use)
{
    Piece *left = piece(pieces, at - 1);
    if (piece_is(pieces, at - 1, ","))
        return;
    left->token.text =
        hl_intern_printf("%.99s%.99s", left->token.text, piece(pieces, at)->token.text);
    left->token.macro = g_hash_table_lookup(expander->defined, left->token.text);
    left->origin = use;
    g_array_remove_index(pieces, at);
}

static void substitute(Expander *expander, const HlMacro *macro, const GArray *in,
                       const GArray *arguments, HlTokenRange use, GArray *out)
{
    const GArray *bodies = expander->bodies;
    uint32_t operand = 0; /* where the left side of a ## begins */
    for (uint32_t at = macro->body.begin; at < macro->body.end && --expander->work > 0; at++) {
        bool joins = at > macro->body.begin && hl_token_is(bodies, at - 1, "##");
        uint32_t begin = out->len;
        HlTokenRange argument;
        Piece own = {.token = *hl_token(bodies, at), .origin = use};
        if (hl_token_is(bodies, at, "##"))
            continue;
        if (hl_token_is(bodies, at, "#")) {
            own.token = (HlToken){.kind = HL_TOKEN_STRING, .text = "\"\""};
            g_array_append_val(out, own);
            at++;
        } else if (!find_argument(expander, macro, at, arguments, &argument)) {
            g_array_append_val(out, own);
        } else if (joins || hl_token_is(bodies, at + 1, "##")) {
            g_array_append_vals(out, piece(in, argument.begin), argument.end - argument.begin);
            expander->work -= argument.end - argument.begin;
        } else {
            expand(expander, in, argument, out);
        }
        if (joins && operand < begin && begin < out->len)
            paste(expander, out, begin, use);
        operand = joins ? operand : begin;
    }
}

static bool may_expand(Expander *expander, Piece *word)
{
    for (int i = 0; i < expander->active_count; i++)
        word->is_final |= expander->active[i] == word->token.macro;
    return word->token.macro && !word->is_final && expander->depth < MAX_DEPTH &&
           !g_hash_table_contains(expander->disputed, word->token.macro);
}

/* Expands the first piece of the range, with any arguments; returns the index after them. */
static uint32_t expand_one(Expander *expander, const GArray *in, HlTokenRange range, GArray *out)
{
    Piece word = *piece(in, range.begin);
    uint32_t after = range.begin + 1;
    bool called = after < range.end && piece_is(in, after, "(");
    expander->work--;
    if (called && strcmp(word.token.text, "_Pragma") == 0)
        return MIN(after + 3, range.end);
    const HlMacro *macro = word.token.macro;
    if (!may_expand(expander, &word) || (macro->takes_arguments && !called)) {
        g_array_append_val(out, word);
        return after;
    }
    g_autoptr(GArray) arguments = g_array_new(FALSE, FALSE, sizeof(HlTokenRange));
    if (macro->takes_arguments &&
        !(after = split_arguments(expander, in, (HlTokenRange){after, range.end}, arguments))) {
        g_array_append_val(out, word);
        return range.begin + 1;
    }
    HlTokenRange use = {word.origin.begin, MAX(word.origin.end, piece(in, after - 1)->origin.end)};
    g_autoptr(GArray) body = pieces_new();
    expander->depth++;
    substitute(expander, macro, in, arguments, use, body);
    expander->active[expander->active_count++] = macro;
    expand(expander, body, (HlTokenRange){0, body->len}, out);
    expander->active_count--;
    expander->depth--;
    return after;
}

static void expand(Expander *expander, const GArray *in, HlTokenRange range, GArray *out)
{
    while (range.begin < range.end && expander->work > 0)
        range.begin = expand_one(expander, in, range, out);
}

static bool is_number(const GArray *bodies, const HlMacro *macro)
{
    uint32_t at = macro->body.begin + hl_token_is(bodies, macro->body.begin, "(");
    return !macro->takes_arguments && at < macro->body.end &&
           hl_token(bodies, at)->kind == HL_TOKEN_NUMBER;
}

/* A number with several definitions stays a name, since which one was compiled is not known. */
static void list_macros(Expander *expander, const GPtrArray *macros)
{
    HL_EACH (HlMacro, macro, macros) {
        HlMacro *earlier = g_hash_table_lookup(expander->defined, macro->name);
        if (earlier && is_number(expander->bodies, macro)) {
            g_hash_table_add(expander->disputed, earlier);
            g_hash_table_add(expander->disputed, macro);
        }
        g_hash_table_insert(expander->defined, (char *)macro->name, macro);
    }
}

/* A brace that the lexer added for a macro, whose expansion brings its own. */
static bool is_added(const GArray *tokens, uint32_t at)
{
    const HlToken *token = hl_token(tokens, at), *before = hl_token(tokens, at - 1);
    return token->line == before->end_line && token->column == before->end_column;
}

/* The word at `at` with what may be its arguments, as far as the work allowed can reach. */
static void read_use(const Expander *expander, const GArray *tokens, uint32_t at, GArray *pieces)
{
    g_array_set_size(pieces, 0);
    const bool called =
        hl_token(tokens, at)->macro->takes_arguments && hl_token_is(tokens, at + 1, "(");
    for (int depth = 0; at < tokens->len && pieces->len <= expander->work; at++) {
        if (!is_added(tokens, at))
            g_array_append_vals(pieces, &(Piece){*hl_token(tokens, at), {at, at + 1}, false}, 1);
        depth += hl_token_is(tokens, at, "(") - hl_token_is(tokens, at, ")");
        if (!called || (!depth && pieces->len > 1))
            break;
    }
}

/* Gives the source's tokens up to `end` these pieces. */
static void emit(HlDeclarations *out, const Piece *pieces, uint32_t count, uint32_t end)
{
    while (out->places->len < end)
        g_array_append_val(out->places, out->tokens->len);
    for (uint32_t i = 0; i < count; i++) {
        g_array_append_val(out->tokens, pieces[i].token);
        g_array_append_val(out->origins, pieces[i].origin);
    }
}

/* Copies the tokens up to the next macro all at once, and returns its index. */
static uint32_t emit_plain(HlDeclarations *out, const GArray *tokens, uint32_t at)
{
    while (at < tokens->len && is_added(tokens, at))
        at++;
    uint32_t end = at, place = out->tokens->len;
    while (end < tokens->len && !hl_token(tokens, end)->macro && !is_added(tokens, end))
        end++;
    emit(out, NULL, 0, at);
    g_array_append_vals(out->tokens, hl_token(tokens, at), end - at);
    g_array_set_size(out->origins, out->tokens->len);
    g_array_set_size(out->places, end);
    for (; at < end; at++, place++) {
        g_array_index(out->origins, HlTokenRange, place) = (HlTokenRange){at, at + 1};
        g_array_index(out->places, uint32_t, at) = place;
    }
    return end;
}

void hl_c_expand(const HlSyntax *syntax, HlDeclarations *out)
{
    g_autoptr(GHashTable) defined = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) disputed = g_hash_table_new(NULL, NULL);
    g_autoptr(GArray) in = pieces_new();
    g_autoptr(GArray) use = pieces_new();
    Expander expander = {.bodies = syntax->macro_tokens, .defined = defined, .disputed = disputed};
    list_macros(&expander, syntax->macros);
    int64_t left = 8 * WORK_PER_USE + WORK_PER_TOKEN * (int64_t)syntax->tokens->len;
    for (uint32_t at = 0; (at = emit_plain(out, syntax->tokens, at)) < syntax->tokens->len;) {
        if (!hl_token(syntax->tokens, at)->macro)
            continue;
        int64_t allowed = expander.work = CLAMP(left, 2, WORK_PER_USE);
        read_use(&expander, syntax->tokens, at, in);
        uint32_t used =
            expand_one(&expander, in, (HlTokenRange){0, in->len}, g_array_set_size(use, 0));
        left -= allowed - expander.work;
        at = piece(in, used - 1)->origin.end;
        if (expander.work <= 0)
            emit(out, piece(in, 0), used, at);
        else
            emit(out, (const Piece *)(void *)use->data, use->len, at);
    }
    hl_scan_match_brackets(&(HlScan){0}, out->tokens, 0);
}
