/* Reads the expressions of C and C++. */
#include "correlate/source/parse/c.h"
#include "correlate/source/scan/c_expander.h"

#define MAX_SPAN_SEARCH 256
#define CAST_WORDS " static_cast reinterpret_cast const_cast dynamic_cast "

static const HlNode *unary(HlCParser *p);

HlTokenRange hl_c_span(const HlCParser *p, uint32_t begin)
{
    const GArray *origins = p->declarations->origins;
    if (p->call)
        return p->call->tokens;
    if (!origins->len)
        return (HlTokenRange){0};
    HlTokenRange span = g_array_index(origins, HlTokenRange, MIN(begin, origins->len - 1));
    uint32_t end = MIN(p->at, origins->len);
    for (uint32_t at = end - begin > MAX_SPAN_SEARCH ? end - 1 : begin; at < end; at++) {
        HlTokenRange origin = g_array_index(origins, HlTokenRange, at);
        span = (HlTokenRange){MIN(span.begin, origin.begin), MAX(span.end, origin.end)};
    }
    return span;
}

static HlNode *leaf(HlCParser *p, HlNodeKind kind, const char *text, uint32_t begin)
{
    return hl_build_node(p->tree, kind, text, hl_c_span(p, begin), NULL, 0);
}

HlNode *hl_c_unknown(HlCParser *p, uint32_t begin)
{
    return leaf(p, HL_NODE_UNKNOWN, NULL, begin);
}

static const HlNode *cast(HlCParser *p, uint32_t begin, HlType type, const HlNode *operand)
{
    HlNode *node = HL_C_NODE(p, CAST, NULL, begin, operand);
    node->type = type;
    return node;
}

static const HlNode *bracketed(HlCParser *p)
{
    uint32_t begin = p->at;
    HlCGroup group = hl_c_enter(p);
    const HlNode *node = hl_c_is(p, p->at, "{") && hl_c_is(p, begin, "(") && !p->regions
                             ? hl_c_statement(p)
                             : hl_c_expression(p);
    return hl_c_leave(p, group) ? node : hl_c_unknown(p, begin);
}

static void arguments(HlCParser *p, GPtrArray *list)
{
    uint32_t begin = p->at;
    HlCGroup group = hl_c_enter(p);
    while (p->at < p->end) {
        if (hl_c_is(p, p->at, ".") && hl_c_is(p, p->at + 2, "="))
            p->at += 3; /* a designator */
        HlType type;
        uint32_t argument = p->at;
        if (hl_c_is_specifier(p, argument) && hl_c_type_name(p, &type))
            g_ptr_array_add(list, leaf(p, HL_NODE_EMPTY, NULL, argument)); /* as in va_arg */
        else
            g_ptr_array_add(list, (HlNode *)hl_c_assignment(p));
        hl_c_accept(p, "...");
        if (!hl_c_accept(p, ","))
            break;
    }
    if (!hl_c_leave(p, group))
        g_ptr_array_add(list, hl_c_unknown(p, begin));
}

static HlNode *call(HlCParser *p, uint32_t begin, const HlNode *object, const char *name)
{
    g_autoptr(GPtrArray) children = g_ptr_array_new();
    g_ptr_array_add(children, (HlNode *)object);
    arguments(p, children);
    return hl_build_node(p->tree, HL_NODE_CALL, name, hl_c_span(p, begin),
                         HL_CHILDREN_IN(children));
}

const HlNode *hl_c_construct(HlCParser *p, uint32_t begin, HlType type, const char *name)
{
    bool is_list = hl_c_is(p, p->at, "{"), is_whole = begin == p->at;
    HlNode *made = call(p, begin, NULL, name ?: "{}");
    made->type = type;
    made->value = 1; /* for hl_c_is_construction */
    bool is_class =
        type.is_container || type.is_linked || (type.base == HL_BASE_RECORD && !type.rank);
    if (made->kind != HL_NODE_CALL || (!is_list && (is_class || (!type.base && made->count > 2))))
        return made;
    const HlNode *value =
        made->count > 1 ? made->children[1] : hl_build_integer(p->tree, "0", made->tokens, 0);
    for (uint32_t i = 2; i < made->count; i++)
        value = HL_C_NODE(p, BINARY, ",", begin, value, made->children[i]);
    bool is_plain = is_whole && made->count <= 2 && !is_class && (!type.rank || type.is_pointer);
    return is_plain ? value : cast(p, begin, type, value);
}

