/* From a saved report's rows back to an analysis. */
#include <math.h>

#include "ccff/base/collections.h"
#include "correlate/input/saved.h"
#include "correlate/model/loop_key.h"
#include "correlate/source/source_cache.h"

static const char *text_of(yajl_val value)
{
    return hl_intern(YAJL_IS_STRING(value) ? value->u.string : "");
}

/* Sets `target` to the value, up to `last`, that `name_of` gives this name; else leaves it. */
#define PARSE(target, name, name_of, last)             \
    for (unsigned value = 0; value <= (last); value++) \
        if (!g_strcmp0(name, name_of(value)))          \
    (target) = value

static HlPlace place_of(yajl_val row)
{
    return (HlPlace){NULL, hl_saved_text(row, "file"), hl_saved_small(row, "line"),
                     hl_saved_small(row, "column")};
}

static HlSite site_of(HlAnalysis *analysis, yajl_val row)
{
    const HlPlace place = place_of(row);
    return place.file ? hl_site(analysis->sources, &place)
                      : (HlSite){NULL, place.line, place.column};
}

static HlTally tally_of(const HlAnalysis *analysis, yajl_val row)
{
    const double whole = analysis->profile ? (double)analysis->profile->weight : 0;
    return (HlTally){(uint64_t)hl_saved_number(row, "samples"),
                     (uint64_t)llround(fmin(hl_saved_number(row, "share"), 1) * whole)};
}

static yajl_val part(yajl_val row, const char *key)
{
    return hl_saved_get(row, key, yajl_t_object);
}

static void read_advice(HlAnalysis *analysis, HlLoop *loop, yajl_val row)
{
    yajl_val detail = part(row, "detail");
    hl_cause_parse(hl_saved_text(row, "cause"), &loop->diagnosis.cause);
    loop->diagnosis.why = hl_saved_text(detail, "why");
    loop->diagnosis.why_site = site_of(analysis, part(detail, "why_at"));
    loop->diagnosis.also = hl_saved_text(detail, "also");
    loop->diagnosis.unoptimized = hl_saved_flag(detail, "unoptimized");
    HL_EACH_SAVED (item, row, "blockers") {
        HlBlockerNote blocker = {.site = site_of(analysis, item),
                                 .text = hl_saved_text(item, "text") ?: ""};
        hl_cause_parse(hl_saved_text(item, "cause"), &blocker.cause);
        blocker.execution = hl_saved_get(item, "ran", yajl_t_true)    ? HL_EXECUTED
                            : hl_saved_get(item, "ran", yajl_t_false) ? HL_NEVER_EXECUTED
                                                                      : HL_EXECUTION_UNKNOWN;
        g_array_append_val(loop->diagnosis.blockers, blocker);
    }
    HL_EACH_SAVED (item, row, "evidence")
        if (text_of(item) != loop->diagnosis.why)
            g_ptr_array_add(loop->diagnosis.evidence, (void *)text_of(item));
    HL_EACH_SAVED (item, detail, "remarks")
        if (YAJL_IS_INTEGER(item) && (uint64_t)item->u.number.i < analysis->feedback.notes->len)
            g_ptr_array_add(loop->verdict.notes, analysis->feedback.notes->pdata[item->u.number.i]);
    hl_saved_read_hints(analysis, loop, row);
}

