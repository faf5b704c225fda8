#include "correlate/trial/run/comparison.h"

#include <math.h>

#include "correlate/trial/run/tables.h"

#define RESIDUAL_NOISE 1e-10

enum {
    LONGEST_TABLE = 1000, /* lines under one heading */
    MOST_QUOTED = 40,     /* bytes of a field */
    FAR = 20,             /* times the size that a steady number has had */
};

typedef enum {
    LEVEL_EXACT,
    LEVEL_NOISY, /* within the tolerance */
    LEVEL_MASKED,
} Level;

typedef struct {
    Level level;
    double low, high; /* of a masked number, over the runs so far */
} Variation;

typedef struct {
    HlSpan text;
    uint32_t number;
    bool elastic;      /* its number of fields varies */
    Variation *levels; /* by field; NULL while all are exact */
} Line;

struct HlTextMask {
    GBytes *text;
    GArray *lines;
    double tolerance;
    GHashTable *unsteady; /* the shapes of lines whose count varies, as that of progress reports */
    bool unordered;       /* as when several processes print */
};

static GArray *lines_of(GBytes *bytes)
{
    GArray *lines = g_array_new(false, false, sizeof(Line));
    size_t size;
    const char *text = g_bytes_get_data(bytes, &size);
    for (size_t at = 0, end; at < size; at = end) {
        for (end = at; end < size && text[end] != '\n' && text[end] != '\r';)
            end++;
        end += end < size;
        end += end < size && text[end - 1] == '\r' && text[end] == '\n';
        const Line line = {.text = {text + at, end - at}, .number = lines->len + 1};
        g_array_append_val(lines, line);
    }
    return lines;
}

HlTextMask *hl_text_mask_new(GBytes *text, double tolerance)
{
    const HlTextMask mask = {g_bytes_ref(text), lines_of(text), tolerance,
                             g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL), false};
    return g_memdup2(&mask, sizeof mask);
}

void hl_text_mask_free(HlTextMask *mask)
{
    for (guint i = 0; i < mask->lines->len; i++)
        g_free(g_array_index(mask->lines, Line, i).levels);
    g_array_unref(mask->lines);
    g_hash_table_unref(mask->unsteady);
    g_bytes_unref(mask->text);
    g_free(mask);
}

static int compare_spans(HlSpan a, HlSpan b)
{
    return memcmp(a.start, b.start, MIN(a.length, b.length)) ?: HL_COMPARE(a.length, b.length);
}

static int by_text(const void *a, const void *b)
{
    return compare_spans(((const Line *)a)->text, ((const Line *)b)->text);
}

static const HlField *field(const GArray *fields, guint index)
{
    return &g_array_index(fields, HlField, index);
}

/* A line without its numbers. */
static char *shape_of(const Line *line)
{
    g_autoptr(GArray) fields = hl_fields_of(line->text);
    GString *shape = g_string_new(NULL);
    for (guint i = 0; i < fields->len; i++)
        if (field(fields, i)->kind == HL_FIELD_TEXT)
            g_string_append_len(shape, field(fields, i)->text.start,
                                (gssize)field(fields, i)->text.length);
        else
            g_string_append_c(shape, ' ');
    return g_string_free(shape, false);
}

static bool is_unsteady(const HlTextMask *mask, const Line *line)
{
    g_autofree char *shape = g_hash_table_size(mask->unsteady) ? shape_of(line) : NULL;
    return shape && g_hash_table_contains(mask->unsteady, shape);
}

/* The lines that are paired with another run's, in that order. */
static GPtrArray *steady_lines(const HlTextMask *mask, GArray *lines, bool sorted)
{
    GPtrArray *steady = g_ptr_array_new();
    for (guint i = 0; i < lines->len; i++)
        if (!is_unsteady(mask, &g_array_index(lines, Line, i)))
            g_ptr_array_add(steady, &g_array_index(lines, Line, i));
    if (sorted)
        hl_sort(steady, by_text);
    return steady;
}

