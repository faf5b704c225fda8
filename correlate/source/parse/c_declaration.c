/* Reads the declarations of C and C++ into scopes. */
#include "correlate/source/parse/c.h"

static HlTokenRange origin_of(const HlCParser *p, uint32_t at)
{
    return p->call ? p->call->tokens : g_array_index(p->declarations->origins, HlTokenRange, at);
}

static HlDeclared *declare_as(HlCParser *p, uint32_t at, const char *name, HlDeclaredKind kind,
                              HlType type)
{
    HlNameScope *scope = p->scope;
    while (scope->is_template)
        scope = scope->parent;
    HlDeclared *symbol = hl_scope_add(p->tree, scope, name);
    symbol->kind = kind;
    symbol->variable.type = type;
    symbol->variable.storage = p->storage;
    symbol->variable.token = origin_of(p, at).begin;
    return symbol;
}

HlDeclared *hl_c_declare(HlCParser *p, uint32_t name, HlDeclaredKind kind, HlType type)
{
    return declare_as(p, name, hl_token(p->tokens, name)->text, kind, type);
}

/* The debug info knows what a template parameter, or a macro of the command, stood for. */
static void refine(const HlCParser *p, HlDeclared *symbol)
{
    HlVariable *own = &symbol->variable;
    HlDebugName wanted = {.name = own->name};
    if (p->call || p->skips_bodies ||
        (symbol->kind == HL_DECLARED_TYPE && p->storage != HL_STORAGE_GLOBAL))
        return;
    if (own->storage == HL_STORAGE_MEMBER) {
        wanted.kind = HL_DEBUG_MEMBER;
        wanted.owner = p->self;
    } else if (own->storage == HL_STORAGE_GLOBAL) {
        wanted.kind = symbol->kind == HL_DECLARED_TYPE ? HL_DEBUG_TYPEDEF : HL_DEBUG_GLOBAL;
    } else {
        wanted.line = hl_token(hl_source_syntax(p->source)->tokens, own->token)->line;
    }
    hl_debug_refine(p->tree, p->source, wanted, &own->type);
}

static HlCDefinition *new_definition(const HlCParser *p, uint32_t parameters, uint32_t body)
{
    HlCDefinition *definition = hl_build_alloc(p->tree, sizeof *definition);
    *definition =
        (HlCDefinition){.parameters = parameters, .body = body, .scope = p->scope, .self = p->self};
    return definition;
}

static bool is_in_template(const HlNameScope *scope)
{
    while (scope && !scope->is_template)
        scope = scope->parent;
    return scope;
}

/* The specifiers, and the part of a declarator before its name, without storage classes. */
static const char *type_name(const HlCParser *p, HlTokenRange specifiers, uint32_t declarator,
                             uint32_t name)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (uint32_t at = specifiers.begin; at < name;
         at = at + 1 == specifiers.end ? declarator : at + 1) {
        const char *word = hl_c_token(p, at)->text;
        if (hl_c_token(p, at)->kind == HL_TOKEN_OPEN || hl_c_is(p, name + 1, "["))
            return NULL;
        if (!hl_c_among(p, at,
                        " static extern register mutable inline thread_local _Thread_local "))
            g_string_append_printf(text, "%s%s",
                                   text->len && !g_str_has_suffix(text->str, "*") ? " " : "", word);
    }
    return hl_intern(text->str);
}

void hl_c_next_in_list(HlCParser *p)
{
    while (p->at < p->end && !hl_c_accept(p, ","))
        p->at = MAX(hl_c_after(p, p->at), hl_c_skip_angles(p, p->at));
}

static void enumerators(HlCParser *p)
{
    int64_t value = 0;
    for (bool is_known = true; p->at < p->end; hl_c_next_in_list(p)) {
        if (!hl_c_is_word(p, p->at))
            continue;
        HlDeclared *symbol = hl_c_declare(p, p->at++, HL_DECLARED_VARIABLE, HL_SCALAR(INTEGER, 4));
        if (hl_c_accept(p, "="))
            is_known = hl_build_fold(hl_c_assignment(p), &value);
        symbol->variable.storage = HL_STORAGE_CONSTANT;
        symbol->has_value = is_known;
        symbol->value = value;
        is_known &= !__builtin_add_overflow(value, 1, &value);
    }
}

