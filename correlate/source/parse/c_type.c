/* Reads the types of C and C++: specifiers, names with template arguments, and declarators. */
#include "correlate/source/parse/c.h"

#define MAX_ANGLE_TOKENS 256

#define BASE_WORDS                                                                            \
    " void char short int long float double signed unsigned bool _Bool _Complex __complex__ " \
    "__int128 "
#define RECORD_WORDS " struct class union enum "
#define TYPEOF_WORDS " decltype typeof __typeof__ __typeof __decltype "
#define OTHER_WORDS                                                                              \
    " const constexpr constinit consteval volatile __volatile__ static extern thread_local "     \
    "_Thread_local __thread register inline __inline __inline__ __forceinline virtual explicit " \
    "friend mutable typedef typename auto __auto_type _Atomic _Noreturn "
#define ATTRIBUTE_WORDS " __attribute__ __attribute __declspec alignas _Alignas "

uint32_t hl_c_skip_angles(const HlCParser *p, uint32_t at)
{
    if (!hl_c_is(p, at, "<"))
        return at;
    int depth = 0;
    for (uint32_t next = at, steps = 0; next < p->end && steps < MAX_ANGLE_TOKENS; steps++) {
        if (hl_c_is(p, next, ";") || hl_c_token(p, next)->kind == HL_TOKEN_CLOSE)
            break;
        depth += (hl_c_is(p, next, "<") && (next == at || hl_c_is_word(p, next - 1))) -
                 hl_c_is(p, next, ">") - 2 * hl_c_is(p, next, ">>");
        next = hl_c_after(p, next);
        if (depth <= 0)
            return next;
    }
    return at;
}

uint32_t hl_c_skip_name(const HlCParser *p, uint32_t at)
{
    at += hl_c_is(p, at, "::");
    while (hl_c_is_word(p, at)) {
        at = hl_c_skip_angles(p, at + 1);
        if (!hl_c_is(p, at, "::") || !hl_c_is_word(p, at + 1))
            break;
        at += 1 + hl_c_is(p, at + 1, "template");
    }
    return at;
}

void hl_c_skip_attributes(HlCParser *p)
{
    for (;;) {
        if (hl_c_among(p, p->at, ATTRIBUTE_WORDS))
            p->at = hl_c_after(p, p->at + 1);
        else if (hl_c_is(p, p->at, "[") && hl_c_is(p, p->at + 1, "["))
            p->at = hl_c_after(p, p->at);
        else if (!hl_c_accept(p, "__extension__"))
            return;
    }
}

bool hl_c_is_specifier(const HlCParser *p, uint32_t at)
{
    return hl_c_is_word(p, at) &&
           hl_c_among(p, at, BASE_WORDS RECORD_WORDS TYPEOF_WORDS OTHER_WORDS ATTRIBUTE_WORDS);
}

/* Reads the types of the first two template arguments. */
static void template_arguments(HlCParser *p, uint32_t after, HlType arguments[2])
{
    uint32_t end = p->end;
    p->end = after;
    p->at++;
    for (int i = 0; i < 2 && (!i || hl_c_accept(p, ",")); i++)
        arguments[i] = hl_c_declarator(p, hl_c_specifiers(p).type).type;
    p->end = end;
}

