/* Turns an AArch64 instruction into neutral operations. */

#include "correlate/machine/aarch64/aarch64.h"

enum {
    /* No register has this number, so it holds what one operation hands to the next. */
    SCRATCH = HL_GENERAL_0 + HL_A64_ZERO_REGISTER,
    ARGUMENT_REGISTERS = 8,
    ALL_ELEMENTS = 31,
    LESS = HL_RELATION_LESS,
    GREATER = HL_RELATION_GREATER,
    EQUAL = HL_RELATION_EQUAL,
    UNSIGNED = HL_RELATION_UNSIGNED,
};

typedef struct {
    const HlInstruction *instruction;
    HlA64Instruction decoded;
    const HlA64Mnemonic *is;
    const HlA64Operand *shown[HL_A64_MAX_OPERANDS]; /* without the governing predicate */
    unsigned count;
    const HlA64Operand *governing;
    HlOperations *operations;
} Lifter;

static HlOperand in_register(HlRegister reg)
{
    return (HlOperand){HL_OPERAND_REGISTER, .reg = reg, .bits = 64};
}

static HlOperand constant(int64_t number)
{
    return (HlOperand){HL_OPERAND_CONSTANT, .number = number};
}

static uint8_t relation_of(unsigned condition)
{
    static const uint8_t of_even[8] = {
        EQUAL, GREATER | EQUAL | UNSIGNED, LESS, 0, GREATER | UNSIGNED, GREATER | EQUAL, GREATER};
    const uint8_t relation = of_even[condition / 2];
    return relation && condition & 1 ? relation ^ (LESS | GREATER | EQUAL) : relation;
}

static HlOperand condition(int relation)
{
    return (HlOperand){HL_OPERAND_CONDITION, .number = relation};
}

static HlRegister register_of(HlA64Register reg, unsigned after)
{
    if (reg.kind == HL_A64_GENERAL)
        return reg.number == HL_A64_ZERO_REGISTER ? HL_NO_REGISTER
                                                  : hl_a64_general_register(reg.number);
    if (reg.kind == HL_A64_PREDICATE)
        return (HlRegister)(HL_PREDICATE_0 + reg.number);
    return reg.kind ? (HlRegister)(HL_VECTOR_0 + (reg.number + after) % 32) : HL_NO_REGISTER;
}

static HlOperand output_of(const HlA64Operand *operand, unsigned after)
{
    return (HlOperand){HL_OPERAND_REGISTER, register_of(operand->reg, after),
                       .bits = operand->reg.bits};
}

static HlOperation *begin(Lifter *lifter, HlOp op, HlLaneUse lanes)
{
    HlOperation *operation = &lifter->operations->list[lifter->operations->count++];
    memset(operation, 0, offsetof(HlOperation, inputs));
    operation->op = op;
    operation->lanes = lanes;
    return operation;
}

static void reads(HlOperation *operation, HlOperand operand)
{
    operation->inputs[operation->input_count++] = operand;
}

static void writes(HlOperation *operation, HlOperand operand)
{
    operation->outputs[operation->output_count++] = operand;
}

/* A step on the way, which counts as no work of its own. */
static HlOperand prepare(Lifter *lifter, HlOp op, HlOperand a, HlOperand b)
{
    HlOperation *operation = begin(lifter, op, HL_LANES_MOVE);
    reads(operation, a);
    reads(operation, b);
    writes(operation, in_register(SCRATCH));
    return in_register(SCRATCH);
}

/* A shifted register may take an operation, so this comes before the `begin` of its user. */
static HlOperand input_of(Lifter *lifter, const HlA64Operand *operand)
{
    if (operand->kind == HL_A64_CONDITION)
        return condition(relation_of((unsigned)operand->number));
    if (operand->kind == HL_A64_LABEL)
        return (HlOperand){HL_OPERAND_ADDRESS, .number = operand->number};
    if (operand->kind == HL_A64_IMMEDIATE)
        return constant((int64_t)((uint64_t)operand->number << operand->amount));
    HlOperand value = output_of(operand, 0);
    if (!value.reg)
        return constant(0);
    if (operand->kind == HL_A64_MEMORY)
        return (HlOperand){HL_OPERAND_ADDRESS, value.reg, register_of(operand->index, 0),
                           (uint8_t)(1 << operand->amount), .bits = value.bits};
    const bool scales = operand->shift == HL_A64_LSL || operand->shift >= HL_A64_UXTB;
    if (!operand->amount)
        return value;
    if (scales && operand->amount < 8)
        return (HlOperand){HL_OPERAND_ADDRESS, .index = value.reg,
                           .scale = (uint8_t)(1 << operand->amount),
                           .is_signed = operand->shift >= HL_A64_SXTB, .bits = value.bits};
    return prepare(lifter,
                   scales                         ? HL_OP_SHIFT_LEFT
                   : operand->shift == HL_A64_ROR ? HL_OP_OTHER
                                                  : HL_OP_SHIFT_RIGHT,
                   value, constant(operand->amount));
}

