#include "ccff/read/llvm.h"

#include "ccff/base/limits.h"
#include "ccff/base/parallel.h"
#include "ccff/base/pattern.h"

enum {
    ARGUMENT_INDENT = 4,
    BLOCK = 64 << 10,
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

struct HlLlvmSplitter {
    HlLineReader *lines;
    Position position;
    size_t start_line;
    HlKind kind;
    GString *document;
    bool in_argument_location;
    GByteArray *filling;

    /* The caller's side. */
    HlAhead *ahead;
    const GByteArray *block;
    size_t at;
};

static size_t size_of(const HlLlvmPiece *piece)
{
    return sizeof *piece + (piece->length / _Alignof(HlLlvmPiece) + 1) * _Alignof(HlLlvmPiece);
}

/* Removes the line and column from a document, if they are laid out as LLVM does. */
static bool take_position(GString *document, HlLlvmPiece *piece)
{
    static HlPattern position = {
        .source = "\nDebugLoc: +\\{ File: .*?(,\\s+Line: (\\d+),\\s+Column: (\\d+)) \\}\n"};
    HlMatch match;
    if (!hl_match(&position, document->str, document->len, &match))
        return false;
    piece->line = hl_span_number(match.group[2]);
    piece->column = hl_span_number(match.group[3]);
    g_string_erase(document, match.group[1].start - document->str, (gssize)match.group[1].length);
    return true;
}

static void add_piece(HlLlvmSplitter *splitter, HlPieceState state)
{
    HlLlvmPiece piece = {
        .state = state, .kind = splitter->kind, .start_line = splitter->start_line};
    if (state == HL_PIECE_WHOLE) {
        piece.has_position = take_position(splitter->document, &piece);
        piece.length = (uint32_t)splitter->document->len;
    }
    const guint used = splitter->filling->len;
    g_byte_array_set_size(splitter->filling, used + (guint)size_of(&piece));
    HlLlvmPiece *copy = memcpy(splitter->filling->data + used, &piece, sizeof piece);
    *(char *)mempcpy(copy->text, splitter->document->str, piece.length) = '\0';
    splitter->position = state == HL_PIECE_WHOLE ? BETWEEN : DAMAGED;
}

/* A document that is still open lacks its "...", so it may lack more. */
static void abandon_document(HlLlvmSplitter *splitter)
{
    if (splitter->position == KEEPING || splitter->position == SKIPPING)
        add_piece(splitter, HL_PIECE_TORN);
}

static void start_document(HlLlvmSplitter *splitter, const char *tag)
{
    abandon_document(splitter);
    splitter->start_line = hl_line_reader_number(splitter->lines);
    splitter->in_argument_location = false;
    g_string_truncate(splitter->document, 0);
    splitter->position = SKIPPING;
    for (size_t i = 0; i < G_N_ELEMENTS(tags); i++)
        if (g_str_has_prefix(tag, tags[i].prefix)) {
            splitter->position = KEEPING;
            splitter->kind = tags[i].kind;
        }
}

/* The tag, if the line ends in a document's start; after a tear, that is not at its beginning. */
static const char *find_tag(const char *text)
{
    static HlPattern start = {.source = HL_LLVM_START "(\\w+)\\s*$"};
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

static void keep_line(HlLlvmSplitter *splitter, const char *text, size_t length)
{
    /* Arguments' own positions are not used, and would make every document differ. */
    const size_t indent = strspn(text, " ");
    if (indent <= ARGUMENT_INDENT)
        splitter->in_argument_location =
            indent == ARGUMENT_INDENT && g_str_has_prefix(text + indent, "DebugLoc:");
    if (splitter->in_argument_location)
        return;
    if (!indent && names_bookkeeping(text)) {
        splitter->position = SKIPPING;
    } else if (splitter->document->len + length > HL_MAX_LINE) {
        add_piece(splitter, HL_PIECE_TOO_LARGE);
    } else {
        g_string_append_len(splitter->document, text, (gssize)length);
        g_string_append_c(splitter->document, '\n');
    }
}

static bool is_blank(const char *text)
{
    text += strspn(text, " \t");
    return !*text || *text == '#';
}

static void read_line(HlLlvmSplitter *splitter, const char *text, size_t length)
{
    const char *tag = find_tag(text);
    if (tag) {
        start_document(splitter, tag);
    } else if (*text == '.' && g_str_has_prefix(text, "...") && is_blank(text + strlen("..."))) {
        if (splitter->position == KEEPING)
            add_piece(splitter, HL_PIECE_WHOLE);
        splitter->position = BETWEEN;
    } else if (splitter->position == KEEPING) {
        keep_line(splitter, text, length);
    } else if (splitter->position == BETWEEN && !is_blank(text)) {
        splitter->start_line = hl_line_reader_number(splitter->lines);
        add_piece(splitter, HL_PIECE_TORN);
    }
}

static bool fill(void *data, GByteArray *block)
{
    HlLlvmSplitter *splitter = data;
    splitter->filling = block;
    size_t length;
    while (block->len < BLOCK) {
        const char *text = hl_line_reader_next(splitter->lines, &length);
        if (!text) {
            abandon_document(splitter);
            return false;
        }
        read_line(splitter, text, length);
    }
    return true;
}

HlLlvmSplitter *hl_llvm_splitter_new(HlLineReader *lines)
{
    HlLlvmSplitter *splitter = g_new0(HlLlvmSplitter, 1);
    splitter->lines = lines;
    splitter->document = g_string_new(NULL);
    splitter->ahead = hl_ahead_new(fill, splitter);
    return splitter;
}

void hl_llvm_splitter_free(HlLlvmSplitter *splitter)
{
    hl_ahead_free(splitter->ahead);
    g_string_free(splitter->document, true);
    g_free(splitter);
}

const HlLlvmPiece *hl_llvm_splitter_next(HlLlvmSplitter *splitter)
{
    while (!splitter->block || splitter->at == splitter->block->len) {
        if (!(splitter->block = hl_ahead_next(splitter->ahead)))
            return NULL;
        splitter->at = 0;
    }
    const HlLlvmPiece *piece = (const void *)(splitter->block->data + splitter->at);
    splitter->at += size_of(piece);
    return piece;
}
