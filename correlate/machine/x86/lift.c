/* Turns an x86-64 instruction into neutral operations. */

#include "correlate/machine/x86/x86.h"

enum {
    RAX = HL_GENERAL_0,
    RCX,
    RDX,
    RBX,
    RSI = RAX + 6,
    RDI,
};

typedef struct {
    const HlInstruction *instruction;
    const HlX86Mnemonic *is;
    ZydisDecodedInstruction decoded;
    ZydisDecodedOperand all[ZYDIS_MAX_OPERAND_COUNT];
    HlOperand shown[ZYDIS_MAX_OPERAND_COUNT]; /* as Intel syntax has them, without a mask */
    unsigned count;
    HlOperations *operations;
    HlOperation *last;
} Lifter;

static HlRegister register_of(ZydisRegister name)
{
    switch (ZydisRegisterGetClass(name)) {
    case ZYDIS_REGCLASS_GPR8:
    case ZYDIS_REGCLASS_GPR16:
    case ZYDIS_REGCLASS_GPR32:
    case ZYDIS_REGCLASS_GPR64:
        name = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, name);
        return name == ZYDIS_REGISTER_RSP   ? HL_STACK_POINTER
               : name == ZYDIS_REGISTER_RBP ? HL_FRAME_POINTER
                                            : (HlRegister)(RAX + name - ZYDIS_REGISTER_RAX);
    case ZYDIS_REGCLASS_XMM:
    case ZYDIS_REGCLASS_YMM:
    case ZYDIS_REGCLASS_ZMM:
        return (HlRegister)(HL_VECTOR_0 + ZydisRegisterGetId(name));
    case ZYDIS_REGCLASS_MASK:
        return (HlRegister)(HL_PREDICATE_0 + ZydisRegisterGetId(name));
    case ZYDIS_REGCLASS_X87:
        return (HlRegister)(HL_FP_STACK_0 + ZydisRegisterGetId(name));
    default:
        return HL_NO_REGISTER;
    }
}

static HlOperand in_register(HlRegister reg)
{
    return (HlOperand){HL_OPERAND_REGISTER, .reg = reg};
}

static HlOperand constant(int64_t number)
{
    return (HlOperand){HL_OPERAND_CONSTANT, .number = number};
}

static HlOperand condition(int relation)
{
    return (HlOperand){HL_OPERAND_CONDITION, .number = relation};
}

static HlOperand on_stack(int64_t offset)
{
    return (HlOperand){HL_OPERAND_MEMORY, HL_STACK_POINTER, .bits = 64, .number = offset};
}

static HlOperand operand_of(const Lifter *lifter, const ZydisDecodedOperand *operand)
{
    if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER) {
        const ZydisRegister name = operand->reg.value;
        return (HlOperand){HL_OPERAND_REGISTER, register_of(name), .bits = operand->size,
                           .is_upper_part = name >= ZYDIS_REGISTER_AH && name <= ZYDIS_REGISTER_BH};
    }
    if (operand->type != ZYDIS_OPERAND_TYPE_MEMORY)
        return constant(operand->imm.value.s);
    const ZydisDecodedOperandMem *memory = &operand->mem;
    const uint64_t next = lifter->instruction->address + lifter->instruction->length;
    return (HlOperand){
        memory->type == ZYDIS_MEMOP_TYPE_AGEN ? HL_OPERAND_ADDRESS : HL_OPERAND_MEMORY,
        register_of(memory->base),
        register_of(memory->index),
        memory->scale,
        .is_thread_local =
            memory->segment == ZYDIS_REGISTER_FS || memory->segment == ZYDIS_REGISTER_GS,
        .is_broadcast = lifter->decoded.avx.broadcast.mode != ZYDIS_BROADCAST_MODE_INVALID,
        .bits = operand->size,
        .number = (int64_t)((uint64_t)memory->disp.value +
                            (memory->base == ZYDIS_REGISTER_RIP ? next : 0))};
}

static void begin(Lifter *lifter, HlOp op, HlLaneUse lanes)
{
    lifter->last = &lifter->operations->list[lifter->operations->count++];
    memset(lifter->last, 0, offsetof(HlOperation, inputs));
    lifter->last->op = op;
    lifter->last->lanes = lanes;
}

static void add_operands(HlOperand *list, uint8_t *count, const HlOperand *added, size_t size)
{
    memcpy(list + *count, added, size);
    *count += (uint8_t)(size / sizeof *added);
}

