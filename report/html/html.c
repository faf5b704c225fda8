/* The HTML report: a shell around the style, the script and the packed data. */
#include <zlib.h>

#include "correlate/compare/changes.h"
#include "report/html/data.h"
#include "report/html/html.h"
#include "report/text/parts.h"

enum {
    PLAIN_ENTRIES = 10
};

static void write_data(const HlAnalysis *analysis, const HlView *view, GString *out)
{
    g_autoptr(HlJson) json = hl_json_new_compact(out);
    g_autoptr(GHashTable) loops = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) cuts = g_ptr_array_new();
    HL_EACH (HlLoop, loop, analysis->loops)
        g_hash_table_insert(loops, loop, GUINT_TO_POINTER(loop_at + 1));
    HlHtmlData data = {json, analysis, view, loops, cuts};
    hl_json_object(json, NULL);
    hl_html_add_summary(&data);
    hl_html_add_plan(&data);
    hl_html_add_changes(&data);
    hl_html_add_loops(&data);
    hl_html_add_files(&data);
    hl_html_add_profile(&data);
    hl_json_problems(json, analysis->problems); /* last, since reading the sources adds to them */
    hl_json_strings(json, "cuts", cuts);
    hl_json_end_object(json);
}

/* Deflated for size. In Base64, no text of the user's can end the element that holds it. */
static char *pack_data(const HlAnalysis *analysis, const HlView *view, GError **error)
{
    g_autoptr(GString) text = g_string_new(NULL);
    write_data(analysis, view, text);
    uLongf size = compressBound(text->len);
    g_autofree Bytef *packed = g_malloc(size);
    const int status = compress(packed, &size, (const Bytef *)text->str, text->len);
    if (status != Z_OK) {
        hl_fail(error, HL_ERROR_FAILED, "cannot compress the report: %s", zError(status));
        return NULL;
    }
    return g_base64_encode(packed, size);
}

static char *policy_hash(const unsigned char *text)
{
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    guint8 digest[32];
    gsize size = sizeof digest;
    g_checksum_update(checksum, text, -1);
    g_checksum_get_digest(checksum, digest, &size);
    return g_base64_encode(digest, size);
}

static void put_plain_changes(HlPage *page, const HlChanges *changes)
{
    hl_put_line(page, HL_STYLE_PLAIN, "%s", hl_text_count(changes->list->len, "change"));
    HL_EACH (const HlChange, change, changes->list)
        hl_put_line(page, HL_STYLE_PLAIN, "%s:%u  %s",
                    (change->site.file ?: &hl_unknown_file)->name, change->site.line,
                    change->headline);
}

/* For viewers that run no script, as some CI servers' do. */
static char *plain_report(const HlAnalysis *analysis, const HlView *view)
{
    g_autoptr(GString) text = g_string_new(NULL);
    const HlView plain = {.top = PLAIN_ENTRIES, .changed = view->changed, .root = view->root};
    if (view->changes)
        put_plain_changes(&(HlPage){.out = text}, view->changes);
    else
        hl_write_text_report(analysis, &plain, text, NULL);
    return g_markup_escape_text(text->str, (gssize)text->len);
}

bool hl_write_html(const HlAnalysis *analysis, const HlView *view, GString *out, GError **error)
{
    g_autofree char *plain = plain_report(analysis, view);
    g_autofree char *data = pack_data(analysis, view, error);
    if (!data)
        return false;
    g_autofree char *script = policy_hash(hl_html_script), *style = policy_hash(hl_html_style);
    g_string_append_printf(
        out,
        "<!doctype html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
        "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
        "script-src 'sha256-%s'; style-src 'sha256-%s'; img-src data:; base-uri 'none'; "
        "form-action 'none'; require-trusted-types-for 'script'\">\n"
        "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
        "<meta name=\"generator\" content=\"hotloop " HL_VERSION "\">\n"
        "<link rel=\"icon\" href=\"data:,\">\n<title>hotloop</title>\n<style>%s</style>\n"
        "</head>\n<body>\n<div id=\"plain\"><p>The full report needs JavaScript. "
        "This is its summary.</p><pre>%s</pre></div>\n"
        "<script id=\"data\" type=\"application/octet-stream\">%s</script>\n"
        "<script>%s</script>\n</body>\n</html>\n",
        script, style, (const char *)hl_html_style, plain, data, (const char *)hl_html_script);
    return true;
}
