#include "report/common/words.h"

#include "correlate/input/images.h"
#include "correlate/input/run_facts.h"
#include "correlate/profile/profile.h"
#include "report/common/limit_words.h"
#include "report/common/page.h"

enum {
    NAME_WIDTH = 40,
    MOST_CALLEES = 4,
};

const char *hl_program_name(const HlAnalysis *analysis)
{
    HL_EACH (const HlImage, image, analysis->images)
        if (!image->module || image->module->is_program)
            return image->name;
    return analysis->profile ? "profile" : "feedback";
}

/* The least share that is worth a sentence. */
#define LEAST_SHARE 0.005
/* Interrupts give every loop a little time in the kernel. */
#define LEAST_KERNEL_PART 0.05

double hl_missed_share(const HlAnalysis *analysis)
{
    HL_EACH (const HlImage, image, analysis->images) {
        const HlTally *tally = g_hash_table_lookup(analysis->outside, image);
        if (tally && image->module && image->module->kind == HL_MODULE_MISSED)
            return hl_share(analysis, *tally);
    }
    return 0;
}

static const char *missed_time(const HlAnalysis *analysis)
{
    const HlProfile *profile = analysis->profile;
    if (profile && profile->omits_missed)
        return hl_intern_printf(
            " The filter leaves out %.2f s of the whole run that was not sampled.",
            profile->missed_seconds);
    const double missed = hl_missed_share(analysis);
    return missed >= LEAST_SHARE
               ? hl_intern_printf(" %.0f%% of the time was not sampled.", 100 * missed)
               : "";
}

const char *hl_report_breakdown(const HlAnalysis *analysis)
{
    HlTally own = {0}, self = {0}, kernel = {0};
    HL_EACH (const HlLoop, loop, analysis->loops) {
        hl_tally_add(&kernel, loop->time.kernel);
        if (hl_loop_is_scalar(loop)) {
            hl_tally_add(&own, loop->time.own);
            hl_tally_add(&self, loop->time.self);
        }
    }
    const double calls = hl_share(analysis, own) - hl_share(analysis, self);
    g_autoptr(GString) text = g_string_new(NULL);
    if (calls >= 2 * LEAST_SHARE)
        g_string_append_printf(text,
                               "Scalar loops have %.0f%% in their own code and %.0f%% in calls. ",
                               100 * hl_share(analysis, self), 100 * calls);
    if (hl_share(analysis, kernel) >= LEAST_KERNEL_PART)
        g_string_append_printf(text,
                               "Apart from that, %.0f%% is in the kernel on behalf of loops. ",
                               100 * hl_share(analysis, kernel));
    return text->len ? hl_intern_len(text->str, text->len - 1) : NULL;
}

const char *hl_loop_kernel_time(const HlAnalysis *analysis, const HlLoop *loop)
{
    const double share = hl_share(analysis, loop->time.kernel);
    return share >= MAX(LEAST_SHARE, 2 * LEAST_KERNEL_PART * hl_share(analysis, loop->time.own))
               ? hl_intern_printf("%.1f%% more is in the kernel on its behalf, as for page faults "
                                  "or system calls",
                                  100 * share)
               : NULL;
}

static bool is_notable(const HlAnalysis *analysis, const HlLoop *loop, const HlLoopCallee *callee)
{
    return hl_share(analysis, callee->tally) >= LEAST_SHARE / 10 &&
           20 * callee->tally.samples >= loop->time.own.samples;
}

const char *hl_loop_headline(const HlAnalysis *analysis, const HlLoop *loop)
{
    const HlLoopCallee *top =
        loop->time.callees->len ? &g_array_index(loop->time.callees, HlLoopCallee, 0) : NULL;
    if (loop->time.kernel.weight > loop->time.own.weight)
        return hl_intern_printf("%s, %.1f%% more in the kernel", hl_loop_status(loop),
                                100 * hl_share(analysis, loop->time.kernel));
    const char *limit = hl_limit_status(loop->measurement.limit);
    if (limit)
        return hl_intern_printf("%s, %s", hl_loop_status(loop), limit);
    if (!top || !is_notable(analysis, loop, top))
        return hl_loop_status(loop);
    return hl_intern_printf("%s, %.1f%% of it in %s", hl_loop_status(loop),
                            100 * hl_share(analysis, top->tally),
                            hl_text_short_name(top->name, NAME_WIDTH));
}

const char *hl_loop_call_time(const HlAnalysis *analysis, const HlLoop *loop, bool stands_alone)
{
    g_autoptr(GString) list = g_string_new(NULL);
    unsigned count = 0;
    bool is_indirect = false;
    HL_EACH_IN (const HlLoopCallee, callee, loop->time.callees) {
        if (count == MOST_CALLEES || !is_notable(analysis, loop, callee))
            break;
        count++;
        is_indirect |= callee->through != NULL;
        hl_list_append(list,
                       hl_intern_printf("%.1f%% in %s", 100 * hl_share(analysis, callee->tally),
                                        hl_text_short_name(callee->name, NAME_WIDTH)));
        if (callee->through)
            g_string_append_printf(list, " (through %s)",
                                   hl_text_short_name(callee->through, NAME_WIDTH));
    }
    return count > !stands_alone || is_indirect ? hl_intern(list->str) : NULL;
}

