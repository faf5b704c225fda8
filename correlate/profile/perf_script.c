/* The text that `perf script` prints: a line for each sample, then one for each frame of its stack.
 */

#include "ccff/base/limits.h"
#include "ccff/base/pattern.h"
#include "correlate/profile/event_name.h"
#include "correlate/profile/named.h"
#include "correlate/profile/readers.h"

/* Command, process and thread, CPU, time, period and event; -F may leave out any of them. */
#define HEAD                                                                                 \
    "^ *+(?:(?:\\S.{0,15}? +)?\?(?:(-?\\d+)/)?(-?\\d+) +|\\S.{0,15}? +)?\?(?:\\[\\d+\\] +)?" \
    "(?:(\\d+\\.\\d+): +)?(?:(\\d+) +)?(?:([A-Za-z]\\S*): +)?"
/* Address, symbol, offset and file. */
#define FRAME "([0-9a-f]+) (\\S.*?)(?:\\+0x([0-9a-f]+))? \\(([/\\[].*|inlined)\\)"

typedef struct {
    HlNamed named;
    HlPartialAddress partial;
} Frame;

typedef struct {
    HlProfile *profile;
    HlEventTally *tally; /* of the sample being read; NULL between samples */
    HlSample sample;
    GArray *frames; /* Frame, the innermost first */
} Reader;

bool hl_perf_script_recognize(const HlInput *input)
{
    static HlPattern sample = {
        .source =
            "(?m)(?:^|[ \\t])[0-9a-f]+ (?:\\S.*\\+0x[0-9a-f]+|\\[unknown\\]) \\([/\\[].*\\)\\r?$|"
            "^ *\\S.{0,15} +\\d+ +(?:\\[\\d+\\] +)?\\d+\\.\\d{6,9}: +\\d+ +\\S+: |"
            "(?:^|: )[ \\t]+[0-9a-f]{4,16} \\S+ \\(/.*\\)\\r?$"};
    size_t size;
    const char *head = hl_input_head(input, &size);
    /* Sanitizers and debuggers print such frames too, far into a log. */
    const char *start = head;
    while (*start == '#' && strchr(start, '\n'))
        start = strchr(start, '\n') + 1;
    return hl_match(&sample, start, MIN(strlen(start), 2048), NULL) ||
           strstr(head, ": PERF_RECORD_MMAP");
}

static uint64_t number(HlSpan span, guint base)
{
    return span.start ? g_ascii_strtoull(span.start, NULL, base) : 0;
}

static void add_frame(Reader *reader, const HlSpan *group)
{
    Frame frame = {
        .named = {.function = hl_span_intern(group[1]), .module = hl_span_intern(group[3])},
        .partial = {number(group[0], 16), false, group[2].start != NULL, number(group[2], 16)},
    };
    if (g_str_equal(frame.named.function, "[unknown]"))
        frame.named.function = NULL;
    g_array_append_val(reader->frames, frame);
}

static HlFrameAt place_of(const Reader *reader, const Frame *frame, bool is_caller)
{
    const char *path = frame->named.module;
    if (g_str_has_prefix(path, "[kernel") || frame->partial.value >> 63)
        return (HlFrameAt){
            hl_profile_module(reader->profile, HL_MODULE_KERNEL, hl_intern("[kernel]"), NULL), 0};
    if (*path == '[') {
        const bool unknown = g_str_equal(path, "[unknown]");
        const HlModuleKind kind = unknown ? HL_MODULE_UNKNOWN : HL_MODULE_SPECIAL;
        return (HlFrameAt){hl_profile_module(reader->profile, kind, path, NULL), 0};
    }
    HlFrameAt at = hl_named_resolve(reader->profile, &frame->named, frame->partial);
    at.offset -= is_caller && at.module->kind == HL_MODULE_FILE; /* into the call instruction */
    return at;
}

static void end_sample(Reader *reader)
{
    HlFrame *inner = NULL;
    for (guint i = reader->frames->len; reader->tally && i--;) {
        const Frame *frame = &g_array_index(reader->frames, Frame, i);
        if (g_str_equal(frame->named.module, "inlined"))
            continue;
        const Frame *first = &g_array_index(reader->frames, Frame, 0);
        const HlFrameAt at = place_of(reader, frame, frame->partial.value != first->partial.value);
        inner = hl_profile_frame(reader->tally, inner, at.module, at.offset);
    }
    if (reader->tally && !inner) {
        const HlFrameAt at = hl_named_place(reader->profile, &(HlNamed){0});
        inner = hl_profile_frame(reader->tally, NULL, at.module, at.offset);
    }
    if ((reader->sample.frame = inner))
        hl_profile_sample(reader->tally, &reader->sample);
    reader->tally = NULL;
    g_array_set_size(reader->frames, 0);
}

