#include "correlate/input/run_facts.h"
#include "correlate/views/balance.h"
#include "correlate/views/timeline.h"
#include "report/json/document.h"

static const char *const DOING[] = {"work", "openmp", "mpi"};

static void put_thread(HlJson *json, const HlThread *thread)
{
    hl_json_count_if(json, "rank", thread->rank >= 0, (uint64_t)thread->rank);
    hl_json_count(json, "thread", thread->number);
    hl_json_positive(json, "tid", thread->tid);
}

static void put_loop_name(HlJson *json, const HlLoop *loop)
{
    hl_json_site(json, loop ? loop->site : (HlSite){0});
    hl_json_string(json, "function", loop ? loop->function : NULL);
    hl_json_string(json, "inlined_into", loop ? loop->inlined_into : NULL);
}

static void put_spread(HlJson *json, const HlSpread *spread)
{
    hl_json_real(json, "imbalance", spread->imbalance);
    hl_json_bool(json, "imbalanced", spread->is_real);
}

static void put_loop(HlJson *json, const HlAnalysis *analysis, const HlLoopBalance *row)
{
    put_loop_name(json, row->loop);
    hl_json_real(json, "share", hl_share(analysis, row->loop->time.own));
    put_spread(json, &row->spread);
    hl_json_string(json, "hint", row->hint);
    HL_JSON_ARRAY (json, "threads")
        HL_EACH (const HlThread, thread, analysis->profile->thread_list)
            if (row->members[thread->index])
                HL_JSON_OBJECT (json, NULL) {
                    put_thread(json, thread);
                    hl_json_count(json, "samples", row->tallies[thread->index].samples);
                    hl_json_real(json, "share", hl_share(analysis, row->tallies[thread->index]));
                }
}

void hl_add_threads_json(HlJson *json, const HlAnalysis *analysis, const HlView *view G_GNUC_UNUSED)
{
    const HlBalance *balance = analysis->balance;
    HL_JSON_OBJECT_IF (json, "threads", balance) {
        put_spread(json, &balance->work);
        hl_json_count(json, "sleeping", analysis->profile->sleeping_threads);
        hl_json_string(json, "waiting_hidden_in", balance->hidden ? balance->hidden->name : NULL);
        HL_JSON_ROWS (json, "threads", const HlThread, thread, analysis->profile->thread_list) {
            put_thread(json, thread);
            HlTally all = {0};
            for (int doing = 0; doing < HL_DOING_COUNT; doing++) {
                hl_json_count(json, DOING[doing], balance->doing[doing][thread->index].samples);
                hl_tally_add(&all, balance->doing[doing][thread->index]);
            }
            hl_json_count(json, "samples", all.samples);
            hl_json_real(json, "share", hl_share(analysis, all));
        }
        HL_JSON_ROWS (json, "loops", const HlLoopBalance, row, balance->loops)
            put_loop(json, analysis, row);
    }
}

static void put_activity(HlJson *json, HlActivity activity, HlTally tally)
{
    hl_json_count(json, "samples", tally.samples);
    hl_json_string(json, "doing", tally.samples ? DOING[activity.doing] : NULL);
    put_loop_name(json, activity.loop);
}

static void put_row(HlJson *json, const HlTimeline *timeline, const HlThread *thread)
{
    put_thread(json, thread);
    HL_JSON_ARRAY (json, "buckets")
        for (uint32_t bucket = 0; bucket < timeline->buckets; bucket++) {
            const HlMoment *moment = &timeline->moments[thread->index * timeline->buckets + bucket];
            hl_json_object(json, NULL);
            put_activity(json, moment->activity, moment->tally);
            for (int doing = 0; doing < HL_DOING_COUNT; doing++)
                hl_json_count(json, DOING[doing], moment->doing[doing].samples);
            hl_json_end_object(json);
        }
}

void hl_add_timeline_json(HlJson *json, const HlAnalysis *analysis,
                          const HlView *view G_GNUC_UNUSED)
{
    g_autoptr(HlTimeline) timeline = hl_timeline_new(analysis);
    HL_JSON_OBJECT_IF (json, "timeline", timeline) {
        hl_json_real(json, "from", hl_bucket_time(analysis->profile, 0));
        hl_json_real(json, "step", (double)analysis->profile->step / 1e9);
        HL_JSON_ROWS_IN (json, "phases", const HlPhase, phase, timeline->phases) {
            hl_json_real(json, "from", hl_bucket_time(analysis->profile, phase->first));
            hl_json_real(json, "to", hl_bucket_time(analysis->profile, phase->end));
            put_activity(json, phase->activity, phase->tally);
            hl_json_real(json, "share", phase->share);
        }
        HL_JSON_ROWS (json, "threads", const HlThread, thread, analysis->profile->thread_list)
            put_row(json, timeline, thread);
    }
}
