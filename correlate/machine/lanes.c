#include "correlate/machine/lanes.h"

#include <string.h>

#include "correlate/machine/operation.h"

enum {
    VECTOR_REGISTERS = 32,
    GENERAL_REGISTERS = 16,
    SLOTS = 32,
    PROLOGUE_BYTES = 192,
    CALL_WORK = 4
};

typedef enum {
    UNKNOWN, /* a constant, an address, a counter, or anything from before */
    SINGLE,  /* one float or integer of the data */
    LOADED,  /* bits from memory, which may be one element or several */
    TOTAL,   /* a scalar that lanes of a vector were folded into */
    PACKED,  /* several elements. In a general register, bits that came from such */
} Kind;

typedef struct {
    Kind kind;
    uint32_t bits;  /* that hold data; 0 if that is not known, or all hold the same */
    uint32_t steps; /* of a float, the lanes added to it; of an integer, the work that made it */
} Value;

typedef struct {
    int64_t start, end;
    Value value;
} Slot;

struct HlWorkMeter {
    const HlCode *code;
    bool has_frame_pointer;
    Value vectors[VECTOR_REGISTERS], generals[GENERAL_REGISTERS];
    Slot slots[SLOTS]; /* the latest spills */
    uint32_t spills;
    HlWork work;
};

typedef struct {
    ZydisDecodedInstruction decoded;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
    const ZydisDecodedOperand *sources[ZYDIS_MAX_OPERAND_COUNT]; /* not masks or immediates */
    Value inputs[ZYDIS_MAX_OPERAND_COUNT];
    unsigned count;
    Value replaced; /* what its first operand held, if that is a vector register */
    uint32_t width; /* of its widest vector register; 0 without any */
    bool stores;    /* to memory other than a spill slot */
} Step;

static uint32_t vector_width(const ZydisDecodedOperand *operand)
{
    if (operand->type != ZYDIS_OPERAND_TYPE_REGISTER)
        return 0;
    ZydisRegisterClass class = ZydisRegisterGetClass(operand->reg.value);
    bool is_vector =
        class == ZYDIS_REGCLASS_XMM || class == ZYDIS_REGCLASS_YMM || class == ZYDIS_REGCLASS_ZMM;
    return is_vector ? ZydisRegisterGetWidth(ZYDIS_MACHINE_MODE_LONG_64, operand->reg.value) : 0;
}

/* NULL unless it is a vector or general register. */
static Value *register_of(HlWorkMeter *meter, ZydisRegister name)
{
    ZydisRegister whole = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, name);
    if (whole >= ZYDIS_REGISTER_ZMM0 && whole <= ZYDIS_REGISTER_ZMM31)
        return &meter->vectors[whole - ZYDIS_REGISTER_ZMM0];
    if (whole >= ZYDIS_REGISTER_RAX && whole <= ZYDIS_REGISTER_R15)
        return &meter->generals[whole - ZYDIS_REGISTER_RAX];
    return NULL;
}

static bool is_memory(const ZydisDecodedOperand *operand)
{
    return operand->type == ZYDIS_OPERAND_TYPE_MEMORY && operand->mem.type != ZYDIS_MEMOP_TYPE_AGEN;
}

static bool is_slot(const HlWorkMeter *meter, const ZydisDecodedOperand *operand)
{
    return is_memory(operand) && !operand->mem.index &&
           (operand->mem.base == ZYDIS_REGISTER_RSP ||
            (operand->mem.base == ZYDIS_REGISTER_RBP && meter->has_frame_pointer));
}

static Value reload(const HlWorkMeter *meter, int64_t offset)
{
    for (uint32_t age = 1; age <= MIN(meter->spills, SLOTS); age++) {
        const Slot *slot = &meter->slots[(meter->spills - age) % SLOTS];
        if (slot->start <= offset && offset < slot->end)
            return slot->value;
    }
    return (Value){0};
}

