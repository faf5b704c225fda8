/* The course of every command that reads inputs: options, inputs, one analysis, a writer. */
#pragma once

#include "correlate/input/inputs.h"
#include "correlate/profile/filter.h"
#include "report/cli/command.h"
#include "report/common/view.h"

typedef struct {
    char *format, *output, *color, *event;
    char **roots, **maps, **debug_dirs;
    char *top, *min_percent, *changed;
    gboolean debuginfod, strict;
    char *time, *threads, *ranks;
    GStrv paths;
    bool roots_given;

    HlFilter filter;
    HlView view;
    HlProblems *problems;
    HlInputs *inputs;
    HlAnalysis *analysis;
} HlSession;

void hl_session_clear(HlSession *session);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(HlSession, hl_session_clear)

/* Parses the shared options and the command's `own`, which may be NULL. This and the next return
 * false after saying what was wrong. */
bool hl_session_parse(HlSession *session, const HlCommand *command, const GOptionEntry *own,
                      int argc, char **argv);
bool hl_session_analyze(HlSession *session, HlCoverage coverage);

/* The first step of that alone. Says nothing, and returns whether some input was usable. */
bool hl_session_read(HlSession *session);

typedef struct {
    const char *name;
    HlWriter *write;
    HlCoverage coverage;
} HlFormat;

/* Analyzes, writes in the chosen one of `formats` (the first is the default, and the last has no
 * name), and prints the problems. Returns the exit status. */
int hl_session_run(HlSession *session, const HlFormat *formats);

/* Its first and last steps, for a command that has more to do. The first says what was wrong. */
const HlFormat *hl_session_format(const HlSession *session, const HlFormat *formats);
int hl_session_write(HlSession *session, const HlFormat *format);

/* On standard error, the first few of each code. */
void hl_print_problems(HlProblems *problems);
