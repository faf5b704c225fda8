#include "correlate/record/call_frames.h"

#include <dwarf.h>

enum {
    MOST_REMEMBERED = 2, /* compilers nest DW_CFA_remember_state no deeper than 1 */
    MOST_OPERANDS = 8,
    OPERAND_BITS = 0x3f, /* of an instruction that holds its operand */
};

typedef struct {
    const uint8_t *at, *end;
    bool failed;
} Bytes;

/* What a function's FDE and its CIE say. */
typedef struct {
    uint64_t start, size;
    uint64_t code_factor, data_factor, return_column;
    uint8_t encoding;
    bool has_augmentation, is_signal_frame;
    Bytes common, own; /* instructions */
} Entry;

/* An expression is kept as its offset in the tables, since a signal handler has little stack. */
typedef struct {
    enum {
        SAME,
        UNDEFINED,
        AT_OFFSET,
        IS_OFFSET,
        IN_REGISTER,
        AT_EXPRESSION,
        IS_EXPRESSION,
    } kind;
    int32_t operand;
} Rule;

typedef struct {
    Rule cfa; /* IN_REGISTER or IS_EXPRESSION */
    uint64_t cfa_offset;
    Rule registers[HL_DWARF_REGISTERS];
} Row;

static Bytes bytes_from(const HlCallFrames *frames, uint64_t offset)
{
    const bool inside = offset < frames->size;
    return (Bytes){frames->bytes + (inside ? offset : frames->size), frames->bytes + frames->size,
                   !inside};
}

static Bytes take(Bytes *bytes, uint64_t size)
{
    bytes->failed |= size > (uint64_t)(bytes->end - bytes->at);
    const uint8_t *start = bytes->at;
    bytes->at = bytes->failed ? bytes->end : start + size;
    return (Bytes){start, bytes->failed ? start : bytes->at, bytes->failed};
}

static uint64_t take_unsigned(Bytes *bytes, unsigned size)
{
    uint64_t value = 0;
    for (Bytes field = take(bytes, size); field.end > field.at;)
        value = value << 8 | *--field.end;
    return value;
}

static uint64_t extend_sign(uint64_t value, unsigned bits)
{
    const uint64_t sign = (uint64_t)1 << (bits < 64 ? bits - 1 : 63);
    return (value ^ sign) - sign;
}

static uint64_t take_signed(Bytes *bytes, unsigned size)
{
    return extend_sign(take_unsigned(bytes, size), 8 * size);
}

static uint64_t take_leb(Bytes *bytes, bool is_signed)
{
    uint64_t value = 0, byte;
    unsigned bits = 0;
    do {
        byte = take_unsigned(bytes, 1);
        value |= (byte & 0x7f) << bits;
        bits += 7;
    } while (byte & 0x80 && bits < 64);
    return is_signed ? extend_sign(value, bits) : value;
}

static Bytes take_block(Bytes *bytes)
{
    return take(bytes, take_leb(bytes, false));
}

/* The number alone, whatever the encoding makes it relative to. */
static uint64_t take_encoded(Bytes *bytes, uint64_t encoding)
{
    const bool is_signed = encoding & DW_EH_PE_signed;
    const unsigned form = encoding & 7;
    if (form == DW_EH_PE_uleb128)
        return take_leb(bytes, is_signed);
    const unsigned size = form == DW_EH_PE_udata2 ? 2 : form == DW_EH_PE_udata4 ? 4 : 8;
    return is_signed ? take_signed(bytes, size) : take_unsigned(bytes, size);
}

static bool read_cie(const HlCallFrames *frames, uint64_t offset, Entry *entry)
{
    Bytes rest = bytes_from(frames, offset);
    Bytes cie = take(&rest, take_unsigned(&rest, 4));
    const uint64_t id = take_unsigned(&cie, 4), version = take_unsigned(&cie, 1);
    const uint8_t *letter = cie.at;
    while (take_unsigned(&cie, 1))
        continue;
    entry->code_factor = take_leb(&cie, false);
    entry->data_factor = take_leb(&cie, true);
    entry->return_column = version == 1 ? take_unsigned(&cie, 1) : take_leb(&cie, false);
    if (cie.failed || id || (*letter && *letter != 'z'))
        return false;
    entry->has_augmentation = *letter;
    for (Bytes data = *letter ? take_block(&cie) : cie; *letter; letter++) {
        entry->is_signal_frame |= *letter == 'S';
        if (*letter == 'R')
            entry->encoding = (uint8_t)take_unsigned(&data, 1);
        else if (*letter == 'P')
            take_encoded(&data, take_unsigned(&data, 1));
        else if (*letter == 'L')
            take(&data, 1);
    }
    entry->common = cie;
    return !cie.failed && entry->return_column < HL_DWARF_REGISTERS;
}

