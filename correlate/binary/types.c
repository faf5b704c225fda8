#include "correlate/binary/types.h"

#include <dwarf.h>

#include "ccff/path/path.h"
#include "correlate/binary/parts.h"

#define MAX_TYPE_DEPTH 64
#define MAX_SCOPE_DEPTH 64
#define MAX_ENTRIES 2000000

typedef struct {
    HlUnits *units;
    HlDebugTypes *out;
    GHashTable *files; /* a recorded path to its base name, or NULL for one of the system */
    int depth;
    int64_t entries_left;
} Reader;

#define EACH_CHILD(child, parent)                                                            \
    for (bool more = dwarf_child(parent, &(child)) == 0; more && --reader->entries_left > 0; \
         more = dwarf_siblingof(&(child), &(child)) == 0)

static const HlDebugType *type_of(Reader *reader, Dwarf_Die *owner);

static uint64_t number(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    Dwarf_Word value;
    return dwarf_formudata(dwarf_attr_integrate(die, name, &attribute), &value) == 0 ? value : 0;
}

static HlPlace declared_at(const Reader *reader, Dwarf_Die *die)
{
    return hl_units_entry_place(reader->units, die, DW_AT_decl_file, DW_AT_decl_line,
                                DW_AT_decl_column);
}

/* NULL for a file of the system, and "" where there is none. */
static const char *base_name(const Reader *reader, const HlPlace *place)
{
    void *base = NULL;
    if (!place->file)
        return hl_intern("");
    if (!g_hash_table_lookup_extended(reader->files, place->file, NULL, &base)) {
        const char *path = hl_path_join(place->dir, place->file);
        base = hl_path_is_system(path) ? NULL : (void *)hl_intern(hl_path_base(path));
        g_hash_table_insert(reader->files, (void *)place->file, base);
    }
    return base;
}

static void read_base(Dwarf_Die *die, HlDebugType *type)
{
    const uint64_t encoding = number(die, DW_AT_encoding);
    type->kind = encoding == DW_ATE_float           ? HL_DEBUG_FLOAT
                 : encoding == DW_ATE_complex_float ? HL_DEBUG_COMPLEX
                                                    : HL_DEBUG_INTEGER;
    type->is_unsigned = encoding == DW_ATE_unsigned || encoding == DW_ATE_unsigned_char ||
                        encoding == DW_ATE_boolean || encoding == DW_ATE_UTF;
    type->is_boolean = encoding == DW_ATE_boolean;
}

static void read_array(Reader *reader, Dwarf_Die *die, HlDebugType *type)
{
    Dwarf_Die child;
    if (dwarf_hasattr(die, DW_AT_GNU_vector))
        return;
    type->kind = HL_DEBUG_ARRAY;
    type->size = 0;
    type->is_associated = dwarf_hasattr(die, DW_AT_associated);
    EACH_CHILD (child, die) {
        type->has_stride |= !type->size && dwarf_hasattr(&child, DW_AT_byte_stride) &&
                            !dwarf_hasattr(die, DW_AT_allocated);
        type->size += dwarf_tag(&child) == DW_TAG_subrange_type;
    }
    type->target = type_of(reader, die);
}

static void add_entry(const Reader *reader, const HlDebugName *entry)
{
    GArray *all = g_hash_table_lookup(reader->out->names, entry->name);
    if (!all)
        g_hash_table_insert(reader->out->names, (char *)entry->name,
                            all = g_array_new(FALSE, FALSE, sizeof *entry));
    g_array_append_vals(all, entry, 1);
}

/* Those of a record without a name count as its own. */
static void add_member(Reader *reader, Dwarf_Die *die, const HlDebugType *record)
{
    GArray *members = record->members;
    const char *owner =
        record->name ? hl_intern_len(record->name, strcspn(record->name, "<")) : NULL;
    const HlDebugName member = {.kind = HL_DEBUG_MEMBER,
                                .name = hl_intern(hl_entry_string(die, DW_AT_name)),
                                .owner = owner,
                                .type = type_of(reader, die)};
    if (member.name && owner)
        add_entry(reader, &member);
    if (member.name && !dwarf_hasattr(die, DW_AT_artificial))
        g_array_append_val(members, member);
    else if (member.type && member.type->members && member.type->members != members)
        g_array_append_vals(members, member.type->members->data, member.type->members->len);
}

static void read_record(Reader *reader, Dwarf_Die *die, HlDebugType *type)
{
    const HlPlace place = declared_at(reader, die);
    type->kind = HL_DEBUG_RECORD;
    type->name = hl_intern(hl_entry_string(die, DW_AT_name));
    type->is_standard = !base_name(reader, &place) && strstr(place.file, "c++");
    if (!type->is_standard && !dwarf_hasattr(die, DW_AT_declaration))
        type->members = g_array_new(FALSE, FALSE, sizeof(HlDebugName));
    size_t arguments = 0;
    Dwarf_Die child;
    EACH_CHILD (child, die) {
        const int tag = dwarf_tag(&child);
        if (tag == DW_TAG_template_type_parameter && arguments < G_N_ELEMENTS(type->arguments))
            type->arguments[arguments++] = type_of(reader, &child);
        else if (type->members && tag == DW_TAG_inheritance && !type->target)
            type->target = type_of(reader, &child);
        else if (type->members && tag == DW_TAG_member && !dwarf_hasattr(&child, DW_AT_declaration))
            add_member(reader, &child, type);
    }
}

