/* Reads the statements of C and C++, for the outline of a function or for one loop. */
#include "correlate/source/parse/c.h"

/* How things stood at a loop's keyword, or at a function's brace. */
typedef struct {
    HlCParser parser;
    HlNameScope *records;
    unsigned horizon;
    HlType result;
} LoopStart;

static void note_start(HlCParser *p, HlType result)
{
    LoopStart *start = hl_build_alloc(p->tree, sizeof *start);
    *start = (LoopStart){*p, p->tree->records, p->tree->blocks->len, result};
    g_hash_table_insert(p->tree->starts, GUINT_TO_POINTER(p->at), start);
}

static bool runs_once(const HlCParser *p, uint32_t at)
{
    return hl_c_is(p, at, "do") && hl_c_is(p, at + 1, "{") &&
           hl_c_never_repeats(p->tokens, hl_c_after(p, at + 1));
}

static bool starts_loop(const HlCParser *p, uint32_t at)
{
    return hl_c_is_word(p, at) && hl_c_among(p, at, " for while do ") && !runs_once(p, at) &&
           !hl_c_never_repeats(p->tokens, at);
}

/* The first loop among the tokens that an outline has yet to reach, or `end`. */
static uint32_t next_loop(const HlCParser *p, uint32_t at, uint32_t end)
{
    for (; p->tree->starts && at < end; at++)
        if (starts_loop(p, at) && !g_hash_table_contains(p->tree->starts, GUINT_TO_POINTER(at)))
            return at;
    return end;
}

static bool may_hold_lambda(const HlCParser *p)
{
    for (uint32_t at = p->at; p->tree->starts && at < p->end; at++)
        if (hl_c_is(p, at, "]") && hl_c_among(p, at + 1, " ( { "))
            return true;
    return false;
}

static void push_scope(HlCParser *p)
{
    p->scope = hl_scope_new(p->tree, p->scope);
}

/* For loops within something that was not understood. */
static void outline_skipped(HlCParser *p, uint32_t begin)
{
    const uint32_t end = p->at;
    while ((p->at = begin = next_loop(p, begin + 1, end)) < end)
        hl_c_statement(p);
}

static const HlNode *block(HlCParser *p)
{
    uint32_t begin = p->at;
    g_autoptr(GPtrArray) list = g_ptr_array_new();
    HlCGroup group = hl_c_enter(p);
    bool is_wanted = p->breakable || next_loop(p, p->at, p->end) < p->end || may_hold_lambda(p);
    HlNameScope *records = p->tree->records;
    if (p->tree->starts)
        p->tree->records = hl_scope_new(p->tree, records);
    push_scope(p);
    while (is_wanted && p->at < p->end) {
        uint32_t before = p->at;
        const HlNode *node = hl_c_statement(p);
        if (node && node->kind != HL_NODE_EMPTY)
            g_ptr_array_add(list, (HlNode *)node);
        p->at = MAX(p->at, before + 1);
    }
    p->scope = p->scope->parent;
    p->tree->records = records;
    hl_c_leave(p, group);
    return hl_build_node(p->tree, HL_NODE_BLOCK, NULL, hl_c_span(p, begin), HL_CHILDREN_IN(list));
}

void hl_c_function_body(HlCParser *p, uint32_t parameters, HlType result)
{
    const uint32_t end = hl_c_after(p, p->at);
    if (p->skips_bodies || !p->tree->starts) {
        p->at = end;
        return;
    }
    HlStorage storage = p->storage;
    push_scope(p);
    if (parameters != HL_C_NONE)
        hl_c_parameters(p, parameters);
    p->storage = HL_STORAGE_LOCAL;
    note_start(p, result);
    hl_c_statement(p);
    p->storage = storage;
    p->scope = p->scope->parent;
}