#define OPERANDS(...) (const HlOperand[]){__VA_ARGS__}, sizeof((const HlOperand[]){__VA_ARGS__})
#define READS(lifter, ...) \
    add_operands((lifter)->last->inputs, &(lifter)->last->input_count, OPERANDS(__VA_ARGS__))
#define WRITES(lifter, ...) \
    add_operands((lifter)->last->outputs, &(lifter)->last->output_count, OPERANDS(__VA_ARGS__))

static void lift_all(Lifter *lifter)
{
    for (unsigned i = 0; i < lifter->decoded.operand_count; i++) {
        const ZydisDecodedOperand *raw = &lifter->all[i];
        const HlOperand operand = operand_of(lifter, raw);
        if (hl_operand_is(&operand, HL_NO_REGISTER) || raw->encoding == ZYDIS_OPERAND_ENCODING_MASK)
            continue;
        if (raw->actions & ZYDIS_OPERAND_ACTION_MASK_READ)
            READS(lifter, operand);
        if (raw->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE)
            WRITES(lifter, operand);
    }
}

static void move_stack_pointer(Lifter *lifter, int64_t bytes)
{
    begin(lifter, HL_OP_ADD, HL_LANES_NONE);
    READS(lifter, in_register(HL_STACK_POINTER), constant(bytes));
    WRITES(lifter, in_register(HL_STACK_POINTER));
}

/* The x87 registers turn as a ring, so that a balanced iteration restores their places. */
static void rotate_x87(Lifter *lifter, int by)
{
    begin(lifter, HL_OP_ROTATE_STACK, HL_LANES_NONE);
    READS(lifter, constant(by));
}

/* Only result registers change: code that reads another after a call knows that it survives. */
static void lift_call(Lifter *lifter)
{
    const char *callee = lifter->instruction->callee;
    if (callee && g_str_has_prefix(callee, "_ZGV") && g_ascii_islower(callee[4]))
        lifter->last->vector_bits = callee[4] == 'b' ? 128 : callee[4] == 'e' ? 512 : 256;
    READS(lifter, in_register(RDI), in_register(RSI), in_register(RDX), in_register(RCX),
          in_register(RAX), in_register(RBX));
    WRITES(lifter, in_register(RAX), in_register(HL_VECTOR_0));
    begin(lifter, HL_OP_UNKNOWN, HL_LANES_NONE);
    WRITES(lifter, in_register(RDX), in_register(HL_VECTOR_0 + 1), in_register(HL_FP_STACK_0),
           in_register(HL_FLAGS));
}

/* By the low three bits of an immediate. */
static uint8_t relation_by_predicate(int64_t predicate)
{
    const uint8_t less = HL_RELATION_LESS, greater = HL_RELATION_GREATER, equal = HL_RELATION_EQUAL;
    const uint8_t relations[] = {equal,   less, less | equal, 0, less | greater, greater | equal,
                                 greater, 0};
    return relations[predicate & 7];
}

/* Zydis hides st0 in some forms and shows it in others. */
static void lift_x87(Lifter *lifter, HlOperand last)
{
    const HlOperand top = in_register(HL_FP_STACK_0);
    const HlOperand first = lifter->count == 2 ? lifter->shown[0] : top;
    if (lifter->is->operands == HL_X86_X87_STORE) {
        READS(lifter, top);
        WRITES(lifter, lifter->shown[0]);
    } else if (lifter->is->operands == HL_X86_X87_LOAD) {
        READS(lifter, last);
        WRITES(lifter, in_register(HL_FP_STACK_0 + 7));
        rotate_x87(lifter, 7);
    } else {
        READS(lifter, lifter->is->number ? last : first, lifter->is->number ? first : last);
        WRITES(lifter, first);
    }
}