static const HlNode *literal_number(HlCParser *p, uint32_t begin, const char *text)
{
    g_auto(GStrv) groups = g_strsplit(text, "'", -1);
    g_autofree char *digits = g_strjoinv("", groups);
    int radix = *digits == '0' ? g_ascii_tolower(digits[1]) : 0;
    if (strpbrk(digits, radix == 'x' ? ".pP" : ".eE")) {
        HlNode *node = leaf(p, HL_NODE_NUMBER, text, begin);
        char last = g_ascii_tolower(text[strlen(text) - 1]);
        node->type = HL_SCALAR(FLOAT, last == 'f' ? 4 : last == 'l' ? 16 : 8);
        return node;
    }
    char *suffix;
    uint64_t value =
        g_ascii_strtoull(digits + (radix == 'b' ? 2 : 0), &suffix, radix == 'b' ? 2 : 0);
    HlNode *node = hl_build_integer(p->tree, text, hl_c_span(p, begin), (int64_t)value);
    bool is_long = strpbrk(suffix, "lLzZ") || value > UINT32_MAX;
    node->type.is_unsigned = strpbrk(suffix, "uU") || (radix && !is_long && value > INT32_MAX);
    node->type.size = is_long ? 8 : node->type.is_unsigned ? 4 : node->type.size;
    return node;
}

static const HlNode *literal(HlCParser *p, uint32_t begin)
{
    const char *text = hl_c_token(p, p->at++)->text;
    if (*text == '\'') {
        g_autofree char *plain = text[1] == '\\' && text[2] ? g_strcompress(text + 1) : NULL;
        int64_t value = text[1] == '\\' && text[2] == 'x' ? g_ascii_strtoll(text + 3, NULL, 16)
                                                          : (unsigned char)*(plain ?: text + 1);
        return hl_build_integer(p->tree, text, hl_c_span(p, begin), value);
    }
    while (hl_c_token(p, p->at)->kind == HL_TOKEN_STRING ||
           hl_c_is_capitals(hl_c_token(p, p->at)) ||
           g_str_has_prefix(hl_c_token(p, p->at)->text, "PRI"))
        p->at++;
    HlNode *node = leaf(p, HL_NODE_STRING, text, begin);
    node->type = hl_type_wrap(HL_SCALAR(INTEGER, 1), HL_LEVEL_POINTER);
    return node;
}

const HlDeclared *hl_c_undeclared(HlCParser *p, const char *name, HlStorage storage, HlType type)
{
    HlDeclared *own = hl_scope_member(p->undeclared, name);
    const HlDeclared *shared = own ? NULL : hl_scope_member(p->undeclared->parent, name);
    if (shared && (!storage || (shared->variable.storage == storage &&
                                shared->variable.type.record == type.record)))
        return shared;
    own = own ?: hl_scope_add(p->tree, p->undeclared, name);
    if (storage) {
        own->variable.storage = storage;
        own->variable.type = type;
    }
    return own;
}

/* A constant whose value is not known, named as it is written. */
static const HlNode *constant(HlCParser *p, uint32_t begin, HlType type)
{
    g_autofree char *text =
        hl_token_spell(p->tokens, (HlTokenRange){begin, MIN(p->at, begin + 32)});
    const HlDeclared *symbol = hl_c_undeclared(p, text, HL_STORAGE_CONSTANT, type);
    return hl_build_name(p->tree, symbol, hl_c_span(p, begin));
}

