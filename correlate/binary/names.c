#include "correlate/binary/names.h"

#include <dwarf.h>

#include "ccff/base/demangle.h"

enum {
    MAX_LINKS = 32 /* origins or enclosing scopes to follow; damaged entries can form a cycle */
};

struct HlNames {
    GHashTable *children; /* an entry's `addr` to a GArray of Dwarf_Die */
};

HlNames *hl_names_new(void)
{
    HlNames *names = g_new(HlNames, 1);
    names->children = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
    return names;
}

void hl_names_free(HlNames *names)
{
    g_hash_table_unref(names->children);
    g_free(names);
}

const char *hl_entry_linkage_name(Dwarf_Die *die)
{
    return hl_entry_string(die, DW_AT_linkage_name)
               ?: hl_entry_string(die, DW_AT_MIPS_linkage_name);
}

Dwarf_Die hl_entry_origin(Dwarf_Die *die)
{
    Dwarf_Die origin = *die, next;
    for (int i = 0; i < MAX_LINKS; i++) {
        Dwarf_Attribute link;
        if (!dwarf_formref_die(dwarf_attr(&origin, DW_AT_abstract_origin, &link)
                                   ?: dwarf_attr(&origin, DW_AT_specification, &link),
                               &next))
            break;
        origin = next;
    }
    return origin;
}

static const GArray *children_of(HlNames *names, Dwarf_Die *parent)
{
    GArray *children = g_hash_table_lookup(names->children, parent->addr);
    if (children)
        return children;
    children = g_array_new(false, false, sizeof(Dwarf_Die));
    g_hash_table_insert(names->children, parent->addr, children);
    Dwarf_Die child;
    for (int end = dwarf_child(parent, &child); !end; end = dwarf_siblingof(&child, &child))
        g_array_append_val(children, child);
    return children;
}

/* The nearest entry around `die` that is no mere block; false at the top of its unit. Entries have
 * no link to their parent, and dwarf_getscopes_die scans the unit anew for each question. */
static bool find_owner(HlNames *names, Dwarf_Die *die, Dwarf_Die *owner)
{
    Dwarf_Die at;
    bool found = false;
    if (!dwarf_diecu(die, &at, NULL, NULL))
        return false;
    for (int depth = 0; depth < MAX_LINKS; depth++) {
        const GArray *children = children_of(names, &at);
        if (!children->len)
            break;
        const Dwarf_Die *child = &g_array_index(children, Dwarf_Die, 0);
        for (guint count = children->len; count > 1; count -= count / 2)
            if (child[count / 2].addr <= die->addr)
                child += count / 2;
        at = *child;
        if (at.addr == die->addr)
            return found;
        if (dwarf_tag(&at) != DW_TAG_lexical_block) {
            *owner = at;
            found = true;
        }
    }
    return false;
}

static const char *function_name(HlNames *names, Dwarf_Die *die, HlLanguage language,
                                 const char *symbol, int depth);

/* "outer::name", from the entries around a C++ declaration. */
static const char *qualify(HlNames *names, Dwarf_Die *declaration, const char *name, int depth)
{
    Dwarf_Die owner;
    if (depth > MAX_LINKS || !find_owner(names, declaration, &owner))
        return hl_intern(name);
    const char *outer;
    if (dwarf_tag(&owner) == DW_TAG_subprogram) {
        outer = function_name(names, &owner, HL_LANGUAGE_CXX, NULL, depth + 1);
    } else {
        const char *unnamed = dwarf_tag(&owner) == DW_TAG_namespace  ? "(anonymous namespace)"
                              : g_str_has_prefix(name, "operator()") ? "{lambda}"
                                                                     : "{unnamed type}";
        Dwarf_Die origin = hl_entry_origin(&owner);
        outer = qualify(names, &origin, dwarf_diename(&owner) ?: unnamed, depth + 1);
    }
    return outer ? hl_intern_printf("%s::%s", outer, name) : hl_intern(name);
}

static bool is_mangled(const char *symbol)
{
    return symbol && (g_str_has_prefix(symbol, "_Z") || g_str_has_prefix(symbol, "_R"));
}

static const char *function_name(HlNames *names, Dwarf_Die *die, HlLanguage language,
                                 const char *symbol, int depth)
{
    const char *name = dwarf_diename(die);
    symbol = hl_entry_linkage_name(die) ?: symbol;
    if (!name || is_mangled(symbol))
        return hl_demangle(symbol);
    Dwarf_Die origin = hl_entry_origin(die), owner;
    /* GCC names an OpenMP region after a symbol, such as MAIN__, and nests it in its function. */
    if (strstr(name, "._omp_fn.") && depth < MAX_LINKS && find_owner(names, &origin, &owner) &&
        dwarf_tag(&owner) == DW_TAG_subprogram)
        return function_name(names, &owner, language, NULL, depth + 1);
    if (language != HL_LANGUAGE_CXX || is_mangled(name))
        return hl_demangle(name);
    return qualify(names, &origin, strstr(name, ".omp_outlined") ? hl_demangle(name) : name, depth);
}

const char *hl_names_function(HlNames *names, Dwarf_Die *die, HlLanguage language,
                              const char *symbol)
{
    return function_name(names, die, language, symbol, 0);
}
