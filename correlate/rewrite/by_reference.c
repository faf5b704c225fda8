/* Taking a container by const reference, where a parameter or a local copies it and only reads it.
 */
#include "correlate/advice/library_use.h"
#include "correlate/model/names.h"
#include "correlate/rewrite/rewriter.h"

#define CONTAINERS " vector string deque list map set unordered_map unordered_set shared_ptr "
#define READERS " size length empty count find compare substr c_str cbegin cend contains "
#define WRITES " = += -= *= /= %= &= |= ^= <<= >>= ++ -- "

typedef struct {
    HlRewriter *r;
    const GArray *tokens;
    bool is_sequence; /* so that [] changes nothing */
    GPtrArray *names;
    bool has_parameter;
} Search;

/* Whether the name at `at` is used in a way that a const object allows. In doubt it is not. */
static bool is_read(const Search *s, uint32_t at)
{
    const GArray *tokens = s->tokens;
    if (hl_token_is(tokens, at - 1, ":") && hl_token_is(tokens, at + 1, ")"))
        return !hl_token_among(tokens, at - 3, " & && ") ||
               hl_token_is(tokens, hl_token(tokens, at + 1)->match + 1, "const");
    if (hl_token_among(tokens, at + 1, " == != < > <= >= + ") || hl_token_is(tokens, at - 1, "=="))
        return true;
    const bool is_method = hl_token_is(tokens, at + 1, ".");
    if (is_method && hl_token_among(tokens, at + 2, READERS))
        return true;
    uint32_t end = at + 1;
    if (is_method && hl_token_among(tokens, at + 2, " at front back "))
        end = hl_token_skip(tokens, at + 3);
    while (s->is_sequence && hl_token_is(tokens, end, "["))
        end = hl_token_skip(tokens, end);
    if (hl_token_is(tokens, end, ".") && hl_token_among(tokens, end + 1, READERS))
        return end > at + 1;
    /* As a whole argument, an element may be bound to a reference. */
    const bool is_argument =
        hl_token_among(tokens, at - 1, " ( , ") && hl_token_among(tokens, end, " ) , ");
    return end > at + 1 && !is_argument && !hl_token_among(tokens, end, WRITES ". -> ") &&
           !hl_token_among(tokens, at - 1, " & ++ -- >> ") &&
           !(hl_token_is(tokens, at - 1, "=") && hl_token_is(tokens, at - 3, "&"));
}

static bool is_only_read(const Search *s, uint32_t name, HlTokenRange scope)
{
    for (uint32_t at = MAX(scope.begin, name + 1); at < scope.end; at++)
        if (hl_token_is(s->tokens, at, hl_token(s->tokens, name)->text) &&
            !hl_token_among(s->tokens, at - 1, " . -> :: ") && !is_read(s, at))
            return false;
    return true;
}

static void prefix(const Search *s, uint32_t at, const char *text)
{
    hl_rewriter_replace_tokens(s->r, (HlTokenRange){at, at + 1},
                               hl_intern_printf("%s%s", text, hl_token(s->tokens, at)->text));
}

/* `type` is what stands before the name, which a prototype may leave out. */
static void make_reference(const Search *s, HlTokenRange type, bool has_name)
{
    if (!hl_token_mentions(s->tokens, type, " const "))
        prefix(s, type.begin, "const ");
    s->r->failed |= !has_name;
    if (has_name)
        prefix(s, type.end, "&");
}

static bool copies(const Search *s, HlTokenRange type, const char *words)
{
    return type.begin < type.end && hl_token_mentions(s->tokens, type, words) &&
           !hl_token_among(s->tokens, type.end - 1, " & && * ");
}

static void in_declaration(const Search *s, uint32_t name, uint32_t scope_end)
{
    HlTokenRange type = {name, name};
    while (type.begin && !hl_token_among(s->tokens, type.begin - 1, " ; { } ( ) "))
        type.begin--;
    if (!copies(s, type, CONTAINERS "auto ") || hl_token_mentions(s->tokens, type, " = static ") ||
        !is_only_read(s, name, (HlTokenRange){name, scope_end}))
        return;
    make_reference(s, type, true);
    g_ptr_array_add(s->names, (void *)hl_token(s->tokens, name)->text);
}

