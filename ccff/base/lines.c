#include "ccff/base/lines.h"

#include "ccff/base/limits.h"

enum {
    CHUNK = 128 << 10,
    ESCAPE = '\033'
};

struct HlLineReader {
    HlInput *input;
    char *buffer; /* unread from `start` to `end`, where a NUL stands */
    size_t start, end, capacity;
    size_t number;
    bool drained, ended, after_return;
    bool is_torn; /* the last line has text and no ending */
    GError *error;
};

HlLineReader *hl_line_reader_new(HlInput *input)
{
    HlLineReader *lines = g_new0(HlLineReader, 1);
    lines->input = input;
    lines->buffer = g_malloc0(1);
    return lines;
}

void hl_line_reader_free(HlLineReader *lines)
{
    g_clear_error(&lines->error);
    g_free(lines->buffer);
    g_free(lines);
}

/* Moves the unread bytes to the front and reads more. Returns whether there were any. */
static bool refill(HlLineReader *lines)
{
    if (lines->drained)
        return false;
    lines->end -= lines->start;
    if (lines->start)
        memmove(lines->buffer, lines->buffer + lines->start, lines->end);
    lines->start = 0;
    if (lines->capacity < lines->end + CHUNK) {
        lines->capacity = 2 * (lines->end + CHUNK);
        lines->buffer = g_realloc(lines->buffer, lines->capacity + 1);
    }
    const ssize_t count =
        hl_input_read(lines->input, lines->buffer + lines->end, CHUNK, &lines->error);
    lines->drained = count <= 0;
    lines->end += (size_t)MAX(count, 0);
    lines->buffer[lines->end] = '\0';
    return !lines->drained;
}

/* Passes the rest of a line ending that began with CR. Nested terminals write CR CR LF. */
static void finish_ending(HlLineReader *lines)
{
    while (lines->after_return && (lines->start < lines->end || refill(lines))) {
        const char next = lines->buffer[lines->start];
        lines->after_return = next == '\r';
        lines->start += next == '\r' || next == '\n';
    }
}

/* Returns the end of the ECMA-48 sequence whose ESC stands just before `at`. */
static const char *skip_escape(const char *at, const char *end)
{
    if (at < end && *at == ']') {
        while (at < end && *at != '\a' && *at != ESCAPE)
            at++;
        return at + (at < end && *at == '\a');
    }
    const bool control = at < end && *at == '[';
    const char first_final = control ? '@' : '0';
    for (at += control; at < end && *at >= ' ' && *at < first_final;)
        at++;
    return at + (at < end && *at >= first_final && *at <= '~');
}

static size_t remove_escapes(char *text, size_t length)
{
    char *out = text;
    for (const char *at = text, *end = text + length; at < end;) {
        const char byte = *at++;
        if (byte == ESCAPE)
            at = skip_escape(at, end);
        else if (byte == '\xc2' && at < end && *at == '\xa0')
            *out++ = ' ', at++;
        else if (byte)
            *out++ = byte;
    }
    return (size_t)(out - text);
}

/* Reads until the buffer holds a whole line, or too long a one, and returns its size. */
static size_t scan_line(HlLineReader *lines, bool *has_escapes)
{
    for (size_t size = 0;;) {
        const char *text = lines->buffer + lines->start;
        size += strcspn(text + size, "\n\r\033\xc2");
        if (text[size] == '\n' || text[size] == '\r' || size > HL_MAX_LINE)
            return size;
        if (lines->start + size < lines->end) {
            *has_escapes = true;
            size++;
        } else if (!refill(lines)) {
            return size;
        }
    }
}

const char *hl_line_reader_next(HlLineReader *lines, size_t *length)
{
    finish_ending(lines);
    bool has_escapes = false;
    const size_t size = scan_line(lines, &has_escapes);
    if (size > HL_MAX_LINE && !lines->error)
        hl_fail(&lines->error, HL_ERROR_LIMIT, "line %zu is past the limit of %zu MiB; remove it",
                lines->number + 1, HL_MAX_LINE >> 20);
    const bool ended = lines->start + size < lines->end;
    /* What an error cut short is no line. */
    if (lines->error || (!ended && !size))
        return NULL;

    char *text = lines->buffer + lines->start;
    lines->after_return = text[size] == '\r';
    lines->ended = ended;
    lines->start += size + ended;
    lines->number++;
    *length = has_escapes ? remove_escapes(text, size) : size;
    text[*length] = '\0';
    lines->is_torn = !ended && text[strspn(text, " \t")];
    return text;
}

size_t hl_line_reader_number(const HlLineReader *lines)
{
    return lines->number;
}

bool hl_line_reader_ended(const HlLineReader *lines)
{
    return lines->ended;
}

void hl_line_reader_check_ending(const HlLineReader *lines, HlProblems *problems)
{
    if (lines->is_torn)
        hl_problem(problems, HL_PROBLEM_TRUNCATED_INPUT,
                   "%s ends in the middle of line %zu, so that line and what follows may be "
                   "missing in part; copy it again, or end the line",
                   hl_input_name(lines->input), lines->number);
}

bool hl_line_reader_finish(HlLineReader *lines, GError **error)
{
    if (!lines->error)
        return true;
    g_propagate_error(error, g_error_copy(lines->error));
    return false;
}
