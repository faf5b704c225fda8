/* Cuts a loop into parts, and finds the variables that each iteration has to itself. */
#include "correlate/source/dependence/reader.h"

#define MAX_PARTS 64
#define MAX_TOKENS 4000

void *hl_nest_alloc(HlLoopNest *nest, size_t size)
{
    void *block = g_malloc0(size + 1);
    g_ptr_array_add(nest->blocks, block);
    return block;
}

GPtrArray *hl_nest_list(HlLoopNest *nest)
{
    GPtrArray *list = g_ptr_array_new();
    g_ptr_array_add(nest->lists, list);
    return list;
}

const HlNestPart *hl_nest_part(const HlLoopNest *nest, const HlSourceLoop *loop)
{
    HL_EACH (const HlNestPart, part, nest->parts)
        if (part->children && part->node->loop == loop)
            return part;
    return NULL;
}

const HlNestPart *hl_part_at_depth(const HlNestPart *part, unsigned depth)
{
    while (part->depth > depth)
        part = part->parent;
    return part;
}

bool hl_part_holds(const HlNestPart *outer, const HlNestPart *part)
{
    return hl_part_at_depth(part, outer->depth) == outer;
}

void hl_part_constrain(const HlNestPart *loop, bool is_second, HlSystem *system)
{
    for (; loop; loop = loop->parent) {
        const int sign = loop->header.step > 0 ? 1 : -1;
        const bool includes_bound = hl_word_among(loop->header.relation, " <= >= ");
        const HlPolynomial zero = hl_polynomial_number(0);
        const HlPolynomial limits[] = {
            hl_polynomial_add(zero, sign, hl_polynomial_add(loop->value, -1, loop->start)),
            hl_polynomial_add(hl_polynomial_number(includes_bound - 1), sign,
                              hl_polynomial_add(loop->bound, -1, loop->value))};
        for (size_t i = 0; i < G_N_ELEMENTS(limits); i++)
            hl_system_require(system, is_second ? hl_polynomial_second(limits[i]) : limits[i]);
    }
}

const char *hl_nest_spell(const HlLoopNest *nest, HlTokenRange range)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (uint32_t at = range.begin; at < range.end; at++) {
        const HlToken *token = hl_token(nest->tokens, at), *last = hl_token(nest->tokens, at - 1);
        const char *line = hl_source_line(nest->source, token->line);
        const size_t length = strlen(token->text);
        const bool is_there = line && token->column - 1 <= strlen(line) &&
                              !g_ascii_strncasecmp(line + token->column - 1, token->text, length);
        if (at > range.begin &&
            (last->end_line != token->line || last->end_column + 1 != token->column))
            g_string_append_c(text, ' ');
        g_string_append_len(text, is_there ? line + token->column - 1 : token->text,
                            (gssize)length);
    }
    return hl_intern(text->str);
}

bool hl_nest_names(const HlLoopNest *nest, uint32_t token, const char *name)
{
    return hl_token_is(nest->tokens, token, name) &&
           !hl_token_among(nest->tokens, token - 1, nest->is_fortran ? " % " : " . -> :: ");
}

bool hl_nest_mentions(const HlLoopNest *nest, HlTokenRange range, const char *name)
{
    while (range.begin < range.end && !hl_nest_names(nest, range.begin, name))
        range.begin++;
    return range.begin < range.end;
}

static bool read_header(const HlLoopNest *nest, const HlNode *node, HlLoopHeader *header)
{
    if (node->kind != HL_NODE_LOOP || !node->loop || !hl_loop_header(node, header) || !header->step)
        return false;
    const HlLoopSyntax *syntax = hl_loop_syntax(node->loop);
    const HlType type = header->counter->type, bound = header->bound->type;
    if (node->loop->kind == HL_SOURCE_DO)
        header->relation = header->step > 0 ? "<=" : ">=";
    else if (g_str_equal(header->relation, "!=") && ABS(header->step) == 1)
        header->relation = header->step > 0 ? "<" : ">";
    return (hl_syntax_is_for(syntax) || node->loop->kind == HL_SOURCE_DO) &&
           (syntax->init.begin < syntax->init.end || syntax->is_header_macro) &&
           syntax->whole.begin >= node->tokens.begin &&
           *header->relation == (header->step > 0 ? '<' : '>') && type.base == HL_BASE_INTEGER &&
           !type.rank && !type.is_volatile && (!type.size || type.size >= 4) && !bound.rank &&
           bound.base <= HL_BASE_INTEGER && !hl_node_names(header->start, header->counter) &&
           !hl_is_live_after(nest->source, node->loop, header->counter);
}

