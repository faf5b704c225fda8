#include "correlate/advice/library_call.h"

#include "correlate/join/call_names.h"
#include "correlate/model/callee.h"
#include "correlate/model/names.h"

enum {
    ENOUGH_SAMPLES = 5,
};

#define CAUSE(KIND, ...) HL_BLOCKER(KIND, HL_WEIGHT_CERTAIN, __VA_ARGS__)

static HlBlocker replaced_by(const char *routine, bool is_inline)
{
    return is_inline ? CAUSE(REPLACED_INLINE, .name = routine) : CAUSE(REPLACED, .name = routine);
}

/* The instruction with most of the loop's time, which includes that of a library that it calls. */
static const HlInstruction *dominant_instruction(const HlEvidence *e)
{
    HlTally in_routines = {0};
    HL_EACH_IN (const HlStep, step, e->machine->steps) {
        const HlInstruction *at = hl_code_instruction(e->machine->code, step->index);
        /* Each array that a loop fills or copies gets a call of its own. */
        if (hl_loop_replacement(at))
            hl_tally_add(&in_routines, step->tally);
        const HlTally tally = hl_loop_replacement(at) ? in_routines : step->tally;
        if (tally.samples >= ENOUGH_SAMPLES && 2 * tally.weight > e->loop->time.own.weight)
            return at;
    }
    return NULL;
}

static bool is_in_a_version(const HlMachine *machine, const HlInstruction *instruction)
{
    HL_EACH_IN (const HlVersion, version, machine->versions)
        if (hl_code_loop_holds(version->loop, instruction->block))
            return true;
    return false;
}

/* An array statement may copy each column by a call. A call beside the machine loops is a part that
 * the compiler split off, or an intrinsic such as MATMUL whose result they only store. */
static HlBlocker by_dominant_instruction(const HlEvidence *e)
{
    const HlInstruction *at = dominant_instruction(e);
    const bool is_statement = e->loop->source && e->loop->source->kind == HL_SOURCE_ARRAY;
    if (!at || (!is_statement && !e->machine->versions->len))
        return (HlBlocker){0};
    const char *routine = hl_loop_replacement(at);
    if (routine && is_statement)
        return replaced_by(routine, !at->callee);
    /* Nor can a copy that the user never wrote as a call be moved out of the loop. */
    const bool is_unwritten_copy =
        routine && g_str_has_prefix(routine, "mem") && e->loop->source &&
        !hl_source_cache_mentions(e->analysis->sources, e->loop->site.file, e->loop->source,
                                  routine);
    if ((is_in_a_version(e->machine, at) && !is_unwritten_copy) || (!routine && !at->callee) ||
        hl_callee(at->callee).is_math)
        return (HlBlocker){0};
    const HlWrittenCall call = hl_call_as_written(
        e->analysis->sources, hl_binary_locate(e->machine->code->binary, at->address),
        routine ?: at->callee);
    return CAUSE(MOSTLY_A_CALL, .name = call.name, .site = call.site);
}

HlBlocker hl_library_call_cause(const HlEvidence *e)
{
    const HlLoop *loop = e->loop;
    if (loop->compiled.callback)
        return CAUSE(CALLBACK,
                     .others = {loop->compiled.routine, hl_name_plain(loop->compiled.callback)},
                     .site = loop->site);
    if (!e->machine)
        return HL_HINTED(e, LIBRARY_CALL) && !loop->verdict.says ? replaced_by(NULL, false)
                                                                 : (HlBlocker){0};
    return e->machine->replaced ? replaced_by(e->machine->replaced, e->machine->is_replaced_inline)
                                : by_dominant_instruction(e);
}
