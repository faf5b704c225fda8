/* Instructions as text. */
#include <inttypes.h>

#include "correlate/machine/aarch64/aarch64.h"

enum {
    ALL_ELEMENTS = 31
};

const char *hl_a64_condition_name(unsigned condition)
{
    static const char *const names[] = {"eq", "ne", "hs", "lo", "mi", "pl", "vs", "vc",
                                        "hi", "ls", "ge", "lt", "gt", "le", "al", "nv"};
    return names[condition];
}

static char size_letter(unsigned bits)
{
    return "bhsdq"[__builtin_ctz(bits / 8)];
}

static void add_register(GString *text, HlA64Register reg, bool is_lane)
{
    const char width = reg.bits == 64 ? 'x' : 'w';
    if (reg.kind == HL_A64_GENERAL && reg.number == HL_A64_STACK_POINTER) {
        g_string_append(text, reg.bits == 64 ? "sp" : "wsp");
    } else if (reg.kind == HL_A64_GENERAL && reg.number == HL_A64_ZERO_REGISTER) {
        g_string_append_printf(text, "%czr", width);
    } else if (reg.kind == HL_A64_GENERAL || reg.kind == HL_A64_SCALAR) {
        g_string_append_printf(
            text, "%c%u", reg.kind == HL_A64_SCALAR ? size_letter(reg.bits) : width, reg.number);
    } else {
        g_string_append_printf(text, "%c%u", "vzp"[reg.kind - HL_A64_VECTOR], reg.number);
        if (!reg.element_bits)
            return;
        g_string_append_c(text, '.');
        if (reg.kind == HL_A64_VECTOR && (!is_lane || reg.bits > reg.element_bits))
            g_string_append_printf(text, "%d", reg.bits / reg.element_bits);
        g_string_append_c(text, size_letter(reg.element_bits));
    }
}

static void add_shift(GString *text, const HlA64Operand *operand)
{
    static const char *const names[] = {"lsl",  "lsr",  "asr",  "ror",  "uxtb", "uxth", "uxtw",
                                        "uxtx", "sxtb", "sxth", "sxtw", "sxtx", "msl"};
    if (operand->shift || operand->amount)
        g_string_append_printf(text, ", %s", names[operand->shift]);
    if (operand->amount || (operand->shift && operand->shift < HL_A64_UXTB))
        g_string_append_printf(text, " #%u", operand->amount);
}

static void add_registers(GString *text, const HlA64Operand *operand)
{
    HlA64Register reg = operand->reg;
    g_string_append(text, operand->count ? "{" : "");
    for (unsigned i = 0; i < MAX(operand->count, 1); i++, reg.number = (reg.number + 1) & 31) {
        g_string_append(text, i ? ", " : "");
        add_register(text, reg, operand->has_lane);
    }
    g_string_append(text, operand->count ? "}" : "");
    if (operand->has_lane)
        g_string_append_printf(text, "[%u]", operand->lane);
    if (operand->predication)
        g_string_append_printf(text, "/%c", operand->predication);
    add_shift(text, operand);
}

static void add_address(GString *text, const HlA64Operand *operand)
{
    const bool is_after = operand->indexing == HL_A64_POST_INDEX;
    g_string_append_c(text, '[');
    add_register(text, operand->reg, false);
    g_string_append(text, is_after ? "]" : "");
    if (operand->index.kind) {
        g_string_append(text, ", ");
        add_register(text, operand->index, false);
        add_shift(text, operand);
    } else if (operand->number || is_after || operand->indexing == HL_A64_PRE_INDEX) {
        g_string_append_printf(text, ", #%" PRId64 "%s", operand->number,
                               operand->indexing == HL_A64_IN_VECTORS ? ", mul vl" : "");
    }
    g_string_append(text, is_after ? "" : operand->indexing == HL_A64_PRE_INDEX ? "]!" : "]");
}

static void add_element_count(GString *text, const HlA64Operand *operand)
{
    static const char *const patterns[ALL_ELEMENTS + 1] = {
        "pow2", "vl1",  "vl2",  "vl3",   "vl4",   "vl5",         "vl6",  "vl7", "vl8",
        "vl16", "vl32", "vl64", "vl128", "vl256", [29] = "mul4", "mul3", "all"};
    if (patterns[operand->pattern])
        g_string_append(text, patterns[operand->pattern]);
    else
        g_string_append_printf(text, "#%u", operand->pattern);
    if (operand->number > 1)
        g_string_append_printf(text, ", mul #%" PRId64, operand->number);
}

static void add_system_register(GString *text, unsigned number)
{
    if (number == HL_A64_THREAD_POINTER)
        g_string_append(text, "tpidr_el0");
    else
        g_string_append_printf(text, "s%u_%u_c%u_c%u_%u", 2 + (number >> 14), number >> 11 & 7,
                               number >> 7 & 15, number >> 3 & 15, number & 7);
}

static void add_immediate(GString *text, const HlA64Operand *operand, unsigned register_bits)
{
    static const char *const landings[] = {"", "c", "j", "jc"};
    char digits[G_ASCII_DTOSTR_BUF_SIZE];
    double real;
    if (operand->style == 'f') {
        memcpy(&real, &operand->number, sizeof real);
        g_ascii_dtostr(digits, sizeof digits, real);
        g_string_append_printf(text, "#%s%s", digits, strchr(digits, '.') ? "" : ".0");
    } else if (operand->style == 'c') {
        add_element_count(text, operand);
    } else if (operand->style == 'S') {
        add_system_register(text, (unsigned)operand->number);
    } else if (operand->style == 't' || operand->style == 'Z') {
        g_string_append(text, operand->style == 't' ? landings[operand->number] : "zva");
    } else if (strchr("mBkbo", operand->style)) {
        g_string_append_printf(text, "#0x%" PRIx64,
                               register_bits == 32 ? (uint32_t)operand->number
                                                   : (uint64_t)operand->number);
        add_shift(text, operand);
    } else {
        g_string_append_printf(text, "#%" PRId64, operand->number);
    }
}

/* What the syntax leaves out, or has in the name. */
static bool is_implied(const HlA64Operand *operand)
{
    return operand->style == '+' || (operand->style == 't' && !operand->number) ||
           (operand->style == 'c' && operand->kind == HL_A64_IMMEDIATE &&
            operand->pattern == ALL_ELEMENTS && operand->number == 1);
}

char *hl_a64_format(const uint8_t *bytes, const HlInstruction *instruction)
{
    HlA64Instruction decoded;
    if (!hl_a64_decode(bytes, instruction->address, &decoded))
        return g_strdup("(bad)");
    GString *text = g_string_new(decoded.name);
    for (unsigned i = 0, shown = 0; i < decoded.count; i++) {
        const HlA64Operand *operand = &decoded.operands[i];
        if (is_implied(operand))
            continue;
        if (shown++)
            g_string_append(text, ", ");
        else
            g_string_append_printf(text, "%*s", MAX(7 - (int)text->len, 1), "");
        if (operand->kind == HL_A64_IMMEDIATE)
            add_immediate(text, operand, decoded.operands->reg.bits);
        else if (operand->kind == HL_A64_CONDITION)
            g_string_append(text, hl_a64_condition_name((unsigned)operand->number));
        else if (!operand->reg.kind)
            g_string_append_printf(text, "%" PRIx64, (uint64_t)operand->number);
        else if (operand->kind == HL_A64_MEMORY)
            add_address(text, operand);
        else
            add_registers(text, operand);
    }
    return g_string_free(text, false);
}