static void outer_declarations(HlCParser *p)
{
    HlCGroup group = hl_c_enter(p);
    for (p->depth++; p->at < p->end && p->depth < HL_MAX_PARSE_DEPTH;)
        hl_c_outer_declaration(p);
    p->depth--;
    hl_c_leave(p, group);
}

static HlNameScope *members(HlCParser *p, const char *name, const HlNameScope *base)
{
    HlNameScope *scope = p->scope, *own = hl_scope_new(p->tree, scope);
    HlStorage storage = p->storage;
    const char *self = p->self, *last = strrchr(name, ':');
    own->base = base;
    own->is_generic = !p->skips_bodies && is_in_template(scope);
    (p->skips_bodies ? hl_scope_add_instance : hl_scope_add_record)(p->tree, name, own);
    /* A definition outside names a nested record by its last word. */
    if (last && !p->skips_bodies && !hl_scope_record(p->tree, last + 1))
        hl_scope_add_instance(p->tree, last + 1, own);
    p->scope = own;
    p->storage = HL_STORAGE_MEMBER;
    p->self = name;
    outer_declarations(p);
    p->scope = scope;
    p->storage = storage;
    p->self = self;
    return own;
}

/* Reads up to the body of a record that has a `:`, and returns what it first derives from. */
static HlType base_clause(HlCParser *p)
{
    while (hl_c_among(p, p->at, " : public protected private virtual "))
        p->at++;
    HlType base = hl_c_specifiers(p).type;
    while (p->at < p->end && !hl_c_among(p, p->at, " { ; "))
        p->at = hl_c_after(p, p->at);
    return base;
}

/* Reads a record's name, past any macros before it; returns its last word or HL_C_NONE. */
static uint32_t record_name(HlCParser *p)
{
    hl_c_skip_attributes(p);
    if (hl_c_is_capitals(hl_c_token(p, p->at)) && hl_c_is_word(p, p->at + 1) &&
        hl_c_among(p, p->at + 2, " { : "))
        p->at += !hl_c_is(p, p->at + 1, "final");
    uint32_t name = HL_C_NONE;
    while (hl_c_is_word(p, p->at)) {
        name = p->at;
        p->at = hl_c_skip_angles(p, name + 1);
        if (!hl_c_accept(p, "::"))
            break;
    }
    hl_c_accept(p, "final");
    return name;
}

HlNameScope *hl_c_record_body(HlCParser *p, const char *name)
{
    const HlType base = hl_c_is(p, p->at, ":") ? base_clause(p) : (HlType){0};
    return hl_c_is(p, p->at, "{") ? members(p, name, hl_scope_record(p->tree, base.record)) : NULL;
}

static HlType enumeration(HlCParser *p)
{
    p->at += hl_c_among(p, p->at, " class struct ");
    const uint32_t name = record_name(p);
    HlType type = hl_c_is(p, p->at, ":") ? base_clause(p) : (HlType){0};
    type = type.base ? type : HL_SCALAR(INTEGER, 4);
    if (name != HL_C_NONE && hl_c_among(p, p->at, " { ; ") &&
        hl_source_language(p->source) != HL_LANGUAGE_C)
        hl_c_declare(p, name, HL_DECLARED_TYPE, type);
    if (hl_c_is(p, p->at, "{")) {
        HlCGroup group = hl_c_enter(p);
        enumerators(p);
        hl_c_leave(p, group);
    }
    return type;
}

