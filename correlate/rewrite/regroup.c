/* Writing a formula that is linear in the last iteration's result as b + a * last. Then a and b are
 * worked out ahead, and the chain is one product and one sum long. */
#include "correlate/rewrite/carried_element.h"

#define LEAST_SAVING 0.3 /* of the chain */

enum {
    ARITHMETIC_CYCLES = 3,
    DIVISION_CYCLES = 13,
    DEEPEST_LOCAL = 2,
};

/* New source text. */
typedef struct {
    const char *text; /* NULL where there is no such part */
    bool is_sum;      /* so that it needs parentheses as a factor */
    bool is_negated;  /* its sign is not in the text */
} Term;

/* rest + factor * last. A factor without text is 1. */
typedef struct {
    Term factor, rest;
    unsigned cycles; /* from `last` to the result, as it is written */
} Linear;

typedef struct {
    HlRewriter *r;
    const HlNode *last;
    unsigned depth; /* of the locals whose values were put in their place */
} Formula;

static const char *enclosed(Term term)
{
    return term.is_sum ? hl_intern_printf("(%s)", term.text) : term.text;
}

static Term negated_if(Term term, bool negates)
{
    term.is_negated ^= negates;
    return term;
}

static Term sum_of(Term a, Term b)
{
    if (!a.text || !b.text)
        return a.text ? a : b;
    if (a.is_negated && !b.is_negated)
        return sum_of(b, a);
    const bool subtracts = a.is_negated != b.is_negated;
    return (Term){hl_intern_printf("%s %c %s", a.text, subtracts ? '-' : '+',
                                   subtracts ? enclosed(b) : b.text),
                  true, a.is_negated};
}

static Term as_written(const Formula *f, const HlNode *node)
{
    const bool is_sum = node->kind == HL_NODE_BINARY && hl_word_among(node->text, " + - "),
               is_product = node->kind == HL_NODE_BINARY && hl_word_among(node->text, " * / ** ");
    const bool is_bare = is_sum || is_product || node->kind <= HL_NODE_MEMBER ||
                         node->kind == HL_NODE_CALL || node->callee;
    const char *text = hl_spell(f->r, node);
    /* A macro may stand for any expression, and Fortran allows no sign after an operator. */
    return (Term){text, is_sum || !is_bare || *text == '-', false};
}

static Term one_unless_given(const Formula *f, Term factor)
{
    factor.text = factor.text ?: hl_spell_real(f->r, "1.0", f->last);
    return factor;
}

static Term scaled(const Formula *f, Term term, const char *operation, const HlNode *by)
{
    Term other = as_written(f, by);
    other.is_sum |= by->kind == HL_NODE_BINARY && !hl_node_says(by, "**");
    return (Term){hl_intern_printf("%s %s %s", enclosed(term), operation, enclosed(other)), false,
                  term.is_negated};
}

/* The value of a local that an earlier statement of each iteration sets, as a residual is, where no
 * statement between the two stores anything else than such locals; else NULL. */
static const HlNode *value_of_local(const HlBody *body, const HlNode *use)
{
    const HlNode *definition = use->variable && hl_node_is_scalar(use, HL_BASE_FLOAT)
                                   ? hl_body_definition(body, use->variable)
                                   : NULL;
    const HlNode *user = hl_body_statement(body, use),
                 *value = definition ? hl_child(definition, 1) : NULL;
    if (!definition || !user || !hl_node_is_assignment(definition) ||
        !hl_body_is_top_level(body, definition) || definition->tokens.end > user->tokens.begin ||
        body->has_effects || value->type.size != use->type.size ||
        !hl_node_is_pure(value, body->is_fortran))
        return NULL;
    HL_EACH (const HlNode, store, body->stores)
        if (store->tokens.begin >= definition->tokens.begin &&
            store->tokens.begin < user->tokens.begin &&
            (!store->variable || !hl_body_is_private(body, store) ||
             hl_node_names(value, store->variable)))
            return NULL;
    return value;
}

