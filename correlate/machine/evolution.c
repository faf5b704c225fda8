/* Which values are carried, what depends on them, and how each value evolves. */
#include "correlate/machine/dataflow.h"

/* How many times a value may be handed on, as in a = b, b = c, and still be understood. */
enum {
    ROUNDS = 5
};

/* Marks loads that read a part of what is stored at another address nearby. */
static void find_overlaps(HlDataFlow *pass)
{
    HL_EACH (const HlMemoryUse, access, pass->accesses) {
        for (uint32_t by = 4; by < MIN(access->size, 64); by += 4) {
            HlDatum *inside = hl_datum_offset(&pass->values, access->address, by);
            if (access->is_store)
                hl_dataflow_initial(pass, inside)->is_overlapped = true;
            else if (g_hash_table_contains(pass->cell_index, inside))
                hl_dataflow_initial(pass, access->address)->is_overlapped = true;
        }
    }
}

static bool has_fixed_inputs(const HlDatum *value)
{
    for (uint32_t i = 0; i < value->count; i++)
        if (value->in[i]->evolution != HL_EVOLUTION_INVARIANT)
            return false;
    return true;
}

static void carry(HlDataFlow *pass, HlDatum *value, HlDatum *next)
{
    if (!next || next == value)
        return;
    value->next = next;
    value->evolution = HL_EVOLUTION_UNKNOWN;
    if (pass->carried->len < HL_MAX_CARRIED) {
        value->bit = (HlCarriedSet)1 << pass->carried->len;
        g_ptr_array_add(pass->carried, value);
    }
}

static void inherit_needs(HlDatum *value)
{
    value->needs = value->flows = value->bit;
    for (uint32_t i = 0; i < value->count && !value->next; i++) {
        value->needs |= value->in[i]->needs;
        if (value->op != HL_OP_COMPARE && !(value->op == HL_OP_SELECT && i == 2))
            value->flows |= value->in[i]->flows;
    }
}

static void find_reach(HlDataFlow *pass)
{
    HL_EACH (const HlDatum, value, pass->carried)
        pass->reach[value_at] = value->next->needs;
    HL_EACH (const HlDatum, through, pass->carried)
        for (guint i = 0; i < pass->carried->len; i++)
            if (pass->reach[i] & through->bit)
                pass->reach[i] |= pass->reach[through_at];
}

HlCarriedSet hl_dataflow_cycle(const HlDataFlow *pass, guint index)
{
    HlCarriedSet cycle = 0;
    HL_EACH (const HlDatum, other, pass->carried)
        if (pass->reach[index] & other->bit && pass->reach[other_at] >> index & 1)
            cycle |= other->bit;
    return cycle;
}

static void evolve_load(const HlDataFlow *pass, HlDatum *load)
{
    HlDatum *address = load->in[0];
    if (address->evolution != HL_EVOLUTION_INVARIANT) {
        load->evolution = MAX(address->evolution, HL_EVOLUTION_DATA);
        load->reload = NULL;
    } else if (load->is_overlapped) {
        load->evolution = HL_EVOLUTION_UNKNOWN;
    } else if (!hl_dataflow_is_spill(pass, address) && !hl_dataflow_is_literal(pass, address)) {
        load->reload = load;
    }
}

static void evolve_sum(HlDatum *sum)
{
    for (uint32_t i = 0; i < sum->count; i++) {
        const HlDatum *term = sum->in[i];
        if (term->evolution != HL_EVOLUTION_AFFINE)
            continue;
        if (!term->step) {
            sum->step = 0;
            return;
        }
        sum->step =
            hl_wrapping_sum(sum->step, sum->op == HL_OP_ADD ? 1 : sum->factor[i], term->step);
    }
    if (!sum->step)
        sum->evolution = HL_EVOLUTION_IRREGULAR;
}

/* Whether an operation on counters and invariants is itself a counter; sets its step. */
static bool stays_affine(HlDatum *value)
{
    HlDatum *const *in = value->in;
    switch (value->op) {
    case HL_OP_LINEAR:
    case HL_OP_ADD:
        evolve_sum(value);
        return true;
    case HL_OP_MUL:
        return in[0]->evolution == HL_EVOLUTION_INVARIANT ||
               in[1]->evolution == HL_EVOLUTION_INVARIANT;
    case HL_OP_SELECT:
        value->step = in[0]->step;
        return in[2]->evolution == HL_EVOLUTION_INVARIANT && in[0]->evolution == in[1]->evolution &&
               in[0]->step == in[1]->step;
    default:
        return false;
    }
}

static bool is_counted(const HlDatum *value)
{
    bool is_logic = value->op == HL_OP_AND || value->op == HL_OP_OR || value->op == HL_OP_XOR;
    if (value->evolution != HL_EVOLUTION_IRREGULAR || (!is_logic && value->op != HL_OP_COMPARE))
        return false;
    for (uint32_t i = 0; i < value->count; i++) {
        const HlDatum *in = value->in[i];
        if (!in->is_counted &&
            in->evolution > (is_logic ? HL_EVOLUTION_INVARIANT : HL_EVOLUTION_AFFINE))
            return false;
    }
    return true;
}

static bool is_reloaded_invariant(const HlDatum *value)
{
    return value->evolution == HL_EVOLUTION_INVARIANT && value->reload;
}

