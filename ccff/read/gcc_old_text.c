/* GCC 4 to 8, where every message is a "note:" and only its words tell success from failure. Later
 * releases indent the notes that share those words. */

#include "ccff/read/gcc.h"
#include "ccff/read/reader.h"

#define HEADING "Vectorizing loop"

enum {
    MAX_REASONS = 8
};

/* What has been said of the latest loop. Held, since a retry at another width may yet succeed. */
typedef struct {
    HlPlace place;
    const char *success;   /* the first of its wordings, a heading aside */
    unsigned success_said; /* a bit for each wording */
    const char *versioned;
    const char *reasons[MAX_REASONS];
    unsigned count;
    unsigned certain; /* so many reasons are the loop's; the rest may be about straight-line code */
} Loop;

typedef struct {
    const HlLog *log;
    HlPlace analyzed; /* from "Analyzing loop at" */
    Loop loop;
} Reader;

typedef enum {
    SUCCESS,
    VERSIONED,
    BOUNDARY,
    STRAIGHT_LINE,
    LOOP_REASON,
    SHARED_REASON, /* also said of straight-line code */
    SUMMARY,
    OTHER_SUCCESS,
} Part;

/* The first match wins. */
static const struct Wording {
    HlPattern words;
    Part part;
} wordings[] = {
    {{.source = "^loop vectorized\\.?$"}, SUCCESS},
    {{.source = "^(?:OUTER )?LOOP VECTORIZED"}, SUCCESS},
    {{.source = "^" HEADING "$"}, SUCCESS},
    {{.source = "^(?:loop versioned for vectorization because of possible aliasing"
                "|created \\d+ versioning for alias checks)"},
     VERSIONED},
    {{.source = "^(?:vectorized \\d+ loops in function|={5} analyze_loop_nest|=== ?vect_slp_anal"
                "yze_bb)"},
     BOUNDARY},
    {{.source = "^not vectorized: (?:.* in basic.block|vectorization is not profitable)"},
     STRAIGHT_LINE},
    {{.source = "^not vectorized: (?:.*\\b(?:loops?|outerloop|iterations?|profitable)\\b"
                "|latch block|too many incoming|multiple exits|unsupported use in stmt)"},
     LOOP_REASON},
    {{.source = "^not vectorized[:,] "}, SHARED_REASON},
    {{.source = "^(?:bad (?:loop form|data (?:references|dependence|access|alignment)|operation or)"
                "|unexpected pattern|can't determine vectorization factor)"},
     SUMMARY},
    {{.source = "^(?:loop with \\d+ iterations completely unrolled|loop unrolled \\d+ times"
                "|loop peeled for vectorization|basic block vectorized|Loop \\d+ distributed: )"},
     OTHER_SUCCESS},
};

static HlRemark remark_at(HlPlace place, HlKind kind, HlRole role, const char *message)
{
    const HlGccWording *wording = hl_gcc_wording(kind, message, NULL);
    return (HlRemark){.place = place,
                      .loop = role == HL_ROLE_NOTE ? (HlPlace){0} : place,
                      .message = message,
                      .compiler = HL_COMPILER_GCC,
                      .kind = kind,
                      .topic = role == HL_ROLE_NOTE ? wording->topic : HL_TOPIC_VECTORIZE,
                      .role = role,
                      .suggests = wording->suggests};
}

static void add_success(const Loop *loop, HlRemarks *remarks)
{
    HlRemark verdict = remark_at(loop->place, HL_KIND_PASSED, HL_ROLE_VECTORIZED, loop->success);
    verdict.flags = loop->versioned ? HL_REMARK_VERSIONED : 0;
    hl_remarks_add(remarks, &verdict);
    if (!loop->versioned)
        return;
    HlRemark reason = remark_at(loop->place, HL_KIND_PASSED, HL_ROLE_REASON, loop->versioned);
    reason.flags = HL_REMARK_VERSIONED;
    reason.suggests = HL_CAUSES(NONE) | HL_CAUSES(OVERLAP_AT_RUN_TIME);
    hl_remarks_add(remarks, &reason);
}

static void close_loop(Reader *reader)
{
    Loop *loop = &reader->loop;
    if (loop->success)
        add_success(loop, reader->log->remarks);
    /* Releases that give no column may give no summary either. */
    const unsigned count = loop->place.column || loop->success ? loop->certain : loop->count;
    for (unsigned i = 0; i < count; i++) {
        const HlRole role = loop->success ? HL_ROLE_NOTE
                            : i           ? HL_ROLE_REASON
                                          : HL_ROLE_NOT_VECTORIZED;
        HlRemark remark = remark_at(loop->place, HL_KIND_MISSED, role, loop->reasons[i]);
        remark.suggests = loop->success ? 0 : remark.suggests;
        remark.flags = role == HL_ROLE_NOT_VECTORIZED ? HL_REMARK_FIRST_ATTEMPT : 0;
        hl_remarks_add(reader->log->remarks, &remark);
    }
    *loop = (Loop){0};
}