static const HlNode *size_of(HlCParser *p)
{
    uint32_t begin = p->at++;
    HlType type = {0}, size = {.base = HL_BASE_INTEGER, .size = 8, .is_unsigned = true};
    hl_c_accept(p, "...");
    if (hl_c_is(p, p->at, "(")) {
        HlCGroup group = hl_c_enter(p);
        if (!hl_c_type_name(p, &type) && hl_c_is(p, p->at, "*"))
            type = hl_c_expression(p)->type;
        hl_c_leave(p, group);
    } else {
        unary(p);
    }
    if (type.rank || !type.size || !hl_c_is(p, begin, "sizeof"))
        return constant(p, begin, size);
    HlNode *node = hl_build_integer(p->tree, "sizeof", hl_c_span(p, begin), type.size);
    node->type = size;
    return node;
}

/* The parser is at its body. NULL where it has a state of its own. */
static const HlCDefinition *define_lambda(const HlCParser *p, uint32_t captures,
                                          uint32_t parameters)
{
    if (parameters == HL_C_NONE || p->call)
        return NULL;
    HlCDefinition own = {.parameters = parameters,
                         .body = p->at,
                         .scope = hl_scope_new(p->tree, p->scope),
                         .self = p->self};
    own.is_lambda = true;
    own.scope->horizon = p->tree->blocks->len;
    for (uint32_t at = captures + 1; at + 1 < hl_c_after(p, captures); at++) {
        const bool is_first = hl_c_among(p, at - 1, " [ , ");
        if (hl_c_among(p, at, " = ( { * ") && !(is_first && hl_c_is(p, at, "=")))
            return NULL;
        own.copies |= is_first && !hl_c_among(p, at, " & this ");
    }
    HlCParser result = *p;
    for (result.at = hl_c_after(p, parameters); result.at < p->at && !hl_c_accept(&result, "->");
         result.at++)
        if (hl_c_is(p, result.at, "mutable"))
            return NULL;
    if (result.at < p->at)
        own.result = hl_c_declarator(&result, hl_c_specifiers(&result).type).type;
    return memcpy(hl_build_alloc(p->tree, sizeof own), &own, sizeof own);
}

/* Its body is read here only for a loop that may be in it. */
static const HlNode *lambda(HlCParser *p)
{
    uint32_t begin = p->at;
    p->at = hl_c_skip_angles(p, hl_c_after(p, begin));
    uint32_t parameters = hl_c_is(p, p->at, "(") ? p->at : HL_C_NONE;
    while (p->at < p->end && !hl_c_among(p, p->at, " { ; "))
        p->at = hl_c_after(p, p->at);
    const HlCDefinition *definition =
        hl_c_is(p, p->at, "{") ? define_lambda(p, begin, parameters) : NULL;
    if (hl_c_is(p, p->at, "{"))
        hl_c_function_body(p, parameters, (HlType){0});
    p->lambda = definition;
    return hl_c_unknown(p, begin);
}

/* Skips template arguments, where what follows shows that they are no comparison. */
static void skip_template_arguments(HlCParser *p)
{
    uint32_t after = hl_c_skip_angles(p, p->at);
    for (uint32_t at = p->at; at < after; at = hl_c_after(p, at))
        if (hl_c_among(p, at, " && || ? ") && !hl_c_among(p, at + 1, " > , ") &&
            !hl_c_is(p, after, "::"))
            return;
    if (after == p->end || hl_c_among(p, after, " ( { :: ; , "))
        p->at = after;
}

/* Reads a name into `spelled`, without template arguments, and returns what it is declared as. */
static const HlDeclared *qualified_name(HlCParser *p, GString *spelled)
{
    const HlDeclared *symbol = NULL;
    const HlNameScope *scope = hl_c_accept(p, "::") ? p->declarations->file : p->scope;
    HlType outer = {0};
    for (bool first = true; hl_c_is_word(p, p->at); first = false) {
        const char *word = hl_c_token(p, p->at++)->text;
        g_string_append(spelled, word);
        if (symbol && symbol->kind == HL_DECLARED_TYPE && outer.base != HL_BASE_INTEGER)
            symbol = hl_scope_member(hl_scope_record(p->tree, outer.record), word);
        else
            symbol = hl_scope_find(first ? scope : p->declarations->file, word);
        if (g_str_has_prefix(spelled->str, "std::"))
            symbol = NULL;
        const uint32_t after = hl_c_skip_angles(p, p->at);
        outer = symbol ? symbol->variable.type : (HlType){0};
        if (symbol && symbol->kind == HL_DECLARED_TYPE && symbol->definition && after > p->at &&
            hl_c_is(p, after, "::"))
            outer = hl_c_instantiate(p, symbol, after);
        if (!symbol || symbol->kind != HL_DECLARED_VARIABLE)
            skip_template_arguments(p);
        if (!hl_c_is(p, p->at, "::") || !hl_c_is_word(p, p->at + 1))
            break;
        p->at += 1 + hl_c_is(p, p->at + 1, "template");
        g_string_append(spelled, "::");
    }
    return symbol;
}

