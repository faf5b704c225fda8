#include "correlate/advice/advice.h"

#include "correlate/advice/lesson.h"

const char *hl_advice_feedback_flags(const HlUnit *unit)
{
    static const char gcc[] = "-fopt-info-vec-optimized-missed-internals=app.log";
    static const char clang[] = "-fsave-optimization-record";
    const HlCompiler compiler = unit ? unit->compiler : HL_COMPILER_UNKNOWN;
    if (compiler == HL_COMPILER_GCC)
        return hl_intern_printf("compile with -g %s, and give app.log as an input", gcc);
    if (compiler == HL_COMPILER_CLANG)
        return hl_intern_printf("compile with -g %s, and give the build directory as an input",
                                clang);
    return hl_intern_printf("compile with -g and %s (GCC) or %s (Clang), and give the files that "
                            "they write as inputs",
                            gcc, clang);
}

void hl_advise(HlLoop *loop, const HlAnalysis *analysis G_GNUC_UNUSED)
{
    HlCauses possible = ~(HlCauses)0;
    HL_EACH (const HlNote, note, loop->notes) {
        if (note->remark->suggests && note->remark->role != HL_ROLE_VECTORIZED)
            possible &= note->remark->suggests;
        loop->vector_bits = MAX(loop->vector_bits, note->remark->vector_bits);
    }
    if (loop->says == HL_SAYS_VECTORIZED)
        loop->cause = HL_CAUSE_NONE;
    else if (loop->source && loop->source->has_inner)
        loop->cause = HL_CAUSE_OUTER_LOOP;
    else if (__builtin_popcount(possible) == 1)
        loop->cause = (HlCause)__builtin_ctz(possible);
    if (loop->cause == HL_CAUSE_NONE)
        return;
    const HlLesson *lesson = hl_lesson(loop->cause);
    loop->why = lesson->summary;
    for (const HlLessonFix *fix = lesson->fixes; fix->text; fix++) {
        HlHint hint = {hl_cause_name(loop->cause), fix->text, HL_SAFETY_SAFE};
        while (!g_str_equal(hl_safety_name(hint.safety), fix->safety))
            hint.safety++;
        g_array_append_val(loop->hints, hint);
    }
}
