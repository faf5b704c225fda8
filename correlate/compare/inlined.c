#include "correlate/compare/inlined.h"

#include "correlate/input/saved.h"
#include "correlate/machine/code.h"
#include "correlate/model/names.h"
#include "correlate/source/source_cache.h"

static void add(GPtrArray *calls, HlSite site, const char *caller, const char *callee)
{
    if (!site.file || site.file->is_system || !caller || !callee)
        return;
    const HlInlined call = {
        {site.file, site.line, 0}, hl_name_plain(caller), hl_name_plain(callee)};
    g_ptr_array_add(calls, g_memdup2(&call, sizeof call));
}

static void add_code(GPtrArray *calls, HlSourceCache *sources, const HlCode *code)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    for (uint32_t i = 0; i < code->instructions->len; i++) {
        const HlLocation at = hl_binary_locate(code->binary, hl_code_instruction(code, i)->address);
        for (const HlScope *scope = at.scope; scope && g_hash_table_add(seen, (void *)scope);
             scope = scope->caller)
            for (const HlScope *caller = scope->caller; caller; caller = caller->caller)
                add(calls, hl_site(sources, &scope->call), caller->name, scope->name);
    }
}

static int compare_calls(const void *left, const void *right)
{
    const HlInlined *a = left, *b = right;
    return hl_site_compare(&a->site, &b->site)
               ?: g_strcmp0(a->caller, b->caller) ?: g_strcmp0(a->callee, b->callee);
}

GPtrArray *hl_inlined_calls(const HlAnalysis *analysis)
{
    g_autoptr(GPtrArray) all = g_ptr_array_new_with_free_func(g_free);
    HL_EACH (const HlCode, code, analysis->map.codes)
        add_code(all, analysis->sources, code);
    yajl_val detail =
        analysis->saved ? hl_saved_get(analysis->saved->document, "detail", yajl_t_object) : NULL;
    HL_EACH_SAVED (row, detail, "inlined_calls") {
        const HlPlace place = {.file = hl_saved_text(row, "file"),
                               .line = hl_saved_small(row, "line")};
        add(all, hl_site(analysis->sources, &place), hl_saved_text(row, "caller"),
            hl_saved_text(row, "callee"));
    }
    hl_sort(all, compare_calls);
    GPtrArray *calls = g_ptr_array_new_with_free_func(g_free);
    HL_EACH (const HlInlined, call, all)
        if (!call_at || compare_calls(call, all->pdata[call_at - 1]))
            g_ptr_array_add(calls, g_memdup2(call, sizeof *call));
    return calls;
}
