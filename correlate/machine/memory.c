/* Memory during one iteration. Addresses that are different expressions are taken to differ. */
#include "correlate/machine/trace.h"

HlDatum *hl_trace_entry(HlTrace *trace, unsigned reg)
{
    return hl_datum(&trace->values, HL_OP_ENTRY, trace->helps->twin[reg], NULL, NULL, NULL);
}

HlCell hl_state_cell(const HlState *state, guint index)
{
    return index < state->cells->len ? g_array_index(state->cells, HlCell, index) : (HlCell){0};
}

HlCell hl_trace_cell(const HlTrace *trace, const HlState *state, const HlDatum *address)
{
    guint number = GPOINTER_TO_UINT(g_hash_table_lookup(trace->cell_index, address));
    return number ? hl_state_cell(state, number - 1) : (HlCell){0};
}

HlDatum *hl_trace_initial(HlTrace *trace, HlDatum *address)
{
    return hl_datum(&trace->values, HL_OP_LOAD, 0, address, NULL, NULL);
}

static void record(HlTrace *trace, HlMemoryUse access)
{
    if (trace->in_inner_loop)
        return;
    access.instruction = trace->values.instruction;
    access.offset = hl_datum_terms(access.address).offset;
    access.base =
        hl_datum_offset(&trace->values, access.address, hl_wrapping_sum(0, -1, access.offset));
    g_array_append_val(trace->accesses, access);
}

HlDatum *hl_trace_load(HlTrace *trace, const HlState *state, HlDatum *address, uint32_t size)
{
    HlDatum *value = hl_trace_cell(trace, state, address).value;
    if (!value) {
        value = hl_trace_initial(trace, address);
        value->size = MAX(value->size, size);
    }
    record(trace, (HlMemoryUse){.address = address, .size = size, .value = value});
    return value;
}

void hl_trace_set_cell(HlTrace *trace, HlState *state, HlDatum *address, HlDatum *value)
{
    guint number = GPOINTER_TO_UINT(g_hash_table_lookup(trace->cell_index, address));
    if (!number) {
        g_ptr_array_add(trace->addresses, address);
        number = trace->addresses->len;
        g_hash_table_insert(trace->cell_index, address, GUINT_TO_POINTER(number));
    }
    if (state->cells->len < number)
        g_array_set_size(state->cells, number);
    g_array_index(state->cells, HlCell, number - 1) = (HlCell){value, true};
}

void hl_trace_store(HlTrace *trace, HlState *state, HlDatum *address, uint32_t size, HlDatum *value)
{
    hl_trace_set_cell(trace, state, address, value);
    record(trace,
           (HlMemoryUse){.address = address, .size = size, .value = value, .is_store = true});
}

bool hl_trace_is_spill(const HlTrace *trace, HlDatum *address)
{
    HlDatum terms = hl_datum_terms(address);
    if (terms.count != 1 || terms.factor[0] != 1 || terms.in[0]->op != HL_OP_ENTRY)
        return false;
    const HlDatum *reg = terms.in[0];
    return reg->offset == HL_RSP ||
           (reg->offset == HL_RBP && trace->has_frame_pointer && !reg->next);
}

bool hl_trace_is_literal(const HlTrace *trace, const HlDatum *address)
{
    size_t available;
    return hl_datum_is_constant(address) &&
           hl_binary_bytes(trace->code->binary, (uint64_t)address->offset, &available);
}
