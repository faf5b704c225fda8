#include "correlate/source/scan/c_expander.h"

const HlToken *hl_macro_number(const HlMacro *macro)
{
    uint32_t at = macro->body.begin + hl_token_is(macro->tokens, macro->body.begin, "(");
    const HlToken *token = hl_token(macro->tokens, at);
    const bool is_alone = macro->body.end - at == 1 + (at - macro->body.begin);
    return !macro->takes_arguments && is_alone && token->kind == HL_TOKEN_NUMBER ? token : NULL;
}

/* Returns the index after the `)`, or 0 if there is none. */
static uint32_t split_arguments(HlExpander *expander, const GArray *in, HlTokenRange range,
                                GArray *arguments)
{
    HlTokenRange argument = {range.begin + 1, range.begin};
    for (int depth = 0; argument.end < range.end && --expander->work > 0; argument.end++) {
        depth += hl_piece_is(in, argument.end, "(") - hl_piece_is(in, argument.end, ")");
        if (depth > 1 || (depth && !hl_piece_is(in, argument.end, ",")))
            continue;
        g_array_append_val(arguments, argument);
        argument.begin = argument.end + 1;
        if (!depth)
            return argument.begin;
    }
    return 0;
}

static bool find_argument(HlExpander *expander, const HlMacro *macro, uint32_t word,
                          const GArray *arguments, HlTokenRange *argument)
{
    const GArray *bodies = macro->tokens;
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
static void paste(HlExpander *expander, GArray *pieces, uint32_t at, HlTokenRange use)
{
    HlPiece *left = hl_piece(pieces, at - 1);
    if (hl_piece_is(pieces, at - 1, ","))
        return;
    left->token.text =
        hl_intern_printf("%.99s%.99s", left->token.text, hl_piece(pieces, at)->token.text);
    left->token.macro = hl_macro_at(expander->syntax, left->token.text, expander->time);
    left->is_final = false;
    left->origin = use;
    g_array_remove_index(pieces, at);
}

static const char *quoted(const GArray *pieces, HlTokenRange range)
{
    g_autoptr(GArray) tokens = g_array_new(FALSE, FALSE, sizeof(HlToken));
    for (uint32_t at = range.begin; at < range.end; at++)
        g_array_append_val(tokens, hl_piece(pieces, at)->token);
    g_autofree char *text = hl_token_spell(tokens, (HlTokenRange){0, tokens->len});
    return hl_intern_printf("\"%s\"", text);
}

static void substitute(HlExpander *expander, const HlMacro *macro, const GArray *in,
                       const GArray *arguments, HlTokenRange use, GArray *out)
{
    const GArray *bodies = macro->tokens;
    uint32_t operand = 0; /* where the left side of a ## begins */
    for (uint32_t at = macro->body.begin; at < macro->body.end && --expander->work > 0; at++) {
        bool joins = at > macro->body.begin && hl_token_is(bodies, at - 1, "##");
        uint32_t begin = out->len;
        HlTokenRange argument;
        HlPiece own = {
            .token = *hl_token(bodies, at), .origin = use, .is_doubtful = macro->is_doubtful};
        if (hl_token_is(bodies, at, "##"))
            continue;
        if (hl_token_is(bodies, at, "#")) {
            own.token = (HlToken){.kind = HL_TOKEN_STRING, .text = "\"\""};
            if (expander->keeps_pragmas &&
                find_argument(expander, macro, at + 1, arguments, &argument))
                own.token.text = quoted(in, argument);
            g_array_append_val(out, own);
            at++;
        } else if (!find_argument(expander, macro, at, arguments, &argument)) {
            if (own.token.kind == HL_TOKEN_WORD)
                own.token.macro = hl_macro_at(expander->syntax, own.token.text, expander->time);
            g_array_append_val(out, own);
        } else if (joins || hl_token_is(bodies, at + 1, "##")) {
            g_array_append_vals(out, hl_piece(in, argument.begin), argument.end - argument.begin);
            expander->work -= argument.end - argument.begin;
        } else {
            hl_expand(expander, in, argument, out);
        }
        if (joins && operand < begin && begin < out->len)
            paste(expander, out, begin, use);
        operand = joins ? operand : begin;
    }
}

static bool may_expand(HlExpander *expander, HlPiece *word)
{
    for (int i = 0; i < expander->active_count; i++)
        word->is_final |= expander->active[i] == word->token.macro;
    return word->token.macro && !word->is_final && expander->depth < HL_MAX_MACRO_DEPTH &&
           !(expander->keeps_numbers && word->token.macro->is_doubtful &&
             hl_macro_number(word->token.macro));
}

/* An expansion may end in the name of a macro whose arguments follow it. */
static uint32_t take_arguments(HlExpander *expander, const GArray *in, HlTokenRange rest,
                               GArray *out)
{
    const HlPiece *last = hl_piece(out, out->len - 1);
    if (!last->token.macro || !last->token.macro->takes_arguments || last->is_final ||
        rest.begin >= rest.end || !hl_piece_is(in, rest.begin, "("))
        return rest.begin;
    g_autoptr(GArray) arguments = g_array_new(FALSE, FALSE, sizeof(HlTokenRange));
    const uint32_t after = split_arguments(expander, in, rest, arguments);
    if (!after)
        return rest.begin;
    g_autoptr(GArray) call = g_array_append_vals(hl_pieces_new(), last, 1);
    g_array_append_vals(call, hl_piece(in, rest.begin), after - rest.begin);
    hl_expand(expander, call, (HlTokenRange){0, call->len}, g_array_set_size(out, out->len - 1));
    return after;
}

uint32_t hl_expand_one(HlExpander *expander, const GArray *in, HlTokenRange range, GArray *out)
{
    HlPiece word = *hl_piece(in, range.begin);
    uint32_t after = range.begin + 1;
    bool called = after < range.end && hl_piece_is(in, after, "(");
    expander->work--;
    if (called && !expander->keeps_pragmas && strcmp(word.token.text, "_Pragma") == 0)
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
    HlTokenRange use = {word.origin.begin,
                        MAX(word.origin.end, hl_piece(in, after - 1)->origin.end)};
    g_autoptr(GArray) body = hl_pieces_new();
    const guint first = out->len;
    expander->depth++;
    substitute(expander, macro, in, arguments, use, body);
    expander->active[expander->active_count++] = macro;
    hl_expand(expander, body, (HlTokenRange){0, body->len}, out);
    expander->active_count--;
    for (guint i = first; word.is_doubtful && i < out->len; i++)
        hl_piece(out, i)->is_doubtful = true;
    if (out->len > first)
        after = take_arguments(expander, in, (HlTokenRange){after, range.end}, out);
    expander->depth--;
    return after;
}

void hl_expand(HlExpander *expander, const GArray *in, HlTokenRange range, GArray *out)
{
    while (range.begin < range.end && expander->work > 0)
        range.begin = hl_expand_one(expander, in, range, out);
}
