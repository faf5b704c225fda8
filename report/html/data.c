#include "report/html/data.h"

#include "correlate/input/run_facts.h"
#include "report/common/page.h"

enum {
    MESSAGE_WIDTH = 500,
    NAME_WIDTH = 40,
};

void hl_html_put_share(const HlHtmlData *data, const char *key, HlTally tally)
{
    hl_json_real(data->json, key, hl_share(data->analysis, tally));
}

void hl_html_put_loop_index(const HlHtmlData *data, const char *key, const HlLoop *loop)
{
    const guint number = GPOINTER_TO_UINT(g_hash_table_lookup(data->loops, loop));
    hl_json_count_if(data->json, key, number, number - 1);
}

void hl_html_put_patch(HlJson *json, const char *text, const char *binary)
{
    HL_JSON_OBJECT_IF (json, "patch", text) {
        hl_json_string(json, "text", text);
        hl_json_string(json, "binary", binary);
    }
}

const char *hl_html_function_name(const char *name)
{
    return hl_text_short_name(name ?: "", NAME_WIDTH);
}

const char *hl_html_message(const HlRemark *remark)
{
    return strlen(remark->message) > MESSAGE_WIDTH ? hl_text_clip(remark->message, MESSAGE_WIDTH)
                                                   : remark->message;
}
