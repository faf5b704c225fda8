/* Which values are carried, what depends on them, and how each value moves. */
#include "correlate/machine/trace.h"

/* How many times a value may be handed on, as in a = b, b = c, and still be understood. */
enum {
    ROUNDS = 5
};

/* Marks loads that read a part of what is stored at another address nearby. */
static void find_overlaps(HlTrace *trace)
{
    for (guint i = 0; i < trace->accesses->len; i++) {
        const HlMemoryUse *access = &g_array_index(trace->accesses, HlMemoryUse, i);
        for (uint32_t by = 4; by < MIN(access->size, 64); by += 4) {
            HlDatum *inside = hl_datum_offset(&trace->values, access->address, by);
            if (access->is_store)
                hl_trace_initial(trace, inside)->is_overlapped = true;
            else if (g_hash_table_contains(trace->cell_index, inside))
                hl_trace_initial(trace, access->address)->is_overlapped = true;
        }
    }
}

static bool has_fixed_inputs(const HlDatum *value)
{
    for (uint32_t i = 0; i < value->count; i++)
        if (value->in[i]->motion != HL_MOTION_INVARIANT)
            return false;
    return true;
}

static void carry(HlTrace *trace, HlDatum *value, HlDatum *next)
{
    if (!next || next == value)
        return;
    value->next = next;
    value->motion = HL_MOTION_UNKNOWN;
    if (trace->carried->len < HL_MAX_CARRIED) {
        value->bit = (HlCarriedSet)1 << trace->carried->len;
        g_ptr_array_add(trace->carried, value);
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

static void find_reach(HlTrace *trace)
{
    HL_EACH (const HlDatum, value, trace->carried)
        trace->reach[value_at] = value->next->needs;
    HL_EACH (const HlDatum, through, trace->carried)
        for (guint i = 0; i < trace->carried->len; i++)
            if (trace->reach[i] & through->bit)
                trace->reach[i] |= trace->reach[through_at];
}

HlCarriedSet hl_trace_cycle(const HlTrace *trace, guint index)
{
    HlCarriedSet cycle = 0;
    HL_EACH (const HlDatum, other, trace->carried)
        if (trace->reach[index] & other->bit && trace->reach[other_at] >> index & 1)
            cycle |= other->bit;
    return cycle;
}

static void move_load(const HlTrace *trace, HlDatum *load)
{
    HlDatum *address = load->in[0];
    if (address->motion != HL_MOTION_INVARIANT) {
        load->motion = MAX(address->motion, HL_MOTION_DATA);
        load->reload = NULL;
    } else if (load->is_overlapped) {
        load->motion = HL_MOTION_UNKNOWN;
    } else if (!hl_trace_is_spill(trace, address) && !hl_trace_is_literal(trace, address)) {
        load->reload = load;
    }
}

static void move_sum(HlDatum *sum)
{
    for (uint32_t i = 0; i < sum->count; i++) {
        const HlDatum *term = sum->in[i];
        if (term->motion != HL_MOTION_AFFINE)
            continue;
        if (!term->step) {
            sum->step = 0;
            return;
        }
        sum->step =
            hl_wrapping_sum(sum->step, sum->op == HL_OP_ADD ? 1 : sum->factor[i], term->step);
    }
    if (!sum->step)
        sum->motion = HL_MOTION_IRREGULAR;
}

/* Whether an operation on counters and invariants is itself a counter; sets its step. */
static bool stays_affine(HlDatum *value)
{
    HlDatum *const *in = value->in;
    switch (value->op) {
    case HL_OP_LINEAR:
    case HL_OP_ADD:
        move_sum(value);
        return true;
    case HL_OP_MUL:
        return in[0]->motion == HL_MOTION_INVARIANT || in[1]->motion == HL_MOTION_INVARIANT;
    case HL_OP_SELECT:
        value->step = in[0]->step;
        return in[2]->motion == HL_MOTION_INVARIANT && in[0]->motion == in[1]->motion &&
               in[0]->step == in[1]->step;
    default:
        return false;
    }
}

static bool is_counted(const HlDatum *value)
{
    bool is_logic = value->op == HL_OP_AND || value->op == HL_OP_OR || value->op == HL_OP_XOR;
    if (value->motion != HL_MOTION_IRREGULAR || (!is_logic && value->op != HL_OP_COMPARE))
        return false;
    for (uint32_t i = 0; i < value->count; i++) {
        const HlDatum *in = value->in[i];
        if (!in->is_counted && in->motion > (is_logic ? HL_MOTION_INVARIANT : HL_MOTION_AFFINE))
            return false;
    }
    return true;
}

static bool is_reloaded_invariant(const HlDatum *value)
{
    return value->motion == HL_MOTION_INVARIANT && value->reload;
}

/* Whether a value is a conditionally advanced index, perhaps advanced once more. */
static bool stays_stepped(const HlDatum *value)
{
    if (value->op != HL_OP_SELECT && value->op != HL_OP_LINEAR && value->op != HL_OP_ADD)
        return false;
    bool has_index = false;
    for (uint32_t i = 0; i < (value->op == HL_OP_SELECT ? 2 : value->count); i++) {
        if (value->in[i]->motion > HL_MOTION_STEPPED && !hl_datum_is_truth(value->in[i]))
            return false;
        has_index |= value->in[i]->motion == HL_MOTION_STEPPED;
    }
    return has_index;
}

static void move(const HlTrace *trace, HlDatum *value)
{
    value->motion = value->op == HL_OP_UNKNOWN  ? HL_MOTION_UNKNOWN
                    : value->op == HL_OP_RESULT ? HL_MOTION_DATA
                                                : HL_MOTION_INVARIANT;
    value->step = 0;
    value->reload = NULL;
    for (uint32_t i = 0; i < value->count; i++) {
        value->motion = MAX(value->motion, value->in[i]->motion);
        if (value->op != HL_OP_SELECT || i < 2)
            value->reload = value->reload ?: value->in[i]->reload;
    }
    if (value->op == HL_OP_LOAD)
        move_load(trace, value);
    else if (value->op == HL_OP_SELECT && is_reloaded_invariant(value->in[0]) &&
             value->in[0]->reload == value->in[1]->reload && is_reloaded_invariant(value->in[1]))
        value->motion = HL_MOTION_INVARIANT;
    else if (value->motion == HL_MOTION_AFFINE && !stays_affine(value))
        value->motion = HL_MOTION_IRREGULAR;
    else if (value->motion == HL_MOTION_DATA && stays_stepped(value))
        value->motion = HL_MOTION_STEPPED;
    value->is_counted = is_counted(value);
}

void hl_trace_spread_motion(HlTrace *trace)
{
    HL_EACH (HlDatum, value, trace->values.all)
        if (!value->next)
            move(trace, value);
}

/* Whether next = self + an invariant; then it is a counter. */
static bool find_step(HlDatum *self)
{
    HlDatum sum = hl_datum_terms(self->next);
    bool has_self = false;
    for (uint32_t i = 0; i < sum.count; i++) {
        if (sum.in[i] == self && sum.factor[i] == 1)
            has_self = true;
        else if (sum.in[i]->motion != HL_MOTION_INVARIANT)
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

static void move_carried(const HlTrace *trace, HlDatum *value, bool is_cyclic)
{
    const HlDatum *source = is_cyclic ? find_refresh(value, value->next, 4) : value->next;
    bool is_in_memory = value->op == HL_OP_LOAD && !hl_trace_is_spill(trace, value->in[0]);
    if (value->is_overlapped)
        return;
    if (source) {
        value->motion = source->motion;
        value->step = source->step;
        value->reload = source->reload;
    } else {
        value->motion = find_step(value) ? HL_MOTION_AFFINE : HL_MOTION_DATA;
    }
    if (is_in_memory)
        value->reload = value;
}

void hl_trace_solve(HlTrace *trace)
{
    find_overlaps(trace);
    HL_EACH (HlDatum, value, trace->values.all) {
        move(trace, value);
        if (value->op == HL_OP_ENTRY && value->offset != HL_RSP)
            carry(trace, value, trace->end->registers[value->offset]);
        else if (value->op == HL_OP_LOAD && has_fixed_inputs(value))
            carry(trace, value, hl_trace_cell(trace, trace->end, value->in[0]).value);
        inherit_needs(value);
    }
    find_reach(trace);
    for (unsigned round = 0; round < ROUNDS; round++) {
        HL_EACH (HlDatum, value, trace->carried)
            move_carried(trace, value, (trace->reach[value_at] & value->bit) != 0);
        hl_trace_spread_motion(trace);
    }
    /* A cell whose address proved invariant only now was not followed. */
    HL_EACH (HlDatum, value, trace->values.all)
        if (value->op == HL_OP_LOAD && !value->next && has_fixed_inputs(value) &&
            g_hash_table_contains(trace->cell_index, value->in[0]))
            value->is_overlapped = true;
    hl_trace_spread_motion(trace);
}
