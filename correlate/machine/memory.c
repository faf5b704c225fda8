/* Memory during one iteration. Addresses that are different expressions are taken to differ. */
#include "correlate/machine/dataflow.h"

HlCell hl_state_cell(const HlState *state, guint index)
{
    return index < state->cells->len ? g_array_index(state->cells, HlCell, index) : (HlCell){0};
}

HlCell hl_dataflow_cell(const HlDataFlow *pass, const HlState *state, const HlDatum *address)
{
    guint number = GPOINTER_TO_UINT(g_hash_table_lookup(pass->cell_index, address));
    return number ? hl_state_cell(state, number - 1) : (HlCell){0};
}

HlDatum *hl_dataflow_initial(HlDataFlow *pass, HlDatum *address)
{
    return hl_datum(&pass->values, HL_OP_LOAD, 0, address, NULL, NULL);
}

static int64_t offset_of(const HlDatum *address)
{
    return address->op == HL_OP_LINEAR ? address->offset : 0;
}

static void record(HlDataFlow *pass, HlMemoryUse access)
{
    if (pass->in_inner_loop)
        return;
    access.instruction = pass->values.instruction;
    access.offset = offset_of(access.address);
    access.base =
        hl_datum_offset(&pass->values, access.address, hl_wrapping_sum(0, -1, access.offset));
    g_ptr_array_add(pass->accesses, g_memdup2(&access, sizeof access));
}

HlDatum *hl_dataflow_load(HlDataFlow *pass, const HlState *state, HlDatum *address, uint32_t size)
{
    HlDatum *value = hl_dataflow_cell(pass, state, address).value;
    if (!value) {
        value = hl_dataflow_initial(pass, address);
        value->size = MAX(value->size, size);
    }
    record(pass, (HlMemoryUse){.address = address, .size = size, .value = value});
    return value;
}

void hl_dataflow_set_cell(HlDataFlow *pass, HlState *state, HlDatum *address, HlDatum *value)
{
    guint number = GPOINTER_TO_UINT(g_hash_table_lookup(pass->cell_index, address));
    if (!number) {
        g_ptr_array_add(pass->addresses, address);
        number = pass->addresses->len;
        g_hash_table_insert(pass->cell_index, address, GUINT_TO_POINTER(number));
    }
    if (state->cells->len < number)
        g_array_set_size(state->cells, number);
    g_array_index(state->cells, HlCell, number - 1) = (HlCell){value, true};
}

void hl_dataflow_store(HlDataFlow *pass, HlState *state, HlDatum *address, uint32_t size,
                       HlDatum *value)
{
    hl_dataflow_set_cell(pass, state, address, value);
    record(pass, (HlMemoryUse){.address = address, .size = size, .value = value, .is_store = true});
}

bool hl_dataflow_is_spill(const HlDataFlow *pass, HlDatum *address)
{
    HlDatum terms = hl_datum_terms(address);
    if (terms.count != 1 || terms.factor[0] != 1 || terms.in[0]->op != HL_OP_ENTRY)
        return false;
    const HlDatum *reg = terms.in[0];
    return reg->offset == HL_STACK_POINTER ||
           (reg->offset == HL_FRAME_POINTER && pass->code->has_frame_pointer && !reg->next);
}

HlShape hl_dataflow_spilled_shape(const HlDataFlow *pass, const HlDatum *address)
{
    const HlShapes *shapes = &pass->shapes;
    for (uint32_t age = 1; age <= MIN(shapes->spill_count, HL_SPILLS); age++) {
        const HlSpill *spill = &shapes->spills[(shapes->spill_count - age) % HL_SPILLS];
        if (spill->start <= offset_of(address) && offset_of(address) < spill->end)
            return spill->shape;
    }
    return (HlShape){0};
}

void hl_dataflow_spill_shape(HlDataFlow *pass, const HlDatum *address, uint32_t size, HlShape shape)
{
    pass->shapes.spills[pass->shapes.spill_count++ % HL_SPILLS] =
        (HlSpill){offset_of(address), hl_wrapping_sum(offset_of(address), 1, size), shape};
}

bool hl_dataflow_is_literal(const HlDataFlow *pass, const HlDatum *address)
{
    size_t available;
    return hl_datum_is_constant(address) &&
           hl_binary_bytes(pass->code->binary, (uint64_t)address->offset, &available);
}
