#pragma once

#include "correlate/views/doctor.h"
#include "report/common/view.h"

/* `analysis` is NULL where no input was usable. `machine` is the check of sampling. */
void hl_write_doctor_text(const HlAnalysis *analysis, const HlCheck *machine, HlProblems *problems,
                          const HlView *view, GString *out);

void hl_write_doctor_json(const HlAnalysis *analysis, const HlCheck *machine, HlProblems *problems,
                          GString *out);
