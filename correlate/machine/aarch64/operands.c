/* Reads operands as the encoding tables spell them. */
#include "correlate/machine/aarch64/aarch64.h"

static uint8_t register_number(HlA64Fields fields, char letter)
{
    if (letter == 'z')
        return HL_A64_ZERO_REGISTER;
    return (hl_a64_field(fields, g_ascii_tolower(letter)) + g_ascii_isupper(letter)) & 31;
}

static HlA64Register general(unsigned number, unsigned bits, bool may_be_stack_pointer)
{
    number += may_be_stack_pointer && number == HL_A64_ZERO_REGISTER;
    return (HlA64Register){HL_A64_GENERAL, (uint8_t)number, (uint16_t)bits, 0};
}

static HlA64Register scalable(unsigned number, unsigned element_bits)
{
    return (HlA64Register){HL_A64_SCALABLE, (uint8_t)number, HL_A64_GRANULE,
                           (uint16_t)element_bits};
}

static void read_general(HlA64Fields fields, const char *token, const HlA64Instruction *decoded,
                         HlA64Operand *operand)
{
    const char kind = g_ascii_tolower(token[0]);
    const unsigned option = hl_a64_field(fields, 'y');
    bool is_wide =
        hl_a64_has(fields, 'f') ? hl_a64_field(fields, 'f') : decoded->element_bits == 64;
    if (kind == 'x' || kind == 'w')
        is_wide = kind == 'x';
    if (kind == 's' || kind == 'u') {
        operand->shift = (kind == 's' ? HL_A64_LSL : HL_A64_UXTB) + option;
        operand->amount = (uint8_t)hl_a64_field(fields, 'j');
        is_wide &= kind == 's' || (option & 3) == 3;
    }
    operand->reg =
        general(register_number(fields, token[1]), is_wide ? 64 : 32, g_ascii_isupper(token[0]));
}

static unsigned element_size(char letter, const HlA64Instruction *decoded)
{
    static const char letters[] = "bhsdq";
    switch (letter) {
    case '+':
        return 2U * decoded->element_bits;
    case '-':
        return decoded->element_bits / 2U;
    case '=':
        return decoded->element_bits / 4U;
    case '2':
        return decoded->memory_bits;
    default:
        return g_ascii_isalpha(letter) ? 8U << (strchr(letters, g_ascii_tolower(letter)) - letters)
                                       : decoded->element_bits;
    }
}

static uint8_t lane_of(HlA64Fields fields, char kind, unsigned element_bits)
{
    if (kind == 'j')
        return (uint8_t)(hl_a64_field(fields, 'j') / (element_bits / 8));
    if (hl_a64_has(fields, 'l'))
        return (uint8_t)(hl_a64_field(fields, 'l') / (element_bits / 4));
    return (uint8_t)(hl_a64_field(fields, 'w') << __builtin_popcount(fields.masks['x' - 'a']) |
                     hl_a64_field(fields, 'x'));
}

static uint8_t list_length(HlA64Fields fields, const char *token, const char *name)
{
    const char *star = token + strcspn(token, "* ");
    if (*star != '*')
        return 0;
    if (star[1] == 'j')
        return (uint8_t)(hl_a64_field(fields, 'j') + 1);
    return (uint8_t)((g_ascii_isdigit(star[1]) ? star[1] : *strpbrk(name, "1234")) - '0');
}

