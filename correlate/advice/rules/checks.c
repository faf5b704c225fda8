/* Run-time checks that a flag put into the loop. They take the place of the exits and calls that
 * the general rules found for them. */
#include "correlate/advice/rules/rules.h"

typedef struct {
    const char *routine;  /* part of the name that a check calls */
    const char *flags[3]; /* that cause it, by their beginnings; the first stands for all */
    const char *undoing;  /* NULL where one file cannot do without it */
} Check;

/* GCC does not record -D, so only the routine shows that such a macro was defined. */
static const Check checks[] = {
    {"__gnu_debug::", {"-D_GLIBCXX_DEBUG"}, NULL},
    {"__glibcxx_assert_fail", {"-D_GLIBCXX_ASSERTIONS", "-fhardened"}, "-Wp,-U_GLIBCXX_ASSERTIONS"},
    {"__replacement_assert", {"-D_GLIBCXX_ASSERTIONS"}, "-Wp,-U_GLIBCXX_ASSERTIONS"},
    {"__libcpp_verbose_abort", {"-D_LIBCPP_HARDENING_MODE"}, "-Wp,-U_LIBCPP_HARDENING_MODE"},
    {"_gfortran_runtime_error", {"-fcheck=", "-fbounds-check"}, "-fcheck=no-all"},
    {"__ubsan_handle_", {"-fsanitize="}, "-fno-sanitize=all"},
    {"__asan_report_", {"-fsanitize="}, "-fno-sanitize=all"},
    {"__addvsi3", {"-ftrapv"}, "-fno-trapv"},
    {"__subvsi3", {"-ftrapv"}, "-fno-trapv"},
    {"__mulvsi3", {"-ftrapv"}, "-fno-trapv"},
    {"__addvdi3", {"-ftrapv"}, "-fno-trapv"},
    {"__subvdi3", {"-ftrapv"}, "-fno-trapv"},
    {"__mulvdi3", {"-ftrapv"}, "-fno-trapv"},
};

static const Check *check_of(const HlBlocker *blocker)
{
    const bool may_be_one =
        blocker->kind == HL_BLOCKER_FAILED_CHECK || blocker->kind == HL_BLOCKER_CALL;
    for (size_t i = 0; may_be_one && blocker->name && i < G_N_ELEMENTS(checks); i++)
        if (strstr(blocker->name, checks[i].routine))
            return &checks[i];
    return NULL;
}

/* NULL if the flags are known, and have none that causes the check. */
static const char *flag_of(const HlEvidence *e, const Check *check)
{
    const char *given = hl_build_last_flag(e->options, check->flags), *usual = check->flags[0];
    if (given || (e->options->has_flags && !g_str_has_prefix(usual, "-D")))
        return given;
    return hl_intern_len(usual, strcspn(usual, "="));
}

void hl_rule_flag_checks(const HlEvidence *e, GArray *found)
{
    const char *named = NULL;
    for (guint i = 0; i < found->len; i++) {
        HlBlocker *blocker = &g_array_index(found, HlBlocker, i);
        const Check *check = check_of(blocker);
        const char *flag = check ? flag_of(e, check) : NULL;
        if (flag && !g_strcmp0(flag, named)) {
            g_array_remove_index(found, i--);
        } else if (flag) {
            /* gfortran records -fcheck=bounds by its older name. */
            const bool is_bounds = g_str_equal(flag, "-fbounds-check");
            const char *undoing = is_bounds ? "-fno-bounds-check" : check->undoing;
            named = flag;
            *blocker = hl_blocker_placed(e, HL_BLOCKER(FLAG_CHECK, HL_WEIGHT_INHERENT, NULL, NULL,
                                                       is_bounds ? "-fcheck=bounds" : flag,
                                                       {undoing}, .site = blocker->site));
        }
    }
    /* What only the machine code shows is the checks' own doing. */
    const HlCauses added = HL_CAUSES(ALIASING) | HL_CAUSES(CONTROL_FLOW) | HL_CAUSES(RECURRENCE) |
                           HL_CAUSES(INDIRECT_ACCESS) | HL_CAUSES(STRIDED_ACCESS) |
                           HL_CAUSES(COST_MODEL) | HL_CAUSES(UNKNOWN_TRIP_COUNT);
    for (guint i = found->len; named && e->source_facts && i-- > 0;) {
        const HlBlocker *blocker = &g_array_index(found, HlBlocker, i);
        if (!blocker->source_fact && (added & HL_CAUSE_BIT(blocker->cause)))
            g_array_remove_index(found, i);
    }
}
