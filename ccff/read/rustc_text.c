/* What rustc prints for -C remark: LLVM's words in a frame of its own. */

#include "ccff/base/pattern.h"
#include "ccff/read/llvm.h"
#include "ccff/read/reader.h"

enum {
    FILE_NAME = 1,
    LINE,
    COLUMN,
    PASS,
    KIND,
    TEXT
};

typedef struct {
    const HlLog *log;
    HlLlvmSequence *sequence;
} Reader;

static bool read_line(void *state, const char *text, size_t length)
{
    static HlPattern grammar = {
        .source =
            "^ *+note: (.+?):(\\d+):(\\d+):? ([\\w-]*) \\((success|missed|analysis)\\): (.*)"};
    Reader *reader = state;
    HlMatch match;
    if (text[*text == ' ' ? strspn(text, " ") : 0] != 'n' ||
        !hl_match(&grammar, text, length, &match))
        return false;
    const HlSpan *part = match.group;
    if (hl_llvm_is_bookkeeping(part[PASS].start, part[PASS].length))
        return true;
    const HlKind kind = *part[KIND].start == 's'   ? HL_KIND_PASSED
                        : *part[KIND].start == 'm' ? HL_KIND_MISSED
                                                   : HL_KIND_ANALYSIS;
    HlLlvmRemark next = {.remark.kind = kind};
    if (*part[FILE_NAME].start != '<') /* "<unknown file>" */
        next.remark.place = hl_log_place(reader->log, part + FILE_NAME);
    hl_llvm_interpret(hl_span_intern(part[PASS]), part[TEXT].start, &next);
    next.remark.compiler = HL_COMPILER_RUSTC;
    hl_llvm_sequence_add(reader->sequence, &next, true);
    return true;
}

static void *begin(const HlLog *log)
{
    Reader *reader = g_new(Reader, 1);
    *reader = (Reader){log, hl_llvm_sequence_new(log->remarks)};
    return reader;
}

static void end(void *state)
{
    Reader *reader = state;
    hl_llvm_sequence_end(reader->sequence);
    g_free(reader);
}

const HlDialect hl_rustc_dialect = {begin, read_line, end, HL_KEYWORDS("te: "), NULL};
