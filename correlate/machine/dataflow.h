/* The one data-flow pass: an iteration of a loop, evaluated symbolically. It gives the values that
 * are carried, how each value evolves, the address of each access, and the work on vectors and on
 * single elements. A value is an expression of the registers at the header, so samples of those can
 * be put into it. */
#pragma once

#include "correlate/machine/facts.h"
#include "correlate/machine/lanes.h"
#include "correlate/machine/values.h"

enum {
    HL_SPILLS = 32
};

/* What an iteration has stored at one address so far. */
typedef struct {
    HlDatum *value; /* NULL if nothing */
    bool on_every_path;
} HlCell;

typedef struct {
    HlDatum *registers[HL_REGISTERS];
    GArray *cells; /* HlCell, in the order of HlDataFlow.addresses; may be shorter */
    /* General registers that a call may have changed. They keep their values here, since a compiler
     * that knows the callee may count on one, but a sample of them says nothing. */
    uint64_t doubtful;
} HlState;

typedef struct {
    uint32_t instruction, size;
    HlDatum *address;
    HlDatum *base; /* the address without its constant part */
    HlDatum *value;
    int64_t offset;
    bool is_store;
} HlMemoryUse;

/* An instruction and the value that matters about it, such as the condition of a branch. */
typedef struct {
    uint32_t instruction;
    HlDatum *value;
    HlOperator operation;   /* of arithmetic */
    const HlBlock *outside; /* of a branch: its successor outside the loop, or NULL */
    unsigned ways_inside;
} HlEvent;

typedef struct {
    int64_t start, end; /* in the frame */
    HlShape shape;
} HlSpill;

/* A copy makes no new value but may change the shape, so shapes go by register and spill slot. All
 * paths share them, since a compiler keeps a variable in one shape. */
typedef struct {
    HlShape registers[HL_REGISTERS];
    HlSpill spills[HL_SPILLS]; /* the latest */
    uint32_t spill_count;
    HlLaneCounts counts;
} HlShapes;

typedef struct {
    const HlCode *code;
    const HlCodeLoop *loop;
    HlData values;
    HlShapes shapes;
    HlState *end; /* on the way back to the header. Without it, only the shapes are known */

    /* Learned from a first evaluation. */
    HlRegister same_as[HL_REGISTERS]; /* the first register that starts with the same value */
    uint64_t doubtful;                /* as in HlState, at the start */
    GHashTable *adding_ors;           /* instructions whose `or` only sets bits that are clear */

    GPtrArray *addresses;   /* HlDatum: each that is stored to */
    GHashTable *cell_index; /* from such an address to its index + 1 */
    GPtrArray *accesses;    /* HlMemoryUse */
    GPtrArray *branches;    /* HlEvent: conditional and through tables, but no errno guard */
    GPtrArray *arithmetic;  /* HlEvent: what may lack a vector form */
    GPtrArray *inner_reads; /* HlDatum: what inner loops read, and first arguments of calls */
    GPtrArray *carried;     /* HlDatum, by bit */
    HlCarriedSet reach[HL_MAX_CARRIED]; /* what each needs, over any number of iterations */

    /* If it was asked for: from an instruction's index + 1 to the general registers before it. */
    GHashTable *before;

    bool is_read[HL_REGISTERS]; /* its value on entry */
    bool has_call, in_inner_loop;
} HlDataFlow;

/* dataflow.c. A run is straight code, from `first` up to `end` within one block. */
HlDataFlow *hl_dataflow_of_loop(const HlCode *code, const HlCodeLoop *loop);
HlDataFlow *hl_dataflow_of_run(const HlCode *code, uint32_t first, uint32_t end);

/* With `before`. In an inner loop, that has what holds throughout that loop. */
HlDataFlow *hl_dataflow_for_samples(const HlCode *code, const HlCodeLoop *loop);

/* Of the straight way that ends with a block, from some way back; `end` is the state after it. */
HlDataFlow *hl_dataflow_up_to(const HlCode *code, const HlBlock *last);
void hl_dataflow_free(HlDataFlow *pass);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HlDataFlow, hl_dataflow_free)

/* Whether a block is the slow path that calls sqrt only to set errno. */
bool hl_is_errno_path(const HlCode *code, const HlBlock *block);

/* memory.c */
HlCell hl_state_cell(const HlState *state, guint index);
HlCell hl_dataflow_cell(const HlDataFlow *pass, const HlState *state, const HlDatum *address);
HlDatum *hl_dataflow_initial(HlDataFlow *pass, HlDatum *address);
HlDatum *hl_dataflow_load(HlDataFlow *pass, const HlState *state, HlDatum *address, uint32_t size);
void hl_dataflow_store(HlDataFlow *pass, HlState *state, HlDatum *address, uint32_t size,
                       HlDatum *value);
void hl_dataflow_set_cell(HlDataFlow *pass, HlState *state, HlDatum *address, HlDatum *value);

/* Whether an address is a constant away from the stack or frame pointer. */
bool hl_dataflow_is_spill(const HlDataFlow *pass, HlDatum *address);
HlShape hl_dataflow_spilled_shape(const HlDataFlow *pass, const HlDatum *address);
void hl_dataflow_spill_shape(HlDataFlow *pass, const HlDatum *address, uint32_t size,
                             HlShape shape);

/* Whether an address is a fixed one in read-only data. */
bool hl_dataflow_is_literal(const HlDataFlow *pass, const HlDatum *address);

/* evaluate.c. Returns the condition of a branch, or the target of an indirect jump; else NULL. */
HlDatum *hl_dataflow_evaluate(HlDataFlow *pass, HlState *state, uint32_t index);

/* evolution.c. Finds the carried values, and what each value needs and how it evolves. */
void hl_dataflow_solve(HlDataFlow *pass);

/* Brings the other values up to date with the evolutions of the carried ones. */
void hl_dataflow_propagate(HlDataFlow *pass);

/* The carried values that depend on one and that it depends on; empty if it is on no cycle. */
HlCarriedSet hl_dataflow_cycle(const HlDataFlow *pass, guint index);

/* form.c */
HlForm hl_dataflow_form(const HlDataFlow *pass);

/* carried.c and accesses.c. Each appends HlMachineFacts; carried values go first. */
void hl_find_carried_facts(HlDataFlow *pass, GArray *facts);
void hl_find_access_facts(HlDataFlow *pass, GArray *facts);
