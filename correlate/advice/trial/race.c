#include "correlate/advice/trial/race.h"

#include <math.h>
#include <string.h>

#include "ccff/base/progress.h"

/* Numbers this close, in relation to their size, count as differing by rounding. */
#define ROUNDING 1e-2

static const char *command_for(const char *command, const char *program)
{
    g_autoptr(GString) text = g_string_new(command);
    g_string_replace(text, "{}", hl_shell_word(program), 0);
    return hl_intern(text->str);
}

typedef struct {
    double seconds;
    int status;
    GBytes *output;
} Lap;

static void clear_lap(Lap *lap)
{
    g_clear_pointer(&lap->output, g_bytes_unref);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Lap, clear_lap)

static bool run_lap(HlWorkshop *workshop, const char *command, const char *program, Lap *lap,
                    GError **error)
{
    g_autoptr(GPtrArray) words = g_ptr_array_new(), jobs = g_ptr_array_new();
    g_ptr_array_add(words, "/bin/sh");
    g_ptr_array_add(words, "-c");
    g_ptr_array_add(words, (void *)command_for(command, program));
    HlJob job = {.words = words, .output = hl_intern_printf("%s.out", program)};
    g_ptr_array_add(jobs, &job);
    hl_workshop_run(workshop, jobs);
    char *text;
    size_t size;
    if (!job.finished)
        return hl_fail(error, HL_ERROR_FAILED, "%s", hl_job_failure(&job));
    if (!g_file_get_contents(job.output, &text, &size, error))
        return false;
    *lap = (Lap){job.seconds, job.status, g_bytes_new_take(text, size)};
    return true;
}

/* Whether two texts are the same but for small differences in their numbers. */
static bool differ_by_rounding(const char *a, const char *b)
{
    while (*a && *b) {
        char *end_a, *end_b;
        const bool numbers = strchr("0123456789-.", *a) && strchr("0123456789-.", *b);
        const double x = numbers ? g_ascii_strtod(a, &end_a) : 0,
                     y = numbers ? g_ascii_strtod(b, &end_b) : 0;
        if (numbers && end_a > a && end_b > b) {
            if (fabs(x - y) > ROUNDING * MAX(MAX(fabs(x), fabs(y)), ROUNDING))
                return false;
            a = end_a;
            b = end_b;
        } else if (*a++ != *b++) {
            return false;
        }
    }
    return !*a && !*b;
}

static HlOutput compare(const Lap *old, const Lap *new)
{
    if (old->status != new->status)
        return HL_OUTPUT_DIFFERENT;
    if (g_bytes_equal(old->output, new->output))
        return HL_OUTPUT_SAME;
    size_t size;
    const char *before = g_bytes_get_data(old->output, &size),
               *after = g_bytes_get_data(new->output, NULL);
    return before && after && strlen(before) == size && differ_by_rounding(before, after)
               ? HL_OUTPUT_ROUNDED
               : HL_OUTPUT_DIFFERENT;
}

static int ascending(const void *a, const void *b)
{
    return HL_COMPARE(*(const double *)a, *(const double *)b);
}

bool hl_race(HlWorkshop *workshop, const char *command, unsigned rounds, const char *old,
             const char *new, HlProof *proof, GError **error)
{
    hl_progress_begin("timing a trial", 1 + 2 * (uint64_t)rounds);
    g_auto(Lap) first = {0}; /* also warms the caches */
    if (!run_lap(workshop, command, old, &first, error))
        return false;
    if (first.status)
        return hl_fail(error, HL_ERROR_FAILED,
                       "the --run command fails with the unchanged program");
    g_autoptr(GArray) ratios = g_array_new(false, false, sizeof(double));
    HlOutput output = HL_OUTPUT_SAME;
    bool varies = false, failed = false;
    for (unsigned round = 0; round < rounds; round++) {
        g_auto(Lap) before = {0}, after = {0};
        /* Each goes first in every other round. */
        if (!run_lap(workshop, command, round % 2 ? old : new, round % 2 ? &before : &after,
                     error) ||
            !run_lap(workshop, command, round % 2 ? new : old, round % 2 ? &after : &before, error))
            return false;
        g_array_append_vals(ratios, (double[]){before.seconds / after.seconds}, 1);
        varies |= compare(&first, &before) != HL_OUTPUT_SAME;
        failed |= after.status != 0;
        output = MAX(output, compare(&first, &after));
    }
    g_array_sort(ratios, ascending);
    const double *sorted = (const double *)(const void *)ratios->data;
    proof->speedup = (sorted[(rounds - 1) / 2] + sorted[rounds / 2]) / 2;
    proof->slowest = sorted[0];
    proof->fastest = sorted[rounds - 1];
    proof->output = varies && !failed ? HL_OUTPUT_VARIES : output;
    return true;
}