static bool holds_last(const Formula *f, const HlNode *node)
{
    /* Also a value that cannot be put in its place makes a local wait. */
    const HlNode *definition = f->depth < DEEPEST_LOCAL && node->variable
                                   ? hl_body_definition(f->r->body, node->variable)
                                   : NULL;
    const HlNode *value =
        definition && definition->tokens.end <= node->tokens.begin ? hl_child(definition, 1) : NULL;
    bool found = hl_node_equal(node, f->last) ||
                 (value && holds_last(&(Formula){f->r, f->last, f->depth + 1}, value));
    for (uint32_t i = 0; i < node->count && !found; i++)
        found = holds_last(f, node->children[i]);
    return found;
}

static bool split(const Formula *f, const HlNode *node, Linear *result);

static bool split_sum(const Formula *f, const HlNode *left, const HlNode *right, bool subtracts,
                      Linear *result)
{
    const HlNode *const sides[] = {left, right};
    const bool holds[] = {holds_last(f, left), holds_last(f, right)};
    Linear parts[2] = {0};
    for (int i = 0; i < 2; i++) {
        /* Whole numbers that came together would be divided as such. */
        if (holds[i] ? !split(f, sides[i], &parts[i]) : !hl_node_is_scalar(sides[i], HL_BASE_FLOAT))
            return false;
        if (!holds[i])
            parts[i].rest = as_written(f, sides[i]);
    }
    const Term second = negated_if(parts[1].factor, subtracts);
    result->factor =
        !holds[1]   ? parts[0].factor
        : !holds[0] ? second
                    : sum_of(one_unless_given(f, parts[0].factor), one_unless_given(f, second));
    result->rest = sum_of(parts[0].rest, negated_if(parts[1].rest, subtracts));
    result->cycles = MAX(parts[0].cycles, parts[1].cycles) + ARITHMETIC_CYCLES;
    return true;
}

static bool split_product(const Formula *f, const HlNode *left, const HlNode *right, bool divides,
                          Linear *result)
{
    const bool is_left = holds_last(f, left);
    const HlNode *by = is_left ? right : left;
    if (holds_last(f, by) || (divides && !is_left) || !split(f, is_left ? left : right, result) ||
        !(hl_node_is_scalar(by, HL_BASE_FLOAT) || hl_node_is_scalar(by, HL_BASE_INTEGER)))
        return false;
    const char *operation = divides ? "/" : "*";
    result->factor = result->factor.text || divides || by->type.base != HL_BASE_FLOAT
                         ? scaled(f, one_unless_given(f, result->factor), operation, by)
                         : negated_if(as_written(f, by), result->factor.is_negated);
    if (result->rest.text)
        result->rest = scaled(f, result->rest, operation, by);
    result->cycles += divides ? DIVISION_CYCLES : ARITHMETIC_CYCLES;
    return true;
}

/* Of an expression or an update, such as +=, that holds `last`. Returns whether it is linear. */
static bool split(const Formula *f, const HlNode *node, Linear *result)
{
    *result = (Linear){0};
    if (hl_node_equal(node, f->last))
        return true;
    if (node->is_implied || node->callee)
        return false;
    const HlNode *value = value_of_local(f->r->body, node);
    if (value)
        return split(&(Formula){f->r, f->last, f->depth + 1}, value, result);
    const HlNode *left = hl_child(node, 0), *right = hl_child(node, 1);
    if (node->kind == HL_NODE_UNARY && hl_node_says(node, "-") && split(f, left, result)) {
        result->factor = negated_if(result->factor, true);
        result->rest = negated_if(result->rest, true);
        return true;
    }
    if (node->kind != HL_NODE_BINARY && node->kind != HL_NODE_ASSIGN)
        return false;
    if (hl_word_among(node->text, " + - += -= "))
        return split_sum(f, left, right, *node->text == '-', result);
    return hl_word_among(node->text, " * / *= /= ") &&
           split_product(f, left, right, *node->text == '/', result);
}

