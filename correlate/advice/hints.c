#include "correlate/advice/hints.h"

#include <string.h>

#include "correlate/advice/callee.h"
#include "correlate/names.h"

#define SAFE HL_SAFETY_SAFE
#define ROUNDING HL_SAFETY_CHANGES_ROUNDING
#define PROMISE HL_SAFETY_NEEDS_PROMISE
#define REWRITE HL_SAFETY_REWRITE

typedef struct {
    const HlCase *c;
    const HlBlocker *cause;
    bool fortran;
    bool hopeless;  /* something else that no flag can lift is in the way too */
    bool dependent; /* iterations may depend on each other, so promising otherwise would be wrong */
} Hinter;

void hl_hint(const HlCase *c, const char *id, HlSafety safety, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    const HlHint hint = {.id = id, .text = hl_intern(text), .safety = safety};
    g_array_append_val(c->loop->hints, hint);
}

const char *hl_hint_flags(const HlCase *c, const char *flags)
{
    return hl_case_is_very_cheap(c) ? hl_intern_printf("%s %s", c->spelling->optimize, flags)
                                    : flags;
}

static const char *simd_directive(const Hinter *h, const char *clause)
{
    const HlCase *c = h->c;
    const bool on = HL_LAST_FLAG(c->options, "-fopenmp");
    return hl_intern_printf("'%s simd%s' before the loop%s%s", h->fortran ? "!$omp" : "#pragma omp",
                            clause, on ? "" : ", with ", on ? "" : c->spelling->simd);
}

bool hl_is_library_loop(const HlCase *c)
{
    return c->loop->site.file->is_system && c->language == HL_LANGUAGE_CXX;
}

/* Whether the loop is the user's to edit, and of a form that OpenMP takes. */
static bool takes_simd(const Hinter *h)
{
    const HlSourceLoop *source = h->c->loop->source;
    return h->c->spelling->simd && !h->dependent && !hl_is_library_loop(h->c) &&
           (!source || source->kind == HL_SOURCE_FOR || source->kind == HL_SOURCE_RANGE_FOR ||
            source->kind == HL_SOURCE_DO);
}

static void hint_flags(const HlCase *c, const char *id, HlSafety safety, const char *flags,
                       const char *risk)
{
    hl_hint(c, id, safety, "add %s (%s)", hl_hint_flags(c, flags), risk);
}

static void hint_wider(const HlCase *c, const char *gain)
{
    hl_hint(c, "march", PROMISE, "add %s %s (" HL_RISK_WIDE ")",
            hl_hint_flags(c, c->spelling->wide), gain);
}

static bool hint_interchange(const Hinter *h)
{
    const HlCase *c = h->c;
    const HlTrait *across = NULL;
    while ((across = hl_case_trait(c, HL_TRAIT_STRIDED, across)) && !across->other)
        continue;
    if (!across || !c->traits->counter)
        return false;
    hl_hint(c, "interchange", REWRITE,
            "swap the %s and %s loops, so that %s is walked in memory order (%s)", across->other,
            c->traits->counter, across->name,
            c->traits->may_interchange    ? "the nest allows it"
            : c->traits->perfectly_nested ? "check first that no iteration depends on the order"
                                          : "the statements between them need loops of their own");
    return true;
}

static void none(const Hinter *h)
{
    const HlCase *c = h->c;
    HlLoop *loop = c->loop;
    if (c->machine && c->machine->form.gathers && hint_interchange(h))
        loop->why =
            "its vectors are filled element by element, as the loops are nested in the wrong order";
    /* Eigen's intrinsics follow -march; those in users' code have the width that they name. */
    const bool by_hand = !strstr(loop->site.file->name, "Eigen/") &&
                         (HL_TRAIT(c, INTRINSIC) || loop->says == HL_SAYS_NOT_VECTORIZED);
    /* Wider vectors do not help a loop that hardly fills the narrow ones. */
    const bool brief =
        c->machine && c->machine->parts[HL_PART_VECTOR_BODY].weight * 4 < loop->self.weight * 3;
    if (loop->vector_bits != 128 || by_hand || brief || !hl_case_is_baseline(c))
        return;
    loop->why = loop->why ?: "it uses 128 bits only because no -march was given";
    hl_hint(c, "march", PROMISE, "add %s for 256 bits (" HL_RISK_WIDE ")", c->spelling->wide);
}

