#include "ccff/base/base.h"

G_DEFINE_QUARK(hotloop, hl_error)

bool hl_fail(GError **error, HlErrorCode code, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_propagate_error(error, g_error_new_valist(HL_ERROR, (int)code, format, arguments));
    va_end(arguments);
    return false;
}

const char *hl_intern(const char *text)
{
    return g_intern_string(text);
}

const char *hl_intern_len(const char *text, size_t length)
{
    g_autofree char *copy = g_strndup(text, length);
    return hl_intern(copy);
}

const char *hl_intern_printf(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return hl_intern(text);
}

static int compare_elements(const void *a, const void *b, void *compare)
{
    return (*(GCompareFunc *)compare)(*(void *const *)a, *(void *const *)b);
}

void hl_sort(GPtrArray *array, GCompareFunc compare)
{
    g_ptr_array_sort_with_data(array, compare_elements, &compare);
}