static const HlDeclared *find_member(const HlCParser *p, HlType whole, const char *name)
{
    const HlNameScope *record = whole.rank ? NULL : hl_scope_record(p->tree, whole.record);
    return hl_scope_member(record, name) ?: hl_scope_member(record ? record->generic : NULL, name);
}

static const HlNode *field(HlCParser *p, uint32_t begin, const HlNode *object, const char *name,
                           const HlDeclared *symbol)
{
    const HlNode *given = p->call ? hl_c_constructed_member(p, object, symbol) : NULL;
    if (given) {
        hl_c_mark_parts(hl_source_syntax(p->source)->tokens, given, object->tokens);
        return given;
    }
    HlNode *node = HL_C_NODE(p, MEMBER, name, begin, object);
    node->type = symbol ? symbol->variable.type : (HlType){0};
    node->field = symbol ? &symbol->variable : NULL;
    node->type.is_volatile |= object->type.is_volatile && !node->type.is_pointer;
    return node;
}

/* In an inlined body, a name may stand for an argument or for a member of the call's object. */
static const HlNode *variable(HlCParser *p, uint32_t begin, const HlDeclared *symbol)
{
    const HlNode *object = p->call ? p->call->object : NULL;
    const char *name = symbol->variable.name;
    if (symbol->replacement)
        return symbol->replacement;
    if (!object || symbol->variable.storage != HL_STORAGE_MEMBER)
        return hl_build_name(p->tree, symbol, hl_c_span(p, begin));
    return field(p, begin, object, name, find_member(p, object->type, name) ?: symbol);
}

static const HlNode *undeclared_variable(HlCParser *p, uint32_t begin, const char *name)
{
    const char *last = strrchr(name, ':');
    const HlDeclared *member =
        p->call && p->call->object ? find_member(p, p->call->object->type, name) : NULL;
    if (member)
        return variable(p, begin, member);
    HlType type = {0};
    const bool is_global =
        !hl_scope_find(p->undeclared, name) &&
        hl_debug_type(p->tree, p->source,
                      (HlDebugName){.kind = HL_DEBUG_GLOBAL, .name = last ? last + 1 : name},
                      &type);
    return hl_build_name(
        p->tree, hl_c_undeclared(p, name, is_global ? HL_STORAGE_GLOBAL : HL_STORAGE_UNKNOWN, type),
        hl_c_span(p, begin));
}

/* The parser is after the name of a member of std::numeric_limits<T>. */
static const HlNode *numeric_limit(HlCParser *p, uint32_t begin)
{
    HlCParser argument = *p;
    argument.at = hl_token_find(p->tokens, (HlTokenRange){begin, p->at}, "<") + 1;
    p->at = hl_c_after(p, p->at);
    return constant(p, begin, hl_c_specifiers(&argument).type);
}

