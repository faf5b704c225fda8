#include "correlate/trial/run/comparison.h"

enum {
    WORD = 4, /* bytes that are masked together: a counter's high bytes seldom change */
};

typedef struct {
    const HlProduct *product;
    HlTextMask *text; /* NULL for what is binary */
    uint8_t *words;   /* whether each is masked; NULL while none is */
    bool renamed;     /* its name varies, as with a date or a process ID in it */
    bool ignored;     /* it is not always there, or is binary and varies in size */
} Expected;

struct HlReference {
    int status;
    GPtrArray *expected;
    bool has_extras; /* some runs leave more files */
};

static void free_expected(void *data)
{
    Expected *expected = data;
    g_clear_pointer(&expected->text, hl_text_mask_free);
    g_free(expected->words);
    g_free(expected);
}

static bool is_text(GBytes *bytes)
{
    size_t size;
    const guchar *data = g_bytes_get_data(bytes, &size);
    for (size_t i = 0; i < size; i++)
        if (data[i] < '\a' || (data[i] > '\r' && data[i] < ' ' && data[i] != '\x1b'))
            return false;
    return true;
}

HlReference *hl_reference_new(const HlProducts *first, double tolerance)
{
    HlReference *reference = g_new0(HlReference, 1);
    reference->status = first->status;
    reference->expected = g_ptr_array_new_with_free_func(free_expected);
    HL_EACH (const HlProduct, product, first->items) {
        Expected *expected = g_new0(Expected, 1);
        expected->product = product;
        if (is_text(product->bytes))
            expected->text = hl_text_mask_new(product->bytes, tolerance);
        g_ptr_array_add(reference->expected, expected);
    }
    return reference;
}

void hl_reference_free(HlReference *reference)
{
    if (reference)
        g_ptr_array_unref(reference->expected);
    g_free(reference);
}

/* The product, or NULL, for each Expected, and then those that are left. They pair by name, else in
 * the order of their making. */
static GPtrArray *pair_products(const HlReference *reference, const HlProducts *other,
                                bool learning)
{
    g_autoptr(GHashTable) unpaired = g_hash_table_new(NULL, NULL);
    HL_EACH (HlProduct, product, other->items)
        g_hash_table_insert(unpaired, (void *)product->name, product);
    GPtrArray *paired = g_ptr_array_new();
    HL_EACH (const Expected, expected, reference->expected) {
        HlProduct *named = g_hash_table_lookup(unpaired, expected->product->name);
        g_ptr_array_add(paired, named && named->kind == expected->product->kind ? named : NULL);
        if (paired->pdata[expected_at])
            g_hash_table_remove(unpaired, expected->product->name);
    }
    guint gap = 0;
    HL_EACH (HlProduct, product, other->items) {
        if (!g_hash_table_contains(unpaired, product->name))
            continue;
        for (; gap < reference->expected->len; gap++) {
            const Expected *expected = reference->expected->pdata[gap];
            if (!paired->pdata[gap] && (learning || expected->renamed) &&
                expected->product->kind == product->kind)
                break;
        }
        if (gap < reference->expected->len)
            paired->pdata[gap] = product;
        else
            g_ptr_array_add(paired, product);
    }
    return paired;
}

static void learn_bytes(Expected *expected, GBytes *other)
{
    size_t size;
    const char *a = g_bytes_get_data(expected->product->bytes, &size),
               *b = g_bytes_get_data(other, NULL);
    expected->ignored |= size != g_bytes_get_size(other);
    expected->words = expected->words ?: g_new0(uint8_t, size / WORD + 1);
    for (size_t i = 0; !expected->ignored && i < size; i++)
        expected->words[i / WORD] |= a[i] != b[i];
}

