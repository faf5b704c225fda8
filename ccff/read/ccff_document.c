#include "ccff/read/ccff_document.h"

#include "ccff/base/collections.h"
#include "ccff/base/limits.h"
#include "ccff/base/pattern.h"
#include "ccff/path/path.h"
#include "ccff/read/vendors.h"

typedef enum {
    SKIPPED, /* with all that it holds */
    GROUP,
    SOURCE,
    BUILD,
    HASH,
    MESSAGE,
    UNIT, /* this and the next are scopes */
    OTHER_FILE,
    SOURCE_NAME, /* this and the rest hold text */
    SOURCE_PATH,
    SOURCE_DIR,
    COMPILER,
    OPTIONS,
    LANGUAGE,
    WORD,
    UNIT_NAME,
    UNIT_SYMBOL,
    FILE_NAME,
    LINE,
    TEXT,
    ELEMENT_COUNT,
} Element;

/* The commonest come first. Those without a short name are in our namespace. */
static const struct {
    const char *name, *short_name;
    Element element;
} elements[] = {
    {"message", "m", MESSAGE},
    {"messageline", "ml", LINE},
    {"messageid", "mi", SKIPPED},
    {"messagetext", "mt", TEXT},
    {"messages", "ms", GROUP},
    {"messagechild", "md", GROUP},
    {"unit", "u", UNIT},
    {"unitinfo", "ui", GROUP},
    {"unitname", "un", UNIT_NAME},
    {"unitabiname", "uabi", UNIT_SYMBOL},
    {"included", "c", OTHER_FILE},
    {"includeinfo", "ci", GROUP},
    {"includefile", "cf", FILE_NAME},
    {"inlined", "l", OTHER_FILE},
    {"inlineinfo", "li", GROUP},
    {"inlinefile", "lf", FILE_NAME},
    {"units", "us", GROUP},
    {"source", "s", SOURCE},
    {"sourcename", "sn", SOURCE_NAME},
    {"sourcepath", "sp", SOURCE_PATH},
    {"sourcedir", "sd", SOURCE_DIR},
    {"build", "b", BUILD},
    {"buildcompiler", "bc", COMPILER},
    {"buildoptions", "bo", OPTIONS},
    {"buildlanguage", "bl", LANGUAGE},
    {"word", NULL, WORD},
    {"shown", NULL, WORD},
    {"hash", NULL, HASH},
    {"unplaced", NULL, OTHER_FILE},
};

/* An open element. It starts as a copy of its parent, which is how a message gets its file and
 * function, and a child message its line. */
typedef struct {
    Element element;
    guint scope, message; /* the depth of the innermost of each; 0 for none */
    guint first_said;     /* in a scope: where its remarks start in `said` */
    HlRemark remark;
} Frame;

struct HlCcffDocument {
    HlBuild *build;
    bool is_ours;
    GArray *frames;
    GArray *said; /* HlRemark: those of the open scopes */
    GString *text;
    const char *exact;                /* stands for `text` */
    const char *field[ELEMENT_COUNT]; /* the last text of each element */
};

static Frame *frame_at(const HlCcffDocument *document, guint depth)
{
    return &g_array_index(document->frames, Frame, depth);
}

static Frame *top(const HlCcffDocument *document)
{
    return frame_at(document, document->frames->len - 1);
}

static Element element_of(const HlCcffTag *tag)
{
    const bool ours = tag->uri && g_str_equal(tag->uri, HL_CCFF_OWN_NAMESPACE);
    if (tag->uri && !ours && !g_str_equal(tag->uri, HL_CCFF_NAMESPACE))
        return SKIPPED;
    for (size_t i = 0; i < G_N_ELEMENTS(elements); i++)
        if (ours == !elements[i].short_name &&
            (g_str_equal(tag->name, elements[i].name) ||
             (!ours && g_str_equal(tag->name, elements[i].short_name))))
            return elements[i].element;
    return SKIPPED;
}

/* One of our attributes, as it is written. */
static HlSpan raw_attribute(const HlCcffTag *tag, const char *name)
{
    const char *const *at = tag->attributes;
    for (int i = 0; i < tag->attribute_count; i++, at += 5)
        if (g_str_equal(at[0], name) && g_strcmp0(at[2], HL_CCFF_OWN_NAMESPACE) == 0)
            return (HlSpan){at[3], (size_t)(at[4] - at[3])};
    return (HlSpan){0};
}

