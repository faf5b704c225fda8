#include "report/review/wording.h"

#include "ccff/base/pattern.h"
#include "ccff/path/path.h"
#include "correlate/advice/cause_help.h"
#include "report/common/page.h"
#include "report/common/words.h"

enum {
    NAME_WIDTH = 60,
    MOST_HINTS = 2,
    MOST_COLUMNS = 600, /* of one piece of text */
};

const char *hl_review_text(const char *text)
{
    g_autoptr(GString) out = g_string_new(NULL);
    HlPage page = {.out = out};
    hl_put_line(&page, HL_STYLE_PLAIN, "%s", hl_text_clip(text, MOST_COLUMNS));
    g_string_truncate(out, out->len - 1);
    static HlPattern directories = {
        .source = "(*UTF)(*UCP)(?<![^ ('\"])(?:[A-Za-z]:|\\.\\.)?/(?:[\\w.+@-]+/)+(?=\\w)"};
    g_autoptr(GArray) spans = hl_match_all(&directories, (HlSpan){out->str, out->len});
    for (guint i = spans->len; i--;) {
        const HlSpan span = g_array_index(spans, HlSpan, i);
        g_string_erase(out, span.start - out->str, (gssize)span.length);
    }
    return hl_intern(out->str);
}

static const char *short_name(const char *name)
{
    return hl_text_clip(hl_text_short_name(name, NAME_WIDTH), 2 * NAME_WIDTH);
}

static bool has_cause(const HlFinding *finding)
{
    const HlChange *change = finding->change;
    return finding->loop &&
           (!change || (finding->loop->diagnosis.cause != HL_CAUSE_NONE &&
                        change->kind != HL_CHANGE_STARTED && change->kind != HL_CHANGE_NARROWER));
}

/* A loop that got narrower has no cause, but may have a reason and a hint. */
static bool has_advice(const HlFinding *finding)
{
    return finding->loop && (!finding->change || finding->change->kind != HL_CHANGE_STARTED);
}

const char *hl_finding_rule(const HlFinding *finding)
{
    return has_cause(finding) ? hl_cause_name(finding->loop->diagnosis.cause)
                              : hl_change_kind_name(finding->change->kind);
}

const char *hl_finding_status(const HlFinding *finding)
{
    if (finding->change)
        return hl_review_text(finding->change->headline);
    return finding->level == HL_LEVEL_ERROR ? "must vectorize, but is scalar"
                                            : hl_loop_status(finding->loop);
}

const char *hl_finding_why(const HlFinding *finding)
{
    const char *why = finding->change ? finding->change->reason : NULL;
    if (!why && has_advice(finding))
        why = finding->loop->diagnosis.why;
    if (!why && has_cause(finding))
        why = hl_cause_help(finding->loop->diagnosis.cause)->summary;
    return why ? hl_review_text(why) : NULL;
}

const char *hl_finding_origin(const HlFinding *finding)
{
    const HlLoop *loop = finding->loop;
    if (!loop || !finding->at_call)
        return NULL;
    const char *file =
        loop->site.file == &hl_unknown_file
            ? "an unknown file"
            : hl_intern_printf("%s:%u", hl_path_base(loop->site.file->name), loop->site.line);
    return hl_review_text(hl_intern_printf("%s is in %s%s%s, outside the repository.",
                                           !finding->several    ? "The loop itself"
                                           : finding->share < 0 ? "The first of them"
                                                                : "The hottest of them",
                                           short_name(loop->function ?: ""),
                                           loop->function ? " at " : "", file));
}

const char *hl_finding_share(const HlFinding *finding)
{
    return finding->share > 0 && finding->share < 0.0005
               ? "<0.1%"
               : hl_intern_printf("%.1f%%", 100 * finding->share);
}

static const char *full_stop(const char *text)
{
    return g_str_has_suffix(text, ".") ? "" : ".";
}

const char *hl_finding_message(const HlFinding *finding)
{
    g_autoptr(GString) text = g_string_new(finding->change && finding->change->callee ? "Call"
                                           : finding->several                         ? "Loops"
                                                                                      : "Loop");
    if (finding->function)
        g_string_append_printf(text, " %s %s", finding->at_call ? "called from" : "in",
                               hl_review_text(short_name(finding->function)));
    if (finding->share >= 0)
        g_string_append_printf(text, " (%s of the time%s)", hl_finding_share(finding),
                               finding->copies > 1 && !finding->at_call
                                   ? hl_intern_printf(", in %u copies", finding->copies)
                                   : "");
    g_string_append_printf(text, ": %s", hl_finding_status(finding));
    const char *why = hl_finding_why(finding), *origin = hl_finding_origin(finding);
    if (why)
        g_string_append_printf(text, "; %s", why);
    g_string_append(text, full_stop(text->str));
    if (origin)
        g_string_append_printf(text, " %s", origin);
    return hl_intern(text->str);
}

