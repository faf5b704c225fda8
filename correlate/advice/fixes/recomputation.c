/* For a loop that computes anew what it, or the one around it, has computed already. */
#include "correlate/advice/call_time.h"
#include "correlate/advice/execution.h"
#include "correlate/advice/proposal.h"
#include "correlate/model/callee.h"
#include "correlate/source/patterns/patterns.h"

#define NOTABLE 0.25 /* of the loop's time */

enum {
    BYTE_VALUES = 256,
    LEAST_WINDOW = 8,
};

/* Whether all that varies in an expression is one integer, which `*key` then is. */
static bool varies_by_integer(const HlBody *body, const HlNode *node, const HlNode **key)
{
    if (hl_node_is_access(node) && hl_node_is_scalar(node, HL_BASE_INTEGER) &&
        (node->type.size == 1 ? hl_body_invariance(body, node) != HL_INVARIANT
                              : !hl_body_invariance(body, node))) {
        *key = *key ?: node;
        return hl_node_equal(*key, node);
    }
    if (hl_node_is_access(node))
        return hl_body_invariance(body, node);
    for (uint32_t i = 0; i < node->count; i++)
        if (!varies_by_integer(body, node->children[i], key))
            return false;
    return hl_node_is_pure(node, body->is_fortran);
}

/* As the energy of a spin or a count of neighbours: it is computed from integers in memory. */
static bool is_of_data(const HlBody *body, const HlNode *key)
{
    const HlNode *definition = key->variable ? hl_body_definition(body, key->variable) : NULL;
    const HlNode *value = definition ? hl_child(definition, 1) : key;
    return hl_node_is_scalar(value, HL_BASE_INTEGER) &&
           hl_node_has_kind(value, HL_NODE_INDEX, NULL) &&
           (!definition || hl_node_is_assignment(definition));
}

static bool tabulate(const HlProposal *p, const HlBody *body, const HlNode *call, double share)
{
    const HlNode *key = NULL;
    const HlTrips trips = p->e->loop->measurement.trips;
    if (!varies_by_integer(body, call, &key) || !key ||
        (key->type.size == 1 ? trips.high && trips.high < 4 * BYTE_VALUES && !p->e->loop->parent
                             : !is_of_data(body, key)))
        return false;
    hl_propose_rewrite(
        p, "byte-table",
        key->type.size == 1
            ? "%s has only 256 values: compute %s for each of them once, and look it up"
            : "%s is an integer: if it takes few values, compute %s for each once, and look it up",
        hl_body_name(body, key), hl_body_name(body, call));
    hl_proposal_saves(p, share);
    return true;
}

static bool keep_power(const HlProposal *p, const HlBody *body, const HlNode *node)
{
    const double share = hl_share_in_routines(
        p->e,
        " pow powf powl cpow powidf2 powisf2 pow_r8_i4 pow_r4_i4 pow_r8_i8 pow_c4_i4 pow_c8_i4 ");
    const HlNode *base = hl_child(node, node->count - 2), *power = hl_child(node, node->count - 1);
    if (!(hl_node_says(node, "**") || hl_word_among(hl_node_callee(node), " pow powf ")) ||
        share < NOTABLE || body->header.step != 1 || !hl_body_invariance(body, base) ||
        !hl_body_follows_counter(body, power))
        return false;
    hl_propose_rewrite(p, "running-power",
                       "keep %s in a variable, and multiply that by %s in each iteration; this may "
                       "change rounding",
                       hl_body_name(body, node), hl_body_name(body, base));
    hl_proposal_saves(p, share);
    return true;
}

enum {
    NOT_LINEAR = 2
};

/* x += step, or x = x + step */
static bool steps_by_invariant(const HlBody *body, const HlNode *update)
{
    const HlNode *step = hl_node_update(update, " + - ").operand;
    return step && hl_body_invariance(body, step);
}

