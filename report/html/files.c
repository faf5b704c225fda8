/* Each file that has samples, loops or remarks: its text, its heat and those remarks. */
#include <string.h>

#include "correlate/compare/changes.h"
#include "correlate/source/source_cache.h"
#include "report/common/page.h"
#include "report/html/data.h"

enum {
    MOST_TEXT = 12 << 20, /* bytes of source in the page */
    MOST_REMARKS = 100000,
};

typedef struct {
    const HlFile *file;
    GPtrArray *lines, *notes; /* HlLine; HlNote */
    HlTally tally;
    bool is_named; /* by a loop, a call that leads to one, a sample or a change */
} Sheet;

typedef struct {
    HlHtmlData *data;
    GHashTable *by_file;
    GPtrArray *sheets;
    GHashTable *indexes; /* an interned message to its index in `messages`, plus 1 */
    GPtrArray *messages;
    size_t text_room, remark_room;
    unsigned cut_texts, cut_remarks, cold_headers;
} Binder;

static void free_sheet(void *item)
{
    Sheet *sheet = item;
    g_ptr_array_unref(sheet->lines);
    g_ptr_array_unref(sheet->notes);
    g_free(sheet);
}

static Sheet *sheet_of(Binder *binder, const HlFile *file)
{
    file = file ?: &hl_unknown_file;
    Sheet *sheet = g_hash_table_lookup(binder->by_file, file);
    if (!sheet) {
        sheet = g_new(Sheet, 1);
        *sheet = (Sheet){.file = file, .lines = g_ptr_array_new(), .notes = g_ptr_array_new()};
        g_hash_table_insert(binder->by_file, (void *)file, sheet);
        g_ptr_array_add(binder->sheets, sheet);
    }
    return sheet;
}

static void name_file(Binder *binder, const HlFile *file)
{
    if (file && file != &hl_unknown_file)
        sheet_of(binder, file)->is_named = true;
}

/* The order in which files get room. */
static int compare_sheets(const void *left, const void *right)
{
    const Sheet *a = left, *b = right;
    return HL_COMPARE(b->tally.weight, a->tally.weight)
               ?: HL_COMPARE(a->file->is_system, b->file->is_system)
               ?: HL_COMPARE(b->is_named, a->is_named) ?: strcmp(a->file->name, b->file->name);
}

static void gather(Binder *binder)
{
    const HlAnalysis *analysis = binder->data->analysis;
    HL_EACH (HlLine, line, analysis->hotspots.lines) {
        if (!line->site.file || !line->site.line)
            continue;
        Sheet *sheet = sheet_of(binder, line->site.file);
        g_ptr_array_add(sheet->lines, line);
        hl_tally_add(&sheet->tally, line->tally);
        sheet->is_named = true;
    }
    HL_EACH (const HlLoop, loop, analysis->loops) {
        name_file(binder, loop->site.file);
        name_file(binder, loop->user_call.site.file);
    }
    HL_EACH (HlNote, note, analysis->feedback.notes)
        g_ptr_array_add(sheet_of(binder, note->site.file)->notes, note);
    const HlChanges *changes = binder->data->view->changes;
    for (guint i = 0; changes && i < changes->list->len; i++)
        name_file(binder, ((const HlChange *)changes->list->pdata[i])->site.file);
    hl_sort(binder->sheets, compare_sheets);
}

/* Returns why there is no text, or NULL. */
static const char *put_text(Binder *binder, const Sheet *sheet)
{
    if (!sheet->file->local)
        return "it was not found; --source-root or --map can say where it is";
    if (sheet->file->is_system && !sheet->is_named) {
        binder->cold_headers++;
        return "it is a system header without loops or samples";
    }
    HlSource *source = hl_source_cache_source(binder->data->analysis->sources, sheet->file);
    if (!source)
        return "it has changed since it was compiled, or cannot be read; see Problems";
    g_autofree char *text = binder->text_room ? hl_html_highlight(source) : NULL;
    if (!text || strlen(text) > binder->text_room) {
        binder->cut_texts++;
        return "it was left out for size";
    }
    binder->text_room -= strlen(text);
    hl_json_string(binder->data->json, "text", text);
    return NULL;
}

