/* What a subcommand is, and what all of them share. */
#pragma once

#include "ccff/base/base.h"

enum {
    HL_EXIT_DONE = 0,
    HL_EXIT_GATE = 1,
    HL_EXIT_USAGE = 2, /* or no usable input */
};

typedef struct HlCommand {
    const char *name;
    const char *arguments; /* for the usage line */
    const char *summary;   /* one line */
    const char *details;   /* the end of --help, with examples */
    bool runs_command;     /* its options end at the first other word */
    /* argv[0] is the command's name. Returns the exit status. */
    int (*run)(const struct HlCommand *command, int argc, char **argv);
} HlCommand;

extern const HlCommand hl_command_cc, hl_command_report, hl_command_annotate, hl_command_record,
    hl_command_try, hl_command_tune, hl_command_diff, hl_command_doctor, hl_command_embed,
    hl_command_extract, hl_command_explain;

/* Parses the options in `tables`, a NULL-ended list, and answers --help. Returns the other
 * arguments, or NULL after printing what was wrong. */
GStrv hl_command_parse(const HlCommand *command, const GOptionEntry *const *tables, int argc,
                       char **argv);

/* The row with this name, in a table whose rows start with theirs and whose last has none. Else
 * NULL, after saying what there is to choose from. */
const void *hl_choose(const char *what, const char *name, const void *rows, size_t row_size);

/* Prints "hotloop: ..." on standard error, as one line that is safe for a terminal. */
void hl_say(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* The same, and returns HL_EXIT_USAGE. */
#define hl_refuse(...) (hl_say(__VA_ARGS__), HL_EXIT_USAGE)