/* The type that one part of a name gives, within what the parts before it gave. */
static bool name_part(HlCParser *p, const char *qualifier, HlCSpecifiers *specifiers)
{
    const char *name = specifiers->name = hl_c_token(p, p->at++)->text;
    uint32_t after = hl_c_skip_angles(p, p->at);
    HlType outer = specifiers->type, arguments[2] = {0}, *type = &specifiers->type;
    bool is_standard = qualifier && strcmp(qualifier, "std") == 0;
    const HlDeclared *qualifying =
        qualifier && !outer.base && !outer.rank ? hl_scope_find(p->scope, qualifier) : NULL;
    if (qualifying && qualifying->kind == HL_DECLARED_TYPE) { /* T::name is no name of this scope */
        p->at = after;
        return hl_word_among(name, " size_type difference_type ") && hl_c_library_type(name, type);
    }
    const HlDeclared *symbol = outer.record && !outer.rank
                                   ? hl_scope_member(hl_scope_record(p->tree, outer.record), name)
                               : is_standard || outer.rank ? NULL
                                                           : hl_scope_find(p->scope, name);
    bool is_known = symbol && symbol->kind == HL_DECLARED_TYPE;
    if (is_known && symbol->definition && after > p->at) {
        *type = hl_c_instantiate(p, symbol, after);
    } else if (symbol) {
        *type = symbol->variable.type;
    } else if (outer.rank) {
        *type = hl_c_method_type(outer, name);
        is_known = type->rank || type->base;
    } else if (after > p->at) {
        template_arguments(p, after, arguments);
        is_known =
            (!qualifier || is_standard) && hl_c_library_template(p->tree, name, arguments, type);
    } else {
        is_known = hl_c_library_type(name, type) ||
                   (!outer.record && !is_standard &&
                    hl_debug_type(p->tree, p->source,
                                  (HlDebugName){.kind = HL_DEBUG_TYPEDEF, .name = name}, type));
    }
    if (!is_known)
        *type = (HlType){0};
    p->at = after;
    return is_known;
}

bool hl_c_named_type(HlCParser *p, HlCSpecifiers *specifiers)
{
    bool is_known = false;
    specifiers->type = (HlType){0};
    hl_c_accept(p, "::");
    for (const char *qualifier = NULL; hl_c_is_word(p, p->at); qualifier = specifiers->name) {
        is_known = name_part(p, qualifier, specifiers);
        if (!hl_c_is(p, p->at, "::") || !hl_c_is_word(p, p->at + 1))
            break;
        p->at += 1 + hl_c_is(p, p->at + 1, "template");
    }
    return is_known;
}

/* Skips a macro from another file that stands before a type, such as an export or inline mark. */
static bool skip_foreign_macro(HlCParser *p)
{
    const HlToken *word = hl_c_token(p, p->at);
    if (word->kind != HL_TOKEN_WORD ||
        !(hl_c_is_capitals(word) || g_str_has_prefix(word->text, "__")))
        return false;
    const HlDeclared *symbol = hl_scope_find(p->scope, word->text);
    if (symbol && symbol->kind == HL_DECLARED_TYPE)
        return false;
    bool called = hl_c_is(p, p->at + 1, "(");
    uint32_t next = called ? hl_c_after(p, p->at + 1) : p->at + 1;
    uint32_t after = hl_c_skip_name(p, next);
    bool more = hl_c_is_word(p, next) &&
                (hl_c_is_word(p, after) || hl_c_among(p, after, " * & && ~ ") || called ||
                 (hl_c_is_specifier(p, next) && !hl_c_is(p, next, "const")));
    if (more)
        p->at = next;
    return more;
}

static HlType type_of(HlCParser *p)
{
    HlType type;
    p->at++;
    HlCGroup group = hl_c_enter(p);
    if (!hl_c_type_name(p, &type))
        type = hl_c_expression(p)->type;
    hl_c_leave(p, group);
    if (hl_c_is(p, p->at, "::")) {
        p->at = hl_c_skip_name(p, p->at);
        return (HlType){0};
    }
    return type;
}