static void lift_operands(Lifter *lifter, HlX86Operands operands)
{
    const HlOperand *shown = lifter->shown;
    const unsigned count = lifter->count;
    const HlOperand a = shown[MAX(count, 2) - 2];
    const HlOperand b = count ? shown[count - 1] : constant(lifter->decoded.mnemonic);
    const int number = lifter->is->number;
    switch (operands) {
    case HL_X86_ALL:
        lift_all(lifter);
        return;
    case HL_X86_NOTHING:
        return;
    case HL_X86_FLAGS:
        READS(lifter, a, b);
        if (lifter->last->op == HL_OP_COMPARE)
            WRITES(lifter, in_register(HL_FLAGS));
        return;
    case HL_X86_EXCHANGE: {
        const HlOperand other = operand_of(lifter, &lifter->all[1]);
        READS(lifter, shown[0], other);
        WRITES(lifter, other, shown[0]);
        return;
    }
    case HL_X86_PUSH:
        READS(lifter, b);
        WRITES(lifter, on_stack(-8));
        move_stack_pointer(lifter, -8);
        return;
    case HL_X86_POP:
        READS(lifter, on_stack(0));
        WRITES(lifter, b);
        move_stack_pointer(lifter, 8);
        return;
    case HL_X86_X87_LOAD:
    case HL_X86_X87_STORE:
    case HL_X86_X87_PAIR:
        lift_x87(lifter, b);
        return;
    case HL_X86_LAST:
        READS(lifter, b.kind == HL_OPERAND_CONSTANT && count > 2 ? a : b);
        break;
    case HL_X86_PAIR:
        READS(lifter, a, b);
        break;
    case HL_X86_CARRY:
        READS(lifter, a, b, condition(HL_RELATION_LESS | HL_RELATION_UNSIGNED));
        break;
    case HL_X86_PREDICATE:
        READS(lifter, shown[MAX(count, 3) - 3], a);
        lifter->last->relation |= relation_by_predicate(b.number);
        break;
    case HL_X86_STEP:
        READS(lifter, b, constant(number));
        break;
    case HL_X86_NEGATE:
        READS(lifter, constant(number), b);
        break;
    case HL_X86_FUSED:
        READS(lifter, shown[number / 100 - 1], shown[number / 10 % 10 - 1], shown[number % 10 - 1]);
        break;
    case HL_X86_SET:
        READS(lifter, condition(lifter->is->relation));
        break;
    case HL_X86_MOVE_IF:
        READS(lifter, b, a, condition(lifter->is->relation));
        break;
    case HL_X86_BLEND:
        READS(lifter, shown[1 + (count == 4)], shown[count == 4],
              count == 4 ? b : in_register(HL_VECTOR_0));
        break;
    case HL_X86_BLEND_BY_MASK:
        READS(lifter, b, a, in_register(register_of(lifter->decoded.avx.mask.reg)));
        lifter->last->predicate = HL_NO_REGISTER;
    }
    WRITES(lifter, shown[0]);
}

/* Such as `xorps %xmm0,%xmm0` for zeros and `pcmpeqd %xmm0,%xmm0` for ones. */
static void fold_constant(const Lifter *lifter, HlOperation *operation)
{
    const HlOperand *first = &operation->inputs[0];
    for (unsigned i = 0; i < operation->input_count; i++) {
        const HlOperand *input = &operation->inputs[i];
        if ((i < 2 || input->kind != HL_OPERAND_CONSTANT) &&
            (!hl_operand_is(input, first->reg) || input->is_upper_part != first->is_upper_part))
            return;
    }
    operation->op = HL_OP_COPY;
    operation->lanes = HL_LANES_MOVE;
    operation->inputs[0] = constant(lifter->is->number);
    operation->input_count = 1;
}

/* A move into the low lanes clears the others, unless it names a register for them. */
static HlRegister upper_lanes_of(const Lifter *lifter)
{
    const HlOperand *shown = lifter->shown;
    if (lifter->decoded.avx.mask.mode > ZYDIS_MASK_MODE_DISABLED ||
        shown[0].kind != HL_OPERAND_REGISTER)
        return HL_NO_REGISTER;
    if (lifter->decoded.encoding != ZYDIS_INSTRUCTION_ENCODING_LEGACY)
        return lifter->count == 3 && !hl_operand_is(&shown[2], shown[1].reg) ? shown[1].reg : 0;
    const bool keeps = lifter->is->lanes == HL_LANES_MOVE_FLOAT
                           ? shown[1].kind == HL_OPERAND_REGISTER
                           : lifter->decoded.mnemonic == ZYDIS_MNEMONIC_MOVLPS ||
                                 lifter->decoded.mnemonic == ZYDIS_MNEMONIC_MOVLPD;
    return keeps ? shown[0].reg : HL_NO_REGISTER;
}