static void read_time(HlAnalysis *analysis, HlLoop *loop, yajl_val row)
{
    yajl_val detail = part(row, "detail");
    loop->time.total = tally_of(analysis, row);
    loop->time.self.samples = (uint64_t)hl_saved_number(row, "self_samples");
    if (part(detail, "self"))
        loop->time.self = tally_of(analysis, part(detail, "self"));
    else if (loop->time.total.samples)
        loop->time.self.weight =
            (uint64_t)((double)loop->time.total.weight *
                       fmin((double)loop->time.self.samples / (double)loop->time.total.samples, 1));
    loop->time.own = detail ? tally_of(analysis, part(detail, "own")) : loop->time.self;
    loop->time.kernel = tally_of(analysis, part(detail, "kernel"));
    loop->diagnosis.callee = tally_of(analysis, part(detail, "callee"));
    HL_EACH_SAVED (item, row, "callees") {
        const HlLoopCallee callee = {.name = hl_saved_text(item, "name") ?: "",
                                     .through = hl_saved_text(item, "through"),
                                     .tally = tally_of(analysis, item)};
        g_array_append_val(loop->time.callees, callee);
    }
    HL_EACH_SAVED (item, detail, "lines") {
        const HlLoopLine line = {hl_saved_small(item, "line"), tally_of(analysis, item)};
        g_array_append_val(loop->time.lines, line);
    }
    HL_EACH_SAVED (item, detail, "inlined_code")
        hl_inlined_lines_add(loop->time.inlined, (HlInlinedLine){site_of(analysis, item),
                                                                 hl_saved_text(item, "function"),
                                                                 tally_of(analysis, item)});
}

static HlCall call_of(HlAnalysis *analysis, yajl_val row)
{
    return (HlCall){site_of(analysis, row), hl_saved_text(row, "function")};
}

static HlLoop *read_loop(HlAnalysis *analysis, yajl_val row)
{
    HlLoop *loop = hl_loop_new(site_of(analysis, row));
    loop->source = hl_source_cache_loop(analysis->sources, loop->site);
    loop->site.file = loop->site.file ?: &hl_unknown_file;
    loop->end_line = hl_saved_small(row, "end_line");
    loop->function = hl_saved_text(row, "function");
    loop->inlined_into = hl_saved_text(row, "inlined_into");
    HL_EACH_SAVED (item, row, "call_sites") {
        const HlCall call = call_of(analysis, item);
        g_array_append_val(loop->calls, call);
    }
    loop->user_call = call_of(analysis, part(row, "user_call"));
    PARSE(loop->verdict.says, hl_saved_text(row, "compiler_says"), hl_says_name,
          HL_SAYS_NOT_VECTORIZED);
    PARSE(loop->compiled.ran, hl_saved_text(row, "ran"), hl_ran_name, HL_RAN_MIXED);
    loop->compiled.vector_bits = hl_saved_small(row, "vector_bits");
    loop->compiled.is_scalable = hl_saved_flag(row, "scalable");
    yajl_val detail = part(row, "detail");
    loop->saved.identity = hl_saved_text(row, "id");
    loop->saved.mark = hl_saved_text(row, "mark");
    loop->saved.shape = hl_saved_text(detail, "shape");
    loop->compiled.code_bits = hl_saved_small(detail, "code_bits");
    loop->compiled.is_unrolled_copy = hl_saved_flag(detail, "unrolled_copy");
    loop->diagnosis.why_inlined = call_of(analysis, part(detail, "why_inlined"));
    read_time(analysis, loop, row);
    hl_loop_set_measurement(loop, hl_saved_measurement(row, loop->site.file));
    read_advice(analysis, loop, row);
    return loop;
}

static void read_remark(HlRemark *remark, yajl_val row)
{
    remark->place = place_of(row);
    remark->function = hl_saved_text(row, "function");
    remark->message = hl_saved_text(row, "message");
    remark->callee = hl_saved_text(row, "callee");
    remark->count = hl_saved_small(row, "count");
    const int role = hl_word_index(hl_role_names, hl_saved_text(row, "role"));
    remark->role = role < 0 ? HL_ROLE_NOTE : (HlRole)role;
    remark->topic = HL_TOPIC_OTHER;
    hl_compiler_parse(hl_saved_text(row, "compiler"), &remark->compiler);
    hl_kind_parse(hl_saved_text(row, "kind"), &remark->kind);
    hl_topic_parse(hl_saved_text(row, "topic"), &remark->topic);
    HL_EACH_SAVED (item, row, "flags")
        remark->flags |= (1u << (hl_word_index(hl_remark_flag_names, text_of(item)) + 1)) >> 1;
    HlCause cause;
    HL_EACH_SAVED (item, row, "suggests")
        if (hl_cause_parse(text_of(item), &cause))
            remark->suggests |= HL_CAUSE_BIT(cause);
}

