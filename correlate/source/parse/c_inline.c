/* Puts the body of a small function, method or lambda in the place of its call. The body is read
 * twice: first to see what it assigns to, then with the other parameters and locals replaced by
 * their values, so that `b(k, j)` becomes b.d[k * b.n + j]. */
#include "correlate/model/callee.h"
#include "correlate/source/parse/c.h"

#define MAX_BODY_TOKENS 320
#define MAX_CALL_DEPTH 6
#define MAX_CANDIDATES 4
#define MAX_STEPS 256 /* statements, counting those after an `if` once for each way to them */
#define MAX_SCANNED_TOKENS 4000

/* The statements that are left to run, as a list of the blocks around them. */
typedef struct Rest {
    const HlNode *const *statements;
    uint32_t count;
    const struct Rest *outer;
} Rest;

typedef struct {
    HlCParser *p;
    bool is_void;
    int steps;
} Flattener;

static bool is_declaration(const HlNode *node)
{
    const HlVariable *variable = hl_child(node, 0)->variable;
    return node->kind == HL_NODE_ASSIGN && variable && variable->initializer == hl_child(node, 1);
}

static bool is_pure_call(const HlNode *node)
{
    const char *name = strrchr(node->text, ':') ? strrchr(node->text, ':') + 1 : node->text;
    return hl_child(node, 0)->type.is_container
               ? hl_word_among(name, " size data begin end at empty ")
               : hl_callee(name).is_math ||
                     hl_word_among(name, " min max abs fabs fabsf fmin fmax fminf fmaxf assert ");
}

static bool has_effects(const HlNode *node)
{
    bool found = node->kind == HL_NODE_STEP || node->kind == HL_NODE_OPAQUE ||
                 (node->kind == HL_NODE_ASSIGN && !is_declaration(node)) ||
                 (node->kind == HL_NODE_CALL && !is_pure_call(node)) ||
                 (!node->type.rank && (node->type.is_volatile || node->type.is_atomic));
    for (uint32_t i = 0; i < node->count && !found && node->kind != HL_NODE_LEAVE; i++)
        found = has_effects(node->children[i]);
    return found || (hl_node_says(node, "return") && has_effects(hl_child(node, 0)));
}

/* Whether a variable of that name, or a member of it, may be given another value. */
static bool may_change(const HlNode *node, const char *name)
{
    const bool is_call = node->kind == HL_NODE_CALL && !is_pure_call(node);
    const bool binds = is_declaration(node) && hl_child(node, 0)->type.is_reference;
    const bool writes = node->kind == HL_NODE_STEP || node->kind == HL_NODE_ADDRESS ||
                        (node->kind == HL_NODE_ASSIGN && !is_declaration(node));
    for (uint32_t i = 0; i < node->count; i++) {
        const HlNode *root = node->children[i];
        while (root->kind == HL_NODE_MEMBER ||
               (root->kind == HL_NODE_INDEX && !hl_child(root, 0)->type.is_pointer))
            root = hl_child(root, 0);
        if ((root->kind == HL_NODE_NAME && root->text == name &&
             (is_call || (i ? binds : writes))) ||
            may_change(node->children[i], name))
            return true;
    }
    return false;
}

/* Arithmetic on variables that no store through a pointer is taken to reach, and that the body
 * does not name. */
static bool is_steady(const HlNode *node, const HlCCall *call)
{
    if (node->kind == HL_NODE_NAME) {
        const HlStorage storage = node->variable->storage;
        for (uint32_t i = 1; i < call->written->count; i++)
            if (call->written->children[i]->variable == node->variable &&
                (call->changed >> MIN(i, 63u) & 1))
                return false;
        return (node->type.rank && !node->type.is_pointer && !node->type.is_container) ||
               (storage && storage != HL_STORAGE_MEMBER && storage != HL_STORAGE_GLOBAL &&
                !node->type.is_reference && !hl_node_assigns(call->draft, node->variable));
    }
    bool holds = node->kind == HL_NODE_NUMBER || node->kind == HL_NODE_BINARY ||
                 node->kind == HL_NODE_UNARY || node->kind == HL_NODE_CAST;
    for (uint32_t i = 0; i < node->count && holds; i++)
        holds = is_steady(node->children[i], call);
    return holds;
}

