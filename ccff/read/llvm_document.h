/* One document of an LLVM optimization record. */
#pragma once

#include "ccff/read/llvm_catalogue.h"

/* Parses the mapping that follows a document's tag. Fails if it is not YAML, or not a remark. */
bool hl_llvm_document_parse(const char *text, size_t length, HlKind kind, HlLlvmRemark *out,
                            bool *too_deep);
