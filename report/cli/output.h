#pragma once

#include "ccff/base/base.h"

/* Writes a command's result to `path`, replacing it atomically, or to standard output for NULL and
 * "-". Returns the exit status, after saying what failed. */
int hl_output(const char *path, const GString *text);

/* The terminal's width if output to `path` goes to one, else 0. */
unsigned hl_output_columns(const char *path);

/* Decides on colour for output to `path`, from the value of --color, which may be NULL. */
bool hl_output_color(const char *path, const char *when, bool *color, GError **error);