static bool is_whole_vector(const HlA64Operand *operand)
{
    return (operand->kind == HL_A64_VECTOR || operand->kind == HL_A64_SCALABLE) &&
           !operand->has_lane;
}

static bool is_in_vector_register(const HlA64Operand *operand)
{
    return operand->kind >= HL_A64_SCALAR && operand->kind <= HL_A64_SCALABLE;
}

/* Where no operand is a whole vector. */
static HlLaneUse scalar_lanes(const Lifter *lifter, bool has_lane)
{
    const HlA64Operand *first = lifter->shown[0];
    if (lifter->is->lanes != HL_LANES_MOVE && lifter->is->operands != HL_A64_LOAD &&
        lifter->is->operands != HL_A64_STORE)
        return HL_LANES_SCALAR;
    if (has_lane)
        return first->kind == HL_A64_SCALAR ? HL_LANES_SHUFFLE : HL_LANES_MOVE_ONE;
    if (first->kind == HL_A64_SCALAR && lifter->shown[1]->kind == HL_A64_SCALAR &&
        lifter->count == 2)
        return HL_LANES_MOVE_FLOAT;
    return first->reg.bits == 128 ? HL_LANES_MOVE : HL_LANES_MOVE_LOW;
}

/* Starts the operation that does the instruction's work. */
static HlOperation *begin_work(Lifter *lifter, HlOp op)
{
    const HlA64Operand *first = lifter->shown[0], *last = first;
    HlOperation *operation = begin(lifter, op, lifter->is->lanes);
    bool uses_vectors = false, has_lane = false;
    for (unsigned i = 0; i < lifter->count; i++) {
        const HlA64Operand *operand = lifter->shown[i];
        if (!is_in_vector_register(operand))
            continue;
        uses_vectors = true;
        has_lane |= operand->has_lane;
        last = operand;
        operation->is_scalable |= operand->kind == HL_A64_SCALABLE;
        if (is_whole_vector(operand))
            operation->vector_bits = MAX(operation->vector_bits, operand->reg.bits);
    }
    operation->relation = lifter->is->relation;
    operation->sets_flags = lifter->is->sets_flags;
    operation->element_bits = MIN(last->reg.element_bits ?: 32, 64);
    operation->result_element_bits = first->reg.element_bits ?: first->reg.bits;
    operation->fills_vector = operation->vector_bits != 0;
    if (lifter->governing && lifter->governing->predication == 'm')
        operation->predicate = register_of(lifter->governing->reg, 0);
    if (first->kind == HL_A64_PREDICATE && !uses_vectors) {
        operation->lanes = HL_LANES_NONE;
    } else if (!uses_vectors) {
        if (operation->lanes != HL_LANES_MOVE && operation->lanes != HL_LANES_SCALAR)
            operation->lanes = lifter->is->scalar_only ? HL_LANES_SCALAR : HL_LANES_INTEGER;
        operation->scalar_only = op == HL_OP_MUL && lifter->shown[1]->reg.bits == 64
                                     ? HL_OPERATOR_WIDE_MULTIPLY
                                     : lifter->is->scalar_only;
    } else if (!operation->vector_bits) {
        operation->vector_bits = 128;
        operation->lanes = scalar_lanes(lifter, has_lane);
    } else if (first->kind == HL_A64_SCALAR && operation->lanes == HL_LANES_PACKED &&
               lifter->count == 2) {
        operation->lanes = HL_LANES_REDUCE;
    } else if (operation->lanes == HL_LANES_BITWISE) {
        /* copysign and popcount take a double through these, and only vectors the others. */
        operation->element_bits =
            op == HL_OP_SELECT || op == HL_OP_OTHER || last->reg.bits > 64 ? 64 : 32;
    }
    return operation;
}

