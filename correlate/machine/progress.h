/* How far one entry into a machine loop had come at a sample. */
#pragma once

#include "correlate/machine/valuation.h"

/* In passes, each with the one under way; 0 if it is not known. */
typedef struct {
    uint64_t done, left;
} HlLoopProgress;

typedef struct {
    HlDataFlow *pass;
    HlValuation now;
    GArray *ways_in; /* private */
} HlProgressReader;

/* Returns false for a loop that the data-flow pass cannot follow. */
bool hl_progress_reader_init(HlProgressReader *reader, const HlCode *code, const HlCodeLoop *loop);
void hl_progress_reader_clear(HlProgressReader *reader);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(HlProgressReader, hl_progress_reader_clear)

/* For a sample anywhere within the loop. Afterwards, `now` has the values of its pass. */
bool hl_progress_read(HlProgressReader *reader, const HlRegisterSample *sample,
                      HlLoopProgress *progress);
