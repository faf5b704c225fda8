/* The -Minfo text of PGI and the NVIDIA HPC SDK: a function's name, then numbered messages whose
 * indentation says how deep in included files and inlined bodies they are. */
#include <string.h>

#include "ccff/base/pattern.h"
#include "ccff/read/minfo_catalogue.h"
#include "ccff/read/minfo_units.h"
#include "ccff/read/reader.h"

enum {
    TOP_COLUMN = 7, /* of a line number's last digit, at depth 0 */
    LEVEL_WIDTH = 5,
};

/* The messages on one function, or on one file or inlined body within it. */
typedef struct {
    HlPlace file;           /* zero if the log does not say */
    const char *unit;       /* the path of the compiled file, or NULL */
    const char *written_in; /* NULL for nested lines that have no parent */
    bool is_copy;
    GArray *remarks;
} Passage;

typedef struct {
    const HlLog *log;
    HlMinfoUnits *units;
    GPtrArray *passages; /* all of them, since a callee's own messages may come last */
    GPtrArray *open;     /* the passage at each depth */
    GHashTable *homes;   /* see home_key; to the callee's own Passage, or NULL if several differ */
    GString *heading;    /* the line before, if it may name a function */
    const char *function;
    bool has_home, is_minfo;
    uint32_t line;        /* of the last numbered message */
    size_t depth, indent; /* of its text; `indent` is 0 once something else came between */
} Reader;

static void free_passage(void *data)
{
    Passage *passage = data;
    g_array_unref(passage->remarks);
    g_free(passage);
}

static void open_passage(Reader *reader, HlPlace file, const char *written_in, bool is_copy)
{
    const HlPlace unit = hl_minfo_units_current(reader->units);
    Passage *passage = g_new(Passage, 1);
    *passage = (Passage){file, hl_intern_printf("%s/%s", unit.dir ?: "", unit.file ?: ""),
                         written_in, is_copy, g_array_new(false, false, sizeof(HlRemark))};
    g_ptr_array_add(reader->passages, passage);
    g_ptr_array_add(reader->open, passage);
}

static void close_function(Reader *reader)
{
    g_ptr_array_set_size(reader->open, 0);
    reader->function = NULL;
    reader->has_home = false;
}

/* A region's details are 4 or 6 columns to the right of the level that they belong to. */
static size_t depth_of(size_t column)
{
    const size_t shift = MAX(column, TOP_COLUMN) - TOP_COLUMN;
    const size_t depth = shift / LEVEL_WIDTH;
    return depth && shift % LEVEL_WIDTH == 1 ? depth - 1 : depth;
}

static Passage *passage_at(Reader *reader, size_t depth)
{
    if (!reader->open->len)
        open_passage(reader, hl_minfo_units_claim(reader->units), reader->function, false);
    while (reader->open->len <= depth)
        open_passage(reader, (HlPlace){0}, NULL, true);
    return reader->open->pdata[depth];
}

static const char *home_key(const Passage *passage)
{
    return hl_intern_printf("%s\n%s", passage->unit, passage->written_in);
}

/* The first message on a function's own text shows which file that is in. */
static void note_home(Reader *reader, Passage *passage)
{
    if (reader->has_home || passage->is_copy || !passage->written_in)
        return;
    reader->has_home = true;
    const char *key = home_key(passage);
    void *known;
    const bool differs = g_hash_table_lookup_extended(reader->homes, key, NULL, &known) &&
                         (!known || ((Passage *)known)->file.file != passage->file.file);
    g_hash_table_insert(reader->homes, (void *)key, differs ? NULL : passage);
}

static void add_message(Reader *reader, HlRemark remark)
{
    static HlPattern include = {.source = "^include \"(.+)\"$"};
    Passage *passage = passage_at(reader, reader->depth);
    HlMatch match;
    const bool includes = hl_match_string(&include, remark.message, &match);
    const bool inlines = remark.topic == HL_TOPIC_INLINE && remark.kind == HL_KIND_PASSED;
    remark.place.line = reader->line;
    remark.function = reader->function;
    remark.written_in = includes ? NULL : passage->written_in;
    g_array_append_val(passage->remarks, remark);
    if (!includes)
        note_home(reader, passage);
    if (!includes && !inlines)
        return;
    g_ptr_array_set_size(reader->open, (gint)reader->depth + 1);
    if (includes)
        open_passage(reader, (HlPlace){.dir = reader->log->dir, hl_span_intern(match.group[1])},
                     passage->written_in, passage->is_copy);
    else
        open_passage(reader, (HlPlace){0}, remark.callee, true);
}

