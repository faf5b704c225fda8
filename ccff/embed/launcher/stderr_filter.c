#include "ccff/embed/launcher/steps.h"

#include "ccff/base/pattern.h"

#define COLOR "(?:\\e\\[[\\d;]*[mK])*+"
#define RESET "\033[0m"

/* With its ending, and with the end of its colour, which Clang writes after that. */
static HlSpan first_line(const char *text, const char *end)
{
    const char *newline = memchr(text, '\n', (size_t)(end - text));
    const char *next = newline ? newline + 1 : end;
    if ((size_t)(end - next) >= strlen(RESET) && !memcmp(next, RESET, strlen(RESET)))
        next += strlen(RESET);
    return (HlSpan){text, (size_t)(next - text)};
}

static bool is(HlPattern *pattern, HlSpan line)
{
    return hl_match(pattern, line.start, line.length, NULL);
}

/* GCC's remarks bypass its diagnostics, so taking them out leaves those as they were. */
static void filter_gcc(const char *text, const char *end, GString *diagnostics)
{
    static HlPattern remark = {
        .source = "^(?![ \\e]|\\d+ \\|)(?>.+?:\\d+:\\d+: )?(?:optimized|missed): "};
    /* A quoted statement ends its line; the rest of the message is indented, or another one. */
    static HlPattern more = {.source = "^(?: (?! *inlined from )|\\n|# |(?!\\S+:\\d+:).*;\\n)"};
    bool ours = false;
    while (text < end) {
        const HlSpan line = first_line(text, end);
        ours = is(&remark, line) || (ours && is(&more, line));
        if (!ours)
            g_string_append_len(diagnostics, line.start, (gssize)line.length);
        text += line.length;
    }
}

static HlPattern clang_remark = {.source = "^(?! |\\d+ \\|)(?:.*?: )??" COLOR "remark: "};
static HlPattern clang_includer = {.source = "^In (?:file included|module .*? imported) from "};
/* Where Clang cannot open a remark's file; it may stand before the remark, too. */
static HlPattern clang_moved = {.source = "^(?! |\\d+ \\|).*?note: " COLOR
                                          "could not determine the original source location"};

/* Where the optimizer's remarks begin, which is after all that the front end has to say. */
static const char *find_clang_remarks(const char *text, const char *end)
{
    const char *start = text;
    while (text < end) {
        const HlSpan line = first_line(text, end);
        if (is(&clang_remark, line) || is(&clang_moved, line))
            return start;
        text += line.length;
        if (!is(&clang_includer, line))
            start = text;
    }
    return end;
}

/* Clang leaves out an excerpt or a list of includers that it has just shown. So a diagnostic among
 * our remarks, such as that on a failed pragma, may not look as it would alone. */
static bool filter_clang(const char *text, const char *end, GString *diagnostics)
{
    static HlPattern option = {.source = "\\[-Rpass(?:-missed|-analysis)?=[\\w-]+[],]"};
    static HlPattern other_option = {.source = "\\[-[RW][\\w=-]+\\]|(?:warning|error): "};
    static HlPattern excerpt = {.source = "^" COLOR "(?: |\\d+ \\|)"};
    static HlPattern total = {.source = "^\\d+ warnings? generated\\.\\n"};
    const char *at = find_clang_remarks(text, end);
    g_string_append_len(diagnostics, text, at - text);
    bool open = false; /* in a remark whose option is yet to come */
    while (at < end) {
        const HlSpan line = first_line(at, end);
        at += line.length;
        if (open || is(&clang_remark, line)) {
            open = !is(&option, line);
            if (open && is(&other_option, line))
                return false;
        } else if (is(&total, line)) {
            g_string_append_len(diagnostics, line.start, (gssize)line.length);
        } else if (!is(&excerpt, line) && !is(&clang_includer, line) && !is(&clang_moved, line)) {
            return false;
        }
    }
    return !open;
}

bool hl_filter_stderr(HlCompiler compiler, const char *text, size_t size, GString *diagnostics)
{
    if (!size)
        return true;
    if (compiler == HL_COMPILER_INTEL) /* its report is free text */
        return false;
    if (compiler != HL_COMPILER_GCC)
        return filter_clang(text, text + size, diagnostics);
    filter_gcc(text, text + size, diagnostics);
    return true;
}
