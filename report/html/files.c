/* Each file that has samples, loops or remarks: its text, its heat and those remarks. */

#include "correlate/compare/changes.h"
#include "correlate/source/source_cache.h"
#include "report/common/page.h"
#include "report/common/words.h"
#include "report/html/data.h"

enum {
    MOST_TEXT = 12 << 20, /* bytes of source in the page */
    MOST_REMARKS = 100000,
};

typedef struct {
    const HlFile *file;
    GPtrArray *lines, *notes; /* HlLine; HlNote */
    HlTally tally;
    bool is_named; /* by a loop, its call or blocker, a sample or a change */
} Entry;

typedef struct {
    HlHtmlData *data;
    GHashTable *by_file;
    GPtrArray *entries;
    GHashTable *indexes; /* an interned message to its index in `messages`, plus 1 */
    GPtrArray *messages;
    size_t text_room, remark_room;
    unsigned cut_texts, cut_remarks, cold_headers;
} Files;

static void free_entry(void *item)
{
    Entry *entry = item;
    g_ptr_array_unref(entry->lines);
    g_ptr_array_unref(entry->notes);
    g_free(entry);
}

static Entry *entry_of(Files *files, const HlFile *file)
{
    file = file ?: &hl_unknown_file;
    Entry *entry = g_hash_table_lookup(files->by_file, file);
    if (!entry) {
        entry = g_new(Entry, 1);
        *entry = (Entry){.file = file, .lines = g_ptr_array_new(), .notes = g_ptr_array_new()};
        g_hash_table_insert(files->by_file, (void *)file, entry);
        g_ptr_array_add(files->entries, entry);
    }
    return entry;
}

static void name_file(Files *files, const HlFile *file)
{
    if (file && file != &hl_unknown_file)
        entry_of(files, file)->is_named = true;
}

/* The order in which files get room. */
static int compare_entries(const void *left, const void *right)
{
    const Entry *a = left, *b = right;
    return HL_COMPARE(b->tally.weight, a->tally.weight)
               ?: HL_COMPARE(a->file->is_system, b->file->is_system)
               ?: HL_COMPARE(b->is_named, a->is_named) ?: strcmp(a->file->name, b->file->name);
}

static void gather(Files *files)
{
    const HlAnalysis *analysis = files->data->analysis;
    HL_EACH (HlLine, line, analysis->hotspots.lines) {
        if (!line->site.file || !line->site.line)
            continue;
        Entry *entry = entry_of(files, line->site.file);
        g_ptr_array_add(entry->lines, line);
        hl_tally_add(&entry->tally, line->tally);
        entry->is_named = true;
    }
    HL_EACH (const HlLoop, loop, analysis->loops) {
        name_file(files, loop->site.file);
        name_file(files, loop->user_call.site.file);
        name_file(files, hl_loop_blamed_site(loop).file);
        HL_EACH_IN (const HlBlockerNote, blocker, loop->diagnosis.blockers)
            name_file(files, blocker->site.file);
    }
    HL_EACH (HlNote, note, analysis->feedback.notes)
        g_ptr_array_add(entry_of(files, note->site.file)->notes, note);
    const HlChanges *changes = files->data->view->changes;
    for (guint i = 0; changes && i < changes->list->len; i++)
        name_file(files, ((const HlChange *)changes->list->pdata[i])->site.file);
    hl_sort(files->entries, compare_entries);
}

/* Returns why there is no text, or NULL. */
static const char *put_text(Files *files, const Entry *entry)
{
    if (!entry->file->local)
        return "it was not found; --source-root or --map can say where it is";
    if (entry->file->is_system && !entry->is_named) {
        files->cold_headers++;
        return "it is a system header without loops or samples";
    }
    HlSource *source = hl_source_cache_source(files->data->analysis->sources, entry->file);
    if (!source)
        return "it has changed since it was compiled, or cannot be read; see Problems";
    g_autofree char *text = files->text_room ? hl_html_highlight(source) : NULL;
    if (!text || strlen(text) > files->text_room) {
        files->cut_texts++;
        return "it was left out for size";
    }
    files->text_room -= strlen(text);
    hl_json_string(files->data->json, "text", text);
    return NULL;
}

static void put_heat(const HlHtmlData *data, const Entry *entry)
{
    HL_JSON_ARRAY (data->json, "heat")
        HL_EACH (const HlLine, line, entry->lines)
            HL_JSON_ARRAY (data->json, NULL) {
                hl_json_count(data->json, NULL, line->site.line);
                hl_html_put_share(data, NULL, line->tally);
                hl_html_put_share(data, NULL, line->inlined);
            }
}

static guint index_of(Files *files, const char *text)
{
    guint number = GPOINTER_TO_UINT(g_hash_table_lookup(files->indexes, text));
    if (!number) {
        g_ptr_array_add(files->messages, (void *)text);
        number = files->messages->len;
        g_hash_table_insert(files->indexes, (void *)text, GUINT_TO_POINTER(number));
    }
    return number - 1;
}

static void put_remark(Files *files, const HlNote *note)
{
    HlJson *json = files->data->json;
    const HlRemark *remark = note->remark;
    hl_json_array(json, NULL);
    hl_json_count(json, NULL, note->site.line);
    hl_json_string(json, NULL, hl_kind_name(remark->kind));
    hl_json_string(json, NULL, hl_topic_name(remark->topic));
    hl_json_count(json, NULL, index_of(files, hl_html_message(remark)));
    hl_json_count(json, NULL, note->count);
    hl_json_bool(json, NULL, remark->role != HL_ROLE_NOTE || note->verdict.file);
    hl_json_end_array(json);
}

/* Verdicts and their reasons are always kept. */
static void put_remarks(Files *files, const Entry *entry)
{
    HL_JSON_ARRAY (files->data->json, "remarks")
        HL_EACH (const HlNote, note, entry->notes) {
            if (files->remark_room)
                files->remark_room--;
            else if (note->remark->role == HL_ROLE_NOTE) {
                files->cut_remarks++;
                continue;
            }
            put_remark(files, note);
        }
}

static void put_entry(Files *files, const Entry *entry)
{
    HlJson *json = files->data->json;
    hl_json_string(json, "name", entry->file == &hl_unknown_file ? NULL : entry->file->name);
    hl_html_put_share(files->data, "share", entry->tally);
    hl_json_string(json, "lack", put_text(files, entry));
    put_heat(files->data, entry);
    put_remarks(files, entry);
}

static void say_cuts(const Files *files)
{
    if (files->cut_texts)
        HL_HTML_CUT(files->data, "The text of %s, coldest first; 'hotloop annotate' shows it.",
                    hl_text_count(files->cut_texts, "file"));
    if (files->cold_headers)
        HL_HTML_CUT(files->data, "The text of %s without loops or samples.",
                    hl_text_count(files->cold_headers, "system header"));
    if (files->cut_remarks)
        HL_HTML_CUT(files->data, "%s in the coldest files; --format json has them all.",
                    hl_text_count(files->cut_remarks, "minor remark"));
}

void hl_html_add_files(HlHtmlData *data)
{
    g_autoptr(GHashTable) by_file = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) indexes = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) entries = g_ptr_array_new_with_free_func(free_entry);
    g_autoptr(GPtrArray) messages = g_ptr_array_new();
    Files files = {data, by_file, entries, indexes, messages, MOST_TEXT, MOST_REMARKS, 0, 0, 0};
    gather(&files);
    HL_JSON_ROWS (data->json, "files", const Entry, entry, entries)
        put_entry(&files, entry);
    hl_json_strings(data->json, "messages", messages);
    say_cuts(&files);
}