static void put_heat(const HlHtmlData *data, const Sheet *sheet)
{
    hl_json_array(data->json, "heat");
    HL_EACH (const HlLine, line, sheet->lines) {
        hl_json_array(data->json, NULL);
        hl_json_count(data->json, NULL, line->site.line);
        hl_html_put_share(data, NULL, line->tally);
        hl_html_put_share(data, NULL, line->inlined);
        hl_json_end_array(data->json);
    }
    hl_json_end_array(data->json);
}

static guint index_of(Binder *binder, const char *text)
{
    guint number = GPOINTER_TO_UINT(g_hash_table_lookup(binder->indexes, text));
    if (!number) {
        g_ptr_array_add(binder->messages, (void *)text);
        number = binder->messages->len;
        g_hash_table_insert(binder->indexes, (void *)text, GUINT_TO_POINTER(number));
    }
    return number - 1;
}

static void put_remark(Binder *binder, const HlNote *note)
{
    HlJson *json = binder->data->json;
    const HlRemark *remark = note->remark;
    hl_json_array(json, NULL);
    hl_json_count(json, NULL, note->site.line);
    hl_json_string(json, NULL, hl_kind_name(remark->kind));
    hl_json_string(json, NULL, hl_topic_name(remark->topic));
    hl_json_count(json, NULL, index_of(binder, hl_html_message(remark)));
    hl_json_count(json, NULL, note->count);
    hl_json_bool(json, NULL, remark->role != HL_ROLE_NOTE || note->verdict.file);
    hl_json_end_array(json);
}

/* Verdicts and their reasons are always kept. */
static void put_remarks(Binder *binder, const Sheet *sheet)
{
    hl_json_array(binder->data->json, "remarks");
    HL_EACH (const HlNote, note, sheet->notes) {
        if (binder->remark_room)
            binder->remark_room--;
        else if (note->remark->role == HL_ROLE_NOTE) {
            binder->cut_remarks++;
            continue;
        }
        put_remark(binder, note);
    }
    hl_json_end_array(binder->data->json);
}

static void put_sheet(Binder *binder, const Sheet *sheet)
{
    HlJson *json = binder->data->json;
    hl_json_object(json, NULL);
    hl_json_string(json, "name", sheet->file == &hl_unknown_file ? NULL : sheet->file->name);
    hl_html_put_share(binder->data, "share", sheet->tally);
    hl_json_string(json, "lack", put_text(binder, sheet));
    put_heat(binder->data, sheet);
    put_remarks(binder, sheet);
    hl_json_end_object(json);
}

static void say_cuts(const Binder *binder)
{
    if (binder->cut_texts)
        HL_HTML_CUT(binder->data, "The text of %s, coldest first; 'hotloop annotate' shows it.",
                    hl_text_count(binder->cut_texts, "file"));
    if (binder->cold_headers)
        HL_HTML_CUT(binder->data, "The text of %s without loops or samples.",
                    hl_text_count(binder->cold_headers, "system header"));
    if (binder->cut_remarks)
        HL_HTML_CUT(binder->data, "%s in the coldest files; --format json has them all.",
                    hl_text_count(binder->cut_remarks, "minor remark"));
}

void hl_html_add_files(HlHtmlData *data)
{
    g_autoptr(GHashTable) by_file = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) indexes = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) sheets = g_ptr_array_new_with_free_func(free_sheet);
    g_autoptr(GPtrArray) messages = g_ptr_array_new();
    Binder binder = {data, by_file, sheets, indexes, messages, MOST_TEXT, MOST_REMARKS, 0, 0, 0};
    gather(&binder);
    hl_json_array(data->json, "files");
    HL_EACH (const Sheet, sheet, sheets)
        put_sheet(&binder, sheet);
    hl_json_end_array(data->json);
    hl_json_strings(data->json, "messages", messages);
    say_cuts(&binder);
}