typedef struct {
    HlOperand list[HL_MAX_OPERANDS];
    unsigned count;
} Inputs;

static Inputs inputs_between(Lifter *lifter, unsigned first, unsigned end)
{
    Inputs inputs = {.count = 0};
    for (unsigned i = first; i < end; i++) {
        const HlA64Operand *operand = lifter->shown[i];
        inputs.list[inputs.count] = input_of(lifter, operand);
        inputs.list[inputs.count++].is_broadcast =
            operand->has_lane && is_whole_vector(lifter->shown[0]);
        for (unsigned k = 1; k < operand->count; k++)
            inputs.list[inputs.count++] = output_of(operand, k);
    }
    return inputs;
}

static HlOperation *compute(Lifter *lifter, HlOp op, const HlOperand *inputs, unsigned count)
{
    HlOperation *operation = begin_work(lifter, op);
    for (unsigned i = 0; i < count; i++)
        reads(operation, inputs[i]);
    writes(operation, output_of(lifter->shown[0], 0));
    return operation;
}

#define COMPUTE(lifter, op, ...)                          \
    compute(lifter, op, (const HlOperand[]){__VA_ARGS__}, \
            sizeof((const HlOperand[]){__VA_ARGS__}) / sizeof(HlOperand))

static void lift_plain(Lifter *lifter, HlA64Operands operands)
{
    const HlA64Operand *first = lifter->shown[0];
    HlOp op = lifter->is->op;
    /* The upper half of a narrowing, one lane, and the bits that a vector's immediate leaves. */
    const bool keeps_part =
        first->has_lane || (lifter->decoded.is_upper_half &&
                            first->reg.element_bits < lifter->shown[1]->reg.element_bits);
    const bool updates = operands == HL_A64_UPDATE || keeps_part ||
                         (lifter->count == 2 && (op == HL_OP_OR || op == HL_OP_AND_NOT));
    Inputs in = inputs_between(lifter, !updates, lifter->count);
    if (operands == HL_A64_ACCUMULATE)
        in.list[in.count++] = output_of(first, 0);
    if (operands == HL_A64_REVERSED) {
        COMPUTE(lifter, op, in.list[1], in.list[0]);
        return;
    }
    if (keeps_part || (op == HL_OP_COPY && lifter->shown[1]->has_lane))
        op = HL_OP_SHUFFLE;
    /* The width of a bit field does not matter, as no width does. */
    HlOperation *operation = compute(lifter, op, in.list, op == HL_OP_SHIFT_LEFT ? 2 : in.count);
    if (op == HL_OP_COPY && operation->lanes == HL_LANES_MOVE && operation->predicate)
        operation->lanes = HL_LANES_BITWISE;
}

/* The scalar forms name all three. A vector form has one of them as its output. */
static void lift_product(Lifter *lifter)
{
    const Inputs in = inputs_between(lifter, lifter->count == 4, lifter->count);
    const bool adds_to_first = lifter->count == 3 && strstr(lifter->decoded.stem, "ml");
    HlOperation *product =
        COMPUTE(lifter, HL_OP_MUL, in.list[adds_to_first], in.list[1 + adds_to_first]);
    product->outputs[0].reg = SCRATCH;
    product->predicate = HL_NO_REGISTER;
    COMPUTE(lifter, lifter->is->op, in.list[adds_to_first ? 0 : 2], in_register(SCRATCH));
}

static HlOperand changed(Lifter *lifter, int how, HlOperand value)
{
    if (how == HL_A64_NEGATES && value.kind == HL_OPERAND_CONSTANT)
        return constant(-value.number);
    if (how == HL_A64_INCREMENTS)
        return prepare(lifter, HL_OP_ADD, value, constant(1));
    return how ? prepare(lifter, HL_OP_SUB, constant(how == HL_A64_INVERTS ? -1 : 0), value)
               : value;
}

