#include "correlate/compare/steps.h"

#include <math.h>

#include "correlate/join/loop_code.h"
#include "correlate/source/parse/tree.h"
#include "correlate/source/source_cache.h"

enum {
    WIDEST_BITS = 512,
    CHAIN_CYCLES = 8, /* of an iteration that waits for the one before */
};

typedef struct {
    unsigned narrowest; /* the bytes of an array element; 0 while there is none */
    bool calls;
} Body;

static void read_body(const HlNode *node, Body *body)
{
    if (node->type.rank || node->kind == HL_NODE_INDEX || node->kind == HL_NODE_MEMBER)
        body->narrowest = MIN(body->narrowest ?: UINT_MAX, node->type.size ?: 1u);
    body->calls |=
        node->kind == HL_NODE_CALL || node->kind == HL_NODE_OPAQUE || node->kind == HL_NODE_UNKNOWN;
    for (uint32_t i = 0; i < node->count; i++)
        read_body(node->children[i], body);
}

/* Whether the build has this function, and it has neither loops nor calls. */
static bool is_straight(const HlAnalysis *analysis, const char *symbol)
{
    HL_EACH (const HlCode, code, analysis->map.codes) {
        if (g_strcmp0(code->function->symbol ?: code->function->name, symbol))
            continue;
        for (uint32_t i = 0; i < code->instructions->len; i++)
            if (hl_is_call(hl_code_instruction(code, i)))
                return false;
        return !code->loops->len;
    }
    return false;
}

static bool has_open_work(const HlMachine *machine, const HlAnalysis *analysis)
{
    HL_EACH_IN (const HlStep, step, machine->steps) {
        const HlInstruction *instruction = hl_code_instruction(machine->code, step->index);
        if (hl_is_call(instruction) && !is_straight(analysis, instruction->callee))
            return true;
    }
    return machine->has_inner;
}

double hl_slowdown(const HlLoop *before, const HlLoop *after, const HlAnalysis *analysis)
{
    const uint32_t was = before ? hl_loop_code_bits(before) : 0, is = hl_loop_code_bits(after);
    if (is && was > is)
        return (double)was / is;
    Body body = {.calls = !after->source};
    if (after->source) {
        const HlTree *tree =
            hl_tree_of(hl_source_cache_source(analysis->sources, after->site.file), after->source);
        read_body(hl_tree_root(tree), &body);
    }
    if (after->compiled.machine ? has_open_work(after->compiled.machine, analysis) : body.calls)
        return INFINITY;
    const bool chained = after->diagnosis.cause == HL_CAUSE_RECURRENCE ||
                         after->diagnosis.cause == HL_CAUSE_FP_REDUCTION;
    return MAX((was ?: WIDEST_BITS) / 8.0 / (body.narrowest ?: 1), 1) *
           (chained ? CHAIN_CYCLES : 1);
}
