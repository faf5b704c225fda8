/* The ways in which A64 encodes a constant. Each has a letter, which follows # in the tables. */
#include "correlate/machine/aarch64/aarch64.h"

static int64_t sign_extended(uint64_t value, unsigned bits)
{
    const uint64_t sign = bits ? UINT64_C(1) << (bits - 1) : 0;
    return (int64_t)((value ^ sign) - sign);
}

static unsigned width_of(HlA64Fields fields, char letter)
{
    return (unsigned)__builtin_popcount(fields.masks[letter - 'a']);
}

int64_t hl_a64_immediate(HlA64Fields fields, bool is_signed)
{
    const unsigned low = width_of(fields, 'i');
    const uint64_t value = (uint64_t)hl_a64_field(fields, 'u') << low | hl_a64_field(fields, 'i');
    return sign_extended(value, is_signed ? low + width_of(fields, 'u') : 0);
}

static uint64_t ones(unsigned count)
{
    return count < 64 ? (UINT64_C(1) << count) - 1 : UINT64_MAX;
}

/* A rotated run of ones, repeated; 0 for a reserved encoding. */
static uint64_t bit_mask(uint32_t encoded)
{
    const uint32_t size_bits = (encoded >> 6 & 64) | (~encoded & 63);
    const unsigned size = size_bits > 1 ? 1U << (g_bit_storage(size_bits) - 1) : 1;
    const unsigned run = (encoded & (size - 1)) + 1, rotation = encoded >> 6 & (size - 1);
    if (run == size)
        return 0;
    uint64_t mask = ones(run);
    if (rotation)
        mask = (mask >> rotation | mask << (size - rotation)) & ones(size);
    for (unsigned done = size; done < 64; done *= 2)
        mask |= mask << done;
    return mask;
}

static int64_t bits_of(double number)
{
    int64_t bits;
    memcpy(&bits, &number, sizeof bits);
    return bits;
}

/* A sign, three bits of exponent and four of fraction. */
static double small_float(uint32_t encoded)
{
    const double magnitude = (16 + (encoded & 15)) * (1U << ((encoded >> 4 & 7) ^ 4)) / 128.0;
    return encoded & 128 ? -magnitude : magnitude;
}

static int64_t byte_mask(uint32_t encoded)
{
    uint64_t mask = 0;
    for (unsigned i = 0; i < 8; i++)
        mask |= encoded >> i & 1 ? UINT64_C(0xff) << 8 * i : 0;
    return (int64_t)mask;
}

static int64_t number_of(HlA64Fields fields, char style, const HlA64Instruction *decoded,
                         unsigned register_bits)
{
    const uint32_t i = hl_a64_field(fields, 'i'), j = hl_a64_field(fields, 'j');
    const int64_t shift = hl_a64_field(fields, 'h') << 3 | i;
    switch (style) {
    case 's':
        return hl_a64_immediate(fields, true);
    case '8':
        return hl_a64_immediate(fields, true) * (j ? 256 : 1);
    case 'j':
        return j;
    case 'J':
        return j + 32;
    case '-':
        return sign_extended(j, width_of(fields, 'j'));
    case 'a':
        return i << 12 * j;
    case 'w': /* wide, and its inverse */
    case 'n':
        return sign_extended((((uint64_t)i << 16 * j) ^ (style == 'n' ? UINT64_MAX : 0)) &
                                 ones(register_bits),
                             register_bits);
    case 'm':
        return sign_extended(bit_mask(i) & ones(register_bits), register_bits);
    case 'B':
        return byte_mask(i);
    case 'L': /* where a bit field goes, and its width */
    case 'I':
        return (int64_t)register_bits - i;
    case 'W':
        return j < i ? j + 1 : j - i + 1;
    case '<':
        return shift - decoded->element_bits;
    case '>':
        return 2 * (int64_t)decoded->element_bits - shift;
    case 'e':
        return decoded->element_bits;
    case 'F': /* fraction bits */
        return 64 - i;
    case 'r': /* a rotation in the complex plane */
        return width_of(fields, 'j') == 1 ? 90 + 180 * j : 90 * j;
    case 'c': /* the multiplier of a count of elements */
        return i + 1;
    case 'P': /* prefetch operations */
    case 'Q':
        return hl_a64_field(fields, 'a');
    case 't': /* the branches that may land here */
        return hl_a64_field(fields, 'y');
    case 'f':
        return bits_of(small_float(i));
    case 'h': /* one of two values */
        return bits_of(i ? 1 : 0.5);
    case '1':
        return bits_of(i);
    case '2':
        return bits_of(i ? 2 : 0.5);
    case '0':
    case '.':
        return 0;
    default:
        return i;
    }
}

bool hl_a64_read_immediate(HlA64Fields fields, char style, const HlA64Instruction *decoded,
                           HlA64Operand *operand)
{
    const uint32_t i = hl_a64_field(fields, 'i'), j = hl_a64_field(fields, 'j');
    const unsigned register_bits = hl_a64_has(fields, 'f') && !hl_a64_field(fields, 'f') ? 32 : 64;
    operand->kind = HL_A64_IMMEDIATE;
    operand->style = (char)(strchr("h12.", style) ? 'f' : style);
    operand->number = number_of(fields, style, decoded, register_bits);
    operand->pattern = (uint8_t)j;
    /* These are shown with their shift: a half-word, a byte, and a byte above ones. */
    operand->amount = (uint8_t)(style == 'k'   ? 16 * j
                                : style == 'b' ? 8 * j
                                : style == 'o' ? 8 * j + 8
                                               : 0);
    operand->shift = style == 'o' ? HL_A64_MSL : HL_A64_LSL;
    return style == 'm' ? operand->number != 0 : style == 'L' ? j + 1 == i : style != 'I' || j < i;
}
