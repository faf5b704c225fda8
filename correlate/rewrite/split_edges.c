/* For a loop that tests or clamps its indices, which only the edges of the array need: a copy
 * without those tests for the iterations in between. */
#include "correlate/rewrite/rewriter.h"
#include "correlate/source/patterns/interior.h"

enum {
    FEWEST_SPLIT = 8,   /* iterations */
    WIDEST_WINDOW = 32, /* iterations */
    MOST_LEVELS = 3,
    PER_TEST = 3, /* instructions */
};

static const HlNode *remains(const HlInterior *interior, const HlNode *node)
{
    for (const HlNode *rest; (rest = g_hash_table_lookup(interior->choices, node));)
        node = rest;
    return node;
}

static const char *simplified(HlRewriter *r, const HlNode *node, const void *data)
{
    const HlNode *rest = remains(data, node);
    if (rest == node)
        return NULL;
    const char *text = hl_spell_with(r, rest, simplified, data);
    text = rest->kind < HL_NODE_DEREF ? text : hl_spell_at(r, node, text);
    /* The other side may have converted this one. */
    r->failed |= !hl_word_among(node->text, " && || ") &&
                 (rest->type.base != node->type.base || rest->type.rank != node->type.rank ||
                  MAX(rest->type.size, sizeof(int)) != MAX(node->type.size, sizeof(int)) ||
                  (node->type.is_unsigned && !rest->type.is_unsigned));
    return text;
}

static void drop_tests(HlRewriter *r, const HlInterior *interior, const HlNode *node)
{
    const HlNode *rest = remains(interior, node);
    if (rest == node) {
        for (uint32_t i = 0; i < node->count; i++)
            drop_tests(r, interior, node->children[i]);
    } else if (node->kind != HL_NODE_IF) {
        hl_rewriter_replace(r, node, simplified(r, node, interior));
    } else if (r->body->is_fortran &&
               (rest->kind == HL_NODE_IF || hl_body_parent(r->body, node)->kind != HL_NODE_BLOCK)) {
        /* An `else if` cannot be taken out of its construct. */
        const HlNode *arm = g_hash_table_lookup(interior->choices, node);
        hl_rewriter_replace(r, hl_child(node, 0),
                            arm == hl_child(node, 1) ? hl_spell_fortran(r, ".true.")
                                                     : hl_spell_fortran(r, ".false."));
        drop_tests(r, interior, arm);
    } else {
        drop_tests(r, interior, rest);
        hl_rewriter_keep_arm(r, node, rest);
    }
}

static const char *all_conditions(const HlRewriter *r, const HlInterior *interior)
{
    g_autoptr(GString) all = g_string_new(NULL);
    HL_EACH_IN (const HlInequality, each, interior->conditions)
        g_string_append_printf(all, "%s%s %s %s",
                               !each_at              ? ""
                               : r->body->is_fortran ? hl_spell_fortran(r, " .and. ")
                                                     : " && ",
                               hl_bound_text(&each->left, 0), each->is_above ? ">=" : "<",
                               hl_bound_text(&each->right, 0));
    return hl_intern(all->str);
}

static void set_if(HlRewriter *r, const char *test, const char *name, const char *value)
{
    hl_rewriter_before(r, r->body->root,
                       r->body->is_fortran
                           ? hl_spell_fortran(r, "if (%s) %s = %s", test, name, value)
                           : hl_intern_printf("if (%s) %s = %s", test, name, value));
}

/* Whether the second of some limits is always beyond the first, which is the loop's own. */
static bool replaces_own(const HlInterior *interior, const GArray *limits)
{
    HlBound gap = g_array_index(limits, HlBound, MIN(1, limits->len - 1));
    const bool wraps =
        interior->header.counter->type.is_unsigned || interior->header.bound->type.is_unsigned;
    return limits->len > 1 && !(wraps && gap.count) &&
           hl_bound_add(&gap, -1, &g_array_index(limits, HlBound, 0)) && !gap.count;
}

