#include "report/common/json.h"

#include <math.h>

#include "report/common/page.h"

/* Whether the character at `at` would act in a terminal, a CI runner's log or a script element.
 * Only a string can hold one. */
static bool would_act(const char *text, const char *at, const char *end)
{
    switch (*at) {
    case '\x7f':
        return true;
    case '\xc2':
        return end - at > 1 && (guchar)at[1] < 0xa0;
    case '\xe2':
        return end - at > 2 && hl_is_bidi_control(g_utf8_get_char(at));
    case '[':
        return at - text > 1 && at[-1] == '#' && at[-2] == '#';
    case '<':
        return end - at > 1 && (at[1] == '/' || at[1] == '!');
    default:
        return false;
    }
}

static void append(void *out, const char *text, size_t length)
{
    const char *plain = text, *end = text + length;
    for (const char *at = text; at < end; at++)
        if (would_act(text, at, end)) {
            g_string_append_len(out, plain, at - plain);
            g_string_append_printf(out, "\\u%04x", g_utf8_get_char(at));
            plain = g_utf8_next_char(at);
        }
    g_string_append_len(out, plain, end - plain);
}

HlJson *hl_json_new_compact(GString *out)
{
    yajl_gen json = yajl_gen_alloc(NULL);
    yajl_gen_config(json, yajl_gen_print_callback, append, out);
    return json;
}

HlJson *hl_json_new(GString *out)
{
    yajl_gen json = hl_json_new_compact(out);
    yajl_gen_config(json, yajl_gen_beautify, 1);
    yajl_gen_config(json, yajl_gen_indent_string, " ");
    return json;
}

static void put_key(HlJson *json, const char *key)
{
    if (key)
        yajl_gen_string(json, (const unsigned char *)key, strlen(key));
}

void hl_json_object(HlJson *json, const char *key)
{
    put_key(json, key);
    yajl_gen_map_open(json);
}

void hl_json_end_object(HlJson *json)
{
    yajl_gen_map_close(json);
}

void hl_json_array(HlJson *json, const char *key)
{
    put_key(json, key);
    yajl_gen_array_open(json);
}

void hl_json_end_array(HlJson *json)
{
    yajl_gen_array_close(json);
}

void hl_json_null(HlJson *json, const char *key)
{
    put_key(json, key);
    yajl_gen_null(json);
}

void hl_json_bool(HlJson *json, const char *key, bool value)
{
    put_key(json, key);
    yajl_gen_bool(json, value);
}

void hl_json_count(HlJson *json, const char *key, uint64_t value)
{
    put_key(json, key);
    yajl_gen_integer(json, (long long)MIN(value, INT64_MAX));
}

void hl_json_integer(HlJson *json, const char *key, int64_t value)
{
    put_key(json, key);
    yajl_gen_integer(json, value);
}

void hl_json_real(HlJson *json, const char *key, double value)
{
    if (!isfinite(value)) { /* JSON has no word for it */
        hl_json_null(json, key);
        return;
    }
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    g_ascii_formatd(text, sizeof text, "%.12g", value);
    put_key(json, key);
    yajl_gen_number(json, text, strlen(text));
}

void hl_json_string(HlJson *json, const char *key, const char *value)
{
    if (!value) {
        hl_json_null(json, key);
        return;
    }
    g_autofree char *valid = g_utf8_make_valid(value, -1);
    put_key(json, key);
    yajl_gen_string(json, (const unsigned char *)valid, strlen(valid));
}

void hl_json_strings(HlJson *json, const char *key, const GPtrArray *values)
{
    HL_JSON_ARRAY (json, key)
        for (guint i = 0; values && i < values->len; i++)
            hl_json_string(json, NULL, values->pdata[i]);
}

void hl_json_count_if(HlJson *json, const char *key, bool known, uint64_t value)
{
    if (known)
        hl_json_count(json, key, value);
    else
        hl_json_null(json, key);
}

void hl_json_positive(HlJson *json, const char *key, uint64_t value)
{
    hl_json_count_if(json, key, value, value);
}

void hl_json_copy(HlJson *json, const char *key, yajl_val value)
{
    if (YAJL_IS_OBJECT(value)) {
        HL_JSON_OBJECT (json, key)
            for (size_t i = 0; i < value->u.object.len; i++)
                hl_json_copy(json, value->u.object.keys[i], value->u.object.values[i]);
    } else if (YAJL_IS_ARRAY(value)) {
        HL_JSON_ARRAY (json, key)
            for (size_t i = 0; i < value->u.array.len; i++)
                hl_json_copy(json, NULL, value->u.array.values[i]);
    } else if (YAJL_IS_INTEGER(value) && value->u.number.i >= 0) {
        hl_json_count(json, key, (uint64_t)value->u.number.i);
    } else if (YAJL_IS_NUMBER(value)) {
        hl_json_real(json, key, value->u.number.d);
    } else if (YAJL_IS_TRUE(value) || YAJL_IS_FALSE(value)) {
        hl_json_bool(json, key, YAJL_IS_TRUE(value));
    } else {
        hl_json_string(json, key, YAJL_GET_STRING(value));
    }
}

void hl_json_measure(HlJson *json, const char *key, double value)
{
    hl_json_real(json, key, value > 0 ? value : NAN);
}