/* csinc changes the side that is taken otherwise, and its alias cinc the only one, if so. */
static void lift_select(Lifter *lifter)
{
    const Inputs in = inputs_between(lifter, 1, lifter->count);
    if (lifter->governing) {
        COMPUTE(lifter, HL_OP_SELECT, in.list[0], in.list[1], output_of(lifter->governing, 0));
        return;
    }
    const bool is_alias = in.count == 2;
    const HlOperand other = changed(lifter, lifter->is->number, in.list[!is_alias]);
    COMPUTE(lifter, HL_OP_SELECT, is_alias ? other : in.list[0], is_alias ? in.list[0] : other,
            in.list[in.count - 1]);
}

static void lift_blend(Lifter *lifter)
{
    /* SVE's has the mask last, and repeats its output. */
    const bool has_four = lifter->count == 4;
    const Inputs in = inputs_between(lifter, has_four, lifter->count);
    const int places = has_four ? 123 : lifter->is->number;
    COMPUTE(lifter, HL_OP_SELECT, in.list[places / 100 - 1], in.list[places / 10 % 10 - 1],
            in.list[places % 10 - 1]);
}

static void lift_flags(Lifter *lifter)
{
    const bool is_conditional = lifter->is->operands == HL_A64_FLAGS_IF;
    const Inputs in = inputs_between(lifter, 0, MIN(lifter->count, 2));
    const HlOperand second = changed(lifter, lifter->is->number, in.list[in.count - 1]);
    HlOperation *operation = COMPUTE(lifter, lifter->is->op, in.list[0], second);
    operation->outputs[0] = in_register(is_conditional ? SCRATCH : HL_FLAGS);
    operation->output_count = !operation->sets_flags;
    if (is_conditional) {
        HlOperation *both = begin(lifter, HL_OP_AND, HL_LANES_NONE);
        reads(both, input_of(lifter, lifter->shown[3]));
        reads(both, in_register(SCRATCH));
        writes(both, in_register(HL_FLAGS));
    }
}

static uint8_t relation_by_name(const char *name)
{
    for (unsigned i = 0; i < 16; i++)
        if (g_str_has_suffix(name, hl_a64_condition_name(i)))
            return relation_of(i) | (name[0] == 'f' ? HL_RELATION_FP : 0);
    return 0;
}

static void lift_comparison(Lifter *lifter)
{
    const Inputs in = inputs_between(lifter, 1, lifter->count);
    HlOperation *operation = compute(lifter, HL_OP_COMPARE, in.list, in.count);
    operation->relation = relation_by_name(lifter->decoded.stem);
    if (lifter->is->operands != HL_A64_WHILE) {
        operation->sets_flags = lifter->governing && lifter->decoded.stem[0] != 'f';
        return;
    }
    /* The first lane is active where the counter has not reached the bound. */
    HlOperation *first = begin(lifter, HL_OP_COMPARE, HL_LANES_NONE);
    first->relation = operation->relation & UNSIGNED;
    reads(first, in.list[0]);
    reads(first, in.list[1]);
    writes(first, in_register(HL_FLAGS));
}

static void lift_count(Lifter *lifter)
{
    const HlA64Operand *count = lifter->shown[lifter->count - 1];
    if (count->kind != HL_A64_IMMEDIATE) { /* cnt also counts bits */
        const Inputs in = inputs_between(lifter, 1, lifter->count);
        compute(lifter, HL_OP_OTHER, in.list, in.count);
        return;
    }
    const bool is_in_elements = count->style == 'c';
    const int64_t least =
        count->number * (is_in_elements ? HL_A64_GRANULE / lifter->decoded.element_bits
                         : g_str_equal(lifter->decoded.stem, "addpl") ? HL_A64_GRANULE / 64
                                                                      : HL_A64_GRANULE / 8);
    const HlOperand base = input_of(lifter, lifter->shown[lifter->count - 2]);
    /* A frame is laid out as for the shortest vectors, so that its slots can be told apart. */
    const HlOperand amount =
        base.reg == HL_STACK_POINTER
            ? constant(least)
            : prepare(lifter,
                      !is_in_elements || count->pattern == ALL_ELEMENTS ? HL_OP_MUL : HL_OP_OTHER,
                      in_register(HL_VECTOR_SCALE), constant(least));
    if (lifter->is->op == HL_OP_COPY)
        COMPUTE(lifter, HL_OP_COPY, amount);
    else
        COMPUTE(lifter, lifter->is->op, base, amount);
}