static HlNestPart *add_part(HlNestReader *reader, HlNestPart *parent, const HlNode *node,
                            HlTokenRange tokens)
{
    HlLoopNest *nest = reader->nest;
    HlNestPart *part = reader->part = hl_nest_alloc(nest, sizeof *part);
    *part = (HlNestPart){.node = node,
                         .tokens = tokens,
                         .parent = parent,
                         .depth = parent ? parent->depth + 1 : 0,
                         .declared = hl_nest_list(nest)};
    g_ptr_array_add(nest->parts, part);
    if (parent)
        g_ptr_array_add(parent->children, part);
    else
        nest->root = part;
    reader->failed |= nest->parts->len > MAX_PARTS;
    return part;
}

/* Each name that ends a declarator. */
static void find_declared(const HlLoopNest *nest, HlNestPart *part)
{
    bool in_value = false;
    for (uint32_t at = part->tokens.begin; at < part->tokens.end;
         at = hl_token_skip(nest->tokens, at)) {
        const HlToken *token = hl_token(nest->tokens, at);
        if (!in_value && token->kind == HL_TOKEN_WORD &&
            hl_token_among(nest->tokens, at + 1, " ; , = [ ( { "))
            g_ptr_array_add(part->declared, (void *)hl_intern(token->text));
        in_value = *token->text == '=' || (in_value && *token->text != ',');
    }
}

static void read_body(HlNestReader *reader, HlNestPart *loop);

static void read_part(HlNestReader *reader, HlNestPart *parent, const HlNode *node,
                      HlTokenRange tokens)
{
    HlNestPart *part = add_part(reader, parent, node, tokens);
    if (part->depth >= HL_MAX_NEST_DEPTH || !read_header(reader->nest, node, &part->header)) {
        part->header = (HlLoopHeader){0};
        reader->failed |= !parent;
        hl_reader_visit(reader, node);
        hl_nest_mark_reductions(reader->nest, node);
        return;
    }
    const HlLoopHeader *header = &part->header;
    part->name = reader->nest->is_fortran
                     ? hl_nest_spell(reader->nest, hl_child(hl_child(node, 0), 0)->tokens)
                     : header->counter->name;
    part->children = hl_nest_list(reader->nest);
    hl_reader_forget(reader, node);
    reader->in_control = true;
    hl_reader_visit(reader, header->start);
    hl_reader_visit(reader, header->bound);
    reader->in_control = false;
    part->start = hl_reader_polynomial(reader, header->start);
    part->bound = hl_reader_polynomial(reader, header->bound);
    part->bounded_by =
        hl_reader_varies(reader, header->start) | hl_reader_varies(reader, header->bound);
    part->value = hl_polynomial_atom(hl_counter_atom(part->depth));
    if (ABS(header->step) != 1)
        part->value = hl_polynomial_add(part->start, header->step, part->value);
    reader->loop = part;
    read_body(reader, part);
    reader->loop = parent;
    hl_reader_forget(reader, node);
}

/* The tree leaves out semicolons, a declaration's type, and declarations without a value. */
static uint32_t read_c_statement(HlNestReader *reader, HlNestPart *loop, const HlNode *node,
                                 HlTokenRange rest)
{
    const GArray *tokens = reader->nest->tokens;
    const uint32_t begin = node ? node->tokens.begin : rest.end;
    uint32_t end;
    for (; (end = hl_token_find(tokens, rest, ";")) < begin; rest.begin = end + 1)
        if (end > rest.begin)
            find_declared(reader->nest,
                          add_part(reader, loop, NULL, (HlTokenRange){rest.begin, end + 1}));
    if (!node)
        return rest.begin;
    const bool is_compound = node->kind == HL_NODE_IF || node->kind == HL_NODE_LOOP ||
                             hl_token_is(tokens, rest.begin, "{");
    if (is_compound)
        end = node->tokens.end - hl_token_among(tokens, node->tokens.end - 1, " ; } ");
    reader->failed |= begin < rest.begin || end >= rest.end ||
                      (is_compound && begin > rest.begin) || !hl_token_among(tokens, end, " ; } ");
    const guint at = loop->children->len;
    read_part(reader, loop, node, (HlTokenRange){rest.begin, end + 1});
    if (!is_compound && hl_token(tokens, rest.begin)->kind == HL_TOKEN_WORD &&
        (begin > rest.begin || node->kind == HL_NODE_BLOCK))
        find_declared(reader->nest, loop->children->pdata[at]);
    return end + 1;
}