static HlNote *read_note(HlAnalysis *analysis, yajl_val row)
{
    /* One block, so that freeing the note frees its remark. */
    struct {
        HlNote note;
        HlRemark remark;
    } *both = g_malloc0(sizeof *both);
    read_remark(&both->remark, row);
    both->note = (HlNote){&both->remark, site_of(analysis, row), {0}, both->remark.count};
    const uint32_t line = hl_saved_small(row, "loop_line");
    if (line)
        both->note.verdict = (HlSite){both->note.site.file, line, 0};
    return &both->note;
}

static HlImage *add_image(HlAnalysis *analysis, GHashTable *images, const char *name, bool program)
{
    static const HlModule library = {.path = ""}, missed = {.kind = HL_MODULE_MISSED, .path = ""};
    HlImage *image = g_new0(HlImage, 1);
    image->name = name;
    image->module = g_str_equal(name, HL_MISSED_LABEL) ? &missed : program ? NULL : &library;
    image->tried_binary = g_ptr_array_new();
    image->tried_debug = g_ptr_array_new();
    g_ptr_array_add(analysis->images, image);
    g_hash_table_insert(images, (void *)name, image);
    return image;
}

static void read_functions(HlAnalysis *analysis, yajl_val document)
{
    g_autoptr(GHashTable) images = g_hash_table_new(NULL, NULL);
    const char *unknown = hl_intern("[unknown]");
    HL_EACH_SAVED (row, part(document, "detail"), "lone_calls") {
        const HlLoneCall call = {site_of(analysis, row), hl_saved_text(row, "name"),
                                 tally_of(analysis, row)};
        if (call.site.file && call.name)
            g_array_append_val(analysis->lone_calls, call);
    }
    analysis->unreached = tally_of(analysis, part(part(document, "detail"), "unreached"));
    HL_EACH_SAVED (row, part(document, "detail"), "modules") {
        HlImage *image = add_image(analysis, images, hl_saved_text(row, "name") ?: unknown,
                                   hl_saved_flag(row, "program"));
        image->is_system = hl_saved_flag(row, "system");
        image->lacks = hl_saved_text(row, "lacks");
        const HlTally outside = tally_of(analysis, part(row, "outside_loops"));
        g_hash_table_insert(analysis->outside, image, g_memdup2(&outside, sizeof outside));
    }
    HL_EACH_SAVED (row, document, "functions") {
        const char *module = hl_saved_text(row, "module") ?: unknown;
        const HlFunction function = {.name = hl_saved_text(row, "name"),
                                     .site = site_of(analysis, row),
                                     .image = g_hash_table_lookup(images, module)
                                                  ?: add_image(analysis, images, module, true),
                                     .tally = tally_of(analysis, row)};
        g_ptr_array_add(analysis->hotspots.functions, g_memdup2(&function, sizeof function));
    }
}

static HlLine *line_at(HlAnalysis *analysis, GHashTable *known, yajl_val row)
{
    const char *file = hl_saved_text(row, "file"), *label = hl_saved_text(row, "label");
    const char *key =
        hl_intern_printf("%s:%u:%s", file ?: "", hl_saved_small(row, "line"), label ?: "");
    HlLine *line = g_hash_table_lookup(known, key);
    if (line)
        return line;
    line = g_new0(HlLine, 1);
    line->label = file ? label : label ?: hl_intern("[unknown]");
    if (file && file != label)
        line->site = site_of(analysis, row);
    g_hash_table_insert(known, (void *)key, line);
    g_ptr_array_add(analysis->hotspots.lines, line);
    return line;
}

