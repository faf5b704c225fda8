#include "correlate/advice/prospects.h"

#include "correlate/advice/execution.h"
#include "correlate/advice/gain.h"
#include "correlate/source/patterns/patterns.h"

enum {
    VECTOR_BYTES = 16,
    FEWEST_MASKED = 8,
    MANY_TESTS = 8,
    FEWEST_GATHERED = 32, /* iterations, as vectors that are filled one by one save little; half as
                             many if they also break a chain */
};

static uint32_t widest_access(const HlEvidence *e)
{
    uint32_t widest = 0;
    HL_EACH_IN (const HlMachineFact, fact, e->machine_facts)
        if (fact->kind >= HL_MACHINE_FACT_UNIT_ACCESS &&
            fact->kind <= HL_MACHINE_FACT_INDIRECT_ACCESS)
            widest = MAX(widest, fact->size);
    return widest;
}

HlTally hl_time_between_entries(const HlLoop *loop)
{
    enum {
        FEW_LINES = 4
    };
    const HlLoop *around = loop->parent;
    if (!around || !around->source || !loop->source || around->measurement.stall)
        return (HlTally){0};
    const uint32_t inner =
        around->source == loop->source->parent ? loop->source->end_line - loop->source->line : 0;
    return around->source->end_line - around->source->line - inner <= FEW_LINES ? around->time.self
                                                                                : (HlTally){0};
}

/* Where no count was measured, the time outside its body shows a loop that is over at once. */
static bool is_mostly_entered(const HlEvidence *e)
{
    enum {
        LEAST_SAMPLES = 40
    };
    const uint64_t all = e->loop->time.self.samples;
    if (!e->machine || all < LEAST_SAMPLES || !hl_loop_is_scalar(e->loop))
        return false;
    const uint64_t setup = e->machine->parts[HL_PART_SETUP].samples;
    if (e->machine->has_vector_loop)
        return 4 * (setup + e->machine->parts[HL_PART_REMAINDER].samples) > 3 * all;
    /* A miss in the set-up can outweigh many iterations. */
    return 5 * (setup + hl_time_between_entries(e->loop).samples) > all && !e->machine->has_inner &&
           !e->loop->measurement.stall && (HL_MACHINE_FACT(e, BRANCH) || HL_SOURCE_FACT(e, BRANCH));
}

bool hl_is_too_short_for_vectors(const HlEvidence *e)
{
    const HlMeasurement *m = &e->loop->measurement;
    const uint64_t written =
        m->has_registers && e->source_facts ? (uint64_t)e->source_facts->trips : 0;
    const HlTrips trips = m->trips.median ? m->trips : (HlTrips){written, written, written};
    if (!trips.median)
        return m->has_registers && is_mostly_entered(e);
    if (!e->machine_facts || !hl_loop_is_scalar(e->loop))
        return false;
    const uint32_t widest = widest_access(e);
    /* In a long body, or beside a call or a division, the gather is the lesser part. */
    const bool only_gathers = HL_MACHINE_FACT(e, INDIRECT_ACCESS) && m->issue_cycles > 0 &&
                              m->issue_cycles < 3 && m->limit != HL_LIMIT_CALL &&
                              m->limit != HL_LIMIT_BRANCH;
    if ((HL_MACHINE_FACT(e, BRANCH) || HL_SOURCE_FACT(e, BRANCH)) && trips.high < FEWEST_MASKED &&
        m->limit != HL_LIMIT_BRANCH)
        return true;
    return (widest && trips.high * widest < VECTOR_BYTES) ||
           (only_gathers &&
            trips.median < FEWEST_GATHERED / (m->limit == HL_LIMIT_LATENCY ? 2 : 1));
}

double hl_part_in_gathers(const HlEvidence *e)
{
    enum {
        PER_LANE = 4 /* instructions: to load the index, scale it, load the element and insert it */
    };
    unsigned gathers = 0;
    HL_EACH_MACHINE_FACT (access, e, INDIRECT_ACCESS)
        gathers++;
    return gathers ? MIN((double)(PER_LANE * gathers) / e->scalar->loop->size, 1) : 0;
}

bool hl_gathers_are_minor(const HlEvidence *e)
{
    const HlMeasurement *m = &e->loop->measurement;
    bool can_gather = e->compiler == HL_COMPILER_CLANG ||
                      (e->compiler == HL_COMPILER_GCC && e->options->major >= 12);
    HL_EACH_MACHINE_FACT (access, e, INDIRECT_ACCESS)
        can_gather &= !access->is_store && access->size >= sizeof(float);
    const double part = hl_part_in_gathers(e);
    return can_gather && part && part < 0.25 && m->stall != HL_STALL_SCATTERED &&
           m->limit != HL_LIMIT_MEMORY && !hl_evidence_inner_loop(e) && !HL_MACHINE_FACT(e, CALL);
}

