#include "correlate/advice/call_time.h"

#include "ccff/base/demangle.h"
#include "correlate/advice/callees.h"
#include "correlate/advice/target.h"
#include "correlate/model/callee.h"
#include "correlate/source/patterns/patterns.h"

enum {
    LEAST_SAMPLES = 5,
};

HlCallTime hl_call_time(const HlEvidence *e, const HlBlocker *call)
{
    const HlLoopTime *time = &e->loop->time;
    const HlLoopCallee *most = NULL;
    HlTally all = {0};
    HL_EACH_IN (const HlLoopCallee, callee, time->callees)
        if (call->machine_fact ? callee->symbol == call->machine_fact->name
                               : call->name && hl_demangle(callee->symbol) == call->name) {
            most = most ?: callee;
            hl_tally_add(&all, callee->tally);
        }
    if (!most || all.samples < LEAST_SAMPLES)
        return (HlCallTime){0};
    return (HlCallTime){(double)all.weight / (double)MAX(time->own.weight, 1),
                        2 * most->tally.weight > all.weight ? most : NULL};
}

/* A function that ends in a call leaves no frame, so its line lacks that time. */
static double share_in_callee(const HlEvidence *e, const char *symbols, const GPtrArray *nodes)
{
    const double in_lines = hl_callee_share_at(e, nodes), all = hl_share_in_routines(e, symbols);
    HL_EACH (const HlNode, node, nodes)
        if (in_lines && hl_node_is_return(hl_body_parent(hl_evidence_body(e), node)))
            return all;
    return MIN(in_lines, all);
}

double hl_call_share_at(const HlEvidence *e, const char *symbols, const GPtrArray *nodes)
{
    if (hl_evidence_is_callee(e))
        return share_in_callee(e, symbols, nodes);
    uint64_t weight = 0;
    for (guint i = 0; e->machine && nodes->len && i < e->machine->steps->len; i++) {
        const HlStep *step = &g_array_index(e->machine->steps, HlStep, i);
        if (!hl_word_among(hl_code_instruction(e->machine->code, step->index)->callee, symbols))
            continue;
        const HlSite site = hl_evidence_site(e, NULL, &(HlMachineFact){.instruction = step->index});
        bool is_there = false;
        HL_EACH (const HlNode, node, nodes)
            is_there |= hl_body_spans_line(hl_evidence_body(e),
                                           hl_body_statement(hl_evidence_body(e), node), site.line);
        weight += is_there ? step->tally.weight : 0;
    }
    return (double)weight / (double)MAX(e->loop->time.own.weight, 1);
}

double hl_share_in_routines(const HlEvidence *e, const char *routines)
{
    uint64_t weight = 0;
    HL_EACH_IN (const HlLoopCallee, callee, e->loop->time.callees)
        weight +=
            hl_word_among(callee->routine ?: callee->name, routines) ? callee->tally.weight : 0;
    return (double)weight / (double)MAX(e->loop->time.own.weight, 1);
}

double hl_math_share(const HlEvidence *e, GString *names)
{
    const HlLoopTime *time = &e->loop->time;
    g_autoptr(GPtrArray) named = g_ptr_array_new();
    uint64_t weight = 0;
    HL_EACH_IN (const HlLoopCallee, callee, time->callees) {
        if (!(hl_callee(callee->name).is_math || hl_callee(callee->routine).is_math ||
              g_str_equal(callee->name, "**")))
            continue;
        weight += callee->tally.weight;
        if (named->len && (10 * callee->tally.weight < time->own.weight ||
                           g_ptr_array_find(named, callee->name, NULL)))
            continue;
        hl_list_append(names, callee->name);
        g_ptr_array_add(named, (void *)callee->name);
    }
    return (double)weight / (double)MAX(time->own.weight, 1);
}

const char *hl_call_time_routine(HlCallTime time)
{
    return time.most && time.most->through ? time.most->name : NULL;
}

static bool needs_own_results(const HlEvidence *e, const HlBlocker *call)
{
    const HlBody *body = hl_evidence_body(e);
    bool is_found = false;
    for (guint i = 0; body && i < body->parts->len; i++) {
        const HlNode *node = g_array_index(body->parts, HlOccurrence, i).node;
        if (!*hl_node_callee(node) ||
            !g_str_equal(hl_math_stem(hl_node_callee(node)),
                         hl_math_stem(call->machine_fact ? call->machine_fact->name : call->name)))
            continue;
        if (hl_feeds_itself(body, node))
            return true;
        is_found = true;
    }
    return !is_found;
}

bool hl_call_is_sequential(const HlEvidence *e, const GArray *blockers, const HlBlocker *call)
{
    const HlCauses chains = needs_own_results(e, call) ? HL_CAUSES(RECURRENCE) : 0;
    HL_EACH_IN (const HlBlocker, blocker, blockers)
        if (blocker->weight == HL_WEIGHT_INHERENT && blocker->execution != HL_NEVER_EXECUTED &&
            HL_CAUSE_BIT(blocker->cause) &
                (chains | HL_CAUSES(EARLY_EXIT) | HL_CAUSES(UNKNOWN_TRIP_COUNT) |
                 HL_CAUSES(POINTER_CHASE)))
            return true;
    return false;
}