const char *hl_report_unreached(const HlAnalysis *analysis)
{
    const double share = hl_share(analysis, analysis->unreached);
    return share >= 2 * LEAST_SHARE
               ? hl_intern_printf("For %.1f%% of the time, the recorded part of the stack ends "
                                  "before any loop, so a loop further up may be the caller.",
                                  100 * share)
               : NULL;
}

HlAnswer hl_report_answer(const HlAnalysis *analysis)
{
    HlTally all = {0}, scalar = {0}, judged = {0}, decoded = {0};
    HL_EACH (const HlLoop, loop, analysis->loops) {
        hl_tally_add(&all, loop->time.own);
        hl_tally_add(&scalar, hl_loop_is_scalar(loop) ? loop->time.own : (HlTally){0});
        hl_tally_add(&judged,
                     loop->verdict.says || loop->compiled.ran ? loop->time.own : (HlTally){0});
        hl_tally_add(&decoded, loop->compiled.ran ? loop->time.own : (HlTally){0});
    }
    const char *which = decoded.samples  ? " that ran scalar"
                        : judged.samples ? " that were not vectorized"
                                         : "";
    const double margin = hl_share_margin(analysis, 0.5);
    const double share = hl_share(analysis, judged.samples ? scalar : all);
    const char *precision =
        all.samples && margin > 0
            ? hl_intern_printf(" Shares are good to \u00b1%.1f points.", 100 * margin)
            : "";
    return (HlAnswer){all.samples
                          ? hl_intern_printf("%.0f%% of the time is in loops%s", 100 * share, which)
                          : "No sample could be placed in a loop",
                      hl_intern_printf("%s%s", precision, missed_time(analysis))};
}

const char *hl_report_caveat(const HlAnalysis *analysis)
{
    HL_EACH (const HlLoop, loop, analysis->loops)
        if (loop->compiled.machine || loop->compiled.ran)
            return NULL;
    const HlImage *image = analysis->images->len ? analysis->images->pdata[0] : NULL;
    return analysis->loops->len ? hl_intern_printf("The machine code was not checked: %s.",
                                                   hl_image_unchecked(image))
                                : NULL;
}

const char *hl_loop_status(const HlLoop *loop)
{
    static const char *const words[][4] = {
        [HL_SAYS_UNKNOWN] = {"no verdict", "vector code", "scalar code", "partly vector code"},
        [HL_SAYS_VECTORIZED] = {"vectorized", "vectorized", "vectorized, but ran scalar",
                                "vectorized, but ran partly scalar"},
        [HL_SAYS_NOT_VECTORIZED] = {"not vectorized", "vector code", "not vectorized",
                                    "partly vector code"},
    };
    if (loop->diagnosis.cause == HL_CAUSE_LIBRARY_CALL)
        return g_str_has_prefix(loop->diagnosis.why ?: "", "it became") ? "became a library call"
                                                                        : "mostly a library call";
    if (loop->diagnosis.cause == HL_CAUSE_OUTER_LOOP)
        return "outer loop";
    if (hl_loop_is_vector(loop) && loop->compiled.vector_bits)
        return hl_intern_printf("%s, %u bits%s", words[loop->verdict.says][loop->compiled.ran],
                                loop->compiled.vector_bits,
                                loop->compiled.is_scalable ? " or more" : "");
    return words[loop->verdict.says][loop->compiled.ran];
}

const char *hl_loop_users_place(const HlLoop *loop)
{
    const HlSite site = hl_loop_user_call(loop) ? loop->user_call.site : loop->site;
    return hl_intern_printf("%s:%u", site.file->name, site.line);
}

HlSite hl_loop_blamed_site(const HlLoop *loop)
{
    const HlDiagnosis *diagnosis = &loop->diagnosis;
    const HlSite inlined = diagnosis->why_inlined.site;
    return inlined.file && inlined.line ? inlined : diagnosis->why_site;
}

const char *hl_loop_owner(const HlLoop *loop)
{
    const char *name = hl_text_short_name(loop->function ?: "", NAME_WIDTH);
    /* GCC splits a function, and may inline one part into the other. */
    if (!loop->inlined_into || !g_strcmp0(loop->inlined_into, loop->function))
        return name;
    return hl_intern_printf("%s, inlined into %s", name,
                            hl_text_short_name(loop->inlined_into, NAME_WIDTH));
}

/* Reasons say more than the bare verdict that they belong to, and a first attempt's the most. */
static int telling_first(const void *left, const void *right)
{
    const HlRemark *a = ((const HlNote *)left)->remark, *b = ((const HlNote *)right)->remark;
    static const int order[] = {[HL_ROLE_VECTORIZED] = 0,
                                [HL_ROLE_REASON] = 1,
                                [HL_ROLE_NOT_VECTORIZED] = 2,
                                [HL_ROLE_NOTE] = 3};
    return HL_COMPARE(order[a->role], order[b->role])
               ?: HL_COMPARE(b->flags & HL_REMARK_FIRST_ATTEMPT, a->flags & HL_REMARK_FIRST_ATTEMPT)
               ?: HL_COMPARE(b->vector_bits, a->vector_bits);
}

GPtrArray *hl_loop_telling_notes(const HlLoop *loop)
{
    GPtrArray *notes = g_ptr_array_copy(loop->verdict.notes, NULL, NULL);
    hl_sort(notes, telling_first);
    return notes;
}