static Value read_operand(HlWorkMeter *meter, const Step *step, const ZydisDecodedOperand *operand)
{
    if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER)
        return *register_of(meter, operand->reg.value);
    if (is_slot(meter, operand))
        return reload(meter, operand->mem.disp.value);
    bool is_fixed =
        operand->mem.base == ZYDIS_REGISTER_RIP || (!operand->mem.base && !operand->mem.index);
    if (is_fixed || step->decoded.avx.broadcast.mode != ZYDIS_BROADCAST_MODE_INVALID)
        return (Value){0};
    return (Value){LOADED, operand->size, 0};
}

/* Work on an integer that ends up in an address was address arithmetic. */
static void use_as_address(HlWorkMeter *meter, ZydisRegister name)
{
    Value *value = name <= ZYDIS_REGISTER_R15 ? register_of(meter, name) : NULL;
    if (value) {
        meter->work.scalar -= MIN(meter->work.scalar, value->steps);
        value->steps = 0;
    }
}

static void add_source(HlWorkMeter *meter, Step *step, const ZydisDecodedOperand *operand)
{
    if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY && !is_memory(operand)) {
        const ZydisRegister parts[] = {operand->mem.base, operand->mem.index};
        for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) {
            step->sources[step->count] = operand;
            step->inputs[step->count++] = *(register_of(meter, parts[i]) ?: &(Value){0});
        }
    } else if ((operand->actions & ZYDIS_OPERAND_ACTION_MASK_READ) &&
               (is_memory(operand) || (operand->type == ZYDIS_OPERAND_TYPE_REGISTER &&
                                       register_of(meter, operand->reg.value)))) {
        step->sources[step->count] = operand;
        step->inputs[step->count++] = read_operand(meter, step, operand);
    }
}

static bool read_step(HlWorkMeter *meter, uint32_t index, Step *step)
{
    if (!hl_code_operands(meter->code, index, &step->decoded, step->operands))
        return false;
    step->count = step->width = 0;
    step->stores = false;
    for (unsigned i = 0; i < step->decoded.operand_count; i++) {
        const ZydisDecodedOperand *operand = &step->operands[i];
        if (is_memory(operand)) {
            use_as_address(meter, operand->mem.base);
            use_as_address(meter, operand->mem.index);
            step->stores |=
                (operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) && !is_slot(meter, operand);
        }
        step->width = MAX(step->width, vector_width(operand));
        add_source(meter, step, operand);
    }
    bool is_vector = step->width && vector_width(&step->operands[0]);
    step->replaced = is_vector ? *register_of(meter, step->operands[0].reg.value) : (Value){0};
    return true;
}

static void write_result(HlWorkMeter *meter, const Step *step, Value result)
{
    for (unsigned i = 0; i < step->decoded.operand_count; i++) {
        const ZydisDecodedOperand *operand = &step->operands[i];
        if (!(operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE))
            continue;
        if (is_slot(meter, operand))
            meter->slots[meter->spills++ % SLOTS] = (Slot){
                operand->mem.disp.value, operand->mem.disp.value + operand->size / 8, result};
        else if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER &&
                 register_of(meter, operand->reg.value))
            *register_of(meter, operand->reg.value) = result;
    }
}

static bool has_input(const Step *step, Kind kind)
{
    for (unsigned i = 0; i < step->count; i++)
        if (step->inputs[i].kind == kind)
            return true;
    return false;
}

static bool has_scalar_input(const Step *step)
{
    return has_input(step, SINGLE) || has_input(step, TOTAL);
}

static uint32_t input_bits(const Step *step)
{
    uint32_t bits = 0;
    for (unsigned i = 0; i < step->count; i++)
        bits = MAX(bits, step->inputs[i].bits);
    return bits;
}

static Value last_input(const Step *step)
{
    return step->count ? step->inputs[step->count - 1] : (Value){0};
}

static bool has_one_source(const Step *step)
{
    for (unsigned i = 1; i < step->count; i++)
        if (step->sources[i]->type != ZYDIS_OPERAND_TYPE_REGISTER ||
            step->sources[0]->type != ZYDIS_OPERAND_TYPE_REGISTER ||
            step->sources[i]->reg.value != step->sources[0]->reg.value)
            return false;
    return true;
}

