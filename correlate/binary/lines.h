/* A unit's line table. libdw merges all sequences into one list by address, in which the rows of
 * dropped code mix with those of real code, so the line program is run here. */
#pragma once

#include "correlate/binary/image.h"

typedef struct {
    uint64_t address;
    uint32_t file, line, column;
} HlLineRow;

typedef struct HlLines HlLines;

/* The table at an offset in .debug_line. A damaged one gives the sequences before the damage. */
HlLines *hl_lines_read(const HlElfImage *image, uint64_t offset);
void hl_lines_free(HlLines *lines);

/* Of several rows at one address, the last describes the instruction. At the entry of a function,
 * the first is where the function opens. */
typedef enum {
    HL_ROW_LAST,
    HL_ROW_FIRST,
} HlRowChoice;

/* Each a GArray of HlLineRow. */
const GPtrArray *hl_lines_sequences(const HlLines *lines);

/* NULL where no sequence covers the address. */
const HlLineRow *hl_lines_find(const HlLines *lines, uint64_t address, HlRowChoice choice);
