#include "correlate/machine/code.h"

#include "ccff/base/demangle.h"
#include "correlate/machine/flow.h"
#include "correlate/machine/graph.h"

const HlDecoder *hl_decoder_of(const HlBinary *binary)
{
    static const HlDecoder *const decoders[] = {&hl_x86_decoder, &hl_aarch64_decoder};
    for (size_t i = 0; i < G_N_ELEMENTS(decoders); i++)
        if (decoders[i]->machine == hl_binary_machine(binary))
            return decoders[i];
    return NULL;
}

static int compare_ranges(const void *left, const void *right)
{
    return HL_COMPARE(((const HlRange *)left)->start, ((const HlRange *)right)->start);
}

static void read_instructions(HlCode *code, const GArray *ranges)
{
    g_autoptr(GArray) sorted = g_array_copy((GArray *)ranges);
    g_array_sort(sorted, compare_ranges);
    uint64_t address = 0;
    HL_EACH_IN (const HlRange, range, sorted) {
        size_t available;
        hl_binary_bytes(code->binary, range->start, &available);
        uint64_t end = MIN(range->end, range->start + available);
        for (address = MAX(address, range->start); address < end;) {
            HlInstruction instruction = hl_flow_read(code->binary, address, end - address);
            g_array_append_val(code->instructions, instruction);
            code->properties |= instruction.properties;
            code->has_indirect_jump |= instruction.flow == HL_FLOW_TABLE;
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
             hl_flow_never_returns(code->binary, instruction, seen, 0)))
            instruction->flow = HL_FLOW_STOP;
    }
}

/* Whether the frame pointer gets the stack pointer before that moves again. Later, the same copy
 * only takes the address of a local. */
static bool sets_frame_pointer(const HlCode *code, uint32_t save)
{
    for (uint32_t i = save + 1; i < hl_code_instruction(code, save)->block->end; i++) {
        HlOperations operations;
        hl_code_operations(code, i, &operations);
        for (const HlOperation *each = operations.list; each < operations.list + operations.count;
             each++) {
            if (each->output_count && hl_operand_is(each->outputs, HL_FRAME_POINTER))
                return (each->op == HL_OP_COPY || each->op == HL_OP_ADD) &&
                       hl_operand_is(each->inputs, HL_STACK_POINTER);
            if (each->output_count && hl_operand_is(each->outputs, HL_STACK_POINTER))
                return false;
        }
    }
    return false;
}

HlCode *hl_code_decode(HlBinary *binary, const HlScope *function)
{
    const HlDecoder *decoder = hl_decoder_of(binary);
    if (!decoder)
        return NULL;
    const GArray *ranges = hl_binary_ranges(binary, function);
    if (!ranges || ranges->len == 0)
        return NULL;
    g_autoptr(HlCode) code = g_new(HlCode, 1);
    *code = (HlCode){binary,
                     function,
                     g_array_new(false, false, sizeof(HlInstruction)),
                     g_ptr_array_new_with_free_func(hl_block_free),
                     g_ptr_array_new_with_free_func(hl_code_loop_free),
                     .decoder = decoder};
    read_instructions(code, ranges);
    uint32_t entry;
    if (!hl_code_find(code, g_array_index(ranges, HlRange, 0).start, &entry))
        return NULL;
    settle_flow(code);
    hl_blocks_build(code, entry);
    g_autoptr(HlBlockOrder) search = hl_search_new(code, hl_code_instruction(code, entry)->block);
    hl_dominators_find(search);
    hl_cycles_find(code, search);
    for (uint32_t i = 0; i < code->instructions->len && !code->has_frame_pointer; i++)
        if (hl_code_instruction(code, i)->properties & HL_SAVES_FRAME_POINTER)
            code->has_frame_pointer = sets_frame_pointer(code, i);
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

void hl_code_operations(const HlCode *code, uint32_t index, HlOperations *operations)
{
    const HlInstruction *instruction = hl_code_instruction(code, index);
    operations->count = 0;
    if (!(instruction->properties & HL_IS_INVALID))
        code->decoder->lift(instruction->bytes, instruction, operations);
}

char *hl_code_format(const HlCode *code, uint32_t index)
{
    const HlInstruction *instruction = hl_code_instruction(code, index);
    if (instruction->properties & HL_IS_INVALID)
        return g_strdup("(bad)");
    g_autofree char *text = code->decoder->format(instruction->bytes, instruction);
    return instruction->callee ? g_strdup_printf("%s <%s>", text, hl_demangle(instruction->callee))
                               : g_steal_pointer(&text);
}
