/* New labels and construct names for a copy of a Fortran loop, as each may stand only once in a
 * procedure. */
#include "ccff/base/pattern.h"
#include "correlate/rewrite/rewriter.h"

static bool starts_statement(const GArray *tokens, uint32_t at)
{
    return !at || hl_token(tokens, at - 1)->kind == HL_TOKEN_END;
}

static bool is_label(const GArray *tokens, uint32_t at)
{
    return hl_token(tokens, at)->kind == HL_TOKEN_NUMBER &&
           (starts_statement(tokens, at) || hl_token_among(tokens, at - 1, " do goto to "));
}

/* A use that is_label does not see: an arithmetic if, a computed goto, a format, err=10 or *10. */
static bool may_hide_label(const GArray *tokens, uint32_t at)
{
    return (hl_token_is(tokens, at, ")") && hl_token(tokens, at + 1)->kind == HL_TOKEN_NUMBER) ||
           (hl_token_among(tokens, at, " goto to ") && !is_label(tokens, at + 1)) ||
           (hl_token_among(tokens, at, " ( , ") && hl_token_is(tokens, at + 1, "*") &&
            hl_token(tokens, at + 2)->kind == HL_TOKEN_NUMBER) ||
           (hl_token_among(tokens, at, " err end eor ") && hl_token_is(tokens, at + 1, "=")) ||
           hl_token_among(tokens, at, " format assign ") ||
           (is_label(tokens, at) && *hl_token(tokens, at)->text == '0');
}

static bool has_label(const GArray *tokens, HlTokenRange range, const char *label)
{
    for (uint32_t at = range.begin; at < range.end; at++)
        if (is_label(tokens, at) && hl_token_is(tokens, at, label))
            return true;
    return false;
}

/* The next one that is free, and as wide, so that fixed form keeps its columns. */
static const char *new_label(HlRewriter *r, const char *label, HlTokenRange procedure)
{
    const guint64 old = g_ascii_strtoull(label, NULL, 10);
    for (guint64 distance = 1; distance < 100; distance++)
        for (int sign = 0; sign < 2; sign++) {
            const char *text =
                hl_intern_printf("%" G_GUINT64_FORMAT, sign ? old - distance : old + distance);
            if (strlen(text) == strlen(label) && *text != '0' &&
                !has_label(r->editor.tokens, procedure, text) &&
                g_hash_table_add(r->names, (void *)text))
                return text;
        }
    r->failed = true;
    return label;
}

static void rename_each(HlRewriter *r, const char *old, const char *text)
{
    const GArray *tokens = r->editor.tokens;
    const HlTokenRange whole = r->editor.loop->whole;
    for (uint32_t at = whole.begin; at < whole.end; at++) {
        const HlToken *token = hl_token(tokens, at);
        /* One that another edit covers is most likely removed; hl_labels_check makes sure. */
        if (hl_token_is(tokens, at, old) &&
            (token->kind == HL_TOKEN_NUMBER ? is_label(tokens, at)
                                            : !hl_token_is(tokens, at - 1, "%")))
            hl_edits_add(r->edits, hl_edit_replace(r->editor.file, token, token, text));
    }
}

GPtrArray *hl_labels_renew(HlRewriter *r)
{
    const GArray *tokens = r->editor.tokens;
    const HlLoopSyntax *loop = r->editor.loop;
    const HlTokenRange procedure = loop->loop.function
                                       ? hl_function_syntax(loop->loop.function)->whole
                                       : (HlTokenRange){0, tokens->len};
    GPtrArray *old = g_ptr_array_new();
    bool is_unsure = hl_node_has_kind(r->body->root, HL_NODE_UNKNOWN, NULL);
    for (uint32_t at = loop->whole.begin; at < loop->whole.end; at++) {
        const char *text = hl_token(tokens, at)->text;
        const bool is_number = is_label(tokens, at);
        is_unsure |= may_hide_label(tokens, at);
        if (!starts_statement(tokens, at) || !(is_number || hl_token_is(tokens, at + 1, ":")))
            continue;
        /* As where a loop around it ends on the same statement, or a jump leads to its start. */
        r->failed |= is_number &&
                     (at == loop->whole.begin ||
                      has_label(tokens, (HlTokenRange){procedure.begin, loop->whole.begin}, text) ||
                      has_label(tokens, (HlTokenRange){loop->whole.end, procedure.end}, text));
        rename_each(r, text,
                    is_number ? new_label(r, text, procedure) : hl_local_name(r, text, "_copy"));
        g_ptr_array_add(old, (void *)text);
    }
    r->failed |= is_unsure && old->len;
    return old;
}

void hl_labels_check(HlRewriter *r, const GPtrArray *old, const char *copy)
{
    static HlPattern jump = {.source = "(?i)\\b(?:go\\s*to|cycle|exit)[ \\t]*(\\w+)"};
    g_autoptr(GArray) targets = hl_match_all(&jump, (HlSpan){copy, strlen(copy)});
    HL_EACH_IN (const HlSpan, target, targets)
        HL_EACH (const char, label, old)
            r->failed |= !g_ascii_strcasecmp(hl_span_intern(*target), label);
}