/* A place whose address is steady. */
static bool is_steady_place(const HlNode *node, const HlCCall *call)
{
    const HlNode *first = hl_child(node, 0);
    if (node->kind == HL_NODE_MEMBER)
        return is_steady_place(first, call);
    if (node->kind == HL_NODE_INDEX)
        return (first->type.is_pointer ? is_steady(first, call) : is_steady_place(first, call)) &&
               is_steady(hl_child(node, 1), call);
    return node->kind == HL_NODE_NAME ||
           is_steady(node->kind == HL_NODE_DEREF ? first : node, call);
}

static const HlNode *converted(HlCParser *p, const HlNode *value, HlType to)
{
    const HlType from = value->type;
    int64_t constant;
    const bool is_number =
        !to.rank && !from.rank && to.base && to.base != HL_BASE_RECORD && to.size;
    const bool is_small = to.base == HL_BASE_INTEGER && hl_build_fold(value, &constant) &&
                          constant >= 0 && constant <= INT8_MAX;
    if (!is_number || is_small || !from.base ||
        (from.base == to.base && from.size == to.size && from.is_unsigned == to.is_unsigned))
        return value;
    HlNode *cast = HL_C_NODE(p, CAST, NULL, p->at, value);
    cast->type = (HlType){.base = to.base, .size = to.size, .is_unsigned = to.is_unsigned};
    return cast;
}

bool hl_c_substitute(HlCParser *p, HlDeclared *symbol, const HlNode *value)
{
    const HlCCall *call = p->call;
    const HlType type = symbol->variable.type;
    if (!call || !call->draft || !value || has_effects(value) || type.is_volatile ||
        (type.rank && !type.is_pointer && !type.is_reference) ||
        (!type.is_reference && may_change(call->draft, symbol->variable.name)))
        return false;
    if (!call->is_pure &&
        !(type.is_reference ? is_steady_place(value, call) : is_steady(value, call)))
        return false;
    symbol->replacement = converted(p, value, type);
    return true;
}

/* A parameter of type T, T * or T & tells what the template's T is. */
static void deduce(HlCParser *p, const HlCSpecifiers *specifiers, HlType declared, HlType given)
{
    const HlDeclared *generic = specifiers->name ? hl_scope_find(p->scope, specifiers->name) : NULL;
    if (!generic || generic->kind != HL_DECLARED_TYPE ||
        generic->variable.storage != HL_STORAGE_CONSTANT || generic->variable.type.base ||
        generic->variable.type.rank)
        return;
    for (int level = 0; level < declared.rank; level++)
        given = hl_type_element(given);
    HlDeclared *own = hl_scope_add(p->tree, p->scope, specifiers->name);
    own->kind = HL_DECLARED_TYPE;
    own->variable.type = given;
    own->variable.type.is_reference = false;
}

/* Declares the parameters, and lists an assignment for each that is not replaced by its argument.
 */
static void bind_parameters(HlCParser *p, HlCCall *call, GPtrArray *list, GPtrArray *references)
{
    HlCGroup group = hl_c_enter(p);
    for (uint32_t at = 1; p->at < p->end; at++, hl_c_next_in_list(p)) {
        const HlCSpecifiers specifiers = hl_c_specifiers(p);
        const HlCDeclarator declarator = hl_c_declarator(p, specifiers.type);
        const HlNode *value = at < call->written->count ? call->written->children[at]
                              : hl_c_accept(p, "=")     ? hl_c_assignment(p)
                                                        : NULL;
        if (!value || declarator.name == HL_C_NONE) {
            if (value && has_effects(value))
                g_ptr_array_add(list, (HlNode *)value);
            g_ptr_array_add(references, NULL);
            continue;
        }
        deduce(p, &specifiers, declarator.type, value->type);
        HlDeclared *symbol =
            hl_c_declare(p, declarator.name, HL_DECLARED_VARIABLE, hl_c_decayed(declarator.type));
        HlVariable *own = &symbol->variable;
        if (!own->type.base) {
            own->type = declarator.type.is_reference ? value->type : hl_c_decayed(value->type);
            own->type.is_reference = declarator.type.is_reference;
        }
        g_ptr_array_add(references, own->type.is_reference ? (char *)own->name : NULL);
        if (hl_c_substitute(p, symbol, value))
            continue;
        own->initializer = value;
        g_ptr_array_add(list, HL_C_NODE(p, ASSIGN, "=", p->at,
                                        hl_build_name(p->tree, symbol, call->tokens), value));
    }
    hl_c_leave(p, group);
}