static void read_body(HlNestReader *reader, HlNestPart *loop)
{
    const GArray *tokens = reader->nest->tokens;
    const HlNode *body = hl_child(loop->node, 3);
    HlTokenRange rest = hl_loop_syntax(loop->node->loop)->body;
    if (reader->nest->is_fortran) {
        for (uint32_t i = 0; i < body->count && !reader->failed; i++) {
            HlTokenRange own = body->children[i]->tokens;
            while (own.end > own.begin && hl_token(tokens, own.end - 1)->kind == HL_TOKEN_END)
                own.end--;
            reader->failed |= body->children[i]->kind == HL_NODE_BLOCK; /* block, associate */
            read_part(reader, loop, body->children[i], own);
        }
    } else if (hl_token_is(tokens, rest.begin, "{")) {
        rest = hl_token_inside(tokens, rest.begin);
        for (uint32_t i = 0; i <= body->count && !reader->failed; i++)
            rest.begin =
                read_c_statement(reader, loop, i < body->count ? body->children[i] : NULL, rest);
        reader->failed |= rest.begin != rest.end;
    } else {
        reader->failed |= read_c_statement(reader, loop, body, rest) != rest.end;
    }
    reader->failed |= !loop->children->len;
}

static void find_assigned(const HlNode *node, GHashTable *assigned)
{
    const HlVariable *target = hl_child(node, 0)->variable;
    if ((node->kind == HL_NODE_ASSIGN || node->kind == HL_NODE_STEP) && target)
        g_hash_table_add(assigned, (void *)target);
    for (uint32_t i = 0; i < node->count; i++)
        find_assigned(node->children[i], assigned);
}

/* Whether the node may read the variable before it has assigned to it, or to an element. */
static bool reads_first(const HlNode *node, const HlVariable *variable, bool *is_set)
{
    const HlNode *first = hl_child(node, 0);
    const bool is_array = variable->type.rank;
    if (*is_set || node->variable == variable)
        return !*is_set;
    if (node->kind == HL_NODE_ASSIGN && hl_node_says(node, "=") &&
        (is_array && first->kind == HL_NODE_INDEX ? hl_child(first, 0) : first)->variable ==
            variable) {
        const bool reads = reads_first(hl_child(node, 1), variable, is_set);
        *is_set = true;
        return reads;
    }
    if (node->count && reads_first(first, variable, is_set))
        return true;
    const bool branches = node->kind == HL_NODE_IF || node->kind == HL_NODE_CHOICE;
    const bool goes_on = node->kind == HL_NODE_BLOCK || (node->kind == HL_NODE_LOOP && is_array);
    bool in_all = branches;
    for (uint32_t i = 1; i < node->count; i++) {
        bool here = *is_set;
        if (reads_first(node->children[i], variable, goes_on ? is_set : &here))
            return true;
        in_all &= here;
    }
    *is_set |= in_all;
    return false;
}

/* Whether each iteration of the loop fills the same elements of an array, and only then reads it.
 */
static bool is_scratch(const HlLoopNest *nest, const HlVariable *array, const HlNestPart *loop)
{
    bool is_read = false, is_written = false;
    HL_EACH (const HlNestAccess, access, nest->accesses) {
        if (access->root != array)
            continue;
        if (access->writes ? is_read : !is_written)
            return false;
        *(access->writes ? &is_written : &is_read) = true;
        for (unsigned i = 0; i < access->count; i++)
            if (access->path[i].varies & ((2u << loop->depth) - 1))
                return false;
    }
    return is_read;
}

/* The innermost loop that holds all uses of the access's variable and passes on no value in it. */
static const HlNestPart *owner_of(const HlLoopNest *nest, const HlNestAccess *access, bool if_dead)
{
    const HlVariable *variable = access->root;
    const HlTokenRange whole = nest->root->tokens;
    const bool is_inner = variable->token > whole.begin && variable->token < whole.end &&
                          variable->storage == HL_STORAGE_INNER;
    if (variable->type.is_pointer || variable->type.is_reference || variable->type.is_container ||
        (!is_inner && ((variable->type.rank && !if_dead) || variable->type.base == HL_BASE_RECORD)))
        return NULL;
    for (const HlNestPart *loop = access->part->parent; loop; loop = loop->parent) {
        bool is_set = false, holds_all = true;
        HL_EACH (const HlNestAccess, other, nest->accesses)
            holds_all &= other->root != variable ||
                         (other->part != loop && hl_part_holds(loop, other->part));
        if (is_inner ? variable->token > loop->tokens.begin && variable->token < loop->tokens.end
                     : holds_all && (!variable->type.rank || is_scratch(nest, variable, loop)) &&
                           !reads_first(hl_child(loop->node, 3), variable, &is_set) &&
                           (if_dead || !hl_is_live_after(nest->source, loop->node->loop, variable)))
            return loop;
    }
    return NULL;
}