/* `offset` makes an end inclusive. */
static void define_end(HlRewriter *r, const HlInterior *interior, const char *name,
                       const GArray *limits, int64_t offset)
{
    const bool is_upper = limits == interior->upper;
    const guint first = replaces_own(interior, limits);
    hl_local_define(r, r->body->root, name, hl_child(hl_child(r->body->root, 0), 0),
                    hl_bound_text(&g_array_index(limits, HlBound, first), offset), false);
    for (guint i = first + 1; i < limits->len; i++) {
        const HlBound *limit = &g_array_index(limits, HlBound, i);
        /* Nothing is added to a limit until it is known to be below the end. */
        const bool may_overflow = is_upper && limit->count && limit->constant + offset > 0;
        set_if(r,
               hl_intern_printf("%s %c %s", name, is_upper ? '>' : '<',
                                hl_bound_text(limit, offset - may_overflow)),
               name, hl_bound_text(limit, offset));
    }
}

static const char *plus(const char *text, int amount)
{
    return amount ? hl_intern_printf("%s %c 1", text, amount > 0 ? '+' : '-') : text;
}

static void split(HlRewriter *r, const HlInterior *interior)
{
    const HlLoopHeader *header = &interior->header;
    const HlSourceLoop *loop = &r->editor.loop->loop;
    const int includes = header->relation[1] == '=';
    const bool has_head = interior->lower->len > 1,
               has_tail = interior->upper->len > 1 || interior->conditions->len;
    r->failed |=
        loop->first_line != loop->line ||
        (includes && (header->counter->type.is_unsigned || header->bound->type.is_unsigned));
    r->subject = header->counter->name;
    const char *from = has_head ? hl_local_name(r, header->counter->name, "_from")
                                : hl_bound_text(&g_array_index(interior->lower, HlBound, 0), 0),
               *to = hl_local_name(r, header->counter->name, "_to"), *head = NULL, *tail = "";
    hl_rewriter_require_dead_counter(r);
    if (has_head && !interior->is_all_work) {
        hl_rewriter_replace(r, header->bound, plus(from, -includes));
        head = hl_loop_copy(r);
    }
    if (has_tail && !interior->is_all_work) {
        hl_rewriter_replace(r, header->start, plus(to, includes));
        tail = hl_loop_copy(r);
    }
    if (has_head) {
        const char *end = hl_bound_text(&g_array_index(interior->upper, HlBound, 0), 0);
        define_end(r, interior, from, interior->lower, 0);
        if (head)
            set_if(r, hl_intern_printf("%s > %s", from, end), from, end);
        hl_rewriter_replace(r, header->start, from);
    }
    if (has_tail) {
        const char *none = plus(from, -includes);
        define_end(r, interior, to, interior->upper, -includes);
        if (*tail)
            set_if(r, hl_intern_printf("%s < %s", to, none), to, none);
        if (interior->conditions->len)
            set_if(r,
                   r->body->is_fortran
                       ? hl_spell_fortran(r, ".not. (%s)", all_conditions(r, interior))
                       : hl_intern_printf("!(%s)", all_conditions(r, interior)),
                   to, none);
        hl_rewriter_replace(r, header->bound, to);
    }
    if (head)
        hl_rewriter_add(r, (HlEdit){r->editor.file, loop->line, 0, 0, head});
    if (*tail)
        hl_rewriter_add(r, (HlEdit){r->editor.file, loop->end_line, HL_AFTER_LOOP, 0, tail});
    drop_tests(r, interior, hl_child(r->body->root, 3));
}

/* A body that is left without branches may vectorize. Any other only does less. */
static double part_saved(const HlEvidence *e, const HlInterior *interior)
{
    const HlLoopTime *time = &e->loop->time;
    const double tests = PER_TEST * (interior->tests->len + interior->conditions->len),
                 own = time->own.weight ? (double)time->self.weight / (double)time->own.weight : 1;
    if (e->loop->compiled.ran == HL_RAN_VECTOR)
        return own * (HL_SOURCE_FACT(e, INDIRECT) || e->machine->form.gathers ? 0.65 : 0.2);
    if (e->scalar && (interior->has_branches || HL_MACHINE_FACT(e, CALL)))
        return own * MIN(tests / e->scalar->loop->size, 0.5);
    /* A walk across the rows stays as slow. */
    return own * (hl_evidence_crosswise_access(e) ? 0.3
                  : HL_SOURCE_FACT(e, REDUCTION)  ? 0.5
                                                  : 0.75);
}

static bool shares_test(const HlInterior *a, const HlInterior *b)
{
    HL_EACH (const HlNode, one, a->tests)
        HL_EACH (const HlNode, other, b->tests)
            if (one->tokens.begin == other->tokens.begin)
                return true;
    return false;
}

