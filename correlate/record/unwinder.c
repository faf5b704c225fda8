#include "correlate/record/unwinder.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <gelf.h>
#include <linux/perf_event.h>
#include <sys/auxv.h>
#include <unistd.h>

#include "correlate/record/protocol.h"

/* A module's tables. They are a copy, as the file may be overwritten during the run. */
typedef struct {
    HlCallFrames frames;
    GArray *segments; /* GElf_Phdr, of code */
} Tables;

struct HlUnwinder {
    GHashTable *tables; /* by HlModule */
};

typedef struct {
    HlCursor bytes;
    uint64_t address;
} StackCopy;

static void free_tables(void *data)
{
    Tables *tables = data;
    g_free((void *)tables->frames.bytes);
    g_free((void *)tables->frames.index);
    g_array_unref(tables->segments);
    g_free(tables);
}

HlUnwinder *hl_unwinder_new(void)
{
    elf_version(EV_CURRENT);
    HlUnwinder *unwinder = g_new(HlUnwinder, 1);
    unwinder->tables = g_hash_table_new_full(NULL, NULL, NULL, free_tables);
    return unwinder;
}

void hl_unwinder_free(HlUnwinder *unwinder)
{
    g_hash_table_unref(unwinder->tables);
    g_free(unwinder);
}

static bool is_build(Elf *elf, const char *build_id)
{
    const void *id = NULL;
    const ssize_t size = dwelf_elf_gnu_build_id(elf, &id);
    g_autoptr(GString) text = g_string_new(NULL);
    for (ssize_t i = 0; i < size; i++)
        g_string_append_printf(text, "%02x", ((const uint8_t *)id)[i]);
    return !build_id || g_str_has_prefix(text->str, build_id);
}

static int compare_rows(const void *left, const void *right)
{
    const HlFrameIndexRow *a = left, *b = right;
    return HL_COMPARE(a->start, b->start);
}

/* A static program may have no .eh_frame_hdr, so the index is made here. */
static void index_frames(HlCallFrames *frames)
{
    GArray *index = g_array_new(false, false, sizeof(HlFrameIndexRow));
    HlFrameIndexRow row;
    for (size_t offset = 0; hl_call_frames_next(frames, &offset, &row);)
        g_array_append_val(index, row);
    g_array_sort(index, compare_rows);
    frames->rows = index->len;
    frames->index = (void *)g_array_free(index, false);
}

static void read_tables(Tables *tables, Elf *elf)
{
    size_t names;
    if (gelf_getclass(elf) != ELFCLASS64 || elf_getshdrstrndx(elf, &names))
        return;
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(elf, i, &segment); i++)
        if (segment.p_type == PT_LOAD && segment.p_flags & PF_X)
            g_array_append_val(tables->segments, segment);
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        const char *name =
            gelf_getshdr(section, &header) ? elf_strptr(elf, names, header.sh_name) : NULL;
        const Elf_Data *data = g_strcmp0(name, ".eh_frame") ? NULL : elf_rawdata(section, NULL);
        if (!data || !data->d_buf || !data->d_size)
            continue;
        tables->frames = (HlCallFrames){g_memdup2(data->d_buf, data->d_size), data->d_size,
                                        header.sh_addr, .base = header.sh_addr};
        index_frames(&tables->frames);
        return;
    }
}

/* This process has the same one as the command. */
static void read_vdso(Tables *tables)
{
    const Elf64_Ehdr *header = (const Elf64_Ehdr *)getauxval(AT_SYSINFO_EHDR);
    if (!header)
        return;
    const size_t size = header->e_shoff + (size_t)header->e_shnum * header->e_shentsize;
    g_autofree char *image = g_memdup2(header, size);
    Elf *elf = elf_memory(image, size);
    read_tables(tables, elf);
    elf_end(elf);
}

static void read_file(Tables *tables, const HlModule *module)
{
    const int file = open(module->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0)
        return;
    Elf *elf = elf_begin(file, ELF_C_READ, NULL);
    if (elf_kind(elf) == ELF_K_ELF && is_build(elf, module->build_id))
        read_tables(tables, elf);
    elf_end(elf);
    close(file);
}