static void find_owners(HlLoopNest *nest, GHashTable *assigned)
{
    g_autoptr(GHashTable) firsts = g_hash_table_new(NULL, NULL);
    HL_EACH (HlNestAccess, access, nest->accesses) {
        const HlVariable *root = access->root;
        const HlNestAccess *first = g_hash_table_lookup(firsts, root);
        if (first) {
            access->own = first->own;
            access->own_if_dead = first->own_if_dead;
            continue;
        }
        g_hash_table_insert(firsts, (void *)root, access);
        if (g_hash_table_contains(assigned, root) || root->storage == HL_STORAGE_INNER)
            access->own = owner_of(nest, access, false);
        /* Another function may well want what is left in any other. */
        if (!access->own && access->writes && root->storage == HL_STORAGE_LOCAL)
            access->own_if_dead = owner_of(nest, access, true);
    }
}

/* Whether the nest leaves alone what its bounds and parameters rest on. */
static bool keeps_control(const HlLoopNest *nest)
{
    HL_EACH (const HlNestAccess, store, nest->accesses) {
        if (!store->writes)
            continue;
        HL_EACH (const HlNestPart, loop, nest->parts)
            if (loop->header.counter == store->root)
                return false;
        HL_EACH (const HlNestAccess, other, nest->accesses) {
            if (!other->is_control && !other->part->children)
                continue;
            const HlStorageRelation relation = hl_storage_relation(nest, store, other);
            if (relation == HL_STORAGE_SHARED || relation == HL_STORAGE_RELATED)
                return false;
        }
    }
    return true;
}

/* Spares parsing a loop whose words already rule it out. */
static bool is_worth_parsing(HlSource *source, const HlSourceLoop *loop)
{
    const GArray *tokens = hl_source_syntax(source)->tokens;
    const HlTokenRange whole = hl_loop_syntax(loop)->whole;
    const char *ruled_out = hl_source_language(source) == HL_LANGUAGE_FORTRAN
                                ? " call exit goto return "
                                : " switch break goto return throw ";
    if (!loop->function || whole.end - whole.begin > MAX_TOKENS ||
        (!hl_syntax_is_for(hl_loop_syntax(loop)) && loop->kind != HL_SOURCE_DO))
        return false;
    for (uint32_t at = whole.begin; at < whole.end; at++)
        if (hl_token(tokens, at)->kind == HL_TOKEN_WORD && hl_token_among(tokens, at, ruled_out))
            return false;
    return true;
}

HlLoopNest *hl_nest_new(HlSource *source, const HlSourceLoop *loop)
{
    if (!is_worth_parsing(source, loop))
        return NULL;
    g_autoptr(HlLoopNest) nest = g_new0(HlLoopNest, 1);
    *nest =
        (HlLoopNest){.source = source,
                     .tokens = hl_source_syntax(source)->tokens,
                     .is_fortran = hl_source_language(source) == HL_LANGUAGE_FORTRAN,
                     .tree = hl_tree_of(source, loop),
                     .overlaps = g_array_new(false, false, sizeof(HlOverlap)),
                     .blocks = g_ptr_array_new_with_free_func(g_free),
                     .exposed = g_hash_table_new(NULL, NULL),
                     .lists = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref)};
    nest->parts = hl_nest_list(nest);
    nest->accesses = hl_nest_list(nest);
    g_autoptr(GHashTable) assigned = g_hash_table_new(NULL, NULL),
                          values = g_hash_table_new_full(NULL, NULL, NULL, g_free),
                          origins = g_hash_table_new_full(NULL, NULL, NULL, g_free),
                          aliases = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) parameters = g_ptr_array_new_with_free_func(g_free);
    HlNestReader reader = {.nest = nest,
                           .assigned = assigned,
                           .values = values,
                           .aliases = aliases,
                           .origins = origins,
                           .parameters = parameters};
    const HlNode *root = hl_tree_root(nest->tree);
    if (root->loop != loop)
        return NULL;
    find_assigned(root, assigned);
    read_part(&reader, NULL, root, hl_loop_syntax(loop)->whole);
    if (reader.failed || !keeps_control(nest))
        return NULL;
    find_owners(nest, assigned);
    hl_nest_find_overlaps(nest);
    return g_steal_pointer(&nest);
}

void hl_nest_free(HlLoopNest *nest)
{
    if (!nest)
        return;
    g_clear_pointer(&nest->dependences, g_ptr_array_unref);
    g_array_unref(nest->overlaps);
    g_hash_table_unref(nest->exposed);
    g_ptr_array_unref(nest->lists);
    g_ptr_array_unref(nest->blocks);
    g_free(nest);
}
