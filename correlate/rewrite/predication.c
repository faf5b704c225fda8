#include "correlate/rewrite/predication.h"

#include "correlate/source/facts/idioms.h"

enum {
    MOST_PARTS = 120, /* beyond which both sides cost more than a misprediction */
};

static bool is_cheap(const HlNode *node)
{
    bool holds = node->kind == HL_NODE_CALL
                     ? hl_word_among(hl_node_callee(node), " abs fabs fabsf min max ")
                     : !hl_word_among(node->text, " / % , ");
    for (uint32_t i = 0; holds && i < node->count; i++)
        holds = is_cheap(node->children[i]);
    return holds;
}

static bool is_plain(const HlNode *node)
{
    return hl_node_is_pure(node, false) && is_cheap(node);
}

static bool is_declaration(const HlNode *node)
{
    const HlVariable *variable = hl_child(node, 0)->variable;
    return node->kind == HL_NODE_ASSIGN && variable && variable->token == node->tokens.begin;
}

static bool only_assigns(const HlNode *node)
{
    const HlNode *first = hl_child(node, 0);
    if (node->kind == HL_NODE_BLOCK || node->kind == HL_NODE_IF) {
        bool holds = node->kind == HL_NODE_BLOCK || is_plain(first);
        for (uint32_t i = node->kind == HL_NODE_IF; holds && i < node->count; i++)
            holds = only_assigns(node->children[i]);
        return holds;
    }
    if (node->kind != HL_NODE_ASSIGN && node->kind != HL_NODE_STEP)
        return node->kind == HL_NODE_EMPTY;
    return hl_word_among(node->text, " = += -= *= |= &= ^= <<= >>= ++ -- ") && is_plain(first) &&
           is_plain(hl_child(node, 1)) && hl_rewriter_can_edit(node) &&
           (first->type.is_pointer || hl_node_is_scalar(first, HL_BASE_INTEGER) ||
            hl_node_is_scalar(first, HL_BASE_FLOAT));
}

static unsigned count_parts(const HlNode *node)
{
    unsigned count = 1;
    for (uint32_t i = 0; i < node->count; i++)
        count += count_parts(node->children[i]);
    return count;
}

static bool is_written_choice(const HlNode *node)
{
    return node->kind == HL_NODE_CHOICE && !node->callee &&
           hl_rewriter_can_edit(hl_child(node, 0)) && hl_rewriter_can_edit(hl_child(node, 1)) &&
           hl_rewriter_can_edit(hl_child(node, 2));
}

const HlNode *hl_predicated_test(const HlNode *statement)
{
    return hl_child(statement->kind == HL_NODE_IF ? statement : hl_child(statement, 1), 0);
}

bool hl_can_predicate(const HlBody *body, const HlNode *statement)
{
    const bool chooses = statement->kind == HL_NODE_IF
                             ? hl_token_is(body->tokens, statement->tokens.begin, "if")
                             : statement->kind == HL_NODE_ASSIGN && !is_declaration(statement) &&
                                   is_written_choice(hl_child(statement, 1));
    return chooses && hl_body_statement(body, statement) == statement &&
           hl_rewriter_can_edit(statement) && count_parts(statement) <= MOST_PARTS &&
           only_assigns(statement) && !hl_body_invariance(body, hl_predicated_test(statement));
}

typedef struct {
    HlRewriter *r;
    const HlNode *whole;
    GPtrArray *choices;
    unsigned tests;
} Predication;

/* Whether the first test evaluates it in any case, with the same operands. */
static bool is_tested(const Predication *p, const HlNode *test, const HlNode *node)
{
    if (hl_node_equal(test, node)) {
        HL_EACH (const HlNode, store, p->r->body->stores)
            if (hl_node_holds(p->whole, store) &&
                (!store->variable || hl_node_names(node, store->variable)))
                return false;
        return true;
    }
    const bool is_lazy = test->kind == HL_NODE_CHOICE || hl_word_among(test->text, " && || ");
    for (uint32_t i = 0; i < MIN(test->count, is_lazy ? 1 : UINT32_MAX); i++)
        if (is_tested(p, test->children[i], node))
            return true;
    return false;
}

/* Whether a statement before it, in a block around it, has given a variable a value. */
static bool is_set(const Predication *p, const HlVariable *variable)
{
    const HlBody *body = p->r->body;
    if (variable->initializer || variable->storage > HL_STORAGE_LOCAL ||
        variable == body->header.counter)
        return true;
    for (uint32_t at = p->whole->tokens.begin; variable->token && at > variable->token;
         at = MIN(at - 1, hl_token(body->tokens, at - 1)->match)) {
        uint32_t first = at;
        while (hl_token_is(body->tokens, first - 1, "="))
            first -= 2;
        if (hl_token_is(body->tokens, at, variable->name) &&
            hl_token_is(body->tokens, at + 1, "=") &&
            hl_token_among(body->tokens, first - 1, " ; { } "))
            return true;
    }
    return false;
}

