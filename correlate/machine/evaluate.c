/* Applies one instruction to a symbolic state. */
#include <string.h>

#include "correlate/machine/dataflow.h"
#include "correlate/machine/x86/x86.h"

typedef ZydisDecodedOperand Operand;

typedef struct {
    HlDataFlow *pass;
    HlData *values;
    HlState *state;
    const HlInstruction *instruction;
    HlEffect effect;
    ZydisDecodedInstruction decoded;
    Operand all[ZYDIS_MAX_OPERAND_COUNT];
    const Operand *shown[ZYDIS_MAX_OPERAND_COUNT]; /* as Intel syntax has them, without a mask */
    unsigned count;
} Step;

/* The index in HlState.registers; -1 for a register that is not tracked. */
static int slot_of(ZydisRegister reg)
{
    switch (ZydisRegisterGetClass(reg)) {
    case ZYDIS_REGCLASS_GPR8:
    case ZYDIS_REGCLASS_GPR16:
    case ZYDIS_REGCLASS_GPR32:
    case ZYDIS_REGCLASS_GPR64:
        return ZydisRegisterGetId(
            ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, reg));
    case ZYDIS_REGCLASS_XMM:
    case ZYDIS_REGCLASS_YMM:
    case ZYDIS_REGCLASS_ZMM:
        return HL_XMM0 + ZydisRegisterGetId(reg);
    case ZYDIS_REGCLASS_MASK:
        return HL_K0 + ZydisRegisterGetId(reg);
    case ZYDIS_REGCLASS_X87:
        return HL_ST0 + ZydisRegisterGetId(reg);
    default:
        return -1;
    }
}

static bool is_high_byte(ZydisRegister reg)
{
    return reg >= ZYDIS_REGISTER_AH && reg <= ZYDIS_REGISTER_BH;
}

static HlDatum *combine(Step *step, HlOp op, HlDatum *a, HlDatum *b)
{
    int64_t variant = op == HL_OP_OTHER || op == HL_OP_SHUFFLE ? step->decoded.mnemonic : 0;
    return hl_datum(step->values, op, variant, a, b, NULL);
}

static HlDatum *constant(Step *step, int64_t number)
{
    return hl_datum_constant(step->values, number);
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
    return step->pass->in_inner_loop ? hl_datum_fresh(step->values, HL_OP_UNKNOWN) : value;
}

static HlDatum *get(Step *step, int slot)
{
    if (slot < 0)
        return hl_datum_fresh(step->values, HL_OP_UNKNOWN);
    HlDatum *value = step->state->registers[slot];
    if (value->op == HL_OP_ENTRY && slot != HL_RSP && slot != HL_RBP && slot != HL_SEGMENT)
        step->pass->is_read[value->offset] = true;
    return note_read(step, value);
}

static void set(Step *step, int slot, HlDatum *value)
{
    if (slot >= 0)
        step->state->registers[slot] = slot == HL_RSP ? value : written(step, value);
}

static HlDatum *address_of(Step *step, const Operand *operand)
{
    const ZydisDecodedOperandMem *memory = &operand->mem;
    HlData *values = step->values;
    HlDatum *address = constant(step, memory->disp.value);
    if (memory->base == ZYDIS_REGISTER_RIP)
        return hl_datum_offset(values, address,
                               (int64_t)(step->instruction->address + step->instruction->length));
    if (memory->base)
        address = hl_datum_add(values, address, 1, get(step, slot_of(memory->base)));
    if (memory->index) {
        HlDatum *index = get(step, slot_of(memory->index));
        if (memory->type == ZYDIS_MEMOP_TYPE_VSIB)
            index = combine(step, HL_OP_SHUFFLE, index, NULL);
        address = hl_datum_add(values, address, memory->scale, index);
    }
    if (memory->segment == ZYDIS_REGISTER_FS || memory->segment == ZYDIS_REGISTER_GS)
        address = hl_datum_add(values, address, 1, get(step, HL_SEGMENT));
    return address;
}

