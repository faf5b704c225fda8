#include "correlate/advice/overlap.h"

#include "correlate/input/run_facts.h"
#include "correlate/source/facts/callers.h"
#include "correlate/source/scan/tokens.h"
#include "correlate/source/source_cache.h"

#define LEAST_SHARE 0.005 /* of a loop whose callers are sought in other files */

static HlOverlappingCall find_in(const HlEvidence *e, const GArray *overlaps, const HlFile *file,
                                 HlSource *source)
{
    for (guint i = 0; source && i < overlaps->len; i++) {
        const HlOverlap *overlap = &g_array_index(overlaps, HlOverlap, i);
        const HlArrayPair pair =
            hl_array_pair(e->source, e->loop->source->function, overlap->stored, overlap->other);
        const uint32_t line = hl_source_overlapping_call(source, &pair);
        if (line)
            return (HlOverlappingCall){{file, line, 0}, overlap->stored, overlap->other};
    }
    return (HlOverlappingCall){0};
}

/* Spares scanning the many files that do not. */
static bool has_word(const HlFile *file, const char *word, bool any_case)
{
    g_autoptr(GMappedFile) text = g_file_test(file->local, G_FILE_TEST_IS_REGULAR)
                                      ? g_mapped_file_new(file->local, false, NULL)
                                      : NULL;
    const size_t size = text ? g_mapped_file_get_length(text) : 0;
    return size && (any_case || memmem(g_mapped_file_get_contents(text), size, word, strlen(word)));
}

static HlOverlappingCall find_call(const HlEvidence *e, const GArray *overlaps)
{
    const HlLoop *loop = e->loop;
    HlSourceCache *sources = e->analysis->sources;
    if (!overlaps->len || !loop->source->function)
        return (HlOverlappingCall){0};
    HlOverlappingCall call = find_in(e, overlaps, loop->site.file, e->source);
    if (!e->machine || (e->analysis->profile ? hl_share(e->analysis, loop->time.total) < LEAST_SHARE
                                             : !e->is_chosen))
        return call;
    const char *name = hl_array_pair(e->source, loop->source->function, "", "").function;
    HL_EACH (const HlUnit, unit, hl_binary_units(e->machine->code->binary)) {
        const HlFile *file = call.site.file ? NULL : hl_site(sources, &unit->source).file;
        if (!file || !file->local || file == loop->site.file ||
            !has_word(file, name, e->language == HL_LANGUAGE_FORTRAN))
            continue;
        g_autoptr(HlSource) source = hl_source_open(file->local, NULL);
        call = find_in(e, overlaps, file, source);
    }
    return call;
}

HlOverlappingCall hl_find_overlapping_call(const HlEvidence *e)
{
    return e->source_facts ? find_call(e, e->source_facts->overlaps) : (HlOverlappingCall){0};
}

bool hl_fix_require_apart(HlFix *fix, const HlEvidence *e)
{
    static const HlConditionKind moving = {HL_SAFETY_NEEDS_PROMISE,
                                           .words = "only if the step of {0} is never 0"};
    g_autoptr(GPtrArray) stored = g_ptr_array_new();
    const char *other = NULL;
    HL_EACH_IN (const HlOverlap, overlap, e->source_facts->overlaps) {
        if (overlap->types_differ && hl_evidence_has_strict_aliasing(e))
            continue;
        other = other || overlap->other == overlap->stored ? "anything else that the loop uses"
                                                           : overlap->other;
        if (!g_ptr_array_find(stored, overlap->stored, NULL))
            g_ptr_array_add(stored, (void *)overlap->stored);
    }
    if (e->source_facts->step)
        HL_REQUIRE(fix, moving, e->source_facts->step);
    if (!stored->len)
        return true;
    HL_REQUIRE(fix, hl_needs_no_overlap,
               hl_intern_printf("%s%s", stored->len > 1 ? "each of " : "",
                                hl_list_some(stored->pdata, stored->len, 8)),
               other);
    return !hl_find_overlapping_call(e).site.file;
}

const HlConditionKind hl_needs_separate_rows = {
    HL_SAFETY_NEEDS_PROMISE, .words = "only if the rows of {0} never overlap each other"};

static bool is_refuted_by_callers(const HlEvidence *e, const HlOverlap *overlap)
{
    const HlFile *file = e->loop->site.file;
    const HlSourceFunction *function = e->loop->source->function;
    const HlArrayPair pair = hl_array_pair(e->source, function, overlap->stored, overlap->other);
    /* Whatever includes a header may call its functions. */
    return overlap->is_direct && hl_word_among(strrchr(file->name, '.'), " .c .cc .cpp .cxx .C ") &&
           hl_calls_keep_apart(e->source, function, &pair);
}

static void add_name(GPtrArray *names, const char *name)
{
    if (!g_ptr_array_find(names, name, NULL))
        g_ptr_array_add(names, (void *)name);
}

bool hl_fix_require_distinct(HlFix *fix, const HlEvidence *e, const GArray *overlaps)
{
    g_autoptr(GPtrArray) stored = g_ptr_array_new(), others = g_ptr_array_new();
    HL_EACH_IN (const HlOverlap, overlap, overlaps) {
        if (overlap->types_differ && hl_evidence_has_strict_aliasing(e))
            continue;
        if (overlap->stored == overlap->other) {
            HL_REQUIRE(fix, hl_needs_separate_rows, overlap->stored);
        } else if (!is_refuted_by_callers(e, overlap)) {
            add_name(stored, overlap->stored);
            add_name(others, overlap->other);
        }
    }
    if (!stored->len)
        return true;
    HL_EACH (const char, name, stored)
        g_ptr_array_remove(others, (void *)name);
    g_autoptr(GString) rest = g_string_new(stored->len > 1 ? "another of them" : "");
    HL_EACH (const char, name, others)
        g_string_append_printf(rest, "%s%s",
                               !rest->len                  ? ""
                               : name_at + 1 < others->len ? ", "
                                                           : " or ",
                               name);
    HL_REQUIRE(fix, hl_needs_no_overlap,
               hl_intern_printf("%s%s", stored->len > 1 ? "each of " : "",
                                hl_list_some(stored->pdata, stored->len, stored->len)),
               rest->str);
    return !find_call(e, overlaps).site.file;
}

static bool names(const HlCondition *condition, const char *array)
{
    return !g_strcmp0(condition->operands[0], array) || !g_strcmp0(condition->operands[1], array);
}

/* Work in place leaves the iterations independent, though the arrays are one. */
bool hl_run_refutes(const HlEvidence *e, const HlFix *fix)
{
    HL_EACH_IN (const HlSeenOverlap, seen, e->loop->measurement.overlaps)
        HL_EACH_IN (const HlCondition, condition, fix->conditions) {
            const bool is_of_arrays = condition->kind == &hl_needs_no_overlap;
            if (condition->kind->assumes_no_overlap && !condition->holds &&
                (is_of_arrays ? names(condition, seen->stored) && names(condition, seen->other)
                              : !seen->in_place && !condition->operands[0]))
                return true;
        }
    return false;
}
