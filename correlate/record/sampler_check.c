#include "correlate/record/sampler_check.h"

#include <errno.h>
#include <glib/gstdio.h>

#include "ccff/base/files.h"
#include "ccff/base/signals.h"
#include "correlate/record/child.h"
#include "correlate/record/samplers.h"

enum {
    PROBE_FREQUENCY = 100
};

static bool perf_works(const HlSampling *sampling, GError **error)
{
    HlChild child;
    if (!hl_child_hold(&child, (char *[]){"true", NULL}, NULL, error))
        return false;
    HlPerf *perf = hl_perf_attach(sampling, child.pid, error);
    hl_child_cancel(&child);
    bool is_full;
    return perf && hl_perf_finish(perf, &is_full, error);
}

static const char *try_samplers(const HlSampling *sampling, GError **error)
{
    g_autoptr(GError) denial = NULL;
    if (perf_works(sampling, &denial))
        return "perf can record";
    g_unlink(sampling->path);
    g_autoptr(HlBuiltin) builtin = hl_builtin_new(sampling, error);
    if (!builtin)
        g_prefix_error(error, "%s, and ", denial->message);
    return builtin ? hl_intern_printf("with the built-in sampler, as %s", denial->message) : NULL;
}

const char *hl_sampler_check(GError **error)
{
    g_auto(HlHold) hold = hl_signals_hold();
    g_autofree char *scratch = g_build_filename(g_get_tmp_dir(), "hotloop-XXXXXX", NULL);
    if (!hl_has_room(g_get_tmp_dir()) || !g_mkdtemp(scratch)) {
        hl_fail(error, HL_ERROR_USAGE, "it cannot be tried, as %s cannot be written: %s",
                g_get_tmp_dir(), g_strerror(errno));
        return NULL;
    }
    g_autofree char *path = g_build_filename(scratch, "probe.data", NULL);
    const char *ability =
        try_samplers(&(HlSampling){.path = path, .frequency = PROBE_FREQUENCY}, error);
    g_unlink(path);
    g_rmdir(scratch);
    return ability;
}