/* A declaration or expression that reaches to `end`; NULL if there is nothing. */
static const HlNode *clause(HlCParser *p, uint32_t end, bool may_declare, const HlNode *range)
{
    uint32_t begin = p->at, outer = p->end;
    p->end = MAX(begin, MIN(end, outer));
    const bool declares = range || (may_declare && hl_c_starts_declaration(p));
    const HlNode *node = begin == p->end ? NULL
                         : declares      ? hl_c_declaration(p, range)
                                         : hl_c_expression(p);
    bool is_whole = p->at >= p->end;
    p->at = p->end;
    node = is_whole ? node : hl_c_unknown(p, begin);
    p->end = outer;
    p->at += p->at < outer;
    return node;
}

static uint32_t find(const HlCParser *p, const char *text)
{
    return hl_token_find(p->tokens, (HlTokenRange){p->at, p->end}, text);
}

/* The parentheses of an if, switch or while. An initializer comes first, joined by a comma. */
static const HlNode *condition(HlCParser *p)
{
    uint32_t begin = p->at;
    if (!hl_c_is(p, begin, "("))
        return hl_c_unknown(p, begin);
    HlCGroup group = hl_c_enter(p);
    const HlNode *first = find(p, ";") < p->end ? clause(p, find(p, ";"), true, NULL) : NULL;
    const HlNode *node = clause(p, p->end, find(p, "=") < p->end, NULL);
    hl_c_leave(p, group);
    return first ? HL_C_NODE(p, BINARY, ",", begin, first, node) : node;
}

static const HlNode *if_statement(HlCParser *p)
{
    typedef struct {
        uint32_t begin;
        const HlNode *condition, *then;
    } Arm;
    g_autoptr(GArray) arms = g_array_new(FALSE, FALSE, sizeof(Arm));
    bool has_else;
    do { /* a chain of `else if` does not make the parser deeper */
        Arm arm = {.begin = p->at++};
        p->at += hl_c_is_word(p, p->at); /* constexpr */
        arm.condition = condition(p);
        arm.then = hl_c_statement(p);
        g_array_append_val(arms, arm);
    } while ((has_else = hl_c_accept(p, "else")) && hl_c_is(p, p->at, "if"));
    const HlNode *node = has_else ? hl_c_statement(p) : NULL;
    for (guint i = arms->len; i--;) {
        const Arm *arm = &g_array_index(arms, Arm, i);
        node = HL_C_NODE(p, IF, NULL, arm->begin, arm->condition, arm->then, node);
    }
    return node;
}

/* A body that `break` leaves, which is a loop's if `loop` is set. */
static const HlNode *breakable_body(HlCParser *p, const HlSourceLoop *loop, bool is_target)
{
    HlCBreakable own = {p->breakable, loop};
    HlStorage storage = p->storage;
    if (is_target || p->breakable) {
        p->breakable = &own;
        p->storage = HL_STORAGE_INNER;
    }
    const HlNode *body = hl_c_statement(p);
    p->breakable = own.outer;
    p->storage = storage;
    return body;
}

static const HlNode *switch_statement(HlCParser *p)
{
    uint32_t begin = p->at++;
    const HlNode *value = condition(p), *body = breakable_body(p, NULL, false);
    return HL_C_NODE(p, SWITCH, NULL, begin, value, body);
}

static void for_header(HlCParser *p, const HlNode *parts[3])
{
    HlCGroup group = hl_c_enter(p);
    if (find(p, ";") < p->end)
        parts[0] = clause(p, find(p, ";"), true, NULL);
    uint32_t begin = p->at, colon = find(p, ":");
    if (find(p, ";") < p->end) {
        parts[1] = clause(p, find(p, ";"), find(p, "=") < find(p, ";"), NULL);
        parts[2] = clause(p, p->end, false, NULL);
    } else if (colon < p->end) {
        p->at = colon + 1;
        parts[1] = hl_c_range(p);
        p->at = begin;
        parts[0] = clause(p, colon, true, parts[1]);
    } else {
        parts[1] = hl_c_unknown(p, begin);
    }
    hl_c_leave(p, group);
}

static uint32_t origin(const HlCParser *p, uint32_t at)
{
    return g_array_index(p->declarations->origins, HlTokenRange, at).begin;
}