static bool read_vector(HlA64Fields fields, const char *token, const HlA64Instruction *decoded,
                        HlA64Operand *operand)
{
    const char kind = token[0];
    const unsigned element = element_size(token[2], decoded);
    const bool is_part = g_ascii_isupper(token[2]);
    if (element < 8 || element > 128)
        return false;
    HlA64Register *reg = &operand->reg;
    *reg = scalable(register_number(fields, token[1]), kind == 'Z' || kind == 'P' ? 0 : element);
    operand->count = list_length(fields, token, decoded->stem);
    operand->has_lane = kind == 'e' || kind == 'E' || kind == 'j';
    if (operand->has_lane) {
        operand->lane = lane_of(fields, kind, element);
        reg->kind = kind == 'E' ? HL_A64_SCALABLE : HL_A64_VECTOR;
        reg->bits = (uint16_t)(is_part ? 32 : element);
    } else if (kind == 'f' || hl_a64_field(fields, 'v')) {
        reg->kind = HL_A64_SCALAR;
        reg->bits = (uint16_t)element;
    } else if (kind == 'v' || kind == 'V') {
        const bool is_full = kind == 'V' || hl_a64_field(fields, 'q') || hl_a64_field(fields, 'k');
        reg->kind = HL_A64_VECTOR;
        reg->bits = (uint16_t)((is_full ? 128 : 64) >> is_part);
    } else if (kind == 'p' || kind == 'P') {
        reg->kind = HL_A64_PREDICATE;
        reg->bits = HL_A64_GRANULE / 8;
    }
    return true;
}

unsigned hl_a64_access_bits(const HlA64Instruction *decoded)
{
    const HlA64Operand *data = decoded->operands;
    const unsigned count = MAX(data->count, 1);
    if (g_str_has_prefix(decoded->stem, "ld1rq"))
        return HL_A64_GRANULE;
    if (data->kind == HL_A64_GENERAL || data->kind == HL_A64_IMMEDIATE)
        return decoded->memory_bits;
    if (decoded->is->lanes == HL_LANES_BROADCAST)
        return count * decoded->memory_bits;
    if (data->kind == HL_A64_SCALABLE && data->reg.element_bits)
        return count * HL_A64_GRANULE / data->reg.element_bits * decoded->memory_bits;
    return count * data->reg.bits;
}

static void read_scalable_address(HlA64Fields fields, char mode, const HlA64Instruction *decoded,
                                  HlA64Operand *operand)
{
    const unsigned element = decoded->operands->reg.element_bits ?: decoded->element_bits;
    const uint8_t scale = (uint8_t)__builtin_ctz(decoded->memory_bits / 8U);
    const unsigned j = hl_a64_field(fields, 'j'), m = hl_a64_field(fields, 'm');
    if (strchr("ZnaA", mode))
        operand->reg = scalable(hl_a64_field(fields, 'n'), element);
    if (mode == 'Z') {
        operand->number = hl_a64_immediate(fields, false) << scale;
    } else if (mode == 'n' || mode == 'x') {
        operand->index = general(m, 64, false);
        operand->amount = mode == 'x' ? scale : 0;
    } else {
        operand->index = scalable(m, element);
        operand->amount = mode == 'a' || mode == 'A' ? (uint8_t)j : j || mode == 'P' ? scale : 0;
        if (hl_a64_has(fields, 'y'))
            operand->shift = hl_a64_field(fields, 'y') == (mode != 'A') ? HL_A64_SXTW : HL_A64_UXTW;
    }
}