static const char *attribute(const HlCcffTag *tag, const char *name, const char *assumed)
{
    const HlSpan value = raw_attribute(tag, name);
    if (!value.start)
        return assumed;
    g_autofree char *text = g_uri_unescape_segment(value.start, value.start + value.length, NULL);
    return hl_intern(text);
}

static uint32_t number(const HlCcffTag *tag, const char *name)
{
    return hl_span_number(raw_attribute(tag, name));
}

static HlCompiler compiler_of(const HlCcffTag *tag, HlCompiler assumed)
{
    HlCompiler compiler = HL_COMPILER_UNKNOWN;
    hl_compiler_parse(attribute(tag, "compiler", hl_compiler_name(assumed)) ?: "", &compiler);
    return compiler;
}

/* A cause that this release lacks voids the set: what is left would look surer than it is. */
static HlCauses causes_of(const char *list)
{
    g_auto(GStrv) names = g_strsplit(list ?: "", " ", HL_MAX_NESTING);
    HlCauses causes = 0;
    for (char **name = names; *name; name++) {
        HlCause cause;
        if (!hl_cause_parse(*name, &cause))
            return 0;
        causes |= HL_CAUSE_BIT(cause);
    }
    return causes;
}

static unsigned flags_of(const char *list)
{
    g_auto(GStrv) names = g_strsplit(list ?: "", " ", HL_MAX_NESTING);
    unsigned flags = 0;
    for (char **name = names; *name; name++) {
        const int bit = hl_word_index(hl_remark_flag_names, *name);
        flags |= bit < 0 ? 0 : 1U << bit;
    }
    return flags;
}

static HlPlace loop_of(const HlCcffTag *tag, const HlPlace *place)
{
    static HlPattern position = {.source = "^(\\d+):(\\d+)"};
    const HlSpan text = raw_attribute(tag, "loop");
    HlMatch match;
    if (!text.start || !hl_match(&position, text.start, text.length, &match))
        return (HlPlace){0};
    return (HlPlace){attribute(tag, "loop-dir", place->dir),
                     attribute(tag, "loop-file", place->file), hl_span_number(match.group[1]),
                     hl_span_number(match.group[2])};
}

static void read_own_attributes(const HlCcffTag *tag, const HlBuild *build, HlRemark *remark)
{
    const int role = hl_word_index(hl_role_names, attribute(tag, "role", NULL));
    remark->role = role < 0 ? HL_ROLE_NOTE : (HlRole)role;
    if (!hl_kind_parse(attribute(tag, "kind", NULL) ?: "", &remark->kind))
        remark->kind = HL_KIND_ANALYSIS;
    if (!hl_topic_parse(attribute(tag, "topic", NULL) ?: "", &remark->topic))
        remark->topic = HL_TOPIC_OTHER;
    remark->compiler = compiler_of(tag, build->compiler);
    remark->place.column = number(tag, "column");
    remark->loop = loop_of(tag, &remark->place);
    remark->suggests = causes_of(attribute(tag, "suggests", NULL));
    remark->flags = flags_of(attribute(tag, "flags", NULL));
    remark->vector_bits = number(tag, "vector-bits");
    remark->lanes = number(tag, "lanes");
    remark->count = number(tag, "count");
    remark->callee = attribute(tag, "callee", NULL);
}

static void open_scope(HlCcffDocument *document, Frame *frame, const HlCcffTag *tag)
{
    const HlPlace *source = &document->build->source;
    frame->scope = document->frames->len;
    frame->message = 0;
    frame->first_said = document->said->len;
    if (frame->element == UNIT)
        frame->remark = (HlRemark){.place = *source};
    else
        frame->remark.place = (HlPlace){.dir = attribute(tag, "dir", source->dir)};
}

static void open_message(HlCcffDocument *document, Frame *frame, const HlCcffTag *tag)
{
    frame->remark.loop = frame->message ? frame->remark.place : (HlPlace){0};
    frame->remark.message = NULL;
    frame->message = document->frames->len;
    if (document->is_ours)
        read_own_attributes(tag, document->build, &frame->remark);
}

