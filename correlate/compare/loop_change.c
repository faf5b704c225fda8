#include "correlate/compare/steps.h"

typedef enum {
    STATE_UNKNOWN,
    STATE_VECTOR,
    STATE_SCALAR,
    STATE_COUNT,
} State;

static bool is_checked(const HlLoop *loop)
{
    return loop->compiled.ran != HL_RAN_UNKNOWN;
}

/* Of the code, and not of one run, which only one of the builds may have had. */
static State state_of(const HlLoop *loop, bool by_code)
{
    if (loop->diagnosis.cause == HL_CAUSE_LIBRARY_CALL)
        return STATE_UNKNOWN;
    if (by_code && is_checked(loop)) {
        const bool bypassed = loop->diagnosis.cause == HL_CAUSE_OVERLAP_AT_RUN_TIME ||
                              loop->diagnosis.cause == HL_CAUSE_SHORT_TRIP_COUNT;
        return hl_loop_code_bits(loop) || bypassed ? STATE_VECTOR : STATE_SCALAR;
    }
    /* GCC says "vectorized" of a sum that it adds lane by lane. */
    if (loop->verdict.says == HL_SAYS_VECTORIZED && loop->diagnosis.cause == HL_CAUSE_FP_REDUCTION)
        return STATE_SCALAR;
    if (loop->verdict.says == HL_SAYS_VECTORIZED)
        return hl_loop_code_bits(loop) || !is_checked(loop) ? STATE_VECTOR : STATE_UNKNOWN;
    if (loop->verdict.says == HL_SAYS_NOT_VECTORIZED)
        return loop->diagnosis.cause == HL_CAUSE_NONE ? STATE_VECTOR : STATE_SCALAR;
    return is_checked(loop) ? state_of(loop, true) : STATE_UNKNOWN;
}

static uint32_t lanes_of(const HlLoop *loop)
{
    uint32_t lanes = 0;
    HL_EACH (const HlNote, note, loop->verdict.notes)
        lanes = MAX(lanes, note->remark->lanes);
    return lanes;
}

/* Some copies of a loop, counted by their state. */
typedef struct {
    unsigned count[STATE_COUNT];
    const HlLoop *first[STATE_COUNT]; /* but the widest of those with vector code */
} Copies;

static bool same_copy(const HlLoop *a, const HlLoop *b)
{
    return a->function == b->function && a->inlined_into == b->inlined_into;
}

static uint32_t width_of(const HlLoop *loop)
{
    return hl_loop_code_bits(loop) ?: lanes_of(loop);
}

/* Of those in the same function as `like`, or of all. */
static Copies count(const HlFingerprint *fingerprint, const HlLoop *like, bool by_code)
{
    Copies copies = {0};
    copies.count[STATE_SCALAR] = !fingerprint->copies->len;
    HL_EACH (const HlLoop, loop, fingerprint->copies) {
        if (like && !same_copy(loop, like))
            continue;
        const State state = state_of(loop, by_code);
        if (!copies.count[state]++ ||
            (state == STATE_VECTOR && width_of(loop) > width_of(copies.first[state])))
            copies.first[state] = loop;
    }
    return copies;
}

static bool any_checked(const HlFingerprint *fingerprint)
{
    HL_EACH (const HlLoop, loop, fingerprint->copies)
        if (is_checked(loop))
            return true;
    return false;
}

/* Copies also come and go with inlining, so both counts have to move. */
static bool turned(const Copies *old, const Copies *new, State from, State to, bool strict)
{
    return new->count[from] < old->count[from] && new->count[to] > old->count[to] &&
           (!strict || !new->count[from] || !old->count[to]);
}

static bool is_narrower(const HlLoop *old, const HlLoop *new)
{
    if (!old || !new || is_checked(old) != is_checked(new))
        return false;
    if (hl_loop_code_bits(old) || hl_loop_code_bits(new))
        return hl_loop_code_bits(new) && hl_loop_code_bits(new) < hl_loop_code_bits(old);
    return lanes_of(new) && lanes_of(new) < lanes_of(old);
}

static HlCauses suggested(const HlLoop *loop)
{
    HlCauses causes = 0;
    HL_EACH (const HlNote, note, loop->verdict.notes)
        causes |= note->remark->suggests;
    return causes;
}

