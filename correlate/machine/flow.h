/* Where control goes after one instruction, and which calls never come back. */
#pragma once

#include "correlate/machine/code.h"

/* Reads the instruction at an address, from at most `size` bytes. Bytes that are none give a
 * one-byte HL_FLOW_STOP. Every direct jump is HL_FLOW_JUMP and every call HL_FLOW_CALL; a jump
 * through a register or a table is HL_FLOW_TABLE. */
HlInstruction hl_flow_read(HlBinary *binary, uint64_t address, size_t size);

/* Whether a call or tail call is known never to return. `seen` keeps earlier answers; make it with
 * g_hash_table_new(NULL, NULL). `depth` is how many calls led to this one. */
bool hl_flow_never_returns(HlBinary *binary, const HlInstruction *call, GHashTable *seen,
                           int depth);

static inline bool hl_flow_falls_through(HlFlow flow)
{
    return flow == HL_FLOW_NEXT || flow == HL_FLOW_BRANCH || flow == HL_FLOW_CALL;
}

/* The index of the instruction that a branch or jump reaches, if that is in the function. */
static inline bool hl_flow_target(const HlCode *code, const HlInstruction *jump, uint32_t *index)
{
    return (jump->flow == HL_FLOW_BRANCH || jump->flow == HL_FLOW_JUMP) &&
           hl_code_find(code, jump->target, index);
}