static bool read_fde(const HlCallFrames *frames, uint64_t offset, Entry *entry)
{
    *entry = (Entry){0};
    Bytes rest = bytes_from(frames, offset);
    Bytes fde = take(&rest, take_unsigned(&rest, 4));
    const uint64_t back = take_unsigned(&fde, 4);
    if (!back || !read_cie(frames, offset + 4 - back, entry))
        return false;
    const bool is_relative = (entry->encoding & 0x70) == DW_EH_PE_pcrel;
    entry->start =
        take_encoded(&fde, entry->encoding) + (is_relative ? frames->address + offset + 8 : 0);
    entry->size = take_encoded(&fde, entry->encoding);
    if (entry->has_augmentation)
        take_block(&fde);
    entry->own = fde;
    return !fde.failed;
}

bool hl_call_frames_next(const HlCallFrames *frames, size_t *offset, HlFrameIndexRow *row)
{
    for (;;) {
        const size_t here = *offset;
        Bytes rest = bytes_from(frames, here);
        const uint64_t size = take_unsigned(&rest, 4);
        if (take(&rest, size).failed)
            return false;
        *offset += 4 + size;
        Entry entry;
        if (read_fde(frames, here, &entry) && entry.size) {
            *row = (HlFrameIndexRow){(int32_t)(entry.start - frames->base),
                                     (int32_t)(frames->address + here - frames->base)};
            return true;
        }
    }
}

static bool find_entry(const HlCallFrames *frames, uint64_t address, Entry *entry)
{
    size_t low = 0;
    for (size_t high = frames->rows; low < high;) {
        const size_t middle = low + (high - low) / 2;
        if (frames->index[middle].start <= (int64_t)(address - frames->base))
            low = middle + 1;
        else
            high = middle;
    }
    return low &&
           read_fde(frames, frames->base + (uint64_t)frames->index[low - 1].entry - frames->address,
                    entry) &&
           address - entry->start < entry->size;
}

/* The instructions that build the row for one address. */
typedef struct {
    const HlCallFrames *frames;
    const Entry *entry;
    Bytes code;
    uint64_t location;
    Row row, initial, remembered[MOST_REMEMBERED];
    unsigned depth;
} Program;

static Rule take_expression(Program *p, bool is_value)
{
    const Rule rule = {is_value ? IS_EXPRESSION : AT_EXPRESSION,
                       (int32_t)(p->code.at - p->frames->bytes)};
    take_block(&p->code);
    return rule;
}

static int32_t take_offset(Program *p, bool is_signed)
{
    return (int32_t)(take_leb(&p->code, is_signed) * p->entry->data_factor);
}

static Rule take_rule(Program *p, uint64_t operation, uint64_t column)
{
    switch (operation) {
    case DW_CFA_offset_extended:
    case DW_CFA_offset_extended_sf:
        return (Rule){AT_OFFSET, take_offset(p, operation == DW_CFA_offset_extended_sf)};
    case DW_CFA_val_offset:
    case DW_CFA_val_offset_sf:
        return (Rule){IS_OFFSET, take_offset(p, operation == DW_CFA_val_offset_sf)};
    case DW_CFA_register:
        return (Rule){IN_REGISTER, (int32_t)take_leb(&p->code, false)};
    case DW_CFA_expression:
    case DW_CFA_val_expression:
        return take_expression(p, operation == DW_CFA_val_expression);
    case DW_CFA_restore_extended:
        return p->initial.registers[column < HL_DWARF_REGISTERS ? column : 0];
    case DW_CFA_undefined:
        return (Rule){UNDEFINED, 0};
    default:
        p->code.failed |= operation != DW_CFA_same_value;
        return (Rule){SAME, 0};
    }
}

static void set_rule(Program *p, uint64_t operation, uint64_t column)
{
    const Rule rule = take_rule(p, operation, column);
    if (column < HL_DWARF_REGISTERS)
        p->row.registers[column] = rule;
}

