/* A header of C that sets more than its counter, as `for (sum = 0, i = 0; ...)` and
 * `for (int i = 0, end = v.size(); ...)` do, is no canonical one until the rest comes before it. */
#include "correlate/rewrite/restated.h"

static bool sets_several(const HlSourceLoop *loop, const GArray *tokens)
{
    const HlTokenRange init = hl_loop_syntax(loop)->init;
    return loop->kind == HL_SOURCE_FOR && hl_token_find(tokens, init, ",") < init.end;
}

/* Adds the assignments of a header's first clause. False if it holds anything else. */
static bool list_settings(const HlNode *node, GPtrArray *settings)
{
    if (hl_node_is_assignment(node)) {
        g_ptr_array_add(settings, (void *)node);
        return hl_rewriter_can_edit(node) && hl_node_is_pure(hl_child(node, 1), false);
    }
    bool holds = node->kind == HL_NODE_BLOCK || hl_node_says(node, ",");
    for (uint32_t i = 0; holds && i < node->count; i++)
        holds = list_settings(node->children[i], settings);
    return holds;
}

/* The one that sets the counter, if the others may all come before it. Else NULL. */
static const HlNode *counter_setting(const HlNode *loop, const GPtrArray *settings)
{
    const HlVariable *counter = hl_child(hl_child(loop, 2), 0)->variable;
    const HlNode *own = NULL;
    HL_EACH (const HlNode, setting, settings) {
        const HlVariable *target = hl_child(setting, 0)->variable;
        if (!target || (own && (hl_node_names(setting, counter) || hl_node_names(own, target) ||
                                target->type.is_reference)))
            return NULL;
        own = target == counter ? setting : own;
    }
    return own;
}

/* Whether a variable that the header declares would meet another of its name outside the loop. */
static bool is_named_outside(const HlRewriter *r, const HlVariable *variable)
{
    const HlSourceFunction *function = r->editor.loop->loop.function;
    if (!function || !variable)
        return true;
    const HlTokenRange all = hl_function_syntax(function)->whole, own = r->editor.loop->whole;
    for (uint32_t at = all.begin; at < all.end; at++)
        if ((at < own.begin || at >= own.end) && hl_token_is(r->editor.tokens, at, variable->name))
            return true;
    return false;
}

/* Returns what it has moved out; NULL if it can move nothing. */
static const char *move_out(HlRewriter *r)
{
    const HlLoopSyntax *syntax = r->editor.loop;
    g_autoptr(GPtrArray) settings = g_ptr_array_new();
    const HlNode *own = list_settings(hl_child(r->body->root, 0), settings)
                            ? counter_setting(r->body->root, settings)
                            : NULL;
    if (!own || settings->len < 2 || syntax->pragmas.begin != syntax->pragmas.end)
        return NULL;
    const HlTokenRange type = {syntax->init.begin,
                               ((const HlNode *)settings->pdata[0])->tokens.begin};
    g_autoptr(GString) moved = g_string_new(NULL);
    uint32_t next = type.end;
    HL_EACH (const HlNode, setting, settings) {
        /* Between them may be a `*`, or a variable without a value. */
        if (setting->tokens.begin != next ||
            (type.begin < type.end &&
             (hl_child(setting, 0)->type.rank || hl_child(setting, 0)->type.is_reference ||
              (setting != own && is_named_outside(r, hl_child(setting, 0)->variable)))))
            return NULL;
        next = setting->tokens.end + 1;
        if (setting != own)
            g_string_append_printf(moved, "%s%s", moved->len ? ", " : "", hl_spell(r, setting));
    }
    if (next != syntax->init.end + 1)
        return NULL;
    hl_rewriter_replace_tokens(r, (HlTokenRange){type.end, syntax->init.end}, hl_spell(r, own));
    hl_rewriter_before(r, r->body->root,
                       type.begin < type.end
                           ? hl_intern_printf("%s %s", hl_body_spell(r->body, type), moved->str)
                           : hl_intern(moved->str));
    return hl_intern(moved->str);
}

static bool is_within(const HlSourceLoop *loop, const HlSourceLoop *outer)
{
    while (loop && loop != outer)
        loop = loop->parent;
    return loop;
}

/* Returns the words for that; NULL if there is nothing to do, or it cannot be done. */
static const char *make_plain(HlRewriter *r, const HlSourceLoop *outermost)
{
    const HlBody *own = r->body;
    g_autoptr(HlFix) scratch = hl_fix_new("plain-header", 0);
    g_autoptr(GPtrArray) moved = g_ptr_array_new();
    r->fix = scratch;
    HL_EACH (const HlSourceLoop, loop, hl_source_loops(r->editor.source)) {
        g_autoptr(HlBody) body = sets_several(loop, r->editor.tokens) && is_within(loop, outermost)
                                     ? hl_body_around(own, loop)
                                     : NULL;
        if (!body)
            continue;
        hl_rewriter_turn_to(r, body);
        const char *text = move_out(r);
        if (text)
            g_ptr_array_add(moved, (void *)hl_intern_printf("'%s'", text));
        hl_rewriter_turn_to(r, own);
    }
    r->fix = NULL;
    return moved->len && !r->failed
               ? hl_intern_printf("take %s out of the header%s",
                                  hl_list_all(moved->pdata, moved->len), moved->len > 1 ? "s" : "")
               : NULL;
}

void hl_propose_with_plain_headers(const HlProposal *p, bool in_nest,
                                   void (*propose)(const HlProposal *p))
{
    const HlSourceLoop *own = p->e->loop->source;
    g_auto(HlRewriter) r = {0};
    const char *step = own && p->e->language != HL_LANGUAGE_FORTRAN && hl_rewriter_init(&r, p)
                           ? make_plain(&r, in_nest && own->parent ? own->parent : own)
                           : NULL;
    guint at;
    HlSource *restated = step ? hl_restated_source(&r) : NULL;
    const GPtrArray *loops = restated ? hl_source_loops(restated) : NULL;
    if (!loops || loops->len != hl_source_loops(r.editor.source)->len ||
        !g_ptr_array_find((GPtrArray *)hl_source_loops(r.editor.source), own, &at)) {
        propose(p);
        return;
    }
    g_autoptr(HlSourceFacts) facts = hl_source_facts(restated, loops->pdata[at]);
    hl_propose_restated(&r, loops->pdata[at], facts, propose, step);
}
