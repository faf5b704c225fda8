/* The ELF container: headers, sections and their bytes. */
#pragma once

#include <elfutils/libdwfl.h>
#include <gelf.h>

#include "correlate/binary/rangemap.h"

typedef struct {
    Elf_Scn *handle;
    GElf_Shdr header;
    const char *name; /* never NULL */
    void *unpacked;   /* its contents, if they were unpacked here and not by libelf */
} HlSection;

typedef struct {
    Elf *elf;
    GElf_Ehdr header;
    const char *build_id;
    GPtrArray *sections;   /* each HlSection, at its ELF index */
    HlRangeMap *allocated; /* to HlSection */
    Dwarf *dwarf;
    Dwfl *layout; /* for a relocatable object; it then owns `elf` and `dwarf` */
    Dwfl_Module *module;
} HlElfImage;

HlElfImage *hl_elf_image_open(const char *path, GError **error);
void hl_elf_image_close(HlElfImage *image);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HlElfImage, hl_elf_image_close)

/* In lower-case hex and interned; NULL for no bytes. */
const char *hl_build_id_text(const void *bytes, ssize_t size);

/* True also for an empty code section, as in an LTO object; false for a debug file. */
bool hl_elf_image_has_code(const HlElfImage *image);
bool hl_elf_image_has_dwarf(const HlElfImage *image);

/* NULL without debug info. Opening it unpacks the compressed debug sections. */
Dwarf *hl_elf_image_dwarf(HlElfImage *image);

/* These return NULL where there is no such section. */
const HlSection *hl_elf_image_section(const HlElfImage *image, size_t index);
const HlSection *hl_elf_image_section_named(const HlElfImage *image, const char *name);
const HlSection *hl_elf_image_section_at(const HlElfImage *image, uint64_t address);

/* NULL and 0 for a section without contents, or for no section. */
uint8_t *hl_section_bytes(const HlSection *section, size_t *size);

/* False for the debug info of code that the linker dropped, which it moves to 0 or a tombstone. */
bool hl_elf_image_is_code(const HlElfImage *image, HlRange range);
