/* Tables of numbers in a program's output, such as a field on a grid. */
#pragma once

#include "correlate/trial/run/comparison.h"

typedef struct HlTable HlTable;

/* Whether a line has no word, and so may be a row. */
bool hl_is_table_row(HlSpan line);

HlTable *hl_table_new(void);
void hl_table_free(HlTable *table);

void hl_table_add_row(HlTable *table, HlSpan line);

/* How far two numbers at one place of a row are apart, measured against the table's largest where
 * that explains their difference; else infinite. */
double hl_table_difference(const HlTable *table, guint place, const HlField *a, const HlField *b);
