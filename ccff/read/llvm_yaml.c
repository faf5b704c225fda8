/* LLVM's YAML optimization records. Documents are cut apart here and parsed one by one, so that a
 * torn one costs no other, and so that most need no parsing at all. */
#include <string.h>

#include "ccff/base/limits.h"
#include "ccff/base/lines.h"
#include "ccff/base/memo.h"
#include "ccff/base/pattern.h"
#include "ccff/read/llvm_document.h"
#include "ccff/read/llvm_sequence.h"
#include "ccff/read/reader.h"

#define START "--- !"

enum {
    ARGUMENT_INDENT = 4,
};

static const struct {
    const char *prefix;
    HlKind kind;
} tags[] = {
    {"Passed", HL_KIND_PASSED},
    {"Missed", HL_KIND_MISSED},
    {"Failure", HL_KIND_MISSED},
    {"Analysis", HL_KIND_ANALYSIS}, /* also AnalysisFPCommute and AnalysisAliasing */
};

typedef enum {
    BEFORE_FIRST,
    BETWEEN,
    KEEPING,
    SKIPPING, /* a document that is of no use */
    DAMAGED,  /* and counted already */
} Position;

typedef struct {
    HlLineReader *lines;
    HlLlvmSequence *sequence;
    Position position;
    size_t start_line;
    HlKind kind;
    GString *document;
    bool in_argument_location;

    /* Most documents differ from an earlier one only in line and column. */
    HlMemo *parsed; /* HlLlvmRemark, by the text without those */

    size_t damaged, first_damaged_line;
    const char *name; /* of the input */
    HlProblems *problems;
} Reader;

static bool recognize(const char *head, size_t size)
{
    static HlPattern start = {.source = "(*ANYCRLF)(?m)^(?:\\e\\[[\\d;]*[mK])*" START
                                        "(?:Passed|Missed|Failure|Analysis|\\w+\\s+Pass:)"};
    return hl_match(&start, head, size, NULL);
}

static void count_damage(Reader *reader)
{
    if (!reader->damaged++)
        reader->first_damaged_line = reader->start_line;
    reader->position = DAMAGED;
    hl_llvm_sequence_break(reader->sequence);
}

static void refuse(Reader *reader, const char *limit)
{
    hl_problem(reader->problems, HL_PROBLEM_UNREADABLE_INPUT,
               "%s: skipped the remark at line %zu, which is past the limit of %s", reader->name,
               reader->start_line, limit);
    reader->position = DAMAGED;
    hl_llvm_sequence_break(reader->sequence);
}

/* Removes the line and column from a document, if they are laid out as LLVM does. */
static bool take_position(GString *document, HlPlace *place)
{
    static HlPattern position = {
        .source = "\nDebugLoc: +\\{ File: .*?(,\\s+Line: (\\d+),\\s+Column: (\\d+)) \\}\n"};
    HlMatch match;
    if (!hl_match(&position, document->str, document->len, &match))
        return false;
    place->line = hl_span_number(match.group[2]);
    place->column = hl_span_number(match.group[3]);
    g_string_erase(document, match.group[1].start - document->str, (gssize)match.group[1].length);
    return true;
}

static bool parse(Reader *reader, HlLlvmRemark *out, bool *too_deep)
{
    const GString *document = reader->document;
    HlLlvmRemark *known = hl_memo_at(reader->parsed, document->str, document->len);
    if ((!known->remark.message || known->remark.kind != reader->kind) &&
        !hl_llvm_document_parse(document->str, document->len, reader->kind, known, too_deep))
        return false;
    *out = *known;
    return true;
}

static void finish_document(Reader *reader)
{
    HlPlace place = {0};
    const bool taken = take_position(reader->document, &place);
    HlLlvmRemark next;
    bool too_deep = false;
    if (!parse(reader, &next, &too_deep)) {
        if (too_deep)
            refuse(reader, G_STRINGIFY(HL_MAX_NESTING) " levels of nesting");
        else
            count_damage(reader);
        return;
    }
    if (taken) {
        next.remark.place.line = place.line;
        next.remark.place.column = place.column;
    }
    hl_llvm_sequence_add(reader->sequence, &next, false);
}

/* A document that is still open lacks its "...", so it may lack more. */
static void abandon_document(Reader *reader)
{
    if (reader->position == KEEPING || reader->position == SKIPPING)
        count_damage(reader);
}

