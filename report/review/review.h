/* The writers for code review and editors. Each shows the view's changes if it has them, else the
 * missed loops of the analysis, which should cover HL_ALL_LOOPS. */
#pragma once

#include "report/view.h"

bool hl_write_sarif(const HlAnalysis *analysis, const HlView *view, GString *out, GError **error);
bool hl_write_github(const HlAnalysis *analysis, const HlView *view, GString *out, GError **error);
bool hl_write_gitlab(const HlAnalysis *analysis, const HlView *view, GString *out, GError **error);
bool hl_write_markdown(const HlAnalysis *analysis, const HlView *view, GString *out,
                       GError **error);
bool hl_write_gnu(const HlAnalysis *analysis, const HlView *view, GString *out, GError **error);

/* Their rows in a command's table of HlFormat. */
/* clang-format off */
#define HL_REVIEW_FORMATS                          \
    {"sarif", hl_write_sarif, HL_ALL_LOOPS},       \
    {"github", hl_write_github, HL_ALL_LOOPS},     \
    {"gitlab", hl_write_gitlab, HL_ALL_LOOPS},     \
    {"markdown", hl_write_markdown, HL_ALL_LOOPS}, \
    {"gnu", hl_write_gnu, HL_ALL_LOOPS}
/* clang-format on */
