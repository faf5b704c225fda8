/* Reads the executable statements of Fortran. The scanner has already found each loop's extent. */
#include "correlate/source/parse/fortran_parser.h"

#define OPAQUE_WORDS                                                                           \
    " write read print open close inquire rewind backspace flush allocate deallocate nullify " \
    "sync "                                                                                    \
    "lock unlock pause "

static const HlNode *statement_at(HlFortranParser *p, uint32_t begin, uint32_t limit);

bool hl_fortran_ends(const GArray *tokens, const HlFortranStatement *statement, const char *words)
{
    const char *first = hl_token(tokens, statement->keyword)->text;
    if (statement->kind == HL_FORTRAN_ASSIGNMENT || !g_str_has_prefix(first, "end"))
        return false;
    g_autofree char *joined = g_strdup_printf(" %s ", first + strlen("end"));
    return first[strlen("end")] ? strstr(words, joined) != NULL
                                : hl_token_among(tokens, statement->keyword + 1, words);
}

static bool begins(const HlFortranParser *p, const HlFortranStatement *statement, const char *words)
{
    return statement->kind != HL_FORTRAN_ASSIGNMENT &&
           hl_token_among(p->tokens, statement->keyword, words);
}

/* Whether it ends a block of statements. */
static bool is_divider(const HlFortranParser *p, const HlFortranStatement *statement)
{
    return begins(p, statement, " else elseif elsewhere case ") ||
           hl_fortran_ends(p->tokens, statement, " if select block associate ");
}

static void read_list(HlFortranParser *p, uint32_t limit, GPtrArray *list)
{
    while (p->at < limit) {
        HlFortranStatement next = hl_fortran_statement(p->tokens, p->at);
        if (is_divider(p, &next))
            return;
        const HlNode *node = statement_at(p, p->at, limit);
        if (node)
            g_ptr_array_add(list, (HlNode *)node);
        p->at = MAX(p->at, next.end + 1);
    }
}

static const HlNode *block_of(HlFortranParser *p, uint32_t begin, const GPtrArray *list)
{
    return hl_build_node(p->tree, HL_NODE_BLOCK, NULL,
                         (HlTokenRange){begin, MAX(begin + 1, p->at) - 1}, HL_CHILDREN_IN(list));
}

static const HlNode *block(HlFortranParser *p, uint32_t limit)
{
    uint32_t begin = p->at;
    g_autoptr(GPtrArray) list = g_ptr_array_new();
    read_list(p, limit, list);
    return block_of(p, begin, list);
}

static const HlNode *expression_in(HlFortranParser *p, HlTokenRange range)
{
    p->at = range.begin;
    const HlNode *node = hl_fortran_expression(p);
    bool is_whole = p->at == range.end;
    p->at = MAX(range.begin, range.end);
    return is_whole ? node : hl_fortran_leaf(p, HL_NODE_UNKNOWN, NULL, range.begin);
}

/* The first parentheses of a statement, or NULL; the parser is left after them. */
static const HlNode *condition(HlFortranParser *p, const HlFortranStatement *statement)
{
    uint32_t open =
        hl_token_find(p->tokens, (HlTokenRange){statement->keyword, statement->end}, "(");
    if (open == statement->end)
        return NULL;
    const HlNode *node = expression_in(p, hl_token_inside(p->tokens, open));
    p->at = hl_token_skip(p->tokens, open);
    return node;
}

/* Steps over the statement that closes a construct, if it is there. */
static void close_construct(HlFortranParser *p, uint32_t limit, const char *words)
{
    HlFortranStatement last = hl_fortran_statement(p->tokens, p->at);
    if (p->at < limit && hl_fortran_ends(p->tokens, &last, words))
        p->at = last.end + 1;
}

/* A block `if` or `where`, from the end of the first condition on. */
static const HlNode *arms(HlFortranParser *p, HlFortranStatement statement, const HlNode *test,
                          uint32_t limit)
{
    g_autoptr(GPtrArray) parts = g_ptr_array_new();
    uint32_t begin = statement.keyword;
    const HlNode *node = NULL;
    for (;;) {
        p->at = statement.end + 1;
        const HlNode *body = block(p, limit);
        if (!test) {
            node = body;
            break;
        }
        g_ptr_array_add(parts, (HlNode *)test);
        g_ptr_array_add(parts, (HlNode *)body);
        statement = hl_fortran_statement(p->tokens, p->at);
        if (p->at >= limit || !begins(p, &statement, " else elseif elsewhere "))
            break;
        test = condition(p, &statement);
    }
    close_construct(p, limit, " if ");
    for (guint i = parts->len; i; i -= 2) {
        const HlNode *own = parts->pdata[i - 2];
        node = HL_FORTRAN_NODE(p, IF, NULL, i > 2 ? own->tokens.begin : begin, own,
                               parts->pdata[i - 1], node);
    }
    return node;
}