static void start_document(Reader *reader, const char *tag)
{
    abandon_document(reader);
    reader->start_line = hl_line_reader_number(reader->lines);
    reader->in_argument_location = false;
    g_string_truncate(reader->document, 0);
    reader->position = SKIPPING;
    for (size_t i = 0; i < G_N_ELEMENTS(tags); i++)
        if (g_str_has_prefix(tag, tags[i].prefix)) {
            reader->position = KEEPING;
            reader->kind = tags[i].kind;
        }
}

/* The tag, if the line ends in a document's start; after a tear, that is not at its beginning. */
static const char *find_tag(const char *text)
{
    static HlPattern start = {.source = START "(\\w+)\\s*$"};
    HlMatch match;
    return strchr(text, '!') && hl_match_string(&start, text, &match) ? match.group[1].start : NULL;
}

static bool names_bookkeeping(const char *text)
{
    if (!g_str_has_prefix(text, "Pass:"))
        return false;
    text += strlen("Pass:");
    text += strspn(text, " '\"");
    return hl_llvm_is_bookkeeping(text, strcspn(text, " '\""));
}

static void keep_line(Reader *reader, const char *text, size_t length)
{
    /* Arguments' own positions are not used, and would make every document differ. */
    const size_t indent = strspn(text, " ");
    if (indent <= ARGUMENT_INDENT)
        reader->in_argument_location =
            indent == ARGUMENT_INDENT && g_str_has_prefix(text + indent, "DebugLoc:");
    if (reader->in_argument_location)
        return;
    if (!indent && names_bookkeeping(text)) {
        reader->position = SKIPPING;
    } else if (reader->document->len + length > HL_MAX_LINE) {
        refuse(reader, hl_intern_printf("%zu MiB", HL_MAX_LINE >> 20));
    } else {
        g_string_append_len(reader->document, text, (gssize)length);
        g_string_append_c(reader->document, '\n');
    }
}

static bool is_blank(const char *text)
{
    text += strspn(text, " \t");
    return !*text || *text == '#';
}

static void read_line(Reader *reader, const char *text, size_t length)
{
    const char *tag = find_tag(text);
    if (tag) {
        start_document(reader, tag);
    } else if (*text == '.' && g_str_has_prefix(text, "...") && is_blank(text + strlen("..."))) {
        if (reader->position == KEEPING)
            finish_document(reader);
        reader->position = BETWEEN;
    } else if (reader->position == KEEPING) {
        keep_line(reader, text, length);
    } else if (reader->position == BETWEEN && !is_blank(text)) {
        reader->start_line = hl_line_reader_number(reader->lines);
        count_damage(reader);
    }
}

static void report_damage(const Reader *reader)
{
    HlProblems *problems = reader->problems;
    const char *name = reader->name;
    if (reader->damaged == 1)
        hl_problem(problems, HL_PROBLEM_TRUNCATED_INPUT,
                   "%s: skipped the torn remark at line %zu; compile again to get it", name,
                   reader->first_damaged_line);
    else if (reader->damaged)
        hl_problem(problems, HL_PROBLEM_TRUNCATED_INPUT,
                   "%s: skipped %zu torn remarks, the first at line %zu; compile again to get them",
                   name, reader->damaged, reader->first_damaged_line);
}

static bool read_record(HlInput *input, HlRemarks *remarks, HlProblems *problems, GError **error)
{
    g_autoptr(HlLineReader) lines = hl_line_reader_new(input);
    g_autoptr(GString) document = g_string_new(NULL);
    g_autoptr(HlMemo) parsed = hl_memo_new(sizeof(HlLlvmRemark));
    Reader reader = {.lines = lines,
                     .sequence = hl_llvm_sequence_new(remarks),
                     .document = document,
                     .parsed = parsed,
                     .name = hl_input_name(input),
                     .problems = problems};
    size_t length;
    for (const char *text; (text = hl_line_reader_next(lines, &length));)
        read_line(&reader, text, length);
    const bool whole = hl_line_reader_finish(lines, error);
    if (whole)
        abandon_document(&reader);
    hl_llvm_sequence_end(reader.sequence);
    report_damage(&reader);
    return whole;
}

const HlRecordFormat hl_llvm_yaml_format = {recognize, read_record};
