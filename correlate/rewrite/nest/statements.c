/* The statements of a schedule: with expanded scalars, temporaries and jammed iterations. */
#include "correlate/rewrite/nest/writer.h"

static void replace(GArray *replacements, HlTokenRange tokens, const char *text)
{
    g_array_append_vals(replacements, &(HlReplacement){tokens, text}, 1);
}

/* Whether each use of the variable is a token of its own, and each such token means it. */
static bool is_spelled_out(const HlLoopNest *nest, const HlNode *node, const HlVariable *variable)
{
    bool holds = !node->variable || node->variable->name != variable->name ||
                 (node->variable == variable && !node->is_implied &&
                  node->tokens.end == node->tokens.begin + 1 &&
                  hl_nest_names(nest, node->tokens.begin, variable->name));
    for (uint32_t i = 0; holds && i < node->count; i++)
        holds = is_spelled_out(nest, node->children[i], variable);
    return holds;
}

/* Whether a sum can stand in a token's place without parentheses. */
static bool takes_sum(const HlLoopNest *nest, HlTokenRange statement, uint32_t at)
{
    for (uint32_t i = statement.begin; i < at; i++) /* a macro's body may multiply it */
        if (hl_token(nest->tokens, i)->macro && hl_token_is(nest->tokens, i + 1, "(") &&
            hl_token(nest->tokens, i + 1)->match > at)
            return false;
    return hl_token_among(nest->tokens, at - 1, " ( [ , ") &&
           hl_token_among(nest->tokens, at + 1, " ) ] , + - ");
}

static void replace_variable(HlWriterState *state, const HlNestPart *part,
                             const HlVariable *variable, const char *text, bool is_sum,
                             GArray *replacements)
{
    state->failed |= part->node && !is_spelled_out(state->nest, part->node, variable);
    for (uint32_t at = part->tokens.begin; at < part->tokens.end; at++)
        if (hl_nest_names(state->nest, at, variable->name))
            replace(replacements, (HlTokenRange){at, at + 1},
                    is_sum && !takes_sum(state->nest, part->tokens, at)
                        ? hl_intern_printf("(%s)", text)
                        : text);
}

const char *hl_writer_expanded_name(const HlWriterState *state, const HlExpansion *expansion)
{
    return hl_writer_fresh_name(
        state, expansion->variable->name,
        hl_intern_printf("_%s", expansion->tiles->part->header.counter->name));
}

const char *hl_writer_temporary(const HlWriterState *state, const HlSchedule *load)
{
    unsigned earlier = 0;
    for (guint i = 0; i < hl_schedule_position(load); i++)
        earlier += ((const HlSchedule *)load->parent->children->pdata[i])->load != NULL;
    return hl_writer_fresh_name(state, load->load->root->name,
                                earlier ? hl_intern_printf("_old_%u", earlier + 1) : "_old");
}

const char *hl_writer_temporary_type(HlWriterState *state, const HlSchedule *load)
{
    const HlVariable *array = load->load->root;
    const HlType type = load->load->type;
    if (state->nest->is_fortran)
        return hl_writer_type_of(state, array);
    if (state->has_auto)
        return "auto";
    return hl_writer_plain_type(state, type);
}

static GArray *replacements_for(HlWriterState *state, const HlSchedule *node)
{
    GArray *replacements = g_array_new(false, false, sizeof(HlReplacement));
    HL_EACH (const HlSchedule, sibling, node->parent->children)
        if (sibling->load && sibling->part == node->part && !node->load)
            replace(replacements, sibling->load->node->tokens, hl_writer_temporary(state, sibling));
    for (unsigned i = 0; i < state->legality->count; i++) {
        const HlExpansion *expansion = &state->legality->expansions[i];
        const HlNestPart *loop = expansion->tiles->part;
        replace_variable(
            state, node->part, expansion->variable,
            hl_intern_printf(state->nest->is_fortran ? "%s(%s - %s + 1)" : "%s[%s - %s]",
                             hl_writer_expanded_name(state, expansion), loop->name,
                             hl_writer_tile_name(state, loop)),
            false, replacements);
    }
    return replacements;
}

void hl_writer_put_comments(HlWriterState *state, const HlNestPart *part, int indent)
{
    void *comments;
    if (g_hash_table_steal_extended(state->layout.before, part, NULL, &comments))
        hl_layout_put(&state->layout, state->layout.is_fixed_form ? 0 : indent, comments);
}

static void put_commented(HlWriterState *state, const HlNestPart *part, int indent,
                          const char *text)
{
    void *comment;
    hl_writer_put_comments(state, part, indent);
    hl_layout_put(&state->layout, indent, text);
    if (g_hash_table_steal_extended(state->layout.after, part, NULL, &comment))
        hl_layout_append(&state->layout, comment);
}

/* Of a declaration whose variables became arrays, only the assignments are left. */
static HlTokenRange text_left(HlWriterState *state, const HlNestPart *part)
{
    unsigned expanded = 0, with_value = 0;
    uint32_t first = part->tokens.end;
    for (unsigned i = 0; i < state->legality->count; i++) {
        const uint32_t at = state->legality->expansions[i].variable->token;
        if (at < part->tokens.begin || at >= part->tokens.end || !part->declared->len)
            continue;
        expanded++;
        with_value += hl_token_is(state->nest->tokens, at + 1, "=") &&
                      !hl_token_is(state->nest->tokens, at + 2, "{");
        first = MIN(first, at);
    }
    if (!expanded)
        return part->tokens;
    state->failed |= expanded != part->declared->len || with_value != (part->node ? expanded : 0);
    return (HlTokenRange){part->node ? first : part->tokens.end, part->tokens.end};
}

