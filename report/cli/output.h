/* Where a command's output and progress go. */
#pragma once

#include "ccff/base/base.h"

/* Writes a command's result to `path`, replacing it atomically, or to standard output for NULL and
 * "-". Returns the exit status, after saying what failed. */
int hl_output(const char *path, const GString *text);

/* The terminal's width if output to `path` goes to one, else 0. */
unsigned hl_output_columns(const char *path);

/* Decides on colour for output to `path`, from the value of --color, which may be NULL. */
bool hl_output_color(const char *path, const char *when, bool *color, GError **error);

/* A line on the terminal that says how far the work has come, once it has taken a second. */

/* Does nothing unless standard error is a terminal. */
void hl_progress_show(void);

/* Erases the line. It comes before any other output, and at exit. */
void hl_progress_end(void);