bool hl_ccff_document_open(HlCcffDocument *document, const HlCcffTag *tag, GError **error)
{
    if (document->frames->len >= HL_MAX_NESTING)
        return hl_fail(error, HL_ERROR_LIMIT, "it is past the limit of %d levels of nesting",
                       HL_MAX_NESTING);
    HlBuild *build = document->build;
    Frame frame = *top(document);
    frame.element =
        frame.element == SKIPPED || frame.element >= SOURCE_NAME ? SKIPPED : element_of(tag);
    switch (frame.element) {
    case SKIPPED:
    case GROUP:
        break;
    case SOURCE:
        build->source.file = attribute(tag, "file", NULL);
        break;
    case BUILD:
        build->compiler = compiler_of(tag, build->compiler);
        build->is_link = g_strcmp0(attribute(tag, "step", NULL), "link") == 0;
        build->output = attribute(tag, "output", NULL);
        build->key = attribute(tag, "key", NULL);
        build->is_partial = g_strcmp0(attribute(tag, "command", NULL), "partial") == 0;
        build->is_mapped = g_strcmp0(attribute(tag, "directory", NULL), "mapped") == 0;
        break;
    case HASH: {
        const HlSourceHash hash = {attribute(tag, "file", NULL), attribute(tag, "sha256", NULL)};
        if (hash.path)
            g_array_append_val(build->hashes, hash);
        break;
    }
    case MESSAGE:
        open_message(document, &frame, tag);
        break;
    case UNIT:
    case OTHER_FILE:
        open_scope(document, &frame, tag);
        break;
    default:
        g_string_truncate(document->text, 0);
        document->exact = attribute(tag, "exact", NULL);
    }
    g_array_append_val(document->frames, frame);
    return true;
}

bool hl_ccff_document_text(HlCcffDocument *document, const char *text, size_t size, GError **error)
{
    if (top(document)->element < SOURCE_NAME)
        return true;
    if (document->text->len + size > HL_MAX_LINE)
        return hl_fail(error, HL_ERROR_LIMIT, "an element is past the limit of %zu MiB of text",
                       HL_MAX_LINE >> 20);
    g_string_append_len(document->text, text, (gssize)size);
    return true;
}

/* Trimmed and on one line, so that a pretty-printer changes nothing. NULL if empty. */
static const char *tidy(GString *text)
{
    char *to = text->str;
    for (const char *from = g_strstrip(text->str); *from;) {
        const size_t blanks = strspn(from, " \t\r\n");
        if (memchr(from, '\n', blanks)) {
            *to++ = ' ';
            from += blanks;
        } else {
            const size_t length = blanks + strcspn(from + blanks, " \t\r\n");
            to = (char *)memmove(to, from, length) + length;
            from += length;
        }
    }
    return to > text->str ? hl_intern_len(text->str, (size_t)(to - text->str)) : NULL;
}

static void take_text(HlCcffDocument *document, const Frame *frame)
{
    if (frame->element == TEXT && !document->is_ours)
        g_string_replace(document->text, "\xc2\xa0", " ", 0); /* as pasted from a web page */
    const char *text = document->exact ?: tidy(document->text);
    HlRemark *scope = &frame_at(document, frame->scope)->remark;
    HlRemark *message = &frame_at(document, frame->message)->remark;
    document->field[frame->element] = text;
    if (frame->element == SOURCE_DIR)
        document->build->source.dir = text;
    else if (frame->element == WORD)
        g_ptr_array_add(document->build->command, (char *)(text ?: hl_intern("")));
    else if (frame->element == UNIT_NAME)
        scope->function = text;
    else if (frame->element == UNIT_SYMBOL)
        scope->symbol = text;
    else if (frame->element == FILE_NAME)
        scope->place.file = text;
    else if (frame->element == LINE && frame->message && text)
        message->place.line = hl_span_number((HlSpan){text, strlen(text)});
    else if (frame->element == TEXT && frame->message)
        message->message = text;
}

/* In the style of the system that recorded it. */
static const char *source_file(const char *path, const char *name)
{
    if (!path || !name || g_str_equal(path, ".") || hl_path_is_absolute(hl_path_normalize(name)))
        return name;
    const bool ends_in_separator = g_str_has_suffix(path, "/") || g_str_has_suffix(path, "\\");
    const char *separator = ends_in_separator ? "" : strchr(path, '\\') ? "\\" : "/";
    return hl_intern_printf("%s%s%s", path, separator, name);
}