/* `n > i` as `i < n`, where the header steps i. */
static const HlNode *counter_first(HlCParser *p, const HlNode *test, const HlNode *step)
{
    static const char *const mirrors[][2] = {
        {"<", ">"}, {">", "<"}, {"<=", ">="}, {">=", "<="}, {"!=", "!="}};
    if (!test || !step || test->kind != HL_NODE_BINARY || !hl_child(test, 1)->variable ||
        !hl_node_assigns(step, hl_child(test, 1)->variable) ||
        hl_node_assigns(step, hl_child(test, 0)->variable))
        return test;
    for (size_t i = 0; i < G_N_ELEMENTS(mirrors); i++)
        if (hl_node_says(test, mirrors[i][0])) {
            HlNode *mirrored = hl_build_node(p->tree, HL_NODE_BINARY, mirrors[i][1], test->tokens,
                                             HL_CHILDREN(hl_child(test, 1), hl_child(test, 0)));
            mirrored->type = test->type;
            mirrored->is_implied = test->is_implied;
            return mirrored;
        }
    return test;
}

static const HlNode *loop_statement(HlCParser *p)
{
    if (next_loop(p, p->at, p->at + 1) == p->at)
        note_start(p, (HlType){0});
    uint32_t begin = p->at++;
    bool is_target = begin == p->target_at, is_once = runs_once(p, begin);
    const HlSourceLoop *loop = hl_build_loop_at(p->source, origin(p, begin)) ?: p->target;
    const HlNode *parts[4] = {0};
    if (hl_c_is(p, begin, "for"))
        for_header(p, parts);
    else if (hl_c_is(p, begin, "while"))
        parts[1] = condition(p);
    parts[3] = breakable_body(p, is_once ? NULL : loop, is_target);
    if (hl_c_is(p, begin, "do")) {
        is_once |= !is_target && hl_c_never_repeats(p->tokens, p->at);
        parts[1] = hl_c_accept(p, "while") ? condition(p) : hl_c_unknown(p, begin);
        hl_c_accept(p, ";");
    }
    if (is_once)
        return parts[3];
    parts[1] = counter_first(p, parts[1], parts[2]);
    HlNode *node = hl_build_node(p->tree, HL_NODE_LOOP, NULL, hl_c_span(p, begin), parts, 4);
    node->loop = loop;
    return node;
}

HlNode *hl_c_leave_all(HlCParser *p, const char *word, uint32_t begin, const HlNode *value)
{
    HlNode *node = HL_C_NODE(p, LEAVE, word, begin, value);
    node->loop = p->target;
    return node;
}

static GHashTable *labels(HlCParser *p)
{
    if (p->labels)
        return p->labels;
    const GArray *tokens = hl_source_syntax(p->source)->tokens;
    HlTokenRange whole = hl_loop_syntax(p->target)->whole;
    p->labels = hl_build_table(p->tree);
    for (uint32_t at = whole.begin + 1; at < whole.end; at++)
        if (hl_token_is(tokens, at + 1, ":") && !hl_token_among(tokens, at - 1, " ? case "))
            g_hash_table_insert(p->labels, (char *)hl_token(tokens, at)->text,
                                GUINT_TO_POINTER(at));
    return p->labels;
}

static const HlSourceLoop *left_by_goto(HlCParser *p, const char *label)
{
    uint32_t at = GPOINTER_TO_UINT(g_hash_table_lookup(labels(p), label));
    const HlSourceLoop *left = NULL;
    for (const HlCBreakable *open = p->breakable; open; open = open->outer)
        if (open->loop && (at <= hl_loop_syntax(open->loop)->keyword ||
                           at >= hl_loop_syntax(open->loop)->whole.end))
            left = open->loop;
    return left;
}

static const HlNode *jump(HlCParser *p)
{
    uint32_t begin = p->at++;
    const char *word = hl_c_token(p, begin)->text;
    const HlNode *value = hl_c_is(p, p->at, ";") || p->at >= p->end ? NULL : hl_c_expression(p);
    bool is_goto = hl_c_is(p, begin, "goto");
    HlNode *node = hl_c_leave_all(p, word, begin, is_goto ? NULL : value);
    if (is_goto)
        node->loop = p->target ? left_by_goto(p, hl_c_token(p, begin + 1)->text) : NULL;
    else if (hl_c_among(p, begin, " break continue "))
        node->loop = *word == 'b' && p->breakable ? p->breakable->loop : NULL;
    return node;
}

