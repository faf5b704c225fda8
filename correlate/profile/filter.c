#include "correlate/profile/filter.h"

#include <math.h>

enum {
    LONGEST_LIST = 60
};

typedef struct {
    guint64 first, last;
} Range;

/* Leaves `time` as it is for an empty text. */
static bool parse_time(const char *text, uint64_t *time)
{
    if (!*text)
        return true;
    char *unit;
    const double number = g_ascii_strtod(text, &unit);
    const double scale = g_str_equal(unit, "ms") ? 1e6 : !*unit || g_str_equal(unit, "s") ? 1e9 : 0;
    if (unit == text || scale == 0 || !(number >= 0 && number < 1e9))
        return false;
    *time = (uint64_t)llround(number * scale);
    return true;
}

static bool parse_window(HlFilter *filter, const char *text, GError **error)
{
    g_auto(GStrv) ends = g_strsplit(text, "..", 2);
    filter->timed = true;
    filter->to = UINT64_MAX;
    if (g_strv_length(ends) != 2 || strstr(text, "...") ||
        !parse_time(g_strstrip(ends[0]), &filter->from) ||
        !parse_time(g_strstrip(ends[1]), &filter->to))
        return hl_fail(error, HL_ERROR_USAGE,
                       "--time takes FROM..TO, as 1.5..4, 200ms.. or ..2s, not '%s'", text);
    return filter->from < filter->to ||
           hl_fail(error, HL_ERROR_USAGE, "--time %s must end after it starts", text);
}

static bool parse_range(const char *text, Range *range)
{
    g_auto(GStrv) ends = g_strsplit(text, strstr(text, "..") ? ".." : "-", 2);
    return ends[0] &&
           g_ascii_string_to_unsigned(g_strstrip(ends[0]), 10, 0, UINT32_MAX, &range->first,
                                      NULL) &&
           g_ascii_string_to_unsigned(g_strstrip(ends[1] ?: ends[0]), 10, range->first, UINT32_MAX,
                                      &range->last, NULL);
}

static bool parse_list(const char *option, const char *text, GArray **list, GError **error)
{
    g_auto(GStrv) items = g_strsplit(text, ",", 0);
    *list = g_array_new(false, false, sizeof(Range));
    Range range;
    for (char **item = items; *item && parse_range(*item, &range); item++)
        g_array_append_val(*list, range);
    return (*items && (*list)->len == g_strv_length(items)) ||
           hl_fail(error, HL_ERROR_USAGE, "%s takes numbers and ranges, as 0,2-5, not '%s'", option,
                   text);
}

bool hl_filter_parse(HlFilter *filter, const char *time, const char *threads, const char *ranks,
                     GError **error)
{
    return (!time || parse_window(filter, time, error)) &&
           (!threads || parse_list("--thread", threads, &filter->threads, error)) &&
           (!ranks || parse_list("--rank", ranks, &filter->ranks, error));
}

void hl_filter_clear(HlFilter *filter)
{
    g_clear_pointer(&filter->threads, g_array_unref);
    g_clear_pointer(&filter->ranks, g_array_unref);
}

bool hl_filter_lists(const GArray *list, uint64_t number)
{
    for (guint i = 0; list && i < list->len; i++) {
        const Range *range = &g_array_index(list, Range, i);
        if (number >= range->first && number <= range->last)
            return true;
    }
    return !list;
}

static int compare_numbers(const void *a, const void *b)
{
    return HL_COMPARE(GPOINTER_TO_UINT(a), GPOINTER_TO_UINT(b));
}

const char *hl_filter_spell(GHashTable *numbers)
{
    g_autoptr(GList) sorted = g_list_sort(g_hash_table_get_keys(numbers), compare_numbers);
    g_autoptr(GString) text = g_string_new(NULL);
    const GList *link = sorted;
    for (; link && text->len < LONGEST_LIST; link = link->next) {
        const guint first = GPOINTER_TO_UINT(link->data);
        guint last = first;
        for (; link->next && GPOINTER_TO_UINT(link->next->data) == last + 1; link = link->next)
            last++;
        g_string_append_printf(text, "%s%u", text->len ? "," : "", first);
        if (last > first)
            g_string_append_printf(text, "-%u", last);
    }
    return hl_intern_printf("%s%s", text->str, link ? ",..." : "");
}

bool hl_filter_keeps_rank(const HlFilter *filter, int rank)
{
    return !filter->ranks || (rank >= 0 && hl_filter_lists(filter->ranks, (uint64_t)rank));
}