static void describe_lanes(Lifter *lifter, HlOperation *operation)
{
    const ZydisInstructionCategory category = lifter->decoded.meta.category;
    operation->element_bits = lifter->is->element_bits;
    operation->result_element_bits = lifter->all[0].element_size;
    for (unsigned i = 0; i < lifter->decoded.operand_count; i++) {
        const ZydisDecodedOperand *raw = &lifter->all[i];
        const bool is_register = raw->type == ZYDIS_OPERAND_TYPE_REGISTER;
        const HlRegister reg = is_register ? register_of(raw->reg.value) : HL_NO_REGISTER;
        if (hl_is_vector_register(reg))
            operation->vector_bits =
                MAX(operation->vector_bits,
                    ZydisRegisterGetWidth(ZYDIS_MACHINE_MODE_LONG_64, raw->reg.value));
        if (!operation->element_bits && raw->actions & ZYDIS_OPERAND_ACTION_MASK_READ &&
            reg < HL_PREDICATE_0)
            operation->element_bits = MIN(raw->element_size, 64);
    }
    if (lifter->decoded.mnemonic == ZYDIS_MNEMONIC_INSERTPS ||
        lifter->decoded.mnemonic == ZYDIS_MNEMONIC_VINSERTPS)
        lifter->all[lifter->count - 2].size = 32;
    if (operation->lanes == HL_LANES_MOVE_FLOAT || operation->lanes == HL_LANES_MOVE_LOW)
        operation->upper_lanes = upper_lanes_of(lifter);
    if (operation->vector_bits || operation->lanes == HL_LANES_NONE ||
        operation->lanes == HL_LANES_SCALAR)
        return;
    const bool moves = category == ZYDIS_CATEGORY_DATAXFER || category == ZYDIS_CATEGORY_CONVERT;
    operation->lanes = category == ZYDIS_CATEGORY_STRINGOP ? HL_LANES_SCALAR
                       : moves                             ? HL_LANES_MOVE
                                                           : HL_LANES_INTEGER;
}

static void lift_computation(Lifter *lifter)
{
    const HlX86Mnemonic *is = lifter->is;
    const ZydisDecodedInstruction *decoded = &lifter->decoded;
    HlOperation *operation = lifter->last;
    operation->relation = is->relation;
    operation->scalar_only = is->op == HL_OP_MUL && decoded->operand_width == 64
                                 ? HL_OPERATOR_WIDE_MULTIPLY
                                 : is->scalar_only;
    operation->sets_flags = is->op != HL_OP_COMPARE && decoded->cpu_flags &&
                            (decoded->cpu_flags->modified || decoded->cpu_flags->undefined);
    if (decoded->avx.mask.mode == ZYDIS_MASK_MODE_MERGING)
        operation->predicate = register_of(decoded->avx.mask.reg);
    describe_lanes(lifter, operation);

    /* String instructions step their own pointers, and imul of one operand has two results. */
    if (decoded->attributes & ZYDIS_ATTRIB_HAS_LOCK)
        operation->op = HL_OP_RESULT;
    else if (decoded->meta.category == ZYDIS_CATEGORY_STRINGOP)
        operation->op = HL_OP_UNKNOWN;
    else if (lifter->count < 2 && (is->operands == HL_X86_PAIR || is->operands == HL_X86_FLAGS))
        operation->op = HL_OP_OTHER;
    lift_operands(lifter, operation->op == is->op ? is->operands : HL_X86_ALL);
    if (is->cancels)
        fold_constant(lifter, operation);
    if (is->pops)
        rotate_x87(lifter, 1);
}

void hl_x86_lift(const uint8_t *bytes, const HlInstruction *instruction, HlOperations *operations)
{
    Lifter lifter = {instruction, hl_x86_mnemonic(instruction->mnemonic), .operations = operations};
    hl_x86_decode(bytes, instruction, &lifter.decoded, lifter.all);
    for (unsigned i = 0; i < lifter.decoded.operand_count_visible; i++)
        if (lifter.all[i].encoding != ZYDIS_OPERAND_ENCODING_MASK)
            lifter.shown[lifter.count++] = operand_of(&lifter, &lifter.all[i]);
    if (instruction->flow == HL_FLOW_BRANCH || instruction->flow == HL_FLOW_TABLE) {
        begin(&lifter, HL_OP_BRANCH, HL_LANES_NONE);
        READS(&lifter, instruction->flow == HL_FLOW_TABLE ? lifter.shown[0]
                                                          : condition(lifter.is->relation));
    } else if (lifter.is->op == HL_OP_CALL) {
        begin(&lifter, HL_OP_CALL, HL_LANES_SCALAR);
        lift_call(&lifter);
    } else if (instruction->flow == HL_FLOW_NEXT && lifter.is->operands != HL_X86_NOTHING) {
        begin(&lifter, lifter.is->op, lifter.is->lanes);
        lift_computation(&lifter);
    }
}
