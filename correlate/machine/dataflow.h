/* One iteration of a loop, evaluated symbolically, and the steps that read facts from it. */
#pragma once

#include "correlate/machine/facts.h"
#include "correlate/machine/values.h"

/* General registers come first, by their number in the encoding. */
enum {
    HL_RAX = 0,
    HL_RDX = 2,
    HL_RSP = 4,
    HL_RBP = 5,
    HL_RSI = 6,
    HL_RDI = 7,
    HL_XMM0 = 16,
    HL_K0 = HL_XMM0 + 32,
    HL_ST0 = HL_K0 + 8,
    HL_FLAGS = HL_ST0 + 8,
    HL_SEGMENT,
    HL_REGISTERS,
};

/* What an iteration has stored at one address so far. */
typedef struct {
    HlDatum *value; /* NULL if nothing */
    bool on_every_path;
} HlCell;

typedef struct {
    HlDatum *registers[HL_REGISTERS];
    GArray *cells; /* HlCell, in the order of HlDataFlow.addresses; may be shorter */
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
} HlEvent;

/* What one evaluation teaches the next. */
typedef struct {
    uint8_t same_as[HL_REGISTERS]; /* the first register that starts with the same value */
    GHashTable *adding_ors;        /* instructions whose `or` only sets bits that are clear */
} HlAssumptions;

typedef struct {
    const HlCode *code;
    const HlCodeLoop *loop;
    const HlAssumptions *assumed;
    HlData values;
    HlState *end; /* on the way back to the header */

    GPtrArray *addresses;   /* HlDatum: each that is stored to */
    GHashTable *cell_index; /* from such an address to its index + 1 */
    GArray *accesses;       /* HlMemoryUse */
    GArray *branches;       /* HlEvent: conditional and through tables, but no errno guard */
    GArray *arithmetic;     /* HlEvent: what may lack a vector form */
    GPtrArray *inner_reads; /* HlDatum: what inner loops read, and first arguments of calls */
    GPtrArray *carried;     /* HlDatum, by bit */
    HlCarriedSet reach[HL_MAX_CARRIED]; /* what each needs, over any number of iterations */

    bool has_frame_pointer;
    bool is_read[HL_REGISTERS]; /* its value on entry */
    bool in_inner_loop;
} HlDataFlow;

/* dataflow.c. NULL for a loop that is too large. */
HlDataFlow *hl_dataflow_new(const HlCode *code, const HlCodeLoop *loop,
                            const HlAssumptions *assumed);
void hl_dataflow_free(HlDataFlow *pass);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HlDataFlow, hl_dataflow_free)

/* Whether a block is the slow path that calls sqrt only to set errno. */
bool hl_is_errno_path(const HlCode *code, const HlBlock *block);

/* memory.c */
HlDatum *hl_dataflow_entry(HlDataFlow *pass, unsigned reg);
HlCell hl_state_cell(const HlState *state, guint index);
HlCell hl_dataflow_cell(const HlDataFlow *pass, const HlState *state, const HlDatum *address);
HlDatum *hl_dataflow_initial(HlDataFlow *pass, HlDatum *address);
HlDatum *hl_dataflow_load(HlDataFlow *pass, const HlState *state, HlDatum *address, uint32_t size);
void hl_dataflow_store(HlDataFlow *pass, HlState *state, HlDatum *address, uint32_t size,
                       HlDatum *value);
void hl_dataflow_set_cell(HlDataFlow *pass, HlState *state, HlDatum *address, HlDatum *value);

/* Whether an address is a constant away from the stack or frame pointer. */
bool hl_dataflow_is_spill(const HlDataFlow *pass, HlDatum *address);

/* Whether an address is a fixed one in read-only data. */
bool hl_dataflow_is_literal(const HlDataFlow *pass, const HlDatum *address);

/* evaluate.c. Returns the condition of a branch, or the target of an indirect jump; else NULL. */
HlDatum *hl_dataflow_evaluate(HlDataFlow *pass, HlState *state, uint32_t index);

/* evolution.c. Finds the carried values, and what each value needs and how it moves. */
void hl_dataflow_solve(HlDataFlow *pass);

/* Brings the other values up to date with the evolutions of the carried ones. */
void hl_dataflow_propagate(HlDataFlow *pass);

/* The carried values that depend on one and that it depends on; empty if it is on no cycle. */
HlCarriedSet hl_dataflow_cycle(const HlDataFlow *pass, guint index);

/* carried.c and accesses.c. Each appends HlMachineFacts; carried values go first. */
void hl_find_carried_facts(HlDataFlow *pass, GArray *facts);
void hl_find_access_facts(HlDataFlow *pass, GArray *facts);

static inline void hl_add_fact(GArray *facts, HlMachineFact fact)
{
    fact.operation = hl_operator_named(fact.name);
    g_array_append_val(facts, fact);
}
