#include "correlate/join/inlined_code.h"

#include "correlate/source/scan/tokens.h"

enum {
    ACCESSOR_TOKENS = 16, /* in a body such as `{ return data[i * columns + j]; }` */
};

static bool is_accessor(HlSourceCache *sources, const HlScope *scope, HlSite site)
{
    HlSource *source = hl_source_cache_source(sources, site.file);
    const HlSourceFunction *function = source ? hl_source_function_at(source, site.line) : NULL;
    if (!function || hl_source_language(source) == HL_LANGUAGE_FORTRAN || !scope->declared.line)
        return false;
    const GArray *tokens = hl_source_syntax(source)->tokens;
    const HlTokenRange body = hl_function_syntax(function)->body;
    return body.end - body.begin <= ACCESSOR_TOKENS &&
           hl_token_is(tokens, body.begin + 1, "return") && hl_token_is(tokens, body.end - 3, "]");
}

HlCall hl_inlined_user_code(const HlLoop *loop, HlSourceCache *sources, HlLocation location)
{
    HlCall found = {0};
    HlLocation at = location;
    for (; at.scope && at.scope != loop->scope;
         at = (HlLocation){at.scope->caller, at.scope->call}) {
        if (found.site.file || !at.place.line)
            continue;
        const HlSite site = hl_site(sources, &at.place);
        if (site.file && !site.file->is_system && !is_accessor(sources, at.scope, site))
            found = (HlCall){site, at.scope->name};
    }
    return at.scope ? found : (HlCall){0};
}

void hl_inlined_code_tally(const HlLoop *loop, HlSourceCache *sources, HlLocation location,
                           HlTally tally, HlLoopTime *time)
{
    const HlCall code = hl_inlined_user_code(loop, sources, location);
    if (code.site.file)
        hl_inlined_lines_add(
            time->inlined,
            (HlInlinedLine){{code.site.file, code.site.line, 0}, code.function, tally});
}