static HlDatum *read_operand(Step *step, const Operand *operand)
{
    if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY)
        return note_read(step, hl_dataflow_load(step->pass, step->state, address_of(step, operand),
                                                operand->size / 8U));
    if (operand->type != ZYDIS_OPERAND_TYPE_REGISTER)
        return constant(step, operand->imm.value.s);
    HlDatum *value = get(step, slot_of(operand->reg.value));
    return is_high_byte(operand->reg.value) ? combine(step, HL_OP_OTHER, value, NULL) : value;
}

static void write_operand(Step *step, const Operand *operand, HlDatum *value)
{
    if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY) {
        hl_dataflow_store(step->pass, step->state, address_of(step, operand), operand->size / 8U,
                          written(step, value));
    } else if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER) {
        int slot = slot_of(operand->reg.value);
        if (is_high_byte(operand->reg.value))
            value = combine(step, HL_OP_SHUFFLE, get(step, slot), value);
        else if (step->decoded.avx.mask.mode == ZYDIS_MASK_MODE_MERGING && slot < HL_K0)
            value = hl_datum_select(step->values, get(step, slot_of(step->decoded.avx.mask.reg)),
                                    value, get(step, slot));
        set(step, slot, value);
    }
}

static HlDatum *input(Step *step, unsigned index)
{
    return index < step->count ? read_operand(step, step->shown[index]) : get(step, -1);
}

/* The number of operands before a trailing immediate. */
static unsigned count_variables(const Step *step)
{
    bool has_immediate =
        step->count > 1 && step->shown[step->count - 1]->type == ZYDIS_OPERAND_TYPE_IMMEDIATE;
    return step->count - has_immediate;
}

static HlDatum *compare(Step *step, HlDatum *a, HlDatum *b, int relation)
{
    return hl_datum(step->values, HL_OP_COMPARE, relation, a, b, NULL);
}

static void set_flags_from(Step *step, HlDatum *result)
{
    const ZydisAccessedFlags *flags = step->decoded.cpu_flags;
    if (flags && (flags->modified || flags->undefined))
        set(step, HL_FLAGS, compare(step, result, constant(step, 0), HL_RELATION_OTHER));
}

static void finish(Step *step, HlDatum *result)
{
    if (step->count)
        write_operand(step, step->shown[0], result);
    set_flags_from(step, result);
}

/* The flags, as this instruction tests them. */
static HlDatum *condition(Step *step, int relation)
{
    HlDatum *flags = step->state->registers[HL_FLAGS];
    if (flags->op != HL_OP_COMPARE)
        return flags;
    return compare(step, flags->in[0], flags->in[1], (int)flags->offset | relation);
}

static void note_arithmetic(Step *step, HlDatum *result)
{
    HlEvent event = {step->values->instruction, result};
    if (!step->pass->in_inner_loop)
        g_array_append_val(step->pass->arithmetic, event);
}

static void run_generic(Step *step)
{
    HlOp op = step->effect.op == HL_OP_SHUFFLE ? HL_OP_SHUFFLE : HL_OP_OTHER;
    HlDatum *result = NULL;
    for (unsigned i = 0; i < step->decoded.operand_count; i++) {
        const Operand *operand = &step->all[i];
        bool is_untracked =
            operand->type == ZYDIS_OPERAND_TYPE_REGISTER &&
            (slot_of(operand->reg.value) < 0 || operand->encoding == ZYDIS_OPERAND_ENCODING_MASK);
        if (operand->actions & ZYDIS_OPERAND_ACTION_MASK_READ && !is_untracked)
            result = combine(step, op, read_operand(step, operand), result);
    }
    /* String instructions step their own pointers, and rdtsc and the like have no inputs. */
    if (!result || step->decoded.meta.category == ZYDIS_CATEGORY_STRINGOP)
        result = get(step, -1);
    if (step->decoded.attributes & ZYDIS_ATTRIB_HAS_LOCK)
        result = hl_datum_fresh(step->values, HL_OP_RESULT);
    for (unsigned i = 0, outputs = 0; i < step->decoded.operand_count; i++)
        if (step->all[i].actions & ZYDIS_OPERAND_ACTION_MASK_WRITE)
            write_operand(step, &step->all[i],
                          outputs++ ? combine(step, op, result, NULL) : result);
    set_flags_from(step, result);
    note_arithmetic(step, result);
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
    if (op != HL_OP_OR)
        return combine(step, op, a, b);
    if (hl_datum_is_constant(b) && b->offset == -1)
        return b;
    if (g_hash_table_contains(step->pass->assumed->adding_ors, step->instruction))
        return hl_datum_add(step->values, a, 1, b);
    return masked_choice(step, a, b) ?: masked_choice(step, b, a) ?: combine(step, op, a, b);
}