/* In C++, declares the name that is being defined, and gives the record's own. */
static const char *declare_record(HlCParser *p, uint32_t name)
{
    const char *word = hl_intern(hl_c_token(p, name)->text);
    const HlDeclared *known = hl_scope_find(p->scope, word);
    const char *record =
        known && known->kind == HL_DECLARED_TYPE ? known->variable.type.record : NULL;
    if (!hl_c_among(p, p->at, " { ; : "))
        return record ?: word;
    if (hl_c_is(p, name + 1, "<")) {
        HlNameScope *primary = p->regions ? hl_scope_record(p->tree, word) : NULL;
        if (primary)
            primary->is_ambiguous = true;
        return hl_intern_printf("%s<%u>", word, name);
    }
    if (record && (hl_c_is(p, name - 2, "friend") || (hl_c_is(p, p->at, ";") && known->definition)))
        return record;
    record = p->storage == HL_STORAGE_MEMBER && p->self && !hl_c_is(p, name - 2, "friend")
                 ? hl_intern_printf("%s::%s", p->self, word)
                 : word;
    HlDeclared *symbol =
        hl_c_declare(p, name, HL_DECLARED_TYPE, (HlType){.base = HL_BASE_RECORD, .record = record});
    if (p->scope->is_template && !hl_c_is(p, p->at, ";"))
        symbol->definition = new_definition(p, HL_C_NONE, p->at);
    return record;
}

HlType hl_c_record(HlCParser *p)
{
    if (hl_c_is(p, p->at++, "enum"))
        return enumeration(p);
    const uint32_t name = record_name(p);
    HlType type = {.base = HL_BASE_RECORD};
    type.record =
        name == HL_C_NONE
            ? hl_intern_printf("%s struct %u", p->skips_bodies && p->self ? p->self : "", p->at)
        : hl_source_language(p->source) == HL_LANGUAGE_C ? hl_intern(hl_c_token(p, name)->text)
                                                         : declare_record(p, name);
    if (name == HL_C_NONE && hl_c_is(p, p->at, "{") && hl_c_is(p, hl_c_after(p, p->at), ";"))
        outer_declarations(p);
    else
        hl_c_record_body(p, type.record);
    return type;
}

HlType hl_c_decayed(HlType type)
{
    type.is_pointer |= type.rank && !type.is_container && !type.is_linked && !type.is_reference;
    return type;
}

void hl_c_parameters(HlCParser *p, uint32_t open)
{
    uint32_t at = p->at;
    p->at = open;
    HlCGroup group = hl_c_enter(p);
    for (; p->at < p->end; hl_c_next_in_list(p)) {
        const uint32_t begin = p->at;
        HlCDeclarator declarator = hl_c_declarator(p, hl_c_specifiers(p).type);
        if (declarator.name == HL_C_NONE)
            continue;
        HlDeclared *symbol =
            hl_c_declare(p, declarator.name, HL_DECLARED_VARIABLE, hl_c_decayed(declarator.type));
        HlVariable *own = &symbol->variable;
        own->storage = HL_STORAGE_PARAMETER;
        refine(p, symbol);
        own->type_name =
            type_name(p, (HlTokenRange){begin, declarator.name}, declarator.name, declarator.name);
    }
    hl_c_leave(p, group);
    p->at = at;
}

static void template_parameters(HlCParser *p)
{
    uint32_t after = hl_c_skip_angles(p, p->at), end = p->end;
    if (after == p->at)
        return;
    p->end = after - 1;
    p->scope = hl_scope_new(p->tree, p->scope);
    for (p->at++; p->at < p->end; hl_c_next_in_list(p)) {
        if (hl_c_accept(p, "template"))
            p->at = hl_c_skip_angles(p, p->at);
        bool is_type =
            hl_c_among(p, p->at, " class typename ") && !hl_c_among(p, p->at + 2, " :: < ");
        p->at += is_type;
        HlCSpecifiers specifiers = is_type ? (HlCSpecifiers){0} : hl_c_specifiers(p);
        HlCDeclarator declarator = hl_c_declarator(p, specifiers.type);
        is_type |= !specifiers.is_certain && hl_c_is_word(p, declarator.name) && specifiers.name &&
                   g_ascii_islower(*specifiers.name); /* a concept */
        if (declarator.name == HL_C_NONE)
            continue;
        HlDeclared *symbol =
            hl_c_declare(p, declarator.name, is_type ? HL_DECLARED_TYPE : HL_DECLARED_VARIABLE,
                         is_type ? (HlType){0} : declarator.type);
        symbol->variable.storage = HL_STORAGE_CONSTANT;
        symbol->default_value =
            hl_c_is(p, p->at, "=") ? (HlTokenRange){p->at + 1, p->end} : (HlTokenRange){0};
    }
    p->scope->is_template = true;
    p->end = end;
    p->at = after;
}

