/* Recognizing, parsing and checking a saved report. */
#include "correlate/input/saved.h"

#include "correlate/input/json_tree.h"

#define SCHEMA 1
/* Shares stand in for weights; they are written with 12 digits. */
#define WHOLE_WEIGHT UINT64_C(1000000000000)

yajl_val hl_saved_get(yajl_val object, const char *key, yajl_type type)
{
    return yajl_tree_get(object, (const char *[]){key, NULL}, type);
}

const char *hl_saved_text(yajl_val object, const char *key)
{
    yajl_val value = hl_saved_get(object, key, yajl_t_string);
    return value ? hl_intern(value->u.string) : NULL;
}

double hl_saved_number(yajl_val object, const char *key)
{
    yajl_val value = hl_saved_get(object, key, yajl_t_number);
    const double number = value ? g_ascii_strtod(value->u.number.r, NULL) : 0;
    return CLAMP(number, 0, 0x1p53);
}

uint32_t hl_saved_small(yajl_val object, const char *key)
{
    const double number = hl_saved_number(object, key);
    return (uint32_t)MIN(number, INT32_MAX);
}

bool hl_saved_flag(yajl_val object, const char *key)
{
    return hl_saved_get(object, key, yajl_t_true);
}

yajl_val hl_saved_item(yajl_val object, const char *key, size_t index)
{
    yajl_val list = hl_saved_get(object, key, yajl_t_array);
    return list && index < list->u.array.len ? list->u.array.values[index] : NULL;
}

/* With sorted keys, `schema` comes after the long lists. */
bool hl_saved_recognize(const char *head, size_t size)
{
    static const char *const ours[] = {"schema", "functions", "loops", "detail", NULL};
    return hl_json_head_has(head, size, ours);
}

static bool check_rows(yajl_val document, const char *list, const char *key, GError **error)
{
    if (!hl_saved_get(document, list, yajl_t_array))
        return hl_fail(error, HL_ERROR_FAILED, "this saved report has no list '%s'; save it again",
                       list);
    HL_EACH_SAVED (row, document, list)
        if (!YAJL_IS_OBJECT(row) || (key && !hl_saved_get(row, key, yajl_t_string)))
            return hl_fail(error, HL_ERROR_FAILED,
                           "this saved report is damaged at %s[%zu]; save it again", list, row_at);
    return true;
}

static bool check_document(yajl_val document, GError **error)
{
    const uint32_t schema = hl_saved_small(document, "schema");
    if (schema > SCHEMA)
        return hl_fail(error, HL_ERROR_FAILED,
                       "a newer hotloop wrote this (schema %u, and this one reads %d); upgrade it",
                       schema, SCHEMA);
    if (!schema || !(hl_saved_get(document, "loops", yajl_t_any) ||
                     hl_saved_get(document, "functions", yajl_t_any)))
        return hl_fail(error, HL_ERROR_UNKNOWN_FORMAT,
                       "this JSON is not a report; save one with 'hotloop report --format json'");
    return check_rows(document, "loops", "cause", error) &&
           check_rows(document, "functions", "name", error) &&
           check_rows(document, "lines", NULL, error) &&
           check_rows(document, "remarks", "message", error) &&
           check_rows(document, "problems", "message", error);
}

static HlProfile *read_profile(yajl_val document)
{
    yajl_val row = hl_saved_get(document, "profile", yajl_t_object);
    yajl_val detail = hl_saved_get(document, "detail", yajl_t_object);
    if (!row)
        return NULL;
    HlProfile *profile = hl_profile_new(NULL);
    profile->event = hl_saved_text(row, "event") ?: hl_intern("unknown");
    profile->samples = (uint64_t)hl_saved_number(row, "samples");
    profile->weight = profile->samples ? WHOLE_WEIGHT : 0;
    profile->seconds = hl_saved_number(row, "seconds");
    profile->missed_seconds = hl_saved_number(row, "missed_seconds");
    profile->lost = (uint64_t)hl_saved_number(row, "lost");
    profile->processes = hl_saved_small(row, "processes");
    profile->threads = hl_saved_small(row, "threads");
    profile->is_clock = hl_saved_flag(detail, "clock");
    profile->is_unsampled = hl_saved_flag(detail, "unsampled");
    return profile;
}

HlSaved *hl_saved_read(HlInput *input, GError **error)
{
    yajl_val document = hl_json_tree_read(input, "saved report", error);
    if (!document || !check_document(document, error)) {
        yajl_tree_free(document);
        return NULL;
    }
    HlSaved *saved = g_new(HlSaved, 1);
    *saved = (HlSaved){hl_input_name(input), document, read_profile(document)};
    return saved;
}

void hl_saved_free(HlSaved *saved)
{
    yajl_tree_free(saved->document);
    hl_profile_free(saved->profile);
    g_free(saved);
}
