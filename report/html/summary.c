/* What the page opens on: the answer and where the time went, or what changed. */
#include "correlate/compare/changes.h"
#include "report/common/limit_words.h"
#include "report/html/data.h"
#include "report/text/parts.h"

typedef enum {
    SLICE_SCALAR,
    SLICE_MIXED,
    SLICE_VECTOR,
    SLICE_UNJUDGED,
    SLICE_LEFT_OUT,
    SLICE_OUTSIDE,
    SLICE_SYSTEM,
    SLICE_MISSED,
    SLICE_UNREAD,
    SLICE_COUNT,
} Slice;

static const struct {
    const char *key, *tone, *label;
} SLICES[] = {
    [SLICE_SCALAR] = {"scalar", "scalar", "Scalar loops"},
    [SLICE_MIXED] = {"mixed", "mixed", "Partly vector loops"},
    [SLICE_VECTOR] = {"vector", "vector", "Vector loops"},
    [SLICE_UNJUDGED] = {"other", "other", "Other loops"},
    [SLICE_LEFT_OUT] = {"left-out", "unread", "Not in this report"},
    [SLICE_OUTSIDE] = {"outside", "outside", "Outside loops"},
    [SLICE_SYSTEM] = {"system", "system", "Kernel and system libraries"},
    [SLICE_MISSED] = {"not-sampled", "unread", "Not sampled"},
    [SLICE_UNREAD] = {"unread", "unread", "Code that could not be read"},
};

static Slice slice_of(const HlLoop *loop)
{
    return hl_loop_is_scalar(loop)              ? SLICE_SCALAR
           : hl_loop_is_vector(loop)            ? SLICE_VECTOR
           : loop->compiled.ran == HL_RAN_MIXED ? SLICE_MIXED
                                                : SLICE_UNJUDGED;
}

const char *hl_html_tone(const HlLoop *loop)
{
    const HlCause cause = loop->diagnosis.cause;
    const bool is_other = cause == HL_CAUSE_OUTER_LOOP || cause == HL_CAUSE_LIBRARY_CALL;
    return SLICES[is_other ? SLICE_UNJUDGED : slice_of(loop)].tone;
}

const char *hl_html_group(const HlLoop *loop)
{
    return hl_tally_any(loop->time.own) ? SLICES[slice_of(loop)].key : hl_html_tone(loop);
}

static Slice slice_outside(const HlImage *image)
{
    return image->module && image->module->kind == HL_MODULE_MISSED ? SLICE_MISSED
           : image->is_system                                       ? SLICE_SYSTEM
           : image->lacks                                           ? SLICE_UNREAD
                                                                    : SLICE_OUTSIDE;
}

static void split_time(const HlAnalysis *analysis, HlTally *slices)
{
    HL_EACH (const HlLoop, loop, analysis->loops)
        hl_tally_add(&slices[slice_of(loop)], loop->time.own);
    HL_EACH (const HlImage, image, analysis->images) {
        const HlTally *tally = g_hash_table_lookup(analysis->outside, image);
        if (tally)
            hl_tally_add(&slices[slice_outside(image)], *tally);
    }
    /* A saved report may not account for every sample. */
    HlTally sum = {0};
    for (Slice slice = 0; slice < SLICE_COUNT; slice++)
        hl_tally_add(&sum, slices[slice]);
    const HlProfile *profile = analysis->profile;
    if (sum.samples < profile->samples && sum.weight < profile->weight)
        slices[SLICE_LEFT_OUT] =
            (HlTally){profile->samples - sum.samples, profile->weight - sum.weight};
}

static void put_modules(const HlHtmlData *data, Slice slice)
{
    const HlAnalysis *analysis = data->analysis;
    HL_JSON_ARRAY (data->json, "modules")
        HL_EACH (const HlImage, image, analysis->images) {
            const HlTally *tally = g_hash_table_lookup(analysis->outside, image);
            if (tally && hl_tally_any(*tally) && slice_outside(image) == slice)
                HL_JSON_OBJECT (data->json, NULL) {
                    hl_json_string(data->json, "name", image->name);
                    hl_html_put_share(data, "share", *tally);
                }
        }
}

static void put_slice(const HlHtmlData *data, Slice slice, HlTally tally)
{
    HL_JSON_OBJECT (data->json, NULL) {
        hl_json_string(data->json, "key", SLICES[slice].key);
        hl_json_string(data->json, "tone", SLICES[slice].tone);
        hl_json_string(data->json, "label", SLICES[slice].label);
        hl_html_put_share(data, "share", tally);
        put_modules(data, slice);
    }
}

static void put_split(const HlHtmlData *data)
{
    HlTally slices[SLICE_COUNT] = {0};
    if (data->analysis->profile)
        split_time(data->analysis, slices);
    HL_JSON_ARRAY (data->json, "split")
        for (Slice slice = 0; slice < SLICE_COUNT; slice++)
            if (hl_tally_any(slices[slice]))
                put_slice(data, slice, slices[slice]);
}

void hl_html_add_summary(HlHtmlData *data)
{
    const HlAnalysis *analysis = data->analysis;
    g_autoptr(GString) heading = g_string_new(NULL);
    hl_put_heading(&(HlPage){.out = heading}, analysis);
    hl_json_string(data->json, "program", hl_program_name(analysis));
    hl_json_string(data->json, "heading", g_strchomp(heading->str));
    const HlAnswer answer = analysis->profile ? hl_report_answer(analysis) : (HlAnswer){0};
    hl_json_string(data->json, "answer", answer.headline);
    hl_json_string(data->json, "trials", analysis->tuning ? NULL : hl_trials_headline(analysis));
    hl_json_string(data->json, "priority",
                   data->view->changed ? NULL : hl_report_priority(analysis));
    hl_json_string(data->json, "margins", answer.margins);
    hl_json_string(data->json, "breakdown", hl_report_breakdown(analysis));
    hl_json_string(data->json, "caveat", hl_report_caveat(analysis));
    hl_json_bool(data->json, "profiled", analysis->profile);
    hl_json_bool(data->json, "narrowed", data->view->changed);
    put_split(data);
}

static void put_state(HlJson *json, const char *key, const HlLoop *loop)
{
    HL_JSON_OBJECT_IF (json, key, loop) {
        hl_json_string(json, "status", hl_loop_status(loop));
        hl_json_string(json, "tone", hl_html_tone(loop));
        hl_json_string(json, "cause", hl_cause_name(loop->diagnosis.cause));
    }
}

static void put_change(const HlHtmlData *data, const HlChange *change)
{
    HlJson *json = data->json;
    hl_json_string(json, "headline", change->headline);
    hl_json_site(json, change->site);
    hl_json_string(json, "function", change->function);
    hl_json_string(json, "callee", change->callee);
    hl_json_string(json, "reason", change->reason);
    hl_json_change_weight(json, change);
    put_state(json, "before", change->before);
    put_state(json, "after", change->after);
    hl_html_put_loop_index(data, "loop", change->after);
}

void hl_html_add_changes(HlHtmlData *data)
{
    const HlChanges *changes = data->view->changes;
    HL_JSON_OBJECT_IF (data->json, "changes", changes) {
        hl_json_count(data->json, "compared", changes->compared);
        hl_json_count(data->json, "cold", changes->cold);
        hl_json_count(data->json, "untouched", changes->untouched);
        hl_json_count(data->json, "regressions_left_out", changes->regressions_left_out);
        hl_json_string(data->json, "profiled", changes->profiled);
        HL_JSON_ROWS (data->json, "list", const HlChange, change, changes->list)
            put_change(data, change);
    }
}