static HlDatum *shift(Step *step, HlDatum *a, HlDatum *b)
{
    if (!hl_datum_is_constant(b))
        return combine(step, HL_OP_OTHER, a, b);
    if (step->effect.detail)
        return hl_datum_add(step->values, NULL, (int64_t)(UINT64_C(1) << (b->offset & 63)), a);
    bool is_sign = b->offset == step->decoded.operand_width - 1;
    return combine(step, is_sign ? HL_OP_SIGN : HL_OP_OTHER, a, b);
}

static bool clears_register(const Step *step)
{
    const Operand *a = step->shown[step->count - 2], *b = step->shown[step->count - 1];
    return step->effect.op == HL_OP_XOR && a->type == ZYDIS_OPERAND_TYPE_REGISTER &&
           b->type == a->type && a->reg.value == b->reg.value;
}

/* Instructions whose last two operands are the inputs. */
static void run_pair(Step *step)
{
    if (clears_register(step)) {
        finish(step, constant(step, 0));
        return;
    }
    HlDatum *a = input(step, step->count - 2), *b = input(step, step->count - 1);
    int sign = step->effect.detail;
    switch (step->effect.kind) {
    case HL_EFFECT_CARRY:
        b = hl_datum_add(step->values, b, 1, condition(step, HL_RELATION_LESS));
        finish(step, hl_datum_add(step->values, a, sign, b));
        break;
    case HL_EFFECT_ADD:
        finish(step, hl_datum_add(step->values, a, sign, b));
        if (step->decoded.mnemonic == ZYDIS_MNEMONIC_SUB)
            set(step, HL_FLAGS, compare(step, a, b, HL_RELATION_OTHER));
        break;
    case HL_EFFECT_MULTIPLY:
        a = hl_datum_multiply(step->values, a, b);
        finish(step, a);
        if (step->decoded.operand_width == 64)
            note_arithmetic(step, a);
        break;
    case HL_EFFECT_SHIFT:
        finish(step, shift(step, a, b));
        break;
    case HL_EFFECT_COMPARE:
        set(step, HL_FLAGS, compare(step, a, b, step->effect.detail));
        break;
    case HL_EFFECT_TEST:
        set_flags_from(step, binary(step, HL_OP_AND, a, b));
        break;
    case HL_EFFECT_MOVE_IF:
        finish(step, hl_datum_select(step->values, condition(step, step->effect.detail), b, a));
        break;
    case HL_EFFECT_BLEND_BY_MASK:
        set(step, slot_of(step->shown[0]->reg.value),
            hl_datum_select(step->values, get(step, slot_of(step->decoded.avx.mask.reg)), b, a));
        break;
    case HL_EFFECT_EXCHANGE:
        write_operand(step, step->shown[0], b);
        write_operand(step, step->shown[1], a);
        break;
    default:
        finish(step, binary(step, step->effect.op, a, b));
    }
}

