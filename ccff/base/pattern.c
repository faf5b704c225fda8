#include "ccff/base/pattern.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

static pcre2_match_data *thread_match_data(void)
{
    static GPrivate key = G_PRIVATE_INIT((GDestroyNotify)pcre2_match_data_free);
    static _Thread_local pcre2_match_data *data; /* `key` is slower to read, but frees it */
    if (!data) {
        data = pcre2_match_data_create(HL_MAX_GROUPS, NULL);
        g_private_set(&key, data);
    }
    return data;
}

static const pcre2_code *compiled(HlPattern *pattern)
{
    if (g_once_init_enter(&pattern->code)) {
        int status;
        PCRE2_SIZE offset;
        pcre2_code *code = pcre2_compile((PCRE2_SPTR)pattern->source, PCRE2_ZERO_TERMINATED, 0,
                                         &status, &offset, NULL);
        if (!code)
            g_error("bad pattern at %zu: %s", offset, pattern->source);
        pattern->is_native = pcre2_jit_compile(code, PCRE2_JIT_COMPLETE) == 0;
        g_once_init_leave(&pattern->code, code);
    }
    return pattern->code;
}

bool hl_match(HlPattern *pattern, const char *text, size_t length, HlMatch *match)
{
    pcre2_match_data *data = thread_match_data();
    const pcre2_code *code = compiled(pattern);
    /* The direct call skips checks that cost as much as a short match. */
    const int groups = (pattern->is_native ? pcre2_jit_match : pcre2_match)(
        code, (PCRE2_SPTR)text, length, 0, 0, data, NULL);
    if (groups < 0)
        return false;
    g_assert(groups > 0); /* 0: the pattern has more than HL_MAX_GROUPS */
    if (match) {
        const PCRE2_SIZE *at = pcre2_get_ovector_pointer(data);
        for (int i = 0; i < HL_MAX_GROUPS; i++, at += 2)
            match->group[i] = i < groups && at[0] != PCRE2_UNSET
                                  ? (HlSpan){text + at[0], at[1] - at[0]}
                                  : (HlSpan){0};
    }
    return true;
}

bool hl_match_string(HlPattern *pattern, const char *text, HlMatch *match)
{
    return hl_match(pattern, text, strlen(text), match);
}

HlPattern *hl_pattern_new(const char *source, GError **error)
{
    int status;
    PCRE2_SIZE offset;
    pcre2_compile_context *context = pcre2_compile_context_create(NULL);
    pcre2_set_newline(context, PCRE2_NEWLINE_ANY); /* a progress line ends in "\r" */
    const HlPattern pattern = {.code = pcre2_compile((PCRE2_SPTR)source, PCRE2_ZERO_TERMINATED,
                                                     PCRE2_MULTILINE, &status, &offset, context)};
    pcre2_compile_context_free(context);
    if (pattern.code)
        return g_memdup2(&pattern, sizeof pattern);
    PCRE2_UCHAR message[256];
    pcre2_get_error_message(status, message, sizeof message);
    hl_fail(error, HL_ERROR_USAGE, "%s, at byte %zu of '%s'", message, offset, source);
    return NULL;
}

void hl_pattern_free(HlPattern *pattern)
{
    pcre2_code_free(pattern->code);
    g_free(pattern);
}

GArray *hl_match_all(HlPattern *pattern, HlSpan text)
{
    GArray *spans = g_array_new(false, false, sizeof(HlSpan));
    const pcre2_code *code = compiled(pattern);
    pcre2_match_data *data = pcre2_match_data_create_from_pattern(code, NULL);
    const PCRE2_SIZE *whole = pcre2_get_ovector_pointer(data);
    const PCRE2_SIZE *part = pcre2_get_ovector_count(data) > 1 ? whole + 2 : whole;
    for (size_t at = 0; at < text.length && pcre2_match(code, (PCRE2_SPTR)text.start, text.length,
                                                        at, 0, data, NULL) > 0;
         at = MAX(whole[1], MAX(whole[0], at) + 1))
        if (part[0] != PCRE2_UNSET && part[0] <= part[1])
            g_array_append_vals(spans, &(HlSpan){text.start + part[0], part[1] - part[0]}, 1);
    pcre2_match_data_free(data);
    return spans;
}

static const HlPattern *row_of(const HlPatternTable *table, size_t index)
{
    return (const void *)((const char *)table->rows + index * table->row_size);
}

const void *hl_match_row(HlPatternTable *table, const char *text, size_t length, HlMatch *match)
{
    if (g_once_init_enter(&table->all.source)) {
        g_autoptr(GString) all = g_string_new("^(?|");
        for (size_t i = 0; i < table->count; i++)
            g_string_append_printf(all, "%s(?:%s)(*:%zu)", i ? "|" : "", row_of(table, i)->source,
                                   i);
        g_once_init_leave(&table->all.source, hl_intern_printf("%s)", all->str));
    }
    if (!hl_match(&table->all, text, length, match))
        return NULL;
    const char *mark = (const char *)pcre2_get_mark(thread_match_data());
    return row_of(table, hl_span_number((HlSpan){mark, strlen(mark)}));
}

const char *hl_span_intern(HlSpan span)
{
    return span.start ? hl_intern_len(span.start, span.length) : NULL;
}

uint32_t hl_span_number(HlSpan span)
{
    uint64_t number = 0;
    for (size_t i = 0; i < span.length && g_ascii_isdigit(span.start[i]); i++)
        number = MIN(number * 10 + (uint64_t)(span.start[i] - '0'), UINT32_MAX);
    return (uint32_t)number;
}
