/* What the readers of LLVM's text and records share. */
#pragma once

#include "ccff/base/lines.h"
#include "ccff/read/remark.h"

/* What LLVM's words mean, whether they came as text or as a record. */

/* How a remark stands to its neighbours, beyond its role. */
typedef enum {
    HL_LLVM_PLAIN,
    HL_LLVM_AFTER_COST_MODEL, /* repeats the verdict just before it, if that was printed */
    HL_LLVM_AFTER_FUNCTION,   /* repeats an earlier verdict in the function, if that was printed */
} HlLlvmRepeat;

typedef struct {
    HlRemark remark;
    HlLlvmRepeat repeat;
} HlLlvmRemark;

/* Whether a pass only keeps accounts, such as instruction counts, and is not worth reading. */
bool hl_llvm_is_bookkeeping(const char *pass, size_t length);

/* For text that does not say its pass and kind. NULL if the words are not known to be LLVM's. */
const char *hl_llvm_guess_pass(const char *message, size_t length, HlKind *kind);

/* Fills all of `out` that follows from the words and from `out->remark.kind`. `pass` may be "". */
void hl_llvm_interpret(const char *pass, const char *words, HlLlvmRemark *out);

/* Clang, Flang or rustc. LLVM does not say, so this goes by the file's name, else the symbol. */
HlCompiler hl_llvm_compiler(const HlRemark *remark);

/* Ties LLVM's remarks together, in the order that it made them: a loop's reasons come first, at
 * their statements, and its verdict last. */

typedef struct HlLlvmSequence HlLlvmSequence;

HlLlvmSequence *hl_llvm_sequence_new(HlRemarks *remarks);

/* `shared`: the remark is from a log that several compilers may have written to at once. */
void hl_llvm_sequence_add(HlLlvmSequence *sequence, const HlLlvmRemark *next, bool shared);

/* Adds the waiting reasons without a loop. For where a verdict may have been lost. */
void hl_llvm_sequence_break(HlLlvmSequence *sequence);

/* The same, and frees the sequence. */
void hl_llvm_sequence_end(HlLlvmSequence *sequence);

/* Splits LLVM's YAML into documents without parsing it, so that a torn one costs no other. */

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

/* Parses the mapping that follows a document's tag. Fails if it is not YAML, or not a remark. */
bool hl_llvm_document_parse(const char *text, size_t length, HlKind kind, HlLlvmRemark *out,
                            bool *too_deep);
