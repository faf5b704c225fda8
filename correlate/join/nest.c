#include "correlate/join/nest.h"

#include "correlate/model/names.h"
#include "correlate/source/scan/c_lambdas.h"

struct HlNests {
    HlSourceCache *sources;
    GPtrArray *loops;
    GHashTable *known;
};

static guint hash_nest(const void *key)
{
    const HlNest *nest = key;
    return g_direct_hash(nest->scope) * 31 + g_direct_hash(nest->source) + nest->line;
}

static gboolean same_nest(const void *left, const void *right)
{
    const HlNest *a = left, *b = right;
    return a->scope == b->scope && a->source == b->source && a->file == b->file &&
           a->line == b->line && a->variant == b->variant;
}

HlNests *hl_nests_new(HlSourceCache *sources, GPtrArray *loops)
{
    HlNests *nests = g_new0(HlNests, 1);
    nests->sources = sources;
    nests->loops = loops;
    nests->known = g_hash_table_new_full(hash_nest, same_nest, g_free, NULL);
    return nests;
}

void hl_nests_free(HlNests *nests)
{
    if (!nests)
        return;
    g_hash_table_unref(nests->known);
    g_free(nests);
}

/* Where the text of the scope that holds `site` begins. GCC records no place for a lambda, and
 * Clang no column. */
static HlSite start_of(HlSourceCache *sources, const HlScope *scope, HlSite site,
                       const HlSourceLoop *loop)
{
    const HlSite declared = hl_site(sources, &scope->declared);
    if (!loop || declared.column || !hl_name_is_lambda(scope->name))
        return declared;
    while (loop->parent)
        loop = loop->parent;
    const HlToken *lambda =
        hl_lambda_around(hl_source_syntax(hl_source_cache_source(sources, site.file))->tokens,
                         hl_loop_syntax(loop)->whole, site.line, site.column)
            .start;
    return lambda ? (HlSite){site.file, lambda->line, lambda->column} : declared;
}

/* The text of a lambda or an OpenMP region may lie in a loop that is not part of its code. */
static bool starts_in_scope(HlSite start, const HlFile *file, const HlSourceLoop *source)
{
    return start.file != file || start.line < source->line ||
           (start.line == source->line && start.column <= source->column) ||
           start.line > source->end_line;
}

static const HlNest *nest_of(HlNests *nests, const HlScope *scope, HlSite start, const HlFile *file,
                             const HlSourceLoop *source)
{
    if (!source || !starts_in_scope(start, file, source))
        return hl_nest_at(nests, (HlLocation){scope->caller, scope->call});
    const HlNest key = {.scope = scope,
                        .file = file,
                        .source = source,
                        .line = source->line,
                        .column = source->column};
    HlNest *nest = g_hash_table_lookup(nests->known, &key);
    if (!nest) {
        nest = g_memdup2(&key, sizeof key);
        nest->parent = nest_of(nests, scope, start, file, source->parent);
        nest->depth = nest->parent ? nest->parent->depth + 1 : 1;
        g_hash_table_add(nests->known, nest);
    }
    return nest;
}

const HlNest *hl_nest_at(HlNests *nests, HlLocation location)
{
    if (!location.scope)
        return NULL;
    const HlSite site = hl_site(nests->sources, &location.place);
    const HlSourceLoop *loop = hl_source_cache_loop(nests->sources, site);
    return nest_of(nests, location.scope, start_of(nests->sources, location.scope, site, loop),
                   site.file, loop);
}

const HlNest *hl_nest_unwritten(HlNests *nests, const HlScope *scope, HlSite site,
                                const HlNest *parent)
{
    const HlNest key = {.scope = scope,
                        .file = site.file,
                        .line = site.line,
                        .column = site.column,
                        .parent = parent,
                        .depth = parent ? parent->depth + 1 : 1};
    HlNest *nest = g_hash_table_lookup(nests->known, &key);
    if (!nest && site.file)
        g_hash_table_add(nests->known, nest = g_memdup2(&key, sizeof key));
    return nest;
}

const HlNest *hl_nest_variant(HlNests *nests, const HlNest *nest, uint32_t variant)
{
    HlNest key = *nest;
    key.variant = variant;
    key.loop = NULL;
    HlNest *found = g_hash_table_lookup(nests->known, &key);
    if (!found)
        g_hash_table_add(nests->known, found = g_memdup2(&key, sizeof key));
    return found;
}

void hl_nest_add_source_loops(HlNests *nests, const HlScope *function, const HlImage *image)
{
    const HlSite site = hl_site(nests->sources, &function->declared);
    HlSource *source = hl_source_cache_source(nests->sources, site.file);
    const HlSourceFunction *text = source ? hl_source_function_at(source, site.line) : NULL;
    if (!text || text->line != site.line)
        return;
    const GPtrArray *loops = hl_source_loops(source);
    HL_EACH (const HlSourceLoop, loop, loops)
        if (loop->function == text)
            hl_nest_loop(nests, nest_of(nests, function, site, site.file, loop), image);
}

static HlLoop *add_loop(const HlNests *nests, HlSite site, const HlScope *scope,
                        const HlImage *image)
{
    HlLoop *loop = hl_loop_new(site);
    loop->scope = scope;
    loop->image = image;
    loop->function = scope ? scope->name : NULL;
    for (; scope && scope->caller; scope = scope->caller) {
        const HlCall call = {hl_site(nests->sources, &scope->call), scope->caller->name};
        g_array_append_val(loop->calls, call);
        loop->inlined_into = call.function;
    }
    g_ptr_array_add(nests->loops, loop);
    return loop;
}

HlLoop *hl_nest_loop(HlNests *nests, const HlNest *nest, const HlImage *image)
{
    if (!nest || nest->loop)
        return nest ? nest->loop : NULL;
    const HlSite site = {nest->file, nest->line, nest->column};
    HlLoop *loop = add_loop(nests, site, nest->scope, image);
    loop->source = nest->source;
    loop->end_line = nest->source ? nest->source->end_line : 0;
    loop->parent = hl_nest_loop(nests, nest->parent, image);
    ((HlNest *)g_hash_table_lookup(nests->known, nest))->loop = loop;
    return loop;
}