static const HlNode *name(HlCParser *p)
{
    uint32_t begin = p->at;
    g_autoptr(GString) spelled = g_string_new(NULL);
    const HlDeclared *symbol = qualified_name(p, spelled);
    if (symbol && symbol->kind == HL_DECLARED_VARIABLE && symbol->definition &&
        hl_c_is(p, p->at, "("))
        return hl_c_inline(
            p, call(p, begin, hl_build_name(p->tree, symbol, hl_c_span(p, begin)), spelled->str),
            (HlCCallee){.symbol = symbol});
    if (symbol && symbol->kind == HL_DECLARED_VARIABLE)
        return variable(p, begin, symbol);
    if (!hl_c_among(p, p->at, " ( { "))
        return undeclared_variable(p, begin, spelled->str);
    if (strstr(spelled->str, "numeric_limits::"))
        return numeric_limit(p, begin);
    uint32_t open = p->at, end = p->end;
    HlCSpecifiers specifiers = {0};
    p->at = begin;
    p->end = open;
    bool is_type = hl_c_named_type(p, &specifiers);
    p->at = open;
    p->end = end;
    if (is_type || hl_c_is(p, open, "{"))
        return hl_c_construct(p, begin, specifiers.type, spelled->str);
    HlNode *node = call(p, begin, NULL, spelled->str);
    node->type = symbol ? symbol->variable.type : hl_c_function_type(specifiers.name ?: "", node);
    const bool is_method = symbol && symbol->variable.storage == HL_STORAGE_MEMBER;
    uint32_t arguments = hl_c_among(p, open - 1, " > >> ") ? begin : 0;
    while (arguments && arguments < open &&
           !(hl_c_is(p, arguments, "<") && hl_c_skip_angles(p, arguments) == open))
        arguments++;
    return hl_c_inline(
        p, node,
        (HlCCallee){is_method && p->call ? p->call->object : NULL, symbol, NULL, arguments});
}

static const HlNode *self(HlCParser *p)
{
    uint32_t begin = p->at++;
    bool is_field = hl_c_is(p, p->at, "->") && hl_c_is_word(p, p->at + 1) &&
                    !hl_c_among(p, p->at + 1, " template operator ") && !hl_c_is(p, p->at + 2, "(");
    const char *word = hl_c_token(p, is_field ? p->at + 1 : begin)->text;
    const HlDeclared *symbol = hl_scope_member(hl_scope_record(p->tree, p->self), word);
    p->at += is_field ? 2 : 0;
    const HlNode *object = p->call ? p->call->object : NULL;
    if (object)
        return is_field
                   ? field(p, begin, object, word, find_member(p, object->type, word) ?: symbol)
                   : HL_C_NODE(p, ADDRESS, "&", begin, object);
    const HlType self = {.base = HL_BASE_RECORD, .record = p->self};
    if (!symbol)
        symbol = is_field ? hl_c_undeclared(p, word, HL_STORAGE_MEMBER, (HlType){0})
                          : hl_c_undeclared(p, word, HL_STORAGE_PARAMETER,
                                            hl_type_wrap(self, HL_LEVEL_POINTER));
    return hl_build_name(p->tree, symbol, hl_c_span(p, begin));
}

static const HlNode *named_cast(HlCParser *p)
{
    uint32_t begin = p->at++, after = hl_c_skip_angles(p, p->at), end = p->end;
    if (after == p->at || !hl_c_is(p, after, "("))
        return hl_c_unknown(p, begin);
    p->at++;
    p->end = after;
    HlType type = hl_c_declarator(p, hl_c_specifiers(p).type).type;
    p->at = after;
    p->end = end;
    const HlNode *operand = bracketed(p);
    return cast(p, begin, type, operand);
}

static const HlNode *word(HlCParser *p)
{
    uint32_t begin = p->at;
    const char *text = hl_c_token(p, begin)->text;
    if (hl_c_token(p, begin + 1)->kind == HL_TOKEN_STRING) {
        p->at++;
        return literal(p, begin);
    }
    if (hl_c_among(p, begin, " true false NULL nullptr ")) {
        p->at++;
        return hl_build_integer(p->tree, text, hl_c_span(p, begin), *text == 't');
    }
    const HlMacro *macro = hl_c_token(p, begin)->macro;
    if (macro && hl_macro_number(macro)) { /* the command may have given it another value */
        p->at++;
        return constant(p, begin, literal_number(p, begin, hl_macro_number(macro)->text)->type);
    }
    if (hl_c_is(p, begin, "this"))
        return self(p);
    if (hl_c_among(p, begin, CAST_WORDS))
        return named_cast(p);
    if (!hl_c_is_specifier(p, begin))
        return name(p);
    HlCSpecifiers specifiers = hl_c_specifiers(p);
    return hl_c_among(p, p->at, " ( { ")
               ? hl_c_construct(p, begin, specifiers.type, specifiers.name)
               : hl_c_unknown(p, begin);
}