static HlDatum *fused(Step *step)
{
    HlDatum *in[] = {input(step, 0), input(step, 1), input(step, 2)};
    int order = step->effect.detail;
    HlDatum *product = combine(step, HL_OP_FP_MUL, in[order / 100 - 1], in[order / 10 % 10 - 1]);
    return combine(step, step->effect.op, product, in[order % 10 - 1]);
}

static HlDatum *lane_mask(Step *step)
{
    /* By the low four bits of the predicate. */
    static const uint8_t relations[16] = {
        [1] = HL_RELATION_LESS,     [2] = HL_RELATION_LESS,    [5] = HL_RELATION_GREATER,
        [6] = HL_RELATION_GREATER,  [9] = HL_RELATION_LESS,    [10] = HL_RELATION_LESS,
        [13] = HL_RELATION_GREATER, [14] = HL_RELATION_GREATER};
    unsigned count = count_variables(step);
    HlDatum *a = input(step, count - 2), *b = input(step, count - 1);
    if (count < step->count)
        return compare(step, a, b,
                       step->effect.detail | relations[step->shown[count]->imm.value.u & 15]);
    return a == b ? constant(step, -1) : compare(step, a, b, step->effect.detail);
}

static HlDatum *blend(Step *step)
{
    unsigned first = step->count == 4;
    HlDatum *no = input(step, first), *yes = input(step, first + 1);
    return hl_datum_select(step->values, first ? input(step, 3) : get(step, HL_XMM0), yes, no);
}

static void move_stack(Step *step, int64_t bytes)
{
    set(step, HL_RSP, hl_datum_offset(step->values, get(step, HL_RSP), bytes));
}

/* Turns the x87 registers as a ring, so that a balanced iteration restores their places. */
static void turn_x87(Step *step, unsigned by)
{
    HlDatum **stack = &step->state->registers[HL_ST0], *old[8];
    memcpy(old, stack, sizeof old);
    for (unsigned i = 0; i < 8; i++)
        stack[i] = step->pass->in_inner_loop ? get(step, -1) : old[(i + by) % 8];
}

/* Zydis hides st0 in some forms and shows it in others. */
static void run_x87(Step *step)
{
    const Operand *last = step->count ? step->shown[step->count - 1] : NULL;
    const Operand *first = step->count == 2 ? step->shown[0] : NULL;
    if (step->effect.kind == HL_EFFECT_X87_STORE) {
        if (last)
            write_operand(step, step->shown[0], get(step, HL_ST0));
        return;
    }
    HlDatum *b = last ? read_operand(step, last) : constant(step, step->decoded.mnemonic);
    if (step->effect.kind == HL_EFFECT_X87_LOAD) {
        turn_x87(step, 7);
        set(step, HL_ST0, b);
        return;
    }
    int slot = first ? slot_of(first->reg.value) : HL_ST0;
    HlDatum *a = get(step, slot);
    HlDatum *result = step->effect.detail ? combine(step, step->effect.op, b, a)
                                          : combine(step, step->effect.op, a, b);
    set(step, slot, result);
    note_arithmetic(step, result);
}

/* Only result registers change: code that reads another after a call knows that it survives. */
static void run_call(Step *step)
{
    HlDatum **registers = step->state->registers;
    const char *callee = step->instruction->callee;
    HlDatum *result = hl_datum_fresh(step->values, HL_OP_RESULT);
    if (callee && g_pattern_match_simple("_ZSt18_Rb_tree_??crement*", callee))
        result = hl_dataflow_initial(step->pass, registers[HL_RDI]);
    for (unsigned i = HL_RAX; i <= HL_RDI; i++)
        if (i != HL_RSP && i != HL_RBP && hl_dataflow_is_spill(step->pass, registers[i]))
            hl_dataflow_set_cell(step->pass, step->state, registers[i], get(step, -1));
    g_ptr_array_add(step->pass->inner_reads, registers[HL_RDI]);
    set(step, HL_RAX, result);
    set(step, HL_XMM0, hl_datum_fresh(step->values, HL_OP_RESULT));
    static const int doubtful[] = {HL_RDX, HL_XMM0 + 1, HL_ST0, HL_FLAGS};
    for (size_t i = 0; i < G_N_ELEMENTS(doubtful); i++)
        set(step, doubtful[i], get(step, -1));
}

