/* GCC's -fopt-info text. */
#include "ccff/read/gcc_catalogue.h"
#include "ccff/read/gcc_verdicts.h"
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

static HlKind kind_of(HlSpan label)
{
    return *label.start == 'o'   ? HL_KIND_PASSED
           : *label.start == 'm' ? HL_KIND_MISSED
                                 : HL_KIND_ANALYSIS;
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
    /* Not a source excerpt, nor a message quoted in a diagnostic. Between functions GCC may give no
     * place. Inside an analysis it indents the message. */
    static HlPattern grammar = {.source = "^\\s*+(?!\\d* *\\| )(?:(?>(.+?):(\\d+):(\\d+): "
                                          "))?(optimized|missed|note): ( *)(.*\\S)"};
    Reader *reader = state;
    HlMatch match;
    const bool labelled = strstr(text, "ed: ") || strstr(text, "note: ");
    if (!labelled || !hl_match(&grammar, text, length, &match)) {
        if (join(reader, text, length))
            return true;
        release(reader);
        return false;
    }
    release(reader);
    const HlSpan *part = match.group;
    HlKind kind = kind_of(part[4]);
    bool doubtful = kind == HL_KIND_ANALYSIS || !part[1].start;
    if (doubtful && hl_gcc_wording(kind, part[6].start, NULL)->part == HL_GCC_UNKNOWN)
        return false;
    g_string_append_len(g_string_truncate(reader->text, 0), part[6].start, (gssize)part[6].length);
    reader->held = (HlGccMessage){.kind = kind, .text = "", .internal = part[5].length > 0};
    if (part[1].start)
        reader->held.place = (HlPlace){reader->log->dir, file_of(reader, part[1]),
                                       hl_span_number(part[2]), hl_span_number(part[3])};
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

const HlDialect hl_gcc_dialect = {begin, read_line, end};
