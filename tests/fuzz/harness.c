#include "tests/fuzz/harness.h"

#include <math.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "ccff/embed/section.h"
#include "correlate/profile/builder.h"
#include "correlate/source/dependence/legality.h"
#include "correlate/source/facts/facts.h"
#include "correlate/source/parse/tree.h"
#include "correlate/source/scan/compilation.h"

/* GLib warns of a broken precondition and carries on. */
__attribute__((constructor)) static void make_warnings_fatal(void)
{
    g_log_set_always_fatal(G_LOG_LEVEL_CRITICAL | G_LOG_LEVEL_WARNING);
}

const char *fuzz_file(const void *data, size_t size)
{
    static int file = -1;
    if (file < 0)
        file = memfd_create("input", MFD_CLOEXEC);
    g_assert_cmpint(pwrite(file, data, size, 0), ==, (ssize_t)size);
    g_assert_no_errno(ftruncate(file, (off_t)size));
    return hl_intern_printf("/proc/self/fd/%d", file);
}

void fuzz_check_outcome(bool succeeded, const GError *error)
{
    g_assert_true(succeeded == !error);
    g_assert_true(!error || *error->message);
}

HlInput *fuzz_input(const void *data, size_t size)
{
    g_autoptr(GError) error = NULL;
    HlInput *input = hl_input_open(fuzz_file(data, size), &error);
    fuzz_check_outcome(input, error);
    return input;
}

static void check_remarks(HlRemarks *remarks)
{
    const GPtrArray *sorted = hl_remarks_sorted(remarks);
    HL_EACH (const HlRemark, remark, sorted) {
        g_assert_nonnull(remark->message);
        g_assert_cmpuint(remark->count, >, 0);
        const char *const texts[] = {remark->message,  remark->place.dir, remark->place.file,
                                     remark->function, remark->symbol,    remark->callee};
        for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
            g_assert_true(texts[i] == hl_intern(texts[i]));
    }
}

void fuzz_feedback(const HlRecordFormat *format, const uint8_t *data, size_t size)
{
    g_autoptr(HlInput) input = fuzz_input(data, size);
    const char *head = input ? hl_input_head(input, &size) : NULL;
    if (!head || (format->recognize && !format->recognize(head, size)))
        return;
    g_autoptr(HlRemarks) remarks = hl_remarks_new();
    g_autoptr(HlProblems) problems = hl_problems_new();
    g_autoptr(GError) error = NULL;
    const bool whole = format->read(input, remarks, problems, &error);
    fuzz_check_outcome(whole, error);
    check_remarks(remarks);
}

static void check_profile(bool (*read)(HlInput *, HlProfile *, HlProblems *, GError **),
                          HlInput *input, HlDetail detail)
{
    const HlFilter filter = {.detail = detail};
    g_autoptr(HlProfile) profile = hl_profile_new(NULL);
    g_autoptr(HlProblems) problems = hl_problems_new();
    g_autoptr(GError) error = NULL;
    hl_profile_filter(profile, &filter);
    const bool whole = read(input, profile, problems, &error);
    fuzz_check_outcome(whole, error);
    hl_profile_end_input(profile);
    hl_profile_finish(profile);

    uint64_t samples = 0, weight = 0;
    HL_EACH (const HlFrame, frame, profile->frames) {
        g_assert_nonnull(frame->module->path);
        g_assert_cmpuint(frame->weight, <=, profile->weight);
        samples += frame->samples;
        weight += frame->weight;
    }
    g_assert_cmpuint(samples, ==, profile->samples);
    g_assert_cmpuint(weight, ==, profile->weight);
    g_assert_true(isfinite(profile->seconds) && profile->seconds >= 0);
}

