#include "ccff/read/llvm.h"

#include <yaml.h>

#include "ccff/base/demangle.h"
#include "ccff/base/limits.h"
#include "ccff/base/pattern.h"

typedef enum {
    KEY_OTHER,
    KEY_PASS,
    KEY_NAME,
    KEY_FUNCTION,
    KEY_LOCATION,
    KEY_ARGUMENTS,
    KEY_FILE,
    KEY_LINE,
    KEY_COLUMN,
    KEY_FROM_BLOCK,
    KEY_TO_BLOCK,
    KEY_COUNT,
} Key;

static const char *const key_names[KEY_COUNT] = {
    [KEY_PASS] = "Pass",         [KEY_NAME] = "Name",      [KEY_FUNCTION] = "Function",
    [KEY_LOCATION] = "DebugLoc", [KEY_ARGUMENTS] = "Args", [KEY_FILE] = "File",
    [KEY_LINE] = "Line",         [KEY_COLUMN] = "Column",  [KEY_FROM_BLOCK] = "FromBlock",
    [KEY_TO_BLOCK] = "ToBlock",
};

typedef struct {
    bool mapping, has_key;
    Key key;
} Level;

enum {
    KEPT_LEVELS = 4 /* outside; the document; DebugLoc or Args; one argument */
};

typedef struct {
    Level levels[KEPT_LEVELS];
    unsigned depth;
    const char *pass, *name, *symbol;
    HlPlace place;
    GString *words;
} Document;

static Key key_of(const char *name)
{
    for (Key key = KEY_PASS; key < KEY_COUNT; key++)
        if (g_str_equal(name, key_names[key]))
            return key;
    return KEY_OTHER;
}

/* Nearly every argument is a piece of the message. */
static bool is_prose(Key key)
{
    return key != KEY_LOCATION && key != KEY_FROM_BLOCK && key != KEY_TO_BLOCK;
}

static void take_value(Document *document, HlSpan value)
{
    const Key section = document->levels[1].key, key = document->levels[document->depth].key;
    const bool top = document->depth == 1;
    const bool in_location = document->depth == 2 && section == KEY_LOCATION;
    if (top && key == KEY_PASS)
        document->pass = hl_span_intern(value);
    else if (top && key == KEY_NAME)
        document->name = hl_span_intern(value);
    else if (top && key == KEY_FUNCTION && value.length)
        document->symbol = hl_span_intern(value);
    else if (in_location && key == KEY_FILE && value.length)
        document->place.file = hl_span_intern(value);
    else if (in_location && key == KEY_LINE)
        document->place.line = hl_span_number(value);
    else if (in_location && key == KEY_COLUMN)
        document->place.column = hl_span_number(value);
    else if (document->depth == 3 && section == KEY_ARGUMENTS && is_prose(key))
        g_string_append(document->words, value.start);
}

/* Keys and values alternate in a mapping. `text` is empty for a node that is no scalar. */
static void finish_node(Document *document, HlSpan text)
{
    if (document->depth >= KEPT_LEVELS || !document->levels[document->depth].mapping)
        return;
    Level *level = &document->levels[document->depth];
    level->has_key = !level->has_key;
    if (level->has_key)
        level->key = text.start ? key_of(text.start) : KEY_OTHER;
    else if (text.start)
        take_value(document, text);
}

static void take_event(Document *document, const yaml_event_t *event)
{
    switch (event->type) {
    case YAML_MAPPING_START_EVENT:
    case YAML_SEQUENCE_START_EVENT:
        if (++document->depth < KEPT_LEVELS)
            document->levels[document->depth] =
                (Level){.mapping = event->type == YAML_MAPPING_START_EVENT};
        break;
    case YAML_MAPPING_END_EVENT:
    case YAML_SEQUENCE_END_EVENT:
        document->depth--;
        finish_node(document, (HlSpan){0});
        break;
    case YAML_ALIAS_EVENT:
        finish_node(document, (HlSpan){0});
        break;
    case YAML_SCALAR_EVENT:
        finish_node(document,
                    (HlSpan){(const char *)event->data.scalar.value, event->data.scalar.length});
        break;
    default:
        break;
    }
}

static bool parse(Document *document, const char *text, size_t length)
{
    yaml_parser_t parser;
    yaml_parser_initialize(&parser);
    yaml_parser_set_input_string(&parser, (const unsigned char *)text, length);
    bool whole = false;
    yaml_event_t event;
    while (!whole && document->depth < HL_MAX_NESTING && yaml_parser_parse(&parser, &event)) {
        take_event(document, &event);
        whole = event.type == YAML_STREAM_END_EVENT;
        yaml_event_delete(&event);
    }
    yaml_parser_delete(&parser);
    return whole;
}

bool hl_llvm_document_parse(const char *text, size_t length, HlKind kind, HlLlvmRemark *out,
                            bool *too_deep)
{
    g_autoptr(GString) words = g_string_new(NULL);
    Document document = {.words = words};
    const bool whole = parse(&document, text, length);
    *too_deep = document.depth >= HL_MAX_NESTING;
    if (!whole || !(document.name || words->len))
        return false;
    *out = (HlLlvmRemark){.remark = {.place = document.place, .kind = kind}};
    hl_llvm_interpret(document.pass ?: "", words->len ? words->str : document.name, out);
    if (document.symbol) {
        out->remark.symbol = document.symbol;
        out->remark.function = hl_demangle(document.symbol);
    }
    out->remark.compiler = hl_llvm_compiler(&out->remark);
    return true;
}
