#include "correlate/join/inlined_code.h"

#include "correlate/join/calls.h"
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

/* The innermost line of the user's, among the scopes that lie within `outer`. */
static HlCall user_code_within(const HlScope *outer, HlSourceCache *sources, HlLocation at)
{
    HlCall found = {0};
    for (; at.scope && at.scope != outer; at = (HlLocation){at.scope->caller, at.scope->call}) {
        if (found.site.file || !at.place.line)
            continue;
        const HlSite site = hl_site(sources, &at.place);
        if (site.file && !site.file->is_library && !is_accessor(sources, at.scope, site))
            found = (HlCall){site, at.scope->name};
    }
    return at.scope == outer ? found : (HlCall){0};
}

HlCall hl_inlined_user_code(const HlLoop *loop, HlSourceCache *sources, HlLocation location)
{
    return loop->scope ? user_code_within(loop->scope, sources, location) : (HlCall){0};
}

static HlCall called_code(HlSourceCache *sources, const GPtrArray *stack, guint owner)
{
    HlCall code = {0};
    for (guint i = 0; i < owner && !code.site.file; i++) {
        const HlSampledAddress *frame = stack->pdata[i];
        if (!hl_address_is_library(frame))
            code = user_code_within(NULL, sources, frame->location);
    }
    return code;
}

/* Statements that the loop's body includes from another file. */
static HlCall included_code(const HlLoop *loop, HlSourceCache *sources, HlLocation at)
{
    const HlSite site =
        at.scope == loop->scope && at.place.line ? hl_site(sources, &at.place) : (HlSite){0};
    HlSource *source = site.file && site.file != loop->site.file && !site.file->is_library
                           ? hl_source_cache_source(sources, site.file)
                           : NULL;
    return source && !hl_source_function_at(source, site.line) ? (HlCall){site, loop->function}
                                                               : (HlCall){0};
}

static void add_line(HlLoopTime *time, HlCall code, HlTally tally)
{
    if (code.site.file)
        hl_inlined_lines_add(
            time->inlined,
            (HlInlinedLine){{code.site.file, code.site.line, 0}, code.function, tally});
}

void hl_inlined_code_tally(const HlLoop *loop, HlSourceCache *sources, const GPtrArray *stack,
                           guint owner, HlTally tally, HlLoopTime *time)
{
    const HlSampledAddress *own = stack->pdata[owner];
    const HlCall inlined = hl_inlined_user_code(loop, sources, own->location),
                 called = called_code(sources, stack, owner);
    add_line(time, inlined.site.file ? inlined : included_code(loop, sources, own->location),
             tally);
    if (called.site.file != inlined.site.file || called.site.line != inlined.site.line)
        add_line(time, called, tally);
}