static void read_type(Reader *reader, Dwarf_Die *die, HlDebugType *type)
{
    const int tag = dwarf_tag(die);
    type->size = (uint32_t)number(die, DW_AT_byte_size);
    type->is_volatile = tag == DW_TAG_volatile_type;
    type->is_atomic = tag == DW_TAG_atomic_type;
    type->is_restrict = tag == DW_TAG_restrict_type;
    if (tag == DW_TAG_base_type || tag == DW_TAG_enumeration_type) {
        read_base(die, type);
    } else if (tag == DW_TAG_array_type) {
        read_array(reader, die, type);
    } else if (tag == DW_TAG_structure_type || tag == DW_TAG_class_type) {
        read_record(reader, die, type);
    } else if (tag == DW_TAG_pointer_type || tag == DW_TAG_reference_type ||
               tag == DW_TAG_rvalue_reference_type) {
        type->kind = tag == DW_TAG_pointer_type ? HL_DEBUG_POINTER : HL_DEBUG_REFERENCE;
        type->target = type_of(reader, die);
    } else if (type->is_volatile || type->is_atomic || type->is_restrict) {
        type->kind = HL_DEBUG_QUALIFIED;
        type->target = type_of(reader, die);
    }
}

static bool follow(Dwarf_Die *from, unsigned name, Dwarf_Die *to)
{
    Dwarf_Attribute attribute;
    return dwarf_formref_die(dwarf_attr_integrate(from, name, &attribute), to);
}

static const HlDebugType *type_of(Reader *reader, Dwarf_Die *owner)
{
    Dwarf_Die die = *owner;
    int hops = 0;
    do {
        if (!follow(&die, DW_AT_type, &die) || ++hops + reader->depth > MAX_TYPE_DEPTH)
            return NULL;
    } while (dwarf_tag(&die) == DW_TAG_typedef || dwarf_tag(&die) == DW_TAG_const_type);
    if (dwarf_hasattr(&die, DW_AT_signature) && !follow(&die, DW_AT_signature, &die))
        return NULL;
    HlDebugType *type = g_hash_table_lookup(reader->out->types, die.addr);
    if (!type) {
        g_hash_table_insert(reader->out->types, die.addr, type = g_new0(HlDebugType, 1));
        reader->depth++;
        read_type(reader, &die, type);
        reader->depth--;
    }
    return type;
}

static void add_name(Reader *reader, Dwarf_Die *die, HlDebugNameKind kind)
{
    const char *name = hl_entry_string(die, DW_AT_name);
    const HlPlace place = declared_at(reader, die);
    const char *file = base_name(reader, &place);
    if (name && g_str_equal(name, "this"))
        type_of(reader, die); /* for its members */
    if (!name || !file || !place.line)
        return;
    const HlDebugName entry = {kind, hl_intern(name), kind == HL_DEBUG_LOCAL ? file : NULL,
                               place.line, type_of(reader, die)};
    add_entry(reader, &entry);
}

static bool is_library_namespace(Dwarf_Die *die)
{
    const char *name = hl_entry_string(die, DW_AT_name);
    return name && (g_str_equal(name, "std") || g_str_has_prefix(name, "__"));
}

static bool is_users(const Reader *reader, Dwarf_Die *die)
{
    const HlPlace place = declared_at(reader, die);
    return base_name(reader, &place);
}

/* Inlined copies are passed over: their variables are those of the abstract function. */
static void read_scope(Reader *reader, Dwarf_Die *scope, bool in_function, int depth)
{
    Dwarf_Die child;
    const int own = dwarf_tag(scope);
    const bool is_record = own == DW_TAG_structure_type || own == DW_TAG_class_type;
    EACH_CHILD (child, scope) {
        const int tag = dwarf_tag(&child);
        if (tag == DW_TAG_variable || tag == DW_TAG_formal_parameter || tag == DW_TAG_constant) {
            if (!is_record)
                add_name(reader, &child, in_function ? HL_DEBUG_LOCAL : HL_DEBUG_GLOBAL);
        } else if (tag == DW_TAG_typedef) {
            if (!in_function && !is_record)
                add_name(reader, &child, HL_DEBUG_TYPEDEF);
        } else if (depth >= MAX_SCOPE_DEPTH) {
            return;
        } else if (tag == DW_TAG_subprogram) {
            if (!dwarf_hasattr(&child, DW_AT_declaration) && is_users(reader, &child))
                read_scope(reader, &child, true, depth + 1);
        } else if (tag == DW_TAG_lexical_block || tag == DW_TAG_module ||
                   (tag == DW_TAG_namespace && !is_library_namespace(&child)) ||
                   (in_function && (tag == DW_TAG_structure_type || tag == DW_TAG_class_type))) {
            read_scope(reader, &child, in_function, depth + 1);
        }
    }
}

static void free_type(void *data)
{
    HlDebugType *type = data;
    g_clear_pointer(&type->members, g_array_unref);
    g_free(type);
}

HlDebugTypes *hl_binary_read_types(HlBinary *binary, const HlUnit *unit)
{
    HlDebugTypes *types = g_new(HlDebugTypes, 1);
    types->names =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_array_unref);
    types->types = g_hash_table_new_full(NULL, NULL, NULL, free_type);
    g_autoptr(GHashTable) files = g_hash_table_new(NULL, NULL);
    Reader reader = {binary->units, types, files, 0, MAX_ENTRIES};
    read_scope(&reader, &((HlDwarfUnit *)unit)->root, false, 0);
    return types;
}

void hl_debug_types_free(HlDebugTypes *types)
{
    g_hash_table_unref(types->names);
    g_hash_table_unref(types->types);
    g_free(types);
}

void hl_binary_each_line(HlBinary *binary, const HlUnit *unit,
                         void (*visit)(const HlPlace *place, void *data), void *data)
{
    hl_units_each_line(binary->units, (HlDwarfUnit *)unit, visit, data);
}