static void learn_counts(HlTextMask *mask, const GArray *others)
{
    g_autoptr(GHashTable) counts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < mask->lines->len + others->len; i++) {
        const bool own = i < mask->lines->len;
        char *shape = shape_of(own ? &g_array_index(mask->lines, Line, i)
                                   : &g_array_index(others, Line, i - mask->lines->len));
        const int count = GPOINTER_TO_INT(g_hash_table_lookup(counts, shape)) + (own ? 1 : -1);
        g_hash_table_insert(counts, shape, GINT_TO_POINTER(count));
    }
    GHashTableIter each;
    g_hash_table_iter_init(&each, counts);
    for (void *shape, *count; g_hash_table_iter_next(&each, &shape, &count);)
        if (count)
            g_hash_table_add(mask->unsteady, g_strdup(shape));
}

static unsigned count_unequal(const HlTextMask *mask, GArray *others, bool sorted)
{
    g_autoptr(GPtrArray) a = steady_lines(mask, mask->lines, sorted),
                         b = steady_lines(mask, others, sorted);
    unsigned count = 0;
    for (guint i = 0; i < MIN(a->len, b->len); i++)
        count += by_text(a->pdata[i], b->pdata[i]) != 0;
    return a->len == b->len ? count : UINT_MAX;
}

static bool are_alike(const HlField *a, const HlField *b)
{
    return (hl_field_is_number(a) && hl_field_is_number(b)) || !compare_spans(a->text, b->text) ||
           (a->kind == HL_FIELD_TIME_UNIT && b->kind == HL_FIELD_TIME_UNIT);
}

/* Two lines' fields, paired from both ends if they differ in number. */
typedef struct {
    GArray *own, *other;
    guint head, tail;
} Pairing;

static void clear_pairing(Pairing *pairing)
{
    g_array_unref(pairing->own);
    g_array_unref(pairing->other);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Pairing, clear_pairing)

static Pairing pair_fields(const Line *own, const Line *other)
{
    Pairing p = {hl_fields_of(own->text), hl_fields_of(other->text), 0, 0};
    const guint most = MIN(p.own->len, p.other->len);
    while (p.head < most &&
           (p.own->len == p.other->len || are_alike(field(p.own, p.head), field(p.other, p.head))))
        p.head++;
    while (p.head + p.tail < most && are_alike(field(p.own, p.own->len - 1 - p.tail),
                                               field(p.other, p.other->len - 1 - p.tail)))
        p.tail++;
    return p;
}

static const HlField *partner(const Pairing *p, guint index)
{
    if (index < p->head)
        return field(p->other, index);
    return index + p->tail >= p->own->len ? field(p->other, p->other->len - (p->own->len - index))
                                          : NULL;
}

/* Infinite unless they are decimals. One may look like an integer, as %g prints it. */
static double relative_difference(const HlField *a, const HlField *b)
{
    if (!b || !hl_field_is_number(a) || !hl_field_is_number(b))
        return INFINITY;
    if (a->value == 0 && b->value == 0)
        return 0;
    if (a->kind == HL_FIELD_INTEGER && b->kind == HL_FIELD_INTEGER)
        return INFINITY;
    return fabs(a->value - b->value) / MAX(fabs(a->value), fabs(b->value));
}

/* `seen` is what another run has there; NULL if that may be anything. */
static void raise_level(Line *line, const GArray *fields, guint index, Level level,
                        const HlField *seen)
{
    line->levels = line->levels ?: g_new0(Variation, fields->len);
    Variation *variation = &line->levels[index];
    if (!variation->level)
        variation->low = variation->high = fabs(field(fields, index)->value);
    variation->level = MAX(variation->level, level);
    const double value = seen && hl_field_is_number(seen) ? fabs(seen->value) : 0;
    variation->low = MIN(variation->low, value);
    variation->high = MAX(variation->high, value);
    if (level == LEVEL_MASKED && index + 1 < fields->len &&
        field(fields, index + 1)->kind == HL_FIELD_TIME_UNIT) {
        line->levels[index + 1].level = LEVEL_MASKED;
        variation->low = 0;
    }
}

/* A number that varies but keeps its size, under fast clocks too, is no time: it may be a result.
 */
static bool keeps_its_size(const Line *line, const GArray *fields, guint index)
{
    const Variation *variation = line->levels ? &line->levels[index] : NULL;
    return variation && variation->level == LEVEL_MASKED &&
           hl_field_is_number(field(fields, index)) && variation->high < 2 * variation->low;
}

