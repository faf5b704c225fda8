/* Applies one instruction to the state: what each output is as a value, and which shape it has. */

#include "correlate/machine/dataflow.h"

typedef struct {
    HlDataFlow *pass;
    HlData *values;
    HlState *state;
    const HlInstruction *instruction;
    const HlOperation *operation;
    HlDatum *in[HL_MAX_OPERANDS];
    HlLaneStep lanes;
} Step;

static HlDatum *combine(Step *step, HlOp op, HlDatum *a, HlDatum *b)
{
    int64_t variant = op == HL_OP_OTHER || op == HL_OP_SHUFFLE ? step->instruction->mnemonic : 0;
    return hl_datum(step->values, op, variant, a, b, NULL);
}

static HlDatum *constant(Step *step, int64_t number)
{
    return hl_datum_constant(step->values, number);
}

static HlDatum *unknown(Step *step)
{
    return hl_datum_fresh(step->values, HL_OP_UNKNOWN);
}

static HlDatum *compare(Step *step, HlDatum *a, HlDatum *b, int64_t relation)
{
    return hl_datum(step->values, HL_OP_COMPARE, relation, a, b, NULL);
}

static HlDatum *note_read(Step *step, HlDatum *value)
{
    if (step->pass->in_inner_loop)
        g_ptr_array_add(step->pass->inner_reads, value);
    return value;
}

/* What a write leaves behind: an inner loop may repeat it any number of times. */
static HlDatum *written(Step *step, HlDatum *value)
{
    return step->pass->in_inner_loop ? unknown(step) : value;
}

static HlDatum *get(Step *step, HlRegister reg)
{
    if (!reg)
        return unknown(step);
    HlDatum *value = step->state->registers[reg];
    if (value->op == HL_OP_ENTRY && reg >= HL_GENERAL_0 && reg < HL_THREAD_POINTER)
        step->pass->is_read[value->offset] = true;
    return note_read(step, value);
}

static void set(Step *step, HlRegister reg, HlDatum *value)
{
    if (reg)
        step->state->registers[reg] = reg == HL_STACK_POINTER ? value : written(step, value);
    if (reg < HL_VECTOR_0)
        step->state->doubtful &= ~((uint64_t)1 << reg);
}

/* Work on an integer that ends up in the address of an access was address arithmetic. */
static HlDatum *address_part(Step *step, const HlOperand *operand, HlRegister reg)
{
    if (hl_is_vector_register(reg))
        return combine(step, HL_OP_SHUFFLE, get(step, reg), NULL);
    HlShapes *shapes = &step->pass->shapes;
    if (operand->kind == HL_OPERAND_MEMORY) {
        shapes->counts.scalar -= MIN(shapes->counts.scalar, shapes->registers[reg].steps);
        shapes->registers[reg].steps = 0;
    }
    return get(step, reg);
}

static HlDatum *address_of(Step *step, const HlOperand *operand)
{
    HlData *values = step->values;
    HlDatum *address = constant(step, operand->number);
    if (operand->reg)
        address = hl_datum_add(values, address, 1, address_part(step, operand, operand->reg));
    if (operand->index)
        address = hl_datum_add(values, address, operand->scale,
                               address_part(step, operand, operand->index));
    if (operand->is_thread_local)
        address = hl_datum_add(values, address, 1, get(step, HL_THREAD_POINTER));
    return address;
}

static void add_shape(Step *step, const HlOperand *operand, HlShape shape)
{
    step->lanes.sources[step->lanes.count] = operand;
    step->lanes.inputs[step->lanes.count++] = shape;
}

static HlDatum *load(Step *step, const HlOperand *operand)
{
    HlDatum *address = address_of(step, operand);
    HlShape shape = {0};
    if (hl_dataflow_is_spill(step->pass, address))
        shape = hl_dataflow_spilled_shape(step->pass, address);
    else if ((operand->reg || operand->index) && !operand->is_broadcast)
        shape = (HlShape){HL_SHAPE_LOADED, operand->bits, 0};
    add_shape(step, operand, shape);
    return note_read(step, hl_dataflow_load(step->pass, step->state, address, operand->bits / 8U));
}

static HlDatum *read_operand(Step *step, const HlOperand *operand)
{
    const HlShape *shapes = step->pass->shapes.registers;
    HlDatum *value = step->state->registers[HL_FLAGS];
    switch (operand->kind) {
    case HL_OPERAND_CONSTANT:
        return constant(step, operand->number);
    case HL_OPERAND_CONDITION:
        return value->op == HL_OP_COMPARE
                   ? compare(step, value->in[0], value->in[1], value->offset | operand->number)
                   : value;
    case HL_OPERAND_ADDRESS:
        add_shape(step, operand, shapes[operand->reg]);
        add_shape(step, operand, shapes[operand->index]);
        return address_of(step, operand);
    case HL_OPERAND_MEMORY:
        return load(step, operand);
    default:
        if (operand->reg && operand->reg < HL_PREDICATE_0)
            add_shape(step, operand, operand->is_broadcast ? (HlShape){0} : shapes[operand->reg]);
        value = get(step, operand->reg);
        return operand->is_upper_part ? combine(step, HL_OP_OTHER, value, NULL) : value;
    }
}