static void aliasing(const Hinter *h)
{
    const HlCase *c = h->c;
    const HlTrait *trait = h->cause->trait;
    const HlHabit *habit = h->cause->habit;
    const char *level = hl_case_is_very_cheap(c) ? ", and compile with -O3" : "";
    if (trait && trait->kind == HL_TRAIT_BOUND_MAY_CHANGE) {
        g_autoptr(GString) names = g_string_new(trait->name);
        for (const HlTrait *more = trait; (more = hl_case_trait(c, trait->kind, more));)
            if (!strstr(names->str, more->name))
                g_string_append_printf(names, " and %s", more->name);
        hl_hint(
            c, "local-copy", PROMISE,
            "copy %s into %s before the loop%s (right unless the loop is meant to overwrite %s)",
            names->str, names->len > strlen(trait->name) ? "locals" : "a local", level,
            names->len > strlen(trait->name) ? "them" : "it");
    } else if (habit && habit->kind == HL_HABIT_INT_REDUCTION) {
        hl_hint(c, "local-sum", PROMISE,
                "add up in a local and store %s once, after the loop%s (right unless it is part of "
                "the data)",
                h->cause->name ?: "the total", level);
    } else if (habit) {
        hl_hint(c, "local-copy", PROMISE,
                "copy the bound and the data pointer into locals before the loop%s (right unless "
                "the loop is meant to overwrite them)",
                level);
    } else if (h->dependent || !c->spelling->simd) {
        hl_hint(
            c, "leave", REWRITE,
            "leave it, or write to a separate array: iterations may really depend on each other");
    } else if (trait && trait->is_parameter && !h->fortran) {
        hl_hint(c, "restrict", PROMISE,
                "declare %s as %s%s (only if it never overlaps %s or any other array that the loop "
                "uses)",
                trait->name,
                c->language == HL_LANGUAGE_C && c->compiler != HL_COMPILER_MSVC ? "restrict"
                                                                                : "__restrict",
                level, trait->other);
    } else {
        const char *ivdep = h->fortran ? c->spelling->fortran_ivdep : c->spelling->ivdep;
        hl_hint(c, "ivdep", PROMISE,
                "put %s (only if %s never overlaps anything else that the loop uses)",
                ivdep ? hl_intern_printf("'%s' before the loop%s", ivdep, level)
                      : simd_directive(h, ""),
                trait ? trait->name : "what it stores");
    }
}

static void overlap(const Hinter *h)
{
    if (h->cause->trait && h->cause->trait->kind == HL_TRAIT_MAYBE_DEPENDENT) {
        hl_hint(h->c, "leave", REWRITE,
                "leave it: %s is so close to %s that iterations really depend on each other",
                h->cause->trait->name, h->cause->trait->other);
        return;
    }
    const HlLoop *loop = h->c->loop;
    const HlCall *call = hl_loop_user_call(loop)
                             ?: loop->calls->len ? &g_array_index(loop->calls, HlCall, 0)
                                                 : NULL;
    hl_hint(
        h->c, "check-caller", REWRITE,
        "check %s: the buffers do overlap. Pass separate ones, or leave it if the overlap is meant",
        call && call->site.file
            ? hl_intern_printf("the call at %s:%u", call->site.file->name, call->site.line)
            : "the caller");
}

static void short_trip_count(const Hinter *h)
{
    hl_hint(
        h->c, "longer-loop", REWRITE,
        "give it more iterations at a time: merge it with the loop around it, or make its count a "
        "compile-time constant so that the loop around it can be vectorized");
}

const char *hl_reduction_clauses(const HlCase *c)
{
    g_autoptr(GString) clauses = g_string_new(NULL);
    HL_EACH_TRAIT (trait, c, REDUCTION) {
        const char *clause = hl_intern_printf(" reduction(%s:%s)", trait->other,
                                              trait->in_memory ? "sum" : trait->name);
        if (!strstr(clauses->str, clause))
            g_string_append(clauses, clause);
    }
    return clauses->len ? hl_intern(clauses->str) : " reduction(+:VARIABLE)";
}

