/* For a flattened index: its quotient and remainder step along with it, in place of a division in
 * each iteration. */
#include "correlate/rewrite/rewriter.h"

static bool divides_counter(const HlBody *body, const HlNode *node)
{
    const HlNode *divisor = hl_child(node, 1);
    int64_t constant;
    return node->kind == HL_NODE_BINARY && hl_word_among(node->text, " / % ") &&
           hl_child(node, 0)->variable == body->header.counter &&
           hl_node_is_scalar(divisor, HL_BASE_INTEGER) && !hl_build_fold(divisor, &constant) &&
           hl_body_invariance(body, divisor) && !hl_node_equal(divisor, body->header.bound);
}

/* The parts of a split share one divisor. */
typedef struct {
    const HlNode *quotient, *remainder, *any;
} Split;

static Split find_split(const HlBody *body)
{
    Split split = {0};
    HL_EACH_IN (const HlOccurrence, part, body->parts) {
        const HlNode *node = part->node;
        if (part->in_header || !divides_counter(body, node) ||
            (split.any && !hl_node_equal(hl_child(node, 1), hl_child(split.any, 1))))
            continue;
        split.any = node;
        *(hl_node_says(node, "/") ? &split.quotient : &split.remainder) = node;
    }
    return split;
}

static const char *define(HlRewriter *r, const HlNode *division, const char *sign,
                          const char *suffix)
{
    const HlLoopHeader *header = &r->body->header;
    const char *name = hl_local_name(r, header->counter->name, suffix);
    int64_t start;
    hl_local_define(r, r->body->root, name, division,
                    hl_build_fold(header->start, &start) && !start
                        ? "0"
                        : hl_intern_printf("%s %s %s", hl_spell_operand(r, header->start), sign,
                                           hl_spell_operand(r, hl_child(division, 1))),
                    false);
    return name;
}

static void edit(HlRewriter *r, const Split *split)
{
    const HlNode *root = r->body->root, *step = hl_child(root, 2),
                 *divisor = hl_child(split->any, 1);
    /* A directive may hand the iterations out in any order. */
    r->failed |= root->loop->first_line != root->loop->line ||
                 !hl_node_is_pure(r->body->header.start, false) ||
                 split->any->type.size != divisor->type.size ||
                 split->any->type.is_unsigned != divisor->type.is_unsigned;
    hl_rewriter_require_invariant(r, divisor);
    const char *rest = define(r, split->any, "%", "_remainder"),
               *wraps = hl_intern_printf("%s + 1 == %s", rest, hl_spell_operand(r, divisor)),
               *steps = hl_spell(r, step);
    if (split->remainder)
        hl_rewriter_replace_all(r, root, split->remainder, rest);
    if (split->quotient) {
        const char *whole = define(r, split->any, "/", "_quotient");
        hl_rewriter_replace_all(r, root, split->quotient, whole);
        steps = hl_intern_printf("%s, %s += %s", steps, whole, wraps);
    }
    hl_rewriter_replace(r, step,
                        hl_intern_printf("%s, %s = %s ? 0 : %s + 1", steps, rest, wraps, rest));
}

static void propose(const HlProposal *p)
{
    static const HlConditionKind positive = {
        HL_SAFETY_NEEDS_PROMISE, .words = "only if {0} is never negative, and {1} is positive"};
    const HlMachineFact *slow = HL_MACHINE_FACT(p->e, NO_VECTOR_FORM);
    g_auto(HlRewriter) r = {0};
    if (!slow || slow->operation != HL_OPERATOR_INTEGER_DIVISION || !p->e->loop->time.own.samples ||
        p->e->language == HL_LANGUAGE_FORTRAN || !hl_rewriter_init(&r, p) ||
        !r.body->header.counter || r.body->header.step != 1)
        return;
    HL_EACH (const HlFix, fix, p->fixes)
        if (g_str_equal(fix->id, "running-quotient") ||
            (!p->for_trial && g_str_has_prefix(fix->id, "no-modulo")))
            return;
    const Split split = find_split(r.body);
    if (!split.any)
        return;
    const char *counter = r.body->header.counter->name,
               *divisor = hl_spell_operand(&r, hl_child(split.any, 1));
    r.fix = hl_propose_edit(p, "running-quotient", 2,
                            "keep %s / %s and %s %% %s in variables that step with %s, or make "
                            "them the counters of two nested loops",
                            counter, divisor, counter, divisor, counter);
    r.fix->gains_alone = r.fix->stays_scalar = true;
    HL_REQUIRE(r.fix, positive, counter, divisor);
    edit(&r, &split);
}

const HlFixKind hl_fix_running_quotient = {.lifts = HL_CAUSES(UNSUPPORTED_OPERATION),
                                           .propose = propose,
                                           .relieves = HL_LIMITS(UNKNOWN) | HL_LIMITS(DIVIDE) |
                                                       HL_LIMITS(THROUGHPUT)};
