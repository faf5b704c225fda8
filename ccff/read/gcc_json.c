/* The JSON of GCC's -fsave-optimization-record: [about, [pass...], [entry...]]. Passes and entries
 * nest through "children", and the order of keys differs between versions. */
#include <yajl/yajl_parse.h>

#include "ccff/base/limits.h"
#include "ccff/base/pattern.h"
#include "ccff/read/gcc.h"
#include "ccff/read/reader.h"

enum {
    CHUNK = 256 << 10
};

/* What a JSON value is to us. */
typedef enum {
    IGNORED,
    DOCUMENTS,
    DOCUMENT,
    PASSES,
    PASS,
    PASS_ID,
    PASS_NAME,
    ENTRIES,
    ENTRY,
    KIND,
    ENTRY_PASS,
    SYMBOL,
    LOCATION,
    FILE_NAME,
    LINE,
    COLUMN,
    MESSAGE,
    ITEM,
    WORDS,
    CHAIN,
    LINK,
    DECLARATION,
    SLOT_COUNT,
} Slot;

typedef struct {
    const char *name;
    size_t length;
    Slot slot;
} Key;

#define KEY(name, slot)              \
    {                                \
        name, sizeof(name) - 1, slot \
    }

/* The keys of each object; each list ends in a zero row. */
static const Key *const keys[SLOT_COUNT] = {
    [PASS] =
        (const Key[]){KEY("id", PASS_ID), KEY("name", PASS_NAME), KEY("children", PASSES), {0}},
    [ENTRY] = (const Key[]){KEY("kind", KIND),
                            KEY("pass", ENTRY_PASS),
                            KEY("message", MESSAGE),
                            KEY("location", LOCATION),
                            KEY("function", SYMBOL),
                            KEY("inlining_chain", CHAIN),
                            KEY("children", ENTRIES),
                            {0}},
    [LOCATION] =
        (const Key[]){KEY("file", FILE_NAME), KEY("line", LINE), KEY("column", COLUMN), {0}},
    [ITEM] = (const Key[]){KEY("expr", WORDS), KEY("stmt", WORDS), KEY("symtab_node", WORDS), {0}},
    [LINK] = (const Key[]){KEY("fndecl", DECLARATION), {0}},
};

/* The elements of each array. */
static const Slot elements[SLOT_COUNT] = {
    [PASSES] = PASS, [ENTRIES] = ENTRY, [MESSAGE] = ITEM, [CHAIN] = LINK};

/* An open object or array. */
typedef struct {
    Slot slot, next;
} Level;

typedef struct {
    HlGccRecord record;
    Level levels[HL_MAX_NESTING];
    Level *level;
    HlGccEntry entries[HL_MAX_NESTING]; /* those that are open; buffers are made on first use */
    unsigned open_entries;
    HlGccEntry *entry; /* the innermost */
    GString *vectorizer_id;
    size_t finished; /* entries */
    bool advanced;   /* the latest chunk ended an object or array */
} Parser;

static GString *emptied(GString *buffer)
{
    return buffer ? g_string_truncate(buffer, 0) : g_string_new(NULL);
}

/* A pass is read into an entry too: its id as the symbol, its name as the message. */
static void open_entry(Parser *parser)
{
    HlGccEntry *entry = parser->entry = &parser->entries[parser->open_entries];
    *entry = (HlGccEntry){
        .kind = HL_KIND_ANALYSIS,
        .depth = parser->open_entries++,
        .file = emptied(entry->file),
        .message = emptied(entry->message),
        .symbol = emptied(entry->symbol),
        .declaration = emptied(entry->declaration),
    };
}

static void close_entry(Parser *parser, Slot slot)
{
    const HlGccEntry *entry = parser->entry;
    if (slot == ENTRY) {
        hl_gcc_record_add(&parser->record, entry);
        parser->finished++;
    } else if (g_str_equal(entry->message->str, "vect")) {
        g_string_assign(parser->vectorizer_id, entry->symbol->str);
    }
    parser->entry = --parser->open_entries ? parser->entry - 1 : NULL;
}

static int open_level(Parser *parser, Slot slot, Slot next)
{
    if (parser->level == &parser->levels[HL_MAX_NESTING - 1])
        return false;
    *++parser->level = (Level){slot, next};
    if (slot == ENTRY || slot == PASS)
        open_entry(parser);
    return true;
}

static int on_object(void *context)
{
    Parser *parser = context;
    Slot slot = parser->level->next;
    return open_level(parser, keys[slot] ? slot : IGNORED, IGNORED);
}

static int on_array(void *context)
{
    Parser *parser = context;
    Slot slot = parser->level->next;
    if (slot == DOCUMENT)
        return open_level(parser, DOCUMENT, PASSES);
    if (parser->level->slot == DOCUMENT)
        parser->level->next = ENTRIES;
    return open_level(parser, IGNORED, elements[slot]);
}

static int on_close(void *context)
{
    Parser *parser = context;
    Slot slot = parser->level--->slot;
    if (slot == ENTRY || slot == PASS)
        close_entry(parser, slot);
    parser->advanced = true;
    return true;
}

static bool equals(const unsigned char *text, size_t length, const char *word, size_t word_length)
{
    return length == word_length && memcmp(text, word, length) == 0;
}

static int on_key(void *context, const unsigned char *name, size_t length)
{
    Level *level = ((Parser *)context)->level;
    const Key *key = keys[level->slot];
    if (!key)
        return true;
    while (key->name && !equals(name, length, key->name, key->length))
        key++;
    level->next = key->slot;
    return true;
}