static void fp_reduction(const Hinter *h)
{
    const HlCase *c = h->c;
    const HlTrait *trait = h->cause->trait;
    const char *operation = hl_reduction_operator(trait, h->cause->habit);
    const bool extreme = operation && *operation == 'm';
    const HlCall *call = hl_is_library_loop(c) ? hl_loop_user_call(c->loop) : NULL;
    /* As in a matrix product: with the loops swapped, the inner one has no sum to keep in order. */
    hint_interchange(h);
    /* `omp simd` also promises that the loop's stores overlap nothing. */
    const bool stores =
        HL_TRAIT(c, MAY_ALIAS) || (trait && trait->in_memory) || (!c->traits && hl_case_store(c));
    const char *risk =
        stores ? "changes rounding, and needs arrays that never overlap" : "changes rounding";
    /* Clang does not vectorize a minimum or maximum for the directive alone. */
    if (takes_simd(h) && !(extreme && c->compiler == HL_COMPILER_CLANG))
        hl_hint(c, "simd-reduction", stores || extreme ? PROMISE : ROUNDING, "%sput %s (%s)",
                trait && trait->in_memory
                    ? hl_intern_printf("keep %s in a local 'sum', and ", trait->name)
                    : "",
                simd_directive(h, hl_reduction_clauses(c)),
                extreme ? "only if the data has no NaNs" : risk);
    else if (c->spelling->simd && !h->dependent && !extreme)
        hl_hint(
            c, "simd-reduction", ROUNDING, "write %s as a %s loop, and put %s (%s)",
            call ? hl_intern_printf("the %s at %s:%u", hl_name_plain(c->loop->function),
                                    call->site.file->name, call->site.line)
                 : "it",
            h->fortran ? "do" : "for",
            simd_directive(h, call || (c->loop->source && c->loop->source->kind == HL_SOURCE_ARRAY)
                                  ? hl_intern_printf(" reduction(%s:total)", operation ?: "+")
                                  : hl_reduction_clauses(c)),
            risk);
    if (!(extreme ? c->spelling->finite : c->spelling->reassociate))
        hl_hint(c, "partial-sums", ROUNDING,
                "keep several partial results in a small array, and combine them after the loop "
                "(changes rounding)");
    else if (extreme)
        hint_flags(c, "finite-math", PROMISE, c->spelling->finite, HL_RISK_FINITE);
    else
        hint_flags(c, "reassociate", ROUNDING, c->spelling->reassociate, HL_RISK_REASSOCIATE);
}

static void math_errno(const Hinter *h)
{
    const HlCase *c = h->c;
    const HlCalleeKind kind = hl_callee_kind(h->cause->name);
    if (c->spelling->no_errno && (kind == HL_CALLEE_ROOT || kind == HL_CALLEE_OTHER))
        hint_flags(c, "no-math-errno", SAFE, c->spelling->no_errno, HL_RISK_NO_ERRNO);
    else
        hl_add_call_hints(c, h->cause);
}

static void call(const Hinter *h)
{
    hl_add_call_hints(h->c, h->cause);
}

static void recurrence(const Hinter *h)
{
    const HlHabit *habit = h->cause->habit;
    if (habit && !g_strcmp0(habit->name, "fp-induction")) {
        hl_hint(h->c, "closed-form", ROUNDING,
                "compute %s from the counter, as start + i * step (changes rounding)",
                h->cause->name ?: "the stepped value");
        return;
    }
    hl_hint(
        h->c, "leave", REWRITE,
        "leave it: this cannot vectorize as written. Only working on several independent sequences "
        "at once, or another algorithm, would help");
}

static void early_exit(const Hinter *h)
{
    const HlHabit *habit = h->cause->habit;
    const bool check = habit && habit->kind == HL_HABIT_ERROR_EXIT;
    const char *routine = check && !h->cause->trait ? h->cause->name ?: "" : "";
    if (strstr(routine, "__assert_fail") && h->c->spelling->no_assert)
        hl_hint(h->c, "no-assert", PROMISE,
                "add %s, or assert once outside the loop (only if the assertion cannot fail)",
                h->c->spelling->no_assert);
    else if (strstr(routine, "_gfortran_runtime_error"))
        hl_hint(h->c, "no-assert", PROMISE,
                "compile this file without -fcheck (only if its subscripts are in bounds)");
    else if (check)
        hl_hint(h->c, "hoist-check", REWRITE, "make the check once, before or after the loop%s",
                strstr(routine, "out_of_range") ? ", and index with [] in place of at()" : "");
    else
        hl_hint(h->c, "block-search", REWRITE,
                "if it usually runs long, test a block of elements at a time and leave only "
                "between blocks; if it usually ends early, leave it");
}

