#include "report/json.h"

#include <string.h>
#include <yajl/yajl_gen.h>

static void append(void *out, const char *text, size_t length)
{
    g_string_append_len(out, text, (gssize)length);
}

HlJson *hl_json_new(GString *out)
{
    yajl_gen json = yajl_gen_alloc(NULL);
    yajl_gen_config(json, yajl_gen_print_callback, append, out);
    yajl_gen_config(json, yajl_gen_beautify, 1);
    yajl_gen_config(json, yajl_gen_indent_string, " ");
    return json;
}

void hl_json_free(HlJson *json)
{
    if (json)
        yajl_gen_free(json);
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

void hl_json_real(HlJson *json, const char *key, double value)
{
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

void hl_json_positive(HlJson *json, const char *key, uint64_t value)
{
    if (value)
        hl_json_count(json, key, value);
    else
        hl_json_null(json, key);
}
