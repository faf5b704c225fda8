#include "report/review/wording.h"

#include "ccff/base/pattern.h"
#include "ccff/path/path.h"
#include "correlate/advice/cause_help.h"
#include "report/common/limit_words.h"
#include "report/common/page.h"
#include "report/common/plan_words.h"
#include "report/common/words.h"

enum {
    NAME_WIDTH = 60,
    MOST_HINTS = 2,
    MOST_BLOCKERS = 6,
    MOST_STRIDES = 4,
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
    if (!change)
        return finding->level != HL_LEVEL_NOTE;
    return finding->loop && finding->loop->diagnosis.cause != HL_CAUSE_NONE &&
           change->kind != HL_CHANGE_STARTED && change->kind != HL_CHANGE_NARROWER;
}

/* A loop that got narrower has no cause, but may have a reason and a hint. */
static bool has_advice(const HlFinding *finding)
{
    return finding->loop && (!finding->change || finding->change->kind != HL_CHANGE_STARTED);
}

/* "line 12", or with the file if that is not the finding's; NULL if it is not known. */
static const char *place_from(const HlFinding *finding, HlSite site)
{
    if (!site.file || !site.line)
        return NULL;
    return site.file == finding->site.file ? hl_intern_printf("line %u", site.line)
                                           : hl_intern_printf("%s:%u", site.file->name, site.line);
}

const char *hl_finding_rule(const HlFinding *finding)
{
    return has_cause(finding) ? hl_cause_name(finding->loop->diagnosis.cause)
           : finding->change  ? hl_change_kind_name(finding->change->kind)
                              : "can-run-faster";
}

const char *hl_finding_status(const HlFinding *finding)
{
    if (finding->change)
        return hl_review_text(finding->change->headline);
    if (finding->level == HL_LEVEL_ERROR)
        return "must vectorize, but is scalar";
    const char *status = hl_loop_status(finding->loop);
    const char *limit = hl_limit_status(finding->loop->measurement.limit);
    return limit ? hl_intern_printf("%s, %s", status, limit) : status;
}

const char *hl_finding_why(const HlFinding *finding)
{
    const char *why = finding->change      ? finding->change->reason
                      : has_cause(finding) ? NULL
                                           : hl_loop_limit_words(finding->loop);
    if (!why && (finding->change || has_cause(finding)) && has_advice(finding) &&
        finding->loop->diagnosis.why) {
        const HlSite site = hl_loop_blamed_site(finding->loop);
        const bool is_here = site.file == finding->site.file && site.line == finding->site.line;
        const char *place =
            is_here || (site.file && site.file->is_library) ? NULL : place_from(finding, site);
        why = finding->loop->diagnosis.why;
        why = place ? hl_intern_printf("%s (%s)", why, place) : why;
    }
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

GArray *hl_finding_blockers(const HlFinding *finding)
{
    GArray *blockers = g_array_new(false, false, sizeof(HlBlockerNote));
    if (!has_advice(finding))
        return blockers;
    const HlDiagnosis *diagnosis = &finding->loop->diagnosis;
    g_array_append_vals(blockers, diagnosis->blockers->data, diagnosis->blockers->len);
    if (blockers->len && hl_loop_blamed_site(finding->loop).line)
        g_array_index(blockers, HlBlockerNote, 0).site = hl_loop_blamed_site(finding->loop);
    return blockers;
}

static void add_blockers(GPtrArray *advice, const HlFinding *finding)
{
    g_autoptr(GArray) blockers = hl_finding_blockers(finding);
    if (!blockers->len && !hl_loop_proven_fix(finding->loop)) /* from a report of version 0.1 */
        add_advice(advice, "Also", finding->loop->diagnosis.also);
    HL_EACH_IN (const HlBlockerNote, blocker, blockers) {
        const char *place = place_from(finding, blocker->site);
        if (blocker_at && blocker_at < MOST_BLOCKERS)
            add_advice(advice, place ? hl_intern_printf("Also, at %s", place) : "Also",
                       blocker->text);
    }
    if (blockers->len > MOST_BLOCKERS)
        add_advice(
            advice, "Also",
            hl_intern_printf("%u more, which --format json lists", blockers->len - MOST_BLOCKERS));
}

static void add_measurements(GPtrArray *advice, const HlLoop *loop)
{
    add_advice(advice, "Ran", hl_loop_measured_words(loop));
    g_autoptr(GPtrArray) strides = g_ptr_array_new();
    HL_EACH_IN (const HlAccess, access, loop->measurement.accesses)
        if (access->has_stride && access->stride &&
            !g_ptr_array_find(strides, hl_access_words(access), NULL))
            g_ptr_array_add(strides, (void *)hl_access_words(access));
    if (strides->len)
        add_advice(advice, "Strides", hl_list_some(strides->pdata, strides->len, MOST_STRIDES));
}

/* A plan may hold both an edit and a flag for one loop. */
static void add_fixes(GPtrArray *advice, const HlLoop *loop)
{
    const HlHint *fix = hl_loop_proven_fix(loop);
    const GArray *hints = hl_loop_hints(loop);
    unsigned count = 0;
    HL_EACH_IN (const HlHint, hint, hints)
        if (hint->proof.recommended)
            add_advice(advice, count++ ? "And" : "Fix", hl_hint_with_gain(hint));
    if (fix)
        add_advice(advice, "Proof", hl_proof_outcome(&fix->proof));
    HL_EACH_IN (const HlHint, hint, hints)
        if (count < MOST_HINTS && hl_hint_is_untried(loop, hint) &&
            (!fix || hl_hint_outranks_vectorizing(hint)))
            add_advice(advice, count++ ? "Or" : "Fix", hl_hint_with_gain(hint));
}

GPtrArray *hl_finding_advice(const HlFinding *finding)
{
    GPtrArray *advice = g_ptr_array_new();
    if (!has_advice(finding))
        return advice;
    const HlLoop *loop = finding->loop;
    const HlHint *fix = hl_loop_proven_fix(loop);
    add_blockers(advice, finding);
    add_measurements(advice, loop);
    add_fixes(advice, loop);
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

static const char *answer_for_loops(const HlFindings *findings, const char *where)
{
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
    const unsigned others = findings->levels[HL_LEVEL_NOTE];
    const char *answer = answer_for_loops(findings, where);
    return others ? hl_intern_printf("%s %s can run faster.", answer,
                                     hl_text_count(others, "other loop"))
                  : answer;
}

const char *hl_findings_result(const HlFindings *findings)
{
    const HlAnalysis *analysis = findings->analysis;
    if (findings->view->changes)
        return NULL;
    if (analysis->tuning)
        return hl_review_text(hl_plan_headline(analysis));
    const HlFinding *best = NULL;
    HlTiming timing = {0};
    HL_EACH (const HlFinding, finding, findings->shown) {
        const HlHint *fix = hl_loop_proven_fix(finding->loop);
        if (fix && fix->proof.timing.speed == HL_SPEED_FASTER &&
            fix->proof.timing.speedup > timing.speedup) {
            best = finding;
            timing = fix->proof.timing;
        }
    }
    if (!best)
        return NULL;
    return hl_review_text(hl_intern_printf(
        "%s runs %.2f\u00d7 faster (%.2f to %.2f) with the fix for %s:%u. %s.",
        hl_program_name(analysis), timing.speedup, timing.low, timing.high, best->path,
        best->site.line, hl_trials_headline(analysis) ?: "It is proven"));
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