/* Returns the address, for a spill; else NULL. */
static HlDatum *write_operand(Step *step, const HlOperand *operand, HlDatum *value)
{
    if (operand->kind == HL_OPERAND_MEMORY) {
        HlDatum *address = address_of(step, operand);
        hl_dataflow_store(step->pass, step->state, address, operand->bits / 8U,
                          written(step, value));
        const bool is_spill = hl_dataflow_is_spill(step->pass, address);
        step->lanes.stores |= !is_spill;
        return is_spill ? address : NULL;
    }
    if (operand->is_upper_part)
        value = combine(step, HL_OP_SHUFFLE, get(step, operand->reg), value);
    else if (step->operation->predicate && operand->reg < HL_PREDICATE_0)
        value = hl_datum_select(step->values, get(step, step->operation->predicate), value,
                                get(step, operand->reg));
    set(step, operand->reg, value);
    return NULL;
}

/* (mask & yes) | (~mask & no) as a selection; NULL for any other pair. */
static HlDatum *masked_choice(Step *step, const HlDatum *kept, const HlDatum *other)
{
    if (kept->op != HL_OP_AND || other->op != HL_OP_AND_NOT)
        return NULL;
    for (unsigned i = 0; i < 2; i++)
        if (kept->in[i] == other->in[0])
            return hl_datum_select(step->values, kept->in[i], kept->in[1 - i], other->in[1]);
    return NULL;
}

static HlDatum *binary(Step *step, HlOp op, HlDatum *a, HlDatum *b)
{
    if (a == b && (op == HL_OP_XOR || op == HL_OP_AND_NOT))
        return constant(step, 0);
    if (a == b && (op == HL_OP_AND || op == HL_OP_OR))
        return a;
    if (op != HL_OP_OR || !a || !b)
        return combine(step, op, a, b);
    if (hl_datum_is_constant(b) && b->offset == -1)
        return b;
    if (g_hash_table_contains(step->pass->adding_ors, step->instruction))
        return hl_datum_add(step->values, a, 1, b);
    return masked_choice(step, a, b) ?: masked_choice(step, b, a) ?: combine(step, op, a, b);
}

static HlDatum *shift(Step *step, HlDatum *a, HlDatum *b)
{
    if (!b || !hl_datum_is_constant(b))
        return combine(step, HL_OP_OTHER, a, b);
    if (step->operation->op == HL_OP_SHIFT_LEFT)
        return hl_datum_add(step->values, NULL, (int64_t)(UINT64_C(1) << (b->offset & 63)), a);
    bool is_sign = b->offset == step->operation->inputs[0].bits - 1;
    return combine(step, is_sign ? HL_OP_SIGN : HL_OP_OTHER, a, b);
}

static HlDatum *compute(Step *step)
{
    const HlOp op = step->operation->op;
    HlDatum *a = step->in[0], *b = step->in[1], *c = step->in[2], *all = NULL;
    switch (op) {
    case HL_OP_COPY:
    case HL_OP_BRANCH:
        return a;
    case HL_OP_UNKNOWN:
    case HL_OP_RESULT:
        return hl_datum_fresh(step->values, op);
    case HL_OP_OTHER:
    case HL_OP_SHUFFLE:
        for (unsigned i = 0; i < step->operation->input_count; i++)
            all = combine(step, op, step->in[i], all);
        return all ?: unknown(step);
    case HL_OP_ADD:
    case HL_OP_SUB:
        return hl_datum_add(step->values, a, op == HL_OP_ADD ? 1 : -1,
                            c ? hl_datum_add(step->values, b, 1, c) : b);
    case HL_OP_MUL:
        return hl_datum_multiply(step->values, a, b);
    case HL_OP_SHIFT_LEFT:
    case HL_OP_SHIFT_RIGHT:
        return shift(step, a, b);
    case HL_OP_COMPARE:
        return compare(step, a, b, step->operation->relation);
    case HL_OP_SELECT:
        return hl_datum_select(step->values, c, a, b);
    default:
        return c ? combine(step, op, combine(step, HL_OP_FP_MUL, a, b), c) : binary(step, op, a, b);
    }
}