/* Such as `xorps %xmm0,%xmm0` for zeros and `pcmpeqd %xmm0,%xmm0` for ones. */
static bool makes_constant(const Step *step)
{
    const char *name = ZydisMnemonicGetString(step->decoded.mnemonic);
    return step->count > 1 && has_one_source(step) &&
           (strstr(name, "xor") || strstr(name, "pcmpeq") || strstr(name, "pternlog"));
}

static void count_width(HlWork *work, uint32_t bits)
{
    bits = CLAMP(bits, 64, 512);
    work->bits_at_width[g_bit_storage(bits / 64) - 1] += bits;
}

static Value count_packed(HlWork *work, uint32_t bits, uint32_t element)
{
    work->packed++;
    work->elements += MAX(2, bits / MAX(element, 8));
    count_width(work, bits);
    return (Value){PACKED, bits, 0};
}

static Value count_scalar(HlWork *work, uint32_t bits)
{
    work->scalar++;
    return (Value){SINGLE, bits, 0};
}

/* Only an xmm register is ever used in part. */
static uint32_t bits_in_use(const Step *step, uint32_t bits)
{
    return bits && step->width == 128 ? MIN(bits, 128) : step->width;
}

static uint32_t source_element(const Step *step)
{
    return hl_operation_of(step->decoded.mnemonic).element
               ?: MIN(step->sources[0]->element_size, 64);
}

static bool works_on_one(const Step *step)
{
    uint32_t bits = input_bits(step);
    return bits && bits <= source_element(step) && !has_input(step, PACKED);
}

static Value run_packed(HlWork *work, const Step *step)
{
    if (works_on_one(step) && step->width == 128)
        return count_scalar(work, input_bits(step));
    Value result = count_packed(work, bits_in_use(step, input_bits(step)), source_element(step));
    if (has_one_source(step) && strstr(ZydisMnemonicGetString(step->decoded.mnemonic), "pack"))
        result.bits /= 2;
    return result;
}

static Value run_convert(HlWork *work, const Step *step)
{
    uint32_t from = source_element(step), to = step->operands[0].element_size;
    if (works_on_one(step))
        return count_scalar(work, to);
    if (step->width == 128 && !input_bits(step) && !has_input(step, PACKED))
        return (Value){0};
    uint32_t read = step->sources[0]->size, bits = MIN(input_bits(step) ?: read, read);
    uint32_t made = vector_width(&step->operands[0]) ? bits / MAX(from, 8) * to : bits;
    count_packed(work, bits_in_use(step, MAX(bits, made)), MAX(from, to));
    return (Value){PACKED, MIN(made, step->width), 0};
}

static Value run_bitwise(HlWork *work, const Step *step)
{
    uint32_t bits = input_bits(step);
    /* Clang loads a double with movq for vpternlogq; elsewhere movq loads half a vector. */
    uint32_t element = step->decoded.mnemonic == ZYDIS_MNEMONIC_VPTERNLOGQ ? 64 : 32;
    bool is_narrow = bits && bits <= element && !has_input(step, PACKED);
    if (step->width == 128 && (has_scalar_input(step) || is_narrow))
        return count_scalar(work, MIN(bits, 64));
    if (step->width == 128 && !bits && !has_input(step, PACKED))
        return (Value){0};
    return count_packed(work, bits_in_use(step, bits), 32);
}

static bool is_lane(Value value, uint32_t element)
{
    return value.kind == PACKED || (value.kind == LOADED && value.bits > element);
}

/* Lanes that are added to each other finish a vector's sum. Added to a scalar, they keep order. */
static Value run_sum(HlWork *work, const Step *step)
{
    uint32_t element = source_element(step);
    Value a = step->inputs[0], b = step->inputs[1];
    if (!is_lane(a, element) && !is_lane(b, element))
        return count_scalar(work, element);
    Value other = is_lane(a, element) ? b : a;
    if (is_lane(other, element) || other.kind == TOTAL)
        return (Value){TOTAL, element, 0};
    work->scalar++;
    work->in_order = MAX(work->in_order, other.steps + 1);
    count_width(work, is_lane(a, element) ? a.bits ?: 128 : b.bits ?: 128);
    return (Value){SINGLE, element, other.steps + 1};
}

