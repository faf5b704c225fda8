#include "report/json/document.h"

#include "report/common/limit_words.h"

void hl_json_measurement(HlJson *json, const HlLoop *loop)
{
    const HlMeasurement *m = &loop->measurement;
    hl_json_string(json, "limit", hl_limit_names[m->limit]);
    HL_JSON_OBJECT_IF (json, "trips", m->trips.median) {
        hl_json_count(json, "median", m->trips.median);
        hl_json_count(json, "low", m->trips.low);
        hl_json_count(json, "high", m->trips.high);
    }
    HL_JSON_ROWS_IN (json, "accesses", const HlAccess, access, m->accesses) {
        hl_json_positive(json, "line", access->site.line);
        hl_json_string(json, "text", access->text);
        hl_json_bool(json, "writes", access->writes);
        if (access->has_stride)
            hl_json_integer(json, "stride", access->stride);
        else
            hl_json_null(json, "stride");
    }
    HL_JSON_OBJECT_IF (json, "measured", m->has_registers) {
        hl_json_string(json, "text", hl_loop_measured_words(loop));
        hl_json_positive(json, "bytes", m->bytes);
        HL_JSON_ARRAY (json, "caches")
            for (unsigned level = 0; level < HL_CACHE_LEVELS; level++)
                hl_json_positive(json, NULL, m->caches.sizes[level]);
        HL_JSON_ROWS_IN (json, "overlaps", const HlSeenOverlap, overlap, m->overlaps) {
            hl_json_string(json, "stored", overlap->stored);
            hl_json_string(json, "other", overlap->other);
            hl_json_bool(json, "in_place", overlap->in_place);
        }
        hl_json_string(json, "stall", hl_stall_names[m->stall]);
        hl_json_positive(json, "line", m->site.line);
        hl_json_string(json, "subject", m->subject);
        hl_json_measure(json, "waiting", m->waiting);
        hl_json_measure(json, "chain_cycles", m->chain_cycles);
    }
}