static const HlNode *as_loop(HlFortranParser *p, const HlSourceLoop *loop, const HlNode *parts[4])
{
    HlNode *node =
        hl_build_node(p->tree, HL_NODE_LOOP, NULL, hl_loop_syntax(loop)->whole, parts, 4);
    node->loop = loop;
    return node;
}

static const HlNode *array_loop(HlFortranParser *p, const HlSourceLoop *loop, const HlNode *body)
{
    return loop && body ? as_loop(p, loop, (const HlNode *[4]){[3] = body}) : body;
}

/* Where the scanner saw an array loop here, it is in the condition or in the one action. */
static const HlNode *if_statement(HlFortranParser *p, const HlFortranStatement *statement,
                                  const HlSourceLoop *loop, uint32_t limit)
{
    unsigned reductions = p->reductions;
    const HlNode *test = condition(p, statement);
    if (!test)
        return hl_fortran_leaf(p, HL_NODE_UNKNOWN, NULL, p->at);
    bool is_block = hl_fortran_at(p, "then") && p->at + 1 == statement->end;
    bool in_test = is_block || p->reductions > reductions;
    if (loop == p->target && in_test)
        return array_loop(p, loop, test);
    if (is_block)
        return arms(p, *statement, test, limit);
    const HlNode *action =
        hl_fortran_label(p->tokens, p->at)
            ? hl_fortran_leaf(p, HL_NODE_UNKNOWN, NULL, p->at) /* arithmetic if */
            : array_loop(p, in_test ? NULL : loop, statement_at(p, p->at, limit));
    p->at = statement->end;
    return loop == p->target ? action
                             : HL_FORTRAN_NODE(p, IF, NULL, statement->keyword, test, action, NULL);
}

static const HlNode *select_case(HlFortranParser *p, const HlFortranStatement *statement,
                                 uint32_t limit)
{
    const HlNode *value = condition(p, statement);
    g_autoptr(GPtrArray) list = g_ptr_array_new();
    for (HlFortranStatement next = *statement;;) {
        p->at = next.end + 1;
        read_list(p, limit, list);
        next = hl_fortran_statement(p->tokens, p->at);
        if (p->at >= limit || !begins(p, &next, " case "))
            break;
    }
    const HlNode *body = block_of(p, statement->end + 1, list);
    close_construct(p, limit, " select ");
    return HL_FORTRAN_NODE(p, SWITCH, NULL, statement->keyword, value, body);
}

/* `block` or `associate`. */
static const HlNode *scoped(HlFortranParser *p, const HlFortranStatement *statement, uint32_t limit)
{
    HlNameScope *scope = p->scope;
    g_autoptr(GPtrArray) list = g_ptr_array_new();
    hl_fortran_associate(p, statement, list);
    p->at = statement->end + 1;
    read_list(p, limit, list);
    close_construct(p, limit, " block associate ");
    p->scope = scope;
    return block_of(p, statement->keyword, list);
}

/* Reads `i = a, b, c` or `i = a:b:c`. */
static void counter(HlFortranParser *p, const char *separator, const HlNode *parts[3])
{
    uint32_t begin = p->at;
    const HlNode *name = hl_fortran_expression(p);
    hl_fortran_accept(p, "=");
    const HlNode *first = hl_fortran_expression(p);
    parts[0] = HL_FORTRAN_NODE(p, ASSIGN, "=", begin, name, first);
    hl_fortran_accept(p, separator);
    const HlNode *last = hl_fortran_expression(p);
    parts[1] = HL_FORTRAN_NODE(p, BINARY, "<=", begin, name, last);
    const HlNode *step = hl_fortran_accept(p, separator)
                             ? hl_fortran_expression(p)
                             : hl_build_integer(p->tree, "1", (HlTokenRange){p->at, p->at}, 1);
    parts[2] = HL_FORTRAN_NODE(p, ASSIGN, "+=", begin, name, step);
}

/* Returns the mask, or NULL. Indexes after the first stand still, as those of outer loops do. */
static const HlNode *concurrent_header(HlFortranParser *p, HlTokenRange header,
                                       const HlNode *parts[3])
{
    uint32_t colons = hl_token_find(p->tokens, header, "::");
    p->at = colons < header.end ? colons + 1 : header.begin;
    counter(p, ":", parts);
    while (p->at < header.end && hl_fortran_accept(p, ",")) {
        if (!hl_token_is(p->tokens, p->at + 1, "="))
            return expression_in(p, (HlTokenRange){p->at, header.end});
        counter(p, ":", (const HlNode *[3]){0});
    }
    return NULL;
}