/* In the counter: 0, 1 or more. */
static unsigned degree_of(const HlBody *body, const HlNode *node, unsigned definitions)
{
    if (node->variable == body->header.counter)
        return 1;
    if (hl_body_invariance(body, node))
        return 0;
    const HlNode *definition = node->variable ? hl_body_definition(body, node->variable) : NULL;
    if (definition && hl_body_is_top_level(body, definition) &&
        steps_by_invariant(body, definition))
        return 1;
    if (definition)
        return definitions && hl_node_is_assignment(definition) &&
                       hl_body_is_top_level(body, definition)
                   ? degree_of(body, hl_child(definition, 1), definitions - 1)
                   : NOT_LINEAR;
    if (hl_word_among(hl_node_callee(node), " real dble float ") && node->count > 1)
        return degree_of(body, node->children[1], definitions);
    if ((node->kind == HL_NODE_CAST &&
         (node->type.base == HL_BASE_FLOAT || node->type.base == HL_BASE_COMPLEX)) ||
        (node->kind == HL_NODE_UNARY && hl_node_says(node, "-")))
        return degree_of(body, hl_child(node, 0), definitions);
    if (node->kind != HL_NODE_BINARY || !hl_word_among(node->text, " + - * / , "))
        return NOT_LINEAR;
    const unsigned a = degree_of(body, hl_child(node, 0), definitions),
                   b = degree_of(body, hl_child(node, 1), definitions);
    if (*node->text == '/')
        return b || node->type.base == HL_BASE_INTEGER ? NOT_LINEAR : a;
    return *node->text == '*' ? a + b : MAX(a, b);
}

/* Where all of the loop's math functions are of evenly spaced arguments. */
static void step_angles(const HlProposal *p, const HlBody *body, double share)
{
    const HlNode *first = NULL;
    HL_EACH_IN (const HlOccurrence, part, body->parts) {
        const char *name = hl_node_callee(part->node);
        if (!g_str_equal(name, "polar") &&
            (!*name || !hl_callee(name).is_math || hl_callee_kind(name) == HL_CALLEE_ROOT))
            continue;
        if (!hl_word_among(name, " sin cos exp cexp sinf cosf expf cexpf polar ") ||
            part->in_inner_loop ||
            degree_of(body, hl_child(part->node, part->node->count - 1), 2) != 1)
            return;
        first = first ?: part->node;
    }
    if (!first)
        return;
    hl_propose_rewrite(
        p, "running-angle",
        "the argument of %s grows by the same step in each iteration: %s, or keep a table if the "
        "same values recur; this changes rounding, more so in a long loop",
        hl_body_name(body, first),
        !hl_word_among(hl_node_callee(first), " sin cos sinf cosf ")
            ? "multiply the last result by that of one step"
            : "turn the last sine and cosine by that step, as in "
              "c * c1 - s * s1 and s * c1 + c * s1");
    hl_proposal_saves(p, share);
}

static bool is_costly_math(const HlEvidence *e, const HlOccurrence *part)
{
    const char *name = hl_node_callee(part->node);
    int64_t exponent;
    const bool is_unrolled = e->machine && !e->machine->has_inner;
    return (!part->in_inner_loop || is_unrolled) && !part->in_header &&
           ((hl_node_says(part->node, "**") && hl_evidence_calls(e, "pow") &&
             !hl_build_fold(hl_child(part->node, 1), &exponent)) ||
            (*name && hl_callee(name).is_math) || hl_word_among(name, " gamma log_gamma "));
}

/* As a benchmark's does: its counter is unused, and the inner loop reads nothing that it changes.
 */
static bool only_repeats(const HlBody *around, const HlBody *inner)
{
    if (around->header.counter && hl_node_names(hl_child(around->root, 3), around->header.counter))
        return false;
    HL_EACH_IN (const HlOccurrence, part, inner->parts)
        if (part->node->kind == HL_NODE_INDEX && part->parent->kind != HL_NODE_INDEX &&
            !part->is_store && !hl_is_computed_again(around, part->node))
            return false;
    return true;
}

/* A function of the user's that takes only numbers and gives one, and has much of the time. */
static bool is_costly_formula(const HlEvidence *e, const HlBody *body, const HlOccurrence *part)
{
    const HlNode *call = part->node;
    const char *name = hl_node_callee(call);
    if (!*name || part->in_inner_loop || call->count < 2 || hl_body_statement(body, call) == call)
        return false;
    for (uint32_t i = 1; i < call->count; i++)
        if (!hl_node_is_scalar(call->children[i], HL_BASE_FLOAT) &&
            !hl_node_is_scalar(call->children[i], HL_BASE_INTEGER))
            return false;
    g_autoptr(GString) math = g_string_new(NULL);
    return hl_math_share(e, math) >= NOTABLE && e->loop->time.inlined->len &&
           !hl_node_is_pure(call, body->is_fortran) && !hl_callee_kind(name);
}

static double share_in_callee_lines(const HlLoopTime *time)
{
    uint64_t weight = 0;
    HL_EACH_IN (const HlInlinedLine, line, time->inlined)
        weight += line->tally.weight;
    return (double)weight / (double)MAX(time->own.weight, 1);
}