static bool read_message(Reader *reader, const char *text, size_t length)
{
    static HlPattern grammar = {.source = "^( {1,200}+)(?:(\\d{1,9}), )?([^\\s\\d](?:.*\\S)?)"};
    HlMatch match;
    const bool may_go_on = reader->heading->len || reader->open->len || strstr(text, " vector");
    if (!may_go_on || !hl_match(&grammar, text, length, &match))
        return false;
    const HlSpan *part = match.group;
    if (!part[2].start && !reader->indent)
        return false;
    const size_t indent = (size_t)(part[3].start - text);
    HlRemark remark = {.message = hl_span_intern(part[3])};
    const bool known = hl_minfo_interpret(&remark);
    const bool aligned = part[2].start ? indent >= TOP_COLUMN + 2 : indent == reader->indent;
    if (!known && !(aligned && (reader->heading->len || reader->open->len)))
        return false;
    if (reader->heading->len) {
        close_function(reader);
        reader->function = hl_minfo_function_name(reader->heading->str);
    }
    if (part[2].start) {
        reader->line = hl_span_number(part[2]);
        reader->indent = indent;
        reader->depth = depth_of(indent - 2);
        g_ptr_array_set_size(reader->open, (gint)MIN(reader->open->len, reader->depth + 1));
    }
    reader->is_minfo |= known;
    add_message(reader, remark);
    return true;
}

static bool read_line(void *state, const char *text, size_t length)
{
    Reader *reader = state;
    const bool is_message = *text == ' ' && read_message(reader, text, length);
    g_string_truncate(reader->heading, 0);
    if (is_message)
        return reader->is_minfo;
    reader->indent = 0;
    while (length && g_ascii_isspace(text[length - 1]))
        length--;
    if (hl_minfo_units_read(reader->units, reader->log->dir, text, length))
        close_function(reader);
    else if (length && text[length - 1] == ':' && !g_ascii_isspace(*text))
        g_string_append_len(reader->heading, text, (gssize)length - 1);
    return false;
}

static void *begin(const HlLog *log)
{
    Reader *reader = g_new0(Reader, 1);
    reader->log = log;
    reader->units = hl_minfo_units_new();
    reader->passages = g_ptr_array_new_with_free_func(free_passage);
    reader->open = g_ptr_array_new();
    reader->homes = g_hash_table_new(NULL, NULL);
    reader->heading = g_string_new(NULL);
    return reader;
}

static void add_passage(const Reader *reader, const Passage *passage, const char *compiled)
{
    const Passage *home = passage->file.file || !passage->is_copy || !passage->written_in
                              ? passage
                              : g_hash_table_lookup(reader->homes, home_key(passage)) ?: passage;
    HlRemark *remarks = (HlRemark *)passage->remarks->data;
    for (guint i = 0; i < passage->remarks->len; i++) {
        remarks[i].place = (HlPlace){home->file.dir, home->file.file, remarks[i].place.line, 0};
        remarks[i].written_in = home->file.file ? NULL : remarks[i].written_in;
        remarks[i].compiled = home->file.file ? NULL : compiled;
    }
    hl_minfo_settle(remarks, passage->remarks->len);
    for (guint i = 0; i < passage->remarks->len; i++)
        hl_remarks_add(reader->log->remarks, &remarks[i]);
}

static void end(void *state)
{
    Reader *reader = state;
    const char *compiled = hl_minfo_units_all(reader->units);
    HL_EACH (const Passage, passage, reader->passages)
        if (reader->is_minfo && passage->remarks->len)
            add_passage(reader, passage, compiled);
    hl_minfo_units_free(reader->units);
    g_ptr_array_unref(reader->passages);
    g_ptr_array_unref(reader->open);
    g_hash_table_unref(reader->homes);
    g_string_free(reader->heading, true);
    g_free(reader);
}

static bool is_open(const void *data)
{
    const Reader *reader = data;
    return reader->heading->len || reader->open->len || reader->indent;
}

const HlDialect hl_minfo_dialect = {
    begin, read_line, end,
    HL_CLUES(" vec", ":\n", "nvc", "nvf", "pgc", "pgC", "pgf", "-Min", "-Mne"), is_open};