static void write_shapes(Step *step, HlDatum *const *spills)
{
    const HlOperation *operation = step->operation;
    HlShapes *shapes = &step->pass->shapes;
    step->lanes.upper_lanes = shapes->registers[operation->upper_lanes];
    const HlShape shape = hl_lanes_apply(&shapes->counts, &step->lanes);
    for (unsigned i = 0; i < operation->output_count; i++) {
        const HlOperand *output = &operation->outputs[i];
        if (spills[i])
            hl_dataflow_spill_shape(step->pass, spills[i], output->bits / 8U, shape);
        else if (output->kind == HL_OPERAND_REGISTER && output->reg)
            shapes->registers[output->reg] = shape;
    }
}

static HlDatum *evaluate(Step *step)
{
    const HlOperation *operation = step->operation;
    for (unsigned i = 0; i < operation->input_count; i++)
        step->in[i] = read_operand(step, &operation->inputs[i]);
    HlDatum *result = compute(step), *spills[HL_MAX_OPERANDS] = {0};
    for (unsigned i = 0; i < operation->output_count; i++) {
        HlDatum *value = operation->op == HL_OP_COPY ? step->in[i]
                         : i                         ? combine(step, HL_OP_OTHER, result, NULL)
                                                     : result;
        spills[i] = write_operand(step, &operation->outputs[i], value);
    }
    if (operation->sets_flags)
        set(step, HL_FLAGS,
            operation->op == HL_OP_SUB && !step->in[2]
                ? compare(step, step->in[0], step->in[1], 0)
                : compare(step, result, constant(step, 0), 0));
    if (operation->lanes != HL_LANES_NONE)
        write_shapes(step, spills);
    const HlEvent event = {step->values->instruction, result, .operation = operation->scalar_only};
    if (event.operation && !step->pass->in_inner_loop)
        g_ptr_array_add(step->pass->arithmetic, g_memdup2(&event, sizeof event));
    return result;
}

static void rotate_stack(Step *step)
{
    HlDatum **stack = &step->state->registers[HL_FP_STACK_0], *old[HL_FLAGS - HL_FP_STACK_0];
    memcpy(old, stack, sizeof old);
    for (size_t i = 0; i < G_N_ELEMENTS(old); i++)
        stack[i] =
            written(step, old[(i + (size_t)step->operation->inputs[0].number) % G_N_ELEMENTS(old)]);
}

/* A callee may change the locals that it is given. The step of a std::map's iterator is a load. */
static void call(Step *step)
{
    const HlOperation *operation = step->operation;
    HlDataFlow *pass = step->pass;
    const char *callee = step->instruction->callee;
    HlDatum *first = step->state->registers[operation->inputs[0].reg];
    for (unsigned i = 0; i < operation->input_count; i++) {
        HlDatum *argument = step->state->registers[operation->inputs[i].reg];
        if (hl_dataflow_is_spill(pass, argument))
            hl_dataflow_set_cell(pass, step->state, argument, unknown(step));
    }
    pass->has_call = true;
    const HlDecoder *decoder = pass->code->decoder;
    for (uint32_t left = decoder->scratch; left; left &= left - 1)
        step->state->doubtful |= (uint64_t)1
                                 << decoder->dwarf_register((unsigned)__builtin_ctz(left));
    g_ptr_array_add(pass->inner_reads, first);
    memset(&pass->shapes.registers[HL_VECTOR_0], 0,
           (HL_PREDICATE_0 - HL_VECTOR_0) * sizeof(HlShape));
    const HlShape shape = hl_lanes_apply(&pass->shapes.counts, &step->lanes);
    for (unsigned i = 0; i < operation->output_count; i++) {
        const HlRegister reg = operation->outputs[i].reg;
        const bool is_link =
            !i && callee && g_pattern_match_simple("_ZSt18_Rb_tree_??crement*", callee);
        set(step, reg,
            is_link ? hl_dataflow_initial(pass, first)
                    : hl_datum_fresh(step->values, HL_OP_RESULT));
        pass->shapes.registers[reg] =
            hl_is_vector_register(reg) ? shape : (HlShape){HL_SHAPE_SINGLE, 0, 0};
    }
}

HlDatum *hl_dataflow_evaluate(HlDataFlow *pass, HlState *state, uint32_t index)
{
    HlOperations operations;
    hl_code_operations(pass->code, index, &operations);
    pass->values.instruction = index;
    for (unsigned i = 0; i < operations.count; i++) {
        const HlOperation *operation = &operations.list[i];
        Step step = {pass,      &pass->values,
                     state,     hl_code_instruction(pass->code, index),
                     operation, .lanes.operation = operation};
        if (operation->op == HL_OP_BRANCH)
            return evaluate(&step);
        if (operation->op == HL_OP_CALL)
            call(&step);
        else if (operation->op == HL_OP_ROTATE_STACK)
            rotate_stack(&step);
        else
            evaluate(&step);
    }
    return NULL;
}
