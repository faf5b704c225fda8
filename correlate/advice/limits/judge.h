/* What the files that judge a limit share. */
#pragma once

#include "correlate/advice/limits/hot_version.h"
#include "correlate/machine/cost.h"

/* Parts of a loop's samples. */
#define HL_WAITS 0.4
#define HL_WAITS_SOMEWHAT 0.2

enum {
    HL_SHORT_WALK = 1024 /* bytes for each entry, as in a tile, which may well be in the cache */
};

typedef struct {
    const HlHotVersion *hot;
    HlMeasurement *m;
    const HlCode *code;
    uint64_t *samples; /* for each instruction of the function */
    double all;        /* in the loop's own blocks */
    HlPassCost cost;
    double busy; /* cycles for each pass without any wait for memory */
    bool is_in_doubt;
    bool is_regular;  /* by the source */
    bool spans_paths; /* the samples are those of all the machine loops that one body became */
} HlJudge;

/* limit.c */

uint64_t hl_judge_samples_in(const HlJudge *judge, const HlBlock *block);

/* The part of the samples that wait for an instruction. */
double hl_judge_share_after(const HlJudge *judge, uint32_t index);
bool hl_judge_reads_memory(const HlJudge *judge, uint32_t index);
void hl_judge_blame(const HlJudge *judge, HlLimit limit, HlStall stall, uint32_t instruction,
                    double waiting);

/* memory.c and branches.c. Those that return a bool say whether they have set the limit. */

bool hl_judge_cache_misses(HlJudge *judge);
bool hl_judge_traffic(HlJudge *judge);
double hl_judge_chase_cycles(const HlJudge *judge);
void hl_judge_first_miss(const HlJudge *judge);
bool hl_judge_mispredictions(HlJudge *judge);
