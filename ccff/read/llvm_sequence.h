/* Ties LLVM's remarks together, in the order that it made them: a loop's reasons come first, at
 * their statements, and its verdict last. */
#pragma once

#include "ccff/read/llvm_catalogue.h"

typedef struct HlLlvmSequence HlLlvmSequence;

HlLlvmSequence *hl_llvm_sequence_new(HlRemarks *remarks);

/* `shared`: the remark is from a log that several compilers may have written to at once. */
void hl_llvm_sequence_add(HlLlvmSequence *sequence, const HlLlvmRemark *next, bool shared);

/* Adds the waiting reasons without a loop. For where a verdict may have been lost. */
void hl_llvm_sequence_break(HlLlvmSequence *sequence);

/* The same, and frees the sequence. */
void hl_llvm_sequence_end(HlLlvmSequence *sequence);
