#include "correlate/binary/relocations.h"

#include <elf.h>
#include <glib.h>

enum {
    PAGE_BITS = 12,
    SPLIT_FIRST = 29,
};

#define X86(type, ...)                                                             \
    {                                                                              \
        EM_X86_64, R_X86_64_##type, HL_RELOCATE_DISTANCE, .width = 32, __VA_ARGS__ \
    }
#define ARM(type, value, dropped_, first_, width_, ...)                                          \
    {                                                                                            \
        EM_AARCH64, R_AARCH64_##type, HL_RELOCATE_##value, .dropped = dropped_, .first = first_, \
                                                           .width = width_, __VA_ARGS__          \
    }

static const HlRelocationForm forms[] = {
    X86(PC32),
    X86(PLT32),
    X86(GOTPCREL, .is_slot = true),
    X86(GOTPCRELX, .is_slot = true),
    X86(REX_GOTPCRELX, .is_slot = true),
    ARM(PREL32, DISTANCE, 0, 0, 32),
    ARM(CALL26, DISTANCE, 2, 0, 26, .is_near = true),
    ARM(JUMP26, DISTANCE, 2, 0, 26, .is_near = true),
    ARM(CONDBR19, DISTANCE, 2, 5, 19),
    ARM(LD_PREL_LO19, DISTANCE, 2, 5, 19),
    ARM(TSTBR14, DISTANCE, 2, 5, 14),
    ARM(ADR_PREL_LO21, DISTANCE, 2, 5, 19, .is_split = true),
    ARM(ADR_PREL_PG_HI21, PAGES, 2, 5, 19, .is_split = true),
    ARM(ADR_GOT_PAGE, PAGES, 2, 5, 19, .is_split = true, .is_slot = true),
    ARM(LD64_GOT_LO12_NC, IN_PAGE, 3, 10, 12, .is_slot = true),
    ARM(ADD_ABS_LO12_NC, IN_PAGE, 0, 10, 12),
    ARM(LDST8_ABS_LO12_NC, IN_PAGE, 0, 10, 12),
    ARM(LDST16_ABS_LO12_NC, IN_PAGE, 1, 10, 12),
    ARM(LDST32_ABS_LO12_NC, IN_PAGE, 2, 10, 12),
    ARM(LDST64_ABS_LO12_NC, IN_PAGE, 3, 10, 12),
    ARM(LDST128_ABS_LO12_NC, IN_PAGE, 4, 10, 12),
};

const HlRelocationForm *hl_relocation_form(unsigned machine, size_t type)
{
    for (size_t i = 0; i < G_N_ELEMENTS(forms); i++)
        if (forms[i].machine == machine && forms[i].type == type)
            return &forms[i];
    return NULL;
}

static uint32_t with_field(uint32_t word, unsigned first, unsigned width, uint64_t value)
{
    const uint64_t mask = ((UINT64_C(1) << width) - 1) << first;
    return (uint32_t)((word & ~mask) | (value << first & mask));
}

void hl_relocation_apply(const HlRelocationForm *form, uint8_t *bytes, uint64_t place,
                         uint64_t target)
{
    const uint64_t value = form->value == HL_RELOCATE_DISTANCE ? target - place
                           : form->value == HL_RELOCATE_PAGES
                               ? (target >> PAGE_BITS) - (place >> PAGE_BITS)
                               : target % (1 << PAGE_BITS);
    uint32_t word;
    memcpy(&word, bytes, sizeof word);
    word = with_field(GUINT32_FROM_LE(word), form->first, form->width, value >> form->dropped);
    word = GUINT32_TO_LE(form->is_split ? with_field(word, SPLIT_FIRST, 2, value) : word);
    memcpy(bytes, &word, sizeof word);
}