static HlOperand memory_of(const Lifter *lifter, unsigned after)
{
    const HlA64Operand *address = lifter->shown[lifter->count - 1];
    const unsigned bits = hl_a64_access_bits(&lifter->decoded);
    const char *stem = lifter->decoded.stem;
    HlOperand memory = {HL_OPERAND_MEMORY,
                        register_of(address->reg, 0),
                        .is_signed = g_str_has_suffix(stem, "s") || g_str_has_suffix(stem, "sw"),
                        .is_broadcast = lifter->is->lanes == HL_LANES_BROADCAST,
                        .bits = (uint16_t)bits,
                        .number = after * bits / 8};
    if (address->indexing == HL_A64_POST_INDEX)
        return memory;
    memory.index = register_of(address->index, 0);
    memory.scale = (uint8_t)(1 << address->amount);
    memory.number +=
        address->number *
        (address->indexing == HL_A64_IN_VECTORS ? bits / 8 / MAX(lifter->shown[0]->count, 1) : 1);
    return memory;
}

static void transfer(Lifter *lifter, unsigned which)
{
    const HlA64Operand *data = lifter->shown[which];
    const bool loads = lifter->is->operands == HL_A64_LOAD;
    HlOperand memory = memory_of(lifter, which);
    HlOperation *operation =
        begin_work(lifter, data->count > 1 || data->has_lane ? HL_OP_SHUFFLE : HL_OP_COPY);
    if (hl_is_vector_register(memory.reg) || hl_is_vector_register(memory.index)) {
        operation->lanes = HL_LANES_GATHER;
        memory.bits = lifter->decoded.memory_bits;
    } else if (lifter->governing && operation->lanes == HL_LANES_MOVE) {
        operation->lanes = HL_LANES_MOVE_MASKED;
    }
    for (unsigned i = 0; i < MAX(data->count, 1); i++) {
        if (!loads || data->has_lane)
            reads(operation, i ? output_of(data, i) : input_of(lifter, data));
        if (loads)
            writes(operation, output_of(data, i));
    }
    (loads ? reads : writes)(operation, memory);
}

static void lift_access(Lifter *lifter)
{
    const HlA64Operand *address = lifter->shown[lifter->count - 1];
    const HlOperand base = output_of(address, 0);
    const bool is_pair = lifter->count == 3;
    /* A pair may load its own base. */
    const bool is_reversed = is_pair && output_of(lifter->shown[0], 0).reg == base.reg;
    transfer(lifter, is_reversed);
    if (is_pair)
        transfer(lifter, !is_reversed);
    if (address->indexing != HL_A64_PRE_INDEX && address->indexing != HL_A64_POST_INDEX)
        return;
    HlOperation *update = begin(lifter, HL_OP_ADD, HL_LANES_NONE);
    reads(update, base);
    reads(update, address->index.kind ? in_register(register_of(address->index, 0))
                                      : constant(address->number));
    writes(update, base);
}

static void lift_atomic(Lifter *lifter)
{
    HlOperation *operation = begin_work(lifter, HL_OP_RESULT);
    for (unsigned i = 0; i + 1 < lifter->count; i++) {
        if (lifter->is->number >> i & 1)
            writes(operation, output_of(lifter->shown[i], 0));
        else
            reads(operation, input_of(lifter, lifter->shown[i]));
    }
    reads(operation, memory_of(lifter, 0));
    if (!strstr(lifter->decoded.stem, "ldx") && !strstr(lifter->decoded.stem, "ldax"))
        writes(operation, memory_of(lifter, 0));
}

/* Only result registers change: code that reads another after a call knows that it survives. */
static void lift_call(Lifter *lifter)
{
    const char *callee = lifter->instruction->callee;
    HlOperation *call = begin(lifter, HL_OP_CALL, HL_LANES_SCALAR);
    if (callee && g_str_has_prefix(callee, "_ZGV") && g_ascii_islower(callee[4])) {
        call->vector_bits = 128;
        call->is_scalable = callee[4] == 's';
    }
    for (unsigned i = 0; i <= ARGUMENT_REGISTERS; i++) /* one more points to a large result */
        reads(call, in_register(hl_a64_general_register(i)));
    writes(call, in_register(HL_GENERAL_0));
    writes(call, in_register(HL_VECTOR_0));
    HlOperation *rest = begin(lifter, HL_OP_UNKNOWN, HL_LANES_NONE);
    writes(rest, in_register(HL_GENERAL_0 + 1));
    for (unsigned i = 1; i < 4; i++)
        writes(rest, in_register((HlRegister)(HL_VECTOR_0 + i)));
    writes(rest, in_register(HL_FLAGS));
}