/* Not by a shell's rules, which would drop the backslashes of Windows paths. */
static void take_options(const char *compiler, const char *options, GPtrArray *command)
{
    static HlPattern word = {.source = "\"([^\"]*)\"|'([^']*)'|(\\S+)"};
    HlMatch match;
    const char *end = options + strlen(options);
    for (const char *at = options; hl_match(&word, at, (size_t)(end - at), &match);
         at = match.group[0].start + match.group[0].length) {
        const char *text = hl_span_intern(match.group[1])
                               ?: hl_span_intern(match.group[2]) ?: hl_span_intern(match.group[3]);
        if (!command->len && text != compiler)
            g_ptr_array_add(command, (char *)compiler);
        g_ptr_array_add(command, (char *)text);
    }
}

static void close_build(HlCcffDocument *document)
{
    HlBuild *build = document->build;
    const int language = hl_word_index(hl_ccff_languages, document->field[LANGUAGE]);
    build->language = language < 0 ? HL_LANGUAGE_UNKNOWN : (HlLanguage)language;
    if (!document->is_ours && document->field[OPTIONS] && !build->command->len)
        take_options(document->field[COMPILER] ?: hl_intern(""), document->field[OPTIONS],
                     build->command);
}

static void close_message(HlCcffDocument *document, HlRemark *remark)
{
    if (remark->message && document->is_ours) {
        hl_remarks_add(document->build->remarks, remark);
    } else if (remark->message) {
        hl_minfo_interpret(remark);
        g_array_append_vals(document->said, remark, 1);
    }
}

/* Each inlined copy of a loop has its own verdict, so scopes are settled one by one. */
static void close_scope(HlCcffDocument *document, guint first)
{
    GArray *said = document->said;
    if (first == said->len)
        return;
    hl_minfo_settle(&g_array_index(said, HlRemark, first), said->len - first);
    for (guint i = first; i < said->len; i++)
        hl_remarks_add(document->build->remarks, &g_array_index(said, HlRemark, i));
    g_array_set_size(said, first);
}

bool hl_ccff_document_close(HlCcffDocument *document)
{
    Frame *frame = top(document);
    const Element element = frame->element;
    if (element >= SOURCE_NAME)
        take_text(document, frame);
    else if (element == MESSAGE)
        close_message(document, &frame->remark);
    else if (element == UNIT || element == OTHER_FILE)
        close_scope(document, frame->first_said);
    else if (element == BUILD)
        close_build(document);
    else if (element == SOURCE && !document->is_ours)
        document->build->source.file =
            source_file(document->field[SOURCE_PATH], document->field[SOURCE_NAME]);
    g_array_set_size(document->frames, document->frames->len - 1);
    return document->frames->len == 0;
}

HlCcffDocument *hl_ccff_document_new(const HlCcffTag *root, GError **error)
{
    if (!g_str_equal(root->name, "ccff") ||
        (root->uri && !g_str_equal(root->uri, HL_CCFF_NAMESPACE))) {
        hl_fail(error, HL_ERROR_UNKNOWN_FORMAT,
                "the root element is not <ccff> of the namespace " HL_CCFF_NAMESPACE);
        return NULL;
    }
    const uint32_t format = number(root, "format");
    if (format > 1) {
        hl_fail(error, HL_ERROR_FAILED, "a newer hotloop wrote it (format %u); upgrade hotloop",
                format);
        return NULL;
    }
    HlCcffDocument *document = g_new0(HlCcffDocument, 1);
    document->is_ours = format == 1;
    document->build = hl_build_new();
    document->build->compiler = document->is_ours ? HL_COMPILER_UNKNOWN : HL_COMPILER_NVHPC;
    document->frames = g_array_new(false, false, sizeof(Frame));
    document->said = g_array_new(false, false, sizeof(HlRemark));
    document->text = g_string_new(NULL);
    g_array_append_vals(document->frames, &(Frame){.element = UNIT}, 1);
    return document;
}

HlBuild *hl_ccff_document_finish(HlCcffDocument *document)
{
    while (document->frames->len) {
        if (top(document)->element >= SOURCE_NAME)
            top(document)->element = SKIPPED;
        hl_ccff_document_close(document);
    }
    HlBuild *build = document->build;
    g_array_unref(document->frames);
    g_array_unref(document->said);
    g_string_free(document->text, true);
    g_free(document);
    return build;
}
