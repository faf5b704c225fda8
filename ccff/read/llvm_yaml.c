/* LLVM's YAML optimization records. Documents are parsed one by one, and most need no parsing at
 * all, as they repeat an earlier one. */
#include "ccff/base/collections.h"
#include "ccff/base/limits.h"
#include "ccff/base/pattern.h"
#include "ccff/read/llvm.h"
#include "ccff/read/reader.h"

typedef struct {
    HlLlvmSequence *sequence;
    HlMemo *parsed; /* HlLlvmRemark, by a piece's text */
    size_t damaged, first_damaged_line;
    const char *name; /* of the input */
    HlProblems *problems;
} Reader;

static bool recognize(const char *head, size_t size)
{
    static HlPattern start = {.source = "(*ANYCRLF)(?m)^(?:\\e\\[[\\d;]*[mK])*" HL_LLVM_START
                                        "(?:Passed|Missed|Failure|Analysis|\\w+\\s+Pass:)"};
    return hl_match(&start, head, size, NULL);
}

/* `limit` is NULL for a piece that is damaged. */
static void skip(Reader *reader, const HlLlvmPiece *piece, const char *limit)
{
    if (limit)
        hl_problem(reader->problems, HL_PROBLEM_UNREADABLE_INPUT,
                   "%s: skipped the remark at line %zu, which is past the limit of %s",
                   reader->name, piece->start_line, limit);
    else if (!reader->damaged++)
        reader->first_damaged_line = piece->start_line;
    hl_llvm_sequence_break(reader->sequence);
}

static void read_document(Reader *reader, const HlLlvmPiece *piece)
{
    HlLlvmRemark *known = hl_memo_at(reader->parsed, piece->text, piece->length);
    bool too_deep = false;
    if ((!known->remark.message || known->remark.kind != piece->kind) &&
        !hl_llvm_document_parse(piece->text, piece->length, piece->kind, known, &too_deep)) {
        skip(reader, piece, too_deep ? G_STRINGIFY(HL_MAX_NESTING) " levels of nesting" : NULL);
        return;
    }
    HlLlvmRemark next = *known;
    if (piece->has_position) {
        next.remark.place.line = piece->line;
        next.remark.place.column = piece->column;
    }
    hl_llvm_sequence_add(reader->sequence, &next, false);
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
    g_autoptr(HlMemo) parsed = hl_memo_new(sizeof(HlLlvmRemark));
    Reader reader = {.sequence = hl_llvm_sequence_new(remarks),
                     .parsed = parsed,
                     .name = hl_input_name(input),
                     .problems = problems};
    HlLlvmSplitter *splitter = hl_llvm_splitter_new(lines);
    for (const HlLlvmPiece *piece; (piece = hl_llvm_splitter_next(splitter));) {
        if (piece->state == HL_PIECE_WHOLE)
            read_document(&reader, piece);
        else if (piece->state == HL_PIECE_TOO_LARGE)
            skip(&reader, piece, hl_intern_printf("%zu MiB", HL_MAX_LINE >> 20));
        else
            skip(&reader, piece, NULL);
    }
    hl_llvm_splitter_free(splitter);
    hl_llvm_sequence_end(reader.sequence);
    report_damage(&reader);
    return hl_line_reader_finish(lines, error);
}

const HlRecordFormat hl_llvm_yaml_format = {recognize, read_record};