/* cbz tests a register and tbz one of its bits, and both leave the flags alone. */
static void lift_branch(Lifter *lifter)
{
    HlOperand tested = input_of(lifter, lifter->shown[0]);
    if (lifter->is->flow == HL_FLOW_BRANCH) {
        const int64_t bit = lifter->count == 3 ? lifter->shown[1]->number : -1;
        const bool is_sign = bit == lifter->shown[0]->reg.bits - 1;
        if (bit >= 0 && !is_sign)
            tested = prepare(lifter, HL_OP_AND, tested, constant((int64_t)(UINT64_C(1) << bit)));
        HlOperation *test = begin(lifter, HL_OP_COMPARE, HL_LANES_INTEGER);
        test->relation = is_sign ? GREATER | EQUAL : EQUAL;
        test->relation ^= lifter->decoded.stem[2] == 'n' ? LESS | GREATER | EQUAL : 0;
        reads(test, tested);
        reads(test, constant(0));
        tested = in_register(SCRATCH);
        writes(test, tested);
    }
    reads(begin(lifter, HL_OP_BRANCH, HL_LANES_NONE), tested);
}

static void lift_computation(Lifter *lifter)
{
    const HlA64Mnemonic *is = lifter->is;
    Inputs in;
    switch (is->operands) {
    case HL_A64_NOTHING:
        break;
    case HL_A64_NEGATE:
        in = inputs_between(lifter, 1, lifter->count);
        COMPUTE(lifter, is->op, constant(is->number), in.list[0]);
        break;
    case HL_A64_INVERT:
        in = inputs_between(lifter, 1, lifter->count);
        COMPUTE(lifter, is->op, in.list[0], changed(lifter, HL_A64_INVERTS, in.list[1]));
        break;
    case HL_A64_CARRY: /* a subtraction borrows where the carry is clear */
        in = inputs_between(lifter, 1, lifter->count);
        COMPUTE(lifter, is->op, in.list[0], in.list[1],
                condition(UNSIGNED | (is->op == HL_OP_ADD ? GREATER | EQUAL : LESS)));
        break;
    case HL_A64_SYSTEM:
        COMPUTE(lifter, lifter->shown[1]->number == HL_A64_THREAD_POINTER ? HL_OP_COPY : is->op,
                in_register(HL_THREAD_POINTER));
        break;
    case HL_A64_PRODUCT:
        lift_product(lifter);
        break;
    case HL_A64_FLAGS:
    case HL_A64_FLAGS_IF:
        lift_flags(lifter);
        break;
    case HL_A64_SELECT:
        lift_select(lifter);
        break;
    case HL_A64_BLEND:
        lift_blend(lifter);
        break;
    case HL_A64_BY_NAME:
    case HL_A64_WHILE:
        lift_comparison(lifter);
        break;
    case HL_A64_COUNT:
        lift_count(lifter);
        break;
    case HL_A64_LOAD:
    case HL_A64_STORE:
        lift_access(lifter);
        break;
    case HL_A64_ATOMIC:
        lift_atomic(lifter);
        break;
    default:
        lift_plain(lifter, is->operands);
    }
}

void hl_a64_lift(const uint8_t *bytes, const HlInstruction *instruction, HlOperations *operations)
{
    Lifter lifter = {instruction, .operations = operations};
    if (!hl_a64_decode(bytes, instruction->address, &lifter.decoded))
        return;
    lifter.is = lifter.decoded.is;
    for (unsigned i = 0; i < lifter.decoded.count; i++) {
        const HlA64Operand *operand = &lifter.decoded.operands[i];
        if (operand->kind == HL_A64_GOVERNING)
            lifter.governing = operand;
        else
            lifter.shown[lifter.count++] = operand;
    }
    if (lifter.is->flow == HL_FLOW_CALL)
        lift_call(&lifter);
    else if (!lifter.count)
        return;
    else if (instruction->flow == HL_FLOW_BRANCH || instruction->flow == HL_FLOW_TABLE)
        lift_branch(&lifter);
    else
        lift_computation(&lifter);
}
