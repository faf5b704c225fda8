/* Runs a compiler's command, and stores the compiler's feedback in what that makes. */
#pragma once

#include "ccff/base/base.h"

/* `argv` starts with the compiler, or with a cache in front of it. A command that makes no code, or
 * whose compiler is not known, replaces this process. Returns the wait status. `trouble` says why
 * the command did not start, or why its product has no feedback. */
int hl_launch(const char *const *argv, GError **trouble);

/* The compiler that a program's name stands for, as "gcc" for "/usr/bin/hotloop-gcc"; else NULL. */
const char *hl_launcher_alias(const char *program);
