#include "ccff/read/llvm_splitter.h"

#include <string.h>

#include "ccff/base/limits.h"
#include "ccff/base/parallel.h"
#include "ccff/base/pattern.h"
#include "ccff/read/llvm_catalogue.h"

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

struct HlLlvmCutter {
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

static void add_piece(HlLlvmCutter *cutter, HlPieceState state)
{
    HlLlvmPiece piece = {.state = state, .kind = cutter->kind, .start_line = cutter->start_line};
    if (state == HL_PIECE_WHOLE) {
        piece.has_position = take_position(cutter->document, &piece);
        piece.length = (uint32_t)cutter->document->len;
    }
    const guint used = cutter->filling->len;
    g_byte_array_set_size(cutter->filling, used + (guint)size_of(&piece));
    HlLlvmPiece *copy = memcpy(cutter->filling->data + used, &piece, sizeof piece);
    *(char *)mempcpy(copy->text, cutter->document->str, piece.length) = '\0';
    cutter->position = state == HL_PIECE_WHOLE ? BETWEEN : DAMAGED;
}

/* A document that is still open lacks its "...", so it may lack more. */
static void abandon_document(HlLlvmCutter *cutter)
{
    if (cutter->position == KEEPING || cutter->position == SKIPPING)
        add_piece(cutter, HL_PIECE_TORN);
}

static void start_document(HlLlvmCutter *cutter, const char *tag)
{
    abandon_document(cutter);
    cutter->start_line = hl_line_reader_number(cutter->lines);
    cutter->in_argument_location = false;
    g_string_truncate(cutter->document, 0);
    cutter->position = SKIPPING;
    for (size_t i = 0; i < G_N_ELEMENTS(tags); i++)
        if (g_str_has_prefix(tag, tags[i].prefix)) {
            cutter->position = KEEPING;
            cutter->kind = tags[i].kind;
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

static void keep_line(HlLlvmCutter *cutter, const char *text, size_t length)
{
    /* Arguments' own positions are not used, and would make every document differ. */
    const size_t indent = strspn(text, " ");
    if (indent <= ARGUMENT_INDENT)
        cutter->in_argument_location =
            indent == ARGUMENT_INDENT && g_str_has_prefix(text + indent, "DebugLoc:");
    if (cutter->in_argument_location)
        return;
    if (!indent && names_bookkeeping(text)) {
        cutter->position = SKIPPING;
    } else if (cutter->document->len + length > HL_MAX_LINE) {
        add_piece(cutter, HL_PIECE_TOO_LARGE);
    } else {
        g_string_append_len(cutter->document, text, (gssize)length);
        g_string_append_c(cutter->document, '\n');
    }
}

static bool is_blank(const char *text)
{
    text += strspn(text, " \t");
    return !*text || *text == '#';
}

static void read_line(HlLlvmCutter *cutter, const char *text, size_t length)
{
    const char *tag = find_tag(text);
    if (tag) {
        start_document(cutter, tag);
    } else if (*text == '.' && g_str_has_prefix(text, "...") && is_blank(text + strlen("..."))) {
        if (cutter->position == KEEPING)
            add_piece(cutter, HL_PIECE_WHOLE);
        cutter->position = BETWEEN;
    } else if (cutter->position == KEEPING) {
        keep_line(cutter, text, length);
    } else if (cutter->position == BETWEEN && !is_blank(text)) {
        cutter->start_line = hl_line_reader_number(cutter->lines);
        add_piece(cutter, HL_PIECE_TORN);
    }
}

static bool fill(void *data, GByteArray *block)
{
    HlLlvmCutter *cutter = data;
    cutter->filling = block;
    size_t length;
    while (block->len < BLOCK) {
        const char *text = hl_line_reader_next(cutter->lines, &length);
        if (!text) {
            abandon_document(cutter);
            return false;
        }
        read_line(cutter, text, length);
    }
    return true;
}

HlLlvmCutter *hl_llvm_cutter_new(HlLineReader *lines)
{
    HlLlvmCutter *cutter = g_new0(HlLlvmCutter, 1);
    cutter->lines = lines;
    cutter->document = g_string_new(NULL);
    cutter->ahead = hl_ahead_new(fill, cutter);
    return cutter;
}

void hl_llvm_cutter_free(HlLlvmCutter *cutter)
{
    hl_ahead_free(cutter->ahead);
    g_string_free(cutter->document, true);
    g_free(cutter);
}

const HlLlvmPiece *hl_llvm_cutter_next(HlLlvmCutter *cutter)
{
    while (!cutter->block || cutter->at == cutter->block->len) {
        if (!(cutter->block = hl_ahead_next(cutter->ahead)))
            return NULL;
        cutter->at = 0;
    }
    const HlLlvmPiece *piece = (const void *)(cutter->block->data + cutter->at);
    cutter->at += size_of(piece);
    return piece;
}