/* With other witnesses one obstacle can get another name, so the compiler then has to agree. */
static bool has_other_cause(const HlLoop *old, const HlLoop *new)
{
    if (!old || !new || old->diagnosis.cause == new->diagnosis.cause ||
        !hl_cause_is_fault(old->diagnosis.cause) || !hl_cause_is_fault(new->diagnosis.cause) ||
        old->diagnosis.cause == HL_CAUSE_UNKNOWN || new->diagnosis.cause == HL_CAUSE_UNKNOWN)
        return false;
    const bool alike = is_checked(old) == is_checked(new) && !old->end_line == !new->end_line &&
                       !old->time.total.samples == !new->time.total.samples;
    return alike || (suggested(old) && suggested(new) && suggested(old) != suggested(new));
}

/* Tells of the gravest change, unless `change` has a graver one. */
static bool compare(const Copies *old, const Copies *new, bool strict, HlChange *change, bool found)
{
    const HlLoop *const *was = old->first, *const *is = new->first;
    HlChange own;
    if (turned(old, new, STATE_VECTOR, STATE_SCALAR, strict))
        own = (HlChange){.kind = HL_CHANGE_STOPPED, was[STATE_VECTOR], is[STATE_SCALAR]};
    else if (is_narrower(was[STATE_VECTOR], is[STATE_VECTOR]))
        own = (HlChange){.kind = HL_CHANGE_NARROWER, was[STATE_VECTOR], is[STATE_VECTOR]};
    else if (turned(old, new, STATE_SCALAR, STATE_VECTOR, strict))
        own = (HlChange){.kind = HL_CHANGE_STARTED, was[STATE_SCALAR], is[STATE_VECTOR]};
    else if (old->count[STATE_SCALAR] == 1 && new->count[STATE_SCALAR] == 1 &&
             has_other_cause(was[STATE_SCALAR], is[STATE_SCALAR]))
        own = (HlChange){.kind = HL_CHANGE_CAUSE, was[STATE_SCALAR], is[STATE_SCALAR]};
    else
        return found;
    if (!found || own.kind < change->kind)
        *change = own;
    return true;
}

bool hl_loop_change_compare(const HlFingerprint *old, const HlFingerprint *new, HlChange *change)
{
    const bool by_code = any_checked(old) && any_checked(new);
    Copies was = count(old, NULL, by_code), is = count(new, NULL, by_code);
    bool found = compare(&was, &is, true, change, false);
    if (!old->copies->len || old->copies->len + new->copies->len <= 2)
        return found;
    const HlLoop *last = NULL;
    HL_EACH (const HlLoop, loop, new->copies) {
        if (last && same_copy(last, loop))
            continue;
        last = loop;
        was = count(old, loop, by_code);
        is = count(new, loop, by_code);
        found = compare(&was, &is, false, change, found);
    }
    return found;
}

const HlLoop *hl_loop_change_missed_copy(const HlFingerprint *fingerprint)
{
    HL_EACH (const HlLoop, loop, fingerprint->copies)
        if (state_of(loop, true) == STATE_SCALAR && hl_cause_is_fault(loop->diagnosis.cause))
            return loop;
    return NULL;
}

const HlLoop *hl_loop_change_vector_copy(const HlFingerprint *fingerprint)
{
    return count(fingerprint, NULL, true).first[STATE_VECTOR];
}

const char *hl_loop_change_headline(const HlChange *change)
{
    static const char *const words[] = {
        [HL_CHANGE_MUST_VECTORIZE] = "must vectorize, but is scalar",
        [HL_CHANGE_STOPPED] = "stopped vectorizing",
        [HL_CHANGE_MAY_HAVE_STOPPED] = "may have stopped vectorizing",
        [HL_CHANGE_UNSEEN] = "can no longer be seen",
        [HL_CHANGE_NEW_MISSED] = "new loop, not vectorized",
        [HL_CHANGE_STARTED] = "started vectorizing",
    };
    const HlLoop *old = change->before, *new = change->after;
    if (change->kind == HL_CHANGE_NARROWER && hl_loop_code_bits(old))
        return hl_intern_printf("narrower vectors: %u bits, was %u", hl_loop_code_bits(new),
                                hl_loop_code_bits(old));
    if (change->kind == HL_CHANGE_NARROWER)
        return hl_intern_printf("narrower vectors: %u lanes, was %u", lanes_of(new), lanes_of(old));
    if (change->kind == HL_CHANGE_CAUSE)
        return hl_intern_printf("cause changed: %s, was %s", hl_cause_name(new->diagnosis.cause),
                                hl_cause_name(old->diagnosis.cause));
    return words[change->kind];
}
