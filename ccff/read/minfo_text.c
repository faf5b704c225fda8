/* The -Minfo text of PGI and the NVIDIA HPC SDK: a function's name, then numbered messages whose
 * indentation says how deep in included files and inlined bodies they are. */

#include "ccff/base/pattern.h"
#include "ccff/read/reader.h"
#include "ccff/read/vendors.h"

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
    uint32_t repeats;
} Passage;

typedef struct {
    const HlLog *log;
    HlMinfoUnits *units;
    GPtrArray *passages; /* the distinct ones so far, since a callee's own messages may come last */
    GHashTable *distinct;  /* the same, as a set */
    GPtrArray *open;       /* the passage at each depth */
    GHashTable *own_files; /* by function_key: the callee's file, or zero if several differ */
    GString *heading;      /* the line before, if it may name a function */
    const char *function;
    bool has_own_file, is_minfo;
    uint32_t line;        /* of the last numbered message */
    size_t depth, indent; /* of its text; `indent` is 0 once something else came between */
} Reader;

static void free_passage(void *data)
{
    Passage *passage = data;
    g_array_unref(passage->remarks);
    g_free(passage);
}

static const HlRemark *remark_of(const Passage *passage, guint index)
{
    return &g_array_index(passage->remarks, HlRemark, index);
}

static guint hash_passage(const void *key)
{
    const Passage *passage = key;
    guint hash = g_direct_hash(passage->unit) ^ g_direct_hash(passage->written_in);
    for (guint i = 0; i < passage->remarks->len; i++)
        hash = (hash * 31 + g_direct_hash(remark_of(passage, i)->message)) * 31 +
               remark_of(passage, i)->place.line;
    return hash;
}

/* The rest of a remark follows from its message. */
static gboolean equal_passages(const void *left, const void *right)
{
    const Passage *a = left, *b = right;
    bool same = a->file.dir == b->file.dir && a->file.file == b->file.file && a->unit == b->unit &&
                a->written_in == b->written_in && a->is_copy == b->is_copy &&
                a->remarks->len == b->remarks->len;
    for (guint i = 0; same && i < a->remarks->len; i++) {
        const HlRemark *x = remark_of(a, i), *y = remark_of(b, i);
        same = x->message == y->message && x->place.line == y->place.line &&
               x->function == y->function;
    }
    return same;
}

static void open_passage(Reader *reader, HlPlace file, const char *written_in, bool is_copy)
{
    const HlPlace unit = hl_minfo_units_current(reader->units);
    Passage *passage = g_new(Passage, 1);
    *passage = (Passage){file,
                         hl_intern_printf("%s/%s", unit.dir ?: "", unit.file ?: ""),
                         written_in,
                         is_copy,
                         g_array_new(false, false, sizeof(HlRemark)),
                         0};
    g_ptr_array_add(reader->open, passage);
}

/* Closes all but the outermost `depth`. A repeat is only counted, so it takes no memory. */
static void close_passages(Reader *reader, size_t depth)
{
    while (reader->open->len > depth) {
        Passage *passage = g_ptr_array_steal_index(reader->open, reader->open->len - 1);
        Passage *earlier = g_hash_table_lookup(reader->distinct, passage);
        if (earlier) {
            earlier->repeats += earlier->repeats < UINT32_MAX - 1;
            free_passage(passage);
        } else {
            g_hash_table_add(reader->distinct, passage);
            g_ptr_array_add(reader->passages, passage);
        }
    }
}

static void close_function(Reader *reader)
{
    close_passages(reader, 0);
    reader->function = NULL;
    reader->has_own_file = false;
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

static const char *function_key(const Passage *passage)
{
    return hl_intern_printf("%s\n%s", passage->unit, passage->written_in);
}

/* The first message on a function's own text shows which file that is in. */
static void note_own_file(Reader *reader, const Passage *passage)
{
    if (reader->has_own_file || passage->is_copy || !passage->written_in)
        return;
    reader->has_own_file = true;
    const char *key = function_key(passage);
    HlPlace *known = g_hash_table_lookup(reader->own_files, key);
    if (!known)
        g_hash_table_insert(reader->own_files, (void *)key,
                            g_memdup2(&passage->file, sizeof *known));
    else if (known->file != passage->file.file)
        *known = (HlPlace){0};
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
        note_own_file(reader, passage);
    if (!includes && !inlines)
        return;
    close_passages(reader, reader->depth + 1);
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
        close_passages(reader, reader->depth + 1);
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
    length = hl_span_chomp((HlSpan){text, length}).length;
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
    reader->distinct = g_hash_table_new(hash_passage, equal_passages);
    reader->own_files = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    reader->heading = g_string_new(NULL);
    return reader;
}

static void add_passage(const Reader *reader, const Passage *passage, const char *compiled)
{
    const HlPlace *own = passage->file.file || !passage->is_copy || !passage->written_in
                              ? &passage->file
                              : g_hash_table_lookup(reader->own_files, function_key(passage)) ?: &passage->file;
    HlRemark *remarks = (HlRemark *)passage->remarks->data;
    for (guint i = 0; i < passage->remarks->len; i++) {
        remarks[i].place = (HlPlace){own->dir, own->file, remarks[i].place.line, 0};
        remarks[i].written_in = own->file ? NULL : remarks[i].written_in;
        remarks[i].compiled = own->file ? NULL : compiled;
        remarks[i].count = passage->repeats + 1;
    }
    hl_minfo_settle(remarks, passage->remarks->len);
    for (guint i = 0; i < passage->remarks->len; i++)
        hl_remarks_add(reader->log->remarks, &remarks[i]);
}

static void end(void *state)
{
    Reader *reader = state;
    close_function(reader);
    const char *compiled = hl_minfo_units_all(reader->units);
    HL_EACH (const Passage, passage, reader->passages)
        if (reader->is_minfo && passage->remarks->len)
            add_passage(reader, passage, compiled);
    hl_minfo_units_free(reader->units);
    g_ptr_array_unref(reader->passages);
    g_ptr_array_unref(reader->open);
    g_hash_table_unref(reader->distinct);
    g_hash_table_unref(reader->own_files);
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
    HL_KEYWORDS(" vec", ":\n", "nvc", "nvf", "pgc", "pgC", "pgf", "-Min", "-Mne"), is_open};
