#include "ccff/read/build.h"

#include "ccff/base/files.h"
#include "ccff/base/limits.h"

HlBuild *hl_build_new(void)
{
    HlBuild *build = g_new0(HlBuild, 1);
    build->command = g_ptr_array_new();
    build->hashes = g_array_new(false, false, sizeof(HlSourceHash));
    build->remarks = hl_remarks_new();
    return build;
}

void hl_build_free(HlBuild *build)
{
    if (!build)
        return;
    g_ptr_array_unref(build->command);
    g_array_unref(build->hashes);
    hl_remarks_free(build->remarks);
    g_free(build);
}

const char *hl_source_hash(const char *path)
{
    g_autoptr(GString) text = hl_whole_file(path, HL_MAX_SOURCE, "a source file", NULL);
    if (!text)
        return NULL;
    g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_SHA256);
    const char *at = text->str + hl_bom_length(text->str), *end = text->str + text->len;
    for (const char *cr; (cr = memchr(at, '\r', (size_t)(end - at))); at = cr + 1)
        g_checksum_update(sum, (const guchar *)at, cr - at + (cr[1] != '\n'));
    g_checksum_update(sum, (const guchar *)at, end - at);
    return hl_intern(g_checksum_get_string(sum));
}