static const HlNode *loop_body(HlFortranParser *p, HlTokenRange body)
{
    g_autoptr(GPtrArray) list = g_ptr_array_new();
    for (p->at = body.begin; read_list(p, body.end, list), p->at < body.end;) {
        uint32_t stray = p->at;
        p->at = hl_fortran_statement(p->tokens, stray).end + 1;
        g_ptr_array_add(list, hl_fortran_leaf(p, HL_NODE_UNKNOWN, NULL, stray));
    }
    return block_of(p, body.begin, list);
}

static const HlNode *loop_statement(HlFortranParser *p, const HlFortranStatement *statement,
                                    const HlSourceLoop *loop)
{
    const HlLoopSyntax *syntax = hl_loop_syntax(loop);
    const HlNode *parts[4] = {0}, *mask = NULL;
    p->at = syntax->header.begin;
    if (loop->kind == HL_SOURCE_DO && syntax->init.begin < syntax->init.end)
        counter(p, ",", parts);
    else if (loop->kind == HL_SOURCE_DO)
        mask = concurrent_header(p, syntax->header, parts);
    else if (syntax->header.begin < syntax->header.end)
        *(loop->kind == HL_SOURCE_ARRAY ? &mask : &parts[1]) = expression_in(p, syntax->header);
    if (mask && loop->kind == HL_SOURCE_ARRAY && syntax->body.begin > statement->end) {
        parts[3] = arms(p, *statement, mask, syntax->body.end);
    } else {
        parts[3] = loop_body(p, syntax->body);
        parts[3] = mask ? HL_FORTRAN_NODE(p, IF, NULL, statement->keyword, mask, parts[3], NULL)
                        : parts[3];
    }
    p->at = syntax->whole.end + 1;
    return as_loop(p, loop, parts);
}

static uint32_t label_place(HlFortranParser *p, uint32_t label)
{
    if (!p->labels) {
        HlTokenRange whole = hl_loop_syntax(p->target)->whole;
        p->labels = g_hash_table_new(NULL, NULL);
        for (uint32_t at = whole.begin + 1; at < whole.end; at++)
            if (hl_token(p->tokens, at - 1)->kind == HL_TOKEN_END &&
                hl_fortran_label(p->tokens, at))
                g_hash_table_insert(p->labels, GUINT_TO_POINTER(hl_fortran_label(p->tokens, at)),
                                    GUINT_TO_POINTER(at));
    }
    return GPOINTER_TO_UINT(g_hash_table_lookup(p->labels, GUINT_TO_POINTER(label)));
}

static const HlSourceLoop *left_by_goto(HlFortranParser *p, uint32_t label)
{
    uint32_t at = label_place(p, label);
    const HlSourceLoop *left = NULL;
    for (const HlFortranConstruct *open = p->construct; open; open = open->outer)
        if (open->loop && (at <= hl_loop_syntax(open->loop)->keyword ||
                           at >= hl_loop_syntax(open->loop)->whole.end))
            left = open->loop;
    return left;
}

static const HlSourceLoop *left_by_name(const HlFortranParser *p, const char *name, bool is_exit)
{
    const HlSourceLoop *left = NULL;
    for (const HlFortranConstruct *open = p->construct; open; open = open->outer) {
        bool is_meant = *name ? g_strcmp0(open->name, name) == 0 : open->loop != NULL;
        if (open->loop && (is_exit || !is_meant))
            left = open->loop;
        if (is_meant)
            break;
    }
    return left;
}

static const HlNode *jump(HlFortranParser *p, const HlFortranStatement *statement)
{
    uint32_t at = statement->keyword;
    bool is_goto = begins(p, statement, " go goto ");
    const char *word = is_goto                           ? "goto"
                       : begins(p, statement, " error ") ? "stop"
                                                         : hl_token(p->tokens, at)->text;
    p->at = statement->end;
    if (is_goto && !hl_fortran_label(p->tokens, p->at - 1))
        return hl_fortran_leaf(p, HL_NODE_UNKNOWN, NULL, at); /* computed or assigned */
    HlNode *node = HL_FORTRAN_NODE(p, LEAVE, word, at, NULL);
    node->loop = is_goto ? left_by_goto(p, hl_fortran_label(p->tokens, p->at - 1))
                 : begins(p, statement, " exit cycle ")
                     ? left_by_name(p, hl_token(p->tokens, at + 1)->text, *word == 'e')
                     : p->target;
    return node;
}

