/* Counts the packed and the scalar work of instructions, by following what each register holds. */
#pragma once

#include "correlate/machine/code.h"

enum {
    HL_WIDTHS = 4
}; /* 64, 128, 256 and 512 bits */

/* In instructions. Spills, constants and address arithmetic count for nothing. */
typedef struct {
    uint32_t packed;     /* arithmetic on several elements */
    uint32_t elements;   /* that this arithmetic works on, in all */
    uint32_t stores;     /* of vectors, whole or lane by lane */
    uint32_t scalar;     /* arithmetic on one element, stores of one, and calls */
    uint32_t tests;      /* of one integer */
    uint32_t in_order;   /* the most lanes that were added to one scalar, one after the other */
    uint32_t lane_moves; /* elements that went into or out of vectors singly */
    uint32_t bits_at_width[HL_WIDTHS];
    bool uses_vex;
} HlWork;

typedef struct HlWorkMeter HlWorkMeter;

HlWorkMeter *hl_work_meter_new(const HlCode *code);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HlWorkMeter, g_free)

/* Follows the instructions from `first` up to `end`. */
void hl_work_meter_run(HlWorkMeter *meter, uint32_t first, uint32_t end);

/* The work since the last call. What the registers hold is kept. */
HlWork hl_work_meter_take(HlWorkMeter *meter);