static void skip_to_semicolon(HlCParser *p)
{
    while (p->at < p->end && !hl_c_is(p, p->at, ";"))
        p->at = hl_c_after(p, p->at);
}

static void alias(HlCParser *p)
{
    uint32_t name = p->at;
    if (hl_c_is_word(p, name) && hl_c_is(p, name + 1, "=")) {
        p->at += 2;
        HlCDefinition *template =
            p->scope->is_template ? new_definition(p, HL_C_NONE, p->at) : NULL;
        HlDeclared *symbol = hl_c_declare(p, name, HL_DECLARED_TYPE,
                                          hl_c_declarator(p, hl_c_specifiers(p).type).type);
        if (template)
            template->is_alias = true;
        else
            refine(p, symbol);
        symbol->definition = template;
    }
    skip_to_semicolon(p);
}

bool hl_c_starts_declaration(const HlCParser *p)
{
    if (hl_c_among(p, p->at, " using static_assert _Static_assert namespace "))
        return true;
    if (hl_c_is_specifier(p, p->at))
        return !hl_c_is(p, p->at + 1, "(") || hl_c_is(p, p->at + 2, "*") ||
               !hl_c_among(p, p->at, " void int long float double bool char unsigned ");
    if (!hl_c_is_word(p, p->at + hl_c_is(p, p->at, "::")) ||
        hl_c_among(p, p->at, " new delete throw sizeof not co_await co_yield "))
        return false;
    const HlDeclared *symbol = hl_scope_find(p->scope, hl_c_token(p, p->at)->text);
    if (symbol && symbol->kind == HL_DECLARED_VARIABLE)
        return false;
    uint32_t at = hl_c_skip_name(p, p->at);
    if (hl_c_is_word(p, at))
        return !hl_c_among(p, at, " and or xor bitand bitor not_eq ");
    if (hl_c_is(p, at, "(") && hl_c_is(p, at + 1, "*"))
        return symbol && symbol->kind == HL_DECLARED_TYPE &&
               hl_c_among(p, hl_c_after(p, at), " [ ( ");
    while (hl_c_among(p, at, " * & && "))
        at++;
    return hl_c_is_word(p, at) &&
           (hl_c_is_word(p, at + 1) || hl_c_among(p, at + 1, " = , [ : { ") ||
            (hl_c_among(p, at + 1, " ; ( ") && (symbol || !hl_c_among(p, at - 1, " & && "))));
}

/* Finds the body that follows parameters, past qualifiers and a constructor's initializers. */
static uint32_t find_body(const HlCParser *p, uint32_t parameters)
{
    bool initializers = false;
    for (uint32_t at = hl_c_after(p, parameters); at < p->end; at = hl_c_after(p, at)) {
        initializers |= hl_c_is(p, at, ":");
        if (hl_c_is(p, at, "{") && (!initializers || hl_c_among(p, at - 1, " ) } ... ")))
            return at;
        if (hl_c_among(p, at, " ; = ") || (!initializers && hl_c_is(p, at, ",")))
            break;
        if (hl_c_is_capitals(hl_c_token(p, at)) || hl_c_is(p, at, "<"))
            at = MAX(at + 1, hl_c_skip_angles(p, at)) - 1;
    }
    return HL_C_NONE;
}

/* The members of a method's record come into view, then its template's parameters again. */
static void enter_owner(HlCParser *p, const char *owner)
{
    HlNameScope *record = hl_scope_record(p->tree, owner);
    if (!record)
        return;
    p->scope = hl_scope_new(p->tree, p->scope);
    p->scope->base = record;
    p->self = hl_intern(owner);
}