static void in_locals(const Search *s, uint32_t line)
{
    const HlLoopSyntax *loop = s->r->editor.loop;
    if (loop->loop.kind == HL_SOURCE_RANGE_FOR && hl_token(s->tokens, loop->init.end)->line == line)
        in_declaration(s, loop->init.end - 1, loop->whole.end);
    HL_EACH_IN (const HlOccurrence, part, s->r->body->parts) {
        const HlNode *target = hl_child(part->node, 0), *value = hl_child(part->node, 1);
        if (hl_node_is_assignment(part->node) && hl_rewriter_can_edit(target) && target->variable &&
            target->variable->storage == HL_STORAGE_INNER && hl_node_is_access(value) &&
            target->variable->token == target->tokens.begin &&
            hl_token_is(s->tokens, part->node->tokens.end, ";") &&
            hl_token(s->tokens, target->tokens.begin)->line == line)
            in_declaration(s, target->tokens.begin, loop->whole.end);
    }
}

/* The parameter with this number, without its default value. Commas in < > part nothing. */
static HlTokenRange parameter(const GArray *tokens, HlTokenRange list, unsigned number)
{
    uint32_t begin = list.begin, at = begin;
    for (int depth = 0; at < list.end; at = hl_token_skip(tokens, at)) {
        depth += hl_token_is(tokens, at, "<") - hl_token_is(tokens, at, ">") -
                 2 * hl_token_is(tokens, at, ">>");
        if (depth || !hl_token_is(tokens, at, ","))
            continue;
        if (!number--)
            break;
        begin = at + 1;
    }
    const bool is_there = at < list.end || !number;
    return is_there ? (HlTokenRange){begin, hl_token_find(tokens, (HlTokenRange){begin, at}, "=")}
                    : (HlTokenRange){0};
}

/* NULL unless this file alone declares it, and only calls it. */
static const HlFunctionSyntax *own_function(const Search *s, const char *name)
{
    const HlFunctionSyntax *found = NULL;
    const GPtrArray *functions = hl_source_functions(s->r->editor.source);
    HL_EACH (const HlSourceFunction, function, functions) {
        if (!g_str_equal(hl_name_last(function->name), name))
            continue;
        if (found)
            return NULL;
        found = hl_function_syntax(function);
    }
    const GArray *included = hl_source_syntax(s->r->editor.source)->included;
    for (uint32_t at = 0; found && at < included->len; at++)
        if (hl_token_is(included, at, name))
            return NULL;
    for (uint32_t at = 0; found && at < s->tokens->len; at++)
        if (hl_token_is(s->tokens, at, name) && !hl_token_is(s->tokens, at + 1, "("))
            return NULL;
    return found && !hl_token_mentions(s->tokens,
                                       (HlTokenRange){found->whole.begin, found->body.begin},
                                       " virtual override final ")
               ? found
               : NULL;
}

static void in_parameters(Search *s, const char *name)
{
    const HlFunctionSyntax *function = own_function(s, name);
    for (unsigned i = 0; function; i++) {
        const HlTokenRange own = parameter(s->tokens, function->parameters, i);
        if (own.end <= own.begin)
            break;
        if (!copies(s, (HlTokenRange){own.begin, own.end - 1}, CONTAINERS) ||
            hl_token(s->tokens, own.end - 1)->kind != HL_TOKEN_WORD ||
            !is_only_read(s, own.end - 1,
                          (HlTokenRange){function->parameters.end, function->body.end}))
            continue;
        g_ptr_array_add(s->names, (void *)hl_intern_printf(
                                      "%s in %s", hl_token(s->tokens, own.end - 1)->text, name));
        s->has_parameter = true;
        for (uint32_t at = 1; at < s->tokens->len; at++) {
            const HlTokenRange each =
                hl_token_is(s->tokens, at, name)
                    ? parameter(s->tokens, hl_token_inside(s->tokens, at + 1), i)
                    : (HlTokenRange){0};
            if (each.end > each.begin && hl_token_mentions(s->tokens, each, CONTAINERS) &&
                !hl_token_mentions(s->tokens, each, " ( { "))
                make_reference(s, (HlTokenRange){each.begin, each.end - 1},
                               !hl_token_among(s->tokens, each.end - 1, CONTAINERS "> >> "));
        }
    }
}

