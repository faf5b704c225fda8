/* GCC's -fopt-info text. */
#include "ccff/read/gcc.h"
#include "ccff/read/reader.h"

typedef struct {
    const HlLog *log;
    HlGccVerdicts *verdicts;
    HlGccMessage held; /* until the next line shows whether it goes on; no text if none */
    GString *text;
    HlSpan file; /* the latest, interned */
} Reader;

static void release(Reader *reader)
{
    if (!reader->held.text)
        return;
    reader->held.text = g_strchomp(reader->text->str);
    hl_gcc_verdicts_add(reader->verdicts, &reader->held);
    reader->held.text = NULL;
}

/* A log holds all sorts of lines, so only those that GCC is known to write are joined. */
static bool join(Reader *reader, const char *text, size_t length)
{
    if (!reader->held.text || !hl_gcc_continues(reader->text->str, reader->text->len, text, length))
        return false;
    g_string_append_c(reader->text, ' ');
    g_string_append(reader->text, text + strspn(text, " "));
    return true;
}

typedef struct {
    HlSpan file; /* no start if the line has no place */
    uint32_t line, column;
    HlKind kind;
    const char *words;
} Heading;

static const char *take_number(const char *at, uint32_t *number)
{
    const char *end = at;
    while (g_ascii_isdigit(*end))
        end++;
    *number = hl_span_number((HlSpan){at, (size_t)(end - at)});
    return end > at && *end == ':' ? end + 1 : NULL;
}

/* Passes "FILE:LINE:COLUMN: ". Between functions GCC may give no place. */
static const char *take_place(const char *text, Heading *heading)
{
    for (const char *colon = text; *colon && (colon = strchr(colon + 1, ':'));) {
        const char *rest = take_number(colon + 1, &heading->line);
        if (rest && (rest = take_number(rest, &heading->column)) && *rest == ' ') {
            heading->file = (HlSpan){text, (size_t)(colon - text)};
            return rest + 1;
        }
    }
    return text;
}

static bool take_label(const char *text, Heading *heading)
{
    const char *label = *text == 'o' ? "optimized: " : *text == 'm' ? "missed: " : "note: ";
    if (strncmp(text, label, strlen(label)) != 0)
        return false;
    heading->kind = *text == 'o'   ? HL_KIND_PASSED
                    : *text == 'm' ? HL_KIND_MISSED
                                   : HL_KIND_ANALYSIS;
    heading->words = text + strlen(label);
    return true;
}

/* Not a source excerpt, nor a message quoted in a diagnostic. Written out, since a pattern would be
 * most of the time on a large log. */
static bool parse_heading(const char *text, Heading *heading)
{
    while (g_ascii_isspace(*text))
        text++;
    const char *margin = text;
    while (g_ascii_isdigit(*margin) || *margin == ' ')
        margin++;
    if (margin[0] == '|' && margin[1] == ' ')
        return false;
    if (take_label(take_place(text, heading), heading))
        return true;
    heading->file = (HlSpan){0};
    return take_label(text, heading);
}

static const char *file_of(Reader *reader, HlSpan name)
{
    if (name.length != reader->file.length ||
        memcmp(name.start, reader->file.start, name.length) != 0)
        reader->file = (HlSpan){hl_span_intern(name), name.length};
    return reader->file.start;
}

static bool read_line(void *state, const char *text, size_t length)
{
    Reader *reader = state;
    Heading heading = {0};
    const char *words = parse_heading(text, &heading) ? heading.words : "";
    while (g_ascii_isspace(*words))
        words++;
    if (!*words && join(reader, text, length))
        return true;
    release(reader);
    const bool doubtful = heading.kind == HL_KIND_ANALYSIS || !heading.file.start;
    if (!*words || (doubtful && hl_gcc_wording(heading.kind, words, NULL)->part == HL_GCC_UNKNOWN))
        return false;
    length = hl_span_chomp((HlSpan){text, length}).length;
    g_string_append_len(g_string_truncate(reader->text, 0), words, text + length - words);
    /* Inside an analysis GCC indents the message. */
    reader->held =
        (HlGccMessage){.kind = heading.kind, .text = "", .internal = *heading.words == ' '};
    if (heading.file.start)
        reader->held.place = (HlPlace){reader->log->dir, file_of(reader, heading.file),
                                       heading.line, heading.column};
    return true;
}

static void *begin(const HlLog *log)
{
    Reader *reader = g_new0(Reader, 1);
    reader->log = log;
    reader->verdicts = hl_gcc_verdicts_new(log->remarks);
    reader->text = g_string_new(NULL);
    return reader;
}

static void end(void *state)
{
    Reader *reader = state;
    release(reader);
    hl_gcc_verdicts_end(reader->verdicts);
    g_string_free(reader->text, true);
    g_free(reader);
}

static bool is_open(const void *data)
{
    const Reader *reader = data;
    return reader->held.text;
}

const HlDialect hl_gcc_dialect = {begin, read_line, end, HL_KEYWORDS("ed: ", "te: "), is_open};
