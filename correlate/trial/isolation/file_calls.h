/* The system calls that name files, turned to a file layer. */
#pragma once

#include "correlate/trial/isolation/file_layer.h"
#include "correlate/trial/isolation/tracer.h"

/* Adds their numbers to `traced`, and to `refused` those of calls that could get around them. */
void hl_file_calls_list(GArray *traced, GArray *refused);

/* Leaves any other call alone. Files in `logs`, a directory, are not copied and only grow. */
void hl_file_call_redirect(HlFileLayer *layer, const char *logs, HlSyscall *call);
