/* Hints for a call that stays in a loop, by what is called. */
#include <string.h>

#include "correlate/advice/callee.h"
#include "correlate/advice/hints.h"

/* Without stacks, the time in math functions is not the loop's, though the loop is what to mend. */
static void add_libm_time(const HlCase *c)
{
    HL_EACH (const HlImage, image, c->analysis->images) {
        const HlTally *tally = g_hash_table_lookup(c->analysis->outside, image);
        if (tally && hl_image_is_libm(image) && c->loop->own.samples &&
            hl_share(c->analysis, *tally) >= 0.01) {
            c->loop->callee = *tally;
            c->loop->why =
                hl_intern_printf("%s; a further %.1f%% of the time is in %s, from any caller",
                                 c->loop->why, 100 * hl_share(c->analysis, *tally), image->name);
        }
    }
}

static void hint_direct_call(const HlCase *c, const HlBlocker *call)
{
    hl_hint(c, "direct-call", HL_SAFETY_REWRITE, "%s",
            !call->habit ? "inline the call, or move it out of the loop"
            : c->language == HL_LANGUAGE_CXX
                ? "choose the function once, outside the loop: pass it as a template argument or "
                  "lambda, or mark its class final"
                : "choose the function once, outside the loop, with a loop for each choice");
}

static void hint_math(const HlCase *c, const HlBlocker *call)
{
    const HlCalleeKind kind = hl_callee_kind(call->name);
    const char *flags = c->spelling->vector_math;
    if (kind != HL_CALLEE_ROOT)
        add_libm_time(c);
    if (kind == HL_CALLEE_SCALAR_MATH || !flags ||
        (hl_case_has_fast_math(c) && c->compiler == HL_COMPILER_GCC))
        hl_hint(c, "split-loop", HL_SAFETY_REWRITE,
                "the compiler has no vector version of %s: move it into a loop of its own, or "
                "write the arithmetic out",
                call->name);
    else
        hl_hint(c, "vector-math", HL_SAFETY_CHANGES_ROUNDING,
                "add %s to use a vector version of %s (changes rounding%s)",
                hl_hint_flags(c, flags), call->name,
                strstr(flags, "fast-math") ? ", and assumes no NaNs in the whole file"
                : strstr(flags, "errno")   ? ", and errno is not set"
                                           : "");
}

static void hint_min_max(const HlCase *c, const HlBlocker *call)
{
    hl_hint(c, "select", HL_SAFETY_NEEDS_PROMISE,
            "write %s as a comparison with ?: (only if the data has no NaNs)", call->name);
}

static void hint_complex(const HlCase *c, const HlBlocker *call G_GNUC_UNUSED)
{
    hl_hint(c, "complex-range", HL_SAFETY_NEEDS_PROMISE,
            "add %s (only if no complex value is infinite, NaN or near overflow)",
            hl_hint_flags(c, c->spelling->plain_complex ?: "the option for limited complex range"));
}

void hl_add_call_hints(const HlCase *c, const HlBlocker *call)
{
    /* A row has a function, or else the words for taking the call out of the loop. */
    static const struct {
        void (*hint)(const HlCase *c, const HlBlocker *call);
        const char *hoist, *in_cxx;
    } remedies[HL_CALLEE_COUNT] = {
        [HL_CALLEE_ROOT] = {.hint = hint_math},
        [HL_CALLEE_VECTOR_MATH] = {.hint = hint_math},
        [HL_CALLEE_SCALAR_MATH] = {.hint = hint_math},
        [HL_CALLEE_MIN_MAX] = {.hint = hint_min_max},
        [HL_CALLEE_COMPLEX] = {.hint = hint_complex},
        [HL_CALLEE_OUTPUT] = {.hoist = "compute in one loop and write the output in another"},
        [HL_CALLEE_ALLOCATION] = {.hoist = "allocate once, before the loop",
                                  .in_cxx = ": resize() the container, and assign by index"},
        [HL_CALLEE_RANDOM] =
            {.hoist = "fill an array with random numbers first, and read that in the loop"},
    };
    const HlCalleeKind kind = hl_callee_kind(call->name);
    if (!call->name)
        hint_direct_call(c, call);
    else if (remedies[kind].hoist)
        hl_hint(c, "hoist-call", HL_SAFETY_REWRITE, "%s%s", remedies[kind].hoist,
                c->language == HL_LANGUAGE_CXX ? remedies[kind].in_cxx ?: "" : "");
    else
        (remedies[kind].hint ?: hl_add_inlining_hints)(c, call);
}