static void read_lines(HlAnalysis *analysis, yajl_val document)
{
    g_autoptr(GHashTable) known = g_hash_table_new(NULL, NULL);
    HL_EACH_SAVED (row, document, "lines")
        hl_tally_add(&line_at(analysis, known, row)->tally, tally_of(analysis, row));
    HL_EACH_SAVED (row, part(document, "detail"), "inlined_lines")
        hl_tally_add(&line_at(analysis, known, row)->inlined, tally_of(analysis, row));
}

/* Whether sources can be found is a matter of this machine, and is worked out again. */
static void read_problems(HlAnalysis *analysis, yajl_val document)
{
    HL_EACH_SAVED (row, document, "problems") {
        HlProblemCode code = HL_PROBLEM_UNREADABLE_INPUT;
        PARSE(code, hl_saved_text(row, "code"), hl_problem_code_name, HL_PROBLEM_CANNOT_SAMPLE);
        if (code != HL_PROBLEM_SOURCE_MISSING && code != HL_PROBLEM_AMBIGUOUS_PATH)
            hl_problem(analysis->problems, code, "%s", hl_saved_text(row, "message"));
    }
}

static void expect_files(HlAnalysis *analysis, yajl_val document, const char *list)
{
    HL_EACH_SAVED (row, document, list) {
        const HlPlace place = place_of(row);
        if (place.file)
            hl_resolver_expect(hl_source_cache_resolver(analysis->sources), &place,
                               HL_WITNESS_DEBUG_INFO);
    }
}

static int compare_notes(const void *left, const void *right)
{
    return hl_site_compare(&((const HlNote *)left)->site, &((const HlNote *)right)->site);
}

void hl_saved_restore(const HlSaved *saved, HlAnalysis *analysis)
{
    analysis->saved = saved;
    analysis->profile = saved->profile;
    expect_files(analysis, saved->document, "loops");
    expect_files(analysis, saved->document, "functions");
    expect_files(analysis, saved->document, "remarks");
    HL_EACH_SAVED (row, part(saved->document, "detail"), "sources")
        hl_source_cache_expect(analysis->sources, site_of(analysis, row).file,
                               hl_saved_text(row, "hash"));
    read_functions(analysis, saved->document);
    read_lines(analysis, saved->document);
    g_ptr_array_unref(analysis->feedback.notes);
    analysis->feedback.notes = g_ptr_array_new_with_free_func(g_free);
    HL_EACH_SAVED (row, saved->document, "remarks")
        g_ptr_array_add(analysis->feedback.notes, read_note(analysis, row));
    HL_EACH_SAVED (row, saved->document, "loops")
        g_ptr_array_add(analysis->loops, read_loop(analysis, row));
    hl_sort(analysis->feedback.notes, compare_notes);
    analysis->feedback.exists = analysis->feedback.notes->len;
    HL_EACH (const HlLoop, loop, analysis->loops)
        hl_source_cache_require(analysis->sources, loop->site.file);
    analysis->tuning = hl_saved_tuning(analysis, saved->document);
    read_problems(analysis, saved->document);
}

void hl_saved_attach(const HlSaved *saved, HlAnalysis *analysis)
{
    g_autoptr(GHashTable) tried = g_hash_table_new(NULL, NULL);
    analysis->tuning = analysis->tuning ?: hl_saved_tuning(analysis, saved->document);
    HL_EACH_SAVED (row, saved->document, "loops")
        if (hl_saved_item(row, "trials", 0) || hl_saved_text(row, "untried")) {
            HlLoop *loop = read_loop(analysis, row);
            g_hash_table_insert(tried, hl_loop_copy_key(loop), row);
            hl_loop_free(loop);
        }
    HL_EACH (HlLoop, loop, analysis->loops) {
        yajl_val row = g_hash_table_lookup(tried, hl_loop_copy_key(loop));
        /* A loop that was fixed since has no use for them. */
        if (row && (loop->diagnosis.cause != HL_CAUSE_NONE ||
                    !g_strcmp0(hl_saved_text(row, "cause"), hl_cause_name(HL_CAUSE_NONE))))
            hl_loop_set_trials(loop, hl_saved_trials(analysis, row));
    }
}