static void run_effect(Step *step)
{
    HlData *values = step->values;
    int detail = step->effect.detail;
    switch (step->effect.kind) {
    case HL_EFFECT_NOTHING:
        break;
    case HL_EFFECT_GENERIC:
        run_generic(step);
        break;
    case HL_EFFECT_COPY:
        finish(step, input(step, step->count - 1));
        break;
    case HL_EFFECT_UNARY:
        finish(step, combine(step, step->effect.op, input(step, count_variables(step) - 1), NULL));
        break;
    case HL_EFFECT_STEP:
        finish(step, hl_datum_offset(values, input(step, 0), detail));
        break;
    case HL_EFFECT_NEGATE:
        finish(step, hl_datum_add(values, constant(step, detail), -1, input(step, 0)));
        break;
    case HL_EFFECT_FUSED:
        finish(step, fused(step));
        break;
    case HL_EFFECT_ADDRESS:
        finish(step, address_of(step, &step->all[1]));
        break;
    case HL_EFFECT_EXTEND:
        set(step, HL_RDX, combine(step, HL_OP_SIGN, get(step, HL_RAX), NULL));
        break;
    case HL_EFFECT_MASK:
        finish(step, lane_mask(step));
        break;
    case HL_EFFECT_BLEND:
        finish(step, blend(step));
        break;
    case HL_EFFECT_SET:
        finish(step, condition(step, detail));
        break;
    case HL_EFFECT_PUSH: {
        HlDatum *value = written(step, input(step, 0));
        move_stack(step, -8);
        hl_dataflow_store(step->pass, step->state, get(step, HL_RSP), 8, value);
        break;
    }
    case HL_EFFECT_POP:
        finish(step, hl_dataflow_load(step->pass, step->state, get(step, HL_RSP), 8));
        move_stack(step, 8);
        break;
    case HL_EFFECT_X87_LOAD:
    case HL_EFFECT_X87_STORE:
    case HL_EFFECT_X87_BINARY:
        run_x87(step);
        break;
    default:
        (step->count < 2 ? run_generic : run_pair)(step);
    }
    if (step->effect.pops)
        turn_x87(step, 1);
}

static void list_operands(Step *step)
{
    for (unsigned i = 0; i < step->decoded.operand_count_visible; i++)
        if (step->all[i].encoding != ZYDIS_OPERAND_ENCODING_MASK)
            step->shown[step->count++] = &step->all[i];
    if (step->decoded.mnemonic == ZYDIS_MNEMONIC_FXCH && step->count == 1)
        step->shown[step->count++] = &step->all[1];
    if (step->decoded.meta.category == ZYDIS_CATEGORY_STRINGOP ||
        step->decoded.attributes & ZYDIS_ATTRIB_HAS_LOCK)
        step->effect = (HlEffect){.kind = HL_EFFECT_GENERIC};
}

HlDatum *hl_dataflow_evaluate(HlDataFlow *pass, HlState *state, uint32_t index)
{
    const HlInstruction *instruction = hl_code_instruction(pass->code, index);
    Step step = {.pass = pass,
                 .values = &pass->values,
                 .state = state,
                 .instruction = instruction,
                 .effect = hl_effect_of(instruction->mnemonic)};
    pass->values.instruction = index;
    if (!hl_code_operands(pass->code, index, &step.decoded, step.all))
        return NULL;
    list_operands(&step);
    switch (instruction->flow) {
    case HL_FLOW_BRANCH:
        return condition(&step, step.effect.detail);
    case HL_FLOW_TABLE:
        return input(&step, 0);
    case HL_FLOW_CALL:
        run_call(&step);
        return NULL;
    case HL_FLOW_NEXT:
        run_effect(&step);
        return NULL;
    default:
        return NULL;
    }
}