static const char *spell(Linear formula, const char *last)
{
    const Term product = {
        formula.factor.text ? hl_intern_printf("%s * %s", enclosed(formula.factor), last) : last,
        false, formula.factor.is_negated};
    /* Fortran may regroup what is not in parentheses. */
    const Term rest = {formula.rest.text ? enclosed(formula.rest) : NULL, false,
                       formula.rest.is_negated};
    const Term all = sum_of(rest, product);
    return all.is_negated ? hl_intern_printf("-%s", enclosed(all)) : all.text;
}

/* A sum counts too, as in s = s + a + b, where it was unrolled by hand. */
static bool is_carried(const HlSourceFact *fact)
{
    return fact->kind == HL_SOURCE_FACT_REDUCTION ||
           (fact->kind == HL_SOURCE_FACT_RECURRENCE && fact->amount <= 1);
}

/* A scalar that is only a copy of another carried one, as in a filter's delay line, is older. */
static bool is_last_result(const HlEvidence *e, const HlBody *body, const HlNode *node,
                           bool allows_copy)
{
    HL_EACH_IN (const HlSourceFact, carried, e->source_facts->list) {
        if (!is_carried(carried) || !hl_body_is_named(body, node, carried->name))
            continue;
        const HlNode *definition = node->variable ? hl_body_definition(body, node->variable) : NULL;
        const HlNode *value = definition ? hl_child(definition, 1) : NULL;
        return allows_copy || !value || !hl_node_is_assignment(definition) || !value->variable ||
               !is_last_result(e, body, value, true);
    }
    return false;
}

/* Returns false if an expression reads several results of the last iteration. */
static bool find_last_result(const HlRewriter *r, const HlNode *node, unsigned depth,
                             const HlNode **found)
{
    if (hl_node_is_access(node) && hl_node_is_scalar(node, HL_BASE_FLOAT) &&
        is_last_result(r->p->e, r->body, node, false)) {
        *found = *found ?: node;
        /* A difference from a running mean is taken first for the sake of its digits. */
        return hl_node_equal(*found, node) && !(depth && node->variable);
    }
    const HlNode *value = depth < DEEPEST_LOCAL ? value_of_local(r->body, node) : NULL;
    bool is_one = !value || find_last_result(r, value, depth + 1, found);
    for (uint32_t i = hl_node_is_assignment(node); i < node->count && is_one; i++)
        is_one = find_last_result(r, node->children[i], depth, found);
    return is_one;
}

static const HlNode *last_result_in(const HlRewriter *r, const HlNode *statement)
{
    const HlNode *found = NULL;
    return find_last_result(r, statement, 0, &found) ? found : NULL;
}

/* Whether its result is the one that is carried, or goes into that later in the iteration. */
static bool is_on_chain(const HlRewriter *r, const HlNode *statement, const HlNode *last)
{
    const HlVariable *result = hl_child(statement, 0)->variable;
    HL_EACH_IN (const HlSourceFact, carried, r->p->e->source_facts->list)
        HL_EACH (const HlNode, store, r->body->stores) {
            const HlNode *update = hl_body_parent(r->body, store);
            if (is_carried(carried) && hl_body_is_named(r->body, last, carried->name) &&
                hl_body_is_named(r->body, store,
                                 last->variable || carried->kind == HL_SOURCE_FACT_REDUCTION
                                     ? carried->name
                                     : carried->other) &&
                (update == statement || (result && update->tokens.begin > statement->tokens.begin &&
                                         hl_node_names(hl_child(update, 1), result))))
                return true;
        }
    return false;
}