/* Splits the loop of `p`, which is the hot one or holds it. */
static bool propose_split(const HlProposal *p, const HlEvidence *hot, const HlInterior *of_hot)
{
    static const HlConditionKind unchanged = {HL_SAFETY_NEEDS_PROMISE,
                                              .words = "only if {0} keeps its first values"};
    g_auto(HlRewriter) r = {0};
    g_autoptr(HlInterior) interior = hl_rewriter_init(&r, p) ? hl_interior_new(r.body) : NULL;
    const int64_t trips = p->e->source_facts ? p->e->source_facts->trips : 0;
    /* The tests take no time beside such a chain. */
    const bool waits = !p->for_trial && hot->loop->measurement.limit == HL_LIMIT_LATENCY &&
                       HL_SOURCE_FACT(hot, RECURRENCE);
    if (!interior || waits || (trips && trips < FEWEST_SPLIT) || !shares_test(interior, of_hot) ||
        interior->lower->len + interior->upper->len == 2 ||
        (!p->blocker && part_saved(hot, interior) < 0.05))
        return false;
    const char *tests = hl_spell_list(&r, interior->tests),
               *counter = interior->header.counter->name;
    r.fix = interior->is_all_work
                ? hl_propose_edit(p, "narrow-bounds", 2,
                                  "give %s the bounds within which the loop does its work, and "
                                  "drop the test of %s",
                                  counter, tests)
                : hl_propose_edit(p, "split-edges", 3,
                                  "only the edges need %s: give the first and last values of %s "
                                  "loops of their own, and leave such tests out for the rest",
                                  tests, counter);
    hl_fix_add_level(r.fix, p);
    HL_EACH (const HlNode, node, interior->invariants) {
        r.failed |= !hl_rewriter_can_edit(node);
        hl_rewriter_require_invariant(&r, node);
    }
    HL_EACH (const HlNode, table, interior->tables)
        HL_REQUIRE(r.fix, unchanged, table->variable->name);
    split(&r, interior);
    r.fix->replaces_loop = p->e != hot;
    if (!p->with)
        hl_proposal_saves(p, part_saved(hot, interior));
    return true;
}

/* A short loop over the neighbours of an element keeps its count if the loop over the elements is
 * split, and that one may then vectorize. */
static bool propose_around(const HlProposal *p, const HlInterior *own)
{
    const HlSourceLoop *outer = p->e->loop->source->parent;
    for (unsigned up = 0; up < MOST_LEVELS && outer; up++, outer = outer->parent) {
        g_autoptr(HlLoop) loop = hl_loop_new_within(p->e->loop, outer, outer->line, outer->column);
        g_auto(HlEvidence) around;
        hl_evidence_init(&around, loop, p->e->analysis);
        HlProposal for_outer = *p;
        for_outer.e = &around;
        if (propose_split(&for_outer, p->e, own))
            return true;
    }
    return false;
}

static void propose(const HlProposal *p)
{
    const HlEvidence *e = p->e;
    const HlLimit limit = e->loop->measurement.limit;
    const uint64_t trips = (e->source_facts ? (uint64_t)e->source_facts->trips : 0)
                               ?: e->loop->measurement.trips.median;
    const bool is_asked = hl_proposal_is_about(p, HL_BLOCKER_EDGE_TEST) ||
                          hl_proposal_is_about(p, HL_BLOCKER_RANGE_TEST);
    const bool is_short = trips && trips <= WIDEST_WINDOW,
               may_gain = e->loop->time.own.samples && !HL_SOURCE_FACT(e, RECURRENCE) &&
                          (!limit || limit == HL_LIMIT_THROUGHPUT || limit == HL_LIMIT_BRANCH ||
                           (limit == HL_LIMIT_LATENCY && is_short));
    const bool mostly_calls = 5 * e->loop->time.self.weight < e->loop->time.own.weight;
    if (!p->for_trial && ((p->blocker && !is_asked) || mostly_calls))
        return;
    if ((!may_gain && !is_asked && !p->for_trial) || hl_evidence_is_outer(e) ||
        hl_proposal_has(p, " split-range split-edges narrow-bounds ") || !hl_evidence_body(e))
        return;
    g_autoptr(HlInterior) own = hl_interior_new(hl_evidence_body(e));
    if (own && !(is_short && propose_around(p, own)) && (!trips || trips >= FEWEST_SPLIT))
        propose_split(p, e, own);
}

const HlFixKind hl_fix_edges = {
    .lifts = HL_CAUSES(CONTROL_FLOW), .propose = propose, .relieves = HL_ANY_LIMIT};