bool hl_is_too_branchy_for_vectors(const HlEvidence *e)
{
    if (!e->loop->measurement.has_registers || !e->scalar ||
        e->scalar->loop->blocks->len < MANY_TESTS)
        return false;
    /* Unrolling copies a test, with its place. */
    g_autoptr(GHashTable) lines = g_hash_table_new(NULL, NULL);
    const HlCode *code = e->machine->code;
    HL_EACH_MACHINE_FACT (branch, e, BRANCH) {
        const uint64_t address = hl_code_instruction(code, branch->instruction)->address;
        g_hash_table_add(lines,
                         GUINT_TO_POINTER(hl_binary_locate(code->binary, address).place.line));
    }
    return g_hash_table_size(lines) >= MANY_TESTS;
}

bool hl_is_barely_bound(const HlMeasurement *m)
{
    return m->stall == HL_STALL_STREAM &&
           m->memory_cycles < 3 * MAX(m->issue_cycles, m->chain_cycles);
}

bool hl_starts_short_walks(const HlEvidence *e)
{
    if (e->loop->measurement.stall != HL_STALL_SCATTERED || HL_MACHINE_FACT(e, CALL) ||
        !HL_MACHINE_FACT(e, COUNTED_EXIT) || HL_SOURCE_FACT(e, INDIRECT))
        return false;
    return !HL_MACHINE_FACT(e, INDIRECT_ACCESS) || hl_evidence_rules_out_scatter(e) ||
           (e->source_facts && e->loop->source->kind == HL_SOURCE_ARRAY);
}

bool hl_vectors_are_futile(const HlEvidence *e)
{
    if (HL_MACHINE_FACT(e, UNOPTIMIZED) ||
        (hl_starts_short_walks(e) && hl_evidence_is_very_cheap(e)))
        return false;
    return hl_is_too_short_for_vectors(e) || hl_is_too_branchy_for_vectors(e) ||
           (hl_vectors_cannot_help(e->loop) && !hl_is_barely_bound(&e->loop->measurement));
}

static bool has_steady_sections(const HlBody *body, const HlNode *node)
{
    bool holds = true;
    for (uint32_t i = 0; i < node->count && holds; i++)
        holds = node->kind == HL_NODE_SECTION
                    ? hl_body_invariance(body, node->children[i]) != HL_VARIANT
                    : has_steady_sections(body, node->children[i]);
    return holds;
}

bool hl_count_is_steady(const HlEvidence *e)
{
    const HlSourceLoop *own = e->loop->source;
    if (!e->source_facts || !e->source_facts->counted || !own->parent)
        return false;
    g_autoptr(HlBody) around =
        hl_body_new(e->source, hl_tree_root(hl_tree_of(e->source, own->parent)),
                    hl_evidence_has_strict_aliasing(e));
    for (guint i = 0; around && i < around->parts->len; i++) {
        const HlNode *node = g_array_index(around->parts, HlOccurrence, i).node;
        HlLoopHeader header;
        if (node->kind != HL_NODE_LOOP || node->loop != own)
            continue;
        return own->kind == HL_SOURCE_ARRAY
                   ? has_steady_sections(around, node)
                   : hl_loop_header(node, &header) && hl_body_invariance(around, header.start) &&
                         hl_body_invariance(around, header.bound);
    }
    return false;
}

const HlLoop *hl_hotter_ordered_sum(const HlEvidence *e)
{
    HL_EACH (const HlLoop, loop, e->analysis->loops) {
        if (loop->measurement.limit != HL_LIMIT_LATENCY ||
            loop->time.own.weight <= e->loop->time.own.weight)
            continue;
        g_auto(HlEvidence) other;
        hl_evidence_init(&other, loop, e->analysis);
        if (HL_MACHINE_FACT(&other, FP_REDUCTION))
            return loop;
    }
    return NULL;
}

bool hl_store_suits_masks(const HlEvidence *e, const HlBlocker *store)
{
    enum {
        WIDEST_ELEMENT = 16, /* bytes */
        NARROWEST_ELEMENT = 4,
    };
    HL_EACH_IN (const HlAccess, access, e->loop->measurement.accesses)
        if (access->writes && access->has_stride && ABS(access->stride) > WIDEST_ELEMENT)
            return false;
    const HlBody *body = hl_evidence_body(e);
    g_autoptr(GPtrArray) stores = body ? hl_conditional_stores(body) : g_ptr_array_new();
    HL_EACH (const HlNode, element, stores)
        if (element->kind == HL_NODE_MEMBER ||
            (element->type.size && element->type.size < NARROWEST_ELEMENT))
            return false;
    return !store->machine_fact || !store->machine_fact->size ||
           store->machine_fact->size >= NARROWEST_ELEMENT;
}

bool hl_waits_for_own_element(const HlEvidence *e)
{
    const HlSourceFact *carried = HL_SOURCE_FACT(e, RECURRENCE);
    const HlBody *body =
        carried && carried->amount == 1 && hl_evidence_inner_loop(e) ? hl_evidence_body(e) : NULL;
    for (guint i = 0; body && i < body->parts->len; i++) {
        const HlNode *load = g_array_index(body->parts, HlOccurrence, i).node;
        if (load->kind == HL_NODE_INDEX && hl_node_is_scalar(load, HL_BASE_FLOAT) &&
            hl_body_is_named(body, load, carried->name))
            return hl_execution_share(e, hl_body_statement(body, load)) > 0.5;
    }
    return false;
}
