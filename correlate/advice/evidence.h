/* All that the witnesses say about one loop, gathered for the rules. */
#pragma once

#include "correlate/model/build_options.h"
#include "correlate/advice/compiler_flags.h"
#include "correlate/model/analysis.h"
#include "correlate/machine/facts.h"
#include "correlate/join/loop_code.h"
#include "correlate/source/facts/facts.h"

typedef struct {
    const HlAnalysis *analysis;
    HlLoop *loop;
    const HlMachine *machine; /* NULL without machine code */
    const HlVersion *scalar;  /* the machine loop that `habits` are of; else NULL */
    HlCompiler compiler;
    HlLanguage language;
    const HlBuildOptions *options;
    const HlSpelling *spelling;
    GArray *habits;         /* HlHabit, of the scalar code that ran; NULL without any */
    const HlTraits *traits; /* NULL without source */
    HlCauses hinted;        /* what any of the compiler's reasons can stand for */
    HlCauses stated;        /* what one of them says outright */
    bool is_chosen;         /* for trials, and so worth a longer look */
    unsigned flags;         /* the HlRemarkFlags of all its remarks */
} HlCase;

void hl_case_init(HlCase *c, HlLoop *loop, const HlAnalysis *analysis);
void hl_case_clear(HlCase *c);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(HlCase, hl_case_clear)

/* The next of a kind after `after`, which is NULL for the first; else NULL. */
const HlHabit *hl_case_habit(const HlCase *c, HlHabitKind kind, const HlHabit *after);
const HlTrait *hl_case_trait(const HlCase *c, HlTraitKind kind, const HlTrait *after);

#define HL_HABIT(c, KIND) hl_case_habit(c, HL_HABIT_##KIND, NULL)
#define HL_TRAIT(c, KIND) hl_case_trait(c, HL_TRAIT_##KIND, NULL)
#define HL_EACH_HABIT(habit, c, KIND)                               \
    /* NOLINTNEXTLINE(bugprone-macro-parentheses): a declaration */ \
    for (const HlHabit *habit = NULL; (habit = hl_case_habit(c, HL_HABIT_##KIND, habit));)
#define HL_EACH_TRAIT(trait, c, KIND)                               \
    /* NOLINTNEXTLINE(bugprone-macro-parentheses): a declaration */ \
    for (const HlTrait *trait = NULL; (trait = hl_case_trait(c, HL_TRAIT_##KIND, trait));)
#define HL_HINTED(c, CAUSE) (((c)->hinted & HL_CAUSES(CAUSE)) != 0)
#define HL_STATED(c, CAUSE) (((c)->stated & HL_CAUSES(CAUSE)) != 0)

/* A store among the loop's instructions, or NULL. */
const HlHabit *hl_case_store(const HlCase *c);

/* False only if its machine code is seen to store nothing outside its frame, and to call nothing.
 */
bool hl_case_may_write_memory(const HlCase *c);

/* The first of the compiler's reasons that can stand for a cause, or NULL. */
const HlNote *hl_case_reason(const HlCase *c, HlCause cause);

/* Where in the loop's own text a trait or else a habit is. Either may be NULL. */
HlSite hl_case_site(const HlCase *c, const HlTrait *trait, const HlHabit *habit);

/* What the flags are known to say. */
bool hl_case_has_fast_math(const HlCase *c);
bool hl_case_may_reassociate(const HlCase *c);
bool hl_case_keeps_errno(const HlCase *c);

/* Whether it is GCC's -O2, which vectorizes only loops that need no run-time test or remainder. */
bool hl_case_is_very_cheap(const HlCase *c);

/* Whether the code is known to be for x86-64 without AVX, or with it. */
bool hl_case_is_baseline(const HlCase *c);
bool hl_case_has_avx(const HlCase *c);

/* Whether the compiler keeps a branch because floating-point arithmetic behind it might trap. */
bool hl_case_fears_traps(const HlCase *c);

/* A loop of the standard library or of Eigen is not the user's to rewrite. */
bool hl_case_is_library(const HlCase *c);

/* The function that a call instruction reaches; NULL if that is not known, or `habit` is NULL. */
const HlScope *hl_called_function(const HlCase *c, const HlHabit *habit);

/* Where most of the body's work lies behind a branch that the run hardly ever took; else zero. */
HlSite hl_case_unused_work(const HlCase *c);

/* The last flag that turns the vectorizer on or off, or NULL. */
const char *hl_case_vectorizer_flag(const HlCase *c);

/* Whether it is vector code that would be wider if a -march had been given. */
bool hl_case_is_narrow_by_default(const HlCase *c);

/* An access that is consecutive along the counter of an enclosing loop, or NULL. */
const HlTrait *hl_case_crosswise_access(const HlCase *c);