static bool is_far_off(const Line *line, const GArray *fields, guint index, const HlField *theirs)
{
    if (!keeps_its_size(line, fields, index) || field(fields, index)->kind != HL_FIELD_DECIMAL ||
        !theirs)
        return false;
    return !hl_field_is_number(theirs) || fabs(theirs->value) > FAR * line->levels[index].high ||
           fabs(theirs->value) * FAR < line->levels[index].low;
}

static void learn_line(const HlTextMask *mask, Line *line, const Line *other)
{
    g_auto(Pairing) p = pair_fields(line, other);
    line->elastic |= p.own->len != p.other->len;
    for (guint i = 0; i < p.own->len; i++) {
        const HlField *own = field(p.own, i), *theirs = partner(&p, i);
        if (!theirs || compare_spans(own->text, theirs->text))
            raise_level(line, p.own, i,
                        relative_difference(own, theirs) <= mask->tolerance ? LEVEL_NOISY
                                                                            : LEVEL_MASKED,
                        theirs);
    }
}

void hl_text_mask_learn(HlTextMask *mask, GBytes *other)
{
    g_autoptr(GArray) others = lines_of(other);
    if (count_unequal(mask, others, false) == UINT_MAX)
        learn_counts(mask, others);
    const unsigned unequal = count_unequal(mask, others, false);
    mask->unordered |= unequal && count_unequal(mask, others, true) <= unequal / 2;
    g_autoptr(GPtrArray) a = steady_lines(mask, mask->lines, mask->unordered),
                         b = steady_lines(mask, others, mask->unordered);
    for (guint i = 0; i < MIN(a->len, b->len); i++)
        if (by_text(a->pdata[i], b->pdata[i]))
            learn_line(mask, a->pdata[i], b->pdata[i]);
}

/* Masks the numbers between two places in the text, which begin in one line. */
static void mask_numbers(Line *line, const char *from, const char *to, bool only_times)
{
    g_autoptr(GArray) fields = hl_fields_of(line->text);
    for (guint i = 0; i < fields->len; i++) {
        const HlField *one = field(fields, i);
        if (hl_field_is_number(one) && one->text.start + one->text.length > from &&
            one->text.start < to &&
            (!only_times || (i + 1 < fields->len && one[1].kind == HL_FIELD_TIME_UNIT)))
            raise_level(line, fields, i, LEVEL_MASKED, NULL);
    }
}

void hl_text_mask_times(HlTextMask *mask, bool with_units, HlPattern *also)
{
    size_t size;
    const char *text = g_bytes_get_data(mask->text, &size);
    Line *lines = (Line *)(void *)mask->lines->data;
    for (guint i = 0; with_units && i < mask->lines->len; i++)
        mask_numbers(&lines[i], text, text + size, true);
    g_autoptr(GArray) spans = also ? hl_match_all(also, (HlSpan){text, size}) : NULL;
    for (guint i = 0, k = 0; spans && k < spans->len; k++) {
        const HlSpan span = g_array_index(spans, HlSpan, k);
        while (i + 1 < mask->lines->len && lines[i + 1].text.start <= span.start)
            i++;
        mask_numbers(&lines[i], span.start, span.start + span.length, false);
    }
}

static const char *quoted(const HlField *one)
{
    return one ? hl_intern_len(one->text.start, MIN(one->text.length, MOST_QUOTED)) : NULL;
}

static void note_place(HlDifference *difference, const Line *line, const HlField *was,
                       const HlField *is)
{
    difference->line = line->number;
    difference->was = quoted(was);
    difference->is = quoted(is);
}

/* The residual of a converged solver is all rounding, so none of its digits need stay. Only its
 * label, or the heading of its table, tells it from a result in small units. */
static bool is_residual(const Line *line, const HlField *a, const HlField *b)
{
    static HlPattern label = {.source = "(?i)resid|\\berr(?:or)?s?\\b|differen|\\|\\|"};
    if (!isfinite(relative_difference(a, b)) || fabs(a->value - b->value) > RESIDUAL_NOISE)
        return false;
    const Line *top = line - MIN(line->number - 1, LONGEST_TABLE);
    while (line > top && hl_is_table_row(line->text))
        line--;
    return hl_match(&label, line->text.start, line->text.length, NULL);
}

