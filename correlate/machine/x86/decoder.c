/* Where x86-64 instructions end and where they go, without their operands. */
#include <elf.h>

#include "correlate/binary/imports.h"
#include "correlate/machine/x86/x86.h"

enum {
    OPCODE_PUSH_RBP = 0x55,
    OPCODE_POP_RBP = 0x5d,
    OPCODE_MOVS = 0xa4, /* of bytes; the next is of wider elements */
    OPCODE_STOS = 0xaa,
    OPCODE_CALL = 0xe8,
    OPCODE_JUMP = 0xe9,
    CALL_SIZE = 5,
    MOD_REGISTER = 3,
};

static ZydisDecoder new_decoder(void)
{
    ZydisDecoder decoder;
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    return decoder;
}

void hl_x86_decode(const uint8_t *bytes, const HlInstruction *instruction,
                   ZydisDecodedInstruction *decoded,
                   ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT])
{
    const ZydisDecoder decoder = new_decoder();
    if (!ZYAN_SUCCESS(
            ZydisDecoderDecodeFull(&decoder, bytes, instruction->length, decoded, operands)))
        *decoded = (ZydisDecodedInstruction){0};
}

static HlFlow flow_of(const ZydisDecodedInstruction *decoded)
{
    switch (decoded->mnemonic) {
    case ZYDIS_MNEMONIC_UD0:
    case ZYDIS_MNEMONIC_UD1:
    case ZYDIS_MNEMONIC_UD2:
    case ZYDIS_MNEMONIC_HLT:
        return HL_FLOW_STOP;
    case ZYDIS_MNEMONIC_JMP:
        return decoded->raw.imm[0].is_relative ? HL_FLOW_JUMP : HL_FLOW_TABLE;
    case ZYDIS_MNEMONIC_CALL:
        return HL_FLOW_CALL;
    default:
        if (decoded->meta.category == ZYDIS_CATEGORY_RET)
            return HL_FLOW_RETURN;
        return decoded->raw.imm[0].is_relative ? HL_FLOW_BRANCH : HL_FLOW_NEXT;
    }
}

static uint16_t properties_of(const uint8_t *bytes, const ZydisDecodedInstruction *decoded)
{
    uint16_t properties = hl_x86_mnemonic(decoded->mnemonic)->properties;
    if (decoded->attributes & ZYDIS_ATTRIB_HAS_LOCK ||
        (decoded->mnemonic == ZYDIS_MNEMONIC_XCHG && decoded->attributes & ZYDIS_ATTRIB_HAS_MODRM &&
         decoded->raw.modrm.mod != MOD_REGISTER))
        properties |= HL_IS_ATOMIC;
    if (decoded->mnemonic == ZYDIS_MNEMONIC_NOP && decoded->length > 1)
        properties |= HL_IS_ALIGNMENT;
    if (decoded->encoding != ZYDIS_INSTRUCTION_ENCODING_LEGACY)
        properties |= HL_IS_EXTENDED_VECTOR;
    if (decoded->meta.isa_ext == ZYDIS_ISA_EXT_SSE || decoded->meta.isa_ext == ZYDIS_ISA_EXT_SSE2)
        properties |= HL_IS_BASELINE_VECTOR;
    if (decoded->attributes & ZYDIS_ATTRIB_HAS_REP && (decoded->opcode & ~1) == OPCODE_MOVS)
        properties |= HL_COPIES_BLOCK;
    if (decoded->attributes & ZYDIS_ATTRIB_HAS_REP && (decoded->opcode & ~1) == OPCODE_STOS)
        properties |= HL_FILLS_BLOCK;
    if (bytes[0] == OPCODE_PUSH_RBP)
        properties |= HL_SAVES_FRAME_POINTER;
    if (bytes[0] == OPCODE_POP_RBP)
        properties |= HL_RESTORES_FRAME_POINTER;
    return properties;
}

static uint64_t read_instruction(const uint8_t *bytes, size_t size, HlInstruction *instruction)
{
    const ZydisDecoder decoder = new_decoder();
    ZydisDecodedInstruction decoded;
    if (!ZYAN_SUCCESS(ZydisDecoderDecodeInstruction(&decoder, NULL, bytes, size, &decoded)))
        return 0;
    const uint64_t next = instruction->address + decoded.length;
    instruction->mnemonic = (uint16_t)decoded.mnemonic;
    instruction->flow = flow_of(&decoded);
    instruction->properties = properties_of(bytes, &decoded);
    instruction->length = decoded.length;
    if (decoded.raw.imm[0].is_relative)
        instruction->target = next + decoded.raw.imm[0].value.u;
    else if (instruction->flow != HL_FLOW_NEXT && decoded.attributes & ZYDIS_ATTRIB_IS_RELATIVE)
        return next + (uint64_t)decoded.raw.disp.value;
    return 0;
}

static int64_t displacement_at(const uint8_t *bytes)
{
    int32_t displacement;
    memcpy(&displacement, bytes, sizeof displacement);
    return GINT32_FROM_LE(displacement);
}

static const uint8_t *find_call(const uint8_t *bytes, const uint8_t *end, int64_t *distance)
{
    for (; end - bytes >= CALL_SIZE; bytes++) {
        if (*bytes == OPCODE_CALL || *bytes == OPCODE_JUMP) {
            *distance = CALL_SIZE + displacement_at(bytes + 1);
            return bytes;
        }
    }
    return NULL;
}

/* jmp *slot(%rip) */
uint64_t hl_x86_stub_slot(const uint8_t *code, uint64_t address)
{
    bool jumps = code[0] == 0xff && code[1] == 0x25;
    return jumps ? address + 6 + (uint64_t)displacement_at(code + 2) : 0;
}

static HlRegister dwarf_register(unsigned number)
{
    static const uint8_t encodings[] = {0, 2, 1, 3, 6, 7};
    if (number == 6 || number == 7)
        return number == 6 ? HL_FRAME_POINTER : HL_STACK_POINTER;
    return number > 15 ? HL_NO_REGISTER
                       : (HlRegister)(HL_GENERAL_0 + (number < 6 ? encodings[number] : number));
}

const HlDecoder hl_x86_decoder = {EM_X86_64, read_instruction, hl_x86_lift, hl_x86_format,
                                  find_call, dwarf_register,   0xf37};