/* The statements from `rest` on as one node, with each `return` giving its value; NULL if that
 * cannot be done. */
static const HlNode *flatten(Flattener *f, Rest rest)
{
    HlCParser *p = f->p;
    while (!rest.count && rest.outer)
        rest = *rest.outer;
    if (!rest.count || --f->steps < 0)
        return f->is_void && f->steps >= 0
                   ? hl_build_node(p->tree, HL_NODE_BLOCK, NULL, p->call->tokens, NULL, 0)
                   : NULL;
    const HlNode *first = *rest.statements++;
    rest.count--;
    if (hl_node_says(first, "return") && first->kind == HL_NODE_LEAVE)
        return hl_child(first, 0)->kind == HL_NODE_EMPTY ? flatten(f, (Rest){0})
                                                         : hl_child(first, 0);
    if (first->kind == HL_NODE_BLOCK)
        return flatten(f, (Rest){first->children, first->count, &rest});
    if (first->kind == HL_NODE_IF && hl_node_has_kind(first, HL_NODE_LEAVE, "return")) {
        const HlNode *yes = flatten(f, (Rest){first->children + 1, 1, &rest});
        const HlNode *no = flatten(f, (Rest){first->children + 2, 1, &rest});
        return !yes || !no
                   ? NULL
                   : hl_build_node(p->tree, f->is_void ? HL_NODE_IF : HL_NODE_CHOICE, NULL,
                                   p->call->tokens, HL_CHILDREN(first->children[0], yes, no));
    }
    const HlNode *after =
        hl_node_has_kind(first, HL_NODE_LEAVE, "return") ? NULL : flatten(f, rest);
    const bool does_nothing =
        first->kind == HL_NODE_EMPTY || (first->kind == HL_NODE_CAST && !has_effects(first));
    if (!after || does_nothing)
        return after;
    return f->is_void ? HL_C_NODE(p, BLOCK, NULL, p->at, first, after)
                      : HL_C_NODE(p, BINARY, ",", p->at, first, after);
}

static bool gives_value(const HlNode *node)
{
    bool found = node->kind == HL_NODE_LEAVE && hl_node_says(node, "return") &&
                 hl_child(node, 0)->kind != HL_NODE_EMPTY;
    for (uint32_t i = 0; i < node->count && !found; i++)
        found = gives_value(node->children[i]);
    return found;
}

/* Lists the parameters' assignments, then the body. */
static void read_body(HlCParser *p, HlCCall *call, GPtrArray *list)
{
    const HlCDefinition *definition = call->definition;
    g_autoptr(GPtrArray) references = g_ptr_array_new();
    const HlCParser caller = *p;
    *p = hl_c_parser_at(&caller, definition, definition->parameters);
    if (call->arguments)
        hl_c_bind_arguments(&caller, call->arguments, definition->scope, p->scope);
    p->call = call;
    g_ptr_array_set_size(list, 0);
    bind_parameters(p, call, list, references);
    p->at = definition->body;
    const HlCBreakable outside = {0};
    p->breakable = &outside;
    const HlNode *body = hl_c_statement(p) ?: hl_c_unknown(p, p->at);
    p->breakable = NULL;
    g_ptr_array_add(list, (HlNode *)body);
    if (call->draft)
        return;
    call->draft = body;
    call->is_pure = !has_effects(body);
    HL_EACH (const char, name, references)
        if (name && may_change(body, name))
            call->changed |= UINT64_C(1) << MIN(name_at + 1, 63u);
}

