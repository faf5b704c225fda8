/* MSVC's /Qvec-report and /Qpar-report. The text may be translated, so the id decides. */

#include "ccff/base/pattern.h"
#include "ccff/read/reader.h"
#include "ccff/read/vendors.h"

typedef struct {
    const HlLog *log;
    const char *function;
} Reader;

typedef struct {
    uint32_t id;
    HlKind kind;
    HlTopic topic;
    HlRole role;
    bool has_reason;
    HlPattern words; /* where the id is left out */
} Message;

static Message messages[] = {
    {5001,
     HL_KIND_PASSED,
     HL_TOPIC_VECTORIZE,
     HL_ROLE_VECTORIZED,
     false,
     {.source = "(?i)^(?:omp simd )?loop vectorized$"}},
    {5002,
     HL_KIND_MISSED,
     HL_TOPIC_VECTORIZE,
     HL_ROLE_NOT_VECTORIZED,
     true,
     {.source = "(?i)^(?:omp simd )?loop not vectorized due to reason"}},
    {5003,
     HL_KIND_PASSED,
     HL_TOPIC_VECTORIZE,
     HL_ROLE_NOTE,
     false,
     {.source = "(?i)^block vectorized$"}},
    {5011,
     HL_KIND_PASSED,
     HL_TOPIC_PARALLELIZE,
     HL_ROLE_NOTE,
     false,
     {.source = "(?i)^loop parallelized$"}},
    {5012,
     HL_KIND_MISSED,
     HL_TOPIC_PARALLELIZE,
     HL_ROLE_NOTE,
     true,
     {.source = "(?i)^loop not parallelized due to reason"}},
    {5021,
     HL_KIND_MISSED,
     HL_TOPIC_OTHER,
     HL_ROLE_NOTE,
     false,
     {.source = "(?i)^unable to associate loop with pragma"}},
};

static const Message *identify(HlSpan id, HlSpan words)
{
    for (size_t i = 0; i < G_N_ELEMENTS(messages); i++)
        if (id.start ? hl_span_number(id) == messages[i].id
                     : hl_match(&messages[i].words, words.start, words.length, NULL))
            return &messages[i];
    return NULL;
}

static const HlMsvcReason *reason_in(HlSpan words)
{
    static HlPattern last_number = {.source = "(?<!\\d)(\\d++)\\D*+$"};
    HlMatch match;
    return hl_match(&last_number, words.start, words.length, &match)
               ? hl_msvc_reason(hl_span_number(match.group[1]))
               : NULL;
}

static void add(const Reader *reader, const Message *message, HlPlace place, HlSpan id,
                HlSpan words)
{
    const HlMsvcReason *reason = message->has_reason ? reason_in(words) : NULL;
    g_autoptr(GString) text = g_string_new(NULL);
    if (id.start)
        g_string_printf(text, "C%u: ", message->id);
    g_string_append_len(text, words.start, (gssize)words.length);
    if (reason)
        g_string_append_printf(text, " (%s)", reason->meaning);
    HlRemark remark = {.place = place,
                       .function = reader->function,
                       .message = hl_intern(text->str),
                       .compiler = HL_COMPILER_MSVC,
                       .kind = message->kind,
                       .topic = message->topic,
                       .role = message->role};
    if (message->role != HL_ROLE_NOTE) {
        remark.loop = place;
        remark.suggests = reason ? reason->suggests : 0;
    }
    if (message->role == HL_ROLE_NOT_VECTORIZED && strstr(text->str, "mp simd"))
        remark.flags = HL_REMARK_FORCED;
    hl_remarks_add(reader->log->remarks, &remark);
}

static bool read_remark(const Reader *reader, const char *text, size_t length)
{
    static HlPattern grammar = {
        .source = "^\\s*+(?>(.+?)\\((\\d+)(?:,(\\d+))?\\) ?: )(?:[^:]*? C(\\d{4}) ?: *)?(.*\\S)"};
    HlMatch match;
    if (!hl_match(&grammar, text, length, &match))
        return false;
    const HlSpan *part = match.group;
    const Message *message = identify(part[4], part[5]);
    if (!message)
        return false;
    add(reader, message, hl_log_place(reader->log, part + 1), part[4], part[5]);
    return true;
}

static bool read_line(void *state, const char *text, size_t length)
{
    static HlPattern heading = {.source = "^\\s*+--- Analyzing function: *(.*\\S)"};
    /* Translated, it is known only by its shape. */
    static HlPattern translated = {
        .source = "^\\s*+--- [^:]+?(?::|\xef\xbc\x9a) *(.*\\b__(?:\\w+call|cdecl) .*\\S)"};
    /* The compiler echoes each source's name. A failed `omp simd` has no heading of its own. */
    static HlPattern next_source = {
        .source = "(?i)^\\s*+(?:\\[\\d+/\\d+\\] |[^:\\\\/]+\\.c(?:c|pp|xx)?\\s*$)"};
    Reader *reader = state;
    HlMatch match;
    if (strstr(text, "--- ") &&
        (hl_match(&heading, text, length, &match) || hl_match(&translated, text, length, &match))) {
        reader->function = hl_signature_name(hl_span_intern(match.group[1]));
        return true;
    }
    if (reader->function && hl_match(&next_source, text, length, NULL))
        reader->function = NULL;
    return (strstr(text, ") : ") || strstr(text, "): ")) && read_remark(reader, text, length);
}

static void *begin(const HlLog *log)
{
    Reader *reader = g_new0(Reader, 1);
    reader->log = log;
    return reader;
}

static bool is_open(const void *data)
{
    const Reader *reader = data;
    return reader->function;
}

const HlDialect hl_msvc_dialect = {begin, read_line, g_free, HL_KEYWORDS("--- ", ") :", "): "),
                                   is_open};