static void control_flow(const Hinter *h)
{
    const HlCase *c = h->c;
    const HlTrait *trait = h->cause->trait;
    const HlHabit *habit = h->cause->habit;
    if (h->cause->weight == HL_WEIGHT_INHERENT) {
        hl_hint(c, "leave", REWRITE,
                "leave it: packing the chosen elements together cannot vectorize as written");
        return;
    }
    const bool store = trait ? trait->kind == HL_TRAIT_CONDITIONAL_STORE
                             : habit && habit->kind == HL_HABIT_CONDITIONAL_STORE;
    const bool traps = hl_case_fears_traps(c);
    const char *select = h->fortran ? "merge()" : "?:";
    if (traps && !store)
        hint_flags(c, "no-trapping-math", SAFE, c->spelling->no_traps, HL_RISK_NO_TRAPS);
    if (store && hl_case_is_baseline(c) && !traps && (!habit || !habit->size || habit->size >= 4))
        hint_wider(c, "for masked stores");
    if (store)
        hl_hint(c, "select", PROMISE,
                "store to %s in every iteration, choosing the old or new value with %s%s%s (only "
                "if no other thread uses the skipped elements)",
                h->cause->name ?: "the array", select, traps ? ", and add " : "",
                traps ? c->spelling->no_traps : "");
    else
        hl_hint(c, "select", REWRITE, "compute %s, and choose between the results with %s",
                g_strcmp0(h->cause->name, "switch") ? "both sides of the branch" : "each case",
                select);
}

static void unknown_trip_count(const Hinter *h)
{
    const HlTrait *trait = h->cause->trait;
    if (trait && trait->kind == HL_TRAIT_MAY_WRAP)
        hl_hint(h->c, "counter-type", PROMISE,
                "make %s a size_t and test it with < (right unless it is meant to wrap around)",
                trait->name);
    else
        hl_hint(h->c, "count-first", REWRITE,
                "if the count can be had beforehand, such as a stored length, loop up to that; "
                "otherwise leave it");
}

static void pointer_chase(const Hinter *h)
{
    hl_hint(h->c, "use-array", REWRITE,
            "keep the elements in %s and walk that; as written, this cannot vectorize",
            h->c->language == HL_LANGUAGE_CXX ? "a std::vector" : "an array");
}

static void indirect_access(const Hinter *h)
{
    const HlTrait *trait = h->cause->trait;
    if (h->cause->weight == HL_WEIGHT_CERTAIN)
        hl_hint(h->c, "leave", REWRITE,
                "leave it, or move the arithmetic into a loop of its own: the stores%s%s must stay "
                "one by one",
                trait ? " to " : "", trait ? trait->name : "");
    else
        hl_hint(h->c, "reorder-data", REWRITE,
                "gathering %s is rarely faster than scalar code: compute the value in place of a "
                "table, or copy the data into this order once",
                trait ? trait->name : "it");
}

static void strided_access(const Hinter *h)
{
    const HlTrait *trait = h->cause->trait;
    if (hint_interchange(h))
        return;
    if (trait && trait->kind == HL_TRAIT_MAYBE_STRIDED)
        hl_hint(h->c, "contiguous", REWRITE,
                "pass a contiguous array as %s, and declare it 'contiguous' (a strided argument is "
                "then copied at each call)",
                trait->name);
    else if (!trait ||
             !(strchr(trait->name, '.') || strstr(trait->name, "->") || strchr(trait->name, '%')))
        hl_hint(h->c, "layout", REWRITE,
                "if the data can be stored in the order that this loop visits it, do so; otherwise "
                "leave it");
    else
        hl_hint(h->c, "layout", REWRITE,
                "lay the data out so that %s is consecutive, such as one array for each field",
                trait->name);
}