static void add_advice(GPtrArray *advice, const char *label, const char *text)
{
    if (text)
        g_ptr_array_add(advice, (void *)hl_review_text(
                                    hl_intern_printf("%s: %s%s", label, text, full_stop(text))));
}

GPtrArray *hl_finding_advice(const HlFinding *finding)
{
    GPtrArray *advice = g_ptr_array_new();
    if (!has_advice(finding))
        return advice;
    const HlLoop *loop = finding->loop;
    const HlHint *fix = hl_loop_proven_fix(loop);
    if (fix) {
        add_advice(advice, "Fix", fix->text);
        add_advice(advice, "Proof", hl_proof_outcome(&fix->proof));
    }
    const GArray *hints = hl_loop_hints(loop);
    HL_EACH_IN (const HlHint, hint, hints)
        if (advice->len < MOST_HINTS + (fix != NULL) && !hint->tried &&
            (!fix || hl_hint_outranks_vectorizing(hint)))
            add_advice(advice, advice->len ? "Or" : "Fix", hint->text);
    if (!fix)
        add_advice(advice, "Also", loop->diagnosis.also);
    if (!fix && loop->trials.tried->len)
        add_advice(advice, "Tried",
                   hl_intern_printf("%s, and none is recommended",
                                    hl_text_count(loop->trials.tried->len, "change")));
    g_autoptr(GPtrArray) turned_down = hl_trials_turned_down(loop);
    HL_EACH (const HlHint, trial, turned_down)
        if (trial->proof.verdict != HL_VERDICT_FAILED)
            add_advice(advice, trial->proof.verdict == HL_VERDICT_REFUTED ? "Refuted" : "Tried",
                       hl_trial_words(trial));
    return advice;
}

const char *hl_finding_text(const HlFinding *finding, const char *separator)
{
    g_autoptr(GString) text = g_string_new(hl_finding_message(finding));
    g_autoptr(GPtrArray) advice = hl_finding_advice(finding);
    HL_EACH (const char, sentence, advice)
        g_string_append_printf(text, "%s%s", separator, sentence);
    return hl_intern(text->str);
}

static const char *answer_for_changes(const HlFindings *findings, const char *where)
{
    const unsigned *levels = findings->levels;
    const unsigned others = levels[HL_LEVEL_WARNING] + levels[HL_LEVEL_NOTE];
    const unsigned regressions = levels[HL_LEVEL_ERROR];
    if (!regressions && !others)
        return hl_intern_printf("No regressions or other changes%s; %s compared.", where,
                                hl_text_count(findings->view->changes->compared, "loop"));
    return hl_intern_printf(
        "%s%s%s%s.", regressions ? hl_text_count(regressions, "regression") : "No regressions",
        others ? " and " : "", others ? hl_text_count(others, "other change") : "", where);
}

const char *hl_findings_answer(const HlFindings *findings)
{
    const char *where = findings->view->changed ? " in the changed code" : "";
    const HlChanges *changes = findings->view->changes;
    const unsigned hidden = changes ? changes->regressions_left_out : 0;
    if (hidden && findings->view->min_share > 0)
        where = hl_intern_printf(" in hot loops%s", where);
    if (changes && changes->cold + changes->untouched)
        return hl_intern_printf(
            "%s Not counted: %s in cold or untouched loops%s.", answer_for_changes(findings, where),
            hl_text_count(changes->cold + changes->untouched, "change"),
            hidden ? hl_intern_printf(", with %s", hl_text_count(hidden, "regression")) : "");
    if (changes)
        return answer_for_changes(findings, where);
    const unsigned count = findings->levels[HL_LEVEL_ERROR] + findings->levels[HL_LEVEL_WARNING];
    const bool timed = findings->analysis->profile;
    if (!count)
        return hl_intern_printf("No %smissed loop was found%s.", timed ? "hot " : "", where);
    if (!timed)
        return hl_intern_printf("%s%s %s not vectorized.", hl_text_count(count, "loop"), where,
                                count == 1 ? "was" : "were");
    return hl_intern_printf("%s%s take%s %.0f%% of the time.", hl_text_count(count, "missed loop"),
                            where, count == 1 ? "s" : "", 100 * findings->share);
}

static void add_omission(GString *text, unsigned count, const char *why)
{
    if (count)
        g_string_append_printf(text, "%s%u more finding%s left out%s.", text->len ? " " : "", count,
                               count == 1 ? " was" : "s were", why);
}

const char *hl_findings_omissions(const HlFindings *findings, unsigned over, const char *limit)
{
    g_autoptr(GString) text = g_string_new(NULL);
    add_omission(text, over, hl_intern_printf(", as %s", limit ?: ""));
    add_omission(text, findings->past_top, " by --top");
    if (findings->unplaced)
        g_string_append_printf(
            text, "%s%s %s no place in the repository; '--format text' shows %s.",
            text->len ? " " : "", hl_text_count(findings->unplaced, "finding"),
            findings->unplaced == 1 ? "has" : "have", findings->unplaced == 1 ? "it" : "them");
    return text->len ? hl_intern(text->str) : NULL;
}