static void append(GString *buffer, const unsigned char *text, size_t length)
{
    if (buffer->len < HL_MAX_LINE)
        g_string_append_len(buffer, (const char *)text, (gssize)length);
}

static HlKind kind_named(const unsigned char *name, size_t length)
{
    if (equals(name, length, "success", strlen("success")))
        return HL_KIND_PASSED;
    return equals(name, length, "failure", strlen("failure")) ? HL_KIND_MISSED : HL_KIND_ANALYSIS;
}

static int on_string(void *context, const unsigned char *text, size_t length)
{
    Parser *parser = context;
    HlGccEntry *entry = parser->entry;
    switch (parser->level->next) {
    case KIND:
        entry->kind = kind_named(text, length);
        break;
    case ENTRY_PASS:
        entry->vectorizer =
            equals(text, length, parser->vectorizer_id->str, parser->vectorizer_id->len);
        break;
    case FILE_NAME:
        append(entry->file, text, length);
        break;
    case PASS_NAME:
    case ITEM:
    case WORDS:
        append(entry->message, text, length);
        break;
    case PASS_ID:
    case SYMBOL:
        append(entry->symbol, text, length);
        break;
    case DECLARATION:
        if (!entry->depth)
            append(emptied(entry->declaration), text, length);
        break;
    default:
        break;
    }
    return true;
}

static int on_number(void *context, const char *digits, size_t length)
{
    Parser *parser = context;
    if (parser->level->next == LINE)
        parser->entry->line = hl_span_number((HlSpan){digits, length});
    else if (parser->level->next == COLUMN)
        parser->entry->column = hl_span_number((HlSpan){digits, length});
    return true;
}

static bool fail_to_parse(const Parser *parser, yajl_status status, size_t offset, GError **error)
{
    if (status == yajl_status_client_canceled)
        return hl_fail(
            error, HL_ERROR_LIMIT,
            "the GCC record is past the limit of %d levels of nesting; compile again to rewrite it",
            HL_MAX_NESTING);
    return hl_fail(error, HL_ERROR_FAILED,
                   "the GCC record is not valid JSON at byte %zu; kept the %zu entries before "
                   "that; compile again to rewrite it",
                   offset, parser->finished);
}

static bool parse(Parser *parser, yajl_handle json, HlInput *input, GError **error)
{
    g_autofree unsigned char *chunk = g_malloc(CHUNK);
    size_t offset = 0, stalled = 0;
    ssize_t size;
    while ((size = hl_input_read(input, chunk, CHUNK, error)) > 0) {
        parser->advanced = false;
        yajl_status status = yajl_parse(json, chunk, (size_t)size);
        if (status != yajl_status_ok)
            return fail_to_parse(parser, status, offset + yajl_get_bytes_consumed(json), error);
        offset += (size_t)size;
        stalled = parser->advanced ? 0 : stalled + (size_t)size;
        if (stalled > HL_MAX_LINE)
            return hl_fail(
                error, HL_ERROR_LIMIT,
                "the GCC record has a value past the limit of %zu MiB; compile again to rewrite it",
                HL_MAX_LINE >> 20);
    }
    if (size < 0)
        return false;
    return parser->level == parser->levels ||
           hl_fail(
               error, HL_ERROR_TRUNCATED,
               "the GCC record ends early; kept its first %zu entries; compile again to rewrite it",
               parser->finished);
}

static void free_parser(Parser *parser)
{
    for (HlGccEntry *entry = parser->entries; entry->file; entry++) {
        g_string_free(entry->file, true);
        g_string_free(entry->message, true);
        g_string_free(entry->symbol, true);
        g_string_free(entry->declaration, true);
    }
    g_string_free(parser->vectorizer_id, true);
    g_free(parser);
}

static bool read_record(HlInput *input, HlRemarks *remarks, HlProblems *problems, GError **error)
{
    static const yajl_callbacks callbacks = {
        .yajl_number = on_number,
        .yajl_string = on_string,
        .yajl_start_map = on_object,
        .yajl_map_key = on_key,
        .yajl_end_map = on_close,
        .yajl_start_array = on_array,
        .yajl_end_array = on_close,
    };
    Parser *parser = g_new0(Parser, 1);
    parser->record.verdicts = hl_gcc_verdicts_new(remarks);
    parser->vectorizer_id = g_string_new(NULL);
    parser->level = parser->levels;
    *parser->level = (Level){DOCUMENTS, DOCUMENT};
    yajl_handle json = yajl_alloc(&callbacks, NULL, parser);
    yajl_config(json, yajl_dont_validate_strings, 1); /* file names are written raw */
    yajl_config(json, yajl_allow_multiple_values, 1); /* as from `cat *.json.gz` */
    g_autoptr(GError) damage = NULL;
    /* What came before the damage is still of use. */
    bool ok = parse(parser, json, input, &damage) || parser->finished > 0;
    if (!ok)
        g_propagate_error(error, g_steal_pointer(&damage));
    else if (damage)
        hl_problem_from_error(problems, hl_input_name(input), damage);
    yajl_free(json);
    hl_gcc_record_end(&parser->record);
    free_parser(parser);
    return ok;
}

static bool recognize(const char *head, size_t size)
{
    static HlPattern start = {.source = "^\\s*\\[\\s*\\{\\s*(?:\"format\"\\s*:\\s*\"\\d+\"\\s*,\\s*"
                                        ")?\"generator\"\\s*:\\s*\\{"};
    return hl_match(&start, head, size, NULL);
}

const HlRecordFormat hl_gcc_json_format = {recognize, read_record};