static void find_copies(Search *s, uint32_t line)
{
    in_locals(s, line);
    const HlTokenRange loop = s->r->editor.loop->whole;
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (uint32_t at = loop.begin; at < loop.end; at++) {
        const HlToken *token = hl_token(s->tokens, at);
        if (token->kind == HL_TOKEN_WORD && hl_token_is(s->tokens, at + 1, "(") &&
            token->line <= line &&
            hl_token(s->tokens, hl_token(s->tokens, at + 1)->match)->line >= line &&
            g_hash_table_add(seen, (void *)token->text))
            in_parameters(s, token->text);
    }
}

/* Whether the loop changes only numbers of its function's own, and so no container. */
static bool changes_only_numbers(const HlBody *body)
{
    HL_EACH (const HlNode, store, body->stores) {
        const HlVariable *variable = store->kind == HL_NODE_NAME ? store->variable : NULL;
        const bool is_declaration = variable && variable->storage == HL_STORAGE_INNER &&
                                    variable->token == store->tokens.begin;
        if (!variable || variable->type.is_reference ||
            (variable->type.base != HL_BASE_INTEGER && variable->type.base != HL_BASE_FLOAT) ||
            (!is_declaration && (variable->type.rank || variable->storage == HL_STORAGE_UNKNOWN ||
                                 variable->storage > HL_STORAGE_PARAMETER)))
            return false;
    }
    return !body->has_effects;
}

static void propose(const HlProposal *p)
{
    static HlPattern constructor = {.source = "^std::(?:__cxx11::|__1::)?(\\w+)::\\1$"},
                     from_another = {.source = "C\\dERKS\\w{0,2}_$"};
    static const HlConditionKind stays = {
        HL_SAFETY_NEEDS_PROMISE,
        .words = "only if nothing changes the original while the reference is in use"};
    const HlLibraryUse copy = hl_costly_use(p->e, &constructor, &from_another);
    if (!copy.name || !copy.site.file)
        return;
    const char *last = strrchr(copy.name, ':') + 1;
    const char *type = g_str_equal(last, "basic_string") ? "string" : last;
    if (!hl_word_among(type, CONTAINERS))
        return;
    g_auto(HlRewriter) r = {0};
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    Search search = {&r, .is_sequence = hl_word_among(type, " vector string deque "), names, false};
    if (copy.site.file == p->e->loop->site.file && hl_rewriter_init(&r, p)) {
        search.tokens = r.editor.tokens;
        find_copies(&search, copy.site.line);
    }
    if (r.body && names->len) {
        r.fix =
            hl_propose_edit(p, "by-reference", 1,
                            "make %s a const reference: line %u copies a whole std::%s each time",
                            hl_list_some(names->pdata, names->len, 3), copy.site.line, type);
        if (search.has_parameter || !changes_only_numbers(r.body))
            HL_REQUIRE(r.fix, stays, NULL);
    } else {
        hl_propose_rewrite(p, "by-reference",
                           "%s:%u copies a whole std::%s each time: take or return it by const "
                           "reference if it is only read, or std::move it if the original is done "
                           "with; if that is then overwritten, keep two and std::swap them",
                           copy.site.file->name, copy.site.line, type);
    }
    hl_proposal_saves(p, copy.share);
}

static const HlFixHelp help[] = {
    {HL_CAUSE_CALL, 9, HL_SAFETY_NEEDS_PROMISE,
     "If the time goes to copying a container that is only read, take it by const reference.",
     NULL},
    {0},
};

const HlFixKind hl_fix_by_reference = {.propose = propose, .help = help, .relieves = HL_ANY_LIMIT};