static Value run_scalar(HlWork *work, const Step *step)
{
    return count_scalar(work, MIN(step->operands[0].element_size, 64));
}

static void count_store(HlWork *work, uint32_t bits)
{
    work->stores++;
    count_width(work, bits);
}

static void count_lane_store(HlWork *work, Value vector)
{
    work->lane_moves++;
    count_store(work, vector.bits ?: 128);
}

static Value run_move(HlWork *work, const Step *step)
{
    if (step->stores)
        count_store(work, step->width);
    if (step->decoded.avx.mask.mode == ZYDIS_MASK_MODE_MERGING && step->stores)
        count_packed(work, step->width, step->operands[0].element_size);
    return last_input(step);
}

static Value run_shuffle(const Step *step)
{
    uint32_t bits = input_bits(step);
    if (has_one_source(step) && bits <= MAX(source_element(step), 32) && bits)
        return (Value){PACKED, 0, 0};
    if (bits > step->width || (bits == 64 && step->width == 128 && has_one_source(step)))
        return (Value){PACKED, bits, 0};
    return (Value){PACKED, bits ? step->width : 0, 0};
}

static bool is_element(Value value)
{
    return value.kind == SINGLE || (value.kind == LOADED && value.bits <= 64);
}

static Value run_interleave(HlWork *work, const Step *step)
{
    if (step->count < 2 || (has_one_source(step) && works_on_one(step)))
        return run_shuffle(step);
    if (is_element(step->inputs[0]) && is_element(step->inputs[1]) && works_on_one(step))
        work->lane_moves += 2;
    return (Value){PACKED, MIN(2 * input_bits(step), step->width), 0};
}

static Value run_move_lane(HlWork *work, const Step *step)
{
    if (!vector_width(&step->operands[0])) {
        if (step->stores) {
            count_lane_store(work, last_input(step));
            work->lane_moves++;
        }
        return (Value){PACKED, last_input(step).bits, 0};
    }
    work->lane_moves += is_element(last_input(step)) ? 2 : 0;
    uint32_t added = step->count ? MIN(step->sources[step->count - 1]->size, 64) : 64;
    if (step->decoded.mnemonic == ZYDIS_MNEMONIC_INSERTPS ||
        step->decoded.mnemonic == ZYDIS_MNEMONIC_VINSERTPS)
        added = 32;
    bool is_half = step->count > 1 && step->inputs[0].bits && step->inputs[0].bits + added <= 64;
    return (Value){PACKED, is_half ? step->inputs[0].bits + added : 128, 0};
}

static void store_low(HlWork *work, Value value, uint32_t bits, bool is_float)
{
    if (!is_lane(value, bits))
        work->scalar++;
    else if (value.bits != bits && (is_float || bits < 64))
        count_lane_store(work, value);
    else
        count_store(work, bits);
}

/* Whether a move replaces the low part of a vector and keeps the rest. */
static bool merges(const Step *step, bool is_float)
{
    bool is_legacy = step->decoded.encoding == ZYDIS_INSTRUCTION_ENCODING_LEGACY;
    if (!vector_width(&step->operands[0]) || step->decoded.avx.mask.mode > ZYDIS_MASK_MODE_DISABLED)
        return false;
    if (!is_legacy)
        return !has_one_source(step) && is_lane(step->inputs[0], 64);
    bool keeps = is_float ? vector_width(&step->operands[1]) != 0
                          : step->decoded.mnemonic == ZYDIS_MNEMONIC_MOVLPS ||
                                step->decoded.mnemonic == ZYDIS_MNEMONIC_MOVLPD;
    return keeps && is_lane(step->replaced, 64);
}

