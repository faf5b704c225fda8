/* LLVM vectorizes a minimum or maximum of reals only under flags that break NaNs and infinities in
 * the whole file. Eight partial results keep those, and the compiler packs them. */
#include "correlate/rewrite/rewriter.h"

enum {
    LANES = 8,
    FEWEST_TRIPS = 4 * LANES,
    MOST_TOKENS = 80, /* of a body, whose copy takes one line */
};

typedef struct {
    GPtrArray *extrema; /* HlVariable */
    GPtrArray *arrays;  /* the name of each one's partial results */
    const char *lane;
} Lanes;

/* m = x < m ? x : m, or the same as an `if`, also by way of std::min. A NaN never wins there. */
static bool skips_nans(const HlBody *body, const HlNode *update)
{
    const HlNode *extremum = hl_child(update, 0), *value = hl_child(update, 1),
                 *branch = hl_body_parent(body, update);
    if (hl_word_among(hl_node_callee(value), " min max "))
        return value->count == 3 && hl_node_equal(hl_child(value, 1), extremum);
    if (value->kind == HL_NODE_CHOICE)
        return hl_node_is_relation(hl_child(value, 0)) &&
               hl_node_equal(hl_child(value, 2), extremum);
    branch = branch->kind == HL_NODE_BLOCK ? hl_body_parent(body, branch) : branch;
    return branch->kind == HL_NODE_IF && hl_node_is_relation(hl_child(branch, 0)) &&
           hl_node_holds(hl_child(branch, 1), update);
}

/* Its operator, if the store is to a local minimum or maximum of reals; else none. */
static HlOperator extremum_of(const HlRewriter *r, const HlNode *store)
{
    HL_EACH_SOURCE_FACT (reduction, r->p->e, REDUCTION)
        if (store->variable && store->variable->type_name && !reduction->in_memory &&
            hl_node_is_scalar(store, HL_BASE_FLOAT) && hl_operator_compares(reduction->operation) &&
            hl_body_is_named(r->body, store, reduction->name) &&
            hl_body_definition(r->body, store->variable))
            return reduction->operation;
    return HL_OPERATOR_NONE;
}

static const char *in_lane(HlRewriter *r, const HlNode *node, const void *data)
{
    const Lanes *lanes = data;
    guint at;
    if (node->variable && node->variable == r->body->header.counter)
        return hl_spell_sum_at(r, node,
                               hl_intern_printf("%s + %s", node->variable->name, lanes->lane));
    return node->variable && g_ptr_array_find(lanes->extrema, node->variable, &at)
               ? hl_intern_printf("%s[%s]", (const char *)lanes->arrays->pdata[at], lanes->lane)
               : NULL;
}

