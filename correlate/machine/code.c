#include "correlate/machine/code.h"

#include <elf.h>

#include "correlate/machine/flow.h"
#include "correlate/machine/graph.h"

static int compare_ranges(const void *left, const void *right)
{
    return HL_COMPARE(((const HlRange *)left)->start, ((const HlRange *)right)->start);
}

static void read_instructions(HlCode *code, const GArray *ranges)
{
    g_autoptr(GArray) sorted = g_array_copy((GArray *)ranges);
    g_array_sort(sorted, compare_ranges);
    uint64_t address = 0;
    for (guint i = 0; i < sorted->len; i++) {
        HlRange range = g_array_index(sorted, HlRange, i);
        size_t available;
        hl_binary_bytes(code->binary, range.start, &available);
        uint64_t end = MIN(range.end, range.start + available);
        for (address = MAX(address, range.start); address < end;) {
            HlInstruction instruction = hl_flow_read(code->binary, address, end - address);
            g_array_append_val(code->instructions, instruction);
            address += instruction.length;
        }
    }
}

/* Nothing follows the last instruction of a part, and a `.cold` part may lie right after it. */
static bool ends_part(const HlCode *code, const HlInstruction *instruction)
{
    uint64_t next = instruction->address + instruction->length;
    uint32_t index;
    return !hl_code_find(code, next, &index) || hl_binary_callee(code->binary, next);
}

/* Settles what depends on the function's extent and on its callees. */
static void settle_flow(HlCode *code)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    for (uint32_t i = 0, target; i < code->instructions->len; i++) {
        HlInstruction *instruction = &g_array_index(code->instructions, HlInstruction, i);
        if (hl_flow_target(code, instruction, &target))
            instruction->callee = NULL;
        else if (instruction->flow == HL_FLOW_JUMP)
            instruction->flow = HL_FLOW_TAIL_CALL;
        bool is_call = instruction->flow == HL_FLOW_CALL;
        if ((is_call && ends_part(code, instruction)) ||
            ((is_call || instruction->flow == HL_FLOW_TAIL_CALL) &&
             hl_flow_never_returns(code->binary, instruction, seen)))
            instruction->flow = HL_FLOW_STOP;
    }
}

HlCode *hl_code_decode(HlBinary *binary, const HlScope *function)
{
    if (hl_binary_machine(binary) != EM_X86_64)
        return NULL;
    const GArray *ranges = hl_binary_ranges(binary, function);
    if (!ranges || ranges->len == 0)
        return NULL;
    g_autoptr(HlCode) code = g_new(HlCode, 1);
    *code = (HlCode){binary, function, g_array_new(false, false, sizeof(HlInstruction)),
                     g_ptr_array_new_with_free_func(hl_block_free),
                     g_ptr_array_new_with_free_func(hl_code_loop_free)};
    read_instructions(code, ranges);
    uint32_t entry;
    if (!hl_code_find(code, g_array_index(ranges, HlRange, 0).start, &entry))
        return NULL;
    settle_flow(code);
    hl_blocks_build(code, entry);
    g_autoptr(HlBlockOrder) search = hl_search_new(code, hl_code_instruction(code, entry)->block);
    hl_dominators_find(search);
    hl_cycles_find(code, search);
    return g_steal_pointer(&code);
}

void hl_code_free(HlCode *code)
{
    if (!code)
        return;
    g_array_unref(code->instructions);
    g_ptr_array_unref(code->blocks);
    g_ptr_array_unref(code->loops);
    g_free(code);
}

static int compare_to_instruction(const void *key, const void *element)
{
    uint64_t address = *(const uint64_t *)key;
    const HlInstruction *instruction = element;
    return address < instruction->address ? -1
                                          : address - instruction->address >= instruction->length;
}

bool hl_code_find(const HlCode *code, uint64_t address, uint32_t *index)
{
    if (code->instructions->len == 0)
        return false;
    const HlInstruction *first = hl_code_instruction(code, 0);
    const HlInstruction *found =
        bsearch(&address, first, code->instructions->len, sizeof *first, compare_to_instruction);
    if (found)
        *index = (uint32_t)(found - first);
    return found != NULL;
}

bool hl_code_operands(const HlCode *code, uint32_t index, ZydisDecodedInstruction *decoded,
                      ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT])
{
    const HlInstruction *instruction = hl_code_instruction(code, index);
    size_t available;
    const uint8_t *bytes = hl_binary_bytes(code->binary, instruction->address, &available);
    ZydisDecoder decoder;
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    return instruction->mnemonic != ZYDIS_MNEMONIC_INVALID &&
           ZYAN_SUCCESS(
               ZydisDecoderDecodeFull(&decoder, bytes, instruction->length, decoded, operands));
}
