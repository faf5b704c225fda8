#include "correlate/binary/scopes.h"

#include <dwarf.h>

#include "ccff/base/demangle.h"
#include "ccff/base/limits.h"
#include "correlate/binary/names.h"

typedef struct Scope {
    HlScope public; /* first, so that the two convert; filled by `describe` */
    struct Scope *caller;
    Dwarf_Die die;       /* zero for one that is not from the debug info */
    GArray *ranges;      /* this and `copy_at` are read on first use */
    HlRangeMap *copy_at; /* a function's innermost inlined copies */
} Scope;

/* Functions whose code a unit holds. Most are its own children, which are far quicker to list. */
typedef enum {
    AT_TOP,
    NESTED,
    LEVELS
} Level;

typedef struct {
    GPtrArray *functions;
    HlRangeMap *function_at[LEVELS]; /* each read on first use */
} Contents;

struct HlScopes {
    HlUnits *units;
    const HlSymbols *symbols;
    HlNames *names;
    GPtrArray *all;
    GHashTable *contents; /* HlDwarfUnit to Contents */
    GHashTable *linked;   /* HlSymbol or HlImport to Scope */
    GHashTable *copies;   /* an origin's `addr` to the first of its inlined copies described */
    GHashTable *lists;    /* the answers of hl_scopes_functions */
    GArray *scratch;      /* of HlRange */
};

static void free_scope(void *data)
{
    Scope *scope = data;
    g_clear_pointer(&scope->ranges, g_array_unref);
    hl_range_map_free(scope->copy_at);
    g_free(scope);
}

static void free_contents(void *data)
{
    Contents *contents = data;
    g_ptr_array_unref(contents->functions);
    for (Level level = 0; level < LEVELS; level++)
        hl_range_map_free(contents->function_at[level]);
    g_free(contents);
}

HlScopes *hl_scopes_new(HlUnits *units, const HlSymbols *symbols)
{
    HlScopes *scopes = g_new(HlScopes, 1);
    *scopes = (HlScopes){
        .units = units,
        .symbols = symbols,
        .names = hl_names_new(),
        .all = g_ptr_array_new_with_free_func(free_scope),
        .contents = g_hash_table_new_full(NULL, NULL, NULL, free_contents),
        .linked = g_hash_table_new(NULL, NULL),
        .copies = g_hash_table_new(NULL, NULL),
        .lists = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref),
        .scratch = g_array_new(false, false, sizeof(HlRange)),
    };
    return scopes;
}

void hl_scopes_free(HlScopes *scopes)
{
    hl_names_free(scopes->names);
    g_ptr_array_unref(scopes->all);
    g_hash_table_unref(scopes->contents);
    g_hash_table_unref(scopes->linked);
    g_hash_table_unref(scopes->copies);
    g_hash_table_unref(scopes->lists);
    g_array_unref(scopes->scratch);
    g_free(scopes);
}

static Scope *add_scope(HlScopes *scopes, Scope scope)
{
    Scope *copy = g_memdup2(&scope, sizeof scope);
    g_ptr_array_add(scopes->all, copy);
    return copy;
}

const GArray *hl_scopes_ranges(const HlScopes *scopes, const HlScope *scope)
{
    Scope *own = (Scope *)scope;
    if (!own->ranges) {
        own->ranges = g_array_new(false, false, sizeof(HlRange));
        hl_units_entry_ranges(scopes->units, &own->die, own->ranges);
    }
    return own->ranges;
}

static const GArray *ranges_of(HlScopes *scopes, Dwarf_Die *die)
{
    hl_units_entry_ranges(scopes->units, die, g_array_set_size(scopes->scratch, 0));
    return scopes->scratch;
}

static void map_ranges(HlRangeMap *map, const GArray *ranges, Scope *scope)
{
    for (guint i = 0; i < ranges->len; i++)
        hl_range_map_add(map, g_array_index(ranges, HlRange, i), scope);
}

static bool may_hold_functions(int tag)
{
    return tag == DW_TAG_namespace || tag == DW_TAG_module || tag == DW_TAG_subprogram ||
           tag == DW_TAG_lexical_block || tag == DW_TAG_class_type ||
           tag == DW_TAG_structure_type || tag == DW_TAG_union_type;
}

static void list_functions(HlScopes *scopes, Contents *contents, Level level, Dwarf_Die *parent,
                           int depth)
{
    Dwarf_Die die;
    for (int end = dwarf_child(parent, &die); !end; end = dwarf_siblingof(&die, &die)) {
        int tag = dwarf_tag(&die);
        if (tag == DW_TAG_subprogram && (depth || level == AT_TOP) &&
            (dwarf_hasattr(&die, DW_AT_low_pc) || dwarf_hasattr(&die, DW_AT_ranges)) &&
            ranges_of(scopes, &die)->len) {
            Scope *function = add_scope(scopes, (Scope){.die = die});
            g_ptr_array_add(contents->functions, function);
            map_ranges(contents->function_at[level], scopes->scratch, function);
        }
        if (level == NESTED && may_hold_functions(tag) && depth < HL_MAX_NESTING)
            list_functions(scopes, contents, level, &die, depth + 1);
    }
}