static const HlNode *try_statement(HlCParser *p)
{
    uint32_t begin = p->at++;
    const HlNode *node = hl_c_statement(p);
    while (hl_c_among(p, p->at, " catch __catch ")) {
        hl_c_parameters(p, ++p->at);
        p->at = hl_c_after(p, p->at);
        const HlNode *handler = hl_c_statement(p);
        const HlNode *thrown =
            hl_build_node(p->tree, HL_NODE_OPAQUE, "catch", hl_c_span(p, begin), NULL, 0);
        const HlNode *caught = HL_C_NODE(p, IF, NULL, begin, thrown, handler, NULL);
        node = HL_C_NODE(p, BLOCK, NULL, begin, node, caught);
    }
    return node;
}

static const HlNode *assembly(HlCParser *p)
{
    uint32_t begin = p->at;
    while (hl_c_is_word(p, p->at))
        p->at++;
    p->at = hl_c_after(p, p->at);
    return hl_build_node(p->tree, HL_NODE_OPAQUE, "asm", hl_c_span(p, begin), NULL, 0);
}

static const HlNode *simple_statement(HlCParser *p)
{
    uint32_t begin = p->at;
    const HlNode *node = hl_c_is(p, begin, ";")                                           ? NULL
                         : hl_c_among(p, begin, " return co_return break continue goto ") ? jump(p)
                         : hl_c_among(p, begin, " asm __asm __asm__ ") ? assembly(p)
                         : hl_c_starts_declaration(p)                  ? hl_c_declaration(p, NULL)
                                                                       : hl_c_expression(p);
    /* A macro from another file may bring its own semicolon. */
    bool is_bare = node && node->kind == HL_NODE_CALL && hl_c_is_word(p, p->at) &&
                   hl_c_is_capitals(hl_c_token(p, begin)) &&
                   hl_c_token(p, p->at)->column <= hl_c_token(p, begin)->column;
    if (hl_c_accept(p, ";") || p->at >= p->end || is_bare) {
        outline_skipped(p, begin);
        return node;
    }
    for (bool ended = false; !ended && p->at < p->end; p->at = hl_c_after(p, p->at)) {
        if (p->at > begin && hl_c_among(p, p->at, " for while do if "))
            break;
        ended = hl_c_is(p, p->at, ";") || (hl_c_is(p, p->at, "{") && hl_c_is(p, p->at - 1, ")"));
    }
    outline_skipped(p, begin);
    return hl_c_unknown(p, begin);
}

/* Skips labels, attributes, and macros from other files that stand for pragmas. */
static void skip_prefixes(HlCParser *p)
{
    for (;;) {
        hl_c_skip_attributes(p);
        if (hl_c_is(p, p->at, "case"))
            p->at = MIN(find(p, ":") + 1, p->end);
        else if (hl_c_is_word(p, p->at) && hl_c_is(p, p->at + 1, ":"))
            p->at += 2;
        else if (hl_c_is_capitals(hl_c_token(p, p->at)) &&
                 hl_c_among(p, p->at + 1, " for while do "))
            p->at++;
        else
            return;
    }
}

const HlNode *hl_c_statement(HlCParser *p)
{
    static const struct {
        const char *words;
        const HlNode *(*read)(HlCParser *);
    } compounds[] = {{" { ", block},
                     {" if ", if_statement},
                     {" for while do ", loop_statement},
                     {" switch ", switch_statement},
                     {" try __try ", try_statement}};
    skip_prefixes(p);
    uint32_t begin = p->at;
    if (begin >= p->end)
        return NULL;
    if (p->depth >= HL_MAX_PARSE_DEPTH) {
        p->at = p->end;
        return hl_c_unknown(p, begin);
    }
    size_t i = 0;
    while (i < G_N_ELEMENTS(compounds) && !hl_c_among(p, begin, compounds[i].words))
        i++;
    HlNameScope *scope = p->scope;
    if (i && i < G_N_ELEMENTS(compounds))
        push_scope(p);
    p->depth++;
    const HlNode *node = i < G_N_ELEMENTS(compounds) ? compounds[i].read(p) : simple_statement(p);
    p->depth--;
    p->scope = scope;
    return node ?: hl_build_node(p->tree, HL_NODE_EMPTY, NULL, hl_c_span(p, begin), NULL, 0);
}