static const HlNode *assignment(HlFortranParser *p, const HlFortranStatement *statement)
{
    const HlNode *target = hl_fortran_target(p);
    if (!hl_fortran_accept(p, "=>") && !hl_fortran_accept(p, "="))
        return NULL;
    const HlNode *value = hl_fortran_expression(p);
    return HL_FORTRAN_NODE(p, ASSIGN, "=", statement->keyword, target, value);
}

static const HlNode *action(HlFortranParser *p, const HlFortranStatement *statement)
{
    uint32_t begin = p->at = statement->keyword;
    const HlNode *node = NULL;
    if (statement->kind == HL_FORTRAN_ASSIGNMENT ||
        (hl_fortran_at_word(p) &&
         hl_token_is(p->tokens, hl_fortran_skip_variable(p->tokens, begin), "=>"))) {
        node = assignment(p, statement);
    } else if (statement->kind == HL_FORTRAN_DECLARATION) {
        hl_fortran_declare(p, statement);
        p->at = statement->end;
        return NULL;
    } else if (begin >= statement->end || begins(p, statement, " continue format use implicit ")) {
        return NULL;
    } else if (hl_fortran_accept(p, "call")) {
        node = hl_fortran_call(p);
    } else if (begins(p, statement, " exit cycle return stop error go goto ")) {
        node = jump(p, statement);
    } else if (begins(p, statement, OPAQUE_WORDS)) {
        p->at = statement->end;
        node = hl_fortran_leaf(p, HL_NODE_OPAQUE, hl_token(p->tokens, begin)->text, begin);
    }
    bool is_whole = node && p->at == statement->end;
    p->at = statement->end;
    return is_whole ? node : hl_fortran_leaf(p, HL_NODE_UNKNOWN, NULL, begin);
}

static const HlNode *construct(HlFortranParser *p, const HlFortranStatement *statement,
                               const HlSourceLoop *loop, uint32_t limit)
{
    if (statement->kind == HL_FORTRAN_IF)
        return if_statement(p, statement, loop, limit);
    if (loop && (loop->kind != HL_SOURCE_ARRAY || statement->kind == HL_FORTRAN_WHERE))
        return loop_statement(p, statement, loop);
    if (begins(p, statement, " select selectcase "))
        return select_case(p, statement, limit);
    if (begins(p, statement, " block associate "))
        return scoped(p, statement, limit);
    return array_loop(p, loop, action(p, statement));
}

/* NULL for a statement that does nothing. */
static const HlNode *statement_at(HlFortranParser *p, uint32_t begin, uint32_t limit)
{
    HlFortranStatement statement = hl_fortran_statement(p->tokens, begin);
    if (p->depth >= HL_MAX_PARSE_DEPTH) {
        p->at = MAX(limit, begin);
        return hl_fortran_leaf(p, HL_NODE_UNKNOWN, NULL, begin);
    }
    const HlSourceLoop *loop = hl_build_loop_at(p->source, statement.keyword);
    bool is_named = hl_token_is(p->tokens, statement.keyword - 1, ":");
    HlFortranConstruct own = {p->construct,
                              is_named ? hl_token(p->tokens, statement.keyword - 2)->text : NULL,
                              loop && loop->kind != HL_SOURCE_ARRAY ? loop : NULL};
    p->construct = &own;
    p->depth++;
    p->at = statement.keyword;
    const HlNode *node = construct(p, &statement, loop, limit);
    p->depth--;
    p->construct = own.outer;
    return node;
}

HlTree *hl_fortran_parse(HlSource *source, const HlDeclarations *declarations,
                         const HlSourceLoop *loop)
{
    HlTree *tree = hl_tree_new(declarations->tree);
    HlTokenRange whole = hl_loop_syntax(loop)->whole;
    const HlRegion *region = hl_build_region(declarations, whole.begin);
    if (!region || !region->scope->unit)
        return tree;
    HlFortranParser p = {.source = source,
                         .tokens = hl_source_syntax(source)->tokens,
                         .tree = tree,
                         .scope = hl_scope_new(tree, region->scope),
                         .borrowed = hl_scope_new(tree, NULL),
                         .arrays = hl_build_table(tree),
                         .storage = HL_STORAGE_INNER,
                         .target = loop};
    p.at = whole.begin;
    tree->root = loop->kind == HL_SOURCE_FUNCTION
                     ? hl_build_function(tree, loop, block(&p, whole.end), (HlType){0})
                     : statement_at(&p, whole.begin, whole.end);
    g_clear_pointer(&p.labels, g_hash_table_unref);
    return tree;
}
