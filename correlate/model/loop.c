#include "correlate/model/loop.h"

static GArray *new_hints(void)
{
    return g_array_new(false, false, sizeof(HlHint));
}

HlLoopTime hl_loop_time_new(void)
{
    return (HlLoopTime){.lines = g_array_new(false, false, sizeof(HlLoopLine)),
                        .inlined = g_array_new(false, false, sizeof(HlInlinedLine)),
                        .callees = g_array_new(false, false, sizeof(HlLoopCallee))};
}

HlCompilerVerdict hl_compiler_verdict_new(void)
{
    return (HlCompilerVerdict){.notes = g_ptr_array_new()};
}

HlDiagnosis hl_diagnosis_new(void)
{
    return (HlDiagnosis){.blockers = g_array_new(false, false, sizeof(HlBlockerNote)),
                         .evidence = g_ptr_array_new(),
                         .hints = new_hints()};
}

HlTrials hl_trials_new(void)
{
    return (HlTrials){new_hints(), new_hints(), NULL};
}

void hl_loop_set_time(HlLoop *loop, HlLoopTime time)
{
    g_array_unref(loop->time.lines);
    g_array_unref(loop->time.inlined);
    g_array_unref(loop->time.callees);
    loop->time = time;
}

void hl_loop_set_verdict(HlLoop *loop, HlCompilerVerdict verdict)
{
    g_ptr_array_unref(loop->verdict.notes);
    loop->verdict = verdict;
}

void hl_loop_set_measurement(HlLoop *loop, HlMeasurement measurement)
{
    g_array_unref(loop->measurement.accesses);
    g_array_unref(loop->measurement.overlaps);
    loop->measurement = measurement;
}

void hl_diagnosis_clear(HlDiagnosis *diagnosis)
{
    g_ptr_array_unref(diagnosis->evidence);
    g_array_unref(diagnosis->blockers);
    g_array_unref(diagnosis->hints);
}

void hl_loop_set_diagnosis(HlLoop *loop, HlDiagnosis diagnosis)
{
    hl_diagnosis_clear(&loop->diagnosis);
    loop->diagnosis = diagnosis;
}

void hl_loop_set_trials(HlLoop *loop, HlTrials trials)
{
    g_array_unref(loop->trials.tried);
    g_array_unref(loop->trials.hints);
    loop->trials = trials;
}

static int heaviest_callee_first(const void *left, const void *right)
{
    const HlLoopCallee *a = left, *b = right;
    return HL_COMPARE(b->tally.weight, a->tally.weight) ?: g_strcmp0(a->name, b->name) ?: g_strcmp0(a->through, b->through);
}

void hl_loop_callees_add(GArray *callees, HlLoopCallee more)
{
    HlLoopCallee *same = NULL;
    HL_EACH_IN (HlLoopCallee, callee, callees)
        if (callee->name == more.name && callee->through == more.through)
            same = callee;
    more.lead = more.lead ?: more.tally.weight;
    if (!same) {
        g_array_append_val(callees, more);
    } else if (same->symbol == more.symbol) {
        same->lead += more.lead;
    } else {
        same->symbol = more.lead > same->lead ? more.symbol : same->symbol;
        same->lead = MAX(same->lead, more.lead) - MIN(same->lead, more.lead);
    }
    if (same)
        hl_tally_add(&same->tally, more.tally);
    g_array_sort(callees, heaviest_callee_first);
}

HlTally hl_loop_cost(const HlLoop *loop)
{
    HlTally cost = loop->time.own;
    hl_tally_add(&cost, loop->time.kernel);
    return cost;
}

HlLoop *hl_loop_new(HlSite site)
{
    const HlLoop loop = {.site = site,
                         .calls = g_array_new(false, false, sizeof(HlCall)),
                         .time = hl_loop_time_new(),
                         .verdict = hl_compiler_verdict_new(),
                         .measurement = hl_measurement_new(),
                         .diagnosis = hl_diagnosis_new(),
                         .trials = hl_trials_new()};
    return g_memdup2(&loop, sizeof loop);
}

HlLoop *hl_loop_new_within(const HlLoop *outer, const struct HlSourceLoop *source, uint32_t line,
                           uint32_t column)
{
    HlLoop *loop = hl_loop_new((HlSite){outer->site.file, line, column});
    loop->function = outer->function;
    loop->source = source;
    loop->scope = outer->scope;
    loop->image = outer->image;
    loop->unit = outer->unit;
    return loop;
}