static bool is_small(const HlCParser *p, const HlCDefinition *definition)
{
    if (definition->body == HL_C_NONE || definition->stays_call)
        return false;
    const uint32_t end = hl_token_skip(p->tokens, definition->body);
    if (end - definition->parameters > MAX_BODY_TOKENS)
        return false;
    for (uint32_t at = definition->parameters; at < end; at++)
        if (hl_token_among(p->tokens, at, " for while goto static switch try ... co_return ") &&
            !hl_c_never_repeats(p->tokens, at) &&
            !hl_token_among(p->tokens, at + 1, " const constexpr "))
            return false;
    /* Outside the loop, only a call without effects is of use, as the value of a variable. */
    for (uint32_t at = definition->body; !p->target && at < end; at++)
        if (hl_token_among(p->tokens, at, " ++ -- += -= *= /= |= &= ^= <<= >>= "))
            return false;
    int depth = 0;
    for (const HlCCall *call = p->call; call; call = call->outer)
        if (call->definition == definition || ++depth >= MAX_CALL_DEPTH)
            return false;
    return true;
}

/* A lambda is looked through only if what it captures keeps its value: a copy would be stale, and
 * neither an edit nor a reduction clause reaches a captured reference. */
static bool captures_hold(const HlCParser *p, const HlCDefinition *lambda, const HlNode *node)
{
    const HlVariable *variable = node->variable;
    for (uint32_t i = 0; i < node->count; i++)
        if (!captures_hold(p, lambda, node->children[i]))
            return false;
    if (!variable || variable->storage == HL_STORAGE_GLOBAL ||
        variable->storage == HL_STORAGE_MEMBER)
        return true;
    const HlDeclared *outer = hl_scope_find(lambda->scope, variable->name);
    if (!outer || &outer->variable != variable)
        return true;
    const uint32_t end = p->region_end;
    if ((lambda->copies && !variable->type.is_pointer &&
         (variable->type.rank || variable->type.base == HL_BASE_RECORD)) ||
        end - lambda->body > MAX_SCANNED_TOKENS)
        return false;
    for (uint32_t at = lambda->body; at < end; at++)
        if (hl_token_is(p->tokens, at, variable->name) &&
            (hl_token_among(p->tokens, at - 1, " ++ -- ") ||
             (hl_token_is(p->tokens, at - 1, "&") && !hl_token_is(p->tokens, at + 1, "[")) ||
             hl_token_among(p->tokens, at + 1, " ++ -- = += -= *= /= %= &= |= ^= <<= >>= ")))
            return false;
    return true;
}

/* A template's result is read again, now that its parameters are bound. */
static HlType result_of(const HlCParser *callee, const HlCDefinition *definition)
{
    if (definition->result.base || !definition->specifiers)
        return definition->result;
    HlCParser p = *callee;
    p.at = definition->specifiers;
    return hl_c_declarator(&p, hl_c_specifiers(&p).type).type;
}

static const HlNode *expand(const HlCParser *caller, HlCCall call)
{
    if (!is_small(caller, call.definition) ||
        (call.arguments && !call.definition->scope->is_template))
        return NULL;
    HlCParser p = *caller;
    g_autoptr(GPtrArray) list = g_ptr_array_new();
    caller->tree->work +=
        hl_token_skip(p.tokens, call.definition->body) - call.definition->parameters;
    read_body(&p, &call, list);
    if (hl_node_has_kind(call.draft, HL_NODE_UNKNOWN, NULL) ||
        (call.object && !call.is_pure && !is_steady_place(call.object, &call)) ||
        (call.definition->is_lambda && !captures_hold(&p, call.definition, call.draft)))
        return NULL;
    p = *caller;
    read_body(&p, &call, list);
    Flattener flattener = {&p, !gives_value(call.draft), MAX_STEPS};
    const HlNode *node = flatten(&flattener, (Rest){HL_CHILDREN_IN(list), NULL});
    /* Outside the loop there is no place for a variable. A new record is better named by its maker,
     * unless it is a row that is subscripted in turn. */
    if (!node || node->kind == HL_NODE_UNKNOWN ||
        (!caller->target && hl_node_has_kind(node, HL_NODE_ASSIGN, NULL)) ||
        (hl_c_is_construction(node) && !hl_node_says(call.written, "operator[]")))
        return NULL;
    /* In a block, its statement is implied and so left alone by edits. */
    return flattener.is_void ? HL_C_NODE(&p, BLOCK, NULL, p.at, node)
                             : converted(&p, node, result_of(&p, call.definition));
}

