/* Whether machine code works on several elements at once. */
#pragma once

#include "correlate/machine/code.h"

typedef enum {
    HL_FORM_NONE,   /* no work on data: only tests, jumps and address arithmetic */
    HL_FORM_SCALAR, /* in vector registers or not, unrolled or not */
    HL_FORM_LANES,  /* it loads or multiplies vectors, then adds them up lane by lane, in order */
    HL_FORM_MIXED,  /* some statements are packed, and as much work is left scalar */
    HL_FORM_VECTOR,
} HlFormKind;

typedef struct {
    HlFormKind kind;
    uint32_t bits;    /* the width that most of the packed work has; 0 without any */
    bool is_scalable; /* then `bits` is the least, and the processor decides */
    bool gathers; /* vectors are filled or emptied element by element, or by gather or scatter */
    bool mostly_gathers; /* and that takes more instructions than their arithmetic */
} HlForm;

/* Of a loop's own blocks, without those of inner loops. Never HL_FORM_NONE. */
HlForm hl_loop_form(const HlCode *code, const HlCodeLoop *loop);

/* Of straight code: the instructions from `first` up to `end`, within one block. */
HlForm hl_run_form(const HlCode *code, uint32_t first, uint32_t end);
