/* The second walk: each sample's addresses become frames. */
#include <linux/perf_event.h>

#include "correlate/profile/callers.h"
#include "correlate/profile/perf_session.h"

typedef struct HlPerfPlace Place;

/* A cookie follows it, in place of the user's frames. Older kernel headers lack it. */
#define CONTEXT_USER_DEFERRED ((uint64_t)-640)

/* A sample's mode as the marker that a call chain would have for it. */
static uint64_t context_of(const HlPerfRecord *record)
{
    switch (record->misc & PERF_RECORD_MISC_CPUMODE_MASK) {
    case PERF_RECORD_MISC_KERNEL:
        return PERF_CONTEXT_KERNEL;
    case PERF_RECORD_MISC_HYPERVISOR:
        return PERF_CONTEXT_HV;
    case PERF_RECORD_MISC_GUEST_KERNEL:
        return PERF_CONTEXT_GUEST_KERNEL;
    case PERF_RECORD_MISC_GUEST_USER:
        return PERF_CONTEXT_GUEST_USER;
    default:
        return PERF_CONTEXT_USER;
    }
}

static Place locate(const HlPerfSession *session, const HlAddressSpace *space, uint64_t context,
                    uint64_t address)
{
    if (context == PERF_CONTEXT_KERNEL || context == PERF_CONTEXT_HV ||
        context == PERF_CONTEXT_GUEST_KERNEL)
        return (Place){session->kernel, 0};
    const HlMapping *mapping =
        context == PERF_CONTEXT_USER ? hl_address_space_find(space, address) : NULL;
    if (!mapping)
        return (Place){session->unknown, 0};
    const bool in_file = mapping->module->kind == HL_MODULE_FILE;
    return (Place){mapping->module, in_file ? address - mapping->start + mapping->offset : 0};
}

/* Fills session->stack and returns its depth. A run of frames with no file becomes one frame. */
static size_t locate_stack(HlPerfSession *session, const HlAddressSpace *space,
                           const HlPerfSample *sample, uint64_t context)
{
    Place *stack = session->stack;
    size_t depth = 0;
    stack[depth++] = locate(session, space, context, sample->ip);
    const uint64_t sampled_context = context;
    bool interrupted = true; /* each context starts where it was stopped, not at a return address */
    bool is_deferred = false;
    session->stack_is_cut = false;
    for (HlCursor chain = sample->chain; sample->event->has_user_stacks && chain.left;) {
        uint64_t address = hl_cursor_u64(&chain);
        if (address == CONTEXT_USER_DEFERRED && !is_deferred) {
            chain = hl_perf_deferred_chain(session, sample->tid, hl_cursor_u64(&chain));
            is_deferred = true;
            address = PERF_CONTEXT_USER;
        }
        session->stack_is_cut = address == HL_CHAIN_CUT && sample->event->has_nearest_callers;
        if (session->stack_is_cut)
            break;
        if (address >= PERF_CONTEXT_MAX) {
            context = address;
            interrupted = true;
            continue;
        }
        const bool repeats_leaf = interrupted && context == sampled_context;
        const Place place = locate(session, space, context, address - !interrupted);
        interrupted = false;
        if (!repeats_leaf &&
            (place.module->kind == HL_MODULE_FILE || place.module != stack[depth - 1].module))
            stack[depth++] = place;
    }
    return depth;
}

static void count(const HlPerfSession *session, const HlPerfSample *parsed, size_t depth,
                  HlSample sample)
{
    HlEventTally *tally = parsed->event->tally;
    if (!tally)
        return;
    if (session->stack_is_cut) {
        depth--;
        sample.frame =
            hl_profile_cut_frame(tally, session->stack[depth].module, session->stack[depth].offset);
    }
    while (depth--)
        sample.frame = hl_profile_frame(tally, sample.frame, session->stack[depth].module,
                                        session->stack[depth].offset);
    sample.weight = parsed->period;
    hl_profile_sample(tally, &sample);
}

void hl_perf_visit_sample(HlPerfRecord *record, void *context)
{
    HlPerfSession *session = context;
    session->position++;
    if (record->type != PERF_RECORD_SAMPLE)
        return;
    HlPerfSample parsed;
    if (!hl_perf_parse_sample(&session->events, record->body, &parsed)) {
        session->unreadable_records++;
        return;
    }
    if (parsed.event->is_fine_clock) {
        parsed.period = hl_perf_tails_weight(session->tails, record, &parsed);
        if (!parsed.period)
            return;
    }
    hl_perf_gaps_sample(session->gaps, &parsed);
    session->last_time = MAX(session->last_time, parsed.time);
    const HlAddressSpace space = hl_processes_at(
        session->processes, parsed.pid, session->events.untimed ? session->position : parsed.time);
    const size_t depth = locate_stack(session, &space, &parsed, context_of(record));
    const HlSample sample = {
        .program = space.program,
        .time = parsed.time,
        .pid = parsed.pid,
        .tid = parsed.tid,
        .has_stack = parsed.event->has_user_stacks && !parsed.event->has_nearest_callers,
        .has_nearest_callers = parsed.event->has_nearest_callers,
    };
    if (!parsed.readings.left)
        count(session, &parsed, depth, sample);
    const uint64_t read_format = parsed.event->read_format;
    while (hl_perf_next_reading(&session->events, &parsed, read_format))
        count(session, &parsed, depth, sample);
}
