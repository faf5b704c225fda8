/* Clang's and Flang's -Rpass text, and the barer form that linkers print during LTO. */

#include "ccff/base/collections.h"
#include "ccff/base/pattern.h"
#include "ccff/path/path.h"
#include "ccff/read/llvm.h"
#include "ccff/read/reader.h"

enum {
    MAX_MESSAGE = 1 << 20 /* bytes after which no more lines are joined */
};

/* The groups of `heading`. */
enum {
    FILE_NAME = 2, /* after the severity that a linker puts first */
    LINE,
    COLUMN,
    SEVERITY,
    TEXT
};

/* "f.c:1:2: remark: text" in each -fdiagnostics-format; a linker leaves the severity out or puts it
 * first. A remark may also have no position. */
static HlPattern heading = {
    .source =
        "^\\s*+(?:LLVM gold plugin: |(?=[^\\s:]*+(?:: "
        "|:[\\\\/]))\\S*\\b(?:l?ld|lld-link)(?:-\\d+|\\.exe)?: )?+"
        "(?:(remark|warning): )?+"
        "(?:(.(?:[^:( ]*+.)*?[^:( ]*+)(?|:(\\d+)(?::(\\d+))?|\\((\\d+)(?:,(\\d+))?\\) ?| "
        "\\+(\\d+)(?::(\\d+))?)"
        ":(?:\\{[\\d:{}-]+\\}:)? (?:(remark|warning|error|note|optimized|missed): )?|(?(1)|(*F)))"
        "(.*)"};

typedef struct {
    const HlLog *log;
    HlLlvmSequence *sequence;
    HlMemo *meanings; /* HlLlvmRemark, by words, pass and kind */

    /* The latest remark is held back, since more lines or a note may follow. */
    bool held;
    bool open;   /* the option that ends it has not come yet */
    bool linker; /* in a linker's form */
    HlPlace place;
    bool awaits_excerpt; /* it is about a loop, and ended on the last line */
    HlPlace quoted;      /* of the latest excerpt, which Clang does not repeat */
    uint32_t line_hash;
    HlKind kind;
    GString *pass;
    GString *message;
    size_t certain; /* of `message`; the rest counts only if the option follows */
} State;

static bool is(HlSpan span, const char *word)
{
    return span.length == strlen(word) && !memcmp(span.start, word, span.length);
}

/* Most remarks repeat an earlier one's words. Uses up the message. */
static const HlLlvmRemark *interpret(State *state, const char *pass)
{
    GString *key = state->message;
    const size_t length = key->len;
    g_string_append_c(g_string_append(g_string_append_c(key, '\n'), pass),
                      (char)('0' + state->kind));
    HlLlvmRemark *known = hl_memo_at(state->meanings, key->str, key->len);
    if (known->remark.message)
        return known;
    known->remark.kind = state->kind;
    hl_llvm_interpret(pass, g_string_truncate(key, length)->str, known);
    return known;
}

/* Flang 19 prints an absolute path without its first slash. */
static void restore_root(HlPlace *place)
{
    if (place->file && place->dir && *place->dir == '/' &&
        hl_path_under(place->file, place->dir + 1))
        place->file = hl_intern_printf("/%s", place->file);
}

static void release(State *state)
{
    if (!state->held)
        return;
    state->held = false;
    const char *pass = state->pass->str;
    if (state->open) {
        g_string_truncate(state->message, state->certain);
        pass = hl_llvm_guess_pass(state->message->str, state->message->len, &state->kind);
    }
    if (!pass || hl_llvm_is_bookkeeping(pass, strlen(pass)))
        return;
    HlLlvmRemark next = *interpret(state, pass);
    next.remark.place = state->place;
    if (state->quoted.file == state->place.file && state->quoted.line == state->place.line)
        next.remark.line_hash = state->line_hash;
    next.remark.compiler = hl_llvm_compiler(&next.remark);
    if (next.remark.compiler == HL_COMPILER_FLANG)
        restore_root(&next.remark.place);
    hl_llvm_sequence_add(state->sequence, &next, !state->linker);
}

/* Finds the option that ends a remark, such as "[-Rpass-missed=inline]". In a parallel build,
 * another program's text may follow it. */
static bool find_option(HlSpan text, HlMatch *match)
{
    static HlPattern option = {.source = "\\[(?:-Werror,)?-[RW]pass(?:-(missed|analysis|failed))?"
                                         "(?:=([\\w.-]*))?(?:,[\\w ]*)*\\]"};
    return hl_match(&option, text.start, text.length, match);
}

static void take_option(State *state, const HlSpan *group)
{
    state->kind = !group[1].start            ? HL_KIND_PASSED
                  : is(group[1], "analysis") ? HL_KIND_ANALYSIS
                                             : HL_KIND_MISSED;
    g_string_truncate(state->pass, 0);
    g_string_append_len(state->pass, group[2].start, (gssize)group[2].length);
    state->awaits_excerpt = is(group[2], "loop-vectorize");
}

static HlSpan trimmed(HlSpan text)
{
    for (text = hl_span_chomp(text); text.length && g_ascii_isspace(*text.start); text.length--)
        text.start++;
    return text;
}

/* `option` is where the text has one, which ends the message; else NULL. */
static void append(State *state, HlSpan text, const HlMatch *option)
{
    state->open = !option;
    if (option) {
        take_option(state, option->group);
        text.length = (size_t)(option->group[0].start - text.start);
    }
    text = trimmed(text);
    if (state->message->len && text.length)
        g_string_append_c(state->message, ' ');
    g_string_append_len(state->message, text.start, (gssize)text.length);
}

