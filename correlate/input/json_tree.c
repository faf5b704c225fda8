#include "correlate/input/json_tree.h"

#include <yajl/yajl_gen.h>
#include <yajl/yajl_parse.h>

#include "ccff/base/files.h"
#include "ccff/base/limits.h"

/* A pass that allocates nothing. The tree's own parser has no bounds, and does not tell a cut file
 * from a damaged one. */
typedef struct {
    const char *const *keys;
    bool has_key;
    unsigned depth;
    size_t values, consumed;
} Scan;

static int count(void *scan)
{
    return ++((Scan *)scan)->values <= HL_MAX_JSON_VALUES;
}

static int see_flag(void *scan, G_GNUC_UNUSED int flag)
{
    return count(scan);
}

static int see_number(void *scan, G_GNUC_UNUSED const char *text, G_GNUC_UNUSED size_t length)
{
    return count(scan);
}

static int see_string(void *scan, G_GNUC_UNUSED const unsigned char *text,
                      G_GNUC_UNUSED size_t length)
{
    return count(scan);
}

static int see_key(void *context, const unsigned char *key, size_t length)
{
    Scan *scan = context;
    for (const char *const *wanted = scan->keys; scan->depth == 1 && wanted && *wanted; wanted++)
        scan->has_key |= length == strlen(*wanted) && !memcmp(key, *wanted, length);
    return true;
}

/* yajl writes nothing deeper. */
static int enter(void *scan)
{
    return ++((Scan *)scan)->depth < YAJL_MAX_DEPTH && count(scan);
}

static int leave(void *scan)
{
    ((Scan *)scan)->depth--;
    return true;
}

static bool scan_text(Scan *scan, const char *text, size_t size)
{
    static const yajl_callbacks callbacks = {.yajl_null = count,
                                             .yajl_boolean = see_flag,
                                             .yajl_number = see_number,
                                             .yajl_string = see_string,
                                             .yajl_start_map = enter,
                                             .yajl_map_key = see_key,
                                             .yajl_end_map = leave,
                                             .yajl_start_array = enter,
                                             .yajl_end_array = leave};
    yajl_handle parser = yajl_alloc(&callbacks, NULL, scan);
    const bool sound = yajl_parse(parser, (const unsigned char *)text, size) == yajl_status_ok;
    scan->consumed = yajl_get_bytes_consumed(parser);
    yajl_free(parser);
    return sound;
}

bool hl_json_head_has(const char *head, size_t size, const char *const *keys)
{
    Scan scan = {.keys = keys};
    if (head[strspn(head, " \t\r\n")] == '{')
        scan_text(&scan, head, size);
    return scan.has_key;
}

static bool check(const GString *text, const char *what, GError **error)
{
    Scan scan = {0};
    const bool sound = scan_text(&scan, text->str, text->len);
    if (scan.depth >= YAJL_MAX_DEPTH)
        return hl_fail(error, HL_ERROR_LIMIT, "this %s is past the limit of %d levels of nesting",
                       what, YAJL_MAX_DEPTH - 1);
    if (scan.values > HL_MAX_JSON_VALUES)
        return hl_fail(error, HL_ERROR_LIMIT, "this %s is past the limit of %d values", what,
                       HL_MAX_JSON_VALUES);
    if (!sound)
        return hl_fail(error, HL_ERROR_FAILED, "this %s is damaged at byte %zu; write it again",
                       what, scan.consumed);
    return (!scan.depth && scan.values) ||
           hl_fail(error, HL_ERROR_TRUNCATED, "this %s is cut short; write it again", what);
}

yajl_val hl_json_tree_read(HlInput *input, const char *what, GError **error)
{
    g_autoptr(GString) text =
        hl_whole_input(input, HL_MAX_JSON, hl_intern_printf("a %s", what), error);
    if (!text || !check(text, what, error))
        return NULL;
    yajl_val tree = yajl_tree_parse(text->str, NULL, 0);
    if (!tree)
        hl_fail(error, HL_ERROR_FAILED, "this %s has other text after its end; write it again",
                what);
    return tree;
}