/* The type that the keywords in a range spell. */
static HlType basic_type(const HlCParser *p, uint32_t begin)
{
    static const struct {
        const char *words;
        HlBaseType base;
        uint8_t size;
    } bases[] = {
        {" void ", HL_BASE_UNKNOWN, 0},  {" char bool _Bool ", HL_BASE_INTEGER, 1},
        {" short ", HL_BASE_INTEGER, 2}, {" __int128 ", HL_BASE_INTEGER, 16},
        {" float ", HL_BASE_FLOAT, 4},   {" double ", HL_BASE_FLOAT, 8},
    };
    HlType type = HL_SCALAR(INTEGER, 4);
    bool is_long = false, is_complex = false, is_unsigned = false;
    for (uint32_t at = begin; at < p->at; at = hl_c_after(p, at)) {
        is_long |= hl_c_is(p, at, "long");
        is_unsigned |= hl_c_among(p, at, " unsigned bool _Bool ");
        is_complex |= hl_c_among(p, at, " _Complex __complex__ complex ");
        for (size_t i = 0; i < G_N_ELEMENTS(bases); i++)
            if (hl_c_among(p, at, bases[i].words))
                type = (HlType){.base = bases[i].base,
                                .size = bases[i].size,
                                .is_boolean = hl_c_among(p, at, " bool _Bool ")};
    }
    type.size = (uint8_t)(type.size << (is_long + is_complex));
    type.base = is_complex ? HL_BASE_COMPLEX : type.base;
    type.is_unsigned = is_unsigned;
    return type;
}

static void note_word(HlCParser *p, HlCSpecifiers *specifiers, HlType *qualifiers)
{
    specifiers->is_auto |= hl_c_among(p, p->at, " auto __auto_type ");
    specifiers->is_const |= hl_c_among(p, p->at, " const constexpr ");
    specifiers->is_static |= hl_c_among(p, p->at, " static extern thread_local _Thread_local ");
    specifiers->is_typedef |= hl_c_is(p, p->at, "typedef");
    qualifiers->is_volatile |= hl_c_among(p, p->at, " volatile __volatile__ ");
    qualifiers->is_atomic |= hl_c_is(p, p->at, "_Atomic");
    p->at++;
}

static bool is_complex_macro(const HlCParser *p)
{
    return hl_c_is(p, p->at, "complex") && (hl_c_among(p, p->at - 1, " float double ") ||
                                            hl_c_among(p, p->at + 1, " float double long "));
}

HlCSpecifiers hl_c_specifiers(HlCParser *p)
{
    HlCSpecifiers specifiers = {0};
    HlType qualifiers = {0};
    uint32_t begin = p->at;
    bool is_basic = false, has_type = false;
    for (p->depth++; p->depth < HL_MAX_PARSE_DEPTH;) {
        hl_c_skip_attributes(p);
        if (hl_c_among(p, p->at, BASE_WORDS) || is_complex_macro(p)) {
            is_basic = has_type = true;
            p->at++;
        } else if (hl_c_among(p, p->at, TYPEOF_WORDS "_Atomic ") && hl_c_is(p, p->at + 1, "(")) {
            qualifiers.is_atomic |= hl_c_is(p, p->at, "_Atomic");
            specifiers.type = type_of(p);
            has_type = true;
        } else if (hl_c_among(p, p->at, OTHER_WORDS)) {
            note_word(p, &specifiers, &qualifiers);
            has_type |= specifiers.is_auto;
        } else if (hl_c_among(p, p->at, RECORD_WORDS)) {
            specifiers.type = hl_c_record(p);
            has_type = true;
        } else if (has_type || hl_c_among(p, p->at, " operator template using ") ||
                   !hl_c_is_word(p, p->at + hl_c_is(p, p->at, "::"))) {
            break;
        } else {
            if (!skip_foreign_macro(p)) {
                specifiers.is_certain |= hl_c_named_type(p, &specifiers);
                has_type = true;
            }
            continue;
        }
        specifiers.is_certain = true;
    }
    p->depth--;
    if (is_basic)
        specifiers.type = basic_type(p, begin);
    specifiers.type.is_volatile |= qualifiers.is_volatile;
    specifiers.type.is_atomic |= qualifiers.is_atomic;
    return specifiers;
}

/* The keyword in its spellings, and the macros that projects have for it. */
static bool is_restrict(const HlCParser *p, uint32_t at)
{
    return hl_c_among(p, at, " restrict __restrict __restrict__ ") ||
           (hl_c_is_word(p, at) && strstr(hl_c_token(p, at)->text, "RESTRICT"));
}

