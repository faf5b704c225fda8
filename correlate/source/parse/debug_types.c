/* Types from the debug info, for what the source leaves unknown or had to presume. */
#include "ccff/base/pattern.h"
#include "correlate/source/parse/c.h"
#include "correlate/source/scan/compilation.h"

#define MAX_DEPTH 24
#define MAX_RECORD_DEPTH 8

typedef struct {
    HlTree *tree;
    bool is_fortran;
    int depth, records;
} Converter;

static HlType convert(Converter *converter, const HlDebugType *type);

static const char *template_name(const char *name)
{
    return hl_intern_len(name, strcspn(name, "<"));
}

static HlType standard_record(Converter *converter, const HlDebugType *record)
{
    const HlType arguments[2] = {convert(converter, record->arguments[0]),
                                 convert(converter, record->arguments[1])};
    const char *name = template_name(record->name);
    HlType type;
    if (hl_word_among(name, " __normal_iterator __wrap_iter "))
        return arguments[0];
    if (!hl_c_library_template(converter->tree, name, arguments, &type))
        return (HlType){0};
    if (type.base == HL_BASE_COMPLEX && !type.rank)
        type.size = (uint8_t)MIN(record->size, UINT8_MAX);
    return type;
}

/* Clang may give only the name of a library's class, as "vector<float, std::allocator<float> >". */
static HlType spelled_record(HlTree *tree, const char *name)
{
    static HlPattern plain = {.source =
                                  "^(?!.*\\b(?:struct|class|union|enum)\\b)\\w+<[\\w<>:,* ]+>$"};
    if (!hl_match_string(&plain, name, NULL))
        return (HlType){0};
    g_autoptr(HlSource) text = hl_source_new("name.cpp", name, strlen(name));
    const GArray *tokens = hl_source_syntax(text)->tokens;
    HlCParser p = {.source = text,
                   .tokens = tokens,
                   .end = tokens->len,
                   .tree = tree,
                   .scope = hl_scope_new(tree, NULL)};
    return hl_c_specifiers(&p).type;
}

/* A record that the source defines keeps its name, and with it its methods. */
static HlType own_record(Converter *converter, const HlDebugType *record)
{
    HlTree *tree = converter->tree;
    const HlNameScope *written =
        record->name ? hl_scope_record(tree, template_name(record->name)) : NULL;
    HlType type = {.base = HL_BASE_RECORD,
                   .record = record->name ? template_name(record->name) : NULL};
    const HlType library = written || record->members || !record->name
                               ? (HlType){0}
                               : spelled_record(tree, record->name);
    if (library.base || library.rank)
        return library;
    if ((written && type.record == record->name && !written->is_ambiguous) || !record->members ||
        converter->records >= MAX_RECORD_DEPTH)
        return type;
    type.record = record->name && !(written && written->is_ambiguous)
                      ? record->name
                      : hl_intern_printf("%s<%p>", type.record ?: "", (const void *)record);
    if (hl_scope_record(tree, type.record))
        return type;
    HlNameScope *members = hl_scope_new(tree, NULL);
    members->generic = written;
    hl_scope_add_instance(tree, type.record, members);
    converter->records++;
    members->base = hl_scope_record(tree, convert(converter, record->target).record);
    HL_EACH_IN (const HlDebugName, member, record->members) {
        const HlType own = convert(converter, member->type);
        HlVariable *variable = &hl_scope_add(tree, members, member->name)->variable;
        variable->type = own;
        variable->storage = HL_STORAGE_MEMBER;
    }
    converter->records--;
    return type;
}

static HlType around(const Converter *converter, const HlDebugType *outer, HlType type)
{
    if (outer->kind == HL_DEBUG_QUALIFIED) {
        type.is_restrict |= outer->is_restrict && !converter->is_fortran;
        type.is_volatile |= outer->is_volatile && !type.is_pointer;
        type.is_atomic |= outer->is_atomic && !type.is_pointer;
    } else if (outer->kind == HL_DEBUG_REFERENCE) {
        type.is_reference = !converter->is_fortran;
    } else if (converter->is_fortran) {
        type.rank =
            outer->kind == HL_DEBUG_ARRAY ? (uint8_t)MIN(outer->size, UINT8_MAX) : type.rank;
        type.is_pointer = outer->kind == HL_DEBUG_POINTER || outer->is_associated;
        type.maybe_strided = outer->has_stride;
        type.is_target = true; /* or it may be: the debug info does not say */
    } else if (outer->kind == HL_DEBUG_POINTER) {
        type = hl_type_wrap(type, HL_LEVEL_POINTER);
    } else {
        for (uint32_t level = 0; level < MIN(outer->size, MAX_DEPTH); level++)
            type = hl_type_wrap(type, HL_LEVEL_ARRAY);
    }
    return type;
}

