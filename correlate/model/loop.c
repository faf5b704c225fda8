#include "correlate/model/loop.h"

static GArray *new_hints(void)
{
    return g_array_new(false, false, sizeof(HlHint));
}

HlLoopTime hl_loop_time_new(void)
{
    return (HlLoopTime){.lines = g_array_new(false, false, sizeof(HlLoopLine))};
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
    loop->time = time;
}

void hl_loop_set_verdict(HlLoop *loop, HlCompilerVerdict verdict)
{
    g_ptr_array_unref(loop->verdict.notes);
    loop->verdict = verdict;
}

void hl_loop_set_diagnosis(HlLoop *loop, HlDiagnosis diagnosis)
{
    g_ptr_array_unref(loop->diagnosis.evidence);
    g_array_unref(loop->diagnosis.blockers);
    g_array_unref(loop->diagnosis.hints);
    loop->diagnosis = diagnosis;
}

void hl_loop_set_trials(HlLoop *loop, HlTrials trials)
{
    g_array_unref(loop->trials.tried);
    g_array_unref(loop->trials.hints);
    loop->trials = trials;
}

HlLoop *hl_loop_new(HlSite site)
{
    const HlLoop loop = {.site = site,
                         .calls = g_array_new(false, false, sizeof(HlCall)),
                         .time = hl_loop_time_new(),
                         .verdict = hl_compiler_verdict_new(),
                         .diagnosis = hl_diagnosis_new(),
                         .trials = hl_trials_new()};
    return g_memdup2(&loop, sizeof loop);
}

void hl_loop_free(HlLoop *loop)
{
    g_array_unref(loop->calls);
    hl_loop_set_time(loop, (HlLoopTime){0});
    hl_loop_set_verdict(loop, (HlCompilerVerdict){0});
    hl_loop_set_diagnosis(loop, (HlDiagnosis){0});
    hl_loop_set_trials(loop, (HlTrials){0});
    g_free(loop);
}

const GArray *hl_loop_hints(const HlLoop *loop)
{
    return loop->trials.tried->len ? loop->trials.hints : loop->diagnosis.hints;
}

const HlCall *hl_loop_user_call(const HlLoop *loop)
{
    return loop->user_call.site.file ? &loop->user_call : NULL;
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
