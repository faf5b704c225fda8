/* New code as text, in the spelling and style of the loop. */
#include "correlate/rewrite/rewriter.h"

bool hl_rewriter_can_edit(const HlNode *node)
{
    return !node->is_implied && node->tokens.begin < node->tokens.end;
}

const char *hl_spell(HlRewriter *r, const HlNode *node)
{
    r->failed |= !hl_rewriter_can_edit(node) &&
                 !(node->kind == HL_NODE_NUMBER && g_ascii_isdigit(*node->text));
    return hl_body_name(r->body, node);
}

const char *hl_spell_operand(HlRewriter *r, const HlNode *node)
{
    const bool is_primary = (node->kind < HL_NODE_DEREF || node->kind == HL_NODE_CALL ||
                             (r->body->is_fortran && node->kind >= HL_NODE_CAST));
    return is_primary ? hl_spell(r, node) : hl_intern_printf("(%s)", hl_spell(r, node));
}

typedef struct {
    HlTokenRange tokens;
    const char *text;
} Substitution;

static void collect(HlRewriter *r, const HlNode *node, HlSubstitute substitute, const void *data,
                    GArray *found)
{
    const char *text = substitute(r, node, data);
    if (text) {
        r->failed |= !hl_rewriter_can_edit(node);
        g_array_append_vals(found, &(Substitution){node->tokens, text}, 1);
    }
    for (uint32_t i = 0; !text && i < node->count; i++)
        collect(r, node->children[i], substitute, data, found);
}

const char *hl_spell_with(HlRewriter *r, const HlNode *node, HlSubstitute substitute,
                          const void *data)
{
    g_autoptr(GArray) found = g_array_new(false, false, sizeof(Substitution));
    g_autoptr(GString) text = g_string_new(NULL);
    r->failed |= !hl_rewriter_can_edit(node);
    collect(r, node, substitute, data, found);
    for (uint32_t at = node->tokens.begin; at < node->tokens.end;) {
        Substitution next = {{at, at + 1}, NULL};
        HL_EACH_IN (const Substitution, one, found)
            next = one->tokens.begin == at ? *one : next;
        g_string_append_printf(text, "%s%s",
                               text->len && hl_body_has_gap_before(r->body, at) ? " " : "",
                               next.text ?: hl_body_spell(r->body, next.tokens));
        at = MAX(at + 1, next.tokens.end);
    }
    return hl_intern(text->str);
}

static const char *enclosed_unless(const HlRewriter *r, const HlNode *node, const char *text,
                                   const char *before, const char *after)
{
    const GArray *tokens = r->editor.tokens;
    const bool is_bare = hl_token_among(tokens, node->tokens.begin - 1, before) &&
                         (hl_token_among(tokens, node->tokens.end, after) ||
                          hl_token(tokens, node->tokens.end)->kind == HL_TOKEN_END);
    return is_bare ? text : hl_intern_printf("(%s)", text);
}

const char *hl_spell_at(const HlRewriter *r, const HlNode *node, const char *text)
{
    return enclosed_unless(r, node, text, " ( [ , = += -= *= /= return ", " ) ] , ; ");
}

const char *hl_spell_sum_at(const HlRewriter *r, const HlNode *node, const char *text)
{
    const bool is_whole = r->body->is_fortran || hl_body_in_subscript(r->body, node);
    return enclosed_unless(r, node, text,
                           is_whole && hl_node_is_scalar(node, HL_BASE_INTEGER)
                               ? " ( [ , = += -= + < <= "
                               : " ( [ , = += -= < <= ",
                           " ) ] , ; + - ");
}

/* Whether the loop has blanks around + and -, or gives no example. */
static bool spaces_sums(const HlRewriter *r)
{
    HL_EACH_IN (const HlOccurrence, part, r->body->parts)
        if (part->node->kind == HL_NODE_BINARY && hl_word_among(part->node->text, " + - ") &&
            hl_node_is_scalar(part->node, HL_BASE_INTEGER))
            return hl_body_has_gap_before(r->body, hl_child(part->node, 1)->tokens.begin);
    return true;
}

static bool is_literal(const HlRewriter *r, const HlNode *node, int64_t *value)
{
    return node->kind == HL_NODE_NUMBER && hl_build_fold(node, value) &&
           *value == (int32_t)*value &&
           hl_token(r->editor.tokens, node->tokens.begin)->kind == HL_TOKEN_NUMBER;
}

const char *hl_spell_plus(HlRewriter *r, const HlNode *node, int64_t amount)
{
    int64_t value;
    if (is_literal(r, node, &value))
        return hl_intern_printf("%" G_GINT64_FORMAT, value + amount);
    const bool is_sum = node->kind == HL_NODE_BINARY && hl_word_among(node->text, " + - ");
    if (is_sum && is_literal(r, hl_child(node, 1), &value))
        return hl_spell_plus(r, hl_child(node, 0), amount + (*node->text == '+' ? value : -value));
    const char *text = is_sum || hl_node_says(node, "*") ? hl_spell(r, node)
                                                         : hl_spell_operand(r, node),
               *blank = spaces_sums(r) ? " " : "";
    return amount ? hl_intern_printf("%s%s%c%s%" G_GINT64_FORMAT, text, blank,
                                     amount < 0 ? '-' : '+', blank, ABS(amount))
                  : text;
}

const char *hl_spell_fortran(const HlRewriter *r, const char *format, ...)
{
    /* An array statement has no keyword of its own. */
    const HlSourceLoop *loop = &r->editor.loop->loop;
    while (loop->kind == HL_SOURCE_ARRAY && loop->parent)
        loop = loop->parent;
    const uint32_t keyword = hl_loop_syntax(loop)->keyword;
    const bool is_upper =
        loop->kind != HL_SOURCE_ARRAY &&
        g_ascii_isupper(*hl_body_spell(r->body, (HlTokenRange){keyword, keyword + 1}));
    g_autofree char *cased = g_strdup(format);
    for (char *at = cased; is_upper && *at; at++)
        if (at == cased || at[-1] != '%')
            *at = g_ascii_toupper(*at);
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(cased, arguments);
    va_end(arguments);
    return hl_intern(text);
}

const char *hl_spell_real(HlRewriter *r, const char *digits, const HlNode *like)
{
    const uint8_t size = like->type.base == HL_BASE_FLOAT ? like->type.size : 0;
    if (!r->body->is_fortran)
        return hl_intern_printf("%s%s", digits, size == 4 ? "f" : size > 8 ? "L" : "");
    if (size == 4 || size == 8)
        return size == 4 ? digits : hl_spell_fortran(r, "%sd0", digits);
    return hl_spell_fortran(r, "real(%s, kind(%s))", digits, hl_spell(r, like));
}

const char *hl_spell_list(HlRewriter *r, const GPtrArray *nodes)
{
    g_autoptr(GPtrArray) texts = g_ptr_array_new();
    HL_EACH (const HlNode, node, nodes) {
        const char *text = hl_body_name(r->body, node);
        if (!g_ptr_array_find(texts, text, NULL))
            g_ptr_array_add(texts, (void *)text);
    }
    return hl_list_some(texts->pdata, texts->len, 4);
}

const char *hl_spell_data(HlType type, const char *text)
{
    if (!type.is_container)
        return text;
    return type.lacks_data ? hl_intern_printf("std::begin(%s)", text)
           : *text == '*'  ? hl_intern_printf("(%s).data()", text)
                           : hl_intern_printf("%s.data()", text);
}
