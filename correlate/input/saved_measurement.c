#include "correlate/input/saved.h"

static void read_accesses(HlMeasurement *m, yajl_val row, const HlFile *file)
{
    HL_EACH_SAVED (item, row, "accesses") {
        yajl_val stride = hl_saved_get(item, "stride", yajl_t_number);
        const bool has_stride = YAJL_IS_INTEGER(stride) && stride->u.number.i > INT64_MIN;
        const HlAccess access = {{file, hl_saved_small(item, "line"), 0},
                                 hl_saved_text(item, "text") ?: "",
                                 hl_saved_flag(item, "writes"),
                                 has_stride,
                                 .stride = has_stride ? stride->u.number.i : 0};
        g_array_append_val(m->accesses, access);
    }
}

static void read_figures(HlMeasurement *m, yajl_val measured, const HlFile *file)
{
    m->has_registers = measured != NULL;
    m->bytes = (uint64_t)hl_saved_number(measured, "bytes");
    HL_EACH_SAVED (size, measured, "caches")
        if (size_at < HL_CACHE_LEVELS && YAJL_IS_INTEGER(size))
            m->caches.sizes[size_at] = (uint64_t)size->u.number.i;
    HL_EACH_SAVED (item, measured, "overlaps") {
        const HlSeenOverlap overlap = {hl_saved_text(item, "stored") ?: "",
                                       hl_saved_text(item, "other") ?: "",
                                       hl_saved_flag(item, "in_place")};
        g_array_append_val(m->overlaps, overlap);
    }
    m->stall = HL_SAVED_NAMED(measured, "stall", hl_stall_names);
    m->site = (HlSite){file, hl_saved_small(measured, "line"), 0};
    m->subject = hl_saved_text(measured, "subject");
    m->waiting = hl_saved_number(measured, "waiting");
    m->chain_cycles = hl_saved_number(measured, "chain_cycles");
}

HlMeasurement hl_saved_measurement(yajl_val row, const HlFile *file)
{
    HlMeasurement m = hl_measurement_new();
    yajl_val trips = hl_saved_get(row, "trips", yajl_t_object);
    m.limit = HL_SAVED_NAMED(row, "limit", hl_limit_names);
    m.trips = (HlTrips){(uint64_t)hl_saved_number(trips, "median"),
                        (uint64_t)hl_saved_number(trips, "low"),
                        (uint64_t)hl_saved_number(trips, "high")};
    read_accesses(&m, row, file);
    read_figures(&m, hl_saved_get(row, "measured", yajl_t_object), file);
    return m;
}
