/* The types of what the standard libraries of C and C++ declare. */
#include "correlate/model/callee.h"
#include "correlate/source/parse/c.h"

static const struct {
    const char *names;
    HlType type;
} scalars[] = {
    {" size_t size_type uintptr_t uint64_t uintmax_t uint_fast64_t uint_fast32_t u64 ulong ",
     {.base = HL_BASE_INTEGER, .size = 8, .is_unsigned = true}},
    {" ssize_t ptrdiff_t difference_type intptr_t int64_t intmax_t int_fast64_t int_fast32_t off_t "
     "i64 ",
     {.base = HL_BASE_INTEGER, .size = 8}},
    {" uint32_t uint_least32_t char32_t uint u32 ",
     {.base = HL_BASE_INTEGER, .size = 4, .is_unsigned = true}},
    {" int32_t int_least32_t wchar_t sig_atomic_t i32 ", {.base = HL_BASE_INTEGER, .size = 4}},
    {" uint16_t char16_t ushort u16 ", {.base = HL_BASE_INTEGER, .size = 2, .is_unsigned = true}},
    {" int16_t i16 ", {.base = HL_BASE_INTEGER, .size = 2}},
    {" uint8_t uint_fast8_t char8_t byte uchar u8 ",
     {.base = HL_BASE_INTEGER, .size = 1, .is_unsigned = true}},
    {" int8_t i8 ", {.base = HL_BASE_INTEGER, .size = 1}},
    {" __int128_t __uint128_t ", {.base = HL_BASE_INTEGER, .size = 16}},
    {" _Float16 __fp16 __bf16 ", {.base = HL_BASE_FLOAT, .size = 2}},
    {" float_t _Float32 float32_t ", {.base = HL_BASE_FLOAT, .size = 4}},
    {" double_t _Float64 float64_t ", {.base = HL_BASE_FLOAT, .size = 8}},
    {" __float128 _Float128 __float80 ", {.base = HL_BASE_FLOAT, .size = 16}},
    {" string string_view ", {.base = HL_BASE_INTEGER, .size = 1, .rank = 1, .is_container = true}},
};

static const struct {
    const char *names;
    HlTypeLevel level;
} wrappers[] = {
    {" vector array span valarray basic_string basic_string_view initializer_list ",
     HL_LEVEL_CONTAINER},
    {" unique_ptr shared_ptr ", HL_LEVEL_POINTER},
    {" list forward_list set multiset unordered_set unordered_multiset ", HL_LEVEL_LINKED},
};

#define MAPS " map multimap unordered_map unordered_multimap "

bool hl_c_library_type(const char *name, HlType *type)
{
    bool is_atomic = g_str_has_prefix(name, "atomic_");
    name += is_atomic ? strlen("atomic_") : 0;
    for (size_t i = 0; i < G_N_ELEMENTS(scalars); i++) {
        if (hl_word_among(name, scalars[i].names)) {
            *type = scalars[i].type;
            type->is_atomic = is_atomic;
            return true;
        }
    }
    if (!is_atomic || !hl_word_among(name, " bool char short int long llong ullong flag "))
        return false;
    *type = (HlType){.base = HL_BASE_INTEGER, .is_atomic = true};
    return true;
}

static HlType pair_of(HlTree *tree, const HlType types[2])
{
    HlNameScope *members = hl_scope_new(tree, NULL);
    hl_scope_add(tree, members, "first")->variable.type = types[0];
    hl_scope_add(tree, members, "second")->variable.type = types[1];
    const char *name = hl_intern_printf("pair %d.%u", !tree->outer, tree->blocks->len);
    hl_scope_add_instance(tree, name, members);
    return (HlType){.base = HL_BASE_RECORD, .record = name};
}

bool hl_c_library_template(HlTree *tree, const char *name, const HlType arguments[2], HlType *type)
{
    *type = arguments[0];
    if (g_str_equal(name, "vector") && type->is_boolean && !type->rank) {
        *type = (HlType){.base = HL_BASE_RECORD, .record = hl_intern(HL_PACKED_BITS)};
        return true;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(wrappers); i++) {
        if (hl_word_among(name, wrappers[i].names)) {
            bool is_array = type->rank && !type->is_pointer && !type->is_container;
            if (wrappers[i].level == HL_LEVEL_POINTER && is_array && !type->is_linked)
                *type = hl_type_element(*type);
            *type = hl_type_wrap(*type, wrappers[i].level);
            type->lacks_data |= hl_word_among(name, " valarray initializer_list ");
            return true;
        }
    }
    if (hl_word_among(name, " atomic atomic_ref "))
        type->is_atomic = true;
    else if (hl_word_among(name, " complex "))
        *type = HL_SCALAR(COMPLEX, (uint8_t)(2 * type->size));
    else if (hl_word_among(name, " pair "))
        *type = pair_of(tree, arguments);
    else if (hl_word_among(name, MAPS))
        *type = hl_type_wrap(pair_of(tree, arguments), HL_LEVEL_LINKED);
    else
        return false;
    return true;
}

/* Also for a member type, such as `iterator`. */
HlType hl_c_method_type(HlType object, const char *name)
{
    HlType element = hl_type_element(object);
    if (hl_word_among(name, " size length ssize capacity size_type "))
        return (HlType){
            .base = HL_BASE_INTEGER, .size = 8, .is_unsigned = object.rank && name[1] != 's'};
    if (object.rank && hl_word_among(name, " begin end cbegin cend rbegin rend data c_str get find "
                                           "iterator const_iterator pointer "))
        return hl_type_wrap(element, HL_LEVEL_POINTER | (object.is_linked ? HL_LEVEL_LINKED : 0));
    if (!object.is_linked && hl_word_among(name, " at front back value_type "))
        return element;
    if (object.base == HL_BASE_COMPLEX && hl_word_among(name, " real imag "))
        return HL_SCALAR(FLOAT, object.size / 2);
    if (object.is_atomic &&
        (hl_word_among(name, " load exchange ") || g_str_has_prefix(name, "fetch_")))
        return hl_type_common(object, object);
    return (HlType){0};
}

HlType hl_c_function_type(const char *name, const HlNode *call)
{
    if (call->count < 2)
        return (HlType){0};
    HlType first = call->children[1]->type, last = call->children[call->count - 1]->type;
    bool is_overloaded = g_str_has_prefix(call->text, "std::");
    name += g_str_has_prefix(name, "__builtin_") ? strlen("__builtin_") : 0;
    if (hl_word_among(name, " min max clamp abs "))
        return first.base == HL_BASE_COMPLEX ? HL_SCALAR(FLOAT, first.size / 2)
               : first.rank                  ? (HlType){0}
                                             : hl_type_common(first, last);
    if (hl_callee(name).returns_real) {
        g_autofree char *stem = g_strndup(name, strlen(name) - 1);
        const int suffix = hl_callee(stem).returns_real ? name[strlen(stem)] : 0;
        if (suffix == 'f' || suffix == 'l')
            return HL_SCALAR(FLOAT, suffix == 'f' ? 4 : 16);
        return is_overloaded && first.base != HL_BASE_INTEGER ? hl_type_common(first, first)
                                                              : HL_SCALAR(FLOAT, 8);
    }
    if (hl_word_among(name, " strlen "))
        return scalars[0].type;
    return first.rank && call->count == 2 ? hl_c_method_type(first, name) : (HlType){0};
}
