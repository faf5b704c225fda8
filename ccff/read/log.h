/* Reading a build log. */
#pragma once

#include "ccff/base/pattern.h"
#include "ccff/read/feedback.h"

/* As hl_feedback_read, for an input that is text and no record. */
bool hl_log_read(HlInput *input, HlRemarks *remarks, HlProblems *problems, GError **error);

/* Follows a build log to tell which directory the compiler ran in. */

typedef struct HlLogDirs HlLogDirs;

HlLogDirs *hl_log_dirs_new(void);
void hl_log_dirs_free(HlLogDirs *dirs);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HlLogDirs, hl_log_dirs_free)

/* A line that changes the directory holds one of these; see log_prefilter.h. */
extern const char *const hl_log_dirs_keywords[];

/* Takes each line that has a keyword, NUL-terminated, and returns its directory: interned, NULL
 * where the log does not say, or a list (see path.h) where parallel jobs leave it open. */
const char *hl_log_dirs_follow(HlLogDirs *dirs, const char *text, size_t length);

/* The same for a line that has none. */
const char *hl_log_dirs_of(HlLogDirs *dirs, const char *text);

/* Tells that the latest line was a compiler's feedback. */
void hl_log_dirs_answered(HlLogDirs *dirs);

/* Finds, in one pass over a line, which of many short words it may hold. It can answer yes
 * wrongly, but never no. */

/* Two lanes of 64 bits, which shift apart, so no word spans both. */
typedef uint64_t HlPrefilterBits __attribute__((vector_size(16)));

/* Zero it before the first list. */
typedef struct {
    HlPrefilterBits starts, at_byte[256];
    HlPrefilterBits ends[16]; /* by list */
    unsigned lists, used;
} HlPrefilter;

/* Adds a NULL-terminated list, whose bit in the results is the next one. In a word, '\n' stands for
 * the line's start, or for its end without trailing blanks, and '9' for any digit. All words share
 * about 120 bytes. */
void hl_prefilter_add(HlPrefilter *keywords, const char *const *words);

/* A bit for each list that has a word in the line. */
unsigned hl_prefilter_find(const HlPrefilter *keywords, const char *text, size_t length);

/* What CI services, editors and MSBuild put around each line of a build's output. */

/* Zero it before the first line. */
typedef struct {
    bool narrow_clock; /* one blank follows a bare time of day, not two */
} HlLogWrapper;

typedef struct {
    HlSpan text;             /* as the tool printed it, with its own indentation */
    uint32_t project;        /* MSBuild's number, or 0 */
    const char *project_dir; /* from MSBuild's suffix; interned, or NULL */
} HlLogLine;

/* `text` is NUL-terminated. The result's is too, unless a suffix was cut off. */
HlLogLine hl_log_unwrap(HlLogWrapper *wrapper, const char *text, size_t length);
