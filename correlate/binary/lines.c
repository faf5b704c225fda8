#include "correlate/binary/lines.h"

#include <dwarf.h>

struct HlLines {
    GPtrArray *sequences; /* each a GArray of HlLineRow */
    HlRangeMap *sequence_at;
};

/* Reads past the end give 0. */
typedef struct {
    const uint8_t *at, *end;
    bool big_endian;
} Reader;

typedef struct {
    const HlElfImage *image;
    HlLines *lines;
    Reader code;
    uint8_t instruction_size, line_range, opcode_base;
    int8_t line_base;
    uint8_t operand_counts[UINT8_MAX];
    HlLineRow row;
    GArray *sequence;
} Program;

static uint64_t read_fixed(Reader *reader, size_t size)
{
    uint64_t value = 0;
    for (size_t i = 0; i < MIN(size, sizeof value) && reader->at < reader->end; i++) {
        uint64_t byte = *reader->at++;
        value = reader->big_endian ? value << 8 | byte : value | byte << (8 * i);
    }
    return value;
}

static uint64_t read_leb128(Reader *reader, bool is_signed)
{
    uint64_t value = 0, byte = 0x80;
    unsigned shift = 0;
    for (; (byte & 0x80) && shift < 64; shift += 7) {
        byte = read_fixed(reader, 1);
        value |= (byte & 0x7f) << shift;
    }
    return is_signed && (byte & 0x40) && shift < 64 ? value | UINT64_MAX << shift : value;
}

/* Splits off the next `size` bytes. */
static Reader take(Reader *reader, uint64_t size)
{
    Reader part = *reader;
    reader->at += MIN(size, (uint64_t)(reader->end - reader->at));
    part.end = reader->at;
    return part;
}

/* The file names that follow these fields are left to libdw. */
static bool read_header(Program *program, Reader section)
{
    uint64_t length = read_fixed(&section, 4);
    bool is_64_bit = length == UINT32_MAX;
    program->code = take(&section, is_64_bit ? read_fixed(&section, 8) : length);
    uint64_t version = read_fixed(&program->code, 2);
    take(&program->code, version >= 5 ? 2 : 0); /* address and segment sizes */
    Reader header = take(&program->code, read_fixed(&program->code, is_64_bit ? 8 : 4));
    program->instruction_size = (uint8_t)read_fixed(&header, 1);
    take(&header, version >= 4 ? 2 : 1); /* operations per instruction, default is_stmt */
    program->line_base = (int8_t)read_fixed(&header, 1);
    program->line_range = (uint8_t)read_fixed(&header, 1);
    program->opcode_base = (uint8_t)read_fixed(&header, 1);
    for (unsigned opcode = 1; opcode < program->opcode_base; opcode++)
        program->operand_counts[opcode] = (uint8_t)read_fixed(&header, 1);
    return version >= 2 && version <= 5 && program->line_range && program->opcode_base;
}

static void start_sequence(Program *program)
{
    program->row = (HlLineRow){.file = 1, .line = 1};
    program->sequence = g_array_new(false, false, sizeof(HlLineRow));
    g_ptr_array_add(program->lines->sequences, program->sequence);
}

static void end_sequence(Program *program)
{
    GArray *rows = program->sequence;
    HlRange range = {rows->len ? g_array_index(rows, HlLineRow, 0).address : 0,
                     program->row.address};
    if (hl_elf_image_is_code(program->image, range))
        hl_range_map_add(program->lines->sequence_at, range, rows);
    start_sequence(program);
}

static void run_extended(Program *program)
{
    Reader operands = take(&program->code, read_leb128(&program->code, false));
    uint64_t opcode = read_fixed(&operands, 1);
    if (opcode == DW_LNE_end_sequence)
        end_sequence(program);
    else if (opcode == DW_LNE_set_address)
        program->row.address = read_fixed(&operands, (size_t)(operands.end - operands.at));
}

static void advance(Program *program, uint64_t instructions)
{
    program->row.address += instructions * program->instruction_size;
}

static void run_standard(Program *program, unsigned opcode)
{
    Reader *code = &program->code;
    switch (opcode) {
    case DW_LNS_copy:
        g_array_append_val(program->sequence, program->row);
        break;
    case DW_LNS_advance_pc:
        advance(program, read_leb128(code, false));
        break;
    case DW_LNS_advance_line:
        program->row.line += (uint32_t)read_leb128(code, true);
        break;
    case DW_LNS_set_file:
        program->row.file = (uint32_t)read_leb128(code, false);
        break;
    case DW_LNS_set_column:
        program->row.column = (uint32_t)read_leb128(code, false);
        break;
    case DW_LNS_const_add_pc:
        advance(program, (255U - program->opcode_base) / program->line_range);
        break;
    case DW_LNS_fixed_advance_pc:
        program->row.address += read_fixed(code, 2);
        break;
    default:
        for (unsigned i = 0; i < program->operand_counts[opcode]; i++)
            read_leb128(code, false);
    }
}

static void run_special(Program *program, unsigned step)
{
    advance(program, step / program->line_range);
    program->row.line += (uint32_t)(program->line_base + (int)(step % program->line_range));
    g_array_append_val(program->sequence, program->row);
}

static void run(Program *program)
{
    start_sequence(program);
    while (program->code.at < program->code.end) {
        unsigned opcode = *program->code.at++;
        if (opcode >= program->opcode_base)
            run_special(program, opcode - program->opcode_base);
        else if (opcode)
            run_standard(program, opcode);
        else
            run_extended(program);
    }
}

HlLines *hl_lines_read(const HlElfImage *image, uint64_t offset)
{
    HlLines *lines = g_new(HlLines, 1);
    lines->sequences = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    lines->sequence_at = hl_range_map_new();
    size_t size;
    const uint8_t *bytes =
        hl_section_bytes(hl_elf_image_section_named(image, ".debug_line")
                             ?: hl_elf_image_section_named(image, ".zdebug_line"),
                         &size);
    bool big_endian = image->header.e_ident[EI_DATA] == ELFDATA2MSB;
    Program program = {.image = image, .lines = lines};
    if (offset < size && read_header(&program, (Reader){bytes + offset, bytes + size, big_endian}))
        run(&program);
    return lines;
}

void hl_lines_free(HlLines *lines)
{
    g_ptr_array_unref(lines->sequences);
    hl_range_map_free(lines->sequence_at);
    g_free(lines);
}

const GPtrArray *hl_lines_sequences(const HlLines *lines)
{
    return lines->sequences;
}

const HlLineRow *hl_lines_find(const HlLines *lines, uint64_t address, HlRowChoice choice)
{
    const GArray *rows = hl_range_map_find(lines->sequence_at, address);
    if (!rows)
        return NULL;
    const HlLineRow *first = &g_array_index(rows, HlLineRow, 0), *row = first;
    for (guint count = rows->len; count > 1; count -= count / 2)
        if (row[count / 2].address <= address)
            row += count / 2;
    while (choice == HL_ROW_FIRST && row > first && row[-1].address == address)
        row--;
    return row;
}
