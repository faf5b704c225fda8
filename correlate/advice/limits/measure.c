#include "correlate/advice/limits/measure.h"

#include "ccff/base/pattern.h"
#include "correlate/advice/execution.h"
#include "correlate/advice/limits/hot_version.h"
#include "correlate/profile/profile.h"
#include "correlate/source/patterns/body.h"

enum {
    SURE_SAMPLES = 100, /* in a remainder, for none in the vector body to mean something */
    MOST_REMAINDER = 64,
    LEAST_SAMPLES = 12, /* for a limit */
};

const HlLoopFigures *hl_figures_of(const HlEvidence *e, const HlCodeLoop *loop)
{
    const uint64_t header = hl_code_instruction(e->machine->code, loop->header->first)->address;
    return g_hash_table_lookup(e->loop->image->module->figures, &header);
}

/* The main loop is the one that gives the count, though a short count spends more in its remainder.
 */
static const HlVersion *hottest_version(const HlEvidence *e)
{
    const HlVersion *best = NULL;
    HL_EACH_IN (const HlVersion, version, e->machine->versions)
        if (hl_figures_of(e, version->loop) &&
            (!best || version->tally.weight > best->tally.weight))
            best = version;
    return best;
}

static uint64_t remainder_of(const HlHotVersion *hot)
{
    const HlMachine *machine = hot->e->machine;
    const HlTally rest = machine->parts[HL_PART_REMAINDER];
    if (hot->version->part != HL_PART_VECTOR_BODY || !rest.samples)
        return 0;
    HL_EACH_IN (const HlVersion, version, machine->versions) {
        const HlLoopFigures *figures = hl_figures_of(hot->e, version->loop);
        if (version->part == HL_PART_REMAINDER && version->form.kind == HL_FORM_SCALAR && figures &&
            figures->passes.median && figures->passes.median < hot->iterations &&
            version->tally.samples * 2 > rest.samples)
            return figures->passes.median;
    }
    return hot->iterations / 2;
}

/* In a triangular nest, each count occurs equally often. That is a better guide than the samples,
 * which seldom meet a short entry, the less so if its iterations hit the cache more. */
static HlTrips even_spread(const HlLoopFigures *figures)
{
    const uint64_t most = figures->most,
                   fewest = 5 * figures->fewest < 2 * most ? 0 : MIN(figures->fewest, most);
    if (!figures->passes.median || figures->passes.low == figures->passes.high)
        return figures->passes;
    return (HlTrips){(fewest + most + 1) / 2, MAX(fewest + (most - fewest) / 10, 1),
                     most - (most - fewest) / 10};
}

/* A compiler may split a loop's range where a test changes its outcome, into loops that follow each
 * other. */
static bool may_be_piece(const HlHotVersion *hot)
{
    const HlVersion *own = hot->version;
    HL_EACH_IN (const HlVersion, other, hot->e->machine->versions)
        if (other != own && other->part == own->part && other->loop->parent == own->loop->parent &&
            other->tally.samples * 8 > own->tally.samples && own->part == HL_PART_SCALAR_BODY)
            return true;
    return false;
}

/* No entry takes longer than all together. One that would comes from a misread register. */
static bool takes_too_long(const HlHotVersion *hot, uint64_t passes)
{
    enum {
        MOST_PER_NS = 100 /* instructions; several times what a processor does */
    };
    const HlCodeLoop *loop = hot->version->loop;
    uint64_t instructions = 0;
    HL_EACH (const HlBlock, block, loop->blocks)
        if (hl_execution_is_unconditional(loop, block))
            instructions += block->end - block->first;
    return (double)passes * (double)instructions >
           MOST_PER_NS * (double)hot->e->loop->time.total.weight;
}

static bool stores(const HlCode *code, uint32_t index)
{
    HlOperations operations;
    hl_code_operations(code, index, &operations);
    for (const HlOperation *each = operations.list; each < operations.list + operations.count;
         each++)
        if (each->output_count && each->outputs->kind == HL_OPERAND_MEMORY &&
            each->outputs->reg != HL_STACK_POINTER && each->outputs->reg != HL_FRAME_POINTER)
            return true;
    return false;
}

/* The first iterations, where the compiler put them before a scalar loop. Their stores show them.
 */
static uint64_t peeled_iterations(const HlHotVersion *hot)
{
    const HlEvidence *e = hot->e;
    const HlCodeLoop *loop = hot->version->loop;
    if (e->machine->versions->len > 1 || hot->iterations != 1 || !e->loop->source ||
        e->loop->source->kind >= HL_SOURCE_ARRAY)
        return 0;
    uint64_t before = 0, within = 0;
    HL_EACH_IN (const HlStep, step, e->machine->steps) {
        const HlBlock *block = hl_code_instruction(e->machine->code, step->index)->block;
        const bool precedes =
            block->loop == loop->parent && hl_block_dominates(block, loop->header);
        if ((!precedes && block->loop != loop) || !stores(e->machine->code, step->index))
            continue;
        const HlSite site = hl_evidence_site(e, NULL, &(HlMachineFact){.instruction = step->index});
        before += precedes && site.line > e->loop->site.line;
        within += !precedes;
    }
    return within && before % within == 0 ? before / within : 0;
}