static Value run_move_low(HlWork *work, const Step *step, bool is_float)
{
    Value value = last_input(step);
    uint32_t bits = step->count ? MIN(step->sources[step->count - 1]->size, 64) : 64;
    if (merges(step, is_float)) {
        work->lane_moves += is_element(value) ? 2 : 0;
        return (Value){PACKED, 128, 0};
    }
    if (step->stores)
        store_low(work, value, step->operands[0].size, is_float);
    if (!vector_width(&step->operands[0]))
        return (Value){value.kind, value.bits, 0};
    if (is_float && step->count && vector_width(step->sources[step->count - 1]))
        return value;
    if (value.kind == PACKED)
        return (Value){PACKED, bits, 0};
    if (value.kind == UNKNOWN && !is_float && is_memory(step->sources[step->count - 1]))
        return value;
    return (Value){is_float || value.kind == SINGLE ? SINGLE : LOADED, bits, 0};
}

static Value run_vector(HlWork *work, const Step *step)
{
    HlOperationKind operation = hl_operation_of(step->decoded.mnemonic).kind;
    if (makes_constant(step) || step->count == 0)
        return (Value){0};
    switch (operation) {
    case HL_OP_CONVERT:
        return run_convert(work, step);
    case HL_OP_BITWISE:
        return run_bitwise(work, step);
    case HL_OP_SCALAR:
        return run_scalar(work, step);
    case HL_OP_SCALAR_SUM:
        return run_sum(work, step);
    case HL_OP_MOVE:
        return run_move(work, step);
    case HL_OP_MOVE_FLOAT:
    case HL_OP_MOVE_LOW:
        return run_move_low(work, step, operation == HL_OP_MOVE_FLOAT);
    case HL_OP_MOVE_LANE:
        return run_move_lane(work, step);
    case HL_OP_GATHER:
        work->lane_moves += 2;
        return count_packed(work, step->width, 32);
    case HL_OP_MOVE_MASKED:
        return count_packed(work, step->width, 32);
    case HL_OP_BROADCAST:
        return (Value){0};
    case HL_OP_INTERLEAVE:
        return run_interleave(work, step);
    case HL_OP_SHUFFLE:
        if (step->stores)
            count_store(work, step->width);
        return run_shuffle(step);
    default:
        return run_packed(work, step);
    }
}

/* Those that addresses and counters have no use for. */
static bool is_always_work(const Step *step)
{
    switch (step->decoded.mnemonic) {
    case ZYDIS_MNEMONIC_DIV:
    case ZYDIS_MNEMONIC_IDIV:
    case ZYDIS_MNEMONIC_MUL:
    case ZYDIS_MNEMONIC_MULX:
    case ZYDIS_MNEMONIC_XOR:
    case ZYDIS_MNEMONIC_ROL:
    case ZYDIS_MNEMONIC_ROR:
    case ZYDIS_MNEMONIC_RORX:
        return true;
    default:
        return step->decoded.meta.category == ZYDIS_CATEGORY_X87_ALU;
    }
}

static Value run_general(HlWork *work, const Step *step)
{
    if (makes_constant(step))
        return (Value){0};
    bool is_data = has_scalar_input(step) || has_input(step, LOADED);
    Value result = {is_data ? SINGLE : has_input(step, PACKED) ? PACKED : UNKNOWN, 0, 0};
    for (unsigned i = 0; i < step->count; i++)
        result.steps = MAX(result.steps, step->inputs[i].steps);
    ZydisInstructionCategory category = step->decoded.meta.category;
    ZydisMnemonic mnemonic = step->decoded.mnemonic;
    if (mnemonic == ZYDIS_MNEMONIC_CMP || mnemonic == ZYDIS_MNEMONIC_TEST) {
        work->tests += is_data;
    } else if (step->stores && result.kind == PACKED) {
        count_lane_store(work, last_input(step));
    } else if (step->stores || is_always_work(step) ||
               (is_data && category != ZYDIS_CATEGORY_DATAXFER &&
                category != ZYDIS_CATEGORY_CONVERT)) {
        work->scalar++;
        result.steps++;
    }
    return result;
}