/* Whether a value is a conditionally advanced index, perhaps advanced once more. */
static bool stays_stepped(const HlDatum *value)
{
    if (value->op != HL_OP_SELECT && value->op != HL_OP_LINEAR && value->op != HL_OP_ADD)
        return false;
    bool has_index = false;
    for (uint32_t i = 0; i < (value->op == HL_OP_SELECT ? 2 : value->count); i++) {
        if (value->in[i]->evolution > HL_EVOLUTION_STEPPED && !hl_datum_is_truth(value->in[i]))
            return false;
        has_index |= value->in[i]->evolution == HL_EVOLUTION_STEPPED;
    }
    return has_index;
}

static void evolve(const HlDataFlow *pass, HlDatum *value)
{
    value->evolution = value->op == HL_OP_UNKNOWN  ? HL_EVOLUTION_UNKNOWN
                       : value->op == HL_OP_RESULT ? HL_EVOLUTION_DATA
                                                   : HL_EVOLUTION_INVARIANT;
    value->step = 0;
    value->reload = NULL;
    for (uint32_t i = 0; i < value->count; i++) {
        value->evolution = MAX(value->evolution, value->in[i]->evolution);
        if (value->op != HL_OP_SELECT || i < 2)
            value->reload = value->reload ?: value->in[i]->reload;
    }
    if (value->op == HL_OP_LOAD)
        evolve_load(pass, value);
    else if (value->op == HL_OP_SELECT && is_reloaded_invariant(value->in[0]) &&
             value->in[0]->reload == value->in[1]->reload && is_reloaded_invariant(value->in[1]))
        value->evolution = HL_EVOLUTION_INVARIANT;
    else if (value->evolution == HL_EVOLUTION_AFFINE && !stays_affine(value))
        value->evolution = HL_EVOLUTION_IRREGULAR;
    else if (value->evolution == HL_EVOLUTION_DATA && stays_stepped(value))
        value->evolution = HL_EVOLUTION_STEPPED;
    value->is_counted = is_counted(value);
}

void hl_dataflow_propagate(HlDataFlow *pass)
{
    HL_EACH (HlDatum, value, pass->values.all)
        if (value->count && !value->next)
            evolve(pass, value);
}

/* Whether next = self + an invariant; then it is a counter. */
static bool find_step(HlDatum *self)
{
    HlDatum sum = hl_datum_terms(self->next);
    bool has_self = false;
    for (uint32_t i = 0; i < sum.count; i++) {
        if (sum.in[i] == self && sum.factor[i] == 1)
            has_self = true;
        else if (sum.in[i]->evolution != HL_EVOLUTION_INVARIANT)
            return false;
    }
    self->step = has_self && sum.count == 1 ? sum.offset : 0;
    return has_self;
}

/* For a register that some paths refresh from a fixed place and the others keep: that value. */
static const HlDatum *find_refresh(const HlDatum *self, const HlDatum *value, unsigned depth)
{
    if (value->op != HL_OP_SELECT || !depth)
        return value == self || is_reloaded_invariant(value) ? value : NULL;
    const HlDatum *a = find_refresh(self, value->in[0], depth - 1);
    const HlDatum *b = a ? find_refresh(self, value->in[1], depth - 1) : NULL;
    return a == self || a == b ? b : b == self ? a : NULL;
}

static void evolve_carried(const HlDataFlow *pass, HlDatum *value, bool is_cyclic)
{
    const HlDatum *source = is_cyclic ? find_refresh(value, value->next, 4) : value->next;
    bool is_in_memory = value->op == HL_OP_LOAD && !hl_dataflow_is_spill(pass, value->in[0]);
    if (value->is_overlapped)
        return;
    if (source) {
        value->evolution = source->evolution;
        value->step = source->step;
        value->reload = source->reload;
    } else {
        value->evolution = find_step(value) ? HL_EVOLUTION_AFFINE : HL_EVOLUTION_DATA;
    }
    if (is_in_memory)
        value->reload = value;
}

/* Returns whether any has changed. */
static bool evolve_all_carried(const HlDataFlow *pass)
{
    bool has_changed = false;
    HL_EACH (HlDatum, value, pass->carried) {
        const HlDatum old = *value;
        evolve_carried(pass, value, (pass->reach[value_at] & value->bit) != 0);
        has_changed |= value->evolution != old.evolution || value->step != old.step ||
                       value->reload != old.reload;
    }
    return has_changed;
}

void hl_dataflow_solve(HlDataFlow *pass)
{
    find_overlaps(pass);
    HL_EACH (HlDatum, value, pass->values.all) {
        evolve(pass, value);
        if (value->op == HL_OP_ENTRY && value->offset != HL_STACK_POINTER)
            carry(pass, value, pass->end->registers[value->offset]);
        else if (value->op == HL_OP_LOAD && has_fixed_inputs(value))
            carry(pass, value, hl_dataflow_cell(pass, pass->end, value->in[0]).value);
        inherit_needs(value);
    }
    find_reach(pass);
    for (unsigned round = 0; round < ROUNDS; round++) {
        if (!evolve_all_carried(pass) && round)
            break;
        hl_dataflow_propagate(pass);
    }
    /* A cell whose address proved invariant only now was not followed. */
    HL_EACH (HlDatum, value, pass->values.all)
        if (value->op == HL_OP_LOAD && !value->next && has_fixed_inputs(value) &&
            g_hash_table_contains(pass->cell_index, value->in[0]))
            value->is_overlapped = true;
    hl_dataflow_propagate(pass);
}