/* Each body has locals of its own, so those count as the same by name. */
static bool are_alike(const HlNode *a, const HlNode *b)
{
    bool holds = a->kind == b->kind && a->text == b->text && a->count == b->count;
    for (uint32_t i = 0; i < a->count && holds && a != b; i++)
        holds = are_alike(a->children[i], b->children[i]);
    return holds;
}

static const HlNode *past_assertions(const HlNode *body)
{
    while (body->kind == HL_NODE_BINARY && hl_node_says(body, ",") &&
           hl_node_says(hl_child(body, 0), "assert"))
        body = hl_child(body, 1);
    return body;
}

/* A constructor counts for nothing here: it stays in the tree unless its members show. */
static bool has_object_effects(const HlNode *object)
{
    if (!hl_c_is_construction(object))
        return has_effects(object);
    bool found = false;
    for (uint32_t i = 0; i < object->count; i++)
        found |= has_effects(object->children[i]);
    return found;
}

/* The facts know these by name, whoever defines them. A rounding function of the program's own is
 * not the library's. */
static bool is_known_function(const HlNode *call)
{
    const HlType first = hl_child(call, 1)->type;
    return hl_child(call, 0)->kind == HL_NODE_EMPTY && call->count > 1 && is_pure_call(call) &&
           hl_callee_kind(call->text) != HL_CALLEE_ROUNDING && first.base != HL_BASE_RECORD;
}

const HlNode *hl_c_inline(HlCParser *p, const HlNode *written, HlCCallee callee)
{
    const HlNode *object = callee.object;
    if (written->kind != HL_NODE_CALL || p->regions || p->skips_bodies ||
        p->tree->work > HL_C_MAX_WORK || (!callee.symbol && !callee.generic) ||
        is_known_function(written) || (object && has_object_effects(object)))
        return written;
    if (object && object->kind == HL_NODE_DEREF && hl_node_says(hl_child(object, 0), "this"))
        object = NULL;
    g_autoptr(GPtrArray) overloads = hl_c_overloads(p, callee.symbol, callee.generic, written);
    const HlNode *body = NULL;
    /* Whether the object is const is not known, so both forms of an accessor must agree. */
    HL_EACH (const HlCDefinition, definition, overloads) {
        const HlCCall call = {.outer = p->call,
                              .definition = definition,
                              .written = written,
                              .object = object,
                              .arguments = callee.arguments,
                              .tokens = written->tokens};
        const HlNode *one = overloads->len <= MAX_CANDIDATES ? expand(p, call) : NULL;
        if (!one || (body && !are_alike(past_assertions(body), past_assertions(one))))
            return written;
        body = !body || are_alike(body, one) ? one : past_assertions(one);
    }
    if (!body)
        return written;
    HlNode *node = hl_build_copy(p->tree, body, written->tokens);
    node->callee = written->text;
    return node;
}

const HlNode *hl_c_inline_method(HlCParser *p, const HlNode *written, const char *name)
{
    const HlNode *object = hl_child(written, 0);
    const HlNameScope *record =
        object->type.rank ? NULL : hl_scope_record(p->tree, object->type.record);
    if (!record || record->is_ambiguous || (record->generic && record->generic->is_ambiguous))
        return written;
    /* The method may be one that a plain class inherits from a template's instance. */
    const HlDeclared *symbol = hl_scope_member(record, name), *generic = NULL;
    for (int hops = 0; !generic && record && hops < MAX_CALL_DEPTH; hops++, record = record->base)
        generic =
            hl_scope_member(record, name) == symbol ? hl_scope_member(record->generic, name) : NULL;
    return hl_c_inline(p, written, (HlCCallee){object, symbol, generic, 0});
}