static void define_function(HlCParser *p, const HlCDeclarator *declarator, uint32_t body)
{
    HlNameScope *scope = p->scope;
    const char *self = p->self;
    enter_owner(p, declarator->owner);
    p->at = body;
    hl_c_function_body(p, declarator->parameters, declarator->type);
    p->scope = scope;
    p->self = self;
}

static HlType deduced(HlType written, HlType value)
{
    if (written.rank && !value.rank)
        return written;
    value.is_reference = false;
    if (!written.is_reference) {
        value = hl_c_decayed(value);
        value.is_volatile &= value.rank > 0;
        value.is_atomic &= value.rank > 0;
    }
    value.is_reference = written.is_reference;
    value.is_restrict = written.is_restrict;
    return value;
}

static const HlNode *initializer(HlCParser *p, const HlCSpecifiers *specifiers, HlType type)
{
    if (hl_c_accept(p, "=") && !hl_c_is(p, p->at, "{"))
        return hl_c_assignment(p);
    if (!hl_c_among(p, p->at, " ( { "))
        return NULL;
    if (p->regions && type.rank) { /* a table, which may be long */
        p->at = hl_c_after(p, p->at);
        return NULL;
    }
    return hl_c_construct(p, p->at, type, specifiers->name);
}

static void note_constant(HlDeclared *symbol, const HlDeclared *earlier)
{
    HlVariable *variable = &symbol->variable;
    const HlNode *value = variable->initializer;
    if (!value || variable->type.rank || variable->type.is_volatile)
        return;
    bool is_known = hl_build_fold(value, &symbol->value);
    if (is_known || value->kind == HL_NODE_NUMBER)
        variable->storage = HL_STORAGE_CONSTANT;
    /* Branches of an #if may each give it a value. */
    symbol->has_value = is_known && variable->type.base == HL_BASE_INTEGER &&
                        (!earlier || !earlier->variable.initializer ||
                         (earlier->has_value && earlier->value == symbol->value));
}

static const HlNode *variable(HlCParser *p, const HlCSpecifiers *specifiers,
                              const HlCDeclarator *declarator, const char *spelled,
                              const HlNode *range)
{
    uint32_t name = declarator->name;
    const HlDeclared *earlier = hl_scope_member(p->scope, hl_c_token(p, name)->text);
    HlDeclared *symbol = hl_c_declare(p, name, HL_DECLARED_VARIABLE, declarator->type);
    if (p->storage == HL_STORAGE_MEMBER && hl_c_accept(p, ":"))
        hl_c_assignment(p); /* the width of a bit-field */
    const bool is_lambda =
        hl_c_is(p, p->at, "=") && hl_c_is(p, p->at + 1, "[") && specifiers->is_auto;
    const HlNode *value = initializer(p, specifiers, declarator->type);
    if (is_lambda && value && value->kind == HL_NODE_UNKNOWN && hl_c_is(p, p->at - 1, "}") &&
        p->lambda)
        symbol->definition = p->lambda;
    if (value && p->storage == HL_STORAGE_LOCAL)
        hl_build_mark_implied(hl_source_syntax(p->source)->tokens, value);
    HlVariable *own = &symbol->variable;
    own->type_name = spelled;
    own->is_constant_array = specifiers->is_const && own->type.rank && !own->type.is_pointer &&
                             !own->type.is_container && !own->type.is_reference &&
                             !specifiers->is_auto && !specifiers->type.rank &&
                             !hl_c_is(p, name - 1, "*");
    if (specifiers->is_auto && (value || range))
        own->type = deduced(own->type, value ? value->type : hl_type_element(range->type));
    if (!specifiers->is_const || p->storage != HL_STORAGE_GLOBAL)
        refine(p, symbol);
    if (!specifiers->is_static && hl_c_substitute(p, symbol, value))
        return NULL;
    if (specifiers->is_static)
        own->storage = HL_STORAGE_GLOBAL;
    /* A constructor may give a member another value. */
    own->initializer = own->storage == HL_STORAGE_MEMBER ? NULL : value;
    HlTokenRange word = origin_of(p, name);
    const HlNode *target = hl_build_name(p->tree, symbol, word);
    if (specifiers->is_const)
        note_constant(symbol, earlier);
    if (range)
        return target;
    if (!value || specifiers->is_static || own->storage == HL_STORAGE_CONSTANT)
        return NULL;
    return HL_C_NODE(p, ASSIGN, "=", name, target, value);
}