static void volatile_or_atomic(const Hinter *h)
{
    const HlTrait *trait = h->cause->trait;
    if (trait && trait->kind == HL_TRAIT_VOLATILE)
        hl_hint(h->c, "drop-volatile", PROMISE,
                "drop volatile from %s, or use a plain copy in the loop (only if no device, signal "
                "or other thread needs each access)",
                trait->name);
    else
        hl_hint(h->c, "local-update", PROMISE,
                "work on a local, and update %s once after the loop (only if no other thread needs "
                "each step)",
                h->cause->name ?: "the shared value");
}

static void cost_model(const Hinter *h)
{
    if (hl_case_is_baseline(h->c))
        hint_wider(h->c, "to tip the balance, and measure");
    if (h->c->traits && takes_simd(h) && !HL_TRAIT(h->c, REDUCTION))
        hl_hint(h->c, "simd", PROMISE,
                "to overrule it, put %s, and measure (only if its arrays never overlap)",
                simd_directive(h, ""));
    else
        hl_hint(h->c, "leave", REWRITE, "leave it: the compiler may well be right");
}

static void unsupported_operation(const Hinter *h)
{
    const HlCase *c = h->c;
    const char *name = h->cause->name ?: "the operation";
    const bool traps = c->spelling->no_traps && !hl_case_has_fast_math(c);
    if (hl_callee_kind(name) == HL_CALLEE_ROUNDING && (hl_case_is_baseline(c) || h->cause->habit))
        hint_wider(c, traps ? c->spelling->no_traps : hl_intern_printf("for a vector %s", name));
    else if (hl_callee_kind(name) == HL_CALLEE_ROUNDING && traps)
        hint_flags(c, "no-trapping-math", SAFE, c->spelling->no_traps, HL_RISK_NO_TRAPS);
    else if (strstr(name, "division"))
        hl_hint(c, "avoid-division", REWRITE,
                "divide by a compile-time constant, multiply by a precomputed inverse, or divide "
                "as double");
    else if (strstr(name, "long double"))
        hl_hint(c, "narrower-type", ROUNDING, "use %s (loses precision)",
                h->fortran ? "real(8)" : "double in place of long double");
    else
        hl_hint(c, "split-loop", REWRITE,
                "move %s into a loop of its own, so that the rest can vectorize", name);
}

static void not_enabled(const Hinter *h)
{
    const HlCase *c = h->c;
    const char *flag = h->cause->name;
    if (h->cause->trait)
        hl_hint(c, "remove-pragma", SAFE, "remove '%s' (safe)", h->cause->trait->name);
    else if (flag && g_str_has_prefix(flag, "-fno-"))
        hl_hint(c, "remove-flag", SAFE, "remove %s (safe)", flag);
    else
        hl_hint(c, "optimize", SAFE, "compile with %s (safe)", c->spelling->optimize);
    if (hl_case_is_very_cheap(c) && !h->cause->trait)
        hl_hint(c, "cost-model", SAFE, "keep -O2, and add -fvect-cost-model=dynamic (safe)");
}

static void outer_loop(const Hinter *h)
{
    const HlLoop *loop = h->c->loop;
    if (loop->own.weight * 2 > loop->total.weight && !h->hopeless)
        hl_hint(h->c, "split-loop", REWRITE,
                "most of its time is outside its inner loops: move that work into a loop of its "
                "own, or make the inner counts compile-time constants");
    else if (loop->own.samples)
        hl_hint(h->c, "leave", REWRITE, "leave it: only its inner loops could be vectorized");
}

static void unknown(const Hinter *h)
{
    const HlCase *c = h->c;
    HlLoop *loop = c->loop;
    if (loop->why || !hl_loop_is_scalar(loop))
        return;
    g_autoptr(GString) fits = g_string_new(NULL);
    for (HlCause cause = 0;
         cause < HL_CAUSE_COUNT && !c->traits && __builtin_popcount(c->hinted) <= 4; cause++)
        if (c->hinted & HL_CAUSE_BIT(cause))
            g_string_append_printf(fits, "%s%s", fits->len ? " or " : "; the compiler's words fit ",
                                   hl_cause_name(cause));
    loop->why = hl_intern_printf("the evidence does not show the cause%s", fits->str);
    if (!hl_sites_source(c->analysis->sites, loop->site.file))
        hl_hint(c, "more-feedback", SAFE,
                "to learn more, let hotloop find the source, with --source-root or --map");
    else if (!loop->says ||
             (c->compiler == HL_COMPILER_GCC && !(c->flags & HL_REMARK_FIRST_ATTEMPT)))
        hl_hint(c, "more-feedback", SAFE, "to learn more, compile with %s", c->spelling->feedback);
    else
        hl_hint(c, "bisect", REWRITE,
                "to find it, take statements out of a copy of the loop until that vectorizes");
}

