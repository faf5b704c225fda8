/* Writing JSON into a string. `key` is NULL for an array's element or the whole document. */
#pragma once

#include <yajl/yajl_gen.h>
#include <yajl/yajl_tree.h>

#include "ccff/base/base.h"

typedef struct yajl_gen_t HlJson;

HlJson *hl_json_new(GString *out);
HlJson *hl_json_new_compact(GString *out); /* on one line */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HlJson, yajl_gen_free)

void hl_json_object(HlJson *json, const char *key);
void hl_json_end_object(HlJson *json);
void hl_json_array(HlJson *json, const char *key);
void hl_json_end_array(HlJson *json);

/* The same around the next statement, which must not leave by `break` or `return`. */
#define HL_JSON_ARRAY(json, key) HL_JSON_SCOPE(array, json, (hl_json_array(json, key), true))
#define HL_JSON_OBJECT(json, key) HL_JSON_SCOPE(object, json, (hl_json_object(json, key), true))

/* null in place of the object and that statement, unless it is `known`. */
#define HL_JSON_OBJECT_IF(json, key, known) \
    HL_JSON_SCOPE(object, json,             \
                  (known) ? (hl_json_object(json, key), true) : (hl_json_null(json, key), false))

/* An array with an object for each item of HL_EACH or HL_EACH_IN. The next statement fills it. */
#define HL_JSON_ROWS(json, key, Type, item, array) \
    HL_JSON_ARRAY (json, key)                      \
        HL_EACH (Type, item, array)                \
            HL_JSON_OBJECT (json, NULL)
#define HL_JSON_ROWS_IN(json, key, Type, item, array) \
    HL_JSON_ARRAY (json, key)                         \
        HL_EACH_IN (Type, item, array)                \
            HL_JSON_OBJECT (json, NULL)

#define HL_JSON_SCOPE(kind, json, open) \
    HL_JSON_ONCE(G_PASTE(open_, __COUNTER__), open, hl_json_end_##kind(json))
/* NOLINTNEXTLINE(bugprone-macro-parentheses): a name */
#define HL_JSON_ONCE(flag, open, close) for (bool flag = (open); flag; flag = ((close), false))

void hl_json_null(HlJson *json, const char *key);
void hl_json_bool(HlJson *json, const char *key, bool value);
void hl_json_count(HlJson *json, const char *key, uint64_t value);
void hl_json_integer(HlJson *json, const char *key, int64_t value);
void hl_json_real(HlJson *json, const char *key, double value); /* null for NAN */

/* null for NULL. Bytes that are not UTF-8 are replaced. */
void hl_json_string(HlJson *json, const char *key, const char *value);

/* An array of them, which is empty for NULL. */
void hl_json_strings(HlJson *json, const char *key, const GPtrArray *values);

/* null unless it is `known`. */
void hl_json_count_if(HlJson *json, const char *key, bool known, uint64_t value);

/* null for 0, as in a line that is not known. */
void hl_json_positive(HlJson *json, const char *key, uint64_t value);
void hl_json_measure(HlJson *json, const char *key, double value);

/* A value that was parsed, with all that it holds. */
void hl_json_copy(HlJson *json, const char *key, yajl_val value);