static bool is_same_loop(const Loop *loop, HlPlace place)
{
    return loop->place.file == place.file && loop->place.dir == place.dir &&
           loop->place.line == place.line &&
           (loop->place.column == place.column || !loop->place.column || !place.column);
}

static void take_failure(Loop *loop, Part part, HlSpan words)
{
    if (loop->count < MAX_REASONS && (part != SUMMARY || !loop->count))
        loop->reasons[loop->count++] = hl_span_intern(words);
    if (part != SHARED_REASON)
        loop->certain = loop->count;
}

static void take(Reader *reader, HlPlace place, unsigned row, HlSpan words)
{
    Loop *loop = &reader->loop;
    const Part part = wordings[row].part;
    if (part == OTHER_SUCCESS) {
        HlRemark note = remark_at(place, HL_KIND_PASSED, HL_ROLE_NOTE, hl_span_intern(words));
        hl_remarks_add(reader->log->remarks, &note);
        return;
    }
    if (part == STRAIGHT_LINE && is_same_loop(loop, place))
        loop->count = loop->certain;
    /* A success in the same words again, or a failure after it, is about another copy. */
    const bool failure = part == LOOP_REASON || part == SUMMARY;
    if (part == BOUNDARY || part == STRAIGHT_LINE || !is_same_loop(loop, place) ||
        loop->success_said & 1U << row || (failure && loop->success))
        close_loop(reader);
    if (!loop->place.column)
        loop->place = place;
    if (part == SUCCESS) {
        if (!loop->success || g_str_equal(loop->success, HEADING))
            loop->success = hl_span_intern(words);
        loop->success_said |= 1U << row;
    } else if (part == VERSIONED) {
        loop->versioned = hl_span_intern(words);
    } else if (failure || part == SHARED_REASON) {
        take_failure(loop, part, words);
    }
}

static int find_row(HlSpan words)
{
    static HlPatternTable table = HL_PATTERN_TABLE(wordings);
    const struct Wording *row = hl_match_row(&table, words.start, words.length, NULL);
    return row ? (int)(row - wordings) : -1;
}

static bool read_note(Reader *reader, const char *text, size_t length)
{
    static HlPattern grammar = {
        .source = "^\\s*+(?!\\d* *\\| )(?>(.+?):(\\d+)(?::(\\d+))?: )note: (\\S.*\\S)"};
    HlMatch match;
    const int row = hl_match(&grammar, text, length, &match) ? find_row(match.group[4]) : -1;
    if (row < 0)
        return false;
    take(reader, hl_log_place(reader->log, match.group + 1), (unsigned)row, match.group[4]);
    return true;
}

static bool read_heading(Reader *reader, const char *text, size_t length)
{
    static HlPattern grammar = {.source = "^((?:Analyz|Vectoriz)ing loop) at (.+):(\\d+)\\s*$"};
    HlMatch match;
    if (!hl_match(&grammar, text, length, &match))
        return false;
    const HlSpan *part = match.group;
    reader->analyzed = hl_log_place(reader->log, part + 2);
    const int row = find_row(part[1]); /* of the two headings, only HEADING has one */
    if (row < 0)
        close_loop(reader);
    else
        take(reader, reader->analyzed, (unsigned)row, part[1]);
    return true;
}

/* GCC 4.7 leaves out the file that the heading named. */
static bool read_bare(Reader *reader, const char *text, size_t length)
{
    static HlPattern grammar = {.source = "^(\\d+): (.*\\S)"};
    HlMatch match;
    if (!reader->analyzed.file || !hl_match(&grammar, text, length, &match) ||
        hl_span_number(match.group[1]) != reader->analyzed.line)
        return false;
    const int row = find_row(match.group[2]);
    if (row >= 0)
        take(reader, reader->analyzed, (unsigned)row, match.group[2]);
    return row >= 0;
}

static bool read_line(void *state, const char *text, size_t length)
{
    if ((*text == 'A' || *text == 'V') && read_heading(state, text, length))
        return true;
    if (g_ascii_isdigit(*text) && read_bare(state, text, length))
        return true;
    const char *note = strstr(text, "note: ");
    if (!note)
        return false;
    /* The words are the cheaper test. */
    const char *words = note + strlen("note: ");
    return find_row(hl_span_chomp((HlSpan){words, (size_t)(text + length - words)})) >= 0 &&
           read_note(state, text, length);
}

static void *begin(const HlLog *log)
{
    Reader *reader = g_new0(Reader, 1);
    reader->log = log;
    return reader;
}

static void end(void *state)
{
    close_loop(state);
    g_free(state);
}

const HlDialect hl_gcc_old_dialect = {begin, read_line, end, HL_KEYWORDS("te: ", "p at ", "\n9"),
                                      NULL};
