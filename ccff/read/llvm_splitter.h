/* Splits LLVM's YAML into documents without parsing it, so that a torn one costs no other. */
#pragma once

#include "ccff/base/lines.h"
#include "ccff/read/remark.h"

#define HL_LLVM_START "--- !"

typedef enum {
    HL_PIECE_WHOLE,
    HL_PIECE_TORN,
    HL_PIECE_TOO_LARGE,
} HlPieceState;

typedef struct {
    HlPieceState state;
    HlKind kind;
    size_t start_line;
    /* The remark's line and column are taken out of the text, as most documents differ from an
     * earlier one in nothing else. */
    bool has_position;
    uint32_t line, column;
    uint32_t length;
    char text[]; /* the mapping after the tag, if it is whole */
} HlLlvmPiece;

typedef struct HlLlvmSplitter HlLlvmSplitter;

/* It works ahead on another core, so nothing else may use `lines` until it is freed. */
HlLlvmSplitter *hl_llvm_splitter_new(HlLineReader *lines);
void hl_llvm_splitter_free(HlLlvmSplitter *splitter);

/* Valid until the next call; NULL at the end. Documents of no use are left out. */
const HlLlvmPiece *hl_llvm_splitter_next(HlLlvmSplitter *splitter);