/* Whether evaluating it can neither fault, overflow nor raise an exception. */
static bool is_harmless(const Predication *p, const HlNode *node)
{
    if (node->kind == HL_NODE_NUMBER || is_tested(p, hl_predicated_test(p->whole), node))
        return true;
    if (node->kind == HL_NODE_NAME)
        return !node->type.is_reference && is_set(p, node->variable);
    const bool is_operator = node->kind == HL_NODE_UNARY || node->kind == HL_NODE_BINARY;
    bool holds = node->kind == HL_NODE_CHOICE ||
                 (is_operator && (hl_word_among(node->text, " & | ^ ~ ! && || == != < <= > >= ") ||
                                  (hl_word_among(node->text, " + - * ") && node->type.is_unsigned &&
                                   !node->type.rank && node->type.size >= sizeof(int))));
    for (uint32_t i = 0; holds && i < node->count; i++)
        holds = node->children[i]->type.base != HL_BASE_FLOAT && is_harmless(p, node->children[i]);
    return holds;
}

static void speculate(const Predication *p, const HlNode *node)
{
    static const HlConditionKind valid = {
        HL_SAFETY_NEEDS_PROMISE, .words = "only if both sides can be evaluated in every iteration"};
    if (!is_harmless(p, node))
        HL_REQUIRE(p->r->fix, valid, NULL);
}

/* As 0 or 1, without the branches of && and ||. */
static const char *spell_truth(const Predication *p, const HlNode *test)
{
    if (test->kind == HL_NODE_BINARY && hl_word_among(test->text, " && || ") &&
        hl_rewriter_can_edit(hl_child(test, 0)) && hl_rewriter_can_edit(hl_child(test, 1)))
        return hl_intern_printf("(%s) %c (%s)", spell_truth(p, hl_child(test, 0)), *test->text,
                                spell_truth(p, hl_child(test, 1)));
    speculate(p, test);
    return hl_word_among(test->text, " < <= > >= == != && || ! ")
               ? hl_spell(p->r, test)
               : hl_intern_printf("%s != 0", hl_spell_operand(p->r, test));
}

static const char *add_test(Predication *p, const HlNode *test, GArray *steps)
{
    const char *name;
    do
        name = ++p->tests == 1 ? "taken" : hl_intern_printf("taken%u", p->tests);
    while (g_hash_table_contains(p->r->names, hl_intern(name)));
    name = hl_local_name(p->r, name, "");
    g_array_append_vals(steps,
                        &(HlPredicated){.definition = hl_intern_printf("const int %s = %s;", name,
                                                                       spell_truth(p, test))},
                        1);
    return name;
}

static const HlChoice *new_choice(const Predication *p, HlChoice choice)
{
    g_ptr_array_add(p->choices, g_memdup2(&choice, sizeof choice));
    return p->choices->pdata[p->choices->len - 1];
}

static bool has_type_of(const HlNode *side, const HlNode *choice)
{
    return side->type.base == choice->type.base &&
           side->type.is_unsigned == choice->type.is_unsigned;
}

static const HlChoice *value_of(Predication *p, const HlNode *node, GArray *steps)
{
    if (!is_written_choice(node) || !has_type_of(hl_child(node, 1), node) ||
        !has_type_of(hl_child(node, 2), node)) {
        speculate(p, node);
        return new_choice(p, (HlChoice){.leaf = node});
    }
    const char *test = add_test(p, hl_child(node, 0), steps);
    const HlChoice *then = value_of(p, hl_child(node, 1), steps);
    return new_choice(p, (HlChoice){test, then, value_of(p, hl_child(node, 2), steps), NULL});
}

/* It leaves its side's scope, so no other may have its name. */
static void add_declaration(Predication *p, const HlNode *node, GArray *steps)
{
    HlRewriter *r = p->r;
    const HlNode *target = hl_child(node, 0);
    HL_EACH_IN (const HlOccurrence, part, r->body->parts)
        r->failed |= part->node->variable && part->node->variable != target->variable &&
                     part->node->text == target->text;
    const HlTokenRange extent = hl_rewriter_extent(r, node);
    r->failed |= !hl_token_is(r->editor.tokens, extent.end - 1, ";");
    speculate(p, hl_child(node, 1));
    g_array_append_vals(steps, &(HlPredicated){.definition = hl_body_spell(r->body, extent)}, 1);
}