static HlType pointers(HlCParser *p, HlType type)
{
    for (;; p->at++) {
        hl_c_skip_attributes(p);
        if (hl_c_is(p, p->at, "*"))
            type = hl_type_wrap(type, HL_LEVEL_POINTER);
        else if (hl_c_among(p, p->at, " & && "))
            type.is_reference = true;
        else if (is_restrict(p, p->at))
            type.is_restrict = true;
        else if (!hl_c_among(p, p->at, " const volatile _Atomic ... ") &&
                 !(hl_c_is_capitals(hl_c_token(p, p->at)) && hl_c_is_word(p, p->at + 1) &&
                   !hl_c_is_capitals(hl_c_token(p, p->at + 1)) && !hl_c_is_specifier(p, p->at + 1)))
            return type;
    }
}

static HlType dimensions(HlCParser *p, HlType type)
{
    bool restricted = hl_c_is(p, p->at, "[") &&
                      (is_restrict(p, p->at + 1) ||
                       (hl_c_among(p, p->at + 1, " const static ") && is_restrict(p, p->at + 2)));
    for (; hl_c_is(p, p->at, "[") && !hl_c_is(p, p->at + 1, "["); p->at = hl_c_after(p, p->at))
        type = hl_type_wrap(type, HL_LEVEL_ARRAY);
    type.is_restrict |= restricted;
    return type;
}

static void declared_name(HlCParser *p, HlCDeclarator *declarator)
{
    for (;;) {
        p->at += hl_c_is(p, p->at, "::");
        p->at += hl_c_is(p, p->at, "~");
        if (!hl_c_is_word(p, p->at))
            return;
        declarator->name = p->at++;
        if (hl_c_is(p, declarator->name, "operator")) {
            p->at = hl_c_after(p, p->at);
            while (p->at < p->end && !hl_c_among(p, p->at, " ( ; { "))
                p->at++;
            return;
        }
        p->at = hl_c_skip_angles(p, p->at);
        if (!hl_c_is(p, p->at, "::"))
            return;
        declarator->owner = hl_c_token(p, declarator->name)->text;
    }
}

HlCDeclarator hl_c_declarator(HlCParser *p, HlType type)
{
    HlCDeclarator declarator = {pointers(p, type), HL_C_NONE, HL_C_NONE, NULL};
    uint32_t open = p->at, after = hl_c_after(p, open);
    if (hl_c_is(p, open, "(") && hl_c_among(p, open + 1, " * & ") &&
        hl_c_among(p, after, " ( [ ") && p->depth < HL_MAX_PARSE_DEPTH) {
        bool is_function = hl_c_is(p, after, "(");
        p->at = is_function ? hl_c_after(p, after) : after;
        type = is_function ? (HlType){0} : dimensions(p, declarator.type);
        after = p->at;
        p->at = open + 1;
        p->depth++;
        declarator = hl_c_declarator(p, type);
        p->depth--;
        p->at = after;
        return declarator;
    }
    declared_name(p, &declarator);
    declarator.type = dimensions(p, declarator.type);
    if (hl_c_is(p, p->at, "("))
        declarator.parameters = p->at;
    hl_c_skip_attributes(p);
    return declarator;
}

bool hl_c_type_name(HlCParser *p, HlType *type)
{
    uint32_t begin = p->at;
    const HlDeclared *symbol = hl_scope_find(p->scope, hl_c_token(p, begin)->text);
    if (!hl_c_is_word(p, begin) || (symbol && symbol->kind != HL_DECLARED_TYPE))
        return false;
    HlCSpecifiers specifiers = hl_c_specifiers(p);
    HlCDeclarator declarator = hl_c_declarator(p, specifiers.type);
    *type = declarator.type;
    if (p->at >= p->end && declarator.name == HL_C_NONE &&
        (specifiers.is_certain || hl_c_among(p, p->at - 1, " * & && > ") ||
         (specifiers.name && g_str_has_suffix(specifiers.name, "_t"))))
        return true;
    p->at = begin;
    return false;
}
