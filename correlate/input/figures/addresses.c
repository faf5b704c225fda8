/* Steps, spans and overlap, from the addresses that samples show. */
#include "ccff/base/collections.h"
#include "correlate/input/figures/figures.h"

enum {
    MOST_GROUPS = 64,
    MOST_OVERLAPS = 8,
    LEAST_ADDRESSES = 3,
    LARGEST_STEP = 1 << 30,
    NEIGHBOURS =
        1 << 16,     /* bytes between two walks, as of a stencil's rows, that share their data */
    WIDEST_GAP = 16, /* within one array, in typical gaps between its sampled addresses */
};

/* The accesses that are a constant apart. */
typedef struct {
    const HlMemoryUse *first, *store;
    int64_t low, high; /* the bytes that they cover in one pass, from the first's address */
    GArray *addresses, *steps;
    bool is_known; /* these three are of the latest sample */
    int64_t address, step;
    unsigned following;
} Group;

struct HlAddressLog {
    const HlDataFlow *pass;
    HlLoopFigures *figures;
    GArray *stores, *groups;
    unsigned samples;
    uint32_t pid; /* addresses are compared within one process */
    struct {
        unsigned seen, in_place;
    } overlaps[MOST_GROUPS][MOST_GROUPS];
};

static uint64_t place_of(const HlAddressLog *log, const HlMemoryUse *access)
{
    return hl_code_instruction(log->pass->code, access->instruction)->address;
}

static void add_to_group(GArray *groups, const HlMemoryUse *access)
{
    Group *group = NULL;
    HL_EACH_IN (Group, known, groups)
        group = known->first->base == access->base && !hl_datum_is_constant(access->base) &&
                        ABS(hl_wrapping_sum(access->offset, -1, known->first->offset) / 2) <
                            NEIGHBOURS / 2
                    ? known
                    : group;
    if (!group && groups->len == MOST_GROUPS)
        return;
    if (!group) {
        const Group fresh = {access, .addresses = g_array_new(false, false, sizeof(int64_t)),
                             .steps = g_array_new(false, false, sizeof(int64_t))};
        group = &g_array_index(g_array_append_val(groups, fresh), Group, groups->len - 1);
    }
    const int64_t offset = hl_wrapping_sum(access->offset, -1, group->first->offset);
    group->low = MIN(group->low, offset);
    group->high = MAX(group->high, offset + access->size);
    group->store = group->store ?: access->is_store ? access : NULL;
}

HlAddressLog *hl_address_log_new(const HlDataFlow *pass, HlLoopFigures *figures, GArray *stores)
{
    HlAddressLog *log = g_new0(HlAddressLog, 1);
    log->pass = pass;
    log->figures = figures;
    log->stores = stores;
    log->groups = g_array_new(false, false, sizeof(Group));
    HL_EACH (const HlMemoryUse, access, pass->accesses)
        if (!hl_dataflow_is_spill(pass, access->address) &&
            (access->is_store || access->address->evolution != HL_EVOLUTION_INVARIANT))
            add_to_group(log->groups, access);
    return log;
}

/* Once a walk along pointers has loaded the next, that is as good an address as the last. */
static bool address_of(HlValuation *now, HlDatum *address, int64_t *number)
{
    if (hl_valuation_number(now, address, number))
        return true;
    const HlDatum terms = hl_datum_terms(address);
    *number = terms.offset;
    for (uint32_t i = 0; i < terms.count; i++) {
        const HlDatum *term = terms.in[i];
        int64_t value;
        if (!hl_valuation_number(now, term, &value) &&
            !(term->next && hl_valuation_number(now, term->next, &value)))
            return false;
        *number = hl_wrapping_sum(*number, terms.factor[i], value);
    }
    return true;
}

static bool is_valid_address(int64_t address)
{
    return address > 0 && address < INT64_C(1) << 57;
}