static bool are_paired(const HlPredicated *a, const HlPredicated *b)
{
    return a->target && b->target && !a->guard && !b->guard &&
           g_str_equal(a->operator, b->operator) && hl_node_equal(a->target, b->target);
}

static void add_guarded(GArray *steps, HlPredicated step, const char *test)
{
    if (step.target)
        step.guard = step.guard ? hl_intern_printf("%s & %s", test, step.guard) : test;
    g_array_append_val(steps, step);
}

/* Only one side has any effect, so their steps may be interleaved. */
static void merge(const Predication *p, const char *test, const GArray *then,
                  const GArray *otherwise, GArray *steps)
{
    const char *opposite = hl_intern_printf("(1 - %s)", test);
    guint next = 0;
    HL_EACH_IN (const HlPredicated, step, then) {
        guint partner = next;
        while (partner < otherwise->len &&
               !are_paired(step, &g_array_index(otherwise, HlPredicated, partner)))
            partner++;
        if (partner == otherwise->len) {
            add_guarded(steps, *step, test);
            continue;
        }
        for (; next < partner; next++)
            add_guarded(steps, g_array_index(otherwise, HlPredicated, next), opposite);
        HlPredicated both = *step;
        both.value =
            new_choice(p, (HlChoice){test, step->value,
                                     g_array_index(otherwise, HlPredicated, next++).value, NULL});
        g_array_append_val(steps, both);
    }
    for (; next < otherwise->len; next++)
        add_guarded(steps, g_array_index(otherwise, HlPredicated, next), opposite);
}

static GArray *steps_of(Predication *p, const HlNode *node)
{
    GArray *steps = g_array_new(false, false, sizeof(HlPredicated));
    if (node->kind == HL_NODE_IF) {
        const char *test = add_test(p, hl_child(node, 0), steps);
        g_autoptr(GArray) then = steps_of(p, hl_child(node, 1));
        g_autoptr(GArray) otherwise = steps_of(p, hl_child(node, 2));
        merge(p, test, then, otherwise, steps);
    } else if (is_declaration(node)) {
        add_declaration(p, node, steps);
    } else if (node->kind == HL_NODE_ASSIGN || node->kind == HL_NODE_STEP) {
        const bool is_step = node->kind == HL_NODE_STEP;
        const HlPredicated step = {
            NULL, hl_child(node, 0),
            !is_step             ? node->text
            : *node->text == '+' ? "+="
                                 : "-=",
            is_step ? new_choice(p, (HlChoice){0}) : value_of(p, hl_child(node, 1), steps), NULL};
        g_array_append_val(steps, step);
    }
    for (uint32_t i = 0; node->kind == HL_NODE_BLOCK && i < node->count; i++) {
        g_autoptr(GArray) more = steps_of(p, node->children[i]);
        g_array_append_vals(steps, more->data, more->len);
    }
    return steps;
}

/* A declaration without a value leaves no node, and would be lost. */
static bool loses_declaration(const HlBody *body, const HlNode *statement)
{
    HL_EACH_IN (const HlOccurrence, part, body->parts) {
        const HlVariable *variable = part->node->variable;
        if (variable && variable->storage != HL_STORAGE_CONSTANT &&
            variable->token > statement->tokens.begin && variable->token < statement->tokens.end &&
            (!variable->initializer || variable->storage != HL_STORAGE_INNER))
            return true;
    }
    return false;
}

static bool may_be_shared(const HlBody *body, const HlNode *target)
{
    return !target->variable || !hl_body_is_private(body, target) ||
           (target->variable->storage != HL_STORAGE_INNER &&
            (hl_source_idiom(body->source, HL_IDIOM_OPENMP) ||
             hl_source_idiom(body->source, HL_IDIOM_SIMD_DIRECTIVE)));
}

GArray *hl_predicate(HlRewriter *r, const HlNode *statement, GPtrArray *choices)
{
    static const HlConditionKind unshared = {
        HL_SAFETY_NEEDS_PROMISE,
        .words = "only if what a side skips exists, and no other thread uses it"};
    Predication p = {r, statement, choices, 0};
    GArray *steps = steps_of(&p, statement);
    r->failed |= loses_declaration(r->body, statement);
    HL_EACH_IN (const HlPredicated, step, steps) {
        if (!step->guard)
            continue;
        if (may_be_shared(r->body, step->target))
            HL_REQUIRE(r->fix, unshared, NULL);
        else
            speculate(&p, step->target);
    }
    return steps;
}
