/* The loops of x86-64 code, with their form and facts. The input is one function's bytes. */
#include <elf.h>

#include "correlate/machine/facts.h"
#include "tests/fuzz/harness.h"

enum {
    ADDRESS = 0x10000
};

typedef struct {
    Elf64_Ehdr file;
    Elf64_Shdr sections[4];
    Elf64_Sym symbols[2];
    char names[32];
} Headers;

static HlBinary *wrap(const uint8_t *data, size_t size)
{
    const Headers headers = {
        .file = {{ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
                 ET_EXEC,
                 EM_X86_64,
                 EV_CURRENT,
                 .e_shoff = offsetof(Headers, sections),
                 .e_ehsize = sizeof(Elf64_Ehdr),
                 .e_shentsize = sizeof(Elf64_Shdr),
                 .e_shnum = 4,
                 .e_shstrndx = 3},
        .sections = {{0},
                     {1, SHT_PROGBITS, SHF_ALLOC | SHF_EXECINSTR, ADDRESS, sizeof headers,
                      .sh_size = size},
                     {7, SHT_SYMTAB, 0, 0, offsetof(Headers, symbols), sizeof headers.symbols, 3, 1,
                      8, sizeof(Elf64_Sym)},
                     {0, SHT_STRTAB, 0, 0, offsetof(Headers, names),
                      .sh_size = sizeof headers.names}},
        .symbols = {{0}, {15, ELF64_ST_INFO(STB_GLOBAL, STT_FUNC), 0, 1, ADDRESS, size}},
        .names = "\0.text\0.symtab\0function",
    };
    g_autoptr(GString) file = g_string_new_len((const char *)&headers, sizeof headers);
    g_string_append_len(file, (const char *)data, (gssize)size);
    return hl_binary_open(fuzz_file(file->str, file->len), NULL);
}

static void check_loop(const HlCode *code, const HlCodeLoop *loop)
{
    g_assert_true(hl_code_loop_holds(loop, loop->header));
    g_assert_true(!loop->parent || hl_code_loop_holds(loop->parent, loop->header));
    g_assert_cmpuint(loop->latches->len, >, 0);
    HL_EACH (const HlBlock, latch, loop->latches)
        g_assert_true(hl_code_loop_holds(loop, latch));
    HlForm form;
    g_autoptr(GArray) facts = hl_machine_facts(code, loop, &form);
    g_assert_cmpint(form.kind, !=, HL_FORM_NONE);
    for (guint i = 0; i < facts->len; i++)
        g_assert_cmpuint(g_array_index(facts, HlMachineFact, i).instruction, <,
                         code->instructions->len);
    g_free(hl_code_format(code, loop->header->first));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (!size)
        return 0;
    g_autoptr(HlBinary) binary = wrap(data, size);
    g_autoptr(HlCode) code = hl_code_decode(binary, hl_binary_symbol_functions(binary)->pdata[0]);
    uint32_t next = 0;
    HL_EACH (const HlBlock, block, code->blocks) {
        g_assert_true(block->first == next && block->end > next);
        next = block->end;
        hl_run_form(code, block->first, block->end);
    }
    g_assert_cmpuint(next, ==, code->instructions->len);
    HL_EACH (const HlCodeLoop, loop, code->loops)
        check_loop(code, loop);
    return 0;
}
