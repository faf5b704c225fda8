/* What a feedback format implements: a record format or a log dialect, each one file and one row
 * in the table of feedback.c or log.c. */
#pragma once

#include "ccff/base/pattern.h"
#include "ccff/read/feedback.h"

typedef struct {
    bool (*recognize)(const char *head, size_t size);
    bool (*read)(HlInput *input, HlRemarks *remarks, HlProblems *problems, GError **error);
} HlRecordFormat;

/* What is known about the log around the current line. */
typedef struct {
    const char *name; /* of the input */
    const char *dir;  /* where the compiler ran; NULL if the log does not say */
    HlRemarks *remarks;
    HlProblems *problems;
} HlLog;

/* From three groups of a match: a file, a line and a column. Zero without the file. */
static inline HlPlace hl_log_place(const HlLog *log, const HlSpan *group)
{
    return group[0].start ? (HlPlace){log->dir, hl_span_intern(group[0]), hl_span_number(group[1]),
                                      hl_span_number(group[2])}
                          : (HlPlace){0};
}

/* One compiler's text. A log may hold several dialects among other lines, so each is offered every
 * line: NUL-terminated, without its line ending, colour codes, or what CI and MSBuild put around
 * it. */
typedef struct {
    void *(*begin)(const HlLog *log);
    /* Returns whether the line is this compiler's feedback, kept or not. */
    bool (*line)(void *state, const char *text, size_t length);
    /* Adds what is pending, and frees the state. */
    void (*end)(void *state);

    /* For speed, and optional: a line that holds none of these words (see log_prefilter.h) is
     * passed over, unless `is_open` says that the lines so far may go on. */
    const char *const *keywords;
    bool (*is_open)(const void *state);
} HlDialect;

#define HL_KEYWORDS(...) ((const char *const[]){__VA_ARGS__, NULL})

extern const HlDialect hl_gcc_old_dialect, hl_rustc_dialect;
extern const HlRecordFormat hl_gcc_json_format, hl_llvm_yaml_format;
extern const HlDialect hl_gcc_dialect, hl_clang_dialect;
extern const HlDialect hl_minfo_dialect, hl_cray_dialect;
extern const HlDialect hl_intel_dialect, hl_msvc_dialect;