static int compare_entries(const void *left, const void *right)
{
    const Scope *a = left, *b = right;
    return HL_COMPARE(a->die.addr, b->die.addr);
}

static const Contents *contents_of(HlScopes *scopes, HlDwarfUnit *unit, Level deepest)
{
    Contents *contents = g_hash_table_lookup(scopes->contents, unit);
    if (!contents) {
        contents = g_memdup2(&(Contents){.functions = g_ptr_array_new()}, sizeof *contents);
        g_hash_table_insert(scopes->contents, unit, contents);
    }
    for (Level level = 0; level <= deepest; level++)
        if (!contents->function_at[level]) {
            contents->function_at[level] = hl_range_map_new();
            list_functions(scopes, contents, level, &unit->root, 0);
            hl_sort(contents->functions, compare_entries);
        }
    return contents;
}

static Scope *find_function(HlScopes *scopes, HlDwarfUnit *unit, uint64_t address)
{
    Scope *function = NULL;
    for (Level level = 0; unit && !function && level < LEVELS; level++)
        function = hl_range_map_find(contents_of(scopes, unit, level)->function_at[level], address);
    return function;
}

/* A copy is mapped after the copies inside it, so that they win. */
static void map_copies(HlScopes *scopes, HlRangeMap *map, Scope *caller, Dwarf_Die *parent,
                       int depth)
{
    if (depth > HL_MAX_NESTING)
        return;
    Dwarf_Die die;
    for (int end = dwarf_child(parent, &die); !end; end = dwarf_siblingof(&die, &die)) {
        int tag = dwarf_tag(&die);
        if (tag == DW_TAG_inlined_subroutine) {
            Scope *copy = add_scope(scopes, (Scope){.caller = caller, .die = die});
            map_copies(scopes, map, copy, &die, depth + 1);
            map_ranges(map, ranges_of(scopes, &die), copy);
        } else if (tag == DW_TAG_lexical_block || tag == DW_TAG_try_block ||
                   tag == DW_TAG_catch_block) {
            map_copies(scopes, map, caller, &die, depth + 1);
        }
    }
}

/* Under LTO, the unit that a function was written in is not the one that holds its code. */
static const HlUnit *home_of(const HlScopes *scopes, Scope *scope)
{
    const HlDwarfUnit *holder = hl_units_of(scopes->units, scope->die.cu);
    if (!scope->caller && !holder->is_link_time)
        return &holder->public;
    const HlDwarfUnit *origin = hl_units_of(scopes->units, hl_entry_origin(&scope->die).cu);
    return origin->is_partial ? &holder->public : &origin->public;
}

static uint64_t entry_of(const HlScopes *scopes, const Scope *function)
{
    return g_array_index(hl_scopes_ranges(scopes, &function->public), HlRange, 0).start;
}

/* The symbol table knows the suffix of a clone, and the mangled name of a static function. */
static const char *symbol_of(const HlScopes *scopes, Scope *scope)
{
    const char *recorded = hl_entry_linkage_name(&scope->die);
    if (!recorded && scope->public.unit->language == HL_LANGUAGE_C)
        recorded = dwarf_diename(&scope->die);
    if (scope->caller)
        return recorded;
    const char *linked = hl_symbols_entry(scopes->symbols, entry_of(scopes, scope));
    return linked && (!recorded || g_str_has_prefix(linked, recorded)) ? linked : recorded;
}

/* All but where it is called, which the copies of one function have in common. */
static void identify(HlScopes *scopes, Scope *scope)
{
    HlScope *public = &scope->public;
    Dwarf_Attribute link;
    Dwarf_Die origin;
    if (scope->caller &&
        dwarf_formref_die(dwarf_attr(&scope->die, DW_AT_abstract_origin, &link), &origin)) {
        const Scope *first = g_hash_table_lookup(scopes->copies, origin.addr);
        if (first && first->die.cu == scope->die.cu) {
            *public = first->public;
            return;
        }
        g_hash_table_insert(scopes->copies, origin.addr, scope);
    }
    public->unit = home_of(scopes, scope);
    public->symbol = hl_symbol_unversioned(symbol_of(scopes, scope));
    public->name =
        hl_names_function(scopes->names, &scope->die, public->unit->language, public->symbol)
            ?: hl_intern("(unnamed)");
    public->declared = hl_units_entry_place(scopes->units, &scope->die, DW_AT_decl_file,
                                            DW_AT_decl_line, DW_AT_decl_column);
}

static const HlScope *describe(HlScopes *scopes, Scope *scope)
{
    HlScope *public = &scope->public;
    if (public->name)
        return public;
    identify(scopes, scope);
    if (scope->caller) {
        public->caller = describe(scopes, scope->caller);
        public->call = hl_units_entry_place(scopes->units, &scope->die, DW_AT_call_file,
                                            DW_AT_call_line, DW_AT_call_column);
    } else if (!public->declared.line) { /* -gline-tables-only, or an OpenMP region */
        public->declared = hl_units_place(scopes->units, hl_units_of(scopes->units, scope->die.cu),
                                          entry_of(scopes, scope), HL_ROW_FIRST);
    }
    return public;
}

