/* A line on the terminal that says how far the work has come, once it has taken a second. */
#pragma once

/* Does nothing unless standard error is a terminal. */
void hl_progress_show(void);

/* Erases the line. It comes before any other output, and at exit. */
void hl_progress_end(void);
