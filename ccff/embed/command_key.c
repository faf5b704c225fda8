#include "ccff/embed/command_store.h"

#include <fcntl.h>
#include <gelf.h>
#include <unistd.h>

#include "ccff/base/files.h"
#include "ccff/base/pattern.h"

/* Debug info and the options that GCC keeps for LTO tell of the command, and not of its result. */
static HlPattern left_out = {
    .source = "^(?:\\.rela?)?\\.(?:z?debug|gnu\\.debuglto_|gnu\\.lto_\\.opts|shstrtab$|ccff$)"};

static bool has_code_or_data(Elf *elf)
{
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
        if (gelf_getshdr(section, &header) && header.sh_flags & SHF_ALLOC && header.sh_size &&
            header.sh_type != SHT_NOTE)
            return true;
    return false;
}

/* GCC's bytecode names the true directory, so it counts only where there is nothing else. */
static void add_sections(GChecksum *sum, Elf *elf)
{
    size_t names;
    if (elf_getshdrstrndx(elf, &names))
        return;
    const bool compiled = has_code_or_data(elf);
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        GElf_Shdr header;
        const char *name =
            gelf_getshdr(section, &header) ? elf_strptr(elf, names, header.sh_name) : NULL;
        const Elf_Data *data =
            name && !hl_match_string(&left_out, name, NULL) ? elf_rawdata(section, NULL) : NULL;
        if (!data || (compiled && g_str_has_prefix(name, ".gnu.lto_")))
            continue;
        const uint64_t size = GUINT64_TO_LE(data->d_size);
        g_checksum_update(sum, (const guchar *)&size, sizeof size);
        if (data->d_buf)
            g_checksum_update(sum, data->d_buf, (gssize)data->d_size);
    }
}

const char *hl_product_digest(const char *path)
{
    g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_SHA256);
    const int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file >= 0) {
        elf_version(EV_CURRENT);
        Elf *elf = elf_begin(file, ELF_C_READ_MMAP, NULL);
        size_t size;
        /* LLVM's bitcode is all one piece. */
        const char *whole = elf_kind(elf) == ELF_K_NONE && hl_file_starts_with(path, "BC\xc0\xde")
                                ? elf_rawfile(elf, &size)
                                : NULL;
        if (whole)
            g_checksum_update(sum, (const guchar *)whole, (gssize)size);
        add_sections(sum, elf);
        elf_end(elf);
        close(file);
    }
    return hl_intern(g_checksum_get_string(sum));
}

static void add_text(GChecksum *sum, const char *text)
{
    g_checksum_update(sum, (const guchar *)text, (gssize)strlen(text) + 1);
}

const char *hl_command_key(const HlBuild *build, const char *digest)
{
    g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_SHA256);
    add_text(sum, digest);
    add_text(sum, build->is_link ? "link" : "compile");
    add_text(sum, build->source.dir ?: "");
    add_text(sum, build->output ?: "");
    HL_EACH (const char, word, build->command)
        add_text(sum, word);
    return hl_intern_len(g_checksum_get_string(sum), HL_KEY_DIGITS);
}
