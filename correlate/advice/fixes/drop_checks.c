/* Compiling without the run-time checks that a flag, or assert, puts into a loop. */
#include "correlate/advice/flag_risks.h"
#include "correlate/advice/proposal.h"

enum {
    MANY_CHECKS = 3, /* which cost time by themselves */
    PER_CHECK = 30,  /* instructions of the loop, beyond which they do not */
};

static unsigned count_checks(const HlEvidence *e)
{
    unsigned count = 0;
    HL_EACH_MACHINE_FACT (check, e, ERROR_EXIT)
        count++;
    return count;
}

static HlPlace place_of(const HlEvidence *e, uint32_t instruction)
{
    const HlCode *code = e->machine->code;
    return hl_binary_locate(code->binary, hl_code_instruction(code, instruction)->address).place;
}

/* The part of the loop's time on the lines of its checks, within whatever was inlined. A sample
 * is for the instruction before it. */
static double check_share(const HlEvidence *e)
{
    uint64_t weight = 0;
    for (guint i = 0; e->machine && i < e->machine->steps->len; i++) {
        const HlStep *step = &g_array_index(e->machine->steps, HlStep, i);
        bool is_check = false;
        HL_EACH_MACHINE_FACT (check, e, ERROR_EXIT)
            is_check |= step->tally.weight && step->index &&
                        place_of(e, check->instruction).line == place_of(e, step->index - 1).line;
        weight += is_check ? step->tally.weight : 0;
    }
    return (double)weight / (double)MAX(e->loop->time.own.weight, 1);
}

static void propose(const HlProposal *p)
{
    static const HlConditionKind never_fails = {
        HL_SAFETY_NEEDS_PROMISE, .words = "only if none of this file's checks can ever fail"};
    const HlBlocker *blocker = p->blocker;
    const char *undoing = blocker->others[0], *no_assert = p->e->compiler_flags->no_assert;
    HlFix *fix = NULL;
    if (blocker->kind == HL_BLOCKER_FLAG_CHECK) {
        fix = undoing ? hl_propose_edit(p, "drop-checks", 10,
                                        "compile this file without %s, or add %s after it",
                                        blocker->name, undoing)
                      : hl_propose_edit(p, "drop-checks", 10, "build the whole program without %s",
                                        blocker->name);
        if (undoing)
            hl_fix_add_flag(fix, undoing);
        HL_REQUIRE(fix, never_fails, NULL);
        fix->gains_alone = true;
    } else if (blocker->kind == HL_BLOCKER_FAILED_CHECK && no_assert &&
               !g_strcmp0(blocker->name, "__assert_fail")) {
        fix = hl_propose_edit(p, "no-assert", 10, "add %s, or assert once outside the loop",
                              no_assert);
        hl_fix_add_flags(fix, p->e, no_assert);
        fix->gains_alone = (count_checks(p->e) >= MANY_CHECKS &&
                            p->e->scalar->loop->size < count_checks(p->e) * PER_CHECK) ||
                           check_share(p->e) >= 0.1;
    }
    if (!fix)
        return;
    fix->edits_source = fix->is_manual = !fix->flags->len;
    hl_fix_add_level(fix, p);
}

static const HlFixHelp help[] = {
    {HL_CAUSE_EARLY_EXIT, 0, HL_SAFETY_NEEDS_PROMISE,
     "If a flag adds the checks, as -D_GLIBCXX_ASSERTIONS and -fsanitize do, drop it for the hot "
     "file once that is tested.",
     "-fcheck=bounds is such a flag."},
    {0},
};

const HlFixKind hl_fix_drop_checks = {
    .lifts = HL_CAUSES(EARLY_EXIT), .propose = propose, .help = help};
