/* The relocations by which an object's code reaches functions, data and jump tables. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
    unsigned machine, type;
    enum {
        HL_RELOCATE_DISTANCE, /* from the place to the target */
        HL_RELOCATE_PAGES,    /* between their 4 KiB pages */
        HL_RELOCATE_IN_PAGE,  /* the target's offset in its page */
    } value;
    uint8_t dropped;      /* low bits of that value, which are implied */
    uint8_t first, width; /* the bits of a 32-bit word that take it */
    bool is_split;        /* but its two lowest bits go to 29 and 30 */
    bool is_slot;         /* the target is the symbol's slot in the global offset table */
    bool is_near;         /* it reaches 128 MiB */
} HlRelocationForm;

/* NULL for any other. */
const HlRelocationForm *hl_relocation_form(unsigned machine, size_t type);

/* Changes the four bytes that are at address `place`. */
void hl_relocation_apply(const HlRelocationForm *form, uint8_t *bytes, uint64_t place,
                         uint64_t target);