static const Tables *tables_of(HlUnwinder *unwinder, const HlModule *module)
{
    Tables *tables = g_hash_table_lookup(unwinder->tables, module);
    if (tables)
        return tables;
    tables = g_new0(Tables, 1);
    tables->segments = g_array_new(false, false, sizeof(GElf_Phdr));
    g_hash_table_insert(unwinder->tables, (void *)module, tables);
    if (module->kind == HL_MODULE_FILE)
        read_file(tables, module);
    else if (g_str_equal(module->path, "[vdso]"))
        read_vdso(tables);
    return tables;
}

static bool read_word(void *context, uint64_t address, uint64_t *word)
{
    const StackCopy *copy = context;
    const uint64_t offset = address - copy->address;
    if (offset > copy->bytes.left || copy->bytes.left - offset < sizeof *word)
        return false;
    memcpy(word, copy->bytes.at + offset, sizeof *word);
    return true;
}

/* perf numbers registers as asm/perf_regs.h does. */
static void set_register(HlFrameState *state, unsigned number, uint64_t value)
{
#if defined(__x86_64__)
    enum {
        PERF_PC = 8,
        NONE = HL_DWARF_REGISTERS
    };
    static const uint8_t columns[] = {0,    3,    2,    1,    4, 5, 6,  7,  16, NONE, NONE, NONE,
                                      NONE, NONE, NONE, NONE, 8, 9, 10, 11, 12, 13,   14,   15};
    const unsigned column = number < sizeof columns ? columns[number] : NONE;
#else
    enum {
        PERF_PC = 32
    };
    const unsigned column = number;
#endif
    if (number == PERF_PC)
        state->pc = value;
    if (column < HL_DWARF_REGISTERS) {
        state->values[column] = value;
        state->known |= (uint64_t)1 << column;
    }
}

static HlUnwindStep step_in(HlUnwinder *unwinder, const HlMapping *mapping, uint64_t address,
                            StackCopy *copy, HlFrameState *state)
{
    const Tables *tables = tables_of(unwinder, mapping->module);
    const uint64_t offset = address - mapping->start + mapping->offset;
    HL_EACH_IN (const GElf_Phdr, segment, tables->segments)
        if (offset - segment->p_offset < segment->p_filesz)
            return hl_call_frames_step(&tables->frames,
                                       offset - segment->p_offset + segment->p_vaddr,
                                       &(HlStackReader){read_word, copy}, state);
    return HL_UNWIND_FAILED;
}

HlUserContext hl_user_context(uint64_t mask, HlCursor fields)
{
    HlUserContext context = {0};
    if (hl_cursor_u64(&fields) == PERF_SAMPLE_REGS_ABI_NONE)
        return context;
    for (; mask; mask &= mask - 1)
        set_register(&context.state, (unsigned)__builtin_ctzll(mask), hl_cursor_u64(&fields));
    context.stack = hl_cursor_take(&fields, hl_cursor_u64(&fields));
    const uint64_t filled = hl_cursor_u64(&fields);
    context.stack.left = MIN(context.stack.left, filled);
    return context;
}

size_t hl_unwind(HlUnwinder *unwinder, const HlAddressSpace *space, const HlUserContext *context,
                 uint64_t *chain)
{
    HlFrameState state = context->state;
    StackCopy copy = {context->stack, state.values[HL_DWARF_SP]};
    if (!state.known)
        return 0;
    size_t length = 0;
    while (length < HL_NEAREST_FRAMES - 1) {
        /* A word that is no address of code may be the program's data, and is never kept. */
        const uint64_t address = state.pc - (length > 0);
        const HlMapping *mapping = hl_address_space_find(space, address);
        if (!mapping)
            break;
        chain[length++] = state.pc;
        const HlUnwindStep step = step_in(unwinder, mapping, address, &copy, &state);
        if (step == HL_UNWIND_OUTERMOST)
            return length;
        if (step == HL_UNWIND_FAILED)
            break;
    }
    chain[length++] = HL_CHAIN_CUT;
    return length;
}
