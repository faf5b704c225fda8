/* The Cray compilers' optimization messages, from the terminal or a listing: a line that gives the
 * place, then indented text. */

#include "ccff/base/pattern.h"
#include "ccff/read/reader.h"
#include "ccff/read/vendors.h"

typedef struct {
    const HlLog *log;
    HlRemark held; /* no file unless its text is being read */
    GString *text;
} Reader;

static void add_held(Reader *reader)
{
    if (reader->text->len) {
        reader->held.message = hl_intern(reader->text->str);
        hl_cray_interpret(&reader->held);
        hl_remarks_add(reader->log->remarks, &reader->held);
    }
    reader->held = (HlRemark){0};
    g_string_truncate(reader->text, 0);
}

/* A full stop ends the text, as an echoed source line may follow without a gap. */
static bool read_text(Reader *reader, const char *text, size_t length)
{
    static HlPattern indented = {.source = "^\\s++(.*\\S)"};
    HlMatch match;
    if (!hl_match(&indented, text, length, &match)) {
        add_held(reader);
        return false;
    }
    const HlSpan words = match.group[1];
    g_string_append(reader->text, reader->text->len ? " " : "");
    g_string_append_len(reader->text, words.start, (gssize)words.length);
    if (words.start[words.length - 1] == '.')
        add_held(reader);
    return true;
}

static bool read_line(void *state, const char *text, size_t length)
{
    static HlPattern header = {
        .source =
            "^\\s*+\\w++-\\d++ \\S+: (?:VECTOR|SCALAR|IPA|INLINE|ACCEL|THREAD) (?>(?:(.+?), )?"
            "File = )(.+?), Line = (\\d+)(?:, Column = (\\d+))?\\s*$"};
    Reader *reader = state;
    HlMatch match;
    if (!hl_match(&header, text, length, &match))
        return reader->held.place.file && read_text(reader, text, length);
    add_held(reader);
    reader->held.function = hl_span_intern(match.group[1]);
    reader->held.place = hl_log_place(reader->log, match.group + 2);
    return true;
}

static void *begin(const HlLog *log)
{
    return g_memdup2(&(Reader){.log = log, .text = g_string_new(NULL)}, sizeof(Reader));
}

static void end(void *state)
{
    Reader *reader = state;
    add_held(reader);
    g_string_free(reader->text, true);
    g_free(reader);
}

static bool is_open(const void *data)
{
    const Reader *reader = data;
    return reader->held.place.file;
}

const HlDialect hl_cray_dialect = {begin, read_line, end, HL_KEYWORDS("Line ="), is_open};