/* As the pivot of a tridiagonal solver does. Its chain stays, and is the longer. */
static bool other_chain_divides(const HlRewriter *r, const HlNode *statement)
{
    HL_EACH_SOURCE_FACT (carried, r->p->e, RECURRENCE)
        HL_EACH (const HlNode, store, r->body->stores) {
            const HlNode *update = hl_body_parent(r->body, store), *value = hl_child(update, 1);
            if (update != statement &&
                hl_body_is_named(r->body, store, carried->other ?: carried->name) &&
                hl_node_says(value, "/") && hl_feeds_itself(r->body, value))
                return true;
        }
    return false;
}

static void replace(HlRewriter *r, const HlNode *statement, const char *value)
{
    const char *text = hl_intern_printf("%s = %s", hl_spell(r, hl_child(statement, 0)), value);
    r->failed |= !hl_rewriter_can_edit(statement);
    if (r->body->is_fortran)
        hl_rewriter_replace_fortran_statement(r, statement, text);
    else
        hl_rewriter_replace_tokens(r, statement->tokens, text);
}

static bool regroup(HlRewriter *r, const HlNode *statement)
{
    const Formula f = {r, last_result_in(r, statement), 0};
    const HlNode *value = hl_child(statement, 1);
    Linear formula;
    if (!f.last || !is_on_chain(r, statement, f.last) || f.last->type.is_volatile ||
        other_chain_divides(r, statement) || !hl_node_is_pure(value, r->body->is_fortran) ||
        !hl_node_is_pure(hl_child(statement, 0), r->body->is_fortran) ||
        !split(&f, hl_node_is_assignment(statement) ? value : statement, &formula))
        return false;
    const unsigned left =
        ARITHMETIC_CYCLES * (unsigned)(!!formula.factor.text + !!formula.rest.text);
    if (formula.cycles <= left ||
        formula.cycles - left < LEAST_SAVING * MIN(formula.cycles + DIVISION_CYCLES,
                                                   r->p->e->loop->measurement.chain_cycles))
        return false;
    const char *last = hl_spell(r, f.last);
    r->fix = hl_propose_edit(r->p, "regroup", 2, "%s", "");
    r->fix->gains_alone = r->fix->stays_scalar = r->fix->needs_same_loop = true;
    HL_REQUIRE(r->fix, hl_changes_rounding, NULL);
    HlCarriedElement element;
    const bool is_reloaded =
        hl_find_carried_element(r, &element) && hl_node_equal(element.load, f.last);
    replace(r, statement, spell(formula, is_reloaded ? hl_carry_in_local(r, element) : last));
    r->fix->words =
        hl_intern_printf("let %s enter last%s, so that the rest need not wait for it: %s = %s",
                         last, is_reloaded ? ", from a local" : "",
                         hl_spell(r, hl_child(statement, 0)), spell(formula, last));
    /* Vector code gains more for a sum, but GCC gives none to a loop that was unrolled by hand. */
    if (!r->p->for_trial && (HL_SOURCE_FACT(r->p->e, RECURRENCE) || r->body->header.step > 1))
        hl_proposal_lead(r->p);
    return true;
}

static void propose(const HlProposal *p)
{
    g_auto(HlRewriter) r = {0};
    const HlMeasurement *m = &p->e->loop->measurement;
    if (!p->e->source_facts || m->chain_cycles < 1.3 * m->issue_cycles || !m->chain_cycles ||
        hl_evidence_may_reassociate(p->e) || !hl_rewriter_init(&r, p))
        return;
    const bool is_uneditable = r.failed;
    /* A later statement takes in more of the chain. */
    for (guint i = r.body->parts->len; i-- > 0;) {
        const HlOccurrence *part = &g_array_index(r.body->parts, HlOccurrence, i);
        r.failed = is_uneditable;
        if (part->node->kind == HL_NODE_ASSIGN && hl_body_is_top_level(r.body, part->node) &&
            hl_node_is_scalar(hl_child(part->node, 0), HL_BASE_FLOAT) && regroup(&r, part->node))
            return;
    }
}

const HlFixKind hl_fix_regroup = {.propose = propose,
                                  .relieves = HL_LIMITS(LATENCY) | HL_LIMITS(DIVIDE)};