/* The table that was last needed. */
typedef struct {
    HlTable *table;
    const Line *first, *end;
} Rows;

static double difference_in_table(const HlTextMask *mask, Rows *rows, const Line *line, guint index,
                                  const HlField *own, const HlField *theirs)
{
    const Line *lines = (const Line *)(const void *)mask->lines->data;
    if (mask->unordered || !hl_is_table_row(line->text))
        return INFINITY;
    if (!rows->table || line < rows->first || line >= rows->end) {
        hl_table_free(rows->table);
        *rows = (Rows){hl_table_new(), line, NULL};
        while (rows->first > lines && hl_is_table_row(rows->first[-1].text))
            rows->first--;
        for (rows->end = rows->first;
             rows->end < lines + mask->lines->len && hl_is_table_row(rows->end->text); rows->end++)
            hl_table_add_row(rows->table, rows->end->text);
    }
    return hl_table_difference(rows->table, index, own, theirs);
}

static void compare_line(const HlTextMask *mask, Rows *rows, const Line *line, const Line *other,
                         bool any_decimal, HlDifference *difference)
{
    g_auto(Pairing) p = pair_fields(line, other);
    bool explained = line->elastic || line->levels; /* blanks may follow a field's width */
    for (guint i = 0; i < p.own->len && !difference->differs; i++) {
        const HlField *own = field(p.own, i), *theirs = partner(&p, i);
        const Level level = line->levels && !is_far_off(line, p.own, i, theirs)
                                ? line->levels[i].level
                                : LEVEL_EXACT;
        if (level == LEVEL_MASKED || (!theirs && line->elastic && !hl_field_is_number(own)) ||
            (theirs && !compare_spans(own->text, theirs->text)))
            continue;
        double size = relative_difference(own, theirs);
        if (size > mask->tolerance && isfinite(size))
            size = fmin(size, difference_in_table(mask, rows, line, i, own, theirs));
        explained = true;
        difference->differs = any_decimal
                                  ? !isfinite(size)
                                  : size > mask->tolerance && !is_residual(line, own, theirs);
        if (difference->differs || (level == LEVEL_EXACT && !difference->rounded))
            note_place(difference, line, own, theirs);
        if (!difference->differs && level == LEVEL_EXACT) {
            difference->rounded = true;
            difference->largest = MAX(difference->largest, size);
        }
    }
    if (!difference->differs && (!explained || (p.other->len > p.own->len && !line->elastic))) {
        difference->differs = true;
        note_place(difference, line, NULL, NULL);
    }
}

void hl_text_mask_compare(const HlTextMask *mask, GBytes *other, bool any_decimal,
                          HlDifference *difference)
{
    g_autoptr(GArray) others = lines_of(other);
    g_autoptr(GPtrArray) a = steady_lines(mask, mask->lines, mask->unordered),
                         b = steady_lines(mask, others, mask->unordered);
    Rows rows = {0};
    for (guint i = 0; i < MIN(a->len, b->len) && !difference->differs; i++)
        if (by_text(a->pdata[i], b->pdata[i]))
            compare_line(mask, &rows, a->pdata[i], b->pdata[i], any_decimal, difference);
    hl_table_free(rows.table);
    if (!difference->differs && a->len != b->len)
        *difference = (HlDifference){.differs = true, .line = MIN(a->len, b->len) + 1};
}

bool hl_text_mask_count(const HlTextMask *mask, unsigned *masked)
{
    bool words = false, numbers = false, hides_result = false;
    HL_EACH_IN (const Line, line, mask->lines) {
        const bool dropped = is_unsteady(mask, line);
        if (numbers && !dropped && !line->levels)
            continue;
        g_autoptr(GArray) fields = hl_fields_of(line->text);
        for (guint k = 0; k < fields->len; k++) {
            const bool hidden = dropped || (line->levels && line->levels[k].level == LEVEL_MASKED);
            *masked += hidden && field(fields, k)->kind != HL_FIELD_TIME_UNIT;
            numbers |= !hidden && hl_field_is_number(field(fields, k));
            words |= !hidden && !line->levels;
            hides_result |= keeps_its_size(line, fields, k);
        }
    }
    return numbers || (words && !hides_result);
}
