#include "correlate/trial/run/timing.h"

#include <math.h>

#define ERROR_CHANCE 0.001 /* that one interval misses the true speed-up */
/* Moving code about changes a program's speed by a per cent or two, in every round alike. */
#define LEAST_CHANGE 1.03
#define LEAST_BOUND 1.01
#define NO_GAIN_BELOW 1.05

enum {
    TRIMMED_FROM = 8, /* rounds */
    TRIMMED_PART = 5, /* a fifth at each end */
};

/* P(|T| < t) for Student's T, as a finite series in the angle atan(t / sqrt(freedom)). */
static double t_within(double angle, unsigned freedom)
{
    const bool odd = freedom % 2;
    double sum = 0, term = odd ? cos(angle) : 1;
    for (unsigned power = odd; power + 2 <= freedom; power += 2) {
        sum += term;
        term *= cos(angle) * cos(angle) * (power + 1) / (power + 2);
    }
    return odd ? (angle + sin(angle) * sum) / G_PI_2 : sin(angle) * sum;
}

static double t_quantile(unsigned freedom)
{
    double low = 0, high = G_PI_2;
    while (high - low > 1e-9) {
        const double middle = (low + high) / 2;
        *(t_within(middle, freedom) < 1 - ERROR_CHANCE ? &low : &high) = middle;
    }
    return sqrt(freedom) * tan(low);
}

bool hl_is_serial(const HlExit *end)
{
    const double busy = (end->cpu + end->queued) / end->wall;
    return busy > 0.85 && busy < 1.25 && end->cpu < 1.05 * end->wall;
}

static HlClock clock_for(const GArray *rounds)
{
    unsigned old = 0, new = 0, printed = 0;
    HL_EACH_IN (const HlRound, round, rounds) {
        old += hl_is_serial(&round->old.end);
        new += hl_is_serial(&round->new.end);
        printed += round->old.printed > 0 && round->new.printed > 0;
    }
    return printed == rounds->len            ? HL_CLOCK_PRINTED
           : 2 * MIN(old, new) > rounds->len ? HL_CLOCK_CPU
                                             : HL_CLOCK_WALL;
}

static double log_time(const HlRunTime *time, HlClock clock)
{
    if (clock == HL_CLOCK_PRINTED)
        return log(time->printed);
    return log(MAX(clock == HL_CLOCK_CPU ? time->end.cpu : time->end.wall, 1e-6));
}

static int ascending(const void *a, const void *b)
{
    return HL_COMPARE(*(const double *)a, *(const double *)b);
}

static HlSpeed speed_of(const HlTiming *timing)
{
    if (timing->speedup >= LEAST_CHANGE)
        return timing->low > LEAST_BOUND ? HL_SPEED_FASTER : HL_SPEED_UNDECIDED;
    if (timing->speedup <= 1 / LEAST_CHANGE)
        return timing->high < 1 / LEAST_BOUND ? HL_SPEED_SLOWER : HL_SPEED_UNDECIDED;
    return timing->high < NO_GAIN_BELOW ? HL_SPEED_SAME : HL_SPEED_UNDECIDED;
}

/* Tukey and McLaughlin's interval for the trimmed mean of the log ratios: a round that was
 * disturbed does not move it. */
HlTiming hl_timing_by(const GArray *rounds, HlClock clock)
{
    const unsigned count = rounds->len, cut = count >= TRIMMED_FROM ? count / TRIMMED_PART : 0;
    const unsigned kept = count - 2 * cut;
    HlTiming timing = {.clock = clock, .rounds = count};
    g_autofree double *logs = g_new0(double, count);
    for (unsigned i = 0; i < count; i++) {
        const HlRound *round = &g_array_index(rounds, HlRound, i);
        logs[i] = log_time(&round->old, timing.clock) - log_time(&round->new, timing.clock);
    }
    qsort(logs, count, sizeof *logs, ascending);
    double mean = 0, winsorized = 0, squares = 0;
    for (unsigned i = 0; i < count; i++) {
        mean += i >= cut && i < cut + kept ? logs[i] / kept : 0;
        logs[i] = CLAMP(logs[i], logs[cut], logs[cut + kept - 1]);
        winsorized += logs[i] / count;
    }
    for (unsigned i = 0; i < count; i++)
        squares += (logs[i] - winsorized) * (logs[i] - winsorized);
    const double margin = MIN(t_quantile(kept - 1) * sqrt(squares / kept / (kept - 1)), log(1e3));
    timing.speedup = exp(mean);
    timing.low = exp(mean - margin);
    timing.high = exp(mean + margin);
    timing.speed = speed_of(&timing);
    return timing;
}

HlTiming hl_timing_of(const GArray *rounds)
{
    return hl_timing_by(rounds, clock_for(rounds));
}

/* The number that starts a text, by the unit that follows it on its line. */
static double time_at(HlSpan text)
{
    g_autoptr(GArray) fields = hl_fields_of(text);
    const HlField *field = (const HlField *)(const void *)fields->data;
    for (guint i = 0; i < fields->len; i++)
        if (hl_field_is_number(&field[i]))
            return field[i].value * (i + 1 < fields->len && field[i + 1].kind == HL_FIELD_TIME_UNIT
                                         ? field[i + 1].value
                                         : 1);
    return 0;
}

double hl_printed_time(const HlProducts *products, HlPattern *metric)
{
    static HlPattern table = {.source = "(?m)^\\S+ +([\\d.]+) ([nmu]?s) +[\\d.]+ \\2 +\\d+\\b"};
    double sum = 0, logs = 0;
    unsigned count = 0;
    HL_EACH (const HlProduct, product, products->items) {
        if (product->kind != HL_PRODUCT_STREAM)
            continue;
        size_t size;
        const char *text = g_bytes_get_data(product->bytes, &size);
        g_autoptr(GArray) spans = hl_match_all(metric ?: &table, (HlSpan){text, size});
        for (guint i = 0; i < spans->len; i++) {
            HlSpan line = g_array_index(spans, HlSpan, i);
            while (line.start + line.length < text + size && line.start[line.length] != '\n')
                line.length++;
            const double time = time_at(line);
            sum += time;
            logs += time > 0 ? log(time) : 0;
            count += time > 0;
        }
    }
    /* A table's benchmarks count alike, however long one iteration of each is. */
    return metric || !count ? sum : exp(logs / count);
}
