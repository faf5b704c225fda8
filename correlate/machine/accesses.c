/* The patterns of a loop's loads and stores. */
#include "correlate/machine/dataflow.h"

#include "ccff/base/collections.h"

enum {
    /* Further apart, a load and a store are as likely two rows or two arrays in one object. */
    MAX_DISTANCE = 8,
    MAX_GROUP_BYTES = 1024,
    MAX_GROUP_ACCESSES = 512,
    LOWEST_SYMBOL = 4096, /* smaller constants in an address are offsets */
};

static uint64_t magnitude(int64_t number)
{
    return number < 0 ? -(uint64_t)number : (uint64_t)number;
}

/* Whether the loads, or the stores, that share a base touch every byte of a step. */
static bool is_gapless(const GPtrArray *group, bool is_store, uint64_t step)
{
    if (step > MAX_GROUP_BYTES)
        return false;
    bool is_touched[MAX_GROUP_BYTES] = {0};
    uint64_t touched = 0;
    HL_EACH (const HlMemoryUse, access, group) {
        /* An x87 number of ten bytes is padded to sixteen. */
        uint32_t size = access->is_store != is_store ? 0 : access->size == 10 ? 16 : access->size;
        uint64_t start = (uint64_t)(access->offset % (int64_t)step + (int64_t)step);
        for (uint32_t i = 0; i < size; i++) {
            touched += !is_touched[(start + i) % step];
            is_touched[(start + i) % step] = true;
        }
    }
    return touched == step;
}

/* How many iterations ago the group stored what `load` reads; 0 if it did not. */
static int64_t find_distance(const GPtrArray *group, const HlMemoryUse *load)
{
    int64_t step = load->address->step, nearest = 0;
    if (load->value->op != HL_OP_LOAD || load->value->in[0] != load->address)
        return 0;
    HL_EACH (const HlMemoryUse, store, group) {
        for (int64_t ago = 1; store->is_store && ago <= MAX_DISTANCE; ago++) {
            int64_t then = hl_wrapping_sum(store->offset, -ago, step);
            if (then == load->offset && store->size == load->size && (!nearest || ago < nearest))
                nearest = ago;
        }
    }
    return nearest;
}

/* For a step that is set at run time: whether the next iteration loads what this one stores. */
static bool loads_last_store(HlDataFlow *pass, const HlMemoryUse *load)
{
    HlDatum terms = hl_datum_terms(load->address);
    HlDatum *next = hl_datum_constant(&pass->values, terms.offset);
    for (uint32_t i = 0; i < terms.count; i++) {
        HlDatum *term = terms.in[i];
        if (term->evolution == HL_EVOLUTION_AFFINE && !term->next)
            return false;
        next = hl_datum_add(&pass->values, next, terms.factor[i],
                            term->evolution == HL_EVOLUTION_AFFINE ? term->next : term);
    }
    return load->value->op == HL_OP_LOAD && load->value->in[0] == load->address &&
           g_hash_table_contains(pass->cell_index, next);
}

static void add_moving(HlDataFlow *pass, GArray *facts, HlMachineFact fact,
                       const HlMemoryUse *access, const GPtrArray *group)
{
    int64_t step = access->address->step;
    /* The length of a scalable vector is set at run time too, so such a step tells nothing. */
    if (group->len > MAX_GROUP_ACCESSES || (!step && pass->shapes.counts.scalable))
        return;
    /* What the loop has just stored may stay in registers, which leaves gaps among its loads. */
    bool is_unit = step && (is_gapless(group, true, magnitude(step)) ||
                            (!access->is_store && is_gapless(group, false, magnitude(step))));
    fact.kind = is_unit ? HL_MACHINE_FACT_UNIT_ACCESS : HL_MACHINE_FACT_STRIDED_ACCESS;
    fact.amount = step;
    g_array_append_val(facts, fact);
    if (access->is_store)
        return;
    fact.kind = HL_MACHINE_FACT_MEMORY_RECURRENCE;
    fact.amount = step ? find_distance(group, access) : loads_last_store(pass, access);
    if (fact.amount)
        g_array_append_val(facts, fact);
}

