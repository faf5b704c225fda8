#include "report/common/limit_words.h"

#include <math.h>

#include "ccff/base/collections.h"
#include "report/common/page.h"
#include "report/common/words.h"

#define LEAST_REST 0.05 /* of the time, as sampling errors add up too */
#define LEAST_GAIN 1.02 /* that is worth words */

enum {
    SUBJECT_WIDTH = 40,
    MOST_SHOWN = 2, /* hints of one loop, in the text */
};

const char *hl_limit_status(HlLimit limit)
{
    static const char *const words[HL_LIMIT_COUNT] = {[HL_LIMIT_MEMORY] = "waits on memory",
                                                      [HL_LIMIT_LATENCY] = "waits on a chain",
                                                      [HL_LIMIT_BRANCH] = "mispredicts",
                                                      [HL_LIMIT_DIVIDE] = "waits on the divider",
                                                      [HL_LIMIT_SHARING] = "shares cache lines"};
    return words[limit];
}

static const char *size_words(uint64_t bytes)
{
    static const char *const units[] = {"bytes", "KiB", "MiB", "GiB", "TiB"};
    double size = (double)bytes;
    size_t unit = 0;
    for (; size >= 1000 && unit + 1 < G_N_ELEMENTS(units); unit++)
        size /= 1024;
    return hl_intern_printf("%.*f %s", unit && size < 9.95, size, units[unit]);
}

static const char *trips_words(HlTrips trips)
{
    if (!trips.median)
        return NULL;
    const char *count = hl_text_count(trips.median, "iteration");
    if (trips.low == trips.high)
        return hl_intern_printf("%s at a time", count);
    return 4 * (trips.high - trips.low) < trips.median
               ? hl_intern_printf("about %s at a time", count)
               : hl_intern_printf("about %s at a time (%s to %s)", count, hl_text_number(trips.low),
                                  hl_text_number(trips.high));
}

static const char *bytes_words(const HlMeasurement *m)
{
    const char *size = hl_intern_printf("over %s", size_words(m->bytes));
    uint64_t largest = 0;
    for (unsigned level = 0; level < HL_CACHE_LEVELS; level++) {
        if (m->bytes <= m->caches.sizes[level])
            return hl_intern_printf("%s, which fits L%u", size, level + 1);
        largest = MAX(largest, m->caches.sizes[level]);
    }
    return largest ? hl_intern_printf("%s, against %s of cache", size, size_words(largest)) : size;
}

static const char *joined(const char *first, const char *separator, const char *second)
{
    return first && second ? hl_intern_printf("%s%s%s", first, separator, second) : first ?: second;
}

const char *hl_loop_extent_words(const HlLoop *loop)
{
    const HlMeasurement *m = &loop->measurement;
    /* So few are only the part of the data that could be followed. */
    const bool is_telling = m->bytes > 64;
    return joined(trips_words(m->trips), ", ", is_telling ? bytes_words(m) : NULL);
}

static const char *subject_words(const HlMeasurement *m, const char *unnamed)
{
    const char *name = m->subject ? hl_text_clip(m->subject, SUBJECT_WIDTH) : unnamed;
    return m->site.line ? hl_intern_printf("%s on line %u", name, m->site.line) : name;
}

static const char *stride_words(const HlMeasurement *m)
{
    HL_EACH_IN (const HlAccess, access, m->accesses)
        if (access->has_stride && !g_strcmp0(access->text, m->subject))
            return hl_intern_printf("steps %s",
                                    hl_text_count((uint64_t)ABS(access->stride), "byte"));
    return "takes a new cache line each time";
}

static const char *memory_words(const HlMeasurement *m)
{
    const char *subject = subject_words(m, "a load");
    if (m->stall == HL_STALL_STREAM)
        return "it asks for data faster than that can come";
    if (m->stall == HL_STALL_STRIDE)
        return hl_intern_printf("%s %s", subject, stride_words(m));
    return hl_intern_printf("%.0f%% of its time waits for %s%s", 100 * m->waiting, subject,
                            m->stall == HL_STALL_DEPENDENT ? ", which decides the next address"
                                                           : "");
}

const char *hl_loop_limit_words(const HlLoop *loop)
{
    const HlMeasurement *m = &loop->measurement;
    switch (m->limit) {
    case HL_LIMIT_MEMORY:
        return memory_words(m);
    case HL_LIMIT_LATENCY:
        return m->stall == HL_STALL_FORWARDING
                   ? hl_intern_printf("%s waits for a store that holds only a part of it",
                                      subject_words(m, "a load"))
               : m->chain_cycles < 1
                   ? "each pass waits for the one before"
                   : hl_intern_printf("each iteration waits about %.0f cycles for the one before",
                                      m->chain_cycles);
    case HL_LIMIT_BRANCH:
        return hl_intern_printf("%s is hard to predict", subject_words(m, "the branch"));
    case HL_LIMIT_DIVIDE:
        return hl_intern_printf("%.0f%% of its time waits for %s", 100 * m->waiting,
                                subject_words(m, "a division or root"));
    case HL_LIMIT_SHARING:
        return hl_intern_printf("threads store to %s, in %s",
                                m->stall == HL_STALL_ONE_CELL ? "one address" : "one cache line",
                                subject_words(m, "the store"));
    case HL_LIMIT_UNKNOWN:
        return m->stall == HL_STALL_MISPREDICTION
                   ? hl_intern_printf("%s is mispredicted at times", subject_words(m, "the branch"))
               : m->stall ? memory_words(m)
                          : NULL;
    case HL_LIMIT_THROUGHPUT:
        return "the number of instructions limits it";
    default:
        return NULL;
    }
}