static void set_cfa(Program *p, uint64_t operation)
{
    if (operation != DW_CFA_def_cfa_offset && operation != DW_CFA_def_cfa_offset_sf)
        p->row.cfa = (Rule){IN_REGISTER, (int32_t)take_leb(&p->code, false)};
    if (operation == DW_CFA_def_cfa || operation == DW_CFA_def_cfa_offset)
        p->row.cfa_offset = take_leb(&p->code, false);
    else if (operation != DW_CFA_def_cfa_register)
        p->row.cfa_offset = (uint64_t)take_offset(p, true);
}

static void execute_extended(Program *p, uint64_t operation)
{
    switch (operation) {
    case DW_CFA_nop:
    case DW_CFA_AARCH64_negate_ra_state:
        break;
    case DW_CFA_GNU_args_size:
        take_leb(&p->code, false);
        break;
    case DW_CFA_advance_loc1:
    case DW_CFA_advance_loc2:
    case DW_CFA_advance_loc4:
        p->location += p->entry->code_factor *
                       take_unsigned(&p->code, 1U << (operation - DW_CFA_advance_loc1));
        break;
    case DW_CFA_remember_state:
        p->code.failed |= p->depth == MOST_REMEMBERED;
        if (!p->code.failed)
            p->remembered[p->depth++] = p->row;
        break;
    case DW_CFA_restore_state:
        p->code.failed |= !p->depth;
        if (!p->code.failed)
            p->row = p->remembered[--p->depth];
        break;
    case DW_CFA_def_cfa:
    case DW_CFA_def_cfa_sf:
    case DW_CFA_def_cfa_register:
    case DW_CFA_def_cfa_offset:
    case DW_CFA_def_cfa_offset_sf:
        set_cfa(p, operation);
        break;
    case DW_CFA_def_cfa_expression:
        p->row.cfa = take_expression(p, true);
        break;
    default:
        set_rule(p, operation, take_leb(&p->code, false));
    }
}

static bool execute(Program *p, Bytes code, uint64_t address)
{
    for (p->code = code; p->code.at < code.end && !p->code.failed && p->location <= address;) {
        const uint64_t byte = take_unsigned(&p->code, 1), operand = byte & OPERAND_BITS;
        if (byte - operand == DW_CFA_advance_loc)
            p->location += operand * p->entry->code_factor;
        else if (byte - operand == DW_CFA_offset)
            set_rule(p, DW_CFA_offset_extended, operand);
        else if (byte - operand == DW_CFA_restore)
            set_rule(p, DW_CFA_restore_extended, operand);
        else
            execute_extended(p, byte);
    }
    return !p->code.failed;
}

/* What rules are evaluated in. */
typedef struct {
    const HlCallFrames *frames;
    const HlStackReader *stack;
    const HlFrameState *state;
    uint64_t cfa;
} Frame;

static bool register_value(const Frame *frame, uint64_t number, uint64_t *value)
{
    if (number >= HL_DWARF_REGISTERS || !(frame->state->known >> number & 1))
        return false;
    *value = frame->state->values[number];
    return true;
}

static bool operand_value(const Frame *frame, Bytes *code, uint64_t operation, uint64_t *value)
{
    if (operation >= DW_OP_breg0 && operation <= DW_OP_breg31) {
        if (!register_value(frame, operation - DW_OP_breg0, value))
            return false;
        *value += take_leb(code, true);
    } else if (operation >= DW_OP_lit0 && operation <= DW_OP_lit31) {
        *value = operation - DW_OP_lit0;
    } else if (operation >= DW_OP_const1u && operation <= DW_OP_const8s) {
        const unsigned size = 1U << (operation - DW_OP_const1u) / 2;
        *value = operation % 2 ? take_signed(code, size) : take_unsigned(code, size);
    } else if (operation == DW_OP_constu || operation == DW_OP_consts) {
        *value = take_leb(code, operation == DW_OP_consts);
    } else {
        return false;
    }
    return true;
}

