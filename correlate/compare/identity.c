#include "correlate/compare/identity.h"

GHashTable *hl_identities(const HlAnalysis *analysis)
{
    GHashTable *names = g_hash_table_new(NULL, NULL);
    HL_EACH (HlLoop, loop, analysis->loops) {
        g_autofree char *key = g_strdup_printf("%s:%u", loop->function ?: "", loop->site.line);
        g_autofree char *sum = g_compute_checksum_for_string(G_CHECKSUM_SHA256, key, -1);
        g_hash_table_insert(names, loop, (char *)hl_intern_len(sum, 16));
    }
    return names;
}

HlMark hl_loop_mark(const HlAnalysis *analysis, const HlLoop *loop)
{
    (void)analysis;
    (void)loop;
    return HL_MARK_NONE;
}
