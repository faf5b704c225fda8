/* The writers for code review and editors. Each shows the view's changes if it has them, else the
 * missed loops of the analysis, which should cover HL_ALL_LOOPS. */
#pragma once

#include "report/common/view.h"

/* Each format's name and writer. Declarations, commands and --help all come from this list. */
#define HL_REVIEW_WRITERS(ROW)         \
    ROW("sarif", hl_write_sarif)       \
    ROW("github", hl_write_github)     \
    ROW("gitlab", hl_write_gitlab)     \
    ROW("rdjson", hl_write_rdjson)     \
    ROW("markdown", hl_write_markdown) \
    ROW("gnu", hl_write_gnu)

#define HL_REVIEW_DECLARATION(name, writer) HlWriter writer;
HL_REVIEW_WRITERS(HL_REVIEW_DECLARATION)

/* Their rows in a command's table of HlFormat, and the row that ends it. */
/* clang-format off */
#define HL_REVIEW_ROW(name, writer) {name, writer, HL_ALL_LOOPS},
#define HL_REVIEW_FORMATS HL_REVIEW_WRITERS(HL_REVIEW_ROW) {0}
/* clang-format on */

/* ", sarif, github..." */
#define HL_REVIEW_NAME(name, writer) ", " name
#define HL_REVIEW_NAMES HL_REVIEW_WRITERS(HL_REVIEW_NAME)