/* The keyword of the loop among the expanded tokens; of the first one, where a macro has several.
 */
static uint32_t find_target(const HlCParser *p, const HlSourceLoop *loop)
{
    uint32_t keyword = hl_loop_syntax(loop)->keyword;
    const GArray *places = p->declarations->places;
    uint32_t begin = g_array_index(places, uint32_t, keyword), next = keyword;
    while (next < places->len && g_array_index(places, uint32_t, next) == begin)
        next++;
    if (loop->kind == HL_SOURCE_FUNCTION)
        return begin;
    uint32_t end = next < places->len ? g_array_index(places, uint32_t, next) : p->end;
    for (uint32_t at = begin; at < end; at++)
        if (origin(p, at) == keyword && starts_loop(p, at))
            return at;
    return HL_C_NONE;
}

static HlTree *read_outline(HlCParser p, const HlRegion *region)
{
    p.tree = hl_tree_new(p.declarations->tree);
    g_ptr_array_add(p.tree->tables, p.tree->starts = g_hash_table_new(NULL, NULL));
    p.undeclared = hl_scope_new(p.tree, NULL);
    p.scope = hl_scope_new(p.tree, region->scope);
    p.storage = HL_STORAGE_GLOBAL;
    p.at = region->tokens.begin;
    /* The loops share these names, and so cannot find out later that one is a member. */
    for (uint32_t at = p.at; at < region->tokens.end; at++)
        if (hl_c_is(&p, at, "this") && hl_c_is(&p, at + 1, "->") && hl_c_is_word(&p, at + 2))
            hl_c_undeclared(&p, hl_c_token(&p, at + 2)->text, HL_STORAGE_MEMBER, (HlType){0});
    hl_c_outer_declaration(&p);
    return p.tree;
}

HlTree *hl_c_parse(HlSource *source, const HlDeclarations *declarations, const HlSourceLoop *loop)
{
    HlCParser p = {.source = source,
                   .declarations = declarations,
                   .tokens = declarations->tokens,
                   .end = declarations->tokens->len,
                   .scope = declarations->file,
                   .storage = HL_STORAGE_LOCAL,
                   .target_at = HL_C_NONE};
    const uint32_t at = find_target(&p, loop);
    HlRegion *region = hl_build_region(declarations, at);
    const LoopStart *start = NULL;
    if (region) {
        p.scope = region->scope;
        p.self = region->self;
        p.region_end = region->tokens.end;
        if (g_once_init_enter(&region->outline))
            g_once_init_leave(&region->outline, read_outline(p, region));
        start = g_hash_table_lookup(region->outline->starts, GUINT_TO_POINTER(at));
    }
    p = start ? start->parser : p;
    p.tree = hl_tree_new(start ? region->outline : declarations->tree);
    p.undeclared = hl_scope_new(p.tree, p.undeclared);
    p.scope = hl_scope_new(p.tree, p.scope);
    if (start) {
        p.tree->records->parent = start->records;
        p.tree->records->horizon = p.scope->horizon = start->horizon;
    }
    for (const HlNameScope *scope = p.scope; scope; scope = scope->parent)
        p.tree->is_instance |= scope->is_template;
    p.target = loop;
    p.at = p.target_at = at;
    if (loop->kind != HL_SOURCE_FUNCTION)
        p.tree->root = hl_c_statement(&p);
    else if (start)
        p.tree->root =
            hl_build_function(p.tree, loop, breakable_body(&p, loop, true), start->result);
    if (p.tree->root)
        hl_build_mark_implied(hl_source_syntax(source)->tokens, p.tree->root);
    return p.tree;
}
