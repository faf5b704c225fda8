/* A line on the terminal that says how far the work has come, once it has taken a second. */
#pragma once

/* Nothing else may write to the terminal between these two. Without one, they do nothing. */
void hl_progress_show(void);
void hl_progress_hide(void);