void hl_reference_learn(HlReference *reference, const HlProducts *other)
{
    g_autoptr(GPtrArray) paired = pair_products(reference, other, true);
    reference->has_extras |= paired->len > reference->expected->len;
    HL_EACH (Expected, expected, reference->expected) {
        const HlProduct *product = paired->pdata[expected_at];
        expected->ignored |= !product;
        expected->renamed |= !product || product->name != expected->product->name;
        if (!product || g_bytes_equal(product->bytes, expected->product->bytes))
            continue;
        if (expected->text)
            hl_text_mask_learn(expected->text, product->bytes);
        else
            learn_bytes(expected, product->bytes);
    }
}

void hl_reference_mask_times(HlReference *reference, bool with_units, HlPattern *also)
{
    HL_EACH (Expected, expected, reference->expected)
        if (expected->text && expected->product->kind == HL_PRODUCT_STREAM)
            hl_text_mask_times(expected->text, with_units, also);
}

static bool bytes_differ(const Expected *expected, GBytes *other)
{
    size_t size;
    const char *a = g_bytes_get_data(expected->product->bytes, &size),
               *b = g_bytes_get_data(other, NULL);
    if (!expected->words || size != g_bytes_get_size(other))
        return true;
    for (size_t i = 0; i < size; i++)
        if (a[i] != b[i] && !expected->words[i / WORD])
            return true;
    return false;
}

/* As hl_text_mask_count. */
static bool count_masked(const Expected *expected, unsigned *masked)
{
    if (expected->ignored) {
        ++*masked;
        return false;
    }
    if (expected->text)
        return hl_text_mask_count(expected->text, masked);
    bool left = !expected->words;
    for (size_t i = 0; expected->words && i * WORD < g_bytes_get_size(expected->product->bytes);
         i++) {
        *masked += expected->words[i];
        left |= !expected->words[i];
    }
    return left;
}

static const char *place_of(const char *name, const HlDifference *difference)
{
    const char *place =
        difference->line ? hl_intern_printf("%s, line %u", name, difference->line) : name;
    return difference->was && difference->is
               ? hl_intern_printf("%s: %s became %s", place, difference->was, difference->is)
               : place;
}

static HlComparison different(const char *where)
{
    return (HlComparison){.output = HL_OUTPUT_DIFFERENT, .difference = where};
}

HlComparison hl_reference_compare(const HlReference *reference, const HlProducts *other,
                                  bool is_checked)
{
    if (other->status != reference->status)
        return different("the exit status");
    g_autoptr(GPtrArray) paired = pair_products(reference, other, false);
    if (paired->len > reference->expected->len && !reference->has_extras)
        return different(hl_intern_printf(
            "%s is changed too", ((HlProduct *)paired->pdata[reference->expected->len])->name));
    HlComparison result = {0};
    g_autoptr(GString) compared = g_string_new(NULL);
    HL_EACH (const Expected, expected, reference->expected) {
        const HlProduct *product = paired->pdata[expected_at];
        const char *name = expected->product->name;
        if (!product && !expected->ignored)
            return different(hl_intern_printf("%s is no longer changed", name));
        const bool unequal =
            !expected->ignored && !g_bytes_equal(product->bytes, expected->product->bytes);
        if (unequal && !expected->text && is_checked)
            continue;
        HlDifference difference = {0};
        if (unequal && expected->text)
            hl_text_mask_compare(expected->text, product->bytes, is_checked, &difference);
        else if (unequal)
            difference.differs = bytes_differ(expected, product->bytes);
        if (difference.differs)
            return different(place_of(name, &difference));
        if (difference.rounded && !result.difference)
            result.difference = place_of(name, &difference);
        result.largest = MAX(result.largest, difference.largest);
        if (count_masked(expected, &result.masked))
            g_string_append_printf(compared, "%s%s", compared->len ? "\n" : "", name);
    }
    result.compared = hl_intern(compared->str);
    result.output = result.difference ? HL_OUTPUT_ROUNDED
                    : compared->len   ? HL_OUTPUT_SAME
                    : result.masked   ? HL_OUTPUT_VARIES
                                      : HL_OUTPUT_EMPTY;
    return result;
}
