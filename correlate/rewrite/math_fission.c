/* Giving each statement that calls a math function a loop of its own, where the rest of the body
 * keeps the compiler from calling a vector version. */
#include "correlate/advice/call_time.h"
#include "correlate/advice/flag_risks.h"
#include "correlate/advice/target.h"
#include "correlate/model/callee.h"
#include "correlate/rewrite/nest/nest_editor.h"
#include "correlate/rewrite/nest/statement_graph.h"
#include "correlate/source/patterns/body.h"

#define LEAST_SHARE 0.25 /* of the loop's time */

enum {
    FEWEST_TRIPS = 16,
    STRIP = 256, /* iterations whose scalars are kept from one loop to the next */
};

typedef struct {
    uint64_t statements; /* a bit for each child of the loop */
    double share;
    bool needs_flags;
    GPtrArray *names;
} Calls;

/* sincos stands for the two calls that the source has. */
static const char *vector_symbol(const HlEvidence *e, const HlBlocker *call)
{
    const char *name = call->machine_fact ? call->machine_fact->name : NULL;
    if (!name || call->kind == HL_BLOCKER_INVARIANT_CALL)
        return NULL;
    name = g_str_equal(hl_math_stem(name), "sincos") ? "sin" : name;
    return hl_callee_kind(name) == HL_CALLEE_VECTOR_MATH && hl_has_vector_function(e, name) ? name
                                                                                            : NULL;
}

static bool calls(const HlEvidence *e, const HlNode *node, const char *symbol)
{
    const char *stem = hl_math_stem(symbol), *name = hl_node_callee(node);
    const bool is_fortran = e->language == HL_LANGUAGE_FORTRAN;
    name = *name ? hl_math_stem(name + (is_fortran && *name == 'd'))
           : hl_node_says(node, "**") && hl_child(node, 1)->type.base == HL_BASE_FLOAT ? "pow"
                                                                                       : "";
    bool found = g_str_equal(name, stem) || (g_str_equal(stem, "sin") && g_str_equal(name, "cos"));
    for (uint32_t i = 0; i < node->count && !found; i++)
        found = calls(e, node->children[i], symbol);
    return found;
}

static void find_calls(const HlProposal *p, const HlStatementGraph *graph, Calls *found)
{
    HL_EACH_IN (const HlBlocker, call, p->blockers) {
        const char *symbol = vector_symbol(p->e, call);
        uint64_t statements = 0;
        HL_EACH (const HlSchedule, child, graph->loop->children) {
            const HlNode *node = child->part->node;
            if (symbol && node && node->kind == HL_NODE_ASSIGN && calls(p->e, node, symbol) &&
                !(graph->recurrent >> child_at & 1) &&
                !hl_node_has_kind(node, HL_NODE_CHOICE, NULL))
                statements |= (uint64_t)1 << child_at;
        }
        if (!statements)
            continue;
        found->statements |= statements;
        found->share += hl_call_time(p->e, call).share;
        found->needs_flags |= !hl_evidence_declares_vector_math(p->e, symbol);
        g_ptr_array_add(found->names, (void *)(call->others[0] ?: call->name));
    }
}

static bool vectorizes_whole(const HlProposal *p)
{
    HL_EACH (const HlFix, fix, p->fixes)
        if (!fix->is_manual && !fix->stays_scalar && !hl_fix_has_part(fix, "split-edges") &&
            (hl_fix_has_part(fix, "vector-math") || hl_fix_has_part(fix, "vector-call")))
            return true;
    return false;
}

static void add_flags(const HlProposal *p, HlFix *fix, bool needs_flags)
{
    const HlEvidence *e = p->e;
    const char *level = hl_evidence_is_very_cheap(e) ? e->compiler_flags->optimize : "",
               *math =
                   needs_flags && !(e->compiler == HL_COMPILER_GCC && hl_evidence_has_fast_math(e))
                       ? hl_vector_math_flags(e)
                       : "";
    if (!*math)
        HL_REQUIRE(fix, hl_uses_vector_math, NULL);
    if (!*level && !*math)
        return;
    const char *flags = hl_intern_printf("%s%s%s", level, *level && *math ? " " : "", math);
    fix->words = hl_intern_printf("%s; and add %s", fix->words, flags);
    if (hl_fix_add_flags(fix, e, flags))
        hl_proposal_withdraw(p);
}

static void propose(const HlProposal *p)
{
    const HlEvidence *e = p->e;
    const HlTrips trips = e->loop->measurement.trips;
    g_auto(HlNestEditor) editor = {0};
    HlStatementGraph graph;
    if (!e->loop->time.callees->len || !hl_loop_is_scalar(e->loop) || !hl_vector_math_flags(e) ||
        (trips.median && trips.median < FEWEST_TRIPS) || (!p->for_trial && vectorizes_whole(p)) ||
        !hl_nest_editor_init(&editor, p, 0))
        return;
    HlLoopNest *nest = editor.nest;
    HlSchedule *schedule = hl_schedule_new(nest);
    if (editor.loop->skips || !hl_statement_graph(nest, schedule, &graph))
        return;
    hl_statement_graph_sort(nest, &graph);
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    Calls found = {.names = names};
    find_calls(p, &graph, &found);
    if (found.share < LEAST_SHARE)
        return;
    for (guint at = MIN(graph.loop->children->len, HL_MAX_STATEMENTS); at-- > 1;)
        if (found.statements >> (at - 1) & 3)
            hl_schedule_split(nest, graph.loop, at);
    if (hl_schedule_needs_expansion(nest, schedule) &&
        !hl_schedule_tile(nest, graph.loop, STRIP, graph.loop, schedule->children->len))
        return;
    const guint before = p->fixes->len;
    HlFix *fix = hl_propose_schedule(
        &editor, schedule, false, "math-fission", 3,
        hl_intern_printf("give each statement with %s a loop of its own, which can call a vector "
                         "version",
                         hl_list_some(names->pdata, names->len, 3)));
    if (!fix)
        return;
    fix->gains_alone = fix->replaces_loop = true;
    add_flags(p, fix, found.needs_flags);
    if (p->fixes->len > before)
        hl_proposal_saves(p, HL_VECTOR_MATH_SAVES * MIN(found.share, 1));
}

const HlFixKind hl_fix_math_fission = {.propose = propose, .relieves = HL_ANY_LIMIT};