void hl_loop_free(HlLoop *loop)
{
    g_array_unref(loop->calls);
    hl_loop_set_time(loop, (HlLoopTime){0});
    hl_loop_set_verdict(loop, (HlCompilerVerdict){0});
    hl_loop_set_measurement(loop, (HlMeasurement){0});
    hl_loop_set_diagnosis(loop, (HlDiagnosis){0});
    hl_loop_set_trials(loop, (HlTrials){0});
    g_free(loop);
}

const GArray *hl_loop_hints(const HlLoop *loop)
{
    return loop->trials.tried->len ? loop->trials.hints : loop->diagnosis.hints;
}

void hl_loop_lines_add(GArray *lines, HlLoopLine more)
{
    guint at = 0;
    while (at < lines->len && g_array_index(lines, HlLoopLine, at).line < more.line)
        at++;
    if (at == lines->len || g_array_index(lines, HlLoopLine, at).line != more.line)
        g_array_insert_val(lines, at, more);
    else
        hl_tally_add(&g_array_index(lines, HlLoopLine, at).tally, more.tally);
}

void hl_inlined_lines_add(GArray *inlined, HlInlinedLine more)
{
    guint at = 0;
    for (; at < inlined->len; at++) {
        HlInlinedLine *known = &g_array_index(inlined, HlInlinedLine, at);
        const int order = hl_site_compare(&known->site, &more.site);
        if (!order) {
            hl_tally_add(&known->tally, more.tally);
            return;
        }
        if (order > 0)
            break;
    }
    g_array_insert_val(inlined, at, more);
}

void hl_loop_time_add(HlLoopTime *sum, const HlLoopTime *more)
{
    hl_tally_add(&sum->total, more->total);
    hl_tally_add(&sum->own, more->own);
    hl_tally_add(&sum->self, more->self);
    hl_tally_add(&sum->kernel, more->kernel);
    HL_EACH_IN (const HlLoopCallee, callee, more->callees)
        hl_loop_callees_add(sum->callees, *callee);
    HL_EACH_IN (const HlLoopLine, line, more->lines)
        hl_loop_lines_add(sum->lines, *line);
    HL_EACH_IN (const HlInlinedLine, line, more->inlined)
        hl_inlined_lines_add(sum->inlined, *line);
}

HlSite hl_loop_place_within(const HlLoop *inner, const HlLoop *outer)
{
    if (inner->calls->len <= outer->calls->len)
        return inner->site;
    return g_array_index(inner->calls, HlCall, inner->calls->len - outer->calls->len - 1).site;
}

const char *hl_loop_name_from(const HlLoop *loop, const HlLoop *from)
{
    const HlCall *call = hl_loop_user_call(loop);
    const HlSite site = call && !from->site.file->is_library ? call->site : loop->site;
    return site.file == from->site.file
               ? hl_intern_printf("the loop at line %u", site.line)
               : hl_intern_printf("the loop at %s:%u", site.file->name, site.line);
}

const HlCall *hl_loop_user_call(const HlLoop *loop)
{
    return loop->user_call.site.file ? &loop->user_call : NULL;
}

bool hl_loop_is_behind_call(const HlLoop *loop)
{
    return hl_loop_user_call(loop) && loop->function && strstr(loop->function, "::");
}

bool hl_loop_is_scalar(const HlLoop *loop)
{
    if (loop->diagnosis.cause == HL_CAUSE_LIBRARY_CALL)
        return false;
    return loop->compiled.ran ? loop->compiled.ran == HL_RAN_SCALAR
                              : loop->verdict.says == HL_SAYS_NOT_VECTORIZED;
}

bool hl_loop_is_vector(const HlLoop *loop)
{
    return loop->compiled.ran ? loop->compiled.ran == HL_RAN_VECTOR
                              : loop->verdict.says == HL_SAYS_VECTORIZED;
}

uint32_t hl_loop_code_bits(const HlLoop *loop)
{
    const HlCompiledLoop *compiled = &loop->compiled;
    return compiled->code_bits ?: compiled->machine ? 0 : compiled->vector_bits;
}

const char *hl_says_name(HlSays says)
{
    static const char *const names[] = {"unknown", "vectorized", "not-vectorized"};
    return names[says];
}

const char *hl_ran_name(HlRan ran)
{
    static const char *const names[] = {"unknown", "vector", "scalar", "mixed"};
    return names[ran];
}

const HlHint *hl_loop_proven_fix(const HlLoop *loop)
{
    const HlHint *first =
        hl_loop_hints(loop)->len ? &g_array_index(hl_loop_hints(loop), HlHint, 0) : NULL;
    return first && first->proof.recommended ? first : NULL;
}