static const HlDeclared *next_field(const HlDeclared *symbol)
{
    while (symbol &&
           (symbol->kind != HL_DECLARED_VARIABLE || symbol->variable.storage == HL_STORAGE_GLOBAL ||
            symbol->variable.storage == HL_STORAGE_CONSTANT))
        symbol = symbol->next;
    return symbol;
}

/* `auto [a, b]`: each name is given a member of the value. */
static const HlNode *bindings(HlCParser *p, const HlNode *range)
{
    uint32_t begin = p->at;
    bool is_reference = !hl_c_is(p, begin - 1, "auto") && !hl_c_is(p, begin - 1, "const");
    HlTokenRange names = {begin + 1, hl_c_after(p, begin)};
    p->at = names.end;
    const HlNode *value = initializer(p, &(HlCSpecifiers){0}, (HlType){0});
    HlType whole = value ? value->type : range ? hl_type_element(range->type) : (HlType){0};
    const HlNameScope *record = whole.rank ? NULL : hl_scope_record(p->tree, whole.record);
    const HlDeclared *field = next_field(record ? record->first : NULL);
    g_autoptr(GPtrArray) parts = g_ptr_array_new();
    for (uint32_t at = names.begin; at < names.end && hl_c_is_word(p, at); at += 2) {
        HlType type = field ? field->variable.type : hl_type_element(whole);
        type.is_reference = is_reference;
        HlDeclared *symbol = hl_c_declare(p, at, HL_DECLARED_VARIABLE, type);
        HlNode *part = hl_build_name(p->tree, symbol, hl_c_span(p, begin));
        if (value) {
            HlNode *member = HL_C_NODE(p, MEMBER, (field ?: symbol)->variable.name, begin, value);
            member->type = type;
            symbol->variable.initializer = member;
            part = HL_C_NODE(p, ASSIGN, "=", begin, part, member);
        }
        g_ptr_array_add(parts, part);
        field = next_field(field ? field->next : NULL);
    }
    if (range && parts->len)
        return parts->pdata[0];
    return hl_build_node(p->tree, HL_NODE_BLOCK, NULL, hl_c_span(p, begin), HL_CHILDREN_IN(parts));
}

static bool is_outside_functions(const HlCParser *p)
{
    return p->storage == HL_STORAGE_GLOBAL || p->storage == HL_STORAGE_MEMBER;
}

/* "operator[]" and the like for an operator. */
static const char *function_name(const HlCParser *p, const HlCDeclarator *declarator)
{
    g_autoptr(GString) name = g_string_new(hl_c_token(p, declarator->name)->text);
    for (uint32_t at = declarator->name + 1;
         hl_c_is(p, declarator->name, "operator") && at < declarator->parameters; at++)
        g_string_append(name, hl_c_token(p, at)->text);
    return hl_intern(name->str);
}

static bool stays_call(const HlCParser *p, uint32_t begin, uint32_t parameters, uint32_t body)
{
    const uint32_t end = body == HL_C_NONE
                             ? hl_token_find(p->tokens, (HlTokenRange){parameters, p->end}, ";")
                             : body;
    for (uint32_t at = begin; at < end; at = at == parameters ? hl_c_after(p, at) : at + 1)
        if (hl_c_among(p, at,
                       " virtual override noinline __noinline__ noipa __noipa__ weak optnone "))
            return true;
    return false;
}