static bool has_same_arguments(const HlBody *around, const HlNode *call)
{
    /* Such a function changes no variable of a module, but a subroutine may. */
    bool has_subroutine = false;
    HL_EACH_IN (const HlOccurrence, part, around->parts)
        has_subroutine |=
            part->node->kind == HL_NODE_CALL && hl_body_statement(around, part->node) == part->node;
    for (uint32_t i = 1; i < call->count; i++) {
        const HlNode *argument = call->children[i];
        const bool is_of_scalars = !has_subroutine &&
                                   !hl_node_has_kind(argument, HL_NODE_INDEX, NULL) &&
                                   !hl_node_has_kind(argument, HL_NODE_DEREF, NULL);
        if (!(is_of_scalars ? hl_is_walked_again : hl_is_computed_again)(around, argument))
            return false;
    }
    return true;
}

/* Math functions that a loop further out calls with the same run of arguments each time. */
static bool tabulate_run(const HlProposal *p, const HlBody *body, double share)
{
    enum {
        FEWEST_ROUNDS = 3
    };
    const HlNode *best = NULL;
    const HlLoop *outermost = NULL;
    double part_of_calls = 0;
    for (const HlLoop *loop = p->e->loop->parent;
         loop && loop->source && loop->scope == p->e->loop->scope; loop = loop->parent) {
        const HlTrips trips = loop->measurement.trips;
        g_autoptr(HlBody) around = hl_body_around(body, loop->source);
        if (!around || (trips.high && trips.high < FEWEST_ROUNDS) || only_repeats(around, body))
            continue;
        const HlNode *first = NULL;
        double calls = 0, again = 0;
        HL_EACH_IN (const HlOccurrence, part, body->parts) {
            const bool is_formula = is_costly_formula(p->e, body, part);
            if (!(is_formula || is_costly_math(p->e, part)) ||
                hl_body_invariance(body, part->node) ||
                (part->is_conditional &&
                 !hl_execution_share(p->e, hl_body_statement(body, part->node))))
                continue;
            calls++;
            if (!(is_formula ? has_same_arguments : hl_is_computed_again)(around, part->node))
                continue;
            again++;
            first = first ?: part->node;
        }
        if (first && again / calls >= part_of_calls) {
            best = first;
            outermost = loop;
            part_of_calls = again / calls;
        }
    }
    if (!best || !outermost)
        return false;
    const bool is_pure = hl_node_is_pure(best, body->is_fortran);
    if (!is_pure)
        share = MAX(share, share_in_callee_lines(&p->e->loop->time));
    hl_propose_rewrite(p, "value-table",
                       "each iteration of the loop at line %u computes the same values of %s: "
                       "compute them once before it, into a table%s",
                       outermost->site.line, hl_body_name(body, best),
                       is_pure ? "" : ", if they depend only on the arguments");
    hl_proposal_saves(p, part_of_calls < 1 || !p->e->loop->time.callees->len ? share * part_of_calls
                                                                             : MAX(share, 0.5));
    return true;
}

/* Of the roots and divisions that are instructions, in a loop that has a root. */
static double share_of_roots(const HlEvidence *e)
{
    const HlBody *body = hl_evidence_body(e);
    if (!e->scalar || !(hl_node_has_kind(body->root, HL_NODE_CALL, "sqrt") ||
                        hl_node_has_kind(body->root, HL_NODE_CALL, "sqrtf") ||
                        hl_node_has_kind(body->root, HL_NODE_CALL, "std::sqrt")))
        return 0;
    if (e->loop->measurement.limit == HL_LIMIT_DIVIDE)
        return e->loop->measurement.waiting / 2;
    /* The table of a window's offsets is too small to cost anything. */
    return e->source_facts->trips && e->source_facts->trips <= LEAST_WINDOW ? NOTABLE : 0;
}

