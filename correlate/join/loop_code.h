/* The machine code of one source loop: its versions, and which of them got the samples. */
#pragma once

#include "correlate/machine/facts.h"
#include "correlate/model/loop.h"

typedef enum {
    HL_PART_SETUP, /* tests and preparation, run once each time the loop starts */
    HL_PART_VECTOR_BODY,
    HL_PART_SCALAR_BODY, /* of a loop that has no vector code */
    HL_PART_REMAINDER,   /* or peel; as a loop, or unrolled into straight code */
    HL_PART_FALLBACK,    /* scalar code that runs instead of the vector body */
    HL_PART_COUNT,
} HlPart;

/* One of the machine loops that a source loop became. */
typedef struct {
    const HlCodeLoop *loop;
    HlForm form;
    GArray *facts; /* for hl_version_facts */
    HlPart part;
    HlTally tally;
} HlVersion;

typedef struct {
    uint32_t index; /* in the HlCode */
    HlPart part;
    HlTally tally;
} HlStep;

/* A machine loop of another source loop, directly within one of the versions. */
typedef struct {
    const HlCodeLoop *code;
    const HlLoop *loop;
} HlInnerLoop;

typedef struct HlMachine {
    const HlCode *code;
    GArray *versions; /* HlVersion; empty for a loop that was unrolled or replaced */
    GArray *steps;    /* HlStep: its instructions by address, without those of inner loops */
    GArray *exits;    /* HlSite: its machine loops' ways out, where GCC places its verdict */
    GArray *inner;    /* HlInnerLoop */
    HlTally parts[HL_PART_COUNT];
    HlForm form;             /* of the main vector code; its kind is HL_FORM_NONE without any */
    bool has_vector_loop;    /* and not only packed statements in straight code */
    bool has_inner;          /* some machine loop is nested in it */
    const char *replaced;    /* "memcpy" or the like, if that is what it became */
    bool is_replaced_inline; /* by one instruction that does that, and not by a call */

    /* Where vector code exists but scalar code runs: whether the scalar loop's runs are long, which
     * a remainder's never are. */
    enum {
        HL_RUNS_UNKNOWN,
        HL_RUNS_SHORT,
        HL_RUNS_LONG,
    } runs;
} HlMachine;

HlMachine *hl_machine_new(const HlCode *code);
void hl_machine_free(HlMachine *machine);

/* Once its versions and steps are there: sorts them into parts, and sets the loop's `ran` and
 * `vector_bits`. `tallies` has the samples of each instruction of the function. */
void hl_machine_judge(HlLoop *loop, const HlTally *tallies);

/* Its HlMachineFacts. An outer loop's are costly and seldom needed, so they are found on first use.
 */
GArray *hl_version_facts(const HlMachine *machine, const HlVersion *version);

/* The hottest version that is not vector code, else the largest; NULL if there is none. */
const HlVersion *hl_machine_scalar_version(const HlMachine *machine);

/* Paths through one body may get back edges of their own, and so become versions that nest. These
 * give the one around a version, or that itself; and a new list of the facts of all within that,
 * those of `hottest` first. */
const HlVersion *hl_machine_outermost_version(const HlMachine *machine, const HlVersion *version);
GArray *hl_machine_path_facts(const HlMachine *machine, const HlVersion *hottest);

/* "memcpy" or the like, if a loop may have become this instruction; else NULL. */
const char *hl_loop_replacement(const HlInstruction *instruction);

const char *hl_part_name(HlPart part);

/* Whether the machine loops inside this loop are all its own: the dimensions of a Fortran array
 * statement, or versions that the compiler's jumps made nest. */
bool hl_loop_nests_only_itself(const HlLoop *loop);