const char *hl_loop_measured_words(const HlLoop *loop)
{
    const GArray *overlaps = loop->measurement.overlaps;
    const HlSeenOverlap *first = overlaps->len ? &g_array_index(overlaps, HlSeenOverlap, 0) : NULL;
    const char *overlap = first
                              ? hl_intern_printf("%s %s %s", first->stored,
                                                 first->in_place ? "is" : "overlaps", first->other)
                              : NULL;
    return joined(joined(hl_loop_extent_words(loop), "; ", hl_loop_limit_words(loop)), "; ",
                  overlap);
}

const char *hl_access_words(const HlAccess *access)
{
    if (!access->has_stride)
        return hl_intern_printf("%s has no known stride", access->text);
    return hl_intern_printf("%s steps %s%s", access->text, access->stride < 0 ? "back " : "",
                            hl_text_count((uint64_t)ABS(access->stride), "byte"));
}

const char *hl_gain_range(HlGain gain)
{
    const int digits = gain.low < 1.5 ? 2 : gain.low < 10;
    return gain.high ? hl_intern_printf("%.*f to %.*f\u00d7", digits, gain.low, digits, gain.high)
                     : NULL;
}

const char *hl_hint_with_gain(const HlHint *hint)
{
    if (hint->gain.high <= LEAST_GAIN || hint->proof.timing.speed)
        return hint->text;
    const char *gain =
        hl_intern_printf("the program should run %s as fast", hl_gain_range(hint->gain));
    const bool has_conditions =
        hint->words && !g_str_equal(hint->words, hint->text) && g_str_has_suffix(hint->text, ")");
    return has_conditions
               ? hl_intern_printf("%.*s; %s)", (int)strlen(hint->text) - 1, hint->text, gain)
               : hl_intern_printf("%s (%s)", hint->text, gain);
}

static double expected(const HlHint *hint)
{
    return hint->proof.timing.speedup ?: sqrt(hint->gain.low * hint->gain.high);
}

const HlHint *hl_loop_best_hint(const HlLoop *loop)
{
    const HlHint *best = NULL;
    HL_EACH_IN (const HlHint, hint, hl_loop_hints(loop))
        if (hint_at < MOST_SHOWN && hint->gain.high && (!hint->tried || hint->proof.recommended) &&
            (!best || expected(hint) > expected(best) + 0.25 * (expected(best) - 1)))
            best = hint;
    return best;
}

/* A hint's gain, with that of the same flags in the other files that are told to add them. */
static HlGain gain_with_others(const HlAnalysis *analysis, const HlLoop *own, const HlHint *hint,
                               unsigned *others)
{
    HlGain rest = {1 / hint->gain.low, 1 / hint->gain.high};
    g_autoptr(GHashTable) places = g_hash_table_new(NULL, NULL),
                          files = g_hash_table_new(NULL, NULL);
    g_hash_table_add(places, (void *)hl_loop_users_place(own));
    g_hash_table_add(files, (void *)own->site.file);
    HL_EACH (const HlLoop, loop, analysis->loops)
        HL_EACH_IN (const HlHint, same, hl_loop_hints(loop))
            if (!hint->tried && (hint->is_shared || hl_hint_is_flag(hint)) &&
                g_str_equal(same->text, hint->text) && same->gain.high &&
                g_hash_table_add(places, (void *)hl_loop_users_place(loop)) &&
                g_hash_table_add(files, (void *)loop->site.file)) {
                rest.low -= 1 - 1 / same->gain.low;
                rest.high -= 1 - 1 / same->gain.high;
            }
    *others = g_hash_table_size(places) - 1;
    return g_hash_table_size(files) > 1 && !hint->is_shared
               ? (HlGain){1 / fmax(rest.low, LEAST_REST), 1 / fmax(rest.high, LEAST_REST)}
               : hint->gain;
}

const char *hl_report_priority(const HlAnalysis *analysis)
{
    const HlLoop *first = NULL;
    HlHint best = {.gain = {LEAST_GAIN, LEAST_GAIN}};
    unsigned others = 0;
    bool is_first_hint = false;
    HL_EACH (const HlLoop, loop, analysis->loops) {
        const HlHint *own = hl_loop_best_hint(loop);
        if (!own)
            continue;
        unsigned count;
        HlHint hint = *own;
        hint.gain = gain_with_others(analysis, loop, own, &count);
        if (expected(&hint) > expected(&best)) {
            first = loop;
            best = hint;
            others = count;
            is_first_hint = own == &g_array_index(hl_loop_hints(loop), HlHint, 0);
        }
    }
    /* A small gain that may be none is no priority. */
    if (!first || analysis->tuning || (!best.tried && best.gain.low <= 1 && expected(&best) < 1.1))
        return NULL;
    const double timed = best.proof.timing.speedup;
    return hl_intern_printf(
        "Most worth doing: the %sfix for %s%s, which %s the program %s as fast.",
        is_first_hint ? "" : "other ", hl_loop_users_place(first),
        others ? hl_intern_printf(" and %u other loop%s", others, others > 1 ? "s" : "") : "",
        timed               ? "makes"
        : best.gain.low < 1 ? "may make"
                            : "should make",
        timed ? hl_intern_printf("%.2f\u00d7", timed) : hl_gain_range(best.gain));
}