/* The width that a function of the vector ABI works at, by its name; 0 for any other. */
static uint32_t vector_call_bits(const char *callee)
{
    if (!callee || !g_str_has_prefix(callee, "_ZGV") || !g_ascii_islower(callee[4]))
        return 0;
    return callee[4] == 'b' ? 128 : callee[4] == 'e' ? 512 : 256;
}

static void run_call(HlWorkMeter *meter, const char *callee)
{
    uint32_t bits = vector_call_bits(callee);
    memset(meter->vectors, 0, sizeof meter->vectors);
    meter->generals[0] = (Value){SINGLE, 0, 0};
    for (int i = 0; i < CALL_WORK; i++)
        meter->vectors[0] =
            bits ? count_packed(&meter->work, bits, 32) : count_scalar(&meter->work, 64);
}

static bool does_nothing_to_data(const ZydisDecodedInstruction *decoded)
{
    switch (decoded->meta.category) {
    case ZYDIS_CATEGORY_NOP:
    case ZYDIS_CATEGORY_WIDENOP:
    case ZYDIS_CATEGORY_PREFETCH:
    case ZYDIS_CATEGORY_PUSH:
    case ZYDIS_CATEGORY_POP:
    case ZYDIS_CATEGORY_RET:
    case ZYDIS_CATEGORY_COND_BR:
    case ZYDIS_CATEGORY_UNCOND_BR:
        return true;
    default:
        return decoded->mnemonic == ZYDIS_MNEMONIC_LEAVE;
    }
}

void hl_work_meter_run(HlWorkMeter *meter, uint32_t first, uint32_t end)
{
    for (uint32_t i = first; i < end; i++) {
        Step step;
        if (!read_step(meter, i, &step) || does_nothing_to_data(&step.decoded))
            continue;
        meter->work.uses_vex |=
            step.width && step.decoded.encoding != ZYDIS_INSTRUCTION_ENCODING_LEGACY;
        if (step.decoded.mnemonic == ZYDIS_MNEMONIC_CALL)
            run_call(meter, hl_code_instruction(meter->code, i)->callee);
        else
            write_result(meter, &step,
                         (step.width ? run_vector : run_general)(&meter->work, &step));
    }
}

HlWork hl_work_meter_take(HlWorkMeter *meter)
{
    HlWork work = meter->work;
    meter->work = (HlWork){0};
    for (int i = 0; i < VECTOR_REGISTERS; i++)
        meter->vectors[i].steps = 0;
    for (int i = 0; i < GENERAL_REGISTERS; i++)
        meter->generals[i].steps = 0;
    for (int i = 0; i < SLOTS; i++)
        meter->slots[i].value.steps = 0;
    return work;
}

static bool has_frame_pointer(const HlCode *code)
{
    static const uint8_t SET_UP[] = {0x48, 0x89, 0xe5}; /* mov %rsp,%rbp */
    HlRange entry = g_array_index(hl_binary_ranges(code->binary, code->function), HlRange, 0);
    size_t available;
    const uint8_t *bytes = hl_binary_bytes(code->binary, entry.start, &available);
    const uint8_t *found = memmem(
        bytes, MIN(MIN(available, entry.end - entry.start), PROLOGUE_BYTES), SET_UP, sizeof SET_UP);
    uint32_t index;
    if (!found || !hl_code_find(code, entry.start + (uint64_t)(found - bytes), &index))
        return false;
    /* After the frame is made, the same instruction only takes the address of a local. */
    while (index-- > 0 && hl_code_instruction(code, index)->address >= entry.start) {
        const HlInstruction *before = hl_code_instruction(code, index);
        if (before->mnemonic == ZYDIS_MNEMONIC_PUSH)
            return bytes[before->address - entry.start] == 0x55; /* push %rbp */
    }
    return false;
}

HlWorkMeter *hl_work_meter_new(const HlCode *code)
{
    HlWorkMeter *meter = g_new0(HlWorkMeter, 1);
    meter->code = code;
    meter->has_frame_pointer = has_frame_pointer(code);
    return meter;
}