void fuzz_profile(bool (*recognize)(const HlInput *input),
                  bool (*read)(HlInput *, HlProfile *, HlProblems *, GError **),
                  const uint8_t *data, size_t size)
{
    /* Samples go through the slicer only with detail. */
    static const HlDetail details[] = {HL_DETAIL_NONE, HL_DETAIL_TIMES};
    for (size_t i = 0; i < G_N_ELEMENTS(details); i++) {
        g_autoptr(HlInput) input = fuzz_input(data, size);
        if (input && recognize(input))
            check_profile(read, input, details[i]);
    }
}

static void check_loop(HlSource *source, const HlSourceLoop *loop)
{
    g_assert_cmpuint(loop->first_line, >=, 1);
    g_assert_cmpuint(loop->first_line, <=, loop->line);
    g_assert_cmpuint(loop->line, <=, loop->end_line);
    g_assert_cmpuint(loop->end_line, <=, hl_source_line_count(source));
    g_assert_true(!loop->parent || loop->parent->has_inner);
    g_assert_nonnull(hl_source_loop_at(source, loop->line, loop->column));
    hl_source_loop_at(source, loop->end_line, 0);

    g_autoptr(HlSourceFacts) facts = hl_source_facts(source, loop);
    for (guint i = 0; i < facts->list->len; i++)
        g_assert_cmpuint(g_array_index(facts->list, HlSourceFact, i).line, <=,
                         hl_source_line_count(source));

    g_autoptr(HlLoopNest) nest = hl_nest_new(source, loop);
    if (nest)
        hl_schedule_legality(nest, hl_schedule_new(nest));
}

static void check_source(const char *name, const uint8_t *data, size_t size,
                         const HlCompilation *compilation)
{
    g_autoptr(HlSource) source = hl_source_new(name, (const char *)data, size);
    hl_source_set_compilation(source, compilation);
    const GPtrArray *loops = hl_source_loops(source), *functions = hl_source_functions(source);
    g_assert_true(hl_source_scan(source, NULL) || !loops->len);
    HL_EACH (const HlSourceLoop, loop, loops)
        check_loop(source, loop);
    HL_EACH (const HlSourceFunction, function, functions) {
        g_assert_nonnull(function->name);
        g_assert_cmpuint(function->first_line, <=, function->end_line);
        g_assert_cmpuint(function->end_line, <=, hl_source_line_count(source));
        hl_source_function_at(source, function->line);
    }
}

static bool never(const char *path G_GNUC_UNUSED, void *data G_GNUC_UNUSED)
{
    return false;
}

/* By itself, then as a unit with a command and code on some lines. No other file is read. */
void fuzz_source(const char *name, const uint8_t *data, size_t size)
{
    check_source(name, data, size, NULL);
    HlHeaders *headers = hl_headers_new(never, NULL);
    HlCompilation *compilation = hl_compilation_new(headers);
    g_autoptr(GHashTable) code_lines = compilation->code_lines = hl_code_lines_new();
    HlCodeLines *lines = hl_code_lines_of(code_lines, name);
    lines->is_whole = true;
    for (uint32_t line = (uint32_t)(size % 7); line < 200; line += 7)
        hl_code_lines_add(lines, line);
    g_autoptr(GPtrArray) command = g_ptr_array_new();
    g_ptr_array_add(command, "cc");
    g_ptr_array_add(command, "-DN=8");
    hl_compilation_read_command(compilation, &(HlToolchain){.compiler = HL_COMPILER_GCC}, command,
                                NULL);
    check_source(name, data, size, compilation);
    hl_compilation_free(compilation);
    hl_headers_free(headers);
}

void fuzz_check_build(HlBuild *build)
{
    check_remarks(build->remarks);
    g_autoptr(HlProblems) problems = hl_problems_new();
    g_autoptr(GBytes) first = hl_section_pack(build);
    g_autoptr(HlBuild) again = hl_section_unpack(&(HlPacked){"input", "", first}, problems);
    g_assert_nonnull(again);
    g_autoptr(GBytes) second = hl_section_pack(again);
    g_assert_true(g_bytes_equal(first, second));
}
