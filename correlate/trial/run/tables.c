#include "correlate/trial/run/tables.h"

#include <math.h>

#include "ccff/base/pattern.h"

#define NEAR_ZERO 0.01 /* of the largest value */

enum {
    FEWEST_VALUES = 256,
    MOST_COLUMNS = 64, /* fields, with their separators; a longer row is of one quantity */
};

typedef struct {
    double least, greatest;
    size_t count;
} Range;

struct HlTable {
    Range columns[MOST_COLUMNS], all;
    bool is_matrix;
};

bool hl_is_table_row(HlSpan line)
{
    static HlPattern word = {.source = "[A-Za-z]{2}"};
    return !hl_match(&word, line.start, line.length, NULL);
}

HlTable *hl_table_new(void)
{
    return g_new0(HlTable, 1);
}

void hl_table_free(HlTable *table)
{
    g_free(table);
}

static void take_in(Range *range, double value)
{
    *range = (Range){fmin(range->least, value), fmax(range->greatest, value), range->count + 1};
}

void hl_table_add_row(HlTable *table, HlSpan line)
{
    g_autoptr(GArray) fields = hl_fields_of(line);
    table->is_matrix |= fields->len > MOST_COLUMNS;
    HL_EACH_IN (const HlField, field, fields) {
        if (field->kind != HL_FIELD_DECIMAL || !isfinite(field->value))
            continue;
        take_in(&table->all, field->value);
        if (field_at < MOST_COLUMNS)
            take_in(&table->columns[field_at], field->value);
    }
}

/* What its last digit is worth; 0 for a number with an exponent. */
static double last_digit(const HlField *number)
{
    const char *end = number->text.start + number->text.length, *at = end;
    while (at > number->text.start && g_ascii_isdigit(at[-1]))
        at--;
    return at > number->text.start && at[-1] == '.' ? pow(10, (double)(at - end)) : 0;
}

double hl_table_difference(const HlTable *table, guint place, const HlField *a, const HlField *b)
{
    const Range *range =
        table->is_matrix || place >= MOST_COLUMNS ? &table->all : &table->columns[place];
    const double largest = fmax(-range->least, range->greatest), gap = fabs(a->value - b->value);
    if (range->count < FEWEST_VALUES || !largest)
        return INFINITY;
    /* The least change can turn the last digit that is printed. */
    if (gap < 1.5 * fmin(last_digit(a), last_digit(b)))
        return gap / largest;
    /* Where values pass through 0, those near it are left over from subtractions. */
    return range->least < 0 && range->greatest > 0 ? gap / (NEAR_ZERO * largest) : INFINITY;
}
