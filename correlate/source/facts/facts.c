#include "correlate/source/facts/walk.h"

#define MAX_FACTS 256
#define MAX_SPELLED_TOKENS 40

const char *hl_walk_spell(const HlWalk *walk, const HlNode *node)
{
    /* An inlined function's reference is known to the user as its argument. */
    if (node->variable && node->is_implied && node->variable->type.is_reference &&
        node->variable->storage == HL_STORAGE_INNER && node->variable->initializer)
        return hl_walk_spell(walk, node->variable->initializer);
    if (node->kind == HL_NODE_NAME && node->variable && !node->callee && !hl_walk_is_fortran(walk))
        return node->variable->name;
    HlTokenRange range = node->tokens;
    if (node->is_implied)
        return hl_node_spell(walk->syntax->tokens, node);
    range.end = MIN(range.end, range.begin + MAX_SPELLED_TOKENS);
    g_autofree char *text = hl_token_spell(walk->syntax->tokens, range);
    return hl_intern_printf("%s%s", text, range.end < node->tokens.end ? "..." : "");
}

/* `p` in p[i], *p++, *(p + i) and p[i].x; `s->a` in s->a[i]. NULL if nothing is indexed. */
static const HlNode *array_node(const HlNode *node)
{
    while (node->kind == HL_NODE_MEMBER)
        node = hl_child(node, 0);
    if (node->kind == HL_NODE_NAME)
        return NULL;
    while (node->kind == HL_NODE_INDEX || node->kind == HL_NODE_DEREF ||
           node->kind == HL_NODE_STEP || node->kind == HL_NODE_CAST ||
           node->kind == HL_NODE_BINARY || hl_call_is_element(node))
        node = hl_child(node, node->kind == HL_NODE_BINARY &&
                                  (hl_child(node, 1)->type.rank || hl_node_says(node, ",")));
    return node;
}

const char *hl_walk_array_name(const HlWalk *walk, const HlAccess *access)
{
    const HlNode *node = array_node(access->node);
    if (node && (!node->variable || node->variable->storage != HL_STORAGE_INNER))
        return hl_walk_spell(walk, node);
    const HlValue *array = access->place;
    while (array->kind == HL_VALUE_FIELD)
        array = array->left;
    while (array->kind == HL_VALUE_ELEMENT || array->kind == HL_VALUE_INITIAL)
        array = array->left;
    if (array->variable)
        return array->variable->name;
    return hl_walk_spell(walk, array->node ? array->node : access->node);
}

void hl_walk_note(HlWalk *walk, const HlNode *node, HlSourceFact fact)
{
    GArray *list = walk->facts->list;
    if (walk->before_loop)
        return;
    if (node) {
        const HlToken *token = hl_token(walk->syntax->tokens, node->tokens.begin);
        fact.line = token->line;
        fact.column = token->column;
    }
    if (fact.kind == HL_SOURCE_FACT_REDUCTION)
        fact.operation = hl_operator_named(fact.other);
    fact.name = hl_intern(fact.name);
    fact.other = hl_intern(fact.other);
    guint alike = 0;
    HL_EACH_IN (HlSourceFact, known, list) {
        alike += known->kind == fact.kind;
        if (known->kind == fact.kind && known->name == fact.name && known->other == fact.other) {
            known->is_store |= fact.is_store;
            known->is_update |= fact.is_update;
            return;
        }
    }
    if (alike < MAX_FACTS)
        g_array_append_val(list, fact);
}

void hl_walk_doubt(HlWalk *walk)
{
    if (!walk->before_loop)
        walk->facts->complete = false;
}

static int by_position(const void *first, const void *second)
{
    const HlSourceFact *a = first, *b = second;
    return a->line != b->line ? HL_COMPARE(a->line, b->line) : HL_COMPARE(a->column, b->column);
}

HlSourceFacts *hl_source_facts(HlSource *source, const HlSourceLoop *loop)
{
    HlSourceFacts *facts = g_new0(HlSourceFacts, 1);
    facts->list = g_array_new(FALSE, FALSE, sizeof(HlSourceFact));
    facts->overlaps = g_array_new(FALSE, FALSE, sizeof(HlOverlap));
    const HlTree *tree = hl_tree_of(source, loop);
    HlValues values;
    hl_values_init(&values);
    HlWalk walk = {.source = source,
                   .loop = loop,
                   .syntax = hl_source_syntax(source),
                   .tree = tree,
                   .root = hl_tree_root(tree),
                   .language = hl_source_language(source),
                   .facts = facts,
                   .values = &values};
    hl_walk_run(&walk);
    if (walk.budget > 0 && !values.overflowed) {
        hl_find_count(&walk);
        hl_find_carried(&walk);
        hl_find_dependences(&walk);
        hl_find_strides(&walk);
        hl_find_aliases(&walk);
    } else {
        hl_walk_doubt(&walk);
    }
    hl_find_pragmas(&walk);
    hl_find_independence(&walk);
    g_array_sort(facts->list, by_position);
    hl_walk_clear(&walk);
    hl_values_clear(&values);
    return facts;
}

void hl_source_facts_free(HlSourceFacts *facts)
{
    g_array_unref(facts->list);
    g_array_unref(facts->overlaps);
    g_free(facts);
}