static void add_pattern(HlDataFlow *pass, GArray *facts, HlMachineFact fact,
                        const HlMemoryUse *access, const GPtrArray *group)
{
    HlEvolution evolution = access->address->evolution;
    if (evolution == HL_EVOLUTION_AFFINE) {
        add_moving(pass, facts, fact, access, group);
    } else if (evolution == HL_EVOLUTION_DATA) {
        fact.kind = HL_MACHINE_FACT_INDIRECT_ACCESS;
        g_array_append_val(facts, fact);
    } else if (evolution == HL_EVOLUTION_INVARIANT &&
               !hl_dataflow_is_literal(pass, access->address)) {
        fact.kind = HL_MACHINE_FACT_FIXED_ACCESS;
        g_array_append_val(facts, fact);
    }
}

/* Whether paths part within the loop on anything but an invariant. */
static bool has_choices(const HlDataFlow *pass)
{
    HL_EACH (const HlEvent, branch, pass->branches) {
        HlEvolution evolution = branch->value->evolution;
        if (branch->ways_inside > 1 && evolution != HL_EVOLUTION_INVARIANT &&
            evolution != HL_EVOLUTION_UNKNOWN)
            return true;
    }
    return false;
}

/* Marks the fixed loads that addresses are computed from. */
static void visit_bases(HlDataFlow *pass)
{
    pass->values.visit++;
    HL_EACH (const HlMemoryUse, access, pass->accesses) {
        HlDatum terms = hl_datum_terms(access->address);
        for (uint32_t j = 0; j < terms.count; j++)
            if (terms.in[j]->reload && terms.in[j]->evolution <= HL_EVOLUTION_STEPPED)
                ((HlDatum *)terms.in[j]->reload)->visit = pass->values.visit;
    }
}

/* Whether an access reads the table of the switch that ends its block. */
static bool reads_jump_table(const HlDataFlow *pass, const HlMemoryUse *access)
{
    uint32_t last = hl_code_instruction(pass->code, access->instruction)->block->end - 1;
    if (hl_code_instruction(pass->code, last)->flow != HL_FLOW_TABLE)
        return false;
    HL_EACH (const HlEvent, branch, pass->branches) {
        if (branch->instruction != last)
            continue;
        HlDatum target = hl_datum_terms(branch->value);
        return target.in[0] == access->value || target.in[1] == access->value;
    }
    return false;
}

void hl_find_access_facts(HlDataFlow *pass, GArray *facts)
{
    g_autoptr(GHashTable) groups = hl_multimap_new();
    HL_EACH (HlMemoryUse, access, pass->accesses)
        g_ptr_array_add(hl_multimap_at(groups, access->base), access);
    bool may_skip = has_choices(pass);
    visit_bases(pass);
    HL_EACH (const HlMemoryUse, access, pass->accesses) {
        if (hl_dataflow_is_spill(pass, access->address) || reads_jump_table(pass, access))
            continue;
        HlMachineFact fact = {
            .instruction = access->instruction, .size = access->size, .is_store = access->is_store};
        if (access->offset >= LOWEST_SYMBOL)
            fact.name = hl_binary_data_symbol(pass->code->binary, (uint64_t)access->offset);
        add_pattern(pass, facts, fact, access, g_hash_table_lookup(groups, access->base));
        fact.kind =
            access->is_store ? HL_MACHINE_FACT_CONDITIONAL_STORE : HL_MACHINE_FACT_RELOADED_BASE;
        if (access->is_store
                ? may_skip && !hl_dataflow_cell(pass, pass->end, access->address).on_every_path
                : access->value->visit == pass->values.visit &&
                      access->value->in[0] == access->address)
            g_array_append_val(facts, fact);
    }
}