void hl_writer_put_statement(HlWriterState *state, const HlSchedule *node, int indent)
{
    g_autoptr(GArray) replacements = replacements_for(state, node);
    HlLayout *layout = &state->layout;
    if (node->load) {
        const char *value = hl_layout_text(layout, node->load->node->tokens, replacements),
                   *name = hl_writer_temporary(state, node);
        hl_layout_put(layout, indent,
                      state->nest->is_fortran
                          ? hl_intern_printf("%s = %s", name, value)
                          : hl_intern_printf("const %s %s = %s;",
                                             hl_writer_temporary_type(state, node), name, value));
        return;
    }
    const HlTokenRange tokens = text_left(state, node->part);
    if (tokens.begin < tokens.end)
        put_commented(state, node->part, indent, hl_layout_text(layout, tokens, replacements));
}

static const char *copy_of(HlWriterState *state, const HlSchedule *node, HlTokenRange tokens,
                           const HlSchedule *jammed, unsigned copy)
{
    g_autoptr(GArray) replacements = replacements_for(state, node);
    const HlVariable *counter = jammed->part->header.counter;
    if (copy)
        replace_variable(state, node->part, counter,
                         hl_intern_printf("%s + %u", jammed->part->name, copy), true, replacements);
    return hl_layout_text(&state->layout, tokens, replacements);
}

/* The store of a statement x += y, where x stays put over the jammed loop, y is of its type, and
 * nothing else in the body touches its array; else NULL. */
static const HlNestAccess *accumulator(const HlLoopNest *nest, const HlSchedule *statement,
                                       const HlSchedule *jammed)
{
    const HlNode *node = statement->part->node;
    const HlNestAccess *store = NULL;
    HL_EACH (const HlNestAccess, access, nest->accesses)
        store = access->part == statement->part && access->writes ? access : store;
    if (!store || store->reduces != '+' || node->kind != HL_NODE_ASSIGN ||
        hl_node_names(store->node, jammed->part->header.counter))
        return NULL;
    const HlType added = hl_child(node, 1)->type;
    HL_EACH (const HlNestAccess, other, nest->accesses)
        if (other->root == store->root && hl_schedule_find(jammed, other->part) &&
            (other->part != store->part || !other->reduces) && other->count == store->count)
            return NULL;
    for (unsigned i = 0; i < store->count; i++)
        if (store->path[i].varies >> jammed->part->depth & 1 ||
            (!store->path[i].member && !store->path[i].index.is_known))
            return NULL;
    return added.base == store->type.base && added.size == store->type.size && added.size ? store
                                                                                          : NULL;
}

/* x = x + y0 + y1..., which adds in the same order, and which the compiler keeps in a register even
 * where arrays may overlap. */
static bool put_merged(HlWriterState *state, const HlSchedule *node, const HlSchedule *jammed,
                       int indent)
{
    const HlLoopNest *nest = state->nest;
    const HlNestAccess *store = accumulator(nest, node, jammed);
    if (!store || state->layout.is_fixed_form)
        return false;
    const HlNode *assignment = node->part->node, *value = hl_child(assignment, 1);
    const HlTokenRange target = store->node->tokens;
    const bool is_compound = !hl_node_says(assignment, "=");
    HlTokenRange rest = {target.end + 1 + (is_compound ? 0 : target.end - target.begin),
                         node->part->tokens.end - !nest->is_fortran};
    if (target.begin != node->part->tokens.begin ||
        !hl_token_is(nest->tokens, target.end, assignment->text) ||
        (!is_compound && (!hl_token_among(nest->tokens, rest.begin, " + - ") ||
                          hl_token_is(nest->tokens, target.end + 1, "("))))
        return false;
    const bool binds = value->kind != HL_NODE_CHOICE && value->kind != HL_NODE_ASSIGN &&
                       (value->kind != HL_NODE_BINARY || hl_word_among(value->text, " * / "));
    const char *name = copy_of(state, node, target, jammed, 0);
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "%s = %s", name, name);
    for (unsigned copy = 0; copy < jammed->size; copy++) {
        const char *term = copy_of(state, node, rest, jammed, copy);
        g_string_append_printf(text, "%s\n%*s", nest->is_fortran ? " &" : "",
                               2 * state->layout.indent, "");
        if (is_compound)
            g_string_append_printf(text, binds ? "%c %s" : "%c (%s)", *assignment->text, term);
        else
            g_string_append(text, term);
    }
    put_commented(state, node->part, indent,
                  g_string_append(text, nest->is_fortran ? "" : ";")->str);
    return true;
}

void hl_writer_put_body(HlWriterState *state, const HlSchedule *loop, const HlSchedule *jammed,
                        int indent)
{
    if (loop->children->len == 1 && put_merged(state, loop->children->pdata[0], jammed, indent))
        return;
    for (unsigned copy = 0; copy < jammed->size; copy++)
        HL_EACH (const HlSchedule, node, loop->children) {
            state->failed |= node->part->declared->len || node->kind != HL_SCHEDULE_STATEMENT;
            put_commented(state, node->part, indent,
                          copy_of(state, node, node->part->tokens, jammed, copy));
        }
}
