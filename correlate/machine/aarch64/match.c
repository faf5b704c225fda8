/* Finds a word's row in the encoding tables. */
#include "correlate/machine/aarch64/aarch64.h"
#include "correlate/machine/aarch64/encodings.h"

enum {
    LETTERS = 26,
    TOP_SHIFT = 24, /* rows are indexed by a word's top byte */
};

typedef struct {
    const char *stem;  /* NULL if the row does not have it */
    const char *sizes; /* what follows the dot */
    const HlA64Mnemonic *is;
} Name;

typedef struct {
    const HlA64Encoding *encoding;
    uint32_t mask, value, repeated;
    uint32_t masks[LETTERS];
    GArray *names; /* Name; read when the row first fits */
} Row;

static GPtrArray *rows_by_top[1 << (32 - TOP_SHIFT)];

static uint32_t extract(uint32_t word, uint32_t mask)
{
    uint32_t value = 0;
    for (unsigned at = 0; mask; mask &= mask - 1, at++)
        value |= (uint32_t)((word & mask & -mask) != 0) << at;
    return value;
}

bool hl_a64_has(HlA64Fields fields, char letter)
{
    return fields.masks[letter - 'a'] != 0;
}

uint32_t hl_a64_field(HlA64Fields fields, char letter)
{
    return extract(fields.word, fields.masks[letter - 'a']);
}

static void add_row(const HlA64Encoding *encoding)
{
    Row *row = g_new0(Row, 1);
    row->encoding = encoding;
    uint32_t bit = UINT32_C(1) << 31;
    for (const char *at = encoding->bits; *at; at++) {
        if (*at == ' ')
            continue;
        g_assert(bit);
        row->mask |= g_ascii_isdigit(*at) ? bit : 0;
        row->value |= *at == '1' ? bit : 0;
        row->repeated |= *at == 'N' ? bit : 0;
        if (g_ascii_islower(*at))
            row->masks[*at - 'a'] |= bit;
        bit >>= 1;
    }
    g_assert(!bit);
    for (uint32_t top = 0; top < G_N_ELEMENTS(rows_by_top); top++)
        if ((top & row->mask >> TOP_SHIFT) == row->value >> TOP_SHIFT)
            g_ptr_array_add(rows_by_top[top], row);
}

static void *index_rows(void *unused G_GNUC_UNUSED)
{
    const HlA64Encoding *const tables[] = {hl_a64_base_encodings, hl_a64_simd_encodings,
                                           hl_a64_sve_encodings};
    for (size_t top = 0; top < G_N_ELEMENTS(rows_by_top); top++)
        rows_by_top[top] = g_ptr_array_new();
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++)
        for (const HlA64Encoding *encoding = tables[i]; encoding->bits; encoding++)
            add_row(encoding);
    return NULL;
}

static const GArray *names_of(Row *row)
{
    if (g_once_init_enter(&row->names)) {
        GArray *names = g_array_new(false, false, sizeof(Name));
        g_auto(GStrv) words = g_strsplit(row->encoding->names, " ", -1);
        for (char **word = words; *word; word++) {
            const char *dot = strchrnul(*word, '.');
            Name name = {0};
            if (**word != '-') {
                name.stem = hl_intern_len(*word, (size_t)(dot - *word));
                name.sizes = hl_intern(dot + (*dot == '.'));
                name.is = hl_a64_mnemonic(name.stem);
            }
            g_array_append_val(names, name);
        }
        g_once_init_leave(&row->names, names);
    }
    return row->names;
}

/* 0 for a reserved value. */
static unsigned element_bits(HlA64Fields fields)
{
    static const uint8_t by_type[] = {32, 64, 0, 16};
    const uint32_t highest = hl_a64_field(fields, 'h'), lowest = hl_a64_field(fields, 'l') & 31;
    if (hl_a64_has(fields, 'h'))
        return highest ? 4U << g_bit_storage(highest) : 0;
    if (hl_a64_has(fields, 'l'))
        return 8 * (lowest & -lowest);
    if (hl_a64_has(fields, 't'))
        return by_type[hl_a64_field(fields, 't')];
    if (hl_a64_has(fields, 'z'))
        return 32U << hl_a64_field(fields, 'z');
    return 8U << hl_a64_field(fields, 's');
}

static uint16_t size_or(int letter, unsigned otherwise)
{
    static const char letters[] = "bhsdq";
    const char *found = letter ? strchr(letters, letter) : NULL;
    return (uint16_t)(found ? 8U << (found - letters) : otherwise);
}

static bool read_row(Row *row, uint32_t word, HlA64Instruction *decoded)
{
    const HlA64Fields fields = {word, row->masks};
    const GArray *names = names_of(row);
    const uint32_t choice = hl_a64_field(fields, 'o');
    const Name *name = choice < names->len ? &g_array_index(names, Name, choice) : NULL;
    const bool is_scalar = hl_a64_field(fields, 'v');
    if (!name || !name->stem ||
        (row->repeated && extract(word, row->repeated) != hl_a64_field(fields, 'n')) ||
        (is_scalar && !hl_a64_field(fields, 'q') && !hl_a64_field(fields, 'k')))
        return false;
    decoded->stem = name->stem;
    decoded->is = name->is;
    decoded->count = 0;
    decoded->element_bits = size_or(name->sizes[0], element_bits(fields));
    decoded->memory_bits =
        (uint16_t)(hl_a64_has(fields, 'e')
                       ? 8 << hl_a64_field(fields, 'e')
                       : size_or(*name->sizes ? name->sizes[1] : 0, decoded->element_bits));
    decoded->is_upper_half = hl_a64_field(fields, 'k') && !is_scalar;
    g_stpcpy(g_stpcpy(decoded->name, name->stem), decoded->is_upper_half ? "2" : "");
    if (!decoded->element_bits)
        return false;
    for (const char *token = row->encoding->operands; *token; token += *token == ' ') {
        if (!hl_a64_read_operand(fields, token, decoded))
            return false;
        token = strchrnul(token, ' ');
    }
    return true;
}

bool hl_a64_decode(const uint8_t *bytes, uint64_t address, HlA64Instruction *decoded)
{
    static GOnce once = G_ONCE_INIT;
    g_once(&once, index_rows, NULL);
    uint32_t word;
    memcpy(&word, bytes, sizeof word);
    word = GUINT32_FROM_LE(word);
    decoded->address = address;
    HL_EACH (Row, row, rows_by_top[word >> TOP_SHIFT])
        if ((word & row->mask) == row->value && read_row(row, word, decoded))
            return true;
    return false;
}
