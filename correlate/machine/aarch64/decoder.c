/* Where AArch64 instructions go, and what is known of them without their operands. */
#include <elf.h>

#include "correlate/machine/aarch64/aarch64.h"

enum {
    FRAME_POINTER = 29,
    LINK_REGISTER = 30,
    ALWAYS = 14,
};

HlRegister hl_a64_general_register(unsigned number)
{
    return number == FRAME_POINTER          ? HL_FRAME_POINTER
           : number == HL_A64_STACK_POINTER ? HL_STACK_POINTER
                                            : (HlRegister)(HL_GENERAL_0 + number);
}

static bool is_general(const HlA64Operand *operand, unsigned number)
{
    return operand->kind == HL_A64_GENERAL && operand->reg.number == number;
}

static uint16_t properties_of(const HlA64Instruction *decoded)
{
    const HlA64Operand *operands = decoded->operands;
    uint16_t properties = decoded->is->properties;
    for (unsigned i = 0; i < decoded->count; i++) {
        const HlA64Kind kind = operands[i].kind;
        if (kind == HL_A64_SCALAR || kind == HL_A64_VECTOR)
            properties |= HL_IS_BASELINE_VECTOR;
        else if (kind >= HL_A64_SCALABLE && kind <= HL_A64_GOVERNING)
            properties |= HL_IS_EXTENDED_VECTOR;
    }
    if (decoded->count && operands->kind >= HL_A64_VECTOR)
        properties &= (uint16_t)~HL_MAY_TRAP;
    if (decoded->count == 3 && is_general(&operands[0], FRAME_POINTER) &&
        is_general(&operands[1], LINK_REGISTER) && operands[2].kind == HL_A64_MEMORY)
        properties |= decoded->is->operands == HL_A64_STORE ? HL_SAVES_FRAME_POINTER
                                                            : HL_RESTORES_FRAME_POINTER;
    return properties;
}

static uint64_t read_instruction(const uint8_t *bytes, size_t size, HlInstruction *instruction)
{
    HlA64Instruction decoded;
    if (size < HL_A64_WORD)
        return 0;
    /* The tables have every branch, so the word of a newer extension does not end its loop. */
    instruction->length = HL_A64_WORD;
    instruction->flow = HL_FLOW_NEXT;
    if (!hl_a64_decode(bytes, instruction->address, &decoded))
        return 0;
    instruction->mnemonic = (uint16_t)g_str_hash(decoded.name);
    instruction->properties = properties_of(&decoded);
    instruction->flow = decoded.is->flow;
    if (instruction->flow == HL_FLOW_NEXT || !decoded.count)
        return 0;
    const HlA64Operand *last = &decoded.operands[decoded.count - 1];
    if (decoded.operands->kind == HL_A64_CONDITION && decoded.operands->number < ALWAYS)
        instruction->flow = HL_FLOW_BRANCH;
    if (last->kind == HL_A64_LABEL)
        instruction->target = (uint64_t)last->number;
    return 0;
}

/* b and bl. Sections are aligned in memory as they are in the program. */
static const uint8_t *find_call(const uint8_t *bytes, const uint8_t *end, int64_t *distance)
{
    for (size_t at = -(uintptr_t)bytes % HL_A64_WORD; (ptrdiff_t)at + HL_A64_WORD <= end - bytes;
         at += HL_A64_WORD) {
        HlA64Instruction decoded;
        if ((bytes[at + 3] & 0x7c) == 0x14 && hl_a64_decode(bytes + at, 0, &decoded)) {
            *distance = decoded.operands->number;
            return bytes + at;
        }
    }
    return NULL;
}

static HlRegister dwarf_register(unsigned number)
{
    return number > LINK_REGISTER + 1 ? HL_NO_REGISTER
           : number > LINK_REGISTER   ? HL_STACK_POINTER
                                      : hl_a64_general_register(number);
}

const HlDecoder hl_aarch64_decoder = {EM_AARCH64, read_instruction, hl_a64_lift, hl_a64_format,
                                      find_call,  dwarf_register,   0x4007ffff};