static const HlNode *primary(HlCParser *p)
{
    const HlToken *token = hl_c_token(p, p->at);
    if (token->kind == HL_TOKEN_NUMBER)
        return literal_number(p, p->at++, token->text);
    if (token->kind == HL_TOKEN_STRING)
        return literal(p, p->at);
    if (token->kind == HL_TOKEN_WORD || (hl_c_is(p, p->at, "::") && hl_c_is_word(p, p->at + 1)))
        return word(p);
    if (token->kind != HL_TOKEN_OPEN)
        return hl_c_unknown(p, p->at);
    if (*token->text == '{')
        return hl_c_construct(p, p->at, (HlType){0}, NULL);
    return *token->text == '(' ? bracketed(p) : lambda(p);
}

/* v.front() is v[0], and v.back() is v[v.size() - 1]. */
static const HlNode *end_element(HlCParser *p, const HlNode *call)
{
    const HlNode *container = hl_child(call, 0);
    const bool is_back = hl_node_says(call, "back");
    const HlNode *index = hl_build_integer(p->tree, is_back ? "1" : "0", call->tokens, is_back);
    if (is_back) {
        HlNode *size =
            hl_build_node(p->tree, HL_NODE_CALL, "size", call->tokens, HL_CHILDREN(container));
        size->type = hl_c_method_type(container->type, "size");
        index = hl_build_node(p->tree, HL_NODE_BINARY, "-", call->tokens, HL_CHILDREN(size, index));
    }
    HlNode *node =
        hl_build_node(p->tree, HL_NODE_INDEX, NULL, call->tokens, HL_CHILDREN(container, index));
    node->callee = call->text;
    return node;
}

static const HlNode *member(HlCParser *p, uint32_t begin, const HlNode *object)
{
    if (hl_c_is(p, p->at++, "->"))
        object =
            p->call && object->kind == HL_NODE_ADDRESS
                ? hl_child(object, 0)
                : hl_build_node(p->tree, HL_NODE_DEREF, NULL, object->tokens, HL_CHILDREN(object));
    hl_c_accept(p, "template");
    hl_c_accept(p, "~");
    if (!hl_c_is_word(p, p->at))
        return hl_c_unknown(p, begin);
    const char *text = hl_c_token(p, p->at++)->text;
    HlType whole = object->type;
    const HlDeclared *symbol = find_member(p, whole, text);
    if (hl_c_is(p, p->at - 1, "operator"))
        p->at = hl_c_after(p, p->at);
    else if ((!symbol || symbol->kind != HL_DECLARED_VARIABLE) &&
             hl_c_is(p, hl_c_skip_angles(p, p->at), "("))
        skip_template_arguments(p);
    if (symbol && symbol->has_value)
        return hl_build_name(p->tree, symbol, hl_c_span(p, begin));
    if (!hl_c_is(p, p->at, "(") || (symbol && symbol->kind == HL_DECLARED_VARIABLE))
        return field(p, begin, object, text, symbol);
    const bool has_arguments = hl_c_among(p, p->at - 1, " > >> ");
    HlNode *node = call(p, begin, object, text);
    node->type = symbol ? symbol->variable.type : hl_c_method_type(whole, text);
    if (whole.is_container && node->count == 1 && hl_word_among(text, " front back "))
        return end_element(p, node);
    if (whole.is_pointer && hl_node_says(node, "get")) /* of a smart pointer */
        return cast(p, begin, whole, object);
    return has_arguments ? node : hl_c_inline_method(p, node, text);
}