static bool read_address(HlA64Fields fields, char mode, const HlA64Instruction *decoded,
                         HlA64Operand *operand)
{
    const unsigned bytes = decoded->memory_bits / 8U, option = hl_a64_field(fields, 'y');
    const unsigned update = hl_a64_field(fields, 'b'), m = hl_a64_field(fields, 'm');
    operand->kind = HL_A64_MEMORY;
    operand->reg = general(hl_a64_field(fields, 'n'), 64, true);
    if (update & 1)
        operand->indexing = update == 1 ? HL_A64_POST_INDEX : HL_A64_PRE_INDEX;
    switch (mode) {
    case ' ':
    case '\0':
        return true;
    case 'l': /* a literal */
        operand->reg = (HlA64Register){0};
        operand->number =
            (int64_t)(decoded->address + (uint64_t)hl_a64_immediate(fields, true) * HL_A64_WORD);
        return true;
    case 'u': /* an offset: unsigned and scaled, signed, of a pair, or in quadwords */
    case 's':
    case 'p':
    case 'q':
        operand->number = hl_a64_immediate(fields, mode != 'u') * (mode == 's'   ? 1
                                                                   : mode == 'q' ? 16
                                                                                 : bytes);
        return true;
    case 'v': /* an offset in vectors */
        operand->number = hl_a64_immediate(fields, true) * MAX(decoded->operands->count, 1);
        operand->indexing = HL_A64_IN_VECTORS;
        return true;
    case 'r': /* an extended register */
        operand->index = general(m, option & 1 ? 64 : 32, false);
        operand->shift = HL_A64_UXTB + option == HL_A64_UXTX ? HL_A64_LSL : HL_A64_UXTB + option;
        operand->amount = (uint8_t)(hl_a64_field(fields, 'j') ? __builtin_ctz(bytes) : 0);
        return option & 2;
    case '+': /* afterwards it may move by a register, or past the data */
        if (update && m == HL_A64_ZERO_REGISTER)
            operand->number = hl_a64_access_bits(decoded) / 8;
        else if (update)
            operand->index = general(m, 64, false);
        return update || !m;
    default: /* x, z and P index by a scalar or a vector; Z, n, a and A have a vector of bases */
        read_scalable_address(fields, mode, decoded, operand);
        return true;
    }
}

static void add_suffix(HlA64Fields fields, char kind, HlA64Instruction *decoded)
{
    static const char *const orders[] = {"", "l", "a", "al"};
    static const char *const sizes[] = {"b", "h", "w", "d"};
    const char *suffix = orders[hl_a64_field(fields, 'y') & 3];
    if (kind == 'c') {
        g_strlcat(decoded->name, ".", sizeof decoded->name);
        suffix = hl_a64_condition_name(hl_a64_field(fields, 'c'));
    } else if (kind != 'y') {
        const int size = __builtin_ctz(decoded->memory_bits / 8U);
        suffix = kind == 'e' || size < 2 ? sizes[size] : "";
    }
    g_strlcat(decoded->name, suffix, sizeof decoded->name);
}

bool hl_a64_read_operand(HlA64Fields fields, const char *token, HlA64Instruction *decoded)
{
    if (token[0] == '+') {
        add_suffix(fields, token[1], decoded);
        if (token[1] != 'c')
            return true;
    }
    HlA64Operand *operand = &decoded->operands[decoded->count++];
    *operand = (HlA64Operand){0};
    switch (token[0]) {
    case '#':
        return hl_a64_read_immediate(fields, token[1], decoded, operand);
    case '[':
        return read_address(fields, token[1], decoded, operand);
    case '@': { /* in bytes, words or pages */
        const uint64_t unit = token[1] == 'p' ? 4096 : token[1] == 'w' ? HL_A64_WORD : 1;
        operand->kind = HL_A64_LABEL;
        operand->number =
            (int64_t)((decoded->address & -unit) + (uint64_t)hl_a64_immediate(fields, true) * unit);
        return true;
    }
    case '+':
    case 'c': /* an alias inverts it, and so cannot stand for "always" */
        operand->kind = HL_A64_CONDITION;
        operand->style = token[0];
        operand->number = hl_a64_field(fields, 'c') ^ (token[1] == '!');
        return token[1] != '!' || operand->number < 14;
    case 'g':
        operand->kind = HL_A64_GOVERNING;
        operand->reg = (HlA64Register){HL_A64_PREDICATE, register_number(fields, 'g'), 0, 0};
        if (g_ascii_isalpha(token[1]))
            operand->predication = token[1] == 'm' || hl_a64_field(fields, 'b') ? 'm' : 'z';
        return true;
    default:
        if (strchr("rRxXwsu", token[0]))
            read_general(fields, token, decoded, operand);
        else if (!read_vector(fields, token, decoded, operand))
            return false;
        operand->kind = operand->reg.kind;
        return true;
    }
}