static void spare_library(const HlCase *c, const HlBlocker *cause)
{
    const HlCauses within = HL_CAUSES(EARLY_EXIT) | HL_CAUSES(UNKNOWN_TRIP_COUNT) |
                            HL_CAUSES(CONTROL_FLOW) | HL_CAUSES(INDIRECT_ACCESS) |
                            HL_CAUSES(SHORT_TRIP_COUNT) | HL_CAUSES(OUTER_LOOP);
    GArray *hints = c->loop->hints;
    if (!hl_is_library_loop(c) || !(within & HL_CAUSE_BIT(cause->cause)) || !hints->len ||
        g_array_index(hints, HlHint, hints->len - 1).safety != REWRITE)
        return;
    g_array_set_size(hints, hints->len - 1);
    if (!hints->len)
        hl_hint(c, "leave", REWRITE,
                "leave it, as the loop is the library's: call it less often, or write your own for "
                "this case");
}

bool hl_may_depend(const HlCase *c, const GArray *blockers)
{
    for (guint i = 0; i < blockers->len; i++) {
        const HlBlocker *found = &g_array_index(blockers, HlBlocker, i);
        if (found->cause == HL_CAUSE_RECURRENCE ||
            (found->cause == HL_CAUSE_CONTROL_FLOW && found->weight == HL_WEIGHT_INHERENT) ||
            (found->cause == HL_CAUSE_INDIRECT_ACCESS && found->weight >= HL_WEIGHT_CERTAIN))
            return true;
    }
    /* Words that may mean a true dependence stand, unless the source shows that there is none. */
    return HL_TRAIT(c, MAYBE_DEPENDENT) ||
           (HL_HINTED(c, RECURRENCE) && HL_HINTED(c, ALIASING) && !HL_STATED(c, ALIASING) &&
            !(c->traits && c->traits->complete));
}

void hl_add_hints(const HlCase *c, const HlBlocker *cause, const GArray *blockers)
{
    static void (*const hinters[HL_CAUSE_COUNT])(const Hinter *) = {
        [HL_CAUSE_UNKNOWN] = unknown,
        [HL_CAUSE_NONE] = none,
        [HL_CAUSE_ALIASING] = aliasing,
        [HL_CAUSE_OVERLAP_AT_RUN_TIME] = overlap,
        [HL_CAUSE_SHORT_TRIP_COUNT] = short_trip_count,
        [HL_CAUSE_FP_REDUCTION] = fp_reduction,
        [HL_CAUSE_MATH_ERRNO] = math_errno,
        [HL_CAUSE_CALL] = call,
        [HL_CAUSE_RECURRENCE] = recurrence,
        [HL_CAUSE_EARLY_EXIT] = early_exit,
        [HL_CAUSE_CONTROL_FLOW] = control_flow,
        [HL_CAUSE_UNKNOWN_TRIP_COUNT] = unknown_trip_count,
        [HL_CAUSE_POINTER_CHASE] = pointer_chase,
        [HL_CAUSE_INDIRECT_ACCESS] = indirect_access,
        [HL_CAUSE_STRIDED_ACCESS] = strided_access,
        [HL_CAUSE_VOLATILE_OR_ATOMIC] = volatile_or_atomic,
        [HL_CAUSE_COST_MODEL] = cost_model,
        [HL_CAUSE_UNSUPPORTED_OPERATION] = unsupported_operation,
        [HL_CAUSE_NOT_ENABLED] = not_enabled,
        [HL_CAUSE_OUTER_LOOP] = outer_loop,
    };
    Hinter hinter = {c, cause, c->language == HL_LANGUAGE_FORTRAN, false,
                     hl_may_depend(c, blockers)};
    for (guint i = 0; i < blockers->len; i++)
        hinter.hopeless |= g_array_index(blockers, HlBlocker, i).weight == HL_WEIGHT_INHERENT;
    if (hinters[cause->cause])
        hinters[cause->cause](&hinter);
    spare_library(c, cause);
}