static HlPlace place_of(const State *state, HlSpan file, HlSpan line, HlSpan column)
{
    if (!file.start || is(file, "<unknown>"))
        return (HlPlace){0};
    const char *last = state->place.file;
    return (HlPlace){.dir = state->log->dir,
                     .file = last && is(file, last) ? last : hl_span_intern(file),
                     .line = hl_span_number(line),
                     .column = hl_span_number(column)};
}

static bool start_remark(State *state, const HlMatch *match)
{
    const HlSpan *group = match->group;
    const HlSpan text = trimmed(group[TEXT]);
    HlKind kind;
    HlMatch option;
    const bool closed = find_option(text, &option);
    const bool known = closed || hl_llvm_guess_pass(text.start, text.length, &kind);
    /* A remark in unknown words may yet be closed by its option on a later line. */
    if (!known && !is(group[SEVERITY], "remark"))
        return false;
    release(state);
    g_string_truncate(state->message, 0);
    append(state, text, closed ? &option : NULL);
    state->held = true;
    state->certain = state->message->len;
    state->linker = !group[SEVERITY].start;
    state->place = place_of(state, group[FILE_NAME], group[LINE], group[COLUMN]);
    return known;
}

/* When Clang cannot open the file that debug info names, as under -ffile-prefix-map, it puts the
 * remark on the function's name, and the true position in a note after it. A copy of the note may
 * also stand before the remark, which is why only the first one counts. */
static bool read_note(State *state, const HlMatch *match)
{
    static HlPattern moved = {
        .source = "^could not determine the original source location for (.*):(\\d+):(\\d+)\\s*$"};
    const HlSpan *group = match->group;
    HlMatch truth;
    if (!state->held || !hl_match(&moved, group[TEXT].start, group[TEXT].length, &truth))
        return false;
    const HlPlace at = place_of(state, group[FILE_NAME], group[LINE], group[COLUMN]);
    if (at.file == state->place.file && at.line == state->place.line &&
        at.column == state->place.column) {
        /* Line 0 is code that the optimizer merged; the file's name is then empty. */
        const HlSpan file = truth.group[1].length ? truth.group[1] : group[FILE_NAME];
        state->place = place_of(state, file, truth.group[2], truth.group[3]);
    }
    release(state);
    return true;
}

static bool continue_remark(State *state, const char *text, size_t length)
{
    static HlPattern dependence = {
        .source = "^\\s*(?:Backward|Forward|Unknown|Unsafe) [a-z ]*dependence\\b"};
    const size_t before = state->message->len;
    if (before > MAX_MESSAGE)
        return false;
    const HlSpan words = {text, length};
    HlMatch option;
    append(state, words, find_option(words, &option) ? &option : NULL);
    if (!state->open)
        return true;
    if (before == state->certain && hl_match(&dependence, text, length, NULL)) {
        state->certain = state->message->len;
        return true;
    }
    /* -fmessage-length indents by six. Other lines are excerpts, or another program's. */
    if (strspn(text, " ") != 6)
        g_string_truncate(state->message, before);
    return false;
}

/* Source, carets and fix-its stand behind a margin of digits and a bar. */
static bool read_excerpt(State *state, const char *text)
{
    size_t margin = 0;
    while (text[margin] == ' ' || g_ascii_isdigit(text[margin]))
        margin++;
    if (!margin || text[margin] != '|')
        return false;
    if (state->held && g_ascii_strtoull(text, NULL, 10) == state->place.line) {
        state->quoted = state->place;
        state->line_hash = g_str_hash(text + margin);
    }
    return true;
}

/* GCC's remarks and ordinary warnings, which are too many to parse. `colon` is the first ": ". */
static bool is_other_message(const State *state, const char *colon)
{
    if (g_str_has_prefix(colon, ": warning: ")) {
        const char *option = strrchr(colon, '[');
        return option && g_str_has_prefix(option, "[-W") && !strstr(colon, "pass");
    }
    return g_str_has_prefix(colon, ": missed: ") || g_str_has_prefix(colon, ": optimized: ") ||
           g_str_has_prefix(colon, state->held ? ": note:  " : ": note: ");
}

static bool read_line(void *data, const char *text, size_t length)
{
    State *state = data;
    HlMatch match;
    state->awaits_excerpt = false;
    if (read_excerpt(state, text))
        return false;
    const char *colon = strstr(text, ": ");
    if (colon && colon[2] != 'r' && is_other_message(state, colon))
        return false;
    if (!colon || g_str_has_prefix(colon, ": In ") || !hl_match(&heading, text, length, &match))
        return state->held && state->open && continue_remark(state, text, length);
    const HlSpan severity = match.group[SEVERITY];
    if (is(severity, "optimized") || is(severity, "missed")) /* GCC's */
        return false;
    return is(severity, "note") ? read_note(state, &match) : start_remark(state, &match);
}

static void *begin(const HlLog *log)
{
    State *state = g_new0(State, 1);
    state->log = log;
    state->sequence = hl_llvm_sequence_new(log->remarks);
    state->meanings = hl_memo_new(sizeof(HlLlvmRemark));
    state->pass = g_string_new(NULL);
    state->message = g_string_new(NULL);
    return state;
}

static void end(void *data)
{
    State *state = data;
    release(state);
    hl_llvm_sequence_end(state->sequence);
    hl_memo_free(state->meanings);
    g_string_free(state->pass, true);
    g_string_free(state->message, true);
    g_free(state);
}

static bool is_open(const void *data)
{
    const State *state = data;
    return state->held && (state->open || state->awaits_excerpt);
}

const HlDialect hl_clang_dialect = {begin, read_line, end, HL_KEYWORDS(": "), is_open};
