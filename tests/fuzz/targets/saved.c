/* A saved JSON report: read, restored, and shown by each kind of writer. */
#include "correlate/input/saved.h"

#include "correlate/analyze.h"
#include "correlate/input/inputs.h"
#include "report/html/html.h"
#include "report/json/document.h"
#include "report/review/review.h"
#include "report/text/text.h"
#include "tests/fuzz/harness.h"

static void say(const char *format, ...)
{
    g_assert_nonnull(format);
}

static void show(const HlAnalysis *analysis, size_t choice)
{
    static HlWriter *const writers[] = {hl_write_text_report, hl_write_html, hl_write_trials,
                                        hl_write_sarif, hl_write_markdown};
    const HlView view = {.top = UINT_MAX, .width = 80, .root = "/absent", .say = say};
    g_autoptr(GString) out = g_string_new(NULL);
    g_assert_true(hl_write_json_report(analysis, &view, out, NULL));
    g_assert_true(g_utf8_validate_len(out->str, out->len, NULL));
    yajl_val again = yajl_tree_parse(out->str, NULL, 0);
    g_assert_nonnull(again);
    yajl_tree_free(again);
    writers[choice % G_N_ELEMENTS(writers)](analysis, &view, g_string_truncate(out, 0), NULL);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(HlInput) input = fuzz_input(data, size);
    if (!input)
        return 0;
    g_autoptr(GError) error = NULL;
    HlSaved *saved = hl_saved_read(input, &error);
    fuzz_check_outcome(saved, error);
    if (!saved)
        return 0;
    const char *const none[] = {NULL};
    g_autoptr(HlProblems) problems = hl_problems_new();
    g_autoptr(HlInputs) inputs = hl_inputs_read(none, NULL, problems);
    g_ptr_array_add(inputs->saved, saved);
    inputs->usable++;
    g_autoptr(HlAnalysis) analysis =
        hl_analyze(inputs, hl_resolver_new(none, none), HL_ALL_LOOPS, problems);
    show(analysis, size);
    return 0;
}