static void declare_function(HlCParser *p, const HlCDeclarator *declarator, uint32_t begin,
                             uint32_t body)
{
    const char *name = function_name(p, declarator);
    HlNameScope *scope = p->scope, *record = hl_scope_record(p->tree, declarator->owner);
    const HlDeclared *other =
        record ? hl_scope_member(record, name) : hl_scope_find(p->scope, name);
    /* Only the index may add to what all the file's loops share. */
    if ((other && other->kind == HL_DECLARED_TYPE) || (declarator->owner && !p->regions))
        return;
    HlType type = declarator->type;
    if (other && other->kind == HL_DECLARED_FUNCTION && other->variable.type.base != type.base)
        type = (HlType){0}; /* overloaded */
    const char *self = p->self;
    enter_owner(p, declarator->owner);
    HlCDefinition *definition = new_definition(p, declarator->parameters, body);
    definition->specifiers = begin;
    definition->result = declarator->type;
    definition->stays_call = stays_call(p, begin, declarator->parameters, body);
    const HlDeclared *inherited = p->storage == HL_STORAGE_MEMBER ? other : NULL;
    definition->stays_call |= inherited && inherited->definition &&
                              inherited->definition->stays_call &&
                              inherited->variable.storage == HL_STORAGE_MEMBER;
    p->scope = record ?: scope;
    HlDeclared *symbol = declare_as(p, declarator->name, name, HL_DECLARED_FUNCTION, type);
    symbol->definition = definition;
    symbol->variable.storage = record ? HL_STORAGE_MEMBER : p->storage;
    p->scope = scope;
    p->self = self;
}

/* Returns whether it has a body. `begin` is where its specifiers do. */
static bool function(HlCParser *p, const HlCDeclarator *declarator, uint32_t begin)
{
    const uint32_t body = find_body(p, declarator->parameters);
    if (declarator->name != HL_C_NONE)
        declare_function(p, declarator, begin, body);
    else if (p->storage == HL_STORAGE_MEMBER)
        declare_as(p, begin, HL_C_CONSTRUCTOR, HL_DECLARED_FUNCTION, (HlType){0})->definition =
            new_definition(p, declarator->parameters, body);
    if (body == HL_C_NONE)
        p->at = hl_c_after(p, declarator->parameters);
    else
        define_function(p, declarator, body);
    return body != HL_C_NONE;
}

/* Outside functions, `vector<int> v(100)` is told from a function by its first argument. */
static bool has_arguments(const HlCParser *p, uint32_t open)
{
    const HlToken *first = hl_c_token(p, open + 1);
    const HlDeclared *symbol = hl_scope_find(p->scope, first->text);
    return first->kind == HL_TOKEN_NUMBER || first->kind == HL_TOKEN_STRING ||
           (symbol && symbol->kind == HL_DECLARED_VARIABLE &&
            hl_c_among(p, hl_c_after(p, open), " ; , "));
}

const HlNode *hl_c_declaration(HlCParser *p, const HlNode *range)
{
    uint32_t begin = p->at;
    if (hl_c_among(p, begin, " using static_assert _Static_assert namespace ")) {
        p->at++;
        alias(p);
        return NULL;
    }
    HlCSpecifiers specifiers = hl_c_specifiers(p);
    const HlTokenRange specified = {begin, p->at};
    uint32_t bracket = p->at + hl_c_among(p, p->at, " & && ");
    if (specifiers.is_auto && hl_c_is(p, bracket, "[")) {
        p->at = bracket;
        return bindings(p, range);
    }
    g_autoptr(GPtrArray) parts = g_ptr_array_new();
    do {
        const uint32_t first = p->at;
        HlCDeclarator declarator = hl_c_declarator(p, specifiers.type);
        /* The class of a constructor or destructor was read as a type. */
        if (declarator.name == HL_C_NONE || (hl_c_is(p, first, "::") && hl_c_is(p, first + 1, "~")))
            declarator.owner = specifiers.name;
        const HlNode *part = NULL;
        if (specifiers.is_typedef && declarator.name != HL_C_NONE) {
            refine(p, hl_c_declare(p, declarator.name, HL_DECLARED_TYPE, declarator.type));
            p->at = declarator.parameters == HL_C_NONE ? p->at : hl_c_after(p, p->at);
        } else if (declarator.parameters != HL_C_NONE && is_outside_functions(p) &&
                   !has_arguments(p, declarator.parameters)) {
            if (function(p, &declarator, begin))
                return NULL;
        } else if (declarator.name != HL_C_NONE) {
            part = variable(p, &specifiers, &declarator,
                            type_name(p, specified, first, declarator.name), range);
        }
        if (part)
            g_ptr_array_add(parts, (HlNode *)part);
    } while (hl_c_accept(p, ","));
    if (parts->len < 2)
        return parts->len ? parts->pdata[0] : NULL;
    return hl_build_node(p->tree, HL_NODE_BLOCK, NULL, hl_c_span(p, begin), HL_CHILDREN_IN(parts));
}