static void read_group(Group *group, HlValuation *now, bool keeps_address)
{
    HlDatum *address = group->first->address;
    if (!hl_valuation_step(now, address, &group->step) || group->step <= -LARGEST_STEP ||
        group->step >= LARGEST_STEP)
        group->step = 0;
    if (group->step)
        g_array_append_val(group->steps, group->step);
    group->is_known = address_of(now, address, &group->address) && is_valid_address(group->address);
    /* The code spelled it out. */
    if (group->is_known && group->address <= UINT32_MAX && now->sample->bias > UINT32_MAX)
        group->address += now->sample->bias % (INT64_C(1) << 57);
    if (group->is_known && keeps_address)
        g_array_append_val(group->addresses, group->address);
}

typedef struct {
    double start, end;
} Extent;

/* The bytes from its first pass of this entry to the last, as far as the sample shows those. */
static Extent extent_of(const Group *group, HlLoopProgress progress)
{
    const double back = -(double)group->step * (double)(MAX(progress.done, 1) - 1),
                 ahead = (double)group->step * (double)(MAX(progress.left, 1) - 1);
    return (Extent){(double)(group->address + group->low) + MIN(back, ahead),
                    (double)(group->address + group->high) + MAX(back, ahead)};
}

static bool do_overlap(const Group *a, const Group *b, HlLoopProgress progress)
{
    const Extent x = extent_of(a, progress), y = extent_of(b, progress);
    const int64_t step = ABS(a->step), width_a = a->high - a->low, width_b = b->high - b->low;
    if (x.start >= y.end || y.start >= x.end)
        return false;
    if (width_a >= step && width_b >= ABS(b->step))
        return true;
    /* Two columns of one matrix never meet. */
    if (!step || a->step != b->step)
        return false;
    const int64_t lead = ((b->address + b->low - a->address - a->low) % step + step) % step;
    return lead < width_a || lead + width_b > step;
}

static bool is_regular(const Group *group)
{
    return group->is_known &&
           (group->step || group->first->address->evolution == HL_EVOLUTION_INVARIANT);
}

static void compare_groups(HlAddressLog *log, HlLoopProgress progress)
{
    HL_EACH_IN (Group, a, log->groups) {
        bool follows = false;
        HL_EACH_IN (const Group, b, log->groups) {
            if (a == b || !is_regular(a) || !is_regular(b))
                continue;
            follows |=
                b < a && a->step == b->step && ABS(a->address - b->address) < NEIGHBOURS &&
                (ABS(a->step) <= a->high - a->low || ABS(a->address - b->address) < HL_CACHE_LINE);
            if (!a->store || !do_overlap(a, b, progress))
                continue;
            log->overlaps[a_at][b_at].seen++;
            log->overlaps[a_at][b_at].in_place +=
                a->step == b->step && a->address + a->low == b->address + b->low;
        }
        a->following += follows;
    }
}

/* Threads may take over each other's rows, but a walk is soon elsewhere. */
static void note_stores(const HlAddressLog *log, HlSampleOrigin origin)
{
    HL_EACH_IN (const Group, group, log->groups) {
        if (!group->store || !group->is_known || group->step)
            continue;
        const int64_t offset = hl_wrapping_sum(group->store->offset, -1, group->first->offset);
        const HlSampledStore store = {origin, (uint64_t)hl_wrapping_sum(group->address, 1, offset),
                                      place_of(log, group->store), log->figures};
        g_array_append_val(log->stores, store);
    }
}

void hl_address_log_add(HlAddressLog *log, HlValuation *now, HlLoopProgress progress,
                        HlSampleOrigin origin)
{
    log->pid = log->pid ?: origin.pid;
    log->samples++;
    HL_EACH_IN (Group, group, log->groups)
        read_group(group, now, origin.pid == log->pid);
    if (log->samples % 4 == 1)
        compare_groups(log, progress);
    note_stores(log, origin);
}

static int rising(const void *a, const void *b)
{
    return HL_COMPARE(*(const int64_t *)a, *(const int64_t *)b);
}

