#include "report/common/page.h"

#include <inttypes.h>

#include "ccff/base/pattern.h"

enum {
    TAB_STOP = 4,
    REPLACEMENT = 0xfffd,
};

bool hl_is_bidi_control(gunichar c)
{
    return (c >= 0x202a && c <= 0x202e) || (c >= 0x2066 && c <= 0x2069);
}

/* Consumes one character, and returns the one to show for it. */
static gunichar next_shown(const char **text, const char *end)
{
    const gunichar c = g_utf8_get_char_validated(*text, end - *text);
    if (!g_unichar_validate(c)) {
        ++*text;
        return REPLACEMENT;
    }
    *text = g_utf8_next_char(*text);
    if (c == '\t' || c == '\n' || c == '\r' || c == '\f')
        return ' ';
    return g_unichar_iscntrl(c) || hl_is_bidi_control(c) ? REPLACEMENT : c;
}

static unsigned char_width(gunichar c)
{
    return c < 0x80 ? 1 : g_unichar_iszerowidth(c) ? 0 : g_unichar_iswide(c) ? 2 : 1;
}

unsigned hl_text_width(const char *text, size_t length)
{
    unsigned width = 0;
    for (const char *end = text + length; text < end;)
        width += char_width(next_shown(&text, end));
    return width;
}

HlPage *hl_put(HlPage *page, HlStyle style, const char *format, ...)
{
    static const char *const codes[] = {
        [HL_STYLE_STRONG] = "1", [HL_STYLE_FAINT] = "2", [HL_STYLE_GOOD] = "32",
        [HL_STYLE_BAD] = "31",   [HL_STYLE_NOTE] = "36",
    };
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);

    const bool styled = page->color && style != HL_STYLE_PLAIN && *text;
    if (styled)
        g_string_append_printf(page->out, "\033[%sm", codes[style]);
    for (const char *at = text, *end = text + strlen(text); at < end;) {
        const gunichar c = next_shown(&at, end);
        g_string_append_unichar(page->out, c);
        page->column += char_width(c);
    }
    if (styled)
        g_string_append(page->out, "\033[0m");
    return page;
}

void hl_end_line(GString *out)
{
    /* Not any line that starts with "::", as C++ may. */
    static HlPattern workflow_command = {
        .source = "(?i)^::(error|warning|notice|debug|(end)?group|echo|\\w+-[\\w-]+)[ :]"};
    const char *last = memrchr(out->str, '\n', out->len);
    size_t start = last ? (size_t)(last + 1 - out->str) : 0;
    start += strspn(out->str + start, " \t");
    if (hl_match_string(&workflow_command, out->str + start, NULL))
        g_string_insert_c(out, (gssize)start, '\\');
    /* The older form counts anywhere in a line. */
    for (const char *at; (at = strstr(out->str + start, "##["));) {
        start = (size_t)(at + 2 - out->str);
        g_string_insert_c(out, (gssize)start, '\\');
    }
    g_string_append_c(out, '\n');
}

void hl_put_newline(HlPage *page)
{
    while (page->out->len && page->out->str[page->out->len - 1] == ' ')
        g_string_truncate(page->out, page->out->len - 1);
    hl_end_line(page->out);
    page->column = 0;
}

void hl_put_padding(HlPage *page, unsigned column, unsigned least)
{
    const unsigned blanks = MAX(least, column > page->column ? column - page->column : 0);
    hl_put(page, HL_STYLE_PLAIN, "%*s", (int)blanks, "");
}

/* How many bytes of `text` fit in `room` columns, ending at a blank; at least one word. */
static size_t fitting_words(const char *text, unsigned room)
{
    size_t length = strcspn(text, " ");
    unsigned width = hl_text_width(text, length);
    while (text[length]) {
        const size_t word = 1 + strcspn(text + length + 1, " ");
        width += hl_text_width(text + length, word);
        if (width > room)
            break;
        length += word;
    }
    return length;
}

void hl_put_paragraph(HlPage *page, HlStyle style, const char *text)
{
    const unsigned indent = page->column;
    const unsigned room = page->width ? MAX(page->width, indent + 30) - indent : UINT_MAX;
    for (;;) {
        const size_t length = fitting_words(text, room);
        hl_put(page, style, "%.*s", (int)length, text);
        text += length + strspn(text + length, " ");
        hl_put_newline(page);
        if (!*text)
            return;
        hl_put_padding(page, indent, 0);
    }
}

const char *hl_text_clip(const char *text, unsigned width)
{
    const char *at = text, *end = text + strlen(text);
    for (unsigned used = 0; at < end && used + 3 < width;)
        used += char_width(next_shown(&at, end));
    return end - at <= 3 ? hl_intern(text) : hl_intern_printf("%.*s...", (int)(at - text), text);
}

/* The name with whatever is more than `keep` template brackets deep left out. */
static char *elide_templates(const char *name, unsigned keep)
{
    GString *out = g_string_new(NULL);
    unsigned depth = 0;
    for (const char *at = name; *at; at++) {
        if (g_str_has_prefix(at, "operator")) {
            const size_t length = strlen("operator") + strspn(at + strlen("operator"), "<>=-");
            g_string_append_len(out, at, depth <= keep ? (gssize)length : 0);
            at += length - 1;
            continue;
        }
        if (*at == '>' && depth)
            depth--;
        if (depth <= keep)
            g_string_append_c(out, *at);
        if (*at == '<' && depth++ == keep)
            g_string_append(out, "...");
    }
    return g_string_free(out, false);
}

const char *hl_text_short_name(const char *name, unsigned width)
{
    for (unsigned keep = 3; strlen(name) > width && keep-- > 0;) {
        g_autofree char *shorter = elide_templates(name, keep);
        name = hl_intern(shorter);
    }
    return name;
}

const char *hl_text_number(uint64_t count)
{
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "%" PRIu64, count);
    for (gssize at = (gssize)text->len - 3; at > 0; at -= 3)
        g_string_insert_c(text, at, ',');
    return hl_intern(text->str);
}

const char *hl_text_count(uint64_t count, const char *noun)
{
    const char *plural = count == 1 ? "" : g_str_has_suffix(noun, "s") ? "es" : "s";
    return hl_intern_printf("%s %s%s", hl_text_number(count), noun, plural);
}

const char *hl_text_expand_tabs(const char *text, size_t length)
{
    g_autoptr(GString) out = g_string_new(NULL);
    size_t stop = 0; /* the end of the last tab, which is at a stop */
    for (size_t i = 0; i < length; i++) {
        if (text[i] != '\t') {
            g_string_append_c(out, text[i]);
            continue;
        }
        const unsigned past = hl_text_width(out->str + stop, out->len - stop) % TAB_STOP;
        g_string_append_printf(out, "%*s", (int)(TAB_STOP - past), "");
        stop = out->len;
    }
    return hl_intern(out->str);
}
