/* What LLVM's words mean, whether they came as text or as a record. */
#pragma once

#include "ccff/read/remark.h"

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
