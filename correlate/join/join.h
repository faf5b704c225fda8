/* The steps of the join, which analyze.c takes in order. */
#pragma once

#include "correlate/input/images.h"
#include "correlate/input/inputs.h"
#include "correlate/join/sampled_addresses.h"
#include "correlate/model/analysis.h"
#include "correlate/model/note.h"
#include "correlate/source/compilations.h"
#include "correlate/source/source_cache.h"

/* Each HlNote, by site. The array owns them. `images` help to place remarks that name no file. */
GPtrArray *hl_notes_place(HlRemarks *remarks, const GPtrArray *images, HlSourceCache *sources,
                          HlProblems *problems);

/* Gives each HlNote without a file the one where a function of that name holds its line: by the
 * debug info, else the files that its log compiled, else all sources under the roots. A note that
 * fits several files or none stays as it is, and that is a problem. */
void hl_remark_files_find(GPtrArray *notes, const GPtrArray *images, HlSourceCache *sources,
                          HlProblems *problems);

/* Unpacks the blocks that the analysis needs, adds their remarks, and those of the inputs' CCFF
 * documents, to the inputs' remarks, and places them all. Tells the source cache each file's hash.
 */
HlFeedback hl_feedback_load(const HlAnalysis *analysis, const HlInputs *inputs,
                            HlCoverage coverage);

/* How each source file was compiled; for the source cache, once the feedback is loaded. */
HlCompilations *hl_compilations_find(const HlAnalysis *analysis, HlCoverage coverage);

/* Giving each loop what the compiler said about it. */

/* Fills in an element of `verdicts` for each of the analysis's loops. Returns a new HlLoop for each
 * verdict that none of them took. */
GPtrArray *hl_verdicts_find(const HlAnalysis *analysis, HlCompilerVerdict *verdicts);

/* The widest vectors that the compiler says that it used; else 0. */
uint32_t hl_verdict_vector_bits(const HlCompilerVerdict *verdict);

/* An HlLoop, with its `compiled` part, for each loop of each sampled function or, without a
 * profile, of every function. Code that cannot be decoded goes by its source lines. */
GPtrArray *hl_map_loops(const HlAnalysis *analysis, HlLoopMap *map);

/* An element for each of the analysis's loops, which is zero unless the loop is in a system header.
 * It comes from the inlined calls, else from the stacks, else from the calls in the binary if just
 * one of the user's leads there. The caller frees the array. */
HlCall *hl_user_calls_find(const HlAnalysis *analysis);

/* Set the other cores to work on the sources, until hl_facts_cache_stop. The system's headers need
 * no compilations, and so can begin before those are known. */
void hl_expect_system_sources(const HlAnalysis *analysis);
void hl_expect_sources(const HlAnalysis *analysis, HlCoverage coverage);

/* Adding samples up by function, line and loop. Each sample counts once in each table. */

HlHotspots hl_tally_hotspots(const HlAnalysis *analysis);

/* An element for each of the analysis's loops; the caller frees the array. Adds the time that is no
 * loop's own to `outside`, and that part of it whose stack ends too early to tell to `unreached`.
 */
HlLoopTime *hl_tally_loops(const HlAnalysis *analysis, GHashTable *outside, HlTally *unreached);

/* For each loop of an analysis that has a profile and the users' calls: whether it is one of
 * HL_MAJOR_LOOPS. */
bool *hl_major_loops_find(const HlAnalysis *analysis);