/* For a class of the project, its operator's body. */
static const HlNode *subscripted(HlCParser *p, uint32_t begin, const HlNode *array)
{
    const HlNode *subscript = bracketed(p);
    if (!array->type.rank && array->type.record) {
        const HlNode *written = HL_C_NODE(p, CALL, "operator[]", begin, array, subscript);
        const HlNode *body = hl_c_inline_method(p, written, "operator[]");
        if (body != written)
            return body;
    }
    return HL_C_NODE(p, INDEX, NULL, begin, array, subscript);
}

static const HlNode *postfix(HlCParser *p, uint32_t begin, const HlNode *node)
{
    for (;;) {
        const char *text = hl_c_token(p, p->at)->text;
        if (*text == '[' && node->type.is_linked) {
            node = call(p, begin, node, "operator[]");
        } else if (*text == '[') {
            node = subscripted(p, begin, node);
        } else if (*text == '(') {
            const HlNode *named = node->kind == HL_NODE_DEREF ? node->children[0] : node;
            bool has_name = named->kind == HL_NODE_NAME || named->kind == HL_NODE_MEMBER;
            node = hl_c_inline_method(
                p, call(p, begin, node, has_name ? named->text : "operator()"), "operator()");
        } else if (hl_c_among(p, p->at, " . -> ")) {
            node = member(p, begin, node);
        } else if (hl_c_among(p, p->at, " ++ -- ")) {
            p->at++;
            HlNode *step = HL_C_NODE(p, STEP, text, begin, node);
            step->value = 1;
            node = step;
        } else {
            return node;
        }
    }
}

/* Reads `(type)`. A name from another file is a type where an operand follows it at once. */
static bool cast_type(HlCParser *p, HlType *type)
{
    uint32_t begin = p->at, after = hl_c_after(p, begin);
    if (!hl_c_is(p, begin, "(") || after >= p->end)
        return false;
    HlTokenKind next = hl_c_token(p, after)->kind;
    HlCGroup group = hl_c_enter(p);
    bool is_type = hl_c_type_name(p, type);
    if (!is_type && hl_c_is_word(p, p->at) && hl_c_skip_name(p, p->at) == p->end &&
        !hl_scope_find(p->scope, hl_c_token(p, p->at)->text)) {
        *type = (HlType){0};
        is_type = next == HL_TOKEN_WORD || next == HL_TOKEN_NUMBER || next == HL_TOKEN_STRING ||
                  hl_token_among(p->tokens, after, " { ~ ! ") ||
                  (hl_token_is(p->tokens, after, "(") && p->end == p->at + 1);
    }
    hl_c_leave(p, group);
    p->at = is_type ? after : begin;
    return is_type;
}

static const HlNode *allocation(HlCParser *p)
{
    hl_c_accept(p, "::");
    uint32_t begin = p->at++;
    HlType type = {0};
    if (hl_c_is(p, begin, "new")) {
        p->at = hl_c_is(p, p->at, "(") ? hl_c_after(p, p->at) : p->at;
        type = hl_type_wrap(hl_c_specifiers(p).type, HL_LEVEL_POINTER);
        while (hl_c_among(p, p->at, " * [ ( { "))
            p->at = hl_c_after(p, p->at);
    } else {
        p->at = hl_c_is(p, p->at, "[") ? hl_c_after(p, p->at) : p->at;
        unary(p);
    }
    HlNode *node = leaf(p, HL_NODE_OPAQUE, hl_c_token(p, begin)->text, begin);
    node->type = type;
    return node;
}