/* s += a[i + k], where i is the counter of the loop around, and the bounds do not rest on it. */
static void slide_window(const HlProposal *p, const HlBody *body)
{
    const HlLoop *loop = p->e->loop;
    const HlNode *term = hl_node_update(hl_node_unwrapped(hl_child(body->root, 3)), " + ").operand;
    if (!term || term->kind != HL_NODE_INDEX || !loop->source->parent || body->header.step != 1 ||
        (loop->measurement.trips.high && loop->measurement.trips.high < LEAST_WINDOW))
        return;
    const HlNode *step = hl_child(hl_tree_root(hl_tree_of(body->source, loop->source->parent)), 2);
    const HlNode *index = hl_child(term, 1), *array = hl_child(term, 0);
    if (step->kind != HL_NODE_STEP || array->kind != HL_NODE_NAME ||
        index->kind != HL_NODE_BINARY || !hl_word_among(index->text, " + - "))
        return;
    /* Each tree has variables of its own. */
    const char *a = hl_child(index, 0)->text, *b = hl_child(index, 1)->text;
    const char *own = body->header.counter->name, *around = hl_child(step, 0)->text;
    if (!((a == own && b == around) || (a == around && b == own)) ||
        hl_token_mentions(body->tokens, hl_loop_syntax(loop->source)->header,
                          hl_intern_printf(" %s ", around)))
        return;
    hl_propose_rewrite(p, "running-sum",
                       "each sum shares all but one of its terms with the one before: keep a "
                       "running sum over %s, which adds the new element of %s and takes off the "
                       "oldest; for floating point, this changes rounding",
                       around, array->text);
    hl_proposal_saves(p, 0.95);
}

/* s += a[k] up to the counter of a loop around it, on which the terms do not rest. */
static void extend_sum(const HlProposal *p, const HlBody *body)
{
    const HlNode *sum = hl_node_unwrapped(hl_child(body->root, 3)), *bound = body->header.bound;
    bound = bound->kind == HL_NODE_BINARY ? hl_child(bound, 0) : bound;
    const HlNode *term = hl_node_update(sum, " + ").operand;
    if (!term || !hl_child(sum, 0)->variable || !bound->variable ||
        body->header.start->kind != HL_NODE_NUMBER || !hl_node_is_pure(term, body->is_fortran) ||
        hl_node_names(term, bound->variable))
        return;
    for (const HlSourceLoop *loop = p->e->loop->source->parent; loop; loop = loop->parent) {
        g_autoptr(HlBody) around = hl_body_around(body, loop);
        if (!around || !around->header.counter || around->header.step != 1 ||
            around->header.counter->name != bound->variable->name)
            continue;
        if (!hl_is_computed_again(around, term))
            return;
        hl_propose_rewrite(p, "running-sum",
                           "for each %s, it adds up again all that it did for the one before: keep "
                           "that sum, and add only the new term",
                           bound->variable->name);
        hl_proposal_saves(p, 0.95);
    }
}

/* while (a < 0) a += m; */
static bool wraps_by_steps(const HlProposal *p, const HlBody *body)
{
    const HlNode *test = hl_child(body->root, 1),
                 *step = hl_node_unwrapped(hl_child(body->root, 3));
    if (body->root->loop->kind != HL_SOURCE_WHILE || !hl_node_is_relation(test) ||
        !steps_by_invariant(body, step) || !hl_node_equal(hl_child(step, 0), hl_child(test, 0)) ||
        !hl_body_invariance(body, hl_child(test, 1)) || p->e->loop->measurement.trips.high == 1)
        return false;
    hl_propose_rewrite(p, "one-remainder",
                       "it brings %s into range by steps of %s: if there are often more than two, "
                       "take the remainder once",
                       hl_body_name(body, hl_child(step, 0)),
                       hl_body_name(body, hl_node_update(step, " + - ").operand));
    hl_proposal_saves(p, 0.5);
    return true;
}

static void propose(const HlProposal *p)
{
    const HlEvidence *e = p->e;
    const HlLoopTime *time = &e->loop->time;
    if (p->for_trial || !time->own.samples)
        return;
    const HlBody *body = hl_evidence_body(e);
    if (!body || wraps_by_steps(p, body))
        return;
    const bool is_counted = body->header.counter;
    if (is_counted) {
        slide_window(p, body);
        extend_sum(p, body);
    }
    const double in_calls = 1 - (double)time->self.weight / (double)MAX(time->own.weight, 1);
    if (in_calls < NOTABLE) {
        if (is_counted && share_of_roots(e) >= NOTABLE)
            tabulate_run(p, body, share_of_roots(e));
        return;
    }
    HL_EACH_IN (const HlOccurrence, part, body->parts)
        if (is_costly_math(e, part) && (tabulate(p, body, part->node, in_calls) ||
                                        (is_counted && keep_power(p, body, part->node))))
            return;
    if (is_counted && !tabulate_run(p, body, in_calls))
        step_angles(p, body, in_calls);
}

const HlFixKind hl_fix_recomputation = {.propose = propose, .relieves = HL_ANY_LIMIT};