/* A remainder's passes are the whole count only if the vector body did not run. */
static HlTrips trips_of(const HlHotVersion *hot)
{
    const HlTrips passes = hot->is_triangular ? even_spread(hot->figures) : hot->figures->passes;
    const uint64_t each = hot->iterations;
    const HlMachine *machine = hot->e->machine;
    /* A loop that is the fall-back may also be what finishes after the vector body. */
    const bool may_be_rest =
        hot->version->part == HL_PART_REMAINDER ||
        (hot->version->part == HL_PART_FALLBACK && passes.median * each < MOST_REMAINDER);
    const bool is_rest = may_be_rest && (machine->parts[HL_PART_VECTOR_BODY].samples ||
                                         hot->version->tally.samples < SURE_SAMPLES);
    /* Where paths through the body have back edges of their own, each sees a part of the count. */
    const bool is_path = hl_machine_outermost_version(machine, hot->version) != hot->version &&
                         !(hot->e->loop->source && hot->e->loop->source->kind == HL_SOURCE_ARRAY);
    /* The steps of a nest in one macro do not show which of its loops a pass is of. */
    const HlBody *body = hot->e->loop->source && hot->e->loop->source->kind == HL_SOURCE_MACRO
                             ? hl_evidence_body(hot->e)
                             : NULL;
    const bool is_nest = body && hl_node_has_kind(hl_child(body->root, 3), HL_NODE_LOOP, NULL);
    if (!passes.median || !each || is_nest || is_rest || is_path || may_be_piece(hot) ||
        takes_too_long(hot, passes.high))
        return (HlTrips){0};
    const uint64_t rest = remainder_of(hot), peeled = peeled_iterations(hot);
    return (HlTrips){passes.median * each + rest + peeled, passes.low * each + peeled,
                     passes.high * each + MAX(each - 1, rest) + peeled};
}

/* A call in the nest may allocate anew. */
static bool runs_once(const HlHotVersion *hot)
{
    const HlCodeLoop *nest = hot->version->loop;
    while (nest->parent)
        nest = nest->parent;
    HL_EACH (const HlBlock, block, nest->blocks)
        for (uint32_t i = block->first; i < block->end; i++)
            if (hl_is_call(hl_code_instruction(hot->pass->code, i)) &&
                !hl_loop_replacement(hl_code_instruction(hot->pass->code, i)))
                return false;
    const HlLoopFigures *figures = hl_figures_of(hot->e, nest);
    return figures && figures->passes.median && !figures->recurs;
}

bool hl_faults_explain_system_time(const HlProfile *profile)
{
    enum {
        MOST_NS_PER_BYTE = 5 /* for a fault, even where a hypervisor has to map the page too */
    };
    return profile->system_time / MOST_NS_PER_BYTE < profile->faulted_bytes;
}

/* The faults mapped hardly more than the run held at once. */
static bool maps_memory_once(const HlProfile *profile)
{
    const double faulted = (double)profile->faulted_bytes, peak = (double)profile->peak_bytes;
    return faulted > 0.5 * peak && faulted < 1.3 * peak && hl_faults_explain_system_time(profile);
}

bool hl_may_make_system_calls(const HlLoop *loop)
{
    static HlPattern transfers = {
        .source = "(?i)read|write|stream|print|scan|flush|put|get|open|close|seek|sync|yield|time"};
    HL_EACH_IN (const HlLoopCallee, callee, loop->time.callees)
        if (hl_match_string(&transfers, callee->name, NULL))
            return true;
    return false;
}

static void judge_by_time_outside(const HlLoop *loop, HlMeasurement *m)
{
    const HlLoopTime *time = &loop->time;
    const uint64_t all = hl_loop_cost(loop).weight, in_calls = time->own.weight - time->self.weight;
    if (2 * time->self.weight >= all)
        return;
    m->limit = time->kernel.weight > in_calls ? HL_LIMIT_KERNEL : HL_LIMIT_CALL;
    m->waiting = (double)MAX(time->kernel.weight, in_calls) / (double)all;
}

HlMeasurement hl_measure(const HlLoop *loop, const HlAnalysis *analysis)
{
    HlMeasurement m = hl_measurement_new();
    if (!analysis->profile || !analysis->profile->has_registers || !loop->time.total.samples)
        return m;
    m.has_registers = true;
    m.caches = analysis->profile->caches;
    const bool is_sampled = hl_loop_cost(loop).samples >= LEAST_SAMPLES;
    if (is_sampled)
        judge_by_time_outside(loop, &m);
    if (m.limit == HL_LIMIT_KERNEL && maps_memory_once(analysis->profile) &&
        !hl_may_make_system_calls(loop))
        m.stall = HL_STALL_FIRST_TOUCH;
    if (!loop->compiled.machine || !loop->image->module || !loop->image->module->figures)
        return m;
    g_auto(HlEvidence) e;
    hl_evidence_init(&e, loop, analysis);
    const HlVersion *version = hottest_version(&e);
    if (!version)
        return m;
    g_autoptr(HlDataFlow) pass = hl_dataflow_of_loop(e.machine->code, version->loop);
    g_autoptr(GArray) accesses = g_array_new(false, false, sizeof(HlMachineAccess));
    HlHotVersion hot = {&e,   version,  hl_figures_of(&e, version->loop),
                        pass, accesses, .iterations = 0};
    if (!pass->end)
        return m;
    hl_measure_accesses(&hot, &m);
    m.trips = trips_of(&hot);
    /* An iteration that was peeled without a store does not show in the code. */
    const uint64_t written =
        e.source_facts && e.source_facts->counted && !HL_SOURCE_FACT(&e, EARLY_EXIT)
            ? (uint64_t)MAX(e.source_facts->trips, 0)
            : 0;
    if (m.trips.median && m.trips.median + 1 == written)
        m.trips = (HlTrips){written, written, written};
    /* One of the two was misread. */
    if (written && m.trips.median > written + written / 2)
        m.trips = (HlTrips){0};
    if (m.limit == HL_LIMIT_KERNEL && runs_once(&hot))
        m.stall = HL_STALL_FIRST_TOUCH;
    if (is_sampled && !m.limit)
        hl_judge_limit(&hot, &m);
    return m;
}