/* Reads what only groups or labels declarations. */
static bool grouping(HlCParser *p)
{
    uint32_t at = p->at + hl_c_is(p, p->at, "inline");
    if (hl_c_is(p, at, "namespace")) {
        for (p->at = at; p->at < p->end && !hl_c_among(p, p->at, " { ; ");)
            p->at = hl_c_after(p, p->at);
    } else if ((hl_c_is(p, at, "extern") && hl_c_token(p, at + 1)->kind == HL_TOKEN_STRING) ||
               (hl_c_is_word(p, at) && hl_c_is(p, at + 1, ":"))) {
        p->at = at + 2;
    } else if (hl_c_is(p, at, "{")) {
        outer_declarations(p);
    } else {
        return hl_c_accept(p, ";");
    }
    return true;
}

/* Skips macros from other files that stand before a keyword which begins a declaration. */
static void skip_leading_macros(HlCParser *p)
{
    uint32_t at = p->at;
    for (int count = 0; count < 8 && hl_c_is_capitals(hl_c_token(p, at)); count++)
        at = hl_c_is(p, at + 1, "(") ? hl_c_after(p, at + 1) : at + 1;
    if (hl_c_among(p, at, " template namespace using public private protected extern "))
        p->at = at;
}

void hl_c_outer_declaration(HlCParser *p)
{
    skip_leading_macros(p);
    if (grouping(p))
        return;
    HlRegion region = {{p->at, 0}, p->scope, p->self, NULL};
    guint regions = p->regions ? p->regions->len : 0;
    for (int count = 0; count < 8 && hl_c_accept(p, "template"); count++)
        template_parameters(p);
    hl_c_declaration(p, NULL);
    bool ended = p->at > region.tokens.begin && hl_c_is(p, p->at - 1, "}");
    for (; !ended && p->at < p->end; p->at = hl_c_after(p, p->at)) {
        /* After something not understood, the last parentheses most likely hold parameters. */
        uint32_t body = hl_c_is(p, p->at, "(") ? hl_c_after(p, p->at) : HL_C_NONE;
        body += hl_c_is(p, body, "const");
        if (hl_c_is(p, body, "{")) {
            define_function(p, &(HlCDeclarator){.parameters = p->at}, body);
            break;
        }
        ended = hl_c_among(p, p->at, " ; { ");
    }
    p->scope = region.scope;
    region.tokens.end = p->at;
    if (p->regions && p->regions->len == regions) {
        g_array_append_val(p->regions, region);
    }
}

void hl_c_index(HlSource *source, HlDeclarations *declarations)
{
    hl_c_expand(hl_source_syntax(source), declarations);
    HlCParser p = {.source = source,
                   .declarations = declarations,
                   .tokens = declarations->tokens,
                   .end = declarations->tokens->len,
                   .tree = declarations->tree,
                   .scope = declarations->file,
                   .storage = HL_STORAGE_GLOBAL,
                   .regions = declarations->regions,
                   .undeclared = hl_scope_new(declarations->tree, NULL),
                   .target_at = HL_C_NONE};
    while (p.at < p.end)
        hl_c_outer_declaration(&p);
}
