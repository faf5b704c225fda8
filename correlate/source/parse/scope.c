/* Names and what they are declared as. */
#include "correlate/source/parse/build.h"

#define MAX_BASES 16

HlNameScope *hl_scope_new(HlTree *tree, HlNameScope *parent)
{
    HlNameScope *scope = hl_build_alloc(tree, sizeof *scope);
    scope->parent = parent;
    scope->unit = parent ? parent->unit : NULL;
    return scope;
}

static HlDeclared *look_up(const HlNameScope *scope, const char *name)
{
    return scope->symbols ? g_hash_table_lookup(scope->symbols, name) : NULL;
}

HlDeclared *hl_scope_add(HlTree *tree, HlNameScope *scope, const char *name)
{
    HlDeclared *symbol = hl_build_alloc(tree, sizeof *symbol);
    symbol->variable.name = hl_intern(name);
    symbol->order = tree->blocks->len;
    symbol->earlier = look_up(scope, name);
    if (!scope->symbols)
        scope->symbols = hl_build_table(tree);
    g_hash_table_insert(scope->symbols, (char *)symbol->variable.name, symbol);
    *(scope->last ? &scope->last->next : &scope->first) = symbol;
    return scope->last = symbol;
}

HlDeclared *hl_scope_member(const HlNameScope *scope, const char *name)
{
    HlDeclared *symbol = NULL;
    for (int hops = 0; scope && !symbol && hops < MAX_BASES; hops++, scope = scope->base)
        symbol = look_up(scope, name);
    return symbol;
}

HlDeclared *hl_scope_find(const HlNameScope *scope, const char *name)
{
    HlDeclared *symbol = NULL;
    for (unsigned horizon = UINT_MAX; scope && !symbol; scope = scope->parent) {
        symbol = hl_scope_member(scope, name);
        while (symbol && symbol->order > horizon)
            symbol = symbol->earlier;
        horizon = scope->horizon ?: horizon;
    }
    return symbol;
}

void hl_scope_add_record(HlTree *tree, const char *name, HlNameScope *members)
{
    HlDeclared *record = hl_scope_add(tree, tree->records, name);
    record->members = members;
    members->is_ambiguous = record->earlier;
}

void hl_scope_add_instance(HlTree *tree, const char *name, HlNameScope *members)
{
    hl_scope_add(tree, tree->instances, name)->members = members;
}

HlNameScope *hl_scope_record(const HlTree *tree, const char *name)
{
    const HlDeclared *record =
        name ? hl_scope_find(tree->records, name) ?: hl_scope_find(tree->instances, name) : NULL;
    return record ? record->members : NULL;
}