static HlType convert(Converter *converter, const HlDebugType *type)
{
    if (!type || !type->kind || converter->depth >= MAX_DEPTH)
        return (HlType){0};
    if (type->kind <= HL_DEBUG_COMPLEX)
        return (HlType){.base = type->kind == HL_DEBUG_INTEGER ? HL_BASE_INTEGER
                                : type->kind == HL_DEBUG_FLOAT ? HL_BASE_FLOAT
                                                               : HL_BASE_COMPLEX,
                        .size = (uint8_t)MIN(type->size, UINT8_MAX),
                        .is_unsigned = type->is_unsigned && !converter->is_fortran,
                        .is_boolean = type->is_boolean};
    converter->depth++;
    const HlType result = type->kind != HL_DEBUG_RECORD
                              ? around(converter, type, convert(converter, type->target))
                          : !type->is_standard ? own_record(converter, type)
                          : type->name         ? standard_record(converter, type)
                                               : (HlType){0};
    converter->depth--;
    return result;
}

/* What two instances of a template have in common. */
static HlType merged(HlType a, HlType b)
{
    if (a.rank != b.rank || a.inner_levels != b.inner_levels || a.is_pointer != b.is_pointer ||
        a.is_container != b.is_container || a.is_linked != b.is_linked ||
        a.is_reference != b.is_reference)
        return (HlType){0};
    if (a.record != b.record)
        a.record = a.record && b.record && template_name(a.record) == template_name(b.record)
                       ? template_name(a.record)
                       : NULL;
    if (a.base != b.base || (a.base == HL_BASE_RECORD && !a.record))
        a.base = HL_BASE_UNKNOWN;
    a.size = a.base && a.size == b.size && a.is_unsigned == b.is_unsigned ? a.size : 0;
    a.is_volatile |= b.is_volatile;
    a.is_atomic |= b.is_atomic;
    a.is_restrict &= b.is_restrict;
    return a;
}

static bool find_in(Converter *converter, const HlDebugTypes *types, const HlDebugName *wanted,
                    HlType *type)
{
    const GArray *all = types ? g_hash_table_lookup(types->names, wanted->name) : NULL;
    bool found = false;
    for (guint i = 0; all && i < all->len; i++) {
        const HlDebugName *entry = &g_array_index(all, HlDebugName, i);
        if (entry->kind != wanted->kind || entry->owner != wanted->owner ||
            (wanted->line && entry->line != wanted->line))
            continue;
        const HlType own = convert(converter, entry->type);
        *type = found ? merged(*type, own) : own;
        found = true;
    }
    return found && (type->base || type->rank);
}

bool hl_debug_type(HlTree *tree, const HlSource *source, HlDebugName wanted, HlType *type)
{
    const HlCompilation *compilation = hl_source_compilation(source);
    if (!compilation)
        return false;
    Converter converter = {tree, hl_source_language(source) == HL_LANGUAGE_FORTRAN, 0, 0};
    const char *path = hl_source_name(source);
    if (wanted.kind == HL_DEBUG_LOCAL)
        wanted.owner = hl_intern(strrchr(path, '/') ? strrchr(path, '/') + 1 : path);
    bool found = find_in(&converter, compilation->types, &wanted, type);
    for (guint i = 0; converter.is_fortran && compilation->module_types && !found &&
                      i < compilation->module_types->len;
         i++)
        found = wanted.kind == HL_DEBUG_GLOBAL &&
                find_in(&converter, compilation->module_types->pdata[i], &wanted, type);
    return found;
}

void hl_debug_refine(HlTree *tree, const HlSource *source, HlDebugName wanted, HlType *type)
{
    const bool is_number = type->base && type->base != HL_BASE_RECORD;
    HlType known;
    if ((type->base == HL_BASE_RECORD && hl_scope_record(tree, type->record) &&
         !hl_scope_record(tree, type->record)->is_generic) ||
        !hl_debug_type(tree, source, wanted, &known))
        return;
    if (!is_number && hl_source_language(source) != HL_LANGUAGE_FORTRAN &&
        (known.base || known.rank > type->rank)) {
        known.is_restrict |= type->is_restrict;
        *type = known;
    } else if (known.size && known.rank == type->rank && (is_number || !type->base)) {
        type->base = known.base;
        type->size = known.size;
        type->is_unsigned = known.is_unsigned;
    }
}
