#include "correlate/rewrite/nest/statement_graph.h"

#include "correlate/source/dependence/dependences.h"

/* A vector load that straddles two recent stores waits until both have reached the cache. */
#define STORES_IN_FLIGHT 16

static uint64_t bit(guint at)
{
    return UINT64_C(1) << at;
}

static guint position_of(const HlSchedule *loop, const HlNestAccess *access)
{
    HL_EACH (const HlSchedule, child, loop->children)
        if (child->load == access)
            return child_at;
    return hl_schedule_position(hl_schedule_find(loop, access->part));
}

static void add_scopes(const HlLoopNest *nest, HlStatementGraph *graph)
{
    HL_EACH (const HlSchedule, first, graph->loop->children)
        HL_EACH (const HlSchedule, second, graph->loop->children) {
            bool needs = first->load && first->part == second->part && !second->load;
            HL_EACH (const char, name, first->part->declared)
                needs |= first_at < second_at && hl_nest_mentions(nest, second->part->tokens, name);
            graph->reaches[first_at] |= needs ? bit(second_at) : 0;
        }
}

static void note_load(const HlLoopNest *nest, HlStatementGraph *graph,
                      const HlDependence *dependence)
{
    const guint from = position_of(graph->loop, dependence->source),
                to = position_of(graph->loop, dependence->sink);
    const HlPolynomial slack = hl_polynomial_add(hl_polynomial_number(STORES_IN_FLIGHT), -1,
                                                 hl_dependence_distance(nest->root));
    if (graph->reaches[to] & bit(from)) {
        graph->waiting = graph->waiting ?: dependence->sink;
    } else if (from < to && !(graph->recurrent & bit(to)) &&
               hl_system_allows(dependence->instances, slack)) {
        graph->stalled |= bit(to);
        graph->stalling = graph->stalling ?: dependence->sink;
    }
}

bool hl_statement_graph(HlLoopNest *nest, HlSchedule *schedule, HlStatementGraph *graph)
{
    *graph = (HlStatementGraph){.loop = schedule->children->pdata[0]};
    const guint count = graph->loop->children->len;
    if (count < 2 || count > HL_MAX_STATEMENTS || !hl_nest_dependences(nest))
        return false;
    add_scopes(nest, graph);
    HL_EACH (const HlDependence, dependence, nest->dependences) {
        const guint from = position_of(graph->loop, dependence->source),
                    to = position_of(graph->loop, dependence->sink);
        const HlNestAccess *sink = dependence->sink;
        /* A statement loads before it stores, in vector code too, and integers may be regrouped. */
        if (from != to ||
            (dependence->level != HL_NOT_CARRIED && hl_dependence_is_flow(dependence) &&
             !(sink->reduces && sink->type.base == HL_BASE_INTEGER)))
            graph->reaches[from] |= bit(to);
        if (from > to && !graph->backward)
            graph->backward = sink->writes ? dependence->source : sink;
    }
    for (guint via = 0; via < count; via++)
        for (guint from = 0; from < count; from++)
            if (graph->reaches[from] & bit(via))
                graph->reaches[from] |= graph->reaches[via];
    for (guint at = 0; at < count; at++)
        graph->recurrent |= graph->reaches[at] & bit(at);
    HL_EACH (const HlDependence, dependence, nest->dependences)
        if (dependence->level != HL_NOT_CARRIED && hl_dependence_is_flow(dependence))
            note_load(nest, graph, dependence);
    return true;
}

static uint64_t cycle_of(const HlStatementGraph *graph, guint at)
{
    uint64_t cycle = bit(at);
    for (guint other = 0; other < graph->loop->children->len; other++)
        if ((graph->reaches[at] & bit(other)) && (graph->reaches[other] & bit(at)))
            cycle |= bit(other);
    return cycle;
}

static bool is_ready(const HlStatementGraph *graph, guint at, uint64_t done)
{
    done |= cycle_of(graph, at);
    for (guint other = 0; other < graph->loop->children->len; other++)
        if (!(done & bit(other)) && (graph->reaches[other] & bit(at)))
            return false;
    return true;
}

void hl_statement_graph_sort(HlLoopNest *nest, HlStatementGraph *graph)
{
    GPtrArray *children = graph->loop->children;
    void *sorted[HL_MAX_STATEMENTS];
    uint64_t done = 0, recurrent = 0;
    for (guint count = 0; count < children->len;) {
        /* Another of the last one's sort comes first, so that fission makes few loops. */
        const bool last_recurs = count && (recurrent & bit(count - 1));
        guint next = children->len;
        for (guint at = 0; at < children->len; at++) {
            if ((done & bit(at)) || !is_ready(graph, at, done))
                continue;
            const bool is_alike = !count || last_recurs == ((graph->recurrent & bit(at)) != 0);
            next = next == children->len || is_alike ? at : next;
            if (is_alike)
                break;
        }
        const uint64_t cycle = cycle_of(graph, next);
        for (guint at = 0; at < children->len; at++)
            if (cycle & bit(at)) {
                recurrent |= graph->recurrent & bit(at) ? bit(count) : 0;
                sorted[count++] = children->pdata[at];
            }
        done |= cycle;
    }
    memcpy(children->pdata, sorted, children->len * sizeof *sorted);
    hl_statement_graph(nest, graph->loop->parent, graph);
}