/* The loop as it was takes the last iterations, some of which then count twice, to no harm. */
static void write_lanes(HlRewriter *r, const GPtrArray *stores)
{
    const HlLoopHeader *header = &r->body->header;
    const HlNode *root = r->body->root;
    g_autoptr(GPtrArray) extrema = g_ptr_array_new(), arrays = g_ptr_array_new();
    const Lanes lanes = {extrema, arrays, hl_local_name(r, "lane", "")};
    const char *step = hl_rewriter_indent_step(r), *counter = header->counter->name,
               *each = hl_intern_printf("for (int %s = 0; %s < %d; %s++)", lanes.lane, lanes.lane,
                                        LANES, lanes.lane);
    HL_EACH (const HlNode, store, stores) {
        const char *name = store->variable->name, *array = hl_local_name(r, name, "_lanes");
        g_autoptr(GString) values = g_string_new(name);
        for (int i = 1; i < LANES; i++)
            g_string_append_printf(values, ", %s", name);
        g_ptr_array_add(extrema, (void *)store->variable);
        g_ptr_array_add(arrays, (void *)array);
        hl_rewriter_before(r, root,
                           hl_intern_printf("%s %s[%d] = {%s};", store->variable->type_name, array,
                                            LANES, values->str));
    }
    const HlTokenRange body = r->editor.loop->body;
    const char *copy = hl_spell_with(r, hl_child(root, 3), in_lane, &lanes);
    hl_rewriter_before(r, root,
                       hl_intern_printf("for (%s; %s + %d %s %s; %s += %d) {",
                                        hl_body_spell(r->body, r->editor.loop->init), counter,
                                        LANES - 1, header->relation,
                                        hl_spell_plus(r, header->bound, 0), counter, LANES));
    hl_rewriter_before(r, root,
                       hl_intern_printf("%s%s %s%s", step, each, copy,
                                        hl_child(root, 3)->tokens.end < body.end ? ";" : ""));
    hl_rewriter_before(r, root, "}");
    HL_EACH (const HlNode, store, stores) {
        const char *name = store->variable->name,
                   *part = hl_intern_printf("%s[%s]", (const char *)arrays->pdata[store_at],
                                            lanes.lane);
        hl_rewriter_before(r, root,
                           hl_intern_printf("%s %s = %s %c %s ? %s : %s", each, name, part,
                                            extremum_of(r, store) == HL_OPERATOR_MAX ? '>' : '<',
                                            name, part, name));
    }
    const int64_t included = header->relation[1] == '=';
    hl_rewriter_replace(r, header->start,
                        hl_intern_printf("%s > %s ? %s : %s",
                                         hl_spell_plus(r, header->bound, included),
                                         hl_spell_plus(r, header->start, LANES - 1),
                                         hl_spell_plus(r, header->bound, included - (LANES - 1)),
                                         hl_spell_plus(r, header->start, 0)));
}

static void propose(const HlProposal *p)
{
    static const HlConditionKind any_zero = {HL_SAFETY_CHANGES_ROUNDING, .rounds = true,
                                             .words = "may give -0 for 0, or the reverse"};
    const HlEvidence *e = p->e;
    const uint64_t trips = e->loop->measurement.trips.median;
    g_auto(HlRewriter) r = {0};
    if (p->blocker->kind != HL_BLOCKER_EXTREMUM || e->compiler != HL_COMPILER_CLANG || p->with ||
        trips < FEWEST_TRIPS || hl_proposal_has(p, " partial-extrema ") || !hl_rewriter_init(&r, p))
        return;
    const HlLoopHeader *header = &r.body->header;
    if (!header->counter || header->step != 1 || *header->relation != '<' ||
        header->counter->type.rank || !e->source_facts->independent || e->source_facts->stores ||
        r.body->has_jumps || r.body->has_effects || e->loop->source->has_inner ||
        !hl_node_is_pure(header->start, false))
        return;
    g_autoptr(GPtrArray) stores = g_ptr_array_new();
    bool keeps_nans = true;
    HL_EACH (const HlNode, store, r.body->stores) {
        if (store->variable == header->counter ||
            (store->variable && store->variable->storage == HL_STORAGE_INNER))
            continue;
        if (!extremum_of(&r, store))
            return;
        g_ptr_array_add(stores, (void *)store);
        keeps_nans &= skips_nans(r.body, hl_body_parent(r.body, store));
    }
    if (!stores->len)
        return;
    r.fix = hl_propose_edit(p, "partial-extrema", 2,
                            "keep %d partial results for %s in a small array, each for every %dth "
                            "element, and combine them after the loop",
                            LANES, hl_spell_list(&r, stores), LANES);
    hl_fix_require(r.fix, (HlCondition){.kind = keeps_nans ? &any_zero : &hl_needs_no_nans});
    r.fix->rounds = r.fix->gains_alone = r.fix->replaces_loop = true;
    r.failed |= r.editor.loop->body.end - r.editor.loop->body.begin > MOST_TOKENS ||
                r.editor.loop->is_header_macro ||
                r.editor.loop->loop.first_line != r.editor.loop->loop.line;
    write_lanes(&r, stores);
}

const HlFixKind hl_fix_partial_extrema = {.lifts = HL_CAUSES(FP_REDUCTION), .propose = propose};