static const HlNode *prefixed(HlCParser *p)
{
    static const struct {
        const char *operators;
        HlNodeKind kind;
    } prefixes[] = {{" - + ! ~ not ", HL_NODE_UNARY},
                    {" ++ -- ", HL_NODE_STEP},
                    {" * ", HL_NODE_DEREF},
                    {" & ", HL_NODE_ADDRESS}};
    hl_c_accept(p, "__extension__");
    uint32_t begin = p->at;
    for (size_t i = 0; i < G_N_ELEMENTS(prefixes); i++) {
        if (hl_c_among(p, begin, prefixes[i].operators)) {
            const char *text = hl_c_is_word(p, p->at++) ? "!" : hl_c_token(p, begin)->text;
            const HlNode *operand = unary(p);
            if (p->call && *text == '*' && operand->kind == HL_NODE_ADDRESS)
                return hl_child(operand, 0);
            return hl_build_node(p->tree, prefixes[i].kind, text, hl_c_span(p, begin),
                                 HL_CHILDREN(operand));
        }
    }
    if (hl_c_among(p, begin, " sizeof alignof _Alignof __alignof__ "))
        return size_of(p);
    if (hl_c_among(p, begin + hl_c_is(p, begin, "::"), " new delete ") &&
        hl_source_language(p->source) != HL_LANGUAGE_C)
        return allocation(p);
    HlType type;
    if (!cast_type(p, &type))
        return postfix(p, begin, primary(p));
    if (hl_c_is(p, p->at, "{"))
        return postfix(p, begin, hl_c_construct(p, begin, type, NULL));
    const HlNode *operand = unary(p);
    return cast(p, begin, type, operand);
}

/* Runs a step of the parser, unless it is already too deep. */
static const HlNode *descend(HlCParser *p, const HlNode *step(HlCParser *))
{
    const HlNode *node = ++p->depth < HL_MAX_PARSE_DEPTH ? step(p) : hl_c_unknown(p, p->at);
    p->depth--;
    return node;
}

static const HlNode *unary(HlCParser *p)
{
    return descend(p, prefixed);
}

static const HlNode *binary(HlCParser *p, size_t above)
{
    uint32_t begin = p->at;
    const HlNode *left = unary(p);
    for (size_t level; (level = hl_c_precedence(hl_c_token(p, p->at)->text)) > above;) {
        const char *text = level == 1 ? "||" : level == 2 ? "&&" : hl_c_token(p, p->at)->text;
        p->at++;
        const HlNode *right = binary(p, level);
        left = HL_C_NODE(p, BINARY, text, begin, left, right);
    }
    return left;
}

static const HlNode *assignment(HlCParser *p)
{
    uint32_t begin = p->at;
    if (hl_c_accept(p, "throw"))
        return hl_c_leave_all(p, "throw", begin,
                              hl_c_is(p, p->at, ";") ? NULL : hl_c_assignment(p));
    const HlNode *left = binary(p, 0);
    if (hl_c_accept(p, "?")) {
        const HlNode *then = hl_c_is(p, p->at, ":") ? left : hl_c_expression(p);
        if (!hl_c_accept(p, ":"))
            return hl_c_unknown(p, begin);
        const HlNode *otherwise = hl_c_assignment(p);
        return HL_C_NODE(p, CHOICE, NULL, begin, left, then, otherwise);
    }
    if (!hl_c_among(p, p->at, " = += -= *= /= %= &= |= ^= <<= >>= "))
        return left;
    const char *text = hl_c_token(p, p->at++)->text;
    const HlNode *value = hl_c_assignment(p);
    if (!left->type.rank && left->type.record && text[1]) {
        const char *name = hl_intern_printf("operator%s", text);
        const HlNode *written = HL_C_NODE(p, CALL, name, begin, left, value);
        const HlNode *body = hl_c_inline_method(p, written, name);
        if (body != written)
            return body;
    }
    return HL_C_NODE(p, ASSIGN, text, begin, left, value);
}

const HlNode *hl_c_assignment(HlCParser *p)
{
    return descend(p, assignment);
}

const HlNode *hl_c_expression(HlCParser *p)
{
    uint32_t begin = p->at;
    const HlNode *left = hl_c_assignment(p);
    while (hl_c_accept(p, ",")) {
        const HlNode *right = hl_c_assignment(p);
        left = HL_C_NODE(p, BINARY, ",", begin, left, right);
    }
    return left;
}

const HlNode *hl_c_range(HlCParser *p)
{
    const uint32_t begin = p->at;
    const HlNode *range = hl_c_expression(p);
    if (range->type.rank || !range->type.record)
        return range;
    const HlNode *start = hl_c_inline_method(p, HL_C_NODE(p, CALL, "begin", begin, range), "begin");
    return start->callee && start->type.rank && !start->type.is_linked ? start : range;
}