static HlEventKind kind_of(const char *event, bool has_period)
{
    if (g_str_equal(event, "cycles"))
        return HL_EVENT_CYCLES;
    return has_period && g_str_has_suffix(event, "-clock") ? HL_EVENT_CLOCK : HL_EVENT_COUNT;
}

static void start_sample(Reader *reader, const HlSpan *group)
{
    end_sample(reader);
    const char *event = hl_event_name(hl_span_intern(group[5]) ?: "samples");
    /* A lone number may be a thread or a period; only one after a time or thread is a period. */
    const bool has_period = group[4].start && (group[2].start || group[3].start);
    const uint32_t tid = hl_span_number(group[2]);
    const double seconds = group[3].start ? g_ascii_strtod(group[3].start, NULL) : 0;
    reader->tally = hl_profile_event(reader->profile, event, kind_of(event, has_period));
    reader->sample = (HlSample){.weight = has_period ? number(group[4], 10) : 1,
                                .time = seconds < 1e10 ? (uint64_t)(seconds * 1e9) : 0,
                                .pid = hl_span_number(group[1]),
                                .tid = tid};
}

static bool read_line(Reader *reader, const char *line, size_t length)
{
    static HlPattern flat = {.source = HEAD FRAME "\\s*$"};
    static HlPattern head = {.source = HEAD "$"};
    static HlPattern frame = {.source = "^\\t\\s*" FRAME "\\s*$"};
    static HlPattern source = {.source = "^  (\\S.*):(\\d+)(?: \\(.*\\))?\\s*$"};
    static HlPattern aside = {.source = "^#|PERF_RECORD_|^  \\S+\\[[0-9a-f]+\\]|^  \\S*:[0?]"};
    HlMatch match;
    if (!line[strspn(line, " \t")]) {
        end_sample(reader);
    } else if (hl_match(&frame, line, length, &match)) {
        if (!reader->tally)
            start_sample(reader, (HlMatch){0}.group);
        reader->sample.has_stack = true;
        add_frame(reader, match.group + 1);
    } else if (hl_match(&aside, line, length, NULL)) {
        return true;
    } else if (hl_match(&flat, line, length, &match)) {
        start_sample(reader, match.group);
        add_frame(reader, match.group + 6);
    } else if (reader->frames->len && hl_match(&source, line, length, &match)) {
        HlNamed *named = &g_array_index(reader->frames, Frame, reader->frames->len - 1).named;
        named->file = hl_span_intern(match.group[1]);
        named->line = hl_span_number(match.group[2]);
    } else {
        g_autofree char *padded = g_strconcat(line, " ", NULL); /* editors trim perf's blank */
        if (!hl_match_string(&head, padded, &match))
            return false;
        start_sample(reader, match.group);
    }
    return true;
}

bool hl_perf_script_read(HlInput *input, HlProfile *profile, HlProblems *problems, GError **error)
{
    g_autoptr(HlLineReader) lines = hl_line_reader_new(input);
    g_autoptr(GArray) frames = g_array_new(false, false, sizeof(Frame));
    Reader reader = {.profile = profile, .frames = frames};
    size_t length, skipped = 0, first = 0;
    for (const char *line; (line = hl_line_reader_next(lines, &length));) {
        if (!hl_line_reader_ended(lines) && !g_str_has_suffix(line, ")"))
            break; /* a whole frame ends so */
        if (!read_line(&reader, line, length) && !skipped++)
            first = hl_line_reader_number(lines);
        if (frames->len > HL_MAX_STACK)
            return hl_fail(error, HL_ERROR_LIMIT, "line %zu is past the limit of %d stack frames",
                           hl_line_reader_number(lines), HL_MAX_STACK);
    }
    if (frames->len || hl_line_reader_ended(lines))
        end_sample(&reader);
    if (skipped)
        hl_problem(problems, HL_PROBLEM_UNREADABLE_INPUT,
                   "%s: skipped %zu line%s with no address, symbol and file, from line %zu; run "
                   "'perf script' with its default fields",
                   hl_input_name(input), skipped, skipped == 1 ? "" : "s", first);
    return hl_text_profile_finish(lines, hl_input_name(input), problems, error);
}
