#include "correlate/binary/symbols.h"

const char *hl_symbol_unversioned(const char *name)
{
    return name ? hl_intern_len(name, strcspn(name, "@")) : NULL;
}

const char *hl_symbol_entry_read(const HlElfImage *image, const HlSection *table, size_t index,
                                 GElf_Sym *entry)
{
    if (!table || index > INT_MAX ||
        !gelf_getsym(elf_getdata(table->handle, NULL), (int)index, entry))
        return NULL;
    const HlSection *home = hl_elf_image_section(image, entry->st_shndx);
    if (image->header.e_type == ET_REL && home)
        entry->st_value += home->header.sh_addr;
    if (image->header.e_machine == EM_ARM && GELF_ST_TYPE(entry->st_info) == STT_FUNC)
        entry->st_value &= ~(uint64_t)1; /* the Thumb bit */
    return elf_strptr(image->elf, table->header.sh_link, entry->st_name) ?: "";
}

static GPtrArray *list_for(const HlSymbols *symbols, const GElf_Sym *entry)
{
    if (entry->st_shndx == SHN_UNDEF || entry->st_shndx == SHN_ABS || entry->st_shndx == SHN_COMMON)
        return NULL;
    switch (GELF_ST_TYPE(entry->st_info)) {
    case STT_FUNC:
    case STT_GNU_IFUNC:
        return symbols->functions;
    case STT_OBJECT:
        return symbols->variables;
    default:
        return NULL;
    }
}

static void read_table(HlSymbols *symbols, const HlElfImage *image, const HlSection *table)
{
    GElf_Sym entry;
    const char *name;
    unsigned file = 0;
    for (size_t i = 0; (name = hl_symbol_entry_read(image, table, i, &entry)); i++) {
        file += GELF_ST_TYPE(entry.st_info) == STT_FILE;
        GPtrArray *list = list_for(symbols, &entry);
        if (!list || !*name)
            continue;
        HlSymbol *symbol = g_new0(HlSymbol, 1);
        symbol->name = name;
        /* A symbol without a size names its own address only. */
        symbol->range = (HlRange){entry.st_value, entry.st_value + MAX(entry.st_size, 1)};
        symbol->binding = GELF_ST_BIND(entry.st_info);
        symbol->file = symbol->binding == STB_LOCAL ? file : 0;
        g_ptr_array_add(list, symbol);
    }
}

/* By address, then the alias that a programmer would know: "sqrtf" before "__sqrtf", "sqrtf32". */
static int compare_symbols(const void *left, const void *right)
{
    const HlSymbol *a = left, *b = right;
    return HL_COMPARE(a->range.start, b->range.start)
               ?: HL_COMPARE(b->range.end, a->range.end)
               ?: HL_COMPARE(strspn(a->name, "_"), strspn(b->name, "_"))
               ?: HL_COMPARE(a->binding == STB_LOCAL, b->binding == STB_LOCAL)
               ?: HL_COMPARE(strcspn(a->name, "@"), strcspn(b->name, "@"))
               ?: strcmp(a->name, b->name);
}

static guint hash_name(const void *symbol)
{
    return g_str_hash(((const HlSymbol *)symbol)->name) + ((const HlSymbol *)symbol)->file;
}

static gboolean same_name(const void *left, const void *right)
{
    const HlSymbol *a = left, *b = right;
    return a->file == b->file && g_str_equal(a->name, b->name);
}

/* A part's function is the static one of its own file, or else the global one. */
static void join_cold_parts(const HlSymbols *symbols, const GPtrArray *with_aliases)
{
    g_autoptr(GHashTable) named = g_hash_table_new(hash_name, same_name);
    HL_EACH (HlSymbol, symbol, with_aliases)
        g_hash_table_add(named, symbol);
    HL_EACH (HlSymbol, part, symbols->functions) {
        if (!g_str_has_suffix(part->name, ".cold"))
            continue;
        g_autofree char *name = g_strndup(part->name, strlen(part->name) - strlen(".cold"));
        const HlSymbol *alias =
            g_hash_table_lookup(named, &(HlSymbol){.name = name, .file = part->file})
                ?: g_hash_table_lookup(named, &(HlSymbol){.name = name});
        HlSymbol *whole =
            alias ? hl_range_map_find(symbols->function_at, alias->range.start) : NULL;
        if (whole && whole != part && !whole->cold && !whole->whole) {
            whole->cold = part;
            part->whole = whole;
        }
    }
}

/* Returns a copy of the first of each set of aliases. */
static GPtrArray *index_symbols(GPtrArray *all, HlRangeMap *map)
{
    GPtrArray *kept = g_ptr_array_new_with_free_func(g_free);
    const HlSymbol *previous = NULL;
    hl_sort(all, compare_symbols);
    HL_EACH (const HlSymbol, symbol, all) {
        if (!previous || previous->range.start != symbol->range.start)
            g_ptr_array_add(kept, g_memdup2(symbol, sizeof *symbol));
        previous = symbol;
    }
    /* Backwards, so that a symbol inside another wins. */
    for (guint i = kept->len; i-- > 0;) {
        HlSymbol *symbol = kept->pdata[i];
        symbol->index = i;
        hl_range_map_add(map, symbol->range, symbol);
    }
    return kept;
}

HlSymbols *hl_symbols_read(const HlElfImage *image)
{
    g_autoptr(GPtrArray) functions = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) variables = g_ptr_array_new_with_free_func(g_free);
    read_table(&(HlSymbols){.functions = functions, .variables = variables}, image,
               hl_elf_image_section_named(image, ".symtab")
                   ?: hl_elf_image_section_named(image, ".dynsym"));
    HlSymbols *symbols = g_new0(HlSymbols, 1);
    symbols->function_at = hl_range_map_new();
    symbols->variable_at = hl_range_map_new();
    symbols->functions = index_symbols(functions, symbols->function_at);
    symbols->variables = index_symbols(variables, symbols->variable_at);
    join_cold_parts(symbols, functions);
    return symbols;
}

void hl_symbols_free(HlSymbols *symbols)
{
    g_ptr_array_unref(symbols->functions);
    g_ptr_array_unref(symbols->variables);
    hl_range_map_free(symbols->function_at);
    hl_range_map_free(symbols->variable_at);
    g_free(symbols);
}

const char *hl_symbols_entry(const HlSymbols *symbols, uint64_t address)
{
    const HlSymbol *symbol = hl_range_map_find(symbols->function_at, address);
    return symbol && symbol->range.start == address ? symbol->name : NULL;
}