/* The sum of the gaps between sorted addresses, where a far wider one leads to another array. */
static uint64_t span_of(GArray *addresses)
{
    if (addresses->len < LEAST_ADDRESSES)
        return 0;
    g_array_sort(addresses, rising);
    g_autoptr(GArray) gaps = g_array_new(false, false, sizeof(int64_t));
    for (guint i = 1; i < addresses->len; i++) {
        const int64_t gap =
            g_array_index(addresses, int64_t, i) - g_array_index(addresses, int64_t, i - 1);
        if (gap)
            g_array_append_val(gaps, gap);
    }
    g_array_sort(gaps, rising);
    /* Where addresses recur, nearly all that there are have been seen. */
    const bool is_whole = 2 * gaps->len < addresses->len;
    const int64_t typical = gaps->len ? g_array_index(gaps, int64_t, (gaps->len - 1) * 2 / 3) : 0;
    uint64_t span = sizeof(uint64_t);
    HL_EACH_IN (const int64_t, gap, gaps)
        span += (uint64_t)(is_whole                      ? MIN(*gap, HL_CACHE_LINE)
                           : *gap / WIDEST_GAP > typical ? typical
                                                         : *gap);
    return is_whole ? span : span + 2 * span / MAX(addresses->len, 1);
}

/* The one that nearly all samples show; else 0. */
static int64_t usual_step(GArray *steps)
{
    if (steps->len < LEAST_ADDRESSES)
        return 0;
    g_array_sort(steps, rising);
    const int64_t low = g_array_index(steps, int64_t, steps->len / 10);
    return low == g_array_index(steps, int64_t, steps->len - 1 - steps->len / 10) ? low : 0;
}

static void add_overlaps(const HlAddressLog *log, HlLoopFigures *figures)
{
    HL_EACH_IN (const Group, a, log->groups)
        HL_EACH_IN (const Group, b, log->groups) {
            const unsigned seen = log->overlaps[a_at][b_at].seen;
            /* One sample alone may have been torn by another that took its place. */
            if (seen < 2 || figures->overlaps->len == MOST_OVERLAPS)
                continue;
            const HlOverlapFigures overlap = {place_of(log, a->store), place_of(log, b->first),
                                              log->overlaps[a_at][b_at].in_place == seen};
            g_array_append_val(figures->overlaps, overlap);
        }
}

typedef struct {
    uint64_t low, middle, high; /* of its addresses, without the outer tenths */
    uint64_t span;
} Area;

static Area area_of(const GArray *sorted, uint64_t span)
{
    const int64_t *all = (const int64_t *)(void *)sorted->data;
    const guint tenth = sorted->len / 10;
    return (Area){(uint64_t)all[tenth], (uint64_t)all[sorted->len / 2],
                  (uint64_t)all[sorted->len - 1 - tenth], span};
}

/* An area that is much wider than its span has several arrays, and others may lie between them. */
static bool mingle(Area a, Area b)
{
    return MAX(a.middle, b.middle) - MIN(a.middle, b.middle) < MAX(a.span, b.span) / 3 ||
           (a.low < b.high && b.low < a.high && (a.high - a.low) / 2 < a.span &&
            (b.high - b.low) / 2 < b.span);
}

void hl_address_log_finish(HlAddressLog *log)
{
    g_autoptr(GArray) spans = g_array_new(false, false, sizeof(Area));
    HlLoopFigures *figures = log->figures;
    HL_EACH_IN (const Group, group, log->groups) {
        const HlAccessFigures access = {place_of(log, group->first), usual_step(group->steps),
                                        span_of(group->addresses),
                                        2 * group->following > (log->samples + 3) / 4};
        if (access.step || access.span)
            g_array_append_val(figures->accesses, access);
        if (access.span) {
            const Area area = area_of(group->addresses, access.span);
            /* Groups whose addresses mingle are in one array, which counts once. */
            uint64_t fresh = access.span;
            HL_EACH_IN (const Area, known, spans)
                if (mingle(area, *known))
                    fresh = MIN(fresh, access.span - MIN(access.span, known->span));
            figures->span += fresh;
            g_array_append_val(spans, area);
        }
        g_array_unref(group->addresses);
        g_array_unref(group->steps);
    }
    add_overlaps(log, figures);
    g_array_unref(log->groups);
    g_free(log);
}