static Scope *add_linked(HlScopes *scopes, const void *key, const char *symbol, HlRange range)
{
    Scope *scope = add_scope(scopes, (Scope){.ranges = g_array_new(false, false, sizeof range)});
    scope->public.symbol = hl_symbol_unversioned(symbol);
    scope->public.name = hl_demangle(scope->public.symbol);
    g_array_append_val(scope->ranges, range);
    g_hash_table_insert(scopes->linked, (void *)key, scope);
    return scope;
}

const HlScope *hl_scopes_of_stub(HlScopes *scopes, const HlImport *stub)
{
    Scope *scope = g_hash_table_lookup(scopes->linked, stub);
    if (!scope) {
        scope = add_linked(scopes, stub, stub->name, stub->range);
        scope->public.name = hl_intern_printf("%s@plt", scope->public.name);
    }
    return &scope->public;
}

static HlScope *scope_of_symbol(HlScopes *scopes, const HlSymbol *symbol)
{
    Scope *scope = g_hash_table_lookup(scopes->linked, symbol);
    if (scope)
        return &scope->public;
    scope = add_linked(scopes, symbol, symbol->name, symbol->range);
    if (symbol->cold)
        g_array_append_val(scope->ranges, symbol->cold->range);
    /* With -gline-tables-only, a function that has nothing inlined has lines but no entry. */
    HlDwarfUnit *unit = hl_range_map_find(scopes->units->unit_at, symbol->range.start);
    if (unit) {
        scope->public.unit = &unit->public;
        scope->public.declared =
            hl_units_place(scopes->units, unit, symbol->range.start, HL_ROW_FIRST);
    }
    return &scope->public;
}

const HlScope *hl_scopes_find(HlScopes *scopes, HlDwarfUnit *unit, uint64_t address)
{
    Scope *function = find_function(scopes, unit, address);
    if (!function) {
        const HlSymbol *symbol = hl_range_map_find(scopes->symbols->function_at, address);
        return symbol ? scope_of_symbol(scopes, symbol->whole ?: symbol) : NULL;
    }
    if (!function->copy_at) {
        function->copy_at = hl_range_map_new();
        map_copies(scopes, function->copy_at, function, &function->die, 0);
    }
    return describe(scopes, hl_range_map_find(function->copy_at, address) ?: function);
}

static void list_described(HlScopes *scopes, HlDwarfUnit *unit, GPtrArray *list)
{
    g_autoptr(GPtrArray) holders = g_ptr_array_copy(scopes->units->link_time, NULL, NULL);
    if (!unit->is_link_time)
        g_ptr_array_add(holders, unit);
    HL_EACH (HlDwarfUnit, holder, holders) {
        const Contents *contents = contents_of(scopes, holder, NESTED);
        HL_EACH (Scope, function, contents->functions) {
            if (home_of(scopes, function) != &unit->public)
                continue;
            /* Every unit that uses an inline function may describe the one copy that was kept. */
            uint64_t entry = entry_of(scopes, function);
            if (hl_range_map_find(scopes->units->unit_at, entry) == holder &&
                find_function(scopes, holder, entry) == function)
                g_ptr_array_add(list, (void *)describe(scopes, function));
        }
    }
}

static void list_undescribed(HlScopes *scopes, HlDwarfUnit *unit, GPtrArray *list)
{
    g_autoptr(GArray) ranges = g_array_new(false, false, sizeof(HlRange));
    hl_units_entry_ranges(scopes->units, &unit->die, ranges);
    const GPtrArray *symbols = scopes->symbols->functions;
    for (guint i = 0; i < ranges->len; i++) {
        HlRange range = g_array_index(ranges, HlRange, i);
        const HlSymbol *first = hl_range_map_find(scopes->symbols->function_at, range.start);
        for (guint at = first ? first->index : symbols->len; at < symbols->len; at++) {
            const HlSymbol *symbol = symbols->pdata[at];
            uint64_t entry = symbol->range.start;
            if (entry >= range.end)
                break;
            if (entry >= range.start && !symbol->whole && !find_function(scopes, unit, entry) &&
                hl_range_map_find(scopes->units->unit_at, entry) == unit)
                g_ptr_array_add(list, scope_of_symbol(scopes, symbol));
        }
    }
}

const GPtrArray *hl_scopes_functions(HlScopes *scopes, HlDwarfUnit *unit)
{
    GPtrArray *list = g_hash_table_lookup(scopes->lists, unit);
    if (list)
        return list;
    list = g_ptr_array_new();
    g_hash_table_insert(scopes->lists, unit, list);
    if (unit) {
        list_described(scopes, unit, list);
        list_undescribed(scopes, unit, list);
        return list;
    }
    HL_EACH (const HlSymbol, symbol, scopes->symbols->functions) {
        if (!symbol->whole)
            g_ptr_array_add(list, scope_of_symbol(scopes, symbol));
    }
    return list;
}
