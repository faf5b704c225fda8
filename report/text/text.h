/* The writers of text for a terminal. */
#pragma once

#include "correlate/views/doctor.h"
#include "report/common/view.h"

HlWriter hl_write_text_report, hl_write_annotated, hl_write_trials, hl_write_plan,
    hl_write_text_diff;
HlWriter hl_write_tree, hl_write_functions, hl_write_threads, hl_write_timeline;

/* `analysis` is NULL where no input was usable. `machine` is the check of sampling. */
void hl_write_doctor_text(const HlAnalysis *analysis, const HlCheck *machine, HlProblems *problems,
                          const HlView *view, GString *out);