static bool combine(uint64_t operation, uint64_t *left, uint64_t right)
{
    switch (operation) {
    case DW_OP_plus:
        *left += right;
        return true;
    case DW_OP_minus:
        *left -= right;
        return true;
    case DW_OP_mul:
        *left *= right;
        return true;
    case DW_OP_and:
        *left &= right;
        return true;
    case DW_OP_shl:
        *left <<= right % 64;
        return true;
    case DW_OP_ge:
        *left = (int64_t)*left >= (int64_t)right;
        return true;
    default:
        return false;
    }
}

/* The operations are those of PLT stubs, realigned stacks and glibc's assembly code. */
static bool evaluate(const Frame *frame, Rule rule, uint64_t *result)
{
    Bytes rest = bytes_from(frame->frames, (uint64_t)rule.operand), code = take_block(&rest);
    uint64_t operands[MOST_OPERANDS] = {frame->cfa};
    unsigned count = 1;
    for (bool ok = true; code.at < code.end; code.failed |= !ok) {
        const uint64_t operation = take_unsigned(&code, 1);
        uint64_t *top = &operands[count ? count - 1 : 0];
        if (count < MOST_OPERANDS && operand_value(frame, &code, operation, &operands[count])) {
            count++;
        } else if (count && operation == DW_OP_plus_uconst) {
            *top += take_leb(&code, false);
        } else if (count && operation == DW_OP_deref) {
            ok = frame->stack->read(frame->stack->context, *top, top);
        } else {
            ok = operation == DW_OP_drop ? count > 0
                                         : count > 1 && combine(operation, top - 1, *top);
            count -= ok;
        }
    }
    *result = count ? operands[count - 1] : 0;
    return count && !code.failed;
}

static bool recover(const Frame *frame, Rule rule, unsigned column, uint64_t *value)
{
    if (rule.kind == SAME || rule.kind == IN_REGISTER)
        return register_value(frame, rule.kind == SAME ? column : (uint64_t)rule.operand, value);
    *value = frame->cfa + (uint64_t)rule.operand;
    if (rule.kind == UNDEFINED || (rule.kind >= AT_EXPRESSION && !evaluate(frame, rule, value)))
        return false;
    if (rule.kind == IS_OFFSET || rule.kind == IS_EXPRESSION)
        return true;
    /* The tables do not follow an epilogue's pops: what was saved below the stack is restored. */
    if (*value < frame->state->values[HL_DWARF_SP])
        return register_value(frame, column, value);
    return frame->stack->read(frame->stack->context, *value, value);
}

static bool find_cfa(Frame *frame, const Row *row)
{
    uint64_t value;
    if (row->cfa.kind == SAME || !recover(frame, row->cfa, 0, &value))
        return false;
    frame->cfa = value + (row->cfa.kind == IN_REGISTER ? row->cfa_offset : 0);
    return frame->cfa >= frame->state->values[HL_DWARF_SP];
}

HlUnwindStep hl_call_frames_step(const HlCallFrames *frames, uint64_t address,
                                 const HlStackReader *stack, HlFrameState *state)
{
    Entry entry;
    /* What a signal interrupted did not call the handler. */
    if (!find_entry(frames, address, &entry) || entry.is_signal_frame)
        return HL_UNWIND_FAILED;
    Program program = {.frames = frames, .entry = &entry, .location = entry.start};
    if (!execute(&program, entry.common, address))
        return HL_UNWIND_FAILED;
    program.initial = program.row;
    if (!execute(&program, entry.own, address))
        return HL_UNWIND_FAILED;
    if (program.row.registers[entry.return_column].kind == UNDEFINED)
        return HL_UNWIND_OUTERMOST;
    Frame frame = {frames, stack, state, 0};
    if (!find_cfa(&frame, &program.row))
        return HL_UNWIND_FAILED;
    HlFrameState caller = {.known = (uint64_t)1 << HL_DWARF_SP};
    for (unsigned i = 0; i < HL_DWARF_REGISTERS; i++)
        caller.known |= (uint64_t)recover(&frame, program.row.registers[i], i, &caller.values[i])
                        << i;
    caller.values[HL_DWARF_SP] = frame.cfa;
    caller.pc = hl_return_address(caller.values[entry.return_column]);
    if (!(caller.known >> entry.return_column & 1) ||
        (caller.pc == state->pc && frame.cfa == state->values[HL_DWARF_SP]))
        return HL_UNWIND_FAILED;
    *state = caller;
    return caller.pc ? HL_UNWOUND : HL_UNWIND_OUTERMOST;
}
